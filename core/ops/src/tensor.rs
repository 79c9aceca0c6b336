//! Borrowed elements with a shape.

use crate::Layout;
use crate::layout::mismatch;
use core::marker::PhantomData;
use core::ops::{Deref, Range};
use kernlet_kernel::launch::Binding;
use kernlet_kernel::{Error, Input, Output, Pod};

/// The elements of a slice or a buffer, with a shape, to be read. A plain `&` of either converts
/// to one with a single axis. Its methods, and those of its [`Layout`], move no elements.
#[derive(Clone, Copy, Debug)]
pub struct Tensor<'a, T> {
    data: Data<'a, T>,
    layout: Layout,
}

/// Like a [`Tensor`], to be written. A plain `&mut` of a slice or a buffer converts to one, which
/// an operation takes for any shape with that many elements.
#[derive(Debug)]
pub struct TensorMut<'a, T> {
    data: DataMut<'a, T>,
    layout: Layout,
}

/// What a kernel takes for a [`Tensor`]: everything from its first element to its last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Data<'a, T>(Binding, PhantomData<&'a [T]>);

/// The same for a [`TensorMut`].
#[derive(Debug)]
pub(crate) struct DataMut<'a, T>(Binding, PhantomData<&'a mut [T]>);

// SAFETY: the binding is all or part of one from an `Input` or an `Output` that is still borrowed.
unsafe impl<T: Pod> Input<T> for Data<'_, T> {
    #[inline(always)]
    fn bind(&self) -> Binding {
        self.0
    }
}

// SAFETY: the binding is all or part of one from an `Output` that is still borrowed, exclusively.
unsafe impl<T: Pod> Output<T> for DataMut<'_, T> {
    #[inline(always)]
    fn bind_mut(&mut self) -> Binding {
        self.0
    }
}

macro_rules! views {
    ($Tensor:ident, $Data:ident, $checked:expr) => {
        impl<'a, T: Pod> $Tensor<'a, T> {
            /// The layout must span exactly the binding's elements.
            #[inline(always)]
            fn new(binding: Binding, layout: Layout) -> Self {
                Self { data: $Data(binding, PhantomData), layout }
            }

            /// The layout must be inside the present one, from `start` on.
            #[inline]
            fn within(self, (layout, start): (Layout, usize)) -> Self {
                Self::new(self.data.0.part(start * size_of::<T>(), layout.span()), layout)
            }

            /// The same elements, in row-major order, with another shape.
            ///
            /// # Errors
            /// The number of elements differs, or it is not [dense](Layout::is_dense).
            #[inline]
            pub fn reshaped(self, shape: impl AsRef<[usize]>) -> Result<Self, Error> {
                Ok(Self { layout: self.layout.reshaped(shape.as_ref())?, ..self })
            }

            /// With its last two axes swapped, if it has two.
            #[inline]
            #[must_use]
            pub fn transposed(self) -> Self {
                Self { layout: self.layout.transposed(), ..self }
            }

            /// With its axes in this order.
            ///
            /// # Errors
            /// `axes` does not name each once.
            pub fn permuted(self, axes: impl AsRef<[usize]>) -> Result<Self, Error> {
                Ok(Self { layout: self.layout.permuted(axes.as_ref())?, ..self })
            }

            /// With only this range of one axis.
            ///
            /// # Errors
            /// It has no such axis or range.
            pub fn narrowed(self, axis: usize, range: Range<usize>) -> Result<Self, Error> {
                let part = self.layout.narrowed(axis, range)?;
                Ok(self.within(part))
            }

            /// What is at one index of an axis, without that axis.
            ///
            /// # Errors
            /// It has no such axis or index.
            pub fn at(self, axis: usize, index: usize) -> Result<Self, Error> {
                let (layout, start) = self.layout.narrowed(axis, index..index.saturating_add(1))?;
                Ok(self.within((layout.without(axis), start)))
            }

            /// With any shape and strides, counted in elements from its first.
            ///
            /// # Errors
            /// It is not [dense](Layout::is_dense), there is not one stride for each axis, they
            /// reach past its end, or the elements of an output would overlap.
            pub fn strided(
                self,
                shape: impl AsRef<[usize]>,
                strides: impl AsRef<[usize]>,
            ) -> Result<Self, Error> {
                self.require_dense("only elements in order and with no gaps can take strides")?;
                let layout = Layout::strided(shape.as_ref(), strides.as_ref(), self.len())?;
                Ok(self.within(($checked(layout)?, 0)))
            }

            /// The same bits as elements of another type of that size.
            #[inline(always)]
            pub(crate) fn retyped<U: Pod>(self) -> $Tensor<'a, U> {
                assert!(size_of::<U>() == size_of::<T>() && align_of::<U>() <= align_of::<T>());
                $Tensor::new(self.data.0, self.layout)
            }

            /// Everything from its first element to its last, as whole `U`s, such as vectors.
            #[inline(always)]
            pub(crate) fn regrouped<U: Pod>(self) -> $Tensor<'a, U> {
                assert!(align_of::<U>() <= align_of::<T>());
                let len = self.data.0.len * size_of::<T>() / size_of::<U>();
                $Tensor::new(self.data.0.part(0, len), Layout::flat(len))
            }
        }

        impl<T> Deref for $Tensor<'_, T> {
            type Target = Layout;

            #[inline(always)]
            fn deref(&self) -> &Layout {
                &self.layout
            }
        }
    };
}

views!(Tensor, Data, Ok::<Layout, Error>);
views!(TensorMut, DataMut, Layout::require_distinct);

impl<'a, T: Pod> Tensor<'a, T> {
    /// Repeated to fill `shape`: an axis of size 1, or one that it lacks in front, takes any size.
    ///
    /// # Errors
    /// Another axis differs.
    pub fn broadcast(self, shape: impl AsRef<[usize]>) -> Result<Self, Error> {
        self.broadcast_or(shape.as_ref(), "a tensor must broadcast to its new shape")
    }

    /// The same, with the operation's own rule for an error.
    pub(crate) fn broadcast_or(self, shape: &[usize], rule: &'static str) -> Result<Self, Error> {
        let layout = self.layout.broadcast(shape, rule)?;
        Ok(self.within((layout, 0)))
    }

    #[inline(always)]
    pub(crate) fn data(&self) -> &Data<'a, T> {
        &self.data
    }
}

impl<'a, T: Pod> TensorMut<'a, T> {
    /// The same elements for a shorter time, so that it can be used again.
    #[inline(always)]
    pub fn reborrow(&mut self) -> TensorMut<'_, T> {
        TensorMut::new(self.data.0, self.layout)
    }

    /// The same elements, to be read.
    #[inline(always)]
    pub fn as_tensor(&self) -> Tensor<'_, T> {
        Tensor::new(self.data.0, self.layout)
    }

    /// An input with no elements, for a kernel's argument that it will not read. A recording would
    /// refuse an empty slice.
    #[inline(always)]
    pub(crate) fn nothing(&self) -> Tensor<'a, T> {
        Tensor::new(self.data.0.part(0, 0), Layout::flat(0))
    }

    /// As an output of this shape. It must have the shape, or be a plain run of as many elements.
    #[inline]
    pub(crate) fn expect(self, shape: &[usize], rule: &'static str) -> Result<Self, Error> {
        if self.shape().iter().eq(shape) {
            return Ok(self);
        }
        let layout = Layout::dense(shape)?;
        match self.rank() == 1 && self.is_dense() && self.len() == layout.len() {
            true => Ok(Self { layout, ..self }),
            false => Err(mismatch(rule, self.shape(), shape)),
        }
    }

    #[inline(always)]
    pub(crate) fn data_mut(&mut self) -> &mut DataMut<'a, T> {
        &mut self.data
    }
}

impl<'a, T: Pod, C: Input<T> + ?Sized> From<&'a C> for Tensor<'a, T> {
    #[inline(always)]
    fn from(elements: &'a C) -> Self {
        let binding = elements.bind();
        Self::new(binding, Layout::flat(binding.len))
    }
}

impl<'a, T: Pod, C: Output<T> + ?Sized> From<&'a mut C> for TensorMut<'a, T> {
    #[inline(always)]
    fn from(elements: &'a mut C) -> Self {
        let binding = elements.bind_mut();
        Self::new(binding, Layout::flat(binding.len))
    }
}

/// Gives a shape to a slice, an array, a `Vec`, a buffer or a view, to be read.
pub trait Shaped<T: Pod>: Input<T> {
    /// Its elements, in row-major order.
    ///
    /// # Errors
    /// The shape has another number of elements, or more than four axes.
    #[inline]
    fn shaped(&self, shape: impl AsRef<[usize]>) -> Result<Tensor<'_, T>, Error> {
        Tensor::from(self).reshaped(shape)
    }
}

/// Gives a shape to a slice, an array, a `Vec`, a buffer or a view, to be written.
pub trait ShapedMut<T: Pod>: Output<T> {
    /// Its elements, in row-major order.
    ///
    /// # Errors
    /// As for [`Shaped::shaped`].
    #[inline]
    fn shaped_mut(&mut self, shape: impl AsRef<[usize]>) -> Result<TensorMut<'_, T>, Error> {
        TensorMut::from(self).reshaped(shape)
    }
}

impl<T: Pod, C: Input<T> + ?Sized> Shaped<T> for C {}
impl<T: Pod, C: Output<T> + ?Sized> ShapedMut<T> for C {}
