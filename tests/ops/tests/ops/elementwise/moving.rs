//! Casts, copies, transposes and gathers.

use super::{Array, lesser, poisoned, shape};
use crate::support::{Rng, Sweep, any_bits, poison, size};
use kernlet::Error;
use kernlet::lang::{Number, f16};
use kernlet::ops::{self, Element, Here, Shaped, ShapedMut, TensorMut};

/// Zeros, halves, and the numbers around each type's limits, as near as `T` comes to them.
fn awkward<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    let value = |_| {
        let near = 2f64.powi(rng.choice([0, 3, 7, 8, 11, 15, 16, 24, 31, 32, 63, 64]).unwrap());
        let value = (near + f64::from(rng.i8(-3..=3)) / 2.0) * if rng.bool() { 1.0 } else { -1.0 };
        if rng.u8(..20) == 0 { f64::NAN.cast() } else { value.cast() }
    };
    (0..len).map(value).collect()
}

fn check_cast<S: Element, D: Element>() {
    let x = awkward::<S>(&mut Rng::with_seed(3), 166);
    let is_same = |a: D, b: D| a == b || a.cast::<f64>().is_nan() && b.cast::<f64>().is_nan();
    Sweep::default().check((S::MAX, D::MAX), |on| {
        let (mut dense, mut odd) = (poison::<D>(166), poison::<D>(83));
        ops::cast(on, &x, &mut dense)?;
        ops::cast(on, x.shaped([83, 2])?.at(1, 1)?, &mut odd)?;
        for (x, y) in x.iter().zip(dense).chain(x.iter().skip(1).step_by(2).zip(odd)) {
            assert!(is_same(y, x.cast()), "{x:?} became {y:?}");
        }
        Ok(())
    });
}

macro_rules! pairs {
    ($($S:ty),* => $targets:tt) => { $(pairs!(@from $S, $targets);)* };
    (@from $S:ty, [$($D:ty),*]) => { $(check_cast::<$S, $D>();)* };
}

#[test]
fn casts_mean_what_as_means() {
    pairs!(f32 => [i8, u8, i16, f16, i32, u32, f32, f64]);
    pairs!(i8, u8, i16, f16, i32, u32, f64 => [f32]);
    pairs!(i64, f64 => [u32]);
    pairs!(i16 => [i32, u32]);
}

#[test]
#[cfg(not(debug_assertions))]
fn casts_between_a_large_number_of_types() {
    pairs!(u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64
        => [u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64]);
}

fn check_copies<T: Element>(seeds: std::ops::Range<u64>) {
    let mut sweep = Sweep::default();
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let shape = shape(rng);
        let from = lesser(rng, shape);
        let (x, before) = (Array::<T>::new(rng, from, any_bits), Array::new(rng, shape, poisoned));
        let (copied, filled) = (before.with(|place| x.at(place)), before.with(|_| x.data[0]));
        sweep.check((seed, shape), |on| {
            let mut y = before.clone();
            ops::copy(on, x.tensor()?, y.tensor_mut()?)?;
            y.assert_is(&copied);
            ops::fill(on, x.data[0], y.tensor_mut()?)?;
            y.assert_is(&filled);
            Ok(())
        });
    }
}

#[test]
fn copies_and_fills_keep_every_bit_and_spare_the_gaps() {
    check_copies::<f32>(0..16);
    check_copies::<i8>(16..22);
    check_copies::<f64>(22..26);
}

/// Stores bypass the cache if the output spans 32 MiB, however few of them there are.
fn check_streaming<T: Element>() {
    let (width, pitch) = (200, (32 << 20) / size_of::<T>());
    let (x, mut y) = (any_bits::<T>(&mut Rng::with_seed(5), 2 * width), vec![T::ZERO; pitch + 320]);
    let line = y.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
    for simd in kernlet::Simd::available() {
        for start in [0, size_of::<T>(), 16, 32, 48].map(|bytes| line + bytes / size_of::<T>()) {
            let rows = [0, pitch].map(|first| first..first + 320);
            rows.iter().for_each(|row| y[row.clone()].fill(T::ZERO));
            let out = TensorMut::from(&mut y[start..]).strided([2, width], [pitch, 1]).unwrap();
            ops::copy(&kernlet::cpu_with(simd, 2), x.shaped([2, width]).unwrap(), out).unwrap();
            for (row, x) in rows.into_iter().zip(x.chunks(width)) {
                let mut wanted = [T::ZERO; 320];
                wanted[start..][..width].copy_from_slice(x);
                assert_eq!(y[row], wanted, "{simd:?}, from {start}");
            }
        }
    }
}

#[test]
fn rows_that_bypass_the_cache_arrive() {
    check_streaming::<u8>();
    check_streaming::<u16>();
    check_streaming::<u32>();
    check_streaming::<u64>();
}

fn check_transposes<T: Element>(seeds: std::ops::Range<u64>) {
    let mut sweep = Sweep::default();
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let [m, n] = [(); 2].map(|()| if seed % 2 == 0 { rng.usize(8..70) } else { size(rng, 40) });
        let [p, q] = [rng.usize(1..3), rng.usize(1..3)];
        let data = any_bits::<T>(rng, p * q * m * n);
        let x = Array { shape: [p, q, m, n], strides: [q * m * n, m * n, n, 1], data };
        let before = Array::new(rng, [p, q, n, m], poisoned);
        let wanted = before.with(|[p, q, n, m]| x.at([p, q, m, n]));
        sweep.check((seed, x.shape), |on| {
            let mut y = before.clone();
            ops::transpose(on, x.data.shaped(x.shape)?, y.tensor_mut()?)?;
            y.assert_is(&wanted);
            Ok(())
        });
    }
    sweep.assert_covers("transpose");
}

#[test]
fn transposes() {
    check_transposes::<f32>(0..8);
    check_transposes::<u8>(8..13);
}

#[test]
fn the_tuner_picks_a_way_to_permute_buffers() -> Result<(), Error> {
    kernlet::cache::set_enabled(false);
    let (device, values) = (kernlet::cpu(), (0..33 * 2 * 9).collect::<Vec<u32>>());
    let (x, mut y) = (device.upload(&values)?, device.zeros::<u32>(values.len())?);
    ops::copy(&device, x.shaped([33, 2, 9])?.permuted([2, 1, 0])?, &mut y)?;
    let wanted = values.iter().map(|i| i % 33 * 18 + i / 33 % 2 * 9 + i / 66);
    assert_eq!(device.read(&y)?, wanted.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn gathers_along_each_axis() {
    let mut sweep = Sweep::default();
    for seed in 0..16 {
        let rng = &mut Rng::with_seed(seed);
        let (shape, axis) = (shape(rng), seed as usize % 4);
        let mut from = shape;
        from[axis] = rng.usize(1..6);
        let (x, before) =
            (Array::<f32>::new(rng, from, any_bits), Array::new(rng, shape, poisoned));
        let indices: Vec<u32> = (0..shape[axis]).map(|_| rng.u32(..from[axis] as u32)).collect();
        let wanted = before.with(|mut place| {
            place[axis] = indices[place[axis]] as usize;
            x.at(place)
        });
        sweep.check((seed, shape), |on| {
            let mut y = before.clone();
            ops::gather(on, x.tensor()?, axis, &indices, y.tensor_mut()?)?;
            y.assert_is(&wanted);
            Ok(())
        });
    }
}

#[test]
fn indices_bring_their_own_shape() -> Result<(), Error> {
    let (table, tokens, mut y) = ([0, 1, 10, 11, 20, 21], [2, 0, 1, 1], [0u8; 8]);
    let tokens = tokens.shaped([2, 2])?.transposed();
    ops::gather(&Here::new(), table.shaped([3, 2])?, 0, tokens, y.shaped_mut([2, 2, 2])?)?;
    assert_eq!(y, [20, 21, 10, 11, 0, 1, 10, 11]);
    Ok(())
}

#[test]
fn an_index_out_of_range_is_a_fault_even_inside_the_buffer() {
    let x = [0.0f32; 4 * 128];
    Sweep::default().check((), |on| {
        // The last index wraps to the start of the buffer when it is multiplied by the stride.
        for (axis, index, len) in [(0, 3, 256), (1, 128, 6), (0, 1 << 25, 256)] {
            let (x, mut y) = (x.shaped([4, 128])?.narrowed(0, 0..3)?, vec![0.0; len]);
            let error = ops::gather(on, x, axis, &[0, index], &mut y).unwrap_err().to_string();
            assert!(error.contains("an index must be less than the size of the axis"), "{error}");
        }
        Ok(())
    });
}

#[test]
fn mistakes_are_errors() -> Result<(), Error> {
    let (on, x, mut y) = (&Here::new(), [1.0f32; 6], [0.0f32; 6]);
    let text = |outcome: Result<(), Error>| outcome.unwrap_err().to_string();
    assert_eq!(
        text(ops::transpose(on, x.shaped([2, 3])?, y.shaped_mut([2, 3])?)),
        "transpose: `y` must have the shape of `x` transposed, but the shapes are [2, 3] and [3, 2]"
    );
    assert!(text(ops::transpose(on, &x, &mut y)).ends_with("at least 2, but it is 1"));
    assert!(text(ops::copy(on, &x[..5], &mut y)).ends_with("are [5] and [6]"));
    assert!(text(ops::gather(on, x.shaped([2, 3])?, 0, &[0], &mut y)).ends_with("[6] and [1, 3]"));
    assert!(text(ops::gather(on, &x, 1, &[0], &mut y)).ends_with("but it is 1"));
    let deep = ops::gather(on, x.shaped([1, 1, 2, 3])?, 0, [0].shaped([1, 1])?, &mut y);
    assert!(text(deep).contains("at most four axes"));
    Ok(())
}
