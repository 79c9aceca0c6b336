//! A Cortex-M, started by `cortex-m-rt`.

use cortex_m as _; // for its critical section
use cortex_m_rt::{ExceptionFrame, entry, exception};

#[entry]
fn reset() -> ! {
    crate::start()
}

#[exception]
unsafe fn HardFault(frame: &ExceptionFrame) -> ! {
    defmt::panic!("hard fault at {=u32:#x}", frame.pc())
}
