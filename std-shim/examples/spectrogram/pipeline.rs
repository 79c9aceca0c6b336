//! From samples to log-mel levels, on any target. This file needs neither `std` nor a heap, and
//! `tests/firmware/spectrogram` builds it for a microcontroller.

use crate::ops::{self, RealFftPlan, Shaped, ShapedMut, Target, Tensor, Twiddle};
use core::f64::consts::PI;
use kernlet::lang::Float;
use kernlet::{Error, Input, Output};

/// How many levels each frame has.
pub const BANDS: usize = 64;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    /// It keeps silence finite, at 100 dB below full scale.
    const FLOOR: f32 = 1e-10;

    #[kernel]
    pub fn power(bins: &[[f32; 2]], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            let [re, im] = bins[i];
            y[i] = re * re + im * im;
        }
    }

    #[kernel]
    pub fn level(power: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = (power[i] + FLOOR).log10();
        }
    }
}

/// How sound at one rate is cut into frames.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    pub rate: u32,
    /// The samples in a frame, and from one frame's start to the next's.
    pub len: usize,
    pub hop: usize,
}

impl Framing {
    /// Frames of 25 ms, or the next even length that an FFT can have, every 10 ms.
    pub const fn new(rate: u32) -> Self {
        let half = ops::next_fft_len(rate.div_ceil(80) as usize).expect("it is under 2^28");
        Self { rate, len: 2 * half, hop: rate.div_ceil(100) as usize }
    }

    pub const fn bins(self) -> usize {
        self.len / 2 + 1
    }

    /// How many whole frames so many samples hold.
    pub const fn frames(self, samples: u64) -> u64 {
        (samples + self.hop as u64).saturating_sub(self.len as u64) / self.hop as u64
    }

    /// A periodic Hann window whose sum is 1, so that levels do not depend on the rate.
    pub fn window(self) -> impl Iterator<Item = f32> {
        let len = self.len as f64;
        (0..self.len).map(move |i| ((1.0 - Float::cos(2.0 * PI * i as f64 / len)) / len) as f32)
    }

    /// A row for each bin, of its weight in each band. The bands are triangles of height 1, evenly
    /// spaced on Slaney's mel scale from 0 to half the rate.
    pub fn filters(self) -> impl Iterator<Item = f32> {
        // The scale is linear up to 15 mels at 1 kHz, and then 27 mels multiply it by 6.4.
        let (rate, growth) = (f64::from(self.rate), Float::ln(6.4) / 27.0);
        let top = if rate < 2e3 { rate * 0.0075 } else { 15.0 + Float::ln(rate / 2e3) / growth };
        let edges: [f64; BANDS + 2] = core::array::from_fn(|nth| {
            let mel = top * nth as f64 / (BANDS + 1) as f64;
            1e3 * if mel < 15.0 { mel / 15.0 } else { Float::exp((mel - 15.0) * growth) }
        });
        (0..self.bins() * BANDS).map(move |at| {
            let hz = (at / BANDS) as f64 * rate / self.len as f64;
            let [low, peak, high] = [0, 1, 2].map(|nth| edges[at % BANDS + nth]);
            ((hz - low) / (peak - low)).min((high - hz) / (high - peak)).max(0.0) as f32
        })
    }
}

/// The tables for one rate, in buffers on a device or in slices.
pub struct Pipeline<P, T> {
    pub framing: Framing,
    pub plan: RealFftPlan<P>,
    pub window: T,
    pub filters: T,
}

impl<P: Input<Twiddle>, T: Input<f32>> Pipeline<P, T> {
    /// Writes a row of `levels` for each whole frame of `samples`: the base-10 logarithm of the
    /// power in each band.
    pub fn run(
        &self,
        on: &impl Target,
        samples: &(impl Input<f32> + ?Sized),
        levels: &mut (impl Output<f32> + ?Sized),
    ) -> Result<(), Error> {
        let (Framing { len, hop, .. }, bins) = (self.framing, self.framing.bins());
        let samples = Tensor::from(samples);
        let frames = self.framing.frames(samples.len() as u64) as usize;
        levels.shaped_mut([frames, BANDS])?;

        let mut windowed = on.temporary::<f32>(frames * len)?;
        let overlapping = samples.strided([frames, len], [hop, 1])?;
        ops::mul(on, overlapping, &self.window, &mut windowed)?;

        let mut spectra = on.temporary::<[f32; 2]>(frames * bins)?;
        ops::rfft(on, &self.plan, windowed.shaped([frames, len])?, &mut spectra)?;

        let mut power = on.temporary::<f32>(frames * bins)?;
        on.run(kernels::power(&spectra, &mut power), frames * bins)?;

        let mut bands = on.temporary::<f32>(frames * BANDS)?;
        let (power, filters) = (power.shaped([frames, bins])?, self.filters.shaped([bins, BANDS])?);
        ops::matmul(on, power, filters, bands.shaped_mut([frames, BANDS])?)?;
        on.run(kernels::level(&bands, levels), frames * BANDS)
    }
}
