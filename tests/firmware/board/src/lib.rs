//! Start-up, logging, time and exit for the boards that QEMU emulates.
//!
//! The log and the exit code leave through semihosting. QEMU runs with `-icount`, so time is a
//! count of instructions, and every run is the same.

#![no_std]

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod processor;
#[cfg(feature = "runtime")]
mod runtime;
#[cfg(not(board = "a64"))]
pub mod timer;

use defmt_semihosting as _;
pub use processor::instructions;
#[cfg(feature = "runtime")]
pub use runtime::{Clock, heap_used, with_heap};

/// How long an instruction takes, in nanoseconds.
pub const INSTRUCTION_NS: u32 = 128;

/// Whether the board has only the micro:bit's 16 KiB of RAM. The others have 14 MiB of stack.
pub const IS_SMALL: bool = cfg!(all(board = "m0", not(feature = "enlarged")));

/// Names the image's `fn() -> bool`, which says whether its tests passed.
#[macro_export]
macro_rules! main {
    ($main:path) => {
        #[unsafe(no_mangle)]
        fn image_main() -> bool {
            $main()
        }
    };
}

/// Exactly how many instructions `work` takes, beyond those of a call that does nothing.
pub fn count(mut work: impl FnMut()) -> u64 {
    #[inline(never)]
    fn around(work: &mut dyn FnMut()) -> u64 {
        let start = instructions();
        core::hint::black_box(work)();
        instructions() - start
    }
    around(&mut work) - around(&mut || ())
}

extern "C" fn start() -> ! {
    unsafe extern "Rust" {
        safe fn image_main() -> bool;
    }
    exit(image_main())
}

fn exit(passed: bool) -> ! {
    semihosting::process::exit(if passed { 0 } else { 1 })
}

/// Ends the run if a fault came with the stack pointer below the stack. That has an exit code of
/// its own and no message, because the logger may be what overflowed.
fn check_stack(pointer: usize) {
    unsafe extern "C" {
        safe static _stack_end: [u8; 0];
    }
    if pointer < (&raw const _stack_end).addr() {
        semihosting::process::exit(3)
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    defmt::error!("{}", defmt::Display2Format(info));
    exit(false)
}

#[defmt::panic_handler]
fn logged_panic() -> ! {
    exit(false)
}
