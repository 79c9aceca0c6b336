//! Which loops `simplify` unrolls.

use super::promote::MOST_ELEMENTS;
use super::taint::Tainted;
use crate::ir::{Expr, Kernel, Space, Stmt, Value, any};

/// How many statements a loop may unroll to.
const BUDGET: u64 = 144;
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
    let plain = !any(body, &|stmt| {
        matches!(stmt, Stmt::Barrier(_) | Stmt::Loop { .. })
            || matches!(stmt, Stmt::For { count, .. } if !counted.has(*count) && count.constant().is_none())
    });
    indexes_array || plain && unrolled <= BUDGET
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
