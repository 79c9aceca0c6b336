//! Numbers that many units may update at once.

use super::{Integer, Number, in_kernels};
use core::marker::PhantomData;

/// A `u32`, `i32` or `f32` that many units may update at once, in a `&mut [Atomic<T>]` argument or
/// in [`shared`](super::shared) memory. Each operation is relaxed: it orders no other access.
#[derive(Debug)]
pub struct Atomic<T>(PhantomData<T>);

impl<T: Number> Atomic<T> {
    in_kernels! {
        /// Reads the value.
        fn load(&self) -> T;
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
