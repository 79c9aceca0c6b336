//! A driver's memory, and who is using it.

use super::HostMemory;
use crate::Device;
use crate::cpu::Turns;
use crate::driver::Memory;
use crate::sync::Ordering::{AcqRel, Relaxed};
use crate::sync::{Arc, AtomicBool, AtomicU32, AtomicUsize, Cause};
use core::alloc::Layout;
use core::ptr::NonNull;
use kernlet_kernel::Error;
use kernlet_kernel::launch::{Binding, Place};

/// One allocation, which is one buffer's at a time. It goes back to the pool when it has no
/// [`Owner`], and may be reused at once: commands that are still queued come first in its order.
/// It is freed when those are settled too.
pub(crate) struct Block {
    pub(crate) memory: Memory,
    /// What the pool asked the driver for, unless the memory came from elsewhere.
    pub(super) pooled: Option<Layout>,
    /// The size of the buffer, which may be less than the memory's.
    pub(super) bytes: AtomicUsize,
    /// Whether the program has the driver's own handle, so that it must not be reused.
    pub(super) is_shared: AtomicBool,
    owners: AtomicUsize,
    /// The failure that has spoiled the contents, as of the last command settled.
    pub(crate) mark: Cause,
    /// How many unsettled commands will replace all of it.
    pub(crate) queued_overwrites: AtomicU32,
    pub(crate) turns: Turns,
    /// Lets a pool that no longer counts the block wait for it. It is dropped after the memory.
    pub(super) stray: spin::Once<Arc<()>>,
}

impl Block {
    pub(crate) fn new(memory: Memory, layout: Layout, is_pooled: bool) -> Result<Arc<Self>, Error> {
        // The CPU driver trusts this, and a driver that wraps it need not be right.
        if memory.downcast_ref::<HostMemory>().is_some_and(|host| !host.holds(layout)) {
            return Err(Error::BrokenDriver { rule: "memory must fit its buffer" });
        }
        Ok(Arc::new(Self {
            memory,
            pooled: is_pooled.then_some(layout),
            bytes: AtomicUsize::new(layout.size()),
            is_shared: AtomicBool::new(false),
            owners: AtomicUsize::new(0),
            mark: Cause::default(),
            queued_overwrites: AtomicU32::new(0),
            turns: Turns::default(),
            stray: spin::Once::new(),
        }))
    }

    /// What to allocate for a copy of the buffer.
    pub(crate) fn layout(&self) -> Option<Layout> {
        // An element's size is a multiple of its alignment.
        let align = || 1 << (self.bytes() | 4096).trailing_zeros();
        Layout::from_size_align(self.bytes(), self.pooled.map_or_else(align, |it| it.align())).ok()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }
}

/// Keeps a block out of the pool. Buffers, views and recordings have these.
pub(crate) struct Owner {
    pub(crate) block: Arc<Block>,
    pub(crate) device: Device,
}

impl Owner {
    /// The block must be `device`'s, and either have an owner or come straight from the pool.
    pub(crate) fn new(block: Arc<Block>, device: &Device) -> Self {
        block.owners.fetch_add(1, Relaxed);
        Self { block, device: device.plain() }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if self.block.owners.fetch_sub(1, AcqRel) == 1 {
            self.device.core().pool.give_back(&self.block);
        }
    }
}

/// Part of a buffer without its type, which is what a [`Place::Device`] points to.
pub(crate) struct Span {
    pub(crate) owner: Owner,
    /// In bytes.
    pub(crate) offset: usize,
    /// In elements.
    pub(crate) len: usize,
}

impl Span {
    #[inline]
    pub(super) fn bind(&self) -> Binding {
        Binding { place: Place::Device { record: NonNull::from(self), skipped: 0 }, len: self.len }
    }

    /// Elements `start..end`, each of `size` bytes.
    pub(super) fn part(&self, start: usize, end: usize, size: usize) -> Result<Self, Error> {
        if start > end || end > self.len {
            return Err(Error::Range { start, end, len: self.len });
        }
        let owner = Owner::new(self.owner.block.clone(), &self.owner.device);
        Ok(Self { owner, offset: self.offset + start * size, len: end - start })
    }
}
