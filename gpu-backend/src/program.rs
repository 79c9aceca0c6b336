//! A compute pipeline and its bindings: a kernel's, or one of the driver's own.

use crate::context::Context;
use crate::memory::{Span, new_id};
use crate::saved::Saved;
use kernlet_kernel::Error;
use kernlet_runtime::observe::Settlement;
use std::borrow::Cow;
use std::num::NonZeroU64;
use wgpu::BufferBindingType;

/// One binding of a program.
pub struct Binding {
    pub number: u32,
    pub ty: BufferBindingType,
    pub source: Source,
    /// The bytes bound, or the fewest that a span may have.
    pub size: u64,
}

/// What a binding is given.
pub enum Source {
    /// The next of a dispatch's spans.
    Span,
    /// Always this buffer.
    Fixed(wgpu::Buffer),
    /// This buffer, from where the dispatch's arguments start.
    Arguments(wgpu::Buffer),
}

pub struct Program {
    pub id: u64,
    pub compiled: wgpu::ComputePipeline,
    /// Whether it was compiled, or loaded from an earlier run.
    pub origin: Settlement,
    name: &'static str,
    layout: wgpu::BindGroupLayout,
    bindings: Vec<Binding>,
}

impl Program {
    /// # Safety
    /// `source` is compiled with no bounds checks. If it is run, with the arguments that the driver
    /// passes, it must stay inside its bindings.
    pub unsafe fn new(
        context: &Context,
        name: &'static str,
        source: Cow<'_, str>,
        bindings: Vec<Binding>,
        immediate_size: u32,
    ) -> Result<Self, Error> {
        let (device, label) = (&context.device, Some(name));
        // SAFETY: the caller vouches for the source.
        let module = &unsafe { module(context, name, source.as_ref().into()) }?;
        let entries = Vec::from_iter(bindings.iter().map(|binding| wgpu::BindGroupLayoutEntry {
            binding: binding.number,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: binding.ty,
                has_dynamic_offset: matches!(binding.source, Source::Arguments(_)),
                min_binding_size: NonZeroU64::new(binding.size),
            },
            count: None,
        }));
        let shape = format!("{immediate_size} {entries:?}");
        let saved = Saved::find(context, [source.as_bytes(), shape.as_bytes()]);
        let (layout, compiled) = context.attempt(0, || {
            let descriptor = wgpu::BindGroupLayoutDescriptor { label, entries: &entries };
            let layout = device.create_bind_group_layout(&descriptor);
            let whole = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout)],
                immediate_size,
            });
            let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&whole),
                module,
                entry_point: Some("main"),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: saved.as_ref().map(|saved| &saved.cache),
            });
            (layout, compiled)
        })?;
        let origin = saved.map_or(Settlement::Made, Saved::save);
        Ok(Self { id: new_id(), compiled, origin, name, layout, bindings })
    }

    /// A new bind group, with one of `spans` for each [`Source::Span`].
    pub fn bind<'a>(
        &self,
        context: &Context,
        mut spans: impl Iterator<Item = Span<'a>>,
    ) -> Result<wgpu::BindGroup, Error> {
        let entries = Vec::from_iter(self.bindings.iter().filter_map(|binding| {
            let (buffer, offset, size) = match &binding.source {
                Source::Span => spans.next().map(|span| (span.buffer(), span.offset, span.len))?,
                Source::Fixed(buffer) | Source::Arguments(buffer) => (buffer, 0, binding.size),
            };
            let bound = wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(size) };
            let resource = wgpu::BindingResource::Buffer(bound);
            Some(wgpu::BindGroupEntry { binding: binding.number, resource })
        }));
        let (label, layout) = (Some(self.name), &self.layout);
        let descriptor = wgpu::BindGroupDescriptor { label, layout, entries: &entries };
        context.attempt(0, || context.device.create_bind_group(&descriptor))
    }
}

/// # Safety
/// As for [`Program::new`].
unsafe fn module(
    context: &Context,
    name: &str,
    source: Cow<'_, str>,
) -> Result<wgpu::ShaderModule, Error> {
    let source = wgpu::ShaderSource::Wgsl(source);
    // A division may be computed ahead of the check on its divisor.
    let checks = wgpu::ShaderRuntimeChecks {
        int_div_checks: true,
        // The compilers of Metal and Direct3D take an endless loop to be unreachable, and may drop
        // the checks around it.
        force_loop_bounding: context.device.adapter_info().backend != wgpu::Backend::Vulkan,
        ..wgpu::ShaderRuntimeChecks::unchecked()
    };
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(name), source };
    let mut messages = Vec::new();
    let module = context.attempt(0, || {
        // SAFETY: the caller vouches for the source.
        let module = unsafe { context.device.create_shader_module_trusted(descriptor, checks) };
        messages = pollster::block_on(module.get_compilation_info()).messages;
        module
    });
    module.map_err(|error| messages.first().map_or(error, |first| Error::driver(&first.message)))
}
