//! Kernels whose machine code `tests/firmware/run` looks into. Nothing else here multiplies, so
//! what it finds is theirs.

#![no_std]
#![no_main]

use core::hint::black_box;

board::main!(main);

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn q15(a: &[i16], b: &[i16], y: &mut [i32]) {
        let mut sum = 0;
        for k in 0..a.len() {
            sum += a[k] as i32 * b[k] as i32;
        }
        y[0] = sum;
    }

    #[kernel(group = 1)]
    pub fn int8(a: &[i8], b: &[i8], y: &mut [i32]) {
        let mut sum = 0;
        for k in 0..a.len() {
            sum += a[k] as i32 * b[k] as i32;
        }
        y[0] = sum;
    }

    #[kernel(group = 1)]
    pub fn q31(a: &[i32], b: &[i32], y: &mut [i32]) {
        y[0] = ((a[0] as i64 * b[0] as i64 + (1 << 30)) >> 31) as i32;
    }

    #[kernel(group = 1)]
    pub fn floats(x: &[f32], wide: &[f64], y: &mut [f32]) {
        let (x, wide) = (x[0], wide[0]);
        y[0] = x.mul_add(x, x) + x * x;
        y[1] = (wide.mul_add(wide, wide) + wide * wide + wide.ln().exp()) as f32;
        y[2] = x.exp() + x.ln() + x.sin() + x.atan() + x.tanh() + x.powf(x) + x.sqrt();
    }

    /// This asks for one rounding, which only a library can give on the other boards.
    #[cfg(target_abi = "eabihf")]
    #[kernel(group = 1, strict)]
    pub fn fused(x: &[f32], y: &mut [f32]) {
        y[0] = x[0].mul_add(x[0], -1.0);
    }
}

/// Whether a kernel of one unit gives this one result.
macro_rules! gives {
    ($kernel:ident($($input:expr),*) == $want:expr) => {{
        let mut y = [Default::default()];
        kernels::$kernel($(black_box(&$input[..]),)* &mut y).run(1).is_ok() && y == [$want]
    }};
}

fn main() -> bool {
    let right = results_are_right();
    defmt::info!("the results are right: {}", right);
    right
}

fn results_are_right() -> bool {
    #[cfg(target_abi = "eabihf")]
    if !gives!(fused([1.0 + 1.0 / 4096.0]) == 1.0 / 2048.0 + 1.0 / 16_777_216.0) {
        return false;
    }
    let mut y = [0.0; 3];
    kernels::floats(black_box(&[2.0]), black_box(&[3.0]), &mut y).run(1).is_ok()
        && y[..2] == [10.0, 24.0]
        && (y[2] - 16.476_89).abs() < 1e-4
        && gives!(q15([-300i16; 19], [200i16; 19]) == -1_140_000)
        && gives!(int8([-128i8; 19], [127i8; 19]) == -308_864)
        && gives!(q31([1 << 30], [-3]) == -1)
}
