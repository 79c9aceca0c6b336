//! How the elements of a slice argument lie in its bytes.

use super::node::{Cell, Node};
use super::{Lowered, Lowerer};
use crate::front::items::{is_homogeneous, lists};
use crate::front::types::{Shape, Ty};
use crate::ir::{Memory, Type, Value};

impl Lowerer<'_> {
    /// The place of a `ty` in the latest buffer. `offset` and `strides` count bytes.
    pub(super) fn overlay(
        &mut self,
        ty: &Ty,
        buffer: &Memory,
        mut offset: u32,
        strides: &[u32],
    ) -> Lowered {
        if let (Some(element), Some(len)) = (ty.inside(Shape::Array), ty.length()) {
            let strides = [strides, &[self.size_of(element)?]].concat();
            let first = self.overlay(element, buffer, offset, &strides)?.into();
            return Ok(Node::Run {
                first,
                len: Value::u32(len),
                name: buffer.name.as_str().into(),
            });
        }
        if let Some(inner) = ty.inside(Shape::Atomic) {
            // Where nothing writes it, a plain load will do.
            let is_written = self.ir.kernel.buffers.last().is_some_and(|it| it.writable);
            let buffer = Memory { atomic: is_written, ..buffer.clone() };
            return self.overlay(inner, &buffer, offset, strides);
        }
        let Some(scalar) = ty.scalar() else {
            return self.each_part(ty, |it, _, ty| {
                let start = offset;
                offset += it.size_of(ty)?;
                it.overlay(ty, buffer, start, strides)
            });
        };
        let memory = self.ir.view(Memory { ty: scalar, ..buffer.clone() });
        let strides = strides.iter().map(|stride| stride / scalar.size()).collect();
        Ok(Node::Cell(Cell {
            memory,
            offset: offset / scalar.size(),
            terms: Vec::new(),
            strides,
            frozen: false,
        }))
    }

    /// The bytes in a type that has the same layout on every device.
    pub(super) fn size_of(&mut self, ty: &Ty) -> Lowered<u32> {
        self.scalars(ty)?;
        self.layout(ty).map(|(size, _)| size)
    }

    /// The size and the alignment.
    fn layout(&mut self, ty: &Ty) -> Lowered<(u32, u32)> {
        let instead = match (ty, ty.length()) {
            (Ty::Scalar(scalar), _) if *scalar != Type::Bool => {
                return Ok((scalar.size(), scalar.size()));
            }
            (_, Some(len)) => {
                return self.layout(&ty.parts()[0]).map(|(size, align)| (size * len, align));
            }
            (Ty::Built(Shape::Struct(id), _), _) => match self.struct_layout(*id, ty)? {
                Ok(layout) => return Ok(layout),
                Err(instead) => instead,
            },
            (Ty::Scalar(_) | Ty::Size(_), _) => "use `u32`, or another integer of a fixed size",
            (Ty::Built(Shape::Atomic, inner), _) => {
                return self.require_atomic(ty).and_then(|()| self.layout(&inner[0]));
            }
            _ => "use an array, a vector or a `#[repr(C)]` struct",
        };
        self.unsupported(format!("`{}` cannot be in a buffer: {instead}", self.program.show(ty)))
    }

    fn struct_layout(
        &mut self,
        id: usize,
        ty: &Ty,
    ) -> Lowered<std::result::Result<(u32, u32), &'static str>> {
        const PADDED: &str = "it has padding, so reorder its fields or fill the gap with another";
        let def = self.program.structs[id].clone();
        let repr = |word| lists(&def.item.attrs, "repr", word);
        if !(repr("C") || repr("transparent")) || repr("packed") {
            return Ok(Err("give it `#[repr(C)]`, and no `packed`"));
        }
        if !self.derives(ty, "Copy") {
            return Ok(Err("give it `#[derive(Clone, Copy)]`"));
        }
        if !def.generics.is_empty() && !is_homogeneous(&def.item) {
            return Ok(Err("it is generic, so give all its fields one type"));
        }
        let stated =
            (0..30).map(|log| 1 << log).find(|n| lists(&def.item.attrs, "repr", &format!("({n})")));
        let (mut size, mut align) = (0u32, stated.unwrap_or(1));
        for (_, field) in self.program.fields(ty)?.iter() {
            let (field_size, field_align) = self.layout(field)?;
            if !size.is_multiple_of(field_align) {
                return Ok(Err(PADDED));
            }
            (size, align) = (size + field_size, align.max(field_align));
        }
        Ok(if size.is_multiple_of(align) { Ok((size, align)) } else { Err(PADDED) })
    }
}
