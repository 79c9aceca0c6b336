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
            // What is left behind must be worth taking too.
            end = if size > left / 2 { region.end } else { self.row_end(start, start + size) };
            (left > 0).then_some(end)
        });
        Some(start.ok()?..end)
    }

    /// Moves `end` back to the end of a row, if `start..end` is as long as one.
    fn row_end(&self, start: u32, end: u32) -> u32 {
        if end - start >= self.row { end - end % self.row } else { end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    /// The chunks that threads get, if they take one each in turn.
    fn in_turns(groups: Range<u32>, row: u32, least: u32, threads: usize) -> Vec<Range<u32>> {
        let mut chunks = Chunks::new(row, least);
        chunks.fill(groups, threads);
        let mut takers: Vec<_> = (0..threads).map(|thread| chunks.take(thread)).collect();
        (0..threads).cycle().map_while(|thread| takers[thread].next()).collect()
    }

    #[test]
    fn every_group_is_taken_once() {
        for groups in [0..1, 0..2, 3..7, 0..1000, 65..4096, 0..u32::MAX, u32::MAX - 5..u32::MAX] {
            for (row, least) in [(1, 1), (7, 1), (64, 9), (u32::MAX, 1), (3, u32::MAX)] {
                for threads in [1, 2, 3, 64, 100] {
                    let mut taken = in_turns(groups.clone(), row, least, threads);
                    taken.sort_by_key(|chunk| chunk.start);
                    let follows = |end, chunk: &Range<u32>| {
                        (chunk.start == end && chunk.end > end).then_some(chunk.end)
                    };
                    assert_eq!(taken.iter().try_fold(groups.start, follows), Some(groups.end));
                }
            }
        }
    }

    #[test]
    fn chunks_are_whole_rows_and_then_shrink() {
        let taken = in_turns(0..30 * 33, 30, 1, 2);
        assert_eq!(taken[..2], [0..120, 480..600]);
        assert!(taken.iter().all(|chunk| chunk.len() < 30 || chunk.end % 30 == 0));
        assert!(taken.len() < 50 && taken.last().unwrap().len() == 1);
    }
}
