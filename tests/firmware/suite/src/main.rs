//! Runs the conformance suite with no operating system: on slices, and on the CPU device.

#![no_std]
#![no_main]

use defmt::{error, info};
use kernlet::Simd;
use kernlet_conformance::{Target, Verdict, cases};

board::main!(main);

fn main() -> bool {
    board::with_heap::<{ 12 << 20 }>(run)
}

fn run() -> bool {
    // Running this image on 64-bit Arm is what tests the NEON lanes.
    assert_eq!(Simd::Neon.is_available(), cfg!(target_arch = "aarch64"));

    let mut passed = true;
    for simd in Simd::available() {
        info!("target: slices, {}", defmt::Display2Format(&simd));
        passed &= run_all(&Target::Slices(simd));
    }
    info!("target: the CPU device");
    passed & run_all(&Target::Cpu(kernlet::cpu()))
}

fn run_all(target: &Target) -> bool {
    let (mut passed, mut failed) = (0u32, 0u32);
    for case in cases() {
        // The name comes first, so that the log shows which case hung or crashed.
        defmt::debug!("running {=str}", case.name());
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
    info!("{} passed, {} failed", passed, failed);
    passed > 0 && failed == 0
}
