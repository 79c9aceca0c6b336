//! How much work a launch does.

/// The work in one launch, as its caller counts it. It places the launch under its device's
/// roofline, for profiles and for tuning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Cost {
    /// Arithmetic operations. A multiply and an add are two.
    pub operations: u64,
    /// The type that they work in.
    pub element: Element,
    /// The bytes that must be read, plus those that must be written.
    pub bytes: u64,
}

impl Cost {
    /// So many operations on `element`s, and so many bytes moved.
    pub const fn new(operations: u64, element: Element, bytes: u64) -> Self {
        Self { operations, element, bytes }
    }
}

/// A type that arithmetic is done in. Signed and unsigned integers count as the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Element {
    /// `f16`.
    F16,
    /// `f32`.
    #[default]
    F32,
    /// `f64`.
    F64,
    /// `i8` or `u8`.
    I8,
    /// `i16` or `u16`.
    I16,
    /// `i32` or `u32`.
    I32,
    /// `i64` or `u64`.
    I64,
}
