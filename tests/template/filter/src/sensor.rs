//! A stand-in for an ADC, since QEMU has none. Replace it with your own, and call `on_sample` from
//! its interrupt.

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m_rt::exception;

const CLOCK_HZ: u32 = 25_000_000;
const SAMPLE_HZ: u32 = 8_000;

pub fn start(mut timer: SYST) {
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CLOCK_HZ / SAMPLE_HZ - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

/// A slow triangle wave, under a loud hum.
#[exception]
fn SysTick() {
    static mut TIME: i16 = 0;
    let triangle = 40 * (*TIME - 250).abs() - 5000;
    let hum = [0, 8000, 0, -8000][*TIME as usize % 4];
    *TIME = (*TIME + 1) % 500;
    crate::on_sample(triangle + hum);
}
