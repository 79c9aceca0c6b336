//! Fourier transforms. A complex number is an `[f32; 2]`, with its real part first.

mod butterflies;
mod gpu;
mod plan;
mod real;
mod scalar;
mod simd;

pub use plan::{FftPlan, RealFftPlan, Twiddle, next_fft_len};

use crate::layout::mismatch;
use crate::target::is;
use crate::{MAX_RANK, Target, Tensor, TensorMut};
use butterflies::shared::{Stage, radix};
use kernlet_kernel::{Cost, Element, Error, Input, Pod};

/// `y[k] = Σ x[j] exp(-2πi jk / n)` along the last axis, whose size `n` is the plan's length. The
/// axes in front are batches.
///
/// # Errors
/// [`Error::Shape`] if a shape does not suit the plan, and [`Error::Strides`] unless both are dense.
#[inline]
pub fn fft<'a>(
    on: &impl Target,
    plan: &'a FftPlan<impl Input<Twiddle>>,
    x: impl Into<Tensor<'a, [f32; 2]>>,
    y: impl Into<TensorMut<'a, [f32; 2]>>,
) -> Result<(), Error> {
    let n = plan.len();
    let (x, rows) = Rows::new(plan.words(), (x.into(), n), (y.into(), n), n)?;
    rows.transform(on, x)
}

/// The inverse of [`fft()`]: `y[j] = Σ x[k] exp(2πi jk / n) / n`.
///
/// # Errors
/// As for [`fft()`].
#[inline]
pub fn ifft<'a>(
    on: &impl Target,
    plan: &'a FftPlan<impl Input<Twiddle>>,
    x: impl Into<Tensor<'a, [f32; 2]>>,
    y: impl Into<TensorMut<'a, [f32; 2]>>,
) -> Result<(), Error> {
    let n = plan.len();
    let (x, rows) = Rows::new(plan.words(), (x.into(), n), (y.into(), n), n)?;
    rows.inverted(n).transform(on, x)
}

/// The first `n / 2 + 1` bins of the transform of each `n` real samples along the last axis.
///
/// # Errors
/// As for [`fft()`], and [`Error::OutOfMemory`] if `n` is odd and there is no room for temporaries.
#[inline]
pub fn rfft<'a>(
    on: &impl Target,
    plan: &'a RealFftPlan<impl Input<Twiddle>>,
    x: impl Into<Tensor<'a, f32>>,
    y: impl Into<TensorMut<'a, [f32; 2]>>,
) -> Result<(), Error> {
    let n = plan.len();
    let (x, mut rows) = Rows::new(plan.words(), (x.into(), n), (y.into(), n / 2 + 1), n)?;
    if n % 2 == 1 {
        return real::odd(on, x, rows);
    }
    (rows.stage.points, rows.stage.pitch) = (n / 2, n / 2 + 1);
    real::forward(on, x, rows)
}

/// The inverse of [`rfft`]. The imaginary part of the first bin is ignored, and for an even `n`,
/// that of the last.
///
/// # Errors
/// As for [`fft()`], and [`Error::OutOfMemory`] if there is no room for temporaries.
#[inline]
pub fn irfft<'a>(
    on: &impl Target,
    plan: &'a RealFftPlan<impl Input<Twiddle>>,
    x: impl Into<Tensor<'a, [f32; 2]>>,
    y: impl Into<TensorMut<'a, f32>>,
) -> Result<(), Error> {
    let n = plan.len();
    let points = if n % 2 == 1 { n } else { n / 2 };
    let (x, rows) = Rows::new(plan.words(), (x.into(), n / 2 + 1), (y.into(), n), points)?;
    if n % 2 == 1 {
        real::odd(on, x, rows.inverted(n))
    } else {
        real::inverse(on, x, rows.inverted(n))
    }
}

/// Complex transforms to be made. The kernels rely on `table` being a plan's for `stage.points`, on
/// the input having `stage.rows` times that many, and on `y` having as many rows of `stage.pitch`.
struct Rows<'a> {
    table: Tensor<'a, u32>,
    /// It has made no pass.
    stage: Stage,
    y: TensorMut<'a, f32>,
}

impl<'a> Rows<'a> {
    /// Checks the tensors, each against the size of its last axis, and gives them as floats.
    #[inline]
    fn new<X: Pod, Y: Pod>(
        table: Tensor<'a, u32>,
        (x, x_len): (Tensor<'a, X>, usize),
        (y, y_len): (TensorMut<'a, Y>, usize),
        points: usize,
    ) -> Result<(Tensor<'a, f32>, Self), Error> {
        let Some((_, batches)) = x.shape().split_last().filter(|(last, _)| **last == x_len) else {
            return Err(mismatch(
                "fft: the last axis of `x` must suit the plan",
                x.shape(),
                &[x_len],
            ));
        };
        let mut shape = [y_len; MAX_RANK];
        shape.iter_mut().zip(batches).for_each(|(size, batch)| *size = *batch);
        let y =
            y.expect(&shape[..=batches.len()], "fft: `y` must have the shape of the transform")?;
        x.require_dense("fft: `x` must be in order and have no gaps")?;
        y.require_dense("fft: `y` must be in order and have no gaps")?;
        let rows = batches.iter().product();
        let stage = Stage { points, rows, pitch: points, span: 1, len: 1, flip: 1.0, scale: 1.0 };
        Ok((x.regrouped(), Self { table, stage, y: y.regrouped() }))
    }

    #[inline]
    fn inverted(self, len: usize) -> Self {
        Self { stage: Stage { flip: -1.0, scale: 1.0 / len as f32, ..self.stage }, ..self }
    }

    #[inline]
    fn transform<O: Target>(self, on: &O, x: Tensor<'_, f32>) -> Result<(), Error> {
        if self.stage.rows == 0 {
            Ok(())
        } else if is!(on: O, Gpu) {
            gpu::transform(on, x, self)
        } else if is!(on: O, Simd) {
            simd::transform(on, x, self)
        } else {
            scalar::transform(on, Some(x), self)
        }
    }
}

impl Stage {
    /// The stage after this one. It takes each pass that `fits`, which is told the length of a
    /// strand without the pass and with it.
    fn next(self, fits: impl Fn(usize, usize) -> bool) -> Self {
        let (span, mut len) = (self.span * self.len, 1);
        while span * len < self.points {
            let longer = len * radix(self.points / span / len);
            if !fits(len, longer) {
                break;
            }
            len = longer;
        }
        Self { span, len, ..self }
    }

    fn is_last(self) -> bool {
        self.span * self.len == self.points
    }

    fn cost(self) -> Cost {
        let points = self.rows as u64 * self.points as u64;
        Cost::new(5 * points * u64::from(self.len.ilog2()), Element::F32, 16 * points)
    }
}
