//! Inputs for cases. They are the same on every run and on every target.

use super::room::{pieces, size};
use alloc::vec;
use alloc::vec::Vec;
use kernlet::Pod;

/// `f(0)`, `f(1)` and so on.
pub fn table<T>(len: usize, f: impl FnMut(usize) -> T) -> Vec<T> {
    (0..len).map(f).collect()
}

/// Scrambled bits, which differ for each `n`.
pub fn scramble(n: u64) -> u64 {
    let mut bits = n.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    for _ in 0..2 {
        bits = (bits ^ (bits >> 29)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    }
    bits ^ (bits >> 32)
}

/// Values with every byte scrambled.
pub fn noise<T: Pod>(len: usize, seed: u32) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    for (n, word) in bytemuck::cast_slice_mut::<T, u8>(&mut values).chunks_mut(8).enumerate() {
        let bits = scramble(u64::from(seed) << 32 | n as u64).to_le_bytes();
        word.copy_from_slice(&bits[..word.len()]);
    }
    values
}

/// Scrambled numbers in `0..limit`.
pub fn below(limit: u32, len: usize, seed: u32) -> Vec<u32> {
    noise::<u32>(len, seed).into_iter().map(|bits| bits % limit).collect()
}

/// Whole numbers in `-16..16`, so that sums and products of them are exact however they are fused
/// or reordered.
pub fn whole(len: usize, seed: u32) -> Vec<f32> {
    below(32, len, seed).into_iter().map(|n| n as f32 - 16.0).collect()
}

/// The value whose bytes are all `0xA5`, which shows that nothing was stored.
pub fn untouched<T: Pod>() -> T {
    let mut value = T::zeroed();
    bytemuck::bytes_of_mut(&mut value).fill(0xA5);
    value
}

/// An output that nothing has been stored in.
pub fn blank<T: Pod>(len: usize) -> Vec<T> {
    vec![untouched(); len]
}

/// Every length up to a little over the widest batch of lanes, then some around larger multiples.
pub fn lengths() -> impl Iterator<Item = usize> {
    (0..=70).chain([127, 128, 129, 200, 256, 333, 1031]).filter(|&n| n <= size(n, 129))
}

/// A few awkward lengths, none of them zero.
pub const SOME_LENGTHS: [usize; 10] = [1, 2, 7, 31, 33, 64, 65, 100, size(193, 9), size(517, 67)];

/// How many pairs [`edge_pairs`] gives.
const PAIRS: usize = 1000;

/// Left and right operands for integers this many bits wide: every pair of edge values, and then
/// scrambled values of every magnitude. `narrow` keeps the low bits. They come in [`pieces`].
pub fn edge_pairs<T>(
    width: u32,
    small_piece: usize,
    narrow: fn(u64) -> T,
) -> impl Iterator<Item = (Vec<T>, Vec<T>)> {
    let (sign, half, width) = (1u64 << (width - 1), 1u64 << (width / 2), u64::from(width));
    let small = [0, 1, 2, 3, 7, 100, width - 1, width, width + 1, half - 1, half];
    let large = [sign / 2, sign - 2, sign - 1, sign, sign + 1, u64::MAX / 3];
    let negative = [1, 2, 3, 7, 100, width, half].map(u64::wrapping_neg);
    let edges = [&small[..], &large, &negative].concat();
    let count = edges.len();
    let operand = move |i: usize, edge: usize, seed: u64| {
        let bits = scramble(seed + i as u64);
        let random = (bits as i64 >> (64 - width) >> (bits % width)) as u64;
        narrow(if i < count * count { edges[edge] } else { random })
    };
    pieces(PAIRS, small_piece).map(move |piece| {
        let left = piece.clone().map(|i| operand(i, i / count, 0)).collect();
        (left, piece.map(|i| operand(i, i % count, 1 << 32)).collect())
    })
}

/// Floats at the edges of each integer type and of `f32`, with both signs. None is subnormal.
pub fn edge_floats() -> Vec<f32> {
    let small = [0.0, f32::MIN_POSITIVE, 0.25, 0.5, 0.999_999_94, 1.0, 1.5, 2.5, 127.5, 255.5];
    let mut values = [&small[..], &[1e20, f32::MAX, f32::INFINITY, f32::NAN]].concat();
    for power in [7, 8, 15, 16, 23, 24, 31, 32, 63, 64] {
        let bound = (1u128 << power) as f32;
        values.extend([bound - 1.0, bound.next_down(), bound, bound.next_up()]);
    }
    values.iter().flat_map(|&value| [value, -value]).collect()
}
