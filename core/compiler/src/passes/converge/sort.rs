//! Decides which statements run under the mask.

use super::is_partial;
use crate::ir::{Expr, Stmt, Value, Var, any, has_barrier, walk};
use crate::passes::shape::{Shape, Shapes};
use crate::{HashMap, HashSet};
use std::slice;

/// Who runs a statement.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// The whole group goes through it, and each statement inside has a sort of its own.
    Together,
    /// Every unit must, so that its results stay the same for all.
    Shared,
    /// Any unit may: to one that is not there, it makes no difference.
    Harmless,
    /// Only the units that are there may.
    Masked,
}

pub fn of(stmt: &Stmt, shapes: &Shapes) -> Sort {
    let (whole, exits) = (slice::from_ref(stmt), exits(stmt, shapes));
    if exits.whole || has_barrier(whole) {
        return Sort::Together;
    }
    let is_uniform = |value: &Value| shapes.of(*value) == Shape::Uniform;
    let differs = |stmt: &Stmt| {
        let is_same = match stmt {
            Stmt::Let(value, _) => is_uniform(value),
            Stmt::Set(var, _) => shapes.of_id(var.id) == Shape::Uniform,
            Stmt::Break(_) => true,
            _ => stmt.lists().next().is_some(),
        };
        !is_same || !stmt.operands().iter().all(is_uniform)
    };
    match stmt {
        _ if !exits.partial && !any(whole, &differs) => Sort::Shared,
        Stmt::Let(_, expr) if expr.is_pure() || matches!(expr, Expr::Get(_)) => Sort::Harmless,
        Stmt::Set(..) if !is_partial(stmt, shapes) => Sort::Harmless,
        _ => Sort::Masked,
    }
}

/// The breaks that leave a statement.
#[derive(Default)]
pub struct Exits {
    /// Whether there is one that takes all the units of its target.
    pub whole: bool,
    /// Whether there is one that takes only some.
    pub partial: bool,
}

pub fn exits(stmt: &Stmt, shapes: &Shapes) -> Exits {
    let (mut exits, mut inside) = (Exits::default(), HashSet::default());
    walk(slice::from_ref(stmt), &mut |stmt| match stmt {
        Stmt::Break(label) if inside.contains(label) => {}
        Stmt::Break(_) if is_partial(stmt, shapes) => exits.partial = true,
        Stmt::Break(_) => exits.whole = true,
        _ => inside.extend(stmt.label()),
    });
    exits
}

/// The uniform variables that would not stay so, since a masked statement sets them for another.
pub fn spoilt(body: &[Stmt], shapes: &Shapes) -> Vec<Var> {
    fn visit(list: &[Stmt], shapes: &Shapes, all: &HashMap<Var, u32>, found: &mut Vec<Var>) {
        for stmt in list {
            match of(stmt, shapes) {
                Sort::Together => stmt.lists().for_each(|list| visit(list, shapes, all, found)),
                Sort::Masked => {
                    let own = reads(slice::from_ref(stmt));
                    walk(slice::from_ref(stmt), &mut |stmt| match stmt {
                        Stmt::Set(var, _) if own.get(var) != all.get(var) => found.push(*var),
                        _ => {}
                    });
                }
                Sort::Shared | Sort::Harmless => {}
            }
        }
    }
    let mut found = Vec::new();
    visit(body, shapes, &reads(body), &mut found);
    found.retain(|var| shapes.of_id(var.id) == Shape::Uniform);
    found
}

/// How often `list` reads each variable.
fn reads(list: &[Stmt]) -> HashMap<Var, u32> {
    let mut counts = HashMap::default();
    walk(list, &mut |stmt| {
        if let Stmt::Let(_, Expr::Get(var)) = *stmt {
            *counts.entry(var).or_default() += 1;
        }
    });
    counts
}
