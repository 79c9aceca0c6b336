//! The tests of `random`.

use crate::support::{Rng, Sweep, assert_close, poison, size};
use bytemuck::cast_slice;
use kernlet::Error;
use kernlet::ops::philox::{philox4x32, to_normals, to_uniform};
use kernlet::ops::{Here, Random, ShapedMut, Target, TensorMut};
use kernlet::ops::{random_bits, random_normal, random_uniform};
use std::f64::consts::TAU;

#[kernlet::kernels]
mod own {
    use kernlet::lang::*;
    use kernlet::ops::philox::Random;

    #[kernel(lazy, strict)]
    pub fn draw(random: Random, out: &mut [[f32; 2]]) {
        let i = global_id().x;
        if i < out.len() {
            out[i] = [random.uniform(i, -2.0, 5.0), random.normal(i)];
        }
    }
}

#[test]
fn philox_gives_its_published_answers() {
    // From `kat_vectors` in Random123.
    assert_eq!(philox4x32([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
    assert_eq!(philox4x32([!0; 4], [!0; 2]), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
    assert_eq!(
        philox4x32([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]),
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]
    );
}

#[test]
fn every_target_fills_with_the_same_bits_from_any_offset() {
    let mut rng = Rng::with_seed(1);
    let mut cases = vec![(0, 0), (3, 1), (1, 2), (0, 1024), (u64::MAX - 6, 20)];
    cases.extend([(u32::MAX as u64 - 101, 700), ((1 << 34) - 5, 300)]);
    cases.extend((0..6).map(|_| (rng.u64(..), size(&mut rng, 600))));
    for (offset, len) in cases {
        let (seed, stream) = (rng.u64(..), rng.u64(..));
        let random = Random::new(seed).stream(stream).skip(offset);
        let word = |i: usize| {
            let at = offset.wrapping_add(i as u64);
            let counter = [at / 4, (at / 4) >> 32, stream, stream >> 32].map(|it| it as u32);
            philox4x32(counter, [seed as u32, (seed >> 32) as u32])[at as usize % 4]
        };
        let bits: Vec<u32> = (0..len).map(word).collect();
        assert!((0..len).map(|i| random.bits(i)).eq(bits.iter().copied()));
        assert_eq!(random.bits(usize::MAX), word(usize::MAX));
        let even: Vec<f32> = (0..len).map(|i| random.uniform(i, -2.0, 5.0)).collect();
        let normal: Vec<f32> = (0..len).map(|i| 1.5 + 0.3 * random.normal(i)).collect();
        let drawn: Vec<[f32; 2]> = (0..len).map(|i| [even[i], random.normal(i)]).collect();
        Sweep::default().check((offset, len), |on| {
            let (mut words, mut floats) = (poison(len), poison(len));
            random_bits(on, random, &mut words)?;
            assert_eq!(words, bits);
            random_uniform(on, random, -2.0..5.0, &mut floats)?;
            assert_eq!(floats, even);
            random_normal(on, random, 1.5, 0.3, &mut floats)?;
            assert_eq!(floats, normal);
            let mut pairs = vec![[f32::NAN; 2]; len];
            on.run(own::draw(random, &mut pairs), len)?;
            assert_eq!(pairs, drawn);
            Ok(())
        });
    }
}

#[test]
fn any_split_of_a_buffer_equals_one_fill() -> Result<(), Error> {
    let (random, mut whole) = (Random::new(2), [0.0; 301]);
    random_normal(&Here::new(), random, 0.0, 1.0, &mut whole)?;
    for device in kernlet::devices() {
        let mut buffer = device.upload(&poison::<f32>(301))?;
        for part in [135..301, 6..135, 1..6, 0..1] {
            let random = random.skip(part.start as u64);
            let out = TensorMut::from(&mut buffer).narrowed(0, part)?;
            random_normal(&device, random, 0.0, 1.0, out)?;
        }
        assert_eq!(cast_slice::<f32, u32>(&device.read(&buffer)?), cast_slice::<f32, u32>(&whole));
    }
    Ok(())
}

#[test]
fn a_recording_can_be_moved_to_any_place() -> Result<(), Error> {
    for device in kernlet::devices() {
        // These fill a whole number of groups.
        let (start, mut out) = (Random::new(7), device.zeros::<u32>(256)?);
        let mut recording = device.record(|device| random_bits(device, start, &mut out))?;
        for random in [0, 257, 514, 771].map(|count| start.skip(count)) {
            recording.set("random", random)?;
            device.replay(&recording)?;
            assert!(device.read(&out)?.into_iter().eq((0..256).map(|i| random.bits(i))));
        }
    }
    Ok(())
}

#[test]
fn uniform_numbers_never_reach_the_upper_end() {
    for (low, high) in [(0.0, 1.0), (1.0, 2.0), (-1.0, 0.0), (1e6, 1e6 + 1.0), (0.0, f32::MAX)] {
        assert_eq!(to_uniform(0, low, high), low);
        assert!((low..high).contains(&to_uniform(!0, low, high)));
    }
    // The range holds two floats, and a quarter of its steps round to its end.
    let (low, middle) = (1.0f32, 1.0f32.next_up());
    Sweep::default().check((), |on| {
        let mut out = poison(1000);
        random_uniform(on, Random::new(3), low..middle.next_up(), &mut out)?;
        let count = |value| out.iter().filter(|&&it| it == value).count();
        assert!(count(low) + count(middle) == 1000 && count(low).abs_diff(500) < 64);
        Ok(())
    });
}

#[test]
fn normal_numbers_follow_box_and_muller() {
    let mut rng = Rng::with_seed(4);
    let ends = [0, 1, 255, 256, 1 << 29, 1 << 30, 1 << 31, !0 >> 1, !0 << 8, !0];
    let mut pairs: Vec<_> = ends.iter().flat_map(|&a| ends.map(|b| (a, b))).collect();
    pairs.extend((0..20_000).map(|_| (rng.u32(..) >> rng.u32(..32), rng.u32(..))));
    for (radius, angle) in pairs {
        let part = ((f64::from(radius) + 0.5) / 2f64.powi(32)) as f32;
        let length = (-2.0 * f64::from(part).ln()).sqrt();
        let (sine, cosine) = (TAU * f64::from(angle) / 2f64.powi(32)).sin_cos();
        let got: [f32; 2] = to_normals(radius, angle).into();
        assert_close(&got, &[length * cosine, length * sine], 0.0, 5e-7 * length);
    }
}

/// Fails if the mean of a statistic is over five of its standard errors from `mean`.
#[track_caller]
fn assert_mean(samples: impl ExactSizeIterator<Item = f64>, mean: f64, variance: f64) {
    let len = samples.len() as f64;
    let errors = (samples.sum::<f64>() / len - mean) / (variance / len).sqrt();
    assert!(errors.abs() < 5.0, "{errors} standard errors from {mean}");
}

/// The chi-square test, on both sides, of samples in classes with these chances.
#[track_caller]
fn assert_fits(classes: impl ExactSizeIterator<Item = usize>, chances: &[f64]) {
    let (len, mut counts) = (classes.len() as f64, vec![0.0; chances.len()]);
    classes.for_each(|class| counts[class] += 1.0);
    let terms = counts.iter().zip(chances).map(|(n, p)| (n - len * p).powi(2) / (len * p));
    assert_mean(terms, 1.0 - 1.0 / chances.len() as f64, 2.0);
}

/// The chance that a standard normal number is between the two, by the midpoint rule.
fn normal_chance(from: f64, to: f64) -> f64 {
    let step = (to - from) / 2000.0;
    let density = |nth| (-(from + (f64::from(nth) + 0.5) * step).powi(2) / 2.0).exp() / TAU.sqrt();
    (0..2000).map(density).sum::<f64>() * step
}

fn check_distributions(len: usize, tails: &[f64]) {
    let (on, random, mut x) = (&kernlet::cpu(), Random::new(5), vec![0.0f32; len]);
    random_uniform(on, random, 0.0..1.0, &mut x).unwrap();
    assert_mean(x.iter().map(|&it| it.into()), 0.5, 1.0 / 12.0);
    assert_mean(x.iter().map(|&it| f64::from(it).powi(2)), 1.0 / 3.0, 4.0 / 45.0);
    let cell = |pair: &[f32]| (pair[0] * 16.0) as usize * 16 + (pair[1] * 16.0) as usize;
    assert_fits(x.chunks(2).map(cell), &[1.0 / 256.0; 256]);

    random_normal(on, random.stream(1), 0.0, 1.0, &mut x).unwrap();
    let z = || x.iter().map(|&it| f64::from(it));
    for (power, mean, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)] {
        assert_mean(z().map(|it| it.powi(power)), mean, variance);
    }
    assert_mean(x.windows(2).map(|it| f64::from(it[0] * it[1])), 0.0, 1.0);
    let edge = |nth: i32| {
        if nth % 62 == 0 { f64::from(nth - 31) / 3.0 } else { f64::from(nth - 31) / 10.0 }
    };
    let chances: Vec<f64> = (0..62).map(|nth| normal_chance(edge(nth), edge(nth + 1))).collect();
    assert_fits(z().map(|it| ((it * 10.0 + 31.0) as usize).min(61)), &chances);
    for &tail in tails {
        let chance = normal_chance(tail, 10.0);
        assert_mean(z().map(|it| f64::from(it > tail)), chance, chance);
        assert_mean(z().map(|it| f64::from(it < -tail)), chance, chance);
    }
}

#[test]
fn the_distributions_have_their_moments_shapes_and_tails() {
    check_distributions(1 << 16, &[2.0, 3.0]);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_samples_have_them_too() {
    check_distributions(1 << 24, &[3.0, 4.0, 4.5]);
}

#[test]
fn bad_parameters_are_explained() -> Result<(), Error> {
    let (on, random, mut out) = (&Here::new(), Random::new(6), [0.0f32; 6]);
    let says = |outcome: Result<(), Error>, text: &str| {
        let error = outcome.unwrap_err().to_string();
        assert!(error.ends_with(text), "{error}");
    };
    for range in [1.0..1.0, 2.0..1.0, f32::NAN..1.0, f32::MIN..f32::MAX] {
        says(random_uniform(on, random, range, &mut out), "must be positive and finite");
    }
    says(random_normal(on, random, 0.0, -0.5, &mut out), "finite and not negative");
    says(random_normal(on, random, 0.0, f32::NAN, &mut out), "finite and not negative");
    says(random_normal(on, random, f32::NAN, 1.0, &mut out), "distribution must be finite");
    let turned = out.shaped_mut([2, 3])?.transposed();
    says(random_normal(on, random, 0.0, 1.0, turned), "has the strides [1, 3]");
    assert_eq!(out, [0.0; 6]);
    Ok(())
}
