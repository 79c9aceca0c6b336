//! The runtime: devices, buffers and launches.
//!
//! A [`Device`] wraps a [`driver::Driver`], and does what is the same for all of them: it checks
//! arguments, carries slices to and from the device, and remembers which buffers a fault has
//! spoiled. The [`cpu`] driver is here too, and asks its platform only for threads and a clock.

#![no_std]

extern crate alloc;

mod buffer;
pub mod cpu;
mod device;
pub mod driver;
mod erased;
mod mark;
mod properties;
mod shared;

pub use buffer::Buffer;
pub use device::Device;
pub use properties::{DeviceKind, Properties};
pub use shared::SharedDevice;
