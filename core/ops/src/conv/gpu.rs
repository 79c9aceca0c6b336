//! Convolution on a GPU: a tiled product of the filters and the windows, which are never stored.

use super::layer::{Feature, Layer, launch};
use crate::Target;
use kernels::gpu_tiles;
use kernlet_kernel::Error;

pub(super) fn run<T: Feature>(on: &impl Target, layer: &mut Layer<'_, T>) -> Result<(), Error> {
    let shape = layer.geometry;
    launch!(on, layer: T, gpu_tiles, [shape.outputs.div_ceil(4), shape.pixels().div_ceil(4)])
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::conv::ending::endings::*;
    use crate::conv::window::geometry::Geometry;
    use crate::quantised::multiplier::multipliers::Multiplier;
    use kernlet_kernel::lang::*;

    /// A unit computes 4 channels of 4 pixels. In each step the group takes 16 weights of each of
    /// its 64 filters, and the inputs under them at its 64 pixels.
    #[kernel(
        lazy,
        sealed,
        only = gpu,
        group = [16, 16],
        instances(T = f32, S = f32),
        instances(T = i8, S = i32)
    )]
    pub fn gpu_tiles<T: Number, S: Number>(
        x: &[T],
        filters: &[T],
        bias: &[S],
        multipliers: &[Multiplier],
        shape: Geometry,
        ending: Ending,
        y: &mut [T],
    ) {
        // The spare column puts the stores of neighbouring units in different banks.
        let mut values = shared::<[[[S; 4]; 17]; 16]>();
        let mut weights = shared::<[[[S; 4]; 17]; 16]>();
        let (unit, depth, pixels) = (local_id(), shape.depth(), shape.pixels());
        let (pixel, filter) = (global_id().y * 4, group_id().x * 64 + unit.y * 4);
        let mut places = [(0, 0, 0); 4];
        for i in 0..4 {
            places[i] = shape.split((pixel + i).min(pixels - 1));
        }
        let mut sums = [[S::ZERO; 4]; 4];
        for step in 0..depth.div_ceil(16) {
            let (k, mut a, mut b) = (step * 16 + unit.x, [S::ZERO; 4], [S::ZERO; 4]);
            if k < depth {
                let (tap, input) = (k / shape.inputs, k % shape.inputs);
                for i in 0..4 {
                    let row = shape.rows.place(places[i].1, tap / shape.columns.taps);
                    let column = shape.columns.place(places[i].2, tap % shape.columns.taps);
                    if row < shape.rows.input && column < shape.columns.input {
                        let value = x[shape.start(places[i].0, row, column) + input];
                        a[i] = centred::<T, S>(value, ending.input_zero);
                    }
                    let weight = filters[(filter + i).min(shape.outputs - 1) * depth + k];
                    b[i] = centred::<T, S>(weight, ending.weight_zero);
                }
            }
            values[unit.x][unit.y] = a;
            weights[unit.x][unit.y] = b;
            barrier();
            for k in 0..16 {
                let (a, b) = (values[k][unit.y], weights[k][unit.x]);
                for j in 0..4 {
                    for i in 0..4 {
                        sums[j][i] += a[i] * b[j];
                    }
                }
            }
            barrier();
        }
        for j in 0..4 {
            let output = global_id().x * 4 + j;
            if output < shape.outputs {
                let channel = channel::<T, S>(bias, multipliers, ending, output);
                for i in 0..4 {
                    if pixel + i < pixels {
                        let element = finish::<T, S>(sums[j][i], channel, ending);
                        y[(pixel + i) * shape.outputs + output] = element;
                    }
                }
            }
        }
    }
}
