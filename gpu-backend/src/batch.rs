//! The dispatches that will go in the next submission.

use crate::context::Context;
use crate::memory::Memory;
use crate::pipeline::Pipeline;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::Descriptor;
use kernlet_runtime::driver::{Dispatch, Pending};
use std::ops::Range;
use std::sync::Arc;
use wgpu::BufferUsages;

/// The most dispatches in a batch. Each has a word of the fault buffer.
const SLOTS: usize = 256;
/// The size of the fault buffer.
pub const FAULT_BYTES: u64 = 4 * SLOTS as u64;
/// The most bytes of arguments that one launch may have.
pub const MOST_ARGUMENT_BYTES: u64 = 1 << 16;
/// The size of the buffer for arguments that cannot be immediates.
const UNIFORM_BYTES: u64 = 2 * MOST_ARGUMENT_BYTES;
/// This many units take longer than a submission does, so they need not wait for company.
const ENOUGH_UNITS: u64 = 1 << 26;

/// The buffers that every batch uses in turn.
pub struct Buffers {
    pub faults: wgpu::Buffer,
    pub arguments: wgpu::Buffer,
}

impl Buffers {
    pub fn new(context: &Context) -> Result<Self, Error> {
        let copies = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Ok(Self {
            faults: context.buffer(FAULT_BYTES, BufferUsages::STORAGE | copies)?,
            arguments: context.buffer(UNIFORM_BYTES, BufferUsages::UNIFORM | copies)?,
        })
    }
}

/// A launch, or the part of its grid that one dispatch can reach.
pub struct Part<'a> {
    pub dispatch: &'a Dispatch<'a, Memory>,
    pub pipeline: &'a Arc<Pipeline>,
    pub bind_group: &'a wgpu::BindGroup,
    /// The first workgroup along each axis.
    pub first: [u32; 3],
    pub workgroups: [u32; 3],
}

struct Command {
    pipeline: Arc<Pipeline>,
    bind_group: wgpu::BindGroup,
    workgroups: [u32; 3],
    /// Bytes of the batch's immediates or uniforms, as the pipeline says.
    arguments: Range<usize>,
}

/// For each word of the fault buffer, who is waiting to hear of it.
pub type Slots = Vec<(&'static Descriptor, Pending)>;

#[derive(Default)]
pub struct Batch {
    commands: Vec<Command>,
    slots: Slots,
    immediates: Vec<u8>,
    uniforms: Vec<u8>,
    units: u64,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// Whether it must be submitted before anything more is added.
    pub fn is_full(&self) -> bool {
        self.commands.len() == SLOTS
            || self.uniforms.len() as u64 > UNIFORM_BYTES - MOST_ARGUMENT_BYTES
            || self.units >= ENOUGH_UNITS
    }

    /// Whether any of its kernels can fault.
    pub fn can_fault(&self) -> bool {
        self.commands.iter().any(|command| command.pipeline.shader.faults)
    }

    pub fn push(&mut self, context: &Context, part: &Part<'_>) {
        let Part { dispatch, pipeline, bind_group, first, workgroups } = *part;
        let uniform = pipeline.uniform_bytes.is_some();
        let bytes = if uniform { &mut self.uniforms } else { &mut self.immediates };
        let start = bytes.len();
        let header = first.into_iter().chain(dispatch.groups()).chain([self.slots.len() as u32, 0]);
        let lengths = dispatch.buffers().iter().map(|argument| argument.len);
        for word in header.chain(lengths).chain(dispatch.words().iter().copied()) {
            bytes.extend_from_slice(&word.to_le_bytes());
        }
        let arguments = start..bytes.len();
        if uniform {
            let alignment = context.limits.min_uniform_buffer_offset_alignment as usize;
            bytes.resize(bytes.len().next_multiple_of(alignment), 0);
        }
        let sizes = workgroups.into_iter().chain(pipeline.shader.tile);
        self.units += sizes.map(u64::from).product::<u64>();
        self.slots.push((pipeline.kernel, dispatch.pending()));
        let (pipeline, bind_group) = (pipeline.clone(), bind_group.clone());
        self.commands.push(Command { pipeline, bind_group, workgroups, arguments });
    }

    /// Encodes every dispatch, in one pass.
    pub fn encode(&self, context: &Context, buffers: &Buffers, encoder: &mut wgpu::CommandEncoder) {
        if self.is_empty() {
            return;
        }
        if !self.uniforms.is_empty() {
            context.queue.write_buffer(&buffers.arguments, 0, &self.uniforms);
        }
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        for Command { pipeline, bind_group, workgroups: [x, y, z], arguments } in &self.commands {
            pass.set_pipeline(&pipeline.compiled);
            if pipeline.uniform_bytes.is_some() {
                pass.set_bind_group(0, bind_group, &[arguments.start as u32]);
            } else {
                pass.set_bind_group(0, bind_group, &[]);
                pass.set_immediates(0, &self.immediates[arguments.clone()]);
            }
            pass.dispatch_workgroups(*x, *y, *z);
        }
    }

    /// Empties the batch, and gives what remains to be settled.
    pub fn finish(&mut self) -> Slots {
        self.commands.clear();
        self.immediates.clear();
        self.uniforms.clear();
        self.units = 0;
        std::mem::take(&mut self.slots)
    }
}
