//! What must not grow: memory with the number of launches, and their cost with that of buffers.

use super::tiny::{self, GROUP, LAUNCHES, STEP, add};
use super::{Failure, Findings};
use crate::contest::Time;
use kernlet::{Buffer, Device, Error};

/// The most resident memory during a million launches, beside the most during the 50,000 before.
/// Nothing waits for them, so it is up to the device to hold its producer back.
pub fn memory(device: &Device, findings: &mut Findings<'_>) -> Result<(), Failure> {
    if resident_megabytes().is_none() {
        return findings.not_measured("this system has no /proc/self/status");
    }
    let (mut counts, grid) = (device.zeros::<u32>(GROUP)?, device.upload(&[GROUP as u32])?);
    let mut most_during = |thousands| {
        (0..thousands).try_fold(0.0, |most: f64, _| {
            // A CPU queues an indirect launch, and those behind it, however short they are.
            add(STEP, &mut counts).launch_indirect(device, &grid)?;
            (1..1000).try_for_each(|_| add(STEP, &mut counts).launch(device, GROUP))?;
            Ok::<_, Failure>(most.max(resident_megabytes().ok_or("the status has gone")?))
        })
    };
    let (early, late) = (most_during(50)?, most_during(1000)?);
    if device.read(&counts)? != [STEP * 1_050_000; GROUP] {
        return Err("the launches gave a wrong result".into());
    }
    Ok(findings.report.row(findings.case, "early", [late, early], "MB", "")?)
}

fn resident_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// A launch while 10,000 other buffers are live, beside one while 1,000 are.
pub fn buffers(device: &Device, findings: &mut Findings<'_>) -> Result<(), Failure> {
    let mut times = Vec::new();
    for (contender, count) in [("tenth", 1000), ("kernlet", 10_000)].repeat(2) {
        let live = (0..count).map(|_| used_buffer(device)).collect::<Result<Vec<_>, _>>()?;
        let mut contest = tiny::contest(GROUP, LAUNCHES);
        tiny::enter(&mut contest, device, GROUP, |buffer, out| tiny::batch(device, buffer, out))?;
        let seconds = contest.run()?[0].seconds;
        times.push(Time { contender, variant: format!("{count} buffers"), seconds });
        drop(live);
        device.trim()?;
    }
    Ok(findings.compare(times, LAUNCHES, &["tenth"])?)
}

/// A buffer that has been in a launch, so that any cache has met it.
fn used_buffer(device: &Device) -> Result<Buffer<u32>, Error> {
    let mut buffer = device.zeros(GROUP)?;
    add(STEP, &mut buffer).launch(device, GROUP)?;
    Ok(buffer)
}
