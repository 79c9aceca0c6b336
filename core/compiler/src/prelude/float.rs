//! The constants and methods of floats. A `builtin!(math)` is the function of that name in `math/`.

impl f16 {
    pub const MANTISSA_DIGITS: u32 = 11;
    pub const DIGITS: u32 = 3;
    pub const MAX_EXP: i32 = 16;
    pub const MIN_10_EXP: i32 = -4;
    pub const MAX_10_EXP: i32 = 4;
    pub const NEG_ZERO: f16 = -Self::ZERO;
    pub const NEG_ONE: f16 = -Self::ONE;
    pub const MIN_POSITIVE_SUBNORMAL: f16 = Self::from_bits(1);

    pub fn from_f32(value: f32) -> f16 {
        builtin!(cast)
    }
    pub fn from_f32_const(value: f32) -> f16 {
        builtin!(cast)
    }
    pub fn from_f64(value: f64) -> f16 {
        builtin!(cast)
    }
    pub fn from_f64_const(value: f64) -> f16 {
        builtin!(cast)
    }
    pub fn to_f32(self) -> f32 {
        builtin!(cast)
    }
    pub fn to_f64(self) -> f64 {
        builtin!(cast)
    }

    pub fn is_normal(self) -> bool {
        matches!(self.to_bits() & 0x7c00, 0x0400..0x7c00)
    }
    pub fn is_sign_negative(self) -> bool {
        self.to_bits() >= 0x8000
    }
    pub fn is_sign_positive(self) -> bool {
        self.to_bits() < 0x8000
    }

    pub fn copysign(self, sign: f16) -> f16 {
        Self::from_bits(self.to_bits() & 0x7fff | sign.to_bits() & 0x8000)
    }
}

impl f32 {
    pub const MANTISSA_DIGITS: u32 = 24;
    pub const DIGITS: u32 = 6;
    pub const MAX_EXP: i32 = 128;
    pub const MIN_10_EXP: i32 = -37;
    pub const MAX_10_EXP: i32 = 38;
}

impl f64 {
    pub const MANTISSA_DIGITS: u32 = 53;
    pub const DIGITS: u32 = 15;
    pub const MAX_EXP: i32 = 1024;
    pub const MIN_10_EXP: i32 = -307;
    pub const MAX_10_EXP: i32 = 308;
}

impl<T: Float> T {
    /// The bits of the least normal number, which are one step of the exponent.
    const STEP: T::Bits = 1 << (T::MANTISSA_DIGITS - 1);

    pub const RADIX: u32 = 2;
    pub const MIN_EXP: i32 = 3 - T::MAX_EXP;
    pub const INFINITY: T = T::ONE / T::ZERO;
    pub const NEG_INFINITY: T = -T::INFINITY;
    pub const NAN: T = T::from_bits(T::INFINITY.to_bits() | T::STEP / 2);
    pub const MAX: T = T::from_bits(T::INFINITY.to_bits() - 1);
    pub const MIN: T = -T::MAX;
    pub const MIN_POSITIVE: T = T::from_bits(T::STEP);
    pub const EPSILON: T = T::ONE / T::STEP as T;

    // `f32::consts::PI` is `f32::consts_PI` here, which leaves `f32::PI` to the user's traits.
    pub const consts_PI: T = 3.141592653589793 as T;
    pub const consts_TAU: T = 6.283185307179586 as T;
    pub const consts_E: T = 2.718281828459045 as T;
    pub const consts_FRAC_PI_2: T = 1.5707963267948966 as T;
    pub const consts_FRAC_PI_3: T = 1.0471975511965979 as T;
    pub const consts_FRAC_PI_4: T = 0.7853981633974483 as T;
    pub const consts_FRAC_PI_6: T = 0.5235987755982989 as T;
    pub const consts_FRAC_PI_8: T = 0.39269908169872414 as T;
    pub const consts_FRAC_1_PI: T = 0.3183098861837907 as T;
    pub const consts_FRAC_2_PI: T = 0.6366197723675814 as T;
    pub const consts_FRAC_2_SQRT_PI: T = 1.1283791670955126 as T;
    pub const consts_SQRT_2: T = 1.4142135623730951 as T;
    pub const consts_FRAC_1_SQRT_2: T = 0.7071067811865476 as T;
    pub const consts_LN_2: T = 0.6931471805599453 as T;
    pub const consts_LN_10: T = 2.302585092994046 as T;
    pub const consts_LOG2_E: T = 1.4426950408889634 as T;
    pub const consts_LOG2_10: T = 3.321928094887362 as T;
    pub const consts_LOG10_E: T = 0.4342944819032518 as T;
    pub const consts_LOG10_2: T = 0.3010299956639812 as T;
    pub const consts_GOLDEN_RATIO: T = 1.618033988749895 as T;
    pub const consts_EULER_GAMMA: T = 0.5772156649015329 as T;

    pub fn abs(self) -> T {
        builtin!(primitive)
    }
    pub fn sqrt(self) -> T {
        builtin!(primitive)
    }
    pub fn floor(self) -> T {
        builtin!(primitive)
    }
    pub fn ceil(self) -> T {
        builtin!(primitive)
    }
    pub fn trunc(self) -> T {
        builtin!(primitive)
    }
    pub fn round_ties_even(self) -> T {
        builtin!(primitive)
    }
    pub fn mul_add(self, a: T, b: T) -> T {
        builtin!(primitive)
    }
    pub fn as_rounded(self) -> T {
        builtin!(primitive)
    }
    pub fn to_bits(self) -> T::Bits {
        builtin!(primitive)
    }
    pub fn from_bits(bits: T::Bits) -> T {
        builtin!(primitive)
    }
    pub fn is_subnormal(self) -> bool {
        (1..T::STEP).contains(&self.abs().to_bits())
    }

    pub fn exp(self) -> T {
        builtin!(math)
    }
    pub fn exp2(self) -> T {
        builtin!(math)
    }
    pub fn exp_m1(self) -> T {
        builtin!(math)
    }
    pub fn ln(self) -> T {
        builtin!(math)
    }
    pub fn log2(self) -> T {
        builtin!(math)
    }
    pub fn log10(self) -> T {
        builtin!(math)
    }
    pub fn ln_1p(self) -> T {
        builtin!(math)
    }
    pub fn cbrt(self) -> T {
        builtin!(math)
    }
    pub fn sin(self) -> T {
        builtin!(math)
    }
    pub fn cos(self) -> T {
        builtin!(math)
    }
    pub fn tan(self) -> T {
        builtin!(math)
    }
    pub fn asin(self) -> T {
        builtin!(math)
    }
    pub fn acos(self) -> T {
        builtin!(math)
    }
    pub fn atan(self) -> T {
        builtin!(math)
    }
    pub fn sinh(self) -> T {
        builtin!(math)
    }
    pub fn cosh(self) -> T {
        builtin!(math)
    }
    pub fn tanh(self) -> T {
        builtin!(math)
    }
    pub fn asinh(self) -> T {
        builtin!(math)
    }
    pub fn acosh(self) -> T {
        builtin!(math)
    }
    pub fn atanh(self) -> T {
        builtin!(math)
    }
    pub fn round(self) -> T {
        builtin!(math)
    }
    pub fn fract(self) -> T {
        builtin!(math)
    }
    pub fn signum(self) -> T {
        builtin!(math)
    }
    pub fn recip(self) -> T {
        builtin!(math)
    }
    pub fn to_degrees(self) -> T {
        builtin!(math)
    }
    pub fn to_radians(self) -> T {
        builtin!(math)
    }
    pub fn log(self, other: T) -> T {
        builtin!(math)
    }
    pub fn powf(self, other: T) -> T {
        builtin!(math)
    }
    pub fn hypot(self, other: T) -> T {
        builtin!(math)
    }
    pub fn atan2(self, other: T) -> T {
        builtin!(math)
    }
    pub fn copysign(self, other: T) -> T {
        builtin!(math)
    }
    pub fn rem_euclid(self, other: T) -> T {
        builtin!(math)
    }
    pub fn div_euclid(self, other: T) -> T {
        builtin!(math)
    }
    pub fn is_nan(self) -> bool {
        builtin!(math)
    }
    pub fn is_infinite(self) -> bool {
        builtin!(math)
    }
    pub fn is_finite(self) -> bool {
        builtin!(math)
    }
    pub fn is_normal(self) -> bool {
        builtin!(math)
    }
    pub fn is_sign_negative(self) -> bool {
        builtin!(math)
    }
    pub fn is_sign_positive(self) -> bool {
        builtin!(math)
    }
    pub fn powi(self, exponent: i32) -> T {
        builtin!(math)
    }
    pub fn sin_cos(self) -> (T, T) {
        builtin!(math)
    }
    pub fn clamp(self, min: T, max: T) -> T {
        builtin!(math)
    }
}
