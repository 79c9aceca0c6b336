//! Runs of AVX2 registers, for the `hand` peer. Each run is moved with one range check.

pub use std::arch::x86_64::*;

/// `8 * N` elements, from `start` on.
#[inline(always)]
pub fn load<const N: usize>(data: &[f32], start: usize) -> [__m256; N] {
    // SAFETY: the slice has just been checked to be this long.
    unsafe { data[start..start + 8 * N].as_ptr().cast::<[__m256; N]>().read_unaligned() }
}

/// Replaces `8 * N` elements, from `start` on.
#[inline(always)]
pub fn store<const N: usize>(data: &mut [f32], start: usize, values: [__m256; N]) {
    let run = &mut data[start..start + 8 * N];
    // SAFETY: the slice has just been checked to be this long.
    unsafe { run.as_mut_ptr().cast::<[__m256; N]>().write_unaligned(values) }
}
