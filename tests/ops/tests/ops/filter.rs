//! FIR filters and cascades of biquads, beside plain references, whole and in blocks.

use crate::support::{Rng, Sweep, any_bits, assert_close, poison, size, uniform};
use kernlet::Error;
use kernlet::lang::{Integer, Number};
use kernlet::ops::{
    Decimation, Here, Sample, Shaped, ShapedMut, Target, Tensor, TensorMut, biquad_state_len,
    biquads, biquads_fixed, fir, fir_decimated, fir_state_len,
};

/// Each channel's samples.
type Signal<T> = Vec<Vec<T>>;

/// One block through a filter: `x`, then `y`.
type Filter<'a, T> = dyn FnMut(Tensor<'_, T>, TensorMut<'_, T>) -> Result<(), Error> + 'a;

/// Gives `x` to `filter` in one block, or with an `rng` in many, of which some are interleaved.
/// One output in every `factor` is expected.
fn stream<T: Sample>(
    x: &Signal<T>,
    factor: usize,
    mut rng: Option<&mut Rng>,
    filter: &mut Filter<'_, T>,
) -> Result<Signal<T>, Error> {
    let (channels, total) = (x.len(), x.first().map_or(0, Vec::len));
    let (mut whole, mut start) = (vec![Vec::new(); channels], 0);
    loop {
        let left = total - start;
        let (len, is_interleaved) = match &mut rng {
            Some(rng) => (size(rng, total / 2 + 1).min(left), rng.bool()),
            None => (left, false),
        };
        let count = (start + len).div_ceil(factor) - start.div_ceil(factor);
        let strides = |len| if is_interleaved { [1, channels] } else { [len, 1] };
        let place = |len, channel, n| channel * strides(len)[0] + n * strides(len)[1];
        let (mut block, mut y) = (poison::<T>(channels * len), poison::<T>(channels * count));
        for (channel, samples) in x.iter().enumerate() {
            (0..len).for_each(|n| block[place(len, channel, n)] = samples[start + n]);
        }
        filter(
            Tensor::from(&block).strided([channels, len], strides(len))?,
            TensorMut::from(&mut y).strided([channels, count], strides(count))?,
        )?;
        for (channel, outputs) in whole.iter_mut().enumerate() {
            outputs.extend((0..count).map(|n| y[place(count, channel, n)]));
        }
        start += len;
        if start == total {
            return Ok(whole);
        }
    }
}

#[track_caller]
fn assert_same_bits<T: Sample>(got: &Signal<T>, wanted: &Signal<T>) {
    let bytes = |signal: &Signal<T>| bytemuck::cast_slice::<T, u8>(&signal.concat()).to_vec();
    assert!(bytes(got) == bytes(wanted), "{got:?} is not {wanted:?}");
}

fn is_float<T: Number>() -> bool {
    0.5.cast::<T>() != T::ZERO
}

/// Noise, which in fixed point is at full scale, often at its very ends, or `quieter` by some bits.
fn noise<T: Sample>(rng: &mut Rng, len: usize, quieter: u32) -> Vec<T> {
    if is_float::<T>() {
        return uniform(rng, len);
    }
    let values = any_bits::<T>(rng, len).into_iter();
    let values = values.map(|it| rng.choice([it, it, T::MIN, T::MAX]).unwrap());
    values.map(|it| (it.cast::<i64>() >> quieter).cast()).collect()
}

/// Rounds to the nearest, with halves upward, and saturates.
fn requantised<T: Number>(sum: i128, fraction: u32) -> i128 {
    let nearest = (sum + (1 << (fraction - 1))) >> fraction;
    nearest.clamp(T::MIN.cast::<i64>().into(), T::MAX.cast::<i64>().into())
}

fn exactly<T: Number>(value: T) -> i128 {
    value.cast::<i64>().into()
}

fn plain_fir<T: Sample>(x: &[T], taps: &[T], factor: usize) -> Vec<f64> {
    let output = |n: usize| {
        let terms = taps.iter().zip(x[..=n].iter().rev());
        if is_float::<T>() {
            return terms.map(|(tap, x)| tap.cast::<f64>() * x.cast::<f64>()).sum();
        }
        let sum = terms.map(|(&tap, &x)| exactly(tap) * exactly(x)).sum();
        requantised::<T>(sum, 8 * size_of::<T>() as u32 - 1) as f64
    };
    (0..x.len()).step_by(factor).map(output).collect()
}

fn check_fir<T: Sample>(
    on: &impl Target,
    x: &Signal<T>,
    taps: &[T],
    factor: usize,
) -> Result<(), Error> {
    let run = |rng: Option<&mut Rng>| {
        let mut state = vec![T::ZERO; x.len() * fir_state_len(taps.len())];
        let mut decimation = Decimation::new(factor);
        stream(x, factor, rng, &mut |x, y| match factor {
            1 => fir(on, x, taps, &mut state, y),
            _ => fir_decimated(on, x, taps, &mut decimation, &mut state, y),
        })
    };
    let whole = run(None)?;
    let error = if is_float::<T>() { 2e-7 * taps.len() as f64 } else { 0.0 };
    for (x, y) in x.iter().zip(&whole) {
        assert_close(y, &plain_fir(x, taps, factor), 0.0, error);
    }
    assert_same_bits(&run(Some(&mut Rng::with_seed(taps.len() as u64)))?, &whole);
    Ok(())
}

fn sweep_fir<T: Sample>(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    for round in 0..16 {
        let (channels, len) = ([1, 2, 1, 3, 0][round % 5], size(rng, 300));
        let (taps, factor) = (1 + size(rng, 40), [1, 1, 2, 1, 7, 50][round % 6]);
        let x = (0..channels).map(|_| noise::<T>(rng, len, 0)).collect();
        let weights = noise(rng, taps, [0, 4][round / 2 % 2]);
        let case = (channels, len, taps, factor);
        Sweep::default().check(case, |on| check_fir(on, &x, &weights, factor));
        check_fir(&Here::with_scratch::<u8>(&mut []), &x, &weights, factor).unwrap();
    }
}

#[test]
fn fir_in_floats() {
    sweep_fir::<f32>(1);
}

/// SIMD lanes take 64, 32 and single taps of each phase, and outputs in tiles of up to 128.
#[test]
fn fir_in_whole_tiles_of_floats() {
    let rng = &mut Rng::with_seed(9);
    for (channels, len, taps, factor) in [(2, 310, 99, 1), (1, 700, 195, 2)] {
        let x = (0..channels).map(|_| uniform::<f32>(rng, len)).collect();
        let weights = uniform(rng, taps);
        Sweep::default().check((taps, factor), |on| check_fir(on, &x, &weights, factor));
        check_fir(&Here::with_scratch::<u8>(&mut []), &x, &weights, factor).unwrap();
    }
}

#[test]
fn fir_in_q15() {
    sweep_fir::<i16>(2);
}

#[test]
fn fir_in_q31() {
    sweep_fir::<i32>(3);
}

#[test]
fn a_fir_saturates_with_the_most_taps_at_full_scale() {
    fn last<T: Sample>(tap: T, sample: T) -> T {
        let (taps, mut y) = (vec![tap; 65_535], [T::ZERO; 2]);
        let (mut state, every) = (vec![T::ZERO; fir_state_len(65_535)], 65_534);
        let (x, decimation) = (vec![sample; 65_535], &mut Decimation::new(every));
        fir_decimated(&Here::new(), &x, &taps, decimation, &mut state, &mut y).unwrap();
        y[1]
    }
    assert_eq!([last(i16::MIN, i16::MIN), last(i16::MAX, i16::MIN)], [i16::MAX, i16::MIN]);
    assert_eq!([last(i32::MIN, i32::MIN), last(i32::MAX, i32::MAX)], [i32::MAX; 2]);
    assert_eq!(last(i32::MAX, i32::MIN), i32::MIN);
}

#[test]
fn a_nan_leaves_a_fir_with_its_last_tap() {
    let mut x = vec![1.0; 40];
    (x[3], x[20]) = (f32::NAN, f32::INFINITY);
    check_fir(&Here::new(), &vec![x], &[0.5, 0.25, 2.0], 1).unwrap();
}

fn plain_biquads<T: Sample>(x: &[T], sections: &[T], shift: u32) -> Vec<f64> {
    let mut signal: Vec<f64> = x.iter().map(|it| it.cast()).collect();
    for section in sections.chunks(5) {
        let mut values = [0.0; 5];
        for sample in &mut signal {
            values[0] = *sample;
            let signed = [values[0], values[1], values[2], -values[3], -values[4]];
            let terms = section.iter().zip(signed);
            *sample = if is_float::<T>() {
                terms.map(|(weight, value)| weight.cast::<f64>() * value).sum()
            } else {
                let sum = terms.map(|(&weight, value)| exactly(weight) * value as i128).sum();
                requantised::<T>(sum, 8 * size_of::<T>() as u32 - 1 - shift) as f64
            };
            values = [0.0, values[0], values[1], *sample, values[3]];
        }
    }
    signal
}

/// Sections whose poles are inside the unit circle, with each number times `scale`.
fn stable<T: Number>(rng: &mut Rng, count: usize, scale: f64) -> Vec<T> {
    let section = |_| {
        let (radius, angle, b) = (0.8 * rng.f64(), 3.0 * rng.f64(), uniform::<f64>(rng, 3));
        [0.5 * b[0], 0.5 * b[1], 0.5 * b[2], -2.0 * radius * angle.cos(), radius * radius]
    };
    (0..count).flat_map(section).map(|it| (it * scale).cast()).collect()
}

/// `filter` takes `x`, the state and `y`.
fn check_biquads<T: Sample>(
    x: &Signal<T>,
    sections: &[T],
    shift: u32,
    filter: impl Fn(Tensor<'_, T>, &mut [T], TensorMut<'_, T>) -> Result<(), Error>,
) -> Result<(), Error> {
    let run = |rng: Option<&mut Rng>| {
        let mut state = vec![T::ZERO; x.len() * biquad_state_len::<T>(sections.len() / 5)];
        stream(x, 1, rng, &mut |x, y| filter(x, &mut state, y))
    };
    let (whole, error) = (run(None)?, if is_float::<T>() { 1e-5 } else { 0.0 });
    for (x, y) in x.iter().zip(&whole) {
        assert_close(y, &plain_biquads(x, sections, shift), error, error);
    }
    assert_same_bits(&run(Some(&mut Rng::with_seed(x.len() as u64)))?, &whole);
    Ok(())
}

/// Channels and sections.
const CASCADES: [(usize, usize); 8] =
    [(1, 4), (2, 1), (3, 5), (8, 3), (17, 2), (67, 1), (1, 0), (0, 2)];

#[test]
fn biquads_in_floats() {
    let rng = &mut Rng::with_seed(4);
    for (channels, count) in CASCADES {
        let (len, sections) = (20 + size(rng, 40), stable(rng, count, 1.0));
        let x = (0..channels).map(|_| uniform(rng, len)).collect();
        Sweep::default().check((channels, count, len), |on| {
            check_biquads(&x, &sections, 0, |x, state, y| biquads(on, x, &sections, state, y))
        });
        let on = &Here::with_scratch::<u8>(&mut []);
        check_biquads(&x, &sections, 0, |x, state, y| biquads(on, x, &sections, state, y)).unwrap();
    }
}

fn sweep_fixed_biquads<T: Sample + Integer>(seed: u64) {
    let (rng, bits) = (&mut Rng::with_seed(seed), 8 * size_of::<T>() as u32);
    for (channels, count) in CASCADES {
        // Any numbers at all make an unstable filter, which has the largest sums.
        let wild = (noise::<T>(rng, 5 * count, 0), rng.choice([0, 0, 1, bits - 2]).unwrap(), 0);
        for (sections, shift, quieter) in
            [(stable(rng, count, (1 << (bits - 2)).into()), 1, 2), wild]
        {
            let len = 10 + size(rng, 30);
            let x = (0..channels).map(|_| noise::<T>(rng, len, quieter)).collect();
            Sweep::default().check((channels, count, len, shift), |on| {
                check_biquads(&x, &sections, shift, |x, state, y| {
                    biquads_fixed(on, x, &sections, shift, state, y)
                })
            });
        }
    }
}

#[test]
fn biquads_in_q15() {
    sweep_fixed_biquads::<i16>(5);
}

#[test]
fn biquads_in_q31() {
    sweep_fixed_biquads::<i32>(6);
}

#[test]
fn filters_keep_their_state_in_buffers() -> Result<(), Error> {
    let rng = &mut Rng::with_seed(7);
    let (x, taps, sections) = (uniform::<f32>(rng, 200), uniform(rng, 9), stable(rng, 2, 1.0));
    let thinned: Vec<f32> = plain_fir(&x, &taps, 3).into_iter().map(|it| it as f32).collect();
    let wanted = plain_biquads(&thinned, &sections, 0);
    Sweep::default().check((), |on| {
        let device = &on.device;
        let [x, taps, sections] = [&x, &taps, &sections].map(|it| device.upload(it).unwrap());
        let lengths = [fir_state_len(9), biquad_state_len::<f32>(2), 67, 67];
        let [mut first, mut second, mut between, mut y] =
            lengths.map(|len| device.zeros::<f32>(len).unwrap());
        let (mut decimation, mut done) = (Decimation::new(3), 0);
        for block in [0..5, 5..6, 6..6, 6..131, 131..200] {
            let part = done..done + decimation.outputs(block.len());
            done = part.end;
            let x = Tensor::from(&x).narrowed(0, block)?;
            let mut between = TensorMut::from(&mut between).narrowed(0, part.clone())?;
            fir_decimated(device, x, &taps, &mut decimation, &mut first, between.reborrow())?;
            let y = TensorMut::from(&mut y).narrowed(0, part)?;
            biquads(device, between.as_tensor(), &sections, &mut second, y)?;
        }
        assert_close(&device.read(&y)?, &wanted, 1e-5, 1e-5);
        Ok(())
    });
    Ok(())
}

#[test]
fn an_error_says_what_is_wrong_and_leaves_the_state() -> Result<(), Error> {
    let (on, x, taps, sections) = (&Here::new(), [1.0; 6], [1.0; 3], [0.5; 10]);
    let (mut state, mut y, mut decimation) = ([7.0; 10], [9.0; 6], Decimation::new(4));
    let (mut long, many) = (vec![0; fir_state_len(65_536)], vec![0; 65_536]);
    let refusals = [
        (fir(on, &x, &taps, &mut state, &mut y[..5]), "shapes are [5] and [6]"),
        (fir(on, &x, &taps, &mut state[..9], &mut y), "shapes are [9] and [1, 10]"),
        (fir(on, x.shaped([2, 3])?, &taps, &mut state, &mut y), "shapes are [10] and [2, 10]"),
        (fir(on, x.shaped([1, 6])?, &taps, &mut state, y.shaped_mut([6, 1])?), "[6, 1] and [1, 6]"),
        (fir(on, x.shaped([1, 2, 3])?, &taps, &mut state, &mut y), "1 or 2, but it is 3"),
        (fir(on, &x, &taps[..0], &mut state, &mut y), "taps must be at least 1"),
        (fir(on, &x, x.shaped([3, 2])?.at(1, 0)?, &mut state, &mut y), "no gaps"),
        (fir(on, &[1], &many, &mut long, &mut [0]), "at most 65535, but it is 65536"),
        (fir_decimated(on, &x, &taps, &mut decimation, &mut state, &mut y), "[6] and [2]"),
        (fir_decimated(on, &x, &taps, &mut Decimation::new(0), &mut state, &mut y), "it is 0"),
        (biquads(on, &x, &sections[..6], &mut state[..2], &mut y), "shapes are [6] and [1, 5]"),
        (biquads(on, &x, sections.shaped([5, 2])?, &mut state[..4], &mut y), "[5, 2] and [2, 5]"),
        (biquads(on, &x, &sections, &mut state, &mut y), "shapes are [10] and [1, 4]"),
        (biquads(on, &x, &sections, &mut state[..4], &mut y[..2]), "shapes are [2] and [6]"),
        (biquads_fixed(on, &[1i16], &[1; 5], 15, &mut [0; 4], &mut [0]), "but it is 15"),
    ];
    for (outcome, wanted) in refusals {
        let text = outcome.expect_err(wanted).to_string();
        assert!(text.contains(wanted), "{text}");
    }
    assert_eq!((state, y, decimation), ([7.0; 10], [9.0; 6], Decimation::new(4)));
    Ok(())
}

#[test]
fn a_block_can_be_given_again_after_a_launch_is_refused() -> Result<(), Error> {
    let (on, x, mut y) = (&Here::new(), [1.0, 2.0, 4.0], [0.0; 2]);
    let (mut state, mut decimation) = ([0.0; fir_state_len(2)], Decimation::new(2));
    let elsewhere = kernlet::cpu().upload(&[1.0, 1.0])?;
    let refusal = fir_decimated(on, &x, &elsewhere, &mut decimation, &mut state, &mut y);
    assert_eq!(refusal, Err(Error::WrongDevice { argument: "taps" }));
    fir_decimated(on, &x, &[1.0, 1.0], &mut decimation, &mut state, &mut y)?;
    assert_eq!(y, [1.0, 6.0]);
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn a_large_fir_on_all_cores() {
    let rng = &mut Rng::with_seed(8);
    let x = vec![uniform::<f32>(rng, 100_003), uniform(rng, 100_003)];
    for factor in [1, 3] {
        check_fir(&kernlet::cpu(), &x, &uniform(rng, 257), factor).unwrap();
    }
}
