//! Tuning in dry runs and in recordings.

use crate::rig::{ABC, Rig, increment, launched, timed};
use kernlet::stats::Mode;
use kernlet::{Device, Error};

const TIMES: [u32; 3] = [3000, 2000, 1000];

#[test]
fn compile_only_builds_every_variant_and_decides_nothing() {
    let mut rig = Rig::new();
    let (x, mut y) = (rig.device.upload(&[1]).unwrap(), rig.device.zeros(1).unwrap());
    let device = rig.device.clone();
    let mut run = || {
        ABC.run(&device, &[1], |variant, device| match variant {
            2 => timed::divide(1000, 1, &x, &mut y).launch(device, 1),
            _ => timed::add(TIMES[variant], 1, &mut y).launch(device, 1),
        })?;
        device.read(&y)
    };
    rig.enter(Mode::CompileOnly);
    assert!(matches!(run(), Err(Error::Skipped { .. })));
    let statistics = rig.statistics();
    assert_eq!((statistics.kernels.made, statistics.skipped, statistics.trials), (2, 1, 0));
    assert_eq!((launched(), rig.tunes()), (vec![], [0; 4]));
}

/// Two launches, of which the second is tuned. Variant `c` divides `top` where the others have 12.
fn pipeline(device: &Device, top: u32) -> Result<(&'static str, Result<Vec<u32>, Error>), Error> {
    let (mut x, mut y) = (device.zeros(2)?, device.zeros(2)?);
    timed::add(0, 3, &mut x).launch(device, 2)?;
    let winner = ABC.run(device, &[2], |variant, device| {
        timed::divide(TIMES[variant], [12, 12, top][variant], &x, &mut y).launch(device, 2)
    })?;
    Ok((winner, device.read(&y)))
}

#[test]
fn a_dry_run_tunes_on_spoiled_inputs() {
    let mut rig = Rig::new();
    rig.enter(Mode::CompileAndAutotune);
    assert!(matches!(pipeline(&rig.device, 12), Ok(("c", Err(Error::Skipped { .. })))));
    let statistics = rig.statistics();
    assert_eq!((statistics.launches, statistics.skipped, rig.tunes()), (0, 2, [1, 1, 0, 0]));
    assert_eq!(rig.device.sync(), Ok(()));

    for runs in [vec![0, 3000, 1000, 1000], vec![0, 1000]] {
        rig.restart();
        assert_eq!(pipeline(&rig.device, 12), Ok(("c", Ok(vec![4, 4]))));
        assert_eq!(launched(), runs, "the winner is confirmed once");
        assert_eq!((rig.statistics().trials, rig.tunes()), (0, [1, 0, 1, 0]));
    }
}

#[test]
fn a_wrong_variant_that_wins_a_dry_run_is_caught_by_the_first_real_call() {
    let mut rig = Rig::new();
    rig.enter(Mode::CompileAndAutotune);
    assert!(matches!(pipeline(&rig.device, 99), Ok(("c", _))));
    rig.enter(Mode::Execute);
    assert_eq!(pipeline(&rig.device, 99), Ok(("b", Ok(vec![4, 4]))));
    rig.restart();
    assert_eq!((pipeline(&rig.device, 99), launched()), (Ok(("b", Ok(vec![4, 4]))), vec![0, 2000]));
}

#[test]
fn an_input_that_a_fault_has_spoiled_decides_nothing() {
    let rig = Rig::new();
    let mut y = rig.device.zeros::<u32>(8).unwrap();
    timed::add(0, 1, &mut y).launch(&rig.device, 9).unwrap();
    assert_eq!((increment(&rig.device, TIMES, &mut y), rig.tunes()), (Ok("a"), [1, 0, 0, 1]));
    assert!(matches!(rig.device.read(&y), Err(Error::Fault(_))));
    assert_eq!(rig.race(TIMES), "c");
}

#[test]
fn a_recording_keeps_only_the_winner() {
    let mut rig = Rig::new();
    let mut y = rig.device.zeros(8).unwrap();
    let recording = rig.device.record(|device| increment(device, TIMES, &mut y).map(drop)).unwrap();
    assert_eq!((recording.launches(), rig.device.read(&y)), (1, Ok(vec![0; 8])));
    rig.enter(Mode::Execute);
    (0..2).for_each(|_| rig.device.replay(&recording).unwrap());
    assert_eq!((launched(), rig.device.read(&y)), (vec![1000; 2], Ok(vec![2; 8])));
}
