//! A shared place for an error.

use super::Ordering::{Acquire, Release};
use super::{Arc, AtomicBool, Lock};
use kernlet_kernel::Error;

/// Behind a pointer because cloning or dropping an error may use the allocator.
type Kept = Option<Arc<Error>>;

/// The first failure that reached something, if any has. Testing an empty one takes no lock.
#[derive(Default)]
pub(crate) struct Cause {
    is_set: AtomicBool,
    error: Lock<Kept>,
}

impl Cause {
    #[cfg_attr(target_has_atomic = "64", inline)]
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.is_set.load(Acquire) { self.update(&mut |error| error.clone()) } else { Ok(()) }
    }

    /// Gives the error, and forgets it.
    #[cfg_attr(target_has_atomic = "64", inline)]
    pub(crate) fn take(&self) -> Result<(), Error> {
        if self.is_set.load(Acquire) { self.update(&mut Option::take) } else { Ok(()) }
    }

    /// Keeps `error`, unless there is an earlier one.
    pub(crate) fn set(&self, error: &Error) {
        let mut error = Some(Arc::new(error.clone()));
        _ = self.update(&mut |first| {
            *first = first.take().or_else(|| error.take());
            None
        });
    }

    #[cold]
    fn update(&self, change: &mut dyn FnMut(&mut Kept) -> Kept) -> Result<(), Error> {
        let given = self.error.with(|error| {
            let given = change(error);
            self.is_set.store(error.is_some(), Release);
            given
        });
        given.map_or(Ok(()), |error| Err(Error::clone(&error)))
    }
}
