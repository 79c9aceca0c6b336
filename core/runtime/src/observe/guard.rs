//! The mode that the process is in.

use super::Collector;
use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicBool, Lock};
use kernlet_kernel::Error;

/// What the process does with the launches that it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Mode {
    /// It runs them, as it does under no guard.
    #[default]
    Execute,
    /// It builds their kernels, and those of every variant of a tune. It runs and decides nothing.
    CompileOnly,
    /// It builds their kernels and tunes for real, but does not run the workload's own launches.
    CompileAndAutotune,
}

impl Mode {
    const fn name(self) -> &'static str {
        match self {
            Self::Execute => "Execute",
            Self::CompileOnly => "CompileOnly",
            Self::CompileAndAutotune => "CompileAndAutotune",
        }
    }
}

/// The mode and the collector, as they were at one moment.
#[derive(Clone, Default)]
pub(crate) struct Capture {
    pub(crate) mode: Mode,
    pub(crate) collector: Option<Collector>,
    /// Whether launches are the runtime's own. Their kernels are registered, but they are not counted.
    pub(crate) is_measuring: bool,
}

/// Spares a launch the lock when no guard is open.
static IS_OPEN: AtomicBool = AtomicBool::new(false);
/// What the open guards agree on, and how many there are.
static OPEN: Lock<Option<(Mode, Collector, usize)>> = Lock::new(None);

impl Capture {
    #[inline]
    pub(crate) fn now() -> Self {
        let open = IS_OPEN.load(Relaxed).then(|| OPEN.with(|open| open.clone())).flatten();
        open.map_or_else(Self::default, |(mode, collector, _)| Self {
            mode,
            collector: Some(collector),
            is_measuring: false,
        })
    }
}

/// Keeps the process in a mode, from `stats::observe`.
#[derive(Debug)]
#[must_use = "the mode ends when this is dropped"]
pub struct Guard(());

/// Puts the whole process in `mode`, and charges the launches that any thread or interrupt issues
/// to `collector`, until the guard is dropped. Guards that agree on both may be open together, and
/// may be dropped in any order.
///
/// # Errors
/// [`Error::ModeConflict`] if a guard with another mode or another collector is open.
pub fn observe(mode: Mode, collector: &Collector) -> Result<Guard, Error> {
    OPEN.with(|open| {
        let (current, charged, count) = open.get_or_insert_with(|| (mode, collector.clone(), 0));
        if *current != mode || charged != collector {
            return Err(Error::ModeConflict { open: current.name(), requested: mode.name() });
        }
        *count += 1;
        IS_OPEN.store(true, Relaxed);
        Ok(Guard(()))
    })
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _closed = OPEN.with(|open| {
            let closed = open.take_if(|(.., count)| {
                *count -= 1;
                *count == 0
            });
            IS_OPEN.store(open.is_some(), Relaxed);
            closed
        });
    }
}
