//! What a new kind of device, or a new platform for the CPU, implements.
//!
//! A [`Driver`] becomes a [`Device`] through [`open`]. [`Faulty`] wraps one, to test how a program
//! copes with failures:
//!
//! ```
//! use kernlet::driver::{self, BareMetal, Cpu, Faulty, Injection, Operation};
//! use kernlet::{Error, Simd};
//!
//! let faulty = Faulty::new(Cpu::new(BareMetal, Simd::best()));
//! faulty.fail(Operation::Read, 0, Injection::Loss);
//! let device = driver::open(faulty);
//! let buffer = device.upload(&[1, 2, 3])?;
//! assert_eq!(device.read(&buffer), Err(Error::DeviceLost));
//! # Ok::<(), Error>(())
//! ```

use crate::{Device, Error, system};
use kernlet_runtime::registry::DeviceId;

pub use kernlet_runtime::cpu::{BareMetal, Cpu, Platform};
pub use kernlet_runtime::driver::{
    Command, Dispatch, Driver, Faulty, Fence, Groups, Injection, Memory, Operation, Pending,
    Region, Work, adopt, launch_with, share,
};

/// A new device, which `driver` runs. It closes when its last handle and buffer are dropped.
pub fn open(driver: impl Driver) -> Device {
    system::install();
    kernlet_runtime::driver::open(driver)
}

/// The device that the whole process knows as `id`. If there is none yet, `start` makes its driver.
///
/// # Errors
/// As for [`registry::get_or_create`](crate::registry::get_or_create).
pub fn open_shared<D: Driver>(
    id: DeviceId,
    start: impl FnOnce() -> Result<D, Error>,
) -> Result<Device, Error> {
    system::install();
    kernlet_runtime::driver::open_shared(id, start)
}
