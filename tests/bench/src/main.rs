//! Kernlet beside its peers, in one run. Start it with `tests/bench/run`, which finds the peers.

mod contest;
mod data;
mod lanes;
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
        _ => Err("usage: tests/bench/run lanes [--json] [--variants] [CASE...]".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
