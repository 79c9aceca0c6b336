//! Operations on slices, on this thread.

use crate::{Class, Hardware, Target, Variants};
use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;
use kernlet_kernel::launch::{Binding, Place};
use kernlet_kernel::{Call, Error, Grid, Input, Kernel, Output, Pod, Simd};
use kernlet_kernel::{Limit, MAX_STACK_SCRATCH};

/// What a temporary is aligned to: a cache line, or where memory is scarce, the widest element.
const ALIGN: usize = if matches!(Class::NATIVE, Class::Simd) { 64 } else { 8 };

/// Runs operations on slices, on the calling thread, with no device and no tuning. Each uses the
/// first of its variants that fits and has room for its temporaries.
#[derive(Debug)]
pub struct Here<'a> {
    /// The caller's memory for temporaries, if it gave any.
    scratch: Option<NonNull<[u8]>>,
    /// How many of its bytes are taken, and by how many temporaries.
    used: Cell<usize>,
    live: Cell<usize>,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: it stands for a `&mut [u8]`, and cannot move while a temporary borrows it.
unsafe impl Send for Here<'_> {}

impl<'a> Here<'a> {
    /// Temporaries go on the heap. Without the `device` feature, there is no room for any.
    #[inline(always)]
    pub const fn new() -> Self {
        Self { scratch: None, used: Cell::new(0), live: Cell::new(0), borrow: PhantomData }
    }

    /// Temporaries go in `scratch`, so nothing is allocated. Each may skip up to 7 bytes to be
    /// aligned, or 63 on a processor with SIMD.
    #[inline(always)]
    pub fn with_scratch<T: Pod>(scratch: &'a mut [T]) -> Self {
        Self { scratch: Some(bytemuck::cast_slice_mut::<T, u8>(scratch).into()), ..Self::new() }
    }

    fn no_room(&self, bytes: usize) -> Error {
        let limit = self.scratch.map_or(0, |it| it.len()) as u64;
        Error::OutOfMemory { requested: bytes as u64, used: self.used.get() as u64, limit }
    }
}

impl Default for Here<'_> {
    fn default() -> Self {
        Self::new()
    }
}

// SAFETY: grids and lengths are used as they are given, and the processor does not change.
unsafe impl Target for Here<'_> {
    type Temporary<'a, T: Pod>
        = Temporary<'a, T>
    where
        Self: 'a;

    const CLASSES: &'static [Class] = &[Class::NATIVE];

    #[inline(always)]
    fn hardware(&self) -> Hardware {
        let (class, simd) = (Class::NATIVE, Simd::best());
        Hardware {
            class,
            simd,
            threads: 1,
            has_subgroups: true,
            has_f64: true,
            has_i64: true,
            has_matrices: false,
            max_group_bytes: u64::MAX,
        }
    }

    #[inline(always)]
    fn run<K: Kernel>(&self, call: Call<'_, K>, grid: impl Into<Grid>) -> Result<(), Error> {
        // `run` would refuse to build for the scratch memory of another class's variant, which is
        // mentioned here though it never runs.
        if const { K::SCRATCH <= MAX_STACK_SCRATCH } {
            call.run_with(Simd::best(), grid)
        } else {
            let limit = Limit::Scratch(K::DESCRIPTOR.name);
            Err(Error::limit(limit, K::SCRATCH as u64, MAX_STACK_SCRATCH as u64))
        }
    }

    #[inline]
    fn temporary<T: Pod>(&self, len: usize) -> Result<Temporary<'_, T>, Error> {
        let (bytes, align) = (len.saturating_mul(size_of::<T>()), ALIGN.max(align_of::<T>()));
        let made = |data, home| Ok(Temporary { data, len, home });
        match self.scratch {
            _ if bytes == 0 => made(NonNull::dangling(), Home::Nowhere),
            Some(scratch) => {
                let (base, before) = (scratch.cast::<u8>(), self.used.get());
                let start = before + (base.addr().get() + before).wrapping_neg() % align;
                let end = start.saturating_add(bytes);
                if end > scratch.len() {
                    return Err(self.no_room(bytes));
                }
                self.used.set(end);
                self.live.set(self.live.get() + 1);
                // SAFETY: `start` is inside the scratch memory.
                made(unsafe { base.add(start) }.cast(), Home::Scratch { here: self, before, end })
            }
            #[cfg(feature = "device")]
            None => {
                let layout = core::alloc::Layout::from_size_align(bytes, align);
                let layout = layout.map_err(|_| self.no_room(bytes))?;
                // SAFETY: the size is not zero.
                let data = NonNull::new(unsafe { alloc::alloc::alloc_zeroed(layout) });
                made(data.ok_or_else(|| self.no_room(bytes))?.cast(), Home::Heap(layout))
            }
            #[cfg(not(feature = "device"))]
            None => Err(self.no_room(bytes)),
        }
    }

    #[inline(always)]
    fn choose(
        &self,
        variants: &Variants,
        _: &[usize],
        mut launch: impl FnMut(usize, &Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut refusal = Error::Unfit;
        for variant in 0..variants.names().len() {
            match launch(variant, self) {
                Err(Error::Unfit) => {}
                Err(error @ Error::OutOfMemory { .. }) => refusal = error,
                outcome => return outcome,
            }
        }
        Err(refusal)
    }
}

/// Elements from [`Here`]'s scratch memory, or from the heap.
#[derive(Debug)]
pub struct Temporary<'a, T> {
    data: NonNull<T>,
    len: usize,
    home: Home<'a>,
}

#[derive(Debug)]
enum Home<'a> {
    Nowhere,
    Scratch {
        here: &'a Here<'a>,
        before: usize,
        end: usize,
    },
    #[cfg(feature = "device")]
    Heap(core::alloc::Layout),
}

impl<T> Drop for Temporary<'_, T> {
    #[inline]
    fn drop(&mut self) {
        match self.home {
            Home::Nowhere => {}
            // One that is dropped before a later one is given back when they all have been.
            Home::Scratch { here, before, end } => {
                here.live.set(here.live.get() - 1);
                if here.live.get() == 0 {
                    here.used.set(0);
                } else if here.used.get() == end {
                    here.used.set(before);
                }
            }
            #[cfg(feature = "device")]
            // SAFETY: it was allocated with this layout.
            Home::Heap(layout) => unsafe {
                alloc::alloc::dealloc(self.data.as_ptr().cast(), layout);
            },
        }
    }
}

// SAFETY: the elements are aligned and initialised, any bytes are a `T`, and only this has them.
unsafe impl<T: Pod> Input<T> for Temporary<'_, T> {
    #[inline(always)]
    fn bind(&self) -> Binding {
        Binding { place: Place::Host(self.data.as_ptr().cast()), len: self.len }
    }
}

// SAFETY: as for `Input`.
unsafe impl<T: Pod> Output<T> for Temporary<'_, T> {
    #[inline(always)]
    fn bind_mut(&mut self) -> Binding {
        self.bind()
    }
}
