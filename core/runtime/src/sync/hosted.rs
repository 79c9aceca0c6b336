//! State that only threads need.

use kernlet_kernel::descriptor::THREADED;

/// A value on targets that can have threads. On the others it is nothing, so that firmware has no
/// memory for it, and no code to make it or drop it.
#[derive(Clone)]
pub(crate) struct Hosted<T>([T; THREADED as usize]);

impl<T> Hosted<T> {
    #[inline]
    pub(crate) fn new(mut make: impl FnMut() -> T) -> Self {
        Self(core::array::from_fn(|_| make()))
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        self.0.first()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> Option<&mut T> {
        self.0.first_mut()
    }
}

impl<T: Default> Default for Hosted<T> {
    fn default() -> Self {
        Self::new(T::default)
    }
}
