//! SIMD lanes, for emitted code: a thin layer over `core::arch`.
//!
//! A kernel's native code is generic over [`Lanes`]. Each SIMD level implements that for one
//! register, [`One`] for a scalar, and [`Pair`] doubles any of them, which is how a batch comes to
//! be several registers wide. A value of such a type proves that the processor has the level.
//!
//! Signed integers are kept in the unsigned vectors, and narrow types in 32-bit lanes.

#![allow(
    missing_docs,
    clippy::wrong_self_convention,
    reason = "operations are named as in the compiler's IR"
)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod batch;
mod clusters;
mod combine;
mod divide;
mod dsp;
mod entry;
mod fields;
mod linear;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
mod ops;
mod pair;
mod register;
mod scalar;
mod serial;
mod streaming;
#[cfg(test)]
mod tests;
mod view;

pub use batch::{Casualties, Mask, all_or_none, past_edge};
pub use combine::*;
pub use core::hint::{black_box, cold_path};
pub use divide::Divisor;
pub use dsp::{DSP, Sum, spread};
pub use entry::{Body, NO_FAULT, WIDEST_WITH_QUADS, entry, rows, widest};
pub use linear::Linear;
pub use ops::Lanes;
pub use pair::Pair;
pub use register::{Bits, Register, Vector};
pub use scalar::One;
pub use serial::{Cursor, keep_rolled, opaque, spend};
pub use streaming::Streaming;
pub use view::{Local, View};
