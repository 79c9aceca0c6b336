//! Typed memory on a device.

use crate::Device;
use crate::erased::AnyMemory;
use crate::mark::Mark;
use alloc::boxed::Box;
use core::fmt;
use core::marker::PhantomData;
use core::ptr::NonNull;
use kernlet_kernel::launch::{Binding, Place};
use kernlet_kernel::{Input, Output, Pod};

/// Elements of type `T` on one device, from [`Device::upload`] or [`Device::zeros`].
///
/// Pass `&buffer` for a kernel's `&[T]`, and `&mut buffer` for its `&mut [T]` or
/// `&mut [Atomic<T>]`. A buffer may be dropped while launches that use it are queued.
pub struct Buffer<T> {
    pub(crate) record: Record,
    len: usize,
    element: PhantomData<T>,
}

/// A buffer without its type, which is what a [`Place::Device`] points to.
pub(crate) struct Record {
    // Declared ahead of the device, so that it is freed while its driver still exists.
    pub(crate) memory: Box<AnyMemory>,
    pub(crate) mark: Mark,
    pub(crate) device: Device,
}

impl<T> Buffer<T> {
    /// `memory` must be `device`'s, and hold exactly `len` elements.
    pub(crate) fn new(device: &Device, memory: Box<AnyMemory>, len: usize) -> Self {
        let record = Record { memory, mark: Mark::default(), device: device.clone() };
        Self { record, len, element: PhantomData }
    }

    /// How many elements it holds.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it holds no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.record.device
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = core::any::type_name::<T>();
        write!(f, "Buffer<{element}> of {} on {}", self.len, self.device())
    }
}

// SAFETY: the record holds `len` elements, and changing them takes `&mut self`.
unsafe impl<T: Pod> Input<T> for Buffer<T> {
    #[inline]
    fn bind(&self) -> Binding {
        Binding { place: Place::Device(NonNull::from(&self.record)), len: self.len }
    }
}

// SAFETY: the record holds `len` elements, and no other buffer shares them.
unsafe impl<T: Pod> Output<T> for Buffer<T> {
    #[inline]
    fn bind_mut(&mut self) -> Binding {
        Binding { len: self.len, place: Place::Device(NonNull::from(&mut self.record)) }
    }
}
