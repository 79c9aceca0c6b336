//! Tests the `no_std` runtime.

#![no_std]
#![no_main]

extern crate alloc;

mod kernels;
mod measuring;
mod memory;
mod observing;
mod work;

use kernlet::{Device, Error, Simd};

type Outcome = Result<(), Error>;
type Check = (&'static str, fn(&Device) -> Outcome);

macro_rules! checks {
    ($($check:path),* $(,)?) => { &[$((stringify!($check), $check)),*] };
}

const CHECKS: &[Check] = checks![
    work::no_compare_and_swap,
    work::group_larger_than_the_core_count,
    work::registry,
    work::queue_keeps_order,
    work::faults_spoil_their_outputs,
    work::exclusive_use,
    work::recordings,
    memory::peak_is_a_sufficient_budget,
    memory::pool_reuses_and_returns,
    memory::full_heap_is_an_error,
    observing::attribution,
    observing::profile_counts_and_times,
    observing::dry_run_skips,
    measuring::nothing_without_a_clock,
    measuring::probes,
    measuring::cache_and_bundles,
    measuring::tuning,
    measuring::tuning_in_dry_runs,
];

/// What the micro:bit can spare. The runtime needs more on a 64-bit processor.
const HEAP: usize = if cfg!(target_pointer_width = "64") { 64 << 10 } else { 6 << 10 };

board::main!(main);

fn main() -> bool {
    board::with_heap::<HEAP>(run)
}

fn run() -> bool {
    let mut failed = 0;
    for (name, check) in CHECKS {
        defmt::debug!("running {=str}", name);
        kernlet::set_board(Some(&board::Clock));
        if let Err(error) = check(&new_device()) {
            defmt::error!("{=str}: {}", name, error);
            failed += 1;
        }
    }
    defmt::info!("{} passed, {} failed", CHECKS.len() - failed, failed);
    failed == 0
}

/// A device with nothing on it, whose events stay out of the log.
fn new_device() -> Device {
    let device = kernlet::cpu_with(Simd::best(), 1);
    device.logger().redirect(Some(&|_| ()));
    device
}
