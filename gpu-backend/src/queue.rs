//! Submitting batches, and settling their launches in order.
//!
//! A submission runs its batch, then copies the fault buffer, and any bytes being read, to one
//! staging buffer. When that buffer is mapped the submission is known to have run.

use crate::batch::{Batch, Buffers, FAULT_BYTES, Part, Slots};
use crate::context::Context;
use crate::memory::Memory;
use kernlet_kernel::Error;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use wgpu::BufferUsages;

/// The most submissions that are unsettled at once. A faster producer waits.
const IN_FLIGHT: usize = 3;
/// The most bytes that one staging buffer carries: running out of those loses the device.
const CHUNK: u64 = 16 << 20;
/// Allocating this many bytes submits the batch, which may be keeping dropped buffers alive.
const CHURN: u64 = 128 << 20;

/// A submission that is not settled.
struct Flight {
    index: wgpu::SubmissionIndex,
    slots: Slots,
    can_fault: bool,
    staging: wgpu::Buffer,
    mapped: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
}

/// Bytes of a buffer to bring back.
#[derive(Clone, Copy)]
struct Fetch<'a> {
    buffer: &'a wgpu::Buffer,
    offset: u64,
    len: u64,
}

#[derive(Default)]
pub struct Queue {
    pub submissions: u64,
    batch: Batch,
    flights: VecDeque<Flight>,
    /// Staging buffers that no submission is using, smallest first.
    spare: Vec<wgpu::Buffer>,
    /// Bytes written since the last submission.
    written: u64,
    /// Bytes allocated since the last submission.
    allocated: u64,
}

/// A queue, locked, with what it works on.
pub struct Locked<'a> {
    pub context: &'a Context,
    pub buffers: &'a Buffers,
    pub queue: std::sync::MutexGuard<'a, Queue>,
}

impl Locked<'_> {
    /// The number of the batch being filled, counting from one.
    fn batch_number(&self) -> u64 {
        self.queue.submissions + 1
    }

    fn chunk(&self) -> usize {
        CHUNK.min((self.context.limits.max_buffer_size - FAULT_BYTES) / 4 * 4) as usize
    }

    pub fn allocate(&mut self, size: u64) -> Result<wgpu::Buffer, Error> {
        if self.queue.allocated >= CHURN {
            self.submit(None)?;
        }
        self.queue.allocated += size;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        match self.context.buffer(size, usage) {
            Err(Error::OutOfMemory { .. }) => {
                self.sync()?;
                self.queue.spare.clear();
                self.context.buffer(size, usage)
            }
            other => other,
        }
    }

    pub fn push(&mut self, part: &Part<'_>) -> Result<(), Error> {
        for argument in part.dispatch.buffers() {
            argument.memory.batch.store(self.batch_number(), Relaxed);
        }
        self.queue.batch.push(self.context, part);
        if self.queue.batch.is_full() { self.submit(None) } else { Ok(()) }
    }

    pub fn write(&mut self, memory: &Memory, bytes: &[u8]) -> Result<(), Error> {
        // wgpu puts a write ahead of the whole of the next submission.
        if memory.batch.load(Relaxed) == self.batch_number() {
            self.submit(None)?;
        }
        let (whole, odd) = bytes.split_at(bytes.len() / 4 * 4);
        let mut last = [0; 4];
        last[..odd.len()].copy_from_slice(odd);
        let mut offset = 0;
        for chunk in whole.chunks(self.chunk()).chain((!odd.is_empty()).then_some(&last[..])) {
            let (context, len) = (self.context, chunk.len() as u64);
            context.attempt(len, || context.queue.write_buffer(&memory.buffer, offset, chunk))?;
            offset += len;
            // A small write still takes a staging allocation of its own.
            self.queue.written += len.max(CHUNK / 1024);
            if self.queue.written >= CHUNK {
                self.submit(None)?;
            }
        }
        Ok(())
    }

    pub fn read(&mut self, memory: &Memory, bytes: &mut [u8]) -> Result<(), Error> {
        let size = self.chunk();
        for (offset, chunk) in (0..).step_by(size).zip(bytes.chunks_mut(size)) {
            let len = chunk.len().next_multiple_of(4) as u64;
            self.submit(Some(Fetch { buffer: &memory.buffer, offset, len }))?;
            self.settle_until(1)?;
            self.settle_oldest(chunk)?;
        }
        Ok(())
    }

    pub fn sync(&mut self) -> Result<(), Error> {
        if !self.queue.batch.is_empty() || self.queue.written > 0 {
            self.submit(None)?;
        }
        self.settle_until(0)?;
        self.context.poll(wgpu::PollType::Poll)
    }

    /// Submits the batch. If that fails, so does each launch in it.
    fn submit(&mut self, fetch: Option<Fetch<'_>>) -> Result<(), Error> {
        let can_fault = self.queue.batch.can_fault();
        let sent = self.settle_until(IN_FLIGHT - 1).and_then(|()| self.send(can_fault, fetch));
        let slots = self.queue.batch.finish();
        self.queue.submissions += 1;
        (self.queue.written, self.queue.allocated) = (0, 0);
        match sent {
            Ok(flight) => {
                self.queue.flights.push_back(Flight { slots, ..flight });
                Ok(())
            }
            Err(error) => {
                let earlier = self.settle_until(0);
                slots.into_iter().for_each(|(_, pending)| pending.settle(Err(error.clone())));
                earlier.and(Err(error))
            }
        }
    }

    fn send(&mut self, can_fault: bool, fetch: Option<Fetch<'_>>) -> Result<Flight, Error> {
        let size = FAULT_BYTES + fetch.map_or(0, |fetch| fetch.len);
        let staging = self.staging(size)?;
        let (context, faults) = (self.context, &self.buffers.faults);
        let mapped = Arc::new(OnceLock::new());
        let index = context.attempt(size, || {
            let mut encoder = context.device.create_command_encoder(&Default::default());
            if can_fault {
                encoder.clear_buffer(faults, 0, None);
            }
            self.queue.batch.encode(context, self.buffers, &mut encoder);
            if can_fault {
                encoder.copy_buffer_to_buffer(faults, 0, &staging, 0, FAULT_BYTES);
            }
            if let Some(Fetch { buffer, offset, len }) = fetch {
                encoder.copy_buffer_to_buffer(buffer, offset, &staging, FAULT_BYTES, len);
            }
            let index = context.queue.submit([encoder.finish()]);
            let mapped = mapped.clone();
            staging.map_async(wgpu::MapMode::Read, ..size, move |result| {
                mapped.get_or_init(|| result);
            });
            index
        })?;
        let index = index.ok_or_else(|| context.lose())?;
        Ok(Flight { index, slots: Vec::new(), can_fault, staging, mapped })
    }

    fn staging(&mut self, size: u64) -> Result<wgpu::Buffer, Error> {
        if let Some(at) = self.queue.spare.iter().position(|spare| spare.size() >= size) {
            return Ok(self.queue.spare.remove(at));
        }
        // It takes the place of one that is too small.
        self.queue.spare.pop();
        let size = size.next_power_of_two().min(FAULT_BYTES + self.chunk() as u64);
        self.context.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    /// Settles submissions, oldest first, until only `left` remain.
    fn settle_until(&mut self, left: usize) -> Result<(), Error> {
        while self.queue.flights.len() > left {
            self.settle_oldest(&mut [])?;
        }
        self.context.check()
    }

    /// Waits for the oldest submission, settles its launches, and copies out what it fetched.
    fn settle_oldest(&mut self, fetched: &mut [u8]) -> Result<(), Error> {
        let Some(flight) = self.queue.flights.pop_front() else { return Ok(()) };
        let Flight { index, slots, can_fault, staging, mapped } = flight;
        let wait = wgpu::PollType::Wait { submission_index: Some(index), timeout: None };
        // Another thread's poll may be the one that maps it.
        while mapped.get().is_none() {
            self.context.poll(wait.clone())?;
        }
        let view =
            staging.get_mapped_range(..FAULT_BYTES + fetched.len().next_multiple_of(4) as u64);
        let (Some(Ok(())), Ok(view)) = (mapped.get(), view) else {
            return Err(self.context.lose());
        };
        let (faults, data) = view.split_at(FAULT_BYTES as usize);
        fetched.copy_from_slice(&data[..fetched.len()]);
        for ((kernel, pending), &word) in slots.into_iter().zip(faults.as_chunks().0) {
            pending.settle(match u32::from_le_bytes(word).checked_sub(1).filter(|_| can_fault) {
                None => Ok(()),
                Some(site) if (site as usize) < kernel.sites.len() => Err(kernel.fault(site)),
                Some(_) => Err(Error::driver("the fault buffer was overwritten")),
            });
        }
        drop(view);
        self.context.attempt(0, || staging.unmap())?;
        let at = self.queue.spare.partition_point(|spare| spare.size() < staging.size());
        self.queue.spare.insert(at, staging);
        Ok(())
    }
}
