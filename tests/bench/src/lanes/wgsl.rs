//! Imported shaders on the CPU device, beside the same files under wgpu on lavapipe.
//!
//! Both have the same threads, and their data, pipelines and bind groups ready. A time runs from
//! submitting the work to its end. The shaders and their host code are those of `tests/wgsl`, which
//! checks them against plain Rust. Here the two sides' results are compared.

#[path = "../../../wgsl/tests/shaders/programs.rs"]
mod programs;

use crate::contest::{Contest, Time, best};
use crate::report::Report;
use bytemuck::Pod;
use kernlet::Simd;
use kernlet_bench::Outcome;
use kernlet_wgsl_tests::{Target, data, exactly, raw, within};
use programs::*;

type Case = fn(&Targets) -> Result<Vec<Time>, String>;

/// What names all the cases.
const ALL: &str = "wgsl";

const CASES: [(&str, Case); 9] = [
    ("wgsl_particles", |targets| {
        let all = spray(1 << 18);
        targets.measure(|on| move_particles(on, &all), 0, same_particle)
    }),
    ("wgsl_boids", |targets| {
        let birds = flock(4096);
        let same = |a: &boids::Bird, b: &boids::Bird| {
            a.place.distance(b.place) < 1e-5 && a.heading.distance(b.heading) < 1e-5
        };
        targets.measure(|on| fly(on, &birds), 0, same)
    }),
    ("wgsl_life", |targets| {
        let cells: Vec<u32> = words(1024 * 1024).iter().map(|word| word >> 31).collect();
        targets.measure(|on| live(on, &cells, 1024), 0, exactly)
    }),
    ("wgsl_scan", |targets| {
        let items = words(1 << 20);
        targets.measure(|on| prefix_sums(on, &items), 0, exactly)
    }),
    ("wgsl_radix", |targets| {
        let keys = words(1 << 20);
        targets.measure(|on| radix_sort(on, &keys), 0, exactly)
    }),
    ("wgsl_bitonic", |targets| {
        let keys: Vec<f32> = std::iter::repeat_with(data::floats(1)).take(1 << 18).collect();
        targets.measure(|on| bitonic_sort(on, &keys), 0, exactly)
    }),
    // At an edge, rounding can decide what a ray hits.
    ("wgsl_raymarch", |targets| targets.measure(|on| render(on, 640, 360), 200, same_pixel)),
    ("wgsl_sha256", |targets| {
        let messages = words(20 << 16);
        targets.measure(|on| hash(on, &messages, 20), 0, exactly)
    }),
    ("wgsl_quantised", |targets| {
        let [a, b] = [1, 2].map(|seed| Quantised::random(512, 1024 / 4, seed));
        targets.measure(|on| multiply(on, &a, &b), 0, within(1e-6))
    }),
];

fn words(len: usize) -> Vec<u32> {
    data::words(1).take(len).collect()
}

/// Each contender, with lavapipe first.
struct Targets(Vec<(&'static str, String, Target)>);

impl Targets {
    /// Runs the program once on each, and allows so many `strays` among its results. Then times it.
    fn measure<T: Pod>(
        &self,
        prepare: impl Fn(&Target) -> Program<T>,
        strays: usize,
        same: impl Fn(&T, &T) -> bool,
    ) -> Result<Vec<Time>, String> {
        let mut contest = Contest::<u8>::new(Vec::new(), Vec::new(), |_, _| true);
        let mut theirs = None;
        for (contender, variant, target) in &self.0 {
            let program = prepare(target);
            let results = program.run(target);
            let wanted = theirs.get_or_insert_with(|| results.clone());
            let wrong = results.iter().zip(&*wanted).filter(|(a, b)| !same(a, b)).count();
            if wrong > strays {
                return Err(format!("{contender} and lavapipe differ in {wrong} elements"));
            }
            contest.peer(contender, variant, move |_| (program.work)());
        }
        contest.run()
    }
}

/// What may be named on the command line.
pub fn names() -> impl Iterator<Item = &'static str> {
    CASES.into_iter().map(|(name, _)| name).chain([ALL])
}

/// Runs the cases that are among the `names`, or all of them.
pub fn run(names: &[&str], variants: bool, report: &mut Report) -> Outcome {
    let is_wanted = |case| names.is_empty() || names.contains(&ALL) || names.contains(&case);
    let cases: Vec<_> = CASES.into_iter().filter(|&(case, _)| is_wanted(case)).collect();
    if cases.is_empty() {
        return Ok(());
    }
    let threads = std::env::var("LP_NUM_THREADS").ok().and_then(|text| text.parse().ok());
    let threads = threads.filter(|&n| n > 0).ok_or("LP_NUM_THREADS must be 1 or more")?;
    let lavapipe = match raw::Gpu::open(|adapter| adapter.name.starts_with("llvmpipe")) {
        Ok(gpu) => gpu,
        Err(reason) => return Ok(report.note(&format!("not measured: `lavapipe`: {reason}"))?),
    };
    let ours = |name, simd| {
        let device = kernlet::cpu_with(simd, threads);
        (name, device.to_string(), Target::Kernlet(device))
    };
    let peer = format!("{}, {threads} threads", lavapipe.describe());
    let mut targets = vec![("lavapipe", peer, Target::Wgpu(lavapipe.queue()))];
    targets.push(ours("kernlet", Simd::best()));
    // Lavapipe keeps to 256 bits even with AVX-512, so the same width gets a comparison too.
    targets.extend(Simd::Avx512.is_available().then(|| ours("avx2", Simd::Avx2)));
    let targets = Targets(targets);

    for (case, measure) in cases {
        let times = measure(&targets).map_err(|error| format!("{case}: {error}"))?;
        for peer in ["lavapipe", "avx2"] {
            if let (Some(ours), Some(theirs)) = (best(&times, "kernlet"), best(&times, peer)) {
                report.compare(case, peer, ours, theirs)?;
            }
        }
        if variants {
            report.variants(&times)?;
        }
    }
    Ok(())
}
