//! Units that work on one row together.
//!
//! A *team* is the first subgroup of a group: a register of a CPU, or a warp of a GPU. It combines
//! its results by shuffles, which on rows of a few hundred is several times as fast as barriers.

#[kernlet_kernel::kernels]
pub(super) mod teams {
    use kernlet_kernel::lang::*;

    /// Units in a group, and so the most in a team.
    pub const GROUP: usize = 32;

    pub trait Shuffled: Number {
        /// The value in the lane whose number differs in these bits.
        fn opposite(self, bits: usize) -> Self;
    }

    impl Shuffled for u32 {
        fn opposite(self, bits: usize) -> Self {
            subgroup_shuffle(self, subgroup_lane() ^ bits)
        }
    }

    impl Shuffled for i32 {
        fn opposite(self, bits: usize) -> Self {
            (self as u32).opposite(bits) as i32
        }
    }

    impl Shuffled for f32 {
        fn opposite(self, bits: usize) -> Self {
            f32::from_bits(self.to_bits().opposite(bits))
        }
    }

    impl Shuffled for i64 {
        fn opposite(self, bits: usize) -> Self {
            (((self >> 32) as u32).opposite(bits) as i64) << 32
                | (self as u32).opposite(bits) as i64
        }
    }

    impl Shuffled for f64 {
        fn opposite(self, bits: usize) -> Self {
            f64::from_bits((self.to_bits() as i64).opposite(bits) as u64)
        }
    }

    /// A team, or else a unit on its own. Which it is must be a constant.
    #[derive(Clone, Copy)]
    pub struct Team {
        pub is_real: bool,
    }

    impl Team {
        /// Whether the unit has no work, if that many units on their own have some.
        pub fn is_idle(self, units: usize) -> bool {
            if self.is_real { subgroup_id() > 0 } else { global_id().x >= units }
        }

        pub fn size(self) -> usize {
            if self.is_real { subgroup_size().min(GROUP) } else { 1 }
        }

        pub fn lane(self) -> usize {
            if self.is_real { subgroup_lane() } else { 0 }
        }

        pub fn sum<S: Shuffled>(self, mut own: S) -> S {
            for level in 0..GROUP.ilog2() {
                if 1 << level < self.size() {
                    own += own.opposite(1 << level);
                }
            }
            own
        }

        pub fn max<S: Shuffled>(self, mut own: S) -> S {
            for level in 0..GROUP.ilog2() {
                if 1 << level < self.size() {
                    own = own.opposite(1 << level).max(own);
                }
            }
            own
        }
    }

    /// A check that can fail would put every later step of a team under a mask.
    ///
    /// # Safety
    /// The index must be in bounds.
    pub unsafe fn get<T: Number, S: Number>(x: &[T], index: usize) -> S {
        // SAFETY: the caller's promise.
        unsafe { (*x.get_unchecked(index)).cast() }
    }

    /// # Safety
    /// The index must be in bounds.
    pub unsafe fn set<T: Number, S: Number>(y: &mut [T], index: usize, value: S) {
        // SAFETY: the caller's promise.
        unsafe { *y.get_unchecked_mut(index) = value.cast() };
    }
}
