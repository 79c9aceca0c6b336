//! Classification, signs, rounding, remainders and roots, for either width of `Float`.
//!
//! Three habits keep every file here right on a GPU, which may reorder arithmetic, flush
//! subnormals and assume that values are finite: values are classified by their bits, NaN and
//! infinity are selected rather than computed, and a `fence` guards each step whose rounding
//! matters. Nothing depends on whether a multiply and an add fuse.
//!
//! A small `if` becomes a select, unless it holds a `fence`: that keeps rare cases behind a branch.

use super::*;

pub(super) const SIGN: Bits = 1 << (WIDTH - 1);
/// The bits of the least normal number, which are also a significand's hidden bit.
pub(super) const NORMAL: Bits = 1 << PLACES;
pub(super) const FRACTION: Bits = NORMAL - 1;
pub(super) const ONE: Bits = (BIAS as Bits) << PLACES;
pub(super) const INFINITE: Bits = SIGN - NORMAL;
/// Adding this rounds a small number to a whole one, which the sum's low bits then hold.
pub(super) const ROUNDER: Float = 1.5 * NORMAL as Float;

/// The bits of `x.abs()`. They are in the order of the numbers, with NaN above infinity.
pub(super) fn magnitude(x: Float) -> Bits {
    x.to_bits() & !SIGN
}

/// `x`, negated if the top bit of `sign` is set.
pub(super) fn flip(x: Float, sign: Bits) -> Float {
    Float::from_bits(x.to_bits() ^ (sign & SIGN))
}

/// `x` with all but its first `digits` significant bits cleared.
pub(super) fn leading(x: Float, digits: u32) -> Float {
    Float::from_bits(x.to_bits() & (Bits::MAX << (PLACES + 1 - digits)))
}

/// The leading half of `x`. The product of two such halves is exact.
pub(super) fn upper(x: Float) -> Float {
    leading(x, PLACES / 2 + PLACES % 2)
}

/// The whole number nearest a small `x`, and a word whose low bits are that number's.
pub(super) fn nearest(x: Float) -> (Float, Bits) {
    let sum = fence(x + ROUNDER);
    (fence(sum - ROUNDER), sum.to_bits())
}

/// The bits of a subnormal times `2^(BIAS - 1)`, found with no arithmetic on subnormals.
pub(super) fn lift(subnormal: Bits) -> Bits {
    fence(Float::from_bits(subnormal | ONE) - 1.0).to_bits()
}

/// Whether `x` is NaN.
pub fn is_nan(x: Float) -> bool {
    magnitude(x) as Int > INFINITE as Int
}

/// Whether `x` is either infinity.
pub fn is_infinite(x: Float) -> bool {
    magnitude(x) == INFINITE
}

/// Whether `x` is neither infinite nor NaN.
pub fn is_finite(x: Float) -> bool {
    (magnitude(x) as Int) < INFINITE as Int
}

/// Whether `x` is finite, and neither zero nor subnormal.
pub fn is_normal(x: Float) -> bool {
    magnitude(x).wrapping_sub(NORMAL) < INFINITE - NORMAL
}

/// Whether the sign bit of `x` is set.
pub fn is_sign_negative(x: Float) -> bool {
    (x.to_bits() as Int) < 0
}

/// Whether the sign bit of `x` is clear.
pub fn is_sign_positive(x: Float) -> bool {
    x.to_bits() as Int >= 0
}

/// The magnitude of `x` with the sign of `sign`.
pub fn copysign(x: Float, sign: Float) -> Float {
    Float::from_bits(magnitude(x) | (sign.to_bits() & SIGN))
}

/// One with the sign of `x`, or NaN.
pub fn signum(x: Float) -> Float {
    if is_nan(x) { Float::NAN } else { copysign(1.0, x) }
}

/// The nearest whole number, with ties away from zero.
pub fn round(x: Float) -> Float {
    // A full half would carry the number just below 0.5 up to 1.
    (fence(x) + copysign(0.5 - Float::EPSILON / 4.0, x)).trunc()
}

/// `x - x.trunc()`.
pub fn fract(x: Float) -> Float {
    let fraction = fence(x) - x.trunc();
    if is_finite(x) { fraction } else { Float::NAN }
}

/// `1 / x`.
pub fn recip(x: Float) -> Float {
    1.0 / x
}

/// `x`, moved into `min..=max`. NaN stays NaN.
pub fn clamp(x: Float, min: Float, max: Float) -> Float {
    assert!(!is_nan(min) & !is_nan(max) & (min <= max), "min > max, or either was NaN");
    let raised = if x < min { min } else { x };
    let clamped = if raised > max { max } else { raised };
    if is_nan(x) { x } else { clamped }
}

/// Radians to degrees.
pub fn to_degrees(x: Float) -> Float {
    x * 57.295_779_513_082_32
}

/// Degrees to radians.
pub fn to_radians(x: Float) -> Float {
    x * 0.017_453_292_519_943_295
}

/// The significand, with its top bit at `NORMAL`, and the biased exponent of a magnitude.
fn unpack(bits: Bits) -> (Bits, i32) {
    let subnormal = bits < NORMAL;
    let normal = if subnormal { lift(bits) } else { bits };
    let lifted = if subnormal { BIAS - 1 } else { 0 };
    ((normal & FRACTION) | NORMAL, (normal >> PLACES) as i32 - lifted)
}

/// `x % y`, exactly: long division of the significands, half a word at a time.
pub fn rem(x: Float, y: Float) -> Float {
    let (a, b) = (magnitude(x), magnitude(y));
    let undefined = !is_finite(x) | is_nan(y) | (b == 0);
    let (dividend, dividend_exponent) = unpack(a);
    let (divisor, exponent) = unpack(b);
    let reciprocal = 1.0 / divisor as Int as Float;

    let mut gap = if undefined | (a < b) { 0 } else { (dividend_exponent - exponent) as u32 };
    let mut rest = dividend;
    for _ in 0..gap / (WIDTH / 2) + 1 {
        let shift = gap.min(WIDTH / 2);
        gap -= shift;
        // The estimate is the quotient or one more. What it leaves fits a word, so may wrap.
        let scaled = Float::from_bits((rest as Int as Float).to_bits() + shift as Bits * NORMAL);
        let quotient = nearest(scaled * reciprocal).1 & (FRACTION >> 1);
        let left = (rest << shift).wrapping_sub(quotient.wrapping_mul(divisor));
        rest = if (left as Int) < 0 { left.wrapping_add(divisor) } else { left };
    }

    let whole = (rest as Int as Float).to_bits();
    let field = (whole >> PLACES) as i32 - BIAS - PLACES as i32 + exponent;
    let normal = (whole & FRACTION) | ((field as Bits) << PLACES);
    let subnormal = ((whole & FRACTION) | NORMAL) >> ((1 - field) as u32 % WIDTH);
    let bits = if field > 0 { normal } else { subnormal };
    let bits = if rest == 0 { 0 } else { bits };
    let bits = if a < b { a } else { bits };
    if undefined { Float::NAN } else { flip(Float::from_bits(bits), x.to_bits()) }
}

/// Whether `x < 0`, even if it is subnormal.
fn is_below_zero(x: Float) -> bool {
    x.to_bits().wrapping_sub(SIGN + 1) < INFINITE
}

/// The least remainder of `x / y` that is not negative.
pub fn rem_euclid(x: Float, y: Float) -> Float {
    let rest = rem(x, y);
    if is_below_zero(rest) { rest + y.abs() } else { rest }
}

/// The quotient that goes with [`rem_euclid`].
pub fn div_euclid(x: Float, y: Float) -> Float {
    let rest = rem(x, y);
    let rough = fence(x / y).trunc();
    // A GPU may put 6 / 3 just below 2. Rounding, once the remainder is gone, cannot miss.
    let whole = (fence(x - rest) / y).round_ties_even();
    let short = (rough.abs() < whole.abs()) & (whole.abs() < (NORMAL >> 4) as Float);
    let quotient = if short & !is_nan(rest) { whole } else { rough };
    if is_below_zero(rest) { quotient - copysign(1.0, y) } else { quotient }
}

/// `x` to a whole power, by squaring. A constant `n` leaves only the multiplications.
pub fn powi(x: Float, n: i32) -> Float {
    let count = (if n < 0 { n.wrapping_neg() } else { n }) as u32;
    let mut power: Float = 1.0;
    let mut square = x;
    for bit in 0..32 - count.leading_zeros() {
        power = if (count >> bit) & 1 == 1 { power * square } else { power };
        square *= square;
    }
    if n < 0 { 1.0 / power } else { power }
}

/// `sqrt(x² + y²)`, with no overflow or underflow on the way.
pub fn hypot(x: Float, y: Float) -> Float {
    let larger = magnitude(x).max(magnitude(y));
    let power = (larger.min(INFINITE - 2 * NORMAL) & INFINITE).max(NORMAL);
    let inverse = Float::from_bits(2 * ONE - power);
    let (a, b) = (fence(x * inverse), fence(y * inverse));
    let length = fence((a * a + b * b).sqrt()) * Float::from_bits(power);
    let special = if is_infinite(x) | is_infinite(y) { Float::INFINITY } else { Float::NAN };
    if larger < INFINITE { length } else { special }
}

/// One step of Halley's method toward the cube root of `x`. It triples the correct digits.
fn toward_cube_root(x: Float, guess: Float) -> Float {
    let cube = guess * guess * guess;
    guess * (2.0 * x + cube) / (2.0 * cube + x)
}

/// The cube root.
pub fn cbrt(x: Float) -> Float {
    let (m, k) = split(x.abs());
    let (third, third_bits) = nearest(k * (1.0 / 3.0));
    let spare = nearest(k - 3.0 * third).1;
    let reduced = Float::from_bits(m.to_bits().wrapping_add(spare << PLACES));
    // With a third of the digits, the guess has an exact cube.
    let guess = toward_cube_root(reduced, toward_cube_root(reduced, 1.0));
    let guess = leading(guess, (PLACES + 1) / 3);
    let cube = fence(guess * guess * guess);
    let t = fence(reduced - cube) / cube;
    // The binomial series of (1 + t)^(1/3) - 1.
    let series = (((-10.0 / 243.0 * t + 5.0 / 81.0) * t - 1.0 / 9.0) * t + 1.0 / 3.0) * t;
    let root = (guess + guess * fence(series)).to_bits().wrapping_add(third_bits << PLACES);
    if is_finite(x) & (magnitude(x) != 0) { flip(Float::from_bits(root), x.to_bits()) } else { x }
}
