//! The machine's GPUs.

use crate::{Device, Error, Properties, checking};
use alloc::boxed::Box;

/// The GPU that is likely to be fastest, which may be a software adapter if there is no other.
/// Every call gives the same device. If `KERNLET_DEVICE` asks for the checking device, it is that.
///
/// # Errors
/// [`Error::NoAdapter`] if there is none, or what went wrong in opening it. [`Error::Setting`] if
/// the checking device is asked for and cannot be had.
pub fn gpu() -> Result<Device, Error> {
    checking::instead().unwrap_or_else(|| open_first(all().iter()))
}

/// Like [`gpu`], without blocking: it is opened on another thread. This works on any executor.
///
/// # Errors
/// As for [`gpu`].
pub async fn gpu_async() -> Result<Device, Error> {
    #[cfg(feature = "gpu")]
    return crate::background::run(gpu).await;
    #[cfg(not(feature = "gpu"))]
    gpu()
}

/// Opens the first of `gpus` that will open. Failing that, it gives the first one's error.
pub(crate) fn open_first<'a>(mut gpus: impl Iterator<Item = &'a Gpu>) -> Result<Device, Error> {
    let reason = match cfg!(feature = "gpu") {
        true => "no adapter was found (is a Vulkan, Metal or DirectX 12 driver installed?)",
        false => "this program was built without Kernlet's `gpu` feature",
    };
    let first = gpus.next().ok_or(Error::NoAdapter { reason })?;
    first.open().or_else(|error| gpus.find_map(|gpu| gpu.open().ok()).ok_or(error))
}

/// A GPU that is only opened when it is wanted, and then only once.
pub(crate) struct Gpu {
    pub(crate) properties: Properties,
    open: Box<dyn Fn() -> Result<Device, Error> + Send + Sync>,
}

impl Gpu {
    #[cfg(any(test, feature = "gpu"))]
    pub(crate) fn new(
        properties: Properties,
        open: impl Fn() -> Result<Device, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { properties, open: Box::new(open) }
    }

    pub(crate) fn open(&self) -> Result<Device, Error> {
        (self.open)()
    }
}

/// Every adapter, likely fastest first.
#[cfg(feature = "gpu")]
pub(crate) fn all() -> &'static [Gpu] {
    use crate::driver::open_shared;
    use crate::registry::DeviceId;
    use std::sync::LazyLock;
    static ALL: LazyLock<std::vec::Vec<Gpu>> = LazyLock::new(|| {
        let mut adapters = kernlet_gpu::adapters();
        adapters.sort_by_cached_key(|adapter| adapter.properties().kind);
        let gpu = |(index, adapter): (u32, kernlet_gpu::Adapter)| {
            let (properties, id) =
                (adapter.properties(), DeviceId { driver: "kernlet-wgpu", index });
            Gpu::new(properties, move || {
                open_shared(id, || adapter.driver(adapter.features(), adapter.limits()))
            })
        };
        (0..).zip(adapters).map(gpu).collect()
    });
    &ALL
}

/// Every adapter: none, without the driver.
#[cfg(not(feature = "gpu"))]
pub(crate) fn all() -> &'static [Gpu] {
    &[]
}
