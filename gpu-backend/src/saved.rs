//! Keeping a compiled pipeline for later runs.
//!
//! Each has a wgpu cache to itself, which is stored as soon as it is built. wgpu can neither merge
//! caches nor shrink one, so a shared one would lose pipelines to other processes, and only grow.

use crate::context::Context;
use kernlet_kernel::Error;
use kernlet_runtime::cache::PipelineEntry;
use kernlet_runtime::observe::Settlement;

/// The cache to build one pipeline with.
pub struct Saved {
    pub cache: wgpu::PipelineCache,
    /// Where it goes, unless it came from there.
    unsaved: Option<PipelineEntry>,
}

impl Saved {
    /// `None` if the device or the store keeps no pipelines. `recipe` is what the pipeline is built
    /// from; two that share one by mistake only cost each other a compile.
    pub fn find(context: &Context, recipe: [&[u8]; 2]) -> Option<Self> {
        if !context.features.contains(wgpu::Features::PIPELINE_CACHE) {
            return None;
        }
        let wgpu::AdapterInfo { name, vendor, device, driver, driver_info, backend, .. } =
            context.device.adapter_info();
        let builder = format!(
            "wgpu 31 {backend} {vendor:x}:{device:x} {driver:?} {driver_info:?} {:x?} {}",
            context.features.bits(),
            usize::BITS,
        );
        let entry = PipelineEntry::new(&name, &[builder.as_bytes(), recipe[0], recipe[1]])?;
        let create = |data| -> Result<_, Error> {
            let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: false };
            // SAFETY: the entry gives only what `save` put there, which is what `get_data` gave.
            context.attempt(0, || unsafe { context.device.create_pipeline_cache(&descriptor) })
        };
        let stored = entry.get();
        match stored.as_deref().map(|data| create(Some(data))) {
            Some(Ok(cache)) => return Some(Self { cache, unsaved: None }),
            Some(Err(refusal)) => entry.warn(&refusal),
            None => {}
        }
        let cache = create(None).inspect_err(|error| entry.warn(error)).ok()?;
        Some(Self { cache, unsaved: Some(entry) })
    }

    /// Call this once the pipeline is built.
    pub fn save(self) -> Settlement {
        let Some(entry) = self.unsaved else { return Settlement::Loaded };
        // SAFETY: this is the driver that asks for the entry, and the data is its own.
        self.cache.get_data().into_iter().for_each(|data| unsafe { entry.put(&data) });
        Settlement::Made
    }
}
