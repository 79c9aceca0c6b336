//! Making buffers, and the pool's controls.

use super::{Device, Route};
use crate::driver::{Fence, Memory, Op, Region, Role, Sequence};
use crate::memory::{Block, HostMemory, Owner, Source};
use crate::sync::Arc;
use crate::{Buffer, Constant, Event, MemoryReport, system};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::alloc::Layout;
use kernlet_kernel::{Error, Limit, Pod};

/// The most dropped buffers that a pool can be told to keep: it searches them under its lock.
const MAX_IDLE_BLOCKS: usize = 4096;
/// The same, where that lock masks interrupts.
const MAX_IDLE_BLOCKS_MASKED: usize = 4;

impl Device {
    /// A buffer of `len` zeros.
    ///
    /// # Errors
    /// [`Error::Limit`] if no buffer on this device can be so large, [`Error::OutOfMemory`] if
    /// there is no room for it now, or the device has failed.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Ok(Buffer::new(self.allocate(self.layout(len, Layout::new::<T>())?, None)?, len))
    }

    /// A buffer of `len` elements that hold whatever an earlier buffer of this device left there. It
    /// saves the time that [`zeros`](Self::zeros) takes, where a kernel will write every element.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn temporary<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        // Replacing none of its bytes still ends the effect of any failure on the earlier buffer.
        Ok(Buffer::new(self.prepare(self.layout(len, Layout::new::<T>())?, None, 0)?, len))
    }

    /// A buffer that holds a copy of `data`.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>, Error> {
        let owner = self.allocate(Layout::for_value(data), Some(bytemuck::cast_slice(data)))?;
        Ok(Buffer::new(owner, data.len()))
    }

    /// A buffer that holds `data`. A CPU takes the vector over, with no copy and no pool bytes.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros), on a device that must copy it.
    pub fn take_over<T: Pod>(&self, data: Vec<T>) -> Result<Buffer<T>, Error> {
        // A recording must be able to put the contents back.
        if !self.properties().shares_memory() || self.is_diverted() {
            return self.upload(&data);
        }
        let len = data.len();
        adopt(self, Box::new(HostMemory::of_vec(data)), len)
    }

    /// A read-only buffer that holds `data`. A CPU uses it where it is, as in flash, with no copy
    /// and no pool bytes.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros), on a device that must copy it.
    pub fn constant<T: Pod>(&self, data: &'static [T]) -> Result<Constant<T>, Error> {
        match self.properties().shares_memory() {
            true => adopt(self, Box::new(HostMemory::of_static(data)), data.len()),
            false => self.unrecorded().upload(data),
        }
        .map(Constant)
    }

    /// How much memory the pool has.
    pub fn memory(&self) -> MemoryReport {
        self.core().pool.report()
    }

    /// Limits the bytes that the pool reserves, or with `None` lifts the limit, and
    /// [trims](Self::trim). Buffers that exist already stay, even if they are over it.
    ///
    /// # Errors
    /// As for [`trim`](Self::trim).
    pub fn set_budget(&self, bytes: Option<u64>) -> Result<(), Error> {
        self.trim_after(|| self.core().pool.set_budget(bytes))
    }

    /// Has the pool keep up to this many dropped buffers for reuse, 4,096 at most. At first it
    /// keeps 256. Where there is no operating system it keeps none at first, and 4 at most.
    ///
    /// # Errors
    /// As for [`trim`](Self::trim).
    pub fn set_idle_buffers(&self, count: usize) -> Result<(), Error> {
        let most = system::get().map_or(MAX_IDLE_BLOCKS_MASKED, |_| MAX_IDLE_BLOCKS);
        let (pool, count) = (&self.core().pool, count.min(most));
        self.enter(|stream| {
            pool.set_idle_limit(count, &Supply { device: self, stream });
            Ok(())
        })
    }

    /// Frees the memory that the pool and the driver keep for reuse. It waits for queued work that
    /// still uses a dropped buffer.
    ///
    /// # Errors
    /// Another handle [has the device](Self::exclusive), and this one cannot wait.
    pub fn trim(&self) -> Result<(), Error> {
        self.trim_after(|| {})
    }

    /// A caller that cannot have the device changes nothing.
    fn trim_after(&self, change: impl FnOnce()) -> Result<(), Error> {
        self.enter(|stream| {
            change();
            self.core().pool.trim(&Supply { device: self, stream });
            self.core().driver.trim();
            Ok(())
        })
    }

    /// The layout of `len` elements, if one buffer can hold them.
    fn layout(&self, len: usize, element: Layout) -> Result<Layout, Error> {
        array(len, element, self.properties().max_buffer_bytes)
    }

    /// Memory from the pool that holds `contents`, or zeros.
    pub(crate) fn allocate(&self, layout: Layout, contents: Option<&[u8]>) -> Result<Owner, Error> {
        self.prepare(layout, contents, layout.size())
    }

    /// Memory from the pool whose first `set` bytes hold `contents`, or zeros.
    fn prepare(&self, layout: Layout, contents: Option<&[u8]>, set: usize) -> Result<Owner, Error> {
        let (bytes, largest) = (layout.size() as u64, self.properties().max_buffer_bytes);
        if bytes > largest {
            return Err(Error::limit(Limit::BufferBytes, bytes, largest));
        }
        let stage = self.staged().transpose()?;
        let take = |stream: &_| self.core().pool.take(layout, &Supply { device: self, stream });
        let (block, is_new) = self.enter(take)?;
        let owner = Owner::new(block, self);
        stage.inspect(|stage| stage.note_temporary(&owner.block));
        if is_new {
            self.log(Event::Allocated { bytes: layout.size() });
        }
        let op = contents.map_or(Op::Fill(&[0]), Op::Write);
        let whole = [Region::new(&owner.block, 0, set, Role::Overwrite)];
        if contents.is_some() || !is_new {
            self.unrecorded().submit(op, &whole, None)?;
        }
        // Each replay starts it afresh, as running the same code again would.
        if let Route::Recording(_) = self.route {
            self.submit(op, &whole, None)?;
        }
        Ok(owner)
    }

    /// Zeroed words for probes. They count in the budget until the pool is told to `unreserve`
    /// them, but never as used, and they are not kept for reuse.
    pub(crate) fn allocate_apart(&self, bytes: usize) -> Result<Arc<Block>, Error> {
        let (layout, pool) = (self.layout(bytes / 4, Layout::new::<u32>())?, &self.core().pool);
        self.enter(|stream| {
            pool.reserve(bytes, &Supply { device: self, stream })?;
            let memory = system::catch(|| self.core().driver.allocate(layout)).flatten();
            let block = memory.and_then(|memory| Block::new(memory, layout, false));
            block.inspect_err(|_| pool.unreserve(bytes))
        })
        .inspect(|_| self.log(Event::Allocated { bytes }))
    }
}

/// A buffer of `len` elements over memory that the device's driver has got elsewhere. It is no part
/// of the pool. The driver answers for its being large enough.
///
/// # Errors
/// The size overflows.
pub fn adopt<T: Pod>(device: &Device, memory: Memory, len: usize) -> Result<Buffer<T>, Error> {
    let layout = array(len, Layout::new::<T>(), isize::MAX as u64)?;
    Ok(Buffer::new(Owner::new(Block::new(memory, layout, false)?, device), len))
}

fn array(len: usize, element: Layout, largest: u64) -> Result<Layout, Error> {
    let bytes = (len as u64).saturating_mul(element.size() as u64);
    let fitting = usize::try_from(bytes).ok().filter(|_| bytes <= largest);
    let layout = fitting.and_then(|size| Layout::from_size_align(size, element.align()).ok());
    layout.ok_or(Error::limit(Limit::BufferBytes, bytes, largest))
}

/// A device, as its pool sees it.
struct Supply<'a> {
    device: &'a Device,
    stream: &'a Arc<Sequence>,
}

impl Source for Supply<'_> {
    fn allocate(&self, layout: Layout) -> Result<Arc<Block>, Error> {
        Block::new(system::catch(|| self.device.core().driver.allocate(layout))??, layout, true)
    }

    fn release(&self, block: Arc<Block>) {
        let fence = Fence::releasing(self.stream, &block);
        if !fence.is_reached() {
            // A device that has failed says so at its next use.
            _ = self.device.core().driver.wait(&fence);
        }
    }

    fn await_strays(&self, strays: &Arc<()>) -> bool {
        let fence = Fence::freeing(self.stream, strays);
        !fence.is_reached() && self.device.core().driver.wait(&fence).is_ok() && fence.is_reached()
    }
}
