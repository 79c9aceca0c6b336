//! Running one launch, on one thread or on several.

use super::chunks::Chunks;
use super::history::Entry;
use super::{Block, Platform};
use crate::driver::Dispatch;
use core::ops::Range;
use kernlet_kernel::descriptor::{Access, Descriptor, Job, RawBuffer, SCRATCH_ALIGN};
use kernlet_kernel::launch::MAX_BUFFERS;
use kernlet_kernel::{Error, Simd};
use portable_atomic::{AtomicU32, Ordering::Relaxed};

/// Work that one thread does in fewer nanoseconds than this is not worth sharing.
const WORTH_SHARING: u64 = 8_000;
/// The nanoseconds of work in the smallest chunk worth taking.
const WORTH_TAKING: u64 = 1_500;
/// The most bytes in one thread's private copy of a buffer.
const MAX_COPY: u64 = 4 << 20;
const NO_FAULT: u32 = u32::MAX;

/// How a launch lays out its workspace. Each thread has a part, which holds its scratch memory,
/// then whether it has joined in, then its private copies of `Accumulate` buffers.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    threads: usize,
    /// Bytes from one thread's part to the next.
    stride: usize,
    /// A bit for each buffer that has private copies.
    private: u32,
}

impl Plan {
    pub(super) fn new(dispatch: &Dispatch<'_, Block>, threads: usize) -> Self {
        let kernel = dispatch.kernel();
        let mut plan = Self { threads, stride: padded(kernel.scratch), private: 0 };
        if threads == 1 {
            return plan;
        }
        // Zeroing and adding in an element costs far less than one atomic add, which a unit is
        // taken to make. Small copies cost so little that they are made whatever the grid.
        let units: f64 = dispatch.groups().into_iter().chain(kernel.group).map(f64::from).product();
        let affordable = ((units * 16.0) as u64).saturating_add(128 << 10) / threads as u64;
        plan.stride += SCRATCH_ALIGN;
        for (number, (buffer, parameter)) in
            dispatch.buffers().iter().zip(kernel.buffers).enumerate()
        {
            let bytes = buffer.memory.len();
            if parameter.access == Access::Accumulate && bytes as u64 <= affordable.min(MAX_COPY) {
                plan.private |= 1 << number;
                plan.stride += padded(bytes);
            }
        }
        plan
    }

    pub(super) fn bytes(self) -> usize {
        self.stride.saturating_mul(self.threads)
    }
}

fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(SCRATCH_ALIGN)
}

type Buffers = heapless::Vec<RawBuffer, MAX_BUFFERS>;

/// A launch in progress.
pub(super) struct Run<'a> {
    dispatch: &'a Dispatch<'a, Block>,
    kernel: &'static Descriptor,
    simd: Simd,
    plan: Plan,
    workspace: *mut u8,
    /// The lowest site at which a unit has faulted.
    fault: AtomicU32,
}

// SAFETY: each thread uses only its own part of the workspace. Native code is made to share the
// buffers of a launch among threads.
unsafe impl Sync for Run<'_> {}

impl<'a> Run<'a> {
    /// # Safety
    /// `plan` must be for this dispatch, and `workspace` must be [`Plan::bytes`] initialised bytes,
    /// aligned for scratch memory, that nothing else uses while the result lives.
    pub(super) unsafe fn new(
        dispatch: &'a Dispatch<'a, Block>,
        simd: Simd,
        plan: Plan,
        workspace: *mut u8,
    ) -> Self {
        let (kernel, fault) = (dispatch.kernel(), AtomicU32::new(NO_FAULT));
        Self { dispatch, kernel, simd, plan, workspace, fault }
    }

    pub(super) fn outcome(self) -> Result<(), Error> {
        match self.fault.into_inner() {
            NO_FAULT => Ok(()),
            site => Err(self.kernel.fault(site)),
        }
    }

    /// Runs these groups on this thread.
    pub(super) fn alone(&mut self, groups: Range<u32>) {
        let mut buffers = Buffers::new();
        self.bind(&mut buffers, |_| true);
        // SAFETY: `&mut self` keeps every other thread out.
        unsafe { self.native(0, &buffers, groups) }
    }

    /// Runs all `total` groups, on as many threads as pay for themselves. A launch that was short
    /// last time starts on this thread, and is shared after all if it turns out long.
    pub(super) fn adaptively(&mut self, platform: &impl Platform, total: u32, history: &Entry<'_>) {
        let Some(start) = platform.now() else {
            self.together(platform, 0..total, None);
            return;
        };
        let elapsed = || platform.now().unwrap_or(start).saturating_sub(start);
        let (mut done, mut spent, mut expected) = (0, 0, history.expected());
        if expected.is_some_and(|time| time < WORTH_SHARING) {
            for end in [total.div_ceil(16), total.div_ceil(4), total.div_ceil(2), total] {
                if end > done && spent < WORTH_SHARING {
                    self.alone(done..end);
                    (done, spent) = (end, elapsed());
                }
            }
            expected = None;
        }
        if done < total {
            spent += self.together(platform, done..total, expected);
        }
        history.record(spent);
    }

    /// Shares these groups among the threads, and estimates the nanoseconds that one would need.
    #[inline(never)]
    fn together(
        &mut self,
        platform: &impl Platform,
        groups: Range<u32>,
        expected: Option<u64>,
    ) -> u64 {
        let (threads, count) = (self.plan.threads, groups.len() as u64);
        let least = expected.map_or(0, |time| count * WORTH_TAKING / time.max(WORTH_SHARING));
        let least = least.min(count / threads as u64).max(1) as u32;
        let mut chunks = Chunks::new(self.dispatch.groups()[0], least);
        chunks.fill(groups, threads);

        // Time spent waking and waiting is left out, or a short launch would always look long.
        let working = AtomicU32::new(0);
        for thread in self.threads_with_copies() {
            // SAFETY: the flag is inside the workspace, and no other thread has started.
            unsafe { self.joined(thread).write(0) };
        }
        let this = &*self;
        platform.parallel(threads, &|thread| {
            let mut chunks = chunks.take(thread).peekable();
            if chunks.peek().is_none() {
                return;
            }
            let start = platform.now().unwrap_or(0);
            // SAFETY: the platform gives each number, which is below `threads`, to one thread.
            unsafe { this.join(thread, chunks) };
            let time = platform.now().unwrap_or(0).saturating_sub(start);
            working.fetch_add(time.min(u64::from(u32::MAX) / threads as u64) as u32, Relaxed);
        });
        self.add_in_copies();
        working.into_inner().into()
    }

    /// One thread's share of [`together`](Self::together).
    ///
    /// # Safety
    /// `thread` must be one of the plan's, and no other thread may be using it.
    unsafe fn join(&self, thread: usize, chunks: impl Iterator<Item = Range<u32>>) {
        // The caller has a buffer to itself when all the others have copies.
        let mut buffers = Buffers::new();
        self.bind(&mut buffers, |number| self.plan.private >> number & 1 == 1);
        if self.threads_with_copies().contains(&thread) {
            for (number, copy, bytes) in self.copies(thread) {
                // SAFETY: the copy is inside this thread's part of the workspace.
                unsafe { copy.write_bytes(0, bytes) };
                buffers[number].data = copy;
            }
            // SAFETY: so is the flag.
            unsafe { self.joined(thread).write(1) };
        }
        // SAFETY: the caller vouches for `thread`, and only private buffers are `alone`.
        chunks.for_each(|groups| unsafe { self.native(thread, &buffers, groups) });
    }

    /// Adds the private copies to their buffers.
    fn add_in_copies(&mut self) {
        // SAFETY: the flags are inside the workspace, and every other thread has finished.
        let joined = self.threads_with_copies().filter(|&n| unsafe { *self.joined(n) } == 1);
        for (number, copy, bytes) in joined.flat_map(|thread| self.copies(thread)) {
            let buffer = self.dispatch.buffers()[number].memory.data();
            // SAFETY: both hold `bytes` of 32-bit integers, and the launch may write the buffer.
            let (totals, parts) = unsafe {
                let totals = core::slice::from_raw_parts_mut(buffer.cast::<u32>(), bytes / 4);
                (totals, core::slice::from_raw_parts(copy.cast::<u32>(), bytes / 4))
            };
            for (total, part) in totals.iter_mut().zip(parts) {
                *total = total.wrapping_add(*part);
            }
        }
    }

    fn bind(&self, buffers: &mut Buffers, alone: impl Fn(usize) -> bool) {
        buffers.extend(self.dispatch.buffers().iter().enumerate().map(|(number, buffer)| {
            RawBuffer { data: buffer.memory.data(), len: buffer.len, alone: alone(number) }
        }));
    }

    /// # Safety
    /// As for [`join`](Self::join), and `buffers` must be truthful about which are `alone`.
    unsafe fn native(&self, thread: usize, buffers: &[RawBuffer], range: Range<u32>) {
        let (words, groups) = (self.dispatch.words(), self.dispatch.groups());
        let (scratch, simd) = (self.part(thread), self.simd);
        let job = Job { buffers, words, groups, range, scratch, simd };
        // SAFETY: a dispatch matches its kernel, and this thread has the scratch to itself.
        if let Some(site) = unsafe { (self.kernel.native)(&job) } {
            self.fault.fetch_min(site, Relaxed);
        }
    }

    fn part(&self, thread: usize) -> *mut u8 {
        self.workspace.wrapping_add(thread * self.plan.stride)
    }

    fn joined(&self, thread: usize) -> *mut u8 {
        self.part(thread).wrapping_add(padded(self.kernel.scratch))
    }

    fn threads_with_copies(&self) -> Range<usize> {
        1..if self.plan.private == 0 { 1 } else { self.plan.threads }
    }

    /// The buffer's number, the address and the size of each of a thread's private copies.
    fn copies(&self, thread: usize) -> impl Iterator<Item = (usize, *mut u8, usize)> {
        let mut next = self.joined(thread).wrapping_add(SCRATCH_ALIGN);
        let buffers = self.dispatch.buffers().iter().enumerate();
        buffers.filter(|(n, _)| self.plan.private >> n & 1 == 1).map(move |(number, buffer)| {
            let (copy, bytes) = (next, buffer.memory.len());
            next = next.wrapping_add(padded(bytes));
            (number, copy, bytes)
        })
    }
}
