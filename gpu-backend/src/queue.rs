//! The one queue of a device.
//!
//! There are two locks. `open` guards the batch being filled, and is held while it is submitted, so
//! that batches are numbered in the order that they run. `flights` guards what is submitted, and is
//! held while that is settled, so that commands are settled in the same order. A thread that needs
//! both takes `open` first. Neither is held while waiting for the GPU, or while waking a task.

use crate::batch::{Batch, Recorder};
use crate::context::lock;
use crate::flights::{Entry, Flight, Flights, Guest, Report};
use crate::launch::{Launched, Prepared};
use crate::resources::Resources;
use kernlet_kernel::Error;
use kernlet_runtime::driver::Command;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};
use std::{mem, ptr};

/// The most commands in a batch.
const COMMANDS: usize = 256;
/// A producer that fills a batch waits until no more than this many are unsettled.
const FULL_IN_FLIGHT: u64 = 3;
/// Any other producer waits until no more than this many are.
const IN_FLIGHT: u64 = 32;
/// Allocating this many bytes submits the batch, which may be keeping dropped buffers alive.
const CHURN: u64 = 128 << 20;
/// How long a caller polls for its results before it sleeps. Being woken takes tens of microseconds.
const AWAKE: Duration = Duration::from_micros(200);

thread_local! {
    /// The queue that this thread is submitting to wgpu, if any.
    static SUBMITTING: Cell<*const Queue> = const { Cell::new(ptr::null()) };
}

/// Puts [`SUBMITTING`] back, even if somebody's callback panics.
struct Submitting(*const Queue);

impl Drop for Submitting {
    fn drop(&mut self) {
        SUBMITTING.set(self.0);
    }
}

#[derive(Default)]
struct Open {
    batch: Batch,
    entries: Vec<Entry>,
    /// How many batches came before it.
    submissions: u64,
    /// Bytes allocated since the last of those.
    allocated: u64,
}

pub struct Queue {
    pub resources: Resources,
    open: Mutex<Open>,
    flights: Mutex<Flights>,
    /// A copy of [`Flights::settled`] that may be behind, and needs no lock.
    settled: AtomicU64,
}

impl Queue {
    pub fn new(resources: Resources) -> Self {
        let (open, flights, settled) = Default::default();
        Self { resources, open, flights, settled }
    }

    /// Fails if `open` is held by this very thread, which wgpu has sent into somebody's callback.
    pub fn check_not_inside(&self) -> Result<(), Error> {
        if ptr::eq(SUBMITTING.get(), self) { Err(Error::Reentrant) } else { Ok(()) }
    }

    pub fn submissions(&self) -> u64 {
        lock(&self.open).submissions
    }

    /// Adds what `work` records, and the entry that it gives. If it fails, nothing is added.
    pub fn push(
        &self,
        work: impl FnOnce(&mut Recorder<'_>) -> Result<Entry, Error>,
    ) -> Result<(), Error> {
        let mut open = lock(&self.open);
        let entry = open.batch.record(&self.resources, work)?;
        open.entries.push(entry);
        let is_full = open.entries.len() == COMMANDS || open.batch.is_full(&self.resources);
        if is_full || open.batch.fetches() {
            self.submit(&mut open);
        }
        let last = open.submissions;
        drop(open);
        let allowed = if is_full { FULL_IN_FLIGHT } else { IN_FLIGHT };
        self.wait_for(last.saturating_sub(allowed), || false);
        Ok(())
    }

    /// Counts bytes that are about to be allocated.
    pub fn make_room(&self, bytes: u64) {
        let mut open = lock(&self.open);
        let is_due = open.allocated >= CHURN;
        open.allocated = bytes + if is_due { 0 } else { open.allocated };
        drop(open);
        if is_due {
            self.wait_for(self.flush().saturating_sub(1), || false);
        }
    }

    /// Submits what is held back, and gives the number of the last flight.
    pub fn flush(&self) -> u64 {
        let mut open = lock(&self.open);
        if !open.entries.is_empty() {
            self.submit(&mut open);
        }
        open.submissions
    }

    /// If submitting fails, so does each command of the batch, in its turn.
    fn submit(&self, open: &mut Open) {
        let sent = self.send(&open.batch);
        open.batch.clear();
        open.submissions += 1;
        let mut flights = lock(&self.flights);
        let entries = mem::replace(&mut open.entries, mem::take(&mut flights.spare_entries));
        flights.flights.push_back(Flight { number: open.submissions, entries, sent });
    }

    fn send(&self, batch: &Batch) -> Result<(wgpu::SubmissionIndex, Report), Error> {
        let (context, len) = (&self.resources.context, batch.report_bytes());
        let buffer = lock(&self.flights).report_buffer(context, len)?;
        let _inside = Submitting(SUBMITTING.replace(self));
        let (index, report) = context.attempt(len, || {
            let mut encoder = context.device.create_command_encoder(&Default::default());
            batch.encode(&self.resources, &mut encoder, &buffer)?;
            let report = Report::request(&encoder, buffer, len);
            Ok::<_, Error>((context.queue.submit([encoder.finish()]), report))
        })??;
        Ok((index.ok_or_else(|| context.lose())?, report))
    }

    /// Puts a launch in `encoder`, after submitting all that came before it.
    pub fn encode(
        &self,
        command: Command<'_>,
        launch: Option<&Prepared<'_>>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), Error> {
        let (resources, context) = (&self.resources, &self.resources.context);
        self.check_not_inside()?;
        let mut batch = Batch::default();
        let launched = match launch {
            Some(launch) => batch.record(resources, |it| it.launch(launch, command.is_timed()))?,
            None => Launched::default(),
        };
        let len = batch.report_bytes();
        let (buffer, stamp) = (context.buffer(len + 4, Report::USAGES)?, context.staged(&[1])?);
        let after = self.flush();
        batch.encode(resources, encoder, &buffer)?;
        encoder.copy_buffer_to_buffer(&stamp, 0, &buffer, len, 4);
        let report = Report::request(encoder, buffer, len + 4);
        let entry = Entry::Whole(command.keep(), launched);
        lock(&self.flights).guests.push(Guest { after, entry, report });
        self.poll();
        Ok(())
    }

    /// Settles what has finished.
    pub fn poll(&self) {
        self.resources.context.poll(wgpu::PollType::Poll);
        self.settle();
    }

    /// Settles flights up to the one with this number, unless fewer are enough.
    pub fn wait_for(&self, number: u64, is_enough: impl Fn() -> bool) {
        if self.settled.load(Acquire) >= number {
            return;
        }
        let mut last_awaited = 0;
        while let Some((oldest, index)) = self.settle().filter(|it| it.0 <= number && !is_enough())
        {
            if mem::replace(&mut last_awaited, oldest) == oldest {
                // Another thread's poll has mapped the report, and is yet to say so.
                std::thread::yield_now();
            }
            let wait = wgpu::PollType::Wait { submission_index: Some(index), timeout: None };
            self.resources.context.poll(wait);
        }
    }

    /// Like [`wait_for`](Self::wait_for), for a caller that can do nothing until then.
    pub fn wait_keenly(&self, number: u64, is_enough: impl Fn() -> bool) {
        let start = Instant::now();
        while self.settled.load(Acquire) < number && !is_enough() && start.elapsed() < AWAKE {
            self.poll();
        }
        self.wait_for(number, is_enough);
    }

    /// Settles the launches in other people's encoders that have been submitted.
    pub fn wait_for_guests(&self) {
        if !lock(&self.flights).guests.is_empty() {
            self.resources.context.poll(wgpu::PollType::wait_indefinitely());
            self.settle();
        }
    }

    /// Settles what is known to have finished, and gives the oldest flight that is left.
    fn settle(&self) -> Option<(u64, wgpu::SubmissionIndex)> {
        let mut flights = lock(&self.flights);
        let wakers = flights.settle(&self.resources.context);
        self.settled.store(flights.settled, Release);
        let oldest = flights.flights.front();
        let oldest = oldest.and_then(|it| Some((it.number, it.sent.as_ref().ok()?.0.clone())));
        drop(flights);
        for waker in wakers {
            // One task's panic must not leave the others asleep, or end the thread that wakes them.
            _ = catch_unwind(AssertUnwindSafe(|| waker.wake()));
        }
        oldest
    }

    pub fn trim(&self) {
        self.poll();
        lock(&self.flights).trim();
        self.resources.trim();
    }
}
