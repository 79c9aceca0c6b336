//! The CPU's queue, with a launch held still at the front of it.

use crate::devices::{Outcome, on_these, overran, poll_to_the_end, queueing_cpu};
use crate::kernels::{add, double};
use crate::meeting::{Stop, blocked, elsewhere};
use crate::reads::{Alarm, block_on};
use crate::support::{Probe, leak};
use kernlet::{Buffer, Device, Progress, driver};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::thread;

fn on_queue(test: impl Fn(&Device) -> Outcome) -> Outcome {
    on_these([driver::open(queueing_cpu())], test)
}

/// Launches a kernel that sets `y[0]` to 9, and returns with the dispatcher stopped inside it.
fn hold_up(device: &Device, y: &mut Buffer<u32>) -> Stop {
    let stop = Stop::default();
    let point = stop.point();
    let body = leak(move |_, _, y| {
        point();
        y[0].store(9, Relaxed);
        None
    });
    Probe::<false>::call(body, &device.take_over(vec![]).unwrap(), y).launch(device, 1).unwrap();
    stop.wait_until_reached();
    stop
}

#[test]
fn one_dispatcher_serves_every_stream_and_device() -> Outcome {
    static RUNNERS: Mutex<Vec<thread::ThreadId>> = Mutex::new(Vec::new());
    let body = leak(|_, _, _| {
        RUNNERS.lock().unwrap().push(thread::current().id());
        None
    });
    on_these([(); 2].map(|()| driver::open(queueing_cpu())), |device| {
        [device, &device.stream()].into_iter().try_for_each(|stream| {
            Probe::<false>::call(body, &device.zeros(1)?, &mut device.zeros(1)?)
                .launch(stream, 1)?;
            poll_to_the_end(stream)
        })
    })?;
    let runners = RUNNERS.lock().unwrap();
    assert!(*runners == [runners[0]; 4] && runners[0] != thread::current().id());
    Ok(())
}

#[test]
fn each_stream_finishes_by_itself() -> Outcome {
    on_queue(|device| {
        let (mut slow, x, mut y) = (device.zeros(1)?, device.upload(&[1])?, device.zeros(1)?);
        let (_stop, stream) = (hold_up(device, &mut slow), device.stream());
        double(&x, &mut y).launch(&stream, 1)?;
        stream.sync()?;
        assert_eq!((device.poll()?, stream.poll()?), (Progress::Working, Progress::Idle));
        elsewhere(|| {
            assert_eq!(device.poll()?, Progress::Idle, "a thread has a stream of its own");
            add(&x, 5, &mut y).launch(device, 1)?;
            device.sync()
        })?;
        assert_eq!(device.read(&y)?, [6]);
        Ok(())
    })
}

#[test]
fn a_flush_waits_for_what_came_before_and_blocks_no_submitter() -> Outcome {
    on_queue(|device| {
        let (stream, mut first, mut second) = (device.stream(), device.zeros(1)?, device.zeros(1)?);
        let (idle, never) = (device.zeros(1)?, Stop::default());
        let point = never.point();
        let endless = leak(move |_, _, _| {
            point();
            None
        });
        thread::scope(|scope| {
            let (stop, _never) = (hold_up(&stream, &mut first), never);
            let flush = blocked(scope, || stream.flush());
            Probe::<false>::call(endless, &idle, &mut second).launch(&stream, 1)?;
            stop.open();
            // Without `/proc`, the flush may have begun after the second launch.
            if cfg!(target_os = "linux") {
                flush.join().unwrap()?;
                assert_eq!(stream.poll()?, Progress::Working);
            }
            assert_eq!(device.read(&first)?, [9]);
            Ok(())
        })
    })
}

#[test]
fn a_write_waits_for_the_launches_before_it() -> Outcome {
    on_queue(|device| {
        let (stream, mut x, mut y) = (device.stream(), device.zeros(1)?, device.zeros(1)?);
        thread::scope(|scope| {
            let stop = hold_up(&stream, &mut x);
            double(&x, &mut y).launch(&stream, 1)?;
            let write = blocked(scope, || stream.write(&mut x, &[1]));
            stop.open();
            write.join().unwrap()
        })?;
        assert_eq!((device.read(&x)?, device.read(&y)?), (vec![1], vec![18]));
        Ok(())
    })
}

#[test]
fn a_buffer_is_ordered_across_streams_with_no_waiting() -> Outcome {
    on_queue(|device| {
        let [one, two, three] = [(); 3].map(|()| device.stream());
        let (mut x, mut y) = (device.zeros(1)?, device.zeros(1)?);
        let stop = hold_up(&one, &mut x);
        double(&x, &mut y).launch(&two, 1)?;
        three.fill(&mut x, 4)?;
        assert_eq!([one.poll()?, two.poll()?, three.poll()?], [Progress::Working; 3]);
        stop.open();
        assert_eq!((device.read(&x)?, device.read(&y)?), (vec![4], vec![18]));
        Ok(())
    })
}

#[test]
fn a_fast_producer_waits() -> Outcome {
    on_queue(|device| {
        let (mut x, mut y, sent) = (device.zeros(1)?, device.zeros(1)?, AtomicU32::new(0));
        thread::scope(|scope| {
            let stop = hold_up(device, &mut x);
            let producer = blocked(scope, || {
                (0..500).try_for_each(|_| {
                    sent.fetch_add(2, Relaxed);
                    add(&x, 1, &mut y).launch(device, 1)?;
                    add(&y, 1, &mut x).launch(device, 1)
                })
            });
            assert!(sent.load(Relaxed) < 100);
            stop.open();
            producer.join().unwrap()
        })?;
        assert_eq!(device.read(&x)?, [1009]);
        Ok(())
    })
}

#[test]
fn an_async_read_returns_at_once_and_wakes_its_task() -> Outcome {
    on_queue(|device| {
        let (mut x, mut bad) = (device.zeros(1)?, device.zeros(0)?);
        let stop = hold_up(device, &mut x);
        double(&x, &mut bad).launch(device, 1)?;
        let (mut reading, failing) = (device.read_async(&x), device.read_async(&bad));
        drop(device.read_async(&x));
        device.fill(&mut x, 1)?;
        let (stale, alarm) = (Arc::new(Alarm::default()), Arc::new(Alarm::default()));
        assert!(stale.poll(&mut reading).is_pending() && alarm.poll(&mut reading).is_pending());
        stop.open();
        alarm.wait();
        assert_eq!(alarm.poll(&mut reading), Poll::Ready(Ok(vec![9])));
        assert!(overran(block_on(failing)));
        device.sync()
    })
}

#[test]
fn exclusive_and_trim_wait_for_queued_work() -> Outcome {
    on_queue(|device| {
        let waits: [fn(&Device) -> Outcome; 2] = [|it| it.exclusive(|_| {}), Device::trim];
        waits.into_iter().try_for_each(|wait| {
            thread::scope(|scope| {
                let stop = hold_up(device, &mut device.zeros(1)?);
                let waiting = blocked(scope, move || wait(device));
                stop.open();
                waiting.join().unwrap()
            })
        })
    })
}

#[test]
fn queued_work_outlives_its_device() -> Outcome {
    let _alone = crate::devices::alone();
    let (device, after) = (driver::open(queueing_cpu()), Stop::default());
    let (mut x, mut y, point) = (device.zeros(1)?, device.zeros(1)?, after.point());
    let stop = hold_up(&device, &mut x);
    let body = leak(move |_, x, _| {
        if x == [9] {
            point();
        }
        None
    });
    Probe::<false>::call(body, &x, &mut y).launch(&device, 1)?;
    drop((device, x, y, stop));
    after.wait_until_reached();
    Ok(())
}
