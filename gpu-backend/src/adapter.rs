//! Finding and opening GPUs.

use crate::Gpu;
use crate::driver::describe;
use crate::matrices::{MATRICES, Matrices};
use kernlet_kernel::Error;
use kernlet_runtime::{Device, Properties, driver};
use wgpu::{Features, Limits};

/// The features that kernels, their timing and their cache can make use of.
const USEFUL: Features = Features::IMMEDIATES
    .union(MATRICES)
    .union(Features::PIPELINE_CACHE)
    .union(Features::SHADER_F64)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::SHADER_INT64)
    .union(Features::SUBGROUP)
    .union(Features::TIMESTAMP_QUERY);

/// A GPU that has not been opened.
#[derive(Clone, Debug)]
pub struct Adapter(wgpu::Adapter);

/// Every GPU that can run kernels. One that several graphics APIs reach is listed once, and wgpu's
/// `WGPU_BACKEND` variable chooses among those APIs.
pub fn adapters() -> Vec<Adapter> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    let mut found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    found.retain(|adapter| {
        adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
    });
    let all: Vec<_> = found.iter().map(wgpu::Adapter::get_info).collect();
    found.retain(|adapter| {
        let info = adapter.get_info();
        let first = all.iter().find(|one| (one.vendor, one.device) == (info.vendor, info.device));
        first.is_none_or(|first| first.backend == info.backend)
    });
    found.into_iter().map(Adapter).collect()
}

impl Adapter {
    /// What [`open`](Self::open) would give.
    pub fn properties(&self) -> Properties {
        let matrices = Matrices::of(&self.0, self.features());
        describe(self.0.get_info(), self.features(), &self.limits(), matrices)
    }

    /// The features that it has and that Kernlet can use.
    pub fn features(&self) -> Features {
        self.0.features() & USEFUL
    }

    /// Its limits.
    pub fn limits(&self) -> Limits {
        self.0.limits()
    }

    /// Opens a new device, with all that the adapter offers.
    ///
    /// # Errors
    /// The system's driver refuses.
    pub fn open(&self) -> Result<Device, Error> {
        self.open_with(self.features(), self.limits())
    }

    /// Opens a new device with just these features and limits, to see how a program would fare on
    /// a smaller GPU.
    ///
    /// # Errors
    /// The adapter does not offer them, or the system's driver refuses.
    pub fn open_with(&self, features: Features, limits: Limits) -> Result<Device, Error> {
        Ok(driver::open(self.driver(features, limits)?))
    }

    /// The driver that [`open_with`](Self::open_with) would make a device of.
    ///
    /// # Errors
    /// As for [`open_with`](Self::open_with).
    pub fn driver(&self, features: Features, limits: Limits) -> Result<Gpu, Error> {
        let request = self.0.request_device(&wgpu::DeviceDescriptor {
            label: Some("kernlet"),
            required_features: features,
            required_limits: limits,
            // SAFETY: the one such feature that Kernlet uses is cooperative matrices, and the
            // compiler checks the bounds, alignment and uniformity of each operation on those.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request).map_err(Error::driver)?;
        Gpu::with_matrices(device, queue, Matrices::of(&self.0, features))
    }
}
