//! Checks the instruction counter and the timer, and then overflows the stack, which must end the
//! run with the exit code for that.

#![no_std]
#![no_main]

use core::arch::asm;
use core::hint::black_box;
use defmt::{assert_eq, info};

board::main!(main);

fn main() -> bool {
    counter();
    #[cfg(not(target_arch = "aarch64"))]
    timer();
    info!("overflowing the stack");
    descend(&[0; 64]);
    false
}

#[inline(never)]
fn idle<const INSTRUCTIONS: usize>() {
    // SAFETY: they do nothing.
    unsafe { asm!(".rept {}", "nop", ".endr", const INSTRUCTIONS) }
}

fn counter() {
    // The timers tick out of step with instructions, so each round starts at another phase.
    for _ in 0..200 {
        let counts = [board::count(idle::<1>), board::count(idle::<2>), board::count(idle::<33>)];
        assert_eq!(counts.map(|count| count - counts[0]), [0, 1, 32]);
    }
    info!("instruction counts are exact");
}

#[cfg(not(target_arch = "aarch64"))]
fn timer() {
    use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

    static RANG: AtomicU32 = AtomicU32::new(0);
    let ring = || RANG.store(board::instructions() as u32, Relaxed);
    let delay = |instructions| {
        RANG.store(0, Relaxed);
        let start = board::instructions() as u32;
        board::timer::after(instructions, ring);
        while RANG.load(Relaxed) == 0 {}
        RANG.load(Relaxed) - start
    };
    let slack = if cfg!(target_arch = "riscv32") { 200 } else { 0 };
    let first = delay(black_box(1000));
    for later in (0..50).chain([5000]) {
        let moved = delay(black_box(1000 + later)).wrapping_sub(first) as i32;
        defmt::assert!(moved.abs_diff(later as i32) <= slack, "{} moved it by {}", later, moved);
    }

    RANG.store(0, Relaxed);
    board::timer::after(300, ring);
    board::timer::cancel();
    (0..20).for_each(|_| idle::<33>());
    assert_eq!(RANG.load(Relaxed), 0);
    info!("the timer interrupts on time");
}

fn descend(above: &[u32; 64]) {
    let frame = black_box(*above);
    if frame[0] == 0 {
        descend(&frame);
    }
    black_box(&frame);
}
