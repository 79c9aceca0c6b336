//! Writes statements, and the masks that divergent control flow runs under.
//!
//! Each divergent branch, block or loop has a mask of its own. A lane that breaks is taken out of
//! every mask from its target's inward, and one that faults out of them all. So nothing is merged
//! where paths meet: the enclosing mask is already right.

use super::window;
use super::writer::{Scope, Version, Writer, is_empty, put};
use crate::ir::{Label, SiteId, Stmt, Value, any};
use crate::passes::liveness::At;
use crate::passes::shape::Shape;

impl Writer<'_> {
    pub fn list(&mut self, mut list: &[Stmt]) {
        while let Some(stmt) = list.first() {
            let regions = list.iter().take_while(|stmt| self.plan.is_region(stmt)).count();
            self.regions(&list[..regions]);
            let taken = (regions > 0).then_some(regions).or_else(|| self.fields(list));
            if taken.is_none() {
                self.stmt(stmt);
            }
            list = &list[taken.unwrap_or(1)..];
        }
    }

    fn is_partial(&self, stmt: &Stmt) -> bool {
        self.shapes().partial.contains(&(stmt as At))
    }

    pub fn stmt(&mut self, stmt: &Stmt) {
        match *stmt {
            _ if self.version == Version::Fast && self.plan.is_steady(stmt) => {
                if let Stmt::Let(value, _) = *stmt
                    && let Shape::Linear(stride) = self.shapes().of(value)
                {
                    let name = self.name(value);
                    put!(
                        self,
                        "let {name} = {name}.wrapping_add((lx - from).wrapping_mul({}));",
                        stride as u32
                    );
                }
            }
            Stmt::Let(value, expr) => self.define(value, expr),
            Stmt::Set(var, value) => {
                let new = match self.shapes().of_id(var.id) {
                    Shape::Varying if self.is_partial(stmt) => {
                        let (kind, active) = (super::value::kind(var.ty), self.active());
                        format!(
                            "s.select_{kind}({active}.lanes, {}, {})",
                            self.vector(value),
                            self.var(var)
                        )
                    }
                    Shape::Varying => self.vector(value),
                    _ => self.scalar(value),
                };
                put!(self, "{} = {new};", self.var(var));
            }
            Stmt::Store(memory, index, value) => self.store(memory, index, value),
            Stmt::Check(ok, site) => self.check(stmt, ok, site),
            Stmt::If(test, ref then, ref otherwise) => self.branch(test, then, otherwise),
            Stmt::Block(label, ref body)
            | Stmt::Loop { label, ref body, .. }
            | Stmt::For { label, ref body, .. } => self.labelled(stmt, label, body),
            Stmt::Break(label) if self.is_partial(stmt) => {
                put!(self, "let gone = {};", self.active());
                self.remove_gone(self.scope_of(label));
                put!(self, "break {};", self.scopes[self.scopes.len() - 1].exit);
            }
            Stmt::Break(label) => put!(self, "break 'l{};", label.0),
            Stmt::Print(printer, ref words) => {
                let words: Vec<String> = words.iter().map(|&word| self.vector(word)).collect();
                let (words, active) = (words.join(", "), self.active());
                put!(self, "{active}.print(PRINTERS[{printer}], [{words}]);");
            }
            Stmt::Note(_) => {}
            Stmt::Barrier(_) => unreachable!("barriers have become the ends of regions"),
            Stmt::Matrix(_) => unreachable!("matrices have been spread over the units"),
        }
    }

    fn scope_of(&self, label: Label) -> usize {
        let found = self.scopes.iter().position(|scope| scope.label == Some(label));
        found.expect("the target of a partial break is divergent")
    }

    /// Takes the lanes in `gone` out of the scopes from `outermost` inward, and leaves the
    /// outermost scope that they were all of.
    fn remove_gone(&mut self, outermost: usize) {
        for depth in outermost..self.scopes.len() {
            put!(self, "m{depth} = m{depth}.without(s, gone);");
        }
        for depth in outermost..self.scopes.len() {
            let Scope { mask, exit, by_bits, .. } = &self.scopes[depth];
            put!(self, "if {} {{ break {exit}; }}", is_empty(mask, *by_bits));
        }
    }

    /// The running lanes for which `test` is `truth`.
    fn lanes_where(&self, test: Value, truth: bool) -> String {
        let method = if truth { "and" } else { "without" };
        format!("{}.{method}(s, {})", self.active(), self.mask(test))
    }

    fn check(&mut self, stmt: &Stmt, ok: Value, site: SiteId) {
        let restarts = self.version == Version::Fast && self.plan.gives_up(stmt);
        let none = is_empty("gone", self.has_scalar_bits(ok));
        let doubt = self.surely(ok).map(|sure| format!("!{sure}"));
        if let Some(doubt) = &doubt {
            if restarts
                && (self.is_full() && self.has_scalar_bits(ok)
                    || self.shapes().of(ok) == Shape::Uniform)
            {
                return put!(self, "if {doubt} {{ break 'fast; }}");
            }
            put!(self, "if {doubt} {{");
            put!(self, "cold_path();");
        }
        put!(self, "let gone = {};", self.lanes_where(ok, false));
        if restarts {
            put!(self, "if !{none} {{ break 'fast; }}");
        } else {
            put!(self, "if !{none} {{");
            put!(self, "cold_path();");
            put!(self, "if fault == __k::NO_FAULT {{ fault = {}; }}", site.0);
            if self.casualties {
                put!(self, "hurt = true;");
                put!(self, "casualties.add(unit, gone.bits);");
            }
            self.remove_gone(0);
            put!(self, "}}");
            self.faulted = true;
        }
        if doubt.is_some() {
            put!(self, "}}");
        }
    }

    fn branch(&mut self, test: Value, then: &[Stmt], otherwise: &[Stmt]) {
        if self.shapes().of(test) == Shape::Uniform {
            put!(self, "if {} {{", self.scalar(test));
            self.list(then);
            if !otherwise.is_empty() {
                put!(self, "}} else {{");
                self.list(otherwise);
            }
            return put!(self, "}}");
        }
        for (truth, side) in [(true, then), (false, otherwise)] {
            match *side {
                [] => {}
                // No need to ask whether any lane leaves, which a processor would often guess wrong.
                [Stmt::Break(label)] => {
                    put!(self, "let gone = {};", self.lanes_where(test, truth));
                    self.remove_gone(self.scope_of(label));
                }
                _ => {
                    let depth = self.scopes.len();
                    put!(self, "let mut m{depth} = {};", self.lanes_where(test, truth));
                    let by_bits = self.has_scalar_bits(test);
                    put!(self, "if !{} {{", is_empty(&format!("m{depth}"), by_bits));
                    put!(self, "'m{depth}: {{");
                    let (mask, exit) = (format!("m{depth}"), format!("'m{depth}"));
                    self.scopes.push(Scope { mask, exit, label: None, by_bits });
                    self.list(side);
                    self.scopes.pop();
                    put!(self, "}}");
                    put!(self, "}}");
                }
            }
        }
    }

    fn labelled(&mut self, stmt: &Stmt, label: Label, body: &[Stmt]) {
        let (depth, exit) = (self.scopes.len(), format!("'l{}", label.0));
        if self.shapes().divergent.contains(&label) {
            put!(self, "let mut m{depth} = {};", self.active());
            self.scopes.push(Scope {
                mask: format!("m{depth}"),
                exit: exit.clone(),
                label: Some(label),
                by_bits: false,
            });
        }
        if !matches!(stmt, Stmt::Block(..)) {
            self.faulted |= any(body, &|stmt| self.plan.faults(stmt));
        }
        match *stmt {
            Stmt::For { index, count, .. } => {
                if self.is_full() {
                    for load in window::find(self.shapes(), index, body) {
                        put!(self, "let mut last_{} = __k::Vector::zero();", self.name(load));
                        self.windows.insert(load, index);
                    }
                }
                let index = self.name(index);
                put!(self, "let mut {index} = 0u32;");
                if self.shapes().of(count) == Shape::Uniform {
                    put!(self, "{exit}: while {index} < {} {{", self.scalar(count));
                } else {
                    put!(self, "{exit}: loop {{");
                    put!(
                        self,
                        "let done = s.le_u32({}, s.splat_u32({index}));",
                        self.vector(count)
                    );
                    put!(self, "let gone = Mask {{ lanes: done, bits: s.bits(done) }};");
                    self.remove_gone(depth);
                }
                self.list(body);
                put!(self, "{index} += 1;");
            }
            Stmt::Loop { finite, .. } => {
                put!(self, "{exit}: loop {{");
                // The others may be waiting for a store that a faulted unit will never make.
                // Leaving only the loop would skip checks that the code after it relies on.
                if self.version != Version::Fast && self.casualties && !finite {
                    put!(self, "if hurt && casualties.has_waited() {{ break 'group; }}");
                }
                self.list(body);
            }
            _ => {
                put!(self, "{exit}: {{");
                self.list(body);
            }
        }
        put!(self, "}}");
        self.scopes.truncate(depth);
    }
}
