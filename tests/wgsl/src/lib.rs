//! Shaders that are imported with `include_wgsl!`, beside the same shaders under wgpu.
//!
//! Host code is written once, for a [`Target`]. On one of Kernlet's devices, [`dispatch!`] launches
//! the imported kernel. On wgpu it runs the shader's own text, with the same bytes.

pub mod data;
#[cfg(feature = "wgpu")]
pub mod raw;
mod results;
#[path = "../../../std-shim/tests/support/skip.rs"]
mod skip;
mod target;

pub use results::{Results, exactly, within};
pub use target::{Argument, Buffer, Passed, Target, Work};

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../../../docs/porting.md")]
struct Porting;

/// A shader as wgpu takes it.
#[derive(Debug)]
pub struct Shader {
    /// Its text.
    pub source: &'static str,
    /// The overrides that are set, by name or by number.
    pub overrides: Vec<(&'static str, f64)>,
}

/// Imports a shader, and makes a function of the module's name that gives it as a [`Shader`].
#[macro_export]
macro_rules! import {
    ($path:tt as $name:ident $(, $key:tt = $value:tt)*) => {
        kernlet::include_wgsl!($path as $name $(, $key = $value)*);

        fn $name() -> $crate::Shader {
            let source = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path));
            let overrides = vec![$((stringify!($key), f64::from($value))),*];
            $crate::Shader { source, overrides }
        }
    };
}

/// Runs so many groups of an [imported](import) entry point. Each argument is an [`Argument`].
#[macro_export]
macro_rules! dispatch {
    ($on:expr, $shader:ident::$entry:ident($($argument:expr),* $(,)?), $groups:expr) => {{
        let groups: [usize; 3] = $groups;
        if let Some(device) = $on.device() {
            let call = $shader::$entry($($crate::Argument::for_kernlet($argument)),*);
            call.launch(device, $shader::$entry::grid(groups.map(|n| n as _))).unwrap();
        } else {
            let arguments = [$($crate::Argument::for_wgpu($argument)),*];
            $on.dispatch_untouched(&$shader(), stringify!($entry), &arguments, groups);
        }
    }};
}
