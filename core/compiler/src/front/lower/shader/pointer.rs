//! Indexing, and the accesses that pointers make. One that is out of bounds reads zero, or is dropped.

use super::{Importer, Term};
use crate::front::lower::node::{Cell, Node};
use crate::front::lower::{Lowered, Lowerer};
use crate::front::types::{Shape, Ty};
use crate::ir::{AtomicOp, Binary, BoundKind, Expr, Stmt, Type, Unary, Value};
use naga::AtomicFunction;
use std::rc::Rc;

/// The longest array of values that is indexed by choosing, and not through memory.
const MOST_CHOICES: u32 = 4;

/// What a pointer has besides its place.
#[derive(Clone)]
pub struct Pointer {
    /// The variable that it points into.
    name: Rc<str>,
    /// Each index on the way there, with the length that it must be below.
    indices: Vec<(Value, Value)>,
}

impl Term {
    /// A pointer to the whole of a variable.
    pub fn variable(ty: Ty, node: Node, name: &str) -> Self {
        let pointer = Some(Pointer { name: name.into(), indices: Vec::new() });
        Self { pointer, ..Self::value(ty, node) }
    }

    /// The type of what a load gives.
    fn loaded(&self) -> Ty {
        self.ty.inside(Shape::Atomic).unwrap_or(&self.ty).clone()
    }
}

impl Importer<'_> {
    /// A field or an element, of a value or through a pointer.
    pub(super) fn index(&mut self, base: Term, index: Value) -> Lowered<Term> {
        let index = self.within_32_bits(index);
        let known = index.as_int().map(|nth| nth as usize);
        let Some(element) = base.ty.element().cloned() else {
            let origin = base.origin.map(|it| self.index(Term::clone(&it), index).map(Rc::new));
            let origin = origin.transpose()?;
            return Ok(match known.and_then(|nth| Some((nth, base.ty.parts().get(nth)?))) {
                Some((nth, ty)) => {
                    Term { ty: ty.clone(), node: base.node.part(nth), origin, ..base }
                }
                None => Term::opaque(),
            });
        };
        let len = base.ty.length().map_or_else(|| self.rust.length(&base.node), Value::u32);
        if let Some(mut pointer) = base.pointer {
            pointer.indices.push((index, len));
            let element = Term::value(element, base.node.element(index));
            return Ok(Term { pointer: Some(pointer), ..element });
        }
        if let Some(origin) = base.origin.filter(|it| matches!(it.node, Node::Run { .. })) {
            let place = self.index(Term::clone(&origin), index)?;
            return self.load(&place);
        }
        let node = match known.is_none() && base.ty.length() > Some(MOST_CHOICES) {
            true => self.rust.hold(&base.ty, base.node, false, "")?,
            false => base.node,
        };
        let name = self.shader.source.word(self.span);
        let place = self.index(Term::variable(base.ty, node, name), index)?;
        self.load(&place)
    }

    /// An index as a `U32`. One that does not fit is out of bounds of anything.
    fn within_32_bits(&mut self, index: Value) -> Value {
        let ir = &mut self.rust.ir;
        if index.ty().size() < 8 {
            return ir.cast(index, Type::U32);
        }
        let wide = ir.cast(index, Type::U64);
        let wide = ir.binary(Binary::Min, wide, Value::int(Type::U64, u32::MAX.into()));
        ir.cast(wide, Type::U32)
    }

    /// Does `access`, which gives a `ty`, if `place` is in bounds. Otherwise gives zero.
    fn guarded(
        &mut self,
        place: &Term,
        ty: &Ty,
        access: impl Fn(&mut Lowerer) -> Lowered,
    ) -> Lowered<Term> {
        let Some(Pointer { name, indices }) = &place.pointer else {
            return self.refuse("this is not a pointer");
        };
        let (ir, mut is_inside) = (&mut self.rust.ir, Value::bool(true));
        for &(index, len) in indices {
            ir.bound(BoundKind::Guarded, index, len, name);
            let fits = ir.binary(Binary::Lt, index, len);
            is_inside = ir.binary(Binary::And, is_inside, fits);
        }
        let side = |it: &mut Lowerer, inside| if inside { access(it) } else { it.zero(ty) };
        Ok(Term::value(ty.clone(), self.rust.branch(is_inside, ty, side)?))
    }

    pub(super) fn load(&mut self, place: &Term) -> Lowered<Term> {
        let ty = place.loaded();
        let value = self.guarded(place, &ty, |it| it.load(&ty, &place.node))?;
        let has_arrays = self.rust.program.holds(&ty, &[Shape::Array])?;
        let origin = (has_arrays && place.node.is_frozen()).then(|| place.clone().into());
        Ok(Term { origin, ..value })
    }

    pub(super) fn store(&mut self, place: &Term, value: &Term) -> Lowered<()> {
        self.require_same(&place.loaded(), &value.ty)?;
        self.guarded(place, &Ty::unit(), |it| it.store(&value.ty, &place.node, &value.node))
            .map(drop)
    }

    /// `workgroupUniformLoad`. Where the address is a constant, the passes can see that every unit
    /// gets the same.
    pub(super) fn uniform_load(&mut self, place: &Term) -> Lowered<Term> {
        let is_fixed = |&(index, len): &(Value, Value)| {
            index.as_int().is_some_and(|index| Some(index) < len.as_int())
        };
        self.barrier();
        let is_fixed = place.pointer.iter().flat_map(|it| &it.indices).all(is_fixed);
        let shared = is_fixed.then(|| self.group_load(&place.node)).flatten();
        let term = match shared {
            Some(node) => Term::value(place.loaded(), node),
            None => self.load(place)?,
        };
        self.barrier();
        Ok(term)
    }

    fn group_load(&mut self, place: &Node) -> Option<Node> {
        match place {
            Node::Cell(cell) => {
                let index = self.rust.address(cell).as_int()? as u32;
                let ty = self.rust.ir.kernel.memory(cell.memory).ty;
                Some(Node::Value(self.rust.ir.emit(ty, Expr::GroupLoad(cell.memory, index))))
            }
            Node::Parts(parts) => parts
                .iter()
                .map(|part| self.group_load(part))
                .collect::<Option<_>>()
                .map(Node::Parts),
            _ => None,
        }
    }

    pub(super) fn barrier(&mut self) {
        self.rust.ir.push(Stmt::Barrier(self.rust.span));
    }

    pub(super) fn atomic(
        &mut self,
        place: &Term,
        function: AtomicFunction,
        mut operand: Value,
    ) -> Lowered<Term> {
        let ty = operand.ty();
        self.require_same(&place.ty, &Ty::new(Shape::Atomic, [Ty::Scalar(ty)]))?;
        let op = match function {
            AtomicFunction::Add => AtomicOp::Add,
            AtomicFunction::Subtract => {
                operand = match ty.is_float() {
                    true => self.rust.ir.unary(Unary::Neg, operand),
                    false => self.rust.ir.binary(Binary::Sub, Value::zero(ty), operand),
                };
                AtomicOp::Add
            }
            AtomicFunction::Exchange { compare: None } => AtomicOp::Swap,
            _ if ty.is_float() => return self.lacks("such operation on an `atomic<f32>`"),
            AtomicFunction::And => AtomicOp::And,
            AtomicFunction::InclusiveOr => AtomicOp::Or,
            AtomicFunction::ExclusiveOr => AtomicOp::Xor,
            AtomicFunction::Min => AtomicOp::Min,
            AtomicFunction::Max => AtomicOp::Max,
            AtomicFunction::Exchange { compare: Some(expected) } => {
                AtomicOp::CompareExchange(self.scalar(expected)?)
            }
        };
        let old = self.guarded(place, &Ty::Scalar(ty), |it| {
            let Node::Cell(cell @ Cell { frozen: false, .. }) = &place.node else {
                return it.mistake("this is not an atomic that the shader may change");
            };
            let index = it.address(cell);
            Ok(Node::Value(it.ir.emit(ty, Expr::Atomic(op, cell.memory, index, operand))))
        })?;
        let AtomicOp::CompareExchange(expected) = op else { return Ok(old) };
        // Out of bounds it finds zero like any other read, so a loop that retries comes to an end.
        let found = self.rust.scalar_of(&old.node)?;
        let exchanged = Node::Value(self.rust.ir.binary(Binary::Eq, found, expected));
        let ty = Ty::new(Shape::Tuple, [old.ty, Ty::BOOL]);
        Ok(Term::value(ty, Node::Parts(vec![old.node, exchanged])))
    }
}
