//! Eight lanes to a register, on x86-64 with AVX2.
//!
//! The gather instruction goes unused: on Zen 3, eight scalar loads take half its time.

use super::ops::{both, instructions};
use super::register::{Bits, Register, Vector, load_each, pick, store_each, vectors};
use crate::Simd;
use core::arch::asm;
use core::arch::x86_64::*;
use kernlet_macros::inlined;

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    #[inline]
    pub fn detect() -> Option<Self> {
        Simd::Avx2.is_available().then_some(Self(()))
    }
}

vectors!(__m256i: u32, __m256i: u64, __m256: f32, __m256d: f64);

// SAFETY, for every block below: `self` proves that the processor has AVX2, and the memory methods
// touch only the elements that their callers vouch for.
#[allow(clippy::undocumented_unsafe_blocks)]
#[inlined]
impl Register for Avx2 {
    const N: usize = 8;

    /// Each lane is all ones or all zeros.
    type Bool = __m256i;
    type U32 = __m256i;
    type F32 = __m256;
    type U64 = [__m256i; 2];
    type F64 = [__m256d; 2];

    fn bits(self, mask: __m256i) -> Bits {
        unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(mask)) as u8 as Bits }
    }

    fn mask(self, bits: Bits) -> __m256i {
        unsafe {
            let own = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            _mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(bits as i32), own), own)
        }
    }

    fn splat_bool(self, x: bool) -> __m256i {
        unsafe { _mm256_set1_epi32(-i32::from(x)) }
    }

    fn splat_u32(self, x: u32) -> __m256i {
        unsafe { _mm256_set1_epi32(x as i32) }
    }

    fn splat_f32(self, x: f32) -> __m256 {
        unsafe { _mm256_set1_ps(x) }
    }

    fn splat_u64(self, x: u64) -> Self::U64 {
        unsafe { [_mm256_set1_epi64x(x as i64); 2] }
    }

    fn splat_f64(self, x: f64) -> Self::F64 {
        unsafe { [_mm256_set1_pd(x); 2] }
    }

    fn shuffle(self, values: __m256i, from: __m256i) -> __m256i {
        unsafe { _mm256_permutevar8x32_epi32(values, from) }
    }

    fn zip(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        unsafe {
            let (a, b) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
        }
    }

    unsafe fn load<T, const RACY: bool>(self, from: *const T) -> __m256i {
        unsafe {
            match size_of::<T>() {
                _ if RACY => racy_load(from),
                1 => _mm256_cvtepu8_epi32(_mm_loadl_epi64(from.cast())),
                2 => _mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast())),
                _ => _mm256_loadu_si256(from.cast()),
            }
        }
    }

    unsafe fn store<T, const RACY: bool>(self, to: *mut T, values: __m256i) {
        unsafe {
            let packed = pack::<T>(values);
            match size_of::<T>() {
                _ if RACY => racy_store(to, packed),
                1 => _mm_storel_epi64(to.cast(), _mm256_castsi256_si128(packed)),
                2 => _mm_storeu_si128(to.cast(), _mm256_castsi256_si128(packed)),
                _ => _mm256_storeu_si256(to.cast(), packed),
            }
        }
    }

    unsafe fn load_pieces<const RACY: bool, const K: usize>(
        self,
        from: *const u32,
        index: __m256i,
    ) -> [__m256i; K] {
        unsafe {
            let mut rows = [index; 4];
            for (lane, row) in rows.iter_mut().enumerate() {
                let (low, high) = (
                    pick::<Self, _>(index.lanes(), lane),
                    pick::<Self, _>(index.lanes(), lane + 4),
                );
                *row = join([load_piece::<K>(from, low), load_piece::<K>(from, high)]);
            }
            let fields = transpose_halves(rows);
            core::array::from_fn(|nth| fields[nth])
        }
    }

    unsafe fn store_pieces<const RACY: bool, const K: usize>(
        self,
        to: *mut u32,
        index: __m256i,
        fields: [__m256i; K],
        bits: Bits,
    ) {
        unsafe {
            let rows = transpose_halves(core::array::from_fn(|nth| fields[nth % K]));
            for lane in 0..Self::N {
                if bits >> lane & 1 != 0 {
                    let at = pick::<Self, _>(index.lanes(), lane);
                    store_piece::<K>(to, at, halves(rows[lane % 4])[lane / 4]);
                }
            }
        }
    }

    unsafe fn load_some<T, const RACY: bool>(self, from: *const T, bits: Bits) -> __m256i {
        unsafe {
            match size_of::<T>() {
                4 => masked_load(from.cast(), self.mask(bits)),
                _ => load_each::<Self, T, RACY>(from, bits),
            }
        }
    }

    unsafe fn store_some<T, const RACY: bool>(self, to: *mut T, values: __m256i, bits: Bits) {
        unsafe {
            if size_of::<T>() == 4 {
                masked_store(to.cast(), self.mask(bits), values);
            } else {
                store_each::<Self, T, RACY>(self, to, values, bits);
            }
        }
    }
}

/// Moves the low `T` of each lane to the start of the register.
#[inline]
#[target_feature(enable = "avx2")]
fn pack<T>(values: __m256i) -> __m256i {
    let (bytes, words) = match size_of::<T>() {
        1 => (0x0c08_0400, _mm256_setr_epi32(0, 4, 0, 0, 0, 0, 0, 0)),
        2 => (0x0d0c_0908_0504_0100, _mm256_setr_epi32(0, 1, 4, 5, 0, 0, 0, 0)),
        _ => return values,
    };
    _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(values, _mm256_set1_epi64x(bytes)), words)
}

#[inline]
#[target_feature(enable = "avx2")]
unsafe fn racy_load<T>(from: *const T) -> __m256i {
    let out;
    macro_rules! load {
        ($text:literal) => {
            asm!($text, out(ymm_reg) out, in(reg) from, options(readonly, nostack, preserves_flags))
        };
    }
    // SAFETY: each reads the caller's eight elements, as a relaxed atomic load of each would.
    unsafe {
        match size_of::<T>() {
            1 => load!("vpmovzxbd {}, qword ptr [{}]"),
            2 => load!("vpmovzxwd {}, xmmword ptr [{}]"),
            _ => load!("vmovdqu {}, [{}]"),
        }
    }
    out
}

#[inline]
#[target_feature(enable = "avx2")]
unsafe fn racy_store<T>(to: *mut T, packed: __m256i) {
    macro_rules! store {
        ($text:literal) => {
            asm!($text, in(reg) to, in(ymm_reg) packed, options(nostack, preserves_flags))
        };
    }
    // SAFETY: each writes the caller's eight elements, as a relaxed atomic store of each would.
    unsafe {
        match size_of::<T>() {
            1 => store!("vmovq [{}], {:x}"),
            2 => store!("vmovdqu [{}], {:x}"),
            _ => store!("vmovdqu [{}], {}"),
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
unsafe fn masked_load(from: *const u32, mask: __m256i) -> __m256i {
    let out;
    // SAFETY: it reads the caller's elements alone, as relaxed atomic loads would.
    unsafe {
        asm!(
            "vpmaskmovd {}, {}, [{}]", lateout(ymm_reg) out, in(ymm_reg) mask, in(reg) from,
            options(readonly, nostack, preserves_flags)
        );
    }
    out
}

#[inline]
#[target_feature(enable = "avx2")]
unsafe fn masked_store(to: *mut u32, mask: __m256i, values: __m256i) {
    // SAFETY: it writes some of the caller's eight elements, as relaxed atomic stores would.
    unsafe {
        asm!(
            "vpmaskmovd [{}], {}, {}", in(reg) to, in(ymm_reg) mask, in(ymm_reg) values,
            options(nostack, preserves_flags)
        );
    }
}

/// `K` words, from 2 to 4, in the first lanes.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load_piece<const K: usize>(from: *const u32, index: u32) -> __m128i {
    let out;
    macro_rules! load {
        ($($text:literal),*) => {
            asm!(
                $($text,)* out(xmm_reg) out, in(reg) from, in(reg) index as usize,
                options(readonly, nostack, preserves_flags)
            )
        };
    }
    // SAFETY: each reads the caller's words, as a relaxed atomic load of each would.
    unsafe {
        match K {
            2 => load!("vmovq {0}, [{1} + 4*{2}]"),
            3 => load!("vmovq {0}, [{1} + 4*{2}]", "vpinsrd {0}, {0}, [{1} + 4*{2} + 8], 2"),
            _ => load!("vmovdqu {0}, [{1} + 4*{2}]"),
        }
    }
    out
}

#[inline]
#[target_feature(enable = "avx2")]
unsafe fn store_piece<const K: usize>(to: *mut u32, index: u32, words: __m128i) {
    macro_rules! store {
        ($($text:literal),*) => {
            asm!(
                $($text,)* in(xmm_reg) words, in(reg) to, in(reg) index as usize,
                options(nostack, preserves_flags)
            )
        };
    }
    // SAFETY: each writes the caller's words, as a relaxed atomic store of each would.
    unsafe {
        match K {
            2 => store!("vmovq [{1} + 4*{2}], {0}"),
            3 => store!("vmovq [{1} + 4*{2}], {0}", "vpextrd [{1} + 4*{2} + 8], {0}, 2"),
            _ => store!("vmovdqu [{1} + 4*{2}], {0}"),
        }
    }
}

/// Functions of the level that need no `unsafe` of their own.
macro_rules! helpers {
    ($($item:item)*) => { $(#[inline] #[target_feature(enable = "avx2")] $item)* };
}

helpers! {
    fn halves(a: __m256i) -> [__m128i; 2] {
        [_mm256_castsi256_si128(a), _mm256_extracti128_si256::<1>(a)]
    }

    fn join([low, high]: [__m128i; 2]) -> __m256i {
        _mm256_set_m128i(high, low)
    }

    /// Transposes the square that the low halves make, and that of the high halves.
    fn transpose_halves([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
        let (ab_low, cd_low) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
        let (ab_high, cd_high) = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
        [
            _mm256_unpacklo_epi64(ab_low, cd_low),
            _mm256_unpackhi_epi64(ab_low, cd_low),
            _mm256_unpacklo_epi64(ab_high, cd_high),
            _mm256_unpackhi_epi64(ab_high, cd_high),
        ]
    }

    /// The low word of each 64-bit lane, which also turns their masks into one.
    fn narrow([a, b]: [__m256i; 2]) -> __m256i {
        let words = _mm256_shuffle_ps::<0b10_00_10_00>(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b));
        _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_castps_si256(words))
    }

    fn compare<const HOW: i32>(a: __m256, b: __m256) -> __m256i {
        _mm256_castps_si256(_mm256_cmp_ps::<HOW>(a, b))
    }

    fn compare_doubles<const HOW: i32>(a: [__m256d; 2], b: [__m256d; 2]) -> __m256i {
        narrow(both!(_mm256_castpd_si256, both!(_mm256_cmp_pd::<HOW>, a, b)))
    }

    /// `b` where `a` is NaN, and otherwise `other`.
    fn unless_nan(a: __m256d, b: __m256d, other: __m256d) -> __m256d {
        _mm256_blendv_pd(other, b, _mm256_cmp_pd::<_CMP_UNORD_Q>(a, a))
    }

    /// Moves each odd lane down to the even one, where a widening multiply reads it.
    fn odd(a: __m256i) -> __m256i {
        _mm256_shuffle_epi32::<0b11_11_01_01>(a)
    }

    fn high_words(even_products: __m256i, odd_products: __m256i) -> __m256i {
        _mm256_blend_epi32::<0b1010_1010>(odd(even_products), odd_products)
    }

    fn multiply_longs(a: __m256i, b: __m256i) -> __m256i {
        let cross = _mm256_add_epi64(_mm256_mul_epu32(odd(a), b), _mm256_mul_epu32(a, odd(b)));
        _mm256_add_epi64(_mm256_mul_epu32(a, b), _mm256_slli_epi64::<32>(cross))
    }

    fn count_ones(a: __m256i) -> __m256i {
        let in_nibble = _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0403_0302_0302_0201, 0x0302_0201_0201_0100));
        let nibble = _mm256_set1_epi8(15);
        let low = _mm256_shuffle_epi8(in_nibble, _mm256_and_si256(a, nibble));
        let high = _mm256_shuffle_epi8(in_nibble, _mm256_and_si256(_mm256_srli_epi32::<4>(a), nibble));
        let pairs = _mm256_maddubs_epi16(_mm256_add_epi8(low, high), _mm256_set1_epi8(1));
        _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))
    }

    /// Reads the count off the exponent. Clearing the bit 8 places below each set bit keeps the
    /// conversion from rounding up, and a negative lane's sign saturates the subtraction to 0.
    fn leading_zeros(a: __m256i) -> __m256i {
        let sparse = _mm256_andnot_si256(_mm256_srli_epi32::<8>(a), a);
        let exponent = _mm256_srli_epi32::<23>(_mm256_castps_si256(_mm256_cvtepi32_ps(sparse)));
        _mm256_min_epu32(_mm256_subs_epu16(_mm256_set1_epi32(158), exponent), _mm256_set1_epi32(32))
    }
}

const SIGN: u32 = 1 << 31;
const TWO_31: f32 = 2_147_483_648.0;

instructions! {
    s: Avx2;

    not_bool(a: Bool) -> Bool = s.not_u32(a);
    and_bool(a: Bool, b: Bool) -> Bool = s.and_u32(a, b);
    or_bool(a: Bool, b: Bool) -> Bool = s.or_u32(a, b);
    xor_bool(a: Bool, b: Bool) -> Bool = s.xor_u32(a, b);
    select_bool(m: Bool, a: Bool, b: Bool) -> Bool = s.select_u32(m, a, b);

    select_u32(m: Bool, a: U32, b: U32) -> U32 =
        s.to_bits_f32(s.select_f32(m, s.from_bits_f32(a), s.from_bits_f32(b)));
    not_u32(a: U32) -> U32 = s.xor_u32(a, s.splat_u32(!0));
    and_u32(a: U32, b: U32) -> U32 = _mm256_and_si256(a, b);
    or_u32(a: U32, b: U32) -> U32 = _mm256_or_si256(a, b);
    xor_u32(a: U32, b: U32) -> U32 = _mm256_xor_si256(a, b);
    add_u32(a: U32, b: U32) -> U32 = _mm256_add_epi32(a, b);
    sub_u32(a: U32, b: U32) -> U32 = _mm256_sub_epi32(a, b);
    mul_u32(a: U32, b: U32) -> U32 = _mm256_mullo_epi32(a, b);
    mul_high_u32(a: U32, b: U32) -> U32 =
        high_words(_mm256_mul_epu32(a, b), _mm256_mul_epu32(odd(a), odd(b)));
    mul_high_i32(a: U32, b: U32) -> U32 =
        high_words(_mm256_mul_epi32(a, b), _mm256_mul_epi32(odd(a), odd(b)));
    // An `f64` quotient of 32-bit integers never rounds up to the next whole number.
    div_u32(a: U32, b: U32) -> U32 = s.f64_to_u32(s.div_f64(s.u32_to_f64(a), s.u32_to_f64(b)));
    div_i32(a: U32, b: U32) -> U32 =
        join(both!(_mm256_cvttpd_epi32, s.div_f64(s.i32_to_f64(a), s.i32_to_f64(b))));
    rem_u32(a: U32, b: U32) -> U32 = s.sub_u32(a, s.mul_u32(s.div_u32(a, b), b));
    rem_i32(a: U32, b: U32) -> U32 = s.sub_u32(a, s.mul_u32(s.div_i32(a, b), b));
    shl_u32(a: U32, n: U32) -> U32 = _mm256_sllv_epi32(a, n);
    shr_u32(a: U32, n: U32) -> U32 = _mm256_srlv_epi32(a, n);
    shr_i32(a: U32, n: U32) -> U32 = _mm256_srav_epi32(a, n);
    min_u32(a: U32, b: U32) -> U32 = _mm256_min_epu32(a, b);
    max_u32(a: U32, b: U32) -> U32 = _mm256_max_epu32(a, b);
    min_i32(a: U32, b: U32) -> U32 = _mm256_min_epi32(a, b);
    max_i32(a: U32, b: U32) -> U32 = _mm256_max_epi32(a, b);
    eq_u32(a: U32, b: U32) -> Bool = _mm256_cmpeq_epi32(a, b);
    lt_u32(a: U32, b: U32) -> Bool = s.not_bool(s.le_u32(b, a));
    le_u32(a: U32, b: U32) -> Bool = s.eq_u32(s.min_u32(a, b), a);
    lt_i32(a: U32, b: U32) -> Bool = _mm256_cmpgt_epi32(b, a);
    le_i32(a: U32, b: U32) -> Bool = s.not_bool(s.lt_i32(b, a));
    count_ones_u32(a: U32) -> U32 = count_ones(a);
    leading_zeros_u32(a: U32) -> U32 = leading_zeros(a);

    select_u64(m: Bool, a: U64, b: U64) -> U64 =
        s.to_bits_f64(s.select_f64(m, s.from_bits_f64(a), s.from_bits_f64(b)));
    not_u64(a: U64) -> U64 = s.xor_u64(a, s.splat_u64(!0));
    and_u64(a: U64, b: U64) -> U64 = both!(_mm256_and_si256, a, b);
    or_u64(a: U64, b: U64) -> U64 = both!(_mm256_or_si256, a, b);
    xor_u64(a: U64, b: U64) -> U64 = both!(_mm256_xor_si256, a, b);
    add_u64(a: U64, b: U64) -> U64 = both!(_mm256_add_epi64, a, b);
    sub_u64(a: U64, b: U64) -> U64 = both!(_mm256_sub_epi64, a, b);
    mul_u64(a: U64, b: U64) -> U64 = both!(multiply_longs, a, b);
    shl_u64(a: U64, n: U32) -> U64 = both!(_mm256_sllv_epi64, a, s.u32_to_u64(n));
    shr_u64(a: U64, n: U32) -> U64 = both!(_mm256_srlv_epi64, a, s.u32_to_u64(n));
    shr_i64(a: U64, n: U32) -> U64 = {
        let negative = both!(_mm256_cmpgt_epi64, s.splat_u64(0), a);
        s.xor_u64(s.shr_u64(s.xor_u64(a, negative), n), negative)
    };
    min_u64(a: U64, b: U64) -> U64 = s.select_u64(s.lt_u64(a, b), a, b);
    max_u64(a: U64, b: U64) -> U64 = s.select_u64(s.lt_u64(a, b), b, a);
    min_i64(a: U64, b: U64) -> U64 = s.select_u64(s.lt_i64(a, b), a, b);
    max_i64(a: U64, b: U64) -> U64 = s.select_u64(s.lt_i64(a, b), b, a);
    eq_u64(a: U64, b: U64) -> Bool = narrow(both!(_mm256_cmpeq_epi64, a, b));
    lt_u64(a: U64, b: U64) -> Bool =
        s.lt_i64(s.xor_u64(a, s.splat_u64(1 << 63)), s.xor_u64(b, s.splat_u64(1 << 63)));
    le_u64(a: U64, b: U64) -> Bool = s.not_bool(s.lt_u64(b, a));
    lt_i64(a: U64, b: U64) -> Bool = narrow(both!(_mm256_cmpgt_epi64, b, a));
    le_i64(a: U64, b: U64) -> Bool = s.not_bool(s.lt_i64(b, a));

    select_f32(m: Bool, a: F32, b: F32) -> F32 = _mm256_blendv_ps(b, a, _mm256_castsi256_ps(m));
    neg_f32(a: F32) -> F32 = _mm256_xor_ps(a, s.splat_f32(-0.0));
    abs_f32(a: F32) -> F32 = _mm256_andnot_ps(s.splat_f32(-0.0), a);
    sqrt_f32(a: F32) -> F32 = _mm256_sqrt_ps(a);
    floor_f32(a: F32) -> F32 = _mm256_floor_ps(a);
    ceil_f32(a: F32) -> F32 = _mm256_ceil_ps(a);
    trunc_f32(a: F32) -> F32 = _mm256_round_ps::<{ _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC }>(a);
    round_even_f32(a: F32) -> F32 = _mm256_round_ps::<_MM_FROUND_NO_EXC>(a);
    add_f32(a: F32, b: F32) -> F32 = _mm256_add_ps(a, b);
    sub_f32(a: F32, b: F32) -> F32 = _mm256_sub_ps(a, b);
    mul_f32(a: F32, b: F32) -> F32 = _mm256_mul_ps(a, b);
    div_f32(a: F32, b: F32) -> F32 = _mm256_div_ps(a, b);
    fma_f32(a: F32, b: F32, c: F32) -> F32 = _mm256_fmadd_ps(a, b, c);
    mul_add_f32(a: F32, b: F32, c: F32) -> F32 = s.fma_f32(a, b, c);
    min_f32(a: F32, b: F32) -> F32 = s.select_f32(compare::<_CMP_UNORD_Q>(a, a), b, s.lesser_f32(a, b));
    max_f32(a: F32, b: F32) -> F32 = s.select_f32(compare::<_CMP_UNORD_Q>(a, a), b, s.greater_f32(a, b));
    lesser_f32(a: F32, b: F32) -> F32 = _mm256_min_ps(b, a);
    greater_f32(a: F32, b: F32) -> F32 = _mm256_max_ps(b, a);
    eq_f32(a: F32, b: F32) -> Bool = compare::<_CMP_EQ_OQ>(a, b);
    lt_f32(a: F32, b: F32) -> Bool = compare::<_CMP_LT_OQ>(a, b);
    le_f32(a: F32, b: F32) -> Bool = compare::<_CMP_LE_OQ>(a, b);

    select_f64(m: Bool, a: F64, b: F64) -> F64 =
        both!(_mm256_blendv_pd, b, a, s.from_bits_f64(s.i32_to_u64(m)));
    neg_f64(a: F64) -> F64 = both!(_mm256_xor_pd, a, s.splat_f64(-0.0));
    abs_f64(a: F64) -> F64 = both!(_mm256_andnot_pd, s.splat_f64(-0.0), a);
    sqrt_f64(a: F64) -> F64 = both!(_mm256_sqrt_pd, a);
    floor_f64(a: F64) -> F64 = both!(_mm256_floor_pd, a);
    ceil_f64(a: F64) -> F64 = both!(_mm256_ceil_pd, a);
    trunc_f64(a: F64) -> F64 = both!(_mm256_round_pd::<{ _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC }>, a);
    round_even_f64(a: F64) -> F64 = both!(_mm256_round_pd::<_MM_FROUND_NO_EXC>, a);
    add_f64(a: F64, b: F64) -> F64 = both!(_mm256_add_pd, a, b);
    sub_f64(a: F64, b: F64) -> F64 = both!(_mm256_sub_pd, a, b);
    mul_f64(a: F64, b: F64) -> F64 = both!(_mm256_mul_pd, a, b);
    div_f64(a: F64, b: F64) -> F64 = both!(_mm256_div_pd, a, b);
    fma_f64(a: F64, b: F64, c: F64) -> F64 = both!(_mm256_fmadd_pd, a, b, c);
    mul_add_f64(a: F64, b: F64, c: F64) -> F64 = s.fma_f64(a, b, c);
    min_f64(a: F64, b: F64) -> F64 = both!(unless_nan, a, b, s.lesser_f64(a, b));
    max_f64(a: F64, b: F64) -> F64 = both!(unless_nan, a, b, s.greater_f64(a, b));
    lesser_f64(a: F64, b: F64) -> F64 = both!(_mm256_min_pd, b, a);
    greater_f64(a: F64, b: F64) -> F64 = both!(_mm256_max_pd, b, a);
    eq_f64(a: F64, b: F64) -> Bool = compare_doubles::<_CMP_EQ_OQ>(a, b);
    lt_f64(a: F64, b: F64) -> Bool = compare_doubles::<_CMP_LT_OQ>(a, b);
    le_f64(a: F64, b: F64) -> Bool = compare_doubles::<_CMP_LE_OQ>(a, b);

    to_bits_f32(a: F32) -> U32 = _mm256_castps_si256(a);
    from_bits_f32(a: U32) -> F32 = _mm256_castsi256_ps(a);
    to_bits_f64(a: F64) -> U64 = both!(_mm256_castpd_si256, a);
    from_bits_f64(a: U64) -> F64 = both!(_mm256_castsi256_pd, a);
    from_half_u32(a: U32) -> F32 = _mm256_cvtph_ps(_mm256_castsi256_si128(pack::<u16>(a)));
    to_half_f32(a: F32) -> U32 = _mm256_cvtepu16_epi32(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a));

    u32_to_u64(a: U32) -> U64 = both!(_mm256_cvtepu32_epi64, halves(a));
    i32_to_u64(a: U32) -> U64 = both!(_mm256_cvtepi32_epi64, halves(a));
    u64_to_u32(a: U64) -> U32 = narrow(a);
    i32_to_f32(a: U32) -> F32 = _mm256_cvtepi32_ps(a);
    u32_to_f32(a: U32) -> F32 = {
        let (high, low) = (_mm256_srli_epi32::<16>(a), s.and_u32(a, s.splat_u32(0xffff)));
        s.fma_f32(s.i32_to_f32(high), s.splat_f32(65536.0), s.i32_to_f32(low))
    };
    i32_to_f64(a: U32) -> F64 = both!(_mm256_cvtepi32_pd, halves(a));
    u32_to_f64(a: U32) -> F64 =
        s.add_f64(s.i32_to_f64(s.xor_u32(a, s.splat_u32(SIGN))), s.splat_f64(TWO_31.into()));
    // The instruction gives `i32::MIN` for NaN and for anything out of range.
    f32_to_i32(a: F32) -> U32 = {
        let saturated = s.xor_u32(_mm256_cvttps_epi32(a), s.le_f32(s.splat_f32(TWO_31), a));
        s.and_u32(saturated, s.eq_f32(a, a))
    };
    f32_to_u32(a: F32) -> U32 = {
        let a = s.greater_f32(s.splat_f32(0.0), a);
        let (low, high) = (_mm256_cvttps_epi32(a), _mm256_cvttps_epi32(s.sub_f32(a, s.splat_f32(TWO_31))));
        let in_range = s.or_u32(low, s.and_u32(high, _mm256_srai_epi32::<31>(low)));
        s.or_u32(in_range, s.le_f32(s.splat_f32(2.0 * TWO_31), a))
    };
    f64_to_i32(a: F64) -> U32 = {
        let capped = s.lesser_f64(s.splat_f64(i32::MAX.into()), a);
        s.and_u32(join(both!(_mm256_cvttpd_epi32, capped)), s.eq_f64(a, a))
    };
    f64_to_u32(a: F64) -> U32 = {
        let capped = s.lesser_f64(s.splat_f64(u32::MAX.into()), s.greater_f64(s.splat_f64(0.0), a));
        let centred = s.sub_f64(s.trunc_f64(capped), s.splat_f64(TWO_31.into()));
        s.xor_u32(join(both!(_mm256_cvttpd_epi32, centred)), s.splat_u32(SIGN))
    };
    f32_to_f64(a: F32) -> F64 = both!(_mm256_cvtps_pd, both!(_mm_castsi128_ps, halves(s.to_bits_f32(a))));
    f64_to_f32(a: F64) -> F32 = s.from_bits_f32(join(both!(_mm_castps_si128, both!(_mm256_cvtpd_ps, a))));
}
