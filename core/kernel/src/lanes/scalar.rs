//! The level with one lane, and access to single elements.

use super::register::{Bits, Register, vectors};
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, Ordering::Relaxed};
use kernlet_macros::inlined;

/// One lane, in an ordinary register. Emitted code also uses it for uniform values.
#[derive(Clone, Copy, Debug)]
pub struct One;

vectors!(u32: u32, f32: f32, u64: u64, f64: f64);

#[inlined]
impl Register for One {
    const N: usize = 1;

    type Bool = bool;
    type U32 = u32;
    type F32 = f32;
    type U64 = u64;
    type F64 = f64;

    fn bits(self, mask: bool) -> Bits {
        mask.into()
    }

    fn mask(self, bits: Bits) -> bool {
        bits & 1 != 0
    }
}

/// Reads a `u8`, `u16` or `u32`.
///
/// # Safety
/// It must be readable, and writable too with `RACY`.
#[inlined]
pub(super) unsafe fn read<T, const RACY: bool>(from: *const T) -> u32 {
    // SAFETY: the caller's promise. Racing accesses are all atomic, and of this size.
    unsafe {
        match (size_of::<T>(), RACY) {
            (1, false) => from.cast::<u8>().read().into(),
            (2, false) => from.cast::<u16>().read().into(),
            (_, false) => from.cast::<u32>().read(),
            (1, true) => AtomicU8::from_ptr(from.cast_mut().cast()).load(Relaxed).into(),
            (2, true) => AtomicU16::from_ptr(from.cast_mut().cast()).load(Relaxed).into(),
            (_, true) => AtomicU32::from_ptr(from.cast_mut().cast()).load(Relaxed),
        }
    }
}

/// Writes a `u8`, `u16` or `u32`, from the low bits of `value`.
///
/// # Safety
/// It must be writable.
#[inlined]
pub(super) unsafe fn write<T, const RACY: bool>(to: *mut T, value: u32) {
    // SAFETY: the caller's promise. Racing accesses are all atomic, and of this size.
    unsafe {
        match (size_of::<T>(), RACY) {
            (1, false) => to.cast::<u8>().write(value as u8),
            (2, false) => to.cast::<u16>().write(value as u16),
            (_, false) => to.cast::<u32>().write(value),
            (1, true) => AtomicU8::from_ptr(to.cast()).store(value as u8, Relaxed),
            (2, true) => AtomicU16::from_ptr(to.cast()).store(value as u16, Relaxed),
            (_, true) => AtomicU32::from_ptr(to.cast()).store(value, Relaxed),
        }
    }
}

/// The square root, on the floating-point unit of a Cortex-M that has one.
#[inlined]
pub(super) fn sqrt(x: f32) -> f32 {
    #[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
    {
        // rustc refuses `sreg` operands on a unit with single precision only, but not a clobber.
        let mut bits = x.to_bits();
        // SAFETY: the hard-float ABI implies these instructions, which touch only the operands.
        unsafe {
            core::arch::asm!(
                "vmov s0, {0}", "vsqrt.f32 s0, s0", "vmov {0}, s0",
                inout(reg) bits, out("s0") _, options(pure, nomem, nostack)
            );
        }
        f32::from_bits(bits)
    }
    #[cfg(not(all(target_arch = "arm", target_abi = "eabihf")))]
    libm::sqrtf(x)
}

/// `a * b + c`, rounded once, on the floating-point unit of a Cortex-M that is sure to have that.
#[inlined]
pub(super) fn fma(a: f32, b: f32, c: f32) -> f32 {
    #[cfg(arm_fma)]
    {
        let mut bits = c.to_bits();
        // SAFETY: the build script has found these instructions, which touch only the operands.
        unsafe {
            core::arch::asm!(
                "vmov s0, s1, {1}, {2}", "vmov s2, {0}", "vfma.f32 s2, s0, s1", "vmov {0}, s2",
                inout(reg) bits, in(reg) a.to_bits(), in(reg) b.to_bits(),
                out("s0") _, out("s1") _, out("s2") _, options(pure, nomem, nostack)
            );
        }
        f32::from_bits(bits)
    }
    #[cfg(not(arm_fma))]
    libm::fmaf(a, b, c)
}
