//! How far a stream has got.

use super::failures::Failures;
use crate::memory::Block;
use crate::observe::Note;
use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{Arc, AtomicU32, Lock, SpinMutex, has_reached};
use crate::system;
use core::fmt;
use core::ptr::NonNull;
use core::task::Waker;
use kernlet_kernel::Error;

/// The completion sequence of one stream. It counts the commands that drivers have kept: one that
/// is settled at once is finished before anybody can ask.
#[derive(Default)]
pub(crate) struct Sequence {
    issued: AtomicU32,
    settled: AtomicU32,
    /// What no caller has been told of.
    pub(crate) failure: Failures,
    /// How many threads are waiting on it, and will run its CPU work themselves.
    pub(crate) attendants: AtomicU32,
    /// Present if the stream is for one command, whose caller waits for it.
    inbox: Option<Inbox>,
    /// A stream that is told of this one's failures, though it does not wait for its commands.
    origin: Option<Arc<Sequence>>,
}

#[derive(Default)]
struct Inbox {
    /// Held during a copy, so it does not mask interrupts.
    destination: SpinMutex<Option<Destination>>,
    waker: Lock<Option<Waker>>,
}

/// Where the bytes of a read go.
#[derive(Clone, Copy)]
pub(crate) struct Destination(pub(crate) NonNull<[u8]>);

// SAFETY: it is only written through by `put`, whose caller vouches for it.
unsafe impl Send for Destination {}

impl Destination {
    /// # Safety
    /// The destination must be valid for writes, and nothing else may be using it.
    pub(super) unsafe fn put(mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: the caller vouches for it.
        unsafe { self.0.as_mut()[offset..][..bytes.len()].copy_from_slice(bytes) }
    }
}

impl Sequence {
    /// # Safety
    /// `destination` must be valid for writes, and otherwise unused, until the inbox is closed.
    pub(crate) unsafe fn with_inbox(destination: Option<Destination>) -> Self {
        let inbox = Inbox { destination: SpinMutex::new(destination), ..Inbox::default() };
        Self { inbox: Some(inbox), ..Self::default() }
    }

    /// A stream whose failures are reported by `origin`.
    pub(crate) fn beside(origin: &Arc<Self>) -> Self {
        Self { origin: Some(origin.clone()), ..Self::default() }
    }

    /// Keeps a command's failure for `sync` and `poll`. A dry run has not failed by skipping work.
    pub(super) fn fail(&self, cause: &Error, note: &Note) {
        if !(note.is_dry() && matches!(cause, Error::Skipped { .. })) || self.inbox.is_some() {
            self.origin.as_deref().unwrap_or(self).failure.set(cause);
        }
    }

    /// Once this returns, nothing more is written to the destination.
    pub(crate) fn close_inbox(&self) {
        self.inbox.iter().for_each(|inbox| *inbox.destination.lock() = None);
    }

    pub(super) fn deliver(&self, offset: usize, bytes: &[u8]) {
        // A thread waits for another's delivery. An interrupt can only have met the closing.
        let open = self.inbox.as_ref().and_then(|inbox| match system::get() {
            Some(_) => Some(inbox.destination.lock()),
            None => inbox.destination.try_lock(),
        });
        if let Some(Some(destination)) = open.as_deref() {
            // SAFETY: the inbox is open, and the lock keeps it so.
            unsafe { destination.put(offset, bytes) }
        }
    }

    /// Has `waker` woken when the next command is settled.
    pub(crate) fn register(&self, waker: &Waker) {
        let waker = waker.clone();
        drop(self.inbox.as_ref().map(|inbox| inbox.waker.with(|kept| kept.replace(waker))));
    }

    /// Counts a new command, and gives how many came before it. A thread whose [`Fence`] takes the
    /// command in also sees what its driver did first, such as counting it as a job.
    pub(super) fn issue(&self) -> u32 {
        self.issued.fetch_add(1, Release)
    }

    pub(super) fn settle_one(&self) {
        self.settled.fetch_add(1, Release);
    }

    pub(super) fn take_waker(&self) -> Option<Waker> {
        self.inbox.as_ref()?.waker.with(Option::take)
    }

    pub(super) fn has_settled(&self, count: u32) -> bool {
        has_reached(self.settled.load(Acquire), count)
    }

    /// How many commands are unfinished.
    #[inline]
    pub(crate) fn unsettled(&self) -> u32 {
        let settled = self.settled.load(Acquire);
        self.issued.load(Relaxed).wrapping_sub(settled)
    }
}

/// What a caller of [`Driver::wait`](super::Driver::wait) is waiting for.
pub struct Fence<'a> {
    /// The caller's stream.
    pub(crate) stream: &'a Arc<Sequence>,
    goal: Goal<'a>,
}

enum Goal<'a> {
    Settled(u32),
    Released(&'a Arc<Block>),
    Freed(&'a Arc<()>),
    Everything,
}

impl<'a> Fence<'a> {
    /// The stream's commands so far.
    pub(crate) fn after(stream: &'a Arc<Sequence>) -> Self {
        Self { stream, goal: Goal::Settled(stream.issued.load(Acquire)) }
    }

    /// The commands that use a block which nothing else has.
    pub(crate) fn releasing(stream: &'a Arc<Sequence>, block: &'a Arc<Block>) -> Self {
        Self { stream, goal: Goal::Released(block) }
    }

    /// The commands that use the blocks which have the other clones of `strays`.
    pub(crate) fn freeing(stream: &'a Arc<Sequence>, strays: &'a Arc<()>) -> Self {
        Self { stream, goal: Goal::Freed(strays) }
    }

    /// Every stream's commands. The caller sees to it that no more arrive.
    pub(crate) fn everything(stream: &'a Arc<Sequence>) -> Self {
        Self { stream, goal: Goal::Everything }
    }

    /// Whether enough commands are settled. For a caller that wants them all, this is never true.
    pub fn is_reached(&self) -> bool {
        match self.goal {
            Goal::Settled(count) => self.stream.has_settled(count),
            Goal::Released(block) => Arc::strong_count(block) == 1,
            Goal::Freed(strays) => Arc::strong_count(strays) == 1,
            Goal::Everything => false,
        }
    }
}

impl fmt::Debug for Fence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fence").finish_non_exhaustive()
    }
}
