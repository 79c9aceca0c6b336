//! Writes the statements of a kernel.

use super::barriers;
use super::counters::Counters;
use super::expr::literal;
use super::helpers::{self, Helpers};
use super::layout::Layout;
use super::quads::Quads;
use super::text::bare;
use crate::HashMap;
use crate::back::lines::Lines;
use crate::ir::{Expr, Kernel, Label, Stmt, Value, breaks_to, fold, walk};
use std::collections::BTreeSet;

/// An expression longer than this gets a name even if it is used once.
const LONGEST_INLINE: usize = 48;

/// Where control goes, in terms that WGSL has.
#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Return,
    Break(Label),
    Continue(Label),
}

/// A WGSL statement that `break` leaves: a loop, or a `switch` that stands for a block.
struct Scope {
    label: Label,
    repeats: bool,
    /// The jumps that go further. Each sets a flag and breaks, and is made again outside.
    onward: Vec<Jump>,
}

pub struct Writer<'a> {
    pub kernel: &'a Kernel,
    pub layout: &'a Layout,
    pub quads: &'a Quads,
    pub helpers: Helpers,
    pub out: Lines,
    /// How often each value is used. A use in a nested list counts double.
    uses: HashMap<Value, u32>,
    /// The text of each value that has no name.
    inlined: HashMap<Value, String>,
    /// For the bits of an `f16` that was loaded as one, that `f16`.
    pub halves: HashMap<Value, String>,
    /// Each value that turned out to be a constant or another value.
    folded: HashMap<Value, Value>,
    /// What breaking to each label comes to.
    jumps: HashMap<Label, Jump>,
    scopes: Vec<Scope>,
    /// For each barrier still to write, whether it orders buffers.
    barriers: std::vec::IntoIter<bool>,
    counters: Counters,
}

/// The body of the function that runs one unit, and the functions that it calls.
pub fn unit(kernel: &Kernel, layout: &Layout, quads: &Quads) -> (String, Helpers) {
    let mut writer = Writer {
        kernel,
        layout,
        quads,
        helpers: Helpers::default(),
        out: Lines::body(),
        uses: HashMap::default(),
        inlined: HashMap::default(),
        halves: HashMap::default(),
        folded: HashMap::default(),
        jumps: HashMap::default(),
        scopes: Vec::new(),
        barriers: barriers::order_buffers(kernel).into_iter(),
        counters: Counters::of(&kernel.body),
    };
    writer.count_uses(&kernel.body);
    let mut vars = BTreeSet::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Set(var, _) | Stmt::Let(_, Expr::Get(var)) = stmt {
            vars.insert(*var);
        }
    });
    vars.iter().for_each(|var| writer.out.push(format!("var x{}: {};", var.id, var.ty.name())));
    layout.locals.iter().for_each(|local| writer.out.push(local));
    writer.list(&kernel.body, Some(Jump::Return));
    (writer.out.text, writer.helpers)
}

impl Writer<'_> {
    fn count_uses(&mut self, list: &[Stmt]) {
        let mut here = BTreeSet::new();
        for stmt in list {
            let shares_a_load = matches!(stmt, Stmt::Let(value, _)
                if self.quads.loads.get(value).is_some_and(|(first, _)| first != value));
            for value in stmt.operands().into_iter().filter(|_| !shares_a_load) {
                // A loop reads its count on every iteration.
                let once = here.contains(&value) && !matches!(stmt, Stmt::For { .. });
                *self.uses.entry(value).or_default() += if once { 1 } else { 2 };
            }
            if let Stmt::Let(value, _) = stmt {
                here.insert(*value);
            }
            stmt.lists().for_each(|list| self.count_uses(list));
        }
    }

    pub fn resolve(&self, value: Value) -> Value {
        self.folded.get(&value).copied().unwrap_or(value)
    }

    /// A value as an expression.
    pub fn operand(&self, value: Value) -> String {
        match self.resolve(value) {
            Value::Const(constant) => literal(constant),
            value => self.inlined.get(&value).cloned().unwrap_or_else(|| value.to_string()),
        }
    }

    /// Writes a list. `end`, if known, is the jump that reaching its end comes to.
    fn list(&mut self, mut list: &[Stmt], end: Option<Jump>) {
        while let [stmt, rest @ ..] = list {
            if self.quads.starts_with_stores(list) {
                self.store_quad(&list[..4]);
                list = &list[4..];
                continue;
            }
            let next = match rest.first() {
                None => end,
                Some(Stmt::Break(label)) => Some(self.jumps[label]),
                Some(_) => None,
            };
            self.stmt(stmt, next);
            list = rest;
        }
    }

    /// Writes a statement. `next`, if known, is the jump that going on after it comes to.
    fn stmt(&mut self, stmt: &Stmt, next: Option<Jump>) {
        match *stmt {
            Stmt::Let(value, expr) => self.define(value, expr),
            Stmt::Set(var, value) => {
                let (start, mut text) = (self.resolve(value).constant(), self.operand(value));
                if start.is_some_and(|start| self.counters.wraps_soon(var, start)) {
                    text = format!("({text} ^ {}(args.zero))", var.ty.name());
                }
                self.out.push(format!("x{} = {};", var.id, bare(&text)));
            }
            Stmt::Store(memory, index, value) => self.store(memory, index, value),
            Stmt::Check(_, site) => {
                let function = self.helpers.add(helpers::FAULT);
                let line = self.kernel.sites[site.0 as usize].line;
                self.out.push(format!("{function}({}u); // line {line}", site.0));
            }
            Stmt::If(test, ref then, ref otherwise) => self.branch(test, then, otherwise, next),
            Stmt::Block(label, ref body) => match next {
                Some(jump) => {
                    self.jumps.insert(label, jump);
                    self.list(body, next);
                }
                None if !breaks_to(body, label) => self.list(body, None),
                None => self.scope("switch 0u { default {", label, false, body),
            },
            Stmt::Loop { label, ref body, .. } => self.scope("loop {", label, true, body),
            Stmt::For { label, index, count, ref body } => {
                let count = self.operand(count);
                let head = format!("for (var {index} = 0u; {index} < {count}; {index}++) {{");
                self.scope(&head, label, true, body);
            }
            Stmt::Break(label) if next == Some(self.jumps[&label]) => {}
            Stmt::Break(label) => self.jump(self.jumps[&label]),
            Stmt::Note(_) | Stmt::Print(..) => {}
            Stmt::Barrier(_) => {
                if self.barriers.next() == Some(true) {
                    self.out.push("storageBarrier();");
                }
                self.out.push("workgroupBarrier();");
            }
            Stmt::Matrix(ref op) => self.matrix(op),
        }
    }

    fn define(&mut self, value: Value, expr: Expr) {
        let expr = expr.map(|operand| self.resolve(operand));
        if let Some(same) = fold(value.ty(), expr) {
            self.folded.insert(value, same);
            return;
        }
        let uses = self.uses.get(&value).copied().unwrap_or(0);
        if uses == 0 && expr.is_pure() {
            return;
        }
        let text = self.expr(value, expr);
        let is_name = matches!(expr, Expr::Builtin(_) | Expr::Word(_) | Expr::Len(_));
        if is_name || uses == 1 && expr.is_pure() && text.len() <= LONGEST_INLINE {
            self.inlined.insert(value, text);
        } else {
            self.out.push(format!("let {value} = {};", bare(&text)));
        }
    }

    fn branch(&mut self, test: Value, then: &[Stmt], otherwise: &[Stmt], next: Option<Jump>) {
        let test = self.operand(test);
        if then.is_empty() {
            self.out.push(format!("if !{test} {{"));
        } else {
            self.out.push(format!("if {} {{", bare(&test)));
            self.list(then, next);
            if !otherwise.is_empty() {
                self.out.push("} else {");
            }
        }
        self.list(otherwise, next);
        self.out.push("}");
    }

    fn scope(&mut self, head: &str, label: Label, repeats: bool, body: &[Stmt]) {
        let start = self.out.text.len();
        self.out.push(head);
        self.jumps.insert(label, Jump::Break(label));
        self.scopes.push(Scope { label, repeats, onward: Vec::new() });
        self.list(body, Some(if repeats { Jump::Continue(label) } else { Jump::Break(label) }));
        let scope = self.scopes.pop().expect("it was pushed above");
        self.out.push(if repeats { "}" } else { "} }" });
        for (nth, jump) in scope.onward.into_iter().enumerate() {
            let flag = flag(label, nth);
            self.out.insert(start, &format!("var {flag} = false;"));
            self.out.push(format!("if {flag} {{"));
            self.jump(jump);
            self.out.push("}");
        }
    }

    fn jump(&mut self, jump: Jump) {
        let innermost_loop = self.scopes.iter().rfind(|scope| scope.repeats).map(|s| s.label);
        match (jump, self.scopes.last_mut()) {
            (Jump::Return, _) | (_, None) => self.out.push("return;"),
            (Jump::Break(label), Some(scope)) if scope.label == label => self.out.push("break;"),
            (Jump::Continue(label), _) if innermost_loop == Some(label) => {
                self.out.push("continue;");
            }
            (_, Some(scope)) => {
                let nth = scope.onward.iter().position(|&known| known == jump);
                let nth = nth.unwrap_or_else(|| {
                    scope.onward.push(jump);
                    scope.onward.len() - 1
                });
                self.out.push(format!("{} = true;", flag(scope.label, nth)));
                self.out.push("break;");
            }
        }
    }
}

fn flag(scope: Label, nth: usize) -> String {
    format!("leave{}by{nth}", scope.0)
}
