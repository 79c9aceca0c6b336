//! Finds the rows that a loop moves along one element at a time, as a filter's taps do.
//!
//! Such a row is nearly always unaligned. Where that is dear, it can stay in registers from one
//! iteration to the next, and take in one new element.

use crate::ir::{Binary, Expr, Stmt, Value, any, definitions};
use crate::passes::shape::{Shape, Shapes};
use std::collections::HashMap;

/// How many rows one loop may keep, so as to leave registers for its own values.
const MOST: usize = 2;

/// The loads that every iteration makes, each one element further on, from memory that the loop
/// leaves alone.
pub fn find(shapes: &Shapes, counter: Value, body: &[Stmt]) -> Vec<Value> {
    let sums = Sums { counter, inside: definitions(body) };
    let written = |memory| {
        any(
            body,
            &|stmt| matches!(*stmt, Stmt::Store(to, ..) | Stmt::Let(_, Expr::Atomic(_, to, ..)) if to == memory),
        )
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

struct Sums {
    counter: Value,
    /// What the loop's body defines.
    inside: HashMap<Value, Expr>,
}

impl Sums {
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
