//! What an elementwise operation can take as an input.

use super::walk::walks::{NUMBER, OUTPUT, TENSOR};
use crate::{Element, Layout, Tensor, TensorMut};
use kernlet_kernel::lang::f16;
use kernlet_kernel::{Input, Pod};

/// An input of an elementwise operation. It is made from a [`Tensor`], a `&` of a slice or a
/// buffer, a number, or [`InPlace`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Operand<'a, T> {
    /// Elements, which are broadcast.
    Tensor(Tensor<'a, T>),
    /// The same number everywhere.
    Number(T),
    /// What the output holds beforehand.
    InPlace,
}

/// As an input, it stands for what the output holds beforehand: `add(on, InPlace, &b, &mut y)`.
#[derive(Clone, Copy, Debug)]
pub struct InPlace;

impl<'a, T: Element> Operand<'a, T> {
    #[inline(always)]
    pub(super) fn kind(&self) -> u32 {
        match self {
            Self::Tensor(_) => TENSOR,
            Self::Number(_) => NUMBER,
            Self::InPlace => OUTPUT,
        }
    }

    #[inline(always)]
    pub(super) fn layout(&self) -> Option<&Layout> {
        if let Self::Tensor(tensor) = self { Some(tensor) } else { None }
    }

    /// A kernel's two arguments for it, of which it reads at most one.
    #[inline(always)]
    pub(super) fn arguments(self, y: &TensorMut<'a, T>) -> (Tensor<'a, T>, T) {
        match self {
            Self::Tensor(tensor) => (tensor, T::ZERO),
            Self::Number(number) => (y.nothing(), number),
            Self::InPlace => (y.nothing(), T::ZERO),
        }
    }
}

impl<'a, T: Pod, C: Input<T> + ?Sized> From<&'a C> for Operand<'a, T> {
    #[inline(always)]
    fn from(elements: &'a C) -> Self {
        Self::Tensor(elements.into())
    }
}

impl<'a, T> From<Tensor<'a, T>> for Operand<'a, T> {
    #[inline(always)]
    fn from(tensor: Tensor<'a, T>) -> Self {
        Self::Tensor(tensor)
    }
}

impl<T> From<InPlace> for Operand<'_, T> {
    #[inline(always)]
    fn from(_: InPlace) -> Self {
        Self::InPlace
    }
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl From<$ty> for Operand<'_, $ty> {
            #[inline(always)]
            fn from(number: $ty) -> Self {
                Self::Number(number)
            }
        }
    )*};
}

numbers!(u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64);
