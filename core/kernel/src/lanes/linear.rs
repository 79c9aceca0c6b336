//! Values that rise or fall by a constant from each lane to the next, and so fit in one scalar.

use super::{Bits, Lanes};
use kernlet_macros::inlined;

/// The 32-bit integers `base + STRIDE * lane`, wrapping. `SIGNED` says how they are ordered.
///
/// A method that returns an `Option` speculates: it gives one answer that is right for every
/// lane, or `None`, and then the batch runs again on code that does not ask.
#[derive(Clone, Copy, Debug)]
pub struct Linear<S, const STRIDE: i32, const SIGNED: bool>(pub S, pub u32);

#[inlined]
impl<S: Lanes, const STRIDE: i32, const SIGNED: bool> Linear<S, STRIDE, SIGNED> {
    /// The distance from the least lane to the greatest.
    const SPAN: u32 = STRIDE.unsigned_abs() * (S::N as u32 - 1);

    pub fn lanes(self) -> S::U32 {
        self.0.add_u32(self.0.splat_u32(self.1), self.0.ramp(STRIDE as u32))
    }

    /// The least lane, unless the lanes wrap.
    fn least(self) -> u32 {
        if STRIDE < 0 { self.1.wrapping_sub(Self::SPAN) } else { self.1 }
    }

    /// Maps either order onto that of unsigned numbers, with room to add.
    fn rank(x: u32) -> u64 {
        if SIGNED { (x ^ 1 << 31).into() } else { x.into() }
    }

    /// Whether every lane is less than `bound`, or with `OR_EQUAL` no greater.
    pub fn all_below<const OR_EQUAL: bool>(self, bound: u32) -> bool {
        Self::rank(self.least()) + u64::from(Self::SPAN) < Self::rank(bound) + u64::from(OR_EQUAL)
    }

    /// Whether no lane is less than `bound`, or with `OR_EQUAL` equal to it either.
    pub fn none_below<const OR_EQUAL: bool>(self, bound: u32) -> bool {
        let least = Self::rank(self.least());
        least >= Self::rank(bound) + u64::from(OR_EQUAL) && least <= (u32::MAX - Self::SPAN).into()
    }

    /// Whether the lanes are less than `bound`, or with `OR_EQUAL` no greater.
    pub fn below<const OR_EQUAL: bool>(self, bound: u32) -> Option<bool> {
        if self.all_below::<OR_EQUAL>(bound) {
            Some(true)
        } else if self.none_below::<OR_EQUAL>(bound) {
            Some(false)
        } else {
            None
        }
    }

    /// Whether the lanes are greater than `bound`.
    pub fn above(self, bound: u32) -> Option<bool> {
        Some(!self.below::<true>(bound)?)
    }

    /// The lanes that are [`below`](Self::below) `bound`, given the same as a vector, which is
    /// looked at only if they disagree.
    pub fn bits_below<const OR_EQUAL: bool>(self, bound: u32, vector: S::Bool) -> Bits {
        match self.below::<OR_EQUAL>(bound) {
            Some(true) => S::ALL,
            Some(false) => 0,
            None => self.0.bits(vector),
        }
    }

    /// Speculates that no lane equals `other`.
    pub fn equals(self, other: u32) -> Option<bool> {
        (other.wrapping_sub(self.least()) > Self::SPAN).then_some(false)
    }

    /// Speculates that the minimum changes no lane, and gives the base.
    pub fn min(self, bound: u32) -> Option<u32> {
        self.all_below::<true>(bound).then_some(self.1)
    }

    /// Speculates that the maximum changes no lane, and gives the base.
    pub fn max(self, bound: u32) -> Option<u32> {
        self.none_below::<false>(bound).then_some(self.1)
    }

    /// Speculates that the lanes have one quotient. Gives it, and the base of the remainders.
    pub fn divide(self, divisor: u32) -> Option<(u32, u32)> {
        let least = self.least();
        let limit = if SIGNED { i32::MAX as u32 } else { u32::MAX };
        if least > limit - Self::SPAN || divisor > limit || divisor <= Self::SPAN {
            return None;
        }
        let (quotient, remainder) = (least / divisor, least % divisor);
        let base = remainder.wrapping_add(self.1.wrapping_sub(least));
        (remainder < divisor - Self::SPAN).then_some((quotient, base))
    }
}
