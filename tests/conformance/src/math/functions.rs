//! Each function's reference, its inputs, and the bounds that `docs/math.md` promises.

use core::f64::consts::PI;

/// A function of one or two floats.
pub struct Function {
    pub name: &'static str,
    /// The greatest error in native code, in units in the last place.
    pub native: f64,
    /// The greatest error on a GPU.
    pub gpu: f64,
    /// Where the first argument is sampled most densely.
    pub range: (f64, f64),
    pub reference: fn(f64, f64) -> f64,
    /// Whether it ends in a bare operator, which a GPU need only get right for moderate numbers.
    pub bare: bool,
}

const fn function(
    name: &'static str,
    (native, gpu): (f64, f64),
    range: (f64, f64),
    reference: fn(f64, f64) -> f64,
) -> Function {
    Function { name, native, gpu, range, reference, bare: false }
}

impl Function {
    const fn bare(self) -> Self {
        Self { bare: true, ..self }
    }
}

const EXACT: (f64, f64) = (0.0, 0.0);
const ANY: (f64, f64) = (-20.0, 20.0);
const POSITIVE: (f64, f64) = (0.0, 6.0);
const UNIT: (f64, f64) = (-1.0, 1.0);
const ANGLES: (f64, f64) = (-7000.0, 7000.0);

/// How many of `FUNCTIONS` are also tested as `f16` and in a strict kernel.
pub const MAIN: usize = 5;

/// In the order that the kernels number them.
pub const FUNCTIONS: &[Function] = &[
    function("exp", (1.5, 2.0), (-110.0, 110.0), |x, _| libm::exp(x)),
    function("ln", (2.0, 2.5), POSITIVE, |x, _| libm::log(x)),
    function("sin", (2.5, 3.0), ANGLES, |x, _| libm::sin(x)),
    function("tanh", (3.0, 5.0), (-10.0, 10.0), |x, _| libm::tanh(x)),
    function("powf", (2.0, 2.5), POSITIVE, libm::pow),
    function("exp2", (1.5, 2.0), (-160.0, 160.0), |x, _| libm::exp2(x)),
    function("exp_m1", (2.5, 3.0), (-20.0, 90.0), |x, _| libm::expm1(x)),
    function("log2", (2.5, 3.0), POSITIVE, |x, _| libm::log2(x)),
    function("log10", (2.5, 3.5), POSITIVE, |x, _| libm::log10(x)),
    function("ln_1p", (2.0, 3.0), (-1.0, 3.0), |x, _| libm::log1p(x)),
    function("log", (4.5, 7.0), POSITIVE, |x, y| libm::log(x) / libm::log(y)).bare(),
    function("cbrt", (1.0, 1.0), ANY, |x, _| libm::cbrt(x)),
    function("hypot", (1.5, 4.0), ANY, libm::hypot),
    function("cos", (2.5, 3.0), ANGLES, |x, _| libm::cos(x)),
    function("tan", (4.5, 6.5), ANGLES, |x, _| libm::tan(x)),
    function("sin_cos.0", (2.5, 3.0), ANY, |x, _| libm::sin(x)),
    function("sin_cos.1", (2.5, 3.0), ANY, |x, _| libm::cos(x)),
    function("asin", (2.5, 6.0), UNIT, |x, _| libm::asin(x)),
    function("acos", (1.5, 4.0), UNIT, |x, _| libm::acos(x)),
    function("atan", (2.0, 4.0), (-4.0, 4.0), |x, _| libm::atan(x)),
    function("atan2", (2.0, 6.0), ANY, libm::atan2),
    function("sinh", (3.0, 4.0), (-90.0, 90.0), |x, _| libm::sinh(x)),
    function("cosh", (2.0, 3.0), (-90.0, 90.0), |x, _| libm::cosh(x)),
    function("asinh", (2.5, 4.5), ANY, |x, _| libm::asinh(x)),
    function("acosh", (3.0, 8.0), (1.0, 4.0), |x, _| acosh(x)),
    function("atanh", (2.5, 4.0), UNIT, |x, _| libm::atanh(x)),
    function("round", EXACT, ANY, |x, _| libm::round(x)),
    function("fract", EXACT, ANY, |x, _| x - libm::trunc(x)),
    function("signum", EXACT, ANY, |x, _| x.signum()),
    function("copysign", EXACT, ANY, f64::copysign),
    function("clamp", EXACT, ANY, |x, _| x.clamp(-1.5, 2.0)),
    function("%", EXACT, ANGLES, libm::fmod),
    function("rem_euclid", (0.5, 0.5), ANY, rem_euclid).bare(),
    function("powi(5)", (5.0, 5.0), ANY, |x, _| libm::pow(x, 5.0)).bare(),
    function("to_degrees", (1.5, 1.5), ANY, |x, _| x * (180.0 / PI)).bare(),
    function("to_radians", (1.5, 1.5), ANY, |x, _| x * (PI / 180.0)).bare(),
    function("recip", (0.5, 2.5), ANY, |x, _| 1.0 / x).bare(),
    function("/", (0.5, 2.5), ANY, |x, y| x / y).bare(),
    function("sqrt", (0.5, 3.0), POSITIVE, |x, _| libm::sqrt(x)).bare(),
    function("floor", EXACT, ANY, |x, _| libm::floor(x)).bare(),
    function("ceil", EXACT, ANY, |x, _| libm::ceil(x)).bare(),
];

/// `libm` does not give NaN for every negative number.
fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

fn rem_euclid(x: f64, y: f64) -> f64 {
    let rest = libm::fmod(x, y);
    if rest < 0.0 { rest + y.abs() } else { rest }
}
