//! What is written in a call of `include_wgsl!`.

use crate::front::items::name_of;
use crate::front::wgsl::{Key, Setting};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Expr, Lit, LitInt, LitStr, Token, UnOp};

const USAGE: &str =
    "expected `only(entry_point, ..)`, or an override: `NAME = value` or `id = value`";

pub struct Request {
    /// The path of the crate that has the macro.
    pub krate: TokenStream,
    pub path: LitStr,
    pub name: Option<Ident>,
    pub only: Option<Vec<Ident>>,
    pub settings: Vec<(Key, Setting, Span)>,
}

impl Parse for Request {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let krate = input.parse::<TokenTree>()?.into();
        input.parse::<Token![;]>()?;
        let path = input.parse().map_err(|error| {
            let message = "expected the shader's path as a string, from the crate's Cargo.toml";
            syn::Error::new(error.span(), message)
        })?;
        let name = input.parse::<Option<Token![as]>>()?.map(|_| input.parse()).transpose()?;
        let mut request = Self { krate, path, name, only: None, settings: Vec::new() };
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if !input.is_empty() {
                request.option(input)?;
            }
        }
        Ok(request)
    }
}

impl Request {
    fn option(&mut self, input: ParseStream) -> syn::Result<()> {
        let span = input.span();
        let key = match input.peek(LitInt) {
            true => Key::Id(input.parse::<LitInt>()?.base10_parse()?),
            false => Key::Name(name_of(&Ident::parse_any(input).map_err(|_| input.error(USAGE))?)),
        };
        if input.parse::<Option<Token![=]>>()?.is_some() {
            self.settings.push((key, setting(&input.parse()?)?, span));
        } else if matches!(key, Key::Name(name) if name == "only") {
            let names;
            syn::parenthesized!(names in input);
            self.only
                .get_or_insert_default()
                .extend(names.parse_terminated(Ident::parse_any, Token![,])?);
        } else {
            return Err(syn::Error::new(span, USAGE));
        }
        Ok(())
    }
}

fn setting(expr: &Expr) -> syn::Result<Setting> {
    let literal = match expr {
        Expr::Group(group) => return setting(&group.expr),
        Expr::Unary(negated) if matches!(negated.op, UnOp::Neg(_)) => match setting(&negated.expr)?
        {
            Setting::Int(value) => return Ok(Setting::Int(-value)),
            Setting::Float(value) => return Ok(Setting::Float(-value)),
            Setting::Bool(_) => None,
        },
        Expr::Lit(literal) => Some(&literal.lit),
        _ => None,
    };
    match literal {
        Some(Lit::Bool(truth)) => Ok(Setting::Bool(truth.value)),
        Some(Lit::Int(value)) => value.base10_parse().map(Setting::Int),
        Some(Lit::Float(value)) => value.base10_parse().map(Setting::Float),
        _ => Err(syn::Error::new(
            expr.span(),
            "an override takes a number, `true` or `false`, written out: the macro runs before \
             Rust's constants have values, and the module has each override as a constant",
        )),
    }
}
