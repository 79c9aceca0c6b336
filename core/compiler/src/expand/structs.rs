//! What makes the user's structs usable as arguments and as the elements of buffers.
//!
//! Every struct gets these implementations, under bounds that rustc settles. A bound with `for<'_>`
//! may be false, and then the implementation just does not apply.

use crate::front::items::{conditions, is_homogeneous, lists, within};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Item, ItemMod, ItemStruct};

pub fn implementations(module: &ItemMod, krate: &TokenStream) -> TokenStream {
    let implement = |item: &ItemStruct| {
        let has = |name: &str| {
            lists(&item.attrs, "derive", name)
                || within(module).any(|it| implements(it, name, item))
        };
        let conditions = conditions(&item.attrs);
        let repr = |word| lists(&item.attrs, "repr", word);
        let is_plain = (repr("C") || repr("transparent"))
            && (item.generics.params.is_empty() || is_homogeneous(item));
        let pod = (is_plain && !has("Pod")).then(|| pod(item, krate, has("Zeroable")));
        let argument = (!repr("packed")).then(|| argument(item, krate));
        quote!(#(#conditions)* const _: () = { #argument #pod };)
    };
    let is_fixed = |item: &ItemStruct| {
        let is_conditional = item.fields.iter().any(|it| conditions(&it.attrs).next().is_some());
        item.generics.lifetimes().next().is_none() && !is_conditional
    };
    let structs = within(module).filter_map(|item| match item {
        Item::Struct(item) if is_fixed(item) => Some(item),
        _ => None,
    });
    structs.map(implement).collect()
}

fn implements(item: &Item, name: &str, target: &ItemStruct) -> bool {
    let Item::Impl(syn::ItemImpl { trait_: Some((_, path, _)), self_ty, .. }) = item else {
        return false;
    };
    path.segments.last().is_some_and(|last| last.ident == name)
        && matches!(&**self_ty, syn::Type::Path(ty) if ty.path.is_ident(&target.ident))
}

fn argument(item: &ItemStruct, krate: &TokenStream) -> TokenStream {
    let (name, (params, args, clause)) = (&item.ident, item.generics.split_for_impl());
    let members = item.fields.members();
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let bounds = clause.iter().flat_map(|clause| &clause.predicates);
    quote! {
        impl #params #krate::__private::Argument for #name #args
        where
            #(#bounds,)* #(for<'__a> #types: #krate::__private::Argument,)*
        {
            const WORDS: usize = 0 #(+ <#types as #krate::__private::Argument>::WORDS)*;
            #[inline(always)]
            fn pack(&self, __words: &mut #krate::__private::Packer<'_>) {
                #(#krate::__private::Argument::pack(&self.#members, __words);)*
            }
        }
    }
}

fn pod(item: &ItemStruct, krate: &TokenStream, is_zeroable: bool) -> TokenStream {
    let (name, (params, args, clause)) = (&item.ident, item.generics.split_for_impl());
    let (private, size_of) = (quote!(#krate::__private), quote!(::core::mem::size_of));
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let unpadded = item.generics.params.is_empty().then(|| {
        quote!(for<'__a> [(); #size_of::<#name>() #(- #size_of::<#types>())*]: #private::NoPadding)
    });
    let bounds = clause.iter().flat_map(|clause| &clause.predicates);
    let rest = quote! {
        for #name #args
        where
            #(#bounds,)* for<'__a> Self: ::core::marker::Copy + 'static,
            #(for<'__a> #types: #private::Pod,)* #unpadded
        {}
    };
    let zeroable = (!is_zeroable).then(|| quote!(unsafe impl #params #private::Zeroable #rest));
    quote!(#zeroable unsafe impl #params #private::Pod #rest)
}
