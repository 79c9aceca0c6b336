//! FIR filters in `f32` on SIMD lanes.
//!
//! A unit has several outputs, a row of 16 apart. Taps that are as far apart are added together,
//! since one row of samples then serves several of them. Every kernel here keeps to that order.
//!
//! With decimation or strides, the samples are first dealt out to planes, so that rows have no gaps.

use super::sums::cost;
use super::sums::kernels::{Places, Window};
use crate::{Target, Tensor, TensorMut};
use kernels::ROW;
use kernlet_kernel::{Error, Input, Simd};

/// With fewer taps for each plane, dealing does not pay.
const TAPS_TO_DEAL: usize = 3;

/// # Safety
/// As for [`super::sums::sum`].
pub(super) unsafe fn sum(
    on: &impl Target,
    x: Tensor<'_, f32>,
    taps: Tensor<'_, f32>,
    window: Window,
    channels: usize,
    mut y: TensorMut<'_, f32>,
) -> Result<(), Error> {
    let Window { from, factor, count, .. } = window;
    if count == 0 || channels == 0 {
        return Ok(());
    }
    if factor == 1 && from.strides[1] == 1 {
        // SAFETY: the caller's promise.
        return unsafe { in_rows(on, x.data(), 0, taps, window, channels, y) };
    }
    let plane = count + (taps.len() - 1) / factor;
    let len = plane.saturating_mul(factor).saturating_mul(channels);
    let pays = taps.len() / factor >= TAPS_TO_DEAL && u32::try_from(len).is_ok();
    if let Some(Ok(mut dealt)) = pays.then(|| on.temporary::<f32>(len)) {
        let samples = (count - 1) * factor + taps.len();
        let call = kernels::deal(x.data(), window, samples, plane, &mut dealt);
        on.run(call, [plane, channels, factor])?;
        let from = Places { first: 0, strides: [plane * factor, 1] };
        // SAFETY: the caller's promise, and a plane reaches the last output's newest sample.
        return unsafe { in_rows(on, &dealt, plane, taps, Window { from, ..window }, channels, y) };
    }
    // SAFETY: the caller's promise.
    let call = unsafe { kernels::fir_gathered(x.data(), taps.data(), window, y.data_mut()) };
    on.run(call.cost(cost(&taps, window, channels)), [count, channels])
}

/// # Safety
/// As for [`sum`], but each channel of `x` is `factor` planes of this length.
unsafe fn in_rows(
    on: &impl Target,
    x: &impl Input<f32>,
    plane: usize,
    taps: Tensor<'_, f32>,
    window: Window,
    channels: usize,
    mut y: TensorMut<'_, f32>,
) -> Result<(), Error> {
    let cost = |count| cost(&taps, Window { count, ..window }, channels);
    let (taps, y) = (taps.data(), y.data_mut());
    // Either way the sums fill eight registers, or sixteen of NEON's.
    let rows = if on.hardware().simd == Simd::Avx512 { 8 } else { 4 };
    let tiles = if window.to.strides[1] == 1 { window.count / (rows * ROW) } else { 0 };
    let (done, grid) = (tiles * rows * ROW, [tiles * ROW, channels]);
    // SAFETY: the caller's promise. The tiles are whole, and their outputs have no gaps.
    unsafe {
        match (tiles, rows) {
            (0, _) => {}
            (_, 8) => {
                on.run(kernels::fir_tiles::<8>(x, plane, taps, window, y).cost(cost(done)), grid)?
            }
            _ => {
                on.run(kernels::fir_tiles::<4>(x, plane, taps, window, y).cost(cost(done)), grid)?
            }
        }
    }
    let left = window.count - done;
    if left == 0 {
        return Ok(());
    }
    // SAFETY: the caller's promise.
    let call = unsafe { kernels::fir_rest(x, plane, taps, window, done, y) };
    on.run(call.cost(cost(left)), [left, channels])
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::filter::sums::kernels::Window;
    use kernlet_kernel::lang::*;

    pub const ROW: usize = 16;

    /// A place in the samples and one in the taps, and how far each moves for a term.
    #[derive(Clone, Copy)]
    struct Terms {
        sample: usize,
        step: usize,
        tap: usize,
        factor: usize,
    }

    /// Adds `M` terms that are a row apart, from the `nth` on, to `N` outputs that are as far apart.
    #[expect(clippy::needless_range_loop, reason = "the index is also a place in memory")]
    unsafe fn add<const M: usize, const N: usize>(
        sums: &mut [f32; N],
        x: &[f32],
        taps: &[f32],
        terms: Terms,
        nth: usize,
    ) {
        let mut weights = [0.0; M];
        for n in 0..M {
            // SAFETY: the caller has so many terms.
            weights[n] = unsafe { *taps.get_unchecked(terms.tap - (nth + n * ROW) * terms.factor) };
        }
        for row in 0..N + M - 1 {
            // SAFETY: it is in one of those terms, for one of the outputs.
            let sample = unsafe { *x.get_unchecked(terms.sample + (nth + row * ROW) * terms.step) };
            for n in 0..M {
                if n <= row && row - n < N {
                    sums[row - n] = sample.mul_add(weights[n], sums[row - n]);
                }
            }
        }
    }

    /// `N` outputs that are a row apart. The `k`th sample of the first is `k / factor` steps and
    /// `k % factor` planes after `oldest`.
    ///
    /// # Safety
    /// `x` must have the samples of them all.
    unsafe fn weigh<const N: usize>(
        x: &[f32],
        oldest: usize,
        [step, plane]: [usize; 2],
        taps: &[f32],
        factor: usize,
    ) -> [f32; N] {
        let mut sums = [0.0; N];
        for phase in 0..factor.min(taps.len()) {
            let (sample, tap) = (oldest + phase * plane, taps.len() - 1 - phase);
            let (terms, count) = (Terms { sample, step, tap, factor }, tap / factor + 1);
            let (fours, twos) = (count - count % (4 * ROW), count - count % (2 * ROW));
            // SAFETY: the caller's promise, and each term is before the `count`th.
            unsafe {
                for block in 0..fours / (4 * ROW) {
                    // The count is always `ROW`. As a constant it would be unrolled.
                    for nth in 0..count.min(ROW) {
                        add::<4, N>(&mut sums, x, taps, terms, block * 4 * ROW + nth);
                    }
                }
                for nth in 0..(twos - fours) / 2 {
                    add::<2, N>(&mut sums, x, taps, terms, fours + nth);
                }
                for nth in twos..count {
                    add::<1, N>(&mut sums, x, taps, terms, nth);
                }
            }
        }
        sums
    }

    /// # Safety
    /// `x` and `y` must have the window, `y` no gaps, and each group a whole tile of outputs.
    #[expect(clippy::needless_range_loop, reason = "the index is also a place in memory")]
    #[kernel(lazy, sealed, only = cpu, group = ROW, instances(N = [4, 8]))]
    pub unsafe fn fir_tiles<const N: usize>(
        x: &[f32],
        plane: usize,
        taps: &[f32],
        window: Window,
        y: &mut [f32],
    ) {
        let (i, Window { from, factor, to, .. }) = (group_id().x * N * ROW + local_id().x, window);
        // SAFETY: the caller's promise.
        unsafe {
            let sums = weigh::<N>(x, from.row() + i, [1, plane], taps, factor);
            for row in 0..N {
                *y.get_unchecked_mut(to.row() + i + row * ROW) = sums[row];
            }
        }
    }

    /// The outputs after those that are `done`.
    ///
    /// # Safety
    /// `x` must have the window.
    #[kernel(lazy, sealed, only = cpu, group = 128)]
    pub unsafe fn fir_rest(
        x: &[f32],
        plane: usize,
        taps: &[f32],
        window: Window,
        done: usize,
        y: &mut [f32],
    ) {
        let (i, Window { from, factor, to, count }) = (done + global_id().x, window);
        if global_id().x < count - done {
            // SAFETY: the caller's promise.
            let [sum] = unsafe { weigh::<1>(x, from.row() + i, [1, plane], taps, factor) };
            if to.strides[1] == 1 {
                y[to.row() + i] = sum;
            } else {
                y[to.row() + i * to.strides[1]] = sum;
            }
        }
    }

    /// # Safety
    /// `x` must have the window.
    #[kernel(lazy, sealed, only = cpu, group = 16)]
    pub unsafe fn fir_gathered(x: &[f32], taps: &[f32], window: Window, y: &mut [f32]) {
        // Gathers gain nothing from a batch that is wider than a group, and take longer to build.
        let (i, Window { from, factor, to, count }) = (group_id().x * 16 + local_id().x, window);
        if i < count {
            let steps = [factor * from.strides[1], from.strides[1]];
            // SAFETY: the caller's promise.
            let [sum] = unsafe { weigh::<1>(x, from.row() + i * steps[0], steps, taps, factor) };
            y[to.row() + i * to.strides[1]] = sum;
        }
    }

    /// Deals each channel's first `samples` out to `factor` planes.
    #[kernel(lazy, sealed, only = cpu, group = 256)]
    pub fn deal(x: &[f32], window: Window, samples: usize, plane: usize, dealt: &mut [f32]) {
        let (id, Window { from, factor, .. }) = (global_id(), window);
        if id.x < (samples - id.z).div_ceil(factor) {
            let sample = x[from.row() + (id.x * factor + id.z) * from.strides[1]];
            dealt[(id.y * factor + id.z) * plane + id.x] = sample;
        }
    }
}
