//! Convolution on a processor with SIMD. Lanes run along the output channels, so the filters are
//! first turned on their side, in *panels*. The input is copied if it needs padding or widening.

use super::layer::{Feature, Layer};
use super::window::MOST;
use super::window::geometry::{Axis, Geometry};
use crate::element::concrete;
use crate::{Target, Tensor, TensorMut};
use kernels::{HALF, PANEL, PIXELS};
use kernlet_kernel::Error;

/// The weights that are applied to every pixel before the next are, to stay in a core's own cache.
const BLOCK: usize = 64 << 10;

pub(super) fn run<T: Feature>(on: &impl Target, layer: &mut Layer<'_, T>) -> Result<(), Error> {
    let (shape, depth, ending, cost) = (layer.geometry, layer.depth, layer.ending, layer.cost());
    let padded = Geometry { rows: pad(shape.rows), columns: pad(shape.columns), ..shape };
    let (height, line) = (padded.rows.input, padded.columns.input.saturating_mul(shape.inputs));
    let padded_len = line.saturating_mul(height).saturating_mul(shape.images);
    let (panels, panel_len) = (shape.outputs.div_ceil(PANEL), depth.saturating_mul(PANEL));
    // With a great stride or dilation, most of the padding would never be read.
    let useful = shape.pixels().saturating_mul(depth).saturating_add(layer.x.len());
    if !(1..=MOST).contains(&padded_len)
        || padded_len / 4 > useful
        || panels.saturating_mul(panel_len) > MOST
    {
        return Err(Error::Unfit);
    }
    let is_copied = padded_len != layer.x.len() || size_of::<T>() != size_of::<T::Total>();
    let block = (BLOCK / panel_len).max(1);
    concrete!(T as U in [f32, i8] => {
        type S = <U as Feature>::Total;
        let mut it = layer.retyped::<U>();
        let mut packed = on.temporary::<S>(panels * panel_len)?;
        let mut copy = is_copied.then(|| on.temporary::<S>(padded_len)).transpose()?;
        let mut halves = TensorMut::from(&mut packed).regrouped::<[S; HALF]>();
        let (filters, zero) = (it.filters.data(), ending.weight_zero);
        let call = kernels::pack::<U, S>(filters, depth, shape.outputs, zero, halves.data_mut());
        on.run(call, [depth, 2, panels])?;
        let x: Tensor<'_, S> = match &mut copy {
            Some(copy) => {
                let zero = ending.input_zero;
                let call = kernels::pad::<U, S>(it.x.data(), shape, height, line, zero, copy);
                on.run(call, [line, height, shape.images])?;
                Tensor::from(&*copy)
            }
            None => it.x.retyped(),
        };
        let (bias, multipliers) = (it.or_empty(it.bias), it.or_empty(it.multipliers));
        let (x, y) = (x.data(), it.y.data_mut());
        // SAFETY: every window of `padded` is inside `x`, and `packed` has all the panels.
        let call = unsafe {
            kernels::tiles::<U, S>(x, &packed, &bias, &multipliers, padded, ending, block, y)
        };
        on.run(call.cost(cost), [shape.pixels().div_ceil(PIXELS) * PANEL, panels.div_ceil(block)])
    })
}

/// The axis of a copy that holds its own padding. There must be an output.
fn pad(axis: Axis) -> Axis {
    let end = (axis.output - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
    Axis { input: end.max(axis.before + axis.input), before: 0, ..axis }
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::conv::ending::endings::*;
    use crate::conv::window::geometry::Geometry;
    use crate::quantised::multiplier::multipliers::Multiplier;
    use kernlet_kernel::lang::*;

    /// The filters in a panel, and the pixels in a tile.
    pub const PANEL: usize = 32;
    pub const PIXELS: usize = 6;
    pub const HALF: usize = PANEL / 2;

    /// The last panel overlaps the one before, so that it is full.
    fn first_filter(panel: usize, outputs: usize) -> usize {
        (panel * PANEL).min(outputs.max(PANEL) - PANEL)
    }

    /// A unit takes one weight from each filter in half a panel. Stored side by side, they are
    /// transposed in registers.
    #[kernel(lazy, sealed, only = cpu, instances(T = f32, S = f32), instances(T = i8, S = i32))]
    pub fn pack<T: Number, S: Number>(
        filters: &[T],
        depth: usize,
        outputs: usize,
        zero: i8,
        packed: &mut [[S; HALF]],
    ) {
        let (k, panel, half) = (global_id().x, global_id().z, global_id().y);
        if k < depth {
            let mut weights = [S::ZERO; HALF];
            for i in 0..HALF {
                let filter = (first_filter(panel, outputs) + half * HALF + i).min(outputs - 1);
                weights[i] = centred::<T, S>(filters[filter * depth + k], zero);
            }
            packed[(panel * depth + k) * 2 + half] = weights;
        }
    }

    /// The copy has `height` rows of `line` elements for each image.
    #[kernel(lazy, sealed, only = cpu, instances(T = f32, S = f32), instances(T = i8, S = i32))]
    pub fn pad<T: Number, S: Number>(
        x: &[T],
        shape: Geometry,
        height: usize,
        line: usize,
        zero: i8,
        copy: &mut [S],
    ) {
        let id = global_id();
        if id.x < line {
            let row = id.y.wrapping_sub(shape.rows.before);
            let along = id.x.wrapping_sub(shape.columns.before * shape.inputs);
            let mut value = S::ZERO;
            if row < shape.rows.input && along < shape.columns.input * shape.inputs {
                value = centred::<T, S>(x[shape.start(id.z, row, 0) + along], zero);
            }
            copy[(id.z * height + id.y) * line + id.x] = value;
        }
    }

    /// A group applies a `block` of panels to a tile of pixels. The last tile repeats its last.
    ///
    /// # Safety
    /// `x` must hold every window of `shape`, and `packed` every panel.
    #[kernel(
        lazy,
        sealed,
        only = cpu,
        group = PANEL,
        instances(T = f32, S = f32),
        instances(T = i8, S = i32)
    )]
    pub unsafe fn tiles<T: Number, S: Number>(
        x: &[S],
        packed: &[S],
        bias: &[S],
        multipliers: &[Multiplier],
        shape: Geometry,
        ending: Ending,
        block: usize,
        y: &mut [T],
    ) {
        let (unit, first) = (local_id().x, group_id().y * block);
        if unit >= shape.outputs.next_multiple_of(HALF) {
            return;
        }
        let (mut pixels, mut starts) = ([0; PIXELS], [0; PIXELS]);
        for i in 0..PIXELS {
            pixels[i] = (group_id().x * PIXELS + i).min(shape.pixels() - 1);
            let (image, row, column) = shape.split(pixels[i]);
            starts[i] = shape.start(image, row * shape.rows.stride, column * shape.columns.stride);
        }
        let (runs, run) = shape.runs(shape.columns.taps);
        for panel in first..(first + block).min(shape.outputs.div_ceil(PANEL)) {
            let mut sums = [S::ZERO; PIXELS];
            for row in 0..shape.rows.taps {
                for column in 0..runs {
                    let offset =
                        shape.start(0, row * shape.rows.dilation, column * shape.columns.dilation);
                    let tap = panel * shape.depth() + (row * runs + column) * run;
                    for k in 0..run {
                        // SAFETY: the caller's promise.
                        let weight = unsafe { *packed.get_unchecked((tap + k) * PANEL + unit) };
                        for i in 0..PIXELS {
                            // SAFETY: the caller's promise.
                            sums[i] += unsafe { *x.get_unchecked(starts[i] + offset + k) } * weight;
                        }
                    }
                }
            }
            let output = first_filter(panel, shape.outputs) + unit;
            if output < shape.outputs {
                let channel = channel::<T, S>(bias, multipliers, ending, output);
                for i in 0..PIXELS {
                    y[pixels[i] * shape.outputs + output] =
                        finish::<T, S>(sums[i], channel, ending);
                }
            }
        }
    }
}
