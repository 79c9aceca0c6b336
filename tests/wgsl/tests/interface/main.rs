//! What `include_wgsl!` generates, and what it refuses.
//!
//! The lints here are part of the test: what the macro emits must pass them all.

#![forbid(unsafe_code)]
#![warn(clippy::pedantic, unused_qualifications)]

mod arguments;
mod refusals;
