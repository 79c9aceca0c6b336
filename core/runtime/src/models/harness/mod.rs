//! Running a model.

pub(crate) mod atomic;
mod kernels;
mod run;
pub(crate) mod spin;
mod system;

pub(super) use kernels::{append, assign, direct, peek, queued};

extern crate std;

use alloc::boxed::Box;
use loom::cell::UnsafeCell;
use loom::thread::{Builder, JoinHandle};
use std::sync::{Mutex, PoisonError};

/// Runs `model` with an operating system, in each way that preempts threads at most so many times.
/// It must leave no job in the queue.
pub(super) fn hosted(preemptions: usize, model: fn()) {
    bare(preemptions, move || {
        crate::system::install(&system::Modelled);
        model();
    });
}

/// Like [`hosted`], with no operating system. Each thread is a core, and nothing is masked: they
/// all share one real thread, so to `critical-section` they look like nested calls.
pub(super) fn bare(preemptions: usize, model: impl Fn() + Copy + Send + Sync + 'static) {
    // Models share the runtime's statics.
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    let first = run::number();
    builder.check(move || {
        run::begin();
        atomic::prepare();
        kernels::prepare();
        // The first thread's stack is too small for a debug build.
        let main = spawn(move || {
            model();
            loom::stop_exploring();
            run::end();
            system::shut_down();
        });
        main.join().unwrap();
    });
    std::eprint!("{} runs, ", run::number() - first);
}

fn spawn(life: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    Builder::new().stack_size(1 << 15).spawn(life).unwrap()
}

/// Calls `here` on this thread while another calls `there`.
pub(super) fn race<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    let mut second = None;
    let life: Box<dyn FnOnce() + Send + '_> = Box::new(|| second = Some(there()));
    // SAFETY: the thread is joined below. After a panic, loom runs no thread again.
    let life: Box<dyn FnOnce() + Send> = unsafe { core::mem::transmute(life) };
    let other = spawn(life);
    let first = here();
    other.join().unwrap();
    (first, second.unwrap())
}

/// A number in plain memory. Loom fails the model unless each write is ordered with every other use.
#[derive(Default)]
pub(super) struct Plain(UnsafeCell<u32>);

// SAFETY: only one of loom's threads runs at a time, and loom reports what would be a race.
unsafe impl Sync for Plain {}

impl Plain {
    pub(super) fn get(&self) -> u32 {
        // SAFETY: as for `Sync`.
        self.0.with(|number| unsafe { *number })
    }

    /// Adds a decimal digit at the end, so that the number spells out the order of the calls.
    pub(super) fn append(&self, digit: u32) {
        // SAFETY: as for `Sync`.
        self.0.with_mut(|number| unsafe { *number = (*number).wrapping_mul(10) + digit });
    }
}
