//! Kernlet beside its peers, in one run. Start it with `tests/bench/run`, which finds the peers.

mod contest;
mod data;
mod lanes;
#[cfg(feature = "launch")]
mod launch;
mod probes;
mod report;

use std::error::Error;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let mut flag = |name| words.extract_if(.., |word| *word == name).count() > 0;
    let (json, variants) = (flag("--json"), flag("--variants"));
    let outcome: Result<(), Box<dyn Error>> = match words.split_first() {
        Some((&"lanes", cases)) => lanes::run(cases, variants, report::Report::new(json)),
        #[cfg(feature = "launch")]
        Some((&"launch", cases)) => launch::run(cases, variants, report::Report::new(json)),
        #[cfg(feature = "launch")]
        Some((&"gpu-kind", [])) => launch::print_gpu_kind(),
        Some((&"probes", [])) => probes::run(report::Report::new(json)),
        _ => Err("`tests/bench/run --help` lists the suites and their arguments".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Refuses a name that is not one of a suite's cases.
fn check_names(names: &[&str], known: &[&str]) -> Result<(), String> {
    match names.iter().find(|name| !known.contains(name)) {
        Some(name) => Err(format!("`{name}` is not one of the cases: {}", known.join(", "))),
        None => Ok(()),
    }
}
