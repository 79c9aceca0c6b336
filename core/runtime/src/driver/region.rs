//! The memory that a command uses.

use crate::memory::{Block, HostMemory};
use crate::sync::Arc;
use core::any::Any;
use core::fmt;
use core::ptr::NonNull;
use kernlet_kernel::Error;
use kernlet_kernel::launch::MAX_BUFFERS;

/// The most regions in a command: a launch's slice arguments, and its grid.
pub(crate) const MAX_REGIONS: usize = MAX_BUFFERS + 1;

/// What a command does to a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Read,
    /// What the buffer held before still matters.
    Update,
    /// It replaces the whole buffer.
    Overwrite,
}

/// Some bytes of a buffer. They may be none, and start at any multiple of the element's size.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    place: Place<'a>,
    offset: usize,
    bytes: usize,
    pub(crate) role: Role,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Block(&'a Arc<Block>),
    /// A caller's slice, on a device that [shares memory](crate::Properties::shares_memory).
    Slice(*mut u8),
}

impl<'a> Region<'a> {
    pub(crate) fn new(block: &'a Arc<Block>, offset: usize, bytes: usize, role: Role) -> Self {
        Self { place: Place::Block(block), offset, bytes, role }
    }

    /// # Safety
    /// For `'a` the bytes must be initialised, and valid for what `role` does.
    pub(crate) unsafe fn of_slice(data: *mut u8, bytes: usize, role: Role) -> Self {
        Self { place: Place::Slice(data), offset: 0, bytes, role }
    }

    /// The memory that it is part of, as the driver [allocated](super::Driver::allocate) it.
    ///
    /// # Errors
    /// The memory is not an `M`.
    pub fn memory<M: Any>(&self) -> Result<&'a M, Error> {
        let memory = self.block().and_then(|block| block.memory.downcast_ref());
        memory.ok_or(Error::WrongDevice { argument: "memory" })
    }

    /// Where it starts in that memory, in bytes.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether the command may change it.
    pub fn is_written(&self) -> bool {
        self.role != Role::Read
    }

    pub(crate) fn block(&self) -> Option<&'a Arc<Block>> {
        match self.place {
            Place::Block(block) => Some(block),
            Place::Slice(_) => None,
        }
    }

    /// The caller's slice, unless it is part of a buffer.
    pub(crate) fn slice(&self) -> Option<NonNull<[u8]>> {
        let Place::Slice(data) = self.place else { return None };
        Some(NonNull::slice_from_raw_parts(NonNull::new(data)?, self.bytes))
    }

    /// Its first byte, if it is in this processor's memory.
    pub(crate) fn host(&self) -> Result<*mut u8, Error> {
        match self.place {
            Place::Slice(data) => Ok(data),
            Place::Block(_) => Ok(self.memory::<HostMemory>()?.data().wrapping_add(self.offset)),
        }
    }

    /// The region in a form that can be kept, unless it is a slice.
    pub(crate) fn hold(&self) -> Option<Held> {
        let Self { offset, bytes, role, .. } = *self;
        Some(Held { block: self.block()?.clone(), offset, bytes, role })
    }
}

impl fmt::Debug for Region<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (offset, bytes) = (&self.offset, &self.bytes);
        f.debug_struct("Region")
            .field("offset", offset)
            .field("bytes", bytes)
            .finish_non_exhaustive()
    }
}

/// A region that keeps its memory from being freed.
pub(crate) struct Held {
    pub(crate) block: Arc<Block>,
    offset: usize,
    bytes: usize,
    pub(crate) role: Role,
}

impl Held {
    pub(crate) fn region(&self) -> Region<'_> {
        Region::new(&self.block, self.offset, self.bytes, self.role)
    }
}
