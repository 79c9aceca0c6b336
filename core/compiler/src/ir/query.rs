//! The questions that several passes ask about statements.

use super::{Builtin, Expr, Kernel, Label, Space, Stmt, Value, Var, any, walk};
use crate::HashMap;
use std::collections::BTreeMap;

/// The expression behind each value that `list` defines.
pub fn definitions(list: &[Stmt]) -> HashMap<Value, Expr> {
    let mut found = HashMap::default();
    walk(list, &mut |stmt| {
        if let Stmt::Let(value, expr) = *stmt {
            found.insert(value, expr);
        }
    });
    found
}

/// The variables that `list` names, each with whether it assigns it.
pub fn variables(list: &[Stmt]) -> BTreeMap<Var, bool> {
    let mut vars = BTreeMap::new();
    walk(list, &mut |stmt| match *stmt {
        Stmt::Let(_, Expr::Get(var)) => drop(vars.entry(var).or_insert(false)),
        Stmt::Set(var, _) => drop(vars.insert(var, true)),
        _ => {}
    });
    vars
}

/// Whether `list` has a barrier, however deeply nested.
pub fn has_barrier(list: &[Stmt]) -> bool {
    any(list, &|stmt| matches!(stmt, Stmt::Barrier(_)))
}

/// Whether `list` has a check, however deeply nested.
pub fn can_fault(list: &[Stmt]) -> bool {
    any(list, &|stmt| matches!(stmt, Stmt::Check(..)))
}

/// Whether anything in `list` breaks to `label`.
pub fn breaks_to(list: &[Stmt], label: Label) -> bool {
    any(list, &|stmt| matches!(stmt, Stmt::Break(to) if *to == label))
}

/// Whether the last statement of `list` is a break.
pub fn ends_in_break(list: &[Stmt]) -> bool {
    matches!(list.last(), Some(Stmt::Break(_)))
}

impl Stmt {
    /// Whether it is a [`Stmt::Loop`] or a [`Stmt::For`].
    pub(crate) fn is_loop(&self) -> bool {
        matches!(self, Self::Loop { .. } | Self::For { .. })
    }
}

impl Kernel {
    /// Whether it has a [`Stmt::Print`].
    pub(crate) fn prints(&self) -> bool {
        !self.printers.is_empty() && any(&self.body, &|stmt| matches!(stmt, Stmt::Print(..)))
    }

    /// Whether it can tell how wide a subgroup is.
    pub(crate) fn uses_subgroups(&self) -> bool {
        use Builtin::{SubgroupCount, SubgroupId, SubgroupLane, SubgroupSize};
        any(&self.body, &|stmt| match stmt {
            Stmt::Let(_, Expr::Builtin(id)) => {
                matches!(id, SubgroupSize | SubgroupLane | SubgroupId | SubgroupCount)
            }
            _ => matches!(stmt, Stmt::Let(_, Expr::Subgroup(..))),
        })
    }

    /// Whether its units work together: through barriers, group memory or subgroups.
    pub(crate) fn cooperates(&self) -> bool {
        let is_shared = |id| matches!(self.memory(id).space, Space::Group(_));
        let shares = any(&self.body, &|stmt| stmt.memory().is_some_and(is_shared));
        shares || has_barrier(&self.body) || self.uses_subgroups()
    }
}
