//! Building a small kernel, and running its WGSL.

use crate::common::gpu_or_skip;
use kernlet_compiler::back::wgsl::Module;
use kernlet_compiler::ir::{Buffer, Builder, Kernel, Memory, MemoryId, Space, Type};
use kernlet_kernel::shader::Shader;
use std::sync::LazyLock;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, Features};

/// Units in a group.
pub const GROUP: u32 = 16;

pub fn builder() -> Builder {
    Builder::new(Kernel { name: "test".into(), group: [GROUP, 1, 1], ..Kernel::default() })
}

/// Adds a slice argument of scalars.
pub fn argument(b: &mut Builder, ty: Type, writable: bool) -> MemoryId {
    let space = Space::Buffer(b.kernel.buffers.len() as u32);
    b.kernel.buffers.push(Buffer {
        name: "data".into(),
        element_size: ty.size(),
        min_len: 0,
        writable,
    });
    b.memory(Memory { name: "data".into(), ty, space, atomic: false })
}

pub fn device() -> Option<&'static wgpu::Device> {
    static DEVICE: LazyLock<Option<(wgpu::Device, wgpu::Queue)>> = LazyLock::new(|| {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let instance = wgpu::Instance::new(descriptor);
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).ok()?;
        let wide = adapter.features() & (Features::SHADER_F64 | Features::SHADER_INT64);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wide | Features::IMMEDIATES,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        Some(pollster::block_on(adapter.request_device(&descriptor)).unwrap())
    });
    gpu_or_skip(DEVICE.as_ref().map(|(device, _)| device))
}

/// Runs `units` units on buffers of `units` elements. Gives the last buffer, or a fault's site.
pub fn run(
    device: &wgpu::Device,
    module: &Module,
    units: u32,
    data: &[&[u8]],
) -> Result<Vec<u8>, u32> {
    let source = wgpu::ShaderSource::Wgsl(module.source.as_str().into());
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let shader = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let info = pollster::block_on(shader.get_compilation_info());
    assert!(pollster::block_on(scope.pop()).is_none(), "{}", info.messages[0].message);
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &shader,
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });
    let storage = |contents: &[u8]| {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let (faults, buffers) = (storage(&[0; 4]), data.iter().map(|d| storage(d)).collect::<Vec<_>>());
    let bound = (0..).zip(&buffers).filter(|(number, _)| module.buffers >> number & 1 == 1);
    let entries: Vec<_> = bound
        .map(|(number, buffer)| (Shader::FIRST_BUFFER + number, buffer))
        .chain(module.faults.then_some((Shader::FAULTS, &faults)))
        .map(|(binding, b)| wgpu::BindGroupEntry { binding, resource: b.as_entire_binding() })
        .collect();
    let layout = &pipeline.get_bind_group_layout(0);
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    });
    let mut args = vec![0, 0, 0, units / GROUP, 1, 1, 0, 0];
    args.extend(data.iter().map(|_| units));

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bind_group, &[]);
    pass.set_immediates(0, bytemuck::cast_slice(&args));
    pass.dispatch_workgroups(units.div_ceil(module.tile[0]), 1, 1);
    drop(pass);
    device.queue().submit([encoder.finish()]);
    match bytemuck::pod_read_unaligned(&read(device, &faults)) {
        0u32 => Ok(read(device, buffers.last().unwrap())),
        word => Err(word - 1),
    }
}

fn read(device: &wgpu::Device, buffer: &wgpu::Buffer) -> Vec<u8> {
    let (send, receive) = std::sync::mpsc::channel();
    wgpu::util::DownloadBuffer::read_buffer(
        device,
        &device.queue(),
        &buffer.slice(..),
        move |got| {
            send.send(got.unwrap().to_vec()).unwrap();
        },
    );
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    receive.recv().unwrap()
}
