//! Where statistics gather.

use super::Tally;
use super::trace::Log;
use crate::Device;
use crate::device::WeakDevice;
use crate::sync::{Arc, Chain, Link, Lock};
use alloc::string::String;
use core::{fmt, ptr};
use kernlet_kernel::Cost;
use kernlet_kernel::descriptor::Descriptor;

/// Gathers statistics on the launches that are issued while a [guard](super::Guard) names it,
/// whenever and wherever they run. Clones are cheap, and share it.
#[derive(Clone)]
pub struct Collector(pub(super) Arc<Shared>);

pub(super) struct Shared {
    statistics: Lock<Statistics>,
    pub(super) accounts: Chain<Account>,
    /// The tunes that it has registered.
    pub(super) tunes: Chain<(WeakDevice, u64)>,
    /// Present if launches are timed.
    pub(super) log: Option<Log>,
}

/// A collector's counts, all as they were at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Statistics {
    /// Launches that a device accepted. One with an empty grid is not counted.
    pub launches: u64,
    /// Launches that a dry run left out.
    pub skipped: u64,
    /// Timed runs of variants, by tunes.
    pub trials: u64,
    /// Figures that probes measured.
    pub probes: u32,
    /// Each kernel on each device, counted once.
    pub kernels: Tally,
    /// Each tune.
    pub tunes: Tally,
}

/// What one kernel has cost on one device.
pub(crate) struct Account {
    pub(super) kernel: &'static Descriptor,
    pub(super) device: WeakDevice,
    pub(super) device_name: String,
    pub(super) totals: Lock<Totals>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub(super) launches: u64,
    pub(super) timed: u64,
    pub(super) nanoseconds: u64,
    /// The timed launches that declared a cost: how many, their time, and the sum of their costs.
    pub(super) declared: u64,
    pub(super) declared_nanoseconds: u64,
    pub(super) cost: Cost,
}

impl Collector {
    /// One that counts, and does not slow a GPU down by timing it.
    pub fn new() -> Self {
        Self::with_log(None)
    }

    /// One that also times each launch on its device, for its [profile](Self::profile), and keeps
    /// the first `traced` of them for its [trace](Self::trace), in 32 bytes each.
    pub fn timing(traced: usize) -> Self {
        Self::with_log(Some(Log::new(traced)))
    }

    fn with_log(log: Option<Log>) -> Self {
        let (accounts, tunes) = (Chain::new(), Chain::new());
        Self(Arc::new(Shared { statistics: Lock::default(), accounts, tunes, log }))
    }

    /// The counts so far. This neither waits nor allocates, so an interrupt can call it.
    pub fn statistics(&self) -> Statistics {
        self.count(|statistics| *statistics)
    }

    pub(crate) fn count<R>(&self, change: impl FnOnce(&mut Statistics) -> R) -> R {
        self.0.statistics.with(change)
    }

    /// The kernel's account, and whether this call opened it.
    pub(crate) fn account(
        &self,
        device: &Device,
        kernel: &'static Descriptor,
    ) -> (Link<Account>, bool) {
        // A constant may have several addresses, so equal contents count too.
        let is_same = |other: &Descriptor| {
            ptr::eq(other, kernel) || (other.hash == kernel.hash && other.name == kernel.name)
        };
        self.0.accounts.find_or_add(
            |account| is_same(account.kernel) && account.device.is(device),
            || Account {
                kernel,
                device: device.downgrade(),
                device_name: device.name().into(),
                totals: Lock::default(),
            },
        )
    }
}

impl Default for Collector {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for Collector {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Collector {}

impl fmt::Debug for Collector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Collector").field(&self.statistics()).finish()
    }
}
