//! A set of a group's units.

use core::array;
use core::ops::{BitOrAssign, Sub};

const MAX_UNITS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Mask([u64; MAX_UNITS / 64]);

impl Mask {
    pub const NONE: Self = Self([0; _]);

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    /// Its units, in order.
    pub fn units(self) -> impl Iterator<Item = u16> {
        (0..).step_by(64).zip(self.0).flat_map(|(first, mut word): (u16, u64)| {
            core::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros())?;
                word &= word - 1;
                Some(first + bit as u16)
            })
        })
    }
}

impl FromIterator<u16> for Mask {
    fn from_iter<I: IntoIterator<Item = u16>>(units: I) -> Self {
        let mut mask = Self::NONE;
        units.into_iter().for_each(|unit| mask.0[usize::from(unit / 64)] |= 1 << (unit % 64));
        mask
    }
}

impl BitOrAssign for Mask {
    fn bitor_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }
}

impl Sub for Mask {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(array::from_fn(|nth| self.0[nth] & !other.0[nth]))
    }
}
