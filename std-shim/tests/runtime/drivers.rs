//! What the runtime does for a third party's driver, and about one that breaks the rules.

use crate::devices::{Outcome, on_each, overran, overrun};
use crate::kernels::double;
use crate::mock::{Mock, Ram};
use kernlet::driver::{self, Command, Driver, Fence, Memory};
use kernlet::launch::{Launch, Launcher};
use kernlet::registry::DeviceId;
use kernlet::{Device, Error, Event, Progress, Properties};
use std::alloc::Layout;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

/// The mock, with a `submit` and a `wait` of the test's choosing.
struct Altered {
    mock: Mock,
    submit: Mutex<fn(&Mock, Command<'_>) -> Outcome>,
    waits: bool,
}

impl Driver for Altered {
    fn properties(&self) -> Properties {
        self.mock.properties()
    }

    fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
        self.mock.allocate(layout)
    }

    fn submit(&self, command: Command<'_>) -> Outcome {
        let submit = *self.submit.lock().unwrap();
        submit(&self.mock, command)
    }

    fn wait(&self, fence: &Fence<'_>) -> Outcome {
        if self.waits { self.mock.wait(fence) } else { Ok(()) }
    }
}

fn altered(waits: bool) -> Device {
    driver::open(Altered { mock: Mock::default(), submit: Mutex::new(Mock::submit), waits })
}

/// What a fill gives when `submit` takes it. A read must give the same, until the next fill.
fn fill_through(submit: fn(&Mock, Command<'_>) -> Outcome) -> Error {
    let device = altered(true);
    let set = |submit| *device.driver::<Altered>().unwrap().submit.lock().unwrap() = submit;
    let mut y = device.zeros::<u32>(1).unwrap();
    set(submit);
    let error = device.fill(&mut y, 1).unwrap_err();
    set(Mock::submit);
    assert_eq!(device.read(&y), Err(error.clone()));
    device.fill(&mut y, 2).unwrap();
    assert_eq!((device.read(&y), device.sync()), (Ok(vec![2]), Ok(())));
    error
}

#[test]
fn a_command_that_is_ignored_does_not_pass_for_zeros() {
    assert!(matches!(fill_through(|_, _| Ok(())), Error::BrokenDriver { .. }));
}

#[cfg(feature = "std")]
#[test]
fn a_driver_that_panics_costs_its_caller_an_error() {
    assert_eq!(fill_through(|_, _| panic!("on purpose")).to_string(), "panicked: on purpose");
}

#[test]
fn a_wait_that_settles_nothing_does_not_pass_for_zeros() -> Outcome {
    let device = altered(false);
    let x = device.upload(&[1])?;
    assert!(matches!(device.read(&x), Err(Error::BrokenDriver { .. })));
    assert!(matches!(device.flush(), Err(Error::BrokenDriver { .. })));
    // The read is still queued, and its destination is gone.
    let mock = &device.driver::<Altered>().unwrap().mock;
    (0..2).try_for_each(|_| mock.poll())?;
    device.flush()
}

#[test]
fn a_launch_that_is_never_settled_does_not_pass_for_zeros() -> Outcome {
    let device = driver::open(Mock::default());
    let (x, mut y) = (device.zeros(1)?, device.zeros(1)?);
    double(&x, &mut y).launch(&device, 1)?;
    device.driver::<Mock>().unwrap().lose_work();
    assert_eq!(device.read(&y), Err(Error::DeviceLost));
    Ok(())
}

#[test]
fn a_poll_does_not_wait() -> Outcome {
    let device = driver::open(Mock::default());
    let (x, mut y) = (device.zeros(1)?, device.zeros(1)?);
    (0..3).try_for_each(|_| double(&x, &mut y).launch(&device, 1))?;
    assert_eq!(device.driver::<Mock>().unwrap().kernels_run.load(Relaxed), 0);
    // The mock runs one command each time.
    let polls = [device.poll()?, device.poll()?, device.poll()?];
    assert_eq!(polls, [Progress::Working, Progress::Working, Progress::Idle]);
    Ok(())
}

#[test]
fn a_shared_device_is_opened_once() -> Outcome {
    let id = DeviceId { driver: "shared mock", index: 0 };
    let failed = driver::open_shared(id, || Err::<Mock, _>(Error::DeviceLost));
    assert_eq!(failed, Err(Error::DeviceLost));
    let device = driver::open_shared(id, || Ok(Mock::default()))?;
    assert_eq!(driver::open_shared::<Mock>(id, || unreachable!())?, device);
    assert_ne!(driver::open_shared(DeviceId { index: 1, ..id }, || Ok(Mock::default()))?, device);
    assert!(device.driver::<Mock>().is_some() && device.driver::<Altered>().is_none());
    Ok(())
}

#[test]
fn memory_that_is_adopted_or_shared_stays_out_of_the_pool() -> Outcome {
    let device = driver::open(Mock::default());
    device.set_idle_buffers(4)?;
    let memory = device.driver::<Mock>().unwrap().allocate(Layout::new::<[u32; 2]>())?;
    let mut adopted = driver::adopt::<u32>(&device, memory, 2)?;
    double(&[1, 2], &mut adopted).launch(&device, 2)?;
    assert_eq!((device.read(&adopted)?, device.memory().used), (vec![2, 4], 0));
    device.trim()?;

    let shared = device.zeros::<u32>(2)?;
    assert!(driver::share::<String>(&shared).is_none() && driver::share::<Ram>(&shared).is_some());
    drop((adopted, shared));
    assert_eq!(device.memory().reserved, 0);
    Ok(())
}

#[test]
fn the_cpu_refuses_memory_that_is_too_small_or_not_its_own() -> Outcome {
    let device = kernlet::cpu_with(kernlet::Simd::best(), 1);
    let small = device.driver::<driver::Cpu>().unwrap().allocate(Layout::new::<u32>())?;
    assert!(matches!(driver::adopt::<u32>(&device, small, 2), Err(Error::BrokenDriver { .. })));
    let foreign = driver::adopt::<u32>(&device, Box::new(()), 2)?;
    assert!(matches!(device.read(&foreign), Err(Error::WrongDevice { .. })));
    Ok(())
}

#[test]
fn a_driver_can_offer_another_way_to_launch() -> Outcome {
    struct Aside(Device);
    impl Launcher for Aside {
        fn launch(&self, launch: Launch<'_>) -> Outcome {
            let mock = self.0.driver::<Mock>().unwrap();
            driver::launch_with(&self.0, launch, |command| mock.submit(command))
        }
    }
    let aside = Aside(driver::open(Mock::default()));
    let (x, mut y) = (aside.0.upload(&[1, 2])?, aside.0.zeros(1)?);
    assert_eq!(double(&[1], &mut y).launch(&aside, 1), Err(Error::WrongDevice { argument: "x" }));
    double(&x, &mut y).launch(&aside, 1)?;
    assert_eq!(aside.0.read(&y)?, [2]);
    double(&x, &mut y).launch(&aside, 2)?;
    assert!(overran(aside.0.read(&y)));
    Ok(())
}

#[test]
fn a_logger_hears_of_allocations_launches_and_failures() -> Outcome {
    static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());
    on_each(|device| {
        let mut y = device.zeros(1)?;
        device.logger().redirect(Some(&|event: &Event<'_>| {
            HEARD.lock().unwrap().push(event.to_string());
        }));
        overrun(device, &mut y)?;
        let fault = device.read(&y).unwrap_err().to_string();
        device.logger().redirect(None);
        overrun(device, &mut y)?;
        let heard = std::mem::take(&mut *HEARD.lock().unwrap());
        assert_eq!(heard, ["allocated 8 bytes", "launched `double`", &fault]);
        Ok(())
    })
}
