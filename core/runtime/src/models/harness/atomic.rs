//! Stands in for `portable_atomic`: loom's atomics, with `const` constructors.

#![allow(dead_code, reason = "the runtime can take up any of these without a change here")]

use super::run::PerRun;
use alloc::vec::Vec;
use core::cell::RefCell;
use loom::sync::atomic::AtomicU64 as Word;
pub(crate) use loom::sync::atomic::{Ordering, fence};

/// Loom counts making an atomic as a plain write, which would race if the first thread to use one
/// made it. So they are all made, as zeros, before the model starts.
static SPARE: PerRun<RefCell<Vec<Word>>> = PerRun::new();

pub(super) fn prepare() {
    SPARE.get(|| RefCell::new((0..48).map(|_| Word::new(0)).collect()));
}

fn spare() -> Word {
    SPARE.get(RefCell::default).borrow_mut().pop().expect("`prepare` must make more atomics")
}

macro_rules! atomic {
    ($Name:ident, $T:ty, $narrow:expr) => {
        /// Its word holds the difference from the initial value.
        pub(crate) struct $Name {
            initial: u64,
            word: PerRun<Word>,
        }

        impl $Name {
            pub(crate) const fn new(value: $T) -> Self {
                Self { initial: value as u64, word: PerRun::new() }
            }

            fn encode(&self, value: $T) -> u64 {
                (value as u64).wrapping_sub(self.initial)
            }

            fn decode(&self, word: u64) -> $T {
                $narrow(word.wrapping_add(self.initial))
            }

            pub(crate) fn load(&self, order: Ordering) -> $T {
                self.decode(self.word.get(spare).load(order))
            }

            pub(crate) fn store(&self, value: $T, order: Ordering) {
                self.word.get(spare).store(self.encode(value), order);
            }

            pub(crate) fn swap(&self, value: $T, order: Ordering) -> $T {
                self.decode(self.word.get(spare).swap(self.encode(value), order))
            }

            pub(crate) fn fetch_add(&self, step: $T, order: Ordering) -> $T {
                self.decode(self.word.get(spare).fetch_add(step as u64, order))
            }

            pub(crate) fn fetch_sub(&self, step: $T, order: Ordering) -> $T {
                self.decode(self.word.get(spare).fetch_sub(step as u64, order))
            }

            pub(crate) fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                mut change: impl FnMut($T) -> Option<$T>,
            ) -> Result<$T, $T> {
                let change = |word| change(self.decode(word)).map(|new| self.encode(new));
                let old = self.word.get(spare).fetch_update(set, fetch, change);
                old.map(|word| self.decode(word)).map_err(|word| self.decode(word))
            }

            pub(crate) fn compare_exchange(
                &self,
                current: $T,
                new: $T,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$T, $T> {
                self.fetch_update(success, failure, |old| (old == current).then_some(new))
            }
        }

        impl Default for $Name {
            fn default() -> Self {
                Self::new(<$T>::default())
            }
        }
    };
}

atomic!(AtomicBool, bool, |word| word != 0);
atomic!(AtomicU8, u8, |word| word as u8);
atomic!(AtomicU32, u32, |word| word as u32);
atomic!(AtomicU64, u64, |word| word);
atomic!(AtomicUsize, usize, |word| word as usize);
