//! Work on several streams and threads.

use crate::devices::{Outcome, on_each, on_these, overran, overrun, patiently};
use crate::kernels::{add, double};
use crate::meeting::elsewhere;
use crate::support::{Probe, leak};
use kernlet::{Progress, Simd};
use std::sync::Mutex;
use std::thread;

#[test]
fn writes_and_launches_take_effect_in_order() -> Outcome {
    on_each(|device| {
        let (mut x, mut y) = (device.zeros(1)?, device.zeros(200)?);
        for n in 0..200 {
            match n % 2 {
                0 => device.write(&mut x, &[n as u32])?,
                _ => device.fill(&mut x, n as u32)?,
            }
            double(&x, &mut y.slice_mut(n..)?).launch(device, 1)?;
        }
        assert_eq!(device.read(&y)?, Vec::from_iter((0..400).step_by(2)));
        Ok(())
    })
}

#[test]
fn a_buffer_is_ordered_across_streams() -> Outcome {
    on_each(|device| {
        let streams = [(); 3].map(|()| device.stream());
        let (mut x, mut y) = (device.zeros(500)?, device.zeros(500)?);
        for stream in streams.iter().cycle().take(200) {
            add(&x, 1, &mut y).launch(stream, 500)?;
            (x, y) = (y, x);
        }
        assert_eq!(elsewhere(|| device.read(&x))?, [200; 500]);
        Ok(())
    })
}

#[test]
fn a_stream_reports_only_its_own_failures() -> Outcome {
    on_each(|device| {
        let (one, two, mut x, mut y) =
            (device.stream(), device.stream(), device.zeros(1)?, device.zeros(1)?);
        overrun(&one, &mut x)?;
        one.flush()?;
        assert_eq!((two.sync(), device.sync()), (Ok(()), Ok(())));
        let clone = one.clone();
        assert!(overran(elsewhere(|| clone.sync())));
        double(&x, &mut y).launch(&two, 1)?;
        assert!(overran(two.sync()));
        one.sync()
    })
}

#[test]
fn each_thread_has_a_default_stream_where_threads_can_be_told_apart() -> Outcome {
    on_each(|device| {
        overrun(device, &mut device.zeros(1)?)?;
        device.flush()?;
        let heard = (overran(elsewhere(|| device.sync())), overran(device.sync()));
        assert_eq!(heard, (!crate::HOSTED, crate::HOSTED));
        Ok(())
    })
}

#[test]
fn with_one_thread_work_is_done_on_its_caller() -> Outcome {
    let caller = thread::current().id();
    let body = leak(move |_, _, _| (thread::current().id() != caller).then_some(0));
    on_these([kernlet::cpu_with(Simd::best(), if crate::HOSTED { 1 } else { 3 })], |device| {
        Probe::<false>::call(body, &device.zeros(1)?, &mut device.zeros(1)?)
            .launch(device, 1000)?;
        assert_eq!(device.poll(), Ok(Progress::Idle));
        Ok(())
    })
}

#[test]
fn threads_share_buffers_and_a_pool() -> Outcome {
    on_each(|device| {
        device.set_idle_buffers(2)?;
        let total = Mutex::new(device.zeros(100)?);
        let round = |n: u32| {
            let mut own = patiently(|| device.zeros(100))?;
            let mut total = total.lock().unwrap();
            patiently(|| add(&*total, 1, &mut own).launch(device, 100))?;
            patiently(|| device.copy(&own, &mut *total))?;
            drop(total);
            match n % 16 {
                0 => patiently(|| device.exclusive(|_| {})),
                4 => patiently(|| device.trim()),
                8 => patiently(|| device.read(&own)).map(|own| assert_eq!(own, [own[0]; 100])),
                _ => Ok(()),
            }
        };
        thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(|| (0..100).try_for_each(round)));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
        assert_eq!(device.read(&total.into_inner().unwrap())?, [400; 100]);
        device.trim()?;
        assert_eq!((device.memory().used, device.memory().reserved), (0, 0));
        Ok(())
    })
}
