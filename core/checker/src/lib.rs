//! The interpreter behind the checking device.
//!
//! **This crate is internal to Kernlet: depend on `kernlet` instead.** That exports the options and
//! the reports as `kernlet::check`. Nothing else here is part of the API.
//!
//! The compiler writes a kernel's `code` before any optimisation, so that each access is still
//! there, with its line. The machine runs one group after another, and all of a group's units in
//! step. Beside each element it keeps who last used it, and between which barriers, so a race is
//! found whether or not this order of units happens to give a wrong result.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

#[cfg(feature = "run")]
mod checks;
#[doc(hidden)]
pub mod code;
#[cfg(feature = "run")]
mod compare;
#[cfg(feature = "run")]
mod launch;
#[cfg(feature = "run")]
mod machine;
#[cfg(feature = "run")]
mod report;

#[cfg(feature = "run")]
#[doc(hidden)]
pub use launch::{Argument, Launch, Stop};
#[cfg(feature = "run")]
pub use {
    checks::Checks,
    report::{Access, Bug, Element, Report, Step, Unit, Witness},
};
