//! Commands that are not finished, and how a failure spreads.
//!
//! Each buffer has a mark: the failure that has spoiled its contents, if any. Marks change only as
//! commands are settled, and commands that share a buffer are settled in order. So a failure
//! reaches the commands that used its results, and never those that came before it.

use super::{Held, MAX_REGIONS, Region, Role, Sequence};
use crate::observe::{Note, with_running};
use crate::sync::Arc;
use crate::sync::Ordering::{Relaxed, Release};
use core::fmt;
use core::task::Waker;
use kernlet_kernel::Error;

/// Updates the marks of a command's regions, and gives the first cause of its failure.
#[inline]
pub(super) fn spread<'a>(
    regions: impl Iterator<Item = Region<'a>> + Clone,
    outcome: Result<(), Error>,
) -> Result<(), Error> {
    let marks = regions.filter_map(|region| Some((&region.block()?.mark, region.role)));
    let mut inputs = marks.clone().filter(|&(_, role)| role != Role::Overwrite);
    let outcome = inputs.try_for_each(|(mark, _)| mark.check()).and(outcome);
    for (mark, role) in marks {
        if role == Role::Overwrite {
            _ = mark.take();
        }
        if let (Err(cause), Role::Update | Role::Overwrite) = (&outcome, role) {
            mark.set(cause);
        }
    }
    outcome
}

/// A command that its driver has [kept](super::Command::keep). It keeps its memory alive.
///
/// Dropping one settles it with [`Error::DeviceLost`], so nothing unfinished passes for good.
#[must_use = "dropping this fails the command"]
pub struct Pending {
    held: heapless::Vec<Held, MAX_REGIONS>,
    pub(crate) stream: Arc<Sequence>,
    /// How many commands came before it in its stream.
    position: u32,
    pub(crate) note: Note,
    is_recorded: bool,
    /// Whether the driver wakes the task that awaits it.
    is_quiet: bool,
}

impl Pending {
    pub(super) fn new(regions: &[Region<'_>], stream: &Arc<Sequence>, note: Note) -> Self {
        let (held, position) = (heapless::Vec::new(), stream.issue());
        let mut pending = Self {
            held,
            stream: stream.clone(),
            position,
            note,
            is_recorded: false,
            is_quiet: false,
        };
        pending.held.extend(regions.iter().filter_map(Region::hold));
        for held in pending.overwritten() {
            held.block.queued_overwrites.fetch_add(1, Relaxed);
        }
        pending
    }

    /// As [`Command::deliver`](super::Command::deliver).
    pub fn deliver(&self, offset: usize, bytes: &[u8]) {
        self.stream.deliver(offset, bytes);
    }

    /// As [`Command::is_timed`](super::Command::is_timed).
    pub fn is_timed(&self) -> bool {
        self.note.is_timed()
    }

    /// As [`Command::charge`](super::Command::charge).
    pub fn charge(&self, start: u64, nanoseconds: u64) {
        self.note.charge(start, nanoseconds);
    }

    /// Calls `work` as part of this command, on whatever thread: its collector is the
    /// [running](crate::observe::Collector::running) one meanwhile, as it is inside `submit`.
    ///
    /// # Errors
    /// [`Error::Busy`] if there is no operating system, and eight launches are under way already.
    pub fn running<R>(&self, work: impl FnOnce() -> R) -> Result<R, Error> {
        with_running(self.note.collector(), work)
    }

    /// As [`Command::settle`](super::Command::settle). This may wake a task, so it is best called
    /// with no lock held.
    pub fn settle(mut self, outcome: Result<(), Error>) {
        self.record(outcome);
    }

    /// Like [`settle`](Self::settle), for a driver that settles under a lock. It gives the task to
    /// wake once that is released.
    #[must_use = "the task sleeps until it is woken"]
    pub fn settle_quietly(mut self, outcome: Result<(), Error>) -> Option<Waker> {
        let stream = self.stream.clone();
        self.is_quiet = true;
        self.settle(outcome);
        stream.take_waker()
    }

    /// Its regions, in the command's order.
    pub(crate) fn regions(&self) -> impl Iterator<Item = Region<'_>> + Clone {
        self.held.iter().map(Held::region)
    }

    /// Whether every earlier command of its stream is settled.
    pub(crate) fn is_next(&self) -> bool {
        self.stream.has_settled(self.position)
    }

    /// Whether it uses a spoiled buffer, once every earlier command on its buffers is settled.
    pub(crate) fn is_spoiled(&self) -> bool {
        self.held.iter().any(|it| it.role != Role::Overwrite && it.block.mark.check().is_err())
    }

    /// The first half of settling. Dropping is the second, which tells the stream.
    pub(crate) fn record(&mut self, outcome: Result<(), Error>) {
        self.is_recorded = true;
        if let Err(cause) = spread(self.regions(), self.note.outcome(outcome)) {
            self.stream.fail(&cause, &self.note);
        }
        for held in self.overwritten() {
            held.block.queued_overwrites.fetch_sub(1, Release);
        }
    }

    fn overwritten(&self) -> impl Iterator<Item = &Held> {
        self.held.iter().filter(|held| held.role == Role::Overwrite)
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if !self.is_recorded {
            self.record(Err(Error::DeviceLost));
        }
        // Whoever sees that the command is finished also sees its memory given back.
        self.held.clear();
        self.stream.settle_one();
        if !self.is_quiet {
            self.stream.take_waker().into_iter().for_each(Waker::wake);
        }
    }
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
