//! The execution queue, which every CPU device and stream shares.
//!
//! A command runs on its caller if it is short and nothing is in its way, or if it cannot be left
//! for later. Otherwise it becomes a job. A thread that waits runs its own stream's jobs meanwhile,
//! and the dispatcher thread runs those of streams that nobody is waiting on.

use super::job::Job;
use super::turns::{self, Ticket};
use crate::driver::{Region, Sequence};
use crate::sync::Ordering::Relaxed;
use crate::sync::{Arc, Lock, Once, Signal, bound};
use crate::system;
use alloc::collections::VecDeque;
use core::ops::ControlFlow::{self, Break, Continue};
use kernlet_kernel::Error;

/// The most jobs that wait to start.
const CAPACITY: usize = bound(64);

pub(super) static QUEUE: Queue = Queue::new();

pub(super) struct Queue {
    /// Oldest first. It never grows under the lock.
    jobs: Lock<VecDeque<Job>>,
    /// Where callers sleep.
    progress: Signal,
    /// Where the dispatcher sleeps.
    unattended: Signal,
    has_dispatcher: Once<bool>,
}

impl Queue {
    const fn new() -> Self {
        let (progress, unattended) = (Signal::new(), Signal::new());
        let has_dispatcher = Once::new();
        Self { jobs: Lock::new(VecDeque::new()), progress, unattended, has_dispatcher }
    }

    /// Whether jobs can be left for later. The first call starts the dispatcher.
    pub(super) fn is_served(&self) -> bool {
        let Some(system) = system::get() else { return false };
        *self.has_dispatcher.call_once(|| {
            let mut room = VecDeque::with_capacity(CAPACITY);
            self.jobs.with(|jobs| core::mem::swap(jobs, &mut room));
            system.spawn("kernlet-queue", || while QUEUE.dispatch().is_ok() {})
        })
    }

    /// The turn for a command that is to run on its caller, if nothing is in its way.
    #[inline]
    pub(super) fn try_turn<'a>(&'a self, regions: &'a [Region<'a>]) -> Option<Turn<'a>> {
        if system::get().is_none() {
            return self.try_turn_in_steps(regions);
        }
        let each = regions.iter().copied();
        let joined = self.jobs.with(|_| turns::are_free(each.clone()).then(|| turns::join(each)));
        joined.map(|()| Turn { queue: self, regions })
    }

    /// Joins at one block at a time, so that interrupts are masked no longer for many than for one.
    /// With no system nobody waits in a line, so a command that is refused can just leave.
    fn try_turn_in_steps<'a>(&'a self, regions: &'a [Region<'a>]) -> Option<Turn<'a>> {
        let mut turn = Turn { queue: self, regions: &[] };
        for (index, &region) in regions.iter().enumerate() {
            let join = turns::joiner(region, turn.regions);
            turn.regions = self.jobs.with(|_| join()).then_some(&regions[..=index])?;
        }
        Some(turn)
    }

    /// Like [`try_turn`](Self::try_turn), but it waits, if there is a system to wait with.
    pub(super) fn turn<'a>(
        &'a self,
        regions: &'a [Region<'a>],
        stream: &Arc<Sequence>,
    ) -> Result<Turn<'a>, Error> {
        if let Some(turn) = self.try_turn(regions) {
            return Ok(turn);
        }
        system::get().ok_or(Error::Busy)?;
        let ticket = self.jobs.with(|_| Ticket::take(regions.iter().copied()));
        self.attend(stream, &|| ticket.is_due(regions.iter().copied()))?;
        Ok(Turn { queue: self, regions })
    }

    /// Adds the job that `make` gives. It is called once, under the lock, when there is room.
    pub(super) fn push(
        &self,
        stream: &Arc<Sequence>,
        make: impl FnOnce() -> Job,
    ) -> Result<(), Error> {
        let mut make = Some(make);
        while make.is_some() {
            self.jobs.with(|jobs| {
                jobs.extend(make.take_if(|_| jobs.len() < CAPACITY).map(|make| make()));
            });
            if make.is_some() {
                // Running all of its own jobs, and not one, lets short launches skip the queue again.
                let fence = crate::driver::Fence::after(stream);
                let has_room = || self.jobs.with(|jobs| jobs.len() < CAPACITY);
                self.attend(stream, &|| fence.is_reached() && has_room())?;
            }
        }
        self.notify();
        Ok(())
    }

    /// Waits until `is_done`, and meanwhile runs the stream's jobs.
    pub(super) fn attend(
        &self,
        stream: &Arc<Sequence>,
        is_done: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        if is_done() {
            return Ok(());
        }
        let _attendance = Attendance::new(self, stream);
        let next = || -> Option<ControlFlow<(), Job>> {
            if is_done() {
                return Some(Break(()));
            }
            self.take_due(|job| Arc::ptr_eq(job.stream(), stream)).map(Continue)
        };
        while let Continue(job) = self.progress.wait_for(next)? {
            self.run(job);
        }
        Ok(())
    }

    /// Waits for a job that no caller will run, and runs it.
    fn dispatch(&self) -> Result<(), Error> {
        let next = || self.take_due(|job| job.stream().attendants.load(Relaxed) == 0);
        self.run(self.unattended.wait_for(next)?);
        Ok(())
    }

    fn take_due(&self, is_wanted: impl Fn(&Job) -> bool) -> Option<Job> {
        self.jobs
            .with(|jobs| jobs.remove(jobs.iter().position(|job| is_wanted(job) && job.is_due())?))
    }

    fn run(&self, job: Job) {
        // A waker that panics must not take the dispatcher with it.
        _ = system::catch(|| job.run());
        self.notify();
    }

    /// Tells everyone that a job may have become due, or a wait may be over.
    #[inline]
    fn notify(&self) {
        if system::get().is_none() {
            return;
        }
        self.progress.notify();
        let is_unattended = |job: &Job| job.stream().attendants.load(Relaxed) == 0;
        if self.jobs.with(|jobs| jobs.iter().any(is_unattended)) {
            self.unattended.notify();
        }
    }
}

/// A command's turn at its blocks, which ends when this is dropped.
pub(super) struct Turn<'a> {
    queue: &'a Queue,
    regions: &'a [Region<'a>],
}

impl Drop for Turn<'_> {
    #[cfg_attr(target_has_atomic = "64", inline)]
    fn drop(&mut self) {
        turns::leave(self.regions.iter().copied());
        self.queue.notify();
    }
}

/// Keeps the dispatcher off a stream. It would only compete with the caller for a core.
struct Attendance<'a> {
    queue: &'a Queue,
    stream: &'a Sequence,
}

impl<'a> Attendance<'a> {
    fn new(queue: &'a Queue, stream: &'a Sequence) -> Self {
        stream.attendants.fetch_add(1, Relaxed);
        Self { queue, stream }
    }
}

impl Drop for Attendance<'_> {
    fn drop(&mut self) {
        self.stream.attendants.fetch_sub(1, Relaxed);
        self.queue.notify();
    }
}
