//! Typed memory on a device.

use super::{Owner, Span};
use crate::sync::Ordering::Relaxed;
use core::any::Any;
use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use kernlet_kernel::launch::Binding;
use kernlet_kernel::{Input, Pod};

/// Elements of type `T` on one device, from [`Device::upload`](crate::Device::upload) or
/// [`Device::zeros`](crate::Device::zeros).
///
/// Pass `&buffer` for a kernel's `&[T]`, and `&mut buffer` for its `&mut [T]` or
/// `&mut [Atomic<T>]`. A buffer may be dropped while work that uses it is queued.
///
/// ```
/// # use kernlet_runtime::{cpu, driver};
/// # let device = driver::open(cpu::Cpu::new(cpu::BareMetal, kernlet_kernel::Simd::Scalar));
/// let mut buffer = device.upload(&[1, 2, 3, 4])?;
/// device.fill(&mut buffer.slice_mut(..2)?, 9)?;
/// assert_eq!(device.read(&buffer)?, [9, 9, 3, 4]);
/// assert_eq!(device.read(&buffer.slice(3..)?)?, [4]);
/// # Ok::<(), kernlet_kernel::Error>(())
/// ```
pub struct Buffer<T> {
    pub(super) span: Span,
    element: PhantomData<fn() -> T>,
}

impl<T> Buffer<T> {
    /// The block must hold exactly `len` elements, and be no other buffer's.
    pub(crate) fn new(owner: Owner, len: usize) -> Self {
        Self { span: Span { owner, offset: 0, len }, element: PhantomData }
    }
}

/// The buffer's memory as its driver has it, if that is an `M`, for a driver that lets programs use
/// it directly. From now on the pool will not give it to another buffer. It may be larger
/// than this one.
pub fn share<M: Any>(buffer: &Buffer<impl Sized>) -> Option<&M> {
    let block = &buffer.span.owner.block;
    block.memory.downcast_ref().inspect(|_| block.is_shared.store(true, Relaxed))
}

/// A buffer that can only be read, from [`Device::constant`](crate::Device::constant).
pub struct Constant<T>(pub(crate) Buffer<T>);

impl<T> Deref for Constant<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}

impl<T> fmt::Debug for Constant<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Constant").field(&self.0).finish()
    }
}

// SAFETY: as for the buffer.
unsafe impl<T: Pod> Input<T> for Constant<T> {
    #[inline]
    fn bind(&self) -> Binding {
        self.0.bind()
    }
}
