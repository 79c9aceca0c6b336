//! What can be passed for a kernel's slice arguments.

use bytemuck::Pod;
use core::any::Any;
use core::ptr::NonNull;

/// A slice argument with its type and lifetime erased. The call that holds it keeps the borrow.
///
/// A container of your own gets one from the slice or the buffer that it wraps.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// Where the elements are. It is no part of the API.
    #[doc(hidden)]
    pub place: Place,
    /// How many elements there are.
    pub len: usize,
}

/// Where the elements of a [`Binding`] are.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// In a slice that starts here.
    Host(*mut u8),
    /// On a device.
    Device {
        /// The runtime's own record of the buffer or the view.
        record: NonNull<dyn Any>,
        /// How many of its bytes come before the elements.
        skipped: usize,
    },
}

impl Binding {
    /// `len` elements that start `bytes` further on. They are valid only if they are inside these.
    /// It is no part of the API.
    #[doc(hidden)]
    #[inline(always)]
    #[must_use]
    pub fn part(self, bytes: usize, len: usize) -> Self {
        let place = match self.place {
            Place::Host(data) => Place::Host(data.wrapping_add(bytes)),
            Place::Device { record, skipped } => Place::Device { record, skipped: skipped + bytes },
        };
        Self { place, len }
    }
}

/// What can be borrowed for a `&[T]`: a slice, an array, a `Vec` or a device buffer.
///
/// In code that is generic over it, `x.bind().len` is the number of elements.
///
/// # Safety
/// The binding must describe `len` values of `T` that stay readable for as long as `self` is
/// borrowed. In a slice they stay unchanged too; a device orders the work on its buffers itself.
#[diagnostic::on_unimplemented(
    message = "this argument of the kernel is a `&[{T}]`, but a `&{Self}` was passed",
    label = "pass a `&Buffer<{T}>` or a `&[{T}]`"
)]
pub unsafe trait Input<T> {
    /// Erases the type and the lifetime.
    fn bind(&self) -> Binding;
}

/// What can be borrowed for a `&mut [T]` or a `&mut [Atomic<T>]`: a slice, an array, a `Vec` or a
/// device buffer of `T`.
///
/// # Safety
/// The binding must describe `len` writable values of `T` that no other binding can reach
/// for as long as `self` is borrowed.
#[diagnostic::on_unimplemented(
    message = "this argument of the kernel is a `&mut [{T}]`, but a `&mut {Self}` was passed",
    label = "pass a `&mut Buffer<{T}>` or a `&mut [{T}]`"
)]
pub unsafe trait Output<T> {
    /// Erases the type and the lifetime.
    fn bind_mut(&mut self) -> Binding;
}

macro_rules! host_arguments {
    ($([$($generics:tt)*] $container:ty),*) => {$(
        // SAFETY: these are the elements that `self` lends.
        unsafe impl<T: Pod, $($generics)*> Input<T> for $container {
            #[inline]
            fn bind(&self) -> Binding {
                Binding { place: Place::Host(self.as_ptr().cast_mut().cast()), len: self.len() }
            }
        }

        // SAFETY: these are the elements that `self` lends, exclusively.
        unsafe impl<T: Pod, $($generics)*> Output<T> for $container {
            #[inline]
            fn bind_mut(&mut self) -> Binding {
                Binding { len: self.len(), place: Place::Host(self.as_mut_ptr().cast()) }
            }
        }
    )*};
}

host_arguments!([] [T], [const N: usize] [T; N]);
#[cfg(feature = "alloc")]
host_arguments!([] alloc::vec::Vec<T>, [] alloc::boxed::Box<[T]>);

// SAFETY: borrowing the reference keeps what it refers to borrowed.
unsafe impl<T, C: Input<T> + ?Sized> Input<T> for &C {
    #[inline]
    fn bind(&self) -> Binding {
        C::bind(self)
    }
}

// SAFETY: as for `&C`.
unsafe impl<T, C: Input<T> + ?Sized> Input<T> for &mut C {
    #[inline]
    fn bind(&self) -> Binding {
        C::bind(self)
    }
}

// SAFETY: as for `&C`.
unsafe impl<T, C: Output<T> + ?Sized> Output<T> for &mut C {
    #[inline]
    fn bind_mut(&mut self) -> Binding {
        C::bind_mut(self)
    }
}
