//! An open wgpu device, whose failures are errors and not panics.
//!
//! The device may be somebody else's, so its error handler and its lost callback are left alone:
//! every call that can fail is made inside error scopes.

use crate::matrices::Matrices;
use kernlet_kernel::Error;
use std::num::NonZeroU64;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use wgpu::{BufferUsages, ErrorFilter};

/// The most bytes that one staging buffer carries.
const CHUNK: u64 = 16 << 20;

pub struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub features: wgpu::Features,
    pub matrices: Option<Matrices>,
    is_valid: Box<dyn Fn() -> bool + Send + Sync>,
    is_given_up: AtomicBool,
}

impl Context {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue, matrices: Option<Matrices>) -> Self {
        let core = device.as_core();
        let is_valid = Box::new(move || core.as_ref().is_none_or(|core| core.is_valid()));
        let (limits, features) = (device.limits(), device.features());
        let is_given_up = AtomicBool::new(false);
        Self { device, queue, limits, features, matrices, is_valid, is_given_up }
    }

    /// Fails if the device is known to be lost.
    pub fn check(&self) -> Result<(), Error> {
        let works = (self.is_valid)() && !self.is_given_up.load(Relaxed);
        if works { Ok(()) } else { Err(Error::DeviceLost) }
    }

    /// Gives the device up.
    pub fn lose(&self) -> Error {
        self.is_given_up.store(true, Relaxed);
        Error::DeviceLost
    }

    /// How many bytes go to or from the device at a time: a multiple of four.
    pub fn chunk(&self) -> u64 {
        CHUNK.min(self.limits.max_buffer_size / 16 * 4)
    }

    /// Makes wgpu calls that need about `bytes` of memory, and gives the error that they raise.
    pub fn attempt<T>(&self, bytes: u64, calls: impl FnOnce() -> T) -> Result<T, Error> {
        self.check()?;
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let [outer, middle, inner] = filters.map(|filter| self.device.push_error_scope(filter));
        let result = calls();
        let errors = [inner, middle, outer].map(|scope| pollster::block_on(scope.pop()));
        // A loss shows up as errors about the objects that it has spoiled.
        self.check()?;
        match errors.into_iter().flatten().next() {
            None => Ok(result),
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::OutOfMemory {
                requested: bytes,
                used: self
                    .device
                    .generate_allocator_report()
                    .map_or(0, |it| it.total_allocated_bytes),
                limit: self.limits.max_buffer_size,
            }),
            Some(other) => Err(Error::driver(other)),
        }
    }

    /// This runs the callbacks of everyone who uses the device, so it is called with no lock held.
    pub fn poll(&self, how: wgpu::PollType) {
        // wgpu panics if it is here that it learns of a loss.
        if !matches!(catch_unwind(AssertUnwindSafe(|| self.device.poll(how))), Ok(Ok(_))) {
            self.lose();
        }
    }

    /// A zeroed buffer.
    pub fn buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer, Error> {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        // Each handle to a device lists its buffers, to unmap them if it is destroyed, and searches
        // the whole list when one is dropped. One that is never mapped can have a list to itself.
        let is_mappable = usage.intersects(BufferUsages::MAP_READ | BufferUsages::MAP_WRITE);
        let own = self.device.as_core().filter(|_| !is_mappable).map(wgpu::Device::from_core);
        self.attempt(size, || own.as_ref().unwrap_or(&self.device).create_buffer(&descriptor))
    }

    /// Has wgpu say whether this device can use the buffer as storage.
    pub fn try_binding(&self, buffer: &wgpu::Buffer) -> Result<(), Error> {
        let ty = wgpu::BufferBindingType::Storage { read_only: false };
        let ty =
            wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (label, visibility) = (Some("kernlet import"), wgpu::ShaderStages::COMPUTE);
        self.attempt(0, || {
            let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }];
            let descriptor = wgpu::BindGroupLayoutDescriptor { label, entries };
            let layout = &self.device.create_bind_group_layout(&descriptor);
            let first_word = wgpu::BufferBinding { buffer, offset: 0, size: NonZeroU64::new(4) };
            let resource = wgpu::BindingResource::Buffer(first_word);
            let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
            drop(self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label,
                layout,
                entries,
            }));
        })
    }

    /// A buffer to copy these bytes from, padded to whole words. Unlike `Queue::write_buffer`, that
    /// copy keeps its place among other commands, and running out of memory does not lose the device.
    pub fn staged(&self, bytes: &[u8]) -> Result<wgpu::Buffer, Error> {
        let size = bytes.len().next_multiple_of(4) as u64;
        let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: true };
        let staged = self.attempt(size, || {
            let buffer = self.device.create_buffer(&descriptor);
            buffer.get_mapped_range_mut(..)?.slice(..bytes.len()).copy_from_slice(bytes);
            buffer.unmap();
            Ok::<_, wgpu::MapRangeError>(buffer)
        });
        staged?.map_err(Error::driver)
    }
}

/// Locks a mutex even if a panic has poisoned it: a command that the panic dropped has failed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
