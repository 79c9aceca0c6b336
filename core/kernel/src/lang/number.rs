//! The bounds of generic kernels, and the fixed-point methods of integers.

use super::pack::Argument;
use bytemuck::Pod;
use core::fmt::Debug;
use core::ops::*;
use half::f16;

/// A number in a form that loses nothing.
#[derive(Clone, Copy)]
pub enum Exact {
    Integer(i128),
    Float(f64),
}

/// The methods that a [`Number`] bound brings. If they were in scope for concrete types too, they
/// would clash with those of `Ord`.
pub trait Ordered: Sized + PartialOrd {
    /// The lesser, ignoring NaN.
    #[inline]
    fn min(self, other: Self) -> Self {
        if other < self || self.partial_cmp(&self).is_none() { other } else { self }
    }

    /// The greater, ignoring NaN.
    #[inline]
    fn max(self, other: Self) -> Self {
        if self < other || self.partial_cmp(&self).is_none() { other } else { self }
    }

    /// The nearest value in `min..=max`.
    #[inline]
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "`clamp` was given a minimum above its maximum");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }

    #[doc(hidden)]
    fn to_exact(self) -> Exact;
    #[doc(hidden)]
    fn from_exact(value: Exact) -> Self;
}

/// Any integer or float that kernels have. The trait is sealed.
///
/// As a bound it also gives `min`, `max` and `clamp`, of which the first two ignore NaN.
pub trait Number:
    Ordered
    + Argument
    + Pod
    + Debug
    + Default
    + core::iter::Sum
    + for<'a> core::iter::Sum<&'a Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// The magnitude. That of the least signed integer is itself.
    fn abs(self) -> Self;

    /// `self as U`, for generic types and for `f16`.
    #[inline]
    fn cast<U: Number>(self) -> U {
        U::from_exact(self.to_exact())
    }
}

/// A number or a `bool`.
#[diagnostic::on_unimplemented(
    message = "units exchange numbers and `bool`s, and `{Self}` is neither"
)]
pub trait Exchanged {}
impl<T: Number> Exchanged for T {}
impl Exchanged for bool {}

macro_rules! number {
    ($ty:ident, $exact:ident as $wide:ty, $abs:expr) => {
        impl Ordered for $ty {
            #[inline]
            fn to_exact(self) -> Exact {
                Exact::$exact(self as $wide)
            }

            #[inline]
            fn from_exact(value: Exact) -> Self {
                match value {
                    Exact::Integer(value) => value as Self,
                    Exact::Float(value) => value as Self,
                }
            }
        }

        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;

            #[inline]
            fn abs(self) -> Self {
                $abs(self)
            }
        }
    };
}

number!(f32, Float as f64, f32::abs);
number!(f64, Float as f64, f64::abs);

impl Ordered for f16 {
    #[inline]
    fn to_exact(self) -> Exact {
        Exact::Float(self.to_f64())
    }

    #[inline]
    fn from_exact(value: Exact) -> Self {
        // `f16::from_f64` may round twice. Rounding to an odd `f32` first makes that harmless.
        let value = f64::from_exact(value);
        let near = value as f32;
        if f64::from(near) == value || value.is_nan() {
            return Self::from_f32(near);
        }
        let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
        Self::from_f32(f32::from_bits(toward_zero | 1))
    }
}

impl Number for f16 {
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;
    const MIN: Self = Self::MIN;
    const MAX: Self = Self::MAX;

    #[inline]
    fn abs(self) -> Self {
        Self::from_bits(self.to_bits() & 0x7fff)
    }
}

/// Declares the integer's own methods in the trait, or with a type, forwards to them.
macro_rules! standard {
    ($($ty:ident)?) => {
        standard!(@each [$($ty)?]
            wrapping_add(other: Self) -> Self, wrapping_sub(other: Self) -> Self,
            wrapping_mul(other: Self) -> Self, wrapping_neg() -> Self,
            saturating_add(other: Self) -> Self, saturating_sub(other: Self) -> Self,
            saturating_mul(other: Self) -> Self, overflowing_add(other: Self) -> (Self, bool),
            overflowing_sub(other: Self) -> (Self, bool), overflowing_mul(other: Self) -> (Self, bool),
            div_euclid(divisor: Self) -> Self, rem_euclid(divisor: Self) -> Self,
            pow(exponent: u32) -> Self, rotate_left(bits: u32) -> Self, rotate_right(bits: u32) -> Self,
            count_ones() -> u32, count_zeros() -> u32, leading_zeros() -> u32, trailing_zeros() -> u32,
            reverse_bits() -> Self, swap_bytes() -> Self, ilog2() -> u32, isqrt() -> Self
        );
    };
    (@each [] $($name:ident($($arg:ident: $of:ty)?) -> $output:ty),*) => {$(
        #[doc = concat!("As [`i32::", stringify!($name), "`].")]
        fn $name(self $(, $arg: $of)?) -> $output;
    )*};
    (@each [$ty:ty] $($name:ident($($arg:ident: $of:ty)?) -> $output:ty),*) => {$(
        #[inline]
        fn $name(self $(, $arg: $of)?) -> $output {
            <$ty>::$name(self $(, $arg)?)
        }
    )*};
}

/// Any integer that kernels have. The trait is sealed.
pub trait Integer:
    Number
    + Eq
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    /// The integer of the same sign and twice the width. For 64 bits, it is the same type.
    type Wide: Integer;
    /// The width.
    const BITS: u32;

    /// The high half of the full product, which needs no wider type on any device.
    fn mul_high(self, other: Self) -> Self;

    /// The product in twice the width. That of 64-bit integers wraps: see [`mul_high`](Self::mul_high).
    #[inline]
    fn mul_wide(self, other: Self) -> Self::Wide {
        self.cast::<Self::Wide>().wrapping_mul(other.cast())
    }

    /// The nearest value that a `U` can hold.
    #[inline]
    fn saturate_to<U: Integer>(self) -> U {
        let [value, min, max] =
            [self.to_exact(), U::MIN.to_exact(), U::MAX.to_exact()].map(|it| match it {
                Exact::Integer(value) => value,
                Exact::Float(value) => value as i128,
            });
        U::from_exact(Exact::Integer(value.clamp(min, max)))
    }

    standard!();
}

macro_rules! integers {
    ($full:ty, $abs:path: $($ty:ident $wide:ty),*) => {$(
        number!($ty, Integer as i128, $abs);

        impl Integer for $ty {
            type Wide = $wide;
            const BITS: u32 = Self::BITS;

            #[inline]
            fn mul_high(self, other: Self) -> Self {
                ((self as $full * other as $full) >> Self::BITS) as Self
            }

            standard!($ty);
        }
    )*};
}

integers!(u128, core::convert::identity: u8 u16, u16 u32, u32 u64, u64 u64, usize u64);
integers!(i128, Self::wrapping_abs: i8 i16, i16 i32, i32 i64, i64 i64, isize i64);
