//! The handle that programs hold.

use crate::driver::Driver;
use crate::erased::AnyDriver;
use crate::{Buffer, Properties};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::alloc::Layout;
use core::fmt;
use kernlet_kernel::launch::{Launch, Launcher};
use kernlet_kernel::{Error, Pod};
use portable_atomic_util::Arc;

/// Somewhere that kernels run: a CPU or a GPU.
///
/// Clones are cheap, compare equal, and share buffers. Any number of threads may use a device at
/// once. What one thread asks of it takes effect in that order.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    properties: Properties,
    driver: Box<dyn AnyDriver>,
}

impl Device {
    /// A new device, which `driver` runs.
    pub fn new(driver: impl Driver) -> Self {
        Self(Arc::new(Shared { properties: driver.properties(), driver: Box::new(driver) }))
    }

    /// A name for people.
    pub fn name(&self) -> &str {
        &self.0.properties.name
    }

    /// What the device is, and what it can do.
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// The driver, if it is a `D`.
    pub fn driver<D: Driver>(&self) -> Option<&D> {
        (&*self.0.driver as &dyn core::any::Any).downcast_ref()
    }

    /// A buffer of `len` zeros.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`], or the device has failed.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let layout = self.layout(len, Layout::new::<T>())?;
        Ok(Buffer::new(self, self.0.driver.allocate(layout)?, len))
    }

    /// A buffer that holds a copy of `data`.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.zeros(data.len())?;
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    /// Replaces all of `buffer` with `data`. A buffer that a fault had spoiled is good again.
    ///
    /// # Errors
    /// The lengths differ, the buffer is another device's, or the device has failed.
    pub fn write<T: Pod>(&self, buffer: &mut Buffer<T>, data: &[T]) -> Result<(), Error> {
        self.check_copy(buffer, data.len())?;
        let record = &mut buffer.record;
        let outcome = self.0.driver.write(&mut *record.memory, bytemuck::cast_slice(data));
        record.mark.reset(outcome.clone().err());
        outcome
    }

    /// The contents of `buffer`, once the launches that write it have finished.
    ///
    /// # Errors
    /// [`Error::Fault`], if a launch that wrote the buffer faulted, or used a buffer that a fault
    /// had spoiled. Otherwise the buffer is another device's, or the device has failed.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, Error> {
        let (mut data, len) = (Vec::new(), buffer.len());
        data.try_reserve_exact(len).map_err(|_| self.out_of_memory(len, size_of::<T>()))?;
        data.resize(len, T::zeroed());
        self.read_into(buffer, &mut data)?;
        Ok(data)
    }

    /// Like [`read`](Self::read), into a slice of the same length.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or the lengths differ. The slice may have changed.
    pub fn read_into<T: Pod>(&self, buffer: &Buffer<T>, data: &mut [T]) -> Result<(), Error> {
        self.check_copy(buffer, data.len())?;
        self.0.driver.read(&*buffer.record.memory, bytemuck::cast_slice_mut(data))?;
        buffer.record.mark.check()
    }

    /// Waits until every launch so far has finished.
    ///
    /// # Errors
    /// The device has failed. A fault belongs to the buffers that it spoiled, and is given by
    /// reading one of them.
    pub fn sync(&self) -> Result<(), Error> {
        self.0.driver.sync()
    }

    /// The layout of `len` elements, if one buffer can hold them.
    pub(crate) fn layout(&self, len: usize, element: Layout) -> Result<Layout, Error> {
        len.checked_mul(element.size())
            .filter(|&bytes| bytes as u64 <= self.properties().max_buffer_bytes)
            .and_then(|bytes| Layout::from_size_align(bytes, element.align()).ok())
            .ok_or_else(|| self.out_of_memory(len, element.size()))
    }

    fn out_of_memory(&self, len: usize, element_size: usize) -> Error {
        let requested = (len as u64).saturating_mul(element_size as u64);
        Error::OutOfMemory { requested, limit: self.properties().max_buffer_bytes }
    }

    fn check_copy<T>(&self, buffer: &Buffer<T>, slice: usize) -> Result<(), Error> {
        if buffer.device() != self {
            return Err(Error::WrongDevice { argument: "buffer" });
        }
        if buffer.len() != slice {
            return Err(Error::LengthMismatch { buffer: buffer.len(), slice });
        }
        Ok(())
    }
}

impl Launcher for Device {
    fn launch(&self, launch: Launch<'_>) -> Result<(), Error> {
        self.0.driver.launch(self, &launch)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
