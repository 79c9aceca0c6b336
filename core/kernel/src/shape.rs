//! The sizes of an array's axes, as errors hold them.

use core::fmt;

/// Up to four sizes, which print as `[2, 3]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Shape([u32; 4]);

/// Stands in the place of each axis that a shape lacks, which keeps [`crate::Error`] small.
const ABSENT: u32 = u32::MAX;

impl Shape {
    /// Keeps the first four sizes. One that no kernel could take, over 32 bits, is lowered.
    pub fn new(sizes: &[usize]) -> Self {
        let lowered = |&size: &usize| size.min(ABSENT as usize - 1) as u32;
        Self(core::array::from_fn(|axis| sizes.get(axis).map_or(ABSENT, lowered)))
    }

    /// The sizes, outermost first.
    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.0.iter().take_while(|&&size| size != ABSENT).map(|&size| size as usize)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.sizes()).finish()
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
