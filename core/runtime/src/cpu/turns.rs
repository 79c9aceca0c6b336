//! The order in which commands get at one block.

use crate::driver::{MAX_REGIONS, Region};
use crate::sync::AtomicU32;
use crate::sync::Ordering::{Acquire, Relaxed, Release};

/// A fair reader-writer lock in the form of counters, which wrap. A command that writes waits for
/// every earlier command, and one that reads waits for the earlier writers.
#[derive(Default)]
pub(crate) struct Turns {
    all: Count,
    writers: Count,
}

#[derive(Default)]
struct Count {
    /// Changed only under the queue's lock.
    started: AtomicU32,
    finished: AtomicU32,
}

impl Turns {
    fn awaited(&self, writes: bool) -> &Count {
        if writes { &self.all } else { &self.writers }
    }

    fn joined(&self, writes: bool) -> impl Iterator<Item = &Count> {
        [&self.all, &self.writers].into_iter().take(1 + usize::from(writes))
    }
}

/// The regions of one command, always in the same order.
pub(super) trait Regions<'a>: Iterator<Item = Region<'a>> + Clone {
    fn turns(self) -> impl Iterator<Item = (&'a Turns, bool)> {
        self.filter_map(|region| Some((&region.block()?.turns, region.is_written())))
    }
}

impl<'a, I: Iterator<Item = Region<'a>> + Clone> Regions<'a> for I {}

/// Whether a command that joined now could start at once. The queue must be locked.
#[inline]
pub(super) fn are_free<'a>(regions: impl Regions<'a>) -> bool {
    let mut counts = regions.turns().map(|(turns, writes)| turns.awaited(writes));
    counts.all(|count| count.finished.load(Acquire) == count.started.load(Relaxed))
}

/// Takes a place behind every earlier command. The queue must be locked, which puts any two
/// commands in the same order on all their blocks, so they cannot wait for each other.
#[inline]
pub(super) fn join<'a>(regions: impl Regions<'a>) {
    for count in regions.turns().flat_map(|(turns, writes)| turns.joined(writes)) {
        count.started.store(count.started.load(Relaxed).wrapping_add(1), Relaxed);
    }
}

/// Gives up the places of a command whose turn it was.
#[inline]
pub(super) fn leave<'a>(regions: impl Regions<'a>) {
    for count in regions.turns().flat_map(|(turns, writes)| turns.joined(writes)) {
        count.finished.fetch_add(1, Release);
    }
}

/// What a command that has joined is waiting for.
pub(super) struct Ticket(heapless::Vec<u32, MAX_REGIONS>);

impl Ticket {
    /// Joins. The counts are all read first, so a command that uses one block twice does not wait
    /// for itself.
    pub(super) fn take<'a>(regions: impl Regions<'a>) -> Self {
        let counts = regions.clone().turns().map(|(turns, writes)| turns.awaited(writes));
        let ticket = Self(counts.map(|count| count.started.load(Relaxed)).collect());
        join(regions);
        ticket
    }

    pub(super) fn is_due<'a>(&self, regions: impl Regions<'a>) -> bool {
        let counts = regions.turns().map(|(turns, writes)| turns.awaited(writes));
        counts.zip(&self.0).all(|(count, &ahead)| count.finished.load(Acquire) == ahead)
    }
}
