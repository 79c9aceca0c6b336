//! The steps that will go in one command encoder.
//!
//! `transfer.rs` and `launch.rs` turn commands into steps. Everything that wgpu could refuse is
//! checked as they do, because one bad step would lose the whole encoder.

use crate::memory::Span;
use crate::program::Program;
use crate::resources::{FAULT_BYTES, PAGE, Resources, SLOTS};
use crate::timer::{TIMED, TIMING_BYTES, Timing};
use kernlet_kernel::Error;
use std::ops::Range;
use std::sync::Arc;

/// This many units take longer than a submission does, so they need not wait for company.
const ENOUGH_UNITS: u64 = 1 << 26;
/// Up to this many bytes of a write share one staging buffer with the batch's other small writes.
const SMALL_WRITE: usize = 1 << 16;

pub struct Run {
    pub program: Arc<Program>,
    pub bind_group: wgpu::BindGroup,
    pub arguments: Arguments,
    pub size: Size,
}

pub enum Arguments {
    /// These bytes of the batch's immediates.
    Immediate(Range<usize>),
    /// At this offset in the current page.
    Paged(u32),
}

pub enum Size {
    Workgroups([u32; 3]),
    /// At this offset in the current page.
    Paged(u32),
}

enum Step {
    Run(Run),
    Copy {
        from: Place,
        to: Place,
        len: u64,
    },
    Clear {
        buffer: wgpu::Buffer,
        offset: u64,
        len: u64,
    },
    /// Makes the page that starts here in the batch's arguments the current one.
    Page(usize),
    /// The next pass is the first of the timed launch with this number.
    Start(u32),
    /// The pass just before is its last.
    Stop(u32),
}

enum Place {
    Buffer(wgpu::Buffer, u64),
    /// At this offset in the batch's small writes.
    Written(u64),
    /// In the report, after the fault words and the timestamps.
    Report,
}

impl From<Span<'_>> for Place {
    fn from(span: Span<'_>) -> Self {
        Self::Buffer(span.buffer().clone(), span.offset)
    }
}

#[derive(Default)]
pub struct Batch {
    steps: Vec<Step>,
    immediates: Vec<u8>,
    /// Pages of arguments.
    paged: Vec<u8>,
    written: Vec<u8>,
    totals: Totals,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    slots: usize,
    /// Launches that are timed.
    timed: u32,
    units: u64,
    /// Bytes on their way to the device.
    staged: u64,
    /// Bytes on their way back.
    fetched: u64,
}

/// A batch, with what is needed to add to it.
pub struct Recorder<'a> {
    pub resources: &'a Resources,
    pub batch: &'a mut Batch,
}

fn append(bytes: &mut Vec<u8>, words: impl Iterator<Item = u32>) {
    words.for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
}

impl Batch {
    /// Adds what `work` records, or nothing if it fails.
    pub fn record<T>(
        &mut self,
        resources: &Resources,
        work: impl FnOnce(&mut Recorder<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (steps, paged, totals) = (self.steps.len(), self.paged.len(), self.totals);
        let (immediates, written) = (self.immediates.len(), self.written.len());
        work(&mut Recorder { resources, batch: self }).inspect_err(|_| {
            self.steps.truncate(steps);
            self.paged.truncate(paged);
            self.immediates.truncate(immediates);
            self.written.truncate(written);
            self.totals = totals;
        })
    }

    /// Whether it must be submitted before anything more is added.
    pub fn is_full(&self, resources: &Resources) -> bool {
        let Totals { slots, timed, units, staged, fetched } = self.totals;
        let bytes = staged + fetched + self.paged.len() as u64;
        slots >= SLOTS
            || timed >= TIMED
            || units >= ENOUGH_UNITS
            || bytes >= resources.context.chunk()
    }

    /// Whether it brings bytes back. That must be its last step.
    pub fn fetches(&self) -> bool {
        self.totals.fetched > 0
    }

    /// The size of the buffer that it needs for its report: the fault words, the timestamps, and
    /// what it fetches.
    pub fn report_bytes(&self) -> u64 {
        self.fetched_at() + self.totals.fetched
    }

    fn fetched_at(&self) -> u64 {
        FAULT_BYTES + u64::from(self.totals.timed) * TIMING_BYTES
    }

    pub fn clear(&mut self) {
        self.steps.clear();
        self.immediates.clear();
        self.paged.clear();
        self.written.clear();
        self.totals = Totals::default();
    }

    /// Encodes every step, and then fills in the report. If this fails, it has encoded nothing.
    pub fn encode(
        &self,
        resources: &Resources,
        encoder: &mut wgpu::CommandEncoder,
        report: &wgpu::Buffer,
    ) -> Result<(), Error> {
        let stage = |bytes: &[u8]| (!bytes.is_empty()).then(|| resources.context.staged(bytes));
        let (paged, written) = (stage(&self.paged).transpose()?, stage(&self.written).transpose()?);
        let timer = (self.totals.timed > 0).then(|| resources.timer()).transpose()?;
        let find = |place: &Place| match place {
            Place::Buffer(buffer, offset) => (buffer.clone(), *offset),
            Place::Written(offset) => (written.clone().expect("bytes were written"), *offset),
            Place::Report => (report.clone(), self.fetched_at()),
        };
        // The report always takes part, so that it cannot be mapped until the batch has run.
        let fault_bytes = 4 * self.totals.slots.max(usize::from(!self.fetches())) as u64;
        let faults = &resources.faults.buffer;
        if self.totals.slots > 0 {
            encoder.clear_buffer(faults, 0, Some(fault_bytes));
        }
        let chunks = self.steps.chunk_by(|a, b| matches!((a, b), (Step::Run(_), Step::Run(_))));
        let (mut chunks, mut starts) = (chunks.peekable(), None);
        while let Some(steps) = chunks.next() {
            match &steps[0] {
                Step::Run(_) => {
                    let ends = match chunks.peek() {
                        Some([Step::Stop(nth)]) => Some(*nth),
                        _ => None,
                    };
                    let timestamp_writes = timer.and_then(|it| it.writes(starts.take(), ends));
                    let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                    self.encode_pass(resources, encoder.begin_compute_pass(&descriptor), steps);
                }
                &Step::Start(nth) => starts = Some(nth),
                Step::Stop(_) => {}
                Step::Copy { from, to, len } => {
                    let ((from, from_offset), (to, to_offset)) = (find(from), find(to));
                    encoder.copy_buffer_to_buffer(&from, from_offset, &to, to_offset, *len);
                }
                Step::Clear { buffer, offset, len } => {
                    encoder.clear_buffer(buffer, *offset, Some(*len));
                }
                &Step::Page(start) => {
                    let from = paged.as_ref().expect("the page has arguments");
                    let len = PAGE.min(self.paged.len() - start) as u64;
                    encoder.copy_buffer_to_buffer(from, start as u64, &resources.arguments, 0, len);
                }
            }
        }
        if let Some(timer) = timer {
            timer.report(encoder, self.totals.timed, report);
        }
        if fault_bytes > 0 {
            encoder.copy_buffer_to_buffer(faults, 0, report, 0, fault_bytes);
        }
        Ok(())
    }

    fn encode_pass(&self, resources: &Resources, mut pass: wgpu::ComputePass<'_>, runs: &[Step]) {
        for step in runs {
            let Step::Run(Run { program, bind_group, arguments, size }) = step else { continue };
            pass.set_pipeline(&program.compiled);
            match arguments {
                Arguments::Paged(offset) => pass.set_bind_group(0, bind_group, &[*offset]),
                Arguments::Immediate(bytes) => {
                    pass.set_bind_group(0, bind_group, &[]);
                    pass.set_immediates(0, &self.immediates[bytes.clone()]);
                }
            }
            match *size {
                Size::Workgroups([x, y, z]) => pass.dispatch_workgroups(x, y, z),
                Size::Paged(at) => {
                    pass.dispatch_workgroups_indirect(&resources.arguments, at.into())
                }
            }
        }
    }
}

/// The single steps. Their spans are whole words, in buffers with the usages that they need.
impl Recorder<'_> {
    pub fn run(&mut self, run: Run, units: u64) {
        self.batch.totals.units += units;
        self.batch.steps.push(Step::Run(run));
    }

    /// Times the steps from here to [`stop`](Self::stop), the last of which must be a run.
    pub fn start(&mut self) -> Result<Timing, Error> {
        let timing = self.resources.timer()?.timing(self.batch.totals.timed);
        self.batch.totals.timed += 1;
        self.batch.steps.push(Step::Start(timing.nth));
        Ok(timing)
    }

    pub fn stop(&mut self, timing: Timing) {
        self.batch.steps.push(Step::Stop(timing.nth));
    }

    /// Takes this many words of the fault buffer, and gives the first.
    pub fn slots(&mut self, count: usize) -> usize {
        self.batch.totals.slots += count;
        self.batch.totals.slots - count
    }

    pub fn immediates(&mut self, words: impl Iterator<Item = u32>) -> Arguments {
        let start = self.batch.immediates.len();
        append(&mut self.batch.immediates, words);
        Arguments::Immediate(start..self.batch.immediates.len())
    }

    /// Puts words in the page, where they stay until the next call, and gives their offset.
    pub fn paged(&mut self, words: impl Iterator<Item = u32> + Clone) -> u32 {
        let Batch { paged, steps, .. } = &mut *self.batch;
        let len = (4 * words.clone().count()).next_multiple_of(self.resources.argument_alignment);
        if paged.len() + len > paged.len().next_multiple_of(PAGE) {
            paged.resize(paged.len().next_multiple_of(PAGE), 0);
            steps.push(Step::Page(paged.len()));
        }
        let start = paged.len();
        append(paged, words);
        paged.resize(start + len, 0);
        (start % PAGE) as u32
    }

    /// Writes `bytes`, padded with zeros to the length of `to`.
    pub fn put_words(&mut self, bytes: &[u8], to: Span<'_>) -> Result<(), Error> {
        let from = if bytes.len() <= SMALL_WRITE {
            let start = self.batch.written.len();
            self.batch.written.extend_from_slice(bytes);
            self.batch.written.resize(start + to.len as usize, 0);
            Place::Written(start as u64)
        } else {
            Place::Buffer(self.resources.context.staged(bytes)?, 0)
        };
        self.batch.totals.staged += to.len;
        self.batch.steps.push(Step::Copy { from, to: to.into(), len: to.len });
        Ok(())
    }

    pub fn copy_words(&mut self, from: Span<'_>, to: Span<'_>) {
        self.batch.steps.push(Step::Copy { from: from.into(), to: to.into(), len: to.len });
    }

    pub fn clear_words(&mut self, to: Span<'_>) {
        let Span { offset, len, .. } = to;
        self.batch.steps.push(Step::Clear { buffer: to.buffer().clone(), offset, len });
    }

    /// Gives where they will be in the report.
    pub fn fetch_words(&mut self, from: Span<'_>) -> u64 {
        self.batch.totals.fetched = from.len;
        self.batch.steps.push(Step::Copy { from: from.into(), to: Place::Report, len: from.len });
        self.batch.fetched_at()
    }
}
