//! `println!` and its like. The kernel hands its values to the host's own macro of that name.

use super::{Checker, bare};
use crate::front::error::{Result, mistake};
use crate::front::tree::{Expr, Kind, Print};
use crate::front::types::Ty;
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use syn::Token;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;

impl Checker<'_> {
    pub(super) fn print(&mut self, call: &syn::Macro, span: Span) -> Result<Expr> {
        let Ok(args) = call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated)
        else {
            return mistake(span, "write a format string, and then its arguments");
        };
        let mut args = args.into_iter();
        let format = args.next();
        let mut args: Vec<(Option<Ident>, syn::Expr)> = args.map(named).collect();
        if let Some(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })) =
            format.as_ref().map(bare)
        {
            for name in captures(&text.value(), text.span()) {
                let mut known = args.iter().filter_map(|(known, _)| known.as_ref());
                if known.all(|it| it.unraw() != name.unraw()) {
                    args.push((Some(name.clone()), syn::parse_quote!(#name)));
                }
            }
        }
        let mut arguments = Vec::from_iter(format.map(|it| (it.to_token_stream(), None)));
        for (name, value) in args {
            let name = name.map_or(quote!(), |name| quote!(#name =));
            arguments.push(match bare(&value) {
                syn::Expr::Lit(_) => (quote!(#name #value), None),
                _ => (name, Some(self.infer(&value)?.borrow(false))),
            });
        }
        let print = Print { path: call.path.to_token_stream(), arguments };
        Ok(Expr::new(Kind::Print(print), Ty::unit(), span))
    }
}

/// Splits `name = value`.
fn named(argument: syn::Expr) -> (Option<Ident>, syn::Expr) {
    if let syn::Expr::Assign(pair) = &argument
        && let syn::Expr::Path(left) = &*pair.left
        && let Some(name) = left.path.get_ident()
    {
        return (Some(name.clone()), (*pair.right).clone());
    }
    (None, argument)
}

/// The variables that a format string names, as in `{sum:width$}`.
fn captures(format: &str, span: Span) -> Vec<Ident> {
    let is_of_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut names, mut rest) = (Vec::new(), format);
    while let Some((_, after)) = rest.split_once('{') {
        if let Some(after) = after.strip_prefix('{') {
            rest = after;
            continue;
        }
        let Some((hole, after)) = after.split_once('}') else { break };
        let (name, style) = hole.split_once(':').unwrap_or((hole, ""));
        names.push(name.trim());
        let counts =
            style.rsplit('$').skip(1).filter_map(|it| it.rsplit(|c| !is_of_name(c)).next());
        // A width may follow the flag `0`.
        names.extend(counts.map(|it| it.trim_start_matches('0')));
        rest = after;
    }
    let is_name = |name: &&str| {
        name.starts_with(|it: char| !it.is_numeric())
            && name.chars().all(is_of_name)
            && Ident::parse_any.parse_str(name).is_ok()
    };
    // A format string writes `r#type` as `type`.
    let variable = |name: &str| match name {
        "_" | "crate" | "super" => None,
        "self" | "Self" => Some(Ident::new(name, span)),
        _ if syn::parse_str::<Ident>(name).is_ok() => Some(Ident::new(name, span)),
        _ => Some(Ident::new_raw(name, span)),
    };
    names.into_iter().filter(is_name).filter_map(variable).collect()
}
