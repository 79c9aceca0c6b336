//! A shader's types, and where its variables are.

use super::{Importer, Term, vector};
use crate::front::lower::Lowered;
use crate::front::lower::node::{Cell, Node};
use crate::front::lower::storage::Storage;
use crate::front::types::{Shape, Ty};
use crate::front::wgsl::interface::{self, Binding, Slice, padded};
use crate::front::wgsl::scalar_type;
use crate::front::wgsl::usage::Globals;
use crate::ir::{Binary, Buffer, Expr, MAX_BUFFERS, Memory, Space, Type, Value};
use naga::{AddressSpace, ArraySize, Expression, Function, Handle, LocalVariable, TypeInner};

/// Where a part of a buffer is, in bytes.
#[derive(Clone)]
struct Position<'a> {
    buffer: u32,
    /// What reports call it.
    name: &'a str,
    offset: u32,
    /// The step for each array around it, outermost first.
    strides: Vec<u32>,
}

impl Position<'_> {
    fn repeating(&self, stride: u32) -> Self {
        Self { strides: [&self.strides[..], &[stride]].concat(), ..self.clone() }
    }

    fn run(&self, first: Node, len: Value) -> Node {
        Node::Run { first: first.into(), len, name: self.name.into() }
    }
}

impl<'a> Importer<'a> {
    /// The language's type for one of naga's. That of a pointer is what it points to.
    pub(super) fn ty(&mut self, ty: Handle<naga::Type>) -> Lowered<Ty> {
        let scalar = |scalar| Ty::Scalar(scalar_type(scalar));
        Ok(match self.shader.module.types[ty].inner {
            TypeInner::Scalar(it) => scalar(it),
            TypeInner::Atomic(it) if it.width == 4 => Ty::new(Shape::Atomic, [scalar(it)]),
            TypeInner::Atomic(_) => return self.refuse("kernels have no 64-bit `atomic`"),
            TypeInner::Vector { size, scalar: it } => vector(scalar(it), size.into()),
            TypeInner::Matrix { columns, rows, scalar: it } => {
                vector(vector(scalar(it), rows.into()), columns.into())
            }
            TypeInner::Pointer { base, .. } => self.ty(base)?,
            TypeInner::Array { base, size, .. } => match self.array_length(size)? {
                Some(len) => Ty::new(Shape::Array, [self.ty(base)?, Ty::Const(len.into())]),
                None => Ty::new(Shape::Slice, [self.ty(base)?]),
            },
            TypeInner::Struct { ref members, .. } => {
                let fields = members.iter().map(|member| self.ty(member.ty));
                Ty::new(Shape::Tuple, fields.collect::<Lowered<Vec<_>>>()?)
            }
            _ => Ty::unit(),
        })
    }

    fn array_length(&mut self, size: ArraySize) -> Lowered<Option<u32>> {
        match size {
            ArraySize::Constant(len) => Ok(Some(len.get())),
            ArraySize::Dynamic => Ok(None),
            ArraySize::Pending(handle) => {
                let term = self.compute(&Expression::Override(handle))?;
                self.size(&term).map(Some)
            }
        }
    }

    /// Makes the variables at module scope that an entry point names.
    pub(super) fn declare_globals(
        &mut self,
        entry: &Function,
        bindings: &[Binding],
    ) -> Lowered<()> {
        let module = &self.shader.module;
        for binding in bindings {
            self.at(module.global_variables.get_span(binding.global));
            let ty = self.ty(binding.ty)?;
            let node = match binding.slice {
                Some(slice) => self.buffer(binding, slice)?,
                None => {
                    let value = self.passed(binding.ty, false)?;
                    self.rust.hold(&ty, value, false, &binding.name)?
                }
            };
            self.globals.insert(binding.global, Term::variable(ty, node, &binding.name));
        }
        let Globals { named, changed } = Globals::of(module, entry);
        for handle in named {
            let global = &module.global_variables[handle];
            let name = global.name.as_deref().unwrap_or_default();
            self.at(module.global_variables.get_span(handle));
            let term = match global.space {
                AddressSpace::WorkGroup => {
                    let ty = self.ty(global.ty)?;
                    let node = self.rust.allocate(&ty, Storage::Group, name)?;
                    Term::variable(ty, node, name)
                }
                AddressSpace::Private => {
                    let first = global.init.map(|it| self.global_expression(it)).transpose()?;
                    self.private(global.ty, first, changed.contains(&handle), name)?
                }
                _ => Term::opaque(),
            };
            self.globals.entry(handle).or_insert(term);
        }
        Ok(())
    }

    /// A variable of the current function. It is made where it is first met, so that it need not
    /// be kept across the barriers before that.
    pub(super) fn local(&mut self, handle: Handle<LocalVariable>) -> Lowered<Term> {
        if let Some(known) = self.frame.locals.get(&handle) {
            return Ok(known.clone());
        }
        let local = &self.frame.function.expect("a local is in a function").local_variables[handle];
        let (name, changes) = (local.name.as_deref(), self.frame.changed_locals.contains(&handle));
        self.rust.ir.open();
        let first = local.init.map(|it| self.detached(self.frame.expressions, it)).transpose()?;
        let term = self.private(local.ty, first, changes, name.unwrap_or_default())?;
        self.frame.preamble.extend(self.rust.ir.close());
        self.frame.locals.insert(handle, term.clone());
        Ok(term)
    }

    /// One that nothing `changes` is a constant, so a table in a `var` is not copied for each unit.
    fn private(
        &mut self,
        ty: Handle<naga::Type>,
        first: Option<Term>,
        changes: bool,
        name: &str,
    ) -> Lowered<Term> {
        let ty = self.ty(ty)?;
        let first = first.map_or_else(|| self.rust.zero(&ty), |term| Ok(term.node))?;
        let node = self.rust.hold(&ty, first, changes, name)?;
        Ok(Term::variable(ty, node, name))
    }

    /// Reads an argument that is passed by value, in the form that its Rust type has.
    fn passed(&mut self, ty: Handle<naga::Type>, is_element: bool) -> Lowered {
        let module = &self.shader.module;
        let mut column = |scalar, size: naga::VectorSize, is_padded: bool| {
            let room = if is_padded { padded(size) } else { size.into() };
            let all = self.rust.words(&vector(Ty::Scalar(scalar_type(scalar)), room))?;
            Ok(Node::Parts((0..size as usize).map(|nth| all.part(nth)).collect()))
        };
        let parts: Lowered<Vec<Node>> = match module.types[ty].inner {
            TypeInner::Vector { size, scalar } => return column(scalar, size, is_element),
            TypeInner::Matrix { columns, rows, scalar } => {
                (0..columns as u32).map(|_| column(scalar, rows, true)).collect()
            }
            TypeInner::Array { base, size: ArraySize::Constant(len), .. } => {
                (0..len.get()).map(|_| self.passed(base, true)).collect()
            }
            TypeInner::Struct { ref members, .. } => {
                members.iter().map(|member| self.passed(member.ty, false)).collect()
            }
            TypeInner::Scalar(scalar) => return self.rust.words(&Ty::Scalar(scalar_type(scalar))),
            _ => return self.refuse("this type cannot be in a uniform or an immediate"),
        };
        parts.map(Node::Parts)
    }

    fn buffer(&mut self, binding: &Binding, slice: Slice) -> Lowered {
        let (buffers, name) = (&mut self.rust.ir.kernel.buffers, &binding.name);
        if buffers.len() == MAX_BUFFERS {
            return self.refuse(format!("a kernel takes up to {MAX_BUFFERS} buffers"));
        }
        let Slice { size: element_size, min_len, writable, .. } = slice;
        let start = Position { buffer: buffers.len() as u32, name, offset: 0, strides: Vec::new() };
        buffers.push(Buffer { name: name.clone(), element_size, min_len, writable });
        Ok(self.overlay(binding.ty, &start)?.with_cells(|cell| cell.frozen = !writable))
    }

    /// The place of a `ty` in a buffer. Vectors and matrices are arrays there, as they are in
    /// memory, so that any index into them is arithmetic.
    fn overlay(&mut self, ty: Handle<naga::Type>, at: &Position) -> Lowered {
        let inner = &self.shader.module.types[ty].inner;
        let scalar = interface::scalar_of(inner).unwrap_or(Type::U32);
        let mut column = |size: naga::VectorSize, at: &Position| {
            at.run(self.cell(scalar, false, &at.repeating(scalar.size())), Value::u32(size.into()))
        };
        Ok(match *inner {
            TypeInner::Vector { size, .. } => column(size, at),
            TypeInner::Matrix { columns, rows, .. } => {
                let first = column(rows, &at.repeating(padded(rows) * scalar.size()));
                at.run(first, Value::u32(columns.into()))
            }
            TypeInner::Array { base, size, stride } => {
                let first = self.overlay(base, &at.repeating(stride))?;
                let fixed = self.array_length(size)?.map(Value::u32);
                at.run(first, fixed.unwrap_or_else(|| self.tail_length(at, stride)))
            }
            TypeInner::Struct { ref members, .. } => {
                let fields = members.iter().map(|member| {
                    let offset = at.offset + member.offset;
                    self.overlay(member.ty, &Position { offset, ..at.clone() })
                });
                Node::Parts(fields.collect::<Lowered<_>>()?)
            }
            _ => self.cell(scalar, matches!(inner, TypeInner::Atomic(_)), at),
        })
    }

    fn cell(&mut self, ty: Type, atomic: bool, at: &Position) -> Node {
        let (name, space) = (at.name.into(), Space::Buffer(at.buffer));
        let memory = self.rust.ir.view(Memory { name, ty, space, atomic });
        let strides = at.strides.iter().map(|stride| stride / ty.size()).collect();
        let offset = at.offset / ty.size();
        Node::Cell(Cell { memory, offset, terms: Vec::new(), strides, frozen: false })
    }

    /// How many elements fit between `at` and the end of its buffer. The count of bytes could
    /// overflow, so this counts in the largest unit that divides everything.
    fn tail_length(&mut self, at: &Position, stride: u32) -> Value {
        let ir = &mut self.rust.ir;
        let size = ir.kernel.buffers[at.buffer as usize].element_size;
        let len = ir.emit(Type::U32, Expr::Len(at.buffer));
        if (at.offset, stride) == (0, size) {
            return len;
        }
        let unit = 1 << (size | stride | at.offset).trailing_zeros();
        let all = ir.binary(Binary::Mul, len, Value::u32(size / unit));
        let tail = ir.binary(Binary::Sub, all, Value::u32(at.offset / unit));
        ir.binary(Binary::Div, tail, Value::u32(stride / unit))
    }
}
