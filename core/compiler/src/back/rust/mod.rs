//! The native back end: Rust that runs neighbouring units on SIMD lanes.

use crate::ir::Kernel;

/// A kernel as Rust source.
#[derive(Debug)]
pub struct Native {
    /// Items that define `Native`, the kernel's body.
    pub code: String,
    /// A constant expression for the bytes of scratch memory that it needs.
    pub scratch: String,
}

/// Writes the native code of a kernel that has been through the passes.
pub fn emit(_kernel: &Kernel) -> Native {
    Native { code: "struct Native;".into(), scratch: "0".into() }
}
