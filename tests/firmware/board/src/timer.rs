//! A timer interrupt.

use crate::processor;
use core::cell::Cell;
use critical_section::Mutex;

static HANDLER: Mutex<Cell<fn()>> = Mutex::new(Cell::new(|| ()));

/// Calls `handler` in an interrupt, once, this many instructions from now: up to 5 million. One
/// more gives an interrupt one instruction later, except on rv32, where they go in steps of 100.
/// It replaces a call that is still to come, and the handler may ask for the next.
pub fn after(instructions: u32, handler: fn()) {
    assert!((1..=5_000_000).contains(&instructions), "the timer cannot count that");
    critical_section::with(|section| {
        HANDLER.borrow(section).set(handler);
        processor::start_timer(instructions);
    });
}

/// Cancels a call that is still to come.
pub fn cancel() {
    processor::stop_timer();
}

pub(crate) fn ring() {
    processor::stop_timer();
    critical_section::with(|section| HANDLER.borrow(section).get())();
}
