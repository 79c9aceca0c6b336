//! Finds the loads that a loop moves along their arrays.
//!
//! A row that moves one element at a time, as a filter's taps do, is nearly always unaligned. Where
//! that is dear, it can stay in registers from one iteration to the next, and take in one new element.
//!
//! An index wraps at 32 bits, so the optimiser computes each afresh. In a loop with many, as in a
//! matrix product, that takes more instructions and registers than can be spared. There, a load that
//! moves by even steps is written as a pointer and an offset, which such loads can share.

use super::writer::Writer;
use crate::HashMap;
use crate::ir::{Binary, Expr, MemoryId, Stmt, Value, any, definitions, walk};
use crate::passes::shape::{Shape, Shapes};

/// How many rows one loop may keep, so as to leave registers for its own values.
const MOST: usize = 2;
/// How many scalars a loop must step through for pointers to pay.
const MANY: usize = 4;

/// The loads that every iteration makes, each one element further on, from memory that the loop
/// leaves alone.
pub fn find(shapes: &Shapes, counter: Value, body: &[Stmt]) -> Vec<Value> {
    let sums = Sums { counter, inside: definitions(body) };
    let written = |memory| {
        any(body, &|stmt| match *stmt {
            Stmt::Store(to, ..) | Stmt::Let(_, Expr::Atomic(_, to, ..)) => to == memory,
            _ => false,
        })
    };
    let sliding = body.iter().filter_map(|stmt| match *stmt {
        Stmt::Let(value, Expr::Load(memory, index)) => {
            let is_row = shapes.of(index) == Shape::Linear(1);
            (is_row && sums.step(index, 6) == Some(1) && !written(memory)).then_some(value)
        }
        _ => None,
    });
    sliding.take(MOST).collect()
}

/// A load whose index is `start + counter * step`. Both are Rust expressions.
pub struct Stepped {
    pub memory: MemoryId,
    pub counter: Value,
    pub start: String,
    pub step: String,
}

impl Writer<'_> {
    /// The loads of a region that are worth a pointer, in its fast version. Every iteration makes
    /// each, so if its array is shorter than 2^31, it moves by the step as a signed number.
    pub fn stepped_loads(&self, region: &[Stmt]) -> Vec<(Value, Stepped)> {
        let (shapes, mut found) = (&self.plan.fast, Vec::new());
        walk(region, &mut |stmt| {
            let Stmt::For { index: counter, ref body, .. } = *stmt else { return };
            // A check needs the index anyway.
            if !body.iter().all(|stmt| matches!(stmt, Stmt::Let(..) | Stmt::Set(..))) {
                return;
            }
            let sums = Sums { counter, inside: definitions(body) };
            let loads = body.iter().filter_map(|stmt| match *stmt {
                Stmt::Let(value, Expr::Load(memory, index))
                    if matches!(shapes.of(index), Shape::Uniform | Shape::Linear(1))
                        && self.plan.kernel.is_read_only(memory) =>
                {
                    let (start, step) = sums.line(index, 6, &|it| self.name(it))?;
                    Some((value, Stepped { memory, counter, start, step }))
                }
                _ => None,
            });
            let loads: Vec<_> = loads.collect();
            if loads.iter().filter(|(it, _)| shapes.of(*it) == Shape::Uniform).count() >= MANY {
                found.extend(loads);
            }
        });
        found
    }

    /// The same as [`load`](Self::load), through a pointer if the load has one.
    pub fn load_in_loop(&self, value: Value, memory: MemoryId, index: Value) -> String {
        let load = self.load(value, memory, index);
        match self.stepped.get(&value) {
            Some(Stepped { counter, start, step, .. })
                if self.is_full() && !self.windows.contains_key(&value) =>
            {
                let view = format!("a{}.stepped({start}, {counter}, {step})", memory.0);
                format!("{{ let (a{}, {index}) = ({view}, 0u32); {load} }}", memory.0)
            }
            _ => load,
        }
    }
}

struct Sums {
    counter: Value,
    /// What the loop's body defines.
    inside: HashMap<Value, Expr>,
}

impl Sums {
    /// What `value` is in the first iteration and what each adds, if it changes, and evenly.
    fn line(
        &self,
        value: Value,
        depth: u32,
        name: &dyn Fn(Value) -> String,
    ) -> Option<(String, String)> {
        if value == self.counter {
            return Some(("0u32".into(), "1u32".into()));
        }
        let &Expr::Binary(op, a, b) = self.inside.get(&value)? else { return None };
        let depth = depth.checked_sub(1)?;
        let (moving, fixed) = if self.step(a, depth) == Some(0) { (b, a) } else { (a, b) };
        let (start, step) = self.line(moving, depth, name)?;
        let fixed = (self.step(fixed, depth)? == 0).then(|| name(fixed))?;
        match op {
            Binary::Add => Some((format!("{start}.wrapping_add({fixed})"), step)),
            Binary::Mul => Some((
                format!("{start}.wrapping_mul({fixed})"),
                format!("{step}.wrapping_mul({fixed})"),
            )),
            _ => None,
        }
    }

    /// What each iteration adds to `value`, if that can be seen within `depth` operations.
    fn step(&self, value: Value, depth: u32) -> Option<i32> {
        let Some(&expr) = self.inside.get(&value) else {
            return Some((value == self.counter).into());
        };
        let step = |operand| self.step(operand, depth.checked_sub(1)?);
        match expr {
            Expr::Binary(Binary::Add, a, b) => Some(step(a)? + step(b)?),
            Expr::Binary(Binary::Sub, a, b) => Some(step(a)? - step(b)?),
            _ => {
                (expr.is_pure() && expr.operands().iter().all(|&a| step(a) == Some(0))).then_some(0)
            }
        }
    }
}
