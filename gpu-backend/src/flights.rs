//! Batches that are encoded, and settling their commands in order.
//!
//! A batch ends by copying its fault words, its timestamps and any bytes being read to one buffer:
//! its report. When that buffer is mapped, the batch is known to have run.

use crate::context::Context;
use crate::launch::Launched;
use crate::resources::FAULT_BYTES;
use kernlet_kernel::Error;
use kernlet_runtime::driver::Pending;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use wgpu::BufferUsages;

/// A command of a batch.
#[expect(clippy::large_enum_variant, reason = "a launch is the usual case, and must be quick")]
pub enum Entry {
    Whole(Pending, Launched),
    /// Part of a write or a read. The last part to be dropped settles the command.
    Piece(Arc<Pieces>, Option<Delivery>),
}

/// A command that may be spread over several batches.
#[derive(Default)]
pub struct Pieces {
    pub pending: OnceLock<Pending>,
    pub failure: OnceLock<Error>,
}

/// Which bytes of the report a read wants, and how far into its region they are.
pub struct Delivery {
    pub fetched: Range<usize>,
    pub offset: usize,
}

impl Entry {
    /// Gives a task that must now be woken.
    fn settle(self, report: Result<&[u8], &Error>) -> Option<Waker> {
        let report = report.map_err(Error::clone);
        match self {
            Self::Whole(pending, launched) => {
                let outcome = report.and_then(|bytes| launched.conclude(bytes, &pending));
                pending.settle_quietly(outcome)
            }
            Self::Piece(pieces, delivery) => {
                match (report, delivery) {
                    (Ok(bytes), Some(Delivery { fetched, offset })) => {
                        pieces.pending.get()?.deliver(offset, &bytes[fetched]);
                    }
                    (Ok(_), None) => {}
                    (Err(error), _) => _ = pieces.failure.set(error),
                }
                let Pieces { pending, failure } = Arc::into_inner(pieces)?;
                pending.into_inner()?.settle_quietly(failure.into_inner().map_or(Ok(()), Err))
            }
        }
    }
}

pub struct Report {
    buffer: wgpu::Buffer,
    len: u64,
    /// Set when mapping ends, by a callback that holds the only other reference.
    is_answered: Arc<OnceLock<()>>,
}

impl Report {
    pub const USAGES: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);

    /// Has `len` bytes of `buffer` mapped once `encoder` is submitted and has run.
    pub fn request(encoder: &wgpu::CommandEncoder, buffer: wgpu::Buffer, len: u64) -> Self {
        let is_answered = Arc::new(OnceLock::new());
        let answer = is_answered.clone();
        encoder
            .map_buffer_on_submit(&buffer, wgpu::MapMode::Read, ..len, move |_| _ = answer.set(()));
        Self { buffer, len, is_answered }
    }

    fn view(&self) -> Option<wgpu::BufferView> {
        self.buffer.get_mapped_range(..self.len).ok()
    }
}

/// A batch that the driver has submitted, or failed to.
pub struct Flight {
    /// Counting from one.
    pub number: u64,
    pub entries: Vec<Entry>,
    pub sent: Result<(wgpu::SubmissionIndex, Report), Error>,
}

/// A launch in somebody else's encoder, which may never be submitted.
pub struct Guest {
    /// The number of the last flight before it.
    pub after: u64,
    pub entry: Entry,
    /// Its last word is not zero if the launch has run: wgpu maps it even if it refuses the encoder.
    pub report: Report,
}

impl Guest {
    fn is_over(&self) -> bool {
        // Another thread may have mapped it, and not yet run the callback.
        Arc::strong_count(&self.report.is_answered) == 1 || self.report.view().is_some()
    }

    fn settle(self, context: &Context) -> Option<Waker> {
        let view = self.report.view().filter(|view| !view.ends_with(&[0; 4]));
        let unrun = || Error::driver("the launch's command encoder was dropped or refused");
        let report = context.check().and_then(|()| view.ok_or_else(unrun));
        self.entry.settle(report.as_deref())
    }
}

#[derive(Default)]
pub struct Flights {
    pub flights: VecDeque<Flight>,
    pub guests: Vec<Guest>,
    /// The number of the last flight that is settled.
    pub settled: u64,
    /// Report buffers that no flight is using, smallest first.
    spare_reports: Vec<wgpu::Buffer>,
    /// An empty list, kept for its capacity.
    pub spare_entries: Vec<Entry>,
}

impl Flights {
    /// A buffer for a report of this size.
    pub fn report_buffer(&mut self, context: &Context, len: u64) -> Result<wgpu::Buffer, Error> {
        if let Some(at) = self.spare_reports.iter().position(|spare| spare.size() >= len) {
            return Ok(self.spare_reports.remove(at));
        }
        // It takes the place of one that is too small.
        self.spare_reports.pop();
        let size = len.next_power_of_two().min(FAULT_BYTES + context.chunk()).max(len);
        context.buffer(size, Report::USAGES)
    }

    /// Settles all that has finished, and gives the tasks to wake.
    pub fn settle(&mut self, context: &Context) -> Vec<Waker> {
        let mut wakers = Vec::new();
        loop {
            let is_lost = context.check().is_err();
            // Later work is looked at first. If that has finished, so has the work before it.
            let next = self.flights.front().map_or(u64::MAX, |flight| flight.number);
            let finished = self.flights.pop_front_if(|flight| match &flight.sent {
                Ok((_, report)) => is_lost || report.is_answered.get().is_some(),
                Err(_) => true,
            });
            let guests = self.guests.iter().rev();
            let mut are_over =
                Vec::from_iter(guests.map(|it| it.after < next && (is_lost || it.is_over())));
            for guest in self.guests.extract_if(.., |_| are_over.pop() == Some(true)) {
                wakers.extend(guest.settle(context));
            }
            let Some(flight) = finished else { return wakers };
            self.land(context, flight, &mut wakers);
        }
    }

    fn land(&mut self, context: &Context, flight: Flight, wakers: &mut Vec<Waker>) {
        let Flight { number, mut entries, sent } = flight;
        let view = sent.as_ref().map_err(Error::clone).and_then(|(_, report)| {
            context.check().and_then(|()| report.view().ok_or_else(|| context.lose()))
        });
        wakers.extend(entries.drain(..).filter_map(|entry| entry.settle(view.as_deref())));
        drop(view);
        (self.settled, self.spare_entries) = (number, entries);
        if let Ok((_, Report { buffer, .. })) = sent
            && context.attempt(0, || buffer.unmap()).is_ok()
        {
            let at = self.spare_reports.partition_point(|spare| spare.size() < buffer.size());
            self.spare_reports.insert(at, buffer);
        }
    }

    pub fn trim(&mut self) {
        (self.spare_reports, self.spare_entries) = Default::default();
    }
}
