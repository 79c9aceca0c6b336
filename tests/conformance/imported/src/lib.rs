//! Kernels and helpers that the tests take from another crate, which has no heap.

#![no_std]

/// One kernel of each common shape.
#[kernlet::kernels]
pub mod filters {
    use kernlet::lang::*;

    /// A finite impulse response filter. `x` is longer than `y` by one less than the taps.
    #[kernel(group = 64)]
    pub fn fir(x: &[f32], taps: &[f32], gain: f32, y: &mut [f32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut sum = 0.0;
        for k in 0..taps.len() {
            sum += x[i + k] * taps[k];
        }
        y[i] = scale(sum, gain);
    }

    fn scale(value: f32, gain: f32) -> f32 {
        value * gain
    }

    /// Transposes a square whose side is a multiple of 16.
    #[kernel(group = [16, 16])]
    pub fn transpose(x: &[f32], side: usize, y: &mut [f32]) {
        let mut tile = shared::<[[f32; 17]; 16]>();
        let (l, g) = (local_id(), group_id());
        tile[l.y][l.x] = x[(g.y * 16 + l.y) * side + g.x * 16 + l.x];
        barrier();
        y[(g.x * 16 + l.y) * side + g.y * 16 + l.x] = tile[l.x][l.y];
    }

    /// Counts the values by their remainder.
    #[kernel(group = 256)]
    pub fn histogram(values: &[u32], bins: &mut [Atomic<u32>]) {
        let i = global_id().x;
        if i < values.len() {
            bins[values[i] as usize % bins.len()].fetch_add(1);
        }
    }
}

/// Helpers, a constant and a struct for other crates' kernels.
#[kernlet::kernels]
pub mod hashing {
    use kernlet::lang::*;

    /// What [`mix`] multiplies by.
    pub const PRIME: u32 = 0x0100_0193;

    /// A running hash.
    #[derive(Clone, Copy)]
    pub struct Hasher {
        /// The hash so far.
        pub state: u32,
    }

    impl Hasher {
        /// Adds a value to the hash.
        pub fn add(&mut self, value: u32) {
            self.state = mix(self.state ^ value);
        }
    }

    /// Scrambles a value.
    pub fn mix(value: u32) -> u32 {
        finish(value.wrapping_mul(PRIME))
    }

    // Importers have a function of their own by this name.
    fn finish(value: u32) -> u32 {
        value.rotate_left(5)
    }

    /// The value that the unit at the other end of a group of 16 has.
    pub fn opposite(value: u32) -> u32 {
        let mut cells = shared::<[u32; 16]>();
        cells[local_id().x] = value;
        barrier();
        cells[15 - local_id().x]
    }

    /// `values[at]`, which may fault.
    pub fn element(values: &[u32], at: usize) -> u32 {
        values[at]
    }
}
