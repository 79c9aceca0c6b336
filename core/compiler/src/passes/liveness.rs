//! Which values and variables a unit will still need, at each point, and so which statements.

use crate::ir::{Expr, Label, Stmt, Value, Var};
use crate::{HashMap, HashSet};
use std::collections::BTreeSet;

/// The numbers of some values and variables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Live(BTreeSet<u32>);

impl Live {
    /// Whether `var` is among them.
    pub fn has(&self, var: Var) -> bool {
        self.0.contains(&var.id)
    }

    /// All the numbers.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied()
    }

    fn add(&mut self, value: Value) {
        if let Value::Id(id, _) = value {
            self.0.insert(id);
        }
    }

    fn take(&mut self, value: Value) -> bool {
        matches!(value, Value::Id(id, _) if self.0.remove(&id))
    }
}

/// What is live around a statement that has nested lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Around {
    /// At the start of its last list: the body, or the `else`.
    pub entering: Live,
    /// After it.
    pub after: Live,
}

/// Identifies a statement for as long as its kernel is borrowed.
pub type At = *const Stmt;

/// The result of the analysis.
#[derive(Debug, Default)]
pub struct Liveness {
    around: HashMap<At, Around>,
    needed: HashSet<At>,
    exits: HashMap<Label, Live>,
    kept: HashSet<Value>,
    changed: bool,
}

impl Liveness {
    /// Analyses a kernel's body.
    pub fn of(body: &[Stmt]) -> Self {
        Self::keeping(body, [])
    }

    /// The same, for a body whose values in `kept` are used by something outside it.
    pub fn keeping(body: &[Stmt], kept: impl IntoIterator<Item = Value>) -> Self {
        let mut liveness =
            Self { kept: kept.into_iter().collect(), changed: true, ..Self::default() };
        while std::mem::take(&mut liveness.changed) {
            liveness.list(body, &mut Live::default());
        }
        liveness
    }

    /// What is live around a statement that has nested lists.
    pub fn around(&self, stmt: &Stmt) -> &Around {
        &self.around[&(stmt as At)]
    }

    /// Whether the statement has any effect.
    pub fn is_needed(&self, stmt: &Stmt) -> bool {
        self.needed.contains(&(stmt as At))
    }

    /// Turns what is live after `list` into what is live before it. Says if any of it is needed.
    fn list(&mut self, list: &[Stmt], live: &mut Live) -> bool {
        let mut any = false;
        for stmt in list.iter().rev() {
            let needed = match *stmt {
                Stmt::Let(value, expr) => {
                    live.take(value)
                        || self.kept.contains(&value)
                        || matches!(expr, Expr::Atomic(..))
                }
                Stmt::Set(var, _) => live.0.remove(&var.id),
                Stmt::Break(label) => {
                    live.clone_from(&self.exits[&label]);
                    true
                }
                Stmt::Note(_) => false,
                Stmt::Store(..) | Stmt::Check(..) | Stmt::Print(..) => true,
                Stmt::Barrier(_) | Stmt::Matrix(_) => true,
                _ => self.compound(stmt, live),
            };
            if needed {
                any = true;
                self.needed.insert(stmt);
                stmt.operands().into_iter().for_each(|value| live.add(value));
                if let Stmt::Let(_, Expr::Get(var)) = *stmt {
                    live.0.insert(var.id);
                }
            }
        }
        any
    }

    fn compound(&mut self, stmt: &Stmt, live: &mut Live) -> bool {
        let after = live.clone();
        let (entering, needed);
        match *stmt {
            Stmt::If(_, ref then, ref otherwise) => {
                let mut other = after.clone();
                needed = self.list(then, live) | self.list(otherwise, &mut other);
                live.0.extend(other.ids());
                entering = other;
            }
            Stmt::Block(label, ref body) => {
                self.exits.insert(label, after.clone());
                needed = self.list(body, live);
                entering = live.clone();
            }
            Stmt::Loop { label, ref body, .. } | Stmt::For { label, ref body, .. } => {
                // The end of the body leads to its start, which the previous round has estimated.
                self.exits.insert(label, after.clone());
                let known = self.around.get(&(stmt as At));
                let estimate = known.map(|around| around.entering.clone()).unwrap_or_default();
                let counted = matches!(stmt, Stmt::For { .. });
                *live = estimate.clone();
                needed = self.list(body, live) || !counted;
                if let Stmt::For { index, .. } = *stmt {
                    live.take(index);
                    live.0.extend(after.ids());
                }
                self.changed |= *live != estimate;
                entering = live.clone();
            }
            _ => unreachable!("the statement has no nested list"),
        }
        self.around.insert(stmt, Around { entering, after });
        needed
    }
}
