//! The pool's accounts, and blocks that change hands while work is queued.

use super::harness::{append, bare, direct, hosted, queued, race};
use super::queue::{check, value};
use crate::Device;
use crate::memory::Span;
use crate::sync::Arc;
use kernlet_kernel::launch::Place;
use kernlet_kernel::{Error, Input};

/// The bytes that are used and reserved, and the peak.
fn accounts(device: &Device) -> [u64; 3] {
    let report = device.memory();
    [report.used, report.reserved, report.peak]
}

fn one_fits_the_budget() {
    let device = direct();
    device.set_budget(Some(4)).unwrap();
    let (a, b) = race(|| device.zeros::<u32>(1), || device.zeros::<u32>(1));
    let (_kept, refused) = if a.is_ok() { (a, b) } else { (b, a) };
    assert_eq!(refused.unwrap_err(), Error::OutOfMemory { requested: 4, used: 4, limit: 4 });
    assert_eq!(accounts(&device), [4, 4, 4]);
}

#[test]
fn racing_requests_keep_to_the_budget() {
    hosted(3, one_fits_the_budget);
    bare(3, one_fits_the_budget);
}

fn accounts_balance() {
    let device = direct();
    let first = device.zeros::<u32>(1).unwrap();
    let release = || {
        drop(first);
        device.trim().unwrap();
    };
    let ((), second) = race(release, || device.zeros::<u32>(1).unwrap());
    check(|| {
        assert!(matches!(accounts(&device), [4, 4 | 64, 4 | 8]));
        drop(second);
        device.trim().unwrap();
        assert!(matches!(accounts(&device), [0, 0, 4 | 8]));
    });
}

#[test]
fn the_accounts_balance_after_a_drop_a_trim_and_a_request() {
    hosted(3, accounts_balance);
    bare(3, accounts_balance);
}

#[test]
fn the_next_owner_of_a_block_comes_after_its_queued_work() {
    hosted(2, || {
        let device = queued();
        append(&device, &device.zeros(1).unwrap(), 0).unwrap();
        let reused = device.stream().upload(&[5]).unwrap();
        check(|| assert_eq!((value(&reused), accounts(&device)), (5, [4, 64, 4])));
    });
}

#[test]
fn trim_waits_for_the_work_on_a_dropped_buffer() {
    hosted(2, || {
        let device = queued();
        let x = device.zeros(1).unwrap();
        let Place::Device { record: span, .. } = x.bind().place else { unreachable!() };
        // SAFETY: `x` is live.
        let span: &Span = unsafe { span.as_ref() }.downcast_ref().unwrap();
        let block = Arc::downgrade(&span.owner.block);
        append(&device.stream(), &x, 1).unwrap();
        drop(x);
        device.trim().unwrap();
        assert_eq!((block.strong_count(), accounts(&device)), (0, [0, 0, 4]));
    });
}
