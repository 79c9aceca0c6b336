//! Decides what the fast version of a region may guess.
//!
//! A wrong guess makes the batch start again, so the fast version can guess only until it
//! *commits*: until it makes an atomic update, or writes memory that it has read. Up to then, a
//! second run reads the same values, and its stores repeat those of the first.

use super::scratch::{Layout, Place};
use super::split::{Regions, bodies};
use super::steady::Steady;
use crate::ir::{
    Binary, Builtin, Expr, Kernel, Label, MemoryId, Space, Stmt, Type, Value, definitions, fold,
    walk,
};
use crate::passes::liveness::{At, Liveness};
use crate::passes::shape::{Shape, Shapes};
use crate::passes::taint::Tainted;
use crate::{HashMap, HashSet};
use std::slice;

/// Where the fast version can still start again.
#[derive(Debug, Default)]
pub struct Restarts {
    /// The checks that come before the commit.
    pub checks: HashSet<At>,
    /// The regions that never commit, so that running a unit twice does no harm.
    pub repeatable: HashSet<Label>,
    /// The values that come before the commit, and before any loop has finished, so that starting
    /// again wastes little.
    values: HashSet<Value>,
    /// The values that change from one iteration of a loop to the next.
    looping: HashSet<Value>,
}

impl Restarts {
    pub fn find(kernel: &Kernel, regions: &Regions, scratch: &Layout) -> Self {
        let mut found = Self::default();
        for (label, body) in bodies(&kernel.body, regions) {
            let read = HashSet::default();
            let mut scan =
                Scan { kernel, scratch, found: &mut found, read, committed: false, early: true };
            scan.list(body);
            if !scan.committed {
                found.repeatable.insert(label);
            }

            let mut counters = Vec::new();
            walk(body, &mut |stmt| match *stmt {
                Stmt::For { index, .. } => counters.push(index),
                Stmt::Loop { ref body, .. } => walk(body, &mut |stmt| {
                    if let Stmt::Let(value, Expr::Get(_)) = *stmt {
                        counters.push(value);
                    }
                }),
                _ => {}
            });
            found.looping.extend(Tainted::from(body, counters, |_| false).values());
        }
        found
    }
}

struct Scan<'a> {
    kernel: &'a Kernel,
    scratch: &'a Layout,
    found: &'a mut Restarts,
    read: HashSet<Array>,
    committed: bool,
    early: bool,
}

/// Memories that overlay each other count as one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Array {
    Buffer(u32),
    Scratch(MemoryId),
}

impl Scan<'_> {
    fn list(&mut self, list: &[Stmt]) {
        for stmt in list {
            let repeats = stmt.is_loop();
            // Each statement of a loop also comes after all the others.
            for _ in 0..if repeats { 2 } else { 0 } {
                walk(slice::from_ref(stmt), &mut |stmt| self.effect(stmt));
            }
            self.effect(stmt);
            match *stmt {
                _ if self.committed => return,
                Stmt::Check(..) => drop(self.found.checks.insert(stmt)),
                Stmt::Let(value, _) if self.early => drop(self.found.values.insert(value)),
                _ => stmt.lists().for_each(|nested| self.list(nested)),
            }
            self.early &= !repeats;
        }
    }

    fn effect(&mut self, stmt: &Stmt) {
        let Some(id) = stmt.memory() else { return };
        let array = match (&self.kernel.memory(id).space, self.scratch.places.get(&id)) {
            (&Space::Buffer(buffer), _) => Array::Buffer(buffer),
            // A second run writes this afresh before it reads it.
            (_, Some(Place::PerLane(..))) => return,
            _ => Array::Scratch(id),
        };
        match stmt {
            Stmt::Store(..) => self.committed |= self.read.contains(&array),
            Stmt::Let(_, Expr::Atomic(..)) => self.committed = true,
            _ => drop(self.read.insert(array)),
        }
    }
}

/// A division of a 32-bit integer, however it is spelt.
pub struct Division {
    pub dividend: Value,
    pub divisor: Value,
    pub remainder: bool,
}

impl Division {
    pub fn of(expr: Expr) -> Option<Self> {
        let Expr::Binary(op, dividend, b) = expr else { return None };
        let (ty, n) = (dividend.ty(), b.as_int());
        let divisor = match op {
            _ if !matches!(ty, Type::U32 | Type::I32) => return None,
            Binary::Div | Binary::Rem => b,
            Binary::Shr => Value::int(ty, 1 << n.filter(|&n| n < 31)?),
            Binary::And => {
                Value::int(ty, n.filter(|&n| 0 < n && n < 1 << 30 && n & (n + 1) == 0)? + 1)
            }
            _ => return None,
        };
        Some(Self { dividend, divisor, remainder: matches!(op, Binary::Rem | Binary::And) })
    }
}

/// The stride of whichever of the two is linear, and the other, if that is uniform.
fn against_uniform(shapes: &Shapes, a: Value, b: Value) -> Option<(Shape, Value, Value)> {
    match (shapes.of(a), shapes.of(b)) {
        (shape @ Shape::Linear(_), Shape::Uniform) => Some((shape, a, b)),
        (Shape::Uniform, shape @ Shape::Linear(_)) => Some((shape, b, a)),
        _ => None,
    }
}

/// The shape that a value has away from the edges where an index wraps or clamps.
pub fn likely(_: Value, expr: Expr, shapes: &Shapes) -> Option<Shape> {
    if let Some(Division { dividend, divisor, remainder }) = Division::of(expr) {
        let (shape, linear, _) = against_uniform(shapes, dividend, divisor)?;
        let long = linear == dividend && divisor.as_int().is_none_or(|n| n >= 8);
        return long.then_some(if remainder { shape } else { Shape::Uniform });
    }
    match expr {
        Expr::Select(_, a, b) if shapes.of(a) == shapes.of(b) && shapes.of(a) != Shape::Uniform => {
            Some(shapes.of(a))
        }
        Expr::Binary(Binary::Min | Binary::Max, a, b) | Expr::Select(_, a, b) => {
            Some(against_uniform(shapes, a, b)?.0)
        }
        _ => None,
    }
}

/// The value in a group's first unit, if it follows from local ids and constants alone.
fn at_origin(defined: &HashMap<Value, Expr>, value: Value, depth: u32) -> Value {
    let folded = defined.get(&value).filter(|_| depth > 0).and_then(|&expr| match expr {
        Expr::Builtin(Builtin::LocalId(_) | Builtin::LocalIndex) => Some(Value::u32(0)),
        _ => fold(value.ty(), expr.map(|operand| at_origin(defined, operand, depth - 1))),
    });
    folded.unwrap_or(value)
}

/// The shapes in the fast version, whose batches have up to so many `lanes`.
pub fn shapes(
    kernel: &Kernel,
    live: &Liveness,
    general: &Shapes,
    steady: &Steady,
    restarts: &Restarts,
    lanes: u32,
) -> Shapes {
    // An edge in a value that spans the grid falls in few batches. One in a value that starts
    // again in each group falls in every group.
    let far = Tainted::from(&kernel.body, [], |expr| {
        matches!(expr, Expr::Builtin(Builtin::GlobalId(0) | Builtin::GroupId(0)))
    });
    let defined = definitions(&kernel.body);
    let guess = |value: Value, expr: Expr, shapes: &Shapes| {
        if !restarts.values.contains(&value) && !steady.can_guess(value, shapes) {
            return None;
        }
        if let Some(Division { dividend, divisor, .. }) = Division::of(expr) {
            let Shape::Linear(stride) = shapes.of(dividend) else { return None };
            let span = i128::from(lanes) * i128::from(stride.abs());
            // Batches miss the edges if both are spaced alike, and start together.
            let start = at_origin(&defined, dividend, 6).as_int();
            let aligned = start.is_none_or(|start| (start + i128::from(stride < 0)) % span == 0);
            let rare = |n: i128| n > 0 && (n % span == 0 && aligned || n >= 8 * span);
            return divisor
                .as_int()
                .map_or(far.has(dividend), rare)
                .then(|| likely(value, expr, shapes))?;
        }
        match expr {
            Expr::Binary(op @ (Binary::Min | Binary::Max | Binary::Lt | Binary::Eq), a, b) => {
                let (shape, linear, bound) = against_uniform(shapes, a, b)?;
                // A bound that sweeps through a loop meets every batch in the end.
                let sweeps = restarts.looping.contains(&bound);
                // An argument that bounds a local id, such as a row's length, is mostly beyond it.
                let beyond = bound.constant().is_none() && steady.can_guess(value, shapes);
                let rare = !sweeps && (far.has(linear) || beyond && op != Binary::Eq);
                rare.then_some(if op.compares() { Shape::Uniform } else { shape })
            }
            Expr::Select(test, a, b) => {
                let edge = shapes.of(test) == Shape::Uniform && general.of(test) != Shape::Uniform;
                edge.then_some(against_uniform(shapes, a, b)?.0)
            }
            _ => None,
        }
    };
    Shapes::across_batch(kernel, live, &guess)
}
