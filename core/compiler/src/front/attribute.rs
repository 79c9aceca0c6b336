//! The `#[kernel]` attribute.

use super::items::{generics, name_of};
use crate::back::{Emission, Side};
use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{Attribute, GenericArgument, Token, bracketed};

/// The most instances that one kernel may have.
const MAX_INSTANCES: usize = 256;

/// What the attribute says.
pub struct Options {
    pub group: Option<syn::Expr>,
    pub strict: bool,
    pub streaming: bool,
    /// Whether its arguments are hidden from a recording.
    pub sealed: bool,
    pub emission: Emission,
    /// The generic arguments of each instance. A kernel with no parameters has one.
    pub instances: Vec<Vec<GenericArgument>>,
}

pub fn is_kernel(attr: &Attribute) -> bool {
    attr.path().segments.last().is_some_and(|segment| segment.ident == "kernel")
}

impl Options {
    pub fn of(function: &syn::ItemFn) -> syn::Result<Self> {
        let names: Vec<_> =
            generics(&function.sig.generics).iter().map(|it| it.name.clone()).collect();
        let mut options = Self {
            group: None,
            strict: false,
            streaming: false,
            sealed: false,
            emission: Emission::default(),
            instances: Vec::new(),
        };
        let attrs = function.attrs.iter().filter(|attr| is_kernel(attr));
        for attr in attrs.filter(|attr| !matches!(attr.meta, syn::Meta::Path(_))) {
            attr.parse_nested_meta(|meta| {
                if meta.path.is_ident("group") && options.group.is_none() {
                    options.group = Some(meta.value()?.parse()?);
                } else if meta.path.is_ident("strict") {
                    options.strict = true;
                } else if meta.path.is_ident("streaming") {
                    options.streaming = true;
                } else if meta.path.is_ident("sealed") {
                    options.sealed = true;
                } else if meta.path.is_ident("lazy") {
                    options.emission.is_lazy = true;
                } else if meta.path.is_ident("only") && options.emission.only.is_none() {
                    options.emission.only = Some(side(&meta.value()?.parse()?)?);
                } else if meta.path.is_ident("instances") {
                    options.instances.extend(product(&meta, &names)?);
                } else {
                    return Err(meta.error(
                        "expected one `group = ..`, `strict`, `streaming`, `instances(..)`, \
                         `lazy`, `sealed` or `only = ..`",
                    ));
                }
                Ok(())
            })?;
        }
        if names.is_empty() {
            options.instances = vec![Vec::new()];
        } else if options.instances.is_empty() {
            return Err(unlisted(function.sig.generics.params.span(), &names[0]));
        }
        Ok(options)
    }
}

fn side(name: &syn::Ident) -> syn::Result<Side> {
    match name_of(name).as_str() {
        "cpu" => Ok(Side::Cpu),
        "gpu" => Ok(Side::Gpu),
        _ => Err(syn::Error::new(name.span(), "expected `cpu` or `gpu`")),
    }
}

fn unlisted(span: Span, name: &str) -> syn::Error {
    let message = format!(
        "a generic kernel is compiled for the instances that it lists: \
         write `#[kernel(instances({name} = [..]))]`"
    );
    syn::Error::new(span, message)
}

/// Every combination of the choices in one `instances(..)`.
fn product(meta: &ParseNestedMeta, names: &[String]) -> syn::Result<Vec<Vec<GenericArgument>>> {
    let mut choices = vec![Vec::new(); names.len()];
    meta.parse_nested_meta(|meta| {
        let name = meta.path.get_ident().map(name_of);
        let Some(nth) = names.iter().position(|known| Some(known) == name.as_ref()) else {
            return Err(meta.error("the kernel has no generic parameter of this name"));
        };
        let input = meta.value()?;
        if input.peek(syn::token::Bracket) {
            let list;
            bracketed!(list in input);
            choices[nth].extend(list.parse_terminated(GenericArgument::parse, Token![,])?);
        } else {
            choices[nth].push(input.parse()?);
        }
        Ok(())
    })?;
    let mut instances = vec![Vec::new()];
    for (name, choices) in names.iter().zip(choices) {
        if choices.is_empty() {
            return Err(unlisted(meta.path.span(), name));
        }
        if instances.len() * choices.len() > MAX_INSTANCES {
            let message = format!("this lists over {MAX_INSTANCES} instances: list fewer");
            return Err(syn::Error::new(meta.path.span(), message));
        }
        let extend = |before: &Vec<GenericArgument>| {
            let longer = |choice: &GenericArgument| [&before[..], &[choice.clone()][..]].concat();
            choices.iter().map(longer).collect::<Vec<_>>()
        };
        instances = instances.iter().flat_map(extend).collect();
    }
    Ok(instances)
}
