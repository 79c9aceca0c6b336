//! Which values are computed from which.

use crate::HashSet;
use crate::ir::{Expr, MemoryId, Stmt, Value, Var, walk};

/// The values that some sources flow into.
#[derive(Debug, Default)]
pub struct Tainted {
    values: HashSet<Value>,
    vars: HashSet<Var>,
    /// The memories that they are stored in, if they are followed there.
    memories: Option<HashSet<MemoryId>>,
}

impl Tainted {
    /// Follows the `given` values, and the expressions that are a `source`, through the operands
    /// and variables of `list`.
    pub fn from(
        list: &[Stmt],
        given: impl IntoIterator<Item = Value>,
        source: impl Fn(Expr) -> bool,
    ) -> Self {
        Self { values: given.into_iter().collect(), ..Self::default() }
            .follow(list, source, |_| false)
    }

    /// Follows each `source` through memory too, but not into an expression that is a `sink`.
    pub fn through_memory(
        list: &[Stmt],
        source: impl Fn(Expr) -> bool,
        sink: impl Fn(Expr) -> bool,
    ) -> Self {
        Self { memories: Some(HashSet::default()), ..Self::default() }.follow(list, source, sink)
    }

    fn follow(
        mut self,
        list: &[Stmt],
        source: impl Fn(Expr) -> bool,
        sink: impl Fn(Expr) -> bool,
    ) -> Self {
        // A value is defined before it is used, so only these can carry anything round a loop.
        let carriers = |it: &Self| it.vars.len() + it.memories.as_ref().map_or(0, HashSet::len);
        loop {
            let before = carriers(&self);
            walk(list, &mut |stmt| match *stmt {
                Stmt::Let(value, expr) if !sink(expr) && (source(expr) || self.reaches(stmt)) => {
                    self.values.insert(value);
                }
                Stmt::Set(var, value) if self.has(value) => drop(self.vars.insert(var)),
                Stmt::Store(memory, index, value) if self.has(index) || self.has(value) => {
                    self.memories.iter_mut().for_each(|all| all.extend([memory]));
                }
                _ => {}
            });
            if carriers(&self) == before {
                return self;
            }
        }
    }

    /// Whether a source flows into anything that `stmt` reads.
    fn reaches(&self, stmt: &Stmt) -> bool {
        matches!(stmt, Stmt::Let(_, Expr::Get(var)) if self.vars.contains(var))
            || self.memories.as_ref().zip(stmt.memory()).is_some_and(|(all, id)| all.contains(&id))
            || stmt.operands().into_iter().any(|value| self.has(value))
    }

    /// All the values that a source flows into.
    pub fn values(self) -> HashSet<Value> {
        self.values
    }

    /// Whether a source flows into `value`.
    pub fn has(&self, value: Value) -> bool {
        self.values.contains(&value)
    }
}
