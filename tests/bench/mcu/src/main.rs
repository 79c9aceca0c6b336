//! Counts the instructions that each kernel takes, and that plain Rust takes for the same work.
//!
//! It prints a line for each case: its name, then the counts for Kernlet, for the loop with indices
//! and for the loop with iterators.

#![no_std]
#![no_main]

mod kernels;
mod plain;

use core::array::from_fn;
use core::hint::black_box;
use kernels::*;
use kernlet::Error;
use plain::*;
use semihosting::println;

board::main!(main);

const MOST: usize = 2048;

fn main() -> bool {
    // Small whole numbers add up exactly, in any order.
    let f = |n: u32| (n >> 27) as f32 - 16.0;
    let (q7, q15, q31) = (|n| (n >> 24) as i8, |n| (n >> 16) as i16, |n| n as i32);
    [
        case("add_16", f, [16; 3], ADD, |a, b, y| units(y.len(), add(a, b, y))),
        case("add", f, [1024; 3], ADD, |a, b, y| units(y.len(), add(a, b, y))),
        case("saxpy", f, [1, 1024, 1024], SAXPY, |a, x, y| units(y.len(), saxpy(a[0], x, y))),
        case("fir", f, [287, 32, 256], FIR, |x, taps, y| units(y.len(), fir(x, taps, y))),
        case("dot", f, [1024, 1024, 1], DOT, |a, b, y| dot(a, b, y).run(1)),
        case("group_dot", f, [1024, 1024, 1], DOT, |a, b, y| group_dot(a, b, y).run(64)),
        case("matmul", f, [1024; 3], MATMUL, |a, b, y| matmul(a, b, side(), y).run([side(); 2])),
        case("stencil", f, [1024; 3], STENCIL, |x, _, y| stencil(x, side(), y).run([side(); 2])),
        case("q15_fir", q15, [287, 32, 256], Q15_FIR, |x, t, y| units(y.len(), q15_fir(x, t, y))),
        case("int8_dense", q7, [2048, 64, 32], INT8_DENSE, |w, x, y| {
            units(y.len(), int8_dense(w, x, y))
        }),
        case("q31_product", q31, [1024; 3], Q31_PRODUCT, |a, b, y| {
            units(y.len(), q31_product(a, b, y))
        }),
        case("q31_fir", q31, [287, 32, 256], Q31_FIR, |x, t, y| units(y.len(), q31_fir(x, t, y))),
    ]
    .iter()
    .all(|&right| right)
}

fn units(count: usize, call: kernlet::Call<'_, impl kernlet::Kernel>) -> Result<(), Error> {
    call.run(count)
}

type Launch<A, Y> = fn(&[A], &[A], &mut [Y]) -> Result<(), Error>;

/// Measures one case, on slices of these lengths, and says whether all three results agree.
#[inline(never)]
fn case<A, Y: Copy + PartialEq + From<i8>>(
    name: &str,
    element: fn(u32) -> A,
    lengths: [usize; 3],
    peers: [Loop<A, Y>; 2],
    ours: Launch<A, Y>,
) -> bool {
    let noise = |seed: u32| -> [A; MOST] {
        from_fn(|i| element((i as u32 + seed).wrapping_pow(3).wrapping_mul(0x9e37_79b9)))
    };
    let (a, b, mut results) = (noise(1), noise(5000), [[Y::from(3); MOST]; 3]);
    let (a, b, peers, ours) = black_box((&a[..lengths[0]], &b[..lengths[1]], peers, ours));
    let [y, first, second] = results.each_mut().map(|y| black_box(&mut y[..lengths[2]]));
    let mut launched = false;
    let kernel = board::count(|| launched = ours(a, b, y).is_ok());
    let indexed = board::count(|| peers[0](a, b, first));
    let iterated = board::count(|| peers[1](a, b, second));
    let right = launched && results[0] == results[1] && results[0] == results[2];
    if right {
        println!("{name} {kernel} {indexed} {iterated}");
    } else {
        println!("{name} gave a wrong result");
    }
    right
}
