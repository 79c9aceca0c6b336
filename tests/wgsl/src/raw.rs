//! Running a shader's own text through wgpu, with wgpu's default checks.

use crate::{Passed, Shader, Work};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use wgpu::naga::{self, ResourceBinding};
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages as Usages, Features};

/// What the shaders need of an adapter.
const FEATURES: Features = Features::IMMEDIATES
    .union(Features::SHADER_F16)
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER);

/// A wgpu device, with the pipelines that have been built on it.
#[derive(Clone)]
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Arc<Mutex<HashMap<Key, Pipeline>>>,
}

/// A source, an entry point and overrides.
type Key = (&'static str, &'static str, String);

#[derive(Clone)]
struct Pipeline {
    built: wgpu::ComputePipeline,
    /// The bindings that it uses, in order.
    slots: Vec<ResourceBinding>,
}

impl Gpu {
    /// Opens the first adapter that is `wanted`, or says why it cannot.
    pub fn open(wanted: impl Fn(&wgpu::AdapterInfo) -> bool) -> Result<Self, String> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let adapter = adapters.iter().find(|adapter| wanted(&adapter.get_info()));
        let adapter = adapter.ok_or("wgpu does not list the adapter")?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: FEATURES,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let opened = pollster::block_on(adapter.request_device(&descriptor));
        let (device, queue) = opened.map_err(|error| error.to_string())?;
        Ok(Self { device, queue, pipelines: Arc::default() })
    }

    /// The adapter's name and driver.
    pub fn describe(&self) -> String {
        let info = self.device.adapter_info();
        format!("{}, {}", info.name, info.driver_info)
    }

    /// A list of work for one thread.
    pub fn queue(&self) -> Queue {
        Queue { gpu: self.clone(), steps: RefCell::default() }
    }

    fn pipeline(&self, shader: &Shader, entry: &'static str) -> Pipeline {
        let key = (shader.source, entry, format!("{:?}", shader.overrides));
        if let Some(pipeline) = self.pipelines.lock().unwrap().get(&key) {
            return pipeline.clone();
        }
        // This comes first because naga says what is wrong with a shader, and wgpu does not.
        let slots = slots(shader.source, entry);
        let source = wgpu::ShaderSource::Wgsl(shader.source.into());
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
        let built = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module: &self.device.create_shader_module(descriptor),
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &shader.overrides,
                ..Default::default()
            },
            cache: None,
        });
        let pipeline = Pipeline { built, slots };
        self.pipelines.lock().unwrap().insert(key, pipeline.clone());
        pipeline
    }

    /// Submits the steps together, with neighbouring dispatches in one pass, and waits.
    fn run(&self, steps: &[Step]) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut open = None;
        for step in steps {
            match step {
                Step::Copy(from, to) => {
                    open = None;
                    encoder.copy_buffer_to_buffer(from, 0, to, 0, from.size());
                }
                Step::Dispatch { pipeline, bind_groups, immediates, groups: [x, y, z] } => {
                    let pass = open.get_or_insert_with(|| {
                        encoder.begin_compute_pass(&Default::default()).forget_lifetime()
                    });
                    pass.set_pipeline(pipeline);
                    for (index, group) in bind_groups {
                        pass.set_bind_group(*index, group, &[]);
                    }
                    if let Some(bytes) = immediates {
                        pass.set_immediates(0, bytes);
                    }
                    pass.dispatch_workgroups(*x, *y, *z);
                }
            }
        }
        drop(open);
        self.queue.submit([encoder.finish()]);
        self.wait();
    }

    fn wait(&self) {
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }
}

/// The bindings that an entry point uses, in order.
fn slots(source: &str, entry: &str) -> Vec<ResourceBinding> {
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let all = naga::valid::Capabilities::all();
    let info = naga::valid::Validator::new(Default::default(), all).validate(&module).unwrap();
    let index = module.entry_points.iter().position(|it| it.name == entry).unwrap();
    let uses = info.get_entry_point(index);
    let used = module.global_variables.iter().filter(|&(handle, _)| !uses[handle].is_empty());
    let mut slots: Vec<_> = used.filter_map(|(_, global)| global.binding).collect();
    slots.sort();
    slots
}

enum Step {
    Copy(wgpu::Buffer, wgpu::Buffer),
    Dispatch {
        pipeline: wgpu::ComputePipeline,
        bind_groups: Vec<(u32, wgpu::BindGroup)>,
        immediates: Option<Vec<u8>>,
        groups: [u32; 3],
    },
}

/// Work that has been made ready, and runs when a buffer is read.
pub struct Queue {
    gpu: Gpu,
    steps: RefCell<Vec<Step>>,
}

impl Queue {
    pub(crate) fn upload(&self, contents: &[u8]) -> wgpu::Buffer {
        let usage = Usages::STORAGE | Usages::UNIFORM | Usages::COPY_SRC | Usages::COPY_DST;
        let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
        self.gpu.device.create_buffer_init(&descriptor)
    }

    pub(crate) fn copy(&self, from: &wgpu::Buffer, to: &wgpu::Buffer) {
        self.steps.borrow_mut().push(Step::Copy(from.clone(), to.clone()));
    }

    /// The arguments are the bindings that the entry point uses, and then any immediates.
    pub(crate) fn dispatch(
        &self,
        shader: &Shader,
        entry: &'static str,
        arguments: &[Passed],
        groups: [usize; 3],
    ) {
        let Pipeline { built: pipeline, slots } = self.gpu.pipeline(shader, entry);
        let immediates = match arguments.get(slots.len()..) {
            Some([]) => None,
            Some([Passed::Value(bytes)]) => Some(bytes.clone()),
            _ => panic!("`{entry}` uses {} bindings", slots.len()),
        };
        let buffer = |argument: &Passed| match argument {
            Passed::Value(bytes) => self.upload(bytes),
            Passed::Buffer(buffer) => buffer.clone(),
        };
        let buffers: Vec<_> = arguments.iter().map(buffer).collect();
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        for (&ResourceBinding { group, binding }, buffer) in slots.iter().zip(&buffers) {
            let resource = buffer.as_entire_binding();
            entries.entry(group).or_default().push(wgpu::BindGroupEntry { binding, resource });
        }
        let bind_groups = entries.iter().map(|(&index, entries)| {
            let layout = &pipeline.get_bind_group_layout(index);
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries };
            (index, self.gpu.device.create_bind_group(&descriptor))
        });
        let (bind_groups, groups) = (bind_groups.collect(), groups.map(|count| count as u32));
        self.steps.borrow_mut().push(Step::Dispatch { pipeline, bind_groups, immediates, groups });
    }

    pub(crate) fn read(&self, from: &wgpu::Buffer, bytes: &mut [u8]) {
        let staging = self.gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: from.size(),
            usage: Usages::MAP_READ | Usages::COPY_DST,
            mapped_at_creation: false,
        });
        self.copy(from, &staging);
        self.gpu.run(&self.steps.take());
        let (sender, mapped) = std::sync::mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |outcome| sender.send(outcome).unwrap());
        self.gpu.wait();
        // Another thread's poll may be the one that calls back.
        mapped.recv().unwrap().unwrap();
        bytes.copy_from_slice(&staging.get_mapped_range(..).unwrap()[..bytes.len()]);
    }

    /// Takes the steps that `add` adds.
    pub(crate) fn record(&self, add: impl FnOnce()) -> Work {
        self.gpu.run(&self.steps.take());
        add();
        let (gpu, steps) = (self.gpu.clone(), self.steps.take());
        Box::new(move || gpu.run(&steps))
    }
}
