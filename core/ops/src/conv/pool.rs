//! The greatest or the mean of each window.

use super::layer::{Feature, expect_output};
use super::window::geometry::Axis;
use super::window::require_plain;
use crate::element::concrete;
use crate::layout::argument;
use crate::{Target, Tensor, TensorMut, Window2d};
use kernlet_kernel::Error;

/// The most `i8`s whose sum, with half their number, surely fits in an `i32`.
const MOST_AVERAGED: usize = 1 << 23;

/// The greatest element in each window of `size`, channel by channel, or NaN if there is one.
/// `x` and `y` are `[images, height, width, channels]`. Padding is not counted.
///
/// # Errors
/// [`Error::Shape`] if the shapes do not go together, [`Error::Strides`] if a tensor is not dense,
/// or [`Error::Argument`] for a bad window, or one that holds nothing but padding.
#[inline]
pub fn max_pool2d<'a, T: Feature>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    size: [usize; 2],
    window: Window2d,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    pool(on, x.into(), size, window, false, y.into())
}

/// The mean of each window, and otherwise as [`max_pool2d`]. For `i8`, halves round away from zero.
///
/// # Errors
/// As for [`max_pool2d`]. Also, a window of `i8` may hold at most 2^23 pixels of the image.
#[inline]
pub fn average_pool2d<'a, T: Feature>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    size: [usize; 2],
    window: Window2d,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    pool(on, x.into(), size, window, true, y.into())
}

fn pool<T: Feature>(
    on: &impl Target,
    x: Tensor<'_, T>,
    size: [usize; 2],
    window: Window2d,
    averages: bool,
    y: TensorMut<'_, T>,
) -> Result<(), Error> {
    let shape = window.over(&x, size)?;
    let y = expect_output(y, shape)?;
    require_plain(&x)?;
    require_plain(&y)?;
    if y.is_empty() {
        return Ok(());
    }
    let pixels = most_inside(shape.rows)? * most_inside(shape.columns)?;
    if averages && size_of::<T>() == 1 && pixels > MOST_AVERAGED {
        return Err(argument("average_pool2d: the area of a window must be at most 2^23", pixels));
    }
    let [images, height, width, channels] = shape.output_shape();
    concrete!(T as U in [f32, i8] => {
        let (x, mut y) = (x.retyped::<U>(), y.retyped::<U>());
        let call = kernels::pool::<U, <U as Feature>::Total>(x.data(), shape, averages, y.data_mut());
        on.run(call, [channels, width, images * height])
    })
}

/// The most taps that a window has inside the image. Each must have one.
fn most_inside(axis: Axis) -> Result<usize, Error> {
    (0..axis.output).try_fold(0, |most, at| match axis.reach(at).count {
        0 => Err(argument("the number of pixels in each window of a pool must be at least 1", 0)),
        count => Ok(count.max(most)),
    })
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::conv::window::geometry::Geometry;
    use kernlet_kernel::lang::*;

    #[kernel(lazy, sealed, group = [32, 2], instances(T = f32, S = f32), instances(T = i8, S = i32))]
    pub fn pool<T: Number, S: Number>(x: &[T], shape: Geometry, averages: bool, y: &mut [T]) {
        let id = global_id();
        if id.x >= shape.outputs || id.y >= shape.columns.output {
            return;
        }
        let (rows, columns) =
            (shape.rows.reach(id.z % shape.rows.output), shape.columns.reach(id.y));
        let first = shape.start(id.z / shape.rows.output, rows.place, columns.place) + id.x;
        let down = shape.start(0, shape.rows.dilation, 0);
        let across = shape.start(0, 0, shape.columns.dilation);
        let result = if averages {
            let mut sum = S::ZERO;
            for row in 0..rows.count {
                // Summing each row apart keeps a large window accurate.
                let mut part = S::ZERO;
                for column in 0..columns.count {
                    part += x[first + row * down + column * across].cast::<S>();
                }
                sum += part;
            }
            mean::<T, S>(sum, rows.count * columns.count)
        } else {
            let mut greatest = x[first];
            for row in 0..rows.count {
                for column in 0..columns.count {
                    let value = x[first + row * down + column * across];
                    let is_nan = size_of::<T>() > 1 && value.cast::<f32>().is_nan();
                    greatest = if value > greatest || is_nan { value } else { greatest };
                }
            }
            greatest
        };
        y[(id.z * shape.columns.output + id.y) * shape.outputs + id.x] = result;
    }

    fn mean<T: Number, S: Number>(sum: S, count: usize) -> T {
        if size_of::<T>() > 1 {
            return (sum / count.cast::<S>()).cast();
        }
        let size = ((sum.cast::<i32>().unsigned_abs() + count as u32 / 2) / count as u32) as i32;
        (if sum < S::ZERO { -size } else { size }).cast()
    }
}
