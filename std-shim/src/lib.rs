//! Write a compute kernel once; run it on microcontrollers, CPU lanes and GPUs.
//!
//! [`best`], [`cpu`], [`gpu`] and [`devices`] give a [`Device`], which makes [`Buffer`]s and runs
//! launches. With no device at all, [`Call::run`] runs a kernel on slices.
//!
//! The features `std` (threads, and `KERNLET_DEVICE`) and `gpu` are on by default. Without them the
//! crate needs only a heap, and its one device is the CPU, on the calling thread.

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "gpu")]
mod background;
pub mod cache;
mod choice;
mod cpus;
#[cfg(feature = "std")]
mod desktop;
pub mod driver;
mod gpus;
#[cfg(feature = "gpu")]
pub mod interop;
mod needs;
#[cfg(feature = "std")]
mod pool;
pub mod registry;
pub mod stats;
mod system;
pub mod tune;

pub use choice::{Choice, best, best_with, choose, choose_with, devices};
pub use cpus::{cpu, cpu_with};
pub use gpus::{gpu, gpu_async};
pub use kernlet_kernel::*;
pub use kernlet_runtime::probe;
pub use kernlet_runtime::{
    Board, Buffer, Constant, Device, DeviceKind, Event, Logger, MemoryReport, Progress, Properties,
    Reading, Recording, Stream, View, ViewMut, set_board,
};
pub use needs::Needs;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tuning.md")]
struct Tuning;

#[cfg(doctest)]
#[doc = include_str!("../../docs/probes.md")]
struct Probes;

#[cfg(doctest)]
#[doc = include_str!("../../docs/firmware.md")]
struct Firmware;
