//! The driver of one open GPU.

use crate::batch::{Buffers, Part};
use crate::context::{Context, lock};
use crate::memory::{BindGroups, Memory};
use crate::pipeline::Pipeline;
use crate::queue::{Locked, Queue};
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::Descriptor;
use kernlet_kernel::launch::MAX_BUFFERS;
use kernlet_kernel::shader::Shader;
use kernlet_runtime::Properties;
use kernlet_runtime::driver::{Dispatch, Driver};
use std::alloc::Layout;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::{array, ptr};

/// The driver behind a GPU's `Device`, which `device.driver::<Gpu>()` gives.
pub struct Gpu {
    context: Context,
    properties: Properties,
    buffers: Buffers,
    /// By the address of the kernel's descriptor.
    pipelines: Mutex<HashMap<usize, Arc<Pipeline>>>,
    bind_groups: Arc<BindGroups>,
    queue: Mutex<Queue>,
}

impl Gpu {
    pub(crate) fn new(context: Context, properties: Properties) -> Result<Self, Error> {
        let buffers = Buffers::new(&context)?;
        let (pipelines, bind_groups, queue) = Default::default();
        Ok(Self { context, properties, buffers, pipelines, bind_groups, queue })
    }

    /// How many submissions it has made.
    pub fn submissions(&self) -> u64 {
        lock(&self.queue).submissions
    }

    /// Loses the device on purpose, to see how a program copes.
    pub fn destroy(&self) {
        self.context.device.destroy();
    }

    fn queue(&self) -> Locked<'_> {
        Locked { context: &self.context, buffers: &self.buffers, queue: lock(&self.queue) }
    }

    fn pipeline(&self, kernel: &'static Descriptor) -> Result<Arc<Pipeline>, Error> {
        let address = ptr::from_ref(kernel).addr();
        if let Some(pipeline) = lock(&self.pipelines).get(&address) {
            return Ok(pipeline.clone());
        }
        // Compiling is slow, so it holds no lock. If two threads race, the first one's is kept.
        let pipeline = Arc::new(Pipeline::new(&self.context, kernel)?);
        Ok(lock(&self.pipelines).entry(address).or_insert(pipeline).clone())
    }

    fn bind_group(
        &self,
        pipeline: &Pipeline,
        dispatch: &Dispatch<'_, Memory>,
    ) -> Result<wgpu::BindGroup, Error> {
        let arguments = dispatch.buffers();
        let mut key = [ptr::from_ref(pipeline.kernel).addr() as u64; 1 + MAX_BUFFERS];
        key[1..].iter_mut().zip(arguments).for_each(|(id, argument)| *id = argument.memory.id);
        let create = || pipeline.bind(&self.context, &self.buffers, arguments);
        self.bind_groups.get_or_create(&key[..=arguments.len()], create)
    }
}

impl Driver for Gpu {
    type Memory = Memory;

    fn properties(&self) -> Properties {
        self.properties.clone()
    }

    fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
        let size = (layout.size() as u64).max(1).next_multiple_of(Shader::PADDING);
        Ok(Memory::new(self.queue().allocate(size)?, self.bind_groups.clone()))
    }

    fn write(&self, memory: &mut Memory, bytes: &[u8]) -> Result<(), Error> {
        self.queue().write(memory, bytes)
    }

    fn read(&self, memory: &Memory, bytes: &mut [u8]) -> Result<(), Error> {
        self.queue().read(memory, bytes)
    }

    fn launch(&self, dispatch: &Dispatch<'_, Memory>) -> Result<(), Error> {
        // Whatever can refuse the launch comes before the batch, which an error would lose whole.
        self.context.check()?;
        let pipeline = &self.pipeline(dispatch.kernel())?;
        let bind_group = &self.bind_group(pipeline, dispatch)?;

        let (groups, group) = (dispatch.groups(), dispatch.kernel().group);
        let total: [u32; 3] = array::from_fn(|axis| {
            (groups[axis] * group[axis]).div_ceil(pipeline.shader.tile[axis])
        });
        let most = self.context.limits.max_compute_workgroups_per_dimension;
        let starts = |axis: usize| (0..total[axis]).step_by(most as usize);
        let mut queue = self.queue();
        for z in starts(2) {
            for y in starts(1) {
                for x in starts(0) {
                    let first = [x, y, z];
                    let workgroups = array::from_fn(|axis| (total[axis] - first[axis]).min(most));
                    queue.push(&Part { dispatch, pipeline, bind_group, first, workgroups })?;
                }
            }
        }
        Ok(())
    }

    fn sync(&self) -> Result<(), Error> {
        self.queue().sync()
    }
}
