//! The driver, on devices opened with the features and limits that each test needs.

mod batches;
#[path = "../common/mod.rs"]
mod common;
mod limits;
mod rounding;
mod vectors;

use kernlet::Device;
use kernlet::interop::{Adapter, Gpu, adapters};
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
    pub fn pick(x: &[u32], at: usize, y: &mut [u32]) {
        y[0] = x[at];
    }
}
