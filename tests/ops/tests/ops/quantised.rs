//! int8 layers, beside exact 64-bit arithmetic and TensorFlow Lite's interpreter.

use crate::conv::{Case, len};
use crate::support::{Rng, Sweep, any_bits, poison, size};
use kernlet::Error;
use kernlet::ops::{
    Here, Multiplier, Padding, Quantisation, Rounding, Shaped, ShapedMut, Target, Tensor, Window2d,
    average_pool2d, conv2d_i8, depthwise_conv2d_i8, dequantise, matmul_i8, max_pool2d, quantise,
};

const ROUNDINGS: [Rounding; 2] = [Rounding::Single, Rounding::Double];
const PLAIN: Quantisation<'static> = Quantisation::per_tensor(Multiplier::ONE, Rounding::Double);

/// Each rounding by its definition, in a type where nothing overflows.
fn scaled(sum: i64, Multiplier { value, shift }: Multiplier, rounding: Rounding) -> i128 {
    let halves_up = |n: i128, bits: i32| (2 * n + (1 << bits)).div_euclid(2 << bits);
    let product = i128::from(sum) * i128::from(value);
    if rounding == Rounding::Single {
        return halves_up(product, 31 - shift);
    }
    let high = halves_up(product << shift.max(0), 31);
    high.signum() * halves_up(high.abs(), -shift.min(0))
}

/// A case with its numbers, and the result that is wanted.
struct Layer {
    case: Case,
    x: Vec<i8>,
    filters: Vec<i8>,
    bias: Vec<i32>,
    multipliers: Vec<Multiplier>,
    shared: Option<Multiplier>,
    zeros: [i8; 3],
    clamp: (i8, i8),
    rounding: Rounding,
    wanted: Vec<i8>,
}

impl Layer {
    fn new(rng: &mut Rng, case: Case) -> Self {
        let (x, filters) = (any_bits::<i8>(rng, len(case.x)), any_bits(rng, len(case.filters())));
        let bias: Vec<_> = (0..case.outputs).map(|_| rng.i32(-9999..9999)).collect();
        let zeros = [(); 3].map(|()| [0, i8::MIN, i8::MAX, rng.i8(..)][rng.usize(..4)]);
        // About the size that keeps the outputs in range.
        let depth = len(case.filters()) / case.outputs.max(1);
        let shift = -7 - (depth + 1).ilog2() as i32;
        let mut any = || Multiplier { value: rng.i32(1 << 30..), shift: shift + rng.i32(-1..2) };
        let (multipliers, shared): (Vec<_>, _) =
            ((0..case.outputs).map(|_| any()).collect(), any());
        let (shared, rounding) = (rng.bool().then_some(shared), rng.choice(ROUNDINGS).unwrap());
        let clamp = if rng.bool() { (i8::MIN, i8::MAX) } else { (rng.i8(..-50), rng.i8(50..)) };
        let centred = |element: i8, nth: usize| i64::from(element) - i64::from(zeros[nth]);
        let wanted = case.map(|output, terms| {
            let sum: i64 =
                terms.iter().map(|&(i, j)| centred(x[i], 0) * centred(filters[j], 1)).sum();
            let multiplier = shared.unwrap_or(multipliers[output]);
            let level = scaled(sum + i64::from(bias[output]), multiplier, rounding);
            (level + i128::from(zeros[2])).clamp(clamp.0.into(), clamp.1.into()) as i8
        });
        Self { case, x, filters, bias, multipliers, shared, zeros, clamp, rounding, wanted }
    }

    /// As the layer of a product of `m` rows.
    fn product(rng: &mut Rng, [m, k, n]: [usize; 3]) -> Self {
        Self::new(rng, Case::new([1, 1, m, k], [1, 1], n, Padding::Valid))
    }

    fn quantisation(&self) -> Quantisation<'_> {
        let start = match self.shared {
            Some(multiplier) => Quantisation::per_tensor(multiplier, self.rounding),
            None => Quantisation::per_channel(&self.multipliers, self.rounding),
        };
        let [input, weight, output] = self.zeros;
        let zeroed =
            start.input_zero_point(input).weight_zero_point(weight).output_zero_point(output);
        zeroed.bias(&self.bias).clamp(self.clamp.0..=self.clamp.1)
    }

    fn check(&self, on: &impl Target) -> Result<(), Error> {
        let (case, mut y) = (self.case, poison(self.wanted.len()));
        let (x, filters) = (self.x.shaped(case.x)?, self.filters.shaped(case.filters())?);
        let op = if case.is_depthwise { depthwise_conv2d_i8 } else { conv2d_i8 };
        op(on, x, filters, case.window(), self.quantisation(), y.shaped_mut(case.y())?)?;
        assert_eq!(y, self.wanted);
        Ok(())
    }

    /// With the weights as a fully connected layer keeps them, and then in row-major order.
    fn check_product(&self, on: &impl Target) -> Result<(), Error> {
        let ([.., m, k], n) = (self.case.x, self.case.outputs);
        let rows: Vec<_> = (0..k * n).map(|at| self.filters[at % n * k + at / n]).collect();
        for b in [self.filters.shaped([n, k])?.transposed(), rows.shaped([k, n])?] {
            let mut c = poison(m * n);
            matmul_i8(on, self.x.shaped([m, k])?, b, self.quantisation(), c.shaped_mut([m, n])?)?;
            assert_eq!(c, self.wanted);
        }
        Ok(())
    }
}

#[test]
fn convolutions_of_any_shape_are_exact() {
    let (mut rng, mut sweep) = (Rng::with_seed(11), Sweep::default());
    for case in Case::all(&mut rng) {
        let layer = Layer::new(&mut rng, case);
        sweep.check(case, |on| layer.check(on));
    }
    sweep.assert_covers("conv2d");
}

#[test]
fn products_of_any_shape_are_exact() {
    let mut rng = Rng::with_seed(12);
    let mut shapes = vec![[1, 64, 3], [4, 67, 1], [2, 0, 3], [0, 2, 3], [2, 3, 0], [5, 9, 33]];
    shapes.extend((0..5).map(|_| [size(&mut rng, 8), size(&mut rng, 70), size(&mut rng, 20)]));
    for shape in shapes {
        let layer = Layer::product(&mut rng, shape);
        Sweep::default().check(shape, |on| layer.check_product(on));
        layer.check_product(&Here::new()).unwrap();
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_layers_are_exact() {
    kernlet::cache::set_enabled(false);
    let mut rng = Rng::with_seed(13);
    let full = Case::new([2, 7, 7, 200], [3, 3], 150, Padding::Same);
    let depthwise = Case::new([1, 28, 28, 144], [3, 3], 144, Padding::Same).depthwise();
    let layers = [full, depthwise].map(|case| Layer::new(&mut rng, case));
    let product = Layer::product(&mut rng, [1, 1280, 1001]);
    for device in kernlet::devices() {
        layers.iter().for_each(|layer| layer.check(&device).unwrap());
        product.check_product(&device).unwrap();
    }
}

/// With no depth each output is its bias, so any `i32` can be put through any multiplier.
fn requantise(on: &impl Target, sums: &[i32], with: Quantisation<'_>) -> Result<Vec<i8>, Error> {
    let (none, mut y) = ([0i8; 0], poison(sums.len()));
    matmul_i8(on, &none, none.shaped([0, sums.len()])?, with.bias(sums), &mut y)?;
    Ok(y)
}

#[test]
fn both_roundings_are_exact_at_every_shift() {
    let (mut rng, mut sums, mut multipliers) = (Rng::with_seed(14), Vec::new(), Vec::new());
    for shift in -31..=30 {
        for value in [0, 1 << 30, (1 << 30) + 1, i32::MAX, rng.i32(1 << 30..)] {
            // The extremes, and sums that land on a half or beside one.
            let halves = [-255.0, -3.0, -1.0, 1.0, 3.0, f64::from(rng.i8(..) | 1)];
            let near = halves.map(|it| (it * 2f64.powi(30 - shift) / f64::from(value)) as i32);
            let near = near.into_iter().flat_map(|it| [-1, 0, 1].map(|by| it.saturating_add(by)));
            sums.extend(near.chain([i32::MIN, -1, 0, 1, i32::MAX]));
            multipliers.resize(sums.len(), Multiplier { value, shift });
        }
    }
    for (rounding, zero) in ROUNDINGS.into_iter().flat_map(|it| [(it, -128), (it, 127)]) {
        let level =
            |(&sum, &multiplier): (&i32, _)| scaled(sum.into(), multiplier, rounding) + zero;
        let levels = sums.iter().zip(&multipliers).map(level);
        let wanted: Vec<_> = levels.map(|it| it.clamp(-128, 127) as i8).collect();
        let with = Quantisation::per_channel(&multipliers, rounding).output_zero_point(zero as i8);
        Sweep::default().check(rounding, |on| {
            let y = requantise(on, &sums, with)?;
            let wrong = (0..y.len()).find(|&at| y[at] != wanted[at]);
            assert_eq!(wrong.map(|at| (sums[at], multipliers[at], y[at], wanted[at])), None);
            Ok(())
        });
    }
}

#[test]
fn the_caller_chooses_the_rounding() {
    Sweep::default().check((), |on| {
        let with =
            |rounding| Quantisation::per_tensor(Multiplier::from_scale(0.25).unwrap(), rounding);
        assert_eq!(requantise(on, &[1, 5, 9], with(Rounding::Single))?, [0, 1, 2]);
        assert_eq!(requantise(on, &[1, 5, 9], with(Rounding::Double))?, [1, 2, 3]);
        Ok(())
    });
}

/// A model's weights often share one buffer, so they may start at any byte.
#[test]
fn weights_at_any_offset_need_no_bias() -> Result<(), Error> {
    kernlet::cache::set_enabled(false);
    for device in kernlet::devices() {
        let (x, weights) = (device.upload(&[1i8, 10])?, device.upload(&[1i8, 2, 3, 4, 5])?);
        let (mut c, mut y) = (device.zeros::<i8>(1)?, device.zeros::<i8>(2)?);
        for start in 0..4 {
            let w = Tensor::from(&weights).narrowed(0, start..start + 2)?;
            let (image, filters) = (x.shaped([1, 1, 1, 2])?, w.reshaped([1, 1, 1, 2])?);
            matmul_i8(&device, &x, w.reshaped([2, 1])?, PLAIN, &mut c)?;
            depthwise_conv2d_i8(&device, image, filters, Window2d::new(), PLAIN, &mut y)?;
            let wanted = [start as i8 + 1, 10 * (start as i8 + 2)];
            assert_eq!(device.read(&y)?, wanted, "{start} on {device}");
            assert_eq!(device.read(&c)?, [wanted[0] + wanted[1]], "{start} on {device}");
        }
    }
    Ok(())
}

#[test]
fn the_deepest_sum_is_exact_and_a_deeper_one_is_refused() {
    // Each product is 255 * -255, and 33,025 of them come within 33,023 of `i32::MIN`.
    let (a, b, bias) = (vec![i8::MAX; 33_026], vec![i8::MIN; 33_026], [-33_023]);
    let with =
        Quantisation::per_tensor(Multiplier { value: 1 << 30, shift: -24 }, Rounding::Single);
    let with = with.input_zero_point(i8::MIN).weight_zero_point(i8::MAX).bias(&bias);
    let product = |k: usize| {
        let mut c = [0];
        matmul_i8(&Here::new(), &a[..k], b[..k].shaped([k, 1])?, with, &mut c).map(|()| c)
    };
    assert_eq!(product(33_025), Ok([-64]));
    assert!(matches!(product(33_026), Err(Error::Argument { value: 33_026, .. })));
}

#[test]
fn what_only_a_kernel_can_see_is_a_fault() {
    let faults = |outcome: Result<(), Error>, words: &str| {
        let error = outcome.unwrap_err();
        assert!(matches!(error, Error::Fault(_)) && error.to_string().contains(words), "{error}");
    };
    Sweep::default().check((), |on| {
        let product = |with| matmul_i8(on, &[1], [1].shaped([1, 1])?, with, &mut [0]);
        faults(product(PLAIN.bias(&[i32::MAX])), "overflow");
        for bad in [(1 << 30, 31), (1 << 30, -32), (5, 0), (i32::MIN, 0)] {
            let bad = [Multiplier { value: bad.0, shift: bad.1 }];
            let with = Quantisation::per_channel(&bad, Rounding::Double);
            faults(requantise(on, &[1], with).map(drop), "out of range");
        }
        faults(quantise(on, &[f32::NAN], 1.0, 0, &mut [0]), "NaN");
        Ok(())
    });
}

#[test]
fn bad_arguments_are_refused_in_words() -> Result<(), Error> {
    let (on, data) = (&Here::with_scratch(&mut [0u8; 0]), [0i8; 6]);
    let (a, b) = (data.shaped([2, 3])?, data.shaped([2, 3])?.transposed());
    let refuses = |outcome: Result<(), Error>, end: &str| {
        let text = outcome.unwrap_err().to_string();
        assert!(text.ends_with(end), "{text}");
    };
    let product = |b, with| matmul_i8(on, a, b, with, &mut [0; 4]);
    let with =
        |value, shift| Quantisation::per_tensor(Multiplier { value, shift }, Rounding::Single);
    product(b, PLAIN)?;
    refuses(product(a, PLAIN), "`b` [k, n], but the shapes are [2, 3] and [2, 3]");
    refuses(matmul_i8(on, a, b, PLAIN, &mut [0; 5]), "are [5] and [2, 2]");
    refuses(product(b, PLAIN.bias(&[0; 3])), "are [3] and [2, 2]");
    let one = Quantisation::per_channel(&[Multiplier::ONE], Rounding::Single);
    refuses(product(b, one), "for each output channel, but the shapes are [1] and [2, 2]");
    refuses(product(b, with(1 << 30, 31)), "from -31 to 30, but it is 31");
    refuses(product(b, with(-7, 0)), "at least 2^30, but it is -7");
    refuses(product(b, PLAIN.clamp(core::ops::RangeInclusive::new(3, 2))), "end, but it is 3");
    assert!(matches!(product(data.shaped([3, 2])?, PLAIN), Err(Error::OutOfMemory { .. })));
    let (image, size) = (vec![0i8; 4097 * 2048], [4097, 2048]);
    let mean =
        average_pool2d(on, image.shaped([1, 4097, 2048, 1])?, size, Window2d::new(), &mut [0]);
    refuses(mean, "at most 2^23, but it is 8390656");
    for bad in [-0.5, 0.0, 1e-40, f32::INFINITY, f32::NAN] {
        refuses(dequantise(on, a, bad, 0, &mut [0.0; 6]), "a positive, normal number");
        refuses(quantise(on, &[1.0], bad, 0, &mut [0]), "a positive, normal number");
    }
    refuses(dequantise(on, a, 1.0, 0, &mut [0.0; 5]), "are [5] and [2, 3]");
    Ok(())
}

#[test]
fn a_scale_becomes_the_nearest_multiplier() {
    let parts = |scale| Multiplier::from_scale(scale).map(|it| (it.value, it.shift));
    assert_eq!(parts(0.75), Ok((3 << 29, 0)));
    assert_eq!(parts(0.1), Ok((1_717_986_918, -3)));
    assert_eq!(Multiplier::from_scale(1.0 - 1e-12), Ok(Multiplier::ONE));
    assert_eq!(parts(2f64.powi(-32)), Ok((1 << 30, -31)));
    assert_eq!([parts(1e-10), parts(0.0)], [Ok((0, 0)), Ok((0, 0))]);
    for bad in [-1e-30, 2f64.powi(30) - 1e-3, f64::INFINITY, f64::NAN] {
        assert!(matches!(parts(bad), Err(Error::FloatArgument { .. })), "{bad}");
    }
}

#[test]
fn conversions_round_away_from_zero_and_saturate() {
    let x = [0.0, 0.25, -0.25, 0.74, -0.75, 60.0, 1e30, -1e30, -69.0];
    Sweep::default().check((), |on| {
        let (mut levels, mut back) = ([0; 9], [0.0; 9]);
        quantise(on, &x, 0.5, 10, &mut levels)?;
        assert_eq!(levels, [10, 11, 9, 11, 8, 127, 127, -128, -128]);
        dequantise(on, &levels, 0.5, 10, &mut back)?;
        assert_eq!(back, [0.0, 0.5, -0.5, 0.5, -1.0, 58.5, 58.5, -69.0, -69.0]);
        Ok(())
    });
}

#[test]
fn pools_are_exact() {
    let mut rng = Rng::with_seed(15);
    for case in Case::pools(&mut rng) {
        let x = any_bits::<i8>(&mut rng, len(case.x));
        let greatest = case.map(|_, terms| terms.iter().map(|it| x[it.0]).max().unwrap());
        let means = case.map(|_, terms| {
            (terms.iter().map(|it| f64::from(x[it.0])).sum::<f64>() / terms.len() as f64).round()
                as i8
        });
        Sweep::default().check(case, |on| {
            let mut y = poison(means.len());
            max_pool2d(on, x.shaped(case.x)?, case.size, case.window(), &mut y)?;
            assert_eq!(y, greatest);
            average_pool2d(on, x.shaped(case.x)?, case.size, case.window(), &mut y)?;
            assert_eq!(y, means);
            Ok(())
        });
    }
}

/// One row of what `data/tflite.py` recorded for an operator. That script has the other settings.
fn recorded<T: std::str::FromStr>(operator: &str, row: &str) -> Vec<T> {
    let lines = include_str!("../../data/tflite.txt").lines().skip_while(|&it| it != operator);
    let line = lines.filter_map(|it| it.split_once(' ')).find(|it| it.0 == row).unwrap().1;
    line.split(' ').map(|it| it.parse().ok().unwrap()).collect()
}

#[test]
fn layers_on_buffers_match_tflite() -> Result<(), Error> {
    kernlet::cache::set_enabled(false);
    let window = Window2d::new().stride([2, 1]).padding(Padding::Same);
    for on in &kernlet::devices() {
        for name in ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"] {
            let real = |it: f32| f64::from(0.05f32) * f64::from(it) / f64::from(0.07f32);
            let scales = recorded(name, "scales").into_iter().map(real);
            let multipliers: Result<Vec<_>, _> = scales.map(Multiplier::from_scale).collect();
            let (multipliers, bias) =
                (on.upload(&multipliers?)?, on.upload(&recorded(name, "bias"))?);
            let [x, w] = ["x", "w"].map(|row| on.upload(&recorded::<i8>(name, row)).unwrap());
            let x = x.shaped(recorded::<usize>(name, "x_shape"))?;
            let w: Tensor<'_, i8> = w.shaped(recorded::<usize>(name, "shape"))?;
            let with = |rounding| {
                let start = Quantisation::per_channel(&multipliers, rounding);
                start.bias(&bias).input_zero_point(-3).output_zero_point(11)
            };
            let (wanted, window) = (recorded::<i8>(name, "y"), window.dilation([1, 2]));
            let mut y = on.zeros::<i8>(wanted.len())?;
            match name {
                "CONV_2D" => conv2d_i8(on, x, w, window, with(Rounding::Double), &mut y),
                "FULLY_CONNECTED" => {
                    matmul_i8(on, x, w.transposed(), with(Rounding::Single), &mut y)
                }
                _ => depthwise_conv2d_i8(on, x, w, window, with(Rounding::Double), &mut y),
            }?;
            assert_eq!(on.read(&y)?, wanted, "{name} on {on}");
        }
        for name in ["MAX_POOL_2D", "AVERAGE_POOL_2D"] {
            let (x, mut y) = (on.upload(&recorded::<i8>(name, "x"))?, on.zeros::<i8>(30)?);
            let op = if name == "MAX_POOL_2D" { max_pool2d } else { average_pool2d };
            op(on, x.shaped(recorded::<usize>(name, "x_shape"))?, [3, 2], window, &mut y)?;
            assert_eq!(on.read(&y)?, recorded::<i8>(name, "y"), "{name} on {on}");
        }
    }
    Ok(())
}
