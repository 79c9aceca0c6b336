//! Reads that are not waited for. Their callers run no jobs, so the dispatcher must.

use super::harness::{append, hosted, queued, race};
use super::queue::{check, value, zero};
use crate::driver::{Command, Destination, Op, Sequence, Submission};
use crate::observe::Note;
use crate::sync::Arc;
use alloc::vec;
use core::cell::Cell;
use core::ptr::NonNull;
use kernlet_kernel::Error;
use loom::future::block_on;

#[test]
fn a_read_wakes_its_task_and_misses_later_work() {
    hosted(2, || {
        let device = queued();
        let x = zero(&device);
        append(&device, &x, 1).unwrap();
        let reading = device.read_async(&x);
        append(&device, &x, 2).unwrap();
        assert_eq!(block_on(reading), Ok(vec![1]));
        check(|| assert_eq!(value(&x), 12));
    });
}

#[test]
fn a_read_gives_the_failure_before_it() {
    hosted(2, || {
        let device = queued();
        let x = zero(&device);
        append(&device, &x, 0).unwrap();
        assert!(matches!(block_on(device.read_async(&x)), Err(Error::Fault(_))));
        assert_eq!(device.sync(), Ok(()));
    });
}

#[test]
fn nothing_is_delivered_once_the_inbox_is_closed() {
    hosted(5, || {
        let mut byte = [0];
        let destination = NonNull::from(&mut byte[..]);
        // SAFETY: the byte is not used until the inbox is closed.
        let stream = &Arc::new(unsafe { Sequence::with_inbox(Some(Destination(destination))) });
        let (note, is_accepted) = (&Note::None, Cell::new(false));
        let submission =
            Submission { op: Op::Read, regions: &[], stream, waiter: None, note, is_accepted };
        let pending = Command(&submission).keep();
        let close = || {
            stream.close_inbox();
            // SAFETY: the inbox is closed.
            unsafe { destination.cast::<u8>().write(7) };
        };
        race(close, || {
            pending.deliver(0, &[1]);
            pending.settle(Ok(()));
        });
        assert_eq!((byte, stream.unsettled()), ([7], 0));
    });
}
