//! Start-up, logging and exit for the boards that QEMU emulates.
//!
//! The log and the exit code leave through semihosting.

#![no_std]

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod processor;

use defmt_semihosting as _;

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

fn start() -> ! {
    unsafe extern "Rust" {
        safe fn image_main() -> bool;
    }
    exit(image_main())
}

fn exit(passed: bool) -> ! {
    semihosting::process::exit(if passed { 0 } else { 1 })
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
