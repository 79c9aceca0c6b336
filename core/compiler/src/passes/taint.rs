//! Which values are computed from which.

use crate::ir::{Expr, Stmt, Value, Var, walk};
use std::collections::HashSet;

/// The values that some sources flow into, through operands and variables.
#[derive(Debug, Default)]
pub struct Tainted {
    values: HashSet<Value>,
    vars: HashSet<Var>,
}

impl Tainted {
    /// Follows the `given` values, and the expressions that are a `source`, through `list`.
    pub fn from(
        list: &[Stmt],
        given: impl IntoIterator<Item = Value>,
        source: impl Fn(Expr) -> bool,
    ) -> Self {
        let mut found = Self { values: given.into_iter().collect(), vars: HashSet::new() };
        loop {
            let before = found.vars.len();
            walk(list, &mut |stmt| match *stmt {
                Stmt::Set(var, value) if found.has(value) => {
                    found.vars.insert(var);
                }
                Stmt::Let(value, expr) => {
                    let held = matches!(expr, Expr::Get(var) if found.vars.contains(&var));
                    if held || source(expr) || expr.operands().iter().any(|&a| found.has(a)) {
                        found.values.insert(value);
                    }
                }
                _ => {}
            });
            if found.vars.len() == before {
                return found;
            }
        }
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
