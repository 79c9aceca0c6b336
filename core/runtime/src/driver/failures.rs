//! The failures of a stream that no caller has been told of.

use crate::sync::Ordering::{Acquire, Release};
use crate::sync::{Arc, AtomicBool, Lock};
use kernlet_kernel::Error;

/// The most that are kept. Equal failures count as one.
const KEPT: usize = 4;

/// Testing an empty one takes no lock.
#[derive(Default)]
pub(crate) struct Failures {
    has_any: AtomicBool,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    /// Oldest first, and behind pointers because cloning or dropping an error may use the allocator.
    errors: heapless::Vec<Arc<Error>, KEPT>,
    /// Whether one had no room. The last then stands for it, and cannot be forgotten.
    has_overflowed: bool,
}

impl Failures {
    /// Gives the oldest, and forgets it.
    #[inline]
    pub(crate) fn take(&self) -> Result<(), Error> {
        if self.has_any.load(Acquire) { self.take_oldest() } else { Ok(()) }
    }

    #[cold]
    fn take_oldest(&self) -> Result<(), Error> {
        let oldest = self.update(&mut |it| (!it.errors.is_empty()).then(|| it.errors.remove(0)));
        oldest.map_or(Ok(()), |error| Err(Error::clone(&error)))
    }

    #[cold]
    pub(crate) fn set(&self, error: &Error) {
        let error = Arc::new(error.clone());
        self.update(&mut |state| {
            let is_new = !state.errors.contains(&error);
            state.has_overflowed |= is_new && state.errors.push(error.clone()).is_err();
            None
        });
    }

    /// Forgets `error`, which a caller has been given in some other way.
    #[cold]
    pub(crate) fn forget(&self, error: &Error) {
        self.update(&mut |state| {
            let index = state.errors.iter().position(|kept| **kept == *error)?;
            (!state.has_overflowed || state.errors.len() > 1).then(|| state.errors.remove(index))
        });
    }

    fn update(
        &self,
        change: &mut dyn FnMut(&mut State) -> Option<Arc<Error>>,
    ) -> Option<Arc<Error>> {
        self.state.with(|state| {
            let removed = change(state);
            state.has_overflowed &= !state.errors.is_empty();
            self.has_any.store(!state.errors.is_empty(), Release);
            removed
        })
    }
}
