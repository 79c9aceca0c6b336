//! Ends the loops that wait on, or take their count from, a unit that has faulted.
//!
//! Atomics and subgroup operations pass values between units with no barrier, so a unit that
//! returns early can leave another spinning. A loop that depends on one looks now and then at
//! whether the launch has faulted.

use crate::ir::{Binary, Builder, Expr, Kernel, MemoryId, SiteId, Stmt, Type, Value, any, walk};
use std::collections::HashSet;
use std::mem;

/// Stands for the launch's word in the fault buffer.
pub const FAULT_WORD: Expr = Expr::Word(u32::MAX);

/// Iterations between looks, a power of two.
const PERIOD: u32 = 1024;

/// The values, variables and memories that depend on some sources.
#[derive(Default)]
pub struct Dependents {
    ids: HashSet<u32>,
    memories: HashSet<MemoryId>,
}

impl Dependents {
    /// Follows data from each expression that is a `source`, but not into one that is a `sink`.
    pub fn of(body: &[Stmt], source: impl Fn(Expr) -> bool, sink: impl Fn(Expr) -> bool) -> Self {
        let mut found = Self::default();
        loop {
            let before = (found.ids.len(), found.memories.len());
            walk(body, &mut |stmt| {
                let fed = stmt.operands().into_iter().any(|value| found.contains(value));
                match *stmt {
                    Stmt::Let(Value::Id(id, _), expr) if !sink(expr) => {
                        let held = matches!(expr, Expr::Get(var) if found.ids.contains(&var.id))
                            || stmt.memory().is_some_and(|id| found.memories.contains(&id));
                        found.ids.extend((fed || held || source(expr)).then_some(id));
                    }
                    Stmt::Set(var, _) => found.ids.extend(fed.then_some(var.id)),
                    Stmt::Store(memory, ..) => found.memories.extend(fed.then_some(memory)),
                    _ => {}
                }
            });
            if before == (found.ids.len(), found.memories.len()) {
                return found;
            }
        }
    }

    pub fn contains(&self, value: Value) -> bool {
        matches!(value, Value::Id(id, _) if self.ids.contains(&id))
    }
}

/// Adds a check to each such loop of a kernel that can fault.
pub fn insert(mut kernel: Kernel) -> Kernel {
    let mut body = mem::take(&mut kernel.body);
    let from_others = |expr| match expr {
        Expr::Load(memory, _) => kernel.memory(memory).atomic,
        _ => matches!(expr, Expr::Atomic(..) | Expr::Subgroup(..)),
    };
    let foreign = Dependents::of(&body, from_others, |_| false);
    let mut b = Builder::new(kernel);
    body.iter_mut().for_each(|stmt| visit(&mut b, stmt, &foreign));
    b.kernel.body.extend(body);
    b.kernel
}

fn visit(b: &mut Builder, stmt: &mut Stmt, foreign: &Dependents) {
    stmt.lists_mut().flatten().for_each(|stmt| visit(b, stmt, foreign));
    let branches = |stmt: &Stmt| matches!(stmt, Stmt::If(test, ..) if foreign.contains(*test));
    let body = match stmt {
        Stmt::Loop { finite: false, body, .. } if any(body, &branches) => body,
        Stmt::For { count, body, .. } if foreign.contains(*count) => body,
        _ => return,
    };
    let ticks = b.var(Type::U32);
    b.set(ticks, Value::u32(0));
    b.open();
    let old = b.get(ticks);
    let new = b.binary(Binary::Add, old, Value::u32(1));
    b.set(ticks, new);
    let phase = b.binary(Binary::And, new, Value::u32(PERIOD - 1));
    let due = b.binary(Binary::Eq, phase, Value::u32(0));
    b.open();
    let word = b.emit(Type::U32, FAULT_WORD);
    let sound = b.binary(Binary::Eq, word, Value::u32(0));
    // The site is never recorded, because one already is.
    b.push(Stmt::Check(sound, SiteId(0)));
    let look = b.close();
    b.push(Stmt::If(due, look, Vec::new()));
    body.splice(..0, b.close());
}
