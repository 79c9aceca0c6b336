//! A kernel, checked against a device and compiled for it.

use crate::context::Context;
use crate::program::{Binding, Program, Source};
use crate::resources::{FAULT_BYTES, MOST_ARGUMENT_BYTES, Resources};
use kernlet_kernel::descriptor::{Access, Descriptor, Parameter};
use kernlet_kernel::shader::Shader;
use kernlet_kernel::{Error, Limit};
use std::borrow::Cow;
use std::sync::Arc;
use wgpu::{BufferBindingType, BufferUsages, Features};

/// What a kernel that uses `f64` needs.
pub const FLOAT64: Features = Features::SHADER_F64.union(Features::SHADER_INT64);

/// How a launch differs from the usual kind, so that it needs a pipeline of its own.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Form {
    /// It reads one part of a buffer and writes another. wgpu only allows that if both bindings
    /// are writable, so all are.
    pub is_aliased: bool,
    /// Its grid comes from `grid.wgsl`.
    pub is_indirect: bool,
}

pub struct Pipeline {
    pub program: Arc<Program>,
    /// Whether the arguments are immediates. If not, they are in a uniform binding.
    pub is_immediate: bool,
}

impl Pipeline {
    pub fn new(
        resources: &Resources,
        kernel: &'static Descriptor,
        form: Form,
    ) -> Result<Self, Error> {
        let context = &resources.context;
        let shader = supported(context, kernel)?;
        let bytes = 4 * (Shader::HEADER_WORDS + kernel.buffers.len() + kernel.words) as u64;
        let is_immediate = context.features.contains(Features::IMMEDIATES)
            && bytes <= context.limits.max_immediate_size.into()
            && !form.is_indirect;
        let uniform_bytes = if is_immediate { 0 } else { bytes.next_multiple_of(16) };
        within_limits(&context.limits, shader, uniform_bytes)?;

        let mut bindings = Vec::new();
        let mut bind =
            |number, ty, source, size| bindings.push(Binding { number, ty, source, size });
        let storage = |is_written: bool| BufferBindingType::Storage {
            read_only: !is_written && !form.is_aliased,
        };
        if shader.faults {
            let faults = Source::Fixed(resources.faults.buffer.clone());
            bind(Shader::FAULTS, storage(true), faults, FAULT_BYTES);
        }
        if !is_immediate {
            let arguments = Source::Arguments(resources.arguments.clone());
            bind(Shader::ARGUMENTS, BufferBindingType::Uniform, arguments, uniform_bytes);
        }
        if !shader.tables.is_empty() {
            let tables = upload_tables(context, shader.tables)?;
            bind(Shader::TABLES, storage(false), Source::Fixed(tables.clone()), tables.size());
        }
        for number in declared(shader) {
            let parameter = &kernel.buffers[number];
            let (ty, size) = (storage(parameter.access != Access::Read), grain(shader, parameter));
            bind(Shader::FIRST_BUFFER + number as u32, ty, Source::Span, size);
        }

        let source = source(resources, shader, form, is_immediate);
        let immediate_size = if is_immediate { bytes as u32 } else { 0 };
        // SAFETY: the compiler checks each index itself, against lengths that the runtime takes
        // from the buffers. A descriptor that it did not make can be prepared, but never launched.
        let program =
            unsafe { Program::new(context, kernel.name, source, bindings, immediate_size) };
        Ok(Self { program: Arc::new(program?), is_immediate })
    }
}

/// The number of each slice argument that the shader declares.
pub fn declared(shader: &Shader) -> impl Iterator<Item = usize> {
    let bits = 0..u32::BITS - shader.buffers.leading_zeros();
    bits.filter(|number| shader.buffers >> number & 1 == 1).map(|number| number as usize)
}

/// The most bytes of a slice argument that the shader moves at once. It may touch all of the last
/// such group, but changes nothing past the slice's end.
pub fn grain(shader: &Shader, parameter: &Parameter) -> u64 {
    let (size, units) = (parameter.element_size.max(1), shader.tile.iter().product::<u32>());
    let elements = if size <= 4 { units / shader.invocations } else { 1 };
    (1 << (size * elements).trailing_zeros()).clamp(4, Shader::PADDING)
}

/// The kernel's shader, if the device has the features that it needs.
pub fn supported(context: &Context, kernel: &'static Descriptor) -> Result<&'static Shader, Error> {
    let lacks = |feature| Error::Unsupported { kernel: kernel.name, feature };
    let shader = kernel.shader.ok_or_else(|| lacks("native code"))?;
    let shader = context.matrices.and_then(|it| it.shader(shader)).unwrap_or(shader);
    let needs = [
        (shader.float64, FLOAT64, "`f64`"),
        (shader.int64, Features::SHADER_INT64, "64-bit integers"),
        (shader.subgroups, Features::SUBGROUP, "subgroup operations"),
    ];
    let missing = needs.iter().find(|need| need.0 && !context.features.contains(need.1));
    missing.map_or(Ok(shader), |need| Err(lacks(need.2)))
}

pub fn at_most(
    limit: Limit,
    requested: impl Into<u64>,
    maximum: impl Into<u64>,
) -> Result<(), Error> {
    let (requested, maximum) = (requested.into(), maximum.into());
    if requested > maximum { Err(Error::limit(limit, requested, maximum)) } else { Ok(()) }
}

fn within_limits(limits: &wgpu::Limits, shader: &Shader, uniform_bytes: u64) -> Result<(), Error> {
    let units = limits.max_compute_invocations_per_workgroup;
    at_most(Limit::GroupUnits, shader.invocations, units.min(limits.max_compute_workgroup_size_x))?;
    at_most(Limit::GroupMemory, shader.group_bytes, limits.max_compute_workgroup_storage_size)?;
    let own = u32::from(shader.faults) + u32::from(!shader.tables.is_empty());
    let bindings = shader.buffers.count_ones() + own;
    at_most(Limit::Bindings, bindings, limits.max_storage_buffers_per_shader_stage)?;
    let tables = shader.tables.len() as u64;
    at_most(Limit::BindingBytes("const"), tables, limits.max_storage_buffer_binding_size)?;
    let most = limits.max_uniform_buffer_binding_size.min(MOST_ARGUMENT_BYTES);
    at_most(Limit::ArgumentBytes, uniform_bytes, most)
}

fn upload_tables(context: &Context, tables: &[u8]) -> Result<wgpu::Buffer, Error> {
    let size = tables.len() as u64;
    let buffer = context.buffer(size, BufferUsages::STORAGE | BufferUsages::COPY_DST)?;
    context.attempt(size, || context.queue.write_buffer(&buffer, 0, tables))?;
    Ok(buffer)
}

fn source(
    resources: &Resources,
    shader: &Shader,
    form: Form,
    immediate: bool,
) -> Cow<'static, str> {
    let float_atomics = resources.context.features.contains(Features::SHADER_FLOAT32_ATOMIC);
    let faster = shader.with_float_atomics.filter(|_| float_atomics);
    let mut source = Cow::Borrowed(faster.unwrap_or(shader.source));
    if let Some(matrices) = resources.context.matrices.filter(|_| source.contains(Shader::MATRICES))
    {
        source = source.replacen(Shader::MATRICES, &matrices.line(), 1).into();
    }
    if !immediate {
        let uniform = format!("@group(0) @binding({}) var<uniform>", Shader::ARGUMENTS);
        source = source.replacen("var<immediate>", &uniform, 1).into();
    }
    if form.is_aliased {
        source = source.replace("var<storage, read>", "var<storage, read_write>").into();
    }
    if form.is_indirect {
        // `grid.wgsl` lays the tiles out in rows, and says in `first` how many each axis has.
        let unfold = format!(
            "let nth = workgroup.y * {}u + workgroup.x;
            let row = nth / args.first_x;
            let tile = vec3(nth % args.first_x, row % args.first_y, row / args.first_y);
            if tile.z >= args.first_z {{ return; }}",
            resources.row()
        );
        source = source.replacen(Shader::FIND_TILE, &unfold, 1).into();
    }
    source
}
