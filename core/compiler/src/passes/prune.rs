//! Removes the statements that have no effect, or that no unit can reach.

use super::liveness::Liveness;
use crate::ir::{Kernel, Stmt, breaks_to};

/// Prunes the kernel's body.
pub fn run(kernel: &mut Kernel) {
    // Liveness counts no use in such code, so it would be left without its operands.
    keep_reached(&mut kernel.body);
    let live = Liveness::of(&kernel.body);
    keep_needed(&mut kernel.body, &live);
}

/// Says whether a unit can reach the end of `list`.
fn keep_reached(list: &mut Vec<Stmt>) -> bool {
    let goes_on = |stmt: &mut Stmt| match stmt {
        Stmt::Break(_) => false,
        Stmt::If(_, then, otherwise) => keep_reached(then) | keep_reached(otherwise),
        Stmt::Block(label, body) => keep_reached(body) || breaks_to(body, *label),
        Stmt::Loop { label, body, .. } => {
            keep_reached(body);
            breaks_to(body, *label)
        }
        Stmt::For { body, .. } => {
            keep_reached(body);
            true
        }
        _ => true,
    };
    let last = list.iter_mut().position(|stmt| !goes_on(stmt));
    last.inspect(|last| list.truncate(last + 1)).is_none()
}

fn keep_needed(list: &mut Vec<Stmt>, live: &Liveness) {
    // A statement is known by its address, so ask about them all before any moves.
    let mut needed = list.iter().map(|stmt| live.is_needed(stmt)).collect::<Vec<_>>().into_iter();
    list.retain(|_| needed.next() == Some(true));
    list.iter_mut().flat_map(Stmt::lists_mut).for_each(|nested| keep_needed(nested, live));
}
