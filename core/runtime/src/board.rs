//! What firmware can tell the runtime about its board.

use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicBool, Lock};
use crate::system;

/// A clock, and which core is running. Each method may be called from an interrupt.
pub trait Board: Sync {
    /// Nanoseconds since some fixed moment, never going back. Probes, tuning and profiles need it.
    fn now(&self) -> Option<u64> {
        None
    }

    /// The processor's clock rate in hertz. Figures that were measured at one rate are not used
    /// at another.
    fn clock_hz(&self) -> Option<u32> {
        None
    }

    /// The part's name, such as `STM32F411`. Figures that were measured on one are not used on
    /// another, which matters when one bundle is embedded in the firmware of several.
    fn model(&self) -> &str {
        ""
    }

    /// Which core is calling, on a part that runs kernels on several.
    fn core(&self) -> usize {
        0
    }
}

static IS_SET: AtomicBool = AtomicBool::new(false);
static BOARD: Lock<Option<&'static dyn Board>> = Lock::new(None);

/// Describes the board, in place of any earlier description. With `std` none is needed, but one
/// that is set supplies the clock.
pub fn set_board(board: Option<&'static dyn Board>) {
    BOARD.with(|kept| {
        *kept = board;
        IS_SET.store(board.is_some(), Relaxed);
    });
}

#[cfg_attr(target_has_atomic = "64", inline)]
pub(crate) fn get() -> Option<&'static dyn Board> {
    IS_SET.load(Relaxed).then(|| BOARD.with(|board| *board)).flatten()
}

/// The time in nanoseconds, if there is a clock.
#[cfg_attr(target_has_atomic = "64", inline)]
pub(crate) fn now() -> Option<u64> {
    get().map_or_else(|| system::get().map(|system| system.now()), Board::now)
}
