//! The checking device: one bug of each kind is planted, found, and mended. Printing is here too.

mod bounds;
mod nan;
mod printing;
mod races;
mod runtime;
mod setting;
mod shaders;
mod subgroups;

use kernlet::Error;
use kernlet::check::{Bug, Step};

/// The bug that a launch has.
#[track_caller]
fn bug(outcome: Result<(), Error>) -> Bug {
    match outcome {
        Err(Error::Check(report)) => report.bug,
        other => panic!("no report: {other:?}"),
    }
}

/// The line of `source` that ends with the comment `// <mark>`.
#[track_caller]
fn marked(source: &str, mark: &str) -> u32 {
    let comment = format!("// <{mark}>");
    source.lines().position(|line| line.ends_with(&comment)).expect("a line has the mark") as u32
        + 1
}

/// A step's unit along x, and its line.
fn who(step: Step) -> (u32, u32) {
    (step.unit.global[0], step.line)
}
