//! Finds the counters whose first value a driver must not see.
//!
//! Mesa counts the passes of a loop from a counter's constant start, step and limit. If the counter
//! wraps, that count can be wrong, and the loop then leaves by another exit.

use crate::ir::{Binary, Const, Expr, Stmt, Var, definitions, walk};

/// Wrapping counts as soon if it takes no more steps than this.
const SOON: i128 = 1 << 16;

/// Each constant step that a loop gives a variable.
pub struct Counters(Vec<(Var, i128)>);

impl Counters {
    pub fn of(body: &[Stmt]) -> Self {
        let (definitions, mut steps) = (definitions(body), Vec::new());
        let mut note = |stmt: &Stmt| {
            if let Stmt::Set(var, value) = *stmt
                && var.ty.is_int()
                && let Some(&Expr::Binary(op @ (Binary::Add | Binary::Sub), _, step)) =
                    definitions.get(&value)
                && let Some(step) = step.as_int()
            {
                let spare = 128 - var.ty.bits();
                let step = step << spare >> spare;
                steps.push((var, if op == Binary::Add { step } else { -step }));
            }
        };
        walk(body, &mut |stmt| {
            stmt.lists().filter(|_| stmt.is_loop()).for_each(|body| walk(body, &mut note));
        });
        Self(steps)
    }

    /// Whether `var` may soon wrap from `start`, if it is taken as signed or as unsigned.
    pub fn wraps_soon(&self, var: Var, start: Const) -> bool {
        let half = |number: i128| number >> (var.ty.bits() - 1);
        let wraps = |step| half(start.as_int() + step * SOON) != half(start.as_int());
        self.0.iter().any(|&(counter, step)| counter == var && wraps(step))
    }
}
