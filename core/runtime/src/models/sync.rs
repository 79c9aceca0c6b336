//! `Lock`, `Signal` and `Cause`.

use super::harness::{Plain, bare, hosted, race};
use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicU32, Cause, Lock, Signal};
use kernlet_kernel::Error;

fn lock_has_one_holder() {
    static LOCK: Lock<u32> = Lock::new(7);
    let (order, steps) = (Plain::default(), AtomicU32::new(0));
    let hold = |digit| {
        // Loom can preempt at each step, so the other thread finds the lock taken.
        steps.fetch_add(1, Relaxed);
        LOCK.with(|count| {
            steps.fetch_add(1, Relaxed);
            order.append(digit);
            *count += 1;
        });
    };
    race(|| hold(1), || hold(2));
    assert!(matches!((order.get(), LOCK.with(|count| *count)), (12 | 21, 9)));
}

#[test]
fn a_lock_has_one_holder() {
    hosted(5, lock_has_one_holder);
    bare(5, lock_has_one_holder);
}

#[test]
fn no_wake_up_is_lost() {
    hosted(3, || {
        let (signal, count) = (Signal::new(), AtomicU32::new(0));
        let step = || {
            count.fetch_add(1, Relaxed);
            signal.notify();
        };
        let wait = || signal.wait_until(|| count.load(Relaxed) == 2).unwrap();
        race(wait, || (0..2).for_each(|_| step()));
    });
}

#[test]
fn every_sleeper_is_woken() {
    hosted(2, || {
        let (signal, count) = (Signal::new(), AtomicU32::new(0));
        let wait = || signal.wait_until(|| count.load(Relaxed) == 1).unwrap();
        let step = || {
            count.store(1, Relaxed);
            signal.notify();
        };
        race(|| race(wait, wait), step);
    });
}

#[test]
fn with_no_system_a_signal_tries_once() {
    bare(5, || {
        let (signal, count, mut seen) = (Signal::new(), AtomicU32::new(0), None);
        let is_ready = || {
            assert_eq!(seen.replace(count.load(Relaxed)), None);
            seen == Some(1)
        };
        let (outcome, ()) = race(|| signal.wait_until(is_ready), || count.store(1, Relaxed));
        assert_eq!(outcome, if seen == Some(1) { Ok(()) } else { Err(Error::Busy) });
    });
}

#[test]
fn a_cause_is_given_once_and_never_lost() {
    hosted(5, || {
        let cause = Cause::default();
        cause.set(&Error::DeviceLost);
        let (first, ()) = race(|| cause.take(), || cause.set(&Error::Busy));
        assert_eq!(first, Err(Error::DeviceLost));
        assert!(matches!(cause.take(), Ok(()) | Err(Error::Busy)));
        let (early, ()) = race(|| cause.take(), || cause.set(&Error::Busy));
        assert!(early.is_err() != cause.take().is_err());
    });
}
