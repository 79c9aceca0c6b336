//! Products with few rows or columns, which are as fast as their large operand can be read.

use super::finish;
use super::job::{Job, places::Work};
use crate::element::concrete;
use crate::matmul::Factor;
use crate::{Summand, Target, TensorMut};
use kernlet_kernel::Error;
use kernlet_kernel::lang::f16;
use streams::{DOT_LANES, DOT_ROWS};

/// The most rows or columns that these kernels are for.
const FEW: usize = 4;

#[kernlet_kernel::kernels]
mod streams {
    use super::super::job::places::*;
    use kernlet_kernel::lang::*;

    pub const DOT_LANES: usize = 16;
    pub const DOT_ROWS: usize = 4;
    const SWEEP_COLUMNS: usize = 512;
    const SWEEP_STEPS: usize = 8;

    /// A group multiplies a few rows of `a` by one column of `b`, with its units along them.
    ///
    /// # Safety
    /// `work` is a job's, both are contiguous, and the groups cover the product.
    #[kernel(
        lazy,
        sealed,
        only = cpu,
        group = DOT_LANES,
        instances(T = [f16, f32], S = f32),
        instances(T = f64, S = f64)
    )]
    pub unsafe fn matmul_dots<T: Float, S: Float>(work: Work, a: &[T], b: &[T], c: &mut [S]) {
        let (lane, column, top) = (local_id().x, group_id().x, group_id().y * DOT_ROWS);
        let batch = group_id().z;
        let in_a = work.a.of_batch(batch, work.inner);
        let in_b = work.b.of_batch(batch, work.inner) + column * work.b.column;
        let in_c = work.c.of_batch(batch, work.inner) + column * work.c.column;
        let (mut rows, mut starts) = ([0; DOT_ROWS], [0; DOT_ROWS]);
        for i in 0..DOT_ROWS {
            rows[i] = (top + i).min(work.m - 1);
            starts[i] = in_a + rows[i] * work.a.row;
        }
        let (mut sums, rounds) = ([S::ZERO; DOT_ROWS], work.k / DOT_LANES);
        // SAFETY: every row, column and place along them is within the job's sizes.
        unsafe {
            for round in 0..rounds {
                add(&mut sums, a, starts, b, in_b, round * DOT_LANES + lane);
            }
            if lane < work.k % DOT_LANES {
                add(&mut sums, a, starts, b, in_b, rounds * DOT_LANES + lane);
            }
            for i in 0..DOT_ROWS {
                sums[i] = group_sum(sums[i]);
            }
            if lane == 0 {
                for i in 0..DOT_ROWS {
                    *c.get_unchecked_mut(in_c + rows[i] * work.c.row) = sums[i];
                }
            }
        }
    }

    unsafe fn add<T: Float, S: Float>(
        sums: &mut [S; DOT_ROWS],
        a: &[T],
        starts: [usize; DOT_ROWS],
        b: &[T],
        in_b: usize,
        along: usize,
    ) {
        for i in 0..DOT_ROWS {
            // SAFETY: the caller's indices are in bounds.
            let (x, y) =
                unsafe { (*a.get_unchecked(starts[i] + along), *b.get_unchecked(in_b + along)) };
            sums[i] += x.cast::<S>() * y.cast::<S>();
        }
    }

    /// A group multiplies all the rows of `a` by a wide strip of `b`.
    ///
    /// # Safety
    /// `work` is a job's, with at most `R` rows and some terms. The rows of `b` are contiguous, and
    /// the grid is `[n, batches]`.
    #[kernel(
        lazy,
        sealed,
        only = cpu,
        group = SWEEP_COLUMNS,
        instances(T = [f16, f32], S = f32, R = [1, 4]),
        instances(T = f64, S = f64, R = 1)
    )]
    pub unsafe fn matmul_sweep<T: Float, S: Float, const R: usize>(
        work: Work,
        a: &[T],
        b: &[T],
        c: &mut [S],
    ) {
        let (lane, left, batch) = (local_id().x, group_id().x * SWEEP_COLUMNS, group_id().y);
        let in_a = work.a.of_batch(batch, work.inner);
        let in_b = work.b.of_batch(batch, work.inner) + left;
        let in_c = work.c.of_batch(batch, work.inner);
        let (mut sums, width) = ([S::ZERO; R], work.n - left);
        for round in 0..(work.k - 1) / SWEEP_STEPS + 1 {
            let first = round * SWEEP_STEPS;
            if lane < width {
                for along in first..first + SWEEP_STEPS.min(work.k - first) {
                    for i in 0..R {
                        let x = in_a + i.min(work.m - 1) * work.a.row + along * work.a.column;
                        let y = in_b + along * work.b.row + lane;
                        // SAFETY: the elements are within the job's sizes.
                        let (x, y) = unsafe { (*a.get_unchecked(x), *b.get_unchecked(y)) };
                        sums[i] += x.cast::<S>() * y.cast::<S>();
                    }
                }
            }
            // It keeps the units to the same few rows of `b`, so that memory is read in long runs.
            barrier();
        }
        if lane < width {
            for i in 0..R {
                let start = in_c + i.min(work.m - 1) * work.c.row;
                // SAFETY: as above.
                unsafe { put(c, start, left + lane, work.c.column, sums[i]) };
            }
        }
    }
}

pub(super) fn suits_dots(work: &Work) -> bool {
    work.a.column == 1 && work.b.row == 1 && work.n <= FEW && work.k >= DOT_LANES * work.n
}

pub(super) fn suits_sweep<T>(work: &Work) -> bool {
    work.b.column == 1 && work.m <= if size_of::<T>() == 8 { 1 } else { FEW } && work.k > 0
}

pub(super) fn dots<T: Factor>(
    on: &impl Target,
    job: &Job<'_, T>,
    c: &mut TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    let work = job.work;
    assert!(suits_dots(&work));
    finish::after(on, job, c, |c| {
        concrete!(T as U in [f16, f32, f64] => {
            let (a, b, mut c) = (job.a.retyped::<U>(), job.b.retyped::<U>(), c.reborrow().retyped());
            // SAFETY: the work and the grid are the job's, and suit the kernel.
            let call = unsafe {
                streams::matmul_dots::<U, <U as Summand>::Sum>(work, a.data(), b.data(), c.data_mut())
            };
            on.run(call.cost(job.cost), [work.n * DOT_LANES, work.m.div_ceil(DOT_ROWS), job.batches()])
        })
    })
}

pub(super) fn sweep<T: Factor>(
    on: &impl Target,
    job: &Job<'_, T>,
    c: &mut TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    let work = job.work;
    assert!(suits_sweep::<T>(&work));
    finish::after(on, job, c, |c| {
        macro_rules! run {
            ($T:ty, $rows:expr) => {{
                let (a, b) = (job.a.retyped::<$T>(), job.b.retyped::<$T>());
                let kernel = streams::matmul_sweep::<$T, <$T as Summand>::Sum, $rows>;
                let mut c = c.reborrow().retyped();
                // SAFETY: the work and the grid are the job's, and suit the kernel.
                let call = unsafe { kernel(work, a.data(), b.data(), c.data_mut()) };
                on.run(call.cost(job.cost), [work.n, job.batches()])
            }};
        }
        if const { size_of::<T>() == 2 } && work.m > 1 {
            run!(f16, FEW)
        } else if const { size_of::<T>() == 4 } && work.m > 1 {
            run!(f32, FEW)
        } else {
            concrete!(T as U in [f16, f32, f64] => run!(U, 1))
        }
    })
}
