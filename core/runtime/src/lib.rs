//! The runtime: devices, buffers, streams and launches.
//!
//! A [`Device`] wraps a [`driver::Driver`], and does what is the same for all of them: it checks
//! arguments, pools memory, and remembers which buffers a failure has spoiled. The [`cpu`] driver
//! is here too. What needs an operating system comes in through [`system::System`].
//!
//! `README.md`, beside this file, gives the rules that the locks and the queue keep to.

#![no_std]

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
pub mod system;
pub mod tune;

pub use board::{Board, set_board};
pub use device::{Device, Progress, Reading, Recording, Stream};
pub use logger::{Event, Logger};
pub use memory::{Buffer, Constant, MemoryReport, View, ViewMut};
pub use properties::{DeviceKind, Properties};
