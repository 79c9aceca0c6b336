//! The CPU queue, its dispatcher, and the lines at each block.

use super::harness::{append, assign, bare, direct, hosted, peek, queued, race};
use crate::{Buffer, Device, Progress};
use alloc::vec;
use kernlet_kernel::Error;

/// A buffer that holds 0, made without a command.
pub(super) fn zero(device: &Device) -> Buffer<u32> {
    device.take_over(vec![0]).unwrap()
}

pub(super) fn value(buffer: &Buffer<u32>) -> u32 {
    buffer.device().read(buffer).unwrap()[0]
}

/// Ends the search: what a model does next only checks the result.
pub(super) fn check(result: impl FnOnce()) {
    loom::stop_exploring();
    result();
    loom::explore();
}

#[test]
fn callers_take_turns_at_a_buffer() {
    hosted(2, || {
        let device = direct();
        let x = zero(&device);
        race(|| append(&device, &x, 1).unwrap(), || append(&device, &x, 2).unwrap());
        check(|| assert!(matches!(value(&x), 12 | 21)));
    });
}

#[test]
fn commands_that_cross_do_not_wait_for_each_other() {
    hosted(2, || {
        let device = direct();
        let (x, y) = (zero(&device), device.take_over(vec![1]).unwrap());
        race(|| assign(&device, &x, &y).unwrap(), || assign(&device, &y, &x).unwrap());
        check(|| assert_eq!(value(&x), value(&y)));
    });
}

#[test]
fn two_producers_share_a_buffer_with_the_dispatcher() {
    hosted(1, || {
        let device = queued();
        let x = zero(&device);
        race(|| append(&device, &x, 1).unwrap(), || append(&device, &x, 2).unwrap());
        assert!(matches!(value(&x), 12 | 21));
    });
}

#[test]
fn a_buffer_orders_two_streams() {
    hosted(2, || {
        let device = queued();
        let (x, y, other) = (zero(&device), zero(&device), device.stream());
        append(&device, &x, 1).unwrap();
        assign(&other, &x, &y).unwrap();
        append(&device, &x, 2).unwrap();
        device.flush().unwrap();
        check(|| assert_eq!((value(&x), value(&y)), (12, 1)));
    });
}

/// The second launch could start at once, but for the first, which waits for another stream.
#[test]
fn a_stream_keeps_its_order() {
    hosted(2, || {
        let device = queued();
        let (x, y, other) = (zero(&device), zero(&device), device.stream());
        append(&other, &x, 1).and(append(&device, &x, 2)).and(append(&device, &y, 3)).unwrap();
        assert_eq!((value(&y), peek(&x)), (3, 12));
    });
}

#[test]
fn flush_waits_for_the_stream() {
    hosted(2, || {
        let device = queued();
        let x = zero(&device);
        append(&device, &x, 1).and(append(&device, &x, 2)).and(device.flush()).unwrap();
        assert_eq!(peek(&x), 12);
    });
}

#[test]
fn producers_wait_at_a_full_queue() {
    hosted(1, || {
        let device = queued();
        let x = zero(&device);
        let twice = |digit| append(&device, &x, digit).and(append(&device, &x, digit + 1)).unwrap();
        race(|| twice(1), || twice(3));
        check(|| assert!(matches!(value(&x), 1234 | 1324 | 1342 | 3124 | 3142 | 3412)));
    });
}

#[test]
fn a_thread_can_flush_a_stream_that_another_is_filling() {
    hosted(2, || {
        let stream = queued().stream();
        let x = zero(&stream);
        race(|| stream.flush().unwrap(), || append(&stream, &x, 1).unwrap());
        check(|| assert_eq!(value(&x), 1));
    });
}

/// The second job may arrive while `flush` attends the stream, and polling runs no jobs.
#[test]
fn the_dispatcher_takes_over_from_an_attendant_that_leaves() {
    hosted(1, || {
        let stream = queued().stream();
        let x = zero(&stream);
        append(&stream, &x, 1).unwrap();
        race(|| stream.flush().unwrap(), || append(&stream, &x, 2).unwrap());
        while stream.poll().unwrap() == Progress::Working {
            loom::thread::yield_now();
        }
        assert_eq!(peek(&x), 12);
    });
}

#[test]
fn a_failure_is_marked_before_the_next_command_starts() {
    hosted(2, || {
        let device = queued();
        let (x, y, other) = (zero(&device), zero(&device), device.stream());
        append(&device, &x, 0).and(assign(&other, &x, &y)).unwrap();
        assert!(matches!(other.sync(), Err(Error::Fault(_))));
        check(|| assert!(matches!(device.read(&y), Err(Error::Fault(_)))));
    });
}

#[test]
fn idle_never_hides_a_failure() {
    hosted(2, || {
        let device = queued();
        append(&device, &zero(&device), 0).unwrap();
        match device.poll() {
            Ok(progress) => assert!(progress == Progress::Working && device.sync().is_err()),
            Err(error) => assert!(matches!(error, Error::Fault(_)) && device.sync().is_ok()),
        }
    });
}

#[test]
fn exclusive_waits_for_every_stream() {
    hosted(2, || {
        let device = queued();
        let (x, other) = (zero(&device), device.stream());
        append(&other, &x, 1).unwrap();
        assert_eq!(device.exclusive(|_| peek(&x)), Ok(1));
    });
}

#[test]
fn with_no_system_a_buffer_in_use_is_busy_and_unchanged() {
    bare(3, || {
        let device = queued();
        let x = zero(&device);
        let (a, b) = race(|| append(&device, &x, 1), || append(&device, &x, 2));
        assert!(matches!(
            (a, b, value(&x)),
            (Ok(()), Ok(()), 12 | 21)
                | (Ok(()), Err(Error::Busy), 1)
                | (Err(Error::Busy), Ok(()), 2)
        ));
    });
}
