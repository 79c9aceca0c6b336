//! What is looked for.

use alloc::vec::Vec;

/// The size of a subgroup whose results are kept, and then the others that devices have.
const SIZES: [u32; 7] = [32, 1, 4, 8, 16, 64, 128];

/// What a checking device looks for, where there is a choice. [`Checks::new`] gives the defaults.
///
/// Each method gives a copy with one more option, as in `Checks::new().nan().subgroup_size(32)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Checks {
    pub(crate) nan: bool,
    pub(crate) equal_stores: bool,
    pub(crate) allows_shader_bounds: bool,
    subgroup_size: Option<u32>,
}

impl Checks {
    /// The defaults: races, missing barriers, stray indices, endless loops, and results that depend
    /// on the size of a subgroup.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also reports the first NaN that a launch computes, or reads or writes in a slice argument.
    pub fn nan(self) -> Self {
        Self { nan: true, ..self }
    }

    /// Also reports a race where two units store the same bits to one element.
    pub fn equal_stores(self) -> Self {
        Self { equal_stores: true, ..self }
    }

    /// Lets an imported shader index out of bounds, which reads zero or drops the write.
    pub fn allow_shader_bounds(self) -> Self {
        Self { allows_shader_bounds: true, ..self }
    }

    /// Runs with subgroups of this size alone, so that a result may depend on it.
    ///
    /// # Panics
    /// Unless it is a power of two, up to 128.
    pub fn subgroup_size(self, lanes: u32) -> Self {
        assert!(lanes.is_power_of_two() && lanes <= 128, "a subgroup has 1, 2, 4, .. or 128 lanes");
        Self { subgroup_size: Some(lanes), ..self }
    }

    /// A number that no other checks have. It is for the runtime, and no part of the API.
    #[doc(hidden)]
    pub fn number(self) -> u32 {
        let flags = [self.nan, self.equal_stores, self.allows_shader_bounds];
        flags.into_iter().fold(self.subgroup_size.unwrap_or(0), |all, it| all << 1 | u32::from(it))
    }

    /// The sizes to run with, for a kernel whose subgroups have at least so many lanes.
    pub(crate) fn sizes(self, least: u32) -> Vec<u32> {
        match self.subgroup_size {
            Some(only) => [only.max(least)].into(),
            None => SIZES.into_iter().filter(|&size| size >= least).collect(),
        }
    }
}
