//! An operating system whose threads are loom's.

extern crate std;

use super::run::{self, PerRun};
use crate::Event;
use crate::system::{Local, System};
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;
use kernlet_kernel::Error;
use loom::sync::{Condvar, Mutex};

pub(super) struct Modelled;

/// Where the threads of one key sleep. No two keys share one, so no wake-up comes by luck.
#[derive(Default)]
struct Berth {
    key: usize,
    lock: Mutex<()>,
    woken: Condvar,
}

static BERTHS: PerRun<RefCell<Vec<Rc<Berth>>>> = PerRun::new();

fn berth(key: usize) -> Rc<Berth> {
    let mut berths = BERTHS.get(RefCell::default).borrow_mut();
    berths
        .iter()
        .find(|berth| berth.key == key)
        .cloned()
        .unwrap_or_else(|| berths.push_mut(Rc::new(Berth { key, ..Berth::default() })).clone())
}

/// Wakes the runtime's own threads, which then find no system and end.
pub(super) fn shut_down() {
    let berths = BERTHS.get(RefCell::default).borrow().clone();
    berths.iter().for_each(|berth| Modelled.unpark(berth.key));
}

impl System for Modelled {
    fn local(&self) -> Option<Rc<Local>> {
        loom::thread_local!(static LOCAL: Rc<Local> = Rc::default());
        LOCAL.try_with(Rc::clone).ok()
    }

    fn park(&self, key: usize, still: &dyn Fn() -> bool) {
        let berth = berth(key);
        let mut guard = berth.lock.lock().unwrap();
        while still() && !run::is_over() {
            guard = berth.woken.wait(guard).unwrap();
        }
    }

    fn unpark(&self, key: usize) {
        let berth = berth(key);
        drop(berth.lock.lock());
        berth.woken.notify_all();
    }

    fn now(&self) -> u64 {
        0
    }

    fn store(&self) -> Option<&'static dyn crate::cache::Store> {
        None
    }

    fn yield_now(&self) {
        loom::thread::yield_now();
    }

    fn spawn(&self, _: &'static str, life: fn()) -> bool {
        super::spawn(life);
        true
    }

    /// Loom reports by panicking, so nothing is caught.
    fn catch(&self, work: &mut dyn FnMut()) -> Result<(), Error> {
        work();
        Ok(())
    }

    fn log(&self, _: &str, _: &Event<'_>) {}
}
