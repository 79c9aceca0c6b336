//! Logarithms and the inverse hyperbolic functions, for either width of `Float`.
//!
//! Each writes its argument as `m 2^k` with `m` near one, and uses `ln m = 2 atanh(u / 2)`, where
//! `u = 2 (m - 1) / (m + 1)`.

use super::*;

const FRAC_1_SQRT_2: Float = 0.707_106_781_186_547_6;
const LOG10_E: Float = 0.434_294_481_903_251_8;
/// From these bits, one is lost beside `x`. Below them, `x²` does not overflow.
const HUGE: Bits = ONE + 60 * NORMAL;

/// `split`, for the bits of a positive normal number.
fn split_normal(bits: Bits) -> (Float, Float) {
    let least = FRAC_1_SQRT_2.to_bits();
    let offset = bits.wrapping_sub(least);
    let k = ((offset >> (WIDTH - 32)) as i32) >> (PLACES + 32 - WIDTH);
    (Float::from_bits((offset & FRACTION) + least), k as Float)
}

/// `m` and `k` with `x = m 2^k` and `m` between `sqrt(1/2)` and `sqrt(2)`. Where the logarithm of
/// `x` is infinite or NaN, so is `k`.
pub(super) fn split(x: Float) -> (Float, Float) {
    let bits = x.to_bits();
    let (mut m, mut k) = split_normal(bits);
    // As signed numbers, only the positive normal ones stay above this when their exponent grows.
    if (bits.wrapping_add(NORMAL) as Int) < 2 * NORMAL as Int {
        let (lifted_m, lifted_k) = split_normal(lift(bits & FRACTION));
        let special = if bits == INFINITE { Float::INFINITY } else { Float::NAN };
        k = if bits < NORMAL { lifted_k - (BIAS - 1) as Float } else { special };
        k = if magnitude(x) == 0 { Float::NEG_INFINITY } else { k };
        m = lifted_m;
    }
    (m, k)
}

/// `ln m`, for an `m` from `split`.
fn ln_near(m: Float) -> Float {
    let f = fence(m - 1.0);
    let u = f / (0.5 * m + 0.5);
    let z = u * u;
    // As u = f - f u / 2, the exact `f` can lead, and the error in `u` reaches only a correction.
    fence(f + u * fence(z * ln_series(z) - 0.5 * f))
}

/// `ln(m 2^k)` as a sum of a leading half and the rest, with about eight bits more than a `Float`
/// has. The third part is within a thousandth of it, and infinite where `k` is.
pub(super) fn ln_wide(m: Float, k: Float) -> (Float, Float, Float) {
    let f = fence(m - 1.0);
    let inverse = fence(1.0 / (0.5 * m + 0.5));
    let u = f * inverse;
    let (u_high, f_high) = (upper(u), upper(f));
    let half = fence(0.5 * u_high);
    let residue = fence(fence(f - u_high) - half * f_high) - half * fence(f - f_high);
    let u_low = fence(residue) * inverse;

    // ln m = u (1 + u² / 12) + u⁵ P(u²). The first term, with each factor cut in half, is exact.
    let square = fence(u_high * u_high);
    let factor = upper(square * (1.0 / 12.0) + 1.0);
    let head = fence(u_high * factor);
    let cut = fence(square - 12.0 * fence(factor - 1.0));
    let z = u * u;
    let tail = (cut * (1.0 / 12.0)) * u_high + u_low * (0.5 * half * u + 1.0);
    let tail = (z * z * u) * ln_wide_series(z) + tail;

    let whole = fence(k * LN_2_HIGH);
    let rough = whole + head;
    let high = upper(rough);
    let low = fence(fence(whole - high) + head) + fence(k * LN_2_LOW + tail);
    (high, fence(low), rough)
}

/// The natural logarithm.
pub fn ln(x: Float) -> Float {
    let (m, k) = split(x);
    k * LN_2 + ln_near(m)
}

/// The logarithm to base 2.
pub fn log2(x: Float) -> Float {
    let (m, k) = split(x);
    ln_near(m) * LOG2_E + k
}

/// The logarithm to base 10.
pub fn log10(x: Float) -> Float {
    let (m, k) = split(x);
    k * LOG10_2_HIGH + fence(ln_near(m) * LOG10_E + k * LOG10_2_LOW)
}

/// The logarithm to any base.
pub fn log(x: Float, base: Float) -> Float {
    ln(x) / ln(base)
}

/// `ln(1 + x)`, accurate near zero too.
pub fn ln_1p(x: Float) -> Float {
    let sum = fence(1.0 + x);
    let lost = fence(x - fence(sum - 1.0)) / sum;
    let (m, k) = split(sum);
    let correction = if is_normal(sum) { lost } else { 0.0 };
    unless_tiny(x, k * LN_2_HIGH + fence(ln_near(m) + fence(k * LN_2_LOW + correction)))
}

/// `ln(1 + near)` for a modest `size`, and otherwise `ln(2 size)`.
fn ln_1p_or_twice(near: Float, size: Float) -> Float {
    let modest = size.to_bits() < HUGE;
    ln_1p(if modest { near } else { size }) + if modest { 0.0 } else { LN_2 }
}

/// The inverse hyperbolic sine.
pub fn asinh(x: Float) -> Float {
    let a = x.abs();
    let near = a + a * a / (1.0 + (a * a + 1.0).sqrt());
    copysign(ln_1p_or_twice(near, a), x)
}

/// The inverse hyperbolic cosine.
pub fn acosh(x: Float) -> Float {
    let t = fence(x - 1.0);
    let near = t + (t * t + 2.0 * t).sqrt();
    let result = ln_1p_or_twice(near, x);
    if (x.to_bits() as Int) < ONE as Int { Float::NAN } else { result }
}

/// The inverse hyperbolic tangent.
pub fn atanh(x: Float) -> Float {
    let a = x.abs();
    // 2a / (1 - a), with its exact part leading.
    let size = 0.5 * ln_1p(2.0 * (a + a * a / fence(1.0 - a)));
    let special = if magnitude(x) == ONE { Float::INFINITY } else { Float::NAN };
    copysign(if magnitude(x) < ONE { size } else { special }, x)
}
