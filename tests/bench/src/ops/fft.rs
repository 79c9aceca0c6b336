//! Fourier transforms beside rustfft.

use crate::{Bench, Case};
use kernlet::ops::{self, FftPlan, Shaped};
use kernlet_bench::contest::{Contest, best};
use kernlet_bench::{Outcome, data};
use rayon::prelude::*;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;
use std::sync::Mutex;

pub const CASES: &[Case] = &[
    ("fft_1024_batched", |name, bench| transforms(name, bench, 1024, 1024)),
    ("fft_1000_batched", |name, bench| transforms(name, bench, 1000, 1024)),
    // rustfft has no way to share one transform between threads.
    ("fft_1m", |name, bench| transforms(name, bench, 1 << 20, 1)),
];

/// Complex transforms of `rows` rows of `len` points, from one array to another.
fn transforms(name: &str, bench: &mut Bench, len: usize, rows: usize) -> Outcome {
    let (device, floats) = (&bench.device, data::floats(2 * len * rows, 1));
    let x = floats.as_chunks::<2>().0;
    let mut wanted: Vec<_> = x.iter().map(|&[re, im]| Complex::new(re.into(), im.into())).collect();
    FftPlanner::<f64>::new().plan_fft_forward(len).process(&mut wanted);
    let wanted = wanted.iter().map(|it| [it.re as f32, it.im as f32]).collect();

    let (plan, peer) = (FftPlan::upload(device, len)?, FftPlanner::new().plan_fft_forward(len));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(bench.threads).build()?;
    let room = peer.get_immutable_scratch_len().max(peer.get_inplace_scratch_len());
    let scratch: Vec<_> =
        (0..bench.threads).map(|_| Mutex::new(vec![Complex::ZERO; room])).collect();

    let mut contest = Contest::new(vec![[f32::NAN; 2]; x.len()], wanted, agrees);
    contest.enter("kernlet", "", |y| ops::fft(device, &plan, x.shaped([rows, len])?, y));
    for copies in [false, true] {
        let (peer, pool, scratch) = (&peer, &pool, &scratch);
        let one = move |(x, y): (&[Complex<f32>], &mut [Complex<f32>])| {
            let scratch = &mut scratch[rayon::current_thread_index().unwrap_or(0)].lock().unwrap();
            if !copies {
                return peer.process_immutable_with_scratch(x, y, scratch);
            }
            for (x, y) in x.chunks(len).zip(y.chunks_mut(len)) {
                y.copy_from_slice(x);
                peer.process_with_scratch(y, scratch);
            }
        };
        contest.peer(
            "rustfft",
            if copies { "copied, in place" } else { "out of place" },
            move |y| {
                // SAFETY: a `Complex<f32>` is two floats, in this order.
                let (x, y) = unsafe { (x.align_to().1, y.align_to_mut().1) };
                let share = 16 * len;
                pool.install(|| x.par_chunks(share).zip(y.par_chunks_mut(share)).for_each(one));
            },
        );
    }
    let times = contest.run()?;
    let [ours, theirs] = ["kernlet", "rustfft"].map(|it| best(&times, it).ok_or("no time"));
    bench.report.compare(name, "rustfft", ours?, theirs?)?;
    if bench.variants {
        bench.report.variants(&times)?;
    }
    Ok(())
}

fn agrees(got: &[[f32; 2]], wanted: &[[f32; 2]]) -> bool {
    let (got, wanted) = (got.as_flattened(), wanted.as_flattened());
    let largest = wanted.iter().fold(0.0, |most, it| it.abs().max(most));
    got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() <= 2e-6 * largest)
}
