//! Reductions and row normalisations, beside plain references in `f64`.

use crate::support::{Rig, Rng, Sweep, any_bits, assert_close, poison, size, uniform};
use kernlet::lang::{Float, Number, f16};
use kernlet::ops::{self, Element, Here, Shaped, ShapedMut, Summand, Target};
use kernlet::{Error, Simd};

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;

/// `[outer, len, inner]`: short rows, rows with tails and pieces, and narrow and wide columns.
const FOLDS: [[usize; 3]; 8] = [
    [70, 5, 1],
    [3, 27, 1],
    [2, 2052, 1],
    [1, 33_003, 1],
    [2, 300, 3],
    [1, 70, 130],
    [5, 1, 2],
    [0, 4, 3],
];

fn folds(rng: &mut Rng, random: usize) -> Vec<[usize; 3]> {
    let random = (0..random).map(|_| [size(rng, 4), 1 + size(rng, 150), size(rng, 20)]);
    FOLDS.into_iter().chain(random).collect()
}

/// The elements behind each result of reducing the middle axis.
fn lines<T: Copy>(x: &[T], [outer, len, inner]: [usize; 3]) -> Vec<Vec<T>> {
    let line = |i: usize| (0..len).map(|k| x[(i / inner * len + k) * inner + i % inner]).collect();
    (0..outer * inner).map(line).collect()
}

fn wide<T: Number>(x: &[T]) -> Vec<f64> {
    x.iter().map(|it| it.cast()).collect()
}

fn check_sums<T: Summand + Float>(shapes: &[[usize; 3]], tolerance: f64) {
    let rng = &mut Rng::with_seed(1);
    for &shape @ [outer, len, inner] in shapes {
        let mut positive = || (0..outer * len * inner).map(|_| rng.f64().cast()).collect();
        let (a, b): (Vec<T>, Vec<T>) = (positive(), positive());
        let products: Vec<f64> = wide(&a).iter().zip(wide(&b)).map(|(a, b)| a * b).collect();
        let total = |x: &[f64]| lines(x, shape).iter().map(|it| it.iter().sum()).collect();
        let (sums, dots): (Vec<f64>, Vec<f64>) = (total(&wide(&a)), total(&products));
        let means: Vec<f64> = sums.iter().map(|sum| sum / len as f64).collect();
        Sweep::default().check(shape, |on| {
            let (a, b) = (a.shaped(shape)?, b.shaped(shape)?);
            let mut out = [(); 2].map(|()| poison::<T::Sum>(outer * inner));
            ops::mean_along(on, a, 1, out[0].shaped_mut([outer, 1, inner])?)?;
            ops::dot_along(on, a, b, 1, out[1].shaped_mut([outer, inner])?)?;
            assert_close(&out[0], &means, tolerance, 0.0);
            assert_close(&out[1], &dots, tolerance, 0.0);
            if outer * inner == 1 {
                ops::sum(on, a, &mut out[0])?;
                ops::dot(on, a, b, &mut out[1])?;
                assert_close(&out[0], &sums, tolerance, 0.0);
                assert_close(&out[1], &dots, tolerance, 0.0);
            }
            Ok(())
        });
    }
}

#[test]
fn float_sums_of_any_shape() {
    check_sums::<f32>(&folds(&mut Rng::with_seed(2), 8), 1e-6);
    check_sums::<f16>(&[FOLDS[1], FOLDS[4]], 1e-6);
    check_sums::<f64>(&[FOLDS[1], FOLDS[4]], 1e-13);
}

#[test]
fn integer_sums_wrap() {
    for shape @ [outer, len, inner] in [FOLDS[2], FOLDS[4]] {
        let x = any_bits::<i32>(&mut Rng::with_seed(3), outer * len * inner);
        let total = |term: fn(i32) -> i32| -> Vec<i32> {
            let sum = |line: &Vec<i32>| line.iter().fold(0, |sum, &it| term(it).wrapping_add(sum));
            lines(&x, shape).iter().map(sum).collect()
        };
        Sweep::default().check(shape, |on| {
            let (x, mut out) = (x.shaped(shape)?, poison::<i32>(outer * inner));
            ops::sum_along(on, x, 1, &mut out)?;
            assert_eq!(out, total(|it| it));
            ops::dot_along(on, x, x, 1, &mut out)?;
            assert_eq!(out, total(|it| it.wrapping_mul(it)));
            Ok(())
        });
    }
}

#[test]
fn sums_of_nothing_and_of_infinities() {
    Sweep::default().check((), |on| {
        let (none, mut out) = ([0.0f32; 0], poison::<f32>(6));
        ops::sum_along(on, none.shaped([2, 0, 2])?, 1, &mut out[..4])?;
        ops::sum(on, &none, &mut out[4..5])?;
        ops::dot(on, &none, &none, &mut out[5..])?;
        assert_eq!(out, [0.0; 6]);
        for (first, last, wanted) in [(INF, 1.0, INF), (-INF, INF, NAN), (1.0, NAN, NAN)] {
            let mut x = [1.0; 1100];
            (x[0], x[1099]) = (first, last);
            ops::sum(on, &x, &mut out[..1])?;
            ops::dot(on, &x, &[1.0; 1100], &mut out[1..2])?;
            assert_close(&out[..2], &[wanted.into(); 2], 0.0, 0.0);
        }
        Ok(())
    });
}

#[test]
fn a_sum_of_two_to_the_26_values_is_within_a_millionth() -> Result<(), Error> {
    let (rng, repeats) = (&mut Rng::with_seed(26), 1 << 10);
    let block: Vec<f32> = (0..1 << 16).map(|_| rng.f32()).collect();
    let wanted = block.iter().map(|&it| f64::from(it)).sum::<f64>() * repeats as f64;
    let mut sum = [f32::NAN];
    ops::sum(&kernlet::cpu(), &block.repeat(repeats), &mut sum)?;
    assert_close(&sum, &[wanted], 1e-6, 0.0);
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_sums_keep_their_accuracy() {
    let (len, rng) = (1 << 26, &mut Rng::with_seed(4));
    let mut inputs = vec![(0..len).map(|_| rng.f32()).collect::<Vec<_>>()];
    inputs.extend([0.1, 1.000_001_8].map(|constant| vec![constant; len]));
    for x in inputs {
        let mut sums = [0.0; 256];
        x.chunks(256).for_each(|row| (0..256).for_each(|i| sums[i] += f64::from(row[i])));
        let squares: f64 = x.iter().map(|&it| f64::from(it).powi(2)).sum();
        Sweep::default().check(x[0], |on| {
            // A software GPU binds at most half of them.
            let (most, device) =
                (on.device.properties().max_binding_bytes as usize / 4, &on.device);
            let parts = len.div_ceil(most).next_power_of_two();
            let parts: Vec<_> =
                x.chunks(len / parts).map(|it| device.upload(it).unwrap()).collect();
            let mut dot = 0.0;
            for inner in [1, 2, 256] {
                let (mut got, mut out) = (vec![0.0; inner], poison::<f32>(inner));
                for part in &parts {
                    ops::sum_along(on, part.shaped([part.len() / inner, inner])?, 0, &mut out)?;
                    (0..inner).for_each(|i| got[i] += f64::from(out[i]));
                    if inner == 1 {
                        ops::dot(on, part, part, &mut out)?;
                        dot += f64::from(out[0]);
                    }
                }
                let wanted = (0..inner).map(|i| sums.iter().skip(i).step_by(inner).sum());
                assert_close(&got, &wanted.collect::<Vec<_>>(), 1e-6, 0.0);
            }
            assert_close(&[dot], &[squares], 1e-6, 0.0);
            Ok(())
        });
    }
}

fn check_extremes<T: Element>(x: &[T], shape: [usize; 3]) {
    let lines = lines(x, shape);
    let [least, greatest] = [true, false].map(|is_least| {
        let is_nan = |it: T| it.partial_cmp(&it).is_none();
        let beats = |a: T, b: T| !is_nan(b) && (is_nan(a) || if is_least { a < b } else { a > b });
        let best =
            |it: &Vec<T>| (0..it.len()).fold(0, |at, k| if beats(it[k], it[at]) { k } else { at });
        let places: Vec<u32> = lines.iter().map(|line| best(line) as u32).collect();
        let values: Vec<T> = lines.iter().map(|line| line[best(line)]).collect();
        (places, bytemuck::cast_slice::<T, u8>(&values).to_vec())
    });
    Sweep::default().check((shape, std::any::type_name::<T>()), |on| {
        let x = x.shaped(shape)?;
        let (mut places, mut values) = (poison::<u32>(lines.len()), poison::<T>(lines.len()));
        ops::argmin_along(on, x, 1, &mut places)?;
        assert_eq!(places, least.0);
        ops::max_along(on, x, 1, &mut values)?;
        assert_eq!(bytemuck::cast_slice::<T, u8>(&values), greatest.1);
        if lines.len() == 1 {
            ops::argmax(on, x, &mut places)?;
            assert_eq!(places, greatest.0);
            ops::min(on, x, &mut values)?;
            assert_eq!(bytemuck::cast_slice::<T, u8>(&values), least.1);
        }
        Ok(())
    });
}

#[test]
fn extremes_of_any_shape_take_the_first_of_equals() {
    let rng = &mut Rng::with_seed(5);
    for shape in folds(rng, 8) {
        let x = uniform::<f32>(rng, shape.iter().product());
        let coarse = x.iter().map(|it| (it * shape[1] as f32 / 8.0).round());
        check_extremes(&coarse.collect::<Vec<_>>(), shape);
    }
}

#[test]
fn extremes_of_every_size_of_element() {
    let rng = &mut Rng::with_seed(6);
    for shape @ [_, len, inner] in [[1, 301, 1], [1, 130, 2]] {
        check_extremes(&any_bits::<i8>(rng, len * inner), shape);
        check_extremes(&any_bits::<u8>(rng, len * inner), shape);
        check_extremes(&any_bits::<f16>(rng, len * inner), shape);
        check_extremes(&uniform::<f16>(rng, len * inner), shape);
        check_extremes(&any_bits::<u32>(rng, len * inner), shape);
        check_extremes(&uniform::<f64>(rng, len * inner), shape);
    }
}

#[test]
fn extremes_of_special_values() {
    let rows: [&[f32]; 4] =
        [&[-3.0, -1.0, -2.0], &[-0.0, 0.0, -0.0], &[INF, -NAN, -INF, NAN], &[-INF]];
    for row in rows {
        check_extremes(row, [1, row.len(), 1]);
        check_extremes(&row.repeat(33), [1, 33 * row.len(), 1]);
    }
    check_extremes(&[0u32; 40], [1, 40, 1]);
    check_extremes(&[u32::MAX; 600], [1, 300, 2]);
}

fn softmax_of(row: &[f64]) -> Vec<f64> {
    let peak = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let sum: f64 = row.iter().map(|it| (it - peak).exp()).sum();
    row.iter().map(|it| (it - peak).exp() / sum).collect()
}

fn layer_norm_of(row: &[f64], gain: &[f64], bias: &[f64]) -> Vec<f64> {
    let mean = row[0] + row.iter().map(|it| it - row[0]).sum::<f64>() / row.len() as f64;
    let variance = row.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / row.len() as f64;
    let deviation = (variance + f64::from(1e-5f32)).sqrt();
    (0..row.len()).map(|i| (row[i] - mean) / deviation * gain[i] + bias[i]).collect()
}

/// Rows, and what both normalisations make of them.
struct Rows<T> {
    shape: [usize; 2],
    x: Vec<T>,
    weights: [Vec<T>; 2],
    wanted: [Vec<f64>; 2],
}

impl<T: Summand + Float> Rows<T> {
    fn new(x: Vec<T>, len: usize) -> Self {
        let weights = [7, 8].map(|seed| uniform::<T>(&mut Rng::with_seed(seed), len));
        let (exact, gain, bias) = (wide(&x), wide(&weights[0]), wide(&weights[1]));
        let rows = || exact.chunks(len.max(1));
        let wanted = [
            rows().flat_map(softmax_of).collect(),
            rows().flat_map(|row| layer_norm_of(row, &gain, &bias)).collect(),
        ];
        Self { shape: [x.len().checked_div(len).unwrap_or(3), len], x, weights, wanted }
    }

    fn check(&self, on: &impl Target, in_place: bool, tolerance: f64) -> Result<(), Error> {
        let (x, [gain, bias]) = (self.x.shaped(self.shape)?, &self.weights);
        let [mut p, mut q] =
            [(); 2].map(|()| if in_place { self.x.clone() } else { poison(x.len()) });
        if in_place {
            ops::softmax_in_place(on, p.shaped_mut(self.shape)?)?;
            ops::layer_norm_in_place(on, gain, bias, 1e-5, q.shaped_mut(self.shape)?)?;
        } else {
            ops::softmax(on, x, &mut p)?;
            ops::layer_norm(on, x, gain, bias, 1e-5, &mut q)?;
        }
        assert_close(
            &p,
            &self.wanted[0],
            tolerance,
            tolerance * T::MIN_POSITIVE.cast::<f64>() + 1e-37,
        );
        assert_close(&q, &self.wanted[1], tolerance, tolerance);
        Ok(())
    }
}

#[test]
fn rows_of_any_length_are_normalised() {
    let (rng, mut sweep, mut has_subgroups) = (&mut Rng::with_seed(9), Sweep::default(), false);
    let mut shapes = vec![[67, 8], [3, 0], [0, 5], [2, 1], [3, 64], [2, 384], [2, 1500], [1, 4096]];
    shapes.extend(
        [[1, 8000], [1, 16_500]].into_iter().chain((0..6).map(|_| [size(rng, 5), size(rng, 200)])),
    );
    for (nth, shape @ [count, len]) in shapes.into_iter().enumerate() {
        let x = uniform::<f32>(rng, count * len).iter().map(|it| 4.0 * it).collect();
        let rows = Rows::new(x, len);
        sweep.check(shape, |on: &Rig| {
            has_subgroups |= on.is_gpu() && on.hardware().has_subgroups;
            rows.check(on, nth % 2 == 1, 2e-6)
        });
    }
    // Nothing else has a choice to make.
    if has_subgroups {
        sweep.assert_covers("softmax");
        sweep.assert_covers("layer_norm");
    }
}

#[test]
fn rows_of_other_floats_are_normalised() {
    let rng = &mut Rng::with_seed(10);
    for len in [5, 77] {
        let halves = Rows::new(uniform::<f16>(rng, 3 * len), len);
        Sweep::default().check(len, |on| halves.check(on, len == 5, 1e-3));
        let doubles = Rows::new(uniform::<f64>(rng, 3 * len), len);
        Sweep::default().check(len, |on| doubles.check(on, len == 77, 1e-13));
    }
}

/// Rows that are huge, close together far from zero, constant, masked, or have no answer.
fn awkward_rows(len: usize) -> Rows<f32> {
    let noise = uniform::<f32>(&mut Rng::with_seed(11), len);
    let rows: [&dyn Fn(usize) -> f32; 10] = [
        &|i| noise[i] * f32::MAX,
        &|i| if i < len / 2 { noise[i] } else { 1e30 * noise[i] },
        &|i| 1e6 + 0.25 * noise[i],
        &|_| 0.1,
        &|_| f32::MAX,
        &|i| if i < len / 2 { -INF } else { noise[i] - 1000.0 },
        &|i| if i == 0 { 15.0 } else { noise[i] },
        &|_| -INF,
        &|i| if i == len - 1 { INF } else { noise[i] },
        &|i| if i == 1 { NAN } else { noise[i] },
    ];
    Rows::new(rows.iter().flat_map(|row| (0..len).map(row)).collect(), len)
}

#[test]
fn awkward_rows_are_normalised() {
    for len in [7, 67, 100] {
        let rows = awkward_rows(len);
        Sweep::default().check(len, |on| rows.check(on, false, 4e-6));
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_awkward_rows_are_normalised() {
    for len in [8192, 1_000_003] {
        let rows = awkward_rows(len);
        Sweep::default().check(len, |on| rows.check(on, len > 8192, 4e-6));
    }
}

#[test]
fn here_works_with_no_room_for_temporaries() -> Result<(), Error> {
    let rows = Rows::new(uniform::<f32>(&mut Rng::with_seed(12), 33_000), 33_000);
    let (here, mut sum, mut place) = (Here::with_scratch::<u8>(&mut []), [0.0], [0]);
    ops::sum(&here, &rows.x, &mut sum)?;
    assert_close(&sum, &[wide(&rows.x).iter().sum()], 0.0, 1e-3);
    ops::argmax(&here, &rows.x, &mut place)?;
    assert!(rows.x.iter().all(|&it| it <= rows.x[place[0] as usize]));
    rows.check(&here, false, 2e-6)
}

#[test]
fn results_on_buffers_do_not_depend_on_the_threads() -> Result<(), Error> {
    let x = uniform::<f32>(&mut Rng::with_seed(13), 50_001);
    let [one, three] = [1, 3].map(|threads| -> Result<_, Error> {
        let device = kernlet::cpu_with(Simd::best(), threads);
        let (x, mut sum) = (device.upload(&x)?, device.zeros::<f32>(1)?);
        ops::sum(&device, x.shaped([50_001])?.narrowed(0, 1..50_001)?, &mut sum)?;
        device.read(&sum)
    });
    assert_eq!(one, three);
    assert_close(&one?, &[wide(&x[1..]).iter().sum()], 0.0, 1e-3);
    Ok(())
}

#[test]
fn work_on_buffers_can_be_tuned_and_recorded() -> Result<(), Error> {
    kernlet::cache::set_enabled(false);
    let rows = Rows::new(uniform::<f32>(&mut Rng::with_seed(14), 3 * 384), 384);
    for device in kernlet::devices() {
        let (mut x, mut peaks) = (device.upload(&rows.x)?, device.zeros::<f32>(3)?);
        let recording = device.record(|on| {
            ops::softmax_in_place(on, x.shaped_mut([3, 384])?)?;
            ops::max_along(on, x.shaped([3, 384])?, 1, &mut peaks)
        })?;
        device.replay(&recording)?;
        let wanted = rows.wanted[0].chunks(384).map(|row| row.iter().copied().fold(0.0, f64::max));
        assert_close(&device.read(&peaks)?, &wanted.collect::<Vec<_>>(), 2e-6, 0.0);
    }
    Ok(())
}

#[test]
fn mistakes_are_explained() -> Result<(), Error> {
    let (on, x, none, mut out) = (&Here::new(), [1.0f32; 6], [0.0f32; 0], [0.0f32; 6]);
    let table = x.shaped([2, 3])?;
    let refusals = [
        (ops::sum(on, &x, &mut out), "one element, but the shapes are [6] and [1]"),
        (ops::sum_along(on, table, 0, &mut out), "the axis, but the shapes are [6] and [3]"),
        (ops::sum_along(on, table, 2, &mut out), "the number of axes, but it is 2"),
        (ops::sum_along(on, table.transposed(), 0, &mut out[..2]), "in order and have no gaps"),
        (ops::dot(on, table, &x, &mut out[..1]), "same shape, but the shapes are [2, 3] and [6]"),
        (ops::mean(on, &none, &mut out[..1]), "a mean must be at least 1, but it is 0"),
        (ops::max(on, &none, &mut out[..1]), "compare must be at least 1, but it is 0"),
        (ops::softmax(on, table, &mut out[..5]), "shape, but the shapes are [5] and [2, 3]"),
        (ops::layer_norm(on, table, &x, &x, 0.1, &mut out), "row, but the shapes are [6] and [3]"),
        (ops::layer_norm(on, &x, &x, &x, -0.1, &mut out), "epsilon must be a finite number"),
    ];
    for (outcome, wanted) in refusals {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
    assert_eq!(out, [0.0; 6]);
    Ok(())
}
