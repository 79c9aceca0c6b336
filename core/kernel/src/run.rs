//! Running a kernel on slices, on this thread.

use crate::argument::Place;
use crate::call::{MAX_BUFFERS, each_buffer};
use crate::descriptor::{Job, RawBuffer};
use crate::scratch::{check_room, check_stack};
use crate::{Call, Error, Grid, Kernel, OnStack, ScratchMemory, Simd};
use core::hint::unreachable_unchecked;
use core::mem::MaybeUninit;
use core::ops::Range;

impl<K: Kernel> Call<'_, K> {
    /// Runs the kernel on this thread, over a grid of units that is rounded up to whole groups.
    /// The arguments must be slices. Nothing is allocated: scratch memory is on the stack, and a
    /// kernel that needs over [`MAX_STACK_SCRATCH`](crate::MAX_STACK_SCRATCH) does not build.
    ///
    /// # Errors
    /// A unit faults, an argument is a device buffer, or a size does not fit in 32 bits.
    #[inline]
    pub fn run(self, grid: impl Into<Grid>) -> Result<(), Error> {
        const { check_stack::<K>() };
        self.run_all(OnStack, Simd::best(), grid.into())
    }

    /// Like [`run`](Self::run), with the caller's scratch memory. It does not build if that is a
    /// [`Scratch`](struct@crate::Scratch) that is too small.
    ///
    /// # Errors
    /// As for [`run`](Self::run). Also, with nothing changed, [`Error::Busy`] if another kernel has
    /// the `Scratch`, or [`Error::Limit`] if a slice is too short.
    #[inline]
    pub fn run_in<M: ScratchMemory>(self, scratch: M, grid: impl Into<Grid>) -> Result<(), Error> {
        const { check_room::<K, M>() };
        self.run_all(scratch, Simd::best(), grid.into())
    }

    /// Like [`run`](Self::run), with instructions no wider than `simd`, and with no limit on the
    /// scratch memory that goes on the stack. It is for the kernel library and for tests, and is no
    /// part of the API.
    #[doc(hidden)]
    #[inline]
    pub fn run_with(self, simd: Simd, grid: impl Into<Grid>) -> Result<(), Error> {
        self.run_all(OnStack, simd, grid.into())
    }

    #[inline(always)]
    fn run_all(self, mut scratch: impl ScratchMemory, simd: Simd, grid: Grid) -> Result<(), Error> {
        let groups = self.prepare(grid)?;
        #[cfg(feature = "checker")]
        if let Some(checks) = K::DESCRIPTOR.bytecode.asked()? {
            let buffers: alloc::vec::Vec<_> = self
                .bindings
                .as_ref()
                .iter()
                .filter_map(|it| {
                    let Place::Host(data) = it.place else { return None };
                    Some(RawBuffer::new(data, it.len as u32))
                })
                .collect();
            // SAFETY: `self` borrows the slices, and `prepare` has checked them.
            return unsafe { K::DESCRIPTOR.check(&buffers, self.words.as_ref(), groups, checks) };
        }
        let all = 0..groups[0] * groups[1] * groups[2];
        // SAFETY: the call is prepared, and the memory is the stack or has passed `check_room`.
        let site = scratch.lend::<K, _>(|it| unsafe { self.run_groups(groups, all, it, simd) })?;
        // SAFETY: the kernel gave the site.
        unsafe { K::DESCRIPTOR.outcome(site) }
    }

    /// Checks that the call can run here, and gives the groups along each axis.
    #[inline(always)]
    pub(crate) fn prepare(&self, grid: Grid) -> Result<[u32; 3], Error> {
        self.check()?;
        K::DESCRIPTOR.entry()?;
        let groups = grid.groups(K::DESCRIPTOR.group)?;
        each_buffer!(K, nth => {
            if let Place::Device { .. } = self.bindings.as_ref()[nth].place {
                return Err(Error::WrongDevice { argument: K::DESCRIPTOR.buffers[nth].name });
            }
        });
        Ok(groups)
    }

    /// Runs a range of the groups, and gives the site of a fault.
    ///
    /// # Safety
    /// `groups` must be from [`prepare`](Self::prepare), and the rest as [`Job`] says. No other
    /// thread may be running this call.
    #[inline(always)]
    pub(crate) unsafe fn run_groups(
        &self,
        groups: [u32; 3],
        range: Range<u32>,
        scratch: *mut u8,
        simd: Simd,
    ) -> Option<u32> {
        let (bindings, words) = (self.bindings.as_ref(), self.words.as_ref());
        let mut buffers = [const { MaybeUninit::uninit() }; MAX_BUFFERS];
        each_buffer!(K, nth => {
            // SAFETY: `prepare` refuses any other place.
            let Place::Host(data) = bindings[nth].place else { unsafe { unreachable_unchecked() } };
            buffers[nth].write(RawBuffer::new(data, bindings[nth].len as u32));
        });
        // SAFETY: that wrote one for each binding.
        let buffers = unsafe { buffers[..bindings.len()].assume_init_ref() };
        let job = Job { buffers, words, groups, range, scratch, simd };
        // SAFETY: `self` borrows the slices, and `prepare` has checked their sizes and the entry.
        unsafe { K::DESCRIPTOR.native.unwrap_unchecked()(&job) }
    }
}
