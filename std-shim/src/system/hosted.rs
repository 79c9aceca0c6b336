//! The runtime's system, on `std`.

use crate::cache::{self, FileStore, Store};
use crate::pool::STACK_BYTES;
use crate::tune::Policy;
use crate::{Error, Event, Message};
use kernlet_runtime::system::{Local, System};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::string::String;
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::Instant;

pub(super) struct Hosted;

/// Where threads sleep. Keys that share one only wake each other needlessly.
fn berth(key: usize) -> &'static (Mutex<()>, Condvar) {
    static BERTHS: [(Mutex<()>, Condvar); 61] = [const { (Mutex::new(()), Condvar::new()) }; _];
    &BERTHS[key % BERTHS.len()]
}

impl System for Hosted {
    fn local(&self) -> Option<Rc<Local>> {
        std::thread_local!(static LOCAL: Rc<Local> = Rc::default());
        LOCAL.try_with(Rc::clone).ok()
    }

    fn park(&self, key: usize, still: &dyn Fn() -> bool) {
        let (lock, woken) = berth(key);
        drop(woken.wait_while(lock.lock().unwrap_or_else(PoisonError::into_inner), |()| still()));
    }

    fn unpark(&self, key: usize) {
        let (lock, woken) = berth(key);
        drop(lock.lock());
        woken.notify_all();
    }

    fn now(&self) -> u64 {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        EPOCH.elapsed().as_nanos() as u64
    }

    fn yield_now(&self) {
        thread::yield_now();
    }

    fn spawn(&self, name: &'static str, life: fn()) -> bool {
        thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(life).is_ok()
    }

    fn catch(&self, work: &mut dyn FnMut()) -> Result<(), Error> {
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref().copied());
            Error::Panicked(Message::new(text.unwrap_or("no message")))
        })
    }

    fn log(&self, device: &str, event: &Event<'_>) {
        let level = match event {
            Event::Launched { .. } => log::Level::Trace,
            Event::CacheFailed(_) => log::Level::Warn,
            _ => log::Level::Debug,
        };
        log::log!(target: "kernlet", level, "{device}: {event}");
    }

    fn store(&self) -> Option<&'static dyn Store> {
        static FILES: LazyLock<FileStore> =
            LazyLock::new(|| FileStore::at(cache::folder().as_deref()));
        Some(&*FILES)
    }

    fn tuning(&self) -> Result<Policy, Error> {
        crate::tune::from_environment()
    }
}
