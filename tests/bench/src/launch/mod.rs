//! The `launch` suite: what it costs to start a kernel, beside other ways of starting the same work.
//!
//! A launch may be queued, so every timed run ends by reading its result.

mod barrier;
mod growth;
mod heat;
#[path = "../../../../std-shim/examples/heat/plate.rs"]
mod plate;
#[cfg(feature = "gpu")]
mod raw_wgpu;
mod tiny;

use crate::contest::{Time, best};
use crate::report::Report;
use kernlet::{Device, DeviceKind};
use std::error::Error;
use std::io::{self, Write};

type Failure = Box<dyn Error>;
type Open = fn() -> Result<Device, kernlet::Error>;
type Case = fn(&Device, &mut Findings<'_>) -> Result<(), Failure>;

const CPU: Open = || Ok(kernlet::cpu());
const GPU: Open = kernlet::gpu;

/// Memory comes first, while the allocator has little to spare that could hide a leak.
const CASES: &[(&str, Open, Case)] = &[
    ("cpu_memory", CPU, growth::memory),
    ("gpu_memory", GPU, growth::memory),
    ("run", CPU, tiny::run),
    ("cpu_launch", CPU, tiny::cpu_launch),
    ("cpu_buffers", CPU, growth::buffers),
    ("heat", CPU, heat::measure),
    #[cfg(feature = "gpu")]
    ("gpu_launch", GPU, raw_wgpu::batched),
    #[cfg(feature = "gpu")]
    ("gpu_round_trip", GPU, raw_wgpu::round_trip),
    ("gpu_buffers", GPU, growth::buffers),
];

/// Where one case reports.
struct Findings<'a> {
    case: &'static str,
    variants: bool,
    report: &'a mut Report,
}

impl Findings<'_> {
    /// Compares the contender `kernlet` with each of these, when every time is for `count` launches.
    fn compare(
        &mut self,
        mut times: Vec<Time>,
        count: u32,
        peers: &[&'static str],
    ) -> io::Result<()> {
        times.iter_mut().for_each(|time| time.seconds /= f64::from(count));
        for peer in peers {
            let [ours, theirs] = ["kernlet", peer].map(|name| best(&times, name).expect("entered"));
            self.report.compare(self.case, peer, ours, theirs)?;
        }
        if self.variants { self.report.variants(&times) } else { Ok(()) }
    }

    fn not_measured(&self, reason: impl std::fmt::Display) -> Result<(), Failure> {
        Ok(self.report.note(&format!("not measured: `{}`: {reason}", self.case))?)
    }
}

/// Runs the cases named, or all of them. With `variants`, it also lists every time measured.
pub fn run(names: &[&str], variants: bool, mut report: Report) -> Result<(), Failure> {
    crate::check_names(names, &CASES.iter().map(|(name, ..)| *name).collect::<Vec<_>>())?;
    let mut used = Vec::new();
    for &(case, open, measure) in CASES {
        if !names.is_empty() && !names.contains(&case) {
            continue;
        }
        let mut findings = Findings { case, variants, report: &mut report };
        let outcome = match open() {
            Ok(device) => {
                used.extend((!used.contains(&device)).then(|| device.clone()));
                measure(&device, &mut findings)
            }
            Err(error @ kernlet::Error::NoAdapter { .. }) => findings.not_measured(error),
            Err(error) => Err(error.into()),
        };
        outcome.map_err(|error| format!("{case}: {error}"))?;
    }
    Ok(used.iter().try_for_each(|device| report.note(&format!("measured on {device}")))?)
}

/// Tells `tests/bench/run` whether it needs lavapipe.
pub fn print_gpu_kind() -> Result<(), Failure> {
    let kind = match kernlet::gpu().map(|device| device.properties().kind) {
        Ok(DeviceKind::SoftwareGpu) => "software",
        Ok(_) => "hardware",
        Err(_) => "none",
    };
    Ok(writeln!(io::stdout(), "{kind}")?)
}
