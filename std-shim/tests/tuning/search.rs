//! Which variant wins, and how much is measured to find out.

use crate::rig::{ABC, CREEP, HAS_CLOCK, NOW, REFUSED, Rig, increment, launched, timed};
use kernlet::stats::Mode;
use kernlet::tune::{Policy, set_policy};
use kernlet::{Cost, Element};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

#[test]
fn the_fastest_wins_once_and_is_applied_once() {
    let mut rig = Rig::new();
    assert_eq!(rig.race([1100, 1000, 1050]), "b");
    let first = rig.statistics();
    assert_eq!((first.launches, first.trials), (1, 21));
    assert_eq!(launched()[6..12], [1100, 1000, 1050, 1100, 1000, 1050], "they take turns");

    assert_eq!(rig.race([1, 1000, 1]), "b");
    assert_eq!((rig.statistics().trials, rig.tunes()), (21, [1, 1, 0, 0]));

    rig.enter(Mode::Execute);
    assert_eq!([rig.race([1, 2, 3]), rig.race([1, 2, 3])], ["b"; 2]);
    assert_eq!((launched(), rig.tunes()), (vec![2, 2], [1, 0, 1, 0]));

    rig.restart();
    assert_eq!(rig.race([1, 2, 3]), "b");
    assert_eq!((launched(), rig.tunes()), (vec![2], [1, 0, 1, 0]));
}

#[test]
fn slow_variants_are_dropped_early() {
    let rig = Rig::new();
    assert_eq!(rig.race([9000, 1010, 1000]), "c");
    let runs = |time| launched().iter().filter(|&&it| it == time).count();
    assert_eq!((runs(9000), runs(1010)), (2, 8));
}

#[test]
fn a_missing_timing_never_wins() {
    assert_eq!(Rig::new().race([0, 5000, 2000]), "c");
}

#[test]
fn a_refused_variant_never_wins() {
    assert_eq!(Rig::new().race([5000, REFUSED, 2000]), "c");
}

#[test]
fn work_that_cannot_be_repeated_is_timed_singly() {
    let rig = Rig::new();
    let (mut x, mut y) = (rig.device.upload(&[2]).unwrap(), rig.device.zeros(1).unwrap());
    // The second time, this divides by zero.
    let winner = ABC.run(&rig.device, &[], |variant, device| {
        timed::add(0, u32::MAX, &mut x).launch(device, 1)?;
        timed::divide([12, 10, 11][variant], 7, &x, &mut y).launch(device, 1)
    });
    assert_eq!((winner, rig.device.read(&y)), (Ok("b"), Ok(vec![7])));
}

#[test]
fn the_search_stops_near_the_roofline() {
    let rig = Rig::new();
    CREEP.store(1, Relaxed);
    let cost = Cost::new(0, Element::F32, 64);
    let least = kernlet::probe::least_time(&rig.device, cost).unwrap().as_micros() as u32;
    let times = [2 * least, least + least / 10, least];
    let mut y = rig.device.zeros::<u32>(8).unwrap();
    let winner = ABC.run(&rig.device, &[8], |variant, device| {
        timed::add(times[variant], 1, &mut y).cost(cost).launch(device, 8)
    });
    assert_eq!((winner, rig.statistics().trials), (Ok("b"), 2));
    assert!(!launched().contains(&least));
}

#[test]
fn a_budget_keeps_the_best_so_far() {
    let rig = Rig::new();
    set_policy(Policy::Within(Duration::ZERO));
    assert_eq!((rig.race([3000, 2000, 1000]), launched()), ("a", vec![3000]));

    set_policy(Policy::Within(Duration::from_millis(8)));
    let start = NOW.load(Relaxed);
    assert_eq!(rig.race([3000, 2000, 1000]), "b");
    assert_eq!(NOW.load(Relaxed) - start, 12_000_000, "two runs of each of two, and the real one");

    set_policy(Policy::Within(Duration::ZERO));
    assert_eq!(rig.race([3000, 2000, 1000]), "b");
}

#[test]
fn off_uses_the_default_whatever_is_cached() {
    let mut rig = Rig::new();
    assert_eq!(rig.race([3000, 2000, 1000]), "c");
    set_policy(Policy::Off);
    rig.enter(Mode::Execute);
    assert_eq!(rig.race([3000, 2000, 1000]), "a");
    assert_eq!((launched(), rig.tunes()), (vec![3000], [0; 4]));
}

#[test]
fn with_no_clock_nothing_is_cached() {
    let mut rig = Rig::new();
    HAS_CLOCK.store(false, Relaxed);
    assert_eq!((rig.race([3000, 2000, 1000]), launched()), ("a", vec![3000]));
    assert_eq!(rig.tunes(), [1, 0, 0, 1]);
    HAS_CLOCK.store(true, Relaxed);
    assert_eq!(rig.race([3000, 2000, 1000]), "c");

    rig.restart();
    HAS_CLOCK.store(false, Relaxed);
    assert_eq!(rig.race([3000, 2000, 1000]), "c", "a cached winner needs no clock");
}

#[test]
fn a_clock_that_stands_still_is_tried_less_and_less() {
    let rig = Rig::new();
    assert_eq!(rig.race([0; 3]), "a");
    let each = rig.statistics().trials;
    (0..100).for_each(|_| assert_eq!(rig.race([0; 3]), "a"));
    assert_eq!((rig.statistics().trials, rig.tunes()), (8 * each, [1, 0, 0, 1]));
}

#[test]
fn with_no_room_for_scratch_nothing_is_cached() {
    let rig = Rig::new();
    rig.device.set_budget(Some(95)).unwrap();
    assert_eq!((rig.race([3000, 2000, 1000]), launched()), ("a", vec![3000]));
    rig.device.set_budget(Some(96)).unwrap();
    assert_eq!(rig.race([3000, 2000, 1000]), "c");
    assert_eq!(rig.device.memory().used, 0);
}

#[test]
fn the_holder_of_a_device_can_tune_and_others_cannot() {
    let rig = Rig::new();
    let mut y = rig.device.zeros(8).unwrap();
    let winners = rig.device.exclusive(|held| {
        [&rig.device, held].map(|device| increment(device, [3000, 2000, 1000], &mut y).ok())
    });
    assert_eq!((winners, rig.device.read(&y)), (Ok([None, Some("c")]), Ok(vec![1; 8])));
}

#[cfg(feature = "std")]
#[test]
fn racing_threads_tune_once() {
    let rig = Rig::new();
    let (device, start) = (&rig.device, std::sync::Barrier::new(4));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut y = device.zeros(8).unwrap();
                start.wait();
                assert_eq!(increment(device, [1100, 1000, 1050], &mut y), Ok("b"));
                assert_eq!(device.read(&y).unwrap(), [1; 8]);
            });
        }
    });
    assert_eq!((rig.statistics().trials, rig.tunes()), (21, [1, 1, 0, 0]));
}

#[cfg(feature = "std")]
#[test]
fn a_panic_abandons_the_tune() {
    let rig = Rig::new();
    let mut y = rig.device.zeros::<u32>(8).unwrap();
    let outcome = ABC.run(&rig.device, &[8], |_, device| {
        assert!(launched().is_empty(), "meant to panic");
        timed::add(1, 1, &mut y).launch(device, 8)
    });
    assert!(matches!(outcome, Err(kernlet::Error::Panicked(_))));
    assert_eq!((rig.statistics().tunes.abandoned, rig.device.read(&y)), (1, Ok(vec![0; 8])));
    assert_eq!(rig.race([3000, 2000, 1000]), "c");
}
