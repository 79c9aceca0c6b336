//! How a layer's integers stand for real numbers.

use crate::conv::ending::endings::Ending;
use crate::conv::layer::Layer;
use crate::layout::argument;
use crate::{Multiplier, Tensor};
use core::ops::RangeInclusive;
use kernlet_kernel::Error;

/// How a sum times a [`Multiplier`] becomes an integer. The two can differ by 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// To the nearest, with halves up, as TensorFlow Lite does with `TFLITE_SINGLE_ROUNDING`.
    Single,
    /// First the product with the multiplier's value, with halves up, and then its shift to the
    /// right, with halves away from zero. This is TensorFlow Lite Micro's default.
    Double,
}

/// The parameters of an int8 layer. An output is
/// `clamp(round(multiplier * (bias + sum)) + output_zero_point)`, where the sum is of
/// `(input - input_zero_point) * (weight - weight_zero_point)`. Zero points start as 0.
#[derive(Clone, Copy, Debug)]
#[must_use]
#[doc(alias = "Quantization")]
pub struct Quantisation<'a> {
    bias: Option<Tensor<'a, i32>>,
    multipliers: Option<Tensor<'a, Multiplier>>,
    ending: Ending,
}

impl<'a> Quantisation<'a> {
    /// With one multiplier for every output.
    #[inline]
    pub const fn per_tensor(multiplier: Multiplier, rounding: Rounding) -> Self {
        let rounds_twice = matches!(rounding, Rounding::Double);
        let ending = Ending { multiplier, rounds_twice, ..Ending::PLAIN };
        Self { bias: None, multipliers: None, ending }
    }

    /// With a multiplier for each output channel, in a slice or a buffer.
    #[inline]
    pub fn per_channel(multipliers: impl Into<Tensor<'a, Multiplier>>, rounding: Rounding) -> Self {
        Self {
            multipliers: Some(multipliers.into()),
            ..Self::per_tensor(Multiplier::ONE, rounding)
        }
    }

    /// Adds `bias`, which has an element for each output channel.
    #[inline]
    pub fn bias(self, bias: impl Into<Tensor<'a, i32>>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// Sets the input that stands for 0, as padding does.
    #[inline]
    pub const fn input_zero_point(mut self, zero_point: i8) -> Self {
        self.ending.input_zero = zero_point;
        self
    }

    /// Sets the weight that stands for 0.
    #[inline]
    pub const fn weight_zero_point(mut self, zero_point: i8) -> Self {
        self.ending.weight_zero = zero_point;
        self
    }

    /// Sets the output that stands for 0.
    #[inline]
    pub const fn output_zero_point(mut self, zero_point: i8) -> Self {
        self.ending.output_zero = zero_point;
        self
    }

    /// Keeps the outputs in this range. For a ReLU, it starts at the output's zero point.
    #[inline]
    pub const fn clamp(mut self, range: RangeInclusive<i8>) -> Self {
        self.ending.clamp = (*range.start(), *range.end());
        self
    }

    /// Checks the parameters against a layer, and gives them to it.
    pub(super) fn apply(self, layer: &mut Layer<'a, i8>) -> Result<(), Error> {
        let Ending { input_zero, weight_zero, clamp: (low, high), multiplier, .. } = self.ending;
        multiplier.check()?;
        if low > high {
            return Err(argument("the start of a clamp must not be above its end", low));
        }
        let furthest = |zero: i8| usize::from(zero.abs_diff(i8::MIN).max(zero.abs_diff(i8::MAX)));
        if layer.depth > i32::MAX as usize / (furthest(input_zero) * furthest(weight_zero)) {
            let rule =
                "the depth of an int8 layer must be too small for a sum to overflow an `i32`";
            return Err(argument(rule, layer.depth));
        }
        if let Some(multipliers) = self.multipliers {
            let rule = "a layer must have a multiplier for each output channel";
            layer.require_channels(&multipliers, rule)?;
        }
        (layer.multipliers, layer.ending) = (self.multipliers, self.ending);
        layer.set_bias(self.bias)
    }
}
