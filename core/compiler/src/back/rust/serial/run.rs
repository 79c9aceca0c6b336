//! Finds what is known about a *run*: neighbouring units that take the same side of every guard.

use super::poly::Poly;
use crate::ir::{
    Binary, Builtin, Expr, Stmt, Type, Unary, Value, any, breaks_to, definitions, walk,
};
use crate::{HashMap, HashSet};
use std::collections::BTreeMap;

/// Stands for `GlobalId(0)` in a [`Poly`].
pub const X: Value = Value::Id(u32::MAX, Type::U32);
/// The most terms that are worth following.
const MOST_TERMS: usize = 8;

#[derive(Default)]
pub struct Run {
    pub definitions: HashMap<Value, Expr>,
    /// The values that are the same for every unit and iteration.
    fixed: HashSet<Value>,
    /// The sums of fixed values and of multiples of counters.
    polys: HashMap<Value, Poly>,
    /// The index of each loop that every unit runs to the same end, with its count.
    pub loops: BTreeMap<Value, Value>,
    /// The comparisons that are fixed because a run ends where their answer changes.
    pub guards: HashSet<Value>,
}

impl Run {
    pub fn find(body: &[Stmt]) -> Self {
        let mut run = Self { definitions: definitions(body), ..Self::default() };
        let mut steering = HashSet::default();
        walk(body, &mut |stmt| {
            if let Stmt::If(test, ..) = *stmt {
                run.parts(test, &mut steering);
            }
        });
        walk(body, &mut |stmt| match *stmt {
            Stmt::Let(value, expr) => run.learn(value, expr, steering.contains(&value)),
            Stmt::For { label, index, count, ref body }
                if run.is_fixed(count) && !breaks_to(body, label) =>
            {
                run.loops.insert(index, count);
                run.polys.insert(index, Poly::of(index));
            }
            _ => {}
        });
        run
    }

    /// Collects the comparisons that `test` is made of.
    fn parts(&self, test: Value, found: &mut HashSet<Value>) {
        if found.insert(test)
            && let Some(
                expr @ (Expr::Unary(Unary::Not, _) | Expr::Binary(Binary::And | Binary::Or, ..)),
            ) = self.definitions.get(&test)
        {
            expr.operands().into_iter().for_each(|part| self.parts(part, found));
        }
    }

    fn learn(&mut self, value: Value, expr: Expr, steers: bool) {
        if let Some(poly) = self.derive(value, expr) {
            if !self.moves(&poly) {
                self.fixed.insert(value);
            }
            self.polys.insert(value, poly);
        } else if expr.is_pure() && expr.operands().into_iter().all(|a| self.is_fixed(a)) {
            self.fixed.insert(value);
        } else if let Expr::Binary(Binary::Lt | Binary::Eq, a, b) = expr
            && steers
            && (self.follows_x(a) && self.is_fixed(b) || self.is_fixed(a) && self.follows_x(b))
        {
            self.fixed.insert(value);
            self.guards.insert(value);
        }
    }

    fn derive(&self, value: Value, expr: Expr) -> Option<Poly> {
        let poly = match expr {
            _ if !is_word(value) => return None,
            Expr::Builtin(Builtin::GlobalId(0)) => Poly::of(X),
            Expr::Cast(a) => self.poly(a)?,
            Expr::Binary(op, a, b) => match (op, self.poly(a)?, self.poly(b)?) {
                (Binary::Add, a, b) => a.plus(&b),
                (Binary::Sub, a, b) => a.minus(&b),
                (Binary::Mul, a, b) if !(self.moves(&a) && self.moves(&b)) => a.times(&b),
                (Binary::Shl, a, b) => a.times(&Poly::number(1u32.wrapping_shl(b.known()? as u32))),
                _ => return None,
            },
            _ => return None,
        };
        let small = poly.terms().count() <= MOST_TERMS
            && poly.terms().all(|(factors, _)| factors.len() <= MOST_TERMS);
        small.then_some(poly)
    }

    pub fn is_fixed(&self, value: Value) -> bool {
        value.constant().is_some() || self.fixed.contains(&value)
    }

    /// Whether it can be computed ahead of the run, for the first unit and iteration.
    pub fn is_known(&self, value: Value) -> bool {
        self.is_fixed(value) || self.polys.contains_key(&value)
    }

    pub fn poly(&self, value: Value) -> Option<Poly> {
        let fixed = || (is_word(value) && self.is_fixed(value)).then(|| Poly::of(value));
        self.polys.get(&value).cloned().or_else(fixed)
    }

    pub fn is_counter(&self, value: Value) -> bool {
        value == X || self.loops.contains_key(&value)
    }

    pub fn moves(&self, poly: &Poly) -> bool {
        poly.terms().any(|(factors, _)| factors.iter().any(|&factor| self.is_counter(factor)))
    }

    /// Whether it grows by one from each unit to the next, and in no other way.
    fn follows_x(&self, value: Value) -> bool {
        self.poly(value).is_some_and(|poly| !self.moves(&poly.minus(&Poly::of(X))))
    }

    /// Whether every unit takes the same way through this statement's own branch or loop.
    pub fn is_shared(&self, stmt: &Stmt) -> bool {
        match *stmt {
            Stmt::If(test, ..) => self.is_fixed(test),
            Stmt::For { index, .. } => self.loops.contains_key(&index),
            _ => false,
        }
    }

    /// Whether it is a loop that loads the floats that the next unit does an iteration sooner or
    /// later, as a filter's does. Units in step then need hardly more loads than one. Only floats
    /// have the registers for that.
    pub fn slides(&self, stmt: &Stmt) -> bool {
        let Stmt::For { index: counter, ref body, .. } = *stmt else { return false };
        let is_by_one =
            |index: &Poly, counter| matches!(index.stride(counter).known(), Some(1 | -1));
        any(body, &|stmt| match *stmt {
            Stmt::Let(value, Expr::Load(_, index)) if value.ty() == Type::F32 => {
                self.poly(index).is_some_and(|it| is_by_one(&it, X) && is_by_one(&it, counter))
            }
            _ => false,
        })
    }

    /// Roughly how many instructions a unit spends on `list`, with each loop run once.
    pub fn work(&self, list: &[Stmt]) -> u32 {
        let mut work = 0;
        walk(list, &mut |stmt| {
            work += match *stmt {
                Stmt::Let(_, Expr::Get(_) | Expr::Cast(_) | Expr::Bitcast(_)) => 0,
                Stmt::Let(value, Expr::Binary(Binary::Lt, a, _)) if self.is_known(a) => {
                    u32::from(!self.is_fixed(value) && !is_word(a))
                }
                Stmt::Let(value, _) => u32::from(!self.is_known(value)),
                Stmt::Set(..) | Stmt::Check(..) => 0,
                _ => 1,
            }
        });
        work
    }
}

fn is_word(value: Value) -> bool {
    matches!(value.ty(), Type::U32 | Type::I32)
}
