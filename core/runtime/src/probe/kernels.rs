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
    /// The multiply-adds that each of them gets in a round.
    pub const STEPS: usize = 4;

    /// The first of a unit's words. Along x are the tiles of a slab, along y the passes over it,
    /// and along z the slabs.
    fn first_word() -> usize {
        (group_id().z * group_count().x + group_id().x) * TILE + local_id().x
    }

    /// # Safety
    /// `data` must have a tile for each group along x and z.
    #[kernel(group = GROUP)]
    pub unsafe fn probe_read(data: &[u32], value: u32) {
        let mut sum = 0u32;
        for k in 0..4 {
            // SAFETY: the word is in this group's tile.
            sum = sum.wrapping_add(unsafe { *data.get_unchecked(first_word() + k * GROUP) });
        }
        assert!(sum == value.wrapping_mul(4), "wrong result");
    }

    /// # Safety
    /// As for [`probe_read`].
    #[kernel(group = GROUP)]
    pub unsafe fn probe_write(data: &mut [u32], value: u32) {
        for k in 0..4 {
            // SAFETY: the word is in this group's tile.
            unsafe { *data.get_unchecked_mut(first_word() + k * GROUP) = value };
        }
    }

    /// # Safety
    /// As for [`probe_read`], in each half of `data`.
    #[kernel(group = GROUP)]
    pub unsafe fn probe_copy(data: &mut [u32]) {
        let (mut words, half) = ([0; 4], data.len() / 2);
        for (k, word) in words.iter_mut().enumerate() {
            // SAFETY: the word is in this group's tile.
            *word = unsafe { *data.get_unchecked(first_word() + k * GROUP) };
        }
        for (k, word) in words.iter().enumerate() {
            // SAFETY: the word is in this group's tile of the second half.
            unsafe { *data.get_unchecked_mut(half + first_word() + k * GROUP) = *word };
        }
    }

    /// Counts in ones, by multiplying by `one` and adding it. Up to 500 rounds, even `f16` is exact.
    #[kernel(group = GROUP, instances(T = [f16, f32, f64, u8, u16, u32, u64]))]
    pub fn probe_arithmetic<T: Number>(data: &mut [u32], value: u32, rounds: i32, one: i32) {
        let (seed, one) = ((global_id().x % 16) as i32, one.cast::<T>());
        let mut chains = [seed.cast::<T>(); CHAINS];
        for k in 1..CHAINS {
            chains[k] = chains[k - 1] + one;
        }
        for _ in 0..rounds {
            for _ in 0..STEPS {
                for chain in &mut chains {
                    *chain = *chain * one + one;
                }
            }
        }
        let mut expected = (seed + rounds * STEPS as i32).cast::<T>();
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

    #[kernel(group = 1)]
    pub fn probe_launch(data: &mut [u32], value: u32) {
        data[0] = value;
    }
}
