//! One 64-bit Arm core at exception level 1, with interrupts masked throughout.

core::arch::global_asm!(
    ".section .text.start, \"ax\"",
    ".global _start",
    "_start:",
    "    ldr x0, =_stack_start",
    "    mov sp, x0",
    "    ldr x0, =2f",
    "    msr vbar_el1, x0",
    // Let NEON run.
    "    mov x0, #(3 << 20)",
    "    msr cpacr_el1, x0",
    // Until the MMU is on, all memory is device memory, which refuses unaligned accesses.
    "    mov x0, #0xff", // attribute 0 is ordinary cached memory
    "    msr mair_el1, x0",
    "    ldr x0, =(1 << 23 | 32)", // 4 GiB of addresses, in the lower half only
    "    msr tcr_el1, x0",
    "    ldr x0, =3f",
    "    msr ttbr0_el1, x0",
    "    isb",
    "    mrs x0, sctlr_el1",
    "    orr x0, x0, #1",
    "    msr sctlr_el1, x0",
    "    isb",
    "    b {start}",
    ".ltorg",
    // Every exception is fatal. It may be a stack overflow, so the stack starts again.
    ".balign 2048",
    "2:",
    ".rept 16",
    "    .balign 128",
    "    mov x2, sp",
    "    ldr x0, =_stack_start",
    "    mov sp, x0",
    "    mrs x0, esr_el1",
    "    mrs x1, elr_el1",
    "    b {exception}",
    ".endr",
    ".ltorg",
    // The second gigabyte, which is RAM, maps to itself. Nothing else is mapped.
    ".balign 4096",
    "3: .quad 0, 0x40000701, 0, 0",
    start = sym crate::start,
    exception = sym exception,
);

extern "C" fn exception(syndrome: u64, address: u64, stack: usize) -> ! {
    crate::check_stack(stack);
    defmt::panic!("exception {=u64:#x} at {=u64:#x}", syndrome, address)
}

/// Instructions since the start.
#[inline(never)]
pub fn instructions() -> u64 {
    let (ticks, hertz): (u64, u64);
    // SAFETY: this only reads a counter.
    unsafe {
        core::arch::asm!("mrs {}, cntvct_el0", "mrs {}, cntfrq_el0", out(reg) ticks, out(reg) hertz);
    }
    ticks * (1_000_000_000 / hertz) / u64::from(crate::INSTRUCTION_NS)
}

struct NeverInterrupted;
critical_section::set_impl!(NeverInterrupted);

// SAFETY: one core runs, and it never unmasks interrupts.
unsafe impl critical_section::Impl for NeverInterrupted {
    unsafe fn acquire() -> u32 {
        0
    }

    unsafe fn release(_: u32) {}
}
