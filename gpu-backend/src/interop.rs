//! Sharing a device, its buffers and its command encoders with other code that uses wgpu.

use crate::Gpu;
use crate::launch::Prepared;
use crate::memory::Memory;
use crate::pipeline::at_most;
use kernlet_kernel::launch::{Launch, Launcher};
use kernlet_kernel::{Error, Limit, Message, Pod};
use kernlet_runtime::driver::{Driver, Work, adopt, launch_with, share};
use kernlet_runtime::{Buffer, Device};
use std::cell::RefCell;
use wgpu::BufferUsages;

mod sealed {
    /// Keeps other crates from implementing a trait, so that it can gain methods.
    pub trait Sealed {}

    impl Sealed for super::Device {}
    impl<T> Sealed for super::Buffer<T> {}
}

/// What a [`Device`] that wgpu drives can do as well.
///
/// On any other device, each method gives [`Error::Interop`].
pub trait DeviceExt: sealed::Sealed {
    /// The wgpu device, whose `queue()` is the one that Kernlet submits to.
    ///
    /// # Errors
    /// wgpu does not drive this device.
    fn wgpu(&self) -> Result<&wgpu::Device, Error>;

    /// A buffer over the whole of `buffer`, with no copy. It needs the `STORAGE` usage and no other.
    /// It takes no part in the device's pool or budget.
    ///
    /// # Errors
    /// [`Error::Interop`] if it lacks that usage, is not a whole number of elements and of 4-byte
    /// words, is destroyed, or is another wgpu device's.
    fn import<T: Pod>(&self, buffer: wgpu::Buffer) -> Result<Buffer<T>, Error>;

    /// Like [`Device::zeros`], with extra usages such as `VERTEX` or `INDIRECT`. It takes no part in
    /// the device's pool or budget.
    ///
    /// # Errors
    /// As for [`Device::zeros`], or wgpu refuses the usages.
    fn zeros_with<T: Pod>(&self, len: usize, usages: BufferUsages) -> Result<Buffer<T>, Error>;

    /// Submits the work that Kernlet is holding back, without waiting for it. Whatever goes to
    /// wgpu's queue afterwards runs after that work.
    ///
    /// # Errors
    /// The device has failed.
    fn submit(&self) -> Result<(), Error>;

    /// Somewhere to launch kernels that puts them in `encoder`.
    ///
    /// # Errors
    /// wgpu does not drive this device.
    fn encoding<'a>(&'a self, encoder: &'a mut wgpu::CommandEncoder)
    -> Result<Encoding<'a>, Error>;
}

/// What a [`Buffer`] on a device that wgpu drives can do as well.
pub trait BufferExt: sealed::Sealed {
    /// The wgpu buffer, with no copy. The elements are at its start, and it may be longer than they
    /// are. It stays valid after this buffer is dropped, and the pool does not reuse it.
    ///
    /// # Errors
    /// [`Error::Interop`] if wgpu does not drive the buffer's device.
    fn wgpu(&self) -> Result<&wgpu::Buffer, Error>;
}

fn refusal(reason: impl std::fmt::Display) -> Error {
    Error::Interop(Message::new(reason))
}

fn not_wgpu(device: &Device) -> Error {
    refusal(format_args!("{device} is not a wgpu device"))
}

fn driver(device: &Device) -> Result<&Gpu, Error> {
    device.driver().ok_or_else(|| not_wgpu(device))
}

impl DeviceExt for Device {
    fn wgpu(&self) -> Result<&wgpu::Device, Error> {
        Ok(&driver(self)?.context().device)
    }

    fn import<T: Pod>(&self, buffer: wgpu::Buffer) -> Result<Buffer<T>, Error> {
        let resources = &driver(self)?.queue.resources;
        let (size, element) = (buffer.size(), size_of::<T>() as u64);
        if !buffer.usage().contains(BufferUsages::STORAGE) {
            return Err(refusal("the buffer lacks the `STORAGE` usage"));
        }
        if element == 0 || !size.is_multiple_of(element) {
            let reason =
                format_args!("{size} bytes are not a whole number of {element}-byte elements");
            return Err(refusal(reason));
        }
        if !size.is_multiple_of(4) {
            return Err(refusal(format_args!("the buffer's size, {size}, is not a multiple of 4")));
        }
        at_most(Limit::BufferBytes, size, isize::MAX as u64)?;
        if size > 0 {
            resources.context.try_binding(&buffer).map_err(|error| match error {
                Error::Driver(reason) => Error::Interop(reason),
                other => other,
            })?;
        }
        adopt(self, Box::new(resources.wrap(buffer)), (size / element) as usize)
    }

    fn zeros_with<T: Pod>(&self, len: usize, usages: BufferUsages) -> Result<Buffer<T>, Error> {
        let (gpu, bytes) = (driver(self)?, (len as u64).saturating_mul(size_of::<T>() as u64));
        at_most(Limit::BufferBytes, bytes, self.properties().max_buffer_bytes)?;
        adopt(self, Box::new(gpu.memory(bytes, usages)?), len)
    }

    fn submit(&self) -> Result<(), Error> {
        driver(self)?.poll()
    }

    fn encoding<'a>(
        &'a self,
        encoder: &'a mut wgpu::CommandEncoder,
    ) -> Result<Encoding<'a>, Error> {
        Ok(Encoding { device: self, gpu: driver(self)?, encoder: RefCell::new(encoder) })
    }
}

impl<T> BufferExt for Buffer<T> {
    fn wgpu(&self) -> Result<&wgpu::Buffer, Error> {
        share::<Memory>(self).map(|memory| &memory.buffer).ok_or_else(|| not_wgpu(self.device()))
    }
}

/// A command encoder that kernels can be launched on, from [`DeviceExt::encoding`].
///
/// Such a launch runs when the encoder is submitted, in its place among the encoder's commands and
/// after all earlier work on the [`Device`]. Its arguments must be buffers or views. Submit the
/// encoder before you use them through the `Device` again.
///
/// If the launch faults, or the encoder is dropped or refused, reading a buffer that it writes
/// gives the error, as does a later [`Device::poll`]. A launch that is refused here leaves the
/// encoder as it was.
#[derive(Debug)]
#[must_use = "nothing is encoded until a kernel is launched on it"]
pub struct Encoding<'a> {
    device: &'a Device,
    gpu: &'a Gpu,
    encoder: RefCell<&'a mut wgpu::CommandEncoder>,
}

impl Launcher for Encoding<'_> {
    fn launch(&self, launch: Launch<'_>) -> Result<(), Error> {
        launch_with(self.device, launch, |command| {
            let Work::Launch(dispatch) = command.work() else { unreachable!("it is a launch") };
            let prepared = Prepared::new(&self.gpu.queue.resources, dispatch)?;
            let wanted = (!command.is_spoiled()).then_some(&prepared);
            self.gpu.queue.encode(command, wanted, &mut self.encoder.borrow_mut())
        })
    }
}
