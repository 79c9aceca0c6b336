//! For the plain scalar code that a target without SIMD runs, where a kernel has it.

use super::View;
use kernlet_macros::inlined;

/// Keeps the first items on a target with SIMD lanes, and the second on any other.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_simd {
    ({ $($lanes:tt)* } else $serial:tt) => { $($lanes)* };
}

/// Keeps the first items on a target with SIMD lanes, and the second on any other.
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_simd {
    ($lanes:tt else { $($serial:tt)* }) => { $($serial)* };
}

/// What is left of `room` after so many `steps` of `stride`, if they fit.
#[inlined]
pub fn spend(room: u32, stride: u32, steps: u32) -> Option<u32> {
    room.checked_sub(stride.checked_mul(steps)?)
}

/// Keeps the optimiser from unrolling the loop around it, which is unrolled already or seldom
/// runs. For a Cortex-M it would make four copies of each.
#[inlined]
pub fn keep_rolled() {
    #[cfg(target_arch = "arm")]
    // SAFETY: it does nothing.
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// The same number, from which the optimiser derives no counters of its own for a loop to keep up.
#[inlined]
pub fn opaque(number: u32) -> u32 {
    cfg_select! {
        target_arch = "arm" => {
            let same;
            // SAFETY: it does nothing.
            unsafe {
                core::arch::asm!(
                    "/* {} */", inout(reg) number => same, options(nomem, nostack, preserves_flags)
                );
            }
            same
        }
        _ => number,
    }
}

/// A place in an array, which may be outside it. It wraps as a 32-bit index does.
#[derive(Debug)]
pub struct Cursor<T, const RACY: bool> {
    array: View<T, RACY>,
    /// How far it is from `array`. A 32-bit pointer wraps too, so that is moved instead.
    index: u32,
}

#[inlined]
impl<T, const RACY: bool> Cursor<T, RACY> {
    pub fn new(array: View<T, RACY>, index: u32) -> Self {
        let mut cursor = Self { array, index: 0 };
        cursor.advance(index);
        cursor
    }

    pub fn advance(&mut self, by: u32) {
        if usize::BITS > 32 {
            self.index = self.index.wrapping_add(by);
            return;
        }
        self.array.data = self.array.data.wrapping_add(by as usize);
        #[cfg(target_arch = "arm")]
        #[allow(clippy::pointers_in_nomem_asm_block, reason = "it does not follow the pointer")]
        // SAFETY: it does nothing, but the optimiser cannot know, and so keeps this one pointer.
        unsafe {
            core::arch::asm!(
                "/* {} */", inout(reg) self.array.data, options(nomem, nostack, preserves_flags)
            );
        }
    }

    /// The one element that is `gap` further on. Whether it is in bounds is the caller's to know.
    pub fn view(&self, gap: u32) -> View<T, RACY> {
        let data = self.array.data.wrapping_add(self.index.wrapping_add(gap) as usize);
        View { data, len: 1, alone: self.array.alone }
    }
}
