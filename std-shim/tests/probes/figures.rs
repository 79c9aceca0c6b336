//! What probes report, and what they keep.

use crate::model::*;
use kernlet::probe::{self, Probe, SMALLEST, Stored};
use kernlet::{Board, Cost, Element, Error, Simd};
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

const F32: Probe = Probe::Arithmetic(Element::F32);

#[test]
fn a_sweep_finds_every_rate_and_the_second_measures_nothing() {
    let (_turn, device) = (turn(), open("swept"));
    let sweep = probe::sweep(&device).up_to(20_000);
    assert_eq!(sweep.remaining(), 4 * 3 + 9);
    let first: Vec<_> = sweep.collect();
    assert_eq!((first.len(), first[0].0), (4 * 3 + 9, Probe::Write(16 << 10)));
    for (probe, figure) in first.iter().cloned() {
        match probe {
            Probe::Matrix => assert!(matches!(figure, Err(Error::Unsupported { .. }))),
            Probe::Arithmetic(_) => assert_measured(figure, OPERATIONS_PER_SECOND),
            Probe::Launch => assert_measured(figure, LAUNCHES_PER_SECOND),
            _ => assert_measured(figure, bandwidth(probe)),
        }
    }

    let twin = open("swept");
    for ((_, then), (_, now)) in first.into_iter().zip(probe::sweep(&twin).up_to(20_000)) {
        assert_eq!(
            then.map(|it| (it.per_second, true)),
            now.map(|it| (it.per_second, it.is_cached))
        );
    }
    assert_eq!(model(&twin).launches.load(Relaxed), 0);
    assert!(model(&twin).allocations.lock().unwrap().is_empty());
}

#[test]
fn the_first_figure_stays_until_it_is_forced_out() {
    let (_turn, device) = (turn(), open("forced"));
    assert_measured(probe::measure(&device, F32), OPERATIONS_PER_SECOND);
    model(&device).slowdown.store(2, Relaxed);
    assert_near(probe::measure(&device, F32).unwrap().per_second, OPERATIONS_PER_SECOND);
    assert_measured(probe::remeasure(&device, F32), OPERATIONS_PER_SECOND / 2.0);
    assert_near(probe::measure(&device, F32).unwrap().per_second, OPERATIONS_PER_SECOND / 2.0);

    model(&device).slowdown.store(4, Relaxed);
    let (_, figure) = probe::sweep(&device).up_to(0).afresh().find(|it| it.0 == F32).unwrap();
    assert_measured(figure, OPERATIONS_PER_SECOND / 4.0);
}

#[test]
fn entries_say_what_they_hold() {
    let (_turn, device) = (turn(), open("listed"));
    let figures = probe::sweep(&device).up_to(0).filter_map(|(probe, it)| Some((probe, it.ok()?)));
    let figures: HashMap<_, _> = figures.map(|(probe, it)| (probe, it.per_second)).collect();
    let entries = kernlet::cache::list().unwrap().into_iter().filter(|it| it.part == "listed");
    let stored =
        entries.filter_map(|entry| Stored::from_entry(&entry)).map(|it| (it.probe, it.per_second));
    assert_eq!((figures.len(), stored.collect()), (11, figures));
}

#[test]
fn an_odd_working_set_is_rounded() {
    let (_turn, device) = (turn(), open("odd"));
    assert_measured(probe::measure(&device, Probe::Copy(0)), 2e6);
    assert!(probe::measure(&device, Probe::Copy(2 * SMALLEST - 1)).unwrap().is_cached);
    assert_measured(probe::measure(&device, Probe::Copy(3 * SMALLEST + 1)), 1e6);
}

#[test]
fn a_missing_or_stopped_clock_is_an_error_and_is_not_cached() {
    struct Fixed(Option<u64>);
    impl Board for Fixed {
        fn now(&self) -> Option<u64> {
            self.0
        }
    }
    let (_turn, device) = (turn(), open("clockless"));
    for board in [&Fixed(None), &Fixed(Some(7))] {
        kernlet::set_board(Some(board));
        assert_eq!(probe::measure(&device, F32), Err(Error::NoClock));
    }
    start_clock();
    assert_measured(probe::measure(&device, F32), OPERATIONS_PER_SECOND);
}

#[test]
fn what_is_unsupported_is_an_error_and_is_not_cached() {
    let (_turn, device, double) = (turn(), open("single"), Probe::Arithmetic(Element::F64));
    model(&device).lacks_f64.store(true, Relaxed);
    let refused = probe::measure(&device, double);
    assert!(matches!(refused, Err(Error::Unsupported { feature: "f64", .. })), "{refused:?}");
    model(&device).lacks_f64.store(false, Relaxed);
    assert_measured(probe::measure(&device, double), OPERATIONS_PER_SECOND);
}

#[test]
fn work_that_was_not_done_gives_no_figure() {
    let (_turn, device) = (turn(), open("idle"));
    let _sweep = probe::sweep(&device);
    for (kernel, probe) in [
        ("probe_write", Probe::Write(CACHE)),
        ("probe_write", Probe::Read(CACHE)),
        ("probe_copy", Probe::Copy(CACHE)),
        ("probe_arithmetic<f32>", F32),
        ("probe_launch", Probe::Launch),
    ] {
        *model(&device).ignored.lock().unwrap() = kernel;
        let wrong = probe::measure(&device, probe);
        assert!(matches!(wrong, Err(Error::Fault(_) | Error::BrokenDriver { .. })), "{wrong:?}");
        *model(&device).ignored.lock().unwrap() = "";
        assert!(!probe::measure(&device, probe).unwrap().is_cached);
    }
    assert_eq!(device.sync(), Ok(()));
}

#[test]
fn the_roofline_is_the_slowest_of_arithmetic_memory_and_a_launch() {
    let (_turn, device) = (turn(), open("roofline"));
    let seconds = |operations, bytes| {
        let cost = Cost::new(operations, Element::I32, bytes);
        device.exclusive(|token| probe::least_time(token, cost)).flatten().unwrap().as_secs_f32()
    };
    assert_near(seconds(0, 0), 1.0 / LAUNCHES_PER_SECOND);
    assert!(model(&device).allocations.lock().unwrap().iter().all(|&bytes| bytes == 4));
    assert_near(seconds(1 << 40, 8), (1u64 << 40) as f32 / OPERATIONS_PER_SECOND);
    assert_near(seconds(8, 6000), 6000.0 / bandwidth(Probe::Read(CACHE)));
    assert_near(seconds(8, 9000), 9000.0 / bandwidth(Probe::Read(2 * CACHE)));
}

#[test]
fn threads_that_want_one_figure_measure_it_once() {
    let (_turn, device) = (turn(), open("wanted"));
    let measured = AtomicU64::new(0);
    let want = || loop {
        // With no operating system, nothing waits for the device.
        match probe::measure(&device, Probe::Copy(CACHE)) {
            Err(Error::Busy) => std::thread::yield_now(),
            figure => break measured.fetch_add((!figure.unwrap().is_cached).into(), Relaxed),
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(want))));
    assert_eq!((measured.into_inner(), device.memory().reserved), (1, 0));
}

/// Three threads do not divide a working set evenly.
#[test]
fn every_probe_checks_out_on_a_real_cpu() {
    /// It runs fast, so that samples are short.
    struct Hurried(Instant);
    impl Board for Hurried {
        fn now(&self) -> Option<u64> {
            Some(self.0.elapsed().as_nanos() as u64 * 20)
        }
    }
    let _turn = turn();
    kernlet::set_board(Some(Box::leak(Box::new(Hurried(Instant::now())))));
    for simd in Simd::available() {
        let device = kernlet::cpu_with(simd, 3);
        for (probe, figure) in probe::sweep(&device).up_to(16 << 10).afresh() {
            assert_eq!(figure.is_ok(), probe != Probe::Matrix, "{probe:?} on {device}: {figure:?}");
        }
        probe::remeasure(&device, Probe::Copy(1000 << 10)).unwrap();
    }
}
