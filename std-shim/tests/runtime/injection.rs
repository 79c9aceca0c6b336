//! A driver that refuses work, fails it late, or is lost.

use crate::devices::{Outcome, on_these, queueing_cpu};
use crate::kernels::{add, double};
use crate::mock::Mock;
use crate::reads::block_on;
use kernlet::driver::{self, BareMetal, Cpu, Driver, Faulty, Injection, Operation};
use kernlet::{Device, Error, Limit, Simd};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

const OPERATIONS: [Operation; 5] = [
    Operation::Allocation,
    Operation::Submission,
    Operation::Launch,
    Operation::Read,
    Operation::Compilation,
];
const INJECTED: Error = Error::limit(Limit::Bindings, 9, 8);

/// Makes a test of a function, which gets a way to open a new faulty device over each driver.
macro_rules! over_each_driver {
    ($($test:ident),* $(,)?) => {
        mod over_each_driver {
            use super::*;
            $(#[test]
            fn $test() -> Outcome {
                super::$test(|| Cpu::new(BareMetal, Simd::best()))?;
                super::$test(queueing_cpu)?;
                super::$test(Mock::default)
            })*
        }
    };
}

over_each_driver!(
    calls_are_counted_and_an_empty_launch_makes_none,
    a_refused_launch_changes_nothing,
    a_late_failure_keeps_its_place_in_the_order,
    a_lost_device_says_so_and_others_go_on,
    more_failures_than_a_stream_keeps_do_not_pass_for_none,
    any_step_of_a_workload_can_fail,
);

fn on_faulty<D: Driver>(inner: D, test: impl Fn(&Device, &Faulty<D>) -> Outcome) -> Outcome {
    on_these([driver::open(Faulty::new(inner))], |device| test(device, device.driver().unwrap()))
}

fn calls_are_counted_and_an_empty_launch_makes_none<D: Driver>(make: fn() -> D) -> Outcome {
    on_faulty(make(), |device, faulty| {
        let (x, mut y) = (device.upload(&[1])?, device.zeros(1)?);
        double(&x, &mut y).launch(device, 1)?;
        double(&x, &mut y).launch(device, [1, 0])?;
        assert_eq!(device.read(&y)?, [2]);
        assert_eq!(OPERATIONS.map(|operation| faulty.count(operation)), [2, 3, 1, 1, 1]);
        Ok(())
    })
}

fn a_refused_launch_changes_nothing<D: Driver>(make: fn() -> D) -> Outcome {
    on_faulty(make(), |device, faulty| {
        let (x, mut y) = (device.upload(&[4])?, device.zeros(1)?);
        faulty.fail(Operation::Launch, 1, Injection::Refusal(INJECTED));
        double(&x, &mut y).launch(device, 1)?;
        assert_eq!(add(&x, 1, &mut y).launch(device, 1), Err(INJECTED));
        assert_eq!(device.read(&y)?, [8]);
        add(&x, 1, &mut y).launch(device, 1)?;
        assert_eq!(device.read(&y)?, [5]);
        device.sync()
    })
}

fn a_late_failure_keeps_its_place_in_the_order<D: Driver>(make: fn() -> D) -> Outcome {
    on_faulty(make(), |device, faulty| {
        let (mut x, mut before, mut after) = (device.zeros(1)?, device.zeros(1)?, device.zeros(1)?);
        faulty.fail(Operation::Launch, 1, Injection::Late(INJECTED));
        device.fill(&mut x, 3)?;
        double(&x, &mut before).launch(device, 1)?;
        double(&before, &mut x).launch(device, 1)?;
        double(&x, &mut after).launch(device, 1)?;
        assert_eq!(device.sync(), Err(INJECTED));
        assert_eq!((device.read(&x), device.read(&after)), (Err(INJECTED), Err(INJECTED)));

        // A read that fails spoils nothing.
        faulty.fail(Operation::Read, 0, Injection::Late(INJECTED));
        assert_eq!(device.read(&before), Err(INJECTED));
        assert_eq!(device.read(&before)?, [6]);
        Ok(())
    })
}

fn a_lost_device_says_so_and_others_go_on<D: Driver>(make: fn() -> D) -> Outcome {
    on_faulty(make(), |device, faulty| {
        let (x, mut y) = (device.upload(&[1])?, device.zeros(1)?);
        double(&x, &mut y).launch(device, 1)?;
        faulty.lose();
        let outcomes = [
            device.read(&y).map(drop),
            block_on(device.read_async(&y)).map(drop),
            device.poll().map(drop),
            device.zeros::<u8>(1).map(drop),
            device.fill(&mut y, 1),
            double(&x, &mut y).launch(device, 1),
            device.exclusive(|_| {}),
        ];
        assert_eq!(outcomes, [const { Err(Error::DeviceLost) }; 7]);
        drop((x, y));
        device.trim()?;
        assert_eq!(device.memory().reserved, 0);
        let mut y = [0];
        double(&[1], &mut y).launch(&kernlet::cpu(), 1)?;
        assert_eq!(y, [2]);
        Ok(())
    })
}

fn more_failures_than_a_stream_keeps_do_not_pass_for_none<D: Driver>(make: fn() -> D) -> Outcome {
    on_faulty(make(), |device, faulty| {
        let mut buffers = (0..5).map(|_| device.zeros::<u32>(1)).collect::<Result<Vec<_>, _>>()?;
        for (nth, buffer) in buffers.iter_mut().enumerate() {
            faulty.fail(Operation::Submission, 0, Injection::Late(Error::driver(nth)));
            device.fill(buffer, 1)?;
        }
        device.flush()?;
        for (nth, buffer) in buffers[..4].iter().enumerate() {
            assert_eq!(device.read(buffer), Err(Error::driver(nth)));
        }
        assert!(matches!(device.sync(), Err(Error::Driver(_))));
        device.sync()
    })
}

/// Each of its commands has a part in the result.
fn workload(device: &Device) -> Result<Vec<u32>, Error> {
    let (mut x, mut y) = (device.upload(&[1, 2])?, device.zeros(2)?);
    device.fill(&mut y.slice_mut(1..)?, 7)?;
    double(&x, &mut y).launch(device, 1)?;
    let recording = device.record(|tape| add(&y, 1, &mut x).launch(tape, 2))?;
    device.replay(&recording)?;
    let mut here = [0; 2];
    double(&x, &mut here).launch(device, 2)?;
    let mut last = device.zeros(2)?;
    device.copy(&device.upload(&here)?, &mut last.slice_mut(..)?)?;
    let result = block_on(device.read_async(&last))?;
    device.sync().map(|()| result)
}

fn any_step_of_a_workload_can_fail<D: Driver>(make: fn() -> D) -> Outcome {
    let injections = [
        (Injection::Refusal(INJECTED), INJECTED),
        (Injection::Late(INJECTED), INJECTED),
        (Injection::Loss, Error::DeviceLost),
    ];
    on_faulty(make(), |device, whole| {
        assert_eq!(workload(device)?, [6, 16]);
        for operation in OPERATIONS {
            assert!(whole.count(operation) > 0);
            for nth in 0..whole.count(operation) {
                for (injection, error) in injections.clone() {
                    println!("{injection:?} of {operation:?} {nth}");
                    let device = driver::open(Faulty::new(make()));
                    device.driver::<Faulty<D>>().unwrap().fail(operation, nth, injection.clone());
                    assert_eq!(workload(&device), Err(error));
                    if injection != Injection::Loss {
                        _ = device.sync();
                        assert_eq!(workload(&device)?, [6, 16]);
                    }
                    device.trim()?;
                    assert_eq!((device.memory().used, device.memory().reserved), (0, 0));
                    // The mock keeps its own count, which its memory shares with it.
                    let mock = device.driver::<Faulty<Mock>>().map(Faulty::inner);
                    if let Some(allocated) = mock.map(|mock| Arc::clone(&mock.allocated)) {
                        assert_eq!(allocated.load(Relaxed), 0);
                        drop(device);
                        assert_eq!(Arc::strong_count(&allocated), 1, "the driver stays open");
                    }
                }
            }
        }
        Ok(())
    })
}

#[cfg(feature = "gpu")]
mod over_a_gpu {
    use super::*;
    use kernlet::Properties;
    use kernlet::driver::{Command, Fence, Memory};
    use kernlet::interop::{Gpu, adapters};
    use std::alloc::Layout;
    use std::sync::LazyLock;

    static GPU: LazyLock<Gpu> = LazyLock::new(|| {
        let adapter = adapters().into_iter().min_by_key(|it| it.properties().kind).unwrap();
        adapter.driver(adapter.features(), adapter.limits()).unwrap()
    });

    /// A GPU is slow to open, so every faulty device has the same one.
    struct Borrowed;

    impl Driver for Borrowed {
        fn properties(&self) -> Properties {
            GPU.properties()
        }

        fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
            GPU.allocate(layout)
        }

        fn submit(&self, command: Command<'_>) -> Result<(), Error> {
            GPU.submit(command)
        }

        fn wait(&self, fence: &Fence<'_>) -> Result<(), Error> {
            GPU.wait(fence)
        }

        fn poll(&self) -> Result<(), Error> {
            GPU.poll()
        }

        fn trim(&self) {
            GPU.trim();
        }
    }

    /// With no GPU, `a_gpu_opens_if_one_is_required` says that this was skipped.
    #[test]
    fn any_step_of_a_workload_can_fail() -> Outcome {
        kernlet::gpu().map_or(Ok(()), |_| super::any_step_of_a_workload_can_fail(|| Borrowed))
    }
}
