//! The driver, on devices opened with the features and limits that each test needs.

mod batches;
#[path = "../common/mod.rs"]
mod common;
mod indirect;
mod interop;
mod limits;
mod matrices;
mod rounding;
mod vectors;
mod views;
mod waiting;

use kernlet::interop::{Adapter, Gpu, adapters};
use kernlet::{Device, Error, FaultKind};
use std::fmt::Debug;
use std::sync::LazyLock;
use wgpu::{Features, Limits};

/// A new device on the first adapter, with whatever `lessen` leaves it.
fn open_with(lessen: impl FnOnce(&mut Features, &mut Limits)) -> Option<Device> {
    static ADAPTERS: LazyLock<Vec<Adapter>> = LazyLock::new(adapters);
    let adapter = common::gpu_or_skip(ADAPTERS.first())?;
    let (mut features, mut limits) = (adapter.features(), adapter.limits());
    lessen(&mut features, &mut limits);
    Some(adapter.open_with(features, limits).unwrap())
}

fn open() -> Option<Device> {
    open_with(|_, _| {})
}

/// A device with all that the adapter has, and one with very little. Neither, if there is no GPU.
fn large_and_small() -> impl Iterator<Item = Device> {
    let small = open_with(|features, limits| {
        (*features, *limits) = (Features::empty(), Limits::downlevel_defaults());
        limits.max_storage_buffers_per_shader_stage = 5;
        limits.max_buffer_size = 1 << 18;
        limits.max_storage_buffer_binding_size = 4096;
        limits.max_compute_workgroups_per_dimension = 8;
    });
    open().into_iter().chain(small)
}

/// The kernel and the argument of an index fault.
fn faulted_in<T: Debug>(result: Result<T, Error>) -> (&'static str, &'static str) {
    match result {
        Err(Error::Fault(f)) if f.kind == FaultKind::OutOfBounds => (f.kernel, f.subject),
        other => panic!("{other:?} is not a fault"),
    }
}

fn driver(device: &Device) -> &Gpu {
    device.driver().unwrap()
}

#[kernlet::kernels]
mod basic {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn add(amount: u32, y: &mut [u32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] += amount;
        }
    }

    #[kernel(group = 1)]
    pub fn count_groups(y: &mut [u32]) {
        y[group_id().x] += 1;
    }

    #[kernel(group = 1)]
    pub fn pick(x: &[u32], at: usize, y: &mut [u32]) {
        y[0] = x[at];
    }
}
