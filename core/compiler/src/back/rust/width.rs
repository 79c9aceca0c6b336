//! Chooses how wide a batch is.
//!
//! More registers to a value hide latency and spread the scalar work, until the values that a loop
//! carries no longer fit in registers.

use super::scratch::Layout;
use super::speculate::Division;
use crate::ir::{Expr, Kernel, Stmt, Value, any, walk};
use crate::passes::liveness::Liveness;
use crate::passes::shape::{Shape, Shapes};
use std::collections::HashMap;

/// The registers that a loop's own values may take, of the 16 that AVX2 has.
const REGISTER_BUDGET: u32 = 12;
/// The vector instructions that the fast version may grow to.
const CODE_BUDGET: u32 = 1024;
/// The scratch memory that a batch's private arrays may take, in bytes.
const PRIVATE_BUDGET: u64 = 16 << 10;

/// The limits that `kernlet_kernel::lanes::Body` states.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    pub lanes: u32,
    pub registers: u32,
}

impl Width {
    /// A constant expression for the most lanes that a batch can have on the target.
    pub fn widest(self) -> String {
        format!("__k::widest({}, {})", self.lanes, self.registers)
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
    let (mut operations, mut carried) = (0, None);
    walk(&kernel.body, &mut |stmt| match *stmt {
        Stmt::Let(value, expr) => {
            operations +=
                u32::from(shapes.of(value) == Shape::Varying) * value.ty().size().div_ceil(4);
            // No wider than a row of a tile that the kernel finds by dividing.
            if let Some(Division { dividend, divisor, .. }) = Division::of(expr)
                && shapes.of(dividend) == Shape::Linear(1)
                && let Some(n) = divisor.as_int().filter(|&n| 0 < n && n < 512 && n % 8 == 0)
            {
                lanes = lanes.min(1 << n.trailing_zeros());
            }
        }
        Stmt::Loop { .. } | Stmt::For { .. } => carried = carried.max(pressure(stmt, live, shapes)),
        _ => {}
    });
    let wanted = carried.map_or(4, |carried| REGISTER_BUDGET / carried);
    let private = (PRIVATE_BUDGET / 8).checked_div(scratch.per_lane).unwrap_or(8) as u32;
    let registers = wanted.min(CODE_BUDGET / operations.max(1)).min(private).clamp(1, 8);
    Width { lanes, registers: 1 << registers.ilog2() }
}

/// How many registers an innermost loop keeps full from one iteration to the next, if any.
fn pressure(stmt: &Stmt, live: &Liveness, shapes: &Shapes) -> Option<u32> {
    let body = stmt.lists().next()?;
    if any(body, &|stmt| matches!(stmt, Stmt::Loop { .. } | Stmt::For { .. })) {
        return None;
    }
    let mut used = HashMap::new();
    walk(body, &mut |stmt| {
        if let Stmt::Let(_, Expr::Get(var)) = *stmt {
            used.insert(var.id, var.ty);
        }
        for value in stmt.operands() {
            if let Value::Id(id, ty) = value {
                used.insert(id, ty);
            }
        }
    });
    let vectors = live.around(stmt).entering.ids().filter(|&id| shapes.of_id(id) == Shape::Varying);
    let values: u32 = vectors.filter_map(|id| used.get(&id)).map(|ty| ty.size().div_ceil(4)).sum();
    let mask = shapes.divergent.contains(&stmt.label()?);
    (values > 0).then_some(values + u32::from(mask))
}
