//! Passes, turns and holds.

use super::harness::{Plain, bare, hosted, race};
use crate::registry::{Handle, Service};
use crate::system::Caller;
use alloc::sync::Arc;
use kernlet_kernel::Error;

/// The order in which tasks ran. Loom cannot see the service's own mutex, so only the gate guards it.
struct Log(Arc<Plain>);

impl Service for Log {
    type Utilities = Arc<Plain>;
}

fn service() -> Handle<Log> {
    let log = Arc::<Plain>::default();
    Handle::new(Log(log.clone()), log)
}

fn task(digit: u32) -> impl FnOnce(&mut Log) {
    move |log| log.0.append(digit)
}

/// Uses the log under a pass, which does not shut out a turn.
fn peek(handle: &Handle<Log>) -> Result<u32, Error> {
    handle.pass(&Caller::current()).map(|_pass| handle.utilities().get())
}

#[test]
fn one_threads_tasks_run_in_order_through_a_full_backlog() {
    hosted(4, || {
        let handle = service();
        let submit = || (1..=3).for_each(|digit| handle.submit(task(digit)).unwrap());
        race(submit, || handle.submit_and_wait(task(9)).unwrap());
        assert!(matches!(handle.utilities().get(), 9123 | 1923 | 1293 | 1239));
    });
}

#[test]
fn a_task_that_waits_comes_after_one_left_behind() {
    hosted(4, || {
        let handle = service();
        let submit = || handle.submit(task(1)).and(handle.submit_and_wait(task(2))).unwrap();
        race(submit, || handle.submit(task(9)).unwrap());
        assert!(matches!(handle.utilities().get(), 912 | 192 | 129));
    });
}

#[test]
fn flush_waits_for_a_task_left_behind() {
    hosted(4, || {
        let (handle, done) = (service(), Arc::<Plain>::default());
        let flush = || {
            let own = done.clone();
            handle.submit(move |_| own.append(1)).and(handle.flush()).unwrap();
            assert_eq!(done.get(), 1);
        };
        race(flush, || handle.submit(task(2)).and(handle.exclusive(|_| ())).unwrap());
    });
}

#[test]
fn a_hold_shuts_out_turns_and_then_runs_the_backlog() {
    hosted(4, || {
        let handle = service();
        let work = |token: &Handle<Log>| {
            token.utilities().append(1);
            token.exclusive(|inner| inner.submit(task(2)))??;
            assert_eq!(handle.submit(task(7)), Err(Error::Reentrant));
            token.submit_and_wait(task(3))
        };
        race(|| handle.exclusive(work).flatten().unwrap(), || handle.submit(task(9)).unwrap());
        assert!(matches!(handle.utilities().get(), 9123 | 1239));
    });
}

#[test]
fn holds_shut_out_passes_and_each_other() {
    hosted(3, || {
        let handle = service();
        let hold = |digit| handle.exclusive(|token| token.utilities().append(digit)).unwrap();
        let (_, seen) = race(|| race(|| hold(1), || hold(2)), || peek(&handle).unwrap());
        assert!(matches!((handle.utilities().get(), seen), (12, 0 | 1 | 12) | (21, 0 | 2 | 21)));
    });
}

#[test]
fn a_token_works_on_another_thread() {
    hosted(3, || {
        let handle = service();
        let work = |token: &Handle<Log>| {
            race(|| token.submit(task(1)).unwrap(), || token.submit(task(2)).unwrap());
        };
        race(|| handle.exclusive(work).unwrap(), || handle.submit(task(9)).unwrap());
        assert!(matches!(handle.utilities().get(), 912 | 921 | 129 | 219));
    });
}

#[test]
fn an_old_token_opens_nothing() {
    hosted(4, || {
        let handle = service();
        let old = handle.exclusive(Handle::clone).unwrap();
        let work = |token: &Handle<Log>| token.submit(task(1)).and(token.submit(task(2)));
        race(|| handle.exclusive(work).flatten().unwrap(), || old.submit(task(9)).unwrap());
        assert!(matches!(handle.utilities().get(), 912 | 129));
    });
}

#[test]
fn with_no_system_a_shut_gate_is_busy_and_nothing_is_run() {
    bare(5, || {
        let handle = service();
        let work = |token: &Handle<Log>| token.submit(task(1)).and(token.submit(task(2))).unwrap();
        let other = || (handle.submit(task(9)), peek(&handle));
        let (held, (submitted, seen)) = race(|| handle.exclusive(work), other);
        assert!(matches!(seen, Ok(0 | 9 | 12 | 129 | 912) | Err(Error::Busy)));
        assert!(matches!(
            (held, submitted, peek(&handle).unwrap()),
            (Ok(()), Ok(()), 129 | 912)
                | (Ok(()), Err(Error::Busy), 12)
                | (Err(Error::Busy), Ok(()), 9)
                | (Err(Error::Busy), Err(Error::Busy), 0)
        ));
    });
}
