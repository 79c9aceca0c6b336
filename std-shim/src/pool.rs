//! The threads that help with CPU launches.
//!
//! A caller lists its task in `Board::open`, does its own share, takes the task off the list, and
//! waits for the workers that joined it. It never waits for a worker to arrive, so a launch is not
//! held up by a pool that is asleep or busy with other callers.
//!
//! - A task lives on its caller's stack. Workers join it only under the lock and while it is
//!   listed, and count themselves in `Task::active` before unlocking. So once it is off the list,
//!   `active` only falls, and at zero nobody else refers to the task.
//! - Tasks are numbered as they are listed, and a worker takes them in that order, each at most
//!   once. `Shared::posted` repeats the newest number, for workers to watch without the lock.
//! - Both sides spin for a moment, since a launch often follows the last within microseconds and
//!   waking a thread takes tens. Then they sleep on a condition variable, having checked again
//!   under the lock, so no wake-up is lost.

use std::any::Any;
use std::boxed::Box;
use std::format;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::vec::Vec;

/// How long a thread spins before it starts to let others have its core.
const SPIN: Duration = Duration::from_micros(20);
/// How long it waits in all before it sleeps.
const AWAKE: Duration = Duration::from_micros(200);
/// As much as a main thread has: a kernel in a debug build has large frames.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// Worker threads, which start when they are first needed and end when the pool is dropped.
pub(crate) struct Pool {
    threads: usize,
    shared: Arc<Shared>,
    workers: OnceLock<Vec<JoinHandle<()>>>,
}

#[derive(Default)]
struct Shared {
    board: Mutex<Board>,
    posted: AtomicU64,
    /// Where workers sleep.
    task_posted: Condvar,
    /// Where callers sleep, and how many do.
    task_left: Condvar,
    sleeping_callers: AtomicUsize,
}

#[derive(Default)]
struct Board {
    /// Oldest first.
    open: Vec<Listing>,
    sleeping_workers: usize,
    closing: bool,
}

struct Listing {
    number: u64,
    threads: usize,
    task: NonNull<Task<'static>>,
}

// SAFETY: a task is `Sync`, and the protocol above keeps it alive.
unsafe impl Send for Listing {}

struct Task<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    active: AtomicUsize,
    /// Dropping one may panic too, so all are kept until no worker has the task.
    panics: Mutex<Vec<Box<dyn Any + Send>>>,
}

impl Pool {
    /// A pool that runs a task on this many threads, the caller's included.
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads, shared: Arc::default(), workers: OnceLock::new() }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// Calls `work(0)`, and meanwhile `work(n)` on each worker `n` below `threads` that is free in
    /// time. A panic in any of them is passed on, once all have returned.
    pub(crate) fn run(&self, threads: usize, work: &(dyn Fn(usize) + Sync)) {
        self.workers.get_or_init(|| self.start());
        let task = Task { work, active: AtomicUsize::new(0), panics: Mutex::default() };
        let number = self.shared.post(&task, threads);
        task.perform(0);
        self.shared.withdraw(&task, number);
        let panics = task.panics.into_inner().unwrap_or_else(PoisonError::into_inner);
        let first = panics.into_iter().next();
        if let Some(panic) = first {
            panic::resume_unwind(panic);
        }
    }

    /// Starts as many workers as the system allows. Callers do the work of any that are missing.
    fn start(&self) -> Vec<JoinHandle<()>> {
        self.shared.lock().open.reserve(64);
        let spawn = |index| {
            let shared = Arc::clone(&self.shared);
            let builder = thread::Builder::new().name(format!("kernlet-{index}"));
            builder.stack_size(STACK_BYTES).spawn(move || shared.serve(index)).ok()
        };
        (1..self.threads).map_while(spawn).collect()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.lock().closing = true;
        self.shared.task_posted.notify_all();
        for worker in self.workers.take().into_iter().flatten() {
            // A worker catches its tasks' panics, so there is nothing to report.
            let _ = worker.join();
        }
    }
}

impl Task<'_> {
    fn perform(&self, index: usize) {
        if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| (self.work)(index))) {
            self.panics.lock().unwrap_or_else(PoisonError::into_inner).push(panic);
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, task: &Task<'_>, threads: usize) -> u64 {
        let mut board = self.lock();
        let number = self.posted.load(Relaxed) + 1;
        board.open.push(Listing { number, threads, task: NonNull::from(task).cast() });
        self.posted.store(number, Relaxed);
        let asleep = board.sleeping_workers > 0;
        drop(board);
        if asleep {
            self.task_posted.notify_all();
        }
        number
    }

    fn withdraw(&self, task: &Task<'_>, number: u64) {
        self.lock().open.retain(|listing| listing.number != number);
        if spin(|| (task.active.load(Acquire) == 0).then_some(())).is_none() {
            // Either a leaving worker sees this count, or the wait sees that it has left.
            self.sleeping_callers.fetch_add(1, SeqCst);
            drop(self.task_left.wait_while(self.lock(), |_| task.active.load(SeqCst) > 0));
            self.sleeping_callers.fetch_sub(1, SeqCst);
        }
    }

    /// The life of worker `index`.
    fn serve(&self, index: usize) {
        let mut seen = 0;
        while let Some(board) = self.wait_for_news(seen) {
            let wanted = |listing: &&Listing| listing.number > seen && index < listing.threads;
            let Some(listing) = board.open.iter().find(wanted) else {
                seen = self.posted.load(Relaxed);
                continue;
            };
            seen = listing.number;
            // SAFETY: the task is listed, and from here on `active` keeps its caller waiting.
            let task = unsafe { listing.task.as_ref() };
            task.active.fetch_add(1, Relaxed);
            drop(board);
            task.perform(index);
            // This is the last use of the task, which may be gone as soon as it is done.
            if task.active.fetch_sub(1, SeqCst) == 1 && self.sleeping_callers.load(SeqCst) > 0 {
                drop(self.lock());
                self.task_left.notify_all();
            }
        }
    }

    /// The board, once a task later than `seen` has been posted. `None` if the pool is closing.
    fn wait_for_news(&self, seen: u64) -> Option<MutexGuard<'_, Board>> {
        let news = || self.posted.load(Relaxed) > seen;
        // Only trying the lock keeps a crowd of workers from putting each other to sleep on it.
        spin(|| news().then(|| self.board.try_lock().ok()).flatten()).or_else(|| {
            let mut board = self.lock();
            board.sleeping_workers += 1;
            let woken = self.task_posted.wait_while(board, |board| !news() && !board.closing);
            let mut board = woken.unwrap_or_else(PoisonError::into_inner);
            board.sleeping_workers -= 1;
            (!board.closing).then_some(board)
        })
    }
}

/// Tries `ready` again and again, for as long as it is worth staying awake.
fn spin<T>(mut ready: impl FnMut() -> Option<T>) -> Option<T> {
    let mut start = None;
    loop {
        for _ in 0..32 {
            if let Some(value) = ready() {
                return Some(value);
            }
            std::hint::spin_loop();
        }
        match start.get_or_insert_with(Instant::now).elapsed() {
            waited if waited > AWAKE => return None,
            waited if waited > SPIN => thread::yield_now(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    /// Runs a task that cannot finish until each of `threads` has joined it, once.
    fn gather(pool: &Pool, threads: usize) {
        let (all_here, joined) = (Barrier::new(threads), Mutex::new(Vec::new()));
        pool.run(threads, &|index| {
            all_here.wait();
            joined.lock().unwrap().push(index);
        });
        let mut joined = joined.into_inner().unwrap();
        joined.sort_unstable();
        assert_eq!(joined, (0..threads).collect::<Vec<_>>());
    }

    fn wait_until(condition: impl Fn() -> bool) {
        while !condition() {
            thread::sleep(Duration::from_millis(1));
        }
    }

    #[test]
    fn only_the_workers_asked_for_join() {
        let pool = Pool::new(4);
        (0..200).for_each(|round| gather(&pool, 1 + round % 4));
    }

    #[test]
    fn idle_workers_sleep_and_wake() {
        let pool = Pool::new(3);
        for _ in 0..3 {
            gather(&pool, 3);
            wait_until(|| pool.shared.lock().sleeping_workers == 2);
        }
    }

    #[test]
    fn a_caller_sleeps_until_a_slow_worker_is_done() {
        let (pool, both_here, done) = (Pool::new(2), Barrier::new(2), AtomicUsize::new(0));
        pool.run(2, &|index| {
            both_here.wait();
            if index == 1 {
                wait_until(|| pool.shared.sleeping_callers.load(SeqCst) == 1);
                done.store(1, Relaxed);
            }
        });
        assert_eq!(done.into_inner(), 1);
    }

    #[test]
    fn a_busy_pool_holds_nobody_up() {
        let (pool, step) = (Pool::new(2), Barrier::new(3));
        thread::scope(|scope| {
            scope.spawn(|| pool.run(2, &|_| (0..2).for_each(|_| _ = step.wait())));
            step.wait();
            pool.run(2, &|index| assert_eq!(index, 0));
            step.wait();
        });
    }

    #[test]
    fn workers_serve_every_caller_in_turn() {
        let pool = Pool::new(3);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..100).for_each(|_| gather(&pool, 3)));
            }
        });
    }

    #[test]
    fn a_panic_reaches_the_caller_and_spares_the_pool() {
        let (pool, both_here) = (Pool::new(2), Barrier::new(2));
        for culprit in [0, 1] {
            let work = |index| {
                both_here.wait();
                assert_ne!(index, culprit);
            };
            assert!(panic::catch_unwind(AssertUnwindSafe(|| pool.run(2, &work))).is_err());
            gather(&pool, 2);
        }
    }

    #[test]
    fn a_panic_that_panics_when_dropped_leaves_no_task_listed() {
        struct Unruly;
        impl Drop for Unruly {
            fn drop(&mut self) {
                panic!("it is dropped");
            }
        }
        let (pool, both_here) = (Pool::new(2), Barrier::new(2));
        let work = |index| {
            both_here.wait();
            assert_eq!(index, 0);
            wait_until(|| pool.shared.lock().sleeping_workers == 1);
            panic::panic_any(Unruly);
        };
        assert!(panic::catch_unwind(AssertUnwindSafe(|| pool.run(2, &work))).is_err());
        assert!(pool.shared.lock().open.is_empty());
    }

    #[test]
    fn dropping_the_pool_ends_its_threads() {
        let pool = Pool::new(3);
        gather(&pool, 3);
        let shared = Arc::downgrade(&pool.shared);
        drop(pool);
        assert_eq!(shared.strong_count(), 0);
    }
}
