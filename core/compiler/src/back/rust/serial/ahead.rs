//! Writes what comes ahead of a run: where it ends, and the proof that its checks pass.
//!
//! In the emitted code the run is `lx..stop`, and `steps` is one less than its length.

use super::poly::Poly;
use super::run::X;
use super::unit::Serial;
use crate::back::rust::writer::put;
use crate::ir::{Binary, Expr, Stmt, Type, Unary, Value, walk};
use crate::passes::liveness::At;

/// What must be true of a whole run.
enum Demand {
    /// A test of the first unit.
    Holds(Value),
    /// For the first unit, `low` is less than `high`, or if that is `inclusive` no greater.
    Ordered { low: Value, high: Value, inclusive: bool },
    /// From `first` to `span` more than it, an index never wraps and stays below `bound`, or if
    /// that is `inclusive` at most reaches it.
    Within { first: Value, span: u32, bound: Value, inclusive: bool },
}

impl Serial<'_> {
    /// Computes the known values for the first unit, and ends the run where a guard changes.
    pub fn first_unit(&mut self) {
        let run = self.run;
        put!(self, "let mut stop = end;");
        walk(&self.kernel.body, &mut |stmt| match *stmt {
            Stmt::For { index, .. } if run.is_known(index) => put!(self, "let {index} = 0u32;"),
            Stmt::Let(value, expr) if run.is_known(value) => {
                put!(self, "let {value} = {};", self.pure(value, expr, &|a| self.first(a)));
                if run.guards.contains(&value) {
                    self.guard(value, expr);
                }
            }
            _ => {}
        });
        put!(self, "let steps = stop - lx - 1;");
    }

    /// Ends the run before the first unit for which `test` is not what it is for the first.
    fn guard(&mut self, test: Value, comparison: Expr) {
        let Expr::Binary(op, a, b) = comparison else { unreachable!("a guard compares") };
        let (moving, bound) = if self.run.is_fixed(b) { (a, b) } else { (b, a) };
        let bound = self.first(bound);
        // The id itself never wraps, which saves several instructions.
        if moving.ty() == Type::U32 && self.run.poly(moving) == Some(Poly::of(X)) {
            if op == Binary::Eq || moving == a {
                put!(self, "if lx < {bound} && {bound} < stop {{ stop = {bound}; }}");
            }
            if op == Binary::Eq || moving == b {
                let reached = if op == Binary::Eq { "==" } else { "<=" };
                let next = format!("One.add_u32({bound}, 1)");
                put!(self, "if lx {reached} {bound} && {bound} < stop {{ stop = {next}; }}");
            }
            return;
        }
        let to_wrap = format!("{}u32.wrapping_sub({moving})", moving.ty().range().1);
        let to_bound = format!("{bound}.wrapping_sub({moving})");
        let before_bound = format!("{to_bound}.wrapping_sub(1)");
        let (yes, no) = match op {
            Binary::Eq => ("0".into(), before_bound),
            _ if moving == a => (before_bound, to_wrap),
            _ => (to_wrap, to_bound),
        };
        put!(self, "let lasts = if {test} {{ {yes} }} else {{ {no} }};");
        put!(self, "stop = lx + u32::min(stop - lx - 1, lasts) + 1;");
    }

    /// Settles the checks that every unit of the run reaches in `list`, and breaks to `'sure` if
    /// one may fail.
    pub fn settle(&mut self, list: &[Stmt]) {
        let mut demands = Vec::new();
        for stmt in list {
            match *stmt {
                Stmt::Check(ok, _) => {
                    if let Some(new) = self.demands(ok) {
                        self.settled.insert(stmt as At);
                        new.into_iter().for_each(|demand| self.merge(&mut demands, demand));
                    }
                }
                Stmt::If(test, ref then, ref otherwise) if self.run.is_shared(stmt) => {
                    put!(self, "if {} {{", self.first(test));
                    self.settle(then);
                    put!(self, "}} else {{");
                    self.settle(otherwise);
                    put!(self, "}}");
                }
                // With no iterations the proof fails, and nothing is lost but time.
                Stmt::For { ref body, .. } if self.run.is_shared(stmt) => self.settle(body),
                _ => {}
            }
        }
        demands.iter().for_each(|demand| self.prove(demand));
    }

    fn demands(&self, ok: Value) -> Option<Vec<Demand>> {
        let run = self.run;
        if run.is_fixed(ok) {
            return Some(vec![Demand::Holds(ok)]);
        }
        let (low, high, inclusive) = match *run.definitions.get(&ok)? {
            Expr::Binary(Binary::And, a, b) => {
                return Some(self.demands(a)?.into_iter().chain(self.demands(b)?).collect());
            }
            Expr::Binary(Binary::Lt, low, high) => (low, high, false),
            Expr::Unary(Unary::Not, opposite) => match *run.definitions.get(&opposite)? {
                Expr::Binary(Binary::Lt, high, low) => (low, high, true),
                _ => return None,
            },
            _ => return None,
        };
        let gap = run.poly(high)?.minus(&run.poly(low)?);
        let within = |first, bound, inclusive| Demand::Within { first, span: 0, bound, inclusive };
        if low.ty() != Type::U32 {
            None
        } else if run.is_fixed(high) {
            Some(vec![within(low, high, inclusive)])
        } else if !run.moves(&gap) {
            // The ends of a range that move together keep their order, unless one wraps.
            let most = Value::u32(u32::MAX);
            let ordered = Demand::Ordered { low, high, inclusive };
            Some(vec![ordered, within(low, most, true), within(high, most, true)])
        } else {
            None
        }
    }

    /// Adds a demand, or widens one on an index that is a small constant away.
    fn merge(&self, demands: &mut Vec<Demand>, new: Demand) {
        for old in demands.iter_mut() {
            if let Demand::Within { first, span, bound, inclusive } = old
                && let Demand::Within { first: other, bound: same, inclusive: also, .. } = new
                && (*bound, *inclusive) == (same, also)
                && let Some((a, b)) = self.run.poly(*first).zip(self.run.poly(other))
                && let Some(gap @ -4096..=4096) = b.minus(&a).known()
            {
                if gap < 0 {
                    (*first, *span) = (other, *span + gap.unsigned_abs());
                } else {
                    *span = gap.unsigned_abs().max(*span);
                }
                return;
            }
        }
        demands.push(new);
    }

    fn prove(&mut self, demand: &Demand) {
        let (first, span, bound, inclusive) = match *demand {
            Demand::Holds(ok) => return put!(self, "if !{} {{ break 'sure; }}", self.first(ok)),
            Demand::Ordered { low, high, inclusive } => {
                let wrong = if inclusive { ">" } else { ">=" };
                let (low, high) = (self.first(low), self.first(high));
                return put!(self, "if {low} {wrong} {high} {{ break 'sure; }}");
            }
            Demand::Within { first, span, bound, inclusive } => (first, span, bound, inclusive),
        };
        let (run, start) = (self.run, self.first(first));
        let poly = run.poly(first).expect("only such indices are settled");
        put!(self, "let (above, below) = ({}, {start});", self.first(bound));
        let mut moves =
            vec![("above", "1".to_owned(), start), ("above", "1".into(), span.to_string())];
        let loops = run
            .loops
            .iter()
            .map(|(&index, &count)| (index, format!("{}.wrapping_sub(1)", self.first(count))));
        for (counter, steps) in loops.chain([(X, "steps".into())]) {
            let stride = poly.stride(counter);
            // Either way is sound for any stride. The wrong one only makes the proof fail.
            let falls = stride.terms().all(|(_, times)| (times as i32) < 0);
            let (side, stride) = match falls {
                true => ("below", Poly::default().minus(&stride)),
                false => ("above", stride),
            };
            moves.push((side, self.sum(&stride), steps));
        }
        for (side, stride, steps) in moves {
            if stride != "0u32" && steps != "0" {
                let left = format!("__k::spend({side}, {stride}, {steps})");
                put!(self, "let Some({side}) = {left} else {{ break 'sure }};");
            }
        }
        if !inclusive {
            put!(self, "if above == 0 {{ break 'sure; }}");
        }
    }
}
