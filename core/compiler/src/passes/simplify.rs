//! One forward walk that folds constants, merges equal expressions, forwards variables, drops
//! the checks and branches whose outcome is known, and unrolls loops.

use super::range::{self, Range};
use super::scoped::Scoped;
use super::unroll;
use crate::HashMap;
use crate::ir::{
    Binary, Builder, Expr, Kernel, Label, Stmt, Type, Unary, Value, Var, breaks_to, ends_in_break,
    fold, walk,
};
use std::mem;

pub fn run(mut kernel: Kernel, unroll: bool) -> Kernel {
    let body = mem::take(&mut kernel.body);
    // Everything is renumbered, which keeps the numbers small.
    kernel.next_id = 0;
    let mut pass = Simplify {
        b: Builder::new(kernel),
        unroll,
        values: HashMap::default(),
        vars: HashMap::default(),
        labels: HashMap::default(),
        definitions: HashMap::default(),
        available: Scoped::default(),
        held: Scoped::default(),
        ranges: Scoped::default(),
    };
    pass.list(&body);
    pass.b.kernel
}

pub(super) struct Simplify {
    pub(super) b: Builder,
    unroll: bool,
    /// From the old kernel's names to the new one's. The other fields use new names.
    values: HashMap<Value, Value>,
    vars: HashMap<Var, Var>,
    labels: HashMap<Label, Label>,
    definitions: HashMap<Value, Expr>,
    available: Scoped<(Type, Expr), Value>,
    /// What each variable is known to hold.
    held: Scoped<Var, Value>,
    ranges: Scoped<Value, Range>,
}

impl Simplify {
    pub(super) fn definition(&self, value: Value) -> Option<Expr> {
        self.definitions.get(&value).copied()
    }

    pub(super) fn range(&self, value: Value) -> Range {
        let known = value.as_int().map(|n| (n, n)).or_else(|| self.ranges.get(value));
        known.unwrap_or_else(|| value.ty().range())
    }

    /// The value, or the one constant that it can be here.
    fn settled(&self, value: Value) -> Value {
        match self.range(value) {
            (least, greatest) if least == greatest => Value::int(value.ty(), least),
            _ => value,
        }
    }

    fn value(&self, old: Value) -> Value {
        if old.constant().is_some() { old } else { self.settled(self.values[&old]) }
    }

    fn var(&mut self, old: Var) -> Var {
        *self.vars.entry(old).or_insert_with(|| self.b.var(old.ty))
    }

    fn label(&mut self, old: Label) -> Label {
        let new = self.b.label();
        self.labels.insert(old, new);
        new
    }

    /// Computes an expression on new values, with as little new code as can be.
    pub(super) fn compute(&mut self, ty: Type, expr: Expr) -> Value {
        if let Some(value) = fold(ty, expr).or_else(|| self.rewrite(ty, expr)) {
            return self.settled(value);
        }
        if let Some(value) = self.available.get((ty, expr)) {
            return self.settled(value);
        }
        let range = (!ty.is_float())
            .then(|| range::of_expr(&self.b.kernel, ty, expr, |value| self.range(value)));
        if let Some((least, greatest)) = range
            && least == greatest
        {
            return Value::int(ty, least);
        }
        let value = self.b.emit(ty, expr);
        self.definitions.insert(value, expr);
        if let Some(range) = range {
            self.ranges.insert(value, range);
        }
        let constant = matches!(expr, Expr::Load(id, _) if self.b.kernel.is_read_only(id));
        if constant || expr.is_pure() {
            self.available.insert((ty, expr), value);
        }
        value
    }

    /// Learns what follows from `test` being `truth`, for the rest of the current list.
    fn assume(&mut self, test: Value, truth: bool) {
        self.ranges.insert(test, (truth.into(), truth.into()));
        match (self.definition(test), truth) {
            (Some(Expr::Unary(Unary::Not, a)), _) => self.assume(a, !truth),
            (Some(Expr::Binary(Binary::And, a, b)), true)
            | (Some(Expr::Binary(Binary::Or, a, b)), false) => {
                self.assume(a, truth);
                self.assume(b, truth);
            }
            (Some(Expr::Binary(Binary::Lt, a, b)), true) if a.ty().is_int() => self.order(a, 1, b),
            (Some(Expr::Binary(Binary::Lt, a, b)), false) if a.ty().is_int() => self.order(b, 0, a),
            (Some(Expr::Binary(Binary::Eq, a, b)), false)
                if a.ty().is_int() && b.as_int() == Some(self.range(a).0) =>
            {
                self.order(b, 1, a);
            }
            _ => {}
        }
    }

    /// Learns that `low + gap <= high`.
    fn order(&mut self, low: Value, gap: i128, high: Value) {
        let (a, b) = (self.range(low), self.range(high));
        // If that cannot be, this code never runs, and there is nothing to learn.
        if a.0 + gap <= b.1 {
            self.ranges.insert(low, (a.0, a.1.min(b.1 - gap)));
            self.ranges.insert(high, (b.0.max(a.0 + gap), b.1));
        }
    }

    /// Builds a nested list, and forgets what was learnt in it.
    fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let marks = (self.available.mark(), self.held.mark(), self.ranges.mark());
        self.b.open();
        build(self);
        self.available.rewind(marks.0);
        self.held.rewind(marks.1);
        self.ranges.rewind(marks.2);
        self.b.close()
    }

    /// Forgets what the variables that `list` assigns hold.
    fn forget(&mut self, list: &[Stmt]) {
        walk(list, &mut |stmt| {
            if let Stmt::Set(old, _) = *stmt {
                let var = self.var(old);
                self.held.remove(var);
            }
        });
    }

    fn list(&mut self, list: &[Stmt]) {
        for stmt in list {
            if self.b.has_left() {
                return;
            }
            self.stmt(stmt);
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Let(old, Expr::Get(var)) => {
                let var = self.var(var);
                let value = self.held.get(var).unwrap_or_else(|| self.b.get(var));
                self.held.insert(var, value);
                self.values.insert(old, value);
            }
            Stmt::Let(old, expr) => {
                let value = self.compute(old.ty(), expr.map(|value| self.value(value)));
                self.values.insert(old, value);
            }
            Stmt::Set(var, value) => {
                let (var, value) = (self.var(var), self.value(value));
                if self.held.get(var) != Some(value) {
                    self.b.set(var, value);
                    self.held.insert(var, value);
                }
            }
            Stmt::Store(memory, index, value) => {
                self.b.push(Stmt::Store(memory, self.value(index), self.value(value)));
            }
            Stmt::Check(ok, site) => {
                let ok = self.value(ok);
                self.b.push(Stmt::Check(ok, site));
                self.assume(ok, true);
            }
            Stmt::If(test, ref then, ref otherwise) => {
                self.branch(self.value(test), then, otherwise);
            }
            Stmt::Block(label, ref body) => self.block(label, body, |pass| pass.list(body)),
            Stmt::Loop { label, finite, ref body } => {
                let held = |old: Var| self.held.get(*self.vars.get(&old)?);
                if let Some(times) =
                    self.unroll.then(|| unroll::passes(label, body, held)).flatten()
                {
                    return self
                        .block(label, body, |pass| (0..times).for_each(|_| pass.list(body)));
                }
                let label = self.label(label);
                self.forget(body);
                let body = self.nested(|pass| pass.list(body));
                self.b.push(Stmt::Loop { label, finite, body });
            }
            Stmt::For { label, index, count, ref body } => {
                self.counted(label, index, self.value(count), body);
            }
            Stmt::Break(label) => self.b.push(Stmt::Break(self.labels[&label])),
            Stmt::Note(_) => {}
            Stmt::Barrier(span) => self.b.push(Stmt::Barrier(span)),
            Stmt::Matrix(_) | Stmt::Print(..) => {
                let mut stmt = stmt.clone();
                stmt.map_operands(|value| self.value(value));
                self.b.push(stmt);
            }
        }
    }

    fn branch(&mut self, test: Value, then: &[Stmt], otherwise: &[Stmt]) {
        if let Some(truth) = test.as_int() {
            return self.list(if truth == 1 { then } else { otherwise });
        }
        if let Some(Expr::Unary(Unary::Not, opposite)) = self.definition(test) {
            return self.branch(self.settled(opposite), otherwise, then);
        }
        let side = |pass: &mut Self, truth: bool, list: &[Stmt]| {
            pass.nested(|pass| {
                pass.assume(test, truth);
                pass.list(list);
            })
        };
        // When one side leaves, the other is simply what comes next.
        if ends_in_break(then) {
            let then = side(self, true, then);
            self.b.push(Stmt::If(test, then, Vec::new()));
            self.assume(test, false);
            self.list(otherwise);
        } else if ends_in_break(otherwise) {
            let otherwise = side(self, false, otherwise);
            self.b.push(Stmt::If(test, Vec::new(), otherwise));
            self.assume(test, true);
            self.list(then);
        } else {
            let stmt = Stmt::If(test, side(self, true, then), side(self, false, otherwise));
            self.b.push(stmt);
            self.forget(then);
            self.forget(otherwise);
        }
    }

    /// Builds what `body` becomes, in a block if anything breaks out of it.
    fn block(&mut self, label: Label, body: &[Stmt], build: impl FnOnce(&mut Self)) {
        if !breaks_to(body, label) {
            return build(self);
        }
        let label = self.label(label);
        let built = self.nested(build);
        self.b.push(Stmt::Block(label, built));
        self.forget(body);
    }

    fn counted(&mut self, label: Label, old_index: Value, count: Value, body: &[Stmt]) {
        if let Some(times) = count.as_int().map(|times| times as u32)
            && (times <= 1 || self.unroll && unroll::pays(&self.b.kernel, old_index, times, body))
        {
            return self.block(label, body, |pass| {
                for index in 0..times {
                    pass.values.insert(old_index, Value::u32(index));
                    pass.list(body);
                }
            });
        }
        let (label, index) = (self.label(label), self.b.value(Type::U32));
        self.values.insert(old_index, index);
        self.forget(body);
        let body = self.nested(|pass| {
            pass.order(index, 1, count);
            let in_range = Expr::Binary(Binary::Lt, index, count);
            pass.available.insert((Type::Bool, in_range), Value::bool(true));
            pass.list(body);
        });
        self.b.push(Stmt::For { label, index, count, body });
    }
}
