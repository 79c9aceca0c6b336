//! Reading a buffer without waiting for it.

use super::Device;
use super::submit::hand_over;
use crate::driver::{Destination, Op, Role, Sequence};
use crate::observe::Note;
use crate::sync::Arc;
use alloc::vec::Vec;
use core::pin::Pin;
use core::ptr::NonNull;
use core::task::{Context, Poll};
use core::{fmt, mem};
use kernlet_kernel::{Error, Input, Pod};

/// A read that is under way, from [`Device::read_async`]. It works on any executor, borrows
/// nothing, and may be dropped unfinished.
#[must_use = "the contents, or the failure, come from awaiting this"]
pub struct Reading<T>(Option<Result<Started<T>, Error>>);

struct Started<T> {
    /// Its elements are the driver's to write until the inbox is closed.
    data: Vec<T>,
    /// A stream for this read alone.
    own: Arc<Sequence>,
    /// The stream that asked.
    origin: Arc<Sequence>,
    /// Keeps the driver open.
    _device: Device,
}

impl Device {
    /// Starts a [`read`](Self::read) of the contents that the work submitted so far leaves. Work
    /// that is submitted after this call does not change the result, however late it is awaited.
    ///
    /// Like any submission, this waits if the queue is full. The waker may be called on one of the
    /// runtime's threads, so it must not itself wait for the device.
    pub fn read_async<T: Pod>(&self, from: &(impl Input<T> + ?Sized)) -> Reading<T> {
        Reading(Some(self.start_reading(from)))
    }

    fn start_reading<T: Pod>(&self, from: &(impl Input<T> + ?Sized)) -> Result<Started<T>, Error> {
        self.check_not_recording()?;
        let binding = from.bind();
        // SAFETY: `from` is borrowed for this call.
        let region = unsafe { self.region(&binding, size_of::<T>(), Role::Read, "from") }?;
        let mut data = self.room_for::<T>(binding.len)?;
        let is_slice = region.slice().is_some();
        if is_slice {
            self.read_into(from, &mut data)?;
        }
        let bytes = Destination(NonNull::from(bytemuck::cast_slice_mut::<T, u8>(&mut data)));
        self.enter(|stream| {
            // SAFETY: `Started` closes the inbox before it touches the elements or frees them.
            let own = Arc::new(unsafe { Sequence::with_inbox(Some(bytes)) });
            let started = Started { data, own, origin: stream.clone(), _device: self.plain() };
            if !is_slice {
                let driver = &self.core().driver;
                hand_over(Op::Read, &[region], &started.own, None, &Note::None, &mut |it| {
                    driver.submit(it)
                })?;
            }
            Ok(started)
        })
    }
}

impl<T> Drop for Started<T> {
    fn drop(&mut self) {
        self.own.close_inbox();
    }
}

impl<T> Unpin for Reading<T> {}

impl<T> Future for Reading<T> {
    type Output = Result<Vec<T>, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if let Some(Ok(Started { own, .. })) = &self.0 {
            own.register(context.waker());
            if own.unsettled() > 0 {
                return Poll::Pending;
            }
        }
        let mut started = self.0.take().expect("a finished read is not polled again")?;
        started.own.close_inbox();
        started.own.failure.take().inspect_err(|error| started.origin.failure.forget(error))?;
        Poll::Ready(Ok(mem::take(&mut started.data)))
    }
}

impl<T> fmt::Debug for Reading<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reading").finish_non_exhaustive()
    }
}
