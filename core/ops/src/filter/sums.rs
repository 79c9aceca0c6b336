//! The outputs of a FIR filter whose samples are all in one array.
//!
//! Which kernel runs depends on the block, so all that one target may use must round alike.

use super::{Sample, phases};
use crate::element::{concrete, is_same};
use crate::target::is;
use crate::{Target, Tensor, TensorMut};
use kernels::Window;
use kernlet_kernel::{Cost, Error};

/// # Safety
/// `x` must have the window's samples and `y` its outputs, in each channel. `taps` must be dense.
#[inline(always)]
pub(super) unsafe fn sum<O: Target, T: Sample>(
    on: &O,
    x: Tensor<'_, T>,
    taps: Tensor<'_, T>,
    window: Window,
    channels: usize,
    y: TensorMut<'_, T>,
) -> Result<(), Error> {
    let (grid, cost) = ([window.count, channels], cost(&taps, window, channels));
    if const { is_same::<T, f32>() } && is!(on: O, Simd) {
        // SAFETY: the caller's promise.
        return unsafe {
            phases::sum(on, x.retyped(), taps.retyped(), window, channels, y.retyped())
        };
    }
    let is_dense = window.factor == 1 && window.from.strides[1] == 1 && window.to.strides[1] == 1;
    concrete!(T as U in [f32, i16, i32] => {
        let (x, taps, mut y) = (x.retyped::<U>(), taps.retyped::<U>(), y.retyped::<U>());
        let (x, taps, y) = (x.data(), taps.data(), y.data_mut());
        // A GPU's driver might round two kernels differently, so it is given only one.
        if (is!(on: O, Scalar) || const { !is_same::<T, f32>() } && is!(on: O, Simd)) && is_dense {
            on.run(kernels::fir_dense::<U>(x, taps, window, y).cost(cost), grid)
        } else {
            on.run(kernels::fir::<U>(x, taps, window, y).cost(cost), grid)
        }
    })
}

#[inline(always)]
pub(super) fn cost<T: Sample>(taps: &Tensor<'_, T>, window: Window, channels: usize) -> Cost {
    let (outputs, read) = (window.count as u64 * channels as u64, window.factor.min(taps.len()));
    let bytes = outputs.saturating_mul((read as u64 + 1) * size_of::<T>() as u64);
    Cost::new(outputs.saturating_mul(2 * taps.len() as u64), T::COUNTED_AS, bytes)
}

#[kernlet_kernel::kernels]
pub(super) mod kernels {
    use crate::filter::fixed::to_q15;
    use kernlet_kernel::lang::*;

    /// Where the samples are: the first, and the strides between channels and within one.
    #[derive(Clone, Copy)]
    pub struct Places {
        pub first: usize,
        pub strides: [usize; 2],
    }

    impl Places {
        /// Where this unit's channel starts.
        pub fn row(self) -> usize {
            self.first + global_id().y * self.strides[0]
        }
    }

    /// `count` outputs in each channel. The oldest sample of each is `factor` after the last's.
    #[derive(Clone, Copy)]
    pub struct Window {
        pub from: Places,
        pub factor: usize,
        pub to: Places,
        pub count: usize,
    }

    pub trait Weighed: Number {
        /// One output, from samples that are `step` apart and start with the oldest.
        fn weigh(x: &[Self], oldest: usize, step: usize, taps: &[Self]) -> Self;
    }

    impl Weighed for f32 {
        fn weigh(x: &[f32], oldest: usize, step: usize, taps: &[f32]) -> f32 {
            let mut sum = 0.0;
            for k in 0..taps.len() {
                sum = x[oldest + k * step].mul_add(taps[taps.len() - 1 - k], sum);
            }
            sum
        }
    }

    impl Weighed for i16 {
        fn weigh(x: &[i16], oldest: usize, step: usize, taps: &[i16]) -> i16 {
            let mut sum: i64 = 1 << 14;
            for k in 0..taps.len() {
                sum += (x[oldest + k * step] as i32 * taps[taps.len() - 1 - k] as i32) as i64;
            }
            to_q15(sum)
        }
    }

    impl Weighed for i32 {
        fn weigh(x: &[i32], oldest: usize, step: usize, taps: &[i32]) -> i32 {
            // Two products can overflow 64 bits. The share of the taps' high halves cannot, and
            // nor can that of their low halves, which is what is left of the wrapped sum.
            let (mut high, mut wrapped): (i64, i64) = (0, 1 << 30);
            for k in 0..taps.len() {
                let (sample, tap) = (x[oldest + k * step], taps[taps.len() - 1 - k]);
                high += sample.mul_wide(tap >> 16);
                wrapped += sample.mul_wide(tap);
            }
            ((high + ((wrapped - (high << 16)) >> 16)) >> 15).saturate_to::<i32>()
        }
    }

    #[kernel(lazy, sealed, group = 128, instances(T = [f32, i16, i32]))]
    pub fn fir<T: Weighed>(x: &[T], taps: &[T], window: Window, y: &mut [T]) {
        let (i, Window { from, factor, to, count }) = (global_id().x, window);
        if i < count {
            let oldest = from.row() + i * factor * from.strides[1];
            y[to.row() + i * to.strides[1]] = T::weigh(x, oldest, from.strides[1], taps);
        }
    }

    #[kernel(lazy, sealed, only = cpu, group = 128, instances(T = [f32, i16, i32]))]
    pub fn fir_dense<T: Weighed>(x: &[T], taps: &[T], window: Window, y: &mut [T]) {
        let i = global_id().x;
        if i < window.count {
            y[window.to.row() + i] = T::weigh(x, window.from.row() + i, 1, taps);
        }
    }
}
