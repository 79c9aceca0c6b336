//! Runs a kernel with a barrier in an interrupt, which comes at each point of another kernel's run
//! in turn. The two share their scratch memory.

use crate::kernels::{churn, churned};
use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use defmt::{assert, assert_eq, info, unwrap};
use kernlet::{Error, Scratch};

static SCRATCH: Scratch![churn<16, 16>] = Scratch::new();
/// How many interrupts found it free, and how many taken.
static FREE: AtomicU32 = AtomicU32::new(0);
static BUSY: AtomicU32 = AtomicU32::new(0);

fn handler() {
    let (seed, mut total) = (black_box(3), [0]);
    let count = match churn::<16, 16>(seed, &mut total).run_in(&SCRATCH, 16) {
        Ok(()) => &FREE,
        Err(error) => {
            assert_eq!((error, total), (Error::Busy, [0]));
            unwrap!(churn::<16, 16>(seed, &mut total).run(16));
            &BUSY
        }
    };
    assert_eq!(total[0], churned::<16, 16>(3));
    count.store(count.load(Relaxed) + 1, Relaxed);
}

/// Two steps, so that some interrupts come between them.
#[inline(never)]
fn work() {
    let mut total = [0];
    let mut steps = unwrap!(churn::<16, 16>(black_box(7), &mut total).steps_in(&SCRATCH, 32));
    while steps.remaining() > 0 {
        unwrap!(steps.run(1));
    }
    assert_eq!(total[0], 2 * churned::<16, 16>(7));
}

pub fn check() {
    let length = board::count(work) as u32 + 200;
    // RISC-V's timer counts in hundreds, so there is no use in asking for every delay.
    let delays = (1..length).step_by(if cfg!(target_arch = "riscv32") { 13 } else { 1 });
    for (before, delay) in (0..).zip(delays) {
        board::timer::after(delay, handler);
        work();
        while FREE.load(Relaxed) + BUSY.load(Relaxed) == before {}
    }
    let (free, busy) = (FREE.load(Relaxed), BUSY.load(Relaxed));
    info!("interrupts found the scratch memory free {} times, and busy {} times", free, busy);
    assert!(free > 0 && busy > 0);
}
