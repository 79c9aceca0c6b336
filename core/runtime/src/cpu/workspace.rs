//! The memory that threads work in during a launch, kept from one launch to the next.

use crate::memory::HostMemory;
use alloc::boxed::Box;
use core::alloc::Layout;
use spin::mutex::SpinMutex;

/// One block for each launch that may be running at once. Nobody ever waits for one, so an
/// interrupt can launch while the code that it preempted is launching too.
pub(super) struct Workspaces(Box<[SpinMutex<Option<HostMemory>>]>);

impl Workspaces {
    pub(super) fn new(count: usize) -> Self {
        Self((0..count).map(|_| SpinMutex::new(None)).collect())
    }

    /// Frees those that are not in use.
    pub(super) fn trim(&self) {
        self.0.iter().filter_map(SpinMutex::try_lock).for_each(|mut kept| *kept = None);
    }

    /// Lends `work` this many initialised bytes, aligned for scratch memory. `None` means that
    /// there is no room for them.
    pub(super) fn lend<R>(&self, bytes: usize, work: impl FnOnce(*mut u8) -> R) -> Option<R> {
        let (mut kept, mut spare) = (self.0.iter().find_map(SpinMutex::try_lock), None);
        let block = kept.as_deref_mut().unwrap_or(&mut spare);
        let layout = Layout::array::<u8>(bytes).ok()?;
        if block.as_ref().is_none_or(|block| !block.holds(layout)) {
            // Free the old one first: a small heap may not hold both.
            *block = None;
            *block = HostMemory::zeroed(layout);
        }
        Some(work(block.as_ref()?.data()))
    }
}
