//! The runtime's one kind of lock.

use super::{SpinMutex, SpinMutexGuard};
use crate::system;
use kernlet_kernel::descriptor::THREADED;

/// A spin mutex that is held for a few instructions: never across user code, a driver, a kernel or
/// the allocator. On bare metal interrupts are masked meanwhile, so one never finds it taken by the
/// code that it preempted.
#[derive(Default)]
pub(crate) struct Lock<T>(SpinMutex<T>);

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(SpinMutex::new(value))
    }

    /// Whatever `work` replaces and must free, it returns, to be dropped outside the lock.
    #[inline]
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        work(&mut self.hold().guard)
    }

    #[cfg_attr(target_has_atomic = "64", inline)]
    #[cfg_attr(not(target_has_atomic = "64"), inline(never))]
    fn hold(&self) -> Held<'_, T> {
        let _masked = system::get().is_none().then(Masked::new);
        let guard = match THREADED {
            true => self.0.try_lock().unwrap_or_else(|| self.contend()),
            false => self.0.lock(),
        };
        Held { guard, _masked }
    }

    #[cold]
    fn contend(&self) -> SpinMutexGuard<'_, T> {
        loop {
            for _ in 0..64 {
                if let Some(guard) = (!self.0.is_locked()).then(|| self.0.try_lock()).flatten() {
                    return guard;
                }
                core::hint::spin_loop();
            }
            // The holder has lost its core.
            if let Some(system) = system::get() {
                system.yield_now();
            }
        }
    }
}

/// The fields are dropped in this order.
struct Held<'a, T> {
    guard: SpinMutexGuard<'a, T>,
    _masked: Option<Masked>,
}

/// Interrupts are masked while this lives.
struct Masked(critical_section::RestoreState);

impl Masked {
    fn new() -> Self {
        // SAFETY: the only `Masked` is a temporary of `Lock::with`, so they are released in order.
        Self(unsafe { critical_section::acquire() })
    }
}

impl Drop for Masked {
    #[inline(never)]
    fn drop(&mut self) {
        // SAFETY: this pairs with the `acquire` that gave the state.
        unsafe { critical_section::release(self.0) }
    }
}
