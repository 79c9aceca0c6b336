//! The arguments of a convolution, checked.

use super::ending::endings::Ending;
use super::window::geometry::Geometry;
use super::window::require_plain;
use crate::layout::mismatch;
use crate::{Element, Layout, Multiplier, Tensor, TensorMut, Window2d};
use core::marker::PhantomData;
use kernlet_kernel::launch::{Binding, Place};
use kernlet_kernel::{Cost, Error, Input, Pod};

/// A type that the images in a network are made of: `f32`, or a quantised `i8`.
pub trait Feature: Element {
    /// The type of their sums, which is no part of the API.
    #[doc(hidden)]
    type Total: Element;
}

impl Feature for f32 {
    type Total = f32;
}

impl Feature for i8 {
    type Total = i32;
}

/// Dense tensors with the sizes that the geometry gives, each of under 2^31 elements.
pub(crate) struct Layer<'a, T: Feature> {
    pub(crate) x: Tensor<'a, T>,
    pub(crate) filters: Tensor<'a, T>,
    pub(crate) y: TensorMut<'a, T>,
    pub(crate) geometry: Geometry,
    /// The products in each sum.
    pub(crate) depth: usize,
    pub(crate) bias: Option<Tensor<'a, T::Total>>,
    pub(crate) multipliers: Option<Tensor<'a, Multiplier>>,
    pub(crate) ending: Ending,
}

impl<'a, T: Feature> Layer<'a, T> {
    /// For filters that span every input channel.
    pub(crate) fn full(
        x: Tensor<'a, T>,
        filters: Tensor<'a, T>,
        window: Window2d,
        y: TensorMut<'a, T>,
    ) -> Result<Self, Error> {
        match (x.shape(), filters.shape()) {
            (&[_, _, _, channels], &[outputs, height, width, inputs]) if inputs == channels => {
                let geometry = Geometry { outputs, ..window.over(&x, [height, width])? };
                require_plain(&filters)?;
                Self::new(x, filters, geometry, geometry.depth(), expect_output(y, geometry)?)
            }
            (left, right) => {
                let rule = "conv2d: `x` must be [images, height, width, channels], and the filters \
                    [outputs, height, width, channels]";
                Err(mismatch(rule, left, right))
            }
        }
    }

    /// For filters that each see one input channel.
    pub(crate) fn depthwise(
        x: Tensor<'a, T>,
        filters: Tensor<'a, T>,
        window: Window2d,
        y: TensorMut<'a, T>,
    ) -> Result<Self, Error> {
        match (x.shape(), filters.shape()) {
            (&[_, _, _, inputs], &[1, height, width, outputs])
                if outputs.is_multiple_of(inputs) =>
            {
                let geometry = Geometry { outputs, ..window.over(&x, [height, width])? };
                require_plain(&filters)?;
                Self::new(x, filters, geometry, height * width, expect_output(y, geometry)?)
            }
            (left, right) => {
                let rule = "depthwise_conv2d: `x` must be [images, height, width, channels], and \
                    the filters [1, height, width, a multiple of the channels]";
                Err(mismatch(rule, left, right))
            }
        }
    }

    /// The shapes must go together, and the filters be plain by the time that it is run.
    pub(crate) fn new(
        x: Tensor<'a, T>,
        filters: Tensor<'a, T>,
        geometry: Geometry,
        depth: usize,
        y: TensorMut<'a, T>,
    ) -> Result<Self, Error> {
        require_plain(&x)?;
        require_plain(&y)?;
        let (bias, multipliers, ending) = (None, None, Ending::PLAIN);
        Ok(Self { x, filters, y, geometry, depth, bias, multipliers, ending })
    }

    pub(crate) fn set_bias(&mut self, bias: Option<Tensor<'a, T::Total>>) -> Result<(), Error> {
        self.bias = bias;
        let rule = "a layer must have a bias for each output channel";
        bias.map_or(Ok(()), |it| self.require_channels(&it, rule))
    }

    /// Fails with `rule` unless the tensor is a plain run with an element for each output channel.
    pub(crate) fn require_channels(&self, it: &Layout, rule: &'static str) -> Result<(), Error> {
        match it.shape() {
            &[len] if len == self.geometry.outputs => require_plain(it),
            shape => Err(mismatch(rule, shape, self.y.shape())),
        }
    }

    /// Under the name that `concrete!` gives its type.
    #[inline(always)]
    pub(super) fn retyped<U: Feature>(&mut self) -> Layer<'_, U> {
        let Self { geometry, depth, multipliers, ending, .. } = *self;
        let (x, filters) = (self.x.retyped(), self.filters.retyped());
        let (y, bias) = (self.y.reborrow().retyped(), self.bias.map(|it| it.retyped()));
        Layer { x, filters, y, geometry, depth, bias, multipliers, ending }
    }

    /// What a kernel takes for the bias or the multipliers.
    #[inline(always)]
    pub(super) fn or_empty<U: Pod>(&self, tensor: Option<Tensor<'a, U>>) -> Optional<'a, U> {
        let filters = self.filters.data().bind();
        let binding = match (tensor, filters.place) {
            (Some(tensor), _) => tensor.data().bind(),
            (None, Place::Host(_)) => Input::<U>::bind(&[] as &[U]),
            // A recording takes no slices, however short.
            (None, Place::Device { .. }) => filters.part(0, 0),
        };
        Optional(binding, PhantomData)
    }

    #[inline]
    pub(super) fn cost(&self) -> Cost {
        let elements = self.x.len() as u64 + self.filters.len() as u64 + self.y.len() as u64;
        let operations = 2 * self.y.len() as u64 * self.depth as u64;
        let sum = <T::Total as crate::element::Sealed>::COUNTED_AS;
        Cost::new(operations, sum, elements * size_of::<T>() as u64)
    }
}

pub(super) fn expect_output<T: Pod>(
    y: TensorMut<'_, T>,
    geometry: Geometry,
) -> Result<TensorMut<'_, T>, Error> {
    y.expect(&geometry.output_shape(), "`y` must have the shape of the layer's output")
}

/// A tensor's elements, or none.
pub(super) struct Optional<'a, T>(Binding, PhantomData<&'a [T]>);

// SAFETY: the binding is that of a `Tensor` that is still borrowed, or has no elements.
unsafe impl<T: Pod> Input<T> for Optional<'_, T> {
    #[inline(always)]
    fn bind(&self) -> Binding {
        self.0
    }
}

/// `launch!(on, layer: T, kernel, grid)` runs a kernel that takes a layer's arguments as they are.
/// Any that follow the grid are passed too, before the output.
macro_rules! launch {
    ($on:ident, $layer:ident: $T:ident, $kernel:ident, $grid:expr $(, $extra:expr)*) => {{
        let (grid, cost) = ($grid, $layer.cost());
        $crate::element::concrete!($T as U in [f32, i8] => {
            let mut it = $layer.retyped::<U>();
            let (bias, multipliers) = (it.or_empty(it.bias), it.or_empty(it.multipliers));
            let (x, filters, y) = (it.x.data(), it.filters.data(), it.y.data_mut());
            let call = $kernel::<U, <U as $crate::Feature>::Total>(
                x, filters, &bias, &multipliers, it.geometry, it.ending, $($extra,)* y,
            );
            $on.run(call.cost(cost), grid)
        })
    }};
}
pub(super) use launch;
