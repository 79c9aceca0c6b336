//! Fused multiply-adds in intrinsics, on enough registers to keep every pipeline full.

use kernlet::Simd;
use std::hint::black_box;

const STEPS: u32 = 400_000;

/// Defines a function that counts to [`STEPS`] in each lane, and gives the operations that took.
macro_rules! counter {
    ($name:ident, $feature:literal, $registers:literal, $splat:path, |$x:ident, $one:ident| $fma:expr) => {
        #[target_feature(enable = $feature)]
        fn $name() -> f64 {
            let $one = $splat(black_box(1.0));
            let mut sums = black_box([$splat(0.0); $registers]);
            for _ in 0..black_box(STEPS) {
                for sum in &mut sums {
                    let $x = *sum;
                    *sum = $fma;
                }
            }
            // SAFETY: a register is a run of `f32`s.
            let (_, lanes, _) = unsafe { sums.align_to::<f32>() };
            assert!(lanes.iter().all(|&lane| lane == STEPS as f32));
            2.0 * lanes.len() as f64 * f64::from(STEPS)
        }
    };
}

/// Runs the loop at a level that this processor has, and gives its operations.
pub fn run(simd: Simd) -> f64 {
    assert!(Simd::available().any(|level| level == simd));
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;
        counter!(avx2, "avx2,fma", 12, _mm256_set1_ps, |x, one| _mm256_fmadd_ps(x, one, one));
        counter!(avx512, "avx512f", 16, _mm512_set1_ps, |x, one| _mm512_fmadd_ps(x, one, one));
        match simd {
            // SAFETY: the level is available.
            Simd::Avx2 => return unsafe { avx2() },
            // SAFETY: the level is available.
            Simd::Avx512 => return unsafe { avx512() },
            _ => {}
        }
    }
    #[cfg(target_arch = "aarch64")]
    if simd == Simd::Neon {
        use std::arch::aarch64::*;
        counter!(neon, "neon", 24, vdupq_n_f32, |x, one| vfmaq_f32(x, one, one));
        // SAFETY: the level is available.
        return unsafe { neon() };
    }
    panic!("there is no FMA loop for {simd:?}")
}
