//! Guards and dry runs.

use crate::kernels::{bump, double};
use crate::{Outcome, alone, devices};
use kernlet::Error;
use kernlet::stats::{Collector, Mode, observe};

#[test]
fn guards_nest_only_if_they_agree() -> Outcome {
    let (_alone, one, other) = (alone(), Collector::new(), Collector::new());
    let (outer, inner) = (observe(Mode::CompileOnly, &one)?, observe(Mode::CompileOnly, &one)?);
    let conflict = |requested| Error::ModeConflict { open: "CompileOnly", requested };
    assert_eq!(observe(Mode::Execute, &one).unwrap_err(), conflict("Execute"));
    drop(outer);
    assert_eq!(observe(Mode::CompileOnly, &other).unwrap_err(), conflict("CompileOnly"));
    drop(inner);
    observe(Mode::Execute, &other).map(drop)
}

#[test]
fn a_dry_run_builds_kernels_and_says_what_it_skipped() -> Outcome {
    let _alone = alone();
    for (device, mode) in
        devices().flat_map(|it| [(it.clone(), Mode::CompileOnly), (it, Mode::CompileAndAutotune)])
    {
        let (x, collector) = (device.upload(&[1, 2])?, Collector::new());
        let (mut y, mut z, mut slice) = (device.zeros(2)?, device.zeros(2)?, [9, 9]);
        let guard = observe(mode, &collector)?;
        double(&x, &mut y).launch(&device, 2)?;
        bump(&mut y).launch(&device, 2)?;
        device.copy(&y, &mut z)?;
        device.sync()?;
        let skipped = Error::Skipped { kernel: "double" };
        assert_eq!(double(&x, &mut slice).launch(&device, 2), Err(skipped.clone()));
        drop(guard);

        assert_eq!((device.read(&x)?, slice), (vec![1, 2], [9, 9]));
        assert_eq!((device.read(&y), device.read(&z)), (Err(skipped.clone()), Err(skipped)));
        let statistics = collector.statistics();
        assert_eq!((statistics.launches, statistics.skipped), (0, 3));
        let kernels = statistics.kernels;
        assert_eq!((kernels.registered, kernels.made + kernels.loaded), (2, 2));

        device.fill(&mut y, 5)?;
        bump(&mut y).launch(&device, 2)?;
        assert_eq!(device.read(&y)?, [6, 6]);
    }
    Ok(())
}

#[test]
fn real_work_on_what_a_dry_run_skipped_fails_its_stream() -> Outcome {
    let _alone = alone();
    for device in devices() {
        let mut y = device.zeros(2)?;
        let guard = observe(Mode::CompileOnly, &Collector::new())?;
        bump(&mut y).launch(&device, 2)?;
        drop(guard);
        bump(&mut y).launch(&device, 2)?;
        assert_eq!(device.sync(), Err(Error::Skipped { kernel: "bump" }));
    }
    Ok(())
}

#[test]
fn a_recording_has_the_mode_of_its_replay() -> Outcome {
    let _alone = alone();
    for device in devices() {
        let (mut y, collector) = (device.zeros(1)?, Collector::new());
        let guard = observe(Mode::CompileOnly, &collector)?;
        let recording = device.record(|device| bump(&mut y).launch(device, 1))?;
        drop(guard);
        device.replay(&recording)?;
        assert_eq!((device.read(&y)?, collector.statistics().skipped), (vec![1], 0));

        let _guard = observe(Mode::CompileOnly, &collector)?;
        device.replay(&recording)?;
        assert_eq!(device.read(&y), Err(Error::Skipped { kernel: "bump" }));
    }
    Ok(())
}
