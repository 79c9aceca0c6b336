//! Which collector a launch is charged to.

use crate::kernels::bump;
use crate::later::{Later, hooked};
use crate::{Outcome, alone, devices};
use kernlet::stats::{Collector, Mode, Settlement, observe};
use kernlet::{Board, Device, Error, driver};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

fn launch(device: &Device) -> Outcome {
    bump(&mut device.zeros(1)?).launch(device, 1)
}

#[test]
fn a_launch_counts_where_it_was_issued() -> Outcome {
    let (_alone, device) = (alone(), driver::open(Later::default()).stream());
    let [first, second, third] = [(); 3].map(|()| Collector::timing(0));
    observe(Mode::Execute, &first).and_then(|_guard| launch(&device).and(launch(&device)))?;
    launch(&device)?;
    observe(Mode::Execute, &second).and_then(|_guard| launch(&device))?;

    // They run on another thread, in a dry run with another collector.
    let _guard = observe(Mode::CompileOnly, &third)?;
    thread::scope(|scope| scope.spawn(|| device.sync()).join().unwrap())?;
    let seen = device.driver::<Later>().unwrap().seen.lock().unwrap().clone();
    assert_eq!(seen, [Some(first.clone()), Some(first.clone()), None, Some(second.clone())]);
    let charged = |it: &Collector| {
        let micros = it.profile().kernels.iter().map(|row| row.time.as_micros()).sum();
        (it.statistics().launches, micros)
    };
    assert_eq!([&first, &second, &third].map(charged), [(2, 2u128), (1, 1), (0, 0)]);
    Ok(())
}

#[test]
fn counts_from_many_threads_are_exact_and_snapshots_consistent() -> Outcome {
    let _alone = alone();
    for device in devices() {
        let collector = Collector::new();
        let _guard = observe(Mode::Execute, &collector)?;
        let work = || {
            (0..100).try_for_each(|_| {
                collector.register_tune().settle(Settlement::Loaded);
                let statistics = collector.statistics();
                assert!(statistics.tunes.settled() <= statistics.tunes.registered);
                assert!(statistics.kernels.settled() <= statistics.kernels.registered);
                launch(&device)
            })?;
            device.sync()
        };
        thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(work)).map(|it| it.join().unwrap().unwrap())
        });
        let statistics = collector.statistics();
        assert_eq!((statistics.launches, statistics.tunes.loaded), (400, 400));
        assert_eq!((statistics.kernels.registered, statistics.kernels.settled()), (1, 1));
    }
    Ok(())
}

#[test]
fn each_kernel_is_settled_once_however_it_ends() -> Outcome {
    let (_alone, collector) = (alone(), Collector::new());
    let _guard = observe(Mode::Execute, &collector)?;
    let preparing =
        |hook: fn() -> _| driver::open(Later { on_prepare: Box::new(hook), ..Later::default() });
    for device in [preparing(|| Ok(Settlement::Made)), preparing(|| Ok(Settlement::Loaded))] {
        launch(&device).and(launch(&device))?;
    }
    assert_eq!(launch(&preparing(|| Err(Error::DeviceLost))), Err(Error::DeviceLost));
    let panicked = catch_unwind(AssertUnwindSafe(|| launch(&preparing(|| panic!("on purpose")))));
    assert!(matches!(panicked, Err(_) | Ok(Err(Error::Panicked(_)))));

    let it = collector.statistics().kernels;
    assert_eq!([it.registered, it.made, it.loaded, it.failed, it.abandoned], [4, 1, 1, 1, 1]);
    assert_eq!((collector.statistics().launches, Collector::running()), (4, None));
    Ok(())
}

#[test]
fn a_refused_launch_is_not_counted_and_restores_the_recorder() -> Outcome {
    let (_alone, collector) = (alone(), Collector::new());
    let _guard = observe(Mode::Execute, &collector)?;
    let refusing = Later { on_launch: Box::new(|| Err(Error::DeviceLost)), ..Later::default() };
    assert_eq!(launch(&driver::open(refusing)), Err(Error::DeviceLost));
    let panicked = catch_unwind(AssertUnwindSafe(|| launch(&hooked(|| panic!("on purpose")))));
    assert!(matches!(panicked, Err(_) | Ok(Err(Error::Panicked(_)))));
    assert_eq!((collector.statistics().launches, Collector::running()), (0, None));
    Ok(())
}

#[test]
fn a_launch_that_interrupts_another_is_not_charged_to_its_collector() -> Outcome {
    let (_alone, collector) = (alone(), Collector::new());
    let seen = Arc::new(Mutex::new(Vec::new()));
    let look = {
        let seen = Arc::clone(&seen);
        move || seen.lock().unwrap().push(Collector::running())
    };
    let (guard, inner) =
        (Mutex::new(Some(observe(Mode::Execute, &collector)?)), hooked(look.clone()));
    launch(&hooked(move || {
        guard.lock().unwrap().take();
        launch(&inner).unwrap();
        look();
    }))?;
    assert_eq!(*seen.lock().unwrap(), [None, Some(collector.clone())]);
    assert_eq!(collector.statistics().launches, 1);
    Ok(())
}

#[test]
fn two_cores_may_leave_in_the_order_that_they_came() -> Outcome {
    thread_local!(static CORE: Cell<usize> = const { Cell::new(0) });
    struct TwoCores;
    impl Board for TwoCores {
        fn core(&self) -> usize {
            CORE.get()
        }
    }

    let _alone = alone();
    kernlet::set_board(Some(&TwoCores));
    let seen = thread::scope(|scope| {
        let cores = [0, 1].map(|core| {
            let (collector, step) = (Collector::new(), Arc::new(Barrier::new(2)));
            let _guard = observe(Mode::Execute, &collector).unwrap();
            let (inside, is_own) = (Arc::clone(&step), Arc::new(Mutex::new(false)));
            let thread = scope.spawn(move || {
                CORE.set(core);
                let verdict = Arc::clone(&is_own);
                launch(&hooked(move || {
                    (0..2).for_each(|_| _ = inside.wait());
                    *verdict.lock().unwrap() = Collector::running() == Some(collector.clone());
                }))
                .map(|()| (*is_own.lock().unwrap(), Collector::running()))
            });
            step.wait();
            (step, thread)
        });
        cores.map(|(step, thread)| {
            step.wait();
            thread.join().unwrap()
        })
    });
    kernlet::set_board(None);
    assert_eq!(seen, [Ok((true, None)), Ok((true, None))]);
    assert_eq!(Collector::running(), None);
    Ok(())
}
