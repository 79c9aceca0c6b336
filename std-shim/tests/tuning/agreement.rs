//! Wrong variants lose, and trials leave the caller's data alone.

use crate::rig::{ABC, Rig, open, timed};
use kernlet::tune::{Compared, Tuner};
use kernlet::{Error, Event};
use std::sync::Mutex;

const TIMES: [u32; 3] = [3000, 2000, 1000];

#[test]
fn a_variant_that_disagrees_never_wins_and_is_logged() {
    static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let rig = Rig::new();
    rig.device.logger().redirect(Some(&|event| {
        if let Event::Tuned { .. } | Event::Rejected { .. } = event {
            LOG.lock().unwrap().push(event.to_string());
        }
    }));
    let mut y = rig.device.zeros::<u32>(8).unwrap();
    let winner = ABC.run(&rig.device, &[8], |variant, device| {
        timed::add(TIMES[variant], 1, &mut y).launch(device, [8, 8, 7][variant])
    });
    assert_eq!((winner, rig.device.read(&y)), (Ok("b"), Ok(vec![1; 8])));
    let rejected = "`abc` ruled out `c`: its output differs from the reference's";
    assert_eq!(*LOG.lock().unwrap(), [rejected, "`abc` chose `b`"]);
}

#[test]
fn a_variant_that_faults_never_wins_and_leaves_no_trace() {
    let rig = Rig::new();
    let mut y = rig.device.zeros::<u32>(8).unwrap();
    let winner = ABC.run(&rig.device, &[8], |variant, device| {
        timed::add([3000, 1000, 2000][variant], 1, &mut y).launch(device, [8, 9, 8][variant])
    });
    assert_eq!((winner, rig.device.sync()), (Ok("c"), Ok(())));
    assert_eq!(rig.device.read(&y), Ok(vec![1; 8]));
}

#[test]
fn a_fault_in_the_reference_is_the_callers() {
    let rig = Rig::new();
    let mut y = rig.device.zeros::<u32>(8).unwrap();
    let winner = ABC.run(&rig.device, &[8], |variant, device| {
        timed::add(TIMES[variant], 1, &mut y).launch(device, [9, 8, 8][variant])
    });
    assert_eq!((winner, rig.tunes()), (Ok("a"), [1, 0, 0, 1]));
    assert!(matches!(rig.device.read(&y), Err(Error::Fault(_))));
}

#[test]
fn a_variant_that_writes_another_buffer_never_wins() {
    let rig = Rig::new();
    let [mut y, mut other] = [8, 8].map(|len| rig.device.zeros::<u32>(len).unwrap());
    let winner = ABC.run(&rig.device, &[8], |variant, device| {
        if variant == 2 {
            device.fill(&mut other, 5)?;
        }
        timed::add(TIMES[variant], 1, &mut y).launch(device, 8)
    });
    assert_eq!((winner, rig.device.read(&other)), (Ok("b"), Ok(vec![0; 8])));
}

#[test]
fn floats_agree_within_their_tolerance() {
    let rig = Rig::new();
    let race = |tuner: Tuner| {
        let mut y = rig.device.upload(&[0.0, f32::NAN, f32::INFINITY]).unwrap();
        tuner.run(&rig.device, &[3], |variant, device| {
            timed::add(TIMES[variant], [100.0, 100.01, 101.0][variant], &mut y).launch(device, 3)
        })
    };
    assert_eq!(race(ABC), Ok("a"));
    assert_eq!(race(ABC.tolerance::<f32>(1e-3, 0.0)), Ok("b"));
    assert_eq!(race(ABC.tolerance::<f32>(0.0, 1.5)), Ok("c"));
    assert_eq!(race(ABC.tolerance::<f32>(0.0, 1.5).except(&["y"])), Ok("a"));

    assert!(f64::NAN.is_close(-f64::NAN, 0.0, 0.0) && 0.0f32.is_close(-0.0, 0.0, 0.0));
    assert!(!f32::NAN.is_close(1.0, 9.0, 9.0) && !1.0f32.is_close(f32::NAN, 9.0, 9.0));
    assert!(!1.0f32.is_close(f32::INFINITY, 9.0, 9.0) && !1u32.is_close(2, 9.0, 9.0));
}

#[test]
fn a_sum_that_cancels_may_be_off_by_part_of_the_largest_finite_element() {
    let rig = Rig::new();
    let race = |tuner: Tuner| {
        let mut y = rig.device.upload(&[-1.0, -1001.0, f32::INFINITY, f32::NAN]).unwrap();
        tuner.run(&rig.device, &[4], |variant, device| {
            timed::add(TIMES[variant], [1.0, 1.5, 3.0][variant], &mut y).launch(device, 4)
        })
    };
    let relative = ABC.tolerance::<f32>(1e-2, 0.0);
    assert_eq!(race(relative), Ok("a"));
    assert_eq!(race(relative.overall(4e-4)), Ok("a"));
    assert_eq!(race(relative.overall(1e-3)), Ok("b"));
    assert_eq!(race(ABC.overall(1e-3).tolerance::<f32>(0.0, 1.25)), Ok("c"));
    assert_eq!(race(relative.overall(1.0).except(&["y"])), Ok("a"));
}

#[test]
fn variants_may_have_views_temporaries_and_several_launches() {
    let rig = Rig::new();
    let mut y = rig.device.upload(&[1u32, 2, 3, 4]).unwrap();
    let winner = ABC.run(&rig.device, &[3], |variant, device| {
        let mut y = y.slice_mut(1..)?;
        if variant == 0 {
            return timed::add(3000, 5, &mut y).launch(device, 3);
        }
        let mut divisors = device.take_over(vec![0; 2 + variant])?;
        timed::add(500, 2, &mut divisors).launch(device, 3)?;
        timed::divide(TIMES[variant], 10, &divisors, &mut y).launch(device, 3)
    });
    assert_eq!((winner, rig.device.read(&y)), (Ok("c"), Ok(vec![1, 7, 8, 9])));
    assert_eq!(rig.device.memory().used, 16);
}

#[test]
fn slices_are_tuned_on_copies() {
    let _rig = Rig::new();
    for device in [open("shares slices", true), open("copies slices", false)] {
        let (x, mut y, mut counts) = ([1, 2, 3, 4], [100; 4], [9u32; 2]);
        let winner = ABC.run(&device, &[4], |variant, device| {
            device.fill(&mut counts, 0)?;
            timed::add(0, [1, 1, 2][variant], &mut counts).launch(device, 2)?;
            let part = [4, 2, 2][variant];
            x.chunks(part).zip(y.chunks_mut(part)).try_for_each(|(x, y)| {
                timed::divide([3000, 1000, 500][variant], 12, x, y).launch(device, part)
            })
        });
        assert_eq!((winner, y, counts), (Ok("b"), [112, 106, 104, 103], [1, 1]));
    }
}

#[test]
fn numbers_that_a_copy_would_misalign_rule_a_variant_out() {
    static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let rig = Rig::new();
    rig.device.logger().redirect(Some(&|event| {
        if let Event::Rejected { .. } = event {
            LOG.lock().unwrap().push(event.to_string());
        }
    }));
    let (mut words, mut y) = ([0u32; 2], [0u32]);
    let winner = ABC.run(&rig.device, &[1], |variant, device| {
        device.fill(&mut bytemuck::bytes_of_mut(&mut words)[1..], 0)?;
        if variant == 2 {
            timed::add(0, 0, &mut words[1..]).launch(device, 1)?;
        }
        timed::add(TIMES[variant], 1, &mut y).launch(device, 1)
    });
    assert_eq!((winner, y), (Ok("b"), [1]));
    let reason = "it uses a slice as wider numbers than it was first written as";
    assert_eq!(*LOG.lock().unwrap(), [format!("`abc` ruled out `c`: {reason}")]);
}

#[test]
fn a_closure_that_ignores_its_handle_is_still_applied_once() {
    let rig = Rig::new();
    let mut y = rig.device.zeros::<u32>(8).unwrap();
    let winner = ABC.run(&rig.device, &[8], |variant, _| {
        timed::add(TIMES[variant], 1, &mut y).launch(&rig.device, 8)
    });
    assert_eq!((winner, rig.device.read(&y)), (Ok("a"), Ok(vec![1; 8])));
}
