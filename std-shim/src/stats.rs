//! Dry runs, statistics and profiles. Start at [`observe`].

use crate::{Error, system};

pub use kernlet_runtime::observe::{
    Collector, Guard, KernelProfile, Mode, Profile, Registration, Settlement, Statistics, Tally,
    Trace,
};

/// Puts the whole process in `mode`, and charges the launches that any thread or interrupt issues
/// to `collector`, until the guard is dropped. Guards that agree on both may be open together, and
/// may be dropped in any order.
///
/// # Errors
/// [`Error::ModeConflict`] if a guard with another mode or another collector is open.
pub fn observe(mode: Mode, collector: &Collector) -> Result<Guard, Error> {
    system::install();
    kernlet_runtime::observe::observe(mode, collector)
}
