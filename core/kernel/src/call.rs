//! A kernel with its arguments, and launching it on a device.

use crate::argument::{Binding, Place};
use crate::descriptor::Descriptor;
use crate::lang::pack::{Scalar, check_size};
use crate::{Cost, Error, Grid, Input, Limit};
use core::fmt;
use core::marker::PhantomData;

/// The most slice arguments that a kernel can have.
pub const MAX_BUFFERS: usize = 32;

/// Runs a block with the number of each of a kernel's buffers. The first few are written out: at
/// opt-level s a loop would stay one, and keep the whole descriptor in flash.
macro_rules! each_buffer {
    ($kernel:ty, $nth:ident => $body:block) => {
        each_buffer!($kernel, $nth => $body, 0 1 2 3 4 5);
        if const { each_buffer!($kernel) > 6 } {
            for $nth in 6..each_buffer!($kernel) $body
        }
    };
    ($kernel:ty, $nth:ident => $body:block, $($number:literal)*) => {$(
        if const { each_buffer!($kernel) > $number } {
            let $nth: usize = $number;
            $body
        }
    )*};
    ($kernel:ty) => {
        size_of::<<$kernel as Kernel>::Bindings>() / size_of::<$crate::argument::Binding>()
    };
}
pub(crate) use each_buffer;

/// A compiled kernel instance. Each kernel is both a function and a type of the same name, so
/// `filters::fir::DESCRIPTOR` describes what `filters::fir(..)` calls.
///
/// # Safety
/// The types must have the sizes that the descriptor gives, and its native entry must keep to its
/// own contract. Only the macros implement this, and its hidden items are no part of the API.
pub unsafe trait Kernel {
    #[doc(hidden)]
    type Bindings: AsRef<[Binding]>;
    #[doc(hidden)]
    type Words: AsRef<[u32]>;
    #[doc(hidden)]
    type Scratch;
    /// What the address of each slice argument must be a multiple of.
    #[doc(hidden)]
    const ALIGNMENTS: &'static [usize] = &[];
    /// The compiled kernel.
    const DESCRIPTOR: &'static Descriptor;
    /// The bytes of scratch memory that it needs on this target, whatever the grid: its group
    /// memory, its local arrays, and the values that each unit keeps across a barrier.
    const SCRATCH: usize = Self::DESCRIPTOR.scratch;
}

/// A kernel with its arguments. It borrows them until it is [run](Self::run) or
/// [launched](Self::launch).
///
/// ```standalone_crate
/// # extern crate kernlet_kernel as kernlet;
/// #[kernlet::kernels]
/// mod filters {
///     use kernlet::lang::*;
///
///     #[kernel]
///     pub fn scale(x: &[f32], gain: f32, y: &mut [f32]) {
///         let i = global_id().x;
///         if i < y.len() {
///             y[i] = x[i] * gain;
///         }
///     }
/// }
///
/// fn main() {
///     let mut y = [0.0; 3];
///     filters::scale(&[1.0, 2.0, 3.0], 2.0, &mut y).run(3).unwrap();
///     assert_eq!(y, [2.0, 4.0, 6.0]);
///
///     // Where Rust would panic, a kernel gives an error.
///     let too_short = filters::scale(&[1.0], 2.0, &mut y).run(3);
///     assert!(matches!(too_short, Err(kernlet::Error::Fault(fault)) if fault.subject == "x"));
/// }
/// ```
#[must_use = "a kernel does nothing until `.run(grid)` or `.launch(&device, grid)`"]
pub struct Call<'a, K: Kernel> {
    pub(crate) bindings: K::Bindings,
    pub(crate) words: K::Words,
    /// The first `usize` argument that does not fit in 32 bits.
    oversized: Option<(&'static str, usize)>,
    scalars: &'static [Scalar],
    cost: Cost,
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
        scalars: &'static [Scalar],
    ) -> Self {
        Self { bindings, words, oversized, scalars, cost: Cost::default(), borrow: PhantomData }
    }

    /// Declares how much work the launch does, so that a profile can say how near the device's
    /// roofline it comes, and a tune can stop when it is near.
    #[inline]
    pub fn cost(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }

    /// Starts the kernel on `device`, over a grid of units that is rounded up to whole groups.
    ///
    /// # Errors
    /// The launch is refused, and has changed nothing. A fault is given by reading a buffer that the
    /// launch writes, or by the device's `sync` or `poll`. But a launch that writes to a slice, or
    /// writes nothing, is finished when this returns, and gives its fault here.
    #[inline]
    pub fn launch(self, device: &impl Launcher, grid: impl Into<Grid>) -> Result<(), Error> {
        self.check()?;
        device.launch(self.over(Extent::Groups(grid.into().groups(K::DESCRIPTOR.group)?)))
    }

    /// Like [`launch`](Self::launch), over a grid that earlier work may still be computing. `grid`
    /// holds the number of units along x, and then along y and z if it is that long.
    ///
    /// # Errors
    /// As for [`launch`](Self::launch), or `grid` does not have one to three elements. A grid that
    /// turns out to be over a limit fails in the way that a fault does.
    pub fn launch_indirect(
        self,
        device: &impl Launcher,
        grid: &(impl Input<u32> + ?Sized),
    ) -> Result<(), Error> {
        let grid = grid.bind();
        if grid.len == 0 {
            return Err(Error::Range { start: 0, end: 1, len: 0 });
        }
        if let Place::Host(units) = grid.place {
            // SAFETY: the grid is borrowed for this call.
            let units = unsafe { core::slice::from_raw_parts(units.cast(), grid.len) };
            return self.launch(device, Grid::of_axes(units)?);
        }
        self.check().and(Grid::check_axes(grid.len))?;
        device.launch(self.over(Extent::Indirect(grid)))
    }

    #[inline(always)]
    pub(crate) fn check(&self) -> Result<(), Error> {
        check_size(self.oversized)?;
        each_buffer!(K, nth => {
            let parameter = &K::DESCRIPTOR.buffers[nth];
            let (len, max) = (self.bindings.as_ref()[nth].len as u64, parameter.max_len.into());
            if len > max {
                return Err(Error::limit(Limit::Length(parameter.name), len, max));
            }
            if len < parameter.min_len.into() {
                let (argument, needed) = (parameter.name, parameter.min_len);
                return Err(Error::TooShort { argument, len: len as u32, needed });
            }
        });
        Ok(())
    }

    #[inline(always)]
    fn over(&self, extent: Extent) -> Launch<'_> {
        let (bindings, words) = (self.bindings.as_ref(), self.words.as_ref());
        Launch {
            kernel: K::DESCRIPTOR,
            bindings,
            words,
            scalars: self.scalars,
            cost: self.cost,
            extent,
        }
    }
}

impl<K: Kernel> fmt::Debug for Call<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("kernel", &K::DESCRIPTOR.name).finish_non_exhaustive()
    }
}

/// The size of a [`Launch`].
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// Groups along x, y and z. Their product fits in 32 bits.
    Groups([u32; 3]),
    /// One to three `u32`s on a device: units along x, y and z.
    Indirect(Binding),
}

/// A call whose sizes have been checked, for a [`Launcher`] to pass on to a device. Only a [`Call`]
/// makes one, so its bindings are valid, and match the kernel's parameters, while it lives.
#[derive(Debug)]
pub struct Launch<'a> {
    kernel: &'static Descriptor,
    bindings: &'a [Binding],
    words: &'a [u32],
    scalars: &'static [Scalar],
    cost: Cost,
    extent: Extent,
}

impl Launch<'_> {
    /// The kernel.
    #[inline]
    pub fn kernel(&self) -> &'static Descriptor {
        self.kernel
    }

    /// The work that its caller declared, or none.
    #[inline]
    pub fn cost(&self) -> Cost {
        self.cost
    }
}

/// These are for the runtime, and are no part of the API.
#[doc(hidden)]
impl Launch<'_> {
    /// One binding for each slice argument, of a length that its parameter allows.
    #[inline]
    pub fn bindings(&self) -> &[Binding] {
        self.bindings
    }

    /// The other arguments.
    #[inline]
    pub fn words(&self) -> &[u32] {
        self.words
    }

    /// What the words stand for.
    #[inline]
    pub fn scalars(&self) -> &'static [Scalar] {
        self.scalars
    }

    /// The size of the grid.
    #[inline]
    pub fn extent(&self) -> &Extent {
        &self.extent
    }
}

/// What a kernel can be launched on: the runtime's `Device` or `Stream`, or what passes a launch on
/// to one.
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
