//! What threads and interrupts share state through.

mod cause;
mod chain;
mod lock;
mod signal;

pub(crate) use cause::Cause;
pub(crate) use chain::{Chain, Link};
pub(crate) use lock::Lock;
pub(crate) use portable_atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering, fence};
pub(crate) use portable_atomic_util::{Arc, Weak};
pub(crate) use signal::Signal;

/// Whether a counter that wraps has got as far as `point`.
pub(crate) fn has_reached(counter: u32, point: u32) -> bool {
    counter.wrapping_sub(point).cast_signed() >= 0
}
