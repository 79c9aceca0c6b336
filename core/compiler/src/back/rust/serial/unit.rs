//! Writes the statements of one unit, or of a few in step.

use super::cursor::Cursor;
use super::poly::Poly;
use super::run::{Run, X};
use crate::HashSet;
use crate::back::lines::Lines;
use crate::back::rust::value::{combiner, kind, literal, operation};
use crate::back::rust::writer::put;
use crate::ir::{AtomicOp, Builtin, Expr, Kernel, MemoryId, Stmt, Type, Value, Var, any};
use crate::passes::liveness::At;
use std::ops::Range;

/// The work that a loop may be unrolled to, and the most iterations.
const UNROLL_BUDGET: u32 = 64;
const MOST_ROUNDS: u32 = 16;
/// The same for units in step through a loop that [slides](Run::slides), where each round that is
/// added saves more loads.
const SLIDING_BUDGET: u32 = 256;
const SLIDING_ROUNDS: u32 = 8;

pub struct Serial<'a> {
    pub kernel: &'a Kernel,
    /// What is known. In the general version that is nothing.
    pub run: &'a Run,
    /// The checks that are proved to pass.
    pub settled: HashSet<At>,
    /// The loads that were made ahead of the run.
    pub hoisted: HashSet<Value>,
    /// The sums that something other than another sum uses.
    pub totals: HashSet<Value>,
    /// The cursors of the loops that are open.
    pub cursors: Vec<Cursor>,
    /// How far the unit that is being written is from `lx`.
    pub lane: u32,
    /// The index of the loop that is being unrolled, and how far the iteration is from it.
    pub round: Option<(Value, u32)>,
    pub out: Lines,
}

impl Serial<'_> {
    pub fn push(&mut self, line: &str) {
        self.out.push(line);
    }

    /// A known value, for the run's first unit and iteration.
    pub fn first(&self, value: Value) -> String {
        value.constant().map_or_else(|| value.to_string(), literal)
    }

    pub fn name(&self, value: Value) -> String {
        if self.run.is_fixed(value) || self.hoisted.contains(&value) {
            return self.first(value);
        }
        self.here(value).map_or_else(|| format!("{value}_{}", self.lane), |poly| self.sum(&poly))
    }

    pub fn var(&self, var: Var) -> String {
        format!("x{}_{}", var.id, self.lane)
    }

    /// An index in the unit and iteration that are being written.
    pub fn here(&self, index: Value) -> Option<Poly> {
        let poly = self.run.poly(index)?.after(X, self.lane);
        Some(self.round.into_iter().fold(poly, |poly, (index, round)| poly.after(index, round)))
    }

    /// What changes least comes first and the constant last, so that the optimiser can move the
    /// one out of loops and the other into an address.
    pub fn sum(&self, poly: &Poly) -> String {
        let mut terms: Vec<_> = poly.terms().collect();
        terms.sort_by_key(|(factors, _)| {
            let counter = factors.iter().find(|&&factor| self.run.is_counter(factor));
            (factors.is_empty(), counter.map(|&counter| (counter != X, counter)))
        });
        let factor = |&factor: &Value| match factor {
            X => "lx".into(),
            _ if self.run.is_counter(factor) => format!("{factor}_all"),
            _ => factor.to_string(),
        };
        let terms = terms.into_iter().filter_map(|(factors, times)| {
            let times = (times != 1 || factors.is_empty()).then(|| format!("{times}u32"));
            factors.iter().map(factor).chain(times).reduce(|a, b| format!("One.mul_u32({a}, {b})"))
        });
        terms.reduce(|a, b| format!("One.add_u32({a}, {b})")).unwrap_or("0u32".into())
    }

    pub fn pure(&self, value: Value, expr: Expr, name: &dyn Fn(Value) -> String) -> String {
        let axes = ["x", "y", "z"];
        match expr {
            Expr::Builtin(Builtin::GlobalId(axis) | Builtin::LocalId(axis)) => {
                format!("l{}", axes[axis])
            }
            Expr::Builtin(Builtin::GroupId(axis)) => format!("g{}", axes[axis]),
            Expr::Builtin(Builtin::GroupCount(axis)) => format!("groups[{axis}]"),
            Expr::Word(word) => format!("w{word}"),
            Expr::Len(buffer) => format!("b{buffer}.len"),
            _ => {
                let (method, operands) = operation(value.ty(), expr, self.kernel.strict);
                let operands = operands.into_iter().map(name).collect::<Vec<_>>().join(", ");
                method
                    .map_or_else(|| operands.clone(), |method| format!("One.{method}({operands})"))
            }
        }
    }

    pub fn load(&self, memory: MemoryId, (view, index): (String, String)) -> String {
        let bits = format!("{view}.get({index})");
        match self.kernel.memory(memory).ty {
            ty @ (Type::F32 | Type::F64) => format!("One.from_bits_{}({bits})", ty.name()),
            ty @ (Type::I8 | Type::I16) => format!("({bits} as {} as u32)", ty.name()),
            _ => bits,
        }
    }

    fn bits(&self, value: Value) -> String {
        let (name, ty) = (self.name(value), value.ty());
        if ty.is_float() { format!("One.to_bits_{}({name})", kind(ty)) } else { name }
    }

    fn atomic(&self, op: AtomicOp, memory: MemoryId, index: Value, operand: Value) -> String {
        let (index, bits, ty) = (self.name(index), self.bits(operand), operand.ty());
        let call = match op {
            AtomicOp::CompareExchange(expected) => {
                let expected = self.bits(expected);
                format!("compare_exchange({index}, {expected}, {bits}, __k::Mask::all(One))")
            }
            AtomicOp::Swap => format!("update_one::<__k::SwapU32>({index}, {bits})"),
            _ => format!("update_one::<{}>({index}, {bits})", combiner(&format!("{op:?}"), ty)),
        };
        let old = format!("a{}.{call}", memory.0);
        if ty == Type::F32 { format!("One.from_bits_f32({old})") } else { old }
    }

    /// Writes `list` for these units. They share the branches and loops that they can.
    pub fn list(&mut self, list: &[Stmt], lanes: Range<u32>) {
        for stmt in list {
            match *stmt {
                Stmt::For { index, count, ref body, .. } if self.run.is_shared(stmt) => {
                    let slides = lanes.len() > 1 && self.run.slides(stmt);
                    self.counted(index, count, body, lanes.clone(), slides);
                }
                _ if self.run.is_shared(stmt) => self.stmt(stmt, lanes.clone()),
                _ => {
                    for lane in lanes.clone() {
                        self.lane = lane;
                        self.stmt(stmt, lane..lane + 1);
                    }
                }
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt, lanes: Range<u32>) {
        match *stmt {
            Stmt::Let(value, _) if self.run.is_known(value) || self.hoisted.contains(&value) => {}
            Stmt::Let(value, expr) => {
                let text = match expr {
                    Expr::Get(var) => self.var(var),
                    Expr::Load(memory, index) => self.load(memory, self.place(memory, index)),
                    Expr::Atomic(op, memory, index, a) => self.atomic(op, memory, index, a),
                    _ => self.pure(value, expr, &|a| self.name(a)),
                };
                let text = match self.packed_sum(value) {
                    Some(packed) => {
                        format!("if const {{ __k::DSP }} {{ {packed} }} else {{ {text} }}")
                    }
                    None => text,
                };
                put!(self, "let {} = {text};", self.name(value));
            }
            Stmt::Set(var, value) => put!(self, "{} = {};", self.var(var), self.name(value)),
            Stmt::Store(memory, index, value) => {
                let (view, index) = self.place(memory, index);
                put!(self, "{view}.set({index}, {});", self.bits(value));
            }
            Stmt::Check(..) if self.settled.contains(&(stmt as At)) => {}
            Stmt::Check(ok, site) => {
                put!(self, "if !{} {{", self.name(ok));
                put!(self, "__k::cold_path();");
                put!(self, "if fault == __k::NO_FAULT {{ fault = {}; }}", site.0);
                put!(self, "break 'unit;");
                put!(self, "}}");
            }
            Stmt::If(test, ref then, ref otherwise) => {
                put!(self, "if {} {{", self.name(test));
                self.list(then, lanes.clone());
                if !otherwise.is_empty() {
                    put!(self, "}} else {{");
                    self.list(otherwise, lanes);
                }
                put!(self, "}}");
            }
            Stmt::Block(label, ref body)
            | Stmt::Loop { label, ref body, .. }
            | Stmt::For { label, ref body, .. } => {
                let head = match *stmt {
                    Stmt::For { index, count, .. } => {
                        format!("for {} in 0..{} ", self.name(index), self.name(count))
                    }
                    Stmt::Loop { .. } => "loop ".into(),
                    _ => String::new(),
                };
                put!(self, "'l{}: {head}{{", label.0);
                self.list(body, lanes);
                put!(self, "}}");
            }
            Stmt::Break(label) => put!(self, "break 'l{};", label.0),
            Stmt::Note(_) => {}
            Stmt::Barrier(_) | Stmt::Matrix(_) | Stmt::Print(..) => {
                unreachable!("such a kernel runs on lanes")
            }
        }
    }

    /// An innermost loop is unrolled here, since the optimiser will not do it for small code.
    fn counted(
        &mut self,
        index: Value,
        count: Value,
        body: &[Stmt],
        lanes: Range<u32>,
        slides: bool,
    ) {
        let (counter, count) = (format!("{index}_all"), self.first(count));
        let work = self.run.work(body).max(1) * lanes.len() as u32;
        let rounds = match any(body, &|stmt| stmt.label().is_some()) {
            true => 1,
            false if slides => 1 << (SLIDING_BUDGET / work).clamp(1, SLIDING_ROUNDS).ilog2(),
            false => 1 << (UNROLL_BUDGET / work).clamp(1, MOST_ROUNDS).ilog2(),
        };
        put!(self, "let mut {counter} = 0u32;");
        self.open_cursors(index, body, lanes.clone());
        if rounds > 1 {
            put!(self, "while {counter} != {count} & !{} {{", rounds - 1);
            put!(self, "__k::keep_rolled();");
            let packed = self.packed_rounds(index, rounds, body, lanes.clone());
            for round in 0..rounds {
                self.round = Some((index, round));
                self.list(body, lanes.clone());
            }
            self.round = None;
            if packed {
                put!(self, "}}");
            }
            self.advance(index, rounds);
            put!(self, "{counter} += {rounds};");
            put!(self, "}}");
        }
        put!(self, "while {counter} != {count} {{");
        put!(self, "__k::keep_rolled();");
        self.list(body, lanes);
        self.advance(index, 1);
        put!(self, "{counter} += 1;");
        put!(self, "}}");
        self.close_cursors(index);
    }
}
