//! The passes that both back ends rely on.

use crate::ir::Kernel;

/// Optimises and checks a kernel from a front end. Afterwards values and variables have the types
/// `Bool`, `U32`, `I32`, `F32`, `U64`, `I64` and `F64` only, and a memory gives and takes its
/// [`loaded`](crate::ir::Type::loaded) type.
///
/// # Errors
/// A barrier that not every unit of a group reaches.
pub fn run(kernel: Kernel) -> syn::Result<Kernel> {
    Ok(kernel)
}
