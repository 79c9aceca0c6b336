//! Functions of one or two numbers.

use super::{Array, lesser, poisoned, shape};
use crate::support::{Rig, Rng, Sweep, any_bits, assert_close, poison, uniform};
use kernlet::Error;
use kernlet::lang::{Float, Integer, Number, f16};
use kernlet::ops::{self, Activation, Element, Here, InPlace, Operand, Shaped, ShapedMut, Target};

#[test]
fn inputs_of_any_kind_and_strides_broadcast() {
    let mut sweep = Sweep::default();
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let shape = shape(rng);
        let [a, b] = [(); 2].map(|()| {
            let shape = lesser(rng, shape);
            (Array::<f32>::new(rng, shape, uniform), rng.u8(..5))
        });
        let before = Array::new(rng, shape, if a.1 == 0 || b.1 == 0 { uniform } else { poisoned });
        let value = |(array, kind): &(Array<f32>, u8), place| match kind {
            0 => before.at(place),
            1 => array.data[0],
            _ => array.at(place),
        };
        fn operand((array, kind): &(Array<f32>, u8)) -> Result<Operand<'_, f32>, Error> {
            Ok(match kind {
                0 => InPlace.into(),
                1 => array.data[0].into(),
                _ => array.tensor()?.into(),
            })
        }
        let wanted = before.with(|place| value(&a, place) - value(&b, place));
        sweep.check((seed, shape), |on| {
            let mut y = before.clone();
            ops::sub(on, operand(&a)?, operand(&b)?, y.tensor_mut()?)?;
            y.assert_is(&wanted);
            Ok(())
        });
    }
}

#[test]
fn each_element_is_updated_once_however_the_rows_are_arranged() {
    for [rows, columns] in [[2051, 3], [31, 12], [65, 13], [1, 256], [3, 513], [64, 257]] {
        let rng = &mut Rng::with_seed(4);
        let (before, b) = (uniform::<f32>(rng, rows * columns), uniform::<f32>(rng, rows));
        let wanted: Vec<_> = before.iter().enumerate().map(|(i, y)| y / b[i / columns]).collect();
        let wanted: Vec<_> = wanted.into_iter().map(f64::from).collect();
        Sweep::default().check([rows, columns], |on| {
            let mut y = before.clone();
            ops::div(on, InPlace, b.shaped([rows, 1])?, y.shaped_mut([rows, columns])?)?;
            assert_close(&y, &wanted, 1e-6, 0.0);
            Ok(())
        });
    }
}

type Function<T> = fn(&Rig, Operand<'_, T>, &Vec<T>, &mut Vec<T>) -> Result<(), Error>;

type Named<T> = (&'static str, Function<T>);

macro_rules! unary {
    ($name:ident $(, $more:expr)*) => {
        (stringify!($name), |on, x, _, y| ops::$name(on, x, $($more,)* y))
    };
}

macro_rules! binary {
    ($name:ident) => {
        (stringify!($name), |on, a, b, y| ops::$name(on, a, b, y))
    };
}

/// The normal distribution's tail, by a series near the middle and a continued fraction beyond.
fn tail(z: f64) -> f64 {
    let density = (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
    if z < 1.5 {
        0.5 - density * z * (1..60).rev().fold(1.0, |sum, k| 1.0 + sum * z * z / (2 * k + 1) as f64)
    } else {
        density / (1..400).rev().fold(z, |rest, k| z + k as f64 / rest)
    }
}

fn gelu(x: f64) -> f64 {
    x * if x < 0.0 { tail(-x) } else { 1.0 - tail(x) }
}

fn gelu_tanh(x: f64) -> f64 {
    x / (1.0 + (-(8.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x * x * x)).exp())
}

/// The errors allowed are in units of `T::EPSILON`, and relative.
fn check_floats<T: Element + Float>() {
    type Case<T> = (Named<T>, fn(f64, f64) -> f64, f64);
    let cases: [Case<T>; 30] = [
        (binary!(add), |a, b| a + b, 0.5),
        (binary!(sub), |a, b| a - b, 0.5),
        (binary!(mul), |a, b| a * b, 0.5),
        (binary!(div), |a, b| a / b, 2.5),
        (binary!(minimum), f64::min, 0.0),
        (binary!(maximum), f64::max, 0.0),
        (binary!(pow), f64::powf, 4.0),
        (unary!(neg), |x, _| -x, 0.0),
        (unary!(abs), |x, _| x.abs(), 0.0),
        (unary!(square), |x, _| x * x, 0.5),
        (unary!(recip), |x, _| x.recip(), 2.5),
        (unary!(sqrt), |x, _| x.abs().sqrt() * if x < 0.0 { f64::NAN } else { 1.0 }, 3.0),
        (unary!(floor), |x, _| x.floor(), 0.0),
        (unary!(ceil), |x, _| x.ceil(), 0.0),
        (unary!(round), |x, _| x.round(), 0.0),
        (unary!(clamp, -T::ONE, T::ONE + T::ONE), |x, _| x.clamp(-1.0, 2.0), 0.0),
        (unary!(exp), |x, _| x.exp(), 3.0),
        (unary!(ln), |x, _| x.ln(), 4.0),
        (unary!(log2), |x, _| x.log2(), 4.0),
        (unary!(log10), |x, _| x.log10(), 4.0),
        (unary!(sin), |x, _| x.sin(), 4.0),
        (unary!(cos), |x, _| x.cos(), 4.0),
        (unary!(relu), |x, _| x.max(0.0), 0.0),
        (unary!(tanh), |x, _| x.tanh(), 5.0),
        (unary!(sigmoid), |x, _| 1.0 / (1.0 + (-x).exp()), 5.0),
        (unary!(silu), |x, _| x / (1.0 + (-x).exp()), 5.0),
        (unary!(gelu), |x, _| gelu(x), 16.0),
        (unary!(activate, Activation::GeluTanh), |x, _| gelu_tanh(x), 16.0),
        (unary!(activate, Activation::Relu6), |x, _| x.clamp(0.0, 6.0), 0.0),
        (unary!(activate, Activation::Identity), |x, _| x, 0.0),
    ];
    let rng = &mut Rng::with_seed(1);
    let mut a: Vec<T> = uniform::<f64>(rng, 83).into_iter().map(|x| (x * 3.5).cast()).collect();
    a[..3].copy_from_slice(&[2.5, -0.5, 7.0].map(|x: f64| x.cast()));
    let b: Vec<T> = (0..a.len()).map(|_| (0.25 + 2.0 * rng.f64()).cast()).collect();
    let (epsilon, tiny) = (T::EPSILON.cast::<f64>(), T::MIN_POSITIVE.cast::<f64>());
    for (nth, ((name, function), reference, error)) in cases.into_iter().enumerate() {
        let wanted: Vec<f64> =
            a.iter().zip(&b).map(|(a, b)| reference(a.cast(), b.cast())).collect();
        let error = if size_of::<T>() == 2 { f64::min(error, 0.51) } else { error };
        Sweep::default().check((name, nth, size_of::<T>()), |on| {
            let (mut y, mut z) = (poison(a.len()), a.clone());
            function(on, (&a).into(), &b, &mut y)?;
            function(on, InPlace.into(), &b, &mut z)?;
            assert_close(&y, &wanted, error * epsilon, tiny * epsilon);
            assert_close(&z, &wanted, error * epsilon, tiny * epsilon);
            Ok(())
        });
    }
}

#[test]
fn functions_of_f16() {
    check_floats::<f16>();
}

#[test]
fn functions_of_f32() {
    check_floats::<f32>();
}

#[test]
fn functions_of_f64() {
    check_floats::<f64>();
}

fn check_integers<T: Element + Integer>() {
    type Case<T> = (Named<T>, fn(T, T) -> T);
    let cases: [Case<T>; 12] = [
        (binary!(add), T::wrapping_add),
        (binary!(sub), T::wrapping_sub),
        (binary!(mul), T::wrapping_mul),
        (binary!(div), T::div),
        (binary!(saturating_add), T::saturating_add),
        (binary!(saturating_sub), T::saturating_sub),
        (binary!(minimum), T::min),
        (binary!(maximum), T::max),
        (unary!(neg), |x, _| x.wrapping_neg()),
        (unary!(abs), |x, _| x.abs()),
        (unary!(relu), |x, _| x.max(T::ZERO)),
        (unary!(clamp, T::ONE, T::MAX >> 1), |x, _| x.clamp(T::ONE, T::MAX >> 1)),
    ];
    let rng = &mut Rng::with_seed(2);
    let (mut a, mut b) = (any_bits::<T>(rng, 83), any_bits::<T>(rng, 83));
    b.iter_mut().for_each(|b| *b |= T::ONE);
    (a[0], b[0], a[1], b[1]) = (T::MIN, T::MAX, T::MAX, T::MAX);
    for ((name, function), reference) in cases {
        let wanted: Vec<T> = a.iter().zip(&b).map(|(&a, &b)| reference(a, b)).collect();
        Sweep::default().check((name, T::MIN), |on| {
            let mut y = poison(a.len());
            function(on, (&a).into(), &b, &mut y).map(|()| assert_eq!(y, wanted))
        });
    }
}

#[test]
fn functions_of_integers() {
    check_integers::<i8>();
    check_integers::<i16>();
    check_integers::<u32>();
    check_integers::<i64>();
}

#[test]
fn nan_is_kept_and_infinities_give_limits() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let x = [nan, inf, -inf, 1e30, -1e30, 0.0].map(|x| x as f32).to_vec();
    let (big, zeros) = (f64::from(1e30f32), vec![0.0; 6]);
    let cases: [(Named<f32>, [f64; 6]); 8] = [
        (binary!(minimum), [nan, 0.0, -inf, 0.0, -big, 0.0]),
        (("maximum", |on, a, b, y| ops::maximum(on, b, a, y)), [nan, inf, 0.0, big, 0.0, 0.0]),
        (unary!(clamp, -1.0, 1.0), [nan, 1.0, -1.0, 1.0, -1.0, 0.0]),
        (unary!(relu), [nan, inf, 0.0, big, 0.0, 0.0]),
        (unary!(sigmoid), [nan, 1.0, 0.0, 1.0, 0.0, 0.5]),
        (unary!(silu), [nan, inf, 0.0, big, 0.0, 0.0]),
        (unary!(gelu), [nan, inf, 0.0, big, 0.0, 0.0]),
        (unary!(activate, Activation::GeluTanh), [nan, inf, 0.0, big, 0.0, 0.0]),
    ];
    for ((name, function), wanted) in cases {
        Sweep::default().check(name, |on| {
            let mut y = vec![9.0; 6];
            function(on, (&x).into(), &zeros, &mut y).map(|()| assert_close(&y, &wanted, 0.0, 0.0))
        });
    }
}

#[test]
fn gelu_keeps_its_digits_far_into_the_tail() {
    fn check<T: Element + Float>(least: f64) {
        let x: Vec<T> = (0..500).map(|i| (least * (1.0 - i as f64 / 350.0)).cast()).collect();
        Sweep::default().check(least, |on| {
            let mut y = poison(x.len());
            ops::gelu(on, &x, &mut y)?;
            for (x, y) in x.iter().map(|x| x.cast::<f64>()).zip(y) {
                let units: f64 = if x < 0.0 { 8.0 + x * x / 2.0 } else { 8.0 };
                assert_close(&[y], &[gelu(x)], units * T::EPSILON.cast::<f64>(), 0.0);
            }
            Ok(())
        });
    }
    check::<f32>(-12.0);
    check::<f64>(-36.0);
}

#[kernlet::kernels]
mod own {
    use kernlet::lang::*;
    use kernlet::ops::activations::activate;

    #[kernel(lazy)]
    pub fn apply(code: u32, y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = activate(y[i], code);
        }
    }
}

#[test]
fn a_kernel_of_ones_own_can_activate() {
    let wanted = [-0.15865525393145707, 0.0, 1.9544997361036416];
    Sweep::default().check((), |on| {
        let mut y = [-1.0f32, 0.0, 2.0];
        on.run(own::apply(Activation::Gelu as u32, &mut y), 3)?;
        assert_close(&y, &wanted, 1e-6, 0.0);
        Ok(())
    });
}

#[test]
fn buffers_are_updated_in_a_recording() {
    Sweep::default().check((), |on| {
        let device = &on.device;
        let (bias, mut y) = (device.upload(&[1.0f32, 2.0, 3.0])?, device.zeros::<f32>(6)?);
        let recording = device.record(|device| {
            ops::add(device, InPlace, &bias, y.shaped_mut([2, 3])?)?;
            ops::mul(device, InPlace, 2.0, &mut y)?;
            ops::fill(device, 1.0, y.shaped_mut([2, 3])?.at(1, 1)?)
        })?;
        device.replay(&recording)?;
        device.replay(&recording)?;
        assert_eq!(device.read(&y)?, [6.0, 1.0, 18.0, 6.0, 1.0, 18.0]);
        Ok(())
    });
}

#[test]
fn a_plain_output_takes_the_shape_of_the_result() -> Result<(), Error> {
    let mut y = [0.0f32; 6];
    ops::mul(&Here::new(), [1.0, 10.0].shaped([2, 1])?, &[1.0, 2.0, 3.0], &mut y)?;
    assert_eq!(y, [1.0, 2.0, 3.0, 10.0, 20.0, 30.0]);
    Ok(())
}

#[test]
fn mistakes_are_errors() -> Result<(), Error> {
    let (on, x, mut y) = (&Here::new(), [1.0f32; 6], [0.0; 6]);
    let text = |outcome: Result<(), Error>| outcome.unwrap_err().to_string();
    assert_eq!(
        text(ops::add(on, x.shaped([2, 3])?, &x[..2], &mut y)),
        "add: `a` and `b` must broadcast together, but the shapes are [2, 3] and [2]"
    );
    assert_eq!(
        text(ops::exp(on, x.shaped([2, 3])?, y.shaped_mut([3, 2])?)),
        "exp: each input must broadcast to the shape of `y`, but the shapes are [2, 3] and [3, 2]"
    );
    assert!(text(ops::add(on, InPlace, &x[..3], &mut y)).ends_with("are [3] and [6]"));
    assert!(text(ops::clamp(on, &x, 2.0, 1.0, &mut y)).starts_with("clamp: `low` must be at most"));
    assert!(matches!(ops::clamp(on, &x, 0.0, f32::NAN, &mut y), Err(Error::FloatArgument { .. })));
    assert!(matches!(
        ops::clamp(on, &[0], 2, 1, &mut [0i32]),
        Err(Error::Argument { value: 2, .. })
    ));
    assert_eq!(y, [0.0; 6]);
    Sweep::default().check((), |on| {
        assert!(matches!(ops::div(on, 1u32, &[1, 0], &mut [0; 2]), Err(Error::Fault(_))));
        Ok(())
    });
    Ok(())
}
