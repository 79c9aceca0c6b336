//! The runtime: devices, buffers, streams and launches.
//!
//! A [`Device`] wraps a [`driver::Driver`], and does what is the same for all of them: it checks
//! arguments, pools memory, and remembers which buffers a failure has spoiled. The [`cpu`] driver
//! is here too. What needs an operating system comes in through the trait `System`.
//!
//! Programs depend on the crate `kernlet`, which installs that system. What `kernlet` does not
//! re-export is no part of the API, and may change in any release.
//!
//! `README.md`, beside this file, gives the rules that the locks and the queue keep to.

#![no_std]
#![warn(missing_debug_implementations)]

extern crate alloc;

mod board;
pub mod cache;
pub mod cpu;
mod device;
pub mod driver;
mod logger;
mod memory;
#[cfg(all(test, feature = "loom"))]
mod models;
pub mod observe;
pub mod probe;
mod properties;
pub mod registry;
mod sync;
#[doc(hidden)]
pub mod system;
pub mod tune;

pub use board::{Board, set_board};
pub use device::{Device, Progress, Reading, Recording, Stream};
pub use logger::{Event, Logger};
pub use memory::{Buffer, Constant, MemoryReport, View, ViewMut};
pub use properties::{DeviceKind, Properties};
