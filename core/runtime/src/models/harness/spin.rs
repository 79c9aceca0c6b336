//! Stands in for `spin`. A `static` of either type is back at its initial value in each run.

use super::run::{self, PerRun};
use core::cell::OnceCell;
use loom::sync::Mutex;

pub(crate) struct Once<T>(PerRun<(Mutex<()>, OnceCell<T>)>);

impl<T> Once<T> {
    pub(crate) const fn new() -> Self {
        Self(PerRun::new())
    }

    /// It is empty again once the model returns. So the system goes, which ends the dispatcher.
    pub(crate) fn get(&self) -> Option<&T> {
        self.0.get(Default::default).1.get().filter(|_| !run::is_over())
    }

    pub(crate) fn call_once(&self, make: impl FnOnce() -> T) -> &T {
        let (making, value) = self.0.get(Default::default);
        value.get().unwrap_or_else(|| {
            let _making = making.lock().unwrap();
            value.get_or_init(make)
        })
    }
}

pub(crate) mod mutex {
    use super::{Mutex, PerRun};
    use core::mem::ManuallyDrop;
    pub(crate) use loom::sync::MutexGuard as SpinMutexGuard;

    pub(crate) struct SpinMutex<T> {
        initial: ManuallyDrop<T>,
        mutex: PerRun<Mutex<T>>,
    }

    // SAFETY: as for any mutex.
    unsafe impl<T: Send> Sync for SpinMutex<T> {}

    impl<T> SpinMutex<T> {
        pub(crate) const fn new(value: T) -> Self {
            Self { initial: ManuallyDrop::new(value), mutex: PerRun::new() }
        }

        fn mutex(&self) -> &Mutex<T> {
            // SAFETY: only a `static` is used in a second run. Its initial value is a constant,
            // which can be copied any number of times.
            self.mutex.get(|| Mutex::new(unsafe { core::ptr::read(&*self.initial) }))
        }

        pub(crate) fn lock(&self) -> SpinMutexGuard<'_, T> {
            self.mutex().lock().unwrap()
        }

        pub(crate) fn try_lock(&self) -> Option<SpinMutexGuard<'_, T>> {
            self.mutex().try_lock().ok()
        }

        /// Skips to the end of the caller's spinning, which loom could not search to its end.
        pub(crate) fn is_locked(&self) -> bool {
            drop(self.lock());
            false
        }
    }

    impl<T: Default> Default for SpinMutex<T> {
        fn default() -> Self {
            Self::new(T::default())
        }
    }

    impl<T> Drop for SpinMutex<T> {
        fn drop(&mut self) {
            if !self.mutex.was_made() {
                // SAFETY: it was never moved out, and this is its last use.
                unsafe { ManuallyDrop::drop(&mut self.initial) }
            }
        }
    }
}
