//! Where a fault shows, and where it does not.

use crate::devices;
use crate::queued::Queued;
use crate::support::double;
use kernlet::{Buffer, Device, Error, Limit};

/// Whether this is the fault that `double` makes past the end of `y`.
fn faulted<T>(outcome: Result<T, Error>) -> bool {
    matches!(outcome, Err(Error::Fault(fault)) if (fault.subject, fault.line) == ("y", 7))
}

/// Writes one element too many to `y`. Only a device with no queue knows at once.
fn overrun(device: &Device, y: &mut Buffer<u32>) {
    let x = device.zeros(y.len() + 1).unwrap();
    let outcome = double(&x, y).launch(device, x.len());
    assert_eq!(faulted(outcome), device.driver::<Queued>().is_none());
}

#[test]
fn a_fault_spoils_what_the_launch_writes_until_it_is_overwritten() {
    for device in devices() {
        for len in [0, 1, 1000] {
            let mut y = device.zeros(len).unwrap();
            overrun(&device, &mut y);
            assert!(faulted(device.read(&y)) && faulted(device.read(&y)));
            assert_eq!(device.sync(), Ok(()));
            device.write(&mut y, &vec![5; len]).unwrap();
            assert_eq!(device.read(&y).unwrap(), vec![5; len]);
        }
    }
}

#[test]
fn a_fault_reaches_later_work_and_no_other() {
    for device in devices() {
        let [mut source, mut before, mut after, mut later, mut apart] =
            [(); 5].map(|()| device.upload(&[1]).unwrap());
        double(&source, &mut before).launch(&device, 1).unwrap();
        overrun(&device, &mut source);
        let _ = double(&source, &mut after).launch(&device, 1);
        let _ = double(&after, &mut later).launch(&device, 1);
        drop(after);
        double(&before, &mut apart).launch(&device, 1).unwrap();
        device.write(&mut source, &[3]).unwrap();

        assert!(faulted(device.read(&later)));
        let good = [&source, &before, &apart].map(|buffer| device.read(buffer).unwrap()[0]);
        assert_eq!(good, [3, 2, 4]);
    }
}

#[test]
fn a_known_fault_spares_the_launches_queued_before_it() {
    for device in devices() {
        let [mut bad, mut x, mut y] = [(); 3].map(|()| device.upload(&[1]).unwrap());
        overrun(&device, &mut bad);
        device.sync().unwrap();
        double(&x, &mut y).launch(&device, 1).unwrap();
        assert!(faulted(double(&bad, &mut x).launch(&device, 1)));
        assert!(faulted(device.read(&x)));
        assert_eq!(device.read(&y).unwrap(), [2]);
    }
}

#[test]
fn a_launch_on_slices_gives_its_fault_at_once() {
    for device in devices() {
        assert!(faulted(double(&[1, 2], &mut [0]).launch(&device, 2)));
        let mut bad = device.zeros(1).unwrap();
        overrun(&device, &mut bad);
        assert!(faulted(double(&bad, &mut [0]).launch(&device, 1)));
    }
}

#[test]
fn a_refused_launch_spoils_nothing() {
    let device = Device::new(Queued::default());
    let (x, mut y) = (device.upload(&[4]).unwrap(), device.zeros(1).unwrap());
    double(&x, &mut y).launch(&device, 1).unwrap();
    let refusal = Error::limit(Limit::Bindings, 2, 1);
    *device.driver::<Queued>().unwrap().refusal.lock().unwrap() = Some(refusal.clone());
    assert_eq!(double(&x, &mut y).launch(&device, 1), Err(refusal));
    assert_eq!(device.read(&y).unwrap(), [8]);
}

#[test]
fn a_launch_that_is_never_settled_does_not_pass_for_zeros() {
    let device = Device::new(Queued::default());
    let (x, mut y) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
    double(&x, &mut y).launch(&device, 1).unwrap();
    device.driver::<Queued>().unwrap().lose_work();
    assert_eq!(device.read(&y), Err(Error::DeviceLost));
}
