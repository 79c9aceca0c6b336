//! The checker as a device like any other.

use crate::bug;
use kernlet::check::Bug;
use kernlet::probe::{self, Probe};
use kernlet::tune::Tuner;
use kernlet::{Device, DeviceKind, Error, FaultKind, checker};

#[kernlet::kernels]
pub mod kernels {
    use kernlet::lang::*;

    /// It races if `y` is shorter than the grid.
    #[kernel(group = 4, only = cpu)]
    pub fn number(y: &mut [u32]) {
        y[global_id().x % y.len()] = global_id().x as u32;
    }

    #[kernel(group = 1, only = gpu)]
    pub fn clear(y: &mut [u32]) {
        y[global_id().x] = 0;
    }
}

#[test]
fn it_is_one_device_that_is_not_listed() {
    assert_eq!((checker(), checker().properties().kind), (checker(), DeviceKind::Checker));
    assert_ne!(checker(), kernlet::cpu());
    let figure = probe::measure(&checker(), Probe::Launch);
    assert!(matches!(figure, Err(Error::Unsupported { .. })), "{figure:?}");
}

#[test]
fn a_report_comes_as_a_fault_does() -> Result<(), Error> {
    let stream = checker().stream();
    let (mut short, mut long) = (stream.zeros::<u32>(3)?, stream.zeros::<u32>(4)?);
    kernels::number(&mut short).launch(&stream, 4)?;
    kernels::number(&mut long).launch(&stream, 4)?;
    assert!(matches!(bug(stream.sync()), Bug::Race { .. }));
    assert!(matches!(bug(stream.read(&short).map(drop)), Bug::Race { .. }));
    assert_eq!(stream.read(&long)?, [0, 1, 2, 3]);
    Ok(())
}

#[test]
fn a_recorded_indirect_launch_is_checked_at_each_replay() -> Result<(), Error> {
    let device = checker();
    let (mut grid, mut y) = (device.upload(&[4u32])?, device.zeros::<u32>(4)?);
    let recording = device.record(|on| kernels::number(&mut y).launch_indirect(on, &grid))?;
    device.replay(&recording)?;
    assert_eq!(device.read(&y)?, [0, 1, 2, 3]);
    device.write(&mut grid, &[8])?;
    device.replay(&recording)?;
    assert!(matches!(bug(device.read(&y).map(drop)), Bug::Race { .. }));
    Ok(())
}

#[test]
fn a_tuner_checks_every_variant_and_uses_the_default() {
    const TUNER: Tuner = Tuner::new("number", &["exact", "same", "wider"]);
    let tuned = |device: &Device, len: usize, last: usize| {
        let mut y = vec![0; len];
        let launch =
            |nth: usize, on: &Device| kernels::number(&mut y).launch(on, [len, len, last][nth]);
        TUNER.run(device, &[len], launch)
    };
    assert_eq!(tuned(&checker(), 4, 4), Ok("exact"));
    assert!(matches!(bug(tuned(&checker(), 8, 12).map(drop)), Bug::Race { .. }));
}

#[test]
fn a_tuner_reports_a_variant_that_goes_out_of_bounds() {
    const TUNER: Tuner = Tuner::new("clear", &["exact", "longer"]);
    let mut y = [1; 4];
    let launch = |nth: usize, on: &Device| kernels::clear(&mut y).launch(on, 4 + nth);
    let outcome = TUNER.run(&checker(), &[4], launch);
    let Err(Error::Fault(fault)) = outcome else { panic!("{outcome:?}") };
    assert_eq!(fault.kind, FaultKind::OutOfBounds);
}
