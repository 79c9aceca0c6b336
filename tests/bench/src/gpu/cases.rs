//! Kernlet's side of each case. `peer.py` has the same work, timed in the same way.

use kernlet::lang::{Number, f16};
use kernlet::ops::{self, Factor, Shaped};
use kernlet::{Device, Error};
use kernlet_bench::Outcome;
use kernlet_bench::data::floats;
use std::time::Instant;

/// Work is repeated until a sample takes about this long, beside which waiting for it is short.
const SAMPLE_SECONDS: f64 = 0.05;
const SAMPLES: usize = 10;

pub struct Case {
    pub name: &'static str,
    /// The sizes that are timed, and those that a software GPU proves.
    pub shape: &'static [usize],
    pub small: &'static [usize],
    pub run: fn(&mut Run<'_>, &[usize]) -> Outcome,
    /// The speed for a shape and a time in seconds.
    pub rate: fn(&[usize], f64) -> String,
}

pub const CASES: [Case; 5] = [
    Case { name: "saxpy", shape: &[1 << 26], small: &[1 << 18], run: saxpy, rate: bytes::<12> },
    Case { name: "sum", shape: &[1 << 26], small: &[1 << 18], run: sum, rate: bytes::<4> },
    Case {
        name: "softmax",
        shape: &[1 << 14, 4096],
        small: &[64, 4096],
        run: softmax,
        rate: bytes::<8>,
    },
    product::<f32>("matmul_f32_4096"),
    product::<f16>("matmul_f16_4096"),
];

/// The small shape has enough tiles to take the same kernels as the large one.
const fn product<T: Factor<Sum = f32>>(name: &'static str) -> Case {
    Case { name, shape: &[4096; 3], small: &[896, 896, 96], run: matmul::<T>, rate: operations }
}

fn bytes<const EACH: usize>(shape: &[usize], seconds: f64) -> String {
    format!("{:.0} GB/s", (EACH * shape.iter().product::<usize>()) as f64 / seconds / 1e9)
}

fn operations(shape: &[usize], seconds: f64) -> String {
    format!("{:.1} TFLOP/s", 2.0 * shape.iter().product::<usize>() as f64 / seconds / 1e12)
}

pub struct Run<'a> {
    pub device: &'a Device,
    pub is_timed: bool,
    /// The best time, once there is one.
    pub seconds: Option<f64>,
}

impl Run<'_> {
    /// Does the work, which tunes it. Then times it, if it is to be timed.
    fn time(&mut self, mut work: impl FnMut() -> Result<(), Error>) -> Result<(), Error> {
        let mut sample = |repeats: usize| {
            let start = Instant::now();
            (0..repeats).try_for_each(|_| work())?;
            self.device.sync().map(|()| start.elapsed().as_secs_f64() / repeats as f64)
        };
        let mut best = sample(1)?;
        for _ in 0..if self.is_timed { SAMPLES } else { 0 } {
            best = best.min(sample((SAMPLE_SECONDS / best).ceil() as usize)?);
        }
        self.seconds = self.is_timed.then_some(best);
        Ok(())
    }
}

/// Fails unless the two are within `error` of each other. A NaN is within nothing.
fn agree(what: impl Fn() -> String, got: f64, wanted: f64, error: f64) -> Outcome {
    let is_close = (got - wanted).abs() <= error;
    if is_close { Ok(()) } else { Err(format!("{} is {got}, not {wanted}", what()).into()) }
}

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 256)]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] += a * x[i];
        }
    }
}

fn saxpy(run: &mut Run<'_>, shape: &[usize]) -> Outcome {
    let (device, len) = (run.device, shape[0]);
    let (given, before) = (floats(len, 1), floats(len, 2));
    let (x, mut y) = (device.upload(&given[..])?, device.upload(&before[..])?);
    run.time(|| kernels::saxpy(0.5, &x, &mut y).launch(device, len))?;
    // Each launch adds to the last, so the one that is checked starts afresh.
    device.write(&mut y, &before[..])?;
    kernels::saxpy(0.5, &x, &mut y).launch(device, len)?;
    device.read(&y)?.into_iter().enumerate().try_for_each(|(i, got)| {
        agree(|| format!("y[{i}]"), got.into(), (before[i] + 0.5 * given[i]).into(), 1e-6)
    })
}

fn sum(run: &mut Run<'_>, shape: &[usize]) -> Outcome {
    let device = run.device;
    let given: Vec<f32> = floats(shape[0], 3).iter().map(|value| value + 0.5).collect();
    let (x, mut total) = (device.upload(&given)?, device.zeros::<f32>(1)?);
    run.time(|| ops::sum(device, &x, &mut total))?;
    let wanted: f64 = given.iter().map(|&value| f64::from(value)).sum();
    agree(|| "the sum".into(), device.read(&total)?[0].into(), wanted, 1e-6 * wanted)
}

fn softmax(run: &mut Run<'_>, shape: &[usize]) -> Outcome {
    let (device, len) = (run.device, shape[1]);
    let given: Vec<f32> = floats(shape[0] * len, 4).iter().map(|value| 8.0 * value).collect();
    let (x, mut y) = (device.upload(&given)?, device.zeros::<f32>(given.len())?);
    run.time(|| ops::softmax(device, x.shaped(shape)?, &mut y))?;
    for (row, (given, got)) in given.chunks(len).zip(device.read(&y)?.chunks(len)).enumerate() {
        let powers: Vec<f64> = given.iter().map(|&value| f64::from(value).exp()).collect();
        let total: f64 = powers.iter().sum();
        for (&got, power) in got.iter().zip(powers) {
            agree(
                || format!("part of row {row}"),
                got.into(),
                power / total,
                1e-5 * power / total,
            )?;
        }
    }
    Ok(())
}

fn matmul<T: Factor<Sum = f32>>(run: &mut Run<'_>, shape: &[usize]) -> Outcome {
    let (device, m, n, k) = (run.device, shape[0], shape[1], shape[2]);
    let factor = |len, seed| floats(len, seed).iter().map(|&it| it.cast::<T>()).collect::<Vec<_>>();
    let (left, right) = (factor(m * k, 5), factor(k * n, 6));
    let (a, b, mut c) = (device.upload(&left)?, device.upload(&right)?, device.zeros(m * n)?);
    run.time(|| ops::matmul(device, a.shaped([m, k])?, b.shaped([k, n])?, &mut c))?;

    // One result in each row is worked out in full. All are checked by multiplying by a vector.
    let (got, weights): (Vec<f32>, _) = (device.read(&c)?, floats(n, 7));
    let weighted: Vec<f64> = right.chunks(n).map(|row| dot(row, &*weights)).collect();
    let error = 1e-6 * k as f64;
    for (i, (row, got)) in left.chunks(k).zip(got.chunks(n)).enumerate() {
        let j = i * 37 % n;
        let wanted = dot(row, right[j..].iter().step_by(n));
        agree(|| format!("c[{i}][{j}]"), got[j].into(), wanted, error)?;
        let (got, wanted) = (dot(got, &*weights), dot(row, &weighted));
        agree(|| format!("the weighted sum of row {i}"), got, wanted, error * (n as f64).sqrt())?;
    }
    Ok(())
}

fn dot<'a, A: Number, B: Number>(a: &[A], b: impl IntoIterator<Item = &'a B>) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.cast::<f64>() * b.cast::<f64>()).sum()
}
