//! Dividing every lane by one divisor, with a multiplication: Granlund and Montgomery's round-up
//! method.

use super::Lanes;
use kernlet_macros::inlined;

/// A divisor, made ready. The optimiser folds that work away for a constant.
#[derive(Clone, Copy, Debug)]
pub struct Divisor<const SIGNED: bool> {
    size: u32,
    /// All ones if it is negative.
    sign: u32,
    log: u32,
    magic: u32,
}

#[inlined]
impl<const SIGNED: bool> Divisor<SIGNED> {
    pub fn new(divisor: u32) -> Self {
        let sign = if SIGNED { (divisor as i32 >> 31) as u32 } else { 0 };
        let size = (divisor ^ sign).wrapping_sub(sign).max(1);
        let log = 32 - (size - 1).leading_zeros();
        let magic = (((1u64 << log) - u64::from(size)) << 32) / u64::from(size) + 1;
        Self { size, sign, log, magic: magic as u32 }
    }

    pub fn quotient<S: Lanes>(self, s: S, n: S::U32) -> S::U32 {
        let sign = Self::sign(s, n);
        let quotient = self.unsigned(s, flip(s, n, sign));
        flip(s, quotient, s.xor_u32(sign, s.splat_u32(self.sign)))
    }

    pub fn remainder<S: Lanes>(self, s: S, n: S::U32) -> S::U32 {
        let sign = Self::sign(s, n);
        let n = flip(s, n, sign);
        let remainder = if self.size.is_power_of_two() {
            s.and_u32(n, s.splat_u32(self.size - 1))
        } else {
            s.sub_u32(n, s.mul_u32(self.unsigned(s, n), s.splat_u32(self.size)))
        };
        flip(s, remainder, sign)
    }

    fn sign<S: Lanes>(s: S, n: S::U32) -> S::U32 {
        if SIGNED { s.shr_i32(n, s.splat_u32(31)) } else { s.splat_u32(0) }
    }

    fn unsigned<S: Lanes>(self, s: S, n: S::U32) -> S::U32 {
        // A small processor would call a library for the 64-bit division in `new`.
        if S::SCALARS {
            return s.div_u32(n, s.splat_u32(self.size));
        }
        let high = s.mul_high_u32(n, s.splat_u32(self.magic));
        let half = s.shr_u32(s.sub_u32(n, high), s.splat_u32(self.log.min(1)));
        s.shr_u32(s.add_u32(high, half), s.splat_u32(self.log.saturating_sub(1) & 31))
    }
}

/// Negates the lanes where `sign` is all ones.
#[inlined]
fn flip<S: Lanes>(s: S, n: S::U32, sign: S::U32) -> S::U32 {
    s.sub_u32(s.xor_u32(n, sign), sign)
}
