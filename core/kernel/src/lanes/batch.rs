//! Which units of a batch are running.

use super::register::each;
use super::{Bits, Lanes, Vector};
use kernlet_macros::inlined;

/// A set of lanes, as a vector for blending and as bits for branching. The optimiser drops
/// whichever form goes unused.
#[derive(Clone, Copy)]
pub struct Mask<S: Lanes> {
    pub lanes: S::Bool,
    pub bits: Bits,
}

#[inlined]
impl<S: Lanes> Mask<S> {
    pub fn all(s: S) -> Self {
        Self { lanes: s.splat_bool(true), bits: S::ALL }
    }

    pub fn from_bits(s: S, bits: Bits) -> Self {
        Self { lanes: s.mask(bits), bits }
    }

    /// The first `count` lanes, or all of them.
    pub fn first(s: S, count: u32) -> Self {
        let count = count.clamp(1, S::N as u32);
        let lanes = s.lt_i32(s.ramp(1), s.splat_u32(count));
        Self { lanes, bits: S::ALL >> (S::N as u32 - count) }
    }

    pub fn and(self, s: S, other: Self) -> Self {
        Self { lanes: s.and_bool(self.lanes, other.lanes), bits: self.bits & other.bits }
    }

    pub fn without(self, s: S, other: Self) -> Self {
        let lanes = s.and_bool(self.lanes, s.not_bool(other.lanes));
        Self { lanes, bits: self.bits & !other.bits }
    }

    /// Calls `printer` with the words of each of its lanes.
    pub fn print<const N: usize>(self, printer: fn(&[u32]), words: [S::U32; N]) {
        for lane in each(self.bits) {
            printer(&words.each_ref().map(|word| word.lanes()[lane]));
        }
    }
}

/// Where the general version should stop, having started at `unit` because a guess had only so
/// much `room`: at the first register boundary past the edge.
#[inlined]
pub fn past_edge<S: Lanes>(s: S, unit: u32, room: u32, end: u32) -> u32 {
    ((unit + room) | (s.count() - 1)).saturating_add(1).min(end)
}

#[inlined]
pub fn all_or_none<S: Lanes>(_: S, all: bool) -> Bits {
    if all { S::ALL } else { 0 }
}

/// The units of a group that have faulted, for kernels that come back to a unit after a barrier.
/// It has a bit for each unit, in `WORDS` words.
#[derive(Debug)]
pub struct Casualties<const WORDS: usize> {
    units: [u32; WORDS],
    iterations: u32,
}

impl<const WORDS: usize> Casualties<WORDS> {
    pub const NONE: Self = Self { units: [0; WORDS], iterations: 0 };

    /// Counts an iteration of a loop that might never end, after a fault, and says whether there have
    /// been so many that the group should be given up.
    #[cold]
    #[inline(never)]
    pub fn has_waited(&mut self) -> bool {
        self.iterations += 1;
        self.iterations > 4096
    }

    /// Records the lanes in `bits`, of the batch that starts at `unit`.
    #[cold]
    #[inline(never)]
    pub fn add(&mut self, unit: u32, bits: Bits) {
        for unit in each(bits).map(|lane| unit as usize + lane) {
            self.units[unit / 32 % WORDS] |= 1 << (unit % 32);
        }
    }

    /// The lanes in `bits`, of the batch that starts at `unit`, that have not faulted.
    #[cold]
    #[inline(never)]
    pub fn survivors(&self, unit: u32, bits: Bits) -> Bits {
        let alive = |lane: &usize| {
            let unit = unit as usize + lane;
            self.units[unit / 32 % WORDS] >> (unit % 32) & 1 == 0
        };
        each(bits).filter(alive).fold(0, |bits, lane| bits | 1 << lane)
    }

    /// How many units have faulted.
    #[cold]
    #[inline(never)]
    pub fn count(&self) -> u32 {
        self.units.iter().map(|word| word.count_ones()).sum()
    }
}
