//! The procedural macros. Use them through `kernlet`.

use proc_macro::TokenStream;

mod inlined;

/// Inlines every function in the item: always in an optimised build, and at the compiler's
/// choice in a debug build, where inlining all of a kernel's lanes would overflow the stack.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn inlined(_: TokenStream, item: TokenStream) -> TokenStream {
    inlined::expand(syn::parse_macro_input!(item)).into()
}
