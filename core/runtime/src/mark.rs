//! Which buffers a failed launch has spoiled.
//!
//! Each buffer holds a [`Mark`], which is set at most once. A queued launch shares the marks of its
//! buffers through a [`Pending`]. Launches are settled in order, so a mark spreads from a launch
//! that failed to those that used its results, and never to those that came before it.
//!
//! Whatever is known at once (the buffer was overwritten, or a launch failed on the spot) gives
//! the buffer a new mark. Launches that are still queued keep the old one, which stands for the old
//! contents, so neither can disturb the other.

use kernlet_kernel::Error;
use kernlet_kernel::launch::MAX_BUFFERS;
use portable_atomic_util::Arc;
use spin::Once;

/// Why a buffer's contents cannot be trusted, if they cannot.
#[derive(Clone, Default)]
pub(crate) struct Mark(Arc<Once<Error>>);

impl Mark {
    /// The first failure that reached these contents, among the launches settled so far.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.0.get().map_or(Ok(()), |cause| Err(cause.clone()))
    }

    /// Starts afresh, for new contents.
    pub(crate) fn reset(&mut self, cause: Option<Error>) {
        let state = cause.map_or_else(Once::new, Once::initialized);
        match Arc::get_mut(&mut self.0) {
            Some(unshared) => *unshared = state,
            None => self.0 = Arc::new(state),
        }
    }
}

/// The marks of a launch's buffers, each with whether the launch writes it.
#[derive(Clone, Copy)]
pub(crate) struct Marks<'a>(pub(crate) &'a [(&'a Mark, bool)]);

/// The most marks in a launch: one for each buffer, and one for a caller that waits.
pub(crate) const MAX_MARKS: usize = MAX_BUFFERS + 1;

impl Marks<'_> {
    pub(crate) fn pending(self) -> Pending {
        let mut pending = Pending { marks: heapless::Vec::new(), written: 0 };
        pending.marks.extend(self.0.iter().map(|&(mark, _)| mark.clone()));
        for (number, &(_, written)) in self.0.iter().enumerate() {
            pending.written |= u64::from(written) << number;
        }
        pending
    }
}

/// A queued launch whose outcome is not yet known.
///
/// Its driver must [`settle`](Self::settle) these one at a time, in the order that the launches
/// ran. Dropping one settles it with [`Error::DeviceLost`], so nothing unfinished passes for good.
#[must_use = "dropping this fails the launch"]
pub struct Pending {
    marks: heapless::Vec<Mark, MAX_MARKS>,
    /// A bit for each mark whose buffer is written.
    written: u64,
}

impl Pending {
    /// Records how the launch ended. If it failed, or used a buffer that an earlier launch
    /// spoiled, then reading any buffer that it writes gives the first cause.
    pub fn settle(mut self, outcome: Result<(), Error>) {
        self.spread(outcome);
    }

    fn spread(&mut self, outcome: Result<(), Error>) {
        let written = core::mem::take(&mut self.written);
        if written == 0 {
            return;
        }
        if let Err(cause) = self.marks.iter().try_for_each(Mark::check).and(outcome) {
            for (number, mark) in self.marks.iter().enumerate() {
                if written >> number & 1 == 1 {
                    mark.0.call_once(|| cause.clone());
                }
            }
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.spread(Err(Error::DeviceLost));
    }
}
