//! Runs one unit of the kernels that `flow` makes.

use kernlet_compiler::ir::{Expr, Kernel, Label, Space, Stmt, Value, fold};
use std::collections::HashMap;
use std::ops::ControlFlow::{self, Break, Continue};

/// What a unit did.
#[derive(Default)]
pub struct Unit {
    pub output: u32,
    pub fault: Option<u32>,
    /// The address of each barrier that it met.
    pub barriers: Vec<*const Stmt>,
    /// What it stored in group memory, which only lowered checks do.
    pub raised: Option<u32>,
    values: HashMap<u32, Value>,
}

/// How to run a unit.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub kernel: &'a Kernel,
    pub input: &'a [u32],
    /// Whether a failed check only records its site, where otherwise it stops the unit.
    pub lowered: bool,
    /// What group memory holds.
    pub flag: u32,
}

impl Run<'_> {
    pub fn unit(self, id: u32) -> Unit {
        let mut unit = Unit::default();
        let _ = self.list(id, &mut unit, &self.kernel.body);
        unit
    }

    fn list(self, id: u32, unit: &mut Unit, list: &[Stmt]) -> ControlFlow<Option<Label>> {
        list.iter().try_for_each(|stmt| self.stmt(id, unit, stmt))
    }

    fn stmt(self, id: u32, unit: &mut Unit, stmt: &Stmt) -> ControlFlow<Option<Label>> {
        let known = |value| if let Value::Id(id, _) = value { unit.values[&id] } else { value };
        let int = |value| known(value).as_int().unwrap() as u32;
        let in_group =
            stmt.memory().is_some_and(|m| self.kernel.memory(m).space == Space::Group(1));
        let (label, outcome) = match *stmt {
            Stmt::If(test, ref then, ref otherwise) => {
                let taken = if int(test) == 1 { then } else { otherwise };
                return self.list(id, unit, taken);
            }
            Stmt::Break(label) => return Break(Some(label)),
            Stmt::Block(label, ref body) => (label, self.list(id, unit, body)),
            Stmt::Loop { label, ref body, .. } => {
                let outcome = (0..1000).try_for_each(|_| self.list(id, unit, body));
                assert!(outcome.is_break(), "a loop does not end");
                (label, outcome)
            }
            Stmt::For { label, index: Value::Id(index, _), count, ref body } => {
                let outcome = (0..int(count)).try_for_each(|at| {
                    unit.values.insert(index, Value::u32(at));
                    self.list(id, unit, body)
                });
                (label, outcome)
            }
            _ => {
                match *stmt {
                    Stmt::Let(Value::Id(number, ty), expr) => {
                        let value = match expr {
                            Expr::Builtin(_) => Value::u32(id),
                            Expr::Get(var) => unit.values[&var.id],
                            Expr::Load(..) if in_group => Value::u32(self.flag),
                            Expr::Load(_, index) => Value::u32(self.input[int(index) as usize]),
                            _ => fold(ty, expr.map(known)).unwrap(),
                        };
                        unit.values.insert(number, value);
                    }
                    Stmt::Set(var, value) => drop(unit.values.insert(var.id, known(value))),
                    Stmt::Store(_, _, value) if in_group => unit.raised = Some(int(value)),
                    Stmt::Store(_, _, value) => {
                        assert_eq!(unit.fault, None, "a faulted unit stores");
                        unit.output = int(value);
                    }
                    Stmt::Check(ok, site) if int(ok) == 0 => {
                        assert_eq!(unit.fault.replace(site.0), None, "a unit faults twice");
                        return if self.lowered { Continue(()) } else { Break(None) };
                    }
                    Stmt::Barrier(_) => unit.barriers.push(stmt),
                    _ => {}
                }
                return Continue(());
            }
        };
        if outcome == Break(Some(label)) { Continue(()) } else { outcome }
    }
}
