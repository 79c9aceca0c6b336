//! The compiler and the runtime beside their peers, in one run.

mod lanes;
#[cfg(feature = "launch")]
mod launch;
mod probes;

use kernlet_bench::{check_names, contest, data, report};
use std::process::ExitCode;

fn main() -> ExitCode {
    kernlet_bench::main(|words, variants, report| match words.split_first() {
        Some((&"lanes", cases)) => lanes::run(cases, variants, report),
        #[cfg(feature = "launch")]
        Some((&"launch", cases)) => launch::run(cases, variants, report),
        #[cfg(feature = "launch")]
        Some((&"gpu-kind", [])) => launch::print_gpu_kind(),
        Some((&"probes", [])) => probes::run(report),
        _ => Err("`tests/bench/run --help` lists the suites and their arguments".into()),
    })
}
