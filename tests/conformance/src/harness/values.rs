//! Inputs for cases. They are the same on every run and on every target.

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
    (0..=70).chain([127, 128, 129, 200, 256, 333, 1031])
}

/// A few awkward lengths, none of them zero.
pub const SOME_LENGTHS: [usize; 10] = [1, 2, 7, 31, 33, 64, 65, 100, 193, 517];
