//! The data that contenders work on.

use bytemuck::Pod;
use std::ops::{Deref, DerefMut};

/// Elements that start on a cache line.
pub struct Aligned<T> {
    padded: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Aligned<T> {
    pub fn from_fn(len: usize, mut element: impl FnMut(usize) -> T) -> Self {
        let padded = vec![T::zeroed(); len + 64];
        let start = padded.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
        let mut aligned = Self { padded, start, len };
        aligned.iter_mut().enumerate().for_each(|(i, slot)| *slot = element(i));
        aligned
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.padded[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.padded[self.start..][..self.len]
    }
}

/// Pseudo-random words, which are the same in every run.
pub fn words(len: usize, seed: u64) -> Aligned<u32> {
    let mut state = seed;
    Aligned::from_fn(len, |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 32) as u32
    })
}

/// Pseudo-random numbers from -0.5 to 0.5.
pub fn floats(len: usize, seed: u64) -> Aligned<f32> {
    let words = words(len, seed);
    Aligned::from_fn(len, |i| (words[i] >> 8) as f32 / (1 << 24) as f32 - 0.5)
}
