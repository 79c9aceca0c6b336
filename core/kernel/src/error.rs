//! The one error type.

use crate::descriptor::Site;
use core::fmt;

/// Why a launch, or anything else in Kernlet, failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// A unit did something that would panic in Rust.
    #[error("{0}")]
    Fault(Fault),
    /// A request is larger than can ever be met.
    #[error("{limit} is {requested}, over the limit of {maximum}")]
    Limit {
        /// What is too large.
        limit: Limit,
        /// What was asked for.
        requested: u64,
        /// The most that is allowed.
        maximum: u64,
    },
    /// A buffer was used on a device other than its own, or passed to `run`.
    #[error("`{argument}` is a buffer on another device")]
    WrongDevice {
        /// The argument.
        argument: &'static str,
    },
    /// The kernel needs something that the device lacks.
    #[error("kernel `{kernel}` needs {feature}, which this device lacks")]
    Unsupported {
        /// The kernel.
        kernel: &'static str,
        /// What it needs.
        feature: &'static str,
    },
}

impl Error {
    /// An [`Error::Limit`].
    #[inline]
    pub const fn limit(limit: Limit, requested: u64, maximum: u64) -> Self {
        Self::Limit { limit, requested, maximum }
    }
}

/// A size that has a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Limit {
    /// The value of a `usize` in this argument.
    #[error("the argument `{0}`")]
    Argument(&'static str),
    /// The number of elements in this argument.
    #[error("the length of `{0}`")]
    Length(&'static str),
    /// The number of units along one axis of the grid.
    #[error("the grid's size in units")]
    Units,
    /// The number of groups in the grid.
    #[error("the grid's size in groups")]
    Groups,
}

/// Where and why a unit faulted. If several did, this is one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Fault {
    /// The kernel's name.
    pub kernel: &'static str,
    /// What went wrong.
    pub kind: FaultKind,
    /// The source file.
    pub file: &'static str,
    /// The source line.
    pub line: u32,
    /// For an index, the argument or array. For an assertion, its message.
    pub subject: &'static str,
}

impl Fault {
    #[inline]
    pub(crate) fn new(kernel: &'static str, site: &Site) -> Self {
        let Site { kind, file, line, subject } = *site;
        Self { kernel, kind, file, line, subject }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, kind, file, line, subject } = self;
        write!(f, "kernel `{kernel}` faulted at {file}:{line}: ")?;
        match kind {
            FaultKind::OutOfBounds => write!(f, "index out of bounds of `{subject}`"),
            FaultKind::DivisionByZero => f.write_str("division by zero"),
            FaultKind::Overflow => f.write_str("division overflowed"),
            FaultKind::Assertion => f.write_str(subject),
        }
    }
}

/// Why a unit faulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FaultKind {
    /// An index or range outside its slice or array.
    OutOfBounds,
    /// An integer division or remainder by zero.
    DivisionByZero,
    /// A signed `MIN / -1` or `MIN % -1`.
    Overflow,
    /// An `assert!`, a `panic!`, or an argument that Rust's own method refuses.
    Assertion,
}
