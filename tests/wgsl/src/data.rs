//! Pseudo-random inputs, which are the same in every run.

/// Words, without end.
pub fn words(seed: u64) -> impl Iterator<Item = u32> {
    let step = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(seed), step).skip(2).map(|state| (state >> 32) as u32)
}

/// A function that gives numbers from -1 to 1.
pub fn floats(seed: u64) -> impl FnMut() -> f32 {
    let mut words = words(seed);
    move || (words.next().expect("they have no end") >> 8) as f32 / (1 << 23) as f32 - 1.0
}
