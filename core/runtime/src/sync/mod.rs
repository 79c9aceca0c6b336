//! What threads and interrupts share state through.

mod arc;
mod cause;
mod chain;
mod hosted;
mod lock;
mod signal;

// Under the models, these two names mean stand-ins that loom can see into.
#[cfg(all(test, feature = "loom"))]
use crate::models::{atomic as portable_atomic, spin};

pub(crate) use arc::{Arc, Weak};
pub(crate) use cause::Cause;
pub(crate) use chain::{Chain, Link};
pub(crate) use hosted::Hosted;
pub(crate) use lock::Lock;
pub(crate) use portable_atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering, fence};
pub(crate) use signal::Signal;
pub(crate) use spin::Once;
pub(crate) use spin::mutex::{SpinMutex, SpinMutexGuard};

/// The length of a bounded queue. The models get one that is short enough for them to fill.
pub(crate) const fn bound(length: usize) -> usize {
    if cfg!(all(test, feature = "loom")) { 2 } else { length }
}

/// Moves an item to the end of a short list, to be popped. `remove` would link `memmove`, which is
/// 1.5 KiB of flash.
pub(crate) fn move_to_end<T>(items: &mut [T], index: usize) {
    (index + 1..items.len()).for_each(|next| items.swap(next - 1, next));
}

/// Whether a counter that wraps has got as far as `point`.
pub(crate) fn has_reached(counter: u32, point: u32) -> bool {
    counter.wrapping_sub(point).cast_signed() >= 0
}
