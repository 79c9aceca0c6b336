//! What a device says about its work.

use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicBool, Lock};
use crate::system;
use core::fmt;
use kernlet_kernel::Error;

/// Something that a device did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Event<'a> {
    /// It was given a launch.
    #[non_exhaustive]
    Launched {
        /// The kernel's name.
        kernel: &'static str,
    },
    /// It took memory from its driver.
    #[non_exhaustive]
    Allocated {
        /// The size of the buffer that needed it.
        bytes: usize,
    },
    /// It gave a caller this error.
    Failed(&'a Error),
    /// A warning: the cache could not give or keep a result, which costs a measurement.
    CacheFailed(&'a Error),
    /// A tuner measured its variants, and chose one.
    #[non_exhaustive]
    Tuned {
        /// The tuner's name.
        tuner: &'static str,
        /// The winner's name.
        variant: &'static str,
    },
    /// A tuner ruled out one of its variants.
    #[non_exhaustive]
    Rejected {
        /// The tuner's name.
        tuner: &'static str,
        /// The variant's name.
        variant: &'static str,
        /// Why.
        error: &'a Error,
    },
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Launched { kernel } => write!(f, "launched `{kernel}`"),
            Self::Allocated { bytes } => write!(f, "allocated {bytes} bytes"),
            Self::Failed(error) => error.fmt(f),
            Self::CacheFailed(error) => {
                write!(f, "{error}; results may be measured or compiled again")
            }
            Self::Tuned { tuner, variant } => write!(f, "`{tuner}` chose `{variant}`"),
            Self::Rejected { tuner, variant, error } => {
                write!(f, "`{tuner}` ruled out `{variant}`: {error}")
            }
        }
    }
}

type Sink = &'static (dyn Fn(&Event<'_>) + Sync);

/// Where a device's events go: to the `log` crate with `std`, or else to `defmt` with that feature.
/// [`Device::logger`](crate::Device::logger) gives it.
pub struct Logger {
    is_redirected: AtomicBool,
    sink: Lock<Option<Sink>>,
}

impl Logger {
    pub(crate) fn new() -> Self {
        Self { is_redirected: AtomicBool::new(false), sink: Lock::new(None) }
    }

    /// Sends events to `sink` instead, or with `None` to the usual place again.
    pub fn redirect(&self, sink: Option<Sink>) {
        self.sink.with(|kept| {
            *kept = sink;
            self.is_redirected.store(sink.is_some(), Relaxed);
        });
    }

    pub(crate) fn log(&self, device: &str, event: Event<'_>) {
        if let Some(Some(sink)) = self.is_redirected.load(Relaxed).then(|| self.sink.with(|it| *it))
        {
            sink(&event);
        } else if let Some(system) = system::get() {
            system.log(device, &event);
        } else {
            #[cfg(feature = "defmt")]
            defmt::debug!("{=str}: {}", device, event);
        }
    }
}

impl fmt::Debug for Logger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Logger").finish_non_exhaustive()
    }
}
