//! Parts of buffers, and what buffers and their parts have in common.

use super::{Buffer, Span};
use crate::Device;
use core::fmt;
use core::marker::PhantomData;
use core::ops::{Bound, RangeBounds};
use kernlet_kernel::launch::Binding;
use kernlet_kernel::{Error, Input, Output, Pod};

/// Part of a buffer, to be read. It goes wherever a `&Buffer<T>` does.
pub struct View<'a, T> {
    span: Span,
    borrow: PhantomData<&'a Buffer<T>>,
}

/// Part of a buffer, to be read and written. It goes wherever a `&mut Buffer<T>` does.
pub struct ViewMut<'a, T> {
    span: Span,
    borrow: PhantomData<&'a mut Buffer<T>>,
}

fn part<T>(span: &Span, range: impl RangeBounds<usize>) -> Result<Span, Error> {
    let start = match range.start_bound() {
        Bound::Included(&first) => first,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => span.len,
    };
    span.part(start, end, size_of::<T>())
}

macro_rules! readable {
    ($($Name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl<T> $Name<$($lifetime,)? T> {
            /// How many elements it holds.
            pub fn len(&self) -> usize {
                self.span.len
            }

            /// Whether it holds no elements.
            pub fn is_empty(&self) -> bool {
                self.span.len == 0
            }

            /// The device that it is on.
            pub fn device(&self) -> &Device {
                &self.span.owner.device
            }

            /// These elements of it.
            ///
            /// # Errors
            /// [`Error::Range`] if they are not all inside it.
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>, Error> {
                Ok(View { span: part::<T>(&self.span, range)?, borrow: PhantomData })
            }
        }

        impl<T> fmt::Debug for $Name<$($lifetime,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (name, element) = (stringify!($Name), core::any::type_name::<T>());
                write!(f, "{name}<{element}> of {} on {}", self.len(), self.device())
            }
        }

        // SAFETY: the span holds `len` elements, and its device orders the commands that use them.
        unsafe impl<T: Pod> Input<T> for $Name<$($lifetime,)? T> {
            #[inline]
            fn bind(&self) -> Binding {
                self.span.bind()
            }
        }
    )*};
}

macro_rules! writable {
    ($($Name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl<T> $Name<$($lifetime,)? T> {
            /// These elements of it, to be written.
            ///
            /// # Errors
            /// [`Error::Range`] if they are not all inside it.
            pub fn slice_mut(
                &mut self,
                range: impl RangeBounds<usize>,
            ) -> Result<ViewMut<'_, T>, Error> {
                Ok(ViewMut { span: part::<T>(&self.span, range)?, borrow: PhantomData })
            }

            /// The elements before `middle` and the rest, which one launch can use together.
            ///
            /// # Errors
            /// [`Error::Range`] if `middle` is past the end.
            pub fn split_at_mut(
                &mut self,
                middle: usize,
            ) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>), Error> {
                let view = |span| ViewMut { span, borrow: PhantomData };
                Ok((view(part::<T>(&self.span, ..middle)?), view(part::<T>(&self.span, middle..)?)))
            }
        }

        // SAFETY: as for `Input`, and no other argument of the same call can overlap it.
        unsafe impl<T: Pod> Output<T> for $Name<$($lifetime,)? T> {
            #[inline]
            fn bind_mut(&mut self) -> Binding {
                self.span.bind()
            }
        }
    )*};
}

readable!(Buffer, View<'_>, ViewMut<'_>);
writable!(Buffer, ViewMut<'_>);
