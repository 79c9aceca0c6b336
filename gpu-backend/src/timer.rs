//! Timing launches by the device's own clock.
//!
//! A timed launch has two timestamps: at the start of its first pass, and at the end of its last.
//! They come back in the batch's report, after the fault words.

use crate::context::Context;
use crate::resources::FAULT_BYTES;
use kernlet_kernel::Error;
use kernlet_runtime::driver::Pending;
use wgpu::BufferUsages;

/// The most timed launches in a batch.
pub const TIMED: u32 = 256;
/// The size of one launch's timestamps.
pub const TIMING_BYTES: u64 = 2 * wgpu::QUERY_SIZE as u64;

/// What a device needs for timing. It is made for the first launch that is timed.
pub struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    /// Nanoseconds in a tick.
    period: f32,
}

impl Timer {
    pub fn new(context: &Context) -> Result<Self, Error> {
        let (ty, bytes) = (wgpu::QueryType::Timestamp, u64::from(TIMED) * TIMING_BYTES);
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty, count: 2 * TIMED };
        Ok(Self {
            queries: context.attempt(bytes, || context.device.create_query_set(&descriptor))?,
            resolved: context
                .buffer(bytes, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?,
            period: context.queue.get_timestamp_period(),
        })
    }

    /// The timing of a batch's `nth` timed launch.
    pub fn timing(&self, nth: u32) -> Timing {
        Timing { nth, period: self.period }
    }

    /// What a pass writes, given the timed launch that it starts and the one that it ends.
    pub fn writes(
        &self,
        starts: Option<u32>,
        ends: Option<u32>,
    ) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        starts.or(ends).map(|_| wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: starts.map(|nth| 2 * nth),
            end_of_pass_write_index: ends.map(|nth| 2 * nth + 1),
        })
    }

    /// Copies the timestamps of this many launches to the report.
    pub fn report(&self, encoder: &mut wgpu::CommandEncoder, count: u32, report: &wgpu::Buffer) {
        encoder.resolve_query_set(&self.queries, 0..2 * count, &self.resolved, 0);
        let len = u64::from(count) * TIMING_BYTES;
        encoder.copy_buffer_to_buffer(&self.resolved, 0, report, FAULT_BYTES, len);
    }
}

/// Where a launch's timestamps will be.
#[derive(Clone, Copy)]
pub struct Timing {
    pub nth: u32,
    period: f32,
}

impl Timing {
    /// Charges the launch, by the bytes of its batch's report.
    pub fn charge(self, report: &[u8], pending: &Pending) {
        let stamps = report[FAULT_BYTES as usize..].as_chunks().0;
        let [start, end] = [0, 1].map(|at| u64::from_le_bytes(stamps[2 * self.nth as usize + at]));
        // If the clock has wrapped or been reset meanwhile, the launch has no time.
        if let Some(ticks) = end.checked_sub(start) {
            pending.charge(nanoseconds(start, self.period), nanoseconds(ticks, self.period));
        }
    }
}

/// In fixed point, because some clocks count from 1970, which leaves an `f64` too coarse.
fn nanoseconds(ticks: u64, period: f32) -> u64 {
    let period = (f64::from(period) * (1u64 << 32) as f64) as u64;
    ((u128::from(ticks) * u128::from(period)) >> 32) as u64
}
