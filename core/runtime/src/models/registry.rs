//! Starting services.

use super::harness::{Plain, bare, hosted, race};
use crate::cpu::{self, BareMetal, Cpu};
use crate::registry::{self, DeviceId, Handle, Service};
use kernlet_kernel::{Error, Simd};

/// Its utilities say who made it.
struct Named;

impl Service for Named {
    type Utilities = u32;
}

const ID: DeviceId = DeviceId { driver: "model", index: 0 };

/// Notes `name` in `starts` if it is this caller that starts the service.
fn open(id: DeviceId, name: u32, starts: &Plain) -> Result<Handle<Named>, Error> {
    registry::get_or_create(id, || {
        starts.append(name);
        Ok((Named, name))
    })
}

#[test]
fn racing_callers_start_a_service_once() {
    hosted(3, || {
        let starts = Plain::default();
        let open = |name| open(ID, name, &starts).unwrap();
        let ((a, b), c) = race(|| race(|| open(1), || open(2)), || open(3));
        assert!(a == b && b == c);
        assert_eq!(starts.get(), *a.utilities());
    });
}

#[test]
fn a_failed_start_is_tried_again() {
    hosted(5, || {
        let starts = Plain::default();
        let fail = || {
            starts.append(1);
            Err(Error::DeviceLost)
        };
        let (failed, opened) =
            race(|| registry::get_or_create::<Named>(ID, fail), || open(ID, 2, &starts));
        assert_eq!(opened, Ok(registry::get(ID).unwrap()));
        match failed {
            Ok(_) => assert_eq!((failed, starts.get()), (opened, 2)),
            Err(error) => assert_eq!((error, starts.get()), (Error::DeviceLost, 12)),
        }
    });
}

#[test]
fn an_insert_wins_or_is_a_duplicate() {
    hosted(5, || {
        let starts = Plain::default();
        let (inserted, opened) = race(|| registry::insert(ID, Named, 1), || open(ID, 2, &starts));
        let duplicate = Err(Error::Duplicate { driver: ID.driver, index: ID.index });
        assert_eq!(opened, Ok(registry::get(ID).unwrap()));
        assert_eq!(inserted, if starts.get() == 0 { opened } else { duplicate });
    });
}

#[test]
fn a_start_may_open_a_service_that_another_thread_is_opening() {
    hosted(4, || {
        let (starts, other) = (Plain::default(), DeviceId { index: 1, ..ID });
        let start = || Ok((Named, *open(other, 1, &starts)?.utilities()));
        let (outer, inner) =
            race(|| registry::get_or_create(ID, start), || open(other, 2, &starts));
        assert_eq!((outer.clone().ok(), inner.ok()), (registry::get(ID), registry::get(other)));
        assert_eq!(*outer.unwrap().utilities(), starts.get());
    });
}

#[test]
fn with_no_system_a_second_starter_is_busy() {
    bare(6, || {
        let starts = Plain::default();
        let (a, b) = race(|| open(ID, 1, &starts), || open(ID, 2, &starts));
        let started = registry::get::<Named>(ID).unwrap();
        assert_eq!(starts.get(), *started.utilities());
        let (winner, loser) = if starts.get() == 1 { (a, b) } else { (b, a) };
        assert!(winner == Ok(started) && (loser == winner || loser == Err(Error::Busy)));
    });
}

#[test]
fn with_no_system_everyone_gets_the_shared_cpu() {
    bare(5, || {
        let open = || cpu::shared(|| Cpu::new(BareMetal, Simd::Scalar));
        let (a, b) = race(open, open);
        assert_eq!(a, b);
    });
}
