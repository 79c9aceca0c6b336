//! Starting services, and giving them tasks.

use crate::HOSTED;
use crate::devices::{Outcome, patiently};
use crate::meeting::{blocked, elsewhere, stopped};
use kernlet::Error;
use kernlet::registry::{self, DeviceId, Handle, Service};
use std::sync::Barrier;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread;

/// It keeps the numbers that tasks give it.
#[derive(Default)]
struct List(Vec<u32>);

impl Service for List {
    type Utilities = &'static str;
}

struct Other;

impl Service for Other {
    type Utilities = ();
}

/// An id that no other test has.
fn new_id() -> DeviceId {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    DeviceId { driver: "list", index: NEXT.fetch_add(1, Relaxed) }
}

fn start() -> Result<(List, &'static str), Error> {
    Ok((List::default(), "started"))
}

fn new_list() -> Handle<List> {
    registry::get_or_create(new_id(), start).unwrap()
}

fn push(handle: &Handle<List>, number: u32) -> Outcome {
    handle.submit(move |list| list.0.push(number))
}

fn contents(handle: &Handle<List>) -> Vec<u32> {
    handle.submit_and_wait(|list| list.0.clone()).unwrap()
}

/// What a caller gets that would wait for itself. With no `std`, it is not known to be itself.
pub fn itself() -> Error {
    if HOSTED { Error::Reentrant } else { Error::Busy }
}

#[test]
fn there_is_one_service_for_each_device_and_type() -> Outcome {
    let id = new_id();
    assert!(registry::get::<List>(id).is_none());
    let list = registry::get_or_create(id, start)?;
    assert_eq!(registry::get_or_create(id, || unreachable!()), Ok(list.clone()));
    assert_eq!(registry::get(id), Some(list.clone()));
    assert_ne!(list, new_list());
    assert!(registry::get::<Other>(id).is_none());
    registry::insert(id, Other, ()).map(drop)
}

#[test]
fn a_duplicate_is_an_error_and_leaves_the_first() -> Outcome {
    let id = new_id();
    registry::insert(id, List(vec![1]), "first")?;
    let duplicate = Error::Duplicate { driver: "list", index: id.index };
    assert_eq!(registry::insert(id, List(vec![2]), "second"), Err(duplicate));
    let kept = registry::get_or_create(id, start)?;
    assert_eq!((contents(&kept), *kept.utilities()), (vec![1], "first"));
    Ok(())
}

#[test]
fn starting_may_open_other_services_but_not_itself() -> Outcome {
    let id = new_id();
    let list = registry::get_or_create(id, || {
        push(&new_list(), 1)?;
        registry::get_or_create(id, || Ok((Other, ())))?;
        assert_eq!(registry::get_or_create(id, start), Err(itself()));
        assert_eq!(registry::insert(id, List::default(), ""), Err(itself()));
        let cpu = kernlet::cpu();
        Ok((List(cpu.read(&[7])?), "outer"))
    })?;
    assert_eq!(contents(&list), [7]);
    Ok(())
}

#[test]
fn a_slow_start_stalls_only_those_who_want_the_same_service() -> Outcome {
    let id = new_id();
    thread::scope(|scope| {
        let (stop, first) = stopped(scope, |point| {
            registry::get_or_create(id, || {
                point();
                start()
            })
        });
        push(&new_list(), 1)?;
        registry::get_or_create(id, || Ok((Other, ())))?;
        assert!(registry::get::<List>(id).is_none());
        let again = move || registry::get_or_create::<List>(id, || unreachable!());
        let second = HOSTED.then(|| blocked(scope, again));
        assert!(HOSTED || again() == Err(Error::Busy));
        stop.open();
        let first = first.join().unwrap()?;
        assert_eq!(second.map_or_else(again, |second| second.join().unwrap())?, first);
        Ok(())
    })
}

#[test]
fn racing_callers_start_a_service_once() {
    for _ in 0..50 {
        let (id, starts, line) = (new_id(), AtomicU32::new(0), Barrier::new(4));
        let counted = || start().inspect(|_| _ = starts.fetch_add(1, Relaxed));
        let race = || {
            line.wait();
            patiently(|| registry::get_or_create(id, counted)).unwrap()
        };
        let handles =
            thread::scope(|s| [(); 4].map(|()| s.spawn(race)).map(|it| it.join().unwrap()));
        assert!(starts.into_inner() == 1 && handles.iter().all(|handle| *handle == handles[0]));
    }
}

#[test]
fn a_failed_start_is_tried_again() -> Outcome {
    let id = new_id();
    thread::scope(|scope| {
        let (stop, first) = stopped(scope, |point| {
            registry::get_or_create::<List>(id, || {
                point();
                Err(Error::DeviceLost)
            })
        });
        let again = move || registry::get_or_create(id, start);
        let waiting = HOSTED.then(|| blocked(scope, again));
        stop.open();
        assert_eq!(first.join().unwrap(), Err(Error::DeviceLost));
        assert_eq!(*waiting.map_or_else(again, |it| it.join().unwrap())?.utilities(), "started");
        Ok(())
    })
}

#[test]
fn a_task_that_is_waited_for_may_borrow() -> Outcome {
    let (list, mut mine) = (new_list(), vec![2]);
    push(&list, 1)?;
    assert_eq!(list.submit_and_wait(|list| mine.append(&mut list.0)), Ok(()));
    assert_eq!(mine, [2, 1]);
    list.flush()
}

#[test]
fn submitting_from_inside_a_service_is_an_error() -> Outcome {
    let (list, other) = (new_list(), new_list());
    list.submit_and_wait(|_| {
        let outcomes = [push(&list, 1), list.submit_and_wait(|_| {}), list.exclusive(|_| {})];
        assert_eq!(outcomes, [(); 3].map(|()| Err(itself())));
        assert_eq!(other.submit_and_wait(|_| push(&list, 1)), Ok(Err(itself())));
        assert_eq!(*list.utilities(), "started");
    })?;
    push(&list, 2)?;
    assert_eq!(contents(&list), [2]);
    Ok(())
}

#[test]
fn tasks_that_find_the_service_busy_are_kept_in_order_or_refused() -> Outcome {
    let list = new_list();
    thread::scope(|scope| {
        let (stop, _) = stopped(scope, |point| list.submit(move |_| point()));
        assert_eq!(*list.utilities(), "started");
        if !HOSTED {
            assert_eq!(push(&list, 0), Err(Error::Busy));
            return Ok(());
        }
        (0..3).try_for_each(|number| push(&list, number))?;
        let flush = blocked(scope, || list.flush());
        push(&list, 3)?;
        let producer = blocked(scope, || (4..1000).try_for_each(|number| push(&list, number)));
        stop.open();
        flush.join().unwrap().and(producer.join().unwrap())
    })?;
    assert_eq!(contents(&list), Vec::from_iter(0..if HOSTED { 1000 } else { 0 }));
    Ok(())
}

#[test]
fn many_threads_lose_no_task() {
    let list = new_list();
    let work = |thread: u32| {
        for number in thread * 1000..thread * 1000 + 300 {
            let attempt = || match number % 7 {
                0 => list.submit_and_wait(|list| list.0.push(number)),
                1 => list.exclusive(|token| push(token, number))?,
                _ => push(&list, number),
            };
            patiently(attempt).unwrap();
        }
    };
    thread::scope(|scope| (0..4).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    let all = contents(&list);
    for thread in 0..4 {
        let own = all.iter().copied().filter(|number| number / 1000 == thread);
        assert!(own.eq(thread * 1000..thread * 1000 + 300));
    }
}

#[test]
fn exclusive_lets_in_only_its_token() -> Outcome {
    let list = new_list();
    let stale = list.exclusive(Handle::clone)?;
    list.exclusive(|token| {
        assert_eq!((push(&list, 0), push(&stale, 0)), (Err(itself()), Err(itself())));
        assert_eq!(list.exclusive(|_| {}), Err(itself()));
        token.exclusive(|inner| push(inner, 1).and(push(token, 2)))??;
        assert_eq!(elsewhere(|| push(&list, 4)), if HOSTED { Ok(()) } else { Err(Error::Busy) });
        elsewhere(|| push(token, 3))?;
        token.flush()?;
        assert_eq!(contents(token), [1, 2, 3]);
        Ok(())
    })??;
    assert_eq!(contents(&stale), [1, 2, 3, 4][..3 + usize::from(HOSTED)]);
    Ok(())
}

#[cfg(feature = "std")]
mod panics {
    use super::*;

    fn panicked<T>() -> Result<T, Error> {
        Err(Error::Panicked(kernlet::Message::new("on purpose")))
    }

    #[test]
    fn each_costs_its_caller_an_error_and_leaves_the_service_usable() -> Outcome {
        let id = new_id();
        assert_eq!(registry::get_or_create::<List>(id, || panic!("on purpose")), panicked());
        let list = registry::get_or_create(id, start)?;
        assert_eq!(list.submit(|_| panic!("on purpose")), panicked());
        assert_eq!(list.submit_and_wait(|_| panic!("on {}", "purpose")), panicked::<()>());
        assert_eq!(list.exclusive(|_| panic!("on purpose")), panicked::<()>());
        elsewhere(|| push(&list, 1))?;
        assert_eq!(contents(&list), [1]);
        list.flush()
    }

    #[test]
    fn a_task_that_was_left_behind_is_answered_for_by_its_own_threads_flush() -> Outcome {
        let list = new_list();
        thread::scope(|scope| {
            let (stop, runner) =
                stopped(scope, |point| list.submit(move |_| point()).and_then(|()| list.flush()));
            list.submit(|_| panic!("on purpose"))?;
            push(&list, 1)?;
            stop.open();
            runner.join().unwrap()
        })?;
        push(&list, 2)?;
        assert_eq!((list.flush(), list.flush()), (panicked(), Ok(())));
        assert_eq!(contents(&list), [1, 2]);
        Ok(())
    }
}
