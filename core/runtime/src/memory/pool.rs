//! Counting a device's memory, and keeping it for reuse.

use super::Block;
use crate::sync::Ordering::Relaxed;
use crate::sync::{Arc, Lock, move_to_end};
use alloc::vec::Vec;
use core::alloc::Layout;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::THREADED;

/// The bytes in a device's pool, from [`Device::memory`](crate::Device::memory).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct MemoryReport {
    /// In buffers that the program or a recording has.
    pub used: u64,
    /// Taken from the driver: what is used, what rounding adds, and what is kept for reuse.
    pub reserved: u64,
    /// The most that was ever used at once. A program can run again with this as its budget.
    pub peak: u64,
    /// The most that may be reserved.
    pub budget: Option<u64>,
}

pub(crate) struct Pool {
    state: Lock<State>,
    /// The most bytes in one block.
    largest: u64,
    /// Each block that the pool has let go without waiting has a clone, until it is freed.
    strays: Arc<()>,
}

#[derive(Default)]
struct State {
    report: MemoryReport,
    /// Blocks with no owner, oldest first. It never grows under the lock.
    idle: Vec<Arc<Block>>,
    idle_bytes: u64,
}

/// What a request for new memory must do next.
enum Step {
    /// The bytes are reserved already.
    Allocate,
    Evict(Arc<Block>),
    Refuse(Error),
}

/// What the pool needs of its device.
pub(crate) trait Source {
    fn allocate(&self, layout: Layout) -> Result<Arc<Block>, Error>;
    /// Frees a block, once the commands that use it are settled.
    fn release(&self, block: Arc<Block>);
    /// Waits for the commands that hold the other clones, and says whether that has freed them all.
    fn await_strays(&self, strays: &Arc<()>) -> bool;
}

fn size(block: &Block) -> u64 {
    block.pooled.map_or(0, |layout| layout.size() as u64)
}

impl State {
    fn remove_idle(&mut self, index: usize) -> Option<Arc<Block>> {
        let block = if THREADED {
            (index < self.idle.len()).then(|| self.idle.remove(index))?
        } else {
            move_to_end(&mut self.idle, index);
            self.idle.pop()?
        };
        self.idle_bytes -= size(&block);
        Some(block)
    }

    fn evict(&mut self) -> Option<Arc<Block>> {
        let oldest = self.remove_idle(0)?;
        self.report.reserved -= size(&oldest);
        Some(oldest)
    }

    fn count_used(&mut self, bytes: usize) {
        self.report.used += bytes as u64;
        self.report.peak = self.report.peak.max(self.report.used);
    }

    fn out_of_memory(&self, requested: usize, limit: u64) -> Error {
        let used = self.report.reserved - self.idle_bytes;
        Error::OutOfMemory { requested: requested as u64, used, limit }
    }

    /// An idle block for the request, or else what to allocate.
    fn reuse(&mut self, exact: Layout, rounded: Layout) -> Result<Arc<Block>, Layout> {
        // Under a budget nothing is rounded, so that a budget of the peak is exactly enough.
        let is_exact = self.report.budget.is_some() || self.idle.capacity() == 0;
        let layout = if is_exact { exact } else { rounded };
        let index = self.idle.iter().rposition(|block| block.pooled == Some(layout));
        let block = index.and_then(|index| self.remove_idle(index)).ok_or(layout)?;
        self.count_used(exact.size());
        Ok(block)
    }

    fn step(&mut self, exact: Layout, layout: Layout) -> Step {
        let budget = self.report.budget.unwrap_or(u64::MAX);
        let wanted = self.report.reserved.saturating_add(layout.size() as u64);
        if wanted - self.idle_bytes > budget {
            return Step::Refuse(self.out_of_memory(exact.size(), budget));
        }
        let is_crowded = wanted > budget || self.idle_bytes > self.report.peak;
        if let Some(oldest) = is_crowded.then(|| self.evict()).flatten() {
            return Step::Evict(oldest);
        }
        self.report.reserved = wanted;
        Step::Allocate
    }
}

impl Pool {
    pub(crate) fn new(largest: u64, idle: usize) -> Self {
        let state = State { idle: Vec::with_capacity(idle), ..State::default() };
        Self { state: Lock::new(state), largest, strays: Arc::new(()) }
    }

    pub(crate) fn report(&self) -> MemoryReport {
        self.state.with(|state| state.report)
    }

    pub(crate) fn set_budget(&self, budget: Option<u64>) {
        self.state.with(|state| state.report.budget = budget);
    }

    /// A block for `layout`, and whether it is new, and so zeroed.
    pub(crate) fn take(
        &self,
        layout: Layout,
        source: &impl Source,
    ) -> Result<(Arc<Block>, bool), Error> {
        let rounded = self.size_class(layout);
        let (block, is_new) = loop {
            let reserved = match self.state.with(|state| state.reuse(layout, rounded)) {
                Ok(block) => break (block, false),
                Err(reserved) => reserved,
            };
            match self.state.with(|state| state.step(layout, reserved)) {
                Step::Evict(block) => source.release(block),
                Step::Refuse(error) => return Err(error),
                Step::Allocate => {
                    if self.report().budget.is_some() {
                        source.await_strays(&self.strays);
                    }
                    let made = source.allocate(reserved);
                    self.state.with(|state| match made {
                        Ok(_) => state.count_used(layout.size()),
                        Err(_) => state.report.reserved -= reserved.size() as u64,
                    });
                    match made {
                        Err(Error::OutOfMemory { .. }) if self.trim(source) => {}
                        Err(Error::OutOfMemory { limit, .. }) => {
                            return Err(self
                                .state
                                .with(|it| it.out_of_memory(layout.size(), limit)));
                        }
                        made => break (made?, true),
                    }
                }
            }
        };
        block.bytes.store(layout.size(), Relaxed);
        Ok((block, is_new))
    }

    /// Counts memory that is no part of the pool. Idle blocks go only if the budget needs it.
    pub(crate) fn reserve(&self, bytes: usize, source: &impl Source) -> Result<(), Error> {
        let step = |state: &mut State| {
            let budget = state.report.budget.unwrap_or(u64::MAX);
            let wanted = state.report.reserved.saturating_add(bytes as u64);
            if wanted - state.idle_bytes > budget {
                return Err(state.out_of_memory(bytes, budget));
            }
            if wanted > budget {
                return Ok(state.evict());
            }
            state.report.reserved = wanted;
            Ok(None)
        };
        while let Some(block) = self.state.with(step)? {
            source.release(block);
        }
        Ok(())
    }

    pub(crate) fn unreserve(&self, bytes: usize) {
        self.state.with(|state| state.report.reserved -= bytes as u64);
    }

    /// One of eight sizes between each power of two and the next, so that at most a ninth is waste.
    fn size_class(&self, layout: Layout) -> Layout {
        let step = 1usize << (layout.size() / 8).max(64).ilog2();
        let size = layout.size().next_multiple_of(step);
        let rounded = Layout::from_size_align(size, layout.align().max(16)).ok();
        rounded.filter(|_| size as u64 <= self.largest).unwrap_or(layout)
    }

    /// Takes back a block whose last owner is going.
    pub(super) fn give_back(&self, block: &Arc<Block>) {
        if block.pooled.is_none() {
            return;
        }
        let is_reusable = !block.is_shared.load(Relaxed);
        let stray = self.state.with(|state| {
            state.report.used -= block.bytes() as u64;
            let fits = state.report.budget.is_none_or(|budget| state.report.reserved <= budget);
            if !(is_reusable && fits && state.idle.capacity() > 0) {
                state.report.reserved -= size(block);
                return Some(block.clone());
            }
            let evicted = (state.idle.len() == state.idle.capacity()).then(|| state.evict());
            state.idle.push(block.clone());
            state.idle_bytes += size(block);
            evicted.flatten()
        });
        if let Some(stray) = stray {
            stray.stray.call_once(|| self.strays.clone());
        }
    }

    /// Frees the blocks that have no owner now, and says whether there were any.
    pub(crate) fn trim(&self, source: &impl Source) -> bool {
        let count = self.state.with(|state| state.idle.len());
        let idle = core::iter::from_fn(|| self.state.with(State::evict));
        idle.take(count).for_each(|block| source.release(block));
        source.await_strays(&self.strays) || count > 0
    }

    /// Frees what is idle, and from now on keeps this many blocks.
    pub(crate) fn set_idle_limit(&self, blocks: usize, source: &impl Source) {
        let mut idle = Vec::with_capacity(blocks);
        self.state.with(|state| {
            state.report.reserved -= core::mem::take(&mut state.idle_bytes);
            core::mem::swap(&mut state.idle, &mut idle);
        });
        idle.into_iter().for_each(|block| source.release(block));
    }
}
