//! A kernel, checked against a device and compiled for it.

use crate::batch::{Buffers, MOST_ARGUMENT_BYTES};
use crate::context::Context;
use crate::memory::Memory;
use kernlet_kernel::descriptor::{Access, Descriptor};
use kernlet_kernel::shader::Shader;
use kernlet_kernel::{Error, Limit};
use kernlet_runtime::driver::Argument;
use std::borrow::Cow;
use std::num::NonZeroU64;
use wgpu::{BufferBindingType, BufferUsages, Features};

/// What a kernel that uses `f64` needs.
pub const FLOAT64: Features = Features::SHADER_F64.union(Features::SHADER_INT64);

pub struct Pipeline {
    pub kernel: &'static Descriptor,
    pub shader: &'static Shader,
    pub compiled: wgpu::ComputePipeline,
    /// The size of the uniform binding that holds the arguments, unless they are immediates.
    pub uniform_bytes: Option<NonZeroU64>,
    layout: wgpu::BindGroupLayout,
    tables: Option<wgpu::Buffer>,
}

impl Pipeline {
    pub fn new(context: &Context, kernel: &'static Descriptor) -> Result<Self, Error> {
        let shader = supported(context, kernel)?;
        let bytes = argument_bytes(kernel);
        let immediate = context.features.contains(Features::IMMEDIATES)
            && bytes <= context.limits.max_immediate_size.into();
        let uniform_bytes = NonZeroU64::new(bytes.next_multiple_of(16)).filter(|_| !immediate);
        within_limits(&context.limits, shader, uniform_bytes)?;

        let tables = (!shader.tables.is_empty()).then(|| upload_tables(context, shader.tables));
        let tables = tables.transpose()?;
        let module = &module(context, kernel.name, shader, immediate)?;
        let (layout, compiled) = context.attempt(0, || {
            let device = &context.device;
            let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: Some(kernel.name),
                entries: &layout_entries(kernel, shader, uniform_bytes),
            });
            let whole = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: Some(kernel.name),
                bind_group_layouts: &[Some(&layout)],
                immediate_size: if immediate { bytes as u32 } else { 0 },
            });
            let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(kernel.name),
                layout: Some(&whole),
                module,
                entry_point: Some("main"),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            });
            (layout, compiled)
        })?;
        Ok(Self { kernel, shader, compiled, uniform_bytes, layout, tables })
    }

    pub fn bind(
        &self,
        context: &Context,
        shared: &Buffers,
        arguments: &[Argument<'_, Memory>],
    ) -> Result<wgpu::BindGroup, Error> {
        let entry = |binding, buffer, size| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: 0,
                size,
            }),
        };
        let mut entries = Vec::new();
        entries.extend(self.shader.faults.then(|| entry(Shader::FAULTS, &shared.faults, None)));
        let uniform = |size| entry(Shader::ARGUMENTS, &shared.arguments, Some(size));
        entries.extend(self.uniform_bytes.map(uniform));
        entries.extend(self.tables.as_ref().map(|tables| entry(Shader::TABLES, tables, None)));
        for (number, binding) in declared(self.shader) {
            let buffer = &arguments[number].memory.buffer;
            let limit = Limit::BindingBytes(self.kernel.buffers[number].name);
            at_most(limit, buffer.size(), context.limits.max_storage_buffer_binding_size)?;
            entries.push(entry(binding, buffer, None));
        }
        let (label, layout) = (Some(self.kernel.name), &self.layout);
        let descriptor = wgpu::BindGroupDescriptor { label, layout, entries: &entries };
        context.attempt(0, || context.device.create_bind_group(&descriptor))
    }
}

fn argument_bytes(kernel: &Descriptor) -> u64 {
    4 * (Shader::HEADER_WORDS + kernel.buffers.len() + kernel.words) as u64
}

/// The number and the binding of each slice argument that the shader declares.
fn declared(shader: &Shader) -> impl Iterator<Item = (usize, u32)> {
    let numbers = (0..u32::BITS).filter(|number| shader.buffers >> number & 1 == 1);
    numbers.map(|number| (number as usize, Shader::FIRST_BUFFER + number))
}

/// The kernel's shader, if the device has the features that it needs.
fn supported(context: &Context, kernel: &'static Descriptor) -> Result<&'static Shader, Error> {
    let lacks = |feature| Error::Unsupported { kernel: kernel.name, feature };
    let shader = kernel.shader.ok_or(lacks("native code"))?;
    let needs = [
        (shader.float64, FLOAT64, "`f64`"),
        (shader.int64, Features::SHADER_INT64, "64-bit integers"),
        (shader.subgroups, Features::SUBGROUP, "subgroup operations"),
    ];
    let missing = needs.iter().find(|need| need.0 && !context.features.contains(need.1));
    missing.map_or(Ok(shader), |need| Err(lacks(need.2)))
}

fn at_most(limit: Limit, requested: impl Into<u64>, maximum: impl Into<u64>) -> Result<(), Error> {
    let (requested, maximum) = (requested.into(), maximum.into());
    if requested > maximum { Err(Error::limit(limit, requested, maximum)) } else { Ok(()) }
}

fn within_limits(
    limits: &wgpu::Limits,
    shader: &Shader,
    uniform_bytes: Option<NonZeroU64>,
) -> Result<(), Error> {
    let units = limits.max_compute_invocations_per_workgroup;
    at_most(Limit::GroupUnits, shader.invocations, units.min(limits.max_compute_workgroup_size_x))?;
    at_most(Limit::GroupMemory, shader.group_bytes, limits.max_compute_workgroup_storage_size)?;
    let own = u32::from(shader.faults) + u32::from(!shader.tables.is_empty());
    let bindings = shader.buffers.count_ones() + own;
    at_most(Limit::Bindings, bindings, limits.max_storage_buffers_per_shader_stage)?;
    let tables = (shader.tables.len() as u64).next_multiple_of(Shader::PADDING);
    at_most(Limit::BindingBytes("const"), tables, limits.max_storage_buffer_binding_size)?;
    let most = limits.max_uniform_buffer_binding_size.min(MOST_ARGUMENT_BYTES);
    at_most(Limit::ArgumentBytes, uniform_bytes.map_or(0, NonZeroU64::get), most)
}

fn upload_tables(context: &Context, tables: &[u8]) -> Result<wgpu::Buffer, Error> {
    let size = (tables.len() as u64).next_multiple_of(Shader::PADDING);
    let buffer = context.buffer(size, BufferUsages::STORAGE | BufferUsages::COPY_DST)?;
    context.attempt(size, || context.queue.write_buffer(&buffer, 0, tables))?;
    Ok(buffer)
}

fn layout_entries(
    kernel: &Descriptor,
    shader: &Shader,
    uniform_bytes: Option<NonZeroU64>,
) -> Vec<wgpu::BindGroupLayoutEntry> {
    let entry = |binding, ty, min_binding_size| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: ty == BufferBindingType::Uniform,
            min_binding_size,
        },
        count: None,
    };
    let storage = |binding, read_only| {
        entry(binding, BufferBindingType::Storage { read_only }, NonZeroU64::new(Shader::PADDING))
    };
    let uniform = |size| entry(Shader::ARGUMENTS, BufferBindingType::Uniform, Some(size));
    let mut entries = Vec::new();
    entries.extend(shader.faults.then(|| storage(Shader::FAULTS, false)));
    entries.extend(uniform_bytes.map(uniform));
    entries.extend((!shader.tables.is_empty()).then(|| storage(Shader::TABLES, true)));
    for (number, binding) in declared(shader) {
        entries.push(storage(binding, kernel.buffers[number].access == Access::Read));
    }
    entries
}

fn module(
    context: &Context,
    name: &str,
    shader: &Shader,
    immediate: bool,
) -> Result<wgpu::ShaderModule, Error> {
    let float_atomics = context.features.contains(Features::SHADER_FLOAT32_ATOMIC);
    let faster = shader.with_float_atomics.filter(|_| float_atomics);
    let mut source = Cow::Borrowed(faster.unwrap_or(shader.source));
    if !immediate {
        let uniform = format!("@group(0) @binding({}) var<uniform>", Shader::ARGUMENTS);
        source = source.replacen("var<immediate>", &uniform, 1).into();
    }
    let source = wgpu::ShaderSource::Wgsl(source);
    // A division may be computed ahead of the check on its divisor.
    let checks = wgpu::ShaderRuntimeChecks {
        int_div_checks: true,
        ..wgpu::ShaderRuntimeChecks::unchecked()
    };
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(name), source };
    let mut messages = Vec::new();
    let module = context.attempt(0, || {
        // SAFETY: the compiler checks each index itself, against lengths that the runtime takes
        // from the buffers, and sees to it that a fault ends every loop.
        let module = unsafe { context.device.create_shader_module_trusted(descriptor, checks) };
        messages = pollster::block_on(module.get_compilation_info()).messages;
        module
    });
    module.map_err(|error| messages.first().map_or(error, |first| Error::driver(&first.message)))
}
