//! State that lasts for one run of a model, even in a `static`.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};

static NUMBER: AtomicUsize = AtomicUsize::new(0);
static IS_OVER: AtomicBool = AtomicBool::new(false);

pub(super) fn begin() {
    NUMBER.fetch_add(1, Relaxed);
    IS_OVER.store(false, Relaxed);
}

pub(super) fn end() {
    IS_OVER.store(true, Relaxed);
}

pub(super) fn number() -> usize {
    NUMBER.load(Relaxed)
}

/// Whether the model has returned, and only the threads that the runtime started are left.
pub(super) fn is_over() -> bool {
    IS_OVER.load(Relaxed)
}

/// A value that is made afresh at its first use in each run. Loom's own types need this: they have
/// no `const` constructors, and mean nothing outside the run that made them.
pub(super) struct PerRun<T>(UnsafeCell<Option<(usize, T)>>);

// SAFETY: one model runs at a time, and all its threads take turns on one real thread.
unsafe impl<T> Sync for PerRun<T> {}
// SAFETY: as for `Sync`.
unsafe impl<T> Send for PerRun<T> {}

impl<T> PerRun<T> {
    pub(super) const fn new() -> Self {
        Self(UnsafeCell::new(None))
    }

    /// `make` must not let another thread run.
    pub(super) fn get(&self, make: impl FnOnce() -> T) -> &T {
        // SAFETY: a value is replaced only once its run, and so every borrow of it, has ended.
        unsafe {
            if (*self.0.get()).as_ref().is_none_or(|(run, _)| *run != number()) {
                *self.0.get() = Some((number(), make()));
            }
            &(*self.0.get()).as_ref().unwrap().1
        }
    }

    pub(super) fn was_made(&mut self) -> bool {
        self.0.get_mut().is_some()
    }
}
