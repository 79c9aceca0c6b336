//! What the math functions need to know about `f32`: its layout, constants and polynomials.
//!
//! Each polynomial `P` was fitted by Remez exchange for the least relative error in the function
//! that it serves. The errors stated are those of the rounded coefficients.

use super::*;

pub(super) type Float = f32;
pub(super) type Bits = u32;
pub(super) type Int = i32;

pub(super) const WIDTH: u32 = 32;
/// Bits after the binary point.
pub(super) const PLACES: u32 = 23;
pub(super) const BIAS: i32 = 127;

// Each high part is short enough that its product with any exponent is exact.
pub(super) const LN_2_HIGH: Float = 6.931_457_5e-1;
pub(super) const LN_2_LOW: Float = 1.428_606_8e-6;
pub(super) const LOG10_2_HIGH: Float = 3.010_254e-1;
pub(super) const LOG10_2_LOW: Float = 4.605_039e-6;

// π/2 as a sum. For angles up to the limit, the multiples of the first three parts are exact.
pub(super) const QUARTER_TURN_1: Float = 1.570_800_8;
pub(super) const QUARTER_TURN_2: Float = -4.470_348_4e-6;
pub(super) const QUARTER_TURN_3: Float = 1.589_069_1e-8;
pub(super) const QUARTER_TURN_4: Float = 2.563_344e-12;
pub(super) const QUARTER_TURN_LIMIT: Float = 6_400.0;

/// What rounding to a `Float` takes from `π/2`.
pub(super) const FRAC_PI_2_LOW: Float = -4.371_139e-8;
/// The first word of `π/4` after the binary point.
pub(super) const FRAC_PI_4_WORD: Bits = 0xc90f_daa2;
/// `2/π` in binary, with one word before the point.
pub(super) const FRAC_2_PI_WORDS: [Bits; 8] = [
    0x0000_0000,
    0xa2f9_836e,
    0x4e44_1529,
    0xfc27_57d1,
    0xf534_ddc0,
    0xdb62_9599,
    0x3c43_9041,
    0xfe51_63ab,
];

/// The high word of a product.
pub(super) fn product_high(a: Bits, b: Bits) -> Bits {
    a.mul_high(b)
}

/// `e^z = 1 + z + z² P(z)` for `|z| <= 0.3467`, within `2^-25`.
pub(super) fn exp_series(z: Float) -> Float {
    let p = 1.388_250_2e-3 * z + 8.366_537e-3;
    let p = p * z + 4.166_72e-2;
    let p = p * z + 1.666_654_3e-1;
    p * z + 4.999_999_7e-1
}

/// `2 atanh(u / 2) = u + u³ P(u²)` for `|u| <= 0.3432`, within `2^-30`.
pub(super) fn ln_series(z: Float) -> Float {
    let p = 2.333_676_7e-3 * z + 1.249_299_3e-2;
    p * z + 8.333_347e-2
}

/// `2 atanh(u / 2) = u + u³ / 12 + u⁵ P(u²)` for `|u| <= 0.3432`, within `2^-36`.
pub(super) fn ln_wide_series(z: Float) -> Float {
    let p = 4.574_147_5e-4 * z + 2.230_241_4e-3;
    p * z + 1.250_004_8e-2
}

/// `sin r = r + r³ P(r²)` for `|r| <= 0.787`, within `2^-27`.
pub(super) fn sin_series(z: Float) -> Float {
    let p = -1.950_788_3e-4 * z + 8.332_106e-3;
    p * z - 1.666_665_4e-1
}

/// `cos r = 1 + r² P(r²)` for `|r| <= 0.787`, within `2^-32`.
pub(super) fn cos_series(z: Float) -> Float {
    let p = 2.443_216_2e-5 * z - 1.388_730_8e-3;
    let p = p * z + 4.166_664_6e-2;
    p * z - 5.0e-1
}

/// `asin s = s + s³ P(s²)` for `|s| <= 0.5`, within `2^-27`.
pub(super) fn asin_series(z: Float) -> Float {
    let p = 4.215_832_4e-2 * z + 2.418_476_7e-2;
    let p = p * z + 4.546_915e-2;
    let p = p * z + 7.495_309_4e-2;
    p * z + 1.666_675_2e-1
}

/// `atan t = t + t³ P(t²)` for `|t| <= 1`, within `2^-25`.
pub(super) fn atan_series(z: Float) -> Float {
    let p = 2.919_878_3e-3 * z - 1.636_441_6e-2;
    let p = p * z + 4.320_597e-2;
    let p = p * z - 7.551_718_5e-2;
    let p = p * z + 1.066_578_1e-1;
    let p = p * z - 1.421_100_3e-1;
    let p = p * z + 1.999_376_7e-1;
    p * z - 3.333_315_3e-1
}
