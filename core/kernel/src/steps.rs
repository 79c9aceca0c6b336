//! Running a kernel a few groups at a time.

use crate::scratch::{check_room, check_stack};
use crate::{Call, Error, Grid, Kernel, OnStack, ScratchMemory, Simd};
use core::fmt;
use core::future::poll_fn;
use core::task::Poll;

/// A run that goes forward only when asked, so that other work can come between its groups. It
/// leaves the same values as [`Call::run`], and borrows the arguments until it is dropped.
///
/// Nothing is kept in scratch memory between steps, so other kernels can use it then. Dropping a
/// run part way leaves what its groups have written so far, and forgets any fault among them.
#[must_use = "a run in steps does nothing until `.run(groups)` or `.yielding(groups).await`"]
pub struct Steps<'a, K: Kernel, M = OnStack> {
    call: Call<'a, K>,
    scratch: M,
    groups: [u32; 3],
    /// How many groups have run.
    done: u32,
    /// The site of the first fault.
    site: Option<u32>,
}

// SAFETY: the call's pointers are all to slices that it borrows, whose elements are plain bytes.
unsafe impl<K: Kernel, M: Send> Send for Steps<'_, K, M> {}

impl<K: Kernel, M> fmt::Debug for Steps<'_, K, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Steps")
            .field("kernel", &K::DESCRIPTOR.name)
            .field("groups", &self.groups)
            .field("done", &self.done)
            .finish_non_exhaustive()
    }
}

impl<'a, K: Kernel> Call<'a, K> {
    /// Gets ready to [`run`](Self::run) the kernel a few groups at a time.
    ///
    /// # Errors
    /// An argument is a device buffer, or a size does not fit in 32 bits.
    #[inline]
    pub fn steps(self, grid: impl Into<Grid>) -> Result<Steps<'a, K>, Error> {
        const { check_stack::<K>() };
        Steps::new(self, OnStack, grid.into())
    }

    /// Like [`steps`](Self::steps), with scratch memory as for [`run_in`](Self::run_in).
    ///
    /// # Errors
    /// As for [`steps`](Self::steps).
    #[inline]
    pub fn steps_in<M: ScratchMemory>(
        self,
        scratch: M,
        grid: impl Into<Grid>,
    ) -> Result<Steps<'a, K, M>, Error> {
        const { check_room::<K, M>() };
        Steps::new(self, scratch, grid.into())
    }
}

impl<'a, K: Kernel, M: ScratchMemory> Steps<'a, K, M> {
    #[inline(always)]
    fn new(call: Call<'a, K>, scratch: M, grid: Grid) -> Result<Self, Error> {
        Ok(Self { groups: call.prepare(grid)?, call, scratch, done: 0, site: None })
    }

    /// How many groups have yet to run.
    #[inline]
    pub fn remaining(&self) -> usize {
        (self.groups[0] * self.groups[1] * self.groups[2] - self.done) as usize
    }

    /// Runs the next `groups` groups, or all that remain if those are fewer.
    ///
    /// # Errors
    /// No groups remain, and a unit faulted in this step or an earlier one: as in one run, a fault
    /// does not stop the other groups. Or the scratch memory is busy or too short, as for
    /// [`Call::run_in`]; then nothing has changed, and the step can be tried again.
    pub fn run(&mut self, groups: usize) -> Result<(), Error> {
        let range = self.done..self.done + groups.min(self.remaining()) as u32;
        if !range.is_empty() {
            let end = range.end;
            let site = self.scratch.lend::<K, _>(|scratch| {
                // SAFETY: the call is prepared, the range is within its groups, and the size of
                // the memory was checked when `self` was made.
                unsafe { self.call.run_groups(self.groups, range, scratch, Simd::best()) }
            })?;
            (self.done, self.site) = (end, self.site.or(site));
        }
        // SAFETY: the kernel gave the site.
        unsafe { K::DESCRIPTOR.outcome(self.site.filter(|_| self.remaining() == 0)) }
    }

    /// Runs all that remains, `groups` at a time but at least one, and lets the executor's other
    /// tasks run between steps. Any executor will do. If the future is dropped, the run stops
    /// between two steps, and can go on later.
    ///
    /// # Errors
    /// As for [`run`](Self::run). It does not wait for scratch memory that is busy: on an
    /// interrupt's executor, that would keep the code that has it from ever finishing.
    pub fn yielding(&mut self, groups: usize) -> impl Future<Output = Result<(), Error>> {
        poll_fn(move |context| {
            self.run(groups.max(1))?;
            if self.remaining() == 0 {
                return Poll::Ready(Ok(()));
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
    }
}
