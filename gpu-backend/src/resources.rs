//! The buffers and programs that all of a device's batches use.
//!
//! No batch expects a buffer here to hold anything when it starts. So batches can share them, even
//! those that go in somebody else's command encoder.

use crate::bind_groups::BindGroups;
use crate::context::{Context, lock};
use crate::memory::{Memory, Span, USAGES};
use crate::pipeline::{Form, Pipeline};
use crate::program::{Binding, Program, Source};
use crate::timer::Timer;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::Descriptor;
use kernlet_kernel::shader::Shader;
use kernlet_runtime::observe::Settlement;
use std::collections::HashMap;
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::{BufferBindingType, BufferUsages};

/// A batch is full when it uses this many words of the fault buffer.
pub const SLOTS: usize = 256;
/// The size of the fault buffer. A batch's last launch may need four words.
pub const FAULT_BYTES: u64 = 4 * (SLOTS as u64 + 4);
/// The most bytes of arguments that one launch may have.
pub const MOST_ARGUMENT_BYTES: u64 = 1 << 16;
/// How many bytes of arguments are on the device at a time.
pub const PAGE: usize = 2 * MOST_ARGUMENT_BYTES as usize;
/// The most bytes in the `Job` of one of the driver's own shaders.
const JOB_BYTES: u32 = 64;

/// One of the driver's own shaders. Each binds a job and two spans.
#[derive(Clone, Copy)]
pub enum Tool {
    Bytes,
    Grid,
}

pub struct Resources {
    pub context: Context,
    /// A word for each launch of the running batch.
    pub faults: Memory,
    /// A page of the arguments that are not immediates.
    pub arguments: wgpu::Buffer,
    /// Arguments start at multiples of this, which has room for a job.
    pub argument_alignment: usize,
    /// What is bound for an empty slice that is read, and for one that is written.
    pub empty: [Memory; 2],
    bind_groups: Arc<BindGroups>,
    scratch: Mutex<HashMap<usize, Arc<Memory>>>,
    /// By the address of the kernel's shader.
    pipelines: Mutex<HashMap<(usize, Form), Arc<Pipeline>>>,
    tools: [OnceLock<Arc<Program>>; 2],
    timer: OnceLock<Timer>,
}

impl Resources {
    pub fn new(context: Context) -> Result<Self, Error> {
        let bind_groups = Arc::<BindGroups>::default();
        let memory =
            |size| context.buffer(size, USAGES).map(|it| Memory::new(it, bind_groups.clone()));
        let limits = &context.limits;
        let argument_alignment = JOB_BYTES
            .max(limits.min_uniform_buffer_offset_alignment)
            .max(limits.min_storage_buffer_offset_alignment)
            as usize;
        let usages = USAGES | BufferUsages::UNIFORM | BufferUsages::INDIRECT;
        Ok(Self {
            faults: memory(FAULT_BYTES)?,
            // The binding of a job reaches a little way into the arguments after it.
            arguments: context.buffer((PAGE + argument_alignment) as u64, usages)?,
            argument_alignment,
            empty: [memory(Shader::PADDING)?, memory(Shader::PADDING)?],
            bind_groups,
            scratch: Mutex::default(),
            pipelines: Mutex::default(),
            tools: Default::default(),
            timer: OnceLock::new(),
            context,
        })
    }

    /// A span can only be bound if it starts at a multiple of this.
    pub fn binding_alignment(&self) -> u64 {
        Shader::PADDING.max(self.context.limits.min_storage_buffer_offset_alignment.into())
    }

    /// The most workgroups in a row of an indirect launch. Its square fits in 32 bits.
    pub fn row(&self) -> u32 {
        self.context.limits.max_compute_workgroups_per_dimension.min(u16::MAX.into())
    }

    pub fn wrap(&self, buffer: wgpu::Buffer) -> Memory {
        Memory::new(buffer, self.bind_groups.clone())
    }

    pub fn bind<'a>(
        &self,
        program: &Program,
        spans: impl Iterator<Item = Span<'a>> + Clone,
    ) -> Result<wgpu::BindGroup, Error> {
        self.bind_groups.get(&self.context, program, spans)
    }

    /// Memory of at least this size, for one command to use. Each number gives a different one.
    pub fn scratch(&self, number: usize, bytes: u64) -> Result<Arc<Memory>, Error> {
        let mut scratch = lock(&self.scratch);
        if let Some(found) = scratch.get(&number).filter(|it| it.buffer.size() >= bytes) {
            return Ok(found.clone());
        }
        scratch.remove(&number);
        let roomy = bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(256));
        let size = roomy.min(self.context.limits.max_buffer_size);
        let memory = Arc::new(self.wrap(self.context.buffer(size, USAGES)?));
        scratch.insert(number, memory.clone());
        Ok(memory)
    }

    /// The pipeline, and whether this call had to compile it.
    pub fn pipeline(
        &self,
        kernel: &'static Descriptor,
        form: Form,
    ) -> Result<(Arc<Pipeline>, Settlement), Error> {
        let key = (kernel.shader.map_or(0, |shader| ptr::from_ref(shader).addr()), form);
        if let Some(pipeline) = lock(&self.pipelines).get(&key) {
            return Ok((pipeline.clone(), Settlement::Loaded));
        }
        // Compiling is slow, so it holds no lock. If two threads race, the first one's is kept.
        let pipeline = Arc::new(Pipeline::new(self, kernel, form)?);
        let origin = pipeline.program.origin;
        Ok((lock(&self.pipelines).entry(key).or_insert(pipeline).clone(), origin))
    }

    /// The device must have timestamps.
    pub fn timer(&self) -> Result<&Timer, Error> {
        if let Some(timer) = self.timer.get() {
            return Ok(timer);
        }
        let timer = Timer::new(&self.context)?;
        Ok(self.timer.get_or_init(|| timer))
    }

    pub fn tool(&self, tool: Tool) -> Result<&Arc<Program>, Error> {
        let kept = &self.tools[tool as usize];
        if let Some(program) = kept.get() {
            return Ok(program);
        }
        let (name, source) = match tool {
            Tool::Bytes => ("kernlet bytes", include_str!("bytes.wgsl")),
            Tool::Grid => ("kernlet grid", include_str!("grid.wgsl")),
        };
        let ty = BufferBindingType::Storage { read_only: false };
        let binding = |number, source, size| Binding { number, ty, source, size };
        let job_bytes = (self.argument_alignment + 4 * Shader::HEADER_WORDS) as u64;
        let bindings = vec![
            binding(0, Source::Arguments(self.arguments.clone()), job_bytes),
            binding(1, Source::Span, 4),
            binding(2, Source::Span, 4),
        ];
        // SAFETY: each touches only the bytes that its job names, and is bound to all of those.
        let program = unsafe { Program::new(&self.context, name, source.into(), bindings, 0) }?;
        Ok(kept.get_or_init(|| Arc::new(program)))
    }

    pub fn trim(&self) {
        lock(&self.scratch).clear();
        self.bind_groups.clear();
    }
}
