//! What the tests do on a machine with no GPU.

use std::io::Write;

/// Passes `found` on. If it is `None`, says that the test is skipped for want of `what`.
pub fn or_skip<T>(found: Option<T>, what: &str) -> Option<T> {
    if found.is_none() {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // Unlike `eprintln!`, this is not captured.
        let line = format!("SKIPPED {test}: it needs {what}\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    found
}

/// Like [`or_skip`] for a GPU, which `KERNLET_REQUIRE_GPU=1` makes a failure.
pub fn gpu_or_skip<T>(found: Option<T>) -> Option<T> {
    let required = std::env::var_os("KERNLET_REQUIRE_GPU").is_some_and(|value| value == "1");
    assert!(found.is_some() || !required, "KERNLET_REQUIRE_GPU is set, and there is no adapter");
    or_skip(found, "a GPU adapter")
}
