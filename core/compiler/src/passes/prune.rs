//! Removes the statements that have no effect.

use super::liveness::Liveness;
use crate::ir::{Kernel, Stmt};

/// Prunes the kernel's body.
pub fn run(kernel: &mut Kernel) {
    let live = Liveness::of(&kernel.body);
    keep_needed(&mut kernel.body, &live);
}

fn keep_needed(list: &mut Vec<Stmt>, live: &Liveness) {
    // A statement is known by its address, so ask about them all before any moves.
    let mut needed = list.iter().map(|stmt| live.is_needed(stmt)).collect::<Vec<_>>().into_iter();
    list.retain(|_| needed.next() == Some(true));
    list.iter_mut().flat_map(Stmt::lists_mut).for_each(|nested| keep_needed(nested, live));
}
