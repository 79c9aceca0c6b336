//! A driver that fails in the middle of a tune or a probe.

use crate::rig::{CREEP, Rig, Ticking, increment, ticking};
use kernlet::driver::{self, Faulty, Injection, Operation};
use kernlet::probe::{self, Probe};
use kernlet::{Device, Error, cache};
use std::sync::atomic::Ordering::Relaxed;

fn faulty(device: &Device) -> &Faulty<Ticking> {
    device.driver().unwrap()
}

/// Fails each call that `workload` makes, in each way, with nothing measured beforehand. It may get
/// over the failure, or give it. What it leaves in the cache then, `judge` is shown.
fn fail_each_step(rig: &Rig, workload: fn(&Device) -> Result<(), Error>, judge: fn(bool)) {
    let open = || {
        cache::clear().unwrap();
        driver::open(Faulty::new(ticking(rig.device.name(), false)))
    };
    let (whole, injected) = (open(), Error::driver("on purpose"));
    workload(&whole).unwrap();
    let injections = [
        (Injection::Refusal(injected.clone()), injected.clone()),
        (Injection::Late(injected.clone()), injected),
        (Injection::Loss, Error::DeviceLost),
    ];
    for operation in [Operation::Allocation, Operation::Compilation, Operation::Submission] {
        assert!(faulty(&whole).count(operation) > 0);
        for nth in 0..faulty(&whole).count(operation) {
            for (injection, error) in &injections {
                println!("{injection:?} of {operation:?} {nth}");
                let device = open();
                faulty(&device).fail(operation, nth, injection.clone());
                let outcome = workload(&device);
                assert!(faulty(&device).count(operation) > nth, "nothing was injected");
                judge(outcome.is_ok());
                if *injection == Injection::Loss || outcome.is_err() {
                    assert_eq!(outcome.as_ref(), Err(error));
                }
                if *injection != Injection::Loss {
                    _ = device.sync();
                    assert_eq!(workload(&device), Ok(()));
                }
                device.trim().unwrap();
                assert_eq!((device.memory().used, device.memory().reserved), (0, 0));
            }
        }
    }
    let statistics = rig.statistics();
    for tally in [statistics.kernels, statistics.tunes] {
        assert_eq!((tally.settled(), tally.abandoned), (tally.registered, 0));
    }
}

#[test]
fn any_step_of_a_tune_can_fail_and_the_work_is_still_done_once() {
    let workload = |device: &Device| {
        let mut y = device.upload(&[10; 8])?;
        increment(device, [9000, 1000, 3000], &mut y)?;
        assert_eq!(device.read(&y)?, [11; 8]);
        device.sync()
    };
    // A variant that the failure ruled out may be the fastest, so no other winner is kept.
    fail_each_step(&Rig::new(), workload, |_| {
        let winners = Vec::from_iter(cache::list().unwrap().iter().map(|entry| entry.value[0]));
        assert!(matches!(winners[..], [] | [1]), "{winners:?}");
    });
}

#[test]
fn any_step_of_a_probe_can_fail_and_nothing_is_cached() {
    let rig = Rig::new();
    CREEP.store(1, Relaxed);
    let workload = |device: &Device| probe::measure(device, Probe::Copy(probe::SMALLEST)).map(drop);
    fail_each_step(&rig, workload, |is_ok| assert!(!is_ok && cache::list().unwrap().is_empty()));
}
