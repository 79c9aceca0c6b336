//! One suite of cases that every way of running a kernel must pass.
//!
//! A case runs kernels on a [`Target`] and compares the results with the same computation in plain
//! Rust. The crate needs a heap but no operating system, so that the firmware runs it too.

#![no_std]

extern crate alloc;

#[macro_use]
pub mod harness;

pub use harness::{Case, Target, Verdict};

/// Every case.
pub fn cases() -> impl Iterator<Item = &'static Case> {
    let modules: &[&[Case]] = &[];
    modules.iter().copied().flatten()
}
