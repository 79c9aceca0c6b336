//! Compares each random kernel with its twin, on every target.

#[macro_use]
mod case;
mod compare;
mod guarded;
#[path = "../../../../std-shim/tests/support/skip.rs"]
mod skip;

#[allow(
    warnings,
    unused,
    arithmetic_overflow,
    overflowing_literals,
    unconditional_panic,
    clippy::all
)]
mod seeds {
    include!(concat!(env!("OUT_DIR"), "/seeds.rs"));
}

/// A run in which the twin panics compares only the fault.
#[test]
fn most_kernels_run_to_their_end() {
    let finishing = seeds::CASES.iter().filter(|case| compare::finishes(case)).count();
    assert!(seeds::CASES.len() < 20 || 4 * finishing >= 3 * seeds::CASES.len(), "only {finishing}");
}
