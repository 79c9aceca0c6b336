//! An open wgpu device, whose failures are errors and not panics.

use kernlet_kernel::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wgpu::ErrorFilter;

pub struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub features: wgpu::Features,
    lost: Arc<AtomicBool>,
}

impl Context {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let lost = Arc::new(AtomicBool::new(false));
        let (on_loss, on_error) = (lost.clone(), lost.clone());
        device.set_device_lost_callback(move |_, _| on_loss.store(true, Relaxed));
        // Nothing says what work an error outside `attempt` has cost, so none can be trusted.
        device.on_uncaptured_error(Arc::new(move |_| on_error.store(true, Relaxed)));
        Self { limits: device.limits(), features: device.features(), device, queue, lost }
    }

    /// Fails if the device is known to be lost.
    pub fn check(&self) -> Result<(), Error> {
        if self.lost.load(Relaxed) { Err(Error::DeviceLost) } else { Ok(()) }
    }

    /// Gives the device up.
    pub fn lose(&self) -> Error {
        self.lost.store(true, Relaxed);
        Error::DeviceLost
    }

    /// Makes wgpu calls that need about `bytes` of memory, and gives the error that they raise.
    pub fn attempt<T>(&self, bytes: u64, calls: impl FnOnce() -> T) -> Result<T, Error> {
        self.check()?;
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = calls();
        let mut first = None;
        for scope in scopes.into_iter().rev() {
            first = first.or(pollster::block_on(scope.pop()));
        }
        let Some(error) = first else { return self.check().map(|()| result) };
        // A loss shows up first as errors about the objects that it has spoiled.
        self.poll(wgpu::PollType::Poll)?;
        Err(match error {
            wgpu::Error::OutOfMemory { .. } => {
                Error::OutOfMemory { requested: bytes, limit: self.limits.max_buffer_size }
            }
            other => Error::driver(other),
        })
    }

    pub fn poll(&self, how: wgpu::PollType) -> Result<(), Error> {
        // wgpu panics if it is here that it learns of a loss.
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(how))) {
            Ok(Ok(_)) => self.check(),
            _ => Err(self.lose()),
        }
    }

    /// A zeroed buffer.
    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer, Error> {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.attempt(size, || self.device.create_buffer(&descriptor))
    }
}

/// Locks a mutex even if a panic has poisoned it: a launch that the panic dropped has failed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
