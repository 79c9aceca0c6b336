//! Decides which units are neighbours, and rewrites the ids to match.
//!
//! Lanes always run along x. Afterwards the only ids that differ between lanes are `LocalId(0)`,
//! `LocalIndex`, `SubgroupLane` and, in a kernel that runs in strips, `GlobalId(0)`.

use crate::ir::{Binary, Builder, Builtin, Expr, Kernel, Stmt, Type, Value, any};
use crate::passes::tidy;

/// Also says whether the kernel can run in strips: along x, with no regard for its groups.
pub fn run(mut kernel: Kernel) -> (Kernel, bool) {
    let sees_groups = any(&kernel.body, &|stmt| {
        use Builtin::{GroupId, LocalId, LocalIndex};
        matches!(stmt, Stmt::Let(_, Expr::Builtin(LocalId(0) | LocalIndex | GroupId(0))))
    });
    let strips = !sees_groups && !kernel.cooperates() && !kernel.prints();

    // A row too short to fill a register, or one that would split a subgroup, is joined to the next.
    let group = kernel.group;
    let flat = !strips && (group[0] < 8 || kernel.uses_subgroups() && !group[0].is_multiple_of(16));
    if flat {
        kernel.group = [kernel.units(), 1, 1];
    }
    let ids = Ids { group, strips, flat };
    let kernel = kernel.rewrite(|b, stmt| {
        if let Stmt::Let(value, Expr::Builtin(builtin)) = *stmt {
            *stmt = Stmt::Let(value, Expr::Cast(ids.id(b, builtin)));
        }
    });
    (tidy(kernel), strips)
}

struct Ids {
    /// The group as the source has it.
    group: [u32; 3],
    strips: bool,
    flat: bool,
}

impl Ids {
    fn id(&self, b: &mut Builder, builtin: Builtin) -> Value {
        match builtin {
            Builtin::GlobalId(axis) if axis > 0 || !self.strips => {
                let (group, local) =
                    (self.id(b, Builtin::GroupId(axis)), self.id(b, Builtin::LocalId(axis)));
                let start = b.binary(Binary::Mul, group, Value::u32(self.group[axis]));
                b.binary(Binary::Add, start, local)
            }
            Builtin::LocalId(axis) if self.flat => {
                let index = self.id(b, Builtin::LocalIndex);
                let step = Value::u32(self.group[..axis].iter().product());
                let steps = b.binary(Binary::Div, index, step);
                b.binary(Binary::Rem, steps, Value::u32(self.group[axis]))
            }
            _ => b.emit(Type::U32, Expr::Builtin(builtin)),
        }
    }
}
