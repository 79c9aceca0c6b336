//! Numbers that many units may update at once.

use super::{Integer, Number, in_kernels};
use bytemuck::{Pod, Zeroable};

/// A `u32`, `i32` or `f32` that many units may update at once, in a slice argument or in
/// [`shared`](super::shared) memory. Each operation is relaxed: it orders no other access.
///
/// To the host it is a plain number, so that a struct with such a field can be uploaded and read
/// back. The host makes one with [`new`](Self::new) and reads it with [`load`](Self::load).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Atomic<T>(T);

// SAFETY: it is a `T` and nothing else.
unsafe impl<T: Zeroable> Zeroable for Atomic<T> {}
// SAFETY: as for `Zeroable`. Only compiled kernels update one, and they hold no Rust reference.
unsafe impl<T: Pod> Pod for Atomic<T> {}

impl<T: Number> Atomic<T> {
    /// One that holds `value`, for the host to upload.
    #[inline]
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    /// Reads the value.
    #[inline]
    pub const fn load(&self) -> T {
        self.0
    }

    in_kernels! {
        /// Writes the value.
        fn store(&self, value: T);
        /// Writes the value, and gives the old one.
        fn swap(&self, value: T) -> T;
        /// Adds, and gives the old value. Integers wrap.
        fn fetch_add(&self, value: T) -> T;
        /// Subtracts, and gives the old value. Integers wrap.
        fn fetch_sub(&self, value: T) -> T;
    }
}

impl<T: Integer> Atomic<T> {
    in_kernels! {
        /// Keeps the lesser, and gives the old value.
        fn fetch_min(&self, value: T) -> T;
        /// Keeps the greater, and gives the old value.
        fn fetch_max(&self, value: T) -> T;
        /// Applies `&`, and gives the old value.
        fn fetch_and(&self, value: T) -> T;
        /// Applies `|`, and gives the old value.
        fn fetch_or(&self, value: T) -> T;
        /// Applies `^`, and gives the old value.
        fn fetch_xor(&self, value: T) -> T;
        /// Writes `new` if the value is `current`. It gives the old value either way, so it has
        /// written if that equals `current`.
        fn compare_exchange(&self, current: T, new: T) -> T;
    }
}
