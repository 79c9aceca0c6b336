//! Firmware with a heap, which doubles some numbers. It prints the most heap that it used, besides
//! buffers. It has no log, so whatever formats in it is Kernlet's.

#![no_std]
#![no_main]

extern crate alloc;

mod heap;
#[cfg(feature = "runtime")]
mod runtime;

use core::hint::black_box;
use cortex_m as _; // for its critical section
use semihosting::io::{Write, stdout};
use semihosting::process::exit;

#[cortex_m_rt::entry]
fn main() -> ! {
    heap::start();
    let mut data = black_box(alloc::vec![0.0f32; heap::BUFFER_BYTES / 4]);
    data.fill(1.5);
    #[cfg(feature = "runtime")]
    if black_box(&runtime::double(&mut data)).is_err() {
        exit(1);
    }
    #[cfg(not(feature = "runtime"))]
    data.iter_mut().for_each(|value| *value *= 2.0);

    let digits = [10_000, 1000, 100, 10, 1].map(|place| b'0' + (heap::peak() / place % 10) as u8);
    let is_printed = stdout().and_then(|mut out| out.write_all(&digits)).is_ok();
    exit(if is_printed && black_box(&data).iter().all(|&value| value == 3.0) { 0 } else { 1 })
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(1)
}
