//! Products on SIMD lanes, in tiles whose sums stay in registers.
//!
//! A unit sums a few rows of one column, so in each step a batch multiplies a row of `b` by a few
//! scalars of `a`. Groups are ordered so that a block of `b` stays in the second-level cache while
//! all of `a` passes by. A long `k` is cut into several passes, to keep that block wide.

use super::finish::finishing::Ending;
use super::job::Job;
use super::job::places::{PANEL, Work};
use super::pack::{LINE, Panels, Part};
use crate::element::{concrete, is_same};
use crate::matmul::Factor;
use crate::{Activation, Element, Target, Tensor, TensorMut};
use core::ops::Range;
use kernlet_kernel::{Cost, Error, Simd};
use tiled::{Pass, matmul_tiles};

/// The most bytes of a row of `a` that one pass reads.
const DEPTH_BYTES: usize = 4096;
/// The most bytes in a block of `b`.
const BLOCK_BYTES: usize = 256 << 10;
/// The rows of a tile. The tall one is for `f32`, and takes more than 16 registers.
const SHORT: usize = 6;
const TALL: usize = 8;

#[kernlet_kernel::kernels]
mod tiled {
    use super::super::finish::finishing::Ending;
    use super::super::job::places::*;
    use super::super::pack::packing::Panels;
    use kernlet_kernel::lang::*;

    /// One launch's part of a product.
    #[derive(Clone, Copy)]
    pub struct Pass {
        pub a: Panels,
        pub b: Panels,
        pub depth: usize,
        /// Whether the output holds the sums of earlier passes.
        pub resumes: bool,
        /// Whether it stores contiguous rows, and does no more than scale and add the same to each.
        pub is_simple: bool,
        /// The tiles that a group makes, one below another.
        pub tiles: usize,
        /// The blocks of `b` in each batch, which are each as wide as the grid.
        pub blocks: usize,
    }

    /// # Safety
    /// `work` is a job's, but for `a` and `b`, which hold what `pass` says. The rows of `b`'s
    /// panels are contiguous. No group is past the last row or batch.
    #[kernel(lazy, sealed, only = cpu, group = PANEL, instances(T = [f32, f64], R = 6), instances(T = f32, R = 8))]
    pub unsafe fn matmul_tiles<T: Float, const R: usize>(
        work: Work,
        pass: Pass,
        a: &[T],
        b: &[T],
        ending: Ending<T>,
        bias: &[T],
        c: &mut [T],
    ) {
        let (lane, batch) = (local_id().x, group_id().z / pass.blocks);
        let panel = (group_id().z - batch * pass.blocks) * group_count().x + group_id().x;
        let (column, first) = (panel * PANEL + lane, group_id().y * pass.tiles * R);
        let in_a = pass.a.start + pass.a.steps.of_batch(batch, work.inner);
        let in_b = pass.b.of_panel(batch, work.inner, panel) + lane;
        let in_c = work.c.of_batch(batch, work.inner);
        let in_bias = work.bias.of_batch(batch, work.inner);
        if panel > (work.n - 1) / PANEL {
            return;
        }
        if column < work.n {
            for tile in 0..pass.tiles.min((work.m - first - 1) / R + 1) {
                let top = first + tile * R;
                let rows = R.min(work.m - top);
                // A tile that hangs over the edge repeats the last row.
                let mut starts = [in_a + top * pass.a.steps.row; R];
                for i in 1..R {
                    starts[i] = starts[i - 1] + if i < rows { pass.a.steps.row } else { 0 };
                }
                let mut sums = [T::ZERO; R];
                for along in 0..pass.depth {
                    // SAFETY: the elements are within the pass's sizes.
                    unsafe {
                        let y = *b.get_unchecked(in_b + along * pass.b.steps.row);
                        for i in 0..R {
                            sums[i] +=
                                *a.get_unchecked(starts[i] + along * pass.a.steps.column) * y;
                        }
                    }
                }
                let corner = in_c + top * work.c.row;
                if pass.is_simple {
                    if ending.has_bias || ending.scale != T::ONE {
                        // SAFETY: the element is within the job's sizes.
                        let added =
                            unsafe { ending.added(bias, in_bias, column, work.bias.column) };
                        for i in 0..R {
                            sums[i] = sums[i] * ending.scale + added;
                        }
                    }
                    for i in 0..R {
                        if i < rows {
                            let at = corner + i * work.c.row + column;
                            // SAFETY: as above.
                            unsafe { *c.get_unchecked_mut(at) = sums[i] };
                        }
                    }
                    continue;
                }
                // A loop of unknown length has one copy of each activation. Its array must be in
                // memory, so it is not the one that is summed into.
                let parked = sums;
                for i in 0..rows {
                    let (start, mut sum) = (corner + i * work.c.row, parked[i]);
                    let in_bias = in_bias + (top + i) * work.bias.row;
                    // SAFETY: as above.
                    unsafe {
                        if pass.resumes {
                            sum += fetch(c, start, column, work.c.column);
                        }
                        let value =
                            ending.of(sum, ending.added(bias, in_bias, column, work.bias.column));
                        put(c, start, column, work.c.column, value);
                    }
                }
            }
        }
    }
}

/// Roughly the cycles that one batch of the job takes, with AVX-512.
pub(super) fn effort<T: Factor>(job: &Job<'_, T>) -> f32 {
    let Work { m, n, k, b, c, .. } = job.work;
    // Columns past the last whole panel go one register at a time, which is slower.
    let step = (n / PANEL) as f32 + 0.75 * (n % PANEL).div_ceil(LINE) as f32;
    let (rows, m, n, k) = (m.max(SHORT) as f32, m as f32, n as f32, k as f32);
    let apart = |step: usize, cycles: f32| if step > 1 { cycles } else { 0.0 };
    let packing = apart(b.column, if Part::turns::<T>(b) { 0.7 } else { 3.0 });
    rows * step * k + packing * k * n + apart(c.column, 3.0) * m * n
}

/// Whether tiles can read `b` where it is.
#[inline]
pub(super) fn can_be_direct<T: Factor>(job: &Job<'_, T>) -> bool {
    is_same::<T, T::Sum>() && (job.work.b.column == 1 || job.work.n == 1)
}

/// Whether `b` must be copied, or is read often enough, and from far enough apart, to pay for it.
pub(super) fn should_pack<T: Factor>(job: &Job<'_, T>) -> bool {
    let Work { m, k, b, .. } = job.work;
    !can_be_direct(job) || m > 48 && b.row > 2 * PANEL && k.saturating_mul(b.row) > 1 << 16
}

/// Does it in one pass, and in place.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn at_once<T: Factor>(
    on: &impl Target,
    job: &Job<'_, T>,
    c: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    assert!(can_be_direct(job));
    let whole = |steps| Panels { start: 0, panel: PANEL, steps };
    let (a, b) = (whole(job.work.a), whole(job.work.b));
    run(on, job, (a, job.a.retyped()), (b, job.b.retyped()), 0..job.work.k, c)
}

pub(super) fn multiply<T: Factor>(
    on: &impl Target,
    job: &Job<'_, T>,
    packs: bool,
    c: &mut TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    assert!(packs || can_be_direct(job));
    let Work { outer, inner, m, n, k, a, b, .. } = job.work;
    let depth = k.div_ceil(k.div_ceil(DEPTH_BYTES / size_of::<T::Sum>()));
    let parts = |along: &Range<usize>| {
        let (first, depth, batches) = (along.start, along.len(), [outer, inner]);
        let left = Part { start: first * a.column, ..Part::new(a, batches, m, depth) };
        (left, Part { start: first * b.row, ..Part::new(b, batches, depth, n) })
    };
    let packs_a = !is_same::<T, T::Sum>() || packs && a.column > 2 * PANEL && n > 4 * PANEL;
    let room = |is_needed: bool, (panels, len): (Panels, usize)| {
        is_needed.then(|| on.temporary::<T::Sum>(len).map(|copy| (panels, copy))).transpose()
    };
    let (left, right) = parts(&(0..depth));
    let (mut a_copy, mut b_copy) =
        (room(packs_a, left.copied(false))?, room(packs, right.copied(true))?);
    for first in (0..k).step_by(depth) {
        let along = first..k.min(first.saturating_add(depth));
        let (left, right) = parts(&along);
        let a = ready(on, left, job.a, &mut a_copy)?;
        let b = ready(on, right, job.b, &mut b_copy)?;
        run(on, job, a, b, along, c.reborrow())?;
    }
    Ok(())
}

/// Where tiles can read this part of an operand: in its copy, if it has one.
fn ready<'a, O: Target, T: Factor>(
    on: &O,
    part: Part,
    operand: Tensor<'a, T>,
    copy: &'a mut Option<(Panels, O::Temporary<'_, T::Sum>)>,
) -> Result<(Panels, Tensor<'a, T::Sum>), Error> {
    let Some((panels, copy)) = copy else { return Ok((part.in_place(), operand.retyped())) };
    // SAFETY: the part is within the job's sizes, and the copy was made for the largest.
    unsafe { part.copy(on, operand, *panels, TensorMut::from(&mut *copy))? };
    Ok((*panels, Tensor::from(&*copy)))
}

/// Adds the terms in `along` to the sums.
#[cfg_attr(not(debug_assertions), inline(always))]
fn run<T: Factor<Sum = S>, S: Element>(
    on: &impl Target,
    job: &Job<'_, T>,
    a: (Panels, Tensor<'_, S>),
    b: (Panels, Tensor<'_, S>),
    along: Range<usize>,
    c: TensorMut<'_, S>,
) -> Result<(), Error> {
    let (work, depth, is_last) = (job.work, along.len(), along.end == job.work.k);
    let is_roomy = size_of::<S>() == 4 && matches!(on.hardware().simd, Simd::Avx512 | Simd::Neon);
    let (short, tall) = (work.m.div_ceil(SHORT), work.m.div_ceil(TALL));
    let is_tall = is_roomy && (work.m > 64 || tall * TALL <= short * SHORT);
    // Shifts, because a small product would notice divisions.
    let (log, panels) = (usize::BITS - (depth - 1).leading_zeros(), work.n.div_ceil(PANEL));
    let blocks = match (BLOCK_BYTES / PANEL / size_of::<S>()).unbounded_shr(log) {
        most if panels <= most => 1,
        most => panels.div_ceil(most.max(1)),
    };
    // Enough tiles that starting a group costs little beside them.
    let (tiles, resumes) = (512usize.unbounded_shr(log).clamp(1, 16), along.start > 0);
    let is_linear = job.activation == Activation::Identity && work.bias.row == 0;
    let is_simple = !resumes && work.c.column == 1 && (!is_last || is_linear);
    let pass = Pass { a: a.0, b: b.0, depth, resumes, is_simple, tiles, blocks };
    let wide = if blocks == 1 { panels } else { panels.div_ceil(blocks) };
    let high = if is_tall { tall } else { short }.div_ceil(tiles);
    let grid = [wide * PANEL, high, blocks * job.batches()];
    macro_rules! run {
        ($T:ty, $rows:ident) => {{
            // Without a bias the kernel still takes a slice, and does not read it.
            let bias = job.bias.unwrap_or(b.1).retyped::<$T>();
            let (a, b, mut c) = (a.1.retyped::<$T>(), b.1.retyped::<$T>(), c.retyped::<$T>());
            let (ending, cost) = match is_last {
                true => (job.ending(), job.cost),
                false => (Ending { scale: 1.0, has_bias: false, activation: 0 }, Cost::default()),
            };
            let kernel = matmul_tiles::<$T, $rows>;
            // SAFETY: the work and the grid are the job's, and each operand is a copy or in place.
            let call = unsafe {
                kernel(work, pass, a.data(), b.data(), ending, bias.data(), c.data_mut())
            };
            on.run(call.cost(cost), grid)
        }};
    }
    if const { size_of::<S>() == 4 } && is_tall {
        run!(f32, TALL)
    } else {
        concrete!(S as U in [f32, f64] => run!(U, SHORT))
    }
}
