//! Moving elements to, from and between buffers.

use super::Device;
use super::submit::span;
use crate::driver::{Destination, Op, Region, Role, Waiter};
use alloc::vec::Vec;
use core::ptr::NonNull;
use kernlet_kernel::launch::Binding;
use kernlet_kernel::{Error, Input, Output, Pod};

/// Each of these takes a buffer or a view, or else a slice, for code that is generic over them.
/// Replacing the whole of a buffer that a failure had spoiled makes it good again.
impl Device {
    /// Replaces `to` with `data`.
    ///
    /// # Errors
    /// The lengths differ, `to` is another device's, or the device has failed.
    pub fn write<T: Pod>(
        &self,
        to: &mut (impl Output<T> + ?Sized),
        data: &[T],
    ) -> Result<(), Error> {
        self.copy(data, to)
    }

    /// Sets every element of `to`.
    ///
    /// # Errors
    /// `to` is another device's, or the device has failed.
    pub fn fill<T: Pod>(&self, to: &mut (impl Output<T> + ?Sized), value: T) -> Result<(), Error> {
        let to = to.bind_mut();
        // SAFETY: `to` is borrowed for this call.
        let region = unsafe { self.region(&to, size_of::<T>(), Role::Overwrite, "to") }?;
        if let Some(slice) = region.slice().filter(|_| self.staged().is_none()) {
            self.check_not_recording()?;
            // SAFETY: it is borrowed exclusively, and holds `len` values of `T`.
            unsafe { core::slice::from_raw_parts_mut(slice.cast().as_ptr(), to.len) }.fill(value);
            return Ok(());
        }
        let pattern = if size_of::<T>() == 0 { &[0] } else { bytemuck::bytes_of(&value) };
        self.submit(Op::Fill(pattern), &[region], None)
    }

    /// Replaces `to` with `from`, which may be on another device. That goes through this
    /// processor's memory, and waits for `from`.
    ///
    /// # Errors
    /// The lengths differ, `to` is another device's, or a device has failed. If `from` is spoiled,
    /// so is `to`; from another device, that is an error here, and `to` is left alone.
    pub fn copy<T: Pod>(
        &self,
        from: &(impl Input<T> + ?Sized),
        to: &mut (impl Output<T> + ?Sized),
    ) -> Result<(), Error> {
        let (source, to) = (from.bind(), to.bind_mut());
        // SAFETY: `from` is borrowed for this call.
        let home = unsafe { span(&source) }.map(|span| &span.owner.device);
        let staged = match home.filter(|&home| home != self && source.len == to.len) {
            Some(home) => Some(self.check_not_recording().and_then(|()| home.read(from))?),
            None => None,
        };
        let source = staged.as_ref().map_or(source, Input::<T>::bind);
        // SAFETY: both are borrowed for this call, and hold values of `T`.
        unsafe { self.copy_bytes(&source, &to, size_of::<T>()) }
    }

    /// The contents of `from`, once the work that writes it has finished.
    ///
    /// # Errors
    /// The first cause, such as [`Error::Fault`], if work that wrote the buffer failed, or used a
    /// buffer that a failure had spoiled. Otherwise it is another device's, or the device has failed.
    pub fn read<T: Pod>(&self, from: &(impl Input<T> + ?Sized)) -> Result<Vec<T>, Error> {
        let mut data = self.room_for(from.bind().len)?;
        self.read_into(from, &mut data).map(|()| data)
    }

    /// Like [`read`](Self::read), into a slice of the same length.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or the lengths differ. The slice may have changed.
    pub fn read_into<T: Pod>(
        &self,
        from: &(impl Input<T> + ?Sized),
        data: &mut [T],
    ) -> Result<(), Error> {
        // SAFETY: both are borrowed for this call, and hold values of `T`.
        unsafe { self.copy_bytes(&from.bind(), &data.bind_mut(), size_of::<T>()) }
    }

    /// Somewhere to read `len` elements to.
    pub(crate) fn room_for<T: Pod>(&self, len: usize) -> Result<Vec<T>, Error> {
        bytemuck::try_zeroed_vec(len).map_err(|()| {
            let requested = (len as u64).saturating_mul(size_of::<T>() as u64);
            let (used, limit) = (self.memory().used, self.properties().max_buffer_bytes);
            Error::OutOfMemory { requested, used, limit }
        })
    }

    /// # Safety
    /// Both must be live and have `Pod` elements of `size` bytes, and `to` must be writable.
    unsafe fn copy_bytes(&self, from: &Binding, to: &Binding, size: usize) -> Result<(), Error> {
        if from.len != to.len {
            return Err(Error::LengthMismatch { from: from.len, to: to.len });
        }
        // SAFETY: the caller vouches for them.
        let (from, to) = unsafe {
            (
                self.region(from, size, Role::Read, "from")?,
                self.region(to, size, Role::Overwrite, "to")?,
            )
        };
        // SAFETY: as above; and `to` is borrowed exclusively, so they do not overlap.
        unsafe {
            match (from.slice(), to.slice()) {
                (None, None) => self.submit(Op::Copy, &[from, to], None),
                (Some(from), None) => self.submit(Op::Write(from.as_ref()), &[to], None),
                (None, Some(mut to)) => self.read_bytes(from, to.as_mut()),
                (Some(from), Some(mut to)) => {
                    self.check_not_recording().map(|()| to.as_mut().copy_from_slice(from.as_ref()))
                }
            }
        }
    }

    pub(crate) fn read_bytes(&self, from: Region<'_>, to: &mut [u8]) -> Result<(), Error> {
        let mut waiter = Waiter::default();
        waiter.destination = Some(Destination(NonNull::from(to)));
        self.submit(Op::Read, &[from], Some(&waiter))
    }
}
