//! Convolution and pooling over images, in TensorFlow Lite's layouts.

pub(crate) mod depthwise;
mod direct;
mod dots;
pub(crate) mod ending;
mod gpu;
pub(crate) mod layer;
mod pool;
mod tiles;
pub(crate) mod window;

pub use layer::Feature;
pub use pool::{average_pool2d, max_pool2d};
pub use window::{Padding, Window2d};

use crate::target::is;
use crate::{Activation, Fused, Target, Tensor, TensorMut, Variants};
use kernlet_kernel::Error;
use layer::Layer;

/// Slides `filters` of shape `[outputs, height, width, channels]` over `x` of shape
/// `[images, height, width, channels]`, and gives `y` of `[images, height, width, outputs]`.
/// Padding stands for zeros. A bias in `fused` has the shape `[outputs]`.
///
/// # Errors
/// [`Error::Shape`] if the shapes do not go together, [`Error::Strides`] if a tensor is not dense,
/// or [`Error::Argument`] for a bad window.
#[inline]
pub fn conv2d<'a>(
    on: &impl Target,
    x: impl Into<Tensor<'a, f32>>,
    filters: impl Into<Tensor<'a, f32>>,
    window: Window2d,
    fused: Fused<'a, f32>,
    y: impl Into<TensorMut<'a, f32>>,
) -> Result<(), Error> {
    fuse(on, Layer::full(x.into(), filters.into(), window, y.into())?, fused, convolve)
}

/// Like [`conv2d`], with `filters` of shape `[1, height, width, channels * multiplier]`. Output
/// channel `c` sees only input channel `c / multiplier`.
///
/// # Errors
/// As for [`conv2d`].
#[inline]
pub fn depthwise_conv2d<'a>(
    on: &impl Target,
    x: impl Into<Tensor<'a, f32>>,
    filters: impl Into<Tensor<'a, f32>>,
    window: Window2d,
    fused: Fused<'a, f32>,
    y: impl Into<TensorMut<'a, f32>>,
) -> Result<(), Error> {
    fuse(on, Layer::depthwise(x.into(), filters.into(), window, y.into())?, fused, depthwise::run)
}

/// An activation that is no clamp has a pass of its own, which keeps the other kernels small.
fn fuse<'a, O: Target>(
    on: &O,
    mut layer: Layer<'a, f32>,
    Fused { scale, bias, activation, .. }: Fused<'a, f32>,
    run: impl FnOnce(&O, &mut Layer<'a, f32>) -> Result<(), Error>,
) -> Result<(), Error> {
    layer.set_bias(bias)?;
    layer.ending.scale = scale;
    match activation {
        Activation::Identity => {}
        Activation::Relu => layer.ending.limits.0 = 0.0,
        Activation::Relu6 => layer.ending.limits = (0.0, 6.0),
        _ => {
            let len = layer.y.len();
            run(on, &mut layer)?;
            return on.run(kernels::activate_layer(activation as u32, layer.y.data_mut()), len);
        }
    }
    run(on, &mut layer)
}

/// Runs a layer whose filters span every input channel.
pub(crate) fn convolve<O: Target, T: Feature>(
    on: &O,
    layer: &mut Layer<'_, T>,
) -> Result<(), Error> {
    if layer.y.is_empty() {
        return Ok(());
    }
    if is!(on: O, Simd | Gpu) {
        let variants =
            const { Variants::new("conv2d", &["dots", "tiles", "gpu_tiles"]).within::<T>(1e-4) };
        let shape = [layer.geometry.pixels(), layer.depth, layer.geometry.outputs];
        let outcome = on.choose(&variants, &shape, |variant, on| match variant {
            0 => dots::run(on, layer),
            1 if is!(on: O, Simd) => tiles::run(on, layer),
            2 if is!(on: O, Gpu) => gpu::run(on, layer),
            _ => Err(Error::Unfit),
        });
        // On lanes the direct form is a last resort, and too slow to be worth a trial.
        if is!(on: O, Gpu) || !matches!(outcome, Err(Error::Unfit | Error::OutOfMemory { .. })) {
            return outcome;
        }
    }
    direct::run(on, layer)
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::activation::activations::activate;
    use kernlet_kernel::lang::*;

    #[kernel(lazy, sealed)]
    pub fn activate_layer(code: u32, y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = activate(y[i], code);
        }
    }
}
