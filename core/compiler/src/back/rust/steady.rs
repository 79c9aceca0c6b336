//! Finds the guesses and checks that can be settled once for a whole run of batches.
//!
//! A value is *steady* if it is computed from ids and the group's values alone, is uniform or
//! linear, and is reached under steady conditions only. Along a row it then stays the same, or
//! moves by its stride, for as long as the guesses behind it hold. How long that is can be worked
//! out before the first batch, so the batches themselves test nothing, and a guess made so early
//! is safe wherever in the region it stands.

use super::split::{Regions, bodies};
use crate::ir::{Binary, Builtin, Expr, Kernel, Stmt, Value, walk};
use crate::passes::liveness::At;
use crate::passes::shape::{Shape, Shapes};
use crate::{HashMap, HashSet};

/// The tests of the branches around a statement, each with the side that it is on.
pub type Guards = Vec<(Value, bool)>;

/// What would be steady, given the right shapes.
#[derive(Debug, Default)]
pub struct Steady {
    /// The values that regions define.
    pub local: HashSet<Value>,
    candidates: HashMap<Value, (Expr, Guards)>,
    /// The candidates that are the same all along a row.
    pub of_row: HashSet<Value>,
    checks: HashMap<At, Guards>,
    /// A row of one batch gains nothing, and plain tests cost less than finding the room.
    short_rows: bool,
}

impl Steady {
    pub fn find(kernel: &Kernel, regions: &Regions, strips: bool) -> Self {
        let short_rows = !strips && kernel.group[0] <= 32 && kernel.group[0] < kernel.units();
        let mut found = Self { short_rows, ..Self::default() };
        for (_, body) in bodies(&kernel.body, regions) {
            walk(body, &mut |stmt| {
                if let Stmt::Let(value, _) | Stmt::For { index: value, .. } = *stmt {
                    found.local.insert(value);
                }
            });
            found.list(body, &Guards::new());
        }
        found
    }

    fn list(&mut self, list: &[Stmt], guards: &Guards) {
        for stmt in list {
            let known =
                |value: &Value| !self.local.contains(value) || self.candidates.contains_key(value);
            match *stmt {
                _ if !stmt.operands().iter().all(known) => {}
                // This one starts again in each batch.
                Stmt::Let(_, Expr::Builtin(Builtin::SubgroupLane)) => {}
                Stmt::Let(value, expr) if expr.is_pure() => {
                    let along =
                        matches!(expr, Expr::Builtin(id) if !matches!(id, Builtin::LocalId(1..)));
                    let of_row = |a: &Value| !self.local.contains(a) || self.of_row.contains(a);
                    if !along && expr.operands().iter().all(of_row) {
                        self.of_row.insert(value);
                    }
                    self.candidates.insert(value, (expr, guards.clone()));
                }
                Stmt::Check(..) => drop(self.checks.insert(stmt, guards.clone())),
                Stmt::If(test, ref then, ref otherwise) => {
                    for (side, truth) in [(then, true), (otherwise, false)] {
                        self.list(side, &[guards.clone(), vec![(test, truth)]].concat());
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether a guess about `value` would be made before the run.
    pub fn can_guess(&self, value: Value, shapes: &Shapes) -> bool {
        !self.short_rows
            && self.candidates.get(&value).is_some_and(|(_, guards)| are_uniform(guards, shapes))
    }

    /// The branches around `stmt`, if it is a steady value or a check on steady values.
    pub fn guards(&self, stmt: &Stmt, shapes: &Shapes) -> Option<&Guards> {
        let scalar = |value: Value| shapes.of(value) != Shape::Varying;
        let guards = match *stmt {
            Stmt::Let(value, _) if scalar(value) => &self.candidates.get(&value)?.1,
            Stmt::Check(ok, _) => {
                let against_uniform = match self.candidates.get(&ok) {
                    Some(&(Expr::Binary(Binary::Lt, a, b), _)) => {
                        scalar(a)
                            && scalar(b)
                            && [shapes.of(a), shapes.of(b)].contains(&Shape::Uniform)
                    }
                    _ => false,
                };
                self.checks.get(&(stmt as At)).filter(|_| scalar(ok) || against_uniform)?
            }
            _ => return None,
        };
        (!self.short_rows && are_uniform(guards, shapes)).then_some(guards)
    }
}

fn are_uniform(guards: &Guards, shapes: &Shapes) -> bool {
    guards.iter().all(|&(test, _)| shapes.of(test) == Shape::Uniform)
}
