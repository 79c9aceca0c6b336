//! What comes before and after a layer's sums, for `f32` and for `i8`.

use crate::Multiplier;
use endings::Ending;

impl Ending {
    /// The sums are stored as they are.
    pub(crate) const PLAIN: Self = Self {
        scale: 1.0,
        limits: (f32::NEG_INFINITY, f32::INFINITY),
        input_zero: 0,
        weight_zero: 0,
        output_zero: 0,
        clamp: (i8::MIN, i8::MAX),
        multiplier: Multiplier::ONE,
        rounds_twice: false,
    };
}

/// In every kernel of a layer, `T` is the type of its elements and `S` that of their sums.
#[kernlet_kernel::kernels]
pub(crate) mod endings {
    use crate::quantised::multiplier::multipliers::Multiplier;
    use kernlet_kernel::lang::*;

    /// The first two fields are for `f32`, and the rest for `i8`.
    #[derive(Clone, Copy, Debug)]
    pub struct Ending {
        pub scale: f32,
        pub limits: (f32, f32),
        pub input_zero: i8,
        pub weight_zero: i8,
        pub output_zero: i8,
        pub clamp: (i8, i8),
        /// For every channel, unless each has its own.
        pub multiplier: Multiplier,
        pub rounds_twice: bool,
    }

    pub fn is_quantised<T: Number>() -> bool {
        size_of::<T>() == 1
    }

    /// An element as a factor of a product.
    pub fn centred<T: Number, S: Number>(element: T, zero: i8) -> S {
        if is_quantised::<T>() { element.cast::<S>() - zero.cast::<S>() } else { element.cast() }
    }

    /// The bias and the multiplier of an output channel. Either slice may be empty.
    pub fn channel<T: Number, S: Number>(
        bias: &[S],
        multipliers: &[Multiplier],
        ending: Ending,
        index: usize,
    ) -> (S, Multiplier) {
        let mut multiplier = ending.multiplier;
        if is_quantised::<T>() && !multipliers.is_empty() {
            multiplier = multipliers[index];
            assert!(multiplier.is_valid(), "a channel's multiplier or shift is out of range");
        }
        (if bias.is_empty() { S::ZERO } else { bias[index] }, multiplier)
    }

    /// The element that a sum becomes in a [`channel`].
    pub fn finish<T: Number, S: Number>(sum: S, channel: (S, Multiplier), ending: Ending) -> T {
        let (bias, multiplier) = channel;
        if is_quantised::<T>() {
            let (total, overflows) = sum.cast::<i32>().overflowing_add(bias.cast::<i32>());
            assert!(!overflows, "a sum and its bias overflow an `i32`");
            let level = multiplier.times(total, ending.rounds_twice) + ending.output_zero as i32;
            level.max(ending.clamp.0 as i32).min(ending.clamp.1 as i32).cast()
        } else {
            // Comparisons keep a NaN, which `max` and `min` would drop.
            let value = sum.cast::<f32>() * ending.scale + bias.cast::<f32>();
            let value = if value < ending.limits.0 { ending.limits.0 } else { value };
            (if value > ending.limits.1 { ending.limits.1 } else { value }).cast()
        }
    }
}
