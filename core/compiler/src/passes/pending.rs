//! Statements that are being held back, and which later ones may go ahead of them.

use crate::HashSet;
use crate::ir::{Expr, Stmt, Value, Var, any, walk};
use std::slice;

/// Statements that are gathered to be appended together.
#[derive(Default)]
pub struct Pending {
    pub stmts: Vec<Stmt>,
    defined: HashSet<Value>,
    read: HashSet<Var>,
    written: HashSet<Var>,
}

impl Pending {
    pub fn add(&mut self, stmt: Stmt) {
        walk(slice::from_ref(&stmt), &mut |stmt| match *stmt {
            Stmt::Let(_, Expr::Get(var)) => drop(self.read.insert(var)),
            Stmt::Set(var, _) => drop(self.written.insert(var)),
            _ => {}
        });
        if let Stmt::Let(value, _) = stmt {
            self.defined.insert(value);
        }
        self.stmts.push(stmt);
    }

    /// Whether values and variables let these come after `stmt` instead of before it. Memory is
    /// the caller's to think of.
    pub fn can_follow(&self, stmt: &Stmt) -> bool {
        !any(slice::from_ref(stmt), &|stmt| match stmt {
            _ if stmt.operands().iter().any(|value| self.defined.contains(value)) => true,
            Stmt::Let(_, Expr::Get(var)) => self.written.contains(var),
            Stmt::Set(var, _) => self.written.contains(var) || self.read.contains(var),
            _ => false,
        })
    }
}
