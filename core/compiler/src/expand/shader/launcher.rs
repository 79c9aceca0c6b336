//! The function that the host calls for an entry point, and the type of the same name.

use super::mirror;
use super::names::ident;
use crate::front::wgsl::interface::{Binding, Element};
use naga::Module;
use proc_macro2::TokenStream;
use quote::quote;

pub fn launcher(module: &Module, entry: &str, bindings: &[Binding]) -> TokenStream {
    let name = ident(entry);
    let (mut inputs, mut slices, mut layouts) = (Vec::new(), Vec::new(), Vec::new());
    let (mut packs, mut scalars) = (Vec::new(), Vec::new());
    for binding in bindings {
        let (text, name) = (&binding.name, ident(&binding.name));
        let Some(slice) = binding.slice else {
            let ty = mirror::of(module, binding.ty);
            inputs.push(quote!(#name: impl ::core::borrow::Borrow<#ty>));
            packs.push(
                quote!(__words.argument(#text, ::core::borrow::Borrow::<#ty>::borrow(&#name));),
            );
            scalars.push(quote!(__k::Scalar::of::<#ty>(#text, false)));
            continue;
        };
        let element = match slice.element {
            Element::Whole => mirror::of(module, binding.ty),
            Element::Of(base) => mirror::element(module, base),
            Element::Word(word) => mirror::scalar(word),
        };
        let (access, bind, mutable) = match slice.writable {
            true => (quote!(__k::Output::<#element>), quote!(bind_mut), quote!(mut)),
            false => (quote!(__k::Input::<#element>), quote!(bind), quote!()),
        };
        inputs.push(quote!(#name: &'call #mutable (impl #access + ?::core::marker::Sized)));
        slices.push(quote!(#access::#bind(#name)));
        layouts.push(quote!(::core::alloc::Layout::new::<#element>()));
    }
    let summary =
        format!("The entry point `{entry}`. Give its bindings, then `run` or `launch` it.");
    let type_summary = format!("The compiled kernel that the function `{entry}` calls.");
    quote! {
        #[doc = #summary]
        #[inline]
        pub fn #name<'call>(#(#inputs),*) -> __k::Call<'call, self::#name> {
            const { __k::check_layout::<self::#name>(&[#(#layouts),*]) };
            let (__packed, __oversized) = __k::pack(|__words| { #(#packs)* });
            let __scalars = const { &[#(#scalars),*] };
            // SAFETY: each binding has its parameter's type and access, and is borrowed by the call.
            unsafe { __k::Call::new([#(#slices),*], __packed, __oversized, __scalars) }
        }

        #[doc = #type_summary]
        #[non_exhaustive]
        pub struct #name {}

        impl self::#name {
            /// The grid of so many workgroups along x, y and z, as in `dispatch_workgroups`.
            #[inline]
            pub fn grid(workgroups: [::core::primitive::u32; 3]) -> __Grid {
                __k::grid_of(workgroups, <Self as __k::Kernel>::DESCRIPTOR.group)
            }
        }
    }
}
