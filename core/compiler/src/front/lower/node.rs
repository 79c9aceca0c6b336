//! Where the scalars of a value or a place are, and reading and writing them.

use super::sequence::Sequence;
use super::{Lowered, Lowerer};
use crate::front::types::{Shape, Ty};
use crate::ir::{Binary, Expr, MemoryId, Space, Stmt, Type, Value, Var};
use std::rc::Rc;

/// An array of up to this many scalars is copied one scalar at a time, with no loop.
const SMALL: u64 = 16;

/// A place. A value is a place that nothing can change, so outside its references it has no
/// variables and no choices, and its cells are frozen.
#[derive(Clone)]
pub enum Node {
    Value(Value),
    Var(Var),
    Cell(Cell),
    /// The fields of a struct, tuple, vector or range, or the elements of an array.
    Parts(Vec<Node>),
    /// An array or a slice. `first` is its first element, whose cells know the way to the others.
    Run {
        first: Box<Node>,
        len: Value,
        name: Rc<str>,
    },
    Ref(Box<Node>),
    /// The option that a `U32` selects.
    Choice(Value, Vec<Node>),
    Iter(Sequence),
}

/// A scalar in memory, at `offset` plus the sum of the products in `terms`.
#[derive(Clone)]
pub struct Cell {
    pub memory: MemoryId,
    pub offset: u32,
    pub terms: Vec<(Value, u32)>,
    /// The step for each array around it that has yet to be indexed, outermost first.
    pub strides: Vec<u32>,
    /// Whether nothing writes it any more.
    pub frozen: bool,
}

impl Node {
    pub const UNIT: Self = Self::Parts(Vec::new());

    pub fn reference(self) -> Self {
        Self::Ref(self.into())
    }

    /// The same projection of each option of a choice.
    fn through(&self, project: &impl Fn(&Self) -> Self) -> Self {
        match self {
            Self::Choice(selector, options) => {
                Self::Choice(*selector, options.iter().map(|it| it.through(project)).collect())
            }
            _ => project(self),
        }
    }

    pub fn target(&self) -> Self {
        self.through(&|node| match node {
            Self::Ref(target) => (**target).clone(),
            _ => Self::UNIT,
        })
    }

    /// A field, or an element at a constant index.
    pub fn part(&self, nth: usize) -> Self {
        self.element(Value::u32(nth as u32))
    }

    pub fn element(&self, index: Value) -> Self {
        self.through(&|node| match (node, index.as_int()) {
            (Self::Parts(parts), None) => Self::Choice(index, parts.clone()),
            // A unit that is past the end has faulted, so any element will do.
            (Self::Parts(parts), Some(nth)) => {
                parts.get(nth as usize).or(parts.first()).cloned().unwrap_or(Self::UNIT)
            }
            (Self::Run { first, .. }, _) => first.with_cells(|cell| {
                let stride = cell.strides.remove(0);
                cell.terms.push((index, stride));
            }),
            _ => Self::UNIT,
        })
    }

    /// `len` elements, from `start` on.
    pub fn slice(&self, start: Value, len: Value) -> Option<Self> {
        match self {
            Self::Run { first, name, .. } => {
                let first = first.with_cells(|cell| cell.terms.push((start, cell.strides[0])));
                Some(Self::Run { first: first.into(), len, name: name.clone() })
            }
            Self::Choice(selector, options) => {
                let options = options.iter().map(|it| it.slice(start, len));
                Some(Self::Choice(*selector, options.collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    /// What a fault calls this array or slice.
    pub fn name(&self) -> Option<String> {
        match self {
            Self::Run { name, .. } if !name.is_empty() => Some(name.to_string()),
            _ => None,
        }
    }

    /// A copy with each cell changed, short of those behind references.
    pub fn with_cells(&self, change: impl Fn(&mut Cell)) -> Self {
        fn visit(node: &mut Node, change: &impl Fn(&mut Cell)) {
            match node {
                Node::Cell(cell) => change(cell),
                Node::Parts(parts) => parts.iter_mut().for_each(|part| visit(part, change)),
                Node::Run { first, .. } => visit(first, change),
                _ => {}
            }
        }
        let mut copy = self.clone();
        visit(&mut copy, &change);
        copy
    }

    /// Visits each IR value that it mentions.
    pub fn each_value(&mut self, visit: &mut impl FnMut(&mut Value)) {
        match self {
            Self::Value(value) => visit(value),
            Self::Cell(cell) => cell.terms.iter_mut().for_each(|(index, _)| visit(index)),
            Self::Parts(parts) => parts.iter_mut().for_each(|part| part.each_value(visit)),
            Self::Run { first, len, .. } => {
                visit(len);
                first.each_value(visit);
            }
            Self::Ref(target) => target.each_value(visit),
            Self::Choice(selector, options) => {
                visit(selector);
                options.iter_mut().for_each(|option| option.each_value(visit));
            }
            Self::Var(_) | Self::Iter(_) => {}
        }
    }

    /// The scalars of a value, short of those in memory.
    pub fn values(&self) -> Vec<Value> {
        match self {
            Self::Value(value) => vec![*value],
            Self::Parts(parts) => parts.iter().flat_map(Self::values).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether nothing can change what is here.
    pub fn is_frozen(&self) -> bool {
        match self {
            Self::Cell(cell) => cell.frozen,
            Self::Parts(parts) => parts.iter().all(Self::is_frozen),
            Self::Run { first, .. } => first.is_frozen(),
            Self::Var(_) | Self::Choice(..) => false,
            Self::Value(_) | Self::Ref(_) | Self::Iter(_) => true,
        }
    }
}

impl Lowerer<'_> {
    /// How many elements an array, a slice or a vector has.
    pub(super) fn length(&mut self, node: &Node) -> Value {
        match node {
            Node::Run { len, .. } => *len,
            Node::Parts(parts) => Value::u32(parts.len() as u32),
            Node::Choice(selector, options) => {
                let lengths: Vec<Value> = options.iter().map(|it| self.length(it)).collect();
                let choose = |rest, (nth, len)| {
                    let chosen = self.ir.binary(Binary::Eq, *selector, Value::u32(nth as u32));
                    self.ir.select(chosen, len, rest)
                };
                let first = lengths.first().copied().unwrap_or(Value::u32(0));
                lengths.into_iter().enumerate().skip(1).fold(first, choose)
            }
            _ => Value::u32(0),
        }
    }

    pub(super) fn address(&mut self, cell: &Cell) -> Value {
        let (mut sum, mut offset) = (Value::u32(0), Value::u32(cell.offset));
        for &(index, stride) in &cell.terms {
            let term = self.ir.binary(Binary::Mul, index, Value::u32(stride));
            let total = if term.constant().is_some() { &mut offset } else { &mut sum };
            *total = self.ir.binary(Binary::Add, *total, term);
        }
        self.ir.binary(Binary::Add, sum, offset)
    }

    /// Does `access` to whichever place `node` is, and gives its result, of type `ty`.
    pub(super) fn access(
        &mut self,
        node: &Node,
        ty: &Ty,
        access: &dyn Fn(&mut Self, &Node) -> Lowered,
    ) -> Lowered {
        let Node::Choice(selector, options) = node else { return access(self, node) };
        match &options[..] {
            [] => self.zero(ty),
            [only] => self.access(only, ty, access),
            [rest @ .., last] => {
                let is_last = self.ir.binary(Binary::Eq, *selector, Value::u32(rest.len() as u32));
                let rest = Node::Choice(*selector, rest.to_vec());
                self.branch(is_last, ty, |it, taken| {
                    it.access(if taken { last } else { &rest }, ty, access)
                })
            }
        }
    }

    /// The value that a place holds now.
    pub(super) fn load(&mut self, ty: &Ty, place: &Node) -> Lowered {
        self.spend()?;
        match (ty.shape(), place) {
            (None, _) => self.access(place, ty, &|it, place| it.load_scalar(ty, place)),
            (Some(Shape::Ref), _) => Ok(place.target().reference()),
            (Some(Shape::Iter), _) => Ok(place.clone()),
            (Some(Shape::Atomic), _) => self
                .unsupported("an `Atomic` stays where it is: take a reference, or call `load()`"),
            (Some(Shape::Slice), _) => self.mistake("a slice is not a value"),
            (Some(Shape::Array), Node::Run { .. }) if place.is_frozen() => Ok(place.clone()),
            (Some(Shape::Array), _) if self.scalars(ty)? > SMALL && !self.refers(ty)? => {
                self.frozen_copy(ty, place, "")
            }
            _ => self.each_part(ty, |it, nth, ty| it.load(ty, &place.part(nth))),
        }
    }

    fn load_scalar(&mut self, ty: &Ty, place: &Node) -> Lowered {
        Ok(Node::Value(match place {
            Node::Value(value) => *value,
            Node::Var(var) => self.ir.get(*var),
            Node::Cell(cell) => self.load_cell(cell),
            _ => return self.zero(ty),
        }))
    }

    pub(super) fn load_cell(&mut self, cell: &Cell) -> Value {
        let index = self.address(cell);
        let memory = self.ir.kernel.memory(cell.memory);
        if let (Space::Table(table), Some(index)) = (&memory.space, index.as_int())
            && let Some(&bits) = table.get(index as usize)
        {
            return Value::Const(crate::ir::Const { ty: memory.ty, bits });
        }
        self.ir.emit(memory.ty, Expr::Load(cell.memory, index))
    }

    /// Writes a place, with a value or with what another place holds.
    pub(super) fn store(&mut self, ty: &Ty, place: &Node, source: &Node) -> Lowered {
        self.spend()?;
        match (ty.shape(), ty.length()) {
            (None, _) => {
                let value = self.load(ty, source).and_then(|node| self.scalar_of(&node))?;
                self.access(place, &Ty::unit(), &|it, place| it.store_scalar(place, value))?;
            }
            (Some(Shape::Ref | Shape::Iter), _) => {
                return self.unsupported(
                    "in a kernel, a variable keeps the reference or iterator that it starts with: \
                     write `let s = if .. { a } else { b };`, or change an index instead",
                );
            }
            (Some(Shape::Atomic | Shape::Slice), _) => {
                return self.unsupported("an `Atomic` stays where it is: call `store(..)`");
            }
            (Some(Shape::Array), Some(len))
                if !matches!(source, Node::Parts(_)) && self.scalars(ty)? > SMALL =>
            {
                let (label, index) = (self.ir.label(), self.ir.value(Type::U32));
                let (to, from) = (place.element(index), source.element(index));
                let (body, _) = self.nested(|it| it.store(&ty.parts()[0], &to, &from))?;
                self.ir.push(Stmt::For { label, index, count: Value::u32(len), body });
            }
            _ => {
                _ = self.each_part(ty, |it, nth, ty| {
                    it.store(ty, &place.part(nth), &source.part(nth))
                })?
            }
        }
        Ok(Node::UNIT)
    }

    pub(super) fn store_scalar(&mut self, place: &Node, value: Value) -> Lowered {
        match place {
            Node::Var(var) => self.ir.set(*var, value),
            Node::Cell(cell) if !cell.frozen => {
                let index = self.address(cell);
                self.ir.push(Stmt::Store(cell.memory, index, value));
            }
            _ => return self.mistake("this is not mutable: bind it with `let mut` first"),
        }
        Ok(Node::UNIT)
    }

    /// Makes one node for each field or element of `ty`.
    pub(super) fn each_part(
        &mut self,
        ty: &Ty,
        mut make: impl FnMut(&mut Self, usize, &Ty) -> Lowered,
    ) -> Lowered {
        let parts: Lowered<_> = match ty.length() {
            Some(len) => (0..len as usize).map(|nth| make(self, nth, &ty.parts()[0])).collect(),
            None => {
                let fields = self.program.fields(ty)?;
                fields.iter().enumerate().map(|(nth, (_, ty))| make(self, nth, ty)).collect()
            }
        };
        parts.map(Node::Parts)
    }

    pub(super) fn scalar_of(&self, node: &Node) -> Lowered<Value> {
        match node {
            Node::Value(value) => Ok(*value),
            _ => self.mistake("expected a number or a `bool`"),
        }
    }
}
