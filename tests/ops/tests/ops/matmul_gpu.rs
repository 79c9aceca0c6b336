//! Products on GPUs, with shapes and strides that reach each of their variants.

use crate::support::{Rig, Rng, Sweep, assert_close, poison, size, uniform};
use kernlet::Error;
use kernlet::lang::{Number, f16};
use kernlet::ops::{Activation, Factor, Fused, Shaped, ShapedMut, matmul, matmul_with};

/// How the elements of a matrix lie.
#[derive(Clone, Copy, Debug)]
struct Order {
    is_transposed: bool,
    /// Between neighbours in a line.
    step: usize,
    /// After each line.
    gap: usize,
    /// Whether every batch has the same matrix.
    is_shared: bool,
}

const ROWS: Order = Order { is_transposed: false, step: 1, gap: 0, is_shared: false };
const COLUMNS: Order = Order { is_transposed: true, ..ROWS };

impl Order {
    fn any(rng: &mut Rng) -> Self {
        let (step, gap) = (1 + rng.usize(..4) / 3, rng.choice([0, 0, 1, 4]).unwrap());
        Self { is_transposed: rng.bool(), step, gap, is_shared: rng.u8(..4) == 0 }
    }

    /// The strides, and how many elements they need.
    fn lay_out(self, [outer, inner, rows, columns]: [usize; 4]) -> ([usize; 4], usize) {
        let (lines, len) = if self.is_transposed { (columns, rows) } else { (rows, columns) };
        let pitch = len * self.step + self.gap;
        let (row, column) =
            if self.is_transposed { (self.step, pitch) } else { (pitch, self.step) };
        let batch = if self.is_shared { 0 } else { lines * pitch };
        ([inner * batch, batch, row, column], (outer * inner * batch).max(lines * pitch))
    }
}

#[derive(Clone, Copy, Debug)]
struct Case {
    batches: [usize; 2],
    m: usize,
    n: usize,
    k: usize,
    /// Of `a`, `b` and `c`.
    orders: [Order; 3],
    is_fused: bool,
}

fn places(shape: [usize; 4], strides: [usize; 4]) -> impl Iterator<Item = usize> {
    (0..shape.iter().product()).map(move |mut index: usize| {
        (0..4).rev().fold(0, |place, axis| {
            let along = index % shape[axis];
            index /= shape[axis];
            place + along * strides[axis]
        })
    })
}

/// Random elements in order, and the same laid out among NaNs.
fn operand<T: Number>(rng: &mut Rng, shape: [usize; 4], order: Order) -> (Vec<f64>, Vec<T>) {
    let (strides, len) = order.lay_out(shape);
    let (values, mut laid) = (uniform::<T>(rng, len), poison::<T>(len));
    places(shape, strides).for_each(|place| laid[place] = values[place]);
    (places(shape, strides).map(|place| values[place].cast()).collect(), laid)
}

impl Case {
    fn any(rng: &mut Rng, [m, n, k]: [usize; 3]) -> Self {
        let mut orders = [(); 3].map(|()| Order::any(rng));
        orders[2].is_shared = false;
        let batches = rng.choice([[1, 1], [1, 1], [1, 2], [2, 3]]).unwrap();
        let [m, n, k] = [m, n, k].map(|most| size(rng, most));
        Self { batches, m, n, k, orders, is_fused: rng.bool() }
    }

    /// Gives what checks the product on a target, gaps included.
    fn checker<T: Factor>(self, rng: &mut Rng) -> impl Fn(&Rig) -> Result<(), Error> + use<T> {
        let Self { batches: [outer, inner], m, n, k, orders, is_fused } = self;
        let shapes = [[m, k], [k, n], [m, n]].map(|[rows, columns]| [outer, inner, rows, columns]);
        let strides = [0, 1, 2].map(|it| orders[it].lay_out(shapes[it]).0);
        let ((left, a), (right, b)) =
            (operand::<T>(rng, shapes[0], orders[0]), operand::<T>(rng, shapes[1], orders[1]));
        let bias = uniform::<T::Sum>(rng, m * n);
        let mut wanted = vec![f64::NAN; orders[2].lay_out(shapes[2]).1];
        for (index, place) in places(shapes[2], strides[2]).enumerate() {
            let (batch, row, column) = (index / (m * n), index / n, index % n);
            let terms = (0..k).map(|p| left[row * k + p] * right[(batch * k + p) * n + column]);
            let (sum, bias) = (terms.sum::<f64>(), bias[index % (m * n)].cast::<f64>());
            wanted[place] = if is_fused { (0.5 * sum + bias).max(0.0) } else { sum };
        }
        move |on| {
            if !on.is_gpu() {
                return Ok(());
            }
            let mut c = poison::<T::Sum>(wanted.len());
            let mut fused = Fused::new();
            if is_fused {
                fused = fused.scale(0.5f64.cast()).bias(bias.shaped([m, n])?);
                fused = fused.activation(Activation::Relu);
            }
            matmul_with(
                on,
                a.shaped([a.len()])?.strided(shapes[0], strides[0])?,
                b.shaped([b.len()])?.strided(shapes[1], strides[1])?,
                fused,
                c.shaped_mut([wanted.len()])?.strided(shapes[2], strides[2])?,
            )?;
            let epsilon = if size_of::<T>() == 8 { 1e-15 } else { 3e-7 };
            assert_close(&c, &wanted, epsilon, epsilon * (k + 1) as f64);
            Ok(())
        }
    }
}

/// Small, skinny and large products, the last with each order of each factor.
fn cases(rng: &mut Rng) -> Vec<Case> {
    let plain =
        |[m, n, k]: [usize; 3], orders| Case { batches: [1, 1], m, n, k, orders, is_fused: false };
    let mut cases = vec![Case { is_fused: true, ..plain([5, 9, 0], [ROWS; 3]) }];
    for most in [[70, 70, 40], [8, 90, 300], [90, 8, 300]] {
        cases.extend((0..8).map(|_| Case::any(rng, most)));
    }
    for (a, b) in [(ROWS, ROWS), (ROWS, COLUMNS), (COLUMNS, ROWS), (COLUMNS, COLUMNS)] {
        cases.push(plain([132, 136, 44], [a, b, ROWS]));
        cases.push(plain([1, 3, 1100], [a, b, ROWS]));
    }
    for [m, n, k] in [[64, 131, 17], [129, 67, 64], [68, 72, 35], [64, 64, 32]] {
        cases.push(Case { m, n, k, ..Case::any(rng, [0; 3]) });
    }
    cases
}

fn check_all<T: Factor>(sweep: &mut Sweep) {
    let mut rng = Rng::with_seed(size_of::<T>() as u64);
    for case in cases(&mut rng) {
        sweep.check(case, case.checker::<T>(&mut rng));
    }
}

#[test]
fn halves_of_any_shape_and_strides() {
    let mut sweep = Sweep::default();
    check_all::<f16>(&mut sweep);
    let has_matrices = kernlet::devices().iter().any(|device| device.properties().has_matrices);
    if has_matrices || cfg!(feature = "checker") {
        sweep.assert_covers("gpu_matmul");
    }
    if !has_matrices {
        crate::support::skip::say("matmul on cooperative matrices", "no device has them");
    }
}

#[test]
fn singles_of_any_shape_and_strides() {
    check_all::<f32>(&mut Sweep::default());
}

#[test]
fn doubles_of_any_shape_and_strides() {
    check_all::<f64>(&mut Sweep::default());
}

/// An infinity reaches its own row and column, and the zeros that pad a stage make no NaN of it.
fn keeps_an_infinity_in_place<T: Factor<Sum = f32>>() {
    for [m, n, k] in [[68, 72, 20], [68, 2, 21]] {
        let (mut a, mut b) = (vec![T::ONE; m * k], vec![T::ONE; k * n]);
        (a[k], b[k * n - 1]) = (f32::INFINITY.cast(), f32::INFINITY.cast());
        let sum = |i| if i / n == 1 || i % n == n - 1 { f64::INFINITY } else { k as f64 };
        let wanted: Vec<_> = (0..m * n).map(sum).collect();
        Sweep::default().check([m, n, k], |on| {
            let mut c = poison::<f32>(m * n);
            matmul(on, a.shaped([m, k])?, b.shaped([k, n])?, &mut c)?;
            assert_close(&c, &wanted, 0.0, 0.0);
            Ok(())
        });
    }
}

#[test]
fn an_infinity_stays_in_its_row_and_column() {
    keeps_an_infinity_in_place::<f16>();
    keeps_an_infinity_in_place::<f32>();
}

/// Factors of these sizes are read in fours, with no copy by `matmul`, wherever they start.
fn multiplies_views_from_odd_starts<T: Factor<Sum = f32>>() {
    let [m, n, k] = [64, 68, 20];
    let mut values = poison::<T>(4 + k * n);
    let element = |i: usize| (i % 7) as f64 - 3.0;
    (1..3 + k * n).for_each(|i| values[i] = element(i).cast());
    let sum =
        |i: usize| (0..k).map(|p| element(1 + i / n * k + p) * element(3 + p * n + i % n)).sum();
    let wanted: Vec<f64> = (0..m * n).map(sum).collect();
    Sweep::default().check((), |on| {
        let (x, mut c) = (on.device.upload(&values)?, poison::<f32>(m * n));
        let (a, b) = (x.slice(1..1 + m * k)?, x.slice(3..3 + k * n)?);
        matmul(on, a.shaped([m, k])?, b.shaped([k, n])?, &mut c)?;
        assert_close(&c, &wanted, 0.0, 0.0);
        Ok(())
    });
}

#[test]
fn a_view_may_start_at_any_element() {
    multiplies_views_from_odd_starts::<f16>();
    multiplies_views_from_odd_starts::<f32>();
}

#[test]
fn views_are_tuned_and_recorded() -> Result<(), Error> {
    kernlet::cache::set_enabled(false);
    // The rig has said so if there is no GPU.
    let device = &kernlet::gpu().unwrap_or_else(|_| kernlet::cpu());
    let [m, n, k] = [64, 65, 18];
    let values: Vec<f32> = (0..1 + k * n).map(|i| (i % 7) as f32 - 3.0).collect();
    let (x, mut c) = (device.upload(&values)?, device.zeros::<f32>(m * n)?);
    let (a, b) = (x.slice(..m * k)?, x.slice(1..)?);
    let (a, b) = (a.shaped([m, k])?, b.shaped([k, n])?);
    let sum = |i: usize| (0..k).map(|p| values[i / n * k + p] * values[1 + p * n + i % n]).sum();
    let wanted: Vec<f32> = (0..m * n).map(sum).collect();
    matmul(device, a, b, &mut c)?;
    assert_eq!(device.read(&c)?, wanted);
    let recording = device.record(|device| matmul(device, a, b, &mut c))?;
    device.fill(&mut c, 9.0)?;
    device.replay(&recording)?;
    assert_eq!(device.read(&c)?, wanted);
    Ok(())
}
