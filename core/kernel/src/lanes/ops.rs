//! Every lane-wise operation, defined once by what it does to a scalar.

use super::pair::Pair;
use super::register::{Bits, Register, Vector};
use super::scalar::{One, fma, sqrt};
use half::f16;
use kernlet_macros::inlined;

macro_rules! lane {
    ($s:ident, Bool, $vector:ident, $lane:ident) => {
        $s.bits($vector) >> $lane & 1 != 0
    };
    ($s:ident, $ty:ident, $vector:ident, $lane:ident) => {
        $vector.lanes()[$lane]
    };
}

macro_rules! each_lane {
    ($s:ident, Bool, $lane:ident => $value:expr) => {{
        let mut bits = 0;
        for $lane in 0..Self::N {
            bits |= Bits::from($value) << $lane;
        }
        $s.mask(bits)
    }};
    ($s:ident, $ty:ident, $lane:ident => $value:expr) => {{
        let mut out = Self::$ty::zero();
        for $lane in 0..Self::N {
            out.lanes_mut()[$lane] = $value;
        }
        out
    }};
}

macro_rules! operations {
    ($($name:ident($($arg:ident: $ty:ident),+) -> $out:ident = $scalar:expr;)*) => {
        /// Operations on each lane. By default they take the lanes one at a time: a level
        /// overrides those that it has instructions for, and must give the same bits.
        #[inlined]
        pub trait Lanes: Register {$(
            fn $name(self, $($arg: Self::$ty),+) -> Self::$out {
                each_lane!(self, $out, lane => One.$name($(lane!(self, $ty, $arg, lane)),+))
            }
        )*}

        #[inlined]
        impl Lanes for One {$(
            fn $name(self, $($arg: Self::$ty),+) -> Self::$out {
                $scalar
            }
        )*}

        #[inlined]
        impl<S: Lanes> Lanes for Pair<S> {$(
            fn $name(self, $($arg: Self::$ty),+) -> Self::$out {
                [self.0.$name($($arg[0]),+), self.0.$name($($arg[1]),+)]
            }
        )*}

        /// Compares every operation of `s` with the scalar one.
        #[cfg(test)]
        pub(super) fn compare_with_scalar<S: Lanes>(s: S, samples: &mut super::tests::Samples) {$(
            for _ in 0..2000 {
                $(let $arg = super::tests::sample!(s, samples, $ty);)+
                let all = s.$name($($arg),+);
                for lane in 0..S::N {
                    let one = One.$name($(lane!(s, $ty, $arg, lane)),+);
                    let operands = [$(&lane!(s, $ty, $arg, lane) as &dyn core::fmt::Debug),+];
                    super::tests::same(stringify!($name), &operands, lane!(s, $out, all, lane), one);
                }
            }
        )*}
    };
}

// A shift amount is less than the type's width, and a divisor is not zero, in the lanes that
// count. The other lanes may give anything.
operations! {
    not_bool(a: Bool) -> Bool = !a;
    and_bool(a: Bool, b: Bool) -> Bool = a & b;
    or_bool(a: Bool, b: Bool) -> Bool = a | b;
    xor_bool(a: Bool, b: Bool) -> Bool = a ^ b;
    select_bool(m: Bool, a: Bool, b: Bool) -> Bool = if m { a } else { b };

    select_u32(m: Bool, a: U32, b: U32) -> U32 = if m { a } else { b };
    not_u32(a: U32) -> U32 = !a;
    and_u32(a: U32, b: U32) -> U32 = a & b;
    or_u32(a: U32, b: U32) -> U32 = a | b;
    xor_u32(a: U32, b: U32) -> U32 = a ^ b;
    add_u32(a: U32, b: U32) -> U32 = a.wrapping_add(b);
    sub_u32(a: U32, b: U32) -> U32 = a.wrapping_sub(b);
    mul_u32(a: U32, b: U32) -> U32 = a.wrapping_mul(b);
    mul_high_u32(a: U32, b: U32) -> U32 = ((a as u64 * b as u64) >> 32) as u32;
    mul_high_i32(a: U32, b: U32) -> U32 = ((a as i32 as i64 * b as i32 as i64) >> 32) as u32;
    div_u32(a: U32, b: U32) -> U32 = a.checked_div(b).unwrap_or(0);
    div_i32(a: U32, b: U32) -> U32 = (a as i32).checked_div(b as i32).unwrap_or(0) as u32;
    rem_u32(a: U32, b: U32) -> U32 = a.checked_rem(b).unwrap_or(0);
    rem_i32(a: U32, b: U32) -> U32 = (a as i32).checked_rem(b as i32).unwrap_or(0) as u32;
    shl_u32(a: U32, n: U32) -> U32 = a.wrapping_shl(n);
    shr_u32(a: U32, n: U32) -> U32 = a.wrapping_shr(n);
    shr_i32(a: U32, n: U32) -> U32 = (a as i32).wrapping_shr(n) as u32;
    min_u32(a: U32, b: U32) -> U32 = a.min(b);
    max_u32(a: U32, b: U32) -> U32 = a.max(b);
    min_i32(a: U32, b: U32) -> U32 = (a as i32).min(b as i32) as u32;
    max_i32(a: U32, b: U32) -> U32 = (a as i32).max(b as i32) as u32;
    eq_u32(a: U32, b: U32) -> Bool = a == b;
    lt_u32(a: U32, b: U32) -> Bool = a < b;
    le_u32(a: U32, b: U32) -> Bool = a <= b;
    lt_i32(a: U32, b: U32) -> Bool = (a as i32) < b as i32;
    le_i32(a: U32, b: U32) -> Bool = a as i32 <= b as i32;
    count_ones_u32(a: U32) -> U32 = a.count_ones();
    leading_zeros_u32(a: U32) -> U32 = a.leading_zeros();

    select_u64(m: Bool, a: U64, b: U64) -> U64 = if m { a } else { b };
    not_u64(a: U64) -> U64 = !a;
    and_u64(a: U64, b: U64) -> U64 = a & b;
    or_u64(a: U64, b: U64) -> U64 = a | b;
    xor_u64(a: U64, b: U64) -> U64 = a ^ b;
    add_u64(a: U64, b: U64) -> U64 = a.wrapping_add(b);
    sub_u64(a: U64, b: U64) -> U64 = a.wrapping_sub(b);
    mul_u64(a: U64, b: U64) -> U64 = a.wrapping_mul(b);
    div_u64(a: U64, b: U64) -> U64 = a.checked_div(b).unwrap_or(0);
    div_i64(a: U64, b: U64) -> U64 = (a as i64).checked_div(b as i64).unwrap_or(0) as u64;
    rem_u64(a: U64, b: U64) -> U64 = a.checked_rem(b).unwrap_or(0);
    rem_i64(a: U64, b: U64) -> U64 = (a as i64).checked_rem(b as i64).unwrap_or(0) as u64;
    shl_u64(a: U64, n: U32) -> U64 = a.wrapping_shl(n);
    shr_u64(a: U64, n: U32) -> U64 = a.wrapping_shr(n);
    shr_i64(a: U64, n: U32) -> U64 = (a as i64).wrapping_shr(n) as u64;
    min_u64(a: U64, b: U64) -> U64 = a.min(b);
    max_u64(a: U64, b: U64) -> U64 = a.max(b);
    min_i64(a: U64, b: U64) -> U64 = (a as i64).min(b as i64) as u64;
    max_i64(a: U64, b: U64) -> U64 = (a as i64).max(b as i64) as u64;
    eq_u64(a: U64, b: U64) -> Bool = a == b;
    lt_u64(a: U64, b: U64) -> Bool = a < b;
    le_u64(a: U64, b: U64) -> Bool = a <= b;
    lt_i64(a: U64, b: U64) -> Bool = (a as i64) < b as i64;
    le_i64(a: U64, b: U64) -> Bool = a as i64 <= b as i64;
    count_ones_u64(a: U64) -> U32 = a.count_ones();
    leading_zeros_u64(a: U64) -> U32 = a.leading_zeros();

    // `fma` rounds once, and `mul_add` is whichever is faster. `lesser` and `greater` are `min`
    // and `max` for an `a` that is not NaN.
    select_f32(m: Bool, a: F32, b: F32) -> F32 = if m { a } else { b };
    neg_f32(a: F32) -> F32 = -a;
    abs_f32(a: F32) -> F32 = a.abs();
    sqrt_f32(a: F32) -> F32 = sqrt(a);
    floor_f32(a: F32) -> F32 = libm::floorf(a);
    ceil_f32(a: F32) -> F32 = libm::ceilf(a);
    trunc_f32(a: F32) -> F32 = libm::truncf(a);
    round_even_f32(a: F32) -> F32 = libm::roundevenf(a);
    add_f32(a: F32, b: F32) -> F32 = a + b;
    sub_f32(a: F32, b: F32) -> F32 = a - b;
    mul_f32(a: F32, b: F32) -> F32 = a * b;
    div_f32(a: F32, b: F32) -> F32 = a / b;
    fma_f32(a: F32, b: F32, c: F32) -> F32 = fma(a, b, c);
    mul_add_f32(a: F32, b: F32, c: F32) -> F32 = a * b + c;
    min_f32(a: F32, b: F32) -> F32 = if b < a || a.is_nan() { b } else { a };
    max_f32(a: F32, b: F32) -> F32 = if a < b || a.is_nan() { b } else { a };
    lesser_f32(a: F32, b: F32) -> F32 = if b < a { b } else { a };
    greater_f32(a: F32, b: F32) -> F32 = if a < b { b } else { a };
    eq_f32(a: F32, b: F32) -> Bool = a == b;
    lt_f32(a: F32, b: F32) -> Bool = a < b;
    le_f32(a: F32, b: F32) -> Bool = a <= b;

    select_f64(m: Bool, a: F64, b: F64) -> F64 = if m { a } else { b };
    neg_f64(a: F64) -> F64 = -a;
    abs_f64(a: F64) -> F64 = a.abs();
    sqrt_f64(a: F64) -> F64 = libm::sqrt(a);
    floor_f64(a: F64) -> F64 = libm::floor(a);
    ceil_f64(a: F64) -> F64 = libm::ceil(a);
    trunc_f64(a: F64) -> F64 = libm::trunc(a);
    round_even_f64(a: F64) -> F64 = libm::roundeven(a);
    add_f64(a: F64, b: F64) -> F64 = a + b;
    sub_f64(a: F64, b: F64) -> F64 = a - b;
    mul_f64(a: F64, b: F64) -> F64 = a * b;
    div_f64(a: F64, b: F64) -> F64 = a / b;
    fma_f64(a: F64, b: F64, c: F64) -> F64 = libm::fma(a, b, c);
    mul_add_f64(a: F64, b: F64, c: F64) -> F64 = a * b + c;
    min_f64(a: F64, b: F64) -> F64 = if b < a || a.is_nan() { b } else { a };
    max_f64(a: F64, b: F64) -> F64 = if a < b || a.is_nan() { b } else { a };
    lesser_f64(a: F64, b: F64) -> F64 = if b < a { b } else { a };
    greater_f64(a: F64, b: F64) -> F64 = if a < b { b } else { a };
    eq_f64(a: F64, b: F64) -> Bool = a == b;
    lt_f64(a: F64, b: F64) -> Bool = a < b;
    le_f64(a: F64, b: F64) -> Bool = a <= b;

    to_bits_f32(a: F32) -> U32 = a.to_bits();
    from_bits_f32(a: U32) -> F32 = f32::from_bits(a);
    to_bits_f64(a: F64) -> U64 = a.to_bits();
    from_bits_f64(a: U64) -> F64 = f64::from_bits(a);
    from_half_u32(a: U32) -> F32 = f16::from_bits(a as u16).to_f32_const();
    to_half_f32(a: F32) -> U32 = f16::from_f32_const(a).to_bits().into();

    u32_to_u64(a: U32) -> U64 = a.into();
    i32_to_u64(a: U32) -> U64 = a as i32 as u64;
    u64_to_u32(a: U64) -> U32 = a as u32;
    u32_to_f32(a: U32) -> F32 = a as f32;
    i32_to_f32(a: U32) -> F32 = a as i32 as f32;
    u64_to_f32(a: U64) -> F32 = a as f32;
    i64_to_f32(a: U64) -> F32 = a as i64 as f32;
    u32_to_f64(a: U32) -> F64 = a.into();
    i32_to_f64(a: U32) -> F64 = (a as i32).into();
    u64_to_f64(a: U64) -> F64 = a as f64;
    i64_to_f64(a: U64) -> F64 = a as i64 as f64;
    f32_to_u32(a: F32) -> U32 = a as u32;
    f32_to_i32(a: F32) -> U32 = a as i32 as u32;
    f32_to_u64(a: F32) -> U64 = a as u64;
    f32_to_i64(a: F32) -> U64 = a as i64 as u64;
    f32_to_f64(a: F32) -> F64 = a.into();
    f64_to_u32(a: F64) -> U32 = a as u32;
    f64_to_i32(a: F64) -> U32 = a as i32 as u32;
    f64_to_u64(a: F64) -> U64 = a as u64;
    f64_to_i64(a: F64) -> U64 = a as i64 as u64;
    f64_to_f32(a: F64) -> F32 = a as f32;
}

/// Implements [`Lanes`] for a level from a table of the operations that it overrides. The bodies
/// may call the level's intrinsics, and `$s` is the level.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
macro_rules! instructions {
    ($s:ident: $level:ty; $($name:ident($($arg:ident: $ty:ident),+) -> $out:ident = $body:expr;)*) => {
        #[kernlet_macros::inlined]
        impl $crate::lanes::Lanes for $level {$(
            #[allow(unused_unsafe, unused_variables)]
            fn $name(self, $($arg: Self::$ty),+) -> Self::$out {
                let $s = self;
                // SAFETY: `self` proves that the processor has the level's instructions.
                unsafe { $body }
            }
        )*}
    };
}

/// Applies an intrinsic to both registers of 64-bit lanes.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
macro_rules! both {
    ($f:expr, $($arg:expr),+) => { [$f($($arg[0]),+), $f($($arg[1]),+)] };
}

#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
pub(super) use {both, instructions};
