//! Compiles a module of test kernels a second time, as plain Rust, and compares the two.
//!
//! It shares no code with Kernlet's compiler: rustc alone decides what the right answer is.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Expr, FnArg, Item, ItemFn, ItemMod, Meta, Token, Type, parse_macro_input, parse_quote};

/// Goes above `#[kernlet::kernels]`, and adds a sibling module `twin`.
///
/// For each kernel `f(arguments)` there is `twin::f(target, grid, arguments)`, which takes a `&[T]`
/// of starting values for every slice. It runs the kernel on the target, runs the same source as
/// plain Rust one unit after another, and fails unless all the `&mut` slices end up the same.
///
/// So the kernels must not fault, race, be generic, or use barriers, group memory or subgroups.
/// Only a kernel's own body can ask for ids.
#[proc_macro_attribute]
pub fn twin(_: proc_macro::TokenStream, input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let original = TokenStream::from(input.clone());
    let module = parse_macro_input!(input as ItemMod);
    let mut items = module.content.expect("an inline module").1;
    for item in &mut items {
        if let Item::Fn(function) = item
            && let Some(group) = take_group(function)
        {
            *function = comparison(&module.ident, function, &group);
        }
    }
    let allowed = module.attrs.iter().filter(|attribute| attribute.path().is_ident("allow"));
    quote! {
        #original

        #(#allowed)*
        #[allow(unused_imports, clippy::too_many_arguments)]
        mod twin {
            use crate::harness::plain::Atomic;
            #(#items)*
        }
    }
    .into()
}

/// Removes `#[kernel(..)]` from a function that has it, and gives its group size.
fn take_group(function: &mut ItemFn) -> Option<Expr> {
    let at = function.attrs.iter().position(|attribute| attribute.path().is_ident("kernel"))?;
    let attribute = function.attrs.remove(at);
    let options = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
    let group = options.into_iter().flatten().find_map(|option| match option {
        Meta::NameValue(option) if option.path.is_ident("group") => Some(option.value),
        _ => None,
    });
    Some(group.expect("`#[kernel(group = ..)]`"))
}

/// One argument of a kernel, as each part of the comparison needs it.
#[derive(Default)]
struct Argument {
    parameter: TokenStream,
    /// What a failure says of it: part of a format string, and the value for that.
    label: String,
    shown: TokenStream,
    before: TokenStream,
    to_kernel: TokenStream,
    to_plain: TokenStream,
    after: TokenStream,
}

fn argument(input: &FnArg) -> Argument {
    let FnArg::Typed(input) = input else { panic!("a kernel has no `self`") };
    let syn::Pat::Ident(pattern) = &*input.pat else { panic!("a plain name for each argument") };
    let (name, ty) = (&pattern.ident, &input.ty);
    let Type::Reference(reference) = &**ty else {
        return Argument {
            parameter: quote!(#name: #ty),
            label: format!(", {name} = {{:?}}"),
            shown: quote!(#name),
            to_kernel: quote!(#name),
            to_plain: quote!(#name),
            ..Argument::default()
        };
    };
    let Type::Slice(slice) = &*reference.elem else { panic!("a reference to a slice") };
    let (element, data) = (&slice.elem, format_ident!("__{name}_data"));
    let (label, shown) = (format!(", {name}.len() = {{}}"), quote!(#name.len()));
    if reference.mutability.is_none() {
        return Argument {
            parameter: quote!(#name: #ty),
            label,
            shown,
            before: quote!(let #data = __target.upload(#name);),
            to_kernel: quote!(&#data),
            to_plain: quote!(#name),
            ..Argument::default()
        };
    }
    let atomic = element.to_token_stream().to_string().starts_with("Atomic");
    let value = match atomic {
        true => quote!(<#element as crate::harness::plain::Holds>::Value),
        false => quote!(#element),
    };
    Argument {
        parameter: quote!(#name: &[#value]),
        label,
        shown,
        before: quote! {
            let mut #data = __target.upload(#name);
            let mut #name = #name.to_vec();
        },
        to_kernel: quote!(&mut #data),
        to_plain: if atomic { quote!(Atomic::slice(&mut #name)) } else { quote!(&mut #name) },
        after: quote!(#data.holds(&#name).map_err(|failure| failure.within(stringify!(#name)))?;),
    }
}

/// The function that runs a kernel both ways.
fn comparison(module: &syn::Ident, kernel: &ItemFn, group: &Expr) -> ItemFn {
    let ItemFn { attrs, sig, block, .. } = kernel;
    let (name, inputs) = (&sig.ident, &sig.inputs);
    let arguments: Vec<_> = inputs.iter().map(argument).collect();
    let part = |pick: fn(&Argument) -> &TokenStream| arguments.iter().map(pick);
    let (parameters, before) = (part(|a| &a.parameter), part(|a| &a.before));
    let (to_kernel, to_plain) = (part(|a| &a.to_kernel), part(|a| &a.to_plain));
    let (after, shown) = (part(|a| &a.after), part(|a| &a.shown));
    let labels: String = arguments.iter().map(|argument| &*argument.label).collect();
    let context = format!("`{name}` over {{:?}}{labels}");
    parse_quote! {
        #(#attrs)*
        pub fn #name(
            __target: &crate::harness::Target,
            __grid: impl crate::harness::Extent,
            #(#parameters),*
        ) -> crate::harness::Outcome {
            #[allow(unused_variables)]
            fn plain(__unit: crate::harness::plain::Unit, #inputs) {
                let global_id = || __unit.global;
                let local_id = || __unit.local;
                let local_index = || __unit.local_index;
                let group_id = || __unit.group;
                let group_count = || __unit.group_count;
                let group_size = || __unit.group_size;
                #block
            }
            let __grid = __grid.axes();
            #(#before)*
            let mut compare = || -> crate::harness::Outcome {
                __target.run(super::#module::#name(#(#to_kernel),*), __grid)?;
                let __group = crate::harness::Extent::axes(#group);
                crate::harness::plain::each_unit(__grid, __group, &mut |__unit| {
                    plain(__unit, #(#to_plain),*)
                });
                #(#after)*
                Ok(())
            };
            compare().map_err(|failure| failure.within(format_args!(#context, __grid, #(#shown),*)))
        }
    }
}
