//! The driver of one open GPU.

use crate::batch::Recorder;
use crate::context::{Context, lock};
use crate::flights::{Delivery, Entry, Pieces};
use crate::launch::{Launched, Prepared};
use crate::matrices::Matrices;
use crate::memory::{Memory, Span, USAGES, pieces};
use crate::pipeline::{FLOAT64, Form};
use crate::queue::Queue;
use crate::resources::Resources;
use kernlet_kernel::descriptor::Descriptor;
use kernlet_kernel::shader::Shader;
use kernlet_kernel::{Error, Limit, Message};
use kernlet_runtime::driver::{self, Command, Dispatch, Driver, Fence, Work};
use kernlet_runtime::observe::Settlement;
use kernlet_runtime::{DeviceKind, Properties};
use std::alloc::Layout;
use std::fmt;
use std::ops::Range;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use wgpu::{BufferUsages, Features};

/// The driver behind a GPU's `Device`, which `device.driver::<Gpu>()` gives.
pub struct Gpu {
    pub(crate) queue: Arc<Queue>,
    /// Takes the numbers of flights to a thread that waits for them, once there is one.
    settler: Mutex<Option<Sender<u64>>>,
}

impl Gpu {
    /// A driver for a wgpu device and its queue.
    ///
    /// # Errors
    /// The device cannot run compute shaders, is lost, or is out of memory, or the queue is not its own.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self, Error> {
        // Only its adapter knows which cooperative matrices a device has.
        Self::with_matrices(device, queue, None)
    }

    pub(crate) fn with_matrices(
        device: wgpu::Device,
        queue: wgpu::Queue,
        matrices: Option<Matrices>,
    ) -> Result<Self, Error> {
        if queue.as_core().map(|it| Arc::as_ptr(&it))
            != device.queue().as_core().map(|it| Arc::as_ptr(&it))
        {
            return Err(Error::Interop(Message::new("the queue is another device's")));
        }
        if device.limits().max_compute_workgroups_per_dimension == 0 {
            return Err(Error::limit(Limit::Groups, 1, 0));
        }
        let resources = Resources::new(Context::new(device, queue, matrices))?;
        Ok(Self { queue: Arc::new(Queue::new(resources)), settler: Mutex::default() })
    }

    /// How many submissions it has made.
    pub fn submissions(&self) -> u64 {
        self.queue.submissions()
    }

    /// Loses the device on purpose, to see how a program copes.
    pub fn destroy(&self) {
        self.context().device.destroy();
    }

    pub(crate) fn context(&self) -> &Context {
        &self.queue.resources.context
    }

    /// Zeroed memory, with these usages as well as the usual ones.
    pub(crate) fn memory(&self, bytes: u64, usages: BufferUsages) -> Result<Memory, Error> {
        let size = bytes.max(1).next_multiple_of(Shader::PADDING);
        self.queue.check_not_inside()?;
        self.queue.make_room(size);
        let create = || self.context().buffer(size, USAGES | usages);
        let buffer = create().or_else(|error| {
            let Error::OutOfMemory { .. } = error else { return Err(error) };
            self.queue.wait_for(self.queue.flush(), || false);
            self.queue.trim();
            create()
        });
        Ok(self.queue.resources.wrap(buffer?))
    }

    /// Queues a write or a read of `len` bytes a chunk at a time, so that few are staged at once.
    fn in_pieces(
        &self,
        command: Command<'_>,
        len: u64,
        record: impl Fn(&mut Recorder<'_>, Range<u64>) -> Result<Option<Delivery>, Error>,
    ) -> Result<(), Error> {
        // A read is kept first, to deliver through. A write is kept last, so that a thread which
        // shares its stream never waits for pieces that are not queued yet.
        let is_read = matches!(command.work(), Work::Read { .. });
        let (mut command, mut unfinished) = (Some(command), Some(Arc::<Pieces>::default()));
        for range in pieces(len, self.context().chunk()) {
            let Some(pieces) = unfinished.take() else { break };
            self.queue.push(|recorder| {
                let (is_first, mut is_last) = (range.start == 0, range.end == len);
                let delivery =
                    match recorder.batch.record(recorder.resources, |it| record(it, range)) {
                        Ok(delivery) => delivery,
                        Err(refusal) if is_first => return Err(refusal),
                        Err(failure) => {
                            _ = pieces.failure.set(failure);
                            is_last = true;
                            None
                        }
                    };
                if let Some(command) = command.take_if(|_| is_read || is_last) {
                    pieces.pending.get_or_init(|| command.keep());
                }
                unfinished = (!is_last).then(|| pieces.clone());
                Ok(Entry::Piece(pieces, delivery))
            })?;
        }
        Ok(())
    }

    /// Queues a command that has no more to say than that it ran.
    fn plain(
        &self,
        command: Command<'_>,
        record: impl FnOnce(&mut Recorder<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.queue.push(|recorder| {
            record(recorder).map(|()| Entry::Whole(command.keep(), Launched::default()))
        })
    }

    fn enqueue(&self, command: Command<'_>) -> Result<(), Error> {
        match command.work() {
            Work::Launch(dispatch) => {
                let launch = Prepared::new(&self.queue.resources, dispatch)?;
                if command.is_spoiled() {
                    return self.plain(command, |_| Ok(()));
                }
                self.queue.push(|recorder| {
                    let launched = recorder.launch(&launch, command.is_timed())?;
                    Ok(Entry::Whole(command.keep(), launched))
                })
            }
            _ if command.is_spoiled() => self.plain(command, |_| Ok(())),
            Work::Write { to: region, .. } | Work::Read { from: region } if region.bytes() == 0 => {
                self.plain(command, |_| Ok(()))
            }
            Work::Fill { to, pattern } => self.plain(command, |it| it.fill(pattern, Span::of(to)?)),
            Work::Copy { from, to } => {
                self.plain(command, |it| it.copy(Span::of(from)?, Span::of(to)?))
            }
            Work::Write { to, bytes } => {
                let to = Span::of(to)?;
                self.in_pieces(command, to.len, |recorder, range| {
                    let bytes = &bytes[range.start as usize..range.end as usize];
                    recorder.write(bytes, to.part(range)).map(|()| None)
                })
            }
            Work::Read { from } => {
                let from = Span::of(from)?;
                self.in_pieces(command, from.len, |recorder, range| {
                    let (offset, piece) = (range.start as usize, from.part(range));
                    let skip = recorder.read(piece)? as usize;
                    Ok(Some(Delivery { fetched: skip..skip + piece.len as usize, offset }))
                })
            }
            _ => Err(Error::driver("this kind of command is unknown to the GPU driver")),
        }
    }

    /// The way to a thread that sleeps until it is given a flight to settle. It ends with the driver.
    fn settler(&self) -> Result<Sender<u64>, Error> {
        let mut settler = lock(&self.settler);
        if let Some(sender) = &*settler {
            return Ok(sender.clone());
        }
        let ((sender, numbers), queue) = (mpsc::channel(), self.queue.clone());
        let settle = move || numbers.iter().for_each(|number| queue.wait_for(number, || false));
        let thread = std::thread::Builder::new().name("kernlet-gpu".into());
        thread.spawn(settle).map_err(Error::driver)?;
        Ok(settler.insert(sender).clone())
    }
}

impl Driver for Gpu {
    fn properties(&self) -> Properties {
        let Context { device, features, limits, matrices, .. } = self.context();
        describe(device.adapter_info(), *features, limits, *matrices)
    }

    fn allocate(&self, layout: Layout) -> Result<driver::Memory, Error> {
        Ok(Box::new(self.memory(layout.size() as u64, BufferUsages::empty())?))
    }

    fn prepare(&self, kernel: &'static Descriptor) -> Result<Settlement, Error> {
        self.context().check()?;
        Ok(self.queue.resources.pipeline(kernel, Form::default())?.1)
    }

    fn prepare_for(&self, launch: Dispatch<'_>) -> Result<Settlement, Error> {
        self.context().check()?;
        Ok(Prepared::new(&self.queue.resources, launch)?.origin)
    }

    fn submit(&self, command: Command<'_>) -> Result<(), Error> {
        self.queue.check_not_inside().and(self.context().check())?;
        if command.is_awaited() || !matches!(command.work(), Work::Read { .. }) {
            return self.enqueue(command);
        }
        let settler = self.settler()?;
        self.enqueue(command)?;
        if let Err(unsent) = settler.send(self.queue.flush()) {
            // That thread has panicked. The next read starts another.
            *lock(&self.settler) = None;
            self.queue.wait_for(unsent.0, || false);
        }
        Ok(())
    }

    fn wait(&self, fence: &Fence<'_>) -> Result<(), Error> {
        self.queue.check_not_inside()?;
        if !fence.is_reached() {
            self.queue.wait_keenly(self.queue.flush(), || fence.is_reached());
        }
        if !fence.is_reached() {
            self.queue.wait_for_guests();
        }
        self.context().check()
    }

    fn poll(&self) -> Result<(), Error> {
        self.queue.check_not_inside()?;
        self.queue.flush();
        self.queue.poll();
        self.context().check()
    }

    fn trim(&self) {
        self.queue.trim();
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.context().device.adapter_info().name).finish()
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Somebody may hold a `wgpu::Buffer` that the last commands write.
        self.queue.flush();
    }
}

/// The properties of a device with these features and limits.
pub(crate) fn describe(
    info: wgpu::AdapterInfo,
    features: Features,
    limits: &wgpu::Limits,
    matrices: Option<Matrices>,
) -> Properties {
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
        wgpu::DeviceType::IntegratedGpu => DeviceKind::IntegratedGpu,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => DeviceKind::Other,
        wgpu::DeviceType::Cpu => DeviceKind::SoftwareGpu,
    };
    let largest = limits.max_buffer_size / Shader::PADDING * Shader::PADDING;
    let mut properties = Properties::new(info.name, kind, info.backend.to_str(), largest);
    let wgpu::AdapterInfo { vendor, device, driver, driver_info, .. } = info;
    properties.fingerprint = format!("{vendor:04x}:{device:04x} {driver:?} {driver_info:?}");
    let bindable = limits.max_storage_buffer_binding_size / Shader::PADDING * Shader::PADDING;
    properties.max_binding_bytes = bindable.min(largest);
    properties.has_subgroups = features.contains(Features::SUBGROUP);
    properties.has_f64 = features.contains(FLOAT64);
    properties.has_i64 = features.contains(Features::SHADER_INT64);
    properties.has_matrices = matrices.is_some();
    properties.max_group_bytes = limits.max_compute_workgroup_storage_size.into();
    properties
}
