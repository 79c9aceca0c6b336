//! The one error type.

use crate::Shape;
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
    /// The checking device has found a bug in a kernel.
    #[cfg(feature = "checker")]
    #[error("{0}")]
    Check(
        #[cfg_attr(feature = "defmt", defmt(Display2Format))]
        alloc::boxed::Box<crate::check::Report>,
    ),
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
    /// A slice or buffer is smaller than the type that a shader declares for it.
    #[error("`{argument}` has {len} elements, but its type in the shader takes {needed}")]
    TooShort {
        /// The argument.
        argument: &'static str,
        /// The elements that it has.
        len: u32,
        /// The fewest that it may have.
        needed: u32,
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
    /// The device has no room for a buffer, or for the memory that a launch works in.
    #[error(
        "out of memory: {requested} bytes requested, with {used} in use and a limit of {limit}"
    )]
    OutOfMemory {
        /// The bytes asked for.
        requested: u64,
        /// The bytes that its buffers take already.
        used: u64,
        /// Its budget, or else the most bytes that it gives one buffer when it has them free.
        limit: u64,
    },
    /// The two sides of a write, a read or a copy differ in length.
    #[error("cannot copy {from} elements to a place for {to}")]
    LengthMismatch {
        /// Elements in the source.
        from: usize,
        /// Elements in the destination.
        to: usize,
    },
    /// The shapes of an operation's arguments do not go together.
    #[error("{rule}, but the shapes are {left} and {right}")]
    Shape {
        /// The operation, and what it asks of the two.
        rule: &'static str,
        /// The shape of the first that the rule names.
        left: Shape,
        /// The shape of the second.
        right: Shape,
    },
    /// An argument of an operation has a value that the operation cannot use.
    #[error("{rule}, but it is {value}")]
    Argument {
        /// The operation, and what it asks of the argument.
        rule: &'static str,
        /// The value.
        value: i64,
    },
    /// The same for a float. It is left out, so that firmware needs no code to print one.
    #[error("{rule}")]
    FloatArgument {
        /// The operation, and what it asks of the argument.
        rule: &'static str,
    },
    /// An operation cannot use elements that are laid out in this way.
    #[error("{rule}, but the shape {shape} has the strides {strides}")]
    Strides {
        /// The operation, and what it asks of the argument.
        rule: &'static str,
        /// The argument's shape.
        shape: Shape,
        /// How many elements apart its neighbours along each axis are.
        strides: Shape,
    },
    /// A view is not inside its buffer.
    #[error("elements {start}..{end} are not inside a buffer of {len}")]
    Range {
        /// The view's first element.
        start: usize,
        /// One past its last.
        end: usize,
        /// Elements in the buffer.
        len: usize,
    },
    /// A recording cannot do what was asked of it.
    #[error("not possible in a recording: {reason}")]
    Recording {
        /// Why not.
        reason: &'static str,
    },
    /// A recording has no such argument to change.
    #[error("the recorded argument `{name}` {}{}", if .expected.is_some() { "has the type " } else { "does not exist" }, .expected.unwrap_or(""))]
    Scalar {
        /// The name asked for.
        name: &'static str,
        /// The argument's type, if there is one with that name.
        expected: Option<&'static str>,
    },
    /// With no operating system, something is in use by code that this caller cannot wait for,
    /// such as the code that an interrupt has preempted. Nothing has changed; try again later.
    #[error("the device or the scratch memory is busy")]
    Busy,
    /// The caller would have waited for itself: it used a service from inside that service, or
    /// inside `exclusive` without the token.
    #[error("a device was used from inside itself, or inside `exclusive` without its token")]
    Reentrant,
    /// The registry has such a service already.
    #[error("device {index} of `{driver}` has this service already")]
    Duplicate {
        /// The kind of driver.
        driver: &'static str,
        /// Which of its devices.
        index: u32,
    },
    /// A dry run left out the launch that should have written this.
    #[error("a dry run skipped the launch of `{kernel}` that should have written this")]
    Skipped {
        /// The kernel.
        kernel: &'static str,
    },
    /// A guard that is open has another mode, or another collector.
    #[error(
        "cannot enter {requested} mode: a guard with another mode or collector is open, in {open} mode"
    )]
    ModeConflict {
        /// The open guard's mode.
        open: &'static str,
        /// The mode asked for.
        requested: &'static str,
    },
    /// Something must be timed, and there is no clock, or it does not advance.
    #[error("there is no clock to measure with: firmware supplies one with `set_board`")]
    NoClock,
    /// The cache cannot use a bundle, a name or an entry.
    #[error("the cache: {reason}")]
    Cache {
        /// Why not.
        reason: &'static str,
    },
    /// A store of the cache, or a bundle's file, cannot be read or written.
    #[cfg(feature = "alloc")]
    #[error("the cache: {0}")]
    Store(Message),
    /// A tuner's variant cannot handle this input, or from the tuner, none of them can.
    #[error("no variant that was tried fits this input")]
    Unfit,
    /// Why a tuner ruled a variant out.
    #[error("{reason}")]
    Variant {
        /// What it did.
        reason: &'static str,
    },
    /// A driver did not do what the `Driver` trait asks.
    #[error("the driver broke a rule: {rule}")]
    BrokenDriver {
        /// The rule.
        rule: &'static str,
    },
    /// A task or a driver panicked. The device can still be used.
    #[cfg(feature = "alloc")]
    #[error("panicked: {0}")]
    Panicked(Message),
    /// The device has stopped working, and its buffers are gone. Other devices are unaffected.
    #[error("the device was lost")]
    DeviceLost,
    /// There is no GPU to open.
    #[error("no GPU: {reason}")]
    NoAdapter {
        /// Why not.
        reason: &'static str,
    },
    /// A setting, such as `KERNLET_DEVICE`, has a value that cannot be obeyed.
    #[cfg(feature = "alloc")]
    #[error("{0}")]
    Setting(Message),
    /// A device, queue or buffer cannot be shared with other code that uses wgpu.
    #[cfg(feature = "alloc")]
    #[error("cannot share with wgpu: {0}")]
    Interop(Message),
    /// A driver failed in a way that has no variant of its own.
    #[cfg(feature = "alloc")]
    #[error("the driver failed: {0}")]
    Driver(Message),
}

impl Error {
    /// An [`Error::Limit`].
    #[inline]
    pub const fn limit(limit: Limit, requested: u64, maximum: u64) -> Self {
        Self::Limit { limit, requested, maximum }
    }

    /// An [`Error::Driver`].
    #[cfg(feature = "alloc")]
    pub fn driver(message: impl fmt::Display) -> Self {
        Self::Driver(Message::new(message))
    }
}

/// The text of an [`Error`] that is only known at run time.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Message(alloc::string::String);

#[cfg(feature = "alloc")]
impl Message {
    /// Keeps what `text` displays.
    pub fn new(text: impl fmt::Display) -> Self {
        Self(alloc::string::ToString::to_string(&text))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[cfg(all(feature = "alloc", feature = "defmt"))]
impl defmt::Format for Message {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{=str}", self.as_str());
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
    /// The number of elements in the grid of an indirect launch.
    #[error("the number of axes in the grid")]
    Axes,
    /// The bytes in one buffer.
    #[error("the size of the buffer in bytes")]
    BufferBytes,
    /// The number of groups in the grid.
    #[error("the grid's size in groups")]
    Groups,
    /// The number of units in one group.
    #[error("the group's size in units")]
    GroupUnits,
    /// The bytes of group memory that a kernel uses.
    #[error("the size of group memory in bytes")]
    GroupMemory,
    /// The bytes that this kernel needs in a slice that is given as scratch memory.
    #[error("the size of scratch memory for `{0}` in bytes")]
    Scratch(&'static str),
    /// The number of buffers that a launch binds.
    #[error("the number of buffers bound")]
    Bindings,
    /// The bytes in this slice argument.
    #[error("the size of `{0}` in bytes")]
    BindingBytes(&'static str),
    /// The bytes in all the arguments that are not slices.
    #[error("the size of the scalar arguments in bytes")]
    ArgumentBytes,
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
    /// On the checking device, which unit it was, and its index.
    #[cfg(feature = "checker")]
    #[cfg_attr(feature = "defmt", defmt(Debug2Format))]
    pub witness: Option<crate::check::Witness>,
}

impl Fault {
    #[inline]
    pub(crate) fn new(kernel: &'static str, site: &Site) -> Self {
        let Site { kind, file, line, subject } = *site;
        Self {
            kernel,
            kind,
            file,
            line,
            subject,
            #[cfg(feature = "checker")]
            witness: None,
        }
    }
}

impl core::error::Error for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, kind, file, line, subject, .. } = self;
        write!(f, "kernel `{kernel}` faulted at {file}:{line}: ")?;
        match kind {
            FaultKind::OutOfBounds => write!(f, "index out of bounds of `{subject}`"),
            FaultKind::DivisionByZero => f.write_str("division by zero"),
            FaultKind::Overflow => f.write_str("division overflowed"),
            FaultKind::Assertion => f.write_str(subject),
        }?;
        #[cfg(feature = "checker")]
        self.witness.iter().try_for_each(|witness| write!(f, ", {witness}"))?;
        Ok(())
    }
}

/// Why a unit faulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
