//! What the CPU driver asks of the system that it runs on.

use alloc::string::String;

/// Threads, a clock and the size of memory.
///
/// # Safety
/// [`parallel`](Self::parallel) must keep to what it says: the driver gives each thread number
/// memory of its own, and frees what the work uses as soon as the call returns.
pub unsafe trait Platform: Send + Sync + 'static {
    /// The most threads that can work on one launch, the caller's included. This is asked once.
    fn threads(&self) -> usize;

    /// Calls `work(0)` on this thread, and meanwhile offers `work(1)` to `work(threads - 1)` to
    /// other threads. Each is called at most once, and need not be called at all: `work(0)` does
    /// whatever the others leave. Every call has returned by the time this returns or unwinds.
    fn parallel(&self, threads: usize, work: &(dyn Fn(usize) + Sync));

    /// Nanoseconds since some fixed moment. With no clock, no launch is known to be too short to
    /// share among threads.
    fn now(&self) -> Option<u64> {
        None
    }

    /// The bytes of memory that the machine has, if that is known. This is asked once.
    fn memory(&self) -> Option<u64> {
        None
    }

    /// The size of memory as the cache knows it, if `memory` can differ from run to run.
    fn capacity(&self) -> Option<u64> {
        None
    }

    /// The processor's make and model. This is not asked on x86-64, which can say so itself.
    fn fingerprint(&self) -> String {
        String::new()
    }
}

/// The platform with no operating system: everything runs on the caller.
#[derive(Clone, Copy, Debug, Default)]
pub struct BareMetal;

// SAFETY: only `work(0)` is called, on this thread.
unsafe impl Platform for BareMetal {
    fn threads(&self) -> usize {
        1
    }

    fn parallel(&self, _: usize, work: &(dyn Fn(usize) + Sync)) {
        work(0);
    }
}
