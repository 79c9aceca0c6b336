//! Turns a local array into variables when every index into it is a constant.

use crate::ir::{Builder, Expr, Kernel, MemoryId, Space, Stmt, Value, walk, walk_mut};
use crate::{HashMap, HashSet};
use std::mem;

/// The longest array that is worth keeping in registers.
pub const MOST_ELEMENTS: u32 = 128;

pub fn run(mut kernel: Kernel) -> Kernel {
    let mut body = mem::take(&mut kernel.body);
    let mut dynamic = HashSet::default();
    walk(&body, &mut |stmt| {
        if let Stmt::Let(_, Expr::Load(memory, index)) | Stmt::Store(memory, index, _) = *stmt
            && index.constant().is_none()
        {
            dynamic.insert(memory);
        }
    });
    let mut b = Builder::new(kernel);
    let mut vars = HashMap::default();
    let mut var = |id: MemoryId, index: Value| {
        let memory = b.kernel.memory(id);
        let (ty, private) = (memory.ty, matches!(memory.space, Space::Private(_)));
        (private && !dynamic.contains(&id))
            .then(|| *vars.entry((id, index)).or_insert_with(|| b.var(ty)))
    };
    walk_mut(&mut body, &mut |stmt| {
        let promoted = match *stmt {
            Stmt::Let(value, Expr::Load(id, index)) => {
                var(id, index).map(|var| Stmt::Let(value, Expr::Get(var)))
            }
            Stmt::Store(id, index, value) => var(id, index).map(|var| Stmt::Set(var, value)),
            _ => None,
        };
        if let Some(promoted) = promoted {
            *stmt = promoted;
        }
    });
    Kernel { body, ..b.kernel }
}
