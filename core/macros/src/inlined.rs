//! The `inlined` attribute.

use quote::ToTokens;
use syn::{Attribute, ImplItem, Item, TraitItem, parse_quote};

pub fn expand(mut item: Item) -> proc_macro2::TokenStream {
    let mark = |attrs: &mut Vec<Attribute>| {
        attrs.push(parse_quote!(#[cfg_attr(debug_assertions, inline)]));
        attrs.push(parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))]));
    };
    match &mut item {
        Item::Fn(function) => mark(&mut function.attrs),
        Item::Impl(block) => block.items.iter_mut().for_each(|item| {
            if let ImplItem::Fn(function) = item {
                mark(&mut function.attrs);
            }
        }),
        Item::Trait(block) => block.items.iter_mut().for_each(|item| match item {
            TraitItem::Fn(function) if function.default.is_some() => mark(&mut function.attrs),
            _ => {}
        }),
        _ => {}
    }
    item.into_token_stream()
}
