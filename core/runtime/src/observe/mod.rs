//! The process's mode, and the statistics that launches are charged to.

mod collector;
mod guard;
mod note;
mod profile;
mod running;
mod tally;
mod trace;

pub use collector::{Collector, Statistics};
pub use guard::{Guard, Mode, observe};
pub use profile::{KernelProfile, Profile};
pub use tally::{Registration, Settlement, Tally};
pub use trace::Trace;

pub(crate) use guard::Capture;
pub(crate) use note::Note;
pub(crate) use running::with_running;
