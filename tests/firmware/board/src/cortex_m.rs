//! A Cortex-M, started by `cortex-m-rt`.

use crate::INSTRUCTION_NS;
use core::cell::Cell;
use core::ptr::with_exposed_provenance_mut;
use cortex_m::interrupt::{self, Mutex};
use cortex_m_rt::{ExceptionFrame, entry, exception};

/// The rate of the board's timers. An instruction is over two ticks, so rounding is exact.
const TICKS_PER_US: u32 = if cfg!(board = "m0") { 16 } else { 25 };
/// Ticks in an instruction, times 1,000.
const MILLITICKS: u64 = (TICKS_PER_US * INSTRUCTION_NS) as u64;

const SYSTICK_CONTROL: usize = 0xE000_E010;
const SYSTICK_RELOAD: usize = 0xE000_E014;
const SYSTICK_VALUE: usize = 0xE000_E018;
const INTERRUPT_STATE: usize = 0xE000_ED04;

fn write(register: usize, value: u32) {
    // SAFETY: this file names only registers that the board has, and none that reaches memory.
    unsafe { with_exposed_provenance_mut::<u32>(register).write_volatile(value) }
}

fn read(register: usize) -> u32 {
    // SAFETY: as for `write`.
    unsafe { with_exposed_provenance_mut::<u32>(register).read_volatile() }
}

#[entry]
fn reset() -> ! {
    if cfg!(board = "m0") {
        write(0x4000_8508, 3); // TIMER0 has 32 bits,
        write(0x4000_8510, 0); // does not divide its clock,
        write(0x4000_8000, 1); // and starts.
    } else {
        write(0x4000_0008, !0); // The first timer reloads with this,
        write(0x4000_0004, !0); // counts down from this,
        write(0x4000_0000, 1); // and starts.
    }
    crate::start()
}

fn ticks() -> u32 {
    if cfg!(board = "m0") {
        write(0x4000_8040, 1); // capture
        read(0x4000_8540)
    } else {
        !read(0x4000_0004)
    }
}

/// Instructions since the start. The timer wraps, so a gap of over a billion between two calls is
/// counted short.
#[inline(never)]
pub fn instructions() -> u64 {
    static LAST: Mutex<Cell<(u32, u64)>> = Mutex::new(Cell::new((0, 0)));
    interrupt::free(|section| {
        let ((then, total), now) = (LAST.borrow(section).get(), ticks());
        // Both rates make this a whole number of 256ths, and a shift always takes the same time.
        let passed = u64::from(now.wrapping_sub(then)) * (256_000 / MILLITICKS);
        let total = total + (passed + 128) / 256;
        LAST.borrow(section).set((now, total));
        total
    })
}

pub fn start_timer(instructions: u32) {
    stop_timer();
    // Not a division, whose time would depend on the number.
    let ticks = (u64::from(instructions) * const { (MILLITICKS << 32) / 1000 }) >> 32;
    write(SYSTICK_RELOAD, ticks as u32 - 1);
    write(SYSTICK_VALUE, 0);
    write(SYSTICK_CONTROL, 0b111); // on the processor's clock, with an interrupt
}

pub fn stop_timer() {
    write(SYSTICK_CONTROL, 0b100);
    write(INTERRUPT_STATE, 1 << 25); // no longer pending
}

#[exception]
fn SysTick() {
    crate::timer::ring();
}

// The fault may be a stack overflow, so the stack starts again.
core::arch::global_asm!(
    ".section .HardFault.board, \"ax\"",
    ".global HardFault",
    ".type HardFault, %function",
    ".thumb_func",
    "HardFault:",
    "    mov r0, sp",
    "    ldr r1, =_stack_start",
    "    mov sp, r1",
    "    bl {fault}",
    ".ltorg",
    fault = sym fault,
);

extern "C" fn fault(frame: *const ExceptionFrame) -> ! {
    crate::check_stack(frame.addr());
    // SAFETY: the processor pushed the frame, inside the stack.
    defmt::panic!("hard fault at {=u32:#x}", unsafe { frame.read() }.pc())
}
