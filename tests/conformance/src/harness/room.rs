//! Fitting cases into the micro:bit's 16 KiB of RAM, where about 7 KiB are left for their data.

use core::ops::Range;

/// Whether this is the Cortex-M0.
pub const IS_SMALL: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

/// A size that has to be smaller on the micro:bit.
pub const fn size(usual: usize, small: usize) -> usize {
    if IS_SMALL { small } else { usual }
}

/// All of `0..len` at once, or on the micro:bit `small` at a time. There is always a first piece.
pub fn pieces(len: usize, small: usize) -> impl Iterator<Item = Range<usize>> {
    let step = size(len.max(1), small);
    (0..len.max(1)).step_by(step).map(move |start| start..len.min(start + step))
}
