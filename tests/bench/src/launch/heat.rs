//! The `heat` example: launches of a few microseconds, each of which needs all of the one before.

use super::plate::{self, SIDE, STEPS};
use super::{Failure, Findings, barrier};
use crate::contest::{Contest, best};
use kernlet::{Device, Simd};

/// One step on two threads, and on all of them if there are more, beside one step on one.
pub fn measure(all: &Device, findings: &mut Findings<'_>) -> Result<(), Failure> {
    let cores = all.properties().threads.unwrap_or(1);
    if cores < 2 {
        return findings.not_measured("this process has only one core");
    }
    let with = |threads| kernlet::cpu_with(Simd::best(), threads);
    let mut devices = vec![("one_thread", with(1)), ("kernlet", with(2))];
    devices.extend((cores > 2).then(|| ("all_threads", all.clone())));

    let before = plate::start(SIDE);
    let after = plate::plainly(&before, STEPS);
    let mut contest = Contest::new(before, after, <[f32]>::eq);
    for (name, device) in devices {
        contest.enter(name, device.clone(), move |cells| plate::on_device(&device, cells, STEPS));
    }
    contest.peer("barrier", "2 threads", |cells| barrier::on_two_threads(cells, STEPS));
    let times = contest.run()?;
    findings.compare(times.clone(), STEPS as u32, &["one_thread", "barrier"])?;
    if let [Some(all), Some(one)] = ["all_threads", "one_thread"].map(|name| best(&times, name)) {
        let costs = [all, one].map(|time| time.seconds * 1e6 / STEPS as f64);
        findings.report.row("heat_all_cores", "one_thread", costs, "us", &one.variant)?;
    }
    Ok(())
}
