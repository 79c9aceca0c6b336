//! Small programs that loom runs through their interleavings, on the runtime's real code.
//!
//! `tests/run loom` runs them. `../README.md` says what they can and cannot see.

mod gate;
mod harness;
mod memory;
mod queue;
mod reading;
mod registry;
mod sync;

pub(crate) use harness::{atomic, spin};
