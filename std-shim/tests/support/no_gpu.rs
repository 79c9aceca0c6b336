//! What the tests do on a machine with no GPU.

use kernlet::Error;
use std::io::Write;

/// Says that `what` is skipped because no GPU opens, which `KERNLET_REQUIRE_GPU=1` makes a failure.
pub fn skip(what: &str, why: &Error) {
    let is_required = std::env::var_os("KERNLET_REQUIRE_GPU").is_some_and(|value| value == "1");
    assert!(!(cfg!(feature = "gpu") && is_required), "{why}");
    // The harness would hide `eprintln!`.
    std::io::stderr().write_all(format!("SKIPPED {what} on a GPU: {why}\n").as_bytes()).unwrap();
}
