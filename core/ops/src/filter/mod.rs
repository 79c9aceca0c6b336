//! Filters for signals that come a block at a time.

mod biquad;
mod fir;
mod phases;
mod sums;

pub use biquad::{biquad_state_len, biquads, biquads_fixed};
pub use fir::{Decimation, fir, fir_decimated, fir_state_len};

use crate::layout::{argument, mismatch};
use crate::{Element, Layout};
use kernlet_kernel::Error;

/// What filters work on: `f32`, `i16` as q15, or `i32` as q31.
pub trait Sample: Element {}

impl Sample for f32 {}
impl Sample for i16 {}
impl Sample for i32 {}

/// The channels of a signal and the samples in each, and then the strides of both.
// No `Result` here has more in it than an error, or constant strides would not stay constants.
#[inline(always)]
fn axes(signal: &Layout) -> Option<([usize; 2], [usize; 2])> {
    match (signal.shape(), signal.strides()) {
        (&[len], &[step]) => Some(([1, len], [0, step])),
        (&[channels, len], &[apart, step]) => Some(([channels, len], [apart, step])),
        _ => None,
    }
}

#[inline(always)]
fn bad_axes(signal: &Layout) -> Error {
    argument("a signal's number of axes must be 1 or 2", signal.rank())
}

/// The strides of an output, if it has this shape or is a plain run of as many elements.
#[inline(always)]
fn output_strides(y: &Layout, [channels, len]: [usize; 2]) -> Option<[usize; 2]> {
    match axes(y)? {
        ([rows, own], strides) if rows == channels && own == len => Some(strides),
        ([_, all], [_, 1]) if y.rank() == 1 && all == channels * len => Some([len, 1]),
        _ => None,
    }
}

/// The error for an output that lacks the channels of `x`, or `len` samples in each.
#[inline(always)]
fn bad_output(rule: &'static str, y: &Layout, x: &Layout, len: usize) -> Error {
    match *x.shape() {
        [channels, _] => mismatch(rule, y.shape(), &[channels, len]),
        _ => mismatch(rule, y.shape(), &[len]),
    }
}

#[inline(always)]
fn check_state(
    state: &Layout,
    channels: usize,
    each: usize,
    rule: &'static str,
) -> Result<(), Error> {
    if channels.checked_mul(each) != Some(state.len()) {
        return Err(mismatch(rule, state.shape(), &[channels, each]));
    }
    state.require_dense("a filter's state must be in order and have no gaps")
}

#[kernlet_kernel::kernels]
mod fixed {
    use kernlet_kernel::lang::*;

    /// `(sum >> 15).saturate_to::<i16>()`, in a quarter of the instructions on a microcontroller.
    pub fn to_q15(sum: i64) -> i16 {
        let (high, low) = ((sum >> 32) as i32, sum as u32);
        (high.clamp(-2, 1) << 17 | (low >> 15) as i32).saturate_to::<i16>()
    }
}
