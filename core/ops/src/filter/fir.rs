//! Filters with a finite impulse response.
//!
//! A channel's state is the samples before the block, and then room for the block's first few.
//! The outputs that need both are taken from there, and the rest from the block itself. So no
//! kernel has an edge, and each sum has the same terms in the same order wherever a block starts.

use super::sums::kernels::{Places, Window};
use super::sums::sum;
use super::{Sample, axes, bad_axes, bad_output, check_state, output_strides};
use crate::element::is_same;
use crate::layout::argument;
use crate::{Target, Tensor, TensorMut};
use kernlet_kernel::Error;

/// With more, the sums of q31 could overflow.
const MOST_Q31_TAPS: usize = 65_535;

/// How many elements of state each channel of a FIR filter needs.
pub const fn fir_state_len(taps: usize) -> usize {
    let kept = taps.saturating_sub(1);
    // A microcontroller is quickest at eight outputs at a time.
    kept.saturating_add(kept.div_ceil(8).saturating_mul(8))
}

/// Which outputs a FIR filter keeps, and how far it has got. It is part of the filter's state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decimation {
    factor: usize,
    /// The samples to come before the next one that has an output.
    wait: usize,
}

impl Decimation {
    /// Keeps the outputs of samples 0, `factor`, `2 * factor` and so on.
    pub const fn new(factor: usize) -> Self {
        Self { factor, wait: 0 }
    }

    /// How many outputs each channel will have, if the next block has `len` samples in each.
    #[inline]
    pub const fn outputs(&self, len: usize) -> usize {
        if self.factor == 0 { 0 } else { len.saturating_sub(self.wait).div_ceil(self.factor) }
    }
}

/// Filters the next block of a signal: `y[n]` is the sum of `taps[k] * x[n - k]`.
///
/// `x` and `y` have the shape `[len]` or `[channels, len]`, with any strides. `state` starts as
/// zeros, and has [`fir_state_len`] elements for each channel.
///
/// # Errors
/// [`Error::Shape`] if `y` or `state` has another size. [`Error::Argument`] if there are no taps,
/// or over 65,535 in q31. [`Error::Strides`] if `taps` or `state` has gaps. [`Error::Unsupported`]
/// for fixed point on a GPU without 64-bit integers. After any error the block can be given again.
#[inline]
pub fn fir<'a, T: Sample>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    taps: impl Into<Tensor<'a, T>>,
    state: impl Into<TensorMut<'a, T>>,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    filter(on, x.into(), taps.into(), &mut Decimation::new(1), state.into(), y.into())
}

/// Like [`fir`], but computes only the outputs that `decimation` keeps. Each channel of `y` must
/// have [`Decimation::outputs`] of them.
///
/// # Errors
/// As for [`fir`], or [`Error::Argument`] if the factor is 0.
#[inline]
pub fn fir_decimated<'a, T: Sample>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    taps: impl Into<Tensor<'a, T>>,
    decimation: &mut Decimation,
    state: impl Into<TensorMut<'a, T>>,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    filter(on, x.into(), taps.into(), decimation, state.into(), y.into())
}

// Inlined, so that firmware with plain slices and no decimation links no kernel for strides.
#[inline(always)]
fn filter<O: Target, T: Sample>(
    on: &O,
    x: Tensor<'_, T>,
    taps: Tensor<'_, T>,
    decimation: &mut Decimation,
    mut state: TensorMut<'_, T>,
    mut y: TensorMut<'_, T>,
) -> Result<(), Error> {
    let Decimation { factor, wait } = *decimation;
    let Some(([channels, len], x_strides)) = axes(&x) else { return Err(bad_axes(&x)) };
    if factor == 0 {
        return Err(argument("fir: the factor of decimation must be at least 1", factor));
    }
    check_taps(&taps)?;
    let (kept, each) = (taps.len() - 1, fir_state_len(taps.len()));
    let rule = "fir: `state` must have `fir_state_len` elements for each channel";
    check_state(&state, channels, each, rule)?;
    let count = decimation.outputs(len);
    let Some(y_strides) = output_strides(&y, [channels, count]) else {
        let rule = "fir: `y` must have the channels of `x`, and an output for each sample kept";
        return Err(bad_output(rule, &y, &x, count));
    };

    let staged = len.min(each - kept);
    let early = decimation.outputs(staged);
    let block = Places { first: 0, strides: x_strides };
    let in_state = |first| Places { first, strides: [each, 1] };
    let in_y = |skipped: usize| Places { first: skipped * y_strides[1], strides: y_strides };
    push(on, x, block, staged, state.reborrow(), in_state(kept), [staged, channels])?;
    let window = Window { from: in_state(wait), factor, to: in_y(0), count: early };
    // SAFETY: these outputs are of the staged samples, and each needs `kept` before its own.
    unsafe { sum(on, state.as_tensor(), taps, window, channels, y.reborrow())? };
    if early < count {
        let from = Places { first: (wait + early * factor - kept) * x_strides[1], ..block };
        let window = Window { from, factor, to: in_y(early), count: count - early };
        // SAFETY: these are of later samples of `x`, and there is room for `kept` or more before them.
        unsafe { sum(on, x, taps, window, channels, y)? };
    }
    // Up to here, nothing that the next block depends on has changed.
    push(on, x, block, len, state, in_state(0), [kept, channels])?;
    decimation.wait = wait.wrapping_add(count.wrapping_mul(factor)).wrapping_sub(len);
    Ok(())
}

#[inline(always)]
fn check_taps<T: Sample>(taps: &Tensor<'_, T>) -> Result<(), Error> {
    match *taps.shape() {
        [0] => Err(argument("fir: the number of taps must be at least 1", 0)),
        [len] if is_same::<T, i32>() && len > MOST_Q31_TAPS => {
            Err(argument("fir: the number of q31 taps must be at most 65535", len))
        }
        [_] => taps.require_dense("fir: the taps must be in order and have no gaps"),
        _ => Err(argument("fir: the taps' number of axes must be 1", taps.rank())),
    }
}

/// Moves `len` samples of each channel into the end of a window that is `width` long.
#[inline(always)]
fn push<T: Sample>(
    on: &impl Target,
    x: Tensor<'_, T>,
    from: Places,
    len: usize,
    state: TensorMut<'_, T>,
    to: Places,
    [width, channels]: [usize; 2],
) -> Result<(), Error> {
    let grid = [len.min(width), channels];
    if const { size_of::<T>() == 2 } {
        let (x, mut state) = (x.retyped::<u16>(), state.retyped::<u16>());
        on.run(kernels::push::<u16>(x.data(), from, len, state.data_mut(), to, width), grid)
    } else {
        let (x, mut state) = (x.retyped::<u32>(), state.retyped::<u32>());
        on.run(kernels::push::<u32>(x.data(), from, len, state.data_mut(), to, width), grid)
    }
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::filter::sums::kernels::Places;
    use kernlet_kernel::lang::*;

    #[kernel(lazy, sealed, instances(T = [u16, u32]))]
    pub fn push<T: Number>(
        x: &[T],
        from: Places,
        len: usize,
        state: &mut [T],
        to: Places,
        width: usize,
    ) {
        let (i, window, step) = (global_id().x, to.row(), from.strides[1]);
        if len >= width {
            if i < width {
                state[window + i] = x[from.row() + (len - width + i) * step];
            }
        } else if i < len {
            // Each unit moves every `len`th element, so none reads what another writes.
            let mut place = i;
            while place < width - len {
                state[window + place] = state[window + place + len];
                place += len;
            }
            state[window + place] = x[from.row() + (place - (width - len)) * step];
        }
    }
}
