//! A kernel with its arguments, and the two ways to start it.

use crate::argument::{Binding, Place};
use crate::descriptor::{Descriptor, Job, RawBuffer};
use crate::{Error, Grid, Limit, Simd};
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The most slice arguments that a kernel can have.
pub const MAX_BUFFERS: usize = 32;

/// A compiled kernel instance. Each kernel is both a function and a type of the same name, so
/// `filters::fir::DESCRIPTOR` describes what `filters::fir(..)` calls.
///
/// # Safety
/// The types must have the sizes that the descriptor gives, and its native entry must keep to its
/// own contract. Only `#[kernels]` implements this.
pub unsafe trait Kernel {
    #[doc(hidden)]
    type Bindings: AsRef<[Binding]>;
    #[doc(hidden)]
    type Words: AsRef<[u32]>;
    #[doc(hidden)]
    type Scratch;
    /// The compiled kernel.
    const DESCRIPTOR: &'static Descriptor;
}

/// Scratch memory, aligned for the target's widest vector.
#[repr(C)]
#[cfg_attr(any(target_arch = "x86_64", target_arch = "aarch64"), repr(align(64)))]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), repr(align(8)))]
pub struct Scratch<const BYTES: usize>([u8; BYTES]);

/// A kernel with its arguments. It borrows them until it is [run](Self::run) or
/// [launched](Self::launch).
#[must_use = "a kernel does nothing until `.run(grid)` or `.launch(&device, grid)`"]
pub struct Call<'a, K: Kernel> {
    bindings: K::Bindings,
    words: K::Words,
    /// The first `usize` argument that does not fit in 32 bits.
    oversized: Option<(&'static str, usize)>,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<K: Kernel> Call<'_, K> {
    /// # Safety
    /// Each binding must have its parameter's element type, come from `Output` if the parameter
    /// is writable, and stay valid for the call's lifetime.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn new(
        bindings: K::Bindings,
        words: K::Words,
        oversized: Option<(&'static str, usize)>,
    ) -> Self {
        Self { bindings, words, oversized, borrow: PhantomData }
    }

    /// Starts the kernel on `device`, over a grid of units that is rounded up to whole groups.
    ///
    /// # Errors
    /// The launch is refused, or has already failed. A device that works in the background reports
    /// a fault when a buffer that the launch writes is read.
    #[inline]
    pub fn launch(self, device: &impl Launcher, grid: impl Into<Grid>) -> Result<(), Error> {
        device.launch(self.checked(grid.into())?)
    }

    /// Runs the kernel on this thread, over a grid of units that is rounded up to whole groups.
    /// The arguments must be slices. Nothing is allocated: scratch memory is on the stack.
    ///
    /// # Errors
    /// A unit faults, an argument is a device buffer, or a size does not fit in 32 bits.
    #[inline]
    pub fn run(self, grid: impl Into<Grid>) -> Result<(), Error> {
        self.run_with(Simd::best(), grid)
    }

    /// Like [`run`](Self::run), with instructions no wider than `simd`.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    #[inline]
    pub fn run_with(self, simd: Simd, grid: impl Into<Grid>) -> Result<(), Error> {
        let Launch { kernel, bindings, words, groups, .. } = self.checked(grid.into())?;
        let mut buffers = [const { MaybeUninit::uninit() }; MAX_BUFFERS];
        for ((buffer, binding), parameter) in buffers.iter_mut().zip(bindings).zip(kernel.buffers) {
            let Place::Host(data) = binding.place else {
                return Err(Error::WrongDevice { argument: parameter.name });
            };
            buffer.write(RawBuffer { data, len: binding.len as u32, alone: true });
        }
        let mut scratch = MaybeUninit::<K::Scratch>::zeroed();
        let job = Job {
            // SAFETY: the loop wrote one for each binding.
            buffers: unsafe { buffers[..bindings.len()].assume_init_ref() },
            words,
            groups,
            range: 0..groups[0] * groups[1] * groups[2],
            scratch: scratch.as_mut_ptr().cast(),
            simd,
        };
        // SAFETY: `self` borrows the slices, `checked` has checked the sizes, and `Kernel`
        // promises that the scratch type is large enough.
        match unsafe { (kernel.native)(&job) } {
            Some(site) => Err(kernel.fault(site)),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn checked(&self, grid: Grid) -> Result<Launch<'_>, Error> {
        let kernel = K::DESCRIPTOR;
        if let Some((name, value)) = self.oversized {
            return Err(Error::limit(Limit::Argument(name), value as u64, u32::MAX.into()));
        }
        let bindings = self.bindings.as_ref();
        for (binding, parameter) in bindings.iter().zip(kernel.buffers) {
            let (len, max) = (binding.len as u64, parameter.max_len.into());
            if len > max {
                return Err(Error::limit(Limit::Length(parameter.name), len, max));
            }
        }
        let (words, groups) = (self.words.as_ref(), grid.groups(kernel.group)?);
        Ok(Launch { kernel, bindings, words, groups })
    }
}

/// A call whose sizes have been checked. Only a [`Call`] makes one, so its bindings are valid, and
/// match the kernel's parameters, for as long as it lives.
#[derive(Debug)]
pub struct Launch<'a> {
    kernel: &'static Descriptor,
    bindings: &'a [Binding],
    words: &'a [u32],
    groups: [u32; 3],
}

impl Launch<'_> {
    /// The kernel.
    #[inline]
    pub fn kernel(&self) -> &'static Descriptor {
        self.kernel
    }

    /// One binding for each slice argument, none longer than its parameter allows.
    #[inline]
    pub fn bindings(&self) -> &[Binding] {
        self.bindings
    }

    /// The other arguments.
    #[inline]
    pub fn words(&self) -> &[u32] {
        self.words
    }

    /// Groups along x, y and z. Their product fits in 32 bits.
    #[inline]
    pub fn groups(&self) -> [u32; 3] {
        self.groups
    }
}

/// What a kernel can be launched on: the runtime's `Device`.
pub trait Launcher {
    /// Runs or queues the launch. Slices among its bindings must be finished with on return.
    ///
    /// # Errors
    /// As for [`Call::launch`].
    fn launch(&self, launch: Launch<'_>) -> Result<(), Error>;
}

impl<L: Launcher + ?Sized> Launcher for &L {
    #[inline]
    fn launch(&self, launch: Launch<'_>) -> Result<(), Error> {
        L::launch(self, launch)
    }
}
