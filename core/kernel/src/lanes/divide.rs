//! Dividing every lane by one divisor, with a multiplication.
//!
//! This is Granlund and Montgomery's round-up method. Its set-up depends on the divisor alone, so
//! the optimiser folds it for a constant and lifts it out of loops otherwise.

use super::Lanes;
use kernlet_macros::inlined;

#[inlined]
pub fn quotient_u32<S: Lanes>(s: S, n: S::U32, divisor: u32) -> S::U32 {
    if S::N == 1 {
        return s.div_u32(n, s.splat_u32(divisor));
    }
    let divisor = divisor.max(1);
    let log = 32 - (divisor - 1).leading_zeros();
    let magic = (((1u64 << log) - u64::from(divisor)) << 32) / u64::from(divisor) + 1;
    let high = s.mul_high_u32(n, s.splat_u32(magic as u32));
    let half = s.shr_u32(s.sub_u32(n, high), s.splat_u32(log.min(1)));
    s.shr_u32(s.add_u32(high, half), s.splat_u32(log.saturating_sub(1) & 31))
}

#[inlined]
pub fn remainder_u32<S: Lanes>(s: S, n: S::U32, divisor: u32) -> S::U32 {
    if divisor.is_power_of_two() {
        return s.and_u32(n, s.splat_u32(divisor - 1));
    }
    s.sub_u32(n, s.mul_u32(quotient_u32(s, n, divisor), s.splat_u32(divisor)))
}

#[inlined]
pub fn quotient_i32<S: Lanes>(s: S, n: S::U32, divisor: u32) -> S::U32 {
    let sign = s.shr_i32(n, s.splat_u32(31));
    let size = quotient_u32(s, flip(s, n, sign), (divisor as i32).unsigned_abs());
    flip(s, size, s.xor_u32(sign, s.splat_u32((divisor as i32 >> 31) as u32)))
}

#[inlined]
pub fn remainder_i32<S: Lanes>(s: S, n: S::U32, divisor: u32) -> S::U32 {
    let sign = s.shr_i32(n, s.splat_u32(31));
    flip(s, remainder_u32(s, flip(s, n, sign), (divisor as i32).unsigned_abs()), sign)
}

/// Negates the lanes where `sign` is all ones.
#[inlined]
fn flip<S: Lanes>(s: S, n: S::U32, sign: S::U32) -> S::U32 {
    s.sub_u32(s.xor_u32(n, sign), sign)
}
