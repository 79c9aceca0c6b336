//! Real scales in fixed point.

use crate::layout::argument;
use kernlet_kernel::Error;
use multipliers::Multiplier;

impl Multiplier {
    /// The scale 1.
    pub const ONE: Self = Self { value: 1 << 30, shift: 1 };

    /// The nearest to `scale`, as TensorFlow Lite's `QuantizeMultiplier` gives it. For a layer,
    /// that is the input's scale times the weights', over the output's. Under 2^-32 it is zero.
    ///
    /// # Errors
    /// [`Error::FloatArgument`] if it is negative or NaN, or rounds to 2^30 or more.
    pub fn from_scale(scale: f64) -> Result<Self, Error> {
        let (fraction, shift) = libm::frexp(scale);
        let (value, shift) = match libm::round(fraction * 2_147_483_648.0) as i64 {
            0x8000_0000 => (1 << 30, shift + 1),
            value => (value as i32, shift),
        };
        if !(0.0..f64::INFINITY).contains(&scale) || shift > 30 {
            let rule = "a multiplier's scale must be a number from 0 to under 2^30";
            return Err(Error::FloatArgument { rule });
        }
        Ok(if shift < -31 { Self { value: 0, shift: 0 } } else { Self { value, shift } })
    }

    pub(super) fn check(self) -> Result<(), Error> {
        if self.is_valid() {
            Ok(())
        } else if (Self { shift: 0, ..self }).is_valid() {
            Err(argument("a multiplier's shift must be from -31 to 30", self.shift))
        } else {
            Err(argument("a multiplier's value must be 0, or at least 2^30", self.value))
        }
    }
}

#[kernlet_kernel::kernels]
pub(crate) mod multipliers {
    use kernlet_kernel::lang::*;

    /// The real number `value * 2^(shift - 31)`: TensorFlow Lite's multiplier and shift.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(C)]
    pub struct Multiplier {
        /// Either 0, or at least 2^30.
        pub value: i32,
        /// From -31 to 30. It is positive for a scale of 1 or more.
        pub shift: i32,
    }

    impl Multiplier {
        pub(crate) fn is_valid(self) -> bool {
            (self.value >= 1 << 30 || self.value == 0) && self.shift.wrapping_add(31) as u32 <= 61
        }

        /// `x` times it, rounded. A result of 256 or more in size may become another such, up to
        /// 2^30, with the same sign.
        pub(crate) fn times(self, x: i32, rounds_twice: bool) -> i32 {
            // Either way, this has one bit more than the result, to round by.
            let doubled = if self.shift < 0 {
                let twice = rounds_twice as i32;
                let half = (x.wrapping_mul(self.value) >> 30) & twice;
                let high = self.floor_of(x) + half;
                // One less makes a negative half round away from zero.
                (high - ((high < 0) as i32 & twice)) >> !self.shift
            } else {
                // The two roundings agree here. From a shift of 9, any `x` but 0 gives 256 or more.
                let near = x.clamp(-1024, 1024);
                self.floor_of(near << (self.shift.min(9) + 1))
            };
            (doubled + 1) >> 1
        }

        /// `x * value / 2^31`, rounded down, with no 64-bit type.
        fn floor_of(self, x: i32) -> i32 {
            (x.mul_high(self.value) << 1) | (x.wrapping_mul(self.value) as u32 >> 31) as i32
        }
    }
}
