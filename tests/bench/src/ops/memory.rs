//! Operations that do little but move memory, beside the bandwidth that the probes find.

use crate::{Bench, Case};
use kernlet::ops;
use kernlet::probe::{self, LARGEST, Probe};
use kernlet_bench::Outcome;
use kernlet_bench::contest::Time;
use kernlet_bench::data::floats;
use std::time::Instant;

pub const CASES: &[Case] = &[("add", add)];

/// How often the operation and the probes take turns. Each keeps its best.
const TURNS: usize = 4;
const SAMPLES: usize = 5;

/// Each of the three arrays has 256 MiB, and each counts once. The peer is the roofline's
/// bandwidth: the better of the probes for reading and for copying.
fn add(case: &str, bench: &mut Bench) -> Outcome {
    let (device, len) = (&bench.device, LARGEST as usize / size_of::<f32>());
    let (a, b) = (floats(len, 1), floats(len, 2));
    let (left, right, mut y) = (device.upload(&a)?, device.upload(&b)?, device.zeros::<f32>(len)?);
    let bytes = 3.0 * f64::from(LARGEST);
    let time = |contender, variant: &str| Time {
        contender,
        variant: variant.into(),
        seconds: f64::INFINITY,
    };
    let mut times = [time("kernlet", "add"), time("probe", "read"), time("probe", "copy")];
    let [ours, probes @ ..] = &mut times;
    for _ in 0..TURNS {
        for _ in 0..SAMPLES {
            let start = Instant::now();
            ops::add(device, &left, &right, &mut y)?;
            device.sync()?;
            ours.seconds = ours.seconds.min(start.elapsed().as_secs_f64());
        }
        for (time, probe) in probes.iter_mut().zip([Probe::Read(LARGEST), Probe::Copy(LARGEST)]) {
            let rate = f64::from(probe::remeasure(device, probe)?.per_second);
            time.seconds = time.seconds.min(bytes / rate);
        }
    }
    if !device.read(&y)?.into_iter().eq(a.iter().zip(b.iter()).map(|(a, b)| a + b)) {
        return Err("`add` gave a wrong result".into());
    }
    let [ours, read, copy] = &times;
    let faster = if read.seconds < copy.seconds { read } else { copy };
    bench.report.compare(case, "probe", ours, faster)?;
    if bench.variants {
        bench.report.variants(&times)?;
    }
    Ok(())
}
