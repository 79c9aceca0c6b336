//! The circular functions and their inverses, for either width of `Float`.

use super::*;

const FRAC_PI_2: Float = 1.570_796_326_794_896_6;

/// `r`, and `n` in a word's low two bits, with `|x| = n π/2 + r` and `|r| <= π/4`.
fn quadrant(x: Float) -> (Float, Bits) {
    let a = x.abs();
    let (n, mut turns) = nearest(a * (1.0 / FRAC_PI_2));
    let exact = fence(fence(a - n * QUARTER_TURN_1) - n * QUARTER_TURN_2);
    let mut r = fence(fence(exact - n * QUARTER_TURN_3) - n * QUARTER_TURN_4);
    if magnitude(x) as Int > QUARTER_TURN_LIMIT.to_bits() as Int {
        let (far_r, far_turns) = quadrant_far(magnitude(x));
        r = if is_finite(x) { far_r } else { Float::NAN };
        turns = far_turns;
    }
    (r, turns)
}

/// The word that starts `shift` bits into `first` and runs on into `second`.
fn straddle(first: Bits, second: Bits, shift: u32) -> Bits {
    (first << shift) | ((second >> 1) >> (WIDTH - 1 - shift))
}

/// `quadrant` for the bits of any large number, in fixed point. Only three words of `2/π` matter:
/// those before them give whole turns, and those after them give too little to see.
fn quadrant_far(bits: Bits) -> (Float, Bits) {
    let significand = (bits & FRACTION) | NORMAL;
    let start = ((bits >> PLACES) as i32 - BIAS + (WIDTH - PLACES) as i32 - 2).max(0) as u32;
    let (word, shift) = ((start / WIDTH) as usize, start % WIDTH);
    let first = straddle(FRAC_2_PI_WORDS[word], FRAC_2_PI_WORDS[word + 1], shift);
    let second = straddle(FRAC_2_PI_WORDS[word + 1], FRAC_2_PI_WORDS[word + 2], shift);
    let third = straddle(FRAC_2_PI_WORDS[word + 2], FRAC_2_PI_WORDS[word + 3], shift);

    // The product, in two words, has two bits before its point.
    let part = significand.wrapping_mul(second);
    let low = part.wrapping_add(product_high(significand, third));
    let high = significand.wrapping_mul(first).wrapping_add(product_high(significand, second));
    let high = high.wrapping_add((low < part) as Bits);
    let turns = high.wrapping_add(SIGN >> 2) >> (WIDTH - 2);

    // The fraction is signed. No float comes so near a quarter turn that its first word is zero.
    let fraction = straddle(high, low, 2);
    let sign = ((fraction as Int) >> (WIDTH - 1)) as Bits;
    let zeros = ((fraction ^ sign) | 1).leading_zeros();
    let size = straddle(fraction ^ sign, (low << 2) ^ sign, zeros);
    let angle = (product_high(size, FRAC_PI_4_WORD) >> 1) as Int as Float;
    let scale = (zeros + WIDTH - 2) as Bits * NORMAL;
    (flip(Float::from_bits(angle.to_bits().wrapping_sub(scale)), sign), turns)
}

/// The sine and cosine of an `r` from `quadrant`.
fn sin_cos_near(r: Float) -> (Float, Float) {
    let z = r * r;
    (r * z * sin_series(z) + r, z * cos_series(z) + 1.0)
}

/// Whether `turns` is odd, by way of the sign bit, which is what a vector blend reads.
fn is_odd(turns: Bits) -> bool {
    ((turns << (WIDTH - 1)) as Int) < 0
}

/// The sine of `turns` quarter turns more than the angle that has this sine and cosine, negated
/// if the top bit of `sign` is set.
fn turn(sine: Float, cosine: Float, turns: Bits, sign: Bits) -> Float {
    flip(if is_odd(turns) { cosine } else { sine }, sign ^ (turns << (WIDTH - 2)))
}

/// The sine.
pub fn sin(x: Float) -> Float {
    let (r, turns) = quadrant(x);
    let (sine, cosine) = sin_cos_near(r);
    turn(sine, cosine, turns, x.to_bits())
}

/// The cosine.
pub fn cos(x: Float) -> Float {
    let (r, turns) = quadrant(x);
    let (sine, cosine) = sin_cos_near(r);
    turn(sine, cosine, turns.wrapping_add(1), 0)
}

/// The sine and the cosine, for little more than the price of one.
pub fn sin_cos(x: Float) -> (Float, Float) {
    let (r, turns) = quadrant(x);
    let (sine, cosine) = sin_cos_near(r);
    (turn(sine, cosine, turns, x.to_bits()), turn(sine, cosine, turns.wrapping_add(1), 0))
}

/// The tangent.
pub fn tan(x: Float) -> Float {
    let (r, turns) = quadrant(x);
    let (sine, cosine) = sin_cos_near(r);
    let (above, below) = if is_odd(turns) { (cosine, sine) } else { (sine, cosine) };
    flip(above / below, x.to_bits() ^ (turns << (WIDTH - 1)))
}

/// `quarters π/2 + angle`, with the digits of `π/2` that a `Float` drops.
fn add_quarters(quarters: Float, angle: Float) -> Float {
    quarters * FRAC_PI_2 + fence(quarters * FRAC_PI_2_LOW + angle)
}

/// Whether `|x| <= 1/2`, and then `asin |x|`; otherwise `acos |x|`, by way of its half angle.
fn asin_or_acos(x: Float) -> (bool, Float) {
    let a = x.abs();
    let small = magnitude(x) <= ONE - NORMAL;
    let z = fence(if small { a * a } else { 0.5 - 0.5 * a });
    let s = if small { a } else { 2.0 * z.sqrt() };
    let angle = fence(s * z * asin_series(z) + s);
    (small, if magnitude(x) <= ONE { angle } else { Float::NAN })
}

/// The inverse sine.
pub fn asin(x: Float) -> Float {
    let (small, angle) = asin_or_acos(x);
    let complement = add_quarters(1.0, -angle);
    copysign(if small { angle } else { complement }, x)
}

/// The inverse cosine.
pub fn acos(x: Float) -> Float {
    let (small, angle) = asin_or_acos(x);
    let signed = flip(angle, x.to_bits());
    let outer = if is_sign_negative(x) { 2.0 } else { 0.0 };
    add_quarters(if small { 1.0 } else { outer }, if small { -signed } else { signed })
}

/// The inverse tangent of a `t` between 0 and 1.
fn atan_near(t: Float) -> Float {
    let z = t * t;
    fence(t * z * atan_series(z) + t)
}

/// The inverse tangent.
pub fn atan(x: Float) -> Float {
    let steep = magnitude(x) > ONE;
    let angle = atan_near(if steep { 1.0 / x.abs() } else { x.abs() });
    let complement = add_quarters(1.0, -angle);
    unless_tiny(x, copysign(if steep { complement } else { angle }, x))
}

/// The angle of the point `(x, y)`, between `-π` and `π`.
pub fn atan2(y: Float, x: Float) -> Float {
    let (rise, run) = (magnitude(y), magnitude(x));
    let (lesser, greater) = (rise.min(run), rise.max(run));
    // A GPU divides by way of a reciprocal, which must not be subnormal.
    let scale = if greater < INFINITE - 2 * NORMAL { 1.0 } else { 0.25 };
    let ratio = fence(Float::from_bits(lesser) * scale) / fence(Float::from_bits(greater) * scale);
    let ratio = if lesser == greater { 1.0 } else { ratio };
    let angle = atan_near(if lesser == 0 { 0.0 } else { ratio });

    let (steep, left) = (rise > run, is_sign_negative(x));
    let flat = if left { 2.0 } else { 0.0 };
    let size =
        add_quarters(if steep { 1.0 } else { flat }, if steep == left { angle } else { -angle });
    if greater > INFINITE { Float::NAN } else { copysign(size, y) }
}
