//! Writes loads, stores and atomics, each in the cheapest form that its index's shape allows.

use super::value::{combiner, kind};
use super::writer::{Version, Writer, put};
use crate::ir::{AtomicOp, Binary, Expr, MemoryId, Type, Value};
use crate::passes::shape::Shape;

impl Writer<'_> {
    /// The start of a call that loads, or `stores`, at an index that varies.
    fn anywhere(&self, index: Value, stores: bool) -> &'static str {
        let is_likely_a_row = self.plan.likely.of(index) == Shape::Linear(1);
        let is_clustered = self.cuts(index, 6).is_some_and(|cuts| cuts);
        let calls = match (is_likely_a_row, is_clustered) {
            (true, _) if !is_clustered || self.version != Version::Fast => ["runs(s", "set_runs(s"],
            (_, true) => ["clusters(s, r", "set_clusters(s, r"],
            _ => ["gather(s", "scatter(s"],
        };
        calls[usize::from(stores)]
    }

    /// Whether a value is made by cutting a row of numbers into pieces, by its bits or by dividing.
    /// There is no answer unless it follows from linear and uniform values within `depth` steps.
    fn cuts(&self, value: Value, depth: u32) -> Option<bool> {
        use Binary::*;
        if self.shapes().of(value) != Shape::Varying {
            return Some(false);
        }
        let expr = *self.definitions.get(&value).filter(|expr| expr.is_pure())?;
        let is_row = |a: &Value| self.shapes().of(*a) == Shape::Linear(1);
        let here = matches!(expr, Expr::Binary(And | Xor | Shr | Div | Rem, ..))
            && expr.operands().iter().any(is_row);
        let within = |cuts, operand| Some(cuts | self.cuts(operand, depth.checked_sub(1)?)?);
        expr.operands().into_iter().try_fold(here, within)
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
                let call = self.anywhere(index, false);
                ("s", format!("{array}.{call}, {}, {})", self.vector(index), self.active()))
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
                let call = self.anywhere(index, true);
                put!(self, "{array}.{call}, {}, {values}, {active});", self.vector(index));
            }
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
