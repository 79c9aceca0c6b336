//! Cascades of second-order sections.
//!
//! A unit has one channel. It takes a few samples at a time through all the sections, so that the
//! signal is read and written once. The state has the channels innermost, to suit neighbouring units.

use super::{Sample, axes, bad_axes, bad_output, check_state, output_strides};
use crate::element::{concrete, is_same};
use crate::layout::{argument, mismatch};
use crate::target::is;
use crate::{Target, Tensor, TensorMut};
use kernels::Block;
use kernlet_kernel::lang::Integer;
use kernlet_kernel::{Cost, Error};

/// With fewer channels, a CPU is quicker taking them one by one than side by side.
const CHANNELS_FOR_LANES: usize = 8;

/// How many elements of state each channel of a cascade needs.
pub const fn biquad_state_len<T: Sample>(sections: usize) -> usize {
    sections.saturating_mul(if is_same::<T, f32>() { 2 } else { 4 })
}

/// Takes the next block of a signal through each of `sections` in turn. A section is the five
/// numbers `b0, b1, b2, a1, a2`, and gives
/// `y[n] = b0 * x[n] + b1 * x[n - 1] + b2 * x[n - 2] - a1 * y[n - 1] - a2 * y[n - 2]`.
///
/// `x` and `y` have the shape `[len]` or `[channels, len]`, with any strides. `state` starts as
/// zeros, and has [`biquad_state_len`] elements for each channel.
///
/// # Errors
/// [`Error::Shape`] if `y` or `state` has another size, or a section has not five numbers.
/// [`Error::Strides`] if `sections` or `state` has gaps. The state is then unchanged.
#[inline]
pub fn biquads<'a>(
    on: &impl Target,
    x: impl Into<Tensor<'a, f32>>,
    sections: impl Into<Tensor<'a, f32>>,
    state: impl Into<TensorMut<'a, f32>>,
    y: impl Into<TensorMut<'a, f32>>,
) -> Result<(), Error> {
    filter(on, x.into(), sections.into(), 0, state.into(), y.into())
}

/// Like [`biquads`], in q15 or q31. The coefficients are given divided by 2 to the power of `shift`,
/// so that they fit. With 1, which most filters need, they reach from -2 to nearly 2.
///
/// # Errors
/// As for [`biquads`]. Also [`Error::Argument`] if `shift` leaves no bits for a fraction, or
/// [`Error::Unsupported`] on a GPU without 64-bit integers.
#[inline]
pub fn biquads_fixed<'a, T: Sample + Integer>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    sections: impl Into<Tensor<'a, T>>,
    shift: u32,
    state: impl Into<TensorMut<'a, T>>,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    let fraction = (8 * size_of::<T>() as u32 - 1).saturating_sub(shift);
    if fraction == 0 {
        return Err(argument("biquads: the shift must be under 15 in q15, and 31 in q31", shift));
    }
    filter(on, x.into(), sections.into(), fraction, state.into(), y.into())
}

#[inline(always)]
fn filter<O: Target, T: Sample>(
    on: &O,
    x: Tensor<'_, T>,
    sections: Tensor<'_, T>,
    fraction: u32,
    state: TensorMut<'_, T>,
    y: TensorMut<'_, T>,
) -> Result<(), Error> {
    let Some(([channels, len], x_strides)) = axes(&x) else { return Err(bad_axes(&x)) };
    let count = sections.len() / 5;
    if !(matches!(*sections.shape(), [_] | [_, 5]) && sections.len() == 5 * count) {
        let rule = "biquads: each section must have five numbers";
        return Err(mismatch(rule, sections.shape(), &[count, 5]));
    }
    sections.require_dense("biquads: the sections must be in order and have no gaps")?;
    let rule = "biquads: `state` must have `biquad_state_len` elements for each channel";
    check_state(&state, channels, biquad_state_len::<T>(count), rule)?;
    let Some(y_strides) = output_strides(&y, [channels, len]) else {
        return Err(bad_output("biquads: `y` must have the shape of `x`", &y, &x, len));
    };
    if y.is_empty() {
        return Ok(());
    }
    let block = Block { channels, len, sections: count, fraction, x_strides, y_strides };
    let (operations, bytes) = (9 * count as u64, 2 * size_of::<T>() as u64 * y.len() as u64);
    let cost = Cost::new(operations.saturating_mul(y.len() as u64), T::COUNTED_AS, bytes);
    concrete!(T as U in [f32, i16, i32] => {
        let (x, sections) = (x.retyped::<U>(), sections.retyped::<U>());
        let (mut state, mut y) = (state.retyped::<U>(), y.retyped::<U>());
        let (x, sections, state, y) = (x.data(), sections.data(), state.data_mut(), y.data_mut());
        // The two may round differently, so the choice is by what a stream cannot change.
        if is!(on: O, Gpu) || is!(on: O, Simd) && channels >= CHANNELS_FOR_LANES {
            // SAFETY: `block` has the tensors' own sizes and strides.
            let call = unsafe { kernels::biquads::<U>(x, sections, block, state, y) };
            on.run(call.cost(cost), channels)
        } else {
            // SAFETY: likewise.
            let call = unsafe { kernels::biquads_singly::<U>(x, sections, block, state, y) };
            on.run(call.cost(cost), 1)
        }
    })
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::filter::fixed::to_q15;
    use kernlet_kernel::lang::*;

    #[derive(Clone, Copy)]
    pub struct Block {
        pub channels: usize,
        pub len: usize,
        pub sections: usize,
        /// The bits of a fixed-point coefficient that are after the point.
        pub fraction: u32,
        pub x_strides: [usize; 2],
        pub y_strides: [usize; 2],
    }

    pub trait Section: Number {
        /// How many of a section's four numbers of state are used.
        const STATE: usize;

        fn step(x: Self, section: [Self; 5], fraction: u32, state: &mut [Self; 4]) -> Self;
    }

    /// The transposed direct form II.
    impl Section for f32 {
        const STATE: usize = 2;

        fn step(x: f32, [b0, b1, b2, a1, a2]: [f32; 5], _: u32, state: &mut [f32; 4]) -> f32 {
            let y = b0.mul_add(x, state[0]);
            state[0] = (-a1).mul_add(y, b1.mul_add(x, state[1]));
            state[1] = (-a2).mul_add(y, b2 * x);
            y
        }
    }

    /// The direct form I, which rounds only once, and whose state cannot overflow.
    impl Section for i16 {
        const STATE: usize = 4;

        fn step(x: i16, section: [i16; 5], fraction: u32, state: &mut [i16; 4]) -> i16 {
            let ([x1, x2, y1, y2], mut sum) = (*state, 1 << 14);
            let values = [x, x1, x2, y1, y2];
            for n in 0..5 {
                let weight = (section[n] as i32) << (15 - fraction);
                sum += (if n < 3 { weight } else { -weight }).mul_wide(values[n] as i32);
            }
            let y = to_q15(sum);
            *state = [x, x1, y, y1];
            y
        }
    }

    impl Section for i32 {
        const STATE: usize = 4;

        fn step(x: i32, section: [i32; 5], fraction: u32, state: &mut [i32; 4]) -> i32 {
            let [x1, x2, y1, y2] = *state;
            let values = [x, x1, x2, y1, y2];
            // The sum may wrap, but only from 2^63. A rough one, in units of 2^34, tells when it is
            // well past 2^62, where it saturates anyway.
            let (mut sum, mut rough): (i64, i32) = ((1u32 << (fraction - 1)) as i64, 0);
            for n in 0..5 {
                let (product, part) =
                    (section[n].mul_wide(values[n]), (section[n] >> 17) * (values[n] >> 17));
                (sum, rough) = if n < 3 {
                    (sum + product, rough + part)
                } else {
                    (sum - product, rough - part)
                };
            }
            let exact = (sum >> (fraction & 31)).saturate_to::<i32>();
            let y = if rough.abs() < 3 << 27 { exact } else { (rough >> 31) ^ i32::MAX };
            *state = [x, x1, y, y1];
            y
        }
    }

    /// Filters `N` samples of a channel, from the one at `time`.
    #[expect(clippy::needless_range_loop, reason = "the index is also a place in memory")]
    unsafe fn advance<T: Section, const N: usize>(
        x: &[T],
        sections: &[T],
        block: Block,
        state: &mut [T],
        y: &mut [T],
        channel: usize,
        time: usize,
    ) {
        let Block { x_strides: [x_apart, x_step], y_strides: [y_apart, y_step], .. } = block;
        let mut samples = [T::ZERO; N];
        // SAFETY: the caller's promise that these samples are in the block, which the slices hold.
        unsafe {
            for n in 0..N {
                samples[n] = *x.get_unchecked(channel * x_apart + (time + n) * x_step);
            }
            for nth in 0..block.sections {
                let (mut section, mut held) = ([T::ZERO; 5], [T::ZERO; 4]);
                let first = nth * T::STATE * block.channels + channel;
                for n in 0..5 {
                    section[n] = *sections.get_unchecked(5 * nth + n);
                }
                for n in 0..T::STATE {
                    held[n] = *state.get_unchecked(first + n * block.channels);
                }
                for n in 0..N {
                    samples[n] = T::step(samples[n], section, block.fraction, &mut held);
                }
                for n in 0..T::STATE {
                    *state.get_unchecked_mut(first + n * block.channels) = held[n];
                }
            }
            for n in 0..N {
                *y.get_unchecked_mut(channel * y_apart + (time + n) * y_step) = samples[n];
            }
        }
    }

    unsafe fn filter<T: Section, const N: usize>(
        x: &[T],
        sections: &[T],
        block: Block,
        state: &mut [T],
        y: &mut [T],
        channel: usize,
    ) {
        let whole = block.len - block.len % N;
        // SAFETY: the caller's promise of the channel, and each sample is before `len`.
        unsafe {
            for nth in 0..whole / N {
                advance::<T, N>(x, sections, block, state, y, channel, nth * N);
            }
            for nth in 0..block.len % N {
                advance::<T, 1>(x, sections, block, state, y, channel, whole + nth);
            }
        }
    }

    /// It is strict, or a GPU's driver might round the last samples of a block unlike the others.
    ///
    /// # Safety
    /// The slices must hold all that `block` says.
    #[kernel(lazy, sealed, strict, group = 32, instances(T = [f32, i16, i32]))]
    pub unsafe fn biquads<T: Section>(
        x: &[T],
        sections: &[T],
        block: Block,
        state: &mut [T],
        y: &mut [T],
    ) {
        // This keeps a batch within a group. With more rows in flight, they evict each other.
        let channel = group_id().x * 32 + local_id().x;
        if channel >= block.channels {
            return;
        }
        let Block { x_strides: [x_apart, x_step], y_strides: [y_apart, y_step], .. } = block;
        // SAFETY: the caller's promise, and the channel is in the block.
        unsafe {
            if T::STATE != 2 {
                filter::<T, 1>(x, sections, block, state, y, channel);
            } else if x_apart == 1 && y_apart == 1 {
                let block = Block { x_strides: [1, x_step], y_strides: [1, y_step], ..block };
                filter::<T, 4>(x, sections, block, state, y, channel);
            } else {
                filter::<T, 4>(x, sections, block, state, y, channel);
            }
        }
    }

    /// One unit takes all the channels, since threads would share the state's cache lines.
    ///
    /// # Safety
    /// The slices must hold all that `block` says.
    #[kernel(lazy, sealed, only = cpu, group = 1, instances(T = [f32, i16, i32]))]
    pub unsafe fn biquads_singly<T: Section>(
        x: &[T],
        sections: &[T],
        block: Block,
        state: &mut [T],
        y: &mut [T],
    ) {
        for channel in 0..block.channels {
            // SAFETY: the caller's promise, and the channel is in the block.
            unsafe {
                if T::STATE == 2 {
                    filter::<T, 16>(x, sections, block, state, y, channel);
                } else {
                    filter::<T, 4>(x, sections, block, state, y, channel);
                }
            }
        }
    }
}
