//! The language's types, and their inference by unification.

use crate::ir::Type;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Scalar(Type),
    /// `usize` or `isize`, which have 32 bits and yet are types of their own.
    Size(Type),
    /// The value of a const parameter, or the length of an array or a vector.
    Const(i128),
    /// A type that [`Inference`] has yet to find, or has found.
    Var(usize),
    Built(Shape, Rc<[Ty]>),
}

/// How a type is built from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Tuple,
    /// From an element and a length.
    Array,
    /// From an element and a length.
    Vector,
    /// From a column, which is a vector, and how many there are.
    Matrix,
    Slice,
    /// `&` and `&mut` alike: rustc tells them apart.
    Ref,
    Atomic,
    /// The struct with this number, from its generic arguments.
    Struct(usize),
    Range(End),
    /// Any iterator, from its item.
    Iter,
}

/// How a range ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Excluded,
    Included,
    Open,
}

impl Ty {
    pub const BOOL: Self = Self::Scalar(Type::Bool);
    pub const USIZE: Self = Self::Size(Type::U32);

    pub fn new(shape: Shape, parts: impl Into<Rc<[Ty]>>) -> Self {
        Self::Built(shape, parts.into())
    }

    pub fn unit() -> Self {
        Self::new(Shape::Tuple, [])
    }

    pub fn reference(self) -> Self {
        Self::new(Shape::Ref, [self])
    }

    pub fn primitive(name: &str) -> Option<Self> {
        use Type::*;
        let scalars = [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64];
        match name {
            "usize" => Some(Self::USIZE),
            "isize" => Some(Self::Size(I32)),
            _ => scalars.into_iter().find(|ty| ty.name() == name).map(Self::Scalar),
        }
    }

    pub fn scalar(&self) -> Option<Type> {
        match *self {
            Self::Scalar(ty) | Self::Size(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn shape(&self) -> Option<Shape> {
        match *self {
            Self::Built(shape, _) => Some(shape),
            _ => None,
        }
    }

    /// The types that it is built from.
    pub fn parts(&self) -> &[Ty] {
        match self {
            Self::Built(_, parts) => parts,
            _ => &[],
        }
    }

    /// The first of its parts, if it has this shape.
    pub fn inside(&self, shape: Shape) -> Option<&Ty> {
        self.parts().first().filter(|_| self.shape() == Some(shape))
    }

    /// The element of an array, a vector or a slice, or the column of a matrix.
    pub fn element(&self) -> Option<&Ty> {
        let shapes = [Shape::Array, Shape::Vector, Shape::Matrix, Shape::Slice];
        shapes.into_iter().find_map(|shape| self.inside(shape))
    }

    /// The length of an array, a vector or a matrix, once it is known.
    pub fn length(&self) -> Option<u32> {
        match (self.shape()?, self.parts()) {
            (Shape::Array | Shape::Vector | Shape::Matrix, [_, Self::Const(len)]) => {
                u32::try_from(*len).ok()
            }
            _ => None,
        }
    }
}

/// What a type is known to be, short of which type it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Any,
    Integer,
    Float,
}

/// The state of every [`Ty::Var`].
#[derive(Default)]
pub struct Inference {
    vars: Vec<(Class, Option<Ty>)>,
    /// The variables that have been bound, in order, so that a trial can be undone.
    trail: Vec<usize>,
}

impl Inference {
    pub fn fresh(&mut self, class: Class) -> Ty {
        self.vars.push((class, None));
        Ty::Var(self.vars.len() - 1)
    }

    /// `ty`, with its outermost variable replaced if that is known.
    pub fn shallow(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Var(var) = ty
            && let Some(bound) = &self.vars[*var].1
        {
            ty = bound;
        }
        ty.clone()
    }

    /// `ty` with no variables. Those still unknown fall back as they do in Rust.
    pub fn concrete(&self, ty: &Ty) -> Ty {
        match self.shallow(ty) {
            Ty::Var(var) => match self.vars[var].0 {
                Class::Any => Ty::unit(),
                Class::Integer => Ty::Scalar(Type::I32),
                Class::Float => Ty::Scalar(Type::F64),
            },
            Ty::Built(shape, parts) => {
                Ty::Built(shape, parts.iter().map(|part| self.concrete(part)).collect())
            }
            known => known,
        }
    }

    pub fn class(&self, ty: &Ty) -> Class {
        match self.shallow(ty) {
            Ty::Var(var) => self.vars[var].0,
            Ty::Scalar(ty) if ty.is_float() => Class::Float,
            Ty::Scalar(ty) | Ty::Size(ty) if ty.is_int() => Class::Integer,
            _ => Class::Any,
        }
    }

    /// Whether nothing at all is known about `ty`.
    pub fn is_unknown(&self, ty: &Ty) -> bool {
        matches!(self.shallow(ty), Ty::Var(_)) && self.class(ty) == Class::Any
    }

    /// Makes two types the same, if they can be.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        match (self.shallow(a), self.shallow(b)) {
            (Ty::Var(a), Ty::Var(b)) if a == b => true,
            (Ty::Var(var), ty) | (ty, Ty::Var(var)) if self.accepts(var, &ty) => {
                self.vars[var].1 = Some(ty);
                self.trail.push(var);
                true
            }
            (Ty::Built(a, these), Ty::Built(b, those)) => {
                (a, these.len()) == (b, those.len())
                    && these.iter().zip(those.iter()).all(|(a, b)| self.unify(a, b))
            }
            (a, b) => a == b,
        }
    }

    fn accepts(&self, var: usize, ty: &Ty) -> bool {
        let class = self.vars[var].0;
        (class == Class::Any || class == self.class(ty)) && !self.occurs(var, ty)
    }

    fn occurs(&self, var: usize, ty: &Ty) -> bool {
        let ty = self.shallow(ty);
        ty == Ty::Var(var) || ty.parts().iter().any(|part| self.occurs(var, part))
    }

    /// A point that [`undo`](Self::undo) can go back to.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for var in self.trail.drain(mark..) {
            self.vars[var].1 = None;
        }
    }
}
