//! Waiting for something that another thread will do.

use super::Ordering::{Acquire, Relaxed, Release, SeqCst};
use super::{AtomicU32, fence};
use crate::system;
use kernlet_kernel::Error;

/// Where threads sleep until a condition holds. Whoever changes the condition calls `notify`.
///
/// A sleeper counts itself in and then tests the condition; a notifier changes the condition and
/// then reads the count. There is a fence in the middle of each, so one of them sees the other.
#[derive(Default)]
pub(crate) struct Signal {
    sleepers: AtomicU32,
    epoch: AtomicU32,
}

impl Signal {
    pub(crate) const fn new() -> Self {
        Self { sleepers: AtomicU32::new(0), epoch: AtomicU32::new(0) }
    }

    /// Calls `ready` until it gives something.
    ///
    /// With no operating system it tries once, and gives [`Error::Busy`]: the caller may be an
    /// interrupt, and what it would wait for may be the code that it preempted.
    pub(crate) fn wait_for<T>(&self, mut ready: impl FnMut() -> Option<T>) -> Result<T, Error> {
        let mut found = ready();
        loop {
            if let Some(found) = found {
                return Ok(found);
            }
            let system = system::get().ok_or(Error::Busy)?;
            self.sleepers.fetch_add(1, Relaxed);
            fence(SeqCst);
            let seen = self.epoch.load(Acquire);
            found = ready();
            if found.is_none() {
                system.park(self.key(), &|| self.epoch.load(Acquire) == seen);
            }
            self.sleepers.fetch_sub(1, Relaxed);
        }
    }

    pub(crate) fn wait_until(&self, mut ready: impl FnMut() -> bool) -> Result<(), Error> {
        self.wait_for(|| ready().then_some(()))
    }

    #[inline]
    pub(crate) fn notify(&self) {
        let Some(system) = system::get() else { return };
        fence(SeqCst);
        if self.sleepers.load(Relaxed) > 0 {
            self.epoch.fetch_add(1, Release);
            system.unpark(self.key());
        }
    }

    fn key(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }
}
