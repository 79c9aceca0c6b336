//! Products of matrices.

mod cpu;
mod gpu;
mod product;

pub use product::{Factor, Fused};

use crate::target::is;
use crate::{Target, Tensor, TensorMut};
use kernlet_kernel::Error;
use product::Product;

/// `c = a * b`, for `a` of shape `[.., m, k]`, `b` of `[.., k, n]` and `c` of `[.., m, n]`. The axes
/// in front are batches, and those of `a` and `b` broadcast. Each may have any strides.
///
/// # Errors
/// [`Error::Shape`] if the shapes do not go together.
#[inline]
pub fn matmul<'a, T: Factor>(
    on: &impl Target,
    a: impl Into<Tensor<'a, T>>,
    b: impl Into<Tensor<'a, T>>,
    c: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    matmul_with(on, a, b, Fused::new(), c)
}

/// `c = activation(scale * a * b + bias)`, and otherwise as [`matmul`].
///
/// # Errors
/// [`Error::Shape`] if the shapes do not go together.
#[inline]
pub fn matmul_with<'a, T: Factor>(
    on: &impl Target,
    a: impl Into<Tensor<'a, T>>,
    b: impl Into<Tensor<'a, T>>,
    fused: Fused<'a, T::Sum>,
    c: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    multiply(on, Product::new(a.into(), b.into(), fused, c.into())?)
}

/// `y = a * x`, for `a` of shape `[.., m, k]`, `x` of `[.., k]` and `y` of `[.., m]`. The axes in
/// front are batches, and those of `a` and `x` broadcast. Each may have any strides.
///
/// # Errors
/// [`Error::Shape`] if the shapes do not go together.
#[inline]
pub fn matvec<'a, T: Factor>(
    on: &impl Target,
    a: impl Into<Tensor<'a, T>>,
    x: impl Into<Tensor<'a, T>>,
    y: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    matvec_with(on, a, x, Fused::new(), y)
}

/// `y = activation(scale * a * x + bias)`, and otherwise as [`matvec`].
///
/// # Errors
/// [`Error::Shape`] if the shapes do not go together.
#[inline]
pub fn matvec_with<'a, T: Factor>(
    on: &impl Target,
    a: impl Into<Tensor<'a, T>>,
    x: impl Into<Tensor<'a, T>>,
    fused: Fused<'a, T::Sum>,
    y: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    multiply(on, Product::of_vectors(a.into(), x.into(), fused, y.into())?)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn multiply<O: Target, T: Factor>(on: &O, product: Product<'_, T>) -> Result<(), Error> {
    if product.c.is_empty() {
        Ok(())
    } else if is!(on: O, Gpu) {
        gpu::multiply(on, product)
    } else {
        cpu::multiply(on, product)
    }
}
