//! The CPU's probes beside a hand-written FMA loop and `memcpy`, and how long probing takes.

mod fma;

use crate::contest::Time;
use crate::data::Aligned;
use crate::report::Report;
use kernlet::probe::{self, LARGEST, Probe};
use kernlet::{Device, Element, Simd};
use std::error::Error;
use std::hint::black_box;
use std::sync::Barrier;
use std::time::Instant;

/// How often a probe and its peer take turns. Each keeps its best.
const TURNS: usize = 5;
/// The samples in a peer's turn, which are about as many as a probe takes.
const SAMPLES: usize = 12;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub fn run(mut report: Report) -> Outcome {
    let all = kernlet::cpu();
    report.note(&format!("{all}; times are for a billion operations or bytes"))?;
    let counts = [1, all.properties().threads.unwrap_or(1)];
    for &threads in &counts[..counts[1].min(2)] {
        for simd in Simd::available().filter(|&simd| simd != Simd::Scalar) {
            let device = kernlet::cpu_with(simd, threads);
            let case = format!("{}_x{threads}", simd.name().to_lowercase().replace('-', ""));
            let peer = || rate(threads, &|| Box::new(move || fma::run(simd)));
            compare(&mut report, &case, "fma", &device, Probe::Arithmetic(Element::F32), &peer)?;
        }
        let device = kernlet::cpu_with(Simd::best(), threads);
        for (name, bytes) in
            [("16K", 16 << 10), ("512K", 512 << 10), ("8M", 8 << 20), ("256M", LARGEST)]
        {
            let peer = || rate(threads, &|| memcpy(bytes as usize / threads / 2));
            let case = format!("copy_{name}_x{threads}");
            compare(&mut report, &case, "memcpy", &device, Probe::Copy(bytes), &peer)?;
        }
    }

    let start = Instant::now();
    let mut probes = Vec::new();
    for (probe, figure) in probe::sweep(&all).afresh().filter(|it| it.0 != Probe::Matrix) {
        probes.push(figure.map(|_| probe)?);
    }
    let variant = format!("{} figures", probes.len());
    budget(&mut report, "sweep", start.elapsed().as_secs_f64(), 5.0, variant)?;
    let mut slowest = (0.0, Probe::Launch);
    for probe in probes {
        let start = Instant::now();
        probe::remeasure(&all, probe)?;
        let seconds = start.elapsed().as_secs_f64();
        slowest = if seconds > slowest.0 { (seconds, probe) } else { slowest };
    }
    budget(&mut report, "one_figure", slowest.0, 0.3, format!("slowest: {:?}", slowest.1))
}

fn compare(
    report: &mut Report,
    case: &str,
    name: &'static str,
    device: &Device,
    probe: Probe,
    peer: &dyn Fn() -> f64,
) -> Outcome {
    let (mut ours, mut theirs) = (0f64, 0f64);
    for _ in 0..TURNS {
        ours = ours.max(probe::remeasure(device, probe)?.per_second.into());
        theirs = theirs.max(peer());
    }
    let time = |rate| Time { contender: name, variant: String::new(), seconds: 1e9 / rate };
    Ok(report.compare(case, name, &time(ours), &time(theirs))?)
}

fn budget(report: &mut Report, case: &str, seconds: f64, limit: f64, variant: String) -> Outcome {
    let time = |seconds| Time { contender: "budget", variant: variant.clone(), seconds };
    Ok(report.compare(case, "budget", &time(seconds), &time(limit))?)
}

/// Takes a millisecond or more, checks its result, and gives its operations or bytes.
type Work = Box<dyn FnMut() -> f64>;

/// The most that so many threads do in a second, from the first start to the last finish.
fn rate(threads: usize, make: &(dyn Fn() -> Work + Sync)) -> f64 {
    let barrier = Barrier::new(threads);
    let sample = || {
        let mut work = make();
        [(); SAMPLES].map(|()| {
            barrier.wait();
            (Instant::now(), work(), Instant::now())
        })
    };
    let logs: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(sample)).collect();
        workers.into_iter().map(|worker| worker.join().expect("a peer's result is right")).collect()
    });
    let rates = (0..SAMPLES).filter_map(|n| {
        let (start, end) =
            (logs.iter().map(|it| it[n].0).min()?, logs.iter().map(|it| it[n].2).max()?);
        Some(logs.iter().map(|it| it[n].1).sum::<f64>() / (end - start).as_secs_f64())
    });
    rates.fold(0.0, f64::max)
}

/// Copies so many bytes again and again, and counts them as read and as written.
fn memcpy(bytes: usize) -> Work {
    let (mut from, mut to) =
        (Aligned::from_fn(bytes, |i| i as u8), Aligned::from_fn(bytes, |_| 1u8));
    // A small working set is in a cache, and needs more passes to take as long.
    let passes = (if bytes < 1 << 20 { 128 << 20 } else { 32 << 20 } / bytes).max(1);
    Box::new(move || {
        from[bytes - 1] = from[bytes - 1].wrapping_add(1);
        for _ in 0..passes {
            black_box(&mut to[..]).copy_from_slice(black_box(&from[..]));
        }
        assert_eq!(to[bytes - 1], from[bytes - 1]);
        (2 * bytes * passes) as f64
    })
}
