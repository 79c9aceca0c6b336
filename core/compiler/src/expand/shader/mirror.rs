//! The Rust types that have the layout of a shader's.
//!
//! Emitted code names `lang` as `__l` and the structs' module as `__t`. A shader may give
//! a struct any name, so every other path is written in full.

use super::names::ident;
use crate::front::wgsl::interface::{self, padded};
use crate::ir::Type;
use naga::{ArraySize, Handle, Module, StructMember, TypeInner};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

pub fn scalar(ty: Type) -> TokenStream {
    let name = format_ident!("{}", ty.name());
    if ty == Type::F16 { quote!(__l::f16) } else { quote!(::core::primitive::#name) }
}

/// The type of a field or a binding.
pub fn of(module: &Module, ty: Handle<naga::Type>) -> TokenStream {
    let naga::Type { name, inner } = &module.types[ty];
    let scalar = interface::scalar_of(inner).map(scalar);
    let name = match *inner {
        TypeInner::Vector { size, .. } => format_ident!("Vec{}", size as u32),
        TypeInner::Matrix { columns, rows, .. } => {
            format_ident!("Mat{}x{}", columns as u32, padded(rows))
        }
        TypeInner::Array { base, size: ArraySize::Constant(len), .. } => {
            let (element, len) = (element(module, base), len.get() as usize);
            return quote!([#element; #len]);
        }
        TypeInner::Struct { .. } => {
            let name = ident(name.as_deref().unwrap_or_default());
            return quote!(__t::#name);
        }
        _ => return quote!(#scalar),
    };
    quote!(__l::#name<#scalar>)
}

/// The type of an array's element, which fills the array's stride.
pub fn element(module: &Module, ty: Handle<naga::Type>) -> TokenStream {
    let inner = &module.types[ty].inner;
    let TypeInner::Vector { size, .. } = *inner else { return of(module, ty) };
    let (name, scalar) =
        (format_ident!("Vec{}", padded(size)), interface::scalar_of(inner).map(scalar));
    quote!(__l::#name<#scalar>)
}

/// A struct, or the header of one that ends in a run-time-sized array.
pub struct Mirror<'a> {
    module: &'a Module,
    ty: Handle<naga::Type>,
    fields: &'a [StructMember],
    tail: Option<&'a StructMember>,
    size: u32,
}

impl<'a> Mirror<'a> {
    /// There is none for what is not a struct, or is only a run-time-sized array.
    pub fn new(module: &'a Module, ty: Handle<naga::Type>) -> Option<Self> {
        let TypeInner::Struct { members, span } = &module.types[ty].inner else { return None };
        let tail = interface::tail(module, ty);
        let fields = &members[..members.len() - usize::from(tail.is_some())];
        let size = tail.map_or(*span, |tail| tail.offset);
        (!fields.is_empty()).then_some(Self { module, ty, fields, tail, size })
    }

    fn names(&self) -> Vec<Ident> {
        self.fields.iter().map(|it| ident(it.name.as_deref().unwrap_or_default())).collect()
    }

    fn types(&self) -> Vec<TokenStream> {
        self.fields.iter().map(|field| of(self.module, field.ty)).collect()
    }

    pub fn definition(&self) -> TokenStream {
        let written = self.module.types[self.ty].name.as_deref().unwrap_or_default();
        let (name, names) = (ident(written), self.names());
        let mut gaps = (0u32..).map(|n| format_ident!("_pad{n}")).filter(|it| !names.contains(it));
        let ends = self.fields.iter().skip(1).map(|next| next.offset).chain([self.size]);
        let fields = self.fields.iter().zip(ends).zip(&names).map(|((field, end), name)| {
            let ty = of(self.module, field.ty);
            let room = (end - field.offset - interface::size(self.module, field.ty)) as usize;
            let gap = (room > 0).then(|| gaps.next());
            let gap = gap.map(|gap| quote!(pub #gap: [::core::primitive::u8; #room],));
            quote!(pub #name: #ty, #gap)
        });
        // Rust would round the size up to the alignment, and put padding before the tail.
        let widest =
            self.fields.iter().map(|it| interface::widest_scalar(self.module, it.ty)).max();
        let alignment = Literal::u32_unsuffixed(1 << self.size.trailing_zeros());
        let packed = widest.filter(|widest| !self.size.is_multiple_of(*widest));
        let packed = packed.map(|_| quote!(packed(#alignment)));
        let summary = match self.tail {
            Some(_) => format!("The shader's `{written}`, up to its run-time-sized array."),
            None => format!("The shader's `{written}`, with the same layout."),
        };
        quote! {
            #[doc = #summary]
            #[repr(C, #packed)]
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct #name { #(#fields)* }
        }
    }

    pub fn implementations(&self) -> TokenStream {
        let (this, names, types) = (of(self.module, self.ty), self.names(), self.types());
        let size = self.size as usize;
        let uses = self.tail.map_or_else(|| self.as_argument(), |tail| self.as_header(tail));
        quote! {
            const _: () = ::core::assert!(::core::mem::size_of::<#this>() == #size);
            // SAFETY: the fields are numbers, and fill the struct.
            unsafe impl __k::Zeroable for #this {}
            unsafe impl __k::Pod for #this {}
            impl ::core::default::Default for #this {
                #[inline]
                fn default() -> Self { __k::Zeroable::zeroed() }
            }
            impl #this {
                /// The struct with these fields, and zeros between them.
                #[inline]
                pub fn new(#(#names: #types),*) -> Self {
                    Self { #(#names,)* ..__k::Zeroable::zeroed() }
                }
            }
            #uses
        }
    }

    /// What lets it be passed by value, and in place of a slice.
    fn as_argument(&self) -> TokenStream {
        let (this, names, types) = (of(self.module, self.ty), self.names(), self.types());
        let array = interface::only_array(self.module, self.ty);
        let item = array.map_or_else(|| this.clone(), |(base, ..)| element(self.module, base));
        quote! {
            impl __k::Argument for #this {
                const WORDS: usize = 0 #(+ <#types as __k::Argument>::WORDS)*;
                #[inline(always)]
                fn pack(&self, words: &mut __k::Packer<'_>) {
                    #(__k::Argument::pack(&self.#names, words);)*
                }
            }
            // SAFETY: the binding is of the struct's own bytes.
            unsafe impl __k::Input<#item> for #this {
                #[inline]
                fn bind(&self) -> __k::Binding { __k::bind_whole::<Self, #item>(self) }
            }
            unsafe impl __k::Output<#item> for #this {
                #[inline]
                fn bind_mut(&mut self) -> __k::Binding { __k::bind_whole_mut::<Self, #item>(self) }
            }
        }
    }

    fn as_header(&self, tail: &StructMember) -> TokenStream {
        let this = of(self.module, self.ty);
        let item = interface::only_array(self.module, tail.ty).map(|it| element(self.module, it.0));
        let word = scalar(interface::word(self.module, self.ty));
        let tailed = quote!(__k::Tailed::<Self, #item, #word>);
        quote! {
            impl #this {
                /// How many words hold this header and so many elements.
                pub const fn words(elements: usize) -> usize { #tailed::words(elements) }
                /// The header and the elements in these words. It panics if they are too few.
                #[track_caller]
                pub fn split(words: &[#word]) -> (&Self, &[#item]) { #tailed::split(words) }
                /// Like [`split`](Self::split), to change them.
                #[track_caller]
                pub fn split_mut(words: &mut [#word]) -> (&mut Self, &mut [#item]) {
                    #tailed::split_mut(words)
                }
            }
            __k::if_alloc! {
                impl #this {
                    /// The words of this header, and then of these elements.
                    pub fn with(self, elements: &[#item]) -> __k::Vec<#word> {
                        #tailed::join(self, elements)
                    }
                }
            }
        }
    }
}
