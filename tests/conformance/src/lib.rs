//! One suite of cases that every way of running a kernel must pass.
//!
//! A case runs kernels on a [`Target`] and compares the results with the same computation in plain
//! Rust. The crate needs a heap but no operating system, so that the firmware runs it too.

#![no_std]

extern crate alloc;

#[macro_use]
pub mod harness;

mod algebra;
mod atomics;
mod barriers;
mod collectives;
mod counters;
mod faults;
mod fields;
mod floats;
mod flow;
mod grids;
mod indexing;
mod integers;
mod items;
mod launches;
mod math;
mod matrices;
mod reduced;
mod regions;
mod structs;
mod sums;
mod syntax;
mod windows;

pub use harness::{Case, Target, Verdict};

/// The cases of each module. Firmware picks from them at build time, and links only those.
pub const MODULES: &[&[Case]] = &[
    algebra::CASES,
    atomics::CASES,
    barriers::CASES,
    collectives::CASES,
    counters::CASES,
    faults::CASES,
    fields::CASES,
    floats::CASES,
    flow::CASES,
    grids::CASES,
    indexing::CASES,
    integers::CASES,
    items::CASES,
    launches::CASES,
    math::CASES,
    matrices::CASES,
    reduced::CASES,
    regions::CASES,
    structs::CASES,
    sums::CASES,
    syntax::CASES,
    windows::CASES,
];

/// Every case.
pub fn cases() -> impl Iterator<Item = &'static Case> {
    MODULES.iter().copied().flatten()
}
