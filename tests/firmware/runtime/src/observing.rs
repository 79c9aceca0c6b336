//! Modes, and who is charged for a launch.

use crate::Outcome;
use crate::kernels::advance;
use defmt::{assert, assert_eq};
use kernlet::stats::{Collector, Mode, observe};
use kernlet::{Device, Error};

pub fn attribution(device: &Device) -> Outcome {
    let (first, second, mut y) = (Collector::new(), Collector::new(), device.zeros(1)?);
    let recording = {
        let _guard = observe(Mode::Execute, &first)?;
        assert!(matches!(observe(Mode::Execute, &second), Err(Error::ModeConflict { .. })));
        advance(0, 1, &mut y).launch(device, 1)?;
        device.record(|device| advance(0, 1, &mut y).launch(device, 1))?
    };
    advance(0, 1, &mut y).launch(device, 1)?;
    let _guard = observe(Mode::Execute, &second)?;
    (0..3).try_for_each(|_| device.replay(&recording))?;
    let (first, second) = (first.statistics(), second.statistics());
    assert_eq!((first.launches, second.launches), (1, 3));
    assert_eq!((first.kernels.registered, first.kernels.loaded), (1, 1));
    assert!(Collector::running().is_none());
    assert_eq!(device.read(&y)?[..], [31]);
    Ok(())
}

pub fn profile_counts_and_times(device: &Device) -> Outcome {
    let mut y = device.zeros(1)?;
    let mut nanoseconds = |launches| {
        let collector = Collector::timing(0);
        let _guard = observe(Mode::Execute, &collector)?;
        (0..launches).try_for_each(|_| advance(100, 1, &mut y).launch(device, 1))?;
        let row = &collector.profile().kernels[0];
        assert_eq!((row.kernel, row.launches, row.timed), ("advance", launches, launches));
        Ok::<_, Error>(row.time.as_nanos() as u64)
    };
    // The clock counts instructions, so this is the same on every run.
    let (few, many) = (nanoseconds(32)?, nanoseconds(320)?);
    assert!(few > 32 * 100 * u64::from(board::INSTRUCTION_NS));
    assert!((9 * few..11 * few).contains(&many), "{} and {}", few, many);
    Ok(())
}

pub fn dry_run_skips(device: &Device) -> Outcome {
    for mode in [Mode::CompileOnly, Mode::CompileAndAutotune] {
        let (collector, mut y, mut slice) = (Collector::new(), device.zeros(1)?, [5]);
        let guard = observe(mode, &collector)?;
        advance(0, 1, &mut y).launch(device, 1)?;
        assert!(matches!(advance(0, 1, &mut slice).launch(device, 1), Err(Error::Skipped { .. })));
        drop(guard);
        assert!(matches!(device.read(&y), Err(Error::Skipped { kernel: "advance" })));
        assert_eq!((slice, collector.statistics().launches), ([5], 0));
        assert_eq!(collector.statistics().skipped, 2);
    }
    Ok(())
}
