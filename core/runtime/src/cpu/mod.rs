//! The driver for this processor.
//!
//! Commands go through one queue for the whole process. Whichever thread runs a launch takes part
//! in it, and the [`Platform`] may bring others. The hidden items are for `kernlet`, and are no part
//! of the API.

#[cfg(feature = "checker")]
mod checker;
mod chunks;
mod engine;
mod fingerprint;
mod history;
mod job;
mod platform;
mod queue;
mod run;
mod turns;
mod workspace;

#[cfg(feature = "checker")]
pub use checker::checker;
pub use platform::{BareMetal, Platform};
pub(crate) use turns::Turns;

use crate::driver::{Command, Driver, Fence, Memory, Work};
use crate::memory::HostMemory;
use crate::registry::DeviceId;
use crate::sync::Arc;
use crate::sync::Ordering::Acquire;
use crate::{Device, DeviceKind, Properties, system};
use alloc::boxed::Box;
use alloc::string::ToString;
use core::alloc::Layout;
use core::fmt;
use engine::Engine;
use job::{Job, Order};
use kernlet_kernel::descriptor::THREADED;
use kernlet_kernel::{Error, Simd};
use queue::QUEUE;

/// The most threads that one launch is shared among.
#[doc(hidden)]
pub const MAX_THREADS: usize = 1024;

/// The CPU device that the whole process shares. If there is none yet, `make` gives its driver.
/// This never waits, so an interrupt can call it: callers that race may each call `make`.
#[doc(hidden)]
pub fn shared(make: impl Fn() -> Cpu) -> Device {
    Device::open_racing(DeviceId { driver: "kernlet-cpu", index: 0 }, make)
}

/// Runs kernels as native code, on the threads of a platform.
pub struct Cpu(Arc<Engine>);

impl Cpu {
    /// A driver that uses `simd`, or the widest level below it that this processor has.
    pub fn new(platform: impl Platform, simd: Simd) -> Self {
        let threads = if THREADED { platform.threads().clamp(1, MAX_THREADS) } else { 1 };
        let simd = Simd::available().find(|&level| level as u8 <= simd as u8);
        Self(Arc::new(Engine::new(Box::new(platform), simd.unwrap_or(Simd::Scalar), threads)))
    }
}

impl Driver for Cpu {
    fn properties(&self) -> Properties {
        let Engine { simd, threads, max_buffer_bytes, .. } = *self.0;
        // Firmware is spared the formatting code.
        let count = (THREADED && threads > 1).then(|| threads.to_string() + " threads");
        let name =
            ["CPU (", simd.name(), ", ", count.as_deref().unwrap_or("1 thread"), ")"].concat();
        let mut basic = Properties::new(name, DeviceKind::Cpu, "native", max_buffer_bytes);
        basic.fingerprint = fingerprint::fingerprint(&*self.0.platform);
        basic.capacity = self.0.platform.capacity().unwrap_or(max_buffer_bytes);
        let (simd, threads) = (Some(simd), Some(threads));
        #[cfg(feature = "checker")]
        if self.0.checks.is_some() {
            (basic.name, basic.kind, basic.backend) =
                ("checker".into(), DeviceKind::Checker, "interpreter");
        }
        Properties {
            has_f64: true,
            has_i64: true,
            has_subgroups: true,
            simd,
            threads,
            shares_memory: true,
            ..basic
        }
    }

    fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
        let memory =
            HostMemory::zeroed(layout).ok_or_else(|| self.0.out_of_memory(layout.size()))?;
        Ok(Box::new(memory))
    }

    fn submit(&self, command: Command<'_>) -> Result<(), Error> {
        let (work, regions, stream) = (command.work(), command.0.regions, command.0.stream);
        let can_queue = THREADED && self.0.threads > 1;
        let is_clear = || stream.unsettled() == 0 && (!can_queue || self.0.is_short(work));
        let _turn = match is_clear().then(|| QUEUE.try_turn(regions)).flatten() {
            Some(turn) => turn,
            None => {
                let order = can_queue.then(|| Order::of(&command)).flatten();
                if let Some(order) = order.filter(|_| QUEUE.is_served()) {
                    return QUEUE.push(stream, || Job::new(&self.0, order, command));
                }
                // A transfer is seen only through its buffer, so it need not wait for the rest.
                if let Work::Launch(_) = work {
                    self.wait(&Fence::after(stream))?;
                }
                QUEUE.turn(regions, stream)?
            }
        };
        // SAFETY: it is this command's turn.
        let perform = || unsafe { self.0.perform(work, &|bytes| command.deliver(0, bytes)) };
        // A panic must mark the buffers before the turn ends, as any other failure does.
        let timed = || system::catch(|| command.0.note.timing(perform)).flatten();
        let outcome = if command.is_spoiled() { Ok(()) } else { timed() };
        command.settle(outcome);
        Ok(())
    }

    fn wait(&self, fence: &Fence<'_>) -> Result<(), Error> {
        if !THREADED {
            return Ok(());
        }
        QUEUE.attend(fence.stream, &|| fence.is_reached() || self.0.jobs.load(Acquire) == 0)
    }

    fn trim(&self) {
        self.0.workspaces.trim();
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Engine { simd, threads, .. } = &*self.0;
        f.debug_struct("Cpu").field("simd", simd).field("threads", threads).finish_non_exhaustive()
    }
}
