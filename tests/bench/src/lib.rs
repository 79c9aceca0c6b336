//! What the suites share. Start them with `tests/bench/run`, which finds the peers.

pub mod contest;
pub mod data;
pub mod report;

use report::Report;
use std::error::Error;
use std::process::ExitCode;

/// How a suite, or a case, ends.
pub type Outcome = Result<(), Box<dyn Error>>;

/// Calls `run` with the program's arguments but its flags, and whether `--variants` is among those.
pub fn main(run: impl FnOnce(&[&str], bool, Report) -> Outcome) -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let mut flag = |name| words.extract_if(.., |word| *word == name).count() > 0;
    let (json, variants) = (flag("--json"), flag("--variants"));
    run(&words, variants, Report::new(json)).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Refuses a name that is not one of a suite's cases.
pub fn check_names(names: &[&str], known: &[&str]) -> Result<(), String> {
    match names.iter().find(|name| !known.contains(name)) {
        Some(name) => Err(format!("`{name}` is not one of the cases: {}", known.join(", "))),
        None => Ok(()),
    }
}
