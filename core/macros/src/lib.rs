//! The procedural macros.
//!
//! **This crate is internal to Kernlet: depend on `kernlet` instead.** That exports `kernels` and
//! `kernel`, and has what they expand to. The other macros here are no part of the API.

use proc_macro::TokenStream;

mod inlined;

/// Inlines every function in the item: always in an optimised build, and at the compiler's
/// choice in a debug build, where inlining all of a kernel's lanes would overflow the stack.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn inlined(_: TokenStream, item: TokenStream) -> TokenStream {
    inlined::expand(syn::parse_macro_input!(item)).into()
}

/// Compiles the [`#[kernel]`](macro@kernel) functions of a module, for every device.
///
/// ```ignore
/// #[kernlet::kernels]
/// mod filters {
///     use kernlet::lang::*;
///
///     #[kernel(group = 64)]
///     pub fn scale(x: &[f32], gain: f32, y: &mut [f32]) {
///         let i = global_id().x;
///         if i < y.len() {
///             y[i] = x[i] * gain;
///         }
///     }
/// }
///
/// let mut y = [0.0; 3];
/// filters::scale(&[1.0, 2.0, 3.0], 2.0, &mut y).run(3).unwrap();
/// assert_eq!(y, [2.0, 4.0, 6.0]);
/// ```
///
/// It goes on a module with a body, and takes no arguments.
///
/// - Each kernel becomes a function that takes its arguments and gives a `Call`, to `run` on slices
///   or `launch` on a device. A type of the same name holds the compiled kernel.
/// - The other items stay as they are written, so host code can use them too. A struct can be an
///   argument, and with `#[repr(C)]`, `Copy` and no padding, the element of a slice.
/// - A kernel can use the items of any `#[kernels]` module, in any crate, and of no other place.
///   Import them with `use` lines that name that module.
///
/// Kernels are a subset of Rust, with no closures, enums or recursion, and mean what they would in a
/// release build. Their `usize` has 32 bits. Where Rust would panic, the launch fails with an error
/// that gives the line. `docs/language.md` is the reference.
#[proc_macro_attribute]
pub fn kernels(attribute: TokenStream, item: TokenStream) -> TokenStream {
    kernlet_compiler::expand::kernels(attribute.into(), item.into()).into()
}

/// Marks a kernel, in a module that is marked [`#[kernels]`](macro@kernels).
///
/// A kernel says what one unit does, and returns nothing. It takes `&[T]`, `&mut [T]`,
/// `&mut [Atomic<T>]` and plain values. The attribute takes any of these options:
///
/// | Option | Meaning |
/// |---|---|
/// | `group = 64`, `[16, 16]`, `[8, 8, 4]` | Units in a group: 1 to 1024 in all, and 64 by default. Sizes may use constants and const parameters. |
/// | `instances(T = [f32, i32], N = [4, 8])` | Compiles a generic kernel for every combination. Repeat it to list exact ones. |
/// | `strict` | Floats round exactly as written: nothing fuses, and `mul_add` always does. |
/// | `streaming` | Stores to a large slice may bypass the cache. It suits a kernel that writes each element once, in order. |
/// | `lazy` | Machine code is made in each crate that uses the kernel, and not in its own. |
/// | `sealed` | Hides its arguments from `Recording::set`. |
/// | `only = cpu`, `only = gpu` | Leaves out the other's code, which then refuses it with `Error::Unsupported`. |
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

/// Gives the vectors of `kernlet::lang` their swizzles.
#[doc(hidden)]
#[proc_macro]
pub fn swizzles(_: TokenStream) -> TokenStream {
    kernlet_compiler::swizzles().parse().expect("the swizzles lex")
}

/// What `include_wgsl!` calls, with the path of its crate and a semicolon in front.
#[cfg(feature = "wgsl")]
#[doc(hidden)]
#[proc_macro]
pub fn import_wgsl(request: TokenStream) -> TokenStream {
    kernlet_compiler::expand::shader::import(request.into()).into()
}
