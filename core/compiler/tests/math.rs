//! The math prelude as ordinary Rust, so that rustc, rustfmt and clippy read it.
//!
//! These tests hold it to `std` wherever the two must agree exactly. The conformance suite tests
//! the error bounds, on compiled kernels.

// The files that serve both widths are included twice, and give their constants in full.
#![allow(clippy::duplicate_mod, clippy::excessive_precision, clippy::approx_constant)]

fn fence<T>(x: T) -> T {
    x
}

trait MulHigh {
    fn mul_high(self, other: Self) -> Self;
}

impl MulHigh for u32 {
    fn mul_high(self, other: Self) -> Self {
        ((u64::from(self) * u64::from(other)) >> 32) as u32
    }
}

#[path = "../src/prelude/math"]
mod single {
    use super::{MulHigh, fence};
    mod basic;
    mod exp;
    mod log;
    mod trig;
    #[path = "single.rs"]
    mod width;
    use self::width::*;
    pub use self::{basic::*, exp::*, log::*, trig::*};
}

#[path = "../src/prelude/math"]
mod double {
    use super::fence;
    mod basic;
    mod exp;
    mod log;
    mod trig;
    #[path = "double.rs"]
    mod width;
    use self::width::*;
    pub use self::{basic::*, exp::*, log::*, trig::*};
}

macro_rules! tests {
    ($name:ident, $math:ident, $float:ident) => {
        mod $name {
            use super::$math as math;

            /// Special values and awkward numbers, with their neighbours, in both signs.
            fn edges() -> Vec<$float> {
                let (least, greatest) = ($float::MIN_POSITIVE, $float::MAX);
                let small = [0.0, least / 3.0, least, 1e-20, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0];
                let large = [6.0, 44.0, 100.0, 7e3, 1.0 / $float::EPSILON, 1e30, greatest];
                let values = small.into_iter().chain(large).chain([$float::NAN]);
                let values = values.flat_map(|x| [x.next_down(), x, x.next_up()]);
                values.flat_map(|x| [x, -x]).collect()
            }

            fn same(got: $float, want: $float) -> bool {
                got.to_bits() == want.to_bits() || (got.is_nan() && want.is_nan())
            }

            /// The same, if `want` is zero, infinite or NaN; otherwise close.
            fn alike(got: $float, want: $float) -> bool {
                let unit = want.abs().max($float::MIN_POSITIVE) * $float::EPSILON;
                let plain = want.is_finite() && want != 0.0;
                same(got, want) || (plain && (got - want).abs() <= 4.0 * unit)
            }

            #[test]
            fn exact_functions_match_std() {
                for x in edges() {
                    agree!(same, (x): round fract signum recip to_degrees to_radians);
                    agree!(same, (x, -1.0, 2.0): clamp);
                    agree!(|a, b| a == b, (x): is_nan is_infinite is_finite is_normal);
                    agree!(|a, b| a == b, (x): is_sign_negative is_sign_positive);
                    for y in edges() {
                        agree!(same, (x, y): copysign rem_euclid div_euclid);
                        assert!(same(math::rem(x, y), x % y), "{x:e} % {y:e}");
                    }
                }
            }

            #[test]
            fn domains_and_special_values_match_std() {
                for x in edges() {
                    agree!(alike, (x): exp exp2 exp_m1 ln log2 log10 ln_1p cbrt sinh cosh tanh);
                    agree!(alike, (x): sin cos tan asin acos atan);
                    let (sine, cosine) = math::sin_cos(x);
                    assert!(same(sine, math::sin(x)) && same(cosine, math::cos(x)), "{x:e}");
                    // Near overflow and near one, the formulas in `std` lose their digits.
                    if !(1e35..=$float::MAX).contains(&x.abs()) && (x.abs() - 1.0).abs() > 0.01 {
                        agree!(alike, (x): asinh acosh atanh);
                    }
                    for y in edges() {
                        agree!(alike, (x, y): powf hypot atan2 log);
                    }
                    for n in [0, 1, 2, 3, -1, -2] {
                        agree!(alike, (x, n): powi);
                    }
                }
            }

            #[test]
            fn whole_answers_are_exact() {
                for n in $float::MIN_10_EXP..=$float::MAX_10_EXP {
                    assert_eq!(math::log10(format!("1e{n}").parse().unwrap()), n as $float);
                }
                for n in $float::MIN_EXP - $float::MANTISSA_DIGITS as i32..$float::MAX_EXP {
                    let n = n as $float;
                    assert_eq!((math::exp2(n), math::log2(n.exp2())), (n.exp2(), n));
                    assert_eq!(math::powf(2.0, n), n.exp2());
                }
                for n in (-255..256).map(|n| n as $float) {
                    assert_eq!(math::cbrt(n * n * n), n);
                }
            }

            #[test]
            #[should_panic(expected = "min > max")]
            fn clamp_refuses_a_backward_range() {
                math::clamp(0.0, 2.0, 1.0);
            }
        }
    };
}

/// Asserts that each function of `math` stands in a relation to the method of the same name.
macro_rules! agree {
    ($relation:expr, $arguments:tt: $($function:ident)+) => {
        $(agree!(@one $relation, $function $arguments);)+
    };
    (@one $relation:expr, $function:ident ($x:expr $(, $rest:expr)*)) => {
        let (got, want) = (math::$function($x $(, $rest)*), $x.$function($($rest),*));
        let call = (stringify!($function), $x $(, $rest)*);
        assert!($relation(got, want), "{call:?} is {got:?}, not {want:?}");
    };
}

tests!(for_f32, single, f32);
tests!(for_f64, double, f64);
