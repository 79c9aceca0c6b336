//! The kernel library on a GPU, beside PyTorch on CUDA. The binary reads no files, so it can be
//! copied to another machine by itself.

mod cases;
mod torch;

use cases::{CASES, Run};
use kernlet::tune::{self, Policy};
use kernlet::{Device, DeviceKind};
use kernlet_bench::report::Report;
use kernlet_bench::{Outcome, check_names};
use kernlet_conformance::{Target, Verdict};
use std::process::ExitCode;

fn main() -> ExitCode {
    kernlet_bench::main(|names, _, mut report| {
        let device = kernlet::gpu();
        let is_hardware =
            device.as_ref().is_ok_and(|it| it.properties().kind != DeviceKind::SoftwareGpu);
        if names == ["has-hardware"] {
            println!("{is_hardware}");
            return Ok(());
        }
        check_names(names, &CASES.map(|case| case.name))?;
        let device = device?;
        report.note(&device.to_string())?;
        // Each run tunes afresh, and leaves nothing in the user's cache.
        kernlet::cache::set_enabled(false);
        conform(&device, &report)?;

        if !is_hardware {
            // A software GPU's fastest variants are not a card's, but the defaults are the same.
            tune::set_policy(Policy::Off);
        }
        let chosen = CASES.iter().filter(|case| names.is_empty() || names.contains(&case.name));
        let chosen: Vec<_> = chosen.collect();
        let peer = match is_hardware {
            true => torch::times(&device.properties().name, &chosen)?,
            false => Err("there is no hardware GPU".into()),
        };
        for (nth, case) in chosen.iter().enumerate() {
            let (name, shape) = (case.name, if is_hardware { case.shape } else { case.small });
            let mut run = Run { device: &device, is_timed: is_hardware, seconds: None };
            (case.run)(&mut run, shape).map_err(|error| format!("{name}: {error}"))?;
            let rate = |seconds| (case.rate)(shape, seconds);
            match (run.seconds, &peer) {
                (Some(ours), Ok(theirs)) => {
                    let times = [ours, theirs[nth]];
                    let remark = times.map(rate).join(" beside ");
                    report.row(name, "pytorch", times.map(|it| it * 1e6), "us", &remark)?;
                }
                (ours, peer) => {
                    let why = peer.as_ref().err().map_or("", String::as_str);
                    let alone = ours.map(|it| format!(", at {}", rate(it))).unwrap_or_default();
                    report.note(&format!(
                        "{name:15} not measured: {why}. Right for {shape:?}{alone}"
                    ))?;
                }
            }
        }
        Ok(())
    })
}

/// No time means anything on a device that gives wrong results.
fn conform(device: &Device, report: &Report) -> Outcome {
    let (target, mut passed, mut failed) = (Target::Gpu(device.clone()), 0, 0);
    for case in kernlet_conformance::cases() {
        match case.run(&target) {
            Verdict::Passed => passed += 1,
            Verdict::Skipped(lack) => {
                report.note(&format!("SKIPPED {}: no {lack}", case.name()))?
            }
            Verdict::Failed(why) => {
                failed += 1;
                report.note(&format!("FAILED {}: {why}", case.name()))?;
            }
        }
    }
    let matrices = if device.properties().has_matrices { "with" } else { "without" };
    report.note(&format!("conformance, {matrices} cooperative matrices: {passed} passed"))?;
    if failed == 0 { Ok(()) } else { Err(format!("{failed} conformance cases failed").into()) }
}
