//! The methods of floats, for generic kernels, for `f16`, and for crates without `std`.

use super::Number;
use core::ops::Neg;
use half::f16;

/// Defines methods on the host by way of `f64`. A kernel uses the compiler's own instead.
macro_rules! methods {
    ($($name:ident($x:ident $(, $arg:ident)*) $body:expr;)*) => {$(
        #[doc = concat!("As `f32::", stringify!($name), "`.")]
        #[inline]
        fn $name(self $(, $arg: Self)*) -> Self {
            let $x = self.cast::<f64>();
            $(let $arg = $arg.cast::<f64>();)*
            f64::cast($body)
        }
    )*};
}

macro_rules! tests {
    ($($name:ident)*) => {$(
        #[doc = concat!("As [`f32::", stringify!($name), "`].")]
        #[inline]
        fn $name(self) -> bool {
            self.cast::<f64>().$name()
        }
    )*};
}

/// `f16`, `f32` or `f64`. The trait is sealed.
///
/// `docs/math.md` gives the error bound of each method in a kernel.
pub trait Float: Number + Neg<Output = Self> {
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The gap between one and the next value.
    const EPSILON: Self;
    /// The least positive normal value.
    const MIN_POSITIVE: Self;

    methods! {
        sqrt(x) libm::sqrt(x);
        cbrt(x) libm::cbrt(x);
        hypot(x, other) libm::hypot(x, other);
        floor(x) libm::floor(x);
        ceil(x) libm::ceil(x);
        trunc(x) libm::trunc(x);
        round(x) libm::round(x);
        round_ties_even(x) libm::rint(x);
        fract(x) x - libm::trunc(x);
        signum(x) x.signum();
        copysign(x, sign) x.copysign(sign);
        recip(x) x.recip();
        to_degrees(x) x.to_degrees();
        to_radians(x) x.to_radians();
        exp(x) libm::exp(x);
        exp2(x) libm::exp2(x);
        exp_m1(x) libm::expm1(x);
        ln(x) libm::log(x);
        ln_1p(x) libm::log1p(x);
        log2(x) libm::log2(x);
        log10(x) libm::log10(x);
        log(x, base) libm::log(x) / libm::log(base);
        powf(x, exponent) libm::pow(x, exponent);
        sin(x) libm::sin(x);
        cos(x) libm::cos(x);
        tan(x) libm::tan(x);
        asin(x) libm::asin(x);
        acos(x) libm::acos(x);
        atan(x) libm::atan(x);
        atan2(y, x) libm::atan2(y, x);
        sinh(x) libm::sinh(x);
        cosh(x) libm::cosh(x);
        tanh(x) libm::tanh(x);
        asinh(x) libm::asinh(x);
        acosh(x) libm::acosh(x);
        atanh(x) libm::atanh(x);
    }

    tests!(is_nan is_infinite is_finite is_sign_negative is_sign_positive);

    /// As `f32::mul_add`.
    fn mul_add(self, a: Self, b: Self) -> Self;

    /// The same number, rounded as it is written: nothing is fused or reordered across this step,
    /// even on a GPU. It is for arithmetic that depends on its rounding, as a compensated sum does.
    #[inline]
    #[allow(clippy::wrong_self_convention, reason = "floats are `Copy`")]
    fn as_rounded(self) -> Self {
        self
    }

    /// As [`f32::is_normal`].
    #[inline]
    fn is_normal(self) -> bool {
        Float::is_finite(self) && self.abs() >= Self::MIN_POSITIVE
    }

    /// As `f32::powi`.
    #[inline]
    fn powi(self, exponent: i32) -> Self {
        libm::pow(self.cast(), exponent.into()).cast()
    }

    /// As `f32::sin_cos`.
    #[inline]
    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// As `f32::rem_euclid`.
    #[inline]
    fn rem_euclid(self, divisor: Self) -> Self {
        let rest = self % divisor;
        if rest < Self::ZERO { rest + divisor.abs() } else { rest }
    }

    /// As `f32::div_euclid`.
    #[inline]
    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = (self / divisor).trunc();
        if self % divisor < Self::ZERO { quotient - divisor.signum() } else { quotient }
    }
}

macro_rules! floats {
    ($($ty:ty: $fma:path),*) => {$(
        impl Float for $ty {
            const INFINITY: Self = Self::INFINITY;
            const NEG_INFINITY: Self = Self::NEG_INFINITY;
            const NAN: Self = Self::NAN;
            const EPSILON: Self = Self::EPSILON;
            const MIN_POSITIVE: Self = Self::MIN_POSITIVE;

            #[inline]
            fn mul_add(self, a: Self, b: Self) -> Self {
                $fma(self.cast(), a.cast(), b.cast()).cast()
            }
        }
    )*};
}

floats!(f16: libm::fmaf, f32: libm::fmaf, f64: libm::fma);
