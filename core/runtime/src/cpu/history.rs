//! How long recent launches took, which tells whether the next is worth sharing among threads.

use portable_atomic::{AtomicU32, Ordering::Relaxed};

/// A small table of durations. Threads update it without a lock, and launches may collide in it:
/// a wrong entry costs time once, and changes no result.
pub(super) struct History([AtomicU32; 128]);

/// The place of one kind of launch in a [`History`]. Its word holds a tag in the high half, and
/// the duration in the low half.
pub(super) struct Entry<'a> {
    word: &'a AtomicU32,
    tag: u32,
}

/// Durations count in steps of this many nanoseconds, and saturate at about a millisecond.
const STEP: u64 = 16;
const DURATION: u32 = 0xffff;

impl History {
    pub(super) fn new() -> Self {
        Self([const { AtomicU32::new(0) }; _])
    }

    /// The entry for the launches that these numbers describe.
    #[inline]
    pub(super) fn entry(&self, shape: [u32; 4], sizes: impl Iterator<Item = u32>) -> Entry<'_> {
        let mix = |hash: u32, n: u32| (hash.rotate_left(13) ^ n).wrapping_mul(0x9e37_79b1);
        let hash = sizes.fold(shape.into_iter().fold(0, mix), mix);
        // The low bit keeps the tag apart from that of an empty word.
        Entry { word: &self.0[(hash >> 25) as usize], tag: (hash >> 9 | 1) << 16 }
    }
}

impl Entry<'_> {
    /// The nanoseconds that one thread is expected to need, if such a launch has been seen.
    pub(super) fn expected(&self) -> Option<u64> {
        let word = self.word.load(Relaxed);
        (word & !DURATION == self.tag).then_some(u64::from(word & DURATION) * STEP)
    }

    /// Takes in one more launch. The estimate rises at once and falls by halves, because sharing a
    /// short launch wastes microseconds, while not sharing a long one wastes most of it.
    pub(super) fn record(&self, nanoseconds: u64) {
        let estimate = nanoseconds.max(self.expected().unwrap_or(0) / 2);
        self.word.store(self.tag | (estimate / STEP).min(DURATION.into()) as u32, Relaxed);
    }
}
