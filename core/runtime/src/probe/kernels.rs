//! The kernels that probes time. Each takes its numbers as arguments and has its results checked,
//! so no compiler can work them out or leave them out.

pub(super) use probes::*;

#[kernlet_kernel::kernels]
mod probes {
    use kernlet_kernel::lang::*;

    /// Units in a group.
    pub const GROUP: usize = 64;
    /// The words that a group moves. Each unit has four, so that a GPU has enough loads in flight.
    pub const TILE: usize = 4 * GROUP;
    /// The values that a unit works on, none of which waits for another.
    pub const CHAINS: usize = 6;
    /// The rows and columns of a group's sums, and the columns of their left factor.
    pub const SIDE: usize = 128;
    pub const DEPTH: usize = 32;
    /// Padding keeps a factor's rows in different banks of group memory.
    const PITCH: usize = DEPTH + 8;

    /// Where a unit's `k`th word is. Along x are the tiles of a slab, along y the passes over it,
    /// and along z the slabs, `pitch` words apart. Each `run` groups use their tiles as four rows.
    fn place(k: usize, pitch: usize, run: usize) -> usize {
        let within = group_id().x & (run - 1);
        let first = group_id().z * pitch + (group_id().x - within) * TILE;
        first + (k * run + within) * GROUP + local_id().x
    }

    /// # Safety
    /// Each slab must be inside `data`, and have a tile for each group along x. `run` must be a
    /// power of two that divides their number.
    #[kernel(group = GROUP)]
    pub unsafe fn probe_read(data: &[u32], pitch: usize, run: usize, value: u32) {
        let mut sum = 0u32;
        for k in 0..4 {
            // SAFETY: the word is in this unit's slab.
            sum = sum.wrapping_add(unsafe { *data.get_unchecked(place(k, pitch, run)) });
        }
        assert!(sum == value.wrapping_mul(4), "wrong result");
    }

    /// # Safety
    /// As for [`probe_read`].
    #[kernel(group = GROUP)]
    pub unsafe fn probe_write(data: &mut [u32], pitch: usize, run: usize, value: u32) {
        // SAFETY: passed on.
        unsafe { write(data, pitch, run, value) }
    }

    /// # Safety
    /// As for [`probe_read`], with twice the tiles in each slab.
    #[kernel(group = GROUP)]
    pub unsafe fn probe_copy(data: &mut [u32], pitch: usize, run: usize) {
        // SAFETY: passed on.
        unsafe { copy(data, pitch, run) }
    }

    /// This and the next are kernels of their own because asking whether to stream would cost a
    /// tenth of the first-level cache's speed.
    ///
    /// # Safety
    /// As for [`probe_write`].
    #[kernel(group = GROUP, streaming, only = cpu)]
    pub unsafe fn probe_write_streaming(data: &mut [u32], pitch: usize, run: usize, value: u32) {
        // SAFETY: passed on.
        unsafe { write(data, pitch, run, value) }
    }

    /// # Safety
    /// As for [`probe_copy`].
    #[kernel(group = GROUP, streaming, only = cpu)]
    pub unsafe fn probe_copy_streaming(data: &mut [u32], pitch: usize, run: usize) {
        // SAFETY: passed on.
        unsafe { copy(data, pitch, run) }
    }

    unsafe fn write(data: &mut [u32], pitch: usize, run: usize, value: u32) {
        for k in 0..4 {
            // SAFETY: the word is in this unit's slab.
            unsafe { *data.get_unchecked_mut(place(k, pitch, run)) = value };
        }
    }

    unsafe fn copy(data: &mut [u32], pitch: usize, run: usize) {
        let (mut words, half) = ([0; 4], group_count().x * TILE);
        for (k, word) in words.iter_mut().enumerate() {
            // SAFETY: the word is in this unit's slab.
            *word = unsafe { *data.get_unchecked(place(k, pitch, run)) };
        }
        for (k, word) in words.iter().enumerate() {
            // SAFETY: the word is in this unit's slab, in the second half.
            unsafe { *data.get_unchecked_mut(half + place(k, pitch, run)) = *word };
        }
    }

    /// Counts in ones, by multiplying by `one` and adding it. To 2,000 rounds, even `f16` is exact.
    #[kernel(group = GROUP, instances(T = [f16, f32, f64, u8, u16, u32, u64]))]
    pub fn probe_arithmetic<T: Number>(data: &mut [u32], value: u32, rounds: i32, one: i32) {
        // Each lane starts from a small number of its own. A remainder would narrow the batch.
        let seed = ((global_id().x as u32).wrapping_mul(value) >> 28) as i32;
        let one = one.cast::<T>();
        let mut chains = [seed.cast::<T>(); CHAINS];
        for k in 1..CHAINS {
            chains[k] = chains[k - 1] + one;
        }
        for _ in 0..rounds {
            for chain in &mut chains {
                *chain = *chain * one + one;
            }
        }
        let mut expected = (seed + rounds).cast::<T>();
        let mut is_right = true;
        for chain in chains {
            is_right &= chain == expected;
            expected = expected + one;
        }
        assert!(is_right, "wrong result");
        if global_id().x == 0 {
            data[0] = value;
        }
    }

    /// Adds the product of a matrix of ones and its transpose, again and again.
    #[kernel(group = SIDE, only = gpu)]
    pub fn probe_matrix(data: &mut [u32], value: u32, rounds: u32, one: f16) {
        let mut ones = shared::<[f16; SIDE * PITCH]>();
        let mut rows = shared::<[f32; 16 * SIDE]>();
        for column in 0..DEPTH {
            ones[local_index() * PITCH + column] = one;
        }
        let mut sums = GroupMatrix::<SIDE, SIDE>::zero();
        for _ in 0..rounds {
            sums.multiply_add::<DEPTH>(&ones, (PITCH, 1), &ones, (1, PITCH));
        }
        sums.store_rows::<16>(value as usize % (SIDE / 16) * 16, &mut rows, SIDE);
        assert!(rows[local_index()] == (rounds * DEPTH as u32) as f32, "wrong result");
        if global_id().x == 0 {
            data[0] = value;
        }
    }

    #[kernel(group = 1)]
    pub fn probe_launch(data: &mut [u32], value: u32) {
        data[0] = value;
    }
}
