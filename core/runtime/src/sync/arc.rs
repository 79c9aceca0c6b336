//! A shared pointer whose counting is not copied into every caller.
//!
//! On a microcontroller each clone or drop is a loop of 30 bytes or more, and there are hundreds.

use core::mem::ManuallyDrop;
use core::ops::Deref;
use portable_atomic_util as inner;
pub(crate) use portable_atomic_util::Weak;

/// The usual `Arc`.
pub(crate) struct Arc<T: ?Sized>(ManuallyDrop<inner::Arc<T>>);

impl<T> Arc<T> {
    pub(crate) fn new(value: T) -> Self {
        Self::of(inner::Arc::new(value))
    }
}

impl<T: ?Sized> Arc<T> {
    pub(crate) fn of(inner: inner::Arc<T>) -> Self {
        Self(ManuallyDrop::new(inner))
    }

    pub(crate) fn get_mut(this: &mut Self) -> Option<&mut T> {
        inner::Arc::get_mut(&mut this.0)
    }

    pub(crate) fn as_ptr(this: &Self) -> *const T {
        inner::Arc::as_ptr(&this.0)
    }

    pub(crate) fn ptr_eq(this: &Self, other: &Self) -> bool {
        inner::Arc::ptr_eq(&this.0, &other.0)
    }

    pub(crate) fn strong_count(this: &Self) -> usize {
        inner::Arc::strong_count(&this.0)
    }

    pub(crate) fn downgrade(this: &Self) -> Weak<T> {
        inner::Arc::downgrade(&this.0)
    }
}

impl<T: ?Sized> Clone for Arc<T> {
    #[cfg_attr(not(target_has_atomic = "64"), inline(never))]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Drop for Arc<T> {
    #[cfg_attr(not(target_has_atomic = "64"), inline(never))]
    fn drop(&mut self) {
        // SAFETY: this is its last use.
        unsafe { ManuallyDrop::drop(&mut self.0) }
    }
}

impl<T: ?Sized> Deref for Arc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Default> Default for Arc<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}
