//! `sum` beside the probed bandwidth, and the row normalisations beside candle.

use crate::{Bench, Case};
use candle_core::Tensor;
use kernlet::ops::{self, Shaped, ShapedMut};
use kernlet::probe::{self, Probe};
use kernlet_bench::Outcome;
use kernlet_bench::contest::{Contest, best};
use kernlet_bench::data::{Aligned, floats};
use std::cell::Cell;
use std::time::Instant;

/// The shapes are rows and their length. The typical ones are MiniLM's on 8 sentences of 128
/// tokens: the scores of its 12 heads, and its hidden states.
pub const CASES: &[Case] = &[
    ("sum", sum),
    ("softmax", |name, bench| softmax(name, bench, [12_288, 128])),
    ("softmax_8", |name, bench| softmax(name, bench, [32_768, 8])),
    ("softmax_4096", |name, bench| softmax(name, bench, [256, 4096])),
    ("softmax_1m", |name, bench| softmax(name, bench, [1, 1 << 20])),
    ("layer_norm", |name, bench| layer_norm(name, bench, [1024, 384])),
    ("layer_norm_8", |name, bench| layer_norm(name, bench, [32_768, 8])),
    ("layer_norm_4096", |name, bench| layer_norm(name, bench, [256, 4096])),
    ("layer_norm_1m", |name, bench| layer_norm(name, bench, [1, 1 << 20])),
];

const EPSILON: f32 = 1e-5;

fn sum(name: &str, bench: &mut Bench) -> Outcome {
    const BYTES: u32 = 256 << 20;
    let device = &bench.device;
    let values: Vec<f32> = floats(BYTES as usize / 4, 1).iter().map(|it| it + 0.5).collect();
    let wanted: f64 = values.iter().copied().map(f64::from).sum();
    let x = device.upload(&values)?;
    drop(values);
    // The two take turns, because other work on the machine changes the bandwidth.
    let (mut ours, mut probed) = (f64::INFINITY, 0.0f64);
    for _ in 0..6 {
        probed = probed.max(probe::remeasure(device, Probe::Read(BYTES))?.per_second.into());
        for _ in 0..12 {
            let (mut got, start) = ([0.0], Instant::now());
            ops::sum(device, &x, &mut got)?;
            ours = ours.min(start.elapsed().as_secs_f64());
            if !(0.0..1e-6).contains(&(f64::from(got[0]) / wanted - 1.0).abs()) {
                return Err("kernlet gave a wrong sum".into());
            }
        }
    }
    let (costs, remark) = ([ours, f64::from(BYTES) / probed], format!("{:.1} GB/s", probed / 1e9));
    Ok(bench.report.row(name, "bandwidth", costs.map(|it| it * 1e6), "us", &remark)?)
}

fn softmax(name: &str, bench: &mut Bench, shape @ [count, len]: [usize; 2]) -> Outcome {
    let noise = floats(count * len, 2);
    let x = Aligned::from_fn(noise.len(), |i| 8.0 * noise[i]);
    let wanted = x.chunks(len).flat_map(|row| {
        let sum: f64 = row.iter().map(|&it| f64::from(it).exp()).sum();
        row.iter().map(move |&it| (f64::from(it).exp() / sum) as f32)
    });
    let (device, theirs) = (bench.device.clone(), candle_tensor(&x, &shape)?);
    beside_candle(
        name,
        bench,
        wanted.collect(),
        |out| ops::softmax(&device, x.shaped(shape)?, out.shaped_mut(shape)?),
        || candle_nn::ops::softmax_last_dim(&theirs),
    )
}

fn layer_norm(name: &str, bench: &mut Bench, shape @ [count, len]: [usize; 2]) -> Outcome {
    let (x, gain, bias) = (floats(count * len, 3), floats(len, 4), floats(len, 5));
    let (gain, bias) = (&gain[..], &bias[..]);
    let wanted = x.chunks(len).flat_map(|row| {
        let row = row.iter().copied().map(f64::from);
        let mean = row.clone().sum::<f64>() / len as f64;
        let variance = row.clone().map(|it| (it - mean).powi(2)).sum::<f64>() / len as f64;
        let normal =
            row.map(move |it| ((it - mean) / (variance + f64::from(EPSILON)).sqrt()) as f32);
        normal.enumerate().map(|(i, it)| it * gain[i] + bias[i])
    });
    let (device, theirs) = (bench.device.clone(), candle_tensor(&x, &shape)?);
    let weights = [candle_tensor(gain, &[len])?, candle_tensor(bias, &[len])?];
    beside_candle(
        name,
        bench,
        wanted.collect(),
        |out| ops::layer_norm(&device, x.shaped(shape)?, gain, bias, EPSILON, out),
        || candle_nn::ops::layer_norm(&theirs, &weights[0], &weights[1], EPSILON),
    )
}

fn candle_tensor(elements: &[f32], shape: &[usize]) -> candle_core::Result<Tensor> {
    Tensor::from_slice(elements, shape, &candle_core::Device::Cpu)
}

fn beside_candle(
    name: &str,
    bench: &mut Bench,
    wanted: Vec<f32>,
    ours: impl Fn(&mut [f32]) -> Result<(), kernlet::Error>,
    theirs: impl Fn() -> candle_core::Result<Tensor> + Sync,
) -> Outcome {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(bench.threads).build()?;
    // Candle's sums of a million terms are this far out.
    let agrees = |got: &[f32], wanted: &[f32]| {
        let most = wanted.iter().fold(0.0, |most, it| it.abs().max(most));
        got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() <= 2e-3 * most)
    };
    let is_checked = Cell::new(false);
    let mut contest = Contest::new(vec![f32::NAN; wanted.len()], wanted, agrees);
    contest.enter("kernlet", "", ours);
    // Its result is a tensor of its own, which is copied out only for the check.
    contest.peer("candle", "", |out| {
        let result = pool.install(&theirs).and_then(|it| it.flatten_all());
        let result = result.expect("candle takes these shapes");
        if !is_checked.replace(true) {
            out.copy_from_slice(&result.to_vec1().expect("it is one run of f32"));
        }
    });
    let times = contest.run()?;
    let [ours, theirs] = ["kernlet", "candle"].map(|it| best(&times, it).expect("it took part"));
    Ok(bench.report.compare(name, "candle", ours, theirs)?)
}
