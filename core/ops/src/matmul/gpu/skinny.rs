//! A matrix times a few vectors, or a few times a matrix, which takes as long as reading the matrix.

use super::{Factor, Job, Work, launch};
use crate::{Target, TensorMut};
use kernlet_kernel::Error;
use skinny_rows::{COLUMNS, UNITS};

pub(super) fn fits(job: &Job) -> bool {
    job.m.min(job.n) <= 2 * COLUMNS && (16..1 << 31).contains(&job.k)
}

pub(super) fn multiply<T: Factor>(
    on: &impl Target,
    mut work: Work<'_, T>,
    c: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    if work.job.m < work.job.n {
        work = Work { a: work.b, b: work.a, job: work.job.transposed(), ..work };
    }
    let Job { m, n, k, a, .. } = work.job;
    let is_along_rows = a.column <= a.row || m == 1;
    // Enough neighbours read together to fill a cache line, and few enough to leave many groups.
    let rows = match is_along_rows {
        true => UNITS / (k / 64).max(k.min(32)).min(UNITS).next_power_of_two(),
        false => (m / 256).clamp(16, UNITS / COLUMNS).min(m).next_power_of_two(),
    };
    let grid = [m.div_ceil(rows) * UNITS, n.div_ceil(COLUMNS), work.batches];
    // SAFETY: the job has the shapes and strides of the two tensors, and the result is not empty.
    unsafe {
        launch!(on, work: T, c, grid, skinny_rows::matmul_skinny, rows.ilog2(), is_along_rows)
    }
}

#[kernlet_kernel::kernels]
mod skinny_rows {
    use super::super::job::jobs::*;
    use kernlet_kernel::lang::*;

    pub const UNITS: usize = 256;
    /// The columns of the result that a group works on.
    pub const COLUMNS: usize = 4;
    /// The loads from `a` that a unit has in flight.
    const AHEAD: usize = 4;

    /// A group has two to the power of `bits` rows, and shares each out among its units.
    /// Neighbouring units have the same row if `is_along_rows`, and otherwise neighbouring rows.
    ///
    /// # Safety
    /// `a` and `b` must hold every element that `job` describes, and the grid must have no more
    /// batches than they do. `job.m` and `job.n` must not be 0.
    #[kernel(
        lazy,
        sealed,
        only = gpu,
        group = UNITS,
        instances(T = [f16, f32], S = f32),
        instances(T = f64, S = f64)
    )]
    pub unsafe fn matmul_skinny<T: Float, S: Float>(
        a: &[T],
        b: &[T],
        bias: &[S],
        scale: S,
        job: Job,
        bits: u32,
        is_along_rows: bool,
        c: &mut [S],
    ) {
        let mut parts = shared::<[[S; UNITS]; COLUMNS]>();
        let (unit, rows, shares) = (local_index(), 1usize << bits, UNITS >> bits);
        let levels = UNITS.ilog2() - bits;
        let (row, share) = match is_along_rows {
            true => (unit >> levels, unit & (shares - 1)),
            false => (unit & (rows - 1), unit >> bits),
        };
        let (top, left) = (group_id().x * rows, group_id().y * COLUMNS);
        let a_start = job.place(job.a, (top + row).min(job.m - 1), 0);
        let b_start = job.place(job.b, 0, 0);
        let mut sums = [S::ZERO; COLUMNS];
        for round in 0..job.k.div_ceil(AHEAD * shares.max(1)) {
            let first = round * AHEAD * shares + share;
            let mut values = [S::ZERO; AHEAD];
            for i in 0..AHEAD {
                let step = (first + i * shares).min(job.k - 1);
                // SAFETY: the row and the step are inside the matrix.
                values[i] = unsafe { *a.get_unchecked(a_start + step * job.a.column) }.cast();
            }
            for j in 0..COLUMNS {
                if left + j < job.n {
                    for i in 0..AHEAD {
                        let step = first + i * shares;
                        let at = step.min(job.k - 1) * job.b.row + (left + j) * job.b.column;
                        // SAFETY: the step and the column are inside the matrix.
                        let other: S = unsafe { *b.get_unchecked(b_start + at) }.cast();
                        if step < job.k {
                            sums[j] += values[i] * other;
                        }
                    }
                }
            }
        }
        for j in 0..COLUMNS {
            parts[j][(share * rows + row) % UNITS] = sums[j];
        }
        barrier();
        for level in 0..levels {
            let half = (UNITS / 2) >> level;
            if unit < half {
                for j in 0..COLUMNS {
                    parts[j][unit] += parts[j][unit + half];
                }
            }
            barrier();
        }
        let (row, column) = (unit & (rows - 1), unit >> bits);
        if column < COLUMNS {
            job.finish(parts[column][row], (top + row, left + column), scale, bias, c);
        }
    }
}
