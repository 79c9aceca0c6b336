//! The failures of a stream that no caller has been told of.

use crate::sync::Ordering::{Acquire, Release};
use crate::sync::{Arc, AtomicBool, Lock, move_to_end};
use kernlet_kernel::Error;

/// The most that are kept. Equal failures count as one.
const KEPT: usize = 4;

/// Testing an empty one takes no lock.
#[derive(Default)]
pub(crate) struct Failures {
    has_any: AtomicBool,
    state: Lock<State>,
}

#[derive(Clone, Default)]
struct State {
    /// Oldest first, and behind pointers because cloning or dropping an error may use the allocator.
    errors: heapless::Vec<Arc<Error>, KEPT>,
    /// Whether one had no room. The last then stands for it, and cannot be forgotten.
    has_overflowed: bool,
    changes: u32,
}

impl State {
    fn remove(&mut self, index: usize) -> Option<Arc<Error>> {
        move_to_end(&mut self.errors, index);
        self.errors.pop()
    }

    fn position(&self, error: &Error) -> Option<usize> {
        self.errors.iter().position(|kept| **kept == *error)
    }
}

impl Failures {
    /// Gives the oldest, and forgets it.
    #[cfg_attr(target_has_atomic = "64", inline)]
    pub(crate) fn take(&self) -> Result<(), Error> {
        if self.has_any.load(Acquire) { self.take_oldest() } else { Ok(()) }
    }

    #[cold]
    fn take_oldest(&self) -> Result<(), Error> {
        let oldest = self.update(&|state| state.remove(0));
        oldest.map_or(Ok(()), |error| Err(Error::clone(&error)))
    }

    #[cold]
    pub(crate) fn set(&self, error: &Error) {
        let error = Arc::new(error.clone());
        self.update(&|state| {
            let is_new = state.position(&error).is_none();
            state.has_overflowed |= is_new && state.errors.push(error.clone()).is_err();
            None
        });
    }

    /// Forgets `error`, which a caller has been given in some other way.
    #[cold]
    pub(crate) fn forget(&self, error: &Error) {
        self.update(&|state| {
            let index = state.position(error)?;
            (!state.has_overflowed || state.errors.len() > 1).then(|| state.remove(index))?
        });
    }

    /// `change` works on a copy, outside the lock, because comparing errors compares their text.
    fn update(&self, change: &dyn Fn(&mut State) -> Option<Arc<Error>>) -> Option<Arc<Error>> {
        loop {
            let mut copy = self.state.with(|state| state.clone());
            let (seen, removed) = (copy.changes, change(&mut copy));
            copy.has_overflowed &= !copy.errors.is_empty();
            copy.changes = seen.wrapping_add(1);
            let replaced = self.state.with(|state| {
                (state.changes == seen).then(|| {
                    self.has_any.store(!copy.errors.is_empty(), Release);
                    core::mem::swap(state, &mut copy);
                })
            });
            if replaced.is_some() {
                return removed;
            }
        }
    }
}
