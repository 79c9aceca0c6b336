//! Every probe in turn.

use super::bench::Recipe;
use super::hold::Hold;
use super::roofline::is_too_large;
use super::{Figure, LARGEST, Probe, SMALLEST, figure};
use crate::Device;
use core::fmt;
use kernlet_kernel::{Element, Error};

/// The probes of each working set.
pub(super) const MEMORY: [fn(u32) -> Probe; 3] = [Probe::Write, Probe::Read, Probe::Copy];
/// Those that come after all the working sets.
pub(super) const OTHERS: [Probe; 9] = [
    Probe::Arithmetic(Element::F16),
    Probe::Arithmetic(Element::F32),
    Probe::Arithmetic(Element::F64),
    Probe::Arithmetic(Element::I8),
    Probe::Arithmetic(Element::I16),
    Probe::Arithmetic(Element::I32),
    Probe::Arithmetic(Element::I64),
    Probe::Matrix,
    Probe::Launch,
];

/// Gives each probe with its figure, [measuring](super::measure) as it goes. From [`sweep`].
///
/// Other work can use the device between probes. They share one buffer, which counts in the
/// device's budget until its last sweep is dropped.
#[must_use = "a sweep measures nothing until it is iterated"]
pub struct Sweep {
    device: Device,
    _hold: Hold,
    /// The working set, which is below the smallest once they are all done.
    bytes: u32,
    /// How many probes have been done of this working set, or of the others.
    done: usize,
    is_forced: bool,
}

/// Every probe: the working sets in powers of two, from the largest that fits down to
/// [`SMALLEST`], then arithmetic, matrices and launches.
pub fn sweep(device: &Device) -> Sweep {
    let (_hold, device) = (Hold::new(device), device.clone());
    let room = device.memory().budget.unwrap_or(u64::MAX).min(device.properties().max_buffer_bytes);
    Sweep { device, _hold, bytes: LARGEST, done: 0, is_forced: false }.up_to(room)
}

impl Sweep {
    /// Leaves out the working sets of more than so many bytes, but for the smallest.
    pub fn up_to(mut self, bytes: u64) -> Self {
        while self.bytes > SMALLEST && u64::from(self.bytes) > bytes {
            (self.bytes, self.done) = (self.bytes / 2, 0);
        }
        self
    }

    /// [Measures again](super::remeasure) what is cached.
    pub fn afresh(self) -> Self {
        Self { is_forced: true, ..self }
    }

    /// How many probes are left, unless some turn out not to fit.
    pub fn remaining(&self) -> usize {
        let sets = (u32::BITS - (self.bytes / SMALLEST).leading_zeros()) as usize;
        sets * MEMORY.len() + OTHERS.len() - self.done
    }
}

impl Iterator for Sweep {
    type Item = (Probe, Result<Figure, Error>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (bytes, is_memory) = (self.bytes, self.bytes >= SMALLEST);
            let probe =
                if is_memory { MEMORY[self.done](bytes) } else { *OTHERS.get(self.done)? };
            self.done += 1;
            if is_memory && self.done == MEMORY.len() {
                (self.bytes, self.done) = (bytes / 2, 0);
            }
            match Recipe::of(probe).and_then(|it| figure(&self.device, it, self.is_forced)) {
                Err(error) if is_too_large(&error, bytes) => {}
                outcome => return Some((probe, outcome)),
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining().min(OTHERS.len()), Some(self.remaining()))
    }
}

impl fmt::Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sweep of {} with {} probes left", self.device, self.remaining())
    }
}
