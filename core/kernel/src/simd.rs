//! Which SIMD instructions this processor has.

use core::fmt;

/// A set of SIMD instructions that native code can run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Simd {
    /// No SIMD: one unit, or a few, in ordinary registers.
    Scalar,
    /// NEON on 64-bit Arm: four lanes to a register.
    Neon,
    /// AVX2 with FMA, F16C and BMI: eight lanes to a register.
    Avx2,
    /// AVX-512 F, BW, CD, DQ and VL: sixteen lanes to a register.
    Avx512,
}

#[cfg(target_arch = "x86_64")]
cpufeatures::new!(has_avx2, "avx2", "fma", "f16c", "bmi1", "bmi2", "popcnt");
#[cfg(target_arch = "x86_64")]
cpufeatures::new!(has_avx512, "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl");

impl Simd {
    /// Whether this processor has these instructions.
    #[inline]
    pub fn is_available(self) -> bool {
        match self {
            Self::Scalar => true,
            Self::Neon => cfg!(all(target_arch = "aarch64", target_feature = "neon")),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => has_avx2::get(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => has_avx2::get() && has_avx512::get(),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Avx2 | Self::Avx512 => false,
        }
    }

    /// Every level that this processor has, widest first.
    #[inline]
    pub fn available() -> impl Iterator<Item = Self> {
        let levels = [Self::Avx512, Self::Avx2, Self::Neon, Self::Scalar];
        levels.into_iter().filter(|level| level.is_available())
    }

    /// The widest level that this processor has.
    #[inline]
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::Scalar)
    }

    /// Its name, for people.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Neon => "NEON",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        }
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
