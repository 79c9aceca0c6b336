//! Values that rise or fall by a constant from each lane to the next, and so fit in one scalar.

use super::{Bits, Lanes};
use kernlet_macros::inlined;

/// The 32-bit integers `base + STRIDE * lane`, wrapping. `SIGNED` says how they are ordered.
///
/// A method that returns a pair guesses. It gives the answer for the first lane, and the *room*:
/// for how many lanes, counting on past this batch, the answer keeps its shape.
#[derive(Clone, Copy, Debug)]
pub struct Linear<S, const STRIDE: i32, const SIGNED: bool>(pub S, pub u32);

#[inlined]
impl<S: Lanes, const STRIDE: i32, const SIGNED: bool> Linear<S, STRIDE, SIGNED> {
    /// The distance from the batch's least lane to its greatest.
    const SPAN: u32 = STRIDE.unsigned_abs() * (S::N as u32 - 1);

    pub fn lanes(self) -> S::U32 {
        self.0.add_u32(self.0.splat_u32(self.1), self.0.ramp(STRIDE as u32))
    }

    /// Maps either order onto that of unsigned numbers.
    fn rank(x: u32) -> u32 {
        if SIGNED { x ^ 1 << 31 } else { x }
    }

    /// The rank of the batch's least lane, unless the lanes wrap.
    fn least(self) -> u64 {
        Self::rank(if STRIDE < 0 { self.1.wrapping_sub(Self::SPAN) } else { self.1 }).into()
    }

    /// Whether every lane is less than `bound`, or with `OR_EQUAL` no greater.
    pub fn all_below<const OR_EQUAL: bool>(self, bound: u32) -> bool {
        self.least() + u64::from(Self::SPAN) < u64::from(Self::rank(bound)) + u64::from(OR_EQUAL)
    }

    /// Whether no lane is less than `bound`, or with `OR_EQUAL` equal to it either.
    pub fn none_below<const OR_EQUAL: bool>(self, bound: u32) -> bool {
        self.least() >= u64::from(Self::rank(bound)) + u64::from(OR_EQUAL)
            && self.least() <= (u32::MAX - Self::SPAN).into()
    }

    /// The lanes that are less than `bound`, or with `OR_EQUAL` no greater. `vector` is the same
    /// answer, and is looked at only if the lanes disagree.
    pub fn bits_below<const OR_EQUAL: bool>(self, bound: u32, vector: S::Bool) -> Bits {
        if self.all_below::<OR_EQUAL>(bound) {
            S::ALL
        } else if self.none_below::<OR_EQUAL>(bound) {
            0
        } else {
            self.0.bits(vector)
        }
    }

    /// The room within the ranks `low..=high`, which must hold the first lane.
    fn room(self, low: u32, high: u32) -> u32 {
        let at = Self::rank(self.1);
        (if STRIDE < 0 { at - low } else { high - at } / STRIDE.unsigned_abs()).saturating_add(1)
    }

    /// Guesses that the lanes agree on being less than `bound`.
    pub fn below(self, bound: u32) -> (bool, u32) {
        match Self::rank(bound) {
            bound if Self::rank(self.1) < bound => (true, self.room(0, bound - 1)),
            bound => (false, self.room(bound, u32::MAX)),
        }
    }

    /// Guesses that the lanes agree on being greater than `bound`.
    pub fn above(self, bound: u32) -> (bool, u32) {
        match Self::rank(bound) {
            bound if Self::rank(self.1) > bound => (true, self.room(bound + 1, u32::MAX)),
            bound => (false, self.room(0, bound)),
        }
    }

    /// Guesses that no lane equals `other`.
    pub fn equals(self, other: u32) -> (bool, u32) {
        match (self.below(other), self.above(other)) {
            ((true, room), _) | (_, (true, room)) => (false, room),
            _ => (true, 0),
        }
    }

    /// Guesses that the minimum changes no lane.
    pub fn min(self, bound: u32) -> (u32, u32) {
        let (above, room) = self.above(bound);
        (self.1, if above { 0 } else { room })
    }

    /// Guesses that the maximum changes no lane.
    pub fn max(self, bound: u32) -> (u32, u32) {
        let (below, room) = self.below(bound);
        (self.1, if below { 0 } else { room })
    }

    /// Guesses that the lanes have one quotient. The answer is that, and the first remainder.
    pub fn divide(self, divisor: u32) -> ((u32, u32), u32) {
        let (n, limit) = (self.1, if SIGNED { i32::MAX as u32 } else { u32::MAX });
        if n > limit || divisor > limit || divisor == 0 {
            return ((0, 0), 0);
        }
        let (quotient, remainder) = (n / divisor, n % divisor);
        let (low, high) = (n - remainder, (n - remainder).saturating_add(divisor - 1).min(limit));
        ((quotient, remainder), self.room(Self::rank(low), Self::rank(high)))
    }
}
