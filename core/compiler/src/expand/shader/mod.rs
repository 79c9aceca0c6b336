//! What `include_wgsl!` expands to.
//!
//! A shader's names could hide those that emitted code relies on: a constant called `s` would turn
//! `let s` into a pattern. So constants, structs, functions and compiled code each get a private
//! module, and the public one exports the first three.

mod launcher;
mod mirror;
mod names;
mod request;

use crate::back::{self, Emission};
use crate::front::Program;
use crate::front::items::name_of;
use crate::front::wgsl::interface::{self, Binding};
use crate::front::wgsl::{self, Refusal, Shader, Source};
use crate::ir::{Const, Type};
use mirror::Mirror;
use naga::{EntryPoint, Module, ShaderStage};
use names::ident;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use request::Request;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Expands `include_wgsl!(..)`. The `request` starts with `$crate;`.
pub fn import(request: TokenStream) -> TokenStream {
    let request: Request = match syn::parse2(request) {
        Ok(request) => request,
        Err(error) => return error.into_compile_error(),
    };
    let written = request.path.value();
    let file = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(&written);
    let stem = || ident(&file.file_stem().unwrap_or_default().to_string_lossy());
    let name = request.name.clone().unwrap_or_else(stem);
    let items = match read(&request, &file) {
        Ok(shader) => items(&request, &name, &shader),
        Err(error) => error.into_compile_error(),
    };
    // Naming the file to rustc makes cargo watch it.
    let watched = std::path::absolute(&file).ok().filter(|file| file.is_file());
    let watched = watched.iter().filter_map(|file| file.to_str());
    let summary = format!("The kernels of `{written}`, and the types and constants that they use.");
    quote! {
        #[doc = #summary]
        #[allow(warnings, unused, missing_docs, missing_debug_implementations, unreachable_pub)]
        #[allow(nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        pub mod #name {
            #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#watched);)*
            #items
        }
    }
}

fn read(request: &Request, file: &Path) -> syn::Result<Shader> {
    let error = |message: String| syn::Error::new(request.path.span(), message);
    let path = request.path.value();
    let bytes = fs::read(file).map_err(|cause| {
        error(format!("cannot read {path}, from the folder of the crate's Cargo.toml: {cause}"))
    })?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| error(format!("{path} is not UTF-8 text: save it as that")))?;
    let mut source = Source::new(&path, &text);
    let mut module = source.parse().map_err(|it| error(source.describe(&it)))?;
    select(request, &mut module)?;
    wgsl::validate(&mut module).map_err(|it| error(source.describe(&it)))?;
    let mut shader = Shader { source, module, settings: crate::HashMap::default() };
    for (key, setting, span) in &request.settings {
        shader.set(key, *setting).map_err(|message| syn::Error::new(*span, message))?;
    }
    Ok(shader)
}

/// Drops the entry points that are not imported.
fn select(request: &Request, module: &mut Module) -> syn::Result<()> {
    let (entries, path) = (&mut module.entry_points, request.path.value());
    entries.retain(|entry| entry.stage == ShaderStage::Compute);
    if entries.is_empty() {
        let message = format!("{path} has no `@compute` entry point");
        return Err(syn::Error::new(request.path.span(), message));
    }
    let Some(only) = &request.only else { return Ok(()) };
    if let Some(name) = only.iter().find(|it| entries.iter().all(|e| e.name != name_of(it))) {
        let all: Vec<_> = entries.iter().map(|entry| format!("`{}`", entry.name)).collect();
        let message = format!("{path} has no such compute entry point, but has {}", all.join(", "));
        return Err(syn::Error::new(name.span(), message));
    }
    entries.retain(|entry| only.iter().any(|name| entry.name == name_of(name)));
    Ok(())
}

fn items(request: &Request, name: &Ident, shader: &Shader) -> TokenStream {
    let (module, mut program) = (&shader.module, Program::default());
    let (mut launchers, mut kernels, mut types) = (Vec::new(), Vec::new(), BTreeSet::new());
    for entry in &module.entry_points {
        let compiled = interface::bindings(module, entry).and_then(|bindings| {
            for binding in &bindings {
                interface::each_type(module, binding.ty, &mut |ty, _| _ = types.insert(ty));
            }
            launchers.push(launcher::launcher(module, &entry.name, &bindings));
            compile(&mut program, shader, name, entry, &bindings)
        });
        match compiled {
            Ok(kernel) => kernels.push(kernel),
            Err(refusal) => {
                let mut message = shader.source.describe(&refusal);
                if module.entry_points.len() > 1 {
                    let entry = &entry.name;
                    message += &format!("\nThis is for `{entry}`, which `only(..)` can leave out.");
                }
                return syn::Error::new(request.path.span(), message).into_compile_error();
            }
        }
    }
    let mirrors: Vec<_> = types.into_iter().filter_map(|ty| Mirror::new(module, ty)).collect();
    let definitions = mirrors.iter().map(Mirror::definition);
    let implementations = mirrors.iter().map(Mirror::implementations);
    let constants = shader.scalars(&mut program).into_iter().map(|(name, it)| constant(name, it));
    let krate = &request.krate;
    let paths = quote! {
        use #krate::{Grid as __Grid, __private as __k, lang as __l};
        use super::__types as __t;
    };
    quote! {
        pub use self::{__constants::*, __entries::*, __types::*};
        mod __constants { #paths #(#constants)* }
        mod __types { #paths #(#definitions)* }
        mod __entries { #paths #(#launchers)* }
        mod __compiled { #paths #(#implementations)* #(#kernels)* }
    }
}

/// The `impl Kernel` of an entry point.
fn compile(
    program: &mut Program,
    shader: &Shader,
    module: &Ident,
    entry: &EntryPoint,
    bindings: &[Binding],
) -> Result<TokenStream, Refusal> {
    let failure = |cause: &str| {
        let entry = &entry.name;
        let message = format!("Kernlet failed on `{entry}`, which is a bug in Kernlet: {cause}");
        Refusal::new(naga::Span::UNDEFINED, message)
    };
    let work = || {
        let mut kernel = shader.kernel(program, entry, bindings)?;
        kernel.name = format!("{}::{}", name_of(module), entry.name);
        back::compile(kernel, Emission::default()).map_err(|error| failure(&error.to_string()))
    };
    let items = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(failure(super::panic_text(&*panic))))?;
    let name = ident(&entry.name);
    Ok(quote!(unsafe impl __k::Kernel for super::__entries::#name { #items }))
}

fn constant(name: &str, value: Const) -> TokenStream {
    let (summary, ty) = (format!("The shader's `{name}`."), mirror::scalar(value.ty));
    let (name, bits) = (ident(name), Literal::u64_unsuffixed(value.bits));
    let value = match value.ty {
        Type::Bool => quote!(#bits != 0),
        float if float.is_float() => quote!(<#ty>::from_bits(#bits)),
        _ => quote::ToTokens::into_token_stream(Literal::i128_unsuffixed(value.as_int())),
    };
    quote!(#[doc = #summary] pub const #name: #ty = #value;)
}
