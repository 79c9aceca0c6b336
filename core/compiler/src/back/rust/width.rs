//! Chooses how wide a batch is.
//!
//! More registers to a value hide latency and spread the scalar work, until the values that a loop
//! carries no longer fit in registers. A loop whose iterations wait on each other is worth a few spills.
//!
//! A *tile* is a loop that adds to several vectors, and loads more scalars than vectors to do so, as
//! in a matrix product. Each further register saves it loads, so it takes all that a level has.

use super::Plan;
use super::scratch::Layout;
use super::speculate::Division;
use crate::ir::{Binary, Expr, Kernel, Stmt, Type, Value, any, walk};
use crate::passes::liveness::Liveness;
use crate::passes::shape::{Shape, Shapes};
use crate::{HashMap, HashSet};

/// The registers that a loop's own values may take, of the 16 that AVX2 has.
const REGISTER_BUDGET: u32 = 14;
/// The registers that AVX-512 and NEON have.
const ROOMY_BUDGET: u32 = 32;
/// How many independent operations keep a processor busy: two a cycle, for four cycles each.
const IN_FLIGHT: u32 = 8;
/// The vector instructions that the fast version may grow to.
const CODE_BUDGET: u32 = 1024;
/// The scratch memory that a batch's private arrays may take, in bytes.
const PRIVATE_BUDGET: u64 = 16 << 10;

/// The limits that `kernlet_kernel::lanes::Body` states.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    pub lanes: u32,
    pub registers: u32,
    /// What takes the place of `registers` on a level that has 32.
    pub roomy: u32,
    /// Whether a batch has at least four lanes, even on scalars.
    pub quads: bool,
}

impl Width {
    /// The same on every level.
    pub fn even(lanes: u32, registers: u32) -> Self {
        Self { lanes, registers, roomy: registers, quads: false }
    }

    /// A constant expression for the most lanes that a batch can have on the target.
    pub fn widest(self) -> String {
        match self.quads {
            true => "__k::WIDEST_WITH_QUADS".into(),
            false => format!("__k::widest({}, {})", self.lanes, self.roomy),
        }
    }
}

pub fn choose(
    kernel: &Kernel,
    live: &Liveness,
    shapes: &Shapes,
    strips: bool,
    scratch: &Layout,
) -> Width {
    // Whole batches should cover nearly all of a row.
    let row = kernel.group[0];
    let fits = |lanes: &u32| strips || row % lanes <= row / 8;
    let mut lanes = [64, 32, 16, 8, 4, 2].into_iter().find(fits).unwrap_or(1);
    let (mut operations, mut loops) = (0, Vec::new());
    walk(&kernel.body, &mut |stmt| match *stmt {
        Stmt::Let(value, expr) => {
            operations += u32::from(shapes.of(value) == Shape::Varying) * registers(value.ty());
            // No wider than a row of a tile that the kernel finds by dividing.
            if let Some(Division { dividend, divisor, .. }) = Division::of(expr)
                && shapes.of(dividend) == Shape::Linear(1)
                && let Some(n) = divisor.as_int().filter(|&n| 0 < n && n < 512 && n % 8 == 0)
            {
                lanes = lanes.min(1 << n.trailing_zeros());
            }
        }
        Stmt::Loop { .. } | Stmt::For { .. } => loops.extend(suited(stmt, live, shapes)),
        _ => {}
    });
    let private = (PRIVATE_BUDGET / 8).checked_div(scratch.per_lane).unwrap_or(8) as u32;
    let within = |wanted: u32, code: u32| -> u32 {
        1 << wanted.min(code / operations.max(1)).min(private).clamp(1, 8).ilog2()
    };
    let wanted = loops.iter().map(|it| it.registers).min().unwrap_or(4);
    // With one register, such a loop leaves the processor idle, so a second is worth more code.
    let least = if loops.iter().any(|it| it.diverges) { wanted.min(2) } else { 1 };
    let registers = within(wanted, CODE_BUDGET).max(within(least, 4 * CODE_BUDGET));
    let tiles = loops.iter().filter_map(|it| it.as_tile).min();
    let roomy = within(tiles.unwrap_or(1), 2 * CODE_BUDGET).max(registers);
    Width { lanes, registers, roomy, quads: false }
}

/// How many registers to a value suit a loop.
struct Suited {
    registers: u32,
    /// If it is a tile, how many do on a level that has 32.
    as_tile: Option<u32>,
    /// Whether its lanes leave it at different times.
    diverges: bool,
}

/// What suits an innermost loop, if it carries any vector.
fn suited(stmt: &Stmt, live: &Liveness, shapes: &Shapes) -> Option<Suited> {
    let body = stmt.lists().next()?;
    if any(body, &Stmt::is_loop) {
        return None;
    }
    let entering: HashSet<u32> = live.around(stmt).entering.ids().collect();
    let is_held = |id: u32| entering.contains(&id) && shapes.of_id(id) == Shape::Varying;
    // The sizes of the vectors that are held and of those that change, and how many operations
    // lie between each value and the previous iteration's results.
    let (mut held, mut changed, mut depths) =
        (HashMap::default(), HashMap::default(), HashMap::default());
    let (mut operations, mut chain, mut scalar_loads, mut vector_loads) = (0, 0, 0, 0);
    walk(body, &mut |stmt| {
        let depth = stmt.operands().iter().filter_map(|value| depths.get(value)).max().copied();
        for value in stmt.operands() {
            if let Value::Id(id, ty) = value
                && is_held(id)
            {
                held.insert(id, registers(ty));
            }
        }
        match *stmt {
            Stmt::Let(value, Expr::Get(var)) if is_held(var.id) => {
                held.insert(var.id, registers(var.ty));
                depths.insert(value, 0);
            }
            Stmt::Let(value, Expr::Load(..)) if shapes.of(value) == Shape::Uniform => {
                scalar_loads += 1
            }
            Stmt::Let(value, Expr::Load(..)) => vector_loads += registers(value.ty()),
            Stmt::Let(value, expr) if expr.is_pure() && shapes.of(value) == Shape::Varying => {
                operations += registers(value.ty());
                depths.extend(depth.map(|depth| (value, depth + 1)));
            }
            Stmt::Set(var, _) if shapes.of_id(var.id) == Shape::Varying => {
                changed.insert(var.id, registers(var.ty));
                chain = chain.max(depth.unwrap_or(0));
            }
            _ => {}
        }
    });
    let mask = u32::from(shapes.divergent.contains(&stmt.label()?));
    let held = Some(held.values().sum::<u32>() + mask).filter(|&held| held > 0)?;
    let temporaries = (operations / 4).min(2);
    let fitting = (REGISTER_BUDGET / (held + temporaries)).max((REGISTER_BUDGET / held).min(2));
    let busy = (chain * IN_FLIGHT).div_ceil(operations.max(1)).next_power_of_two();
    let most = 16 / (changed.values().sum::<u32>() + mask).max(1);
    let is_tile = mask == 0 && changed.len() >= 4 && scalar_loads > vector_loads.max(3);
    // The optimiser makes all of an iteration's loads first, even if it must then spill sums.
    let as_tile =
        is_tile.then(|| ROOMY_BUDGET.saturating_sub(scalar_loads) / (held + vector_loads));
    Some(Suited { registers: fitting.max(busy.min(most)), as_tile, diverges: mask > 0 })
}

/// Whether a region is quicker on scalars, because it updates memory lane by lane, and computes
/// too little to pay for taking its vectors apart.
pub fn suits_scalars(plan: &Plan<'_>, body: &[Stmt]) -> bool {
    let varying = |value: Value| plan.fast.of(value) == Shape::Varying;
    let (mut updates, mut operations) = (0, 0);
    walk(body, &mut |stmt| match *stmt {
        Stmt::Let(_, Expr::Atomic(_, _, index, _)) if varying(index) => updates += 1,
        Stmt::Let(_, Expr::Load(..) | Expr::Cast(_) | Expr::Binary(Binary::Lt, ..)) => {}
        Stmt::Let(value, Expr::Binary(Binary::Div | Binary::Rem, ..)) if varying(value) => {
            operations += 8
        }
        Stmt::Let(value, _) | Stmt::Store(_, _, value) | Stmt::If(value, ..) => {
            operations += u32::from(varying(value))
        }
        _ => {}
    });
    // Scratch memory is laid out for the kernel's own width.
    updates > 0 && operations <= 2 * updates && plan.scratch.per_lane == 0 && plan.filled.is_empty()
}

fn registers(ty: Type) -> u32 {
    ty.size().div_ceil(4)
}
