//! Writes loads, stores and atomics, each in the cheapest form that its index's shape allows.

use super::value::{combiner, kind};
use super::writer::{Writer, put};
use crate::ir::{AtomicOp, MemoryId, Type, Value};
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
                ("s", format!("{array}.row(s, {})", self.name(index)))
            }
            Shape::Linear(1) => {
                ("s", format!("{array}.row_some(s, {}, {})", self.name(index), self.active()))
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

    pub fn atomic(&self, op: AtomicOp, memory: MemoryId, index: Value, operand: Value) -> String {
        let (array, active, ty) = (format!("a{}", memory.0), self.active(), operand.ty());
        let (indices, values) = (self.vector(index), self.words(operand));
        let old = match op {
            AtomicOp::CompareExchange(expected) => {
                let expected = self.words(expected);
                format!("{array}.compare_exchange({indices}, {expected}, {values}, {active})")
            }
            AtomicOp::Swap => {
                format!("{array}.update::<__k::SwapU32, _>({indices}, {values}, {active})")
            }
            _ => {
                let how = combiner(&format!("{op:?}"), ty);
                format!("{array}.update::<{how}, _>({indices}, {values}, {active})")
            }
        };
        if ty == Type::F32 { format!("s.from_bits_f32({old})") } else { old }
    }
}
