//! The part of the language that is written in the language.
//!
//! These files are not compiled by rustc: the front end reads each the first time that a kernel
//! needs it, and inlines its functions as it does the user's. They may do what Rust would not let
//! them, since a function is checked only for concrete types: `impl<T: Integer> T`, or `x as T`.
//! A body of `builtin!(family)` is lowered by the front end itself, and a `for` with a small
//! constant count is unrolled. [`generated`] is the exception: it is Rust that writes more of them.

pub mod generated;

/// One namespace of the prelude.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// The functions of `kernlet::lang`, and the methods of `Atomic`.
    Lang,
    /// Those of them that have `group_` in their names.
    Group,
    /// `GroupMatrix`.
    Matrix,
    /// What `core::` paths lead to.
    Core,
    /// What Rust has in scope everywhere.
    Implicit,
    Number,
    Integer,
    Float,
    Vector,
    /// `Mat2x2` to `Mat4x4`.
    Mat,
    /// Arrays, slices, ranges and iterators.
    Slice,
    /// WGSL's built-in functions.
    #[cfg(feature = "wgsl")]
    Shader,
    /// The math functions of `f32`.
    Single,
    /// The math functions of `f64`.
    Double,
}

const MATH: &str = concat!(
    include_str!("math/basic.rs"),
    include_str!("math/exp.rs"),
    include_str!("math/log.rs"),
    include_str!("math/trig.rs"),
);

impl Part {
    pub fn is_math(self) -> bool {
        matches!(self, Self::Single | Self::Double)
    }

    /// Its source, without the comments.
    pub fn text(self) -> String {
        let files: &[&str] = match self {
            Self::Lang => &[include_str!("lang.rs")],
            Self::Group => &[include_str!("group.rs")],
            Self::Matrix => &[include_str!("matrix.rs")],
            Self::Core => &[include_str!("core.rs")],
            Self::Implicit => &[include_str!("implicit.rs")],
            Self::Number => &[include_str!("number.rs")],
            Self::Integer => &[include_str!("integer.rs")],
            Self::Float => &[include_str!("float.rs")],
            Self::Vector => &[include_str!("vector.rs")],
            Self::Mat => &[include_str!("mat.rs")],
            Self::Slice => &[include_str!("slice.rs")],
            #[cfg(feature = "wgsl")]
            Self::Shader => &[include_str!("shader.rs")],
            Self::Single => &[include_str!("math/single.rs"), MATH],
            Self::Double => &[include_str!("math/double.rs"), MATH],
        };
        let lines = files.iter().flat_map(|file| file.lines());
        lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
    }
}
