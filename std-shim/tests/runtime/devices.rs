//! The devices that the tests run on.

use crate::kernels::double;
use crate::mock::Mock;
use kernlet::driver::{self, Cpu, Platform};
use kernlet::{Buffer, Device, Error, Progress, Simd};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub type Outcome = Result<(), Error>;

/// The CPU queue is the whole process's, and some tests hold it up. So tests that use it take turns.
pub fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It has no clock, so no launch is known to be short, and with `std` each one is queued.
struct Clockless;

// SAFETY: only `work(0)` is called, on this thread.
unsafe impl Platform for Clockless {
    fn threads(&self) -> usize {
        2
    }

    fn parallel(&self, _: usize, work: &(dyn Fn(usize) + Sync)) {
        work(0);
    }
}

pub fn queueing_cpu() -> Cpu {
    Cpu::new(Clockless, Simd::best())
}

/// A new device, and not the shared one, so that no test sees another's pool or failures.
#[cfg(feature = "gpu")]
fn gpu() -> Result<Device, Error> {
    static ADAPTERS: std::sync::OnceLock<Vec<kernlet_gpu::Adapter>> = std::sync::OnceLock::new();
    kernlet::gpu()?;
    let adapters = ADAPTERS.get_or_init(kernlet_gpu::adapters).iter();
    adapters.min_by_key(|adapter| adapter.properties().kind).expect("one has opened").open()
}

#[cfg(not(feature = "gpu"))]
fn gpu() -> Result<Device, Error> {
    kernlet::gpu()
}

/// A new device of each kind that runs native code.
fn native() -> [Device; 4] {
    let cpu = |threads| kernlet::cpu_with(Simd::best(), threads);
    [cpu(1), cpu(3), driver::open(queueing_cpu()), driver::open(Mock::default())]
}

pub fn all() -> impl Iterator<Item = Device> {
    native().into_iter().chain(gpu().ok())
}

pub fn on_these(
    devices: impl IntoIterator<Item = Device>,
    test: impl Fn(&Device) -> Outcome,
) -> Outcome {
    let _alone = alone();
    devices.into_iter().try_for_each(|device| {
        // The harness shows this if the test fails.
        println!("on {device}");
        test(&device)
    })
}

pub fn on_each(test: impl Fn(&Device) -> Outcome) -> Outcome {
    on_these(all(), test)
}

pub fn on_each_native(test: impl Fn(&Device) -> Outcome) -> Outcome {
    on_these(native(), test)
}

/// Tries again for as long as the device is busy, which it never is with `std`.
pub fn patiently<T>(mut attempt: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
    loop {
        match attempt() {
            Err(Error::Busy) if !crate::HOSTED => std::thread::yield_now(),
            outcome => return outcome,
        }
    }
}

/// Polls until the stream is idle or gives a failure.
pub fn poll_to_the_end(device: &Device) -> Outcome {
    while device.poll()? == Progress::Working {
        std::thread::yield_now();
    }
    Ok(())
}

/// Launches a kernel that writes one element too many to `y`.
pub fn overrun(device: &Device, y: &mut Buffer<u32>) -> Outcome {
    let x = device.zeros(y.len() + 1)?;
    double(&x, y).launch(device, x.len())
}

/// Whether this is the fault that [`overrun`] makes.
pub fn overran<T>(outcome: Result<T, Error>) -> bool {
    matches!(outcome, Err(Error::Fault(fault)) if (fault.kernel, fault.subject) == ("double", "y"))
}

#[test]
fn a_gpu_opens_if_one_is_required() {
    if let Err(why) = gpu() {
        crate::skip::for_no_gpu("every runtime test", &why);
    }
}
