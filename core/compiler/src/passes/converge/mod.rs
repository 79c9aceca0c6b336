//! Makes every unit of a shader's group reach every barrier.
//!
//! Shaders return ahead of a barrier, and loop around one on a flag that the analysis cannot see is
//! the same for all. Here the whole group follows any such path together, and each unit has a mask
//! that says whether it is really there. What has an effect runs under the mask.
//!
//! What is the same for all the units that are there stays outside the mask, so loop counters stay
//! scalar. That is sound only while some unit is there. So wherever the mask may have emptied, the
//! group votes, and skips to where units are waiting.

mod sort;

use super::liveness::{At, Liveness};
use super::pending::Pending;
use super::shape::{Shape, Shapes};
use super::tidy;
use crate::ir::{
    Binary, Builder, Builtin, Expr, Kernel, Label, Memory, MemoryId, Space, Stmt, Type, Unary,
    Value, Var, walk_mut,
};
use sort::Sort;
use std::{mem, slice};

pub fn run(mut kernel: Kernel) -> Kernel {
    loop {
        let shapes = Shapes::across_group(&kernel, &Liveness::of(&kernel.body));
        if shapes.divergent_barrier.is_none() {
            return kernel;
        }
        let spoilt = sort::spoilt(&kernel.body, &shapes);
        if spoilt.is_empty() {
            return tidy(Converge::rewrite(&kernel, &shapes));
        }
        kernel = make_varying(kernel, spoilt);
    }
}

/// Gives each variable a first value that differs between units. Nothing reads it.
fn make_varying(mut kernel: Kernel, vars: Vec<Var>) -> Kernel {
    let body = mem::take(&mut kernel.body);
    let mut b = Builder::new(kernel);
    let unit = b.emit(Type::U32, Expr::Builtin(Builtin::LocalIndex));
    for var in vars {
        let value = match var.ty {
            Type::Bool => b.binary(Binary::Lt, Value::u32(0), unit),
            ty => b.cast(unit, ty),
        };
        b.set(var, value);
    }
    b.kernel.body.extend(body);
    b.kernel
}

/// A branch, block or loop that only some units are in.
struct Scope {
    /// Whether this unit is in it. A unit that breaks out of it, or beyond it, clears this.
    mask: Var,
    /// What to break to when no unit is.
    end: Label,
}

struct Converge<'a> {
    b: Builder,
    shapes: &'a Shapes,
    scopes: Vec<Scope>,
    /// Group memory that holds the number of the last vote in which any unit said yes.
    ballot: MemoryId,
    /// How many votes there have been.
    votes: Var,
}

impl<'a> Converge<'a> {
    fn rewrite(kernel: &Kernel, shapes: &'a Shapes) -> Kernel {
        let mut b = Builder::new(Kernel { body: Vec::new(), ..kernel.clone() });
        let (name, space) = ("ballot".into(), Space::Group(1));
        let ballot = b.memory(Memory { name, ty: Type::U32, space, atomic: false });
        let votes = b.var(Type::U32);
        b.set(votes, Value::u32(0));
        let mut pass = Self { b, shapes, scopes: Vec::new(), ballot, votes };
        pass.list(&kernel.body, false);
        pass.b.kernel
    }

    /// Whether this unit is here.
    fn present(&mut self) -> Value {
        self.scopes.last().map_or(Value::bool(true), |scope| self.b.get(scope.mask))
    }

    /// Appends `list`. One that `repeats` is a loop's body, which must not go round with no unit.
    fn list(&mut self, list: &[Stmt], repeats: bool) {
        // Neighbouring statements share one test of the mask.
        let mut run = Pending::default();
        for (nth, stmt) in list.iter().enumerate() {
            let parts = sort::exits(stmt, self.shapes).partial;
            match sort::of(stmt, self.shapes) {
                Sort::Shared | Sort::Harmless if run.can_follow(stmt) => self.b.push(stmt.clone()),
                Sort::Harmless | Sort::Masked => run.add(stmt.clone()),
                Sort::Shared => {
                    self.masked(mem::take(&mut run));
                    self.b.push(stmt.clone());
                }
                Sort::Together => {
                    self.masked(mem::take(&mut run));
                    self.together(stmt);
                }
            }
            if parts {
                self.masked(mem::take(&mut run));
                // After the last statement, whatever holds this list sees to it.
                if repeats || nth + 1 < list.len() {
                    self.leave_if_deserted();
                }
            }
        }
        self.masked(run);
    }

    /// Appends statements for the units that are here. Their values get to the rest in variables.
    fn masked(&mut self, run: Pending) {
        if run.stmts.is_empty() {
            return;
        }
        let (present, end, mut exports) = (self.present(), self.b.label(), Vec::new());
        self.b.open();
        for mut stmt in run.stmts {
            self.redirect_breaks(&mut stmt, end);
            let defined = if let Stmt::Let(value, _) = stmt { Some(value) } else { None };
            self.b.push(stmt);
            if let Some(value) = defined {
                let var = self.b.var(value.ty());
                self.b.set(var, value);
                exports.push((value, var));
            }
        }
        let body = vec![Stmt::Block(end, self.b.close())];
        exports.iter().for_each(|&(_, var)| self.b.set(var, Value::zero(var.ty)));
        self.b.push(Stmt::If(present, body, Vec::new()));
        // This defines each a second time, for what follows. Simplifying tells the two apart.
        exports.into_iter().for_each(|(value, var)| self.b.push(Stmt::Let(value, Expr::Get(var))));
    }

    /// Makes each break out of a scope clear the unit's masks, and go no further than `end`.
    fn redirect_breaks(&self, stmt: &mut Stmt, end: Label) {
        walk_mut(slice::from_mut(stmt), &mut |stmt| {
            if let Stmt::Break(label) = *stmt
                && let Some(target) = self.scopes.iter().position(|scope| scope.end == label)
            {
                let clear = |scope: &Scope| Stmt::Set(scope.mask, Value::bool(false));
                let leave = self.scopes[target..].iter().map(clear).chain([Stmt::Break(end)]);
                *stmt = Stmt::If(Value::bool(true), leave.collect(), Vec::new());
            }
        });
    }

    /// Appends a statement that the whole group goes through.
    fn together(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::If(test, ref then, ref otherwise) if self.shapes.of(test) != Shape::Uniform => {
                let (present, opposite) = (self.present(), self.b.unary(Unary::Not, test));
                for (test, side) in [(test, then), (opposite, otherwise)] {
                    if !side.is_empty() {
                        let (enters, end) =
                            (self.b.binary(Binary::And, present, test), self.b.label());
                        let body = self.scope(enters, end, |pass| {
                            pass.leave_if_deserted();
                            pass.list(side, false);
                        });
                        self.b.push(Stmt::Block(end, body));
                    }
                }
            }
            Stmt::For { label, index, count, ref body }
                if self.shapes.of(count) != Shape::Uniform =>
            {
                let present = self.present();
                let body = self.scope(present, label, |pass| {
                    let (present, has_more) =
                        (pass.present(), pass.b.binary(Binary::Lt, index, count));
                    let stays = pass.b.binary(Binary::And, present, has_more);
                    pass.b.set(pass.scopes[pass.scopes.len() - 1].mask, stays);
                    pass.leave_if_deserted();
                    pass.list(body, false);
                });
                self.b.push(Stmt::For { label, index, count: Value::u32(u32::MAX), body });
            }
            _ => {
                let repeats = stmt.is_loop();
                let parted = stmt.label().filter(|label| self.shapes.divergent.contains(label));
                let mut copy = stmt.clone();
                for (new, old) in copy.lists_mut().zip(stmt.lists()) {
                    let present = self.present();
                    *new = match parted {
                        Some(label) => self.scope(present, label, |pass| pass.list(old, repeats)),
                        None => self.nested(|pass| pass.list(old, repeats)),
                    };
                }
                self.b.push(copy);
            }
        }
    }

    fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        self.b.open();
        build(self);
        self.b.close()
    }

    /// Builds the list of a scope that is named `end`, for the units for which `enters` is true.
    fn scope(&mut self, enters: Value, end: Label, build: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let mask = self.b.var(Type::Bool);
        self.b.set(mask, enters);
        self.scopes.push(Scope { mask, end });
        let list = self.nested(build);
        self.scopes.pop();
        list
    }

    /// The group votes, and leaves the innermost scope if no unit is in it.
    fn leave_if_deserted(&mut self) {
        let (present, before) = (self.present(), self.b.get(self.votes));
        let number = self.b.binary(Binary::Add, before, Value::u32(1));
        self.b.set(self.votes, number);
        let vote = Stmt::Store(self.ballot, Value::u32(0), number);
        self.b.push(Stmt::If(present, vec![vote], Vec::new()));
        self.b.push(Stmt::Barrier(proc_macro2::Span::call_site()));
        let last = self.b.emit(Type::U32, Expr::GroupLoad(self.ballot, 0));
        self.b.push(Stmt::Barrier(proc_macro2::Span::call_site()));
        let any = self.b.binary(Binary::Eq, last, number);
        let end = self.scopes.last().expect("only a scope can lose units").end;
        self.b.push(Stmt::If(any, Vec::new(), vec![Stmt::Break(end)]));
    }
}

fn is_partial(stmt: &Stmt, shapes: &Shapes) -> bool {
    shapes.partial.contains(&(stmt as At))
}
