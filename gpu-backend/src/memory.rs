//! Buffers, and the bind groups that are kept for them.

use crate::context::lock;
use kernlet_kernel::Error;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The most bind groups that are kept.
const KEPT: usize = 1024;

/// One buffer's memory on a GPU.
pub struct Memory {
    pub(crate) buffer: wgpu::Buffer,
    /// Never given to another.
    pub(crate) id: u64,
    /// The number of the last batch that uses it.
    pub(crate) batch: AtomicU64,
    bind_groups: Arc<BindGroups>,
}

impl Memory {
    pub(crate) fn new(buffer: wgpu::Buffer, bind_groups: Arc<BindGroups>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { buffer, id: NEXT_ID.fetch_add(1, Relaxed), batch: AtomicU64::new(0), bind_groups }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // A bind group would keep the buffer alive.
        if *self.batch.get_mut() != 0 {
            lock(&self.bind_groups.0).retain(|key, _| !key[1..].contains(&self.id));
        }
    }
}

/// Bind groups, each under its kernel's address followed by the ids of its buffers.
#[derive(Default)]
pub(crate) struct BindGroups(Mutex<HashMap<Box<[u64]>, wgpu::BindGroup>>);

impl BindGroups {
    pub(crate) fn get_or_create(
        &self,
        key: &[u64],
        create: impl FnOnce() -> Result<wgpu::BindGroup, Error>,
    ) -> Result<wgpu::BindGroup, Error> {
        let mut kept = lock(&self.0);
        if let Some(found) = kept.get(key) {
            return Ok(found.clone());
        }
        if kept.len() == KEPT {
            kept.clear();
        }
        let created = create()?;
        kept.insert(key.into(), created.clone());
        Ok(created)
    }
}
