//! A kernel as WGSL.

/// A kernel's WGSL, and what a GPU driver must know to run it.
#[derive(Debug)]
pub struct Shader {}

/// Keeps a shader or drops it, as the `wgsl` feature says.
#[cfg(feature = "wgsl")]
#[doc(hidden)]
#[macro_export]
macro_rules! if_wgsl {
    ($($shader:tt)*) => { ::core::option::Option::Some(&$($shader)*) };
}

/// Keeps a shader or drops it, as the `wgsl` feature says.
#[cfg(not(feature = "wgsl"))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_wgsl {
    ($($shader:tt)*) => {
        ::core::option::Option::None
    };
}
