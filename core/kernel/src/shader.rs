//! A kernel as WGSL.

/// Whether kernels keep their WGSL in this build, which any GPU driver needs.
pub const IS_KEPT: bool = cfg!(feature = "shaders");

/// A kernel's WGSL, and what a GPU driver must know to run it. `docs/gpu.md` gives the layout.
///
/// Only the macros make one. It will gain fields, so a struct expression for it, or a pattern
/// without `..`, is no part of the API.
#[derive(Debug)]
pub struct Shader {
    /// The module. Its entry point is `main`.
    pub source: &'static str,
    /// The module for a device with `atomic<f32>`, if that makes a difference. Adding by
    /// compare-exchange is very slow when many units add to one element.
    pub with_float_atomics: Option<&'static str>,
    /// Invocations in a workgroup, all along x.
    pub invocations: u32,
    /// Units that a workgroup runs, along x, y and z. Where units do not cooperate, this need not
    /// be the kernel's group.
    pub tile: [u32; 3],
    /// Bytes of workgroup memory.
    pub group_bytes: u64,
    /// Bit `n` is set if the module declares slice argument `n`.
    pub buffers: u32,
    /// Whether the module declares the fault buffer.
    pub faults: bool,
    /// What to bind at [`Shader::TABLES`]; empty if the module declares nothing there.
    pub tables: &'static [u8],
    /// Whether it uses `f64`.
    pub float64: bool,
    /// Whether it uses `u64` or `i64`. WGSL has no other way to reach the bits of an `f64`.
    pub int64: bool,
    /// Whether it uses subgroups.
    pub subgroups: bool,
    /// What to use in its place on a device that has cooperative matrices, if the kernel multiplies
    /// matrices. Its invocations must be a multiple of the device's largest subgroup.
    pub with_matrices: Option<&'static Shader>,
}

impl Shader {
    /// The binding of the fault buffer.
    pub const FAULTS: u32 = 0;
    /// The binding left free for the arguments, on a device where they cannot be immediates.
    pub const ARGUMENTS: u32 = 1;
    /// The binding of the constant tables.
    pub const TABLES: u32 = 2;
    /// The binding of the first slice argument. The others follow it.
    pub const FIRST_BUFFER: u32 = 3;
    /// How many words of the arguments come before the lengths of the slices.
    pub const HEADER_WORDS: usize = 8;
    /// A bound buffer is large enough if it is padded to a multiple of this many bytes, and not zero.
    pub const PADDING: u64 = 16;
    /// The statement that says which tile a workgroup runs. A driver may put its own in its place.
    pub const FIND_TILE: &str =
        "let tile = vec3(args.first_x, args.first_y, args.first_z) + workgroup;";
    /// The line of [`with_matrices`](Self::with_matrices) that gives the side of the device's
    /// tiles, which is 16 or 8, and its largest subgroup. A driver puts its own in its place.
    pub const MATRICES: &str = "const SIDE = 16u; const LANES = 32u; \
        alias Left = coop_mat16x16<f16, A>; alias Right = coop_mat16x16<f16, B>; \
        alias Sums = coop_mat16x16<f32, C>;";
}

/// Keeps a shader or drops it, as the `shaders` feature says.
#[cfg(feature = "shaders")]
#[doc(hidden)]
#[macro_export]
macro_rules! if_wgsl {
    ($($shader:tt)*) => { ::core::option::Option::Some($($shader)*) };
}

/// Keeps a shader or drops it, as the `shaders` feature says.
#[cfg(not(feature = "shaders"))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_wgsl {
    ($($shader:tt)*) => {
        ::core::option::Option::None
    };
}
