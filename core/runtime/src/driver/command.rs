//! What a driver is asked to do.

use super::pending::{self, Pending};
use super::{Destination, Region, Role, Sequence};
use crate::observe::Note;
use crate::sync::Arc;
use crate::sync::Ordering::Acquire;
use core::cell::{Cell, OnceCell};
use core::fmt;
use kernlet_kernel::descriptor::Descriptor;
use kernlet_kernel::launch::Scalar;
use kernlet_kernel::{Cost, Error};

/// The work in a [`Command`]. A driver refuses any kind that it does not know.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Work<'a> {
    /// Run a kernel.
    Launch(Dispatch<'a>),
    /// Replace a region with as many bytes.
    Write {
        /// The region.
        to: Region<'a>,
        /// The bytes, which a driver that queues them must copy.
        bytes: &'a [u8],
    },
    /// Replace a region with a pattern, repeated a whole number of times.
    Fill {
        /// The region.
        to: Region<'a>,
        /// The pattern, which is not empty.
        pattern: &'a [u8],
    },
    /// Replace a region with another of the same size, which may be part of the same memory.
    Copy {
        /// The source.
        from: Region<'a>,
        /// The destination.
        to: Region<'a>,
    },
    /// [Deliver](Command::deliver) a region's bytes. Unless the command
    /// [is awaited](Command::is_awaited), it must be settled with no further call to the driver.
    Read {
        /// The region.
        from: Region<'a>,
    },
}

/// A launch as its driver sees it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Dispatch<'a> {
    /// The kernel.
    pub kernel: &'static Descriptor,
    /// One for each of the kernel's slice parameters.
    pub buffers: &'a [Region<'a>],
    /// The other arguments.
    pub words: &'a [u32],
    /// The size of the grid.
    pub groups: Groups<'a>,
}

impl Dispatch<'_> {
    /// How many elements each slice argument has.
    pub fn lengths(&self) -> impl Iterator<Item = u32> + Clone {
        let pairs = self.buffers.iter().zip(self.kernel.buffers);
        // None has more than 32 bits of elements, but it may have more bytes.
        pairs.map(|(region, it)| (region.bytes() / it.element_size.max(1) as usize) as u32)
    }
}

impl fmt::Debug for Dispatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatch")
            .field("kernel", &self.kernel.name)
            .field("buffers", &self.buffers)
            .field("words", &self.words)
            .field("groups", &self.groups)
            .finish()
    }
}

/// The size of a launch's grid. Every driver handles both kinds, and no more will be added.
#[derive(Clone, Copy, Debug)]
pub enum Groups<'a> {
    /// Groups along x, y and z. None is zero, and their product fits in 32 bits.
    Direct([u32; 3]),
    /// One to three `u32`s, as they stand when the launch starts: *units* along x, y and z, where a
    /// missing axis has one. If they are over a limit, the launch fails with [`Error::Limit`].
    Indirect(Region<'a>),
}

/// A command without its regions, which are listed beside it in the order that [`Work`] has them.
#[derive(Clone, Copy)]
pub(crate) enum Op<'a> {
    /// With no groups, the last region is the grid.
    Launch {
        kernel: &'static Descriptor,
        words: &'a [u32],
        scalars: &'static [Scalar],
        cost: Cost,
        groups: Option<[u32; 3]>,
    },
    Write(&'a [u8]),
    Fill(&'a [u8]),
    Copy,
    Read,
}

impl<'a> Op<'a> {
    #[inline]
    pub(crate) fn with(self, regions: &'a [Region<'a>]) -> Work<'a> {
        match self {
            Self::Launch { kernel, words, groups, .. } => {
                let (buffers, grid) = regions.split_at(kernel.buffers.len());
                let groups = groups.map_or_else(|| Groups::Indirect(grid[0]), Groups::Direct);
                Work::Launch(Dispatch { kernel, buffers, words, groups })
            }
            Self::Write(bytes) => Work::Write { to: regions[0], bytes },
            Self::Fill(pattern) => Work::Fill { to: regions[0], pattern },
            Self::Copy => Work::Copy { from: regions[0], to: regions[1] },
            Self::Read => Work::Read { from: regions[0] },
        }
    }
}

/// A command as the runtime has it, while its driver is being called.
pub(crate) struct Submission<'a> {
    pub(crate) op: Op<'a>,
    pub(crate) regions: &'a [Region<'a>],
    pub(crate) stream: &'a Arc<Sequence>,
    /// Present if the outcome goes to the caller, and not to the stream.
    pub(crate) waiter: Option<&'a Waiter>,
    pub(crate) note: &'a Note,
    /// Whether the driver has settled it or kept it.
    pub(crate) is_accepted: Cell<bool>,
}

/// A caller that waits for a command.
#[derive(Default)]
pub(crate) struct Waiter {
    pub(crate) destination: Option<Destination>,
    /// How it failed, if it was settled at once.
    pub(crate) failure: Cell<Option<Error>>,
    /// A stream for it alone, if it was kept.
    pub(crate) kept: OnceCell<Arc<Sequence>>,
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if let Some(stream) = self.kept.get() {
            stream.close_inbox();
        }
    }
}

/// Work for a driver, and the means to say how it ended. Only the runtime makes one.
#[must_use = "a command must be settled, kept or refused"]
pub struct Command<'a>(pub(crate) &'a Submission<'a>);

impl<'a> Command<'a> {
    /// What is to be done.
    #[inline]
    pub fn work(&self) -> Work<'a> {
        self.0.op.with(self.0.regions)
    }

    /// Whether its caller will [wait](super::Driver::wait) for it straight away.
    pub fn is_awaited(&self) -> bool {
        self.0.waiter.is_some()
    }

    /// Whether it is already known to use a buffer that a failure has spoiled. It is then best to
    /// skip the work. The command must still be settled in its turn, with any outcome.
    #[inline]
    pub fn is_spoiled(&self) -> bool {
        let inputs = self.0.regions.iter().filter(|region| region.role != Role::Overwrite);
        // An overwrite that is still queued will clear the mark before this command starts.
        inputs
            .filter_map(Region::block)
            .any(|block| block.queued_overwrites.load(Acquire) == 0 && block.mark.check().is_err())
    }

    /// Whether it is a launch whose collector wants to be told [its time](Self::charge).
    pub fn is_timed(&self) -> bool {
        self.0.note.is_timed()
    }

    /// Says when the launch started, in nanoseconds on any one clock of the device's, and how many
    /// it took. Call this at most once, before settling it.
    pub fn charge(&self, start: u64, nanoseconds: u64) {
        self.0.note.charge(start, nanoseconds);
    }

    /// Hands over bytes of a [`Work::Read`], which start this far into its region.
    pub fn deliver(&self, offset: usize, bytes: &[u8]) {
        match self.0.waiter.and_then(|waiter| waiter.destination) {
            // SAFETY: the waiter lends its destination until it is dropped.
            Some(destination) => unsafe { destination.put(offset, bytes) },
            None => self.0.stream.deliver(offset, bytes),
        }
    }

    /// Says how the command ended. If it failed, or used a buffer that an earlier failure spoiled,
    /// then reading any buffer that it writes gives the first cause.
    #[inline]
    pub fn settle(self, outcome: Result<(), Error>) {
        self.0.is_accepted.set(true);
        let outcome = self.0.note.outcome(outcome);
        if let Err(cause) = pending::spread(self.0.regions.iter().copied(), outcome) {
            match self.0.waiter {
                Some(waiter) => waiter.failure.set(Some(cause)),
                None => self.0.stream.fail(&cause, self.0.note),
            }
        }
    }

    /// Takes the command on, to be settled later. Call this once it can no longer be refused. It
    /// allocates nothing unless the command [is awaited](Self::is_awaited).
    pub fn keep(self) -> Pending {
        self.0.is_accepted.set(true);
        let stream = self.0.waiter.map_or(self.0.stream, |waiter| {
            // SAFETY: the waiter closes the inbox before its destination goes.
            waiter
                .kept
                .get_or_init(|| Arc::new(unsafe { Sequence::with_inbox(waiter.destination) }))
        });
        Pending::new(self.0.regions, stream, self.0.note.clone())
    }
}

impl fmt::Debug for Command<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Command").field(&self.work()).finish()
    }
}
