//! Sharing a launch's groups among threads.
//!
//! The groups are cut into one region for each thread, so that from one launch to the next a thread
//! meets the data that its cache already holds. A thread takes chunks from the front of its own
//! region, and then from the others. Chunks shrink as a region empties: the early ones are long
//! runs, which native code is fastest on, and the last are short, so that threads finish together
//! however uneven the work is.

use core::ops::Range;
use portable_atomic::{AtomicU32, Ordering::Relaxed};

/// With more threads than this, several start in each region.
const MAX_REGIONS: usize = 64;

/// The groups that no thread has taken yet.
pub(super) struct Chunks {
    regions: heapless::Vec<Region, MAX_REGIONS>,
    /// Groups in one row of the grid.
    row: u32,
    /// The fewest groups that are worth taking.
    least: u32,
}

/// Aligned so that no two share a cache line.
#[repr(align(64))]
struct Region {
    next: AtomicU32,
    end: u32,
}

impl Chunks {
    /// No groups yet. This is apart from [`fill`](Self::fill) so that the table is never moved.
    pub(super) const fn new(row: u32, least: u32) -> Self {
        Self { regions: heapless::Vec::new(), row, least }
    }

    /// Cuts `groups` into regions for this many threads.
    pub(super) fn fill(&mut self, groups: Range<u32>, threads: usize) {
        let count = threads.min(MAX_REGIONS) as u64;
        let mut start = groups.start;
        for number in 1..=count {
            let even = groups.start + (groups.len() as u64 * number / count) as u32;
            let end = if number == count { even } else { self.row_end(start, even) };
            self.regions.extend([Region { next: AtomicU32::new(start), end }]);
            start = end;
        }
    }

    /// Chunks for one thread, until there are none left for any.
    pub(super) fn take(&self, thread: usize) -> impl Iterator<Item = Range<u32>> {
        let (before, from_own) = self.regions.split_at(thread % self.regions.len());
        let regions = from_own.iter().chain(before);
        regions.flat_map(|region| core::iter::from_fn(|| self.take_from(region)))
    }

    fn take_from(&self, region: &Region) -> Option<Range<u32>> {
        let mut end = 0;
        let start = region.next.fetch_update(Relaxed, Relaxed, |start| {
            let left = region.end - start;
            let size = (left / 4).max(self.least);
            end = if size >= left { region.end } else { self.row_end(start, start + size) };
            (left > 0).then_some(end)
        });
        Some(start.ok()?..end)
    }

    /// Moves `end` back to the end of a row, if `start..end` is as long as one.
    fn row_end(&self, start: u32, end: u32) -> u32 {
        if end - start >= self.row { end - end % self.row } else { end }
    }
}
