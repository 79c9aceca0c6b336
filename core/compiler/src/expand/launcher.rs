//! The function that the host calls, and the type of the same name that holds the compiled kernel.

use super::Instances;
use crate::front::attribute::Options;
use crate::front::error::Error;
use crate::front::items::{conditions, name_of};
use crate::front::{Argument, argument};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{GenericParam, ItemFn};

pub struct Launcher<'a> {
    function: &'a ItemFn,
    /// The path of `kernlet::__private`.
    private: TokenStream,
    arguments: Vec<Argument<'a>>,
    /// The generic parameters without their bounds, and their names.
    params: Vec<TokenStream>,
    names: Vec<&'a Ident>,
    /// The kernel's `#[cfg]`s, which go on every item.
    conditions: TokenStream,
}

impl<'a> Launcher<'a> {
    pub fn new(function: &'a ItemFn, krate: &TokenStream) -> Self {
        let inputs = function.sig.inputs.iter().enumerate();
        let arguments = inputs.filter_map(|(nth, input)| match input {
            syn::FnArg::Typed(typed) => Some(argument(nth, &typed.pat, &typed.ty)),
            syn::FnArg::Receiver(_) => None,
        });
        let generics = function.sig.generics.params.iter().filter_map(|param| match param {
            GenericParam::Lifetime(_) => None,
            GenericParam::Type(syn::TypeParam { ident, .. }) => Some((quote!(#ident), ident)),
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                Some((quote!(const #ident: #ty), ident))
            }
        });
        let (params, names) = generics.unzip();
        let conditions = conditions(&function.attrs);
        let (private, conditions) = (quote!(#krate::__private), quote!(#(#conditions)*));
        Self { function, private, arguments: arguments.collect(), params, names, conditions }
    }

    fn slices(&self) -> impl Iterator<Item = (&Ident, &syn::Type, bool)> {
        self.arguments
            .iter()
            .filter_map(|it| it.slice.map(|(element, writes)| (&it.name, element, writes)))
    }

    /// The items for a kernel, given the associated items of each of its instances.
    pub fn compiled(&self, instances: Instances<TokenStream>) -> TokenStream {
        let (name, names, private) = (&self.function.sig.ident, &self.names, &self.private);
        let marker = quote!(#name<#(#names),*>);
        let elements = self.slices().map(|(_, element, _)| element);
        let bindings = self.slices().map(|(name, element, writes)| match writes {
            true => quote!(#private::Output::<#element>::bind_mut(#name)),
            false => quote!(#private::Input::<#element>::bind(#name)),
        });
        let plain = self.arguments.iter().filter(|it| it.slice.is_none());
        let is_unsafe = self.function.sig.unsafety.is_some();
        let is_sealed = Options::of(self.function).is_ok_and(|options| options.sealed);
        let scalars = plain.clone().filter(|_| !is_sealed).map(|Argument { name, ty, .. }| {
            let (text, ty) = (name_of(name), without_reference(ty));
            quote!(#private::Scalar::of::<#ty>(#text, #is_unsafe))
        });
        let packs = plain.map(|Argument { name, .. }| {
            let text = name_of(name);
            quote!(__words.argument(#text, &#name);)
        });
        let body = quote! {
            const { #private::check_layout::<#marker>(&[#(::core::alloc::Layout::new::<#elements>()),*]) };
            let (__packed, __oversized) = #private::pack(|__words| { #(#packs)* });
            let __scalars = const { &[#(#scalars),*] };
            // SAFETY: each binding has its parameter's type and access, and is borrowed by the call.
            unsafe { #private::Call::new([#(#bindings),*], __packed, __oversized, __scalars) }
        };
        let instances = instances
            .iter()
            .map(|(args, items)| self.implement(quote!(), quote!(#(#args),*), items));
        self.assemble(&body, true, &instances.collect())
    }

    /// The items for a kernel that did not compile. Its callers see nothing wrong with them.
    pub fn refused(&self, error: Error) -> TokenStream {
        let (name, params, names) = (&self.function.sig.ident, &self.params, &self.names);
        let (private, buffers) = (&self.private, self.slices().count());
        let first = Options::of(self.function).ok().map(|mut options| options.instances.remove(0));
        let (descriptor, forced) = match (error, first) {
            // rustc should report the mistake in its own words. This is evaluated only when code
            // is generated, so it is heard only if rustc has found nothing wrong.
            (Error::Mistake(span, message), Some(args)) => (
                quote_spanned!(span=> ::core::panic!("{}", #message)),
                quote!(#[used] static FORCED: fn() -> &'static __k::Descriptor = __k::descriptor::<#name<#(#args),*>>;),
            ),
            (error, _) => (syn::Error::from(error).into_compile_error(), quote!()),
        };
        let items = quote! {
            type Bindings = [#private::Binding; #buffers];
            type Words = [u32; 0];
            type Scratch = ();
            const DESCRIPTOR: &'static #private::Descriptor = { #descriptor };
        };
        let blanket = self.implement(quote!(#(#params),*), quote!(#(#names),*), &items);
        self.assemble(&quote!(loop {}), false, &quote!(#blanket #forced))
    }

    fn implement(
        &self,
        params: TokenStream,
        args: TokenStream,
        items: &TokenStream,
    ) -> TokenStream {
        let (name, buffers) = (&self.function.sig.ident, self.slices().count());
        quote! {
            unsafe impl<#params> __k::Kernel for #name<#args> { #items }
            impl<#params> __k::Listed<#buffers> for #name<#args> {}
        }
    }

    fn assemble(
        &self,
        body: &TokenStream,
        is_typed: bool,
        implementations: &TokenStream,
    ) -> TokenStream {
        let Self { function, private, params, names, conditions, .. } = self;
        let (vis, sig) = (&function.vis, &function.sig);
        let (name, unsafety, buffers) = (&sig.ident, &sig.unsafety, self.slices().count());
        let is_kept = |attr: &&syn::Attribute| {
            ["doc", "deprecated"].iter().any(|it| attr.path().is_ident(it))
        };
        let docs: Vec<_> = function.attrs.iter().filter(is_kept).collect();
        let summary = format!("The compiled kernel that the function `{}` calls.", name_of(name));
        let fallback = docs
            .is_empty()
            .then(|| quote!(#[doc = "A kernel. Give its arguments, then `run` or `launch` it."]));
        let call = syn::Lifetime::new("'call", Span::call_site());
        let inputs = self.arguments.iter().map(|Argument { name, ty, slice, .. }| {
            let element = slice.map(|(element, _)| element);
            match slice {
                None => quote!(#name: #ty),
                // The element may be the very thing that was refused.
                Some(_) if !is_typed && names.is_empty() => quote!(#name: &#call (impl ?::core::marker::Sized)),
                Some((_, true)) => quote!(#name: &#call mut (impl #private::Output<#element> + ?::core::marker::Sized)),
                Some((_, false)) => quote!(#name: &#call (impl #private::Input<#element> + ?::core::marker::Sized)),
            }
        });
        let generics = &sig.generics.params;
        let bounds = sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let types = sig.generics.type_params().map(|param| &param.ident);
        let listed =
            (!names.is_empty()).then(|| quote!(#name<#(#names),*>: #private::Listed<#buffers>,));
        let packable =
            self.arguments.iter().filter(|it| is_typed && !names.is_empty() && it.slice.is_none());
        let packable = packable.map(|it| without_reference(it.ty));
        // Lints pass over an item whose name comes from a macro.
        let mut quiet = name.clone();
        quiet.set_span(name.span().resolved_at(Span::call_site()));
        quote! {
            #conditions #(#docs)* #fallback
            #[inline]
            #[allow(dead_code, unused_variables, non_snake_case, clippy::all, clippy::pedantic)]
            #vis #unsafety fn #name<#call, #generics>(#(#inputs),*) -> #private::Call<#call, #name<#(#names),*>>
            where
                #listed #(#bounds,)* #(#packable: #private::Argument,)*
            {
                #body
            }

            #conditions
            #[doc = #summary]
            #[allow(dead_code, non_camel_case_types)]
            #vis struct #quiet<#(#params),*> {
                types: ::core::marker::PhantomData<fn() -> (#(#types,)*)>,
            }

            #conditions
            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            const _: () = {
                use #private as __k;
                #implementations
            };
        }
    }
}

fn without_reference(ty: &syn::Type) -> &syn::Type {
    match ty {
        syn::Type::Reference(reference) => &reference.elem,
        ty => ty,
    }
}
