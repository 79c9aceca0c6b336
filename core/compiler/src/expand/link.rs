//! Imports between kernel modules.
//!
//! Each module exports a `macro_rules!` that appends its tokens to a [`State`] and hands that back
//! to the compiler. A module that needs another ends its expansion with a call of that macro.
//!
//! What a module imports may be private to its crate, so it also exports a link to each module that
//! it names. A chain of links is a path from any importer to the macro of anything that it needs.

use crate::front::Program;
use crate::front::error::Import;
use crate::front::items::{self, Use, name_of};
use crate::front::resolve::{is_module_name, may_be_kernels, path_text};
use proc_macro2::{Ident, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};
use syn::parse::{Parse, ParseStream};
use syn::{Item, ItemMod, LitInt, LitStr, bracketed};

/// The module being compiled, and then each answer to a request.
pub struct State(Vec<Answer>);

struct Answer {
    /// The number of the module that asked, and the path that it has for this one.
    from: usize,
    path: String,
    /// The path to this module from the one being compiled. For that one, the path to Kernlet.
    route: TokenStream,
    identity: String,
    module: ItemMod,
}

impl Parse for State {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut answers = Vec::new();
        while !input.is_empty() {
            let route;
            let (from, path) = (input.parse::<LitInt>()?, input.parse::<LitStr>()?.value());
            bracketed!(route in input);
            let (from, route) = (from.base10_parse()?, route.parse()?);
            let (identity, module) = (input.parse::<LitStr>()?.value(), input.parse()?);
            answers.push(Answer { from, path, route, identity, module });
        }
        Ok(Self(answers))
    }
}

impl State {
    pub fn new(krate: TokenStream, identity: String, module: ItemMod) -> Self {
        Self(vec![Answer { from: 0, path: String::new(), route: krate, identity, module }])
    }

    pub fn krate(&self) -> &TokenStream {
        &self.0[0].route
    }

    pub fn root(&self) -> &ItemMod {
        &self.0[0].module
    }

    pub fn program(&self) -> Program {
        let mut program = Program::default();
        for Answer { from, path, identity, module, .. } in &self.0 {
            let number = program.add_module(identity.clone(), module.clone());
            program.link(*from, path.clone(), number);
        }
        program
    }

    /// The macro call that goes on with the tokens that `import` needs, if there is a way to them.
    pub fn request(&self, import: &Import) -> Option<TokenStream> {
        let Import { from, path, wanted } = import;
        let (krate, text) = (self.krate(), path_text(path));
        let is_first = |(nth, answer): &(usize, &Answer)| {
            self.0[..*nth].iter().all(|earlier| earlier.identity != answer.identity)
        };
        let (_, asker) = self.0.iter().enumerate().filter(is_first).nth(*from)?;
        let route = if *from == 0 {
            quote!(#(#path)::*)
        } else {
            let nth = links(&asker.module).iter().position(|link| path_text(&link.path) == text)?;
            let (route, links, link) =
                (&asker.route, macro_name(&asker.module.ident), link_name(nth));
            quote!(#route::#links::#link)
        };
        let mut name = macro_name(path.last()?);
        name.set_span(wanted.span());
        let answers = self.0.iter().map(|Answer { from, path, route, identity, module }| {
            quote!(#from #path [#route] #identity #module)
        });
        Some(
            quote!(#route::#name! { [#krate::__private::resume] #(#answers)* #from #text [#route] }),
        )
    }
}

/// rustc prints this name when a kernel uses something from a module that is not a kernel module.
fn macro_name(module: &Ident) -> Ident {
    format_ident!("__kernels_attribute_on_mod_{}", name_of(module))
}

fn link_name(nth: usize) -> Ident {
    format_ident!("__import_{nth}")
}

/// The identity of `module`, and the items that let others import from it.
pub fn export(module: &ItemMod) -> (String, TokenStream) {
    // A macro may write the same module twice, at the same place.
    static EXPORTS: AtomicU32 = AtomicU32::new(0);
    let variable = |name| std::env::var(name).unwrap_or_default();
    let (name, span) = (&module.ident, module.ident.span());
    let home = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME"].map(variable).join("/");
    let mut hasher = DefaultHasher::new();
    (&home, span.file(), name.to_string(), EXPORTS.fetch_add(1, Ordering::Relaxed))
        .hash(&mut hasher);
    let unique = format_ident!("__kernels_{:016x}", hasher.finish());
    let (identity, public) = (format!("{home} {unique}"), macro_name(name));

    let items = exported(module).map(|(_, tokens)| tokens);
    let link = |(nth, Link { path, conditions }): (usize, Link)| {
        let (link, theirs) = (link_name(nth), macro_name(&path[path.len() - 1]));
        let alias = quote!(#(#conditions)* #[allow(unused_imports)] use #(#path)::* as #link;);
        // A `use` needs its name in just one namespace. So with this constant it passes on the
        // macro and the links of a kernel module, and is no error for any other module.
        let link = quote! {
            #(#conditions)*
            pub mod #link {
                mod all {
                    pub use super::super::super::#link::*;
                    pub const #theirs: () = ();
                }
                pub use self::all::#theirs;
            }
        };
        (alias, link)
    };
    let (aliases, links): (TokenStream, TokenStream) =
        links(module).into_iter().enumerate().map(link).unzip();
    let tokens = quote! {
        #[doc(hidden)]
        #[macro_export]
        #[allow(non_local_definitions, clippy::crate_in_macro_def)]
        macro_rules! #unique {
            ([$($resume:tt)*] $($state:tt)*) => {
                $($resume)*! { $($state)* #identity mod #name { #(#items)* } }
            };
        }
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub)]
        pub use #unique as #public;
        #[doc(hidden)]
        #[allow(unused, unreachable_pub, nonstandard_style, clippy::all, clippy::pedantic)]
        pub mod #public { #links }
        #aliases
    };
    (identity, tokens)
}

/// The items that a kernel could use. A `$` would be taken for part of the macro that holds them.
fn exported(module: &ItemMod) -> impl Iterator<Item = (&Item, TokenStream)> {
    fn has_dollar(tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Group(group) => has_dollar(group.stream()),
            TokenTree::Punct(punct) => punct.as_char() == '$',
            _ => false,
        })
    }
    items::within(module)
        .map(|item| (item, item.to_token_stream()))
        .filter(|(_, it)| !has_dollar(it.clone()))
}

/// A path to something that is certainly a module, and perhaps a kernel module.
struct Link {
    path: Vec<Ident>,
    conditions: Vec<syn::Attribute>,
}

/// The modules that `module` names in its `use` lines, or by way of them, `super` or `crate`.
fn links(module: &ItemMod) -> Vec<Link> {
    let (mut imports, mut written, mut inner) = (Vec::new(), Vec::new(), Vec::new());
    for (item, tokens) in exported(module) {
        match item {
            Item::Use(item) => {
                let conditions: Vec<_> = items::conditions(&item.attrs).cloned().collect();
                imports.extend(items::uses(item).into_iter().map(|it| (it, conditions.clone())));
            }
            Item::Mod(item) => inner.push(item.ident.clone()),
            // A path under a `#[cfg]` may lead nowhere.
            _ if tokens.to_string().contains("[cfg(") => {}
            _ => prefixes(tokens, &mut written),
        }
    }
    let alias = |path: &[Ident]| {
        let names =
            |import: &Use| import.name == Some(name_of(&path[0])) && import.path[0] != path[0];
        imports.iter().find(|(import, _)| names(import))
    };
    let is_rooted =
        |path: &Vec<Ident>| path[0] == "super" || path[0] == "crate" || alias(path).is_some();
    let of_imports = imports.iter().map(|(import, conditions)| {
        let end = import.path.len() - usize::from(import.name.is_some());
        (import.path[..end].to_vec(), conditions.clone())
    });
    let paths =
        of_imports.chain(written.into_iter().filter(is_rooted).map(|path| (path, Vec::new())));
    let mut links = Vec::<Link>::new();
    for (mut path, mut conditions) in paths.filter(|(path, _)| !path.is_empty()) {
        if let Some((import, more)) = alias(&path) {
            path.splice(..1, import.path.iter().cloned());
            conditions.extend(more.iter().cloned());
        }
        let end = path.iter().position(|segment| !is_module_name(&name_of(segment)));
        path.truncate(end.unwrap_or(path.len()));
        let is_here = path.first().is_none_or(|first| first == "self" || inner.contains(first));
        let is_new = links.iter().all(|link| link.path != path || !link.conditions.is_empty());
        if !is_here && may_be_kernels(&path) && path.get(1).is_none_or(|it| it != "lang") && is_new
        {
            links.push(Link { path, conditions });
        }
    }
    // Where a module is named both with and without a `#[cfg]`, the link that is always there wins.
    links.sort_by_key(|link| link.conditions.len());
    links
}

/// Collects each path in `tokens`, without its last segment.
fn prefixes(tokens: TokenStream, all: &mut Vec<Vec<Ident>>) {
    let (mut path, mut colons) = (Vec::new(), 0);
    for token in tokens.into_iter().map(Some).chain([None]) {
        match &token {
            Some(TokenTree::Punct(it))
                if it.as_char() == ':' && (colons == 1 || it.spacing() == Spacing::Joint) =>
            {
                colons += 1;
                continue;
            }
            Some(TokenTree::Ident(_)) if colons == 2 => {}
            _ => {
                // A brace or a star after the colons is the rest of a `use` line.
                let opens = matches!(&token, Some(TokenTree::Group(_)))
                    || matches!(&token, Some(TokenTree::Punct(it)) if it.as_char() == '*');
                path.truncate(path.len().saturating_sub(usize::from(!(opens && colons == 2))));
                all.extend((!path.is_empty()).then(|| std::mem::take(&mut path)));
            }
        }
        colons = 0;
        match token {
            Some(TokenTree::Ident(segment)) => path.push(segment),
            Some(TokenTree::Group(group)) => prefixes(group.stream(), all),
            _ => {}
        }
    }
}
