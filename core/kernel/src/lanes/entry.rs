//! Choosing the level and the width of a batch, and entering a kernel's native code.

use super::{Lanes, One, Pair};
use crate::descriptor::Job;
use kernlet_macros::inlined;

/// A kernel's native code.
pub trait Body {
    /// The most lanes that are worth having in a batch: a power of two, up to 64.
    const LANES: usize;
    /// The most registers that are worth giving each value: 1, 2, 4 or 8.
    const REGISTERS: usize;
    /// The same on a level that has 32 registers. It is no less.
    const ROOMY_REGISTERS: usize = Self::REGISTERS;
    /// Whether a subgroup must have at least four lanes, as WGSL promises.
    const QUADS: bool = false;

    /// Runs the job in batches of `wide`, and in batches of `narrow` where it cannot. Gives the
    /// site of a fault, or [`NO_FAULT`].
    ///
    /// # Safety
    /// As for [`Descriptor::native`](crate::descriptor::Descriptor::native).
    unsafe fn run<W: Lanes, R: Lanes>(wide: W, narrow: R, job: &Job<'_>) -> u32;
}

pub const NO_FAULT: u32 = u32::MAX;

/// A job's groups, a row at a time: where the row starts and ends in x, and its y and z.
#[inlined]
pub fn rows(job: &Job<'_>) -> impl Iterator<Item = (u32, u32, u32, u32)> + use<> {
    let ([width, height, _], first) = (job.groups, job.range.start);
    let mut left = job.range.end.saturating_sub(first);
    let (mut x, mut y, mut z) = (first, 0, 0);
    if first != 0 {
        let (width, height) = (width.max(1), height.max(1));
        (x, y, z) = (first % width, first / width % height, first / width / height);
    }
    core::iter::from_fn(move || {
        if left == 0 {
            return None;
        }
        let count = left.min(width - x);
        let row = (x, x + count, y, z);
        left -= count;
        (x, y, z) = if y + 1 < height { (0, y + 1, z) } else { (0, 0, z.wrapping_add(1)) };
        Some(row)
    })
}

/// Lanes in the target's widest register.
const REGISTER_LANES: usize = cfg_select! {
    target_arch = "x86_64" => 16,
    all(target_arch = "aarch64", target_feature = "neon") => 4,
    _ => 1,
};

/// The most lanes that a batch can have on this target, which scratch memory must allow for.
pub const fn widest(lanes: usize, registers: usize) -> usize {
    REGISTER_LANES * registers_of(REGISTER_LANES, lanes, registers)
}

/// The same for a kernel with [`Body::QUADS`], whose batch is otherwise one register.
pub const WIDEST_WITH_QUADS: usize = if REGISTER_LANES > 4 { REGISTER_LANES } else { 4 };

const fn registers_of(register_lanes: usize, lanes: usize, registers: usize) -> usize {
    match lanes / register_lanes {
        0 => 1,
        fitting if fitting < registers => fitting,
        _ => registers,
    }
}

const fn registers<B: Body>(register_lanes: usize, is_roomy: bool) -> usize {
    registers_of(register_lanes, B::LANES, if is_roomy { B::ROOMY_REGISTERS } else { B::REGISTERS })
}

/// The native entry of a kernel.
///
/// # Safety
/// As for [`Descriptor::native`](crate::descriptor::Descriptor::native).
// On a microcontroller, `.run()` on a small grid would spend most of its time filling in the job.
// But beside the runtime, which needs the entry as a function, that would be a second copy.
#[cfg_attr(all(any(target_arch = "arm", target_arch = "riscv32"), not(feature = "alloc")), inlined)]
pub unsafe fn entry<B: Body>(job: &Job<'_>) -> Option<u32> {
    // SAFETY: the job is the caller's.
    let site = unsafe { dispatch::<B>(job) };
    (site != NO_FAULT).then_some(site)
}

#[inlined]
unsafe fn dispatch<B: Body>(job: &Job<'_>) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if const { B::LANES >= 16 }
        && job.simd == crate::Simd::Avx512
        && let Some(level) = super::avx512::Avx512::detect()
    {
        // SAFETY: the level was detected, and the job is the caller's.
        return unsafe { B::avx512(level, job) };
    }
    #[cfg(target_arch = "x86_64")]
    if matches!(job.simd, crate::Simd::Avx2 | crate::Simd::Avx512)
        && let Some(level) = super::avx2::Avx2::detect()
    {
        // SAFETY: the level was detected, and the job is the caller's.
        return unsafe { B::avx2(level, job) };
    }
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    if job.simd == crate::Simd::Neon {
        // SAFETY: the job is the caller's.
        return unsafe { B::neon(job) };
    }
    // SAFETY: the job is the caller's.
    unsafe { B::scalar(job) }
}

/// A kernel's code at each level. rustc compiles a method with the module of its type, so many
/// kernels build in parallel. As generic functions they would all share one codegen unit.
trait Levels: Body + Sized {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,popcnt")]
    unsafe fn avx2(level: super::avx2::Avx2, job: &Job<'_>) -> u32 {
        // SAFETY: the job is the caller's.
        unsafe { widen::<Self, _, false>(level, job) }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
    unsafe fn avx512(level: super::avx512::Avx512, job: &Job<'_>) -> u32 {
        // SAFETY: the job is the caller's.
        unsafe { widen::<Self, _, true>(level, job) }
    }

    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    #[inline(never)]
    unsafe fn neon(job: &Job<'_>) -> u32 {
        // SAFETY: the job is the caller's.
        unsafe { widen::<Self, _, true>(super::neon::Neon, job) }
    }

    #[cfg_attr(any(target_arch = "x86_64", target_arch = "aarch64"), inline(never))]
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), inline(always))]
    unsafe fn scalar(job: &Job<'_>) -> u32 {
        // SAFETY: the job is the caller's.
        unsafe {
            if const { Self::QUADS } {
                Self::run(Pair(Pair(One)), Pair(Pair(One)), job)
            } else if const { REGISTER_LANES > 1 } {
                // Beside SIMD, scalars are a fallback, and not worth the build time of a wide batch.
                Self::run(One, One, job)
            } else {
                widen::<Self, _, false>(One, job)
            }
        }
    }
}

impl<B: Body> Levels for B {}

/// Runs with as many registers to a batch as suit the kernel. Only that width is compiled.
#[inlined]
unsafe fn widen<B: Body, R: Lanes, const ROOMY: bool>(r: R, job: &Job<'_>) -> u32 {
    // SAFETY: the job is the caller's.
    unsafe {
        if const { registers::<B>(R::N, ROOMY) == 1 } {
            B::run(r, r, job)
        } else if const { registers::<B>(R::N, ROOMY) == 2 } {
            B::run(Pair(r), r, job)
        } else if const { registers::<B>(R::N, ROOMY) == 4 } {
            B::run(Pair(Pair(r)), r, job)
        } else {
            B::run(Pair(Pair(Pair(r))), r, job)
        }
    }
}
