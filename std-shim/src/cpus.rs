//! This processor as a device.

use crate::{Device, Simd, checking, driver, system};
use kernlet_runtime::cpu::{self, Cpu};

/// This processor, with its widest SIMD instructions and all its cores. Every call gives the same
/// device. If `KERNLET_DEVICE` asks for the checking device, it is that.
pub fn cpu() -> Device {
    if let Some(checker) = checking::instead_of_cpu() {
        return checker;
    }
    system::install();
    cpu::shared(|| new(Simd::best(), None))
}

/// A new CPU device that uses nothing wider than `simd`, and this many threads, for tests and
/// benchmarks. It has buffers and threads of its own.
///
/// A level that the processor lacks is lowered, and without the `std` feature there is one thread:
/// [`Device::properties`] says what was granted.
pub fn cpu_with(simd: Simd, threads: usize) -> Device {
    driver::open(new(simd, Some(threads)))
}

#[cfg(feature = "std")]
fn new(simd: Simd, threads: Option<usize>) -> Cpu {
    Cpu::new(crate::desktop::Desktop::new(threads), simd)
}

#[cfg(not(feature = "std"))]
fn new(simd: Simd, _threads: Option<usize>) -> Cpu {
    Cpu::new(cpu::BareMetal, simd)
}
