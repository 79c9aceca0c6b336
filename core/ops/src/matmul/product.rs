//! The arguments of a product, checked.

use crate::layout::mismatch;
use crate::{Activation, Element, MAX_RANK, Summand, Tensor, TensorMut};
use kernlet_kernel::lang::{Float, f16};
use kernlet_kernel::{Cost, Error};

/// A type whose matrices can be multiplied: `f16`, `f32` or `f64`. A product has the type of its
/// [sums](Summand::Sum).
pub trait Factor: Summand<Sum: Float> + Float {}

impl Factor for f16 {}
impl Factor for f32 {}
impl Factor for f64 {}

/// What is done to a product before it is stored: `activation(scale * product + bias)`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Fused<'a, T> {
    pub(crate) scale: T,
    pub(crate) bias: Option<Tensor<'a, T>>,
    pub(crate) activation: Activation,
}

impl<'a, T: Element> Fused<'a, T> {
    /// Nothing is done.
    #[inline]
    pub const fn new() -> Self {
        Self { scale: T::ONE, bias: None, activation: Activation::Identity }
    }

    /// Multiplies by `scale`.
    #[inline]
    pub fn scale(self, scale: T) -> Self {
        Self { scale, ..self }
    }

    /// Adds `bias`, which must broadcast to the result's shape.
    #[inline]
    pub fn bias(self, bias: impl Into<Tensor<'a, T>>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// Applies `activation`.
    #[inline]
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    #[inline]
    fn bias_strides(&self, shape: &[usize], rule: &'static str) -> Result<[usize; 4], Error> {
        let Some(bias) = &self.bias else { return Ok([0; 4]) };
        Ok(bias.broadcast_or(shape, rule)?.four_axes().1)
    }
}

impl<T: Element> Default for Fused<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Tensors whose shapes go together, and their strides along the two axes of batches, the rows and
/// the columns. A stride is 0 along an axis that is broadcast.
pub(super) struct Product<'a, T: Factor> {
    pub(super) a: Tensor<'a, T>,
    pub(super) b: Tensor<'a, T>,
    pub(super) c: TensorMut<'a, T::Sum>,
    pub(super) fused: Fused<'a, T::Sum>,
    pub(super) batches: [usize; 2],
    pub(super) m: usize,
    pub(super) n: usize,
    pub(super) k: usize,
    pub(super) a_strides: [usize; MAX_RANK],
    pub(super) b_strides: [usize; MAX_RANK],
    pub(super) c_strides: [usize; MAX_RANK],
    pub(super) bias_strides: [usize; MAX_RANK],
}

impl<'a, T: Factor> Product<'a, T> {
    // Inlined, a small product is spared several copies of these large values.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(
        a: Tensor<'a, T>,
        b: Tensor<'a, T>,
        fused: Fused<'a, T::Sum>,
        c: TensorMut<'a, T::Sum>,
    ) -> Result<Self, Error> {
        let refusal = |rule| Err(mismatch(rule, a.shape(), b.shape()));
        let (&[.., m, k], &[.., rows, n]) = (a.shape(), b.shape()) else {
            return refusal("matmul: `a` and `b` must each have at least two axes");
        };
        if rows != k {
            return refusal("matmul: `a` must have as many columns as `b` has rows");
        }
        let ((left, a_strides), (right, b_strides)) = (a.four_axes(), b.four_axes());
        let Some(batches @ [outer, inner]) = together([left[0], left[1]], [right[0], right[1]])
        else {
            return refusal("matmul: the batches of `a` and `b` must broadcast together");
        };
        let shape = &[outer, inner, m, n][MAX_RANK - a.rank().max(b.rank()).min(MAX_RANK)..];
        let c = c.expect(shape, "matmul: `c` must have the shape of the product")?;
        let rule = "matmul: the bias must broadcast to the shape of the product";
        let (c_strides, bias_strides) = (c.four_axes().1, fused.bias_strides(shape, rule)?);
        Ok(Self { a, b, c, fused, batches, m, n, k, a_strides, b_strides, c_strides, bias_strides })
    }

    /// The product of matrices and vectors, which are taken as matrices of one column. Only the
    /// strides say so: the tensors keep their shapes.
    #[inline]
    pub(super) fn of_vectors(
        a: Tensor<'a, T>,
        x: Tensor<'a, T>,
        fused: Fused<'a, T::Sum>,
        y: TensorMut<'a, T::Sum>,
    ) -> Result<Self, Error> {
        let refusal = |rule| Err(mismatch(rule, a.shape(), x.shape()));
        let (&[.., m, k], &[.., len], ..MAX_RANK) = (a.shape(), x.shape(), x.rank()) else {
            return refusal("matvec: `a` must have at least two axes, and `x` one to three");
        };
        if len != k {
            return refusal("matvec: `a` must have as many columns as `x` has elements");
        }
        let ((left, a_strides), (right, x_strides)) = (a.four_axes(), x.four_axes());
        let Some(batches @ [outer, inner]) = together([left[0], left[1]], [right[1], right[2]])
        else {
            return refusal("matvec: the batches of `a` and `x` must broadcast together");
        };
        let shape = &[outer, inner, m][MAX_RANK - a.rank().max(x.rank() + 1).min(MAX_RANK)..];
        let c = y.expect(shape, "matvec: `y` must have the shape of the product")?;
        let rule = "matvec: the bias must broadcast to the shape of the product";
        let [b_strides, c_strides, bias_strides] =
            [x_strides, c.four_axes().1, fused.bias_strides(shape, rule)?]
                .map(|[_, outer, inner, along]| [outer, inner, along, 0]);
        let (b, n) = (x, 1);
        Ok(Self { a, b, c, fused, batches, m, n, k, a_strides, b_strides, c_strides, bias_strides })
    }

    pub(super) fn cost(&self) -> Cost {
        use crate::element::Sealed;
        // Broadcasting allows any `k`. One that wraps these is refused at the launch.
        let operations = (2 * self.c.len() as u64).wrapping_mul(self.k as u64);
        let factors = (self.a.len() as u64).wrapping_add(self.b.len() as u64);
        let read = factors.wrapping_mul(size_of::<T>() as u64);
        let written = self.c.len() as u64 * size_of::<T::Sum>() as u64;
        Cost::new(operations, <T::Sum>::COUNTED_AS, read.wrapping_add(written))
    }
}

/// The batches that both of these broadcast to.
#[inline]
fn together(left: [usize; 2], right: [usize; 2]) -> Option<[usize; 2]> {
    let along = |axis: usize| match (left[axis], right[axis]) {
        (1, size) | (size, 1) => Some(size),
        (one, other) => (one == other).then_some(one),
    };
    Some([along(0)?, along(1)?])
}
