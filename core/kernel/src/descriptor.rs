//! The compiled form of a kernel instance, which is all that a driver sees.
//!
//! Only the macros make a [`Descriptor`] or a [`Parameter`]. Both will gain fields, so a struct
//! expression for one, or a pattern without `..`, is no part of the API.

#[doc(hidden)]
pub use crate::bytecode::Bytecode;

use crate::shader::Shader;
use crate::{Error, Fault, FaultKind, Simd};
use core::ops::Range;

/// Whether this target's native code may run one launch on several threads. Without it, buffers
/// and atomics are plain memory, and a launch stays on one thread.
pub const THREADED: bool = cfg!(target_has_atomic = "64");

/// The alignment of scratch memory, in bytes.
pub const SCRATCH_ALIGN: usize = align_of::<crate::scratch::Block<0>>();

/// Runs a range of groups on this thread, and gives the index of a site if a unit faulted.
///
/// # Safety
/// The job must be as each of [`Job`]'s fields says.
pub type Entry = unsafe fn(&Job<'_>) -> Option<u32>;

/// One compiled instance of a kernel. A `lazy` kernel's may have copies, but its shader has one
/// address, so drivers may use that as a key.
#[derive(Debug)]
pub struct Descriptor {
    /// The kernel's name, with its generic arguments.
    pub name: &'static str,
    /// A hash of what the kernel computes, helpers included.
    pub hash: u64,
    /// Units in a group, along x, y and z.
    pub group: [u32; 3],
    /// The slice arguments, in order.
    pub buffers: &'static [Parameter],
    /// How many 32-bit words the other arguments take.
    pub words: usize,
    /// Where a unit can fault.
    pub sites: &'static [Site],
    /// Bytes of scratch memory that each thread running the kernel needs.
    pub scratch: usize,
    /// The kernel as machine code, unless it is `only = gpu`.
    pub native: Option<Entry>,
    /// The kernel as WGSL, with the `shaders` feature, unless it is `only = cpu`.
    pub shader: Option<&'static Shader>,
    /// The kernel for the checking device, with the `checker` feature. It is no part of the API.
    #[doc(hidden)]
    pub bytecode: Bytecode,
}

impl Descriptor {
    /// The kernel's machine code.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if it has none.
    #[inline(always)]
    pub fn entry(&self) -> Result<Entry, Error> {
        self.native.ok_or(Error::Unsupported { kernel: self.name, feature: "a GPU" })
    }

    /// The error for a fault at the site with this index.
    ///
    /// # Panics
    /// If the kernel has no such site.
    #[inline]
    pub fn fault(&'static self, site: u32) -> Error {
        Error::Fault(Fault::new(self.name, &self.sites[site as usize]))
    }

    /// What a run comes to. Unlike [`fault`](Self::fault), this links no panic into firmware.
    ///
    /// # Safety
    /// `site` must be what [`native`](Self::native) gave.
    #[inline(always)]
    pub(crate) unsafe fn outcome(&'static self, site: Option<u32>) -> Result<(), Error> {
        let Some(site) = site else { return Ok(()) };
        // SAFETY: a kernel gives only its own sites.
        Err(Error::Fault(Fault::new(self.name, unsafe { self.sites.get_unchecked(site as usize) })))
    }
}

/// A slice argument of a kernel.
#[derive(Debug)]
pub struct Parameter {
    /// Its name in the source.
    pub name: &'static str,
    /// Bytes in one element.
    pub element_size: u32,
    /// The fewest elements it may have. Only a shader's binding of a fixed size needs any.
    pub min_len: u32,
    /// The most elements it may have.
    pub max_len: u32,
    /// What the kernel does with it.
    pub access: Access,
}

/// What a kernel does with a slice argument. Any sort but `Read` can be treated as `Write`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// Only reads it.
    Read,
    /// May read and write it.
    Write,
    /// Only adds to its 32-bit integers, atomically, and ignores their old values. So each thread
    /// may be given a zeroed copy of its own, to be added in afterwards.
    Accumulate,
}

/// A place in the source where a unit can fault. [`Descriptor::fault`] describes it.
#[derive(Debug, PartialEq, Eq)]
pub struct Site {
    pub(crate) kind: FaultKind,
    pub(crate) file: &'static str,
    pub(crate) line: u32,
    pub(crate) subject: &'static str,
}

impl Site {
    #[doc(hidden)]
    pub const fn new(
        kind: FaultKind,
        file: &'static str,
        line: u32,
        subject: &'static str,
    ) -> Self {
        Self { kind, file, line, subject }
    }
}

/// Part of a launch, for [`Descriptor::native`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Job<'a> {
    /// One for each of [`Descriptor::buffers`].
    pub buffers: &'a [RawBuffer],
    /// [`Descriptor::words`] words.
    pub words: &'a [u32],
    /// Groups along x, y and z, from [`Grid::groups`](crate::Grid::groups).
    pub groups: [u32; 3],
    /// The groups to run, numbered with x fastest: within the product of `groups`.
    pub range: Range<u32>,
    /// [`Descriptor::scratch`] bytes that nothing else is using, aligned to [`SCRATCH_ALIGN`].
    /// They must be initialised, to any values.
    pub scratch: *mut u8,
    /// The widest instructions to use. A level that the processor lacks is lowered.
    pub simd: Simd,
}

impl<'a> Job<'a> {
    /// The job with these fields.
    #[inline(always)]
    pub const fn new(
        buffers: &'a [RawBuffer],
        words: &'a [u32],
        groups: [u32; 3],
        range: Range<u32>,
        scratch: *mut u8,
        simd: Simd,
    ) -> Self {
        Self { buffers, words, groups, range, scratch, simd }
    }
}

/// A slice argument in this processor's memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RawBuffer {
    /// The first element: aligned, initialised, and writable unless the access is `Read`. While
    /// the job runs, only jobs of the same launch may write it, or read it if it is writable.
    pub data: *mut u8,
    /// How many elements there are: from [`Parameter::min_len`] to [`Parameter::max_len`].
    pub len: u32,
    /// Whether no other thread can reach it during the job, so that atomics need not be atomic.
    /// Always true without [`THREADED`].
    pub alone: bool,
}

impl RawBuffer {
    /// A buffer that is [`alone`](Self::alone).
    #[inline(always)]
    pub const fn new(data: *mut u8, len: u32) -> Self {
        Self { data, len, alone: true }
    }
}
