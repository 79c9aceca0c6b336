//! Decides which units are neighbours, and rewrites the ids to match.
//!
//! Lanes always run along x. Afterwards the only ids that differ between lanes are `LocalId(0)`,
//! `LocalIndex`, `SubgroupLane` and, in a kernel that runs in strips, `GlobalId(0)`.

use crate::ir::{Binary, Builder, Builtin, Expr, Kernel, Space, Stmt, Type, Value, any};
use crate::passes::tidy;
use std::mem;

/// Also says whether the kernel can run in strips: along x, with no regard for its groups.
pub fn run(mut kernel: Kernel) -> (Kernel, bool) {
    let subgroups = uses_subgroups(&kernel);
    let sees_groups = any(&kernel.body, &|stmt| match stmt {
        Stmt::Let(_, Expr::Builtin(id)) => {
            matches!(id, Builtin::LocalId(0) | Builtin::LocalIndex | Builtin::GroupId(0))
        }
        Stmt::Barrier(_) => true,
        _ => stmt.memory().is_some_and(|id| matches!(kernel.memory(id).space, Space::Group(_))),
    });
    let strips = !subgroups && !sees_groups;

    // A row too short to fill a register, or one that would split a subgroup, is joined to the next.
    let group = kernel.group;
    let flat = !strips && (group[0] < 8 || subgroups && !group[0].is_multiple_of(16));
    if flat {
        kernel.group = [kernel.units(), 1, 1];
    }
    let body = mem::take(&mut kernel.body);
    let mut ids = Ids { b: Builder::new(kernel), group, strips, flat };
    ids.b.kernel.body = ids.list(body);
    (tidy(ids.b.kernel), strips)
}

/// Whether the kernel can tell how wide a subgroup is.
pub fn uses_subgroups(kernel: &Kernel) -> bool {
    use Builtin::*;
    any(&kernel.body, &|stmt| match stmt {
        Stmt::Let(_, Expr::Builtin(id)) => {
            matches!(id, SubgroupSize | SubgroupLane | SubgroupId | SubgroupCount)
        }
        _ => matches!(stmt, Stmt::Let(_, Expr::Subgroup(..))),
    })
}

struct Ids {
    b: Builder,
    /// The group as the source has it.
    group: [u32; 3],
    strips: bool,
    flat: bool,
}

impl Ids {
    fn list(&mut self, list: Vec<Stmt>) -> Vec<Stmt> {
        self.b.open();
        for mut stmt in list {
            if let Stmt::Let(_, expr @ Expr::Builtin(_)) = &mut stmt {
                let Expr::Builtin(builtin) = *expr else { unreachable!() };
                *expr = Expr::Cast(self.id(builtin));
            }
            stmt.lists_mut().for_each(|nested| *nested = self.list(mem::take(nested)));
            self.b.push(stmt);
        }
        self.b.close()
    }

    fn id(&mut self, builtin: Builtin) -> Value {
        match builtin {
            Builtin::GlobalId(axis) if axis > 0 || !self.strips => {
                let (group, local) =
                    (self.id(Builtin::GroupId(axis)), self.id(Builtin::LocalId(axis)));
                let start = self.b.binary(Binary::Mul, group, Value::u32(self.group[axis]));
                self.b.binary(Binary::Add, start, local)
            }
            Builtin::LocalId(axis) if self.flat => {
                let index = self.id(Builtin::LocalIndex);
                let step = Value::u32(self.group[..axis].iter().product());
                let steps = self.b.binary(Binary::Div, index, step);
                self.b.binary(Binary::Rem, steps, Value::u32(self.group[axis]))
            }
            _ => self.b.emit(Type::U32, Expr::Builtin(builtin)),
        }
    }
}
