//! Finds the barriers that must order accesses to buffers, which costs more than group memory.

use crate::ir::{Expr, Kernel, MatrixAction, Space, Stmt, walk};

/// Sets of writable buffers, a bit for each.
#[derive(Clone, Copy, Default)]
struct Touched {
    accessed: u64,
    written: u64,
}

impl Touched {
    fn add(&mut self, kernel: &Kernel, stmt: &Stmt) {
        let writes = match stmt {
            Stmt::Matrix(op) => matches!(op.action, MatrixAction::Store(..)),
            _ => !matches!(stmt, Stmt::Let(_, Expr::Load(..))),
        };
        for id in stmt.memories() {
            if let Space::Buffer(buffer) = kernel.memory(id).space {
                self.accessed |= 1 << buffer;
                self.written |= u64::from(writes) << buffer;
            }
        }
    }
}

/// For each barrier, in order: whether a buffer is accessed on both sides and written on either.
pub fn order_buffers(kernel: &Kernel) -> Vec<bool> {
    let mut steps = Vec::new();
    flatten(&kernel.body, &mut steps);
    let before = touched_so_far(kernel, steps.iter().copied());
    let after = touched_so_far(kernel, steps.iter().copied().rev());
    let mut answers = Vec::new();
    for ((step, before), after) in steps.iter().zip(before).zip(after.into_iter().rev()) {
        let shared = before.written & after.accessed | before.accessed & after.written;
        walk(std::slice::from_ref(step), &mut |stmt| {
            answers.extend(matches!(stmt, Stmt::Barrier(_)).then_some(shared != 0));
        });
    }
    answers
}

/// Lists the statements in order. A loop stays whole: all of it is on both sides of its barriers.
fn flatten<'a>(list: &'a [Stmt], steps: &mut Vec<&'a Stmt>) {
    for stmt in list {
        match stmt {
            Stmt::If(..) | Stmt::Block(..) => stmt.lists().for_each(|list| flatten(list, steps)),
            _ => steps.push(stmt),
        }
    }
}

fn touched_so_far<'a>(kernel: &Kernel, steps: impl Iterator<Item = &'a Stmt>) -> Vec<Touched> {
    let mut touched = Touched::default();
    let include = |step| {
        walk(std::slice::from_ref(step), &mut |stmt| touched.add(kernel, stmt));
        touched
    };
    steps.map(include).collect()
}
