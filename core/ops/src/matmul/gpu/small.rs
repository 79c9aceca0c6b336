//! Tiles of 32 by 32, for any type, shape and strides.

use super::{Factor, Work, launch};
use crate::{Target, TensorMut};
use kernlet_kernel::Error;
use small_tiles::{SIDE, UNITS};

pub(super) fn multiply<T: Factor>(
    on: &impl Target,
    work: Work<'_, T>,
    c: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    let [across, down] = work.job.tiles(SIDE);
    launch!(on, work: T, c, [across * UNITS, down, work.batches], small_tiles::matmul_small)
}

#[kernlet_kernel::kernels]
mod small_tiles {
    use super::super::job::jobs::*;
    use kernlet_kernel::lang::*;

    pub const SIDE: usize = 32;
    const DEPTH: usize = 16;
    pub const UNITS: usize = 64;
    /// An odd distance keeps a column's elements in different banks.
    const PITCH: usize = SIDE + 1;
    const HALF: usize = DEPTH * PITCH;

    /// Copies `DEPTH` steps of `SIDE` lines to `tile`. Neighbouring units read along the shorter
    /// stride. Each pair is for the lines, then for the steps.
    fn stage<T: Float, S: Float>(
        from: &[T],
        start: usize,
        strides: (usize, usize),
        left: (usize, usize),
        tile: &mut [S],
    ) {
        for turn in 0..SIDE * DEPTH / UNITS {
            let i = turn * UNITS + local_index();
            let (line, step) =
                if strides.0 < strides.1 { (i % SIDE, i / SIDE) } else { (i / DEPTH, i % DEPTH) };
            let mut value = S::ZERO;
            if line < left.0 && step < left.1 {
                value = from[start + line * strides.0 + step * strides.1].cast();
            }
            tile[step * PITCH + line] = value;
        }
    }

    #[kernel(lazy, sealed, only = gpu, group = UNITS, instances(T = [f16, f32], S = f32), instances(T = f64, S = f64))]
    pub fn matmul_small<T: Float, S: Float>(
        a: &[T],
        b: &[T],
        bias: &[S],
        scale: S,
        job: Job,
        c: &mut [S],
    ) {
        let mut tiles = shared::<[S; 2 * HALF]>();
        let (top, left) = (group_id().y * SIDE, group_id().x * SIDE);
        let (y, x) = (local_index() / 8, local_index() % 8);
        let mut sums = [[S::ZERO; 4]; 4];
        for stage_index in 0..job.k.div_ceil(DEPTH) {
            let first = stage_index * DEPTH;
            let (start, strides) = (job.place(job.a, top, first), (job.a.row, job.a.column));
            stage(a, start, strides, (job.m - top, job.k - first), &mut tiles[..HALF]);
            let (start, strides) = (job.place(job.b, first, left), (job.b.column, job.b.row));
            stage(b, start, strides, (job.n - left, job.k - first), &mut tiles[HALF..]);
            barrier();
            for step in 0..DEPTH {
                for i in 0..4 {
                    for j in 0..4 {
                        sums[i][j] += tiles[step * PITCH + 8 * i + y]
                            * tiles[HALF + step * PITCH + 8 * j + x];
                    }
                }
            }
            barrier();
        }
        // Through group memory, the stores are whole rows and the activations are compiled once.
        for i in 0..4 {
            for j in 0..4 {
                tiles[(8 * i + y) * PITCH + 8 * j + x] = sums[i][j];
            }
        }
        barrier();
        for turn in 0..SIDE * SIDE / UNITS {
            let i = turn * UNITS + local_index();
            let (row, column) = (i / SIDE, i % SIDE);
            job.finish(tiles[row * PITCH + column], (top + row, left + column), scale, bias, c);
        }
    }
}
