//! Where operations run.

use crate::Variants;
use kernlet_kernel::{Call, Error, Grid, Input, Kernel, Output, Pod, Simd};

/// Where operations run: on a `Device`, or [`Here`](crate::Here). Code that is generic over it,
/// with kernels of its own or not, runs on firmware with no heap and on a GPU.
///
/// # Safety
/// Only Kernlet implements it, and it may gain methods.
///
/// Kernels with unchecked indexing rely on each method's doing what it says: a grid is run as it is
/// given, and a temporary has the length that was asked for. The hardware must not change.
pub unsafe trait Target {
    /// What [`temporary`](Self::temporary) gives.
    type Temporary<'a, T: Pod>: Input<T> + Output<T>
    where
        Self: 'a;

    /// Every class that [`hardware`](Self::hardware) may give. Variants for any other are not built.
    /// It is no part of the API.
    #[doc(hidden)]
    const CLASSES: &'static [Class];

    /// What runs the kernels.
    fn hardware(&self) -> Hardware;

    /// Runs or launches a kernel over a grid of units.
    ///
    /// # Errors
    /// As for [`Call::run`] or [`Call::launch`].
    fn run<K: Kernel>(&self, call: Call<'_, K>, grid: impl Into<Grid>) -> Result<(), Error>;

    /// Room for `len` elements, which start with any values.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] if there is none.
    fn temporary<T: Pod>(&self, len: usize) -> Result<Self::Temporary<'_, T>, Error>;

    /// Does the work once, with one of several variants, by the rules of the runtime's `Tuner`. A
    /// variant makes its temporaries before its first launch, so that another can take its place.
    ///
    /// # Errors
    /// The error of the variant that is used, or [`Error::Unfit`] if none fits.
    fn choose(
        &self,
        variants: &Variants,
        shape: &[usize],
        launch: impl FnMut(usize, &Self) -> Result<(), Error>,
    ) -> Result<(), Error>;
}

/// Hardware that wants kernels of the same form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Class {
    /// A processor with no SIMD that kernels use, such as a microcontroller.
    Scalar,
    /// A processor with SIMD and caches.
    Simd,
    /// A GPU.
    Gpu,
}

impl Class {
    /// That of the processor that this code is built for.
    pub const NATIVE: Self = cfg_select! {
        any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")) => Self::Simd,
        _ => Self::Scalar,
    };

    pub(crate) const fn is_among(self, classes: &[Self]) -> bool {
        match classes {
            [] => false,
            [first, rest @ ..] => *first as u8 == self as u8 || self.is_among(rest),
        }
    }
}

/// What the choice of a kernel depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Hardware {
    /// Its sort.
    pub class: Class,
    /// The widest instructions of a CPU. For a GPU it is [`Simd::Scalar`].
    pub simd: Simd,
    /// The threads of a CPU that share a launch. For a GPU it is 1.
    pub threads: usize,
    /// Whether kernels may use subgroup operations.
    pub has_subgroups: bool,
    /// Whether kernels may use `f64`.
    pub has_f64: bool,
    /// Whether kernels may use `i64` and `u64`.
    pub has_i64: bool,
    /// Whether it has cooperative matrices. Without them a `GroupMatrix` uses plain arithmetic.
    pub has_matrices: bool,
    /// The most bytes of group memory that a kernel may have. On a CPU it is `u64::MAX`.
    pub max_group_bytes: u64,
}

/// `is!(on: O, Gpu)`, or `is!(on: O, Scalar | Simd)`: whether the target is of such a class. As the
/// condition of an `if` or a guard, it leaves out the kernels behind it where `O` never is.
macro_rules! is {
    ($on:ident: $O:ty, $($class:ident)|+) => {
        const { $($crate::Class::$class.is_among(<$O as $crate::Target>::CLASSES))||+ }
            && matches!($crate::Target::hardware($on).class, $($crate::Class::$class)|+)
    };
}
pub(crate) use is;
