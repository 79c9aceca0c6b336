//! Ends the loops that wait on, or take their count from, a unit that has faulted.
//!
//! Atomics and subgroup operations pass values between units with no barrier, so a unit that
//! returns early can leave another spinning. A loop that depends on one looks now and then at
//! whether the launch has faulted.

use crate::ir::{Binary, Builder, Expr, Kernel, SiteId, Stmt, Type, Value, any};
use crate::passes::taint::Tainted;
use std::mem;

/// Stands for the launch's word in the fault buffer.
pub const FAULT_WORD: Expr = Expr::Word(u32::MAX);

/// Iterations between looks, a power of two.
const PERIOD: u32 = 1024;

/// Adds a check to each such loop of a kernel that can fault.
pub fn insert(mut kernel: Kernel) -> Kernel {
    let mut body = mem::take(&mut kernel.body);
    let from_others = |expr| match expr {
        Expr::Load(memory, _) => kernel.memory(memory).atomic,
        _ => matches!(expr, Expr::Atomic(..) | Expr::Subgroup(..)),
    };
    let foreign = Tainted::through_memory(&body, from_others, |_| false);
    let mut b = Builder::new(kernel);
    body.iter_mut().for_each(|stmt| visit(&mut b, stmt, &foreign));
    b.kernel.body.extend(body);
    b.kernel
}

fn visit(b: &mut Builder, stmt: &mut Stmt, foreign: &Tainted) {
    stmt.lists_mut().flatten().for_each(|stmt| visit(b, stmt, foreign));
    let branches = |stmt: &Stmt| matches!(stmt, Stmt::If(test, ..) if foreign.has(*test));
    let body = match stmt {
        Stmt::Loop { finite: false, body, .. } if any(body, &branches) => body,
        Stmt::For { count, body, .. } if foreign.has(*count) => body,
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
