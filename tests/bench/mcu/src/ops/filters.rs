//! Filters. Each is counted on its second 256 samples, so the state that it keeps is checked too.

use crate::{agree, cmsis, count, noise};
use core::hint::black_box;
use kernlet::Error;
use kernlet::lang::{Integer, Number};
use kernlet_ops::{Here, Sample, biquad_state_len, biquads, biquads_fixed, fir, fir_state_len};

const Q15: f32 = 32_768.0;
const Q31: f32 = 65_536.0 * Q15;

/// An eighth-order Butterworth low-pass filter, at a tenth of the sampling rate.
const SECTIONS: [[f32; 5]; 4] = [
    [0.060_58, 0.121_15, 0.060_58, -1.026_35, 0.268_64],
    [0.064_14, 0.128_29, 0.064_14, -1.086_86, 0.343_43],
    [0.071_98, 0.143_97, 0.071_98, -1.219_73, 0.507_66],
    [0.085_67, 0.171_34, 0.085_67, -1.451_58, 0.794_25],
];

/// `x`, the taps or sections, the state and `y`.
type Filter<T> = fn(&[T], &[T], &mut [T], &mut [T]) -> Result<(), Error>;

/// The `error` allows for Kernlet rounding fixed point to the nearest, and the peer down.
fn compare<T: Sample>(
    ours: Filter<T>,
    weights: &[T],
    state: &mut [T],
    peer: impl FnOnce(&[T; 512], &mut [T; 512]) -> u64,
    [scale, error]: [f32; 2],
) -> Option<[u64; 2]> {
    let (x, mut y, mut wanted) = (noise(1, scale), [T::ZERO; 512], [T::ZERO; 512]);
    let (ours, weights, state) = black_box((ours, weights, state));
    for block in [0..1, 1..1, 1..14, 14..45, 45..256] {
        ours(&x[block.clone()], weights, state, &mut y[block]).ok()?;
    }
    let (block, outputs) = black_box((&x[256..], &mut y[256..]));
    let counts = [count(|| ours(block, weights, state, outputs))?, peer(&x, &mut wanted)];
    agree(&y, &wanted, error.into()).then_some(counts)
}

fn compare_fir<T: Sample>(
    peer: fn(&[T; 32], &[T; 512], &mut [T; 512]) -> u64,
    [scale, error]: [f32; 2],
) -> Option<[u64; 2]> {
    let (taps, mut state) = (noise(5000, scale / 16.0), [T::ZERO; fir_state_len(32)]);
    let ours: Filter<T> = |x, taps, state, y| fir(&Here::new(), x, taps, state, y);
    compare(ours, &taps, &mut state, |x, y| peer(&taps, x, y), [scale, error])
}

pub fn fir_f32() -> Option<[u64; 2]> {
    compare_fir(cmsis::fir_f32, [1.0, 1e-6])
}

pub fn fir_q15() -> Option<[u64; 2]> {
    compare_fir(cmsis::fir_q15, [Q15, 1.0])
}

pub fn fir_q31() -> Option<[u64; 2]> {
    compare_fir(cmsis::fir_q31, [Q31, 1.0])
}

/// The peer adds its feedback, where Kernlet subtracts it.
fn for_peer<T: Number>([b0, b1, b2, a1, a2]: [T; 5]) -> [T; 5] {
    [b0, b1, b2, T::ZERO - a1, T::ZERO - a2]
}

pub fn biquads_f32() -> Option<[u64; 2]> {
    let ours: Filter<f32> = |x, sections, state, y| biquads(&Here::new(), x, sections, state, y);
    let peer = |x: &_, y: &mut _| cmsis::biquads_f32(&SECTIONS.map(for_peer), x, y);
    let mut state = [0.0; biquad_state_len::<f32>(4)];
    compare(ours, SECTIONS.as_flattened(), &mut state, peer, [1.0, 1e-5])
}

fn compare_fixed<T: Sample + Integer>(
    peer: impl Fn([[T; 5]; 4], &[T; 512], &mut [T; 512]) -> u64,
    scale: f32,
) -> Option<[u64; 2]> {
    let sections = SECTIONS.map(|section| section.map(|it| (it * scale / 2.0).cast::<T>()));
    let ours: Filter<T> =
        |x, sections, state, y| biquads_fixed(&Here::new(), x, sections, black_box(1), state, y);
    let peer = |x: &_, y: &mut _| peer(sections.map(for_peer), x, y);
    compare(ours, sections.as_flattened(), &mut [T::ZERO; 16], peer, [scale / 2.0, 24.0])
}

pub fn biquads_q15() -> Option<[u64; 2]> {
    let peer = |sections: [[i16; 5]; 4], x: &_, y: &mut _| {
        cmsis::biquads_q15(&sections.map(|[b0, b1, b2, a1, a2]| [b0, 0, b1, b2, a1, a2]), 1, x, y)
    };
    compare_fixed(peer, Q15)
}

pub fn biquads_q31() -> Option<[u64; 2]> {
    compare_fixed(|sections, x, y| cmsis::biquads_q31(&sections, 1, x, y), Q31)
}
