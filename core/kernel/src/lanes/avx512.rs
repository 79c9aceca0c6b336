//! Sixteen lanes to a register, on x86-64 with AVX-512 F, BW, CD, DQ and VL.

use super::avx2::Avx2;
use super::ops::{both, instructions};
use super::register::{Bits, Register, gather_each, vectors};
use crate::Simd;
use core::arch::asm;
use core::arch::x86_64::*;
use kernlet_macros::inlined;

#[derive(Clone, Copy, Debug)]
pub struct Avx512(Avx2);

impl Avx512 {
    #[inline]
    pub fn detect() -> Option<Self> {
        Avx2::detect().filter(|_| Simd::Avx512.is_available()).map(Self)
    }
}

vectors!(__m512i: u32, __m512i: u64, __m512: f32, __m512d: f64);

// SAFETY, for every block below: `self` proves that the processor has AVX-512, and the memory
// methods touch only the elements that their callers vouch for.
#[allow(clippy::undocumented_unsafe_blocks)]
#[inlined]
impl Register for Avx512 {
    const N: usize = 16;
    const FILLS_LINES: bool = true;

    type Bool = __mmask16;
    type U32 = __m512i;
    type F32 = __m512;
    type U64 = [__m512i; 2];
    type F64 = [__m512d; 2];

    fn bits(self, mask: __mmask16) -> Bits {
        mask.into()
    }

    fn mask(self, bits: Bits) -> __mmask16 {
        bits as __mmask16
    }

    fn splat_u32(self, x: u32) -> __m512i {
        unsafe { _mm512_set1_epi32(x as i32) }
    }

    fn splat_f32(self, x: f32) -> __m512 {
        unsafe { _mm512_set1_ps(x) }
    }

    fn splat_u64(self, x: u64) -> Self::U64 {
        unsafe { [_mm512_set1_epi64(x as i64); 2] }
    }

    fn splat_f64(self, x: f64) -> Self::F64 {
        unsafe { [_mm512_set1_pd(x); 2] }
    }

    fn shuffle(self, values: __m512i, from: __m512i) -> __m512i {
        unsafe { _mm512_permutexvar_epi32(from, values) }
    }

    fn zip(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        unsafe {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, self.splat_u32(8));
            [_mm512_permutex2var_epi32(a, low, b), _mm512_permutex2var_epi32(a, high, b)]
        }
    }

    fn slide(self, values: __m512i, next: __m512i) -> __m512i {
        unsafe { _mm512_alignr_epi32::<1>(next, values) }
    }

    unsafe fn load<T, const RACY: bool>(self, from: *const T) -> __m512i {
        unsafe {
            match size_of::<T>() {
                _ if RACY => racy_load(from),
                1 => _mm512_cvtepu8_epi32(_mm_loadu_si128(from.cast())),
                2 => _mm512_cvtepu16_epi32(_mm256_loadu_si256(from.cast())),
                _ => _mm512_loadu_si512(from.cast()),
            }
        }
    }

    unsafe fn store<T, const RACY: bool>(self, to: *mut T, values: __m512i) {
        unsafe {
            match size_of::<T>() {
                _ if RACY => racy_store(to, values),
                1 => _mm_storeu_si128(to.cast(), _mm512_cvtepi32_epi8(values)),
                2 => _mm256_storeu_si256(to.cast(), _mm512_cvtepi32_epi16(values)),
                _ => _mm512_storeu_si512(to.cast(), values),
            }
        }
    }

    unsafe fn store_some<T, const RACY: bool>(self, to: *mut T, values: __m512i, bits: Bits) {
        unsafe { masked_store(to, self.mask(bits), values) }
    }

    unsafe fn load_pieces<const RACY: bool, const K: usize>(
        self,
        from: *const u32,
        index: __m512i,
    ) -> [__m512i; K] {
        unsafe {
            let [low, high] = halves(index);
            let (low, high) = (
                self.0.load_pieces::<RACY, K>(from, low),
                self.0.load_pieces::<RACY, K>(from, high),
            );
            let mut fields = [index; K];
            for (nth, field) in fields.iter_mut().enumerate() {
                *field = join([low[nth], high[nth]]);
            }
            fields
        }
    }

    unsafe fn store_pieces<const RACY: bool, const K: usize>(
        self,
        to: *mut u32,
        index: __m512i,
        fields: [__m512i; K],
        bits: Bits,
    ) {
        unsafe {
            for (half, index) in halves(index).into_iter().enumerate() {
                let mut own = [index; K];
                for (nth, field) in own.iter_mut().enumerate() {
                    *field = halves(fields[nth])[half];
                }
                self.0.store_pieces::<RACY, K>(to, index, own, bits >> (8 * half));
            }
        }
    }

    unsafe fn gather<T, const RACY: bool>(self, from: *const T, index: __m512i) -> __m512i {
        unsafe {
            if RACY || size_of::<T>() != 4 {
                return gather_each::<Self, T, RACY>(from, index);
            }
            // The instruction's indices are signed.
            let index = _mm512_xor_si512(index, _mm512_set1_epi32(i32::MIN));
            _mm512_i32gather_epi32::<4>(index, from.wrapping_add(1 << 31).cast())
        }
    }
}

/// Functions that may use the level's instructions.
macro_rules! helpers {
    ($($item:item)*) => { $(#[inline] #[target_feature(enable = "avx512f,avx512dq")] $item)* };
}

helpers! {
    unsafe fn racy_load<T>(from: *const T) -> __m512i {
        let out;
        macro_rules! load {
            ($text:literal) => {
                asm!(
                    $text, out(zmm_reg) out, in(reg) from,
                    options(readonly, nostack, preserves_flags)
                )
            };
        }
        // SAFETY: each reads the caller's sixteen elements, as a relaxed atomic load of each would.
        unsafe {
            match size_of::<T>() {
                1 => load!("vpmovzxbd {}, xmmword ptr [{}]"),
                2 => load!("vpmovzxwd {}, ymmword ptr [{}]"),
                _ => load!("vmovdqu32 {}, zmmword ptr [{}]"),
            }
        }
        out
    }

    unsafe fn racy_store<T>(to: *mut T, values: __m512i) {
        macro_rules! store {
            ($text:literal) => {
                asm!($text, in(reg) to, in(zmm_reg) values, options(nostack, preserves_flags))
            };
        }
        // SAFETY: each writes the caller's sixteen elements, as relaxed atomic stores would.
        unsafe {
            match size_of::<T>() {
                1 => store!("vpmovdb xmmword ptr [{}], {}"),
                2 => store!("vpmovdw ymmword ptr [{}], {}"),
                _ => store!("vmovdqu32 zmmword ptr [{}], {}"),
            }
        }
    }

    unsafe fn masked_store<T>(to: *mut T, mask: __mmask16, values: __m512i) {
        macro_rules! store {
            ($text:literal) => {
                asm!(
                    $text, in(reg) to, in(kreg) mask, in(zmm_reg) values,
                    options(nostack, preserves_flags)
                )
            };
        }
        // SAFETY: each writes some of the caller's elements, as relaxed atomic stores would.
        unsafe {
            match size_of::<T>() {
                1 => store!("vpmovdb xmmword ptr [{}] {{{}}}, {}"),
                2 => store!("vpmovdw ymmword ptr [{}] {{{}}}, {}"),
                _ => store!("vmovdqu32 zmmword ptr [{}] {{{}}}, {}"),
            }
        }
    }

    fn halves(a: __m512i) -> [__m256i; 2] {
        [_mm512_castsi512_si256(a), _mm512_extracti64x4_epi64::<1>(a)]
    }

    fn join([low, high]: [__m256i; 2]) -> __m512i {
        _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
    }

    fn join_floats([low, high]: [__m256; 2]) -> __m512 {
        _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low), high)
    }

    /// Moves each odd lane down to the even one, where a widening multiply reads it.
    fn odd(a: __m512i) -> __m512i {
        _mm512_shuffle_epi32::<0b11_11_01_01>(a)
    }

    fn high_words(even_products: __m512i, odd_products: __m512i) -> __m512i {
        _mm512_mask_blend_epi32(0xaaaa, odd(even_products), odd_products)
    }
}

/// A mask for each register of 64-bit lanes.
#[inlined]
fn split(mask: __mmask16) -> [__mmask8; 2] {
    mask.to_le_bytes()
}

#[inlined]
fn merge(masks: [__mmask8; 2]) -> __mmask16 {
    u16::from_le_bytes(masks)
}

const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
const UP: i32 = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;
const INWARD: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;

instructions! {
    s: Avx512;

    not_bool(a: Bool) -> Bool = !a;
    and_bool(a: Bool, b: Bool) -> Bool = a & b;
    or_bool(a: Bool, b: Bool) -> Bool = a | b;
    xor_bool(a: Bool, b: Bool) -> Bool = a ^ b;
    select_bool(m: Bool, a: Bool, b: Bool) -> Bool = (m & a) | (!m & b);

    select_u32(m: Bool, a: U32, b: U32) -> U32 = _mm512_mask_blend_epi32(m, b, a);
    not_u32(a: U32) -> U32 = s.xor_u32(a, s.splat_u32(!0));
    and_u32(a: U32, b: U32) -> U32 = _mm512_and_epi32(a, b);
    or_u32(a: U32, b: U32) -> U32 = _mm512_or_epi32(a, b);
    xor_u32(a: U32, b: U32) -> U32 = _mm512_xor_epi32(a, b);
    add_u32(a: U32, b: U32) -> U32 = _mm512_add_epi32(a, b);
    sub_u32(a: U32, b: U32) -> U32 = _mm512_sub_epi32(a, b);
    mul_u32(a: U32, b: U32) -> U32 = _mm512_mullo_epi32(a, b);
    mul_high_u32(a: U32, b: U32) -> U32 =
        high_words(_mm512_mul_epu32(a, b), _mm512_mul_epu32(odd(a), odd(b)));
    mul_high_i32(a: U32, b: U32) -> U32 =
        high_words(_mm512_mul_epi32(a, b), _mm512_mul_epi32(odd(a), odd(b)));
    // An `f64` quotient of 32-bit integers never rounds up to the next whole number.
    div_u32(a: U32, b: U32) -> U32 =
        join(both!(_mm512_cvttpd_epu32, s.div_f64(s.u32_to_f64(a), s.u32_to_f64(b))));
    div_i32(a: U32, b: U32) -> U32 =
        join(both!(_mm512_cvttpd_epi32, s.div_f64(s.i32_to_f64(a), s.i32_to_f64(b))));
    rem_u32(a: U32, b: U32) -> U32 = s.sub_u32(a, s.mul_u32(s.div_u32(a, b), b));
    rem_i32(a: U32, b: U32) -> U32 = s.sub_u32(a, s.mul_u32(s.div_i32(a, b), b));
    shl_u32(a: U32, n: U32) -> U32 = _mm512_sllv_epi32(a, n);
    shr_u32(a: U32, n: U32) -> U32 = _mm512_srlv_epi32(a, n);
    shr_i32(a: U32, n: U32) -> U32 = _mm512_srav_epi32(a, n);
    min_u32(a: U32, b: U32) -> U32 = _mm512_min_epu32(a, b);
    max_u32(a: U32, b: U32) -> U32 = _mm512_max_epu32(a, b);
    min_i32(a: U32, b: U32) -> U32 = _mm512_min_epi32(a, b);
    max_i32(a: U32, b: U32) -> U32 = _mm512_max_epi32(a, b);
    eq_u32(a: U32, b: U32) -> Bool = _mm512_cmpeq_epi32_mask(a, b);
    lt_u32(a: U32, b: U32) -> Bool = _mm512_cmplt_epu32_mask(a, b);
    le_u32(a: U32, b: U32) -> Bool = _mm512_cmple_epu32_mask(a, b);
    lt_i32(a: U32, b: U32) -> Bool = _mm512_cmplt_epi32_mask(a, b);
    le_i32(a: U32, b: U32) -> Bool = _mm512_cmple_epi32_mask(a, b);
    // Counting bits is an extension of its own, which the first processors lack.
    count_ones_u32(a: U32) -> U32 = {
        let [low, high] = halves(a);
        join([s.0.count_ones_u32(low), s.0.count_ones_u32(high)])
    };
    leading_zeros_u32(a: U32) -> U32 = _mm512_lzcnt_epi32(a);

    select_u64(m: Bool, a: U64, b: U64) -> U64 = both!(_mm512_mask_blend_epi64, split(m), b, a);
    not_u64(a: U64) -> U64 = s.xor_u64(a, s.splat_u64(!0));
    and_u64(a: U64, b: U64) -> U64 = both!(_mm512_and_epi64, a, b);
    or_u64(a: U64, b: U64) -> U64 = both!(_mm512_or_epi64, a, b);
    xor_u64(a: U64, b: U64) -> U64 = both!(_mm512_xor_epi64, a, b);
    add_u64(a: U64, b: U64) -> U64 = both!(_mm512_add_epi64, a, b);
    sub_u64(a: U64, b: U64) -> U64 = both!(_mm512_sub_epi64, a, b);
    mul_u64(a: U64, b: U64) -> U64 = both!(_mm512_mullo_epi64, a, b);
    shl_u64(a: U64, n: U32) -> U64 = both!(_mm512_sllv_epi64, a, s.u32_to_u64(n));
    shr_u64(a: U64, n: U32) -> U64 = both!(_mm512_srlv_epi64, a, s.u32_to_u64(n));
    shr_i64(a: U64, n: U32) -> U64 = both!(_mm512_srav_epi64, a, s.u32_to_u64(n));
    min_u64(a: U64, b: U64) -> U64 = both!(_mm512_min_epu64, a, b);
    max_u64(a: U64, b: U64) -> U64 = both!(_mm512_max_epu64, a, b);
    min_i64(a: U64, b: U64) -> U64 = both!(_mm512_min_epi64, a, b);
    max_i64(a: U64, b: U64) -> U64 = both!(_mm512_max_epi64, a, b);
    eq_u64(a: U64, b: U64) -> Bool = merge(both!(_mm512_cmpeq_epi64_mask, a, b));
    lt_u64(a: U64, b: U64) -> Bool = merge(both!(_mm512_cmplt_epu64_mask, a, b));
    le_u64(a: U64, b: U64) -> Bool = merge(both!(_mm512_cmple_epu64_mask, a, b));
    lt_i64(a: U64, b: U64) -> Bool = merge(both!(_mm512_cmplt_epi64_mask, a, b));
    le_i64(a: U64, b: U64) -> Bool = merge(both!(_mm512_cmple_epi64_mask, a, b));
    leading_zeros_u64(a: U64) -> U32 = s.u64_to_u32(both!(_mm512_lzcnt_epi64, a));

    select_f32(m: Bool, a: F32, b: F32) -> F32 = _mm512_mask_blend_ps(m, b, a);
    neg_f32(a: F32) -> F32 = _mm512_xor_ps(a, s.splat_f32(-0.0));
    abs_f32(a: F32) -> F32 = _mm512_abs_ps(a);
    sqrt_f32(a: F32) -> F32 = _mm512_sqrt_ps(a);
    floor_f32(a: F32) -> F32 = _mm512_roundscale_ps::<DOWN>(a);
    ceil_f32(a: F32) -> F32 = _mm512_roundscale_ps::<UP>(a);
    trunc_f32(a: F32) -> F32 = _mm512_roundscale_ps::<INWARD>(a);
    round_even_f32(a: F32) -> F32 = _mm512_roundscale_ps::<NEAREST>(a);
    add_f32(a: F32, b: F32) -> F32 = _mm512_add_ps(a, b);
    sub_f32(a: F32, b: F32) -> F32 = _mm512_sub_ps(a, b);
    mul_f32(a: F32, b: F32) -> F32 = _mm512_mul_ps(a, b);
    div_f32(a: F32, b: F32) -> F32 = _mm512_div_ps(a, b);
    fma_f32(a: F32, b: F32, c: F32) -> F32 = _mm512_fmadd_ps(a, b, c);
    mul_add_f32(a: F32, b: F32, c: F32) -> F32 = s.fma_f32(a, b, c);
    min_f32(a: F32, b: F32) -> F32 = s.select_f32(s.eq_f32(a, a), s.lesser_f32(a, b), b);
    max_f32(a: F32, b: F32) -> F32 = s.select_f32(s.eq_f32(a, a), s.greater_f32(a, b), b);
    lesser_f32(a: F32, b: F32) -> F32 = _mm512_min_ps(b, a);
    greater_f32(a: F32, b: F32) -> F32 = _mm512_max_ps(b, a);
    eq_f32(a: F32, b: F32) -> Bool = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b);
    lt_f32(a: F32, b: F32) -> Bool = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b);
    le_f32(a: F32, b: F32) -> Bool = _mm512_cmp_ps_mask::<_CMP_LE_OQ>(a, b);

    select_f64(m: Bool, a: F64, b: F64) -> F64 = both!(_mm512_mask_blend_pd, split(m), b, a);
    neg_f64(a: F64) -> F64 = both!(_mm512_xor_pd, a, s.splat_f64(-0.0));
    abs_f64(a: F64) -> F64 = both!(_mm512_abs_pd, a);
    sqrt_f64(a: F64) -> F64 = both!(_mm512_sqrt_pd, a);
    floor_f64(a: F64) -> F64 = both!(_mm512_roundscale_pd::<DOWN>, a);
    ceil_f64(a: F64) -> F64 = both!(_mm512_roundscale_pd::<UP>, a);
    trunc_f64(a: F64) -> F64 = both!(_mm512_roundscale_pd::<INWARD>, a);
    round_even_f64(a: F64) -> F64 = both!(_mm512_roundscale_pd::<NEAREST>, a);
    add_f64(a: F64, b: F64) -> F64 = both!(_mm512_add_pd, a, b);
    sub_f64(a: F64, b: F64) -> F64 = both!(_mm512_sub_pd, a, b);
    mul_f64(a: F64, b: F64) -> F64 = both!(_mm512_mul_pd, a, b);
    div_f64(a: F64, b: F64) -> F64 = both!(_mm512_div_pd, a, b);
    fma_f64(a: F64, b: F64, c: F64) -> F64 = both!(_mm512_fmadd_pd, a, b, c);
    mul_add_f64(a: F64, b: F64, c: F64) -> F64 = s.fma_f64(a, b, c);
    min_f64(a: F64, b: F64) -> F64 = s.select_f64(s.eq_f64(a, a), s.lesser_f64(a, b), b);
    max_f64(a: F64, b: F64) -> F64 = s.select_f64(s.eq_f64(a, a), s.greater_f64(a, b), b);
    lesser_f64(a: F64, b: F64) -> F64 = both!(_mm512_min_pd, b, a);
    greater_f64(a: F64, b: F64) -> F64 = both!(_mm512_max_pd, b, a);
    eq_f64(a: F64, b: F64) -> Bool = merge(both!(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>, a, b));
    lt_f64(a: F64, b: F64) -> Bool = merge(both!(_mm512_cmp_pd_mask::<_CMP_LT_OQ>, a, b));
    le_f64(a: F64, b: F64) -> Bool = merge(both!(_mm512_cmp_pd_mask::<_CMP_LE_OQ>, a, b));

    to_bits_f32(a: F32) -> U32 = _mm512_castps_si512(a);
    from_bits_f32(a: U32) -> F32 = _mm512_castsi512_ps(a);
    to_bits_f64(a: F64) -> U64 = both!(_mm512_castpd_si512, a);
    from_bits_f64(a: U64) -> F64 = both!(_mm512_castsi512_pd, a);
    from_half_u32(a: U32) -> F32 = _mm512_cvtph_ps(_mm512_cvtepi32_epi16(a));
    to_half_f32(a: F32) -> U32 = _mm512_cvtepu16_epi32(_mm512_cvtps_ph::<NEAREST>(a));

    u32_to_u64(a: U32) -> U64 = both!(_mm512_cvtepu32_epi64, halves(a));
    i32_to_u64(a: U32) -> U64 = both!(_mm512_cvtepi32_epi64, halves(a));
    u64_to_u32(a: U64) -> U32 = _mm512_permutex2var_epi32(a[0], s.ramp(2), a[1]);
    u32_to_f32(a: U32) -> F32 = _mm512_cvtepu32_ps(a);
    i32_to_f32(a: U32) -> F32 = _mm512_cvtepi32_ps(a);
    u64_to_f32(a: U64) -> F32 = join_floats(both!(_mm512_cvtepu64_ps, a));
    i64_to_f32(a: U64) -> F32 = join_floats(both!(_mm512_cvtepi64_ps, a));
    u32_to_f64(a: U32) -> F64 = both!(_mm512_cvtepu32_pd, halves(a));
    i32_to_f64(a: U32) -> F64 = both!(_mm512_cvtepi32_pd, halves(a));
    u64_to_f64(a: U64) -> F64 = both!(_mm512_cvtepu64_pd, a);
    i64_to_f64(a: U64) -> F64 = both!(_mm512_cvtepi64_pd, a);
    f32_to_f64(a: F32) -> F64 =
        both!(_mm512_cvtps_pd, both!(_mm256_castsi256_ps, halves(s.to_bits_f32(a))));
    f64_to_f32(a: F64) -> F32 = join_floats(both!(_mm512_cvtpd_ps, a));

    // For NaN and anything out of range, these instructions give an unsigned type's greatest
    // value and a signed type's least.
    f32_to_u32(a: F32) -> U32 = _mm512_maskz_cvttps_epu32(s.lt_f32(s.splat_f32(0.0), a), a);
    f64_to_u32(a: F64) -> U32 =
        join(both!(_mm512_cvttpd_epu32, s.greater_f64(s.splat_f64(0.0), a)));
    f64_to_u64(a: F64) -> U64 = both!(_mm512_cvttpd_epu64, s.greater_f64(s.splat_f64(0.0), a));
    f32_to_u64(a: F32) -> U64 = s.f64_to_u64(s.f32_to_f64(a));
    f32_to_i32(a: F32) -> U32 = s.select_u32(
        s.le_f32(s.splat_f32(i32::MAX as f32), a),
        s.splat_u32(i32::MAX as u32),
        _mm512_maskz_cvttps_epi32(s.eq_f32(a, a), a),
    );
    f64_to_i32(a: F64) -> U32 = {
        let capped = s.lesser_f64(s.splat_f64(i32::MAX.into()), a);
        _mm512_maskz_mov_epi32(s.eq_f64(a, a), join(both!(_mm512_cvttpd_epi32, capped)))
    };
    f64_to_i64(a: F64) -> U64 = s.select_u64(
        s.le_f64(s.splat_f64(i64::MAX as f64), a),
        s.splat_u64(i64::MAX as u64),
        both!(_mm512_maskz_cvttpd_epi64, split(s.eq_f64(a, a)), a),
    );
    f32_to_i64(a: F32) -> U64 = s.f64_to_i64(s.f32_to_f64(a));
}
