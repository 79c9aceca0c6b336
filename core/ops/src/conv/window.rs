//! How a window slides over an image.

use crate::Layout;
use crate::layout::{argument, mismatch};
use geometry::{Axis, Geometry};
use kernlet_kernel::Error;

/// The most elements in a tensor or along a padded axis, so that no sum of two indices wraps.
pub(super) const MOST: usize = i32::MAX as usize;

/// What surrounds an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Padding {
    /// Nothing: each window is wholly inside the image.
    #[default]
    Valid,
    /// Enough for an output at each stride. An odd amount has more at the bottom or on the right.
    Same,
    /// So many rows and columns.
    Explicit {
        /// Rows above the image.
        top: usize,
        /// Rows below it.
        bottom: usize,
        /// Columns before it.
        left: usize,
        /// Columns after it.
        right: usize,
    },
}

impl Padding {
    /// So many rows above and below, and so many columns on each side.
    pub const fn around(rows: usize, columns: usize) -> Self {
        Self::Explicit { top: rows, bottom: rows, left: columns, right: columns }
    }
}

/// How a filter or a pool slides over an image. Each pair is `[vertical, horizontal]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Window2d {
    stride: [usize; 2],
    dilation: [usize; 2],
    padding: Padding,
}

impl Window2d {
    /// A stride and a dilation of 1, and no padding.
    pub const fn new() -> Self {
        Self { stride: [1; 2], dilation: [1; 2], padding: Padding::Valid }
    }

    /// Sets how far apart neighbouring windows are.
    pub const fn stride(self, stride: [usize; 2]) -> Self {
        Self { stride, ..self }
    }

    /// Sets how far apart the pixels of one window are.
    pub const fn dilation(self, dilation: [usize; 2]) -> Self {
        Self { dilation, ..self }
    }

    /// Sets the padding.
    pub const fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// The height and width of the output, given those of the `input` and the filter's or the
    /// pool's `size`. Where no window fits, it is 0.
    ///
    /// # Errors
    /// [`Error::Argument`] if a size, a stride or a dilation is 0, or a distance reaches 2^31.
    pub fn output_size(self, input: [usize; 2], size: [usize; 2]) -> Result<[usize; 2], Error> {
        Ok([self.axis(0, input[0], size[0])?.output, self.axis(1, input[1], size[1])?.output])
    }

    fn axis(self, axis: usize, input: usize, taps: usize) -> Result<Axis, Error> {
        let counted =
            |rule, n| if (1..=MOST).contains(&n) { Ok(n) } else { Err(argument(rule, n)) };
        let stride = counted("a stride must be from 1 to 2^31 - 1", self.stride[axis])?;
        let dilation = counted("a dilation must be from 1 to 2^31 - 1", self.dilation[axis])?;
        let span = taps.checked_sub(1).map_or(0, |n| n.saturating_mul(dilation).saturating_add(1));
        let span = counted("a window must span from 1 to 2^31 - 1 pixels each way", span)?;
        let (before, after) = match self.padding {
            Padding::Same if input > 0 => {
                let total = span.saturating_sub((input - 1) % stride + 1);
                (total / 2, total - total / 2)
            }
            Padding::Explicit { top, bottom, .. } if axis == 0 => (top, bottom),
            Padding::Explicit { left, right, .. } => (left, right),
            Padding::Valid | Padding::Same => (0, 0),
        };
        let padded = input.saturating_add(before).saturating_add(after);
        if padded > MOST {
            return Err(argument("the side of a padded image must be under 2^31", padded));
        }
        let output = padded.checked_sub(span).map_or(0, |room| room / stride + 1);
        Ok(Axis { input, output, taps, stride, dilation, before })
    }

    /// For a window of this `size` over `x`, with as many output channels as `x` has.
    pub(super) fn over(self, x: &Layout, size: [usize; 2]) -> Result<Geometry, Error> {
        let &[images, height, width, inputs] = x.shape() else {
            let rule =
                "`x` must be [images, height, width, channels] for a window to slide over it";
            return Err(mismatch(rule, x.shape(), &size));
        };
        let (rows, columns) = (self.axis(0, height, size[0])?, self.axis(1, width, size[1])?);
        Ok(Geometry { images, rows, columns, inputs, outputs: inputs })
    }
}

impl Default for Window2d {
    fn default() -> Self {
        Self::new()
    }
}

/// Fails unless the tensor is dense, and has at most [`MOST`] elements.
pub(crate) fn require_plain(layout: &Layout) -> Result<(), Error> {
    layout.require_dense("a layer's tensors must be in order and have no gaps")?;
    match layout.len() {
        0..=MOST => Ok(()),
        len => Err(argument("the length of a layer's tensor must be under 2^31", len)),
    }
}

impl Geometry {
    /// That of a product of matrices: one row of pixels, and a window of one.
    pub(crate) const fn pointwise(pixels: usize, inputs: usize, outputs: usize) -> Self {
        let rows = Axis { input: 1, output: 1, taps: 1, stride: 1, dilation: 1, before: 0 };
        let columns = Axis { input: pixels, output: pixels, ..rows };
        Self { images: 1, rows, columns, inputs, outputs }
    }

    /// Whether each output pixel is computed from the input pixel at the same place, and no other.
    pub(super) fn is_pointwise(&self) -> bool {
        let is_plain = |it: Axis| it.taps == 1 && it.stride == 1 && it.input == it.output;
        is_plain(self.rows) && is_plain(self.columns)
    }

    pub(super) fn output_shape(&self) -> [usize; 4] {
        [self.images, self.rows.output, self.columns.output, self.outputs]
    }
}

#[kernlet_kernel::kernels]
pub(crate) mod geometry {
    /// The rows or the columns of an image, and of the windows over it.
    #[derive(Clone, Copy)]
    pub struct Axis {
        pub input: usize,
        pub output: usize,
        pub taps: usize,
        pub stride: usize,
        pub dilation: usize,
        /// The padding before the image.
        pub before: usize,
    }

    /// The taps of one window that fall inside the image.
    #[derive(Clone, Copy)]
    pub struct Reach {
        pub first: usize,
        pub count: usize,
        /// Where the first of them is in the image.
        pub place: usize,
    }

    #[derive(Clone, Copy)]
    pub struct Geometry {
        pub images: usize,
        pub rows: Axis,
        pub columns: Axis,
        /// The channels of an input pixel, and of an output pixel.
        pub inputs: usize,
        pub outputs: usize,
    }

    impl Axis {
        /// Where a tap of window `at` is in the image. In the padding that is `input` or more.
        pub fn place(self, at: usize, tap: usize) -> usize {
            (at * self.stride + tap * self.dilation).wrapping_sub(self.before)
        }

        pub fn reach(self, at: usize) -> Reach {
            let start = at * self.stride;
            let first = self.taps_within(self.before.saturating_sub(start));
            let end = self.taps_within((self.before + self.input).saturating_sub(start));
            let place = (start + first * self.dilation).saturating_sub(self.before);
            Reach { first, count: end - first, place }
        }

        fn taps_within(self, distance: usize) -> usize {
            distance.div_ceil(self.dilation).min(self.taps)
        }
    }

    impl Geometry {
        /// The pixels of the output.
        pub fn pixels(self) -> usize {
            self.images * self.rows.output * self.columns.output
        }

        /// The weights in a filter that spans every input channel.
        pub fn depth(self) -> usize {
            self.rows.taps * self.columns.taps * self.inputs
        }

        /// The image, the row and the column of an output pixel.
        pub fn split(self, pixel: usize) -> (usize, usize, usize) {
            let row = pixel / self.columns.output;
            (row / self.rows.output, row % self.rows.output, pixel % self.columns.output)
        }

        /// The index of an input pixel's first channel.
        pub fn start(self, image: usize, row: usize, column: usize) -> usize {
            ((image * self.rows.input + row) * self.columns.input + column) * self.inputs
        }

        /// How a row of `taps` taps is cut into runs of neighbouring elements, and their length.
        pub fn runs(self, taps: usize) -> (usize, usize) {
            if self.columns.dilation == 1 { (1, taps * self.inputs) } else { (taps, self.inputs) }
        }
    }
}
