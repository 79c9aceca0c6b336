//! What a kernel can name. A kernel module starts with `use kernlet::lang::*;`.
//!
//! Numbers, vectors and matrices work in host code too. What concerns units, such as [`global_id`]
//! and [`barrier`], is here for rustc to check kernels against, and panics if the host calls it.

mod atomic;
mod float;
#[cfg(feature = "glam")]
mod glam;
mod group;
mod group_matrix;
mod matrix;
mod number;
pub(crate) mod pack;
mod unit;
mod vector;
mod vector_math;

pub use atomic::Atomic;
pub use float::Float;
pub use group::*;
pub use group_matrix::GroupMatrix;
pub use half::f16;
pub use kernlet_macros::kernel;
pub use matrix::*;
pub use number::{Integer, Number};
pub use unit::*;
pub use vector::{Vec2, Vec3, Vec4, vec2, vec3, vec4};

/// Lets a kernel write `f32::consts::PI`.
pub mod f32 {
    pub use core::f32::consts;
}

/// Lets a kernel write `f64::consts::PI`.
pub mod f64 {
    pub use core::f64::consts;
}

/// Declares functions that the compiler replaces, and that host code must not call.
macro_rules! in_kernels {
    ($($(#[$doc:meta])* fn $name:ident $(<$T:ident: $bound:path>)? ($($params:tt)*) $(-> $output:ty)?;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        #[allow(unused_variables, clippy::extra_unused_type_parameters)]
        pub fn $name $(<$T: $bound>)? ($($params)*) $(-> $output)? {
            panic!(concat!("`", stringify!($name), "` can be called only in a kernel"))
        }
    )*};
}
use in_kernels;
