//! Choosing inputs, and measuring errors in units in the last place.

use super::functions::Function;
use crate::harness::values::scramble;
use alloc::vec::Vec;
use core::convert::identity;
use core::f64::consts::FRAC_PI_2;
use half::f16;
use kernlet::Pod;

/// Samples of each kind for each function. Firmware works out its references in software.
const SAMPLES: u64 = if cfg!(target_os = "none") { 40 } else { 3000 };

/// A float type, seen through `f64`.
pub trait Width: Pod {
    const EPSILON: f64;
    const MIN_POSITIVE: f64;
    const MAX: f64;
    fn narrow(x: f64) -> Self;
    fn widen(self) -> f64;
    /// What may be measured, for a function with this documented bound.
    fn bound(documented: f64) -> f64;
}

macro_rules! width {
    ($float:ty, $narrow:expr, $widen:path, $bound:expr) => {
        impl Width for $float {
            const EPSILON: f64 = $widen(<$float>::EPSILON);
            const MIN_POSITIVE: f64 = $widen(<$float>::MIN_POSITIVE);
            const MAX: f64 = $widen(<$float>::MAX);
            fn narrow(x: f64) -> Self {
                $narrow(x)
            }
            fn widen(self) -> f64 {
                $widen(self)
            }
            fn bound(documented: f64) -> f64 {
                $bound(documented)
            }
        }
    };
}

const fn from_f32(x: f32) -> f64 {
    x as f64
}

width!(f16, f16::from_f64, f16::to_f64_const, |_| 0.51);
width!(f32, |x| x as f32, from_f32, identity);
// The reference is no wider than the result, and has an error of its own.
width!(f64, identity, identity, |bound| if bound > 0.5 { bound + 1.5 } else { bound });

/// Values with rules of their own, in both signs.
pub fn specials<T: Width>() -> Vec<f64> {
    let tiny = [0.0, T::MIN_POSITIVE * T::EPSILON, T::MIN_POSITIVE];
    let large = [1.0 / T::EPSILON + 1.0, T::MAX, f64::INFINITY, f64::NAN];
    let values = tiny.into_iter().chain([0.5, 1.0, 2.0, 3.0]).chain(large);
    values.flat_map(|x| [x, -x]).collect()
}

/// Where results overflow or vanish, and angles that come very close to a quarter turn.
fn awkward<T: Width>() -> Vec<f64> {
    let limits = [T::MAX, T::MIN_POSITIVE, T::MIN_POSITIVE * T::EPSILON];
    let edges = limits.into_iter().flat_map(|x| [libm::log(x), libm::log2(x)]);
    let edges = edges.flat_map(|x| [-1.5, -0.5, -0.01, 0.01, 0.5, 1.5].map(|step| x + step));
    let angles = [
        45.553_093_477_052,
        252.898_208_618,
        libm::ldexp(16_367_173.0, 72),
        libm::ldexp(6_381_956_970_095_103.0, 797),
    ];
    let others = [44.0, 100.0, 2.5, 0.5 - T::EPSILON / 4.0];
    edges.chain(angles).chain(others).flat_map(|x| [x, -x]).collect()
}

/// A scrambled number between -1 and 1.
fn spread(n: u64) -> f64 {
    scramble(n) as i64 as f64 / i64::MAX as f64
}

/// The arguments to try. The first batches hold only ordinary ones, and later ones a mixture.
pub fn inputs<T: Width>(function: &Function) -> impl Iterator<Item = (T, T)> {
    let (low, high) = function.range;
    let digits = -libm::log2(T::EPSILON);
    let powers = libm::log2(T::MAX) + digits;
    let ordinary = (0..SAMPLES).map(move |n| {
        let x = low + (high - low) * (n as f64 + spread(n).abs()) / SAMPLES as f64;
        (x, 8.0 * spread(!n))
    });
    let mixed = (0..SAMPLES).map(|n| n * 8).flat_map(move |n| {
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|k| spread(n + k));
        let near_one = 1.0 + a * libm::exp2(-digits * b.abs() * b.abs());
        let quarter_turns = libm::round(a * libm::exp2(24.0 * b.abs()));
        [
            (a * libm::exp2(powers * b), c * libm::exp2(powers * d)),
            (a * libm::exp2(30.0 * b), libm::round(6.0 * c)),
            (1.5 * e, d),
            // As a power, this spans every result. Past 2^31, `libm::pow` loses digits.
            (near_one, (c * powers / libm::log2(near_one)).clamp(-2e9, 2e9)),
            (quarter_turns * FRAC_PI_2, FRAC_PI_2),
        ]
    });
    let specials = specials::<T>();
    let count = specials.len();
    let special = (0..count * count).map(move |n| (specials[n / count], specials[n % count]));
    let pairs = ordinary.chain(mixed).chain(awkward::<T>().into_iter().map(|x| (x, 3.0)));
    pairs.chain(special).map(|(x, y)| (T::narrow(x), T::narrow(y)))
}

/// How far `got` is from `want`. A wrong NaN, infinity or sign of zero is infinitely far.
fn distance<T: Width>(got: f64, want: f64) -> f64 {
    let rounded = T::narrow(want).widen();
    if !rounded.is_finite() || !got.is_finite() || (got == 0.0 && want == 0.0) {
        let same = got.to_bits() == rounded.to_bits() || (got.is_nan() && want.is_nan());
        return if same { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(want.abs().max(T::MIN_POSITIVE).to_bits() >> 52 << 52);
    (got - want).abs() / binade / T::EPSILON
}

/// The error in `got`, or `None` where a GPU's rules promise nothing.
pub fn error<T: Width>(function: &Function, x: f64, y: f64, got: f64, gpu: bool) -> Option<f64> {
    let want = (function.reference)(x, y);
    if gpu {
        let subnormal = |v: f64| v != 0.0 && v.abs() < T::MIN_POSITIVE;
        let moderate = |v: f64| (T::MIN_POSITIVE / T::EPSILON..T::MAX / 4.0).contains(&v.abs());
        let flushed = want.abs() < T::MIN_POSITIVE && got == 0.0;
        let extreme = function.bare && ![x, y, want].into_iter().all(moderate);
        if subnormal(x) || subnormal(y) || flushed || extreme {
            return None;
        }
    }
    Some(distance::<T>(got, want))
}
