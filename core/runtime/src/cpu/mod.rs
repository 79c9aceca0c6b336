//! The driver for this processor.
//!
//! A launch is finished when it returns. The thread that makes it always takes part, and the
//! [`Platform`] may bring others.

mod block;
mod chunks;
mod history;
mod platform;
mod run;
mod workspace;

pub use block::Block;
pub use platform::{BareMetal, Platform};

use crate::driver::{Dispatch, Driver};
use crate::{DeviceKind, Properties};
use alloc::boxed::Box;
use alloc::format;
use core::alloc::Layout;
use core::ptr::NonNull;
use history::History;
use kernlet_kernel::descriptor::THREADED;
use kernlet_kernel::{Error, Simd};
use run::{Plan, Run};
use workspace::Workspaces;

/// The most threads that one launch is shared among.
pub const MAX_THREADS: usize = 1024;

/// Runs kernels as native code, on the threads of a platform.
pub struct Cpu<P> {
    platform: P,
    simd: Simd,
    threads: usize,
    max_buffer_bytes: u64,
    workspaces: Workspaces,
    /// Present if launches can be shared among threads.
    history: Option<Box<History>>,
}

impl<P: Platform> Cpu<P> {
    /// A driver that uses `simd`, or the widest level below it that this processor has.
    pub fn new(platform: P, simd: Simd) -> Self {
        let threads = if THREADED { platform.threads().clamp(1, MAX_THREADS) } else { 1 };
        let simd = Simd::available().find(|&level| level as u8 <= simd as u8);
        Self {
            simd: simd.unwrap_or(Simd::Scalar),
            threads,
            max_buffer_bytes: platform.memory().unwrap_or(u64::MAX).min(isize::MAX as u64),
            // Bare metal has a main loop and an interrupt. A desktop has any number of callers.
            workspaces: Workspaces::new(if THREADED { threads + 32 } else { 2 }),
            history: (threads > 1).then(|| Box::new(History::new())),
            platform,
        }
    }

    fn out_of_memory(&self, bytes: usize) -> Error {
        Error::OutOfMemory { requested: bytes as u64, limit: self.max_buffer_bytes }
    }
}

impl<P: Platform> Driver for Cpu<P> {
    type Memory = Block;

    const QUEUES: bool = false;

    fn properties(&self) -> Properties {
        let Self { simd, threads, .. } = *self;
        let name = format!("CPU ({simd}, {threads} thread{})", if threads == 1 { "" } else { "s" });
        let basic = Properties::new(name, DeviceKind::Cpu, "native", self.max_buffer_bytes);
        let (simd, threads) = (Some(simd), Some(threads));
        Properties { has_f64: true, has_i64: true, simd, threads, ..basic }
    }

    fn allocate(&self, layout: Layout) -> Result<Block, Error> {
        Block::zeroed(layout).ok_or_else(|| self.out_of_memory(layout.size()))
    }

    fn write(&self, memory: &mut Block, bytes: &[u8]) -> Result<(), Error> {
        assert!(memory.len() == bytes.len());
        // SAFETY: the sizes match, and `&mut` keeps everything else from the block.
        unsafe { memory.data().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn read(&self, memory: &Block, bytes: &mut [u8]) -> Result<(), Error> {
        assert!(memory.len() == bytes.len());
        // SAFETY: the sizes match, and a launch that writes a buffer borrows it until it is done.
        unsafe { memory.data().copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    fn launch(&self, dispatch: &Dispatch<'_, Block>) -> Result<(), Error> {
        // Another driver may wrap this one, and it need not be right for this to be safe.
        for (buffer, parameter) in dispatch.buffers().iter().zip(dispatch.kernel().buffers) {
            assert_eq!(buffer.memory.len(), buffer.len as usize * parameter.element_size as usize);
        }
        let groups = dispatch.groups();
        let total: u32 = groups.iter().product();
        let history = self.history.as_deref().filter(|_| THREADED && total > 1);
        let plan = Plan::new(dispatch, history.map_or(1, |_| self.threads.min(total as usize)));
        let outcome = self.workspaces.lend(plan.bytes(), |workspace| {
            // SAFETY: the workspace is lent for this plan.
            let mut run = unsafe { Run::new(dispatch, self.simd, plan, workspace) };
            match history {
                None => run.alone(0..total),
                Some(history) => {
                    let lengths = dispatch.buffers().iter().map(|buffer| buffer.len);
                    let kernel = core::ptr::from_ref(dispatch.kernel()).addr() as u32;
                    let shape = [kernel].into_iter().chain(groups).chain(lengths);
                    run.adaptively(&self.platform, total, &history.entry(shape));
                }
            }
            run.outcome()
        });
        outcome.unwrap_or_else(|| Err(self.out_of_memory(plan.bytes())))
    }

    fn sync(&self) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn borrow(&self, slice: NonNull<[u8]>) -> Option<Block> {
        Some(Block::borrowed(slice))
    }
}
