//! Runs the conformance suite with no operating system: on slices, and on the CPU device.

#![no_std]
#![no_main]

mod part;

use defmt::{error, info};
use kernlet::Simd;
use kernlet_conformance::{Target, Verdict};

board::main!(main);

fn main() -> bool {
    board::with_heap::<{ if board::IS_SMALL { 9 << 10 } else { 12 << 20 } }>(run)
}

fn run() -> bool {
    // Running this image on 64-bit Arm is what tests the NEON lanes.
    assert_eq!(Simd::Neon.is_available(), cfg!(target_arch = "aarch64"));

    if cfg!(feature = "enlarged") {
        for case in &part::CASES {
            defmt::warn!("{=str} does not fit a real micro:bit, and runs only here", case.name());
        }
    }

    let mut passed = true;
    for simd in Simd::available() {
        let name = if simd == Simd::Neon { "slices, NEON" } else { "slices, scalar" };
        passed &= run_all(name, &Target::Slices(simd));
    }
    let device = kernlet::cpu();
    // Only the last debug message is shown, and that must be the case's name.
    device.logger().redirect(Some(&|_| ()));
    passed & run_all("the CPU device", &Target::Cpu(device))
}

fn run_all(name: &str, target: &Target) -> bool {
    let (mut passed, mut failed) = (0u32, 0u32);
    for case in &part::CASES {
        // The name comes first, so that the log shows which case hung or crashed.
        defmt::debug!("running {=str} on {=str}", case.name(), name);
        if let Target::Cpu(device) = target {
            defmt::unwrap!(device.trim());
        }
        match case.run(target) {
            Verdict::Passed => {
                passed += 1;
                continue;
            }
            Verdict::Skipped(feature) => error!("{=str}: lacks {=str}", case.name(), feature),
            Verdict::Failed(why) => error!("{=str}: {=str}", case.name(), why.as_str()),
        }
        failed += 1;
    }
    info!("{=str}: {} passed, {} failed", name, passed, failed);
    passed > 0 && failed == 0
}
