//! Cuts the kernel at its barriers into regions, each a [`Stmt::Block`] that every unit runs.
//!
//! What lies outside the regions runs once for the group: the control flow around barriers, and
//! arithmetic that is the same for every unit. Afterwards no value crosses out of a region. It is
//! computed again where it is needed, which keeps an id linear, or else goes through a variable.

use crate::HashMap;
use crate::ir::{Builder, Expr, Kernel, Label, Stmt, Value, Var, any, has_barrier, walk, walk_mut};
use crate::passes::liveness::Liveness;
use crate::passes::pending::Pending;
use crate::passes::shape::{Shape, Shapes};
use std::{mem, slice};

/// The most operations that are worth repeating to save a value a trip through memory.
const REPEAT_BUDGET: u32 = 24;

/// The regions, by label, each with the `LocalId(0)` from which its units have nothing to do.
pub type Regions = HashMap<Label, Option<Value>>;

/// The body of each region, in order.
pub fn bodies<'a>(body: &'a [Stmt], regions: &Regions) -> Vec<(Label, &'a [Stmt])> {
    let mut found = Vec::new();
    walk(body, &mut |stmt| match stmt {
        Stmt::Block(label, body) if regions.contains_key(label) => found.push((*label, &body[..])),
        _ => {}
    });
    found
}

pub fn run(mut kernel: Kernel) -> (Kernel, Regions) {
    let shapes = Shapes::across_group(&kernel, &Liveness::of(&kernel.body));
    let body = mem::take(&mut kernel.body);
    let mut pass = Split {
        b: Builder::new(kernel),
        shapes,
        regions: Regions::default(),
        open: Vec::new(),
        inside: HashMap::default(),
        exported: HashMap::default(),
    };
    let mut body = pass.list(body);
    walk_mut(&mut body, &mut |stmt| match stmt {
        Stmt::Block(label, body) if pass.regions.contains_key(label) => {
            let export = |stmt: &Stmt| match *stmt {
                Stmt::Let(value, _) => pass.exported.get(&value).map(|&var| Stmt::Set(var, value)),
                _ => None,
            };
            let exports: Vec<Stmt> = body.iter().filter_map(export).collect();
            body.extend(exports);
        }
        _ => {}
    });
    (Kernel { body, ..pass.b.kernel }, pass.regions)
}

struct Split {
    b: Builder,
    shapes: Shapes,
    regions: Regions,
    /// The labels of the enclosing statements of the whole group.
    open: Vec<Label>,
    /// The values that finished regions define at their top level.
    inside: HashMap<Value, Expr>,
    exported: HashMap<Value, Var>,
}

impl Split {
    fn list(&mut self, list: Vec<Stmt>) -> Vec<Stmt> {
        self.b.open();
        let mut pending = Pending::default();
        for mut stmt in list {
            let leaves = |stmt: &Stmt| matches!(stmt, Stmt::Break(to) if self.open.contains(to));
            let whole = slice::from_ref(&stmt);
            if has_barrier(whole) || any(whole, &leaves) {
                self.finish(mem::take(&mut pending));
                stmt.map_operands(|value| self.import(value, &mut HashMap::default()));
                let depth = self.open.len();
                self.open.extend(stmt.label());
                stmt.lists_mut().for_each(|nested| *nested = self.list(mem::take(nested)));
                self.open.truncate(depth);
                if !matches!(stmt, Stmt::Barrier(_)) {
                    self.b.push(stmt);
                }
            } else if self.is_of_group(&stmt) && pending.can_follow(&stmt) {
                stmt.map_operands(|value| self.import(value, &mut HashMap::default()));
                self.b.push(stmt);
            } else {
                pending.add(stmt);
            }
        }
        self.finish(pending);
        self.b.close()
    }

    /// Whether the statement can run once for the group.
    fn is_of_group(&self, stmt: &Stmt) -> bool {
        match *stmt {
            // A barrier precedes it, and no write follows that.
            Stmt::Let(_, Expr::GroupLoad(..)) => true,
            Stmt::Let(value, expr) => {
                self.shapes.of(value) == Shape::Uniform
                    && (expr.is_pure() || matches!(expr, Expr::Get(_)))
            }
            Stmt::Set(var, _) => self.shapes.of_id(var.id) == Shape::Uniform,
            _ => false,
        }
    }

    fn finish(&mut self, mut pending: Pending) {
        if pending.stmts.is_empty() {
            return;
        }
        self.b.open();
        let mut imported = HashMap::default();
        walk_mut(&mut pending.stmts, &mut |stmt| {
            stmt.map_operands(|value| self.import(value, &mut imported));
        });
        let mut body = self.b.close();
        body.extend(pending.stmts);
        for stmt in &body {
            if let Stmt::Let(value, expr) = *stmt {
                self.inside.insert(value, expr);
            }
        }
        let label = self.b.label();
        self.regions.insert(label, None);
        self.b.push(Stmt::Block(label, body));
    }

    /// Makes `value` available in the current list, if an earlier region defines it.
    fn import(&mut self, value: Value, imported: &mut HashMap<Value, Value>) -> Value {
        let Some(&expr) = self.inside.get(&value) else { return value };
        if let Some(&copy) = imported.get(&value) {
            return copy;
        }
        let expr = if self.can_repeat(value, &mut { REPEAT_BUDGET }) {
            expr.map(|operand| self.import(operand, imported))
        } else {
            Expr::Get(*self.exported.entry(value).or_insert_with(|| self.b.var(value.ty())))
        };
        let copy = self.b.emit(value.ty(), expr);
        imported.insert(value, copy);
        copy
    }

    fn can_repeat(&self, value: Value, budget: &mut u32) -> bool {
        let Some(&expr) = self.inside.get(&value) else { return true };
        let Some(rest) = budget.checked_sub(1) else { return false };
        *budget = rest;
        // A float might come out differently on other lanes, and an index with it.
        let repeats = |operand: Value| !operand.ty().is_float() && self.can_repeat(operand, budget);
        expr.is_pure() && expr.operands().into_iter().all(repeats)
    }
}
