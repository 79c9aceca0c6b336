//! Write a compute kernel once; run it on microcontrollers, CPU lanes and GPUs.
//!
//! [`best`], [`cpu`], [`gpu`] and [`devices`] give a [`Device`], which makes [`Buffer`]s and runs
//! launches. With no device at all, [`Call::run`] runs a kernel on slices.
//!
//! ```
//! #[kernlet::kernels]
//! mod kernels {
//!     use kernlet::lang::*;
//!
//!     #[kernel(group = 64)]
//!     pub fn scale(gain: f32, y: &mut [f32]) {
//!         let i = global_id().x;
//!         if i < y.len() {
//!             y[i] *= gain;
//!         }
//!     }
//! }
//!
//! fn main() -> Result<(), kernlet::Error> {
//!     let device = kernlet::best()?;
//!     let mut y = device.upload(&[1.0, 2.0, 3.0])?;
//!     kernels::scale(2.0, &mut y).launch(&device, 3)?;
//!     assert_eq!(device.read(&y)?, [2.0, 4.0, 6.0]);
//!     Ok(())
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | Write a kernel | [`macro@kernels`], [`lang`] |
//! | Repeat work cheaply, or wait for part of it | [`Recording`], [`Stream`] |
//! | Pick the fastest of several kernels | [`tune`] |
//! | Count and time launches, or do a dry run | [`stats`] |
//! | Measure a device, and keep the results | [`probe`], [`cache`] |
//! | Add a kind of device, or test with one that fails | [`driver`], [`registry`] |
//!
//! The features `std` (threads, and `KERNLET_DEVICE`), `gpu` and `ops` (the kernel library) are on
//! by default. Without the first two the crate needs only a heap, and its one device is the CPU, on
//! the calling thread. The feature `checker` adds a device that finds bugs in kernels, `wgsl` makes
//! kernels of shaders, and `flash` keeps the cache in NOR flash. `defmt` and `glam` add support for
//! those crates.

#![no_std]
#![warn(missing_debug_implementations)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "gpu")]
mod background;
pub mod cache;
mod checking;
mod choice;
mod cpus;
#[cfg(feature = "std")]
mod desktop;
pub mod driver;
mod gpus;
#[cfg(feature = "gpu")]
pub mod interop;
#[cfg(doctest)]
mod manual;
mod needs;
#[cfg(feature = "std")]
mod pool;
pub mod registry;
pub mod stats;
mod system;
pub mod tune;

#[cfg(feature = "checker")]
pub use checking::{checker, checker_with};
pub use choice::{Choice, best, best_with, choose, choose_with, devices};
pub use cpus::{cpu, cpu_with};
pub use gpus::{gpu, gpu_async};
pub use kernlet_kernel::*;
#[cfg(feature = "ops")]
pub use kernlet_ops as ops;
pub use kernlet_runtime::probe;
pub use kernlet_runtime::{
    Board, Buffer, Constant, Device, DeviceKind, Event, Logger, MemoryReport, Progress, Properties,
    Reading, Recording, Stream, View, ViewMut, set_board,
};
pub use needs::Needs;

/// What emitted code uses, which is no part of the API. Here, unlike in the kernel crate, there may
/// be an environment to ask.
#[doc(hidden)]
#[cfg(all(feature = "checker", feature = "std"))]
pub mod __private {
    pub use crate::checking::ASKED;
    pub use kernlet_kernel::__private::*;
}
