//! The platform with an operating system.

use crate::pool::Pool;
use kernlet_runtime::cpu::{MAX_THREADS, Platform};
use std::collections::BTreeSet;
use std::string::String;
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
        memory_figure("MemTotal:")?.checked_add(memory_figure("SwapTotal:").unwrap_or(0))
    }

    /// Swap comes and goes, and what the kernel keeps for itself differs a little at each boot.
    fn capacity(&self) -> Option<u64> {
        memory_figure("MemTotal:")?.checked_next_multiple_of(1 << 30)
    }

    /// Each sort of core that Linux lists, once, or what Windows says.
    fn fingerprint(&self) -> String {
        const FIELDS: [&str; 6] =
            ["CPU implementer", "CPU part", "CPU variant", "model name", "uarch", "cpu"];
        let report = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let facts = report.lines().filter_map(|line| line.split_once(':'));
        let facts = facts.filter(|(field, _)| FIELDS.contains(&field.trim()));
        let facts: BTreeSet<_> =
            facts.map(|(field, value)| [field.trim(), value].concat()).collect();
        let windows = std::env::var("PROCESSOR_IDENTIFIER").ok();
        let facts = facts.into_iter().chain(windows);
        facts.fold(std::env::consts::ARCH.into(), |all, fact| all + ", " + &fact)
    }
}

fn memory_figure(field: &str) -> Option<u64> {
    let report = std::fs::read_to_string("/proc/meminfo").ok()?;
    let value = report.lines().find_map(|line| line.strip_prefix(field))?;
    value.trim().strip_suffix(" kB")?.parse::<u64>().ok()?.checked_mul(1024)
}
