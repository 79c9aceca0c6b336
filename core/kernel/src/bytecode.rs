//! A kernel as the checking device takes it.

#[cfg(feature = "checker")]
use {
    crate::check::Checks,
    crate::descriptor::{Access, Descriptor, Parameter, RawBuffer},
    crate::{Error, Fault},
    alloc::vec::Vec,
    core::slice,
    kernlet_checker::{Argument, Launch, Stop, code::Program},
};

/// Says whether the environment wants runs on slices checked, and how.
#[cfg(feature = "checker")]
type Asked = fn() -> Result<Option<Checks>, Error>;

/// This crate has no environment. With `std`, `kernlet` has a constant of its own by this name.
#[cfg(feature = "checker")]
pub const ASKED: Asked = || Ok(None);

/// A kernel's code for the checking device. Without the `checker` feature it takes no room.
#[derive(Debug)]
#[non_exhaustive]
pub struct Bytecode {
    #[cfg(feature = "checker")]
    code: &'static [u8],
    #[cfg(feature = "checker")]
    printers: &'static [fn(&[u32])],
    #[cfg(feature = "checker")]
    asked: Asked,
}

impl Bytecode {
    /// That of a kernel which was not made by the compiler. The checking device refuses it.
    pub const NONE: Self = cfg_select! {
        feature = "checker" => Self::new(&[], &[], ASKED),
        _ => Self {},
    };
}

#[cfg(feature = "checker")]
impl Bytecode {
    #[doc(hidden)]
    pub const fn new(code: &'static [u8], printers: &'static [fn(&[u32])], asked: Asked) -> Self {
        Self { code, printers, asked }
    }

    #[inline]
    pub(crate) fn asked(&self) -> Result<Option<Checks>, Error> {
        (self.asked)()
    }
}

#[cfg(feature = "checker")]
impl Descriptor {
    /// Interprets a whole launch on this thread, and looks for bugs. It is no part of the API.
    ///
    /// # Errors
    /// [`Error::Check`], a fault, or the kernel has no bytecode.
    ///
    /// # Safety
    /// The buffers, words and groups must be as in a [`Job`](crate::descriptor::Job), and nothing
    /// else may write a buffer meanwhile, or read one that is writable.
    #[doc(hidden)]
    pub unsafe fn check(
        &'static self,
        buffers: &[RawBuffer],
        words: &[u32],
        groups: [u32; 3],
        checks: Checks,
    ) -> Result<(), Error> {
        let Self { name: kernel, group, bytecode: Bytecode { code, printers, .. }, .. } = *self;
        let program = Program::from_bytes(code);
        let program = program.ok_or(Error::Unsupported { kernel, feature: "machine code" })?;
        let argument = |(buffer, parameter): (&RawBuffer, &Parameter)| {
            let bytes = buffer.len as usize * parameter.element_size as usize;
            // SAFETY: the caller vouches for the buffer, whose elements are plain bytes.
            unsafe {
                match parameter.access {
                    Access::Read => Argument::Input(slice::from_raw_parts(buffer.data, bytes)),
                    _ => Argument::Output(slice::from_raw_parts_mut(buffer.data, bytes)),
                }
            }
        };
        let element_sizes = &Vec::from_iter(self.buffers.iter().map(|it| it.element_size));
        let launch =
            Launch { kernel, program, printers, group, groups, words, element_sizes, checks };
        let outcome = launch.run(buffers.iter().zip(self.buffers).map(argument).collect());
        outcome.map_err(|stop| match stop {
            Stop::Bug(report) => Error::Check(report),
            Stop::Fault(site, witness) => {
                let fault = Fault::new(kernel, &self.sites[site as usize]);
                Error::Fault(Fault { witness: Some(witness), ..fault })
            }
            Stop::OutOfMemory(requested) => {
                Error::OutOfMemory { requested, used: 0, limit: isize::MAX as u64 }
            }
        })
    }
}

/// Keeps a kernel's bytecode or drops it, as the `checker` feature says.
#[cfg(feature = "checker")]
#[doc(hidden)]
#[macro_export]
macro_rules! if_checker {
    ($($parts:tt)*) => { $crate::descriptor::Bytecode::new($($parts)*) };
}

/// Keeps a kernel's bytecode or drops it, as the `checker` feature says.
#[cfg(not(feature = "checker"))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_checker {
    ($($parts:tt)*) => {
        $crate::descriptor::Bytecode::NONE
    };
}
