//! Writes tests as scalars where it can, and the fast version's guesses.

use super::speculate::Division;
use super::value::snake_case;
use super::writer::{Writer, put};
use crate::ir::{Binary, Expr, Stmt, Type, Unary, Value, walk};
use crate::passes::range;
use crate::passes::shape::Shape;

impl Writer<'_> {
    /// `a < b` for a linear value and a uniform one, as the linear one, whether it is on the
    /// right, and the uniform one.
    fn comparison(&self, test: Value) -> Option<(String, bool, String)> {
        let &Expr::Binary(Binary::Lt, a, b) = self.definitions.get(&test)? else { return None };
        match (self.shapes().of(a), self.shapes().of(b)) {
            (Shape::Linear(_), Shape::Uniform) => Some((self.linear(a), false, self.name(b))),
            (Shape::Uniform, Shape::Linear(_)) => Some((self.linear(b), true, self.name(a))),
            _ => None,
        }
    }

    /// A scalar test that, if true, shows that `test` is true in every lane.
    pub fn surely(&self, test: Value) -> Option<String> {
        if self.shapes().of(test) == Shape::Uniform {
            return Some(self.name(test));
        }
        // A byte that indexes a table of 256 needs no look at its lanes.
        if let Some(&Expr::Binary(Binary::Lt, index, len)) = self.definitions.get(&test)
            && (index.ty(), self.shapes().of(index), self.shapes().of(len))
                == (Type::U32, Shape::Varying, Shape::Uniform)
        {
            let greatest = range::of_value(self.plan.kernel, &self.definitions, index, 3).1;
            return (greatest < 1 << 16).then(|| format!("({greatest} < {})", self.name(len)));
        }
        let (linear, swapped, bound) = self.comparison(test)?;
        let question = if swapped { "none_below" } else { "all_below" };
        Some(format!("{linear}.{question}::<{swapped}>({bound})"))
    }

    /// The bits of a `Bool`, if there is a cheaper way to them than from its vector.
    fn scalar_bits(&self, test: Value, depth: u32) -> Option<String> {
        if self.shapes().of(test) == Shape::Uniform {
            return Some(format!("__k::all_or_none(s, {})", self.name(test)));
        }
        if let Some((linear, swapped, bound)) = self.comparison(test) {
            let (not, vector) = if swapped {
                ("!", format!("s.not_bool({})", self.name(test)))
            } else {
                ("", self.name(test))
            };
            return Some(format!("{not}{linear}.bits_below::<{swapped}>({bound}, {vector})"));
        }
        let part = |part: Value| self.scalar_bits(part, depth.checked_sub(1)?);
        match *self.definitions.get(&test)? {
            Expr::Unary(Unary::Not, a) => Some(format!("!{}", part(a)?)),
            Expr::Binary(Binary::And, a, b) => Some(format!("({} & {})", part(a)?, part(b)?)),
            Expr::Binary(Binary::Or, a, b) => Some(format!("({} | {})", part(a)?, part(b)?)),
            _ => None,
        }
    }

    /// Whether the bits of a `Bool` come cheaply, without its vector.
    pub fn has_scalar_bits(&self, test: Value) -> bool {
        self.scalar_bits(test, 5).is_some()
    }

    /// A `Bool` as a `Mask`, which may have stray bits beyond the last lane.
    pub fn mask(&self, test: Value) -> String {
        let lanes = self.vector(test);
        let bits = self.scalar_bits(test, 5).unwrap_or_else(|| format!("s.bits({lanes})"));
        format!("Mask {{ lanes: {lanes}, bits: {bits} }}")
    }

    /// A pattern that binds a guessed value, and the pair of that and its room.
    pub fn guess(&self, value: Value, expr: Expr) -> (String, String) {
        let value = self.name(value);
        if let Some(Division { dividend, divisor, remainder }) = Division::of(expr) {
            let pattern = if remainder { format!("(_, {value})") } else { format!("({value}, _)") };
            return (pattern, format!("{}.divide({})", self.linear(dividend), self.name(divisor)));
        }
        let (Expr::Binary(_, a, b) | Expr::Select(_, a, b)) = expr else { unreachable!() };
        let swapped = self.shapes().of(a) == Shape::Uniform;
        let (linear, bound) = if swapped { (b, self.name(a)) } else { (a, self.name(b)) };
        let (lanes, not) = (self.linear(linear), if swapped { "!" } else { "" });
        let guess = match expr {
            Expr::Select(test, ..) => {
                format!(
                    "({}, if {not}{} {{ u32::MAX }} else {{ 0 }})",
                    self.name(linear),
                    self.name(test)
                )
            }
            Expr::Binary(Binary::Lt, ..) if swapped => format!("{lanes}.above({bound})"),
            Expr::Binary(Binary::Lt, ..) => format!("{lanes}.below({bound})"),
            Expr::Binary(Binary::Eq, ..) => format!("{lanes}.equals({bound})"),
            Expr::Binary(op, ..) => format!("{lanes}.{}({bound})", snake_case(op)),
            _ => unreachable!(),
        };
        (value, guess)
    }

    /// Computes the steady values of a region's `body`, and lowers `room` to the number of units
    /// for which their guesses hold and their checks pass. May break to `exit` once that is too few.
    pub fn settle(&mut self, body: &[Stmt], exit: Option<&str>) {
        let plan = self.plan;
        walk(body, &mut |stmt| {
            let Some(guards) = plan.steady.guards(stmt, &plan.fast) else { return };
            match *stmt {
                Stmt::Let(value, expr) if !plan.fast.guessed.contains(&value) => {
                    return self.define(value, expr);
                }
                Stmt::Let(value, expr) => {
                    let (pattern, guess) = self.guess(value, expr);
                    put!(self, "let ({pattern}, holds) = {guess};");
                }
                Stmt::Check(ok, _) => {
                    let answer =
                        match self.comparison(ok).filter(|_| plan.fast.of(ok) != Shape::Uniform) {
                            Some((linear, true, bound)) => format!("{linear}.above({bound})"),
                            Some((linear, false, bound)) => format!("{linear}.below({bound})"),
                            None => format!("({}, u32::MAX)", self.scalar(ok)),
                        };
                    put!(self, "let holds = match {answer} {{ (true, holds) => holds, _ => 0 }};");
                }
                _ => unreachable!("only values and checks are steady"),
            }
            let side = |&(test, truth): &(Value, bool)| {
                format!("{}{}", if truth { "" } else { "!" }, self.name(test))
            };
            let reached: Vec<String> = guards.iter().map(side).collect();
            if reached.is_empty() {
                put!(self, "room = room.min(holds);");
            } else {
                put!(self, "if {} {{ room = room.min(holds); }}", reached.join(" && "));
            }
            if let Some(exit) = exit
                && matches!(*stmt, Stmt::Let(value, _) if plan.fast.of(value) != Shape::Uniform)
            {
                put!(self, "if room < s.count() {{ break {exit}; }}");
            }
        });
    }
}
