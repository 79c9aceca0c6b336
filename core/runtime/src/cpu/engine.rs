//! Doing one command, on this thread and the platform's.

use super::Platform;
use super::history::{Entry, History};
use super::run::{Bound, Plan, Run};
use super::workspace::Workspaces;
use crate::driver::{Dispatch, Groups, Region, Work};
use crate::sync::{AtomicU32, Hosted};
use alloc::boxed::Box;
use core::slice;
use kernlet_kernel::descriptor::{RawBuffer, THREADED};
use kernlet_kernel::{Error, Grid, Simd};

/// Work that one thread does in fewer nanoseconds than this runs on its caller. Waking the
/// dispatcher, and being woken by it, would take a large part of that.
const WORTH_QUEUEING: u64 = 200_000;
/// A rough figure for copying and filling.
const BYTES_PER_NANOSECOND: u64 = 8;

pub(super) struct Engine {
    pub(super) platform: Box<dyn Platform>,
    pub(super) simd: Simd,
    pub(super) threads: usize,
    pub(super) max_buffer_bytes: u64,
    pub(super) workspaces: Workspaces,
    /// Present if there is more than one thread.
    history: Hosted<Option<Box<History>>>,
    /// How many of this device's jobs are queued or running.
    pub(super) jobs: AtomicU32,
    /// Present if kernels are interpreted, and not run as machine code.
    #[cfg(feature = "checker")]
    pub(super) checks: Option<kernlet_kernel::check::Checks>,
}

impl Engine {
    pub(super) fn new(platform: Box<dyn Platform>, simd: Simd, threads: usize) -> Self {
        Self {
            simd,
            threads,
            max_buffer_bytes: platform.memory().unwrap_or(u64::MAX).min(isize::MAX as u64),
            // Bare metal has a main loop and an interrupt. A desktop has any number of callers.
            workspaces: Workspaces::new(if THREADED { threads + 32 } else { 2 }),
            history: Hosted::new(|| (threads > 1).then(|| Box::new(History::new()))),
            jobs: AtomicU32::new(0),
            platform,
            #[cfg(feature = "checker")]
            checks: None,
        }
    }

    pub(super) fn out_of_memory(&self, bytes: usize) -> Error {
        Error::OutOfMemory { requested: bytes as u64, used: 0, limit: self.max_buffer_bytes }
    }

    /// Whether the work is known to be too short to be worth queueing.
    #[inline]
    pub(super) fn is_short(&self, work: Work<'_>) -> bool {
        let nanoseconds = match work {
            Work::Launch(dispatch) => match dispatch.groups {
                Groups::Direct(groups) => {
                    self.entry(&dispatch, groups).and_then(|it| it.expected())
                }
                Groups::Indirect(_) => None,
            },
            Work::Write { to: region, .. }
            | Work::Fill { to: region, .. }
            | Work::Copy { to: region, .. }
            | Work::Read { from: region } => Some(region.bytes() as u64 / BYTES_PER_NANOSECOND),
        };
        nanoseconds.is_some_and(|time| time < WORTH_QUEUEING)
    }

    fn entry(&self, dispatch: &Dispatch<'_>, groups: [u32; 3]) -> Option<Entry<'_>> {
        let history = self.history.get()?.as_deref()?;
        let sizes = dispatch.buffers.iter().map(|region| region.bytes() as u32);
        let (kernel, [x, y, z]) = (dispatch.kernel.hash as u32, groups);
        Some(history.entry([kernel, x, y, z], sizes))
    }

    /// Does the work. The bytes of a read go to `deliver`.
    ///
    /// # Safety
    /// It must be a command's own work, and that command's turn at each of its blocks.
    pub(super) unsafe fn perform(
        &self,
        work: Work<'_>,
        deliver: &dyn Fn(&[u8]),
    ) -> Result<(), Error> {
        // SAFETY: a region is inside its memory, and what a command writes overlaps nothing else
        // in it. The turn keeps every other command away.
        unsafe {
            match work {
                Work::Launch(dispatch) => self.launch(&dispatch)?,
                Work::Write { to, bytes } => writable(to)?.copy_from_slice(bytes),
                Work::Fill { to, pattern } => fill(writable(to)?, pattern),
                Work::Copy { from, to } => writable(to)?.copy_from_slice(readable(from)?),
                Work::Read { from } => deliver(readable(from)?),
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`perform`](Self::perform).
    unsafe fn launch(&self, dispatch: &Dispatch<'_>) -> Result<(), Error> {
        let Dispatch { kernel, words, .. } = *dispatch;
        let groups = match dispatch.groups {
            Groups::Direct(groups) => groups,
            Groups::Indirect(grid) => {
                // SAFETY: the caller vouches for the turn.
                Grid::of_axes(bytemuck::cast_slice(unsafe { readable(grid) }?))?
                    .groups(kernel.group)?
            }
        };
        let total: u32 = groups.iter().product();
        if total == 0 {
            return Ok(());
        }
        #[cfg(feature = "checker")]
        if let Some(checks) = self.checks {
            // SAFETY: the caller vouches for the turn.
            return unsafe { super::checker::launch(dispatch, groups, checks) };
        }
        let entry = kernel.entry()?;
        let mut bound = Bound { kernel, entry, words, groups, buffers: heapless::Vec::new() };
        for (region, len) in dispatch.buffers.iter().zip(dispatch.lengths()) {
            bound.buffers.extend([RawBuffer::new(region.host()?, len)]);
        }
        let plan = Plan::new(&bound, if THREADED { self.threads.min(total as usize) } else { 1 });
        let outcome = self.workspaces.lend(plan.bytes(), |workspace| {
            // SAFETY: the workspace is lent for this plan, and the buffers are this launch's.
            let mut run = unsafe { Run::new(&bound, self.simd, plan, workspace) };
            match self.entry(dispatch, groups) {
                Some(history) => run.adaptively(&*self.platform, total, &history),
                None => run.alone(0..total),
            }
            run.outcome()
        });
        outcome.unwrap_or_else(|| Err(self.out_of_memory(plan.bytes())))
    }
}

/// # Safety
/// Nothing may write the region meanwhile.
unsafe fn readable(region: Region<'_>) -> Result<&[u8], Error> {
    // SAFETY: the region is initialised, and the caller vouches for the rest.
    Ok(unsafe { slice::from_raw_parts(region.host()?, region.bytes()) })
}

/// # Safety
/// Its command must write the region, and nothing else may use it meanwhile.
unsafe fn writable(region: Region<'_>) -> Result<&mut [u8], Error> {
    // SAFETY: as for `readable`.
    Ok(unsafe { slice::from_raw_parts_mut(region.host()?, region.bytes()) })
}

fn fill(bytes: &mut [u8], pattern: &[u8]) {
    if bytes.is_empty() || pattern.iter().all(|&byte| byte == pattern[0]) {
        return bytes.fill(pattern[0]);
    }
    // Double the pattern until it is a few pages long, and then copy that, which stays in cache.
    let (mut done, mut run) = (pattern.len(), pattern.len());
    bytes[..done].copy_from_slice(pattern);
    while done < bytes.len() {
        let step = run.min(bytes.len() - done);
        let (filled, rest) = bytes.split_at_mut(done);
        rest[..step].copy_from_slice(&filled[..step]);
        done += step;
        run = if run < 8192 { done } else { run };
    }
}
