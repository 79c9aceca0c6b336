//! Saying what a machine cannot test. The suites in the repository's `tests` include this too.

use std::fmt::Display;
use std::io::Write;

/// Says that `what` is skipped. The harness would hide `eprintln!`.
pub fn say(what: &str, why: impl Display) {
    std::io::stderr().write_all(format!("SKIPPED {what}: {why}\n").as_bytes()).unwrap();
}

/// Says that `what` is skipped because no GPU opens, which `KERNLET_REQUIRE_GPU=1` makes a failure.
pub fn for_no_gpu(what: &str, why: impl Display) {
    let is_required = std::env::var_os("KERNLET_REQUIRE_GPU").is_some_and(|value| value == "1");
    assert!(!(cfg!(feature = "gpu") && is_required), "KERNLET_REQUIRE_GPU is set, but {why}");
    say(&format!("{what} on a GPU"), why);
}
