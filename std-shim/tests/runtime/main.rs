//! Devices and buffers, apart from the compiler.

mod buffers;
mod faults;
mod queued;
#[path = "../support/mod.rs"]
mod support;
#[cfg(feature = "std")]
mod threads;

use kernlet::{Device, Simd};

/// A new device of each sort: on one thread, on several, and behind a queue.
fn devices() -> [Device; 3] {
    let cpu = |threads| kernlet::cpu_with(Simd::best(), threads);
    [cpu(1), cpu(3), Device::new(queued::Queued::default())]
}
