//! Products for a processor without SIMD, and for any that has no room for temporaries.

use super::finish;
use super::job::{Job, places::Work};
use crate::element::concrete;
use crate::matmul::Factor;
use crate::target::is;
use crate::{Summand, Target, TensorMut};
use blocked::{ALONG_K, ALONG_N, ANYHOW};
use kernlet_kernel::Error;
use kernlet_kernel::lang::f16;

#[kernlet_kernel::kernels]
mod blocked {
    use super::super::job::places::*;
    use kernlet_kernel::lang::*;

    /// What is known to be contiguous, which spares registers for addresses: nothing, both operands
    /// along `k`, or the rows of `b`.
    pub const ANYHOW: u32 = 0;
    pub const ALONG_K: u32 = 1;
    pub const ALONG_N: u32 = 2;

    /// Each unit sums a block of four rows and `C` columns. At an edge it repeats the last row, and
    /// the columns of the block before.
    ///
    /// # Safety
    /// `work` is a job's, with at least `C` columns, and lies as `LIES` says. The grid is as many
    /// blocks as cover it.
    #[kernel(
        lazy,
        sealed,
        only = cpu,
        instances(T = [f16, f32], S = f32, C = 1, LIES = 0),
        instances(T = f64, S = f64, C = 1, LIES = 0),
        instances(T = f32, S = f32, C = [1, 4], LIES = 1),
        instances(T = f32, S = f32, C = 4, LIES = 2)
    )]
    pub unsafe fn matmul_blocks<T: Float, S: Float, const C: usize, const LIES: u32>(
        work: Work,
        a: &[T],
        b: &[T],
        c: &mut [S],
    ) {
        let (top, batch) = (global_id().y * 4, global_id().z);
        let (a_step, b_step) = if LIES == ALONG_K { (1, 1) } else { (work.a.column, work.b.row) };
        let across = if LIES == ALONG_N { 1 } else { work.b.column };
        if global_id().x < (work.n - 1) / C + 1 {
            let left = if C == 1 { global_id().x } else { (global_id().x * C).min(work.n - C) };
            let in_a = work.a.of_batch(batch, work.inner);
            let in_b = work.b.of_batch(batch, work.inner) + left * across;
            let in_c = work.c.of_batch(batch, work.inner) + left * work.c.column;
            let mut sums = [[S::ZERO; C]; 4];
            let mut rows = [0; 4];
            for i in 0..4 {
                rows[i] = (top + i).min(work.m - 1);
            }
            for along in 0..work.k {
                for i in 0..4 {
                    for j in 0..C {
                        let x = in_a + rows[i] * work.a.row + along * a_step;
                        let y = in_b + along * b_step + j * across;
                        // SAFETY: the elements are within the job's sizes.
                        let (x, y) = unsafe { (*a.get_unchecked(x), *b.get_unchecked(y)) };
                        sums[i][j] += x.cast::<S>() * y.cast::<S>();
                    }
                }
            }
            for i in 0..4 {
                for j in 0..C {
                    let at = in_c + rows[i] * work.c.row + j * work.c.column;
                    // SAFETY: as above.
                    unsafe { *c.get_unchecked_mut(at) = sums[i][j] };
                }
            }
        }
    }
}

#[inline]
pub(super) fn multiply<O: Target, T: Factor>(
    on: &O,
    job: &Job<'_, T>,
    c: &mut TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    finish::after(on, job, c, |c| {
        let Work { m, n, a, b, .. } = job.work;
        let (is_along_k, turned) = (a.column == 1 && b.row == 1, job.turned());
        let job = if m < n.min(3) || m >= 4 && a.row == 1 && b.column > 1 { &turned } else { job };
        let (work, c) = (job.work, c.reborrow());
        macro_rules! run {
            ($T:ty, $C:literal, $LIES:ident) => {{
                let (a, b, mut c) = (job.a.retyped::<$T>(), job.b.retyped::<$T>(), c.retyped());
                let kernel = blocked::matmul_blocks::<$T, <$T as Summand>::Sum, $C, $LIES>;
                // SAFETY: the work and the grid are the job's, and suit the kernel.
                let call = unsafe { kernel(work, a.data(), b.data(), c.data_mut()) };
                let grid = [work.n.div_ceil($C), work.m.div_ceil(4), job.batches()];
                on.run(call.cost(job.cost), grid)
            }};
        }
        if const { size_of::<T>() == 4 } && is!(on: O, Scalar) {
            match work.n >= 4 {
                true if is_along_k => return run!(f32, 4, ALONG_K),
                true if work.b.column == 1 => return run!(f32, 4, ALONG_N),
                false if is_along_k => return run!(f32, 1, ALONG_K),
                _ => {}
            }
        }
        concrete!(T as U in [f16, f32, f64] => run!(U, 1, ANYHOW))
    })
}
