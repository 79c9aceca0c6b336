//! Lets a batch span several rows of a group whose rows are too short to keep the processor busy.
//!
//! The fast version then has each statement once for each row, in turn. That gives as many
//! independent chains of arithmetic, and a load that the rows have in common is made once.

use super::Plan;
use super::scratch::Place;
use super::split::bodies;
use super::width::Width;
use crate::ir::{Expr, Stmt, any, breaks_to, variables};
use crate::passes::shape::Shape;
use std::slice;

/// The registers that a batch's running results may take.
const RESULT_REGISTERS: u32 = 8;
/// How much arithmetic makes a region worth it, and how much makes it too long to repeat.
const WORTHWHILE: std::ops::Range<u32> = 8..160;

pub fn choose(plan: &mut Plan<'_>) {
    let [_, height, _] = plan.kernel.group;
    let per_row = (plan.width.lanes / 8).clamp(1, plan.width.registers);
    for (label, body) in bodies(&plan.kernel.body, &plan.regions) {
        let results =
            variables(body).into_keys().filter(|var| plan.fast.of_id(var.id) == Shape::Varying);
        let most = RESULT_REGISTERS / per_row / results.count().max(1) as u32;
        let rows = [4, 2].into_iter().find(|&rows| rows <= most && height % rows == 0);
        if let Some(rows) = rows
            && !plan.strips
            && WORTHWHILE.contains(&arithmetic(plan, body))
            && can_interleave(plan, body)
        {
            plan.rows.insert(label, rows);
            plan.width = Width::even(plan.width.lanes, per_row);
        }
    }
}

/// Whether every row can go through this loop together.
pub fn is_common_loop(plan: &Plan<'_>, stmt: &Stmt) -> bool {
    let Stmt::For { label, count, body, .. } = stmt else { return false };
    plan.group.of(*count) == Shape::Uniform && !breaks_to(body, *label)
}

/// The vector operations that would be interleaved. Those in a loop count for more.
fn arithmetic(plan: &Plan<'_>, list: &[Stmt]) -> u32 {
    let of = |stmt: &Stmt| match stmt {
        Stmt::Let(value, expr) => {
            u32::from(expr.is_pure() && plan.fast.of(*value) == Shape::Varying)
        }
        Stmt::For { body, .. } if is_common_loop(plan, stmt) => match arithmetic(plan, body) {
            0 => 0,
            inner => inner + WORTHWHILE.start,
        },
        _ => 0,
    };
    list.iter().map(of).sum()
}

fn can_interleave(plan: &Plan<'_>, list: &[Stmt]) -> bool {
    list.iter().all(|stmt| match stmt {
        Stmt::For { body, .. } if is_common_loop(plan, stmt) => can_interleave(plan, body),
        _ => {
            let within = |test: &dyn Fn(&Stmt) -> bool| any(slice::from_ref(stmt), &test);
            // The rows would share a mask, or room that is meant for one of them.
            let unfit = within(&|stmt| {
                let place = stmt.memory().and_then(|id| plan.scratch.places.get(&id));
                plan.faults(stmt) || matches!(place, Some(Place::PerLane(..)))
            });
            // One row must not commit before another has finished guessing.
            let writes =
                within(&|stmt| matches!(stmt, Stmt::Store(..) | Stmt::Let(_, Expr::Atomic(..))));
            !(unfit || writes && within(&|stmt| plan.gives_up(stmt)))
        }
    })
}
