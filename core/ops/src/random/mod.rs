//! Counter-based random numbers.

mod generator;

pub use generator::*;

use crate::order::require_run;
use crate::{Target, TensorMut};
use core::ops::Range;
use kernlet_kernel::Error;

/// `out[i] = random.bits(i)`.
///
/// # Errors
/// `out` is not dense, or has over 2³¹ elements.
#[inline]
pub fn random_bits<'a>(
    on: &impl Target,
    random: Random,
    out: impl Into<TensorMut<'a, u32>>,
) -> Result<(), Error> {
    fill(on, random, filling::BITS, [0.0; 2], out.into())
}

/// `out[i] = random.uniform(i, range.start, range.end)`, which is never `range.end`.
///
/// # Errors
/// As for [`random_bits`], or the range's width is not positive and finite.
#[inline]
pub fn random_uniform<'a>(
    on: &impl Target,
    random: Random,
    range: Range<f32>,
    out: impl Into<TensorMut<'a, f32>>,
) -> Result<(), Error> {
    let width = range.end - range.start;
    if !(width > 0.0 && width.is_finite()) {
        let rule = "the width of a uniform distribution must be positive and finite";
        return Err(Error::FloatArgument { rule });
    }
    fill(on, random, filling::UNIFORM, [range.start, range.end], out.into().retyped())
}

/// `out[i] = mean + deviation * random.normal(i)`.
///
/// # Errors
/// As for [`random_bits`], or `deviation` is negative, or it or `mean` is not finite.
#[inline]
pub fn random_normal<'a>(
    on: &impl Target,
    random: Random,
    mean: f32,
    deviation: f32,
    out: impl Into<TensorMut<'a, f32>>,
) -> Result<(), Error> {
    if !mean.is_finite() {
        let rule = "the mean of a normal distribution must be finite";
        return Err(Error::FloatArgument { rule });
    }
    if !(deviation >= 0.0 && deviation.is_finite()) {
        let rule = "the deviation of a normal distribution must be finite and not negative";
        return Err(Error::FloatArgument { rule });
    }
    fill(on, random, filling::NORMAL, [mean, deviation], out.into().retyped())
}

fn fill(
    on: &impl Target,
    random: Random,
    kind: u32,
    parameters: [f32; 2],
    mut out: TensorMut<'_, u32>,
) -> Result<(), Error> {
    require_run(&out, "an output of random numbers must be dense")?;
    // Enough for any place in the first block, since a recording may be given another `random`.
    let blocks = (3 + out.len()).div_ceil(4);
    on.run(filling::fill_randomly(random, kind, parameters, out.data_mut()), blocks)
}

#[kernlet_kernel::kernels]
mod filling {
    use super::generator::philox::{Random, to_normals, to_uniform};
    use kernlet_kernel::lang::*;

    pub const BITS: u32 = 0;
    pub const UNIFORM: u32 = 1;
    pub const NORMAL: u32 = 2;

    /// Each unit makes one block. The first and the last may hang over the ends.
    #[kernel(lazy, strict)]
    pub fn fill_randomly(random: Random, kind: u32, parameters: [f32; 2], out: &mut [u32]) {
        if 4 * global_id().x >= random.place(0) + out.len() {
            return;
        }
        let [p, q] = parameters;
        let mut words = random.block(4 * global_id().x);
        if kind == UNIFORM {
            for nth in 0..4 {
                words[nth] = to_uniform(words[nth], p, q).to_bits();
            }
        } else if kind == NORMAL {
            for pair in 0..2 {
                let (a, b) = to_normals(words[2 * pair], words[2 * pair + 1]);
                words[2 * pair] = (p + q * a).to_bits();
                words[2 * pair + 1] = (p + q * b).to_bits();
            }
        }
        let first = (4 * global_id().x).wrapping_sub(random.place(0));
        if first < out.len().saturating_sub(3) {
            // With nothing between them, not even a check, the four stores become whole vectors.
            let [a, b, c, d] = words;
            // SAFETY: `first + 3` is below the length.
            unsafe {
                *out.get_unchecked_mut(first) = a;
                *out.get_unchecked_mut(first + 1) = b;
                *out.get_unchecked_mut(first + 2) = c;
                *out.get_unchecked_mut(first + 3) = d;
            }
        } else {
            for nth in 0..4 {
                let i = first.wrapping_add(nth);
                if i < out.len() {
                    out[i] = words[nth];
                }
            }
        }
    }
}
