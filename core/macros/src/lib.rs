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

/// Compiles the `#[kernel]` functions of a module, for every device.
///
/// Each becomes a function that takes buffers or slices and gives a `Call` to run or launch. The
/// module's other items stay as they are written, and the kernels of this module and of others
/// may use them. `docs/language.md` is the reference.
#[proc_macro_attribute]
pub fn kernels(attribute: TokenStream, item: TokenStream) -> TokenStream {
    kernlet_compiler::expand::kernels(attribute.into(), item.into()).into()
}

/// Marks a kernel, in a module that is marked [`#[kernels]`](macro@kernels).
///
/// It takes `group = 64` or `group = [16, 16]`, `strict`, and `instances(T = [f32, i32])`.
#[proc_macro_attribute]
pub fn kernel(_: TokenStream, item: TokenStream) -> TokenStream {
    let message = "a kernel is a function directly inside a module marked `#[kernlet::kernels]`";
    let error = syn::Error::new(proc_macro2::Span::call_site(), message).into_compile_error();
    [error.into(), item].into_iter().collect()
}

/// Goes on expanding a kernel module, with the tokens of a module that it imports.
#[doc(hidden)]
#[proc_macro]
pub fn resume(state: TokenStream) -> TokenStream {
    kernlet_compiler::expand::resume(state.into()).into()
}
