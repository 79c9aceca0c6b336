//! The tiny kernel on a GPU, beside the same in WGSL on wgpu.
//!
//! The peer has a device of its own on the same adapter. It reuses one bind group and one staging
//! buffer, has wgpu's run-time checks off, and has its step built into the shader.

use super::tiny::{self, GROUP, LAUNCHES, STEP, add};
use super::{Failure, Findings};
use kernlet::Device;
use wgpu::BufferUsages as Usages;

const BYTES: u64 = 4 * GROUP as u64;
/// Round trips in one timed run.
const TRIPS: u32 = 128;

/// One launch among many, with a read at the end.
pub fn batched(device: &Device, findings: &mut Findings<'_>) -> Result<(), Failure> {
    let raw = &Raw::beside(device)?;
    let mut contest = tiny::contest(GROUP, LAUNCHES);
    tiny::enter(&mut contest, device, GROUP, |buffer, out| tiny::batch(device, buffer, out))?;
    for size in [64, 256, 1024, LAUNCHES] {
        contest.peer("wgpu", format!("{size} to a submission"), move |counts| {
            raw.write(counts);
            (1..LAUNCHES / size).for_each(|_| _ = raw.queue.submit([raw.encode(size).finish()]));
            raw.submit_and_read(raw.encode(size), true, counts);
        });
    }
    Ok(findings.compare(contest.run()?, LAUNCHES, &["wgpu"])?)
}

/// One launch, and reading its result.
pub fn round_trip(device: &Device, findings: &mut Findings<'_>) -> Result<(), Failure> {
    let raw = &Raw::beside(device)?;
    let mut contest = tiny::contest(GROUP, TRIPS);
    tiny::enter(&mut contest, device, GROUP, |buffer, counts| {
        (0..TRIPS).try_for_each(|_| {
            add(STEP, buffer).launch(device, GROUP)?;
            device.read_into(buffer, counts)
        })
    })?;
    for (variant, sleeps) in [("waiting", true), ("spinning", false)] {
        contest.peer("wgpu", variant, move |counts| {
            raw.write(counts);
            (0..TRIPS).for_each(|_| raw.submit_and_read(raw.encode(1), sleeps, counts));
        });
    }
    Ok(findings.compare(contest.run()?, TRIPS, &["wgpu"])?)
}

struct Raw {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    counts: wgpu::Buffer,
    staging: wgpu::Buffer,
}

impl Raw {
    fn beside(ours: &Device) -> Result<Self, Failure> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let adapter = adapters.iter().find(|adapter| adapter.get_info().name == ours.name());
        let adapter = adapter.ok_or_else(|| format!("wgpu does not list {ours}"))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

        let source = format!(
            "@group(0) @binding(0) var<storage, read_write> counts: array<u32, {GROUP}>;
             @compute @workgroup_size({GROUP})
             fn main(@builtin(global_invocation_id) id: vec3u) {{ counts[id.x] += {STEP}u; }}"
        );
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
        let checks = wgpu::ShaderRuntimeChecks::unchecked();
        // SAFETY: the shader has no loop, and each dispatch has one invocation for each count.
        let module = &unsafe { device.create_shader_module_trusted(descriptor, checks) };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let [counts, staging] =
            [Usages::STORAGE | Usages::COPY_SRC, Usages::MAP_READ].map(|usage| {
                let (size, usage) = (BYTES, usage | Usages::COPY_DST);
                let descriptor =
                    wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
                device.create_buffer(&descriptor)
            });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: counts.as_entire_binding() }],
        });
        Ok(Self { device, queue, pipeline, group, counts, staging })
    }

    fn write(&self, counts: &[u32]) {
        self.queue.write_buffer(&self.counts, 0, bytemuck::cast_slice(counts));
    }

    /// One pass of this many dispatches.
    fn encode(&self, dispatches: u32) -> wgpu::CommandEncoder {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        (0..dispatches).for_each(|_| pass.dispatch_workgroups(1, 1, 1));
        drop(pass);
        encoder
    }

    fn submit_and_read(&self, mut encoder: wgpu::CommandEncoder, sleeps: bool, counts: &mut [u32]) {
        encoder.copy_buffer_to_buffer(&self.counts, 0, &self.staging, 0, BYTES);
        self.queue.submit([encoder.finish()]);
        self.staging.map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("it can be mapped"));
        let how =
            || if sleeps { wgpu::PollType::wait_indefinitely() } else { wgpu::PollType::Poll };
        while !self.device.poll(how()).expect("the device works").is_queue_empty() {}
        let mapped = self.staging.get_mapped_range(..).expect("it is mapped");
        bytemuck::cast_slice_mut(counts).copy_from_slice(&mapped);
        drop(mapped);
        self.staging.unmap();
    }
}
