//! One launch and nothing else. It has no log, so whatever formats or panics in it is Kernlet's.

#![no_std]
#![no_main]

use core::hint::black_box;
use semihosting::process::exit;

#[cfg(feature = "elementwise")]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel]
    pub fn add(a: &[f32], b: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = a[i] + b[i];
        }
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (a, b, mut y) = ([1.0f32, 2.0], [10.0f32, 20.0], [0.0f32; 2]);
    // Nothing is known of the lengths, and the error is kept.
    let slices = black_box((&a[..], &b[..], &mut y[..]));
    #[cfg(feature = "elementwise")]
    {
        let (a, b, y) = slices;
        let units = y.len();
        black_box(&kernels::add(a, b, y).run(units));
    }
    #[cfg(not(feature = "elementwise"))]
    black_box(slices);
    exit(if y == [11.0, 22.0] { 0 } else { 1 })
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    black_box(info);
    exit(1)
}
