//! Layers in int8, with TensorFlow Lite's quantisation. They share their kernels with `conv`.

mod convert;
pub(crate) mod multiplier;
mod options;

pub use convert::{dequantise, quantise};
pub use multiplier::multipliers::Multiplier;
pub use options::{Quantisation, Rounding};

use crate::conv::layer::Layer;
use crate::conv::window::geometry::Geometry;
use crate::conv::window::require_plain;
use crate::conv::{convolve, depthwise};
use crate::layout::mismatch;
use crate::{Layout, MAX_RANK, Target, Tensor, TensorMut, Window2d};
use kernlet_kernel::Error;

/// `c = a * b`, for inputs `a` of shape `[.., k]`, weights `b` of `[k, n]` and `c` of `[.., n]`. A
/// column of `c` is an output channel.
///
/// A fully connected layer keeps its weights as `[n, k]`: pass them `.transposed()`, and they are
/// read where they are. With any other strides they are first copied to a temporary.
///
/// # Errors
/// As for [`conv2d_i8`], or [`Error::OutOfMemory`] if there is no room for that copy.
pub fn matmul_i8<'a>(
    on: &impl Target,
    a: impl Into<Tensor<'a, i8>>,
    b: impl Into<Tensor<'a, i8>>,
    quantisation: Quantisation<'a>,
    c: impl Into<TensorMut<'a, i8>>,
) -> Result<(), Error> {
    let (a, b) = (a.into(), b.into());
    let (rows, k, n) = match (a.shape(), b.shape()) {
        ([rows @ .., k], &[depth, n]) if *k == depth => (rows, depth, n),
        (a, b) => return Err(mismatch("matmul_i8: `a` must be [.., k], and `b` [k, n]", a, b)),
    };
    let mut shape = [n; MAX_RANK];
    shape.iter_mut().zip(rows).for_each(|(to, &size)| *to = size);
    let rule = "matmul_i8: `c` must have the shape of the product";
    let c = c.into().expect(&shape[..a.rank().min(MAX_RANK)], rule)?;
    let geometry = Geometry::pointwise(rows.iter().product(), k, n);
    let mut layer = Layer::new(a, b.transposed(), geometry, k, c)?;
    require_plain(&Layout::flat(b.len()))?;
    quantisation.apply(&mut layer)?;
    if layer.filters.is_dense() || layer.y.is_empty() {
        return convolve(on, &mut layer);
    }
    let (mut copy, (_, [.., down, across])) = (on.temporary::<i8>(b.len())?, b.four_axes());
    on.run(kernels::columns(b.data(), k, down, across, &mut copy), [k, n])?;
    let mut layer = Layer { filters: Tensor::from(&copy), ..layer };
    convolve(on, &mut layer)
}

/// [`conv2d`](crate::conv2d) in int8. Padding stands for the input's zero point.
///
/// # Errors
/// As for `conv2d`. Also [`Error::Argument`] for a multiplier or a clamp that is out of range, or a
/// depth at which a sum could overflow. A channel's own multiplier that is out of range, or a bias
/// that makes a sum overflow, is an [`Error::Fault`].
pub fn conv2d_i8<'a>(
    on: &impl Target,
    x: impl Into<Tensor<'a, i8>>,
    filters: impl Into<Tensor<'a, i8>>,
    window: Window2d,
    quantisation: Quantisation<'a>,
    y: impl Into<TensorMut<'a, i8>>,
) -> Result<(), Error> {
    let mut layer = Layer::full(x.into(), filters.into(), window, y.into())?;
    quantisation.apply(&mut layer)?;
    convolve(on, &mut layer)
}

/// [`depthwise_conv2d`](crate::depthwise_conv2d) in int8.
///
/// # Errors
/// As for [`conv2d_i8`].
pub fn depthwise_conv2d_i8<'a>(
    on: &impl Target,
    x: impl Into<Tensor<'a, i8>>,
    filters: impl Into<Tensor<'a, i8>>,
    window: Window2d,
    quantisation: Quantisation<'a>,
    y: impl Into<TensorMut<'a, i8>>,
) -> Result<(), Error> {
    let mut layer = Layer::depthwise(x.into(), filters.into(), window, y.into())?;
    quantisation.apply(&mut layer)?;
    depthwise::run(on, &mut layer)
}

#[kernlet_kernel::kernels]
mod kernels {
    use kernlet_kernel::lang::*;

    /// Makes each column of `b`, which has `depth` rows and these strides, a row of the copy.
    #[kernel(lazy, sealed)]
    pub fn columns(b: &[i8], depth: usize, down: usize, across: usize, copy: &mut [i8]) {
        let id = global_id();
        if id.x < depth {
            copy[id.y * depth + id.x] = b[id.x * down + id.y * across];
        }
    }
}
