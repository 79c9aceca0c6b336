//! Turns checks into plain control flow. Afterwards a [`Stmt::Check`] only records its site.
//!
//! A unit that faults with no barrier ahead of it returns. One with a barrier ahead cannot, so it
//! raises a flag in group memory and walks on to the next barrier with its accesses disabled.
//! There the whole group sees the flag and returns together. Code after a barrier therefore knows
//! that no unit has faulted, and runs unguarded until its first check.
//!
//! On the way, the faulted unit must take the same branches as the others. Where a branch depends
//! on something that it skipped, the group meets at an extra barrier first.

use super::ceilings::Ceilings;
use crate::HashMap;
use crate::ir::{Binary, Builder, Expr, Kernel, Label, Memory, MemoryId, SiteId, Space, Stmt};
use crate::ir::{Const, Type, Value, Var, any, can_fault, walk};
use proc_macro2::Span;
use std::collections::BTreeSet;
use std::mem;

const NO_SITE: Value = Value::Const(Const { ty: Type::U32, bits: u32::MAX as u64 });

/// What may be true of a unit at some point. The default also stands for unreachable code.
#[derive(Clone, Default, PartialEq)]
struct State {
    /// It has faulted since the last barrier.
    faulted: bool,
    /// It has faulted, and skipped a break that others took.
    astray: bool,
    /// It has met no barrier in this iteration of the innermost loop.
    unmet: bool,
    /// The values and variables that are wrong if it has faulted.
    spoiled: BTreeSet<u32>,
}

impl State {
    fn join(&mut self, other: &Self) {
        self.faulted |= other.faulted;
        self.astray |= other.astray;
        self.unmet |= other.unmet;
        self.spoiled.extend(&other.spoiled);
    }

    fn is_spoiled(&self, value: Value) -> bool {
        matches!(value, Value::Id(id, _) if self.spoiled.contains(&id))
    }

    fn spoil_variables(&mut self, list: &[Stmt]) {
        walk(list, &mut |stmt| {
            if let Stmt::Set(var, _) = stmt {
                self.spoiled.insert(var.id);
            }
        });
    }
}

struct Lowering {
    b: Builder,
    ceilings: Ceilings,
    /// False once the unit has faulted.
    ok: Var,
    /// Counts, from one, the barriers at which the group has looked at the flag.
    round: Var,
    /// The round in which a unit faulted. A plain flag would not do: a fast unit could raise it
    /// after a barrier, before a slow one has looked.
    flag: MemoryId,
    /// The enclosing labels, outermost first. Breaking the first returns.
    labels: Vec<Label>,
    state: State,
    /// The states at the breaks to each label.
    breaks: HashMap<Label, State>,
    /// Checks in straight code do not branch, so that the loads around them can overlap. This is
    /// the one that failed, or [`NO_SITE`], and those that it may be.
    unraised: Option<(Value, Vec<SiteId>)>,
}

pub fn lower(mut kernel: Kernel) -> Kernel {
    let ceilings = Ceilings::of(&kernel);
    let body = mem::take(&mut kernel.body);
    let mut b = Builder::new(kernel);
    let (ok, round, exit) = (b.var(Type::Bool), b.var(Type::U32), b.label());
    let (name, space) = ("faulted_round".into(), Space::Group(1));
    let flag = b.memory(Memory { name, ty: Type::U32, space, atomic: true });
    let (labels, state, breaks) = (vec![exit], State::default(), HashMap::default());
    let mut lowering =
        Lowering { b, ceilings, ok, round, flag, labels, state, breaks, unraised: None };
    let body = lowering.list(&body, 0);
    let mut b = lowering.b;
    if any(&body, &|stmt| stmt.memory() == Some(flag)) {
        b.set(ok, Value::bool(true));
        b.set(round, Value::u32(1));
    }
    b.push(Stmt::Block(exit, body));
    b.kernel
}

impl Lowering {
    /// Lowers a list. Breaking one of the first `live` labels from its end would skip a barrier.
    fn list(&mut self, list: &[Stmt], live: usize) -> Vec<Stmt> {
        self.b.open();
        let last = list.iter().rposition(|stmt| self.steers(stmt, live));
        for (at, stmt) in list.iter().enumerate() {
            let live = if last.is_some_and(|last| at < last) { self.labels.len() } else { live };
            if !matches!(stmt, Stmt::Let(..) | Stmt::Set(..) | Stmt::Store(..) | Stmt::Check(..)) {
                self.catch_up();
            }
            if self.steers(stmt, live) || matches!(stmt, Stmt::Break(_)) {
                self.together(stmt, live);
            } else if live > 0 {
                self.alone(stmt);
            } else {
                self.after_barriers(stmt);
            }
        }
        self.catch_up();
        self.b.close()
    }

    /// Whether `stmt` has a say in which barrier comes next.
    fn steers(&self, stmt: &Stmt, live: usize) -> bool {
        any(std::slice::from_ref(stmt), &|stmt| match stmt {
            Stmt::Break(label) => self.labels[..live].contains(label),
            other => matches!(other, Stmt::Barrier(_)),
        })
    }

    /// Lowers a statement that faulted units must follow too.
    fn together(&mut self, stmt: &Stmt, live: usize) {
        if stmt.operands().into_iter().any(|value| self.state.is_spoiled(value)) {
            self.meet();
        }
        match *stmt {
            Stmt::Barrier(_) => self.meet(),
            Stmt::Break(label) => {
                self.breaks.entry(label).or_default().join(&mem::take(&mut self.state));
                self.b.push(Stmt::Break(label));
            }
            Stmt::If(test, ref then, ref otherwise) => {
                let before = self.state.clone();
                let then = self.list(then, live);
                let after_then = mem::replace(&mut self.state, before);
                let otherwise = self.list(otherwise, live);
                self.state.join(&after_then);
                self.b.push(Stmt::If(test, then, otherwise));
            }
            Stmt::Block(label, ref body) => {
                self.labels.push(label);
                let lowered = self.list(body, live);
                self.labels.pop();
                self.state.join(&self.breaks.remove(&label).unwrap_or_default());
                if self.state.astray {
                    self.state.spoil_variables(body);
                }
                self.b.push(Stmt::Block(label, lowered));
            }
            Stmt::Loop { label, finite, ref body } => {
                let body = self.repeat(label, body);
                self.b.push(Stmt::Loop { label, finite, body });
            }
            Stmt::For { label, index, count, ref body } => {
                let body = self.repeat(label, body);
                self.b.push(Stmt::For { label, index, count, body });
            }
            _ => unreachable!("only control flow steers"),
        }
    }

    /// Lowers the body of a loop that the group runs together, so that a fault ends it.
    fn repeat(&mut self, label: Label, body: &[Stmt]) -> Vec<Stmt> {
        let unmet = self.state.unmet;
        let mut head = State { unmet: true, ..self.state.clone() };
        self.labels.push(label);
        let lowered = loop {
            self.state = head.clone();
            let mut lowered = self.list(body, self.labels.len());
            if self.state.faulted && self.state.unmet {
                self.b.open();
                self.meet();
                lowered.extend(self.b.close());
            }
            self.state.join(&head);
            if self.state == head {
                break lowered;
            }
            head = self.state.clone();
        };
        self.labels.pop();
        self.state.join(&self.breaks.remove(&label).unwrap_or_default());
        self.state.unmet = unmet;
        lowered
    }

    /// A barrier, after which the group returns if any of its units has faulted.
    fn meet(&mut self) {
        let b = &mut self.b;
        b.push(Stmt::Barrier(Span::call_site()));
        if mem::take(&mut self.state).faulted {
            let raised = b.emit(Type::U32, Expr::Load(self.flag, Value::u32(0)));
            let round = b.get(self.round);
            let stop = b.binary(Binary::Eq, raised, round);
            b.push(Stmt::If(stop, vec![Stmt::Break(self.labels[0])], Vec::new()));
            let next = b.binary(Binary::Add, round, Value::u32(1));
            b.set(self.round, next);
        }
    }

    /// Lowers a statement that has a barrier ahead of it, but no say in which.
    fn alone(&mut self, stmt: &Stmt) {
        let faulted = self.state.faulted;
        match *stmt {
            Stmt::Let(value, expr) if faulted => self.define(value, expr),
            Stmt::Set(var, value) => {
                if self.state.is_spoiled(value) {
                    self.state.spoiled.insert(var.id);
                }
                self.b.push(stmt.clone());
            }
            Stmt::Store(memory, index, _) if self.is_harmless(memory, index) => {
                self.b.push(stmt.clone());
            }
            Stmt::Check(passed, site) => {
                let b = &mut self.b;
                let ok = if faulted { b.get(self.ok) } else { Value::bool(true) };
                let still_ok = b.binary(Binary::And, ok, passed);
                b.set(self.ok, still_ok);
                let fails = b.binary(Binary::Xor, ok, still_ok);
                let (failed, sites) = self.unraised.get_or_insert((NO_SITE, Vec::new()));
                *failed = b.select(fails, Value::u32(site.0), *failed);
                if !sites.contains(&site) {
                    sites.push(site);
                }
                self.state.faulted = true;
            }
            _ => self.skippable(stmt),
        }
    }

    /// Defines a value in a unit that may have faulted.
    fn define(&mut self, value: Value, expr: Expr) {
        let safe = match expr {
            Expr::Load(memory, index) if !self.fits(memory, index) => {
                // No array is empty, and nothing that the unit reads from now on matters.
                let ok = self.b.get(self.ok);
                Expr::Load(memory, self.b.select(ok, index, Value::u32(0)))
            }
            Expr::Atomic(..) => {
                let (result, old) = (self.b.var(value.ty()), self.b.value(value.ty()));
                self.b.set(result, Value::zero(value.ty()));
                self.unless_faulted(vec![Stmt::Let(old, expr), Stmt::Set(result, old)]);
                Expr::Get(result)
            }
            _ => expr,
        };
        self.b.push(Stmt::Let(value, safe));
        let spoiled = match expr {
            Expr::Get(var) => self.state.spoiled.contains(&var.id),
            Expr::Load(..) | Expr::Atomic(..) | Expr::Subgroup(..) => true,
            _ => expr.operands().into_iter().any(|operand| self.state.is_spoiled(operand)),
        };
        if let (true, Value::Id(id, _)) = (spoiled, value) {
            self.state.spoiled.insert(id);
        }
    }

    /// Whether a faulted unit may as well make this store, since the group returns before any
    /// other unit could read it.
    fn is_harmless(&self, memory: MemoryId, index: Value) -> bool {
        !self.b.kernel.memory(memory).atomic && self.fits(memory, index)
    }

    /// Whether the index is in bounds even for a faulted unit.
    fn fits(&self, memory: MemoryId, index: Value) -> bool {
        match self.b.kernel.memory(memory).space {
            Space::Group(len) | Space::Private(len) => self.ceilings.get(index) < len,
            Space::Buffer(_) | Space::Table(_) => false,
        }
    }

    /// Lowers a statement that a faulted unit skips, or leaves at the check that fails.
    fn skippable(&mut self, stmt: &Stmt) {
        let original = std::slice::from_ref(stmt);
        let checks = can_fault(original);
        let mut lowered = stmt.clone();
        if checks {
            let region = self.b.label();
            self.leave_at_checks(&mut lowered, region);
            lowered = Stmt::Block(region, vec![lowered]);
        }
        if self.state.faulted {
            self.unless_faulted(vec![lowered]);
        } else {
            self.b.push(lowered);
        }
        self.state.faulted |= checks;
        if self.state.faulted {
            self.state.spoil_variables(original);
        }
        walk(original, &mut |stmt| {
            if let Stmt::Break(label) = stmt
                && self.labels.contains(label)
            {
                self.state.astray |= self.state.faulted;
                self.breaks.entry(*label).or_default().join(&self.state);
            }
        });
    }

    fn unless_faulted(&mut self, list: Vec<Stmt>) {
        // Neighbouring stores share a guard, so that they can still merge into one.
        let stores = |list: &[Stmt]| list.iter().all(|stmt| matches!(stmt, Stmt::Store(..)));
        if let [.., Stmt::Let(_, Expr::Get(var)), Stmt::If(_, guarded, otherwise)] =
            &mut self.b.kernel.body[..]
            && (*var == self.ok && otherwise.is_empty() && stores(guarded) && stores(&list))
        {
            return guarded.extend(list);
        }
        let ok = self.b.get(self.ok);
        self.b.push(Stmt::If(ok, list, Vec::new()));
    }

    /// Lowers a statement with no barrier ahead of it.
    fn after_barriers(&mut self, stmt: &Stmt) {
        let exit = self.labels[0];
        if mem::take(&mut self.state).faulted {
            let ok = self.b.get(self.ok);
            self.b.push(Stmt::If(ok, Vec::new(), vec![Stmt::Break(exit)]));
        }
        let mut stmt = stmt.clone();
        self.leave_at_checks(&mut stmt, exit);
        self.b.push(stmt);
    }

    /// Makes each check in `stmt` break to `label` when it fails.
    fn leave_at_checks(&mut self, stmt: &mut Stmt, label: Label) {
        if let Stmt::Check(passed, site) = *stmt {
            let mut failure = vec![record(site)];
            if label != self.labels[0] {
                failure.push(Stmt::Set(self.ok, Value::bool(false)));
                failure.extend(self.raise());
            }
            failure.push(Stmt::Break(label));
            *stmt = Stmt::If(passed, Vec::new(), failure);
        } else {
            stmt.lists_mut().flatten().for_each(|stmt| self.leave_at_checks(stmt, label));
        }
    }

    /// Tells the group of a fault.
    fn raise(&mut self) -> [Stmt; 2] {
        let round = self.b.value(Type::U32);
        [Stmt::Let(round, Expr::Get(self.round)), Stmt::Store(self.flag, Value::u32(0), round)]
    }

    /// Records and raises a fault from the straight code that ends here.
    fn catch_up(&mut self) {
        let Some((failed, sites)) = self.unraised.take() else { return };
        let sound = self.b.binary(Binary::Eq, failed, NO_SITE);
        self.b.open();
        for site in sites {
            let here = self.b.binary(Binary::Eq, failed, Value::u32(site.0));
            self.b.push(Stmt::If(here, vec![record(site)], Vec::new()));
        }
        let mut failure = self.b.close();
        failure.extend(self.raise());
        self.b.push(Stmt::If(sound, Vec::new(), failure));
    }
}

fn record(site: SiteId) -> Stmt {
    Stmt::Check(Value::bool(false), site)
}
