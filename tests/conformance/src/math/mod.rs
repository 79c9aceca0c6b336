//! The float methods, each against the bound that `docs/math.md` gives it.

mod functions;
mod kernels;
mod measure;

use crate::harness::room::{IS_SMALL, pieces, size};
use crate::harness::values::{scramble, table};
use crate::harness::{Data, Failure, Outcome, Target, ensure, same};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use functions::{FUNCTIONS, Function, MAIN};
use half::f16;
use kernels::{double, other, single};
use kernlet::{Error, FaultKind, Simd};
use measure::Width;

cases![
    bounds_f32,
    bounds_f64,
    bounds_f16,
    strict_f32,
    strict_f64,
    classes_f32,
    classes_f64,
    tanh_saturates,
    whole_answers_are_exact,
    euclidean_quotients,
    powers_that_vary,
    clamp_checks_its_range,
];

/// Runs a kernel that applies the function with this number.
type Apply<T> = fn(&Target, u32, &Data<T>, &Data<T>, &mut Data<T>, usize) -> Result<(), Error>;

macro_rules! apply {
    ($kernel:path) => {
        |t, which, xs, ys, out, len| t.run($kernel(which, xs, ys, out), len)
    };
}

fn results<T: Width>(
    t: &Target,
    apply: Apply<T>,
    which: usize,
    xs: &[T],
    ys: &[T],
) -> Outcome<Vec<T>> {
    let mut out = t.blank(xs.len());
    apply(t, which as u32, &t.upload(xs), &t.upload(ys), &mut out, xs.len())?;
    out.read()
}

/// Fails, with the worst error of every function, if any is over its bound.
fn check<T: Width>(t: &Target, functions: &[Function], apply: Apply<T>) -> Outcome {
    let (mut report, mut all_within) = (String::new(), true);
    for (which, function) in functions.iter().enumerate() {
        let (mut inputs, mut worst) = (measure::inputs::<T>(function), None);
        loop {
            let (xs, ys): (Vec<_>, Vec<_>) = inputs.by_ref().take(size(usize::MAX, 64)).unzip();
            if xs.is_empty() {
                break;
            }
            let out = results(t, apply, which, &xs, &ys)?;
            let errors = (0..xs.len()).filter_map(|i| {
                let [x, y, got] = [xs[i], ys[i], out[i]].map(T::widen);
                Some((measure::error::<T>(function, x, y, got, t.is_gpu())?, x, y, got))
            });
            worst = errors.chain(worst).max_by(|a, b| a.0.total_cmp(&b.0));
        }
        let (error, x, y, got) = worst.expect("some inputs count");
        let bound = T::bound(if t.is_gpu() { function.gpu } else { function.native });
        all_within &= error <= bound;
        if IS_SMALL && error <= bound {
            continue; // The whole report would not fit.
        }
        let (name, mark) = (function.name, if error <= bound { "" } else { "OVER" });
        report +=
            &format!("\n{mark:4} {name:10} {error:.2} of {bound}: ({x:e}, {y:e}) gives {got:e}");
    }
    ensure(all_within, format_args!("worst errors in ULP:{report}\n"))
}

fn bounds_f32(t: &Target) -> Outcome {
    check::<f32>(t, FUNCTIONS, apply!(single::apply))
}

fn bounds_f64(t: &Target) -> Outcome {
    check::<f64>(t, FUNCTIONS, apply!(double::apply))
}

fn bounds_f16(t: &Target) -> Outcome {
    check::<f16>(t, &FUNCTIONS[..MAIN], apply!(other::apply_f16))
}

/// Checks the bounds with nothing fused, and that every native target gives the same bits.
/// `digest` holds other processors to them too: it changes whenever a function's rounding does.
fn check_strict<T: Width>(t: &Target, apply: Apply<T>, digest: u64) -> Outcome {
    check(t, &FUNCTIONS[..MAIN], apply)?;
    if t.is_gpu() {
        return Ok(());
    }
    let x = |n: usize| T::narrow((n as f64 - 99.5) * [0.007, 0.17, 1e5][n % 3]);
    let y = |n: usize| T::narrow((n % 41) as f64 / 4.0 - 5.0);
    let mut found = 0;
    for (which, piece) in
        (0..MAIN).flat_map(|which| pieces(600, 64).map(move |piece| (which, piece)))
    {
        let (xs, ys): (Vec<_>, Vec<_>) = piece.map(|n| (x(n), y(n))).unzip();
        let function = &FUNCTIONS[which];
        let bits = |t: &Target| -> Outcome<Vec<u64>> {
            let out = results(t, apply, which, &xs, &ys)?.into_iter().map(T::widen);
            Ok(out.map(|x| if x.is_nan() { u64::MAX } else { x.to_bits() }).collect())
        };
        let here = bits(t)?;
        same(&here, &bits(&Target::Slices(Simd::Scalar))?).map_err(|f| f.within(function.name))?;
        found = here.iter().fold(found, |sum, bits| scramble(sum ^ bits));
    }
    ensure(found == digest, format_args!("the results' digest is {found:#x}, not {digest:#x}"))
}

fn strict_f32(t: &Target) -> Outcome {
    check_strict::<f32>(t, apply!(single::strictly), 0xf3a6_4d10_b49e_a0e9)
}

fn strict_f64(t: &Target) -> Outcome {
    check_strict::<f64>(t, apply!(double::strictly), 0x09d4_fb75_6159_ba0a)
}

macro_rules! classes {
    ($case:ident, $module:ident, $float:ident) => {
        fn $case(t: &Target) -> Outcome {
            let xs: Vec<_> =
                measure::specials::<$float>().into_iter().map($float::narrow).collect();
            let mut out = t.blank(xs.len());
            t.run($module::classify(&t.upload(&xs), &mut out), xs.len())?;
            out.holds(&table(xs.len(), |i| {
                let (x, sign) = (xs[i], xs[i].is_sign_negative());
                [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), sign, !sign]
                    .map(u32::from)
            }))
        }
    };
}

classes!(classes_f32, single, f32);
classes!(classes_f64, double, f64);

/// Fails unless the `f32` function with this name gives exactly `want`.
fn gives(t: &Target, name: &str, xs: &[f32], want: &[f32]) -> Outcome {
    let which = FUNCTIONS.iter().position(|function| function.name == name).expect("it is listed");
    pieces(xs.len(), 64).try_for_each(|piece| {
        let (xs, want) = (&xs[piece.clone()], &want[piece]);
        same(&results(t, apply!(single::apply), which, xs, xs)?, want).map_err(|f| f.within(name))
    })
}

fn tanh_saturates(t: &Target) -> Outcome {
    gives(t, "tanh", &[44.0, 100.0, -100.0], &[1.0, 1.0, -1.0])
}

fn whole_answers_are_exact(t: &Target) -> Outcome {
    let whole = |from: f32, len| table(len, |n| from + n as f32);
    let twos = table(254, |n| libm::ldexpf(1.0, n as i32 - 126));
    gives(t, "exp2", &whole(-126.0, 254), &twos)?;
    gives(t, "log2", &twos, &whole(-126.0, 254))?;
    gives(t, "log10", &table(11, |n| 10u64.pow(n as u32) as f32), &whole(0.0, 11))?;
    gives(t, "cbrt", &table(401, |n| (n as i32 - 200).pow(3) as f32), &whole(-200.0, 401))?;
    gives(t, "ln", &[1.0], &[0.0])?;
    ["exp", "cos", "cosh"].into_iter().try_for_each(|name| gives(t, name, &[0.0], &[1.0]))
}

fn euclidean_quotients(t: &Target) -> Outcome {
    let pair = |n: usize| (3 * (n as i32 / 7 - 60), [-7, -3, 1, 3, 5, 11, 41][n % 7]);
    pieces(121 * 7, 64).try_for_each(|piece| {
        let pairs = piece.map(pair);
        let (xs, ys): (Vec<_>, Vec<_>) = pairs.clone().map(|(x, y)| (x as f32, y as f32)).unzip();
        let mut out = t.blank(xs.len());
        t.run(other::divide(&t.upload(&xs), &t.upload(&ys), &mut out), xs.len())?;
        out.holds(&pairs.map(|(x, y)| i32::div_euclid(x, y) as f32).collect::<Vec<_>>())
    })
}

fn powers_that_vary(t: &Target) -> Outcome {
    let raised = |x: f32, powers: &[i32]| {
        let mut out = t.blank(powers.len());
        t.run(other::raise(x, &t.upload(powers), &mut out), powers.len())?;
        Ok::<_, Failure>(out)
    };
    raised(-2.0, &[0, 1, 2, 7, -1, -4, 20])?
        .holds(&[1.0, -2.0, 4.0, -128.0, -0.5, 0.0625, 1048576.0])?;
    raised(-1.0, &[i32::MIN, i32::MAX])?.holds(&[1.0, -1.0])
}

fn clamp_checks_its_range(t: &Target) -> Outcome {
    for (min, max) in [(2.0, 1.0), (f32::NAN, 1.0), (1.0, f32::NAN)] {
        let mut x = t.upload(&[5.0f32]);
        let ran = t.run(other::confine(min, max, &mut x), 1).map_err(Failure::from);
        let outcome = ran.and_then(|()| x.read());
        let error = outcome.as_ref().err().and_then(Failure::error);
        let refused =
            matches!(error, Some(Error::Fault(fault)) if fault.kind == FaultKind::Assertion);
        ensure(refused, format_args!("clamp({min}, {max}) gave {outcome:?}"))?;
    }
    Ok(())
}
