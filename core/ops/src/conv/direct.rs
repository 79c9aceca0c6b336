//! Convolution with no temporaries, for a processor without SIMD.

use super::layer::{Feature, Layer, launch};
use crate::Target;
use kernels::direct;
use kernlet_kernel::Error;

pub(super) fn run<T: Feature>(on: &impl Target, layer: &mut Layer<'_, T>) -> Result<(), Error> {
    let [images, height, width, outputs] = layer.geometry.output_shape();
    // SAFETY: a layer's tensors have the sizes that its geometry gives.
    unsafe { launch!(on, layer: T, direct, [outputs.div_ceil(2), width, images * height]) }
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::conv::ending::endings::*;
    use crate::conv::window::geometry::Geometry;
    use crate::quantised::multiplier::multipliers::Multiplier;
    use kernlet_kernel::lang::*;

    /// A unit computes two channels of one pixel, which is as many as a dozen registers hold. If
    /// the channels are odd in number, two units store the same value in the middle one.
    ///
    /// # Safety
    /// `x` and `filters` must have the sizes that `shape` gives, and the grid no spare units.
    #[kernel(lazy, sealed, only = cpu, group = 1, instances(T = f32, S = f32), instances(T = i8, S = i32))]
    pub unsafe fn direct<T: Number, S: Number>(
        x: &[T],
        filters: &[T],
        bias: &[S],
        multipliers: &[Multiplier],
        shape: Geometry,
        ending: Ending,
        y: &mut [T],
    ) {
        let id = global_id();
        let channels = [id.x, id.x + shape.outputs / 2];
        let (rows, columns) =
            (shape.rows.reach(id.z % shape.rows.output), shape.columns.reach(id.y));
        let (runs, run) = shape.runs(columns.count);
        let mut sums = [S::ZERO; 2];
        for row in 0..rows.count {
            for column in 0..runs {
                let start = shape.start(
                    id.z / shape.rows.output,
                    rows.place + row * shape.rows.dilation,
                    columns.place + column * shape.columns.dilation,
                );
                let tap = (rows.first + row) * shape.columns.taps + columns.first + column;
                for k in 0..run {
                    // SAFETY: the caller's promise, and the taps that it reaches are in the image.
                    let value = unsafe { *x.get_unchecked(start + k) };
                    let value = centred::<T, S>(value, ending.input_zero);
                    for i in 0..2 {
                        let index = channels[i] * shape.depth() + tap * shape.inputs + k;
                        // SAFETY: the caller's promise.
                        let weight = unsafe { *filters.get_unchecked(index) };
                        sums[i] += value * centred::<T, S>(weight, ending.weight_zero);
                    }
                }
            }
        }
        let pixel = id.z * shape.columns.output + id.y;
        for i in 0..2 {
            let channel = channel::<T, S>(bias, multipliers, ending, channels[i]);
            y[pixel * shape.outputs + channels[i]] = finish::<T, S>(sums[i], channel, ending);
        }
    }
}
