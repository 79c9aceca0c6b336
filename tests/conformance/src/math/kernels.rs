//! Kernels that apply the function with a given number, in the order of `FUNCTIONS`.

macro_rules! width {
    ($module:ident, $float:ident) => {
        #[kernlet::kernels]
        pub mod $module {
            use kernlet::lang::*;

            #[kernel(group = 16)]
            pub fn apply(which: u32, xs: &[$float], ys: &[$float], out: &mut [$float]) {
                let i = global_id().x;
                if i >= out.len() {
                    return;
                }
                let (x, y) = (xs[i], ys[i]);
                out[i] = match which {
                    5 => x.exp2(),
                    6 => x.exp_m1(),
                    7 => x.log2(),
                    8 => x.log10(),
                    9 => x.ln_1p(),
                    10 => x.log(y),
                    11 => x.cbrt(),
                    12 => x.hypot(y),
                    13 => x.cos(),
                    14 => x.tan(),
                    15 | 16 => {
                        let (sine, cosine) = x.sin_cos();
                        if which == 15 { sine } else { cosine }
                    }
                    17 => x.asin(),
                    18 => x.acos(),
                    19 => x.atan(),
                    20 => x.atan2(y),
                    21 => x.sinh(),
                    22 => x.cosh(),
                    23 => x.asinh(),
                    24 => x.acosh(),
                    25 => x.atanh(),
                    26 => x.round(),
                    27 => x.fract(),
                    28 => x.signum(),
                    29 => x.copysign(y),
                    30 => x.clamp(-1.5, 2.0),
                    31 => x % y,
                    32 => x.rem_euclid(y),
                    33 => x.powi(5),
                    34 => x.to_degrees(),
                    35 => x.to_radians(),
                    36 => x.recip(),
                    37 => x / y,
                    38 => x.sqrt(),
                    39 => x.floor(),
                    40 => x.ceil(),
                    _ => main_function(which, x, y),
                };
            }

            #[kernel(group = 16, strict)]
            pub fn strictly(which: u32, xs: &[$float], ys: &[$float], out: &mut [$float]) {
                let i = global_id().x;
                if i < out.len() {
                    out[i] = main_function(which, xs[i], ys[i]);
                }
            }

            fn main_function(which: u32, x: $float, y: $float) -> $float {
                match which {
                    0 => x.exp(),
                    1 => x.ln(),
                    2 => x.sin(),
                    3 => x.tanh(),
                    _ => x.powf(y),
                }
            }

            #[kernel(group = 16)]
            pub fn classify(xs: &[$float], out: &mut [[u32; 6]]) {
                let i = global_id().x;
                if i < out.len() {
                    let x = xs[i];
                    out[i] = [
                        x.is_nan() as u32,
                        x.is_infinite() as u32,
                        x.is_finite() as u32,
                        x.is_normal() as u32,
                        x.is_sign_negative() as u32,
                        x.is_sign_positive() as u32,
                    ];
                }
            }
        }
    };
}

width!(single, f32);
width!(double, f64);

#[kernlet::kernels]
pub mod other {
    use kernlet::lang::*;

    #[kernel(group = 16)]
    pub fn apply_f16(which: u32, xs: &[f16], ys: &[f16], out: &mut [f16]) {
        let i = global_id().x;
        if i < out.len() {
            let x = xs[i];
            out[i] = match which {
                0 => x.exp(),
                1 => x.ln(),
                2 => x.sin(),
                3 => x.tanh(),
                _ => x.powf(ys[i]),
            };
        }
    }

    #[kernel(group = 16)]
    pub fn divide(xs: &[f32], ys: &[f32], out: &mut [f32]) {
        let i = global_id().x;
        if i < out.len() {
            out[i] = xs[i].div_euclid(ys[i]);
        }
    }

    #[kernel(group = 16)]
    pub fn raise(x: f32, powers: &[i32], out: &mut [f32]) {
        let i = global_id().x;
        if i < out.len() {
            out[i] = x.powi(powers[i]);
        }
    }

    #[kernel(group = 1)]
    pub fn confine(min: f32, max: f32, x: &mut [f32]) {
        x[0] = x[0].clamp(min, max);
    }
}
