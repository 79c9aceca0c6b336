//! The kernel library beside the libraries that its users have now, on the same threads.

mod embed;
mod fft;
mod matmul;
mod memory;
mod rows;
mod sort;

use kernlet::Device;
use kernlet_bench::report::Report;
use kernlet_bench::{Outcome, check_names};
use std::process::ExitCode;

/// A case's name, and what measures it. It is given the name.
type Case = (&'static str, fn(&str, &mut Bench) -> Outcome);

const CASES: &[&[Case]] =
    &[matmul::CASES, memory::CASES, rows::CASES, fft::CASES, sort::CASES, embed::CASES];

/// What every case needs.
struct Bench {
    device: Device,
    /// How many threads the device has, and so each peer.
    threads: usize,
    report: Report,
    /// Whether to note every contender's time.
    variants: bool,
}

fn main() -> ExitCode {
    kernlet_bench::main(|names, variants, report| {
        let cases = CASES.concat();
        check_names(names, &cases.iter().map(|(name, _)| *name).collect::<Vec<_>>())?;
        let device = kernlet::cpu();
        let threads = device.properties().threads.unwrap_or(1);
        report.note(&device.to_string())?;
        let mut bench = Bench { device, threads, report, variants };
        let mut chosen = cases.iter().filter(|(name, _)| names.is_empty() || names.contains(name));
        chosen.try_for_each(|(name, case)| case(name, &mut bench))?;
        Ok(bench.report.mean(matmul::PEER)?)
    })
}
