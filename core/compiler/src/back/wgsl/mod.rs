//! The WGSL back end.

use crate::ir::Kernel;
use proc_macro2::TokenStream;
use quote::quote;

/// A constant expression of type `__k::Shader` for a kernel that has been through the passes.
pub fn emit(_kernel: &Kernel) -> TokenStream {
    quote!(__k::Shader {})
}
