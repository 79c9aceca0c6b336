//! One 32-bit RISC-V core in machine mode.

use core::arch::{asm, global_asm};
use core::ptr::with_exposed_provenance_mut;

/// The bit of `mstatus` that lets interrupts in.
const INTERRUPTS: u32 = 1 << 3;
/// The bit of `mie` that lets the timer interrupt.
const TIMER: usize = 1 << 7;
const TIME: usize = 0x0200_BFF8;
const DEADLINE: usize = 0x0200_4000;

global_asm!(
    ".macro each_temporary operation",
    "    .set slot, 0",
    "    .irp register, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7",
    "        \\operation \\register, slot(sp)",
    "        .set slot, slot + 4",
    "    .endr",
    ".endm",
    ".section .text.start, \"ax\"",
    ".global _start",
    "_start:",
    "    la sp, _stack_start",
    "    la t0, 2f",
    "    csrw mtvec, t0",
    // Lock the code and constants, which lie just below the stack, against writes.
    "    la t0, _flash_start",
    "    srli t0, t0, 2",
    "    csrw pmpaddr0, t0",
    "    la t0, _stack_end",
    "    srli t0, t0, 2",
    "    csrw pmpaddr1, t0",
    "    li t0, 0x8d00",
    "    csrw pmpcfg0, t0",
    "    csrsi mstatus, {interrupts}",
    "    tail {start}",
    ".balign 4",
    "2:  csrw mscratch, t0",
    "    csrr t0, mcause",
    "    bgez t0, 3f",
    // The one interrupt is the timer's.
    "    csrr t0, mscratch",
    "    addi sp, sp, -64",
    "    each_temporary sw",
    "    call {interrupt}",
    "    each_temporary lw",
    "    addi sp, sp, 64",
    "    mret",
    // Every exception is fatal. It may be a stack overflow, so the stack starts again.
    "3:  mv a0, t0",
    "    csrr a1, mepc",
    "    mv a2, sp",
    "    la sp, _stack_start",
    "    tail {exception}",
    interrupts = const INTERRUPTS,
    start = sym crate::start,
    interrupt = sym interrupt,
    exception = sym exception,
);

extern "C" fn interrupt() {
    crate::timer::ring();
}

extern "C" fn exception(cause: u32, address: u32, stack: usize) -> ! {
    crate::check_stack(stack);
    defmt::panic!("exception {=u32} at {=u32:#x}", cause, address)
}

/// Instructions since the start.
#[inline(never)]
pub fn instructions() -> u64 {
    loop {
        let (high, low, again): (u32, u32, u32);
        // SAFETY: this only reads a counter.
        unsafe {
            asm!("csrr {}, minstreth", "csrr {}, minstret", "csrr {}, minstreth",
                out(reg) high, out(reg) low, out(reg) again);
        }
        if high == again {
            return u64::from(high) << 32 | u64::from(low);
        }
    }
}

pub fn start_timer(instructions: u32) {
    // SAFETY: the board has these registers. The caller masks interrupts, so none comes between
    // the halves of the deadline.
    unsafe {
        let now = with_exposed_provenance_mut::<u64>(TIME).read_volatile();
        let deadline = now + u64::from(instructions.div_ceil(100));
        with_exposed_provenance_mut::<u64>(DEADLINE).write_volatile(deadline);
        asm!("csrs mie, {}", in(reg) TIMER);
    }
}

pub fn stop_timer() {
    // SAFETY: this only masks an interrupt.
    unsafe { asm!("csrc mie, {}", in(reg) TIMER) }
}

struct Masked;
critical_section::set_impl!(Masked);

// SAFETY: one core runs, and its interrupts are masked from `acquire` to the outermost `release`.
unsafe impl critical_section::Impl for Masked {
    unsafe fn acquire() -> u32 {
        let status: u32;
        // SAFETY: this only masks interrupts.
        unsafe { asm!("csrrci {}, mstatus, {}", out(reg) status, const INTERRUPTS) };
        status & INTERRUPTS
    }

    unsafe fn release(before: u32) {
        // SAFETY: this lets interrupts in only if the outermost section is ending.
        unsafe { asm!("csrs mstatus, {}", in(reg) before) };
    }
}
