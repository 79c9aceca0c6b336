//! Sorting random words, beside rayon.

use crate::{Bench, Case};
use kernlet::ops::{self, SortOrder};
use kernlet_bench::contest::Time;
use kernlet_bench::{Outcome, data};
use rayon::slice::ParallelSliceMut;
use std::time::Instant;

pub const CASES: &[Case] = &[("sort", sort)];

const LEN: usize = 16 << 20;
const ROUNDS: usize = 5;

/// A contest would time sorting what is sorted already, so this refills the keys for each sample.
fn sort(name: &str, bench: &mut Bench) -> Outcome {
    let (device, unsorted) = (&bench.device, data::words(LEN, 1));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(bench.threads).build()?;
    let (mut buffer, mut slice) = (device.zeros::<u32>(LEN)?, vec![0; LEN]);
    let mut times = [("kernlet", "sort"), ("rayon", "par_sort_unstable")]
        .map(|(contender, it)| Time { contender, variant: it.into(), seconds: f64::INFINITY });
    let [ours, theirs] = &mut times;
    for _ in 0..ROUNDS {
        device.write(&mut buffer, &unsorted[..])?;
        device.sync()?;
        let start = Instant::now();
        ops::sort(device, SortOrder::Ascending, &mut buffer)?;
        device.sync()?;
        ours.seconds = ours.seconds.min(start.elapsed().as_secs_f64());

        slice.copy_from_slice(&unsorted);
        let start = Instant::now();
        pool.install(|| slice.par_sort_unstable());
        theirs.seconds = theirs.seconds.min(start.elapsed().as_secs_f64());

        if !slice.is_sorted() || device.read(&buffer)? != slice {
            return Err("the two sorts gave different results".into());
        }
    }
    bench.report.compare(name, "rayon", ours, theirs)?;
    if bench.variants {
        bench.report.variants(&times)?;
    }
    Ok(())
}
