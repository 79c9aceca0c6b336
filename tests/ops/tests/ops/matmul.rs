//! The tests of `matmul` and `matvec`.

use crate::support::{Rng, Sweep, assert_close, poison, size, uniform};
use kernlet::Error;
use kernlet::lang::{Number, f16};
use kernlet::ops::{Activation, Factor, Fused, Here, Shaped, ShapedMut, Target};
use kernlet::ops::{matmul, matmul_with, matvec, matvec_with};

/// A tensor of four axes, somewhere in a slice.
#[derive(Clone, Copy, Debug)]
struct Placed {
    shape: [usize; 4],
    strides: [usize; 4],
    len: usize,
}

#[derive(Clone, Copy, Debug)]
enum Order {
    Rows,
    Columns,
    /// The axes in any order, with gaps.
    Any,
}
use Order::{Any, Columns, Rows};

impl Placed {
    fn new(rng: &mut Rng, shape: [usize; 4], order: Order) -> Self {
        let mut axes = if let Columns = order { [2, 3, 1, 0] } else { [3, 2, 1, 0] };
        let gaps = if let Any = order { 2 } else { 1 };
        if let Any = order {
            rng.shuffle(&mut axes);
        }
        let (mut strides, mut len) = ([0; 4], 1);
        for axis in axes {
            strides[axis] = len + rng.usize(..gaps);
            len = strides[axis] * shape[axis].max(1);
        }
        Self { shape, strides, len }
    }

    /// An axis of size 1 is broadcast.
    fn at(&self, index: [usize; 4]) -> usize {
        (0..4).map(|axis| index[axis] % self.shape[axis] * self.strides[axis]).sum()
    }
}

#[derive(Debug)]
struct Case {
    a: Placed,
    b: Placed,
    c: Placed,
    bias: Option<Placed>,
    scale: f64,
    activation: Activation,
}

struct Data<T: Factor> {
    a: Vec<T>,
    b: Vec<T>,
    bias: Vec<T::Sum>,
    /// NaN in the gaps.
    wanted: Vec<f64>,
}

impl Case {
    fn plain(
        rng: &mut Rng,
        [outer, inner]: [usize; 2],
        [m, n, k]: [usize; 3],
        orders: [Order; 3],
    ) -> Self {
        let mut operand = |rows, columns, order| {
            let outer = if rng.bool() { 1 } else { outer };
            let inner = if rng.u8(..3) == 0 { 1 } else { inner };
            Placed::new(rng, [outer, inner, rows, columns], order)
        };
        let (a, b) = (operand(m, k, orders[0]), operand(k, n, orders[1]));
        let batches = |axis: usize| if a.shape[axis] == 1 { b.shape[axis] } else { a.shape[axis] };
        let c = Placed::new(rng, [batches(0), batches(1), m, n], orders[2]);
        Self { a, b, c, bias: None, scale: 1.0, activation: Activation::Identity }
    }

    fn fused(self, rng: &mut Rng) -> Self {
        let shape = self.c.shape.map(|size| if rng.bool() { 1 } else { size });
        let order = rng.choice([Rows, Rows, Any]).unwrap();
        let bias = (rng.u8(..4) > 0).then(|| Placed::new(rng, shape, order));
        let activations =
            [Activation::Identity, Activation::Relu, Activation::Tanh, Activation::Silu];
        let activation = rng.choice(activations).unwrap();
        Self { bias, scale: rng.choice([1.0, -0.5]).unwrap(), activation, ..self }
    }

    fn data<T: Factor>(&self, rng: &mut Rng) -> Data<T> {
        let (a, b) = (uniform::<T>(rng, self.a.len), uniform::<T>(rng, self.b.len));
        let bias = uniform::<T::Sum>(rng, self.bias.map_or(0, |it| it.len));
        let [x, y] = [&a, &b].map(|it| it.iter().map(|it| it.cast()).collect::<Vec<f64>>());
        let (mut wanted, [outer, inner, m, n]) = (vec![f64::NAN; self.c.len], self.c.shape);
        let (k, x_step, y_step) = (self.a.shape[3], self.a.strides[3], self.b.strides[2]);
        for nth in 0..outer * inner * m * n {
            let index @ [p, q, i, j] =
                [nth / n / m / inner, nth / n / m % inner, nth / n % m, nth % n];
            let mut sum = 0.0;
            if k > 0 {
                let (row, column) = (self.a.at([p, q, i, 0]), self.b.at([p, q, 0, j]));
                sum = (0..k).map(|l| x[row + l * x_step] * y[column + l * y_step]).sum();
            }
            let sum = sum * self.scale + self.bias.map_or(0.0, |it| bias[it.at(index)].cast());
            wanted[self.c.at(index)] = match self.activation {
                Activation::Relu => f64::max(sum, 0.0),
                Activation::Tanh => sum.tanh(),
                Activation::Silu => sum / (1.0 + (-sum).exp()),
                _ => sum,
            };
        }
        Data { a, b, bias, wanted }
    }

    fn check<T: Factor>(&self, on: &impl Target, data: &Data<T>) -> Result<(), Error> {
        let mut fused = Fused::new().scale(self.scale.cast()).activation(self.activation);
        if let Some(it) = self.bias {
            fused = fused.bias(data.bias.shaped([it.len])?.strided(it.shape, it.strides)?);
        }
        let a = data.a.shaped([self.a.len])?.strided(self.a.shape, self.a.strides)?;
        let b = data.b.shaped([self.b.len])?.strided(self.b.shape, self.b.strides)?;
        let mut got = poison::<T::Sum>(self.c.len);
        let c = got.shaped_mut([self.c.len])?.strided(self.c.shape, self.c.strides)?;
        matmul_with(on, a, b, fused, c)?;
        let unit = if size_of::<T::Sum>() == 8 { 1e-15 } else { 3e-7 };
        assert_close(&got, &data.wanted, 0.0, unit * (self.a.shape[3] + 8) as f64);
        Ok(())
    }
}

/// Shapes that reach each variant and its edges, and then random ones.
fn cases(rng: &mut Rng, random: usize) -> Vec<Case> {
    let mut cases = Vec::new();
    for (batches, sizes, orders) in [
        ([1, 1], [13, 83, 9], [Rows, Rows, Rows]),
        ([1, 1], [17, 33, 35], [Rows, Columns, Rows]),
        ([1, 1], [70, 131, 3], [Columns, Columns, Rows]),
        ([1, 1], [2, 17, 1031], [Rows, Rows, Any]),
        ([1, 2], [7, 2, 67], [Rows, Columns, Rows]),
        ([2, 1], [1, 531, 11], [Any, Rows, Rows]),
        ([1, 1], [3, 531, 19], [Rows, Rows, Rows]),
        ([2, 3], [5, 7, 4], [Any, Any, Any]),
        ([1, 2], [3, 4, 0], [Rows, Rows, Rows]),
    ] {
        cases.push(Case::plain(rng, batches, sizes, orders).fused(rng));
    }
    for _ in 0..random {
        let mut sizes = [size(rng, 70), size(rng, 20), size(rng, 6)];
        rng.shuffle(&mut sizes);
        let batches = [rng.usize(1..3), rng.usize(1..3)];
        let orders = [(); 3].map(|()| rng.choice([Rows, Rows, Columns, Any]).unwrap());
        let case = Case::plain(rng, batches, sizes, orders);
        cases.push(if rng.bool() { case.fused(rng) } else { case });
    }
    cases
}

fn sweep<T: Factor>(seed: u64, random: usize) -> Sweep {
    let (rng, mut sweep) = (&mut Rng::with_seed(seed), Sweep::default());
    for case in cases(rng, if cfg!(debug_assertions) { random } else { 20 * random }) {
        let data = case.data::<T>(rng);
        sweep.check(&case, |on| case.check(on, &data));
    }
    sweep
}

#[test]
fn products_of_f32_are_right_in_every_variant() {
    let (rng, mut sweep) = (&mut Rng::with_seed(0), sweep::<f32>(1, 40));
    // Rows so far apart that a copy is the default.
    let mut case = Case::plain(rng, [1, 1], [49, 16, 5], [Rows; 3]);
    (case.b.strides[2], case.b.len) = (14_000, 70_000);
    let data = case.data::<f32>(rng);
    sweep.check(&case, |on| case.check(on, &data));
    sweep.assert_covers("matmul_cpu");
}

#[test]
fn products_of_f64_are_right() {
    sweep::<f64>(2, 10);
}

#[test]
fn products_of_f16_are_summed_in_f32() {
    sweep::<f16>(3, 10);
}

#[test]
fn operands_may_repeat_their_elements() {
    let (rng, mut sweep) = (&mut Rng::with_seed(7), Sweep::default());
    for sizes in [[9, 35, 18], [3, 33, 50]] {
        for steps in [[0, 1], [1, 0], [0, 0], [1, 1]] {
            for is_left in [true, false] {
                let mut case = Case::plain(rng, [1, 2], sizes, [Rows; 3]);
                let operand = if is_left { &mut case.a } else { &mut case.b };
                operand.strides[2..].copy_from_slice(&steps);
                let data = case.data::<f32>(rng);
                sweep.check(&case, |on| case.check(on, &data));
            }
        }
    }
}

#[test]
fn a_wide_product_is_cut_into_uneven_blocks_in_each_batch() {
    let rng = &mut Rng::with_seed(8);
    let mut case = Case::plain(rng, [1, 1], [5, 65, 513], [Rows; 3]);
    (case.a, case.c) =
        (Placed::new(rng, [1, 2, 5, 513], Any), Placed::new(rng, [1, 2, 5, 65], Rows));
    case.b = Placed::new(rng, [1, 2, 513, 65], Rows);
    case.check(&Here::new(), &case.data::<f32>(rng)).unwrap();
}

#[test]
fn an_empty_result_leaves_the_output_alone() {
    let rng = &mut Rng::with_seed(9);
    for [batches, m, n] in [[0, 3, 4], [2, 0, 4], [2, 3, 0]] {
        let mut case = Case::plain(rng, [1, 1], [m, n, 5], [Rows; 3]);
        (case.a, case.c) = (
            Placed::new(rng, [1, batches, m, 5], Rows),
            Placed::new(rng, [1, batches, m, n], Rows),
        );
        let data = case.data::<f32>(rng);
        Sweep::default().check(&case, |on| case.check(on, &data));
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_sum_of_too_many_terms_is_refused() -> Result<(), Error> {
    let (one, mut c) = ([1.0f32], [7.0; 4]);
    for k in [1 << 32, usize::MAX / 2] {
        let a = one.shaped([1])?.broadcast([2, k])?;
        let refusal = matmul(&Here::new(), a, a.transposed(), &mut c).unwrap_err();
        assert!(refusal.to_string().contains(&k.to_string()), "{refusal}");
        assert_eq!(c, [7.0; 4]);
    }
    Ok(())
}

#[test]
fn here_needs_no_room_and_uses_any_that_it_has() {
    let (rng, mut scratch) = (&mut Rng::with_seed(4), vec![0u8; 1 << 16]);
    for case in cases(rng, 10) {
        let (singles, halves) = (case.data::<f32>(rng), case.data::<f16>(rng));
        for bytes in [0, scratch.len()] {
            let here = Here::with_scratch(&mut scratch[..bytes]);
            case.check(&here, &singles).and(case.check(&here, &halves)).unwrap();
        }
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_products_are_right() {
    kernlet::cache::set_enabled(false);
    let rng = &mut Rng::with_seed(5);
    for sizes in [[67, 331, 2100], [301, 197, 130], [1, 1100, 1300], [2100, 3, 517]] {
        for orders in [[Rows; 3], [Rows, Columns, Rows], [Columns, Rows, Rows], [Any; 3]] {
            let case = Case::plain(rng, [1, 2], sizes, orders).fused(rng);
            case.check(&kernlet::cpu(), &case.data::<f32>(rng)).unwrap();
            case.check(&Here::new(), &case.data::<f64>(rng)).unwrap();
            case.check(&Here::new(), &case.data::<f16>(rng)).unwrap();
        }
    }
}

#[test]
fn infinities_and_nans_reach_only_their_own_rows_and_columns() {
    let (m, n, k) = (7, 19, 17);
    let (mut a, mut b) = (vec![1.0; m * k], vec![1.0; k * n]);
    (a[m * k - 1], b[k * n - 1]) = (f32::NAN, f32::INFINITY);
    let element = |nth| match (nth / n == m - 1, nth % n == n - 1) {
        (true, _) => f64::NAN,
        (_, true) => f64::INFINITY,
        _ => k as f64,
    };
    let wanted: Vec<_> = (0..m * n).map(element).collect();
    Sweep::default().check((), |on| {
        let mut c = vec![0.0; m * n];
        matmul(on, a.shaped([m, k])?, b.shaped([k, n])?, &mut c)?;
        assert_close(&c, &wanted, 0.0, 0.0);
        Ok(())
    });
}

#[test]
fn vectors_are_multiplied_in_batches() {
    let (rng, m, k) = (&mut Rng::with_seed(6), 21, 37);
    let [a, x, bias] = [m * k, 2 * k, m].map(|len| uniform::<f32>(rng, len));
    for (batches, [row, column]) in [(1, [k, 1]), (1, [1, m]), (2, [k, 1])] {
        let term = |nth: usize, l| {
            f64::from(a[nth % m * row + l * column]) * f64::from(x[nth / m * k + l])
        };
        let sum = |nth| (0..k).map(|l| term(nth, l)).sum::<f64>();
        let wanted: Vec<_> =
            (0..batches * m).map(|nth| 2.0 * sum(nth) + f64::from(bias[nth % m])).collect();
        Sweep::default().check((batches, row), |on| {
            let a = a.shaped([m * k])?.strided([m, k], [row, column])?;
            let x = x.shaped([2, k])?.narrowed(0, 0..batches)?;
            let mut y = poison::<f32>(batches * m);
            matvec_with(on, a, x, Fused::new().scale(2.0).bias(&bias), &mut y)?;
            assert_close(&y, &wanted, 0.0, 1e-5);
            Ok(())
        });
    }
}

#[test]
fn buffers_and_views_are_tuned_and_recorded() -> Result<(), Error> {
    kernlet::cache::set_enabled(false);
    let device = kernlet::cpu();
    let all = device.upload(&[9.0f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 1.0, -1.0, 2.0])?;
    let (a, x) = (all.slice(1..7)?, all.slice(7..)?);
    let (mut c, mut y) = (device.zeros::<f32>(4)?, device.zeros::<f32>(2)?);
    let a = a.shaped([2, 3])?;
    matvec(&device, a, &x, &mut y)?;
    assert_eq!(device.read(&y)?, [5.0, 11.0]);
    matmul_with(&device, a, a.transposed(), Fused::new().scale(2.0), &mut c)?;
    assert_eq!(device.read(&c)?, [28.0, 64.0, 64.0, 154.0]);
    let halved = Fused::new().scale(0.5);
    let recording = device.record(|on| {
        matvec_with(on, a, &x, halved, &mut y)?;
        matmul(on, a, a.transposed(), &mut c)
    })?;
    device.replay(&recording)?;
    assert_eq!(
        (device.read(&y)?, device.read(&c)?),
        (vec![2.5, 5.5], vec![14.0, 32.0, 32.0, 77.0])
    );
    Ok(())
}

#[test]
fn shapes_that_do_not_go_together_are_refused() {
    let (x, here) = ([0.0f32; 24], Here::new());
    let of =
        |shape: &[usize]| x.shaped([24])?.narrowed(0, 0..shape.iter().product())?.reshaped(shape);
    let refusal = |is_vector, a: &[usize], b: &[usize], bias: &[usize], len| {
        let (a, b, mut c) = (of(a).unwrap(), of(b).unwrap(), vec![7.0; len]);
        let fused = Fused::new().bias(of(bias).unwrap());
        let outcome = match is_vector {
            true => matvec_with(&here, a, b, fused, &mut c),
            false => matmul_with(&here, a, b, fused, &mut c),
        };
        assert_eq!(c, vec![7.0; len]);
        outcome.unwrap_err().to_string()
    };
    assert_eq!(
        refusal(false, &[2, 3], &[4, 2], &[1], 4),
        "matmul: `a` must have as many columns as `b` has rows, but the shapes are [2, 3] and [4, 2]"
    );
    for (text, wanted) in [
        (refusal(false, &[3], &[3, 2], &[1], 2), "at least two axes"),
        (refusal(false, &[2, 2, 3], &[3, 3, 2], &[1], 12), "batches of `a` and `b`"),
        (refusal(false, &[2, 3], &[3, 2], &[1], 5), "`c` must have the shape"),
        (refusal(false, &[2, 3], &[3, 2], &[3], 4), "the bias must broadcast"),
        (refusal(true, &[2, 3], &[1, 1, 1, 3], &[1], 2), "`x` one to three"),
        (refusal(true, &[2, 3], &[2], &[1], 2), "as many columns as `x`"),
        (refusal(true, &[2, 2, 3], &[3, 3], &[1], 4), "batches of `a` and `x`"),
        (refusal(true, &[2, 3], &[3], &[1], 3), "`y` must have the shape"),
        (refusal(true, &[2, 3], &[3], &[3], 2), "the bias must broadcast"),
    ] {
        assert!(text.contains(wanted), "{text}");
    }
}
