//! Between real numbers and `i8`.

use crate::{Layout, Target, Tensor, TensorMut};
use kernlet_kernel::{Error, Pod};

/// `y = round(x / scale) + zero_point`, with halves away from zero, and saturating.
///
/// # Errors
/// [`Error::Shape`] if the shapes differ, [`Error::Strides`] if a tensor is not dense, or
/// [`Error::FloatArgument`] unless the scale is positive and normal. A NaN in `x` is an
/// [`Error::Fault`].
#[doc(alias = "quantize")]
pub fn quantise<'a>(
    on: &impl Target,
    x: impl Into<Tensor<'a, f32>>,
    scale: f32,
    zero_point: i8,
    y: impl Into<TensorMut<'a, i8>>,
) -> Result<(), Error> {
    let x = x.into();
    let mut y = checked(&x, scale, y.into())?;
    on.run(kernels::quantise(x.data(), scale, zero_point, y.data_mut()), x.len())
}

/// `y = (x - zero_point) * scale`.
///
/// # Errors
/// As for [`quantise`].
#[doc(alias = "dequantize")]
pub fn dequantise<'a>(
    on: &impl Target,
    x: impl Into<Tensor<'a, i8>>,
    scale: f32,
    zero_point: i8,
    y: impl Into<TensorMut<'a, f32>>,
) -> Result<(), Error> {
    let x = x.into();
    let mut y = checked(&x, scale, y.into())?;
    on.run(kernels::dequantise(x.data(), scale, zero_point, y.data_mut()), x.len())
}

fn checked<'a, T: Pod>(
    x: &Layout,
    scale: f32,
    y: TensorMut<'a, T>,
) -> Result<TensorMut<'a, T>, Error> {
    if !(f32::MIN_POSITIVE..=f32::MAX).contains(&scale) {
        let rule = "the scale of an int8 tensor must be a positive, normal number";
        return Err(Error::FloatArgument { rule });
    }
    let y = y.expect(x.shape(), "`y` must have the shape of the `x` that it is converted from")?;
    let rule = "a tensor that is converted to or from int8 must be in order and have no gaps";
    x.require_dense(rule).and(y.require_dense(rule)).map(|()| y)
}

#[kernlet_kernel::kernels]
mod kernels {
    use kernlet_kernel::lang::*;

    #[kernel(lazy, sealed)]
    pub fn quantise(x: &[f32], scale: f32, zero_point: i8, y: &mut [i8]) {
        let i = global_id().x;
        if i < y.len() {
            assert!(!x[i].is_nan(), "no integer stands for a NaN");
            let steps = ((x[i] / scale).round() as i32).clamp(-256, 256);
            y[i] = (steps + zero_point as i32).saturate_to::<i8>();
        }
    }

    #[kernel(lazy, sealed)]
    pub fn dequantise(x: &[i8], scale: f32, zero_point: i8, y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = (x[i] as i32 - zero_point as i32) as f32 * scale;
        }
    }
}
