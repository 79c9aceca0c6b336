//! Vectors and matrices. Both sides have the matrices in row-major order.

use crate::{agree, cmsis, count, noise};
use core::hint::black_box;
use kernlet_ops::{Here, Multiplier, Quantisation, Rounding, Shaped};

pub fn add() -> Option<[u64; 2]> {
    let (a, b, mut y, mut wanted) = (noise(1, 1.0), noise(5000, 1.0), [0.0; 1024], [0.0; 1024]);
    let peer = cmsis::add::<1024>(&a, &b, &mut wanted);
    let (a, b, out) = black_box((&a[..], &b[..], &mut y[..]));
    let ours = count(|| kernlet_ops::add(&Here::new(), a, b, &mut *out))?;
    agree(&y, &wanted, 0.0).then_some([ours, peer])
}

pub fn dot() -> Option<[u64; 2]> {
    let (a, b, mut y, mut wanted) = (noise(1, 1.0), noise(5000, 1.0), [0.0], [0.0]);
    let peer = cmsis::dot::<1024>(&a, &b, &mut wanted);
    let (a, b, out) = black_box((&a[..], &b[..], &mut y[..]));
    let ours = count(|| kernlet_ops::dot(&Here::new(), a, b, &mut *out))?;
    agree(&y, &wanted, 1e-4).then_some([ours, peer])
}

pub fn matmul() -> Option<[u64; 2]> {
    let (a, b, mut y, mut wanted) = (noise(1, 1.0), noise(5000, 1.0), [0.0; 1024], [0.0; 1024]);
    let peer = cmsis::matmul(&a, &b, &mut wanted);
    let (a, b, out, shape) = black_box((&a[..], &b[..], &mut y[..], [32, 32]));
    let ours =
        count(|| kernlet_ops::matmul(&Here::new(), a.shaped(shape)?, b.shaped(shape)?, &mut *out))?;
    agree(&y, &wanted, 1e-5).then_some([ours, peer])
}

/// Kernlet's count includes transposing `b`, which a layer's weights do not need. It rounds to the
/// nearest, and the peer rounds down.
pub fn matmul_i8() -> Option<[u64; 2]> {
    let (a, b, mut y, mut wanted) = (noise(1, 64.0), noise(5000, 64.0), [0; 1024], [0; 1024]);
    let peer = cmsis::matmul_q7(&a, &b, &mut wanted);
    let (multiplier, mut scratch) = (Multiplier::from_scale(1.0 / 128.0).ok()?, [0u64; 256]);
    let (a, b, out, shape, multiplier) =
        black_box((&a[..], &b[..], &mut y[..], [32, 32], multiplier));
    let ours = count(|| {
        let (on, a, b) = (&Here::with_scratch(&mut scratch), a.shaped(shape)?, b.shaped(shape)?);
        let quantisation = Quantisation::per_tensor(multiplier, Rounding::Single);
        kernlet_ops::matmul_i8(on, a, b, quantisation, &mut *out)
    })?;
    agree(&y, &wanted, 1.0).then_some([ours, peer])
}
