//! The order in which commands get at one block.

use crate::driver::{MAX_REGIONS, Region};
use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{Arc, AtomicU32};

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

    #[inline]
    fn each_joined(&self, writes: bool, change: impl Fn(&Count)) {
        change(&self.all);
        if writes {
            change(&self.writers);
        }
    }
}

impl Count {
    #[inline]
    fn start(&self) {
        self.started.store(self.started.load(Relaxed).wrapping_add(1), Relaxed);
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
    regions.turns().for_each(|(turns, writes)| turns.each_joined(writes, Count::start));
}

/// Like [`are_free`] and then [`join`], for one region of a command that has joined at the `earlier`
/// ones. Those do not count as being in its way. It gives what to call with the queue locked.
pub(super) fn joiner<'a>(region: Region<'a>, earlier: &[Region<'a>]) -> impl Fn() -> bool {
    let (block, writes) = (region.block(), region.is_written());
    let is_awaited = |other: &&Region<'_>| {
        other.block().map(Arc::as_ptr) == block.map(Arc::as_ptr) && (writes || other.is_written())
    };
    let own = earlier.iter().filter(is_awaited).count() as u32;
    move || {
        let Some(block) = block else { return true };
        let Count { started, finished } = block.turns.awaited(writes);
        let is_free = started.load(Relaxed).wrapping_sub(finished.load(Acquire)) == own;
        if is_free {
            block.turns.each_joined(writes, Count::start);
        }
        is_free
    }
}

/// Gives up the places of a command whose turn it was.
#[inline]
pub(super) fn leave<'a>(regions: impl Regions<'a>) {
    for (turns, writes) in regions.turns() {
        turns.each_joined(writes, |count| _ = count.finished.fetch_add(1, Release));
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
