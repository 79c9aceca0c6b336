//! Which loops `simplify` unrolls.

use super::promote::MOST_ELEMENTS;
use super::taint::Tainted;
use crate::HashMap;
use crate::ir::{Expr, Kernel, Label, Space, Stmt, Value, Var, any, fold, has_barrier, walk};
use std::slice;

/// How many statements a loop may unroll to.
const BUDGET: u64 = 144;
/// The same for a loop around a barrier, such as a reduction, whose steps then have known sizes.
const BARRIER_BUDGET: u64 = 256;
/// The same, when unrolling lets a local array become variables.
const ARRAY_BUDGET: u64 = 4096;

/// Whether to unroll a loop that runs `body` so many `times`.
pub fn pays(kernel: &Kernel, index: Value, times: u32, body: &[Stmt]) -> bool {
    let unrolled = u64::from(times) * size(body);
    if unrolled > ARRAY_BUDGET {
        return false;
    }
    let counted = Tainted::from(body, [index], |_| false);
    let indexes_array = any(body, &|stmt| match *stmt {
        Stmt::Let(_, Expr::Load(memory, at)) | Stmt::Store(memory, at, _) => {
            let space = &kernel.memory(memory).space;
            counted.has(at) && matches!(*space, Space::Private(len) if len <= MOST_ELEMENTS)
        }
        _ => false,
    });
    let plain = !any(body, &|stmt| match *stmt {
        Stmt::For { count, .. } => !counted.has(count) && count.constant().is_none(),
        _ => stmt.is_loop(),
    });
    // Each barrier makes a region, so only a loop whose index steers its units is worth that.
    let steers = any(body, &|stmt| matches!(stmt, Stmt::If(test, ..) if counted.has(*test)));
    let budget = if has_barrier(body) { BARRIER_BUDGET * u64::from(steers) } else { BUDGET };
    indexes_array || plain && unrolled <= budget
}

/// How many times a `while` loop enters its body, if that follows from the constants that
/// variables are `held` to have on entry, and unrolling it is within the budget.
pub fn passes(label: Label, body: &[Stmt], held: impl Fn(Var) -> Option<Value>) -> Option<u32> {
    if any(body, &Stmt::is_loop) {
        return None;
    }
    let most = if has_barrier(body) { BARRIER_BUDGET } else { BUDGET } / size(body);
    let exits = |side: &[Stmt]| matches!(side, [Stmt::Break(to)] if *to == label);
    let mut vars = HashMap::default();
    for pass in 1..=most as u32 + 1 {
        let mut values = HashMap::default();
        for stmt in body {
            let known = |value: Value| values.get(&value).copied().unwrap_or(value);
            match *stmt {
                Stmt::Let(value, expr) => {
                    let result = match expr {
                        Expr::Get(var) => *vars.entry(var).or_insert_with(|| held(var)),
                        _ => fold(value.ty(), expr.map(known)),
                    };
                    values.extend(
                        result
                            .filter(|result| result.constant().is_some())
                            .map(|result| (value, result)),
                    );
                }
                Stmt::Set(var, value) => drop(vars.insert(var, Some(known(value)))),
                Stmt::If(test, ref then, ref otherwise) if exits(then) || exits(otherwise) => {
                    if exits(if known(test).as_int()? == 1 { then } else { otherwise }) {
                        return Some(pass);
                    }
                    forget(stmt, &mut vars);
                }
                _ => forget(stmt, &mut vars),
            }
        }
    }
    None
}

fn forget(stmt: &Stmt, vars: &mut HashMap<Var, Option<Value>>) {
    walk(slice::from_ref(stmt), &mut |stmt| {
        if let Stmt::Set(var, _) = *stmt {
            vars.insert(var, None);
        }
    });
}

/// How many statements there would be with every loop of a known length unrolled.
fn size(list: &[Stmt]) -> u64 {
    let of = |stmt: &Stmt| match stmt {
        Stmt::For { count, body, .. } => {
            (count.as_int().unwrap_or(1) as u64).saturating_mul(size(body)).min(u32::MAX.into())
        }
        _ => 1 + stmt.lists().map(|list| size(list)).sum::<u64>(),
    };
    list.iter().map(of).sum::<u64>().clamp(1, u32::MAX.into())
}
