//! Running one launch, on one thread or on several.

use super::Platform;
use super::chunks::Chunks;
use super::history::Entry;
use core::ops::Range;
use kernlet_kernel::descriptor::{
    self, Access, Descriptor, Job, RawBuffer, SCRATCH_ALIGN, THREADED,
};
use kernlet_kernel::launch::MAX_BUFFERS;
use kernlet_kernel::{Error, Simd};
use portable_atomic::{AtomicU32, Ordering::Relaxed};

/// Work that one thread does in fewer nanoseconds than this is not worth sharing.
const WORTH_SHARING: u64 = 8_000;
/// The nanoseconds of work in the smallest chunk worth taking. Less than this is done sooner by a
/// thread that is late, but has the data in its cache, than by one that must fetch it.
const WORTH_TAKING: u64 = 3_000;
/// The most bytes in one thread's private copy of a buffer.
const MAX_COPY: u64 = 4 << 20;
const NO_FAULT: u32 = u32::MAX;

/// A launch with its grid and its addresses known.
pub(super) struct Bound<'a> {
    pub(super) kernel: &'static Descriptor,
    pub(super) entry: descriptor::Entry,
    pub(super) words: &'a [u32],
    pub(super) groups: [u32; 3],
    pub(super) buffers: Buffers,
}

impl Bound<'_> {
    /// The size of each buffer in bytes.
    fn sizes(&self) -> impl Iterator<Item = usize> {
        let pairs = self.buffers.iter().zip(self.kernel.buffers);
        pairs.map(|(buffer, parameter)| buffer.len as usize * parameter.element_size as usize)
    }
}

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
    pub(super) fn new(launch: &Bound<'_>, threads: usize) -> Self {
        let kernel = launch.kernel;
        let mut plan = Self { threads, stride: padded(kernel.scratch), private: 0 };
        if !THREADED || threads == 1 {
            return plan;
        }
        // Zeroing and adding in an element costs far less than one atomic add, which a unit is
        // taken to make. Small copies cost so little that they are made whatever the grid.
        let units: f64 = launch.groups.into_iter().chain(kernel.group).map(f64::from).product();
        let affordable = ((units * 16.0) as u64).saturating_add(128 << 10) / threads as u64;
        plan.stride += SCRATCH_ALIGN;
        for (number, (bytes, parameter)) in launch.sizes().zip(kernel.buffers).enumerate() {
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
    launch: &'a Bound<'a>,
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
    /// `plan` must be for this launch, whose buffers nothing else may use, and `workspace` must
    /// be [`Plan::bytes`] initialised bytes, aligned for scratch memory, that nothing else uses
    /// while the result lives.
    pub(super) unsafe fn new(
        launch: &'a Bound<'a>,
        simd: Simd,
        plan: Plan,
        workspace: *mut u8,
    ) -> Self {
        Self { launch, simd, plan, workspace, fault: AtomicU32::new(NO_FAULT) }
    }

    pub(super) fn outcome(self) -> Result<(), Error> {
        match self.fault.into_inner() {
            NO_FAULT => Ok(()),
            site => Err(self.launch.kernel.fault(site)),
        }
    }

    /// Runs these groups on this thread.
    pub(super) fn alone(&mut self, groups: Range<u32>) {
        // SAFETY: `&mut self` keeps every other thread out.
        unsafe { self.native(0, &self.launch.buffers, groups) }
    }

    /// Runs all `total` groups, on as many threads as pay for themselves. A launch that was short
    /// last time starts on this thread, and is shared after all if it turns out long.
    pub(super) fn adaptively(&mut self, platform: &dyn Platform, total: u32, history: &Entry<'_>) {
        let Some(start) = platform.now() else {
            self.together(platform, 0..total, None);
            return;
        };
        let elapsed = || platform.now().unwrap_or(start).saturating_sub(start);
        let (mut done, mut spent, mut expected) = (0, 0, history.expected());
        if total == 1 || expected.is_some_and(|time| time < WORTH_SHARING) {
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
        platform: &dyn Platform,
        groups: Range<u32>,
        expected: Option<u64>,
    ) -> u64 {
        let (threads, count) = (self.plan.threads, groups.len() as u64);
        let least = expected.map_or(0, |time| count * WORTH_TAKING / time.max(WORTH_SHARING));
        let least = least.min(count / threads as u64).max(1) as u32;
        let mut chunks = Chunks::new(self.launch.groups[0], least);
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
        let mut buffers = self.launch.buffers.clone();
        for (number, buffer) in buffers.iter_mut().enumerate() {
            buffer.alone = self.plan.private >> number & 1 == 1;
        }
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
            let buffer = self.launch.buffers[number].data;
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

    /// # Safety
    /// As for [`join`](Self::join), and `buffers` must be truthful about which are `alone`.
    unsafe fn native(&self, thread: usize, buffers: &[RawBuffer], range: Range<u32>) {
        let Bound { words, groups, .. } = *self.launch;
        let (scratch, simd) = (self.part(thread), self.simd);
        let job = Job::new(buffers, words, groups, range, scratch, simd);
        // SAFETY: a launch matches its kernel, and this thread has the scratch to itself.
        if let Some(site) = unsafe { (self.launch.entry)(&job) } {
            self.fault.fetch_min(site, Relaxed);
        }
    }

    fn part(&self, thread: usize) -> *mut u8 {
        self.workspace.wrapping_add(thread * self.plan.stride)
    }

    fn joined(&self, thread: usize) -> *mut u8 {
        self.part(thread).wrapping_add(padded(self.launch.kernel.scratch))
    }

    fn threads_with_copies(&self) -> Range<usize> {
        1..if self.plan.private == 0 { 1 } else { self.plan.threads }
    }

    /// The buffer's number, the address and the size of each of a thread's private copies.
    fn copies(&self, thread: usize) -> impl Iterator<Item = (usize, *mut u8, usize)> {
        let mut next = self.joined(thread).wrapping_add(SCRATCH_ALIGN);
        let sizes = self.launch.sizes().enumerate();
        sizes.filter(|(n, _)| self.plan.private >> n & 1 == 1).map(move |(number, bytes)| {
            let copy = next;
            next = next.wrapping_add(padded(bytes));
            (number, copy, bytes)
        })
    }
}
