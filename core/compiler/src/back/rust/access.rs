//! Writes loads, stores and atomics, each in the cheapest form that its index's shape allows.

use super::value::{combiner, kind};
use super::writer::{Writer, put};
use crate::ir::{AtomicOp, Binary, Expr, MemoryId, Stmt, Type, Value};
use crate::passes::shape::Shape;

impl Writer<'_> {
    fn is_likely_a_row(&self, index: Value) -> bool {
        self.plan.likely.of(index) == Shape::Linear(1)
    }

    pub fn load(&self, value: Value, memory: MemoryId, index: Value) -> String {
        let (array, stored) = (format!("a{}", memory.0), self.plan.kernel.memory(memory).ty);
        let (level, bits) = match self.shapes().of(index) {
            Shape::Uniform => ("One", format!("{array}.get({})", self.scalar(index))),
            Shape::Linear(1) if self.is_full() => {
                let (base, row) = (self.name(index), self.name(value));
                match self.windows.get(&value).map(|&counter| self.name(counter)) {
                    Some(round) => {
                        ("s", format!("{array}.window(s, {base}, {round}, &mut last_{row})"))
                    }
                    None => ("s", format!("{array}.row(s, {base})")),
                }
            }
            Shape::Linear(1) => {
                ("s", format!("{array}.row_some(s, {}, {})", self.name(index), self.active()))
            }
            Shape::Linear(stride @ (-1 | 2..=4)) if stored.size() <= 4 => {
                let method =
                    if stride < 0 { "backward".into() } else { format!("every::<_, {stride}>") };
                ("s", format!("{array}.{method}(s, {}, {})", self.name(index), self.active()))
            }
            Shape::Linear(stride) if self.is_full() => {
                ("s", format!("{array}.column(s, {}, {stride})", self.name(index)))
            }
            _ => {
                let method = if self.is_likely_a_row(index) { "runs" } else { "gather" };
                ("s", format!("{array}.{method}(s, {}, {})", self.vector(index), self.active()))
            }
        };
        match stored {
            Type::F32 | Type::F64 => format!("{level}.from_bits_{}({bits})", kind(value.ty())),
            Type::I8 | Type::I16 => {
                let spare = format!("{level}.splat_u32({})", 32 - stored.bits());
                format!("{level}.shr_i32({level}.shl_u32({bits}, {spare}), {spare})")
            }
            _ => bits,
        }
    }

    pub fn store(&mut self, memory: MemoryId, index: Value, value: Value) {
        let (array, active, ty) = (format!("a{}", memory.0), self.active(), value.ty());
        let bits = |level: &str, text: String| {
            if ty.is_float() { format!("{level}.to_bits_{}({text})", ty.name()) } else { text }
        };
        let (base, values) = (self.name(index), bits("s", self.vector(value)));
        match self.shapes().of(index) {
            Shape::Uniform if self.shapes().of(value) == Shape::Uniform => {
                put!(
                    self,
                    "{array}.set({}, {});",
                    self.scalar(index),
                    bits("One", self.scalar(value))
                );
            }
            Shape::Linear(1) if self.is_full() => {
                put!(self, "{array}.set_row(s, {base}, {values});")
            }
            Shape::Linear(1) => put!(self, "{array}.set_row_some(s, {base}, {values}, {active});"),
            _ => {
                let method = if self.is_likely_a_row(index) { "set_runs" } else { "scatter" };
                put!(self, "{array}.{method}(s, {}, {values}, {active});", self.vector(index));
            }
        }
    }

    /// If `list` starts with stores that fill neighbouring elements for each lane, as for the fields
    /// of a struct, writes them as vector moves. Gives how many statements that took.
    pub fn weave(&mut self, list: &[Stmt]) -> Option<usize> {
        let Stmt::Store(memory, base, first) = *list.first()? else { return None };
        let Shape::Linear(stride @ 2..=4) = self.shapes().of(base) else { return None };
        let (start, offset) = self.offset(base);
        let (mut fields, mut taken) = (vec![first], 1);
        while fields.len() < stride as usize {
            match *list.get(taken)? {
                Stmt::Let(value, expr)
                    if expr.is_pure() && !self.shapes().guessed.contains(&value) => {}
                Stmt::Store(other, index, value)
                    if other == memory
                        && self.offset(index) == (start, offset + fields.len() as i128) =>
                {
                    fields.push(value);
                }
                _ => return None,
            }
            taken += 1;
        }
        if !self.is_full() || first.ty().size() > 4 {
            return None;
        }
        list[..taken]
            .iter()
            .filter(|stmt| matches!(stmt, Stmt::Let(..)))
            .for_each(|stmt| self.stmt(stmt));
        let fields: Vec<String> = fields.into_iter().map(|field| self.words(field)).collect();
        put!(self, "a{}.set_woven(s, {}, [{}]);", memory.0, self.name(base), fields.join(", "));
        Some(taken)
    }

    /// An index as another value plus a constant.
    fn offset(&self, index: Value) -> (Value, i128) {
        match self.definitions.get(&index) {
            Some(&Expr::Binary(Binary::Add, start, Value::Const(offset))) => {
                (start, offset.as_int())
            }
            _ => (index, 0),
        }
    }

    pub fn atomic(
        &self,
        old: Value,
        op: AtomicOp,
        memory: MemoryId,
        index: Value,
        operand: Value,
    ) -> String {
        let (array, active, ty) = (format!("a{}", memory.0), self.active(), operand.ty());
        let (indices, values) = (self.vector(index), self.words(operand));
        let together = self.shapes().of(index) == Shape::Uniform;
        let (at, unused) = (self.name(index), !self.used.contains(&old));
        let old = match op {
            AtomicOp::CompareExchange(expected) => {
                let expected = self.words(expected);
                format!("{array}.compare_exchange({indices}, {expected}, {values}, {active})")
            }
            AtomicOp::Swap => {
                format!("{array}.update::<__k::SwapU32, _>({indices}, {values}, {active})")
            }
            AtomicOp::Add if together && !unused && ty.is_int() => {
                format!("{array}.add_together(s, {at}, {values}, {active})")
            }
            _ => {
                let how = combiner(&format!("{op:?}"), ty);
                if together && unused && (ty.is_int() || !self.plan.kernel.strict) {
                    return format!(
                        "{array}.update_together::<{how}, _>(s, {at}, {values}, {active})"
                    );
                }
                format!("{array}.update::<{how}, _>({indices}, {values}, {active})")
            }
        };
        if ty == Type::F32 { format!("s.from_bits_f32({old})") } else { old }
    }
}
