//! The platform with an operating system.

use crate::pool::Pool;
use kernlet_runtime::cpu::{MAX_THREADS, Platform};
use std::time::Instant;

/// Worker threads, the system's clock and the size of its memory.
pub(crate) struct Desktop {
    pool: Pool,
    epoch: Instant,
}

impl Desktop {
    /// With `None`, there is a thread for each core that this process may use.
    pub(crate) fn new(threads: Option<usize>) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            pool: Pool::new(threads.unwrap_or_else(cores).min(MAX_THREADS)),
            epoch: Instant::now(),
        }
    }
}

// SAFETY: the pool gives each worker its own number, and waits for all that joined.
unsafe impl Platform for Desktop {
    fn threads(&self) -> usize {
        self.pool.threads()
    }

    fn parallel(&self, threads: usize, work: &(dyn Fn(usize) + Sync)) {
        self.pool.run(threads, work);
    }

    fn now(&self) -> Option<u64> {
        Some(self.epoch.elapsed().as_nanos() as u64)
    }

    /// Linux can be set to grant any allocation, and kill the process when it is used. Elsewhere
    /// the file is missing, and the allocator is left to refuse.
    fn memory(&self) -> Option<u64> {
        let report = std::fs::read_to_string("/proc/meminfo").ok()?;
        let bytes = |field: &str| {
            let value = report.lines().find_map(|line| line.strip_prefix(field))?;
            value.trim().strip_suffix(" kB")?.parse::<u64>().ok()?.checked_mul(1024)
        };
        bytes("MemTotal:")?.checked_add(bytes("SwapTotal:").unwrap_or(0))
    }
}
