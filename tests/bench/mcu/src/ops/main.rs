//! Counts the instructions that the kernel library takes, and that CMSIS-DSP takes for the same work.
//!
//! It prints a line for each case: its name and the two counts. Kernlet's is a whole call of the
//! public operation, with its slices' lengths hidden from the optimiser. The results must agree.

#![no_std]
#![no_main]

mod algebra;
mod cmsis;
mod filters;
mod transforms;

use core::array::from_fn;
use core::iter::zip;
use kernlet::Error;
use kernlet::lang::Number;
use semihosting::println;

board::main!(main);

/// Gives Kernlet's count and the peer's, if the results agree.
type Case = fn() -> Option<[u64; 2]>;

const CASES: &[(&str, Case)] = &[
    ("matmul_32", algebra::matmul),
    ("dot_1024", algebra::dot),
    ("add_1024", algebra::add),
    ("fir_32x256", filters::fir_f32),
    ("rfft_512", transforms::real),
    ("cfft_256", transforms::complex),
    ("fir_q15_32x256", filters::fir_q15),
    ("matmul_i8_32", algebra::matmul_i8),
    ("fir_q31_32x256", filters::fir_q31),
    ("biquad_4x256", filters::biquads_f32),
    ("biquad_q15_4x256", filters::biquads_q15),
    ("biquad_q31_4x256", filters::biquads_q31),
];

fn main() -> bool {
    let mut right = true;
    for (name, case) in CASES {
        if let Some([ours, peer]) = case() {
            println!("{name} {ours} {peer}");
        } else {
            println!("{name} gave a wrong result");
            right = false;
        }
    }
    right
}

/// Numbers from `-scale` to `scale`.
fn noise<T: Number, const N: usize>(seed: u32, scale: f32) -> [T; N] {
    let bits = |i: usize| (i as u32 + seed).wrapping_pow(3).wrapping_mul(0x9e37_79b9) as i32;
    from_fn(|i| (bits(i) as f32 / -(i32::MIN as f32) * scale).cast())
}

/// The instructions that `work` takes, unless it fails.
fn count(mut work: impl FnMut() -> Result<(), Error>) -> Option<u64> {
    let mut is_done = false;
    let count = board::count(|| is_done = work().is_ok());
    is_done.then_some(count)
}

/// Whether they differ by no more than `error`, and are not all near zero.
fn agree<T: Number>(ours: &[T], peer: &[T], error: f64) -> bool {
    let mut gaps = zip(ours, peer).map(|(a, b)| a.cast::<f64>() - b.cast::<f64>());
    ours.len() == peer.len()
        && gaps.all(|gap| gap.abs() <= error)
        && peer.iter().any(|it| it.cast::<f64>().abs() > 50.0 * error)
}
