//! Having a device to oneself, and meeting one that is in use.

use crate::HOSTED;
use crate::devices::{Outcome, on_each, on_these};
use crate::kernels::{add, double};
use crate::meeting::{blocked, elsewhere, stopped};
use crate::registry::itself;
use crate::support::{Body, Probe};
use kernlet::{Device, Error, Progress, Simd};
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

#[test]
fn the_token_works_again_and_anywhere() -> Outcome {
    on_each(|device| {
        let (x, mut y) = (device.upload(&[1])?, device.zeros(1)?);
        let sum = device.exclusive(|token| {
            let mut z = token.exclusive(|inner| inner.zeros(1))??;
            elsewhere(|| double(&x, &mut y).launch(token, 1))?;
            add(&y, 1, &mut z).launch(&token.stream(), 1)?;
            token.read(&z)
        })??;
        assert_eq!(sum, [3]);
        Ok(())
    })
}

#[test]
fn the_holders_thread_is_refused_without_the_token() -> Outcome {
    on_each(|device| {
        let (x, mut y) = (device.upload(&[1])?, device.zeros(1)?);
        let stale = device.exclusive(Device::clone)?;
        device.exclusive(|token| {
            let made = token.zeros::<u32>(1).unwrap();
            for other in [device, &stale, made.device()] {
                let outcomes = [
                    double(&x, &mut y).launch(other, 1),
                    other.write(&mut y, &[5]),
                    other.read(&x).map(drop),
                    other.zeros::<u32>(1).map(drop),
                    other.set_budget(Some(0)),
                    other.flush(),
                    other.exclusive(|_| {}),
                ];
                assert_eq!(outcomes, [(); 7].map(|()| Err(itself())));
                // These need no entry.
                assert_eq!((other.memory().used, other.poll()), (12, token.poll()));
                assert_eq!(other.properties(), token.properties());
            }
        })?;
        assert_eq!((stale.read(&y)?, device.memory().budget), (vec![0], None));
        Ok(())
    })
}

#[test]
fn other_threads_are_shut_out() -> Outcome {
    on_each(|device| {
        let (x, mut y) = (device.upload(&[1])?, device.zeros(1)?);
        let (doubling, seen) = (device.record(|tape| double(&x, &mut y).launch(tape, 1))?, &y);
        thread::scope(|scope| {
            let others = device.exclusive(|token| {
                let attempts: [Box<dyn Fn() -> Outcome + Send>; 2] =
                    [Box::new(|| device.replay(&doubling)), Box::new(|| device.exclusive(|_| {}))];
                let waiting = attempts.map(|attempt| {
                    if HOSTED {
                        return Some(blocked(scope, attempt));
                    }
                    assert_eq!(elsewhere(attempt), Err(Error::Busy));
                    None
                });
                assert_eq!(token.read(seen), Ok(vec![0]));
                waiting
            })?;
            others.into_iter().flatten().try_for_each(|other| other.join().unwrap())
        })?;
        assert_eq!(device.read(&y)?, [if HOSTED { 2 } else { 0 }]);
        Ok(())
    })
}

#[test]
fn it_begins_with_every_stream_idle() -> Outcome {
    on_each(|device| {
        let (stream, x, mut y) = (device.stream(), device.zeros(5000)?, device.zeros(5000)?);
        (0..10).try_for_each(|_| double(&x, &mut y).launch(&stream, 5000))?;
        assert_eq!(device.exclusive(|_| stream.poll())?, Ok(Progress::Idle));
        Ok(())
    })
}

/// A CPU with one thread, which runs each launch on its caller.
fn plain_cpu() -> [Device; 1] {
    [kernlet::cpu_with(Simd::best(), 1)]
}

#[test]
fn a_launch_in_progress_is_in_the_way_only_of_its_own_buffers() -> Outcome {
    on_these(plain_cpu(), |device| {
        let (x, mut y, mut apart) = (device.upload(&[1])?, device.zeros(1)?, device.zeros(1)?);
        thread::scope(|scope| {
            let stop = crate::meeting::Stop::default();
            let point = stop.point();
            let body = crate::support::leak(move |_, _, y| {
                point();
                y[0].store(9, Relaxed);
                None
            });
            let slow =
                device.record(|tape| Probe::<false>::call(body, &x, &mut y).launch(tape, 1))?;
            scope.spawn(move || device.replay(&slow).unwrap());
            stop.wait_until_reached();

            double(&x, &mut apart).launch(device, 1)?;
            assert_eq!((device.read(&apart)?, device.memory().used), (vec![2], 12));
            let y = &y;
            let (read, hold) = (move || device.read(y), || device.exclusive(|_| {}));
            if !HOSTED {
                assert_eq!((read(), hold()), (Err(Error::Busy), Err(Error::Busy)));
                assert_eq!(double(y, &mut apart).launch(device, 1), Err(Error::Busy));
                assert_eq!(device.read(&apart)?, [2]);
                return Ok(());
            }
            let (read, hold) = (blocked(scope, read), blocked(scope, hold));
            stop.open();
            assert_eq!(read.join().unwrap()?, [9]);
            hold.join().unwrap()
        })?;
        assert_eq!(device.read(&y)?, [9]);
        Ok(())
    })
}

/// The kernel's call stands in for an interrupt that preempts the launch.
#[test]
fn a_call_from_inside_a_launch_never_hangs() -> Outcome {
    on_these(plain_cpu(), |device| {
        let interrupt: Body = &|_, _, _| {
            let mut y = [0];
            let outcome = double(&[2], &mut y).launch(device, 1).map(|()| y);
            assert_eq!(outcome, if HOSTED { Err(Error::Reentrant) } else { Ok([4]) });
            assert_eq!((device.exclusive(|_| {}), device.memory().used), (Err(itself()), 0));
            None
        };
        Probe::<false>::on_slice(&interrupt, &[0], &mut [0]).launch(device, 1)
    })
}

#[test]
fn a_holder_on_another_thread_holds_up_no_other_device() -> Outcome {
    on_each(|device| {
        thread::scope(|scope| {
            let (stop, holder) = stopped(scope, |point| device.exclusive(|_| point()));
            let [other] = plain_cpu();
            assert_eq!(other.read(&other.upload(&[1])?)?, [1]);
            assert_eq!((device.poll()?, device.memory().used), (Progress::Idle, 0));
            stop.open();
            holder.join().unwrap()
        })
    })
}

#[cfg(feature = "std")]
#[test]
fn a_holder_that_panics_lets_go() -> Outcome {
    on_each(|device| {
        let outcome: Outcome = device.exclusive(|_| panic!("on purpose"));
        assert!(matches!(outcome, Err(Error::Panicked(_))));
        assert_eq!(elsewhere(|| device.read(&device.upload(&[1])?))?, [1]);
        Ok(())
    })
}
