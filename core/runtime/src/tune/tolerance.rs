//! Whether a variant's output is close enough to the reference's.

use super::digest::Digest;
use bytemuck::pod_read_unaligned;
use core::ops::{Add, Mul, Neg, Sub};
use kernlet_kernel::Pod;
use kernlet_kernel::lang::f16;

/// A type that a tuner can [compare](super::Tuner::tolerance). Implement it for a struct whose
/// fields are not all of one type.
pub trait Compared: Pod {
    /// Whether `self` may stand in for `reference`, whose bytes differ from its own.
    fn is_close(self, reference: Self, relative: f32, absolute: f32) -> bool;

    /// Its size, for [`Tuner::overall`](super::Tuner::overall).
    fn magnitude(self) -> f32 {
        0.0
    }
}

/// A NaN is close to any other, and an infinity to nothing else.
fn is_close<F>(value: F, reference: F, relative: f32, absolute: f32) -> bool
where
    F: Copy + PartialOrd + From<f32> + Add<Output = F> + Sub<Output = F>,
    F: Mul<Output = F> + Neg<Output = F>,
{
    let size = |x: F| if x < 0.0.into() { -x } else { x };
    let is_nan = |x: F| x.partial_cmp(&x).is_none();
    let allowed = F::from(absolute) + F::from(relative) * size(reference);
    let difference = size(value - reference);
    (difference <= allowed && difference < f32::INFINITY.into())
        || (is_nan(value) && is_nan(reference))
}

macro_rules! compared {
    ($($Float:ty as $Wide:ty),*; $($Integer:ty),*) => {
        $(impl Compared for $Float {
            fn is_close(self, reference: Self, relative: f32, absolute: f32) -> bool {
                is_close::<$Wide>(self.into(), reference.into(), relative, absolute)
            }

            fn magnitude(self) -> f32 {
                (<$Wide>::from(self) as f32).abs()
            }
        })*
        $(impl Compared for $Integer {
            fn is_close(self, reference: Self, _: f32, _: f32) -> bool {
                self == reference
            }
        })*
    };
}

compared!(f16 as f32, f32 as f32, f64 as f64; u8, i8, u16, i16, u32, i32, u64, i64);

type Comparison = fn(&Tolerance, &[u8], &[u8]) -> bool;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tolerance {
    relative: f32,
    absolute: f32,
    /// The part of the reference's largest element that is added to `absolute`.
    pub(super) overall: f32,
    /// The bytes in one element.
    pub(super) size: usize,
    /// A pointer, so that firmware links no arithmetic for types that it does not compare.
    compare: Comparison,
    /// The names of the arguments that it does not apply to.
    pub(super) except: &'static [&'static str],
}

impl Tolerance {
    pub(super) const NONE: Self = Self {
        relative: 0.0,
        absolute: 0.0,
        overall: 0.0,
        size: 1,
        compare: |_, _, _| false,
        except: &[],
    };

    pub(super) const fn of<T: Compared>(self, relative: f32, absolute: f32) -> Self {
        const { assert!(size_of::<T>() > 0) };
        Self { relative, absolute, size: size_of::<T>(), compare: compare::<T>, ..self }
    }

    /// Whether it excuses the differences between these bytes and as many of the reference's.
    pub(super) fn allows(&self, bytes: &[u8], reference: &[u8]) -> bool {
        (self.compare)(self, bytes, reference)
    }

    /// Adds its numbers.
    pub(super) fn add_to(&self, digest: &mut Digest) {
        digest.add(u64::from(self.relative.to_bits()) << 32 | u64::from(self.absolute.to_bits()));
        digest.add(u64::from(self.overall.to_bits()) << 32 | self.size as u64);
    }
}

fn compare<T: Compared>(tolerance: &Tolerance, bytes: &[u8], reference: &[u8]) -> bool {
    let Tolerance { relative, absolute, overall, .. } = *tolerance;
    let sizes = reference.chunks_exact(size_of::<T>()).map(pod_read_unaligned).map(T::magnitude);
    let absolute = absolute + overall * sizes.filter(|it| it.is_finite()).fold(0.0, f32::max);
    let mut pairs = bytes.chunks(size_of::<T>()).zip(reference.chunks(size_of::<T>()));
    pairs.all(|(a, b)| {
        let is_whole = a.len() == size_of::<T>() && b.len() == size_of::<T>();
        let is_close =
            || T::is_close(pod_read_unaligned(a), pod_read_unaligned(b), relative, absolute);
        a == b || (is_whole && is_close())
    })
}
