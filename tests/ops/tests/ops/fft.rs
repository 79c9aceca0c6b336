//! Fourier transforms, beside their definition in `f64`.

use crate::support::{Rng, Sweep, assert_close, poison, uniform};
use kernlet::ops::{self, FftPlan, Here, RealFftPlan, Shaped, ShapedMut, Target, Tensor, Twiddle};
use kernlet::{Error, Input};
use std::f64::consts::TAU;

type Complex = [f64; 2];

/// Bin `k` of the transform of `x`, with `sign` in the exponent.
fn bin(x: &[Complex], k: usize, sign: f64) -> Complex {
    x.iter().enumerate().fold([0.0; 2], |[re, im], (j, [a, b])| {
        let (sin, cos) = (sign * TAU * (j * k % x.len()) as f64 / x.len() as f64).sin_cos();
        [re + a * cos - b * sin, im + a * sin + b * cos]
    })
}

/// The whole transform. It splits off small factors, or long ones would take minutes.
fn dft(x: &[Complex], sign: f64) -> Vec<Complex> {
    let n = x.len();
    let Some(factor) = [5, 3, 2].into_iter().find(|it| n.is_multiple_of(*it) && n > 30) else {
        return (0..n).map(|k| bin(x, k, sign)).collect();
    };
    let every = |first| x.iter().copied().skip(first).step_by(factor).collect::<Vec<_>>();
    let parts: Vec<_> = (0..factor).map(|first| dft(&every(first), sign)).collect();
    let term = |k: usize, j: usize| {
        let [a, b] = parts[j][k % (n / factor)];
        let (sin, cos) = (sign * TAU * (j * k) as f64 / n as f64).sin_cos();
        [a * cos - b * sin, a * sin + b * cos]
    };
    let sum = |k| (0..factor).map(|j| term(k, j)).fold([0.0; 2], |s, t| [s[0] + t[0], s[1] + t[1]]);
    (0..n).map(sum).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Fft,
    Ifft,
    Rfft,
    Irfft,
}

const KINDS: [Kind; 4] = [Kind::Fft, Kind::Ifft, Kind::Rfft, Kind::Irfft];

/// Random rows, and their transforms, as floats.
struct Case {
    kind: Kind,
    n: usize,
    rows: usize,
    x: Vec<f32>,
    wanted: Vec<f64>,
}

impl Case {
    fn new(rng: &mut Rng, kind: Kind, n: usize, rows: usize) -> Self {
        let floats = [2 * n, 2 * n, n, n / 2 * 2 + 2][kind as usize];
        let x = uniform::<f32>(rng, rows * floats);
        let transform = |row: &[f32]| -> Vec<f64> {
            let row: Vec<f64> = row.iter().map(|&it| it.into()).collect();
            let points = row.as_chunks::<2>().0;
            let scaled = |it: f64| it / n as f64;
            match kind {
                Kind::Fft => dft(points, -1.0).into_flattened(),
                Kind::Ifft => dft(points, 1.0).into_iter().flatten().map(scaled).collect(),
                Kind::Rfft => {
                    let points: Vec<_> = row.iter().map(|&it| [it, 0.0]).collect();
                    dft(&points, -1.0)[..=n / 2].concat()
                }
                Kind::Irfft => {
                    let mirrored = (1..n - n / 2).rev().map(|k| [points[k][0], -points[k][1]]);
                    let whole: Vec<_> = points.iter().copied().chain(mirrored).collect();
                    dft(&whole, 1.0).into_iter().map(|[re, _]| scaled(re)).collect()
                }
            }
        };
        Self { kind, n, rows, wanted: x.chunks(floats).flat_map(transform).collect(), x }
    }

    fn check(&self, on: &impl Target) -> Result<(), Error> {
        let (&Self { kind, n, rows, .. }, x) = (self, &self.x[..]);
        let (mut room, mut y) = (vec![Twiddle::EMPTY; n], poison::<f32>(self.wanted.len()));
        bytemuck::cast_slice_mut::<Twiddle, u8>(&mut room).fill(0xff);
        let points = |len| x.as_chunks::<2>().0.shaped([rows, len]);
        let out = y.as_chunks_mut::<2>().0;
        match kind {
            Kind::Fft => ops::fft(on, &FftPlan::within(&mut room)?, points(n)?, out),
            Kind::Ifft => ops::ifft(on, &FftPlan::within(&mut room)?, points(n)?, out),
            Kind::Rfft => ops::rfft(on, &FftPlan::within(&mut room)?, x.shaped([rows, n])?, out),
            Kind::Irfft => ops::irfft(on, &FftPlan::within(&mut room)?, points(n / 2 + 1)?, &mut y),
        }?;
        self.assert_matches(&y);
        Ok(())
    }

    /// The error's root mean square must be within the bound that the manual gives.
    fn assert_matches(&self, y: &[f32]) {
        let (count, squares) = (y.len().max(1) as f64, self.wanted.iter().map(|it| it * it));
        // A lone sum can cancel to nearly nothing.
        let size = (squares.sum::<f64>() / count).sqrt().max(if self.n < 8 { 0.5 } else { 0.0 });
        assert_close(y, &self.wanted, 0.0, 2e-6 * size);
        let errors = y.iter().zip(&self.wanted).map(|(&got, want)| (f64::from(got) - want).powi(2));
        let error = (errors.sum::<f64>() / count).sqrt();
        assert!(error <= 3e-7 * size, "the relative error is {}", error / size);
    }
}

fn lengths(most: usize) -> Vec<usize> {
    let is_smooth = |n: &usize| (30u128.pow(20)).is_multiple_of(*n as u128);
    (1..=most).filter(is_smooth).collect()
}

fn sweep(rng: &mut Rng, kind: Kind, n: usize, rows: usize) {
    let case = Case::new(rng, kind, n, rows);
    Sweep::default().check((kind, n, rows), |on| case.check(on));
}

#[test]
fn the_reference_is_the_definition() {
    let x: Vec<Complex> = uniform(&mut Rng::with_seed(1), 720).as_chunks().0.to_vec();
    let plain: Vec<_> = (0..x.len()).flat_map(|k| bin(&x, k, -1.0)).collect();
    assert_close(dft(&x, -1.0).as_flattened(), &plain, 0.0, 1e-11);
}

#[test]
fn short_transforms_match_the_reference() {
    let mut rng = Rng::with_seed(2);
    for (nth, n) in lengths(130).into_iter().enumerate() {
        for kind in KINDS.into_iter().filter(|&kind| n <= 6 || kind as usize == nth % 4) {
            let rows = rng.usize(1..4);
            sweep(&mut rng, kind, n, rows);
        }
    }
}

#[test]
fn longer_transforms_match_the_reference() {
    let mut rng = Rng::with_seed(3);
    for (kind, n) in KINDS.into_iter().cycle().zip([1024, 256, 512, 400, 1215, 2048, 375, 2400]) {
        sweep(&mut rng, kind, n, if n <= 512 { 2 } else { 1 });
    }
}

#[test]
fn any_number_of_rows_works() {
    let mut rng = Rng::with_seed(4);
    for (n, rows) in [(16, 0), (15, 0), (2, 261), (16, 35), (72, 5)] {
        KINDS.into_iter().for_each(|kind| sweep(&mut rng, kind, n, rows));
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn every_length_and_large_ones_match_the_reference() {
    let mut rng = Rng::with_seed(5);
    for n in lengths(5000) {
        KINDS.into_iter().for_each(|kind| sweep(&mut rng, kind, n, 2));
    }
    for (kind, n) in KINDS.into_iter().zip([1 << 20, 303_750, 2_000_000, 177_147]) {
        let case = Case::new(&mut rng, kind, n, 1);
        kernlet::devices().iter().for_each(|device| case.check(device).unwrap());
    }
}

#[test]
fn buffers_and_views_go_there_and_back() -> Result<(), Error> {
    let case = Case::new(&mut Rng::with_seed(6), Kind::Rfft, 120, 6);
    for device in kernlet::devices() {
        let plan = RealFftPlan::upload(&device, 120)?;
        let x = device.upload(&[&[9.0; 3], &case.x[..]].concat())?;
        let (mut bins, mut back) = (device.zeros::<[f32; 2]>(6 * 61)?, device.zeros(721)?);
        let samples = Tensor::from(&x).narrowed(0, 3..723)?.reshaped([2, 3, 120])?;
        ops::rfft(&device, &plan, samples, bins.shaped_mut([2, 3, 61])?)?;
        let after_one = back.shaped_mut([721])?.narrowed(0, 1..721)?;
        ops::irfft(&device, &plan, bins.shaped([6, 61])?, after_one)?;
        case.assert_matches(device.read(&bins)?.as_flattened());
        let wanted: Vec<f64> = [0.0].iter().chain(&case.x).map(|&it| it.into()).collect();
        assert_close(&device.read(&back)?, &wanted, 0.0, 1e-6);
    }
    Ok(())
}

#[test]
fn every_target_can_record_a_real_inverse() {
    let case = Case::new(&mut Rng::with_seed(9), Kind::Irfft, 12, 2);
    Sweep::default().check((), |on| {
        let (plan, mut y) = (RealFftPlan::upload(&on.device, 12)?, on.device.zeros::<f32>(24)?);
        let bins = on.device.upload(case.x.as_chunks::<2>().0)?;
        on.replayed(|on| ops::irfft(on, &plan, bins.shaped([2, 7])?, &mut y))?;
        case.assert_matches(&on.device.read(&y)?);
        Ok(())
    });
}

#[test]
fn a_static_plan_needs_no_other_memory() -> Result<(), Error> {
    static PLAN: RealFftPlan<[Twiddle; 240]> = RealFftPlan::new();
    let case = Case::new(&mut Rng::with_seed(7), Kind::Rfft, PLAN.len(), 1);
    let mut bins = [[f32::NAN; 2]; 121];
    ops::rfft(&Here::with_scratch(&mut [0u8; 0]), &PLAN, &case.x, &mut bins)?;
    case.assert_matches(bins.as_flattened());
    KINDS
        .into_iter()
        .try_for_each(|kind| Case::new(&mut Rng::with_seed(8), kind, 45, 2).check(&Here::new()))
}

#[test]
fn what_is_not_finite_stays_in_its_row() {
    let plan = RealFftPlan::<[Twiddle; 160]>::new();
    let mut x = [1.0; 3 * 160];
    x[167] = f32::NAN;
    Sweep::default().check((), |on| {
        let mut y = [[0.0; 2]; 3 * 81];
        ops::rfft(on, &plan, x.shaped([3, 160])?, &mut y)?;
        for (nth, bin) in y.iter().enumerate() {
            assert_eq!(bin.iter().any(|it| it.is_nan()), nth / 81 == 1, "bin {nth}");
        }
        // The parts that an inverse ignores may be anything.
        let (mut bins, mut back) = ([[0.0; 2]; 81], [0.0; 160]);
        (bins[0], bins[80]) = ([160.0, f32::NAN], [0.0, f32::INFINITY]);
        ops::irfft(on, &plan, &bins, &mut back)
            .map(|()| assert_close(&back, &[1.0; 160], 1e-6, 0.0))
    });
}

#[test]
fn the_next_length_is_the_least_that_works() {
    let all = lengths(2048);
    (0..=2048)
        .for_each(|n| assert_eq!(ops::next_fft_len(n), all.iter().copied().find(|&it| it >= n)));
    assert_eq!([1 << 28, (1 << 28) + 1].map(ops::next_fft_len), [Some(1 << 28), None]);
}

#[test]
fn mistakes_are_errors() -> Result<(), Error> {
    for len in [0, 7, 1023, 1 << 29] {
        let error = RealFftPlan::upload(&kernlet::cpu(), len).unwrap_err().to_string();
        let rule = "fft: the length must be a product of 2, 3 and 5, from 1 to 2^28";
        assert_eq!(error, format!("{rule}, but it is {len}"));
    }
    fn refusal(plan: &RealFftPlan<impl Input<Twiddle>>, x: Tensor<'_, f32>, bins: usize) -> String {
        let on = Here::with_scratch(&mut [0u8; 0]);
        ops::rfft(&on, plan, x, &mut vec![[0.0; 2]; bins]).unwrap_err().to_string()
    }
    let (plan, x) = (RealFftPlan::<[Twiddle; 4]>::new(), [0.0; 12]);
    assert_eq!(
        refusal(&plan, x.shaped([4, 3])?, 9),
        "fft: the last axis of `x` must suit the plan, but the shapes are [4, 3] and [4]"
    );
    assert_eq!(
        refusal(&plan, x.shaped([3, 4])?, 12),
        "fft: `y` must have the shape of the transform, but the shapes are [12] and [3, 3]"
    );
    assert!(refusal(&plan, x.shaped([4, 3])?.transposed(), 9).contains("`x` must be in order"));
    let odd = RealFftPlan::<[Twiddle; 3]>::new();
    assert!(refusal(&odd, x.shaped([4, 3])?, 8).contains("memory"));
    Ok(())
}
