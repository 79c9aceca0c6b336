//! The tests of `order`.

use crate::support::{Rng, Sweep, any_bits, assert_close, poison, size, uniform};
use bytemuck::{cast_slice, cast_vec};
use kernlet::ops::SortOrder::{Ascending, Descending};
use kernlet::ops::*;
use kernlet::{Error, Simd};
use std::cmp::Ordering;

/// The inclusive and the exclusive sums along rows of `len`.
fn running<T: Copy, S: Copy + Default>(x: &[T], len: usize, add: fn(S, T) -> S) -> [Vec<S>; 2] {
    let [mut through, mut before] = [Vec::new(), Vec::new()];
    for row in x.chunks(len.max(1)) {
        let mut sum = S::default();
        for &value in row {
            before.push(sum);
            sum = add(sum, value);
            through.push(sum);
        }
    }
    [through, before]
}

fn both_sums<T: PrefixSummand>(
    on: &impl Target,
    x: &[T],
    shape: [usize; 2],
) -> Result<[Vec<T>; 2], Error> {
    let [mut through, mut before] = [poison(x.len()), poison(x.len())];
    prefix_sum(on, x.shaped(shape)?, &mut through)?;
    exclusive_prefix_sum(on, x.shaped(shape)?, before.shaped_mut(shape)?)?;
    Ok([through, before])
}

fn check_float_sums(on: &impl Target, x: &[f32], shape: [usize; 2]) -> Result<(), Error> {
    let wanted = running(x, shape[1], |sum: f64, it| sum + f64::from(it));
    for (got, wanted) in both_sums(on, x, shape)?.iter().zip(&wanted) {
        assert_close(got, wanted, 1e-6, 0.0);
    }
    Ok(())
}

#[test]
fn prefix_sums_of_any_shape() {
    let (mut rng, mut sweep) = (Rng::with_seed(1), Sweep::default());
    let mut shapes = vec![[0, 5], [5, 0], [1, 1], [300, 1], [70, 9], [2, 2048], [3, 2049]];
    shapes.push([1, 33_001]);
    shapes.extend((0..8).map(|_| [size(&mut rng, 9), size(&mut rng, 700)]));
    for shape @ [rows, len] in shapes {
        let integers = any_bits::<i32>(&mut rng, rows * len);
        let wanted = running(&integers, len, i32::wrapping_add);
        let floats: Vec<f32> = (0..rows * len).map(|_| rng.f32()).collect();
        sweep.check(shape, |on| {
            assert_eq!(both_sums(on, &integers, shape)?, wanted);
            check_float_sums(on, &floats, shape)
        });
    }
    sweep.assert_covers("prefix_sum");
}

#[test]
fn prefix_sums_carry_infinities_and_nans_forward_only() {
    let mut x = vec![1.0f32; 5000];
    (x[300], x[2200], x[2500 + 700]) = (f32::INFINITY, f32::NEG_INFINITY, f32::NAN);
    Sweep::default().check((), |on| check_float_sums(on, &x, [2, 2500]));
}

#[test]
fn prefix_sums_keep_what_a_plain_loop_rounds_away() {
    let mut x = vec![0.75f32; 3000];
    x[0] = 16_777_216.0;
    Sweep::default().check((), |on| check_float_sums(on, &x, [1, 3000]));
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_prefix_sums_stay_accurate() {
    kernlet::cache::set_enabled(false);
    let x = vec![0.1f32; (1 << 23) + 77];
    for device in kernlet::devices() {
        check_float_sums(&device, &x, [1, x.len()]).unwrap();
    }
    check_float_sums(&Here::new(), &x, [1, x.len()]).unwrap();
}

/// The bins, and then the three counts of outliers, for each value's place among `bins`.
fn tally(places: impl Iterator<Item = f64>, bins: usize) -> Vec<u32> {
    let mut counts = vec![0; bins + 3];
    for place in places {
        counts[match place {
            _ if place.is_nan() => bins + 2,
            ..0.0 => bins,
            _ => (place as usize).min(bins) + usize::from(place >= bins as f64),
        }] += 1;
    }
    counts
}

fn check_histogram(
    wanted: &[u32],
    mut count: impl FnMut(Outliers, &mut [u32]) -> Result<(), Error>,
) -> Result<(), Error> {
    let (inside, outside) = wanted.split_at(wanted.len() - 3);
    let (mut all, mut bins) = (poison(wanted.len()), poison(inside.len()));
    count(Outliers::Count, &mut all)?;
    assert!(all == wanted);
    count(Outliers::Skip, &mut bins)?;
    assert!(bins == inside);
    match count(Outliers::Fail, &mut bins) {
        Ok(()) => assert!(outside == [0; 3] && bins == inside),
        Err(error) => {
            assert_ne!(outside, [0; 3], "{error}");
            assert!(error.to_string().contains("none of the histogram's bins"), "{error}");
        }
    }
    Ok(())
}

fn sweep_histogram<T: BinIndex>(values: &[T], bins: usize) {
    let wanted = tally(values.iter().map(|it| it.cast()), bins);
    Sweep::default().check((std::any::type_name::<T>(), values.len(), bins), |on| {
        check_histogram(&wanted, |outliers, bins| histogram(on, values, outliers, bins))
    });
}

#[test]
fn histograms_of_integers() {
    let mut rng = Rng::with_seed(2);
    for (len, bins) in [(0, 3), (1, 1), (131, 256), (9001, 256), (4099, 7)] {
        sweep_histogram(&any_bits::<u8>(&mut rng, len), bins);
    }
    sweep_histogram(&any_bits::<u16>(&mut rng, 4500), 60_000);
    sweep_histogram(&any_bits::<u16>(&mut rng, 4500), 5000);
    for bins in [1, 1000, 4077, 4078, 6001] {
        // Half are in one bin, and a few in none.
        let mut value = |_| if rng.bool() { bins / 2 } else { rng.i32(-3..bins + 3) };
        let mut values: Vec<i32> = (0..4200).map(&mut value).collect();
        values.extend([i32::MIN, i32::MAX]);
        sweep_histogram(&values, bins as usize);
        sweep_histogram::<u32>(cast_slice(&values[4000..]), bins as usize);
    }
}

#[test]
fn histograms_of_floats_put_edges_in_the_bin_above() {
    let mut rng = Rng::with_seed(3);
    for (bins, step, len) in [(1, 3, 50), (10, 49, 300), (10, 49, 4200), (5000, 41, 4200)] {
        let (low, high) = (-7.0f32, (bins * step - 7) as f32);
        let mut values = vec![low, high, low.next_down(), high.next_up(), high.next_down(), -0.0];
        values.extend([f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX]);
        let mut near_edge =
            |_| (rng.i32(-1..=bins) * step - 7) as f32 + rng.i32(-1..2) as f32 / 2.0;
        values.extend((0..len).map(&mut near_edge));
        let place = |&x: &f32| match x == high {
            true => f64::from(bins - 1),
            false => (f64::from(x) + 7.0) / f64::from(step),
        };
        let wanted = tally(values.iter().map(place), bins as usize);
        Sweep::default().check((bins, len), |on| {
            check_histogram(&wanted, |outliers, bins| {
                histogram_over(on, &values, low..=high, outliers, bins)
            })
        });
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_histograms_lose_no_count() {
    let mut rng = Rng::with_seed(4);
    for bins in [2, 300, 70_000, 3_000_000, 17_000_000] {
        let skewed = |_| (rng.f64().powi(20) * 1.01 * bins as f64) as u32;
        let values: Vec<u32> = (0..1_000_001).map(skewed).collect();
        let wanted = tally(values.iter().map(|&it| it.into()), bins);
        for on in kernlet::devices().iter().chain([&kernlet::cpu_with(Simd::best(), 3)]) {
            check_histogram(&wanted, |rule, bins| histogram(on, &values, rule, bins)).unwrap();
        }
    }
}

/// A check of both sorts beside the standard library's stable one.
fn sorts<K: SortKey, O: Target>(
    keys: Vec<K>,
    order: SortOrder,
    compare: fn(&K, &K) -> Ordering,
) -> impl Fn(&O) -> Result<(), Error> {
    let indices: Vec<u32> = (0..keys.len() as u32).collect();
    let mut moved = indices.clone();
    moved.sort_by(|&a, &b| match order {
        Ascending => compare(&keys[a as usize], &keys[b as usize]),
        Descending => compare(&keys[b as usize], &keys[a as usize]),
    });
    let sorted: Vec<u32> = cast_vec(moved.iter().map(|&it| keys[it as usize]).collect());
    move |on| {
        let (mut alone, mut paired, mut values) = (keys.clone(), keys.clone(), indices.clone());
        sort(on, order, &mut alone)?;
        assert!(cast_vec::<K, u32>(alone) == sorted);
        sort_with_values(on, order, &mut paired, &mut values)?;
        assert!(cast_vec::<K, u32>(paired) == sorted && values == moved);
        Ok(())
    }
}

/// Any bits, the ends of each type's order, and many repeats.
fn keys<K: SortKey>(rng: &mut Rng, len: usize) -> Vec<K> {
    let special = [0, 1, !0, 1 << 31, !0 >> 1, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000];
    let key = |_| match rng.u8(..4) {
        0 => special[rng.usize(..special.len())],
        1 => rng.u32(..) & 0x8101_0101,
        _ => rng.u32(..),
    };
    cast_vec((0..len).map(key).collect::<Vec<u32>>())
}

#[test]
fn sorts_are_stable_for_every_key_and_order() {
    let (mut rng, mut sweep) = (Rng::with_seed(5), Sweep::default());
    for case @ (len, order) in [40, 1100].map(|it| [(it, Ascending), (it, Descending)]).concat() {
        sweep.check(case, sorts(keys(&mut rng, len), order, u32::cmp));
        sweep.check(case, sorts(keys(&mut rng, len), order, i32::cmp));
        sweep.check(case, sorts(keys(&mut rng, len), order, f32::total_cmp));
    }
}

#[test]
fn sorts_of_any_length() {
    let (mut rng, mut sweep) = (Rng::with_seed(6), Sweep::default());
    let random: Vec<usize> = (0..3).map(|_| size(&mut rng, 3000)).collect();
    for len in [0, 1, 2, 64, 65, 1024, 1025, 2048, 2049, 33_000].into_iter().chain(random) {
        sweep.check(len, sorts(keys(&mut rng, len), Ascending, u32::cmp));
    }
    sweep.check("all equal", sorts(vec![7; 2100], Descending, u32::cmp));
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_sorts() {
    let check = sorts(keys(&mut Rng::with_seed(7), 4_200_001), Descending, f32::total_cmp);
    kernlet::devices().iter().try_for_each(check).unwrap();
    sorts((0..1 << 20).rev().collect(), Ascending, u32::cmp)(&Here::new()).unwrap();
}

#[test]
fn views_are_sorted_summed_and_counted_with_their_neighbours_left_alone() -> Result<(), Error> {
    kernlet::cache::set_enabled(false);
    let mut rng = Rng::with_seed(8);
    for device in kernlet::devices() {
        let len = if device == kernlet::cpu() { 33_000 } else { 2500 };
        let mut wanted: Vec<u32> = (0..len + 4).map(|_| rng.u32(..100)).collect();
        let (mut keys, mut sums) = (device.upload(&wanted)?, device.upload(&wanted)?);
        let (mut bins, mut wanted_sums) = (device.upload(&[9; 103])?, wanted.clone());
        let inner = 3..len + 3;
        sort(&device, Ascending, TensorMut::from(&mut keys).narrowed(0, inner.clone())?)?;
        let sorted = Tensor::from(&keys).narrowed(0, inner.clone())?;
        prefix_sum(&device, sorted, TensorMut::from(&mut sums).narrowed(0, inner.clone())?)?;
        histogram(&device, sorted, Outliers::Count, &mut bins)?;

        let part = &mut wanted[inner.clone()];
        part.sort();
        wanted_sums[inner].copy_from_slice(&running(part, len, u32::wrapping_add)[0]);
        assert_eq!(device.read(&bins)?, tally(part.iter().map(|&it| it.into()), 100));
        assert!(device.read(&keys)? == wanted && device.read(&sums)? == wanted_sums);
    }
    Ok(())
}

#[test]
fn a_recording_sorts_and_counts_whatever_its_buffer_then_holds() -> Result<(), Error> {
    let mut rng = Rng::with_seed(10);
    for device in kernlet::devices() {
        let (mut keys, mut bins) = (device.zeros::<u32>(2100)?, device.zeros::<u32>(13)?);
        let recording = device.record(|device| {
            sort(device, Ascending, &mut keys)?;
            histogram(device, &keys, Outliers::Count, &mut bins)
        })?;
        for most in [20, u32::MAX] {
            let mut wanted: Vec<u32> = (0..2100).map(|_| rng.u32(..most)).collect();
            device.write(&mut keys, &wanted)?;
            device.replay(&recording)?;
            wanted.sort();
            assert!(device.read(&keys)? == wanted);
            assert_eq!(device.read(&bins)?, tally(wanted.iter().map(|&it| it.into()), 10));
        }
    }
    Ok(())
}

#[test]
fn here_needs_scratch_only_for_a_long_sort() -> Result<(), Error> {
    let mut rng = Rng::with_seed(9);
    let here = Here::with_scratch::<u8>(&mut []);
    let (mut sums, mut bins) = ([0; 4], [9; 3]);
    exclusive_prefix_sum(&here, &[3u32, 1, 4, 1], &mut sums)?;
    histogram_over(&here, &[0.0, 0.5, 3.0], 0.0..=3.0, Outliers::Fail, &mut bins)?;
    assert_eq!((sums, bins), ([0, 3, 4, 8], [2, 0, 1]));
    sorts(uniform(&mut rng, 64), Ascending, f32::total_cmp)(&here)?;

    let mut keys: Vec<u32> = (0..500).rev().collect();
    assert!(matches!(sort(&here, Ascending, &mut keys), Err(Error::OutOfMemory { .. })));
    assert!(keys.iter().copied().eq((0..500).rev()));
    let mut scratch = [0u32; 2 * 500 + 256 + 48];
    sorts(keys, Ascending, u32::cmp)(&Here::with_scratch(&mut scratch))
}

#[test]
fn bad_arguments_are_explained() -> Result<(), Error> {
    let (on, x, mut out) = (&Here::new(), [1u32; 6], [0u32; 6]);
    let says = |outcome: Result<(), Error>, text: &str| {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    };
    says(prefix_sum(on, &x, &mut out[..5]), "of its input, but the shapes are [5] and [6]");
    says(prefix_sum(on, x.shaped([2, 3])?.transposed(), &mut out), "input must be dense");
    says(sort(on, Ascending, out.shaped_mut([2, 3])?), "keys must be 1, but it is 2");
    says(sort(on, Ascending, TensorMut::from(&mut out).strided([3], [2])?), "must be dense");
    says(sort_with_values(on, Ascending, &mut out, &mut [0.0f32; 2]), "are [2] and [6]");
    says(histogram(on, &x, Outliers::Fail, &mut out[..0]), "must be over 0, but it is 0");
    says(histogram(on, &x, Outliers::Count, &mut out[..3]), "must be over 3, but it is 3");
    for range in [1.0..=1.0, 2.0..=1.0, 0.0..=f32::NAN, f32::MIN..=f32::MAX] {
        let rule = "the width of a histogram's range must be from 1e-28 to 1e30";
        let outcome = histogram_over(on, &[0.0], range, Outliers::Skip, &mut out);
        assert_eq!(outcome, Err(Error::FloatArgument { rule }));
    }
    assert_eq!(out, [0; 6]);
    Ok(())
}
