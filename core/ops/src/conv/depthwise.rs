//! Convolution in which each filter sees one input channel.

use super::layer::{Feature, Layer, launch};
use crate::Target;
use crate::target::is;
use kernels::{PIXELS, depthwise};
use kernlet_kernel::Error;

/// The most tiles for one unit of a CPU, which would otherwise spend its time finding its place.
const MOST_TILES: usize = 32;

pub(crate) fn run<O: Target, T: Feature>(on: &O, layer: &mut Layer<'_, T>) -> Result<(), Error> {
    if layer.y.is_empty() {
        return Ok(());
    }
    let [images, height, width, outputs] = layer.geometry.output_shape();
    let tiles = if is!(on: O, Gpu) { 1 } else { MOST_TILES };
    let grid = [outputs, images * height, width.div_ceil(tiles * PIXELS)];
    // SAFETY: a layer's tensors have the sizes that its geometry gives.
    unsafe { launch!(on, layer: T, depthwise, grid, tiles) }
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::conv::ending::endings::*;
    use crate::conv::window::geometry::Geometry;
    use crate::quantised::multiplier::multipliers::Multiplier;
    use kernlet_kernel::lang::*;

    /// The pixels in a tile.
    pub const PIXELS: usize = 4;

    /// Where a tile's first output is.
    #[derive(Clone, Copy)]
    struct Tile {
        image: usize,
        row: usize,
        column: usize,
        channel: usize,
    }

    /// A unit computes one channel of some `tiles` along a row.
    ///
    /// # Safety
    /// `x` and `filters` must have the sizes that `shape` gives.
    #[kernel(lazy, sealed, group = [32, 2], instances(T = f32, S = f32), instances(T = i8, S = i32))]
    pub unsafe fn depthwise<T: Number, S: Number>(
        x: &[T],
        filters: &[T],
        bias: &[S],
        multipliers: &[Multiplier],
        shape: Geometry,
        ending: Ending,
        tiles: usize,
        y: &mut [T],
    ) {
        let (id, columns) = (global_id(), shape.columns);
        let (image, row) = (id.y / shape.rows.output, id.y % shape.rows.output);
        if id.x >= shape.outputs || image >= shape.images {
            return;
        }
        let channel = channel::<T, S>(bias, multipliers, ending, id.x);
        let multiplier = shape.outputs / shape.inputs;
        for nth in id.z * tiles..((id.z + 1) * tiles).min(columns.output.div_ceil(PIXELS)) {
            let tile = Tile { image, row, column: nth * PIXELS, channel: id.x };
            let is_inside = tile.column + PIXELS <= columns.output
                && columns.place(tile.column, 0) < columns.input
                && columns.place(tile.column + PIXELS - 1, columns.taps - 1) < columns.input;
            // Written apart, the usual cases load whole vectors, and one tests no column.
            // SAFETY: the caller's promise, and the tests above.
            let sums = unsafe {
                if multiplier > 1 {
                    sums_of::<T, S>(x, filters, shape, ending, tile, id.x / multiplier, false)
                } else if is_inside {
                    sums_of::<T, S>(x, filters, shape, ending, tile, id.x, true)
                } else {
                    sums_of::<T, S>(x, filters, shape, ending, tile, id.x, false)
                }
            };
            for i in 0..PIXELS {
                if tile.column + i < columns.output {
                    let pixel = id.y * columns.output + tile.column + i;
                    y[pixel * shape.outputs + id.x] = finish::<T, S>(sums[i], channel, ending);
                }
            }
        }
    }

    /// # Safety
    /// As for the kernel. The tile must start in the output, and `input` be a channel of `x`. With
    /// `is_inside`, none of its windows may reach past either side of the image.
    unsafe fn sums_of<T: Number, S: Number>(
        x: &[T],
        filters: &[T],
        shape: Geometry,
        ending: Ending,
        tile: Tile,
        input: usize,
        is_inside: bool,
    ) -> [S; PIXELS] {
        let (columns, mut sums) = (shape.columns, [S::ZERO; PIXELS]);
        for down in 0..shape.rows.taps {
            let row = shape.rows.place(tile.row, down);
            if row < shape.rows.input {
                let mut column = columns.place(tile.column, 0);
                let mut start = shape.start(tile.image, row, column) + input;
                let mut tap = down * columns.taps * shape.outputs + tile.channel;
                for _ in 0..columns.taps {
                    // SAFETY: the caller's promise.
                    let weight = unsafe { *filters.get_unchecked(tap) };
                    let weight = centred::<T, S>(weight, ending.weight_zero);
                    for (i, sum) in sums.iter_mut().enumerate() {
                        if is_inside || column + i * columns.stride < columns.input {
                            let index = start + i * columns.stride * shape.inputs;
                            // SAFETY: the row and the column are inside the image.
                            let value = unsafe { *x.get_unchecked(index) };
                            *sum += centred::<T, S>(value, ending.input_zero) * weight;
                        }
                    }
                    column += columns.dilation;
                    start += columns.dilation * shape.inputs;
                    tap += shape.outputs;
                }
            }
        }
        sums
    }
}
