//! Two multiplications at once, on the halves of a word, as Arm's DSP extension has them.

use super::View;
use kernlet_macros::inlined;

/// Whether the target has these as instructions. Emitted code uses them only then.
pub const DSP: bool = cfg!(arm_dsp);

/// Runs one instruction, which reads and writes registers and at most the flags.
#[cfg(arm_dsp)]
macro_rules! instruction {
    (ordered $text:literal, $($operands:tt)*) => {
        // SAFETY: the build script has found that the target has it.
        unsafe { core::arch::asm!($text, $($operands)*, options(nomem, nostack)) }
    };
    ($text:literal, $($operands:tt)*) => {
        instruction!(ordered $text, $($operands)*, options(pure))
    };
}

#[inlined]
impl<T> View<T, false> {
    /// The four bytes from an element on, however they are aligned.
    ///
    /// # Safety
    /// They must be in bounds.
    pub unsafe fn word(self, index: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.data.add(index as usize).cast::<u32>().read_unaligned() }
    }

    /// That word, [`spread`], with the low half of `offset` added to each half.
    ///
    /// # Safety
    /// As for [`word`](Self::word).
    pub unsafe fn spread_plus<const SIGNED: bool>(self, index: u32, offset: u32) -> [u32; 2] {
        // SAFETY: the caller's promise.
        let word = unsafe { self.word(index) };
        cfg_select! {
            arm_dsp => {
                let both = offset & 0xffff | offset << 16;
                let (even, odd);
                if SIGNED {
                    instruction!("sxtab16 {}, {}, {}", lateout(reg) even, in(reg) both, in(reg) word);
                    instruction!("sxtab16 {}, {}, {}, ror #8", lateout(reg) odd, in(reg) both, in(reg) word);
                } else {
                    instruction!("uxtab16 {}, {}, {}", lateout(reg) even, in(reg) both, in(reg) word);
                    instruction!("uxtab16 {}, {}, {}, ror #8", lateout(reg) odd, in(reg) both, in(reg) word);
                }
                [even, odd]
            }
            _ => spread::<SIGNED>(word)
                .map(|it| it.wrapping_add(offset) & 0xffff | (it >> 16).wrapping_add(offset) << 16),
        }
    }
}

/// The even bytes of a word and then the odd ones, each extended to a half.
#[inlined]
pub fn spread<const SIGNED: bool>(word: u32) -> [u32; 2] {
    if !SIGNED {
        return [word & 0x00ff_00ff, word >> 8 & 0x00ff_00ff];
    }
    cfg_select! {
        arm_dsp => {
            let (even, odd);
            instruction!("sxtb16 {}, {}", lateout(reg) even, in(reg) word);
            instruction!("sxtb16 {}, {}, ror #8", lateout(reg) odd, in(reg) word);
            [even, odd]
        }
        _ => {
            let half = |shift: u32| u32::from((word >> shift) as i8 as u16);
            [half(0) | half(16) << 16, half(8) | half(24) << 16]
        }
    }
}

/// A wrapping sum of products.
#[inlined]
pub trait Sum: Sized {
    /// Adds the product of the low signed halves and that of the high ones. With `CROSSED`, the
    /// halves of `b` change places first.
    fn halves<const CROSSED: bool>(self, a: u32, b: u32) -> Self;

    /// Adds the four products of two words that have been [`spread`].
    fn bytes(self, a: [u32; 2], b: [u32; 2]) -> Self {
        self.halves::<false>(a[0], b[0]).halves::<false>(a[1], b[1])
    }
}

#[inlined]
impl Sum for u32 {
    fn halves<const CROSSED: bool>(self, a: u32, b: u32) -> Self {
        cfg_select! {
            arm_dsp => {
                let sum;
                if CROSSED {
                    instruction!("smladx {}, {}, {}, {}", lateout(reg) sum, in(reg) a, in(reg) b, in(reg) self);
                } else {
                    instruction!("smlad {}, {}, {}, {}", lateout(reg) sum, in(reg) a, in(reg) b, in(reg) self);
                }
                sum
            }
            _ => u64::from(self).halves::<CROSSED>(a, b) as u32,
        }
    }
}

#[inlined]
impl Sum for u64 {
    fn halves<const CROSSED: bool>(self, a: u32, b: u32) -> Self {
        cfg_select! {
            arm_dsp => {
                let (mut low, mut high) = (self as u32, (self >> 32) as u32);
                // These keep their order. Left free, the optimiser takes one sum after another, and
                // runs out of registers for the words that they share.
                if CROSSED {
                    instruction!(ordered "smlaldx {}, {}, {}, {}", inout(reg) low, inout(reg) high, in(reg) a, in(reg) b);
                } else {
                    instruction!(ordered "smlald {}, {}, {}, {}", inout(reg) low, inout(reg) high, in(reg) a, in(reg) b);
                }
                u64::from(high) << 32 | u64::from(low)
            }
            _ => {
                let b = if CROSSED { b.rotate_left(16) } else { b };
                let product = |shift: u32| i64::from((a >> shift) as i16) * i64::from((b >> shift) as i16);
                self.wrapping_add_signed(product(0) + product(16))
            }
        }
    }
}
