//! Replaces the breaks out of a block with `if` and `else`, since WGSL has no labels.

use crate::ir::{Label, Stmt, breaks_to, ends_in_break, walk_mut};

/// How many levels of nesting one block may turn into.
const DEEPEST: u32 = 6;

/// Rewrites the body of a kernel or loop.
pub fn run(body: &mut [Stmt]) {
    visit(body, true);
}

/// `at_end` says that the list ends its kernel or iteration. A block there is left as it is, for
/// its breaks are `return` or `continue`.
fn visit(list: &mut [Stmt], at_end: bool) {
    let count = list.len();
    for (at, stmt) in list.iter_mut().enumerate() {
        let repeats = stmt.is_loop();
        let at_end = repeats || (at_end && at + 1 == count);
        stmt.lists_mut().for_each(|list| visit(list, at_end));
        if let Stmt::Block(label, body) = stmt
            && !at_end
        {
            let mut nested = body.clone();
            nest(&mut nested, *label, DEEPEST);
            if !breaks_to(&nested, *label) {
                *body = nested;
            }
        }
    }
}

/// Removes what breaks to `label` it can from a list that ends where that block does.
fn nest(list: &mut Vec<Stmt>, label: Label, depth: u32) {
    let Some(at) = (0..list.len()).find(|&at| breaks_to(&list[at..=at], label)) else { return };
    let rest = list.split_off(at + 1);
    match &mut list[at] {
        Stmt::Break(_) => list.truncate(at),
        Stmt::If(_, then, otherwise)
            if depth > 0
                && (rest.is_empty() || ends_in_break(then) || ends_in_break(otherwise)) =>
        {
            if !ends_in_break(then) {
                then.extend(rest);
            } else if !ends_in_break(otherwise) {
                otherwise.extend(rest);
            }
            nest(then, label, depth - 1);
            nest(otherwise, label, depth - 1);
        }
        Stmt::Block(_, body) if rest.is_empty() => nest(body, label, depth),
        Stmt::Loop { label: inner, body, .. } | Stmt::For { label: inner, body, .. }
            if rest.is_empty() =>
        {
            walk_mut(body, &mut |stmt| match stmt {
                Stmt::Break(target) if *target == label => *target = *inner,
                _ => {}
            });
        }
        _ => list.extend(rest),
    }
}
