//! What the tests of all the operations share.

mod rig;
#[path = "../../../../../std-shim/tests/support/skip.rs"]
pub mod skip;

pub use fastrand::Rng;
pub use rig::{Rig, Sweep};

use kernlet::lang::Number;

/// Numbers from -1 to 1.
pub fn uniform<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    (0..len).map(|_| (2.0 * rng.f64() - 1.0).cast()).collect()
}

/// Numbers with any bits.
pub fn any_bits<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut values = vec![T::ZERO; len];
    rng.fill(bytemuck::cast_slice_mut(&mut values));
    values
}

/// What an output starts as, so that an element that is not written shows: NaN, or an odd integer.
pub fn poison<T: Number>(len: usize) -> Vec<T> {
    let bytes = [0xff, 0xff, 0xfd, 0xff, 0xfb, 0xff, 0xf9, 0xff];
    vec![bytemuck::pod_read_unaligned(&bytes[8 - size_of::<T>()..]); len]
}

/// A size up to `most`, which is often 0, 1, a prime, or next to a power of two.
pub fn size(rng: &mut Rng, most: usize) -> usize {
    let size = match rng.u8(..8) {
        0 => rng.usize(..3),
        1 | 2 => rng.choice([3, 5, 7, 13, 17, 31, 37, 61, 67, 127, 131, 257, 521, 1031]).unwrap(),
        3 | 4 => (2 << rng.u32(..most.max(2).ilog2())) + rng.usize(..3) - 1,
        _ => rng.usize(..=most),
    };
    if size > most { rng.usize(..=most) } else { size }
}

/// Each must be within `absolute` plus `relative` times the wanted one's size. A NaN or an infinity
/// must be where one is wanted, and nowhere else.
#[track_caller]
pub fn assert_close<T: Number>(got: &[T], wanted: &[f64], relative: f64, absolute: f64) {
    assert_eq!(got.len(), wanted.len());
    for (index, (got, &wanted)) in got.iter().map(|it| it.cast::<f64>()).zip(wanted).enumerate() {
        let is_close = (got - wanted).abs() <= absolute + relative * wanted.abs();
        let is_same = got == wanted || got.is_nan() && wanted.is_nan();
        assert!(is_same || is_close && wanted.is_finite(), "[{index}] is {got}, not {wanted}");
    }
}
