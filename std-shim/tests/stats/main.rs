//! Modes, attribution and profiles. A guard is the whole process's, so these tests are a program
//! of their own, and take turns.

mod attribution;
#[cfg(feature = "gpu")]
mod gpu;
mod later;
mod modes;
mod profiles;
#[path = "../support/skip.rs"]
mod skip;
#[cfg(feature = "std")]
mod threads;

use kernlet::{Device, Error, Simd};
use std::sync::{Mutex, MutexGuard, PoisonError};

type Outcome = Result<(), Error>;

fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The CPU with and without its queue, and the GPU if there is one.
fn devices() -> impl Iterator<Item = Device> {
    let gpu = kernlet::gpu().inspect_err(|why| skip::for_no_gpu("a test of statistics", why));
    [1, 2].map(|threads| kernlet::cpu_with(Simd::best(), threads)).into_iter().chain(gpu.ok())
}

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn bump(y: &mut [u32]) {
        y[global_id().x] += 1;
    }

    #[kernel(group = 1)]
    pub fn double(x: &[u32], y: &mut [u32]) {
        y[global_id().x] = 2 * x[global_id().x];
    }
}
