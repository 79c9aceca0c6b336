//! Keeps in memory the variables that differ between units and outlive a region.
//!
//! Each gets a private array of one element, read where a region starts and written where it ends.
//! A variable that is the same for the whole group stays as it is.
//!
//! A region that has nothing to keep, and works only in its first units, is then cut short.

use super::split::Regions;
use crate::HashMap;
use crate::ir::{
    Binary, Builder, Builtin, Expr, Kernel, Memory, MemoryId, Space, Stmt, SubgroupOp, Type, Value,
    Var, variables, walk_mut,
};
use crate::passes::liveness::Liveness;
use crate::passes::prune;
use crate::passes::shape::{Shape, Shapes};

pub fn run(mut kernel: Kernel, regions: &mut Regions) -> Kernel {
    prune::run(&mut kernel);
    let live = &Liveness::of(&kernel.body);
    let mut pass = Spill {
        b: Builder::new(Kernel { body: Vec::new(), ..kernel.clone() }),
        live,
        group: Shapes::across_group(&kernel, live),
        row: Shapes::across_row(&kernel, live),
        regions,
        slots: HashMap::default(),
    };
    pass.b.kernel.body = pass.list(&kernel.body);
    let mut kernel = pass.b.kernel;
    prune::run(&mut kernel);
    walk_mut(&mut kernel.body, &mut |stmt| {
        if let Stmt::Block(label, body) = stmt
            && let Some(limit) = regions.get_mut(label)
        {
            *limit = cut_short(body);
        }
    });
    kernel
}

struct Spill<'a> {
    b: Builder,
    live: &'a Liveness,
    group: Shapes,
    row: Shapes,
    regions: &'a Regions,
    slots: HashMap<Var, MemoryId>,
}

impl Spill<'_> {
    fn list(&mut self, list: &[Stmt]) -> Vec<Stmt> {
        let mut copy = list.to_vec();
        for (new, old) in copy.iter_mut().zip(list) {
            match new {
                Stmt::Block(label, body) if self.regions.contains_key(label) => {
                    *body = self.region(old, body);
                }
                _ => new.lists_mut().zip(old.lists()).for_each(|(new, old)| *new = self.list(old)),
            }
        }
        copy
    }

    fn region(&mut self, region: &Stmt, body: &[Stmt]) -> Vec<Stmt> {
        let around = self.live.around(region);
        let mut vars = variables(body);
        vars.retain(|var, _| self.group.of_id(var.id) != Shape::Uniform);
        self.b.open();
        for &var in vars.keys().filter(|&&var| around.entering.has(var)) {
            let value = self.reload(var);
            self.b.set(var, value);
        }
        body.iter().for_each(|stmt| self.b.push(stmt.clone()));
        for (&var, _) in vars.iter().filter(|&(&var, &set)| set && around.after.has(var)) {
            let (slot, mut value) = (self.slot(var), self.b.get(var));
            if var.ty == Type::Bool {
                value = self.b.select(value, Value::u32(1), Value::u32(0));
            }
            self.b.push(Stmt::Store(slot, Value::u32(0), value));
        }
        self.b.close()
    }

    fn slot(&mut self, var: Var) -> MemoryId {
        *self.slots.entry(var).or_insert_with(|| {
            let ty = if var.ty == Type::Bool { Type::U32 } else { var.ty };
            let name = "kept across a barrier".into();
            self.b.memory(Memory { name, ty, space: Space::Private(1), atomic: false })
        })
    }

    /// Reads a variable back, in a way that shows its shape.
    fn reload(&mut self, var: Var) -> Value {
        let (slot, b) = (self.slot(var), &mut self.b);
        let ty = b.kernel.memory(slot).ty;
        let mut value = b.emit(ty, Expr::Load(slot, Value::u32(0)));
        let stride = match self.row.of_id(var.id) {
            Shape::Uniform => Some(0),
            Shape::Linear(stride) => Some(stride),
            Shape::Varying => None,
        };
        if let Some(stride) = stride
            && matches!(ty, Type::U32 | Type::I32)
        {
            let lane = b.emit(Type::U32, Expr::Builtin(Builtin::LocalId(0)));
            let lane = b.cast(lane, ty);
            let ramp = b.binary(Binary::Mul, lane, Value::int(ty, stride.into()));
            let bases = b.binary(Binary::Sub, value, ramp);
            let base = b.emit(ty, Expr::Subgroup(SubgroupOp::First, bases));
            value = b.binary(Binary::Add, base, ramp);
        }
        if var.ty == Type::Bool { b.binary(Binary::Lt, Value::u32(0), value) } else { value }
    }
}

/// If all that the region does is under `local_id().x < limit`, drops that test and gives the limit.
fn cut_short(body: &mut Vec<Stmt>) -> Option<Value> {
    let (Stmt::If(test, then, otherwise), before) = body.split_last()? else { return None };
    let mut defined = HashMap::default();
    for stmt in before {
        match *stmt {
            Stmt::Let(value, expr) if expr.is_pure() => defined.insert(value, expr),
            _ => return None,
        };
    }
    let Expr::Binary(op, unit, bound) = *defined.get(test)? else { return None };
    let limit = match op {
        Binary::Lt if !defined.contains_key(&bound) => bound,
        Binary::Eq if bound == Value::u32(0) => Value::u32(1),
        _ => return None,
    };
    if !otherwise.is_empty() || defined.get(&unit) != Some(&Expr::Builtin(Builtin::LocalId(0))) {
        return None;
    }
    *body = [before, then].concat();
    Some(limit)
}
