//! Making room for variables, group memory and tables. Each scalar field gets a memory of its own.

use super::node::{Cell, Node};
use super::{Lowered, Lowerer};
use crate::front::types::{Shape, Ty};
use crate::ir::{Memory, Space, Type, Value};

/// The most scalars in one variable, table or piece of group memory.
const MAX_SCALARS: u64 = 1 << 22;

/// Which of the ways of [`Lowerer::allocate`] to take.
#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Private,
    Group,
    /// Constants: one for each element of the arrays around this point.
    Table(&'a [Node]),
}

impl Lowerer<'_> {
    /// How many scalars a `ty` has.
    pub(super) fn scalars(&mut self, ty: &Ty) -> Lowered<u64> {
        let count = match (ty.shape(), ty.length()) {
            (_, Some(len)) => u64::from(len) * self.scalars(&ty.parts()[0])?,
            (Some(Shape::Tuple | Shape::Struct(_) | Shape::Range(_)), _) => {
                let fields = self.program.fields(ty)?;
                fields.iter().map(|(_, ty)| self.scalars(ty)).sum::<Lowered<_>>()?
            }
            _ => 1,
        };
        if count.max(ty.length().unwrap_or(0).into()) > MAX_SCALARS {
            return self.unsupported(format!(
                "`{}` has over {MAX_SCALARS} numbers, the limit for one value: use a slice argument",
                self.program.show(ty)
            ));
        }
        Ok(count)
    }

    /// Whether a `ty` holds something that exists only at build time.
    pub(super) fn refers(&mut self, ty: &Ty) -> Lowered<bool> {
        Ok(self.program.holds(ty, &[Shape::Ref, Shape::Iter])?)
    }

    pub(super) fn allocate(&mut self, ty: &Ty, storage: Storage, name: &str) -> Lowered {
        self.scalars(ty)?;
        self.allocate_within(&[], ty, storage, name)
    }

    /// `lengths` are those of the arrays around `ty`, outermost first.
    fn allocate_within(
        &mut self,
        lengths: &[u32],
        ty: &Ty,
        storage: Storage,
        name: &str,
    ) -> Lowered {
        let within =
            |it: &mut Self, lengths: &[u32], ty: &Ty, parts: &dyn Fn(&Node) -> Vec<Node>| {
                let Storage::Table(nodes) = storage else {
                    return it.allocate_within(lengths, ty, storage, name);
                };
                let nodes: Vec<Node> = nodes.iter().flat_map(parts).collect();
                it.allocate_within(lengths, ty, Storage::Table(&nodes), name)
            };
        let atomic = ty.inside(Shape::Atomic);
        if atomic.is_some() && !matches!(storage, Storage::Group) {
            return self.unsupported("an `Atomic` lives in a slice argument or in `shared()`");
        }
        let Some(scalar) = atomic.unwrap_or(ty).scalar() else {
            return match (ty.shape(), ty.length()) {
                (Some(Shape::Array), Some(len)) => {
                    let elements =
                        |node: &Node| (0..len as usize).map(|nth| node.part(nth)).collect();
                    let first =
                        within(self, &[lengths, &[len]].concat(), &ty.parts()[0], &elements)?;
                    Ok(Node::Run { first: first.into(), len: Value::u32(len), name: name.into() })
                }
                (Some(Shape::Tuple | Shape::Struct(_) | Shape::Range(_)), _) | (_, Some(_)) => self
                    .each_part(ty, |it, nth, ty| {
                        within(it, lengths, ty, &|node| vec![node.part(nth)])
                    }),
                _ => {
                    self.unsupported("a reference cannot be kept in memory: keep an index instead")
                }
            };
        };
        if atomic.is_some() {
            self.require_atomic(ty)?;
        }
        let len = lengths.iter().fold(1, |total: u32, len| total.saturating_mul(*len)).max(1);
        let space = match storage {
            Storage::Private if lengths.is_empty() => return Ok(Node::Var(self.ir.var(scalar))),
            // Across a barrier, native code keeps the whole group's copies in one array.
            Storage::Private if len.checked_mul(self.ir.kernel.units()).is_none() => {
                return self.unsupported(format!(
                    "with a copy for each unit of the group, this array has over {} numbers: \
                     use a slice argument",
                    u32::MAX
                ));
            }
            Storage::Private => Space::Private(len),
            Storage::Group => Space::Group(len),
            Storage::Table(nodes) => {
                let bits =
                    |node: &Node| Ok(self.scalar_of(node)?.constant().map_or(0, |it| it.bits));
                let mut table = nodes.iter().map(bits).collect::<Lowered<Vec<_>>>()?;
                table.resize(len as usize, 0);
                Space::Table(table)
            }
        };
        let frozen = matches!(space, Space::Table(_));
        let name = if name.is_empty() { "array" } else { name }.into();
        let memory = Memory { name, ty: scalar, space, atomic: atomic.is_some() };
        let memory = if frozen { self.ir.view(memory) } else { self.ir.memory(memory) };
        if let Storage::Group = storage {
            self.ir.lengths(memory, lengths);
        }
        let stride = |nth: usize| lengths[nth + 1..].iter().fold(1, |a: u32, b| a.wrapping_mul(*b));
        let strides = (0..lengths.len()).map(stride).collect();
        Ok(Node::Cell(Cell { memory, offset: 0, terms: Vec::new(), strides, frozen }))
    }

    pub(super) fn require_atomic(&self, ty: &Ty) -> Lowered<()> {
        match ty.parts() {
            [Ty::Scalar(Type::U32 | Type::I32 | Type::F32)] => Ok(()),
            _ => self
                .unsupported("an `Atomic` holds a `u32`, an `i32` or an `f32`: use one of those"),
        }
    }

    /// A private copy of an array that nothing will write again.
    pub(super) fn frozen_copy(&mut self, ty: &Ty, source: &Node, name: &str) -> Lowered {
        let copy = self.allocate(ty, Storage::Private, name)?;
        self.store(ty, &copy, source)?;
        Ok(copy.with_cells(|cell| cell.frozen = true))
    }

    /// Turns a value into a place that lasts, and whose arrays can be indexed and sliced.
    pub(super) fn hold(&mut self, ty: &Ty, value: Node, mutable: bool, name: &str) -> Lowered {
        let refers = self.refers(ty)?;
        match (ty.shape(), value) {
            (Some(Shape::Ref | Shape::Iter), value) => Ok(value),
            (_, value) if mutable && !refers => {
                let place = self.allocate(ty, Storage::Private, name)?;
                self.store(ty, &place, &value)?;
                Ok(place)
            }
            (None, value) => Ok(value),
            (_, Node::Run { first, len, name: known }) => Ok(Node::Run {
                first,
                len,
                name: if name.is_empty() { known } else { name.into() },
            }),
            (Some(Shape::Array), value) if !refers => match is_constant(&value) {
                true => self.allocate(ty, Storage::Table(&[value]), name),
                false => self.frozen_copy(ty, &value, name),
            },
            (_, value) => {
                self.each_part(ty, |it, nth, ty| it.hold(ty, value.part(nth), mutable, name))
            }
        }
    }

    /// `[value; N]`, which takes no memory until it is mutable.
    pub(super) fn repeat(&mut self, ty: &Ty, value: Node) -> Lowered {
        self.scalars(ty)?;
        let first = self.hold(&ty.parts()[0], value, false, "")?;
        let first = first.with_cells(|cell| cell.strides.insert(0, 0)).into();
        Ok(Node::Run { first, len: Value::u32(ty.length().unwrap_or(0)), name: "".into() })
    }

    /// The value whose bits are all zero. A reference gets something harmless to refer to.
    pub(super) fn zero(&mut self, ty: &Ty) -> Lowered {
        match (ty.scalar(), ty.shape()) {
            (Some(scalar), _) => Ok(Node::Value(Value::zero(scalar))),
            (_, Some(Shape::Array)) => self.zero(&ty.parts()[0]).and_then(|it| self.repeat(ty, it)),
            // With no options, a choice reads as zero and ignores writes.
            (_, Some(Shape::Ref)) => Ok(Node::Choice(Value::u32(0), Vec::new()).reference()),
            _ => self.each_part(ty, |it, _, ty| it.zero(ty)),
        }
    }

    /// Every scalar of a place, with no memory behind them. References are followed.
    pub(super) fn unpack(&mut self, ty: &Ty, place: &Node) -> Lowered {
        match ty.shape() {
            None => self.load(ty, place),
            Some(Shape::Ref) => Ok(self.unpack(&ty.parts()[0], &place.target())?.reference()),
            Some(Shape::Slice) => self.sized(ty, place).and_then(|ty| self.unpack(&ty, place)),
            Some(Shape::Iter | Shape::Atomic) => self.unsupported("a constant cannot hold this"),
            _ => self.each_part(ty, |it, nth, ty| it.unpack(ty, &place.part(nth))),
        }
    }

    /// Brings what [`unpack`](Self::unpack) made of a constant into this kernel.
    pub(super) fn embed(&mut self, ty: &Ty, value: Node, name: &str) -> Lowered {
        match ty.shape() {
            Some(Shape::Ref) => Ok(self.embed(&ty.parts()[0], value.target(), name)?.reference()),
            Some(Shape::Slice) => {
                self.sized(ty, &value).and_then(|ty| self.embed(&ty, value, name))
            }
            _ if self.refers(ty)? => {
                self.each_part(ty, |it, nth, ty| it.embed(ty, value.part(nth), name))
            }
            _ => self.hold(ty, value, false, name),
        }
    }

    /// The array type that a slice of constant length has.
    fn sized(&mut self, slice: &Ty, place: &Node) -> Lowered<Ty> {
        match self.length(place).as_int() {
            Some(len) => Ok(Ty::new(Shape::Array, [slice.parts()[0].clone(), Ty::Const(len)])),
            None => self.unsupported("a kernel cannot tell this constant's length: use an array"),
        }
    }
}

fn is_constant(value: &Node) -> bool {
    match value {
        Node::Value(value) => value.constant().is_some(),
        Node::Parts(parts) => parts.iter().all(is_constant),
        Node::Run { first, .. } => is_constant(first),
        _ => false,
    }
}
