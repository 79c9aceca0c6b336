//! Counting kernels and tunes from start to finish.

use super::{Collector, Statistics};
use crate::Device;
use crate::device::WeakDevice;

/// How many kernels, or tunes, have been started, and how they ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Tally {
    /// Started.
    pub registered: u32,
    /// Compiled, for a kernel; measured, for a tune.
    pub made: u32,
    /// Found ready: in the program, on the device or in a cache.
    pub loaded: u32,
    /// Ended in an error.
    pub failed: u32,
    /// Given up, as by a panic.
    pub abandoned: u32,
}

impl Tally {
    /// How many have ended. It is never more than `registered`, so the two make a progress bar.
    pub fn settled(&self) -> u32 {
        self.made + self.loaded + self.failed + self.abandoned
    }
}

/// How a kernel or a tune ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Settlement {
    /// It was compiled, or measured.
    Made,
    /// It was found ready.
    Loaded,
    /// It ended in an error.
    Failed,
}

/// A kernel or a tune that a [`Collector`] is waiting to hear of. Dropping it abandons it.
#[derive(Debug)]
#[must_use = "dropping this counts it as abandoned"]
pub struct Registration {
    collector: Collector,
    tally: fn(&mut Statistics) -> &mut Tally,
    settlement: Option<Settlement>,
}

impl Collector {
    /// Counts a kernel that is about to be built. The runtime does this for each kernel that a
    /// device is first given; a driver may do it for kernels of its own.
    pub fn register_kernel(&self) -> Registration {
        self.register(|statistics| &mut statistics.kernels)
    }

    /// Counts a tune that is about to start.
    pub fn register_tune(&self) -> Registration {
        self.register(|statistics| &mut statistics.tunes)
    }

    /// Counts the device's tune that has this `id`, unless it has been counted before.
    pub(crate) fn register_tune_once(&self, device: &Device, id: u64) -> Option<Registration> {
        let is_same = |it: &(WeakDevice, u64)| it.1 == id && it.0.is(device);
        let (_, is_new) = self.0.tunes.find_or_add(is_same, || (device.downgrade(), id));
        is_new.then(|| self.register_tune())
    }

    fn register(&self, tally: fn(&mut Statistics) -> &mut Tally) -> Registration {
        self.count(|statistics| tally(statistics).registered += 1);
        Registration { collector: self.clone(), tally, settlement: None }
    }
}

impl Registration {
    /// Says how it ended.
    pub fn settle(mut self, settlement: Settlement) {
        self.settlement = Some(settlement);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.collector.count(|statistics| {
            let tally = (self.tally)(statistics);
            *match self.settlement {
                Some(Settlement::Made) => &mut tally.made,
                Some(Settlement::Loaded) => &mut tally.loaded,
                Some(Settlement::Failed) => &mut tally.failed,
                None => &mut tally.abandoned,
            } += 1;
        });
    }
}
