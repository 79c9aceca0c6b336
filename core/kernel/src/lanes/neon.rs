//! Four lanes to a register, on 64-bit Arm.

use super::ops::{both, instructions};
use super::register::{Bits, Register, vectors};
use core::arch::aarch64::*;
use core::arch::asm;
use kernlet_macros::inlined;

/// This module is compiled only for targets that are sure to have NEON.
#[derive(Clone, Copy, Debug)]
pub struct Neon;

vectors!(uint32x4_t: u32, uint64x2_t: u64, float32x4_t: f32, float64x2_t: f64);

// SAFETY, for every block below: the target has NEON, and the memory methods touch only the
// elements that their callers vouch for.
#[allow(clippy::undocumented_unsafe_blocks)]
#[inlined]
impl Register for Neon {
    const N: usize = 4;

    /// Each lane is all ones or all zeros.
    type Bool = uint32x4_t;
    type U32 = uint32x4_t;
    type F32 = float32x4_t;
    type U64 = [uint64x2_t; 2];
    type F64 = [float64x2_t; 2];

    fn bits(self, mask: uint32x4_t) -> Bits {
        unsafe { vaddvq_u32(vandq_u32(mask, own_bits())) as Bits }
    }

    fn mask(self, bits: Bits) -> uint32x4_t {
        unsafe { vtstq_u32(vdupq_n_u32(bits as u32), own_bits()) }
    }

    fn splat_bool(self, x: bool) -> uint32x4_t {
        self.splat_u32(u32::from(x).wrapping_neg())
    }

    fn splat_u32(self, x: u32) -> uint32x4_t {
        unsafe { vdupq_n_u32(x) }
    }

    fn splat_f32(self, x: f32) -> float32x4_t {
        unsafe { vdupq_n_f32(x) }
    }

    fn splat_u64(self, x: u64) -> Self::U64 {
        unsafe { [vdupq_n_u64(x); 2] }
    }

    fn splat_f64(self, x: f64) -> Self::F64 {
        unsafe { [vdupq_n_f64(x); 2] }
    }

    fn shuffle(self, values: uint32x4_t, from: uint32x4_t) -> uint32x4_t {
        unsafe {
            // The instruction moves bytes, so each lane names the four that it wants.
            let lane = vandq_u32(from, vdupq_n_u32(3));
            let bytes =
                vreinterpretq_u8_u32(vmlaq_n_u32(vdupq_n_u32(0x0302_0100), lane, 0x0404_0404));
            vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(values), bytes))
        }
    }

    fn zip(self, a: uint32x4_t, b: uint32x4_t) -> [uint32x4_t; 2] {
        unsafe { [vzip1q_u32(a, b), vzip2q_u32(a, b)] }
    }

    unsafe fn load<T, const RACY: bool>(self, from: *const T) -> uint32x4_t {
        unsafe {
            match size_of::<T>() {
                _ if RACY => racy_load(from),
                1 => {
                    let bytes = vcreate_u8(from.cast::<u32>().read_unaligned().into());
                    vmovl_u16(vget_low_u16(vmovl_u8(bytes)))
                }
                2 => vmovl_u16(vld1_u16(from.cast())),
                _ => vld1q_u32(from.cast()),
            }
        }
    }

    unsafe fn store<T, const RACY: bool>(self, to: *mut T, values: uint32x4_t) {
        unsafe {
            match size_of::<T>() {
                _ if RACY => racy_store(to, values),
                1 => to.cast::<u32>().write_unaligned(vget_lane_u32::<0>(low_bytes(values))),
                2 => vst1_u16(to.cast(), vmovn_u32(values)),
                _ => vst1q_u32(to.cast(), values),
            }
        }
    }
}

/// Functions that may use the level's instructions.
macro_rules! helpers {
    ($($item:item)*) => { $(#[inline] #[target_feature(enable = "neon")] $item)* };
}

helpers! {
    unsafe fn racy_load<T>(from: *const T) -> uint32x4_t {
        let out;
        macro_rules! load {
            ($($text:literal),+) => {
                asm!(
                    $($text,)+ out(vreg) out, in(reg) from,
                    options(readonly, nostack, preserves_flags)
                )
            };
        }
        // SAFETY: each reads the caller's four elements, as a relaxed atomic load of each would.
        unsafe {
            match size_of::<T>() {
                1 => load!(
                    "ldr {0:s}, [{1}]", "uxtl {0:v}.8h, {0:v}.8b", "uxtl {0:v}.4s, {0:v}.4h"
                ),
                2 => load!("ld1 {{{0:v}.4h}}, [{1}]", "uxtl {0:v}.4s, {0:v}.4h"),
                _ => load!("ld1 {{{0:v}.4s}}, [{1}]"),
            }
        }
        out
    }

    unsafe fn racy_store<T>(to: *mut T, values: uint32x4_t) {
        macro_rules! store {
            ($text:literal, $packed:expr) => {
                asm!($text, in(vreg) $packed, in(reg) to, options(nostack, preserves_flags))
            };
        }
        // SAFETY: each writes the caller's four elements, as a relaxed atomic store of each would.
        unsafe {
            match size_of::<T>() {
                1 => store!("str {:s}, [{}]", low_bytes(values)),
                2 => store!("st1 {{{:v}.4h}}, [{}]", vmovn_u32(values)),
                _ => store!("st1 {{{:v}.4s}}, [{}]", values),
            }
        }
    }

    /// Each lane's bit in a `Bits`.
    fn own_bits() -> uint32x4_t {
        vcombine_u32(vcreate_u32(2 << 32 | 1), vcreate_u32(8 << 32 | 4))
    }

    /// The low byte of each lane, in the first word.
    fn low_bytes(a: uint32x4_t) -> uint32x2_t {
        vreinterpret_u32_u8(vmovn_u16(vcombine_u16(vmovn_u32(a), vdup_n_u16(0))))
    }

    /// The low word of each 64-bit lane, which also turns their masks into one.
    fn narrow([a, b]: [uint64x2_t; 2]) -> uint32x4_t {
        vuzp1q_u32(vreinterpretq_u32_u64(a), vreinterpretq_u32_u64(b))
    }

    fn high_words([a, b]: [uint64x2_t; 2]) -> uint32x4_t {
        vuzp2q_u32(vreinterpretq_u32_u64(a), vreinterpretq_u32_u64(b))
    }

    fn signed(a: uint32x4_t) -> int32x4_t {
        vreinterpretq_s32_u32(a)
    }

    fn unsigned(a: int32x4_t) -> uint32x4_t {
        vreinterpretq_u32_s32(a)
    }

    fn signed_longs(a: [uint64x2_t; 2]) -> [int64x2_t; 2] {
        both!(vreinterpretq_s64_u64, a)
    }

    fn unsigned_longs(a: [int64x2_t; 2]) -> [uint64x2_t; 2] {
        both!(vreinterpretq_u64_s64, a)
    }

    fn widen_signed(a: int32x4_t) -> [int64x2_t; 2] {
        [vmovl_s32(vget_low_s32(a)), vmovl_high_s32(a)]
    }
}

// A shift right is a shift left by a negative amount. Conversions saturate as Rust's do.
instructions! {
    s: Neon;

    not_bool(a: Bool) -> Bool = vmvnq_u32(a);
    and_bool(a: Bool, b: Bool) -> Bool = vandq_u32(a, b);
    or_bool(a: Bool, b: Bool) -> Bool = vorrq_u32(a, b);
    xor_bool(a: Bool, b: Bool) -> Bool = veorq_u32(a, b);
    select_bool(m: Bool, a: Bool, b: Bool) -> Bool = vbslq_u32(m, a, b);

    select_u32(m: Bool, a: U32, b: U32) -> U32 = vbslq_u32(m, a, b);
    not_u32(a: U32) -> U32 = vmvnq_u32(a);
    and_u32(a: U32, b: U32) -> U32 = vandq_u32(a, b);
    or_u32(a: U32, b: U32) -> U32 = vorrq_u32(a, b);
    xor_u32(a: U32, b: U32) -> U32 = veorq_u32(a, b);
    add_u32(a: U32, b: U32) -> U32 = vaddq_u32(a, b);
    sub_u32(a: U32, b: U32) -> U32 = vsubq_u32(a, b);
    mul_u32(a: U32, b: U32) -> U32 = vmulq_u32(a, b);
    mul_high_u32(a: U32, b: U32) -> U32 =
        high_words([vmull_u32(vget_low_u32(a), vget_low_u32(b)), vmull_high_u32(a, b)]);
    mul_high_i32(a: U32, b: U32) -> U32 = {
        let (a, b) = (signed(a), signed(b));
        let low = vmull_s32(vget_low_s32(a), vget_low_s32(b));
        high_words(unsigned_longs([low, vmull_high_s32(a, b)]))
    };
    // An `f64` quotient of 32-bit integers never rounds up to the next whole number.
    div_u32(a: U32, b: U32) -> U32 = s.f64_to_u32(s.div_f64(s.u32_to_f64(a), s.u32_to_f64(b)));
    div_i32(a: U32, b: U32) -> U32 = s.f64_to_i32(s.div_f64(s.i32_to_f64(a), s.i32_to_f64(b)));
    rem_u32(a: U32, b: U32) -> U32 = vmlsq_u32(a, s.div_u32(a, b), b);
    rem_i32(a: U32, b: U32) -> U32 = vmlsq_u32(a, s.div_i32(a, b), b);
    shl_u32(a: U32, n: U32) -> U32 = vshlq_u32(a, signed(n));
    shr_u32(a: U32, n: U32) -> U32 = vshlq_u32(a, vnegq_s32(signed(n)));
    shr_i32(a: U32, n: U32) -> U32 = unsigned(vshlq_s32(signed(a), vnegq_s32(signed(n))));
    min_u32(a: U32, b: U32) -> U32 = vminq_u32(a, b);
    max_u32(a: U32, b: U32) -> U32 = vmaxq_u32(a, b);
    min_i32(a: U32, b: U32) -> U32 = unsigned(vminq_s32(signed(a), signed(b)));
    max_i32(a: U32, b: U32) -> U32 = unsigned(vmaxq_s32(signed(a), signed(b)));
    eq_u32(a: U32, b: U32) -> Bool = vceqq_u32(a, b);
    lt_u32(a: U32, b: U32) -> Bool = vcltq_u32(a, b);
    le_u32(a: U32, b: U32) -> Bool = vcleq_u32(a, b);
    lt_i32(a: U32, b: U32) -> Bool = vcltq_s32(signed(a), signed(b));
    le_i32(a: U32, b: U32) -> Bool = vcleq_s32(signed(a), signed(b));
    count_ones_u32(a: U32) -> U32 = vpaddlq_u16(vpaddlq_u8(vcntq_u8(vreinterpretq_u8_u32(a))));
    leading_zeros_u32(a: U32) -> U32 = vclzq_u32(a);

    select_u64(m: Bool, a: U64, b: U64) -> U64 = both!(vbslq_u64, s.i32_to_u64(m), a, b);
    not_u64(a: U64) -> U64 = s.xor_u64(a, s.splat_u64(!0));
    and_u64(a: U64, b: U64) -> U64 = both!(vandq_u64, a, b);
    or_u64(a: U64, b: U64) -> U64 = both!(vorrq_u64, a, b);
    xor_u64(a: U64, b: U64) -> U64 = both!(veorq_u64, a, b);
    add_u64(a: U64, b: U64) -> U64 = both!(vaddq_u64, a, b);
    sub_u64(a: U64, b: U64) -> U64 = both!(vsubq_u64, a, b);
    shl_u64(a: U64, n: U32) -> U64 = both!(vshlq_u64, a, widen_signed(signed(n)));
    shr_u64(a: U64, n: U32) -> U64 = both!(vshlq_u64, a, widen_signed(vnegq_s32(signed(n))));
    shr_i64(a: U64, n: U32) -> U64 =
        unsigned_longs(both!(vshlq_s64, signed_longs(a), widen_signed(vnegq_s32(signed(n)))));
    min_u64(a: U64, b: U64) -> U64 = both!(vbslq_u64, both!(vcltq_u64, a, b), a, b);
    max_u64(a: U64, b: U64) -> U64 = both!(vbslq_u64, both!(vcltq_u64, a, b), b, a);
    min_i64(a: U64, b: U64) -> U64 = s.select_u64(s.lt_i64(a, b), a, b);
    max_i64(a: U64, b: U64) -> U64 = s.select_u64(s.lt_i64(a, b), b, a);
    eq_u64(a: U64, b: U64) -> Bool = narrow(both!(vceqq_u64, a, b));
    lt_u64(a: U64, b: U64) -> Bool = narrow(both!(vcltq_u64, a, b));
    le_u64(a: U64, b: U64) -> Bool = narrow(both!(vcleq_u64, a, b));
    lt_i64(a: U64, b: U64) -> Bool = narrow(both!(vcltq_s64, signed_longs(a), signed_longs(b)));
    le_i64(a: U64, b: U64) -> Bool = narrow(both!(vcleq_s64, signed_longs(a), signed_longs(b)));

    select_f32(m: Bool, a: F32, b: F32) -> F32 = vbslq_f32(m, a, b);
    neg_f32(a: F32) -> F32 = vnegq_f32(a);
    abs_f32(a: F32) -> F32 = vabsq_f32(a);
    sqrt_f32(a: F32) -> F32 = vsqrtq_f32(a);
    floor_f32(a: F32) -> F32 = vrndmq_f32(a);
    ceil_f32(a: F32) -> F32 = vrndpq_f32(a);
    trunc_f32(a: F32) -> F32 = vrndq_f32(a);
    round_even_f32(a: F32) -> F32 = vrndnq_f32(a);
    add_f32(a: F32, b: F32) -> F32 = vaddq_f32(a, b);
    sub_f32(a: F32, b: F32) -> F32 = vsubq_f32(a, b);
    mul_f32(a: F32, b: F32) -> F32 = vmulq_f32(a, b);
    div_f32(a: F32, b: F32) -> F32 = vdivq_f32(a, b);
    fma_f32(a: F32, b: F32, c: F32) -> F32 = vfmaq_f32(c, a, b);
    mul_add_f32(a: F32, b: F32, c: F32) -> F32 = s.fma_f32(a, b, c);
    // The minimum and maximum instructions put -0 below +0, which the other levels do not.
    min_f32(a: F32, b: F32) -> F32 = vbslq_f32(vbicq_u32(vceqq_f32(a, a), vcltq_f32(b, a)), a, b);
    max_f32(a: F32, b: F32) -> F32 = vbslq_f32(vbicq_u32(vceqq_f32(a, a), vcltq_f32(a, b)), a, b);
    lesser_f32(a: F32, b: F32) -> F32 = vbslq_f32(vcltq_f32(b, a), b, a);
    greater_f32(a: F32, b: F32) -> F32 = vbslq_f32(vcltq_f32(a, b), b, a);
    eq_f32(a: F32, b: F32) -> Bool = vceqq_f32(a, b);
    lt_f32(a: F32, b: F32) -> Bool = vcltq_f32(a, b);
    le_f32(a: F32, b: F32) -> Bool = vcleq_f32(a, b);

    select_f64(m: Bool, a: F64, b: F64) -> F64 = both!(vbslq_f64, s.i32_to_u64(m), a, b);
    neg_f64(a: F64) -> F64 = both!(vnegq_f64, a);
    abs_f64(a: F64) -> F64 = both!(vabsq_f64, a);
    sqrt_f64(a: F64) -> F64 = both!(vsqrtq_f64, a);
    floor_f64(a: F64) -> F64 = both!(vrndmq_f64, a);
    ceil_f64(a: F64) -> F64 = both!(vrndpq_f64, a);
    trunc_f64(a: F64) -> F64 = both!(vrndq_f64, a);
    round_even_f64(a: F64) -> F64 = both!(vrndnq_f64, a);
    add_f64(a: F64, b: F64) -> F64 = both!(vaddq_f64, a, b);
    sub_f64(a: F64, b: F64) -> F64 = both!(vsubq_f64, a, b);
    mul_f64(a: F64, b: F64) -> F64 = both!(vmulq_f64, a, b);
    div_f64(a: F64, b: F64) -> F64 = both!(vdivq_f64, a, b);
    fma_f64(a: F64, b: F64, c: F64) -> F64 = both!(vfmaq_f64, c, a, b);
    mul_add_f64(a: F64, b: F64, c: F64) -> F64 = s.fma_f64(a, b, c);
    min_f64(a: F64, b: F64) -> F64 =
        both!(vbslq_f64, both!(vceqq_f64, a, a), s.lesser_f64(a, b), b);
    max_f64(a: F64, b: F64) -> F64 =
        both!(vbslq_f64, both!(vceqq_f64, a, a), s.greater_f64(a, b), b);
    lesser_f64(a: F64, b: F64) -> F64 = both!(vbslq_f64, both!(vcltq_f64, b, a), b, a);
    greater_f64(a: F64, b: F64) -> F64 = both!(vbslq_f64, both!(vcltq_f64, a, b), b, a);
    eq_f64(a: F64, b: F64) -> Bool = narrow(both!(vceqq_f64, a, b));
    lt_f64(a: F64, b: F64) -> Bool = narrow(both!(vcltq_f64, a, b));
    le_f64(a: F64, b: F64) -> Bool = narrow(both!(vcleq_f64, a, b));

    to_bits_f32(a: F32) -> U32 = vreinterpretq_u32_f32(a);
    from_bits_f32(a: U32) -> F32 = vreinterpretq_f32_u32(a);
    to_bits_f64(a: F64) -> U64 = both!(vreinterpretq_u64_f64, a);
    from_bits_f64(a: U64) -> F64 = both!(vreinterpretq_f64_u64, a);
    from_half_u32(a: U32) -> F32 = vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(a)));
    to_half_f32(a: F32) -> U32 = vmovl_u16(vreinterpret_u16_f16(vcvt_f16_f32(a)));

    u32_to_u64(a: U32) -> U64 = [vmovl_u32(vget_low_u32(a)), vmovl_high_u32(a)];
    i32_to_u64(a: U32) -> U64 = unsigned_longs(widen_signed(signed(a)));
    u64_to_u32(a: U64) -> U32 = narrow(a);
    u32_to_f32(a: U32) -> F32 = vcvtq_f32_u32(a);
    i32_to_f32(a: U32) -> F32 = vcvtq_f32_s32(signed(a));
    u32_to_f64(a: U32) -> F64 = s.u64_to_f64(s.u32_to_u64(a));
    i32_to_f64(a: U32) -> F64 = s.i64_to_f64(s.i32_to_u64(a));
    u64_to_f64(a: U64) -> F64 = both!(vcvtq_f64_u64, a);
    i64_to_f64(a: U64) -> F64 = both!(vcvtq_f64_s64, signed_longs(a));
    f32_to_u32(a: F32) -> U32 = vcvtq_u32_f32(a);
    f32_to_i32(a: F32) -> U32 = unsigned(vcvtq_s32_f32(a));
    f32_to_u64(a: F32) -> U64 = s.f64_to_u64(s.f32_to_f64(a));
    f32_to_i64(a: F32) -> U64 = s.f64_to_i64(s.f32_to_f64(a));
    f32_to_f64(a: F32) -> F64 = [vcvt_f64_f32(vget_low_f32(a)), vcvt_high_f64_f32(a)];
    f64_to_u32(a: F64) -> U32 =
        vqmovn_high_u64(vqmovn_u64(vcvtq_u64_f64(a[0])), vcvtq_u64_f64(a[1]));
    f64_to_i32(a: F64) -> U32 =
        unsigned(vqmovn_high_s64(vqmovn_s64(vcvtq_s64_f64(a[0])), vcvtq_s64_f64(a[1])));
    f64_to_u64(a: F64) -> U64 = both!(vcvtq_u64_f64, a);
    f64_to_i64(a: F64) -> U64 = unsigned_longs(both!(vcvtq_s64_f64, a));
    f64_to_f32(a: F64) -> F32 = vcvt_high_f32_f64(vcvt_f32_f64(a[0]), a[1]);
}
