//! Exponentials, powers and the hyperbolic functions, for either width of `Float`.
//!
//! Each writes its argument as `n ln 2 + r`, takes `e^r` from a polynomial, and adds `n` to the
//! exponent field.

use super::*;

pub(super) const LN_2: Float = 0.693_147_180_559_945_3;
pub(super) const LOG2_E: Float = 1.442_695_040_888_963_4;
/// Up to here, `e^x` and `e^-x` are normal numbers.
const NEAR: Float = (BIAS - 2) as Float * LN_2;
/// From here, `e^x` is infinite and `e^-x` is zero.
const FAR: Float = (BIAS + PLACES as i32 + 10) as Float * LN_2;
/// Just past where `sinh` and `cosh` overflow.
const HYPERBOLIC_LIMIT: Float = (BIAS as Float + 2.25) * LN_2;
/// Below these bits, `x²` is lost beside `x`.
pub(super) const TINY: Bits = ONE - (PLACES as Bits + 2) * NORMAL;

/// `r`, and `n` shifted to the exponent field, with `x = n ln 2 + r` and `|r| <= ln 2 / 2`.
fn reduce(x: Float) -> (Float, Bits) {
    let (n, bits) = nearest(x * LOG2_E);
    (fence(fence(x - n * LN_2_HIGH) - n * LN_2_LOW), bits << PLACES)
}

/// `2^n e^r`, with `n` in the exponent field. It is right only where the result is normal.
fn exp_near(r: Float, n: Bits) -> Float {
    let power = (exp_series(r) * r + 1.0) * r + 1.0;
    Float::from_bits(power.to_bits().wrapping_add(n))
}

/// Whether `e^x` may be something other than a normal number.
fn is_far(x: Float) -> bool {
    magnitude(x) as Int > NEAR.to_bits() as Int
}

/// Mends a result of `exp_near` whose exponent field may have wrapped. Its true logarithm is
/// within a percent of `rough`.
fn exp_far(wrapped: Float, rough: Float) -> Float {
    let negative = is_sign_negative(rough);
    let step = if negative { ONE - 100 * NORMAL } else { ONE + 100 * NORMAL };
    let within = Float::from_bits(wrapped.to_bits().wrapping_add(ONE).wrapping_sub(step));
    let beyond = if negative { 0.0 } else { Float::INFINITY };
    let base = if magnitude(rough) < FAR.to_bits() { within } else { beyond };
    let power = fence(base * Float::from_bits(step));
    if is_nan(rough) { Float::NAN } else { power }
}

/// `e^x`.
pub fn exp(x: Float) -> Float {
    let (r, n) = reduce(x);
    let mut power = exp_near(r, n);
    if is_far(x) {
        power = exp_far(power, x);
    }
    power
}

/// `2^x`.
pub fn exp2(x: Float) -> Float {
    let (n, bits) = nearest(x);
    let mut power = exp_near(fence(x - n) * LN_2, bits << PLACES);
    if magnitude(x) as Int > ((BIAS - 2) as Float).to_bits() as Int {
        power = exp_far(power, x * LN_2);
    }
    power
}

/// `x^y`.
pub fn powf(x: Float, y: Float) -> Float {
    let (m, k) = split(x.abs());
    let (ln_high, ln_low, ln_rough) = ln_wide(m, k);
    // y ln x = high + low, where `high` is exact.
    let y_high = upper(y);
    let high = fence(y_high * ln_high);
    let low = fence(fence(y - y_high) * ln_high + y * ln_low);
    let (n, bits) = nearest((high + low) * LOG2_E);
    let r = fence(fence(high - n * LN_2_HIGH) + fence(low - n * LN_2_LOW));
    let mut power = exp_near(r, bits << PLACES);

    let rough = y * ln_rough;
    // With the sign of `x` on top, one comparison also catches a negative base.
    if magnitude(rough) | (x.to_bits() & SIGN) > NEAR.to_bits() {
        power = if is_far(rough) { exp_far(power, rough) } else { power };
        power = powf_special(x, y, power);
    }
    power
}

/// `x^y` from `|x|^y`: its sign, and the cases that have a rule of their own.
fn powf_special(x: Float, y: Float, power: Float) -> Float {
    let whole = y.trunc().to_bits() == y.to_bits();
    let odd = whole & ((0.5 * y).trunc() != 0.5 * y) & is_finite(y);
    let signed = if odd { flip(power, x.to_bits()) } else { power };
    let complex = is_sign_negative(x) & is_finite(x) & (magnitude(x) != 0) & !whole;
    let real = if complex | is_nan(x) | is_nan(y) { Float::NAN } else { signed };
    let one = (magnitude(y) == 0) | (x.to_bits() == ONE) | ((magnitude(x) == ONE) & is_infinite(y));
    if one { 1.0 } else { real }
}

/// `(e^x - 1) / 2^shift`. The division leaves room for results that are close to overflow.
fn exp_m1_over(x: Float, shift: Bits) -> Float {
    let (r, n) = reduce(x);
    let unit = ONE - shift * NORMAL;
    let power = Float::from_bits(unit.wrapping_add(n));
    let small = fence(r * r * exp_series(r) + r);
    fence(power * small + fence(power - Float::from_bits(unit)))
}

/// `|x|`, or `HYPERBOLIC_LIMIT` if that is less.
fn limited(x: Float) -> Float {
    Float::from_bits(magnitude(x).min(HYPERBOLIC_LIMIT.to_bits()))
}

/// `result`, unless `x` is NaN, or so small that the function's value is `x` itself.
pub(super) fn unless_tiny(x: Float, result: Float) -> Float {
    if magnitude(x).wrapping_sub(TINY) <= INFINITE - TINY { result } else { x }
}

/// `e^x - 1`, accurate near zero too.
pub fn exp_m1(x: Float) -> Float {
    let bounded = copysign(limited(x), x).max(-40.0);
    unless_tiny(x, 4.0 * exp_m1_over(bounded, 2))
}

/// The hyperbolic sine.
pub fn sinh(x: Float) -> Float {
    let quarter = exp_m1_over(limited(x), 2);
    let size = 2.0 * quarter + 0.5 * (quarter / (quarter + 0.25));
    unless_tiny(x, flip(size, x.to_bits()))
}

/// The hyperbolic cosine.
pub fn cosh(x: Float) -> Float {
    let (r, n) = reduce(limited(x));
    let quarter = exp_near(r, n.wrapping_sub(2 * NORMAL));
    if is_nan(x) { x } else { 2.0 * quarter + 0.125 / quarter }
}

/// The hyperbolic tangent.
pub fn tanh(x: Float) -> Float {
    const SATURATED: Float = 20.0;
    let grown = exp_m1_over(2.0 * x.abs(), 0);
    // A GPU's division can come out above one.
    let ratio = ((grown / (grown + 2.0)).to_bits() as Int).min(ONE as Int) as Bits;
    let limit = if is_nan(x) { magnitude(x) } else { ONE };
    let size = if (magnitude(x) as Int) < SATURATED.to_bits() as Int { ratio } else { limit };
    flip(Float::from_bits(size), x.to_bits())
}
