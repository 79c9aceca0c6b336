//! Runs every case on every target that this machine has, as the tests `target::module::case`.
//!
//! The binary reads no files, so it can be copied to another machine by itself.

use kernlet::Simd;
use kernlet_conformance::{Case, Target, Verdict, cases};
use libtest_mimic::{Arguments, Completion, Trial};
use std::process::ExitCode;

/// A target, the first part of its tests' names, and what it is.
struct Found {
    target: Target,
    label: String,
    description: String,
}

fn native() -> Vec<Found> {
    let level = |simd: Simd| Found {
        target: Target::Slices(simd),
        label: format!("run_{simd:?}").to_lowercase(),
        description: format!("slices, {simd}"),
    };
    // Three threads share groups out unevenly, however many cores there are.
    let device = |simd: Simd| {
        let device = kernlet::cpu_with(simd, 3);
        let label = format!("cpu_{simd:?}").to_lowercase();
        Found { label, description: device.to_string(), target: Target::Cpu(device) }
    };
    Simd::available().map(level).chain(Simd::available().map(device)).collect()
}

/// The interpreter. Some cases write out the size of a subgroup, so it is given just one.
#[cfg(feature = "checker")]
fn checker() -> Found {
    let device = kernlet::checker_with(kernlet::check::Checks::new().subgroup_size(32));
    Found { label: "checker".into(), description: device.to_string(), target: Target::Cpu(device) }
}

/// Every GPU, or why there is none.
#[cfg(feature = "gpu")]
fn gpus() -> Result<Vec<Found>, String> {
    kernlet::gpu().map_err(|error| error.to_string())?;
    let gpus = kernlet::devices().into_iter().filter(|device| *device != kernlet::cpu());
    let found = |(number, device): (usize, kernlet::Device)| {
        let kernlet::Properties { kind, backend, .. } = *device.properties();
        // tests/run reads this word.
        let sort = if kind == kernlet::DeviceKind::SoftwareGpu { "software" } else { "hardware" };
        let description = format!("{device}, {backend}, {sort}");
        Found { label: format!("gpu{number}"), description, target: Target::Gpu(device) }
    };
    Ok(gpus.enumerate().map(found).collect())
}

#[cfg(not(feature = "gpu"))]
fn gpus() -> Result<Vec<Found>, String> {
    Err("built without the `gpu` feature".into())
}

fn trial(found: &Found, case: &'static Case) -> Trial {
    let target = found.target.clone();
    Trial::ignorable_test(format!("{}::{}", found.label, case.name()), move || {
        match case.run(&target) {
            Verdict::Passed => Ok(Completion::Completed),
            Verdict::Skipped(feature) => Ok(Completion::ignored_with(format!("lacks {feature}"))),
            Verdict::Failed(why) => Err(why.into()),
        }
    })
}

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let (mut targets, mut trials, mut skipped) = (native(), Vec::new(), Vec::new());
    #[cfg(feature = "checker")]
    targets.push(checker());
    let required = cfg!(feature = "gpu")
        && std::env::var_os("KERNLET_REQUIRE_GPU").is_some_and(|value| value == "1");
    match gpus() {
        Ok(gpus) => targets.extend(gpus),
        Err(why) => {
            skipped.push(format!("every GPU case: {why}"));
            let missing = Trial::test("gpu::is_present", move || Err(why.into()));
            trials.push(missing.with_ignored_flag(!required));
        }
    }
    for simd in [Simd::Avx512, Simd::Avx2, Simd::Neon] {
        if !simd.is_available() {
            skipped.push(format!("{simd}: this processor lacks it"));
        }
    }
    trials.extend(targets.iter().flat_map(|found| cases().map(|case| trial(found, case))));

    let conclusion = libtest_mimic::run(&arguments, trials);
    if !arguments.list {
        for Found { label, description, .. } in &targets {
            eprintln!("target {label}: {description}");
        }
        for what in skipped {
            eprintln!("SKIPPED {what}");
        }
    }
    conclusion.exit_code()
}
