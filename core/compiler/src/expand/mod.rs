//! What `#[kernels]` expands to.
//!
//! The expansion has two halves. The first needs only the module's own tokens: its items as they
//! were written, the source of its kernels for rustc to check, and its export. The second is the
//! compiled kernels and their launchers, and may have to wait for the modules that it imports.

mod launcher;
mod link;
#[cfg(feature = "wgsl")]
pub mod shader;
mod structs;

use crate::back;
use crate::front::attribute::{Options, is_kernel};
use crate::front::error::{Error, Import};
use crate::front::{Program, items, kernel_functions, resolve};
use launcher::Launcher;
use link::State;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::panic::{AssertUnwindSafe, catch_unwind};
use syn::{Item, ItemFn, ItemMod};

/// Expands `#[kernels(attribute)] item`.
pub fn kernels(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let refuse = |tokens: &dyn ToTokens, message: &str| {
        let error = syn::Error::new_spanned(tokens.to_token_stream(), message).into_compile_error();
        quote!(#error #item)
    };
    let mut module = match syn::parse2(parenthesised(item.clone())) {
        Ok(Item::Mod(module)) if module.content.is_some() => module,
        Ok(_) => {
            return refuse(&item, "`#[kernels]` goes on a module with a body: `mod name { .. }`");
        }
        Err(error) => return error.into_compile_error(),
    };
    let misuse = (!attribute.is_empty()).then(|| {
        let message = "`#[kernels]` takes no arguments: put them in each `#[kernel(..)]`";
        syn::Error::new_spanned(attribute, message).into_compile_error()
    });
    let krate = crate_path(&module);
    let (identity, export) = link::export(&module);
    let compiled = compile(&State::new(krate.clone(), identity, module.clone()));
    let sources: Vec<ItemFn> = kernel_functions(&module).cloned().map(source).collect();
    let plain_data = structs::implementations(&module, &krate);

    let items = &mut module.content.as_mut().expect("it has a body").1;
    items.retain(|item| !matches!(item, Item::Fn(it) if it.attrs.iter().any(is_kernel)));
    items.push(Item::Verbatim(quote! {
        // A kernel's name belongs to its launcher, so its source goes where no path can name it.
        // rustc takes group memory for a variable that only this unit reads.
        #[allow(dead_code, unused_assignments, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = { #(#sources)* };
        #misuse #export #plain_data #compiled
    }));
    module.into_token_stream()
}

/// rustc forgets the precedence of a `macro_rules!`'s `$expr` in what another macro gives back, and
/// the host would then compute something other than the kernel does. Parentheses keep it.
fn parenthesised(tokens: TokenStream) -> TokenStream {
    let is_operation = |tokens| match syn::parse2(tokens) {
        Ok(syn::Expr::Unary(it)) => !matches!(*it.expr, syn::Expr::Lit(_)),
        Ok(syn::Expr::Binary(_) | syn::Expr::Cast(_) | syn::Expr::Range(_)) => true,
        _ => false,
    };
    let convert = |token| {
        let TokenTree::Group(group) = token else { return token };
        let inner = parenthesised(group.stream());
        if group.delimiter() == Delimiter::None && is_operation(inner.clone()) {
            return Group::new(Delimiter::Parenthesis, inner).into();
        }
        let mut copy = Group::new(group.delimiter(), inner);
        copy.set_span(group.span());
        copy.into()
    };
    tokens.into_iter().map(convert).collect()
}

/// A kernel as a plain function for rustc to check, which also mentions the size of its group.
fn source(mut function: ItemFn) -> ItemFn {
    if let Ok(Options { group: Some(group), .. }) = Options::of(&function) {
        function.block.stmts.insert(0, syn::parse_quote!(let _ = #group;));
    }
    function.attrs.retain(|attr| !is_kernel(attr));
    ItemFn { vis: syn::Visibility::Inherited, ..function }
}

/// Goes on with an expansion, now that another module has added its tokens to `state`.
pub fn resume(state: TokenStream) -> TokenStream {
    syn::parse2(state).map_or_else(syn::Error::into_compile_error, |state| compile(&state))
}

/// The name that the user's crate has for Kernlet: the `X` of `use X::lang::*` or of `#[X::kernels]`.
fn crate_path(module: &ItemMod) -> TokenStream {
    let imports = items::within(module).flat_map(|item| match item {
        Item::Use(item) => items::uses(item),
        _ => Vec::new(),
    });
    let imported = imports.map(|import| import.path).find_map(|path| match &path[..] {
        [name, lang, ..] if lang == "lang" && resolve::is_crate_name(&path[..1]) => {
            Some(name.to_string())
        }
        _ => None,
    });
    let written = || {
        let text = proc_macro2::Span::call_site().source_text()?;
        Some(text.strip_prefix("#[")?.strip_suffix("::kernels]")?.trim_start_matches(':').into())
    };
    let name = imported.or_else(written).and_then(|name| syn::parse_str::<syn::Ident>(&name).ok());
    name.map_or(quote!(::kernlet), |name| quote!(::#name))
}

/// The compiled kernels and their launchers, or else a request for another module.
fn compile(state: &State) -> TokenStream {
    let (krate, mut program) = (state.krate(), state.program());
    let mut lowered = Vec::new();
    for function in kernel_functions(state.root()) {
        let result = match guarded(function, || lower(&mut program, function)) {
            Err(Error::Missing(import)) => match state.request(&import) {
                Some(request) => return request,
                None => Err(unreachable_import(&import)),
            },
            Err(error) => {
                // It may have stopped anywhere.
                program = state.program();
                Err(error)
            }
            kernels => kernels,
        };
        lowered.push((function, result));
    }
    let emit = |(function, kernels): (&ItemFn, Result<Instances, Error>)| {
        let launcher = Launcher::new(function, krate);
        let emission = Options::of(function).map(|it| it.emission).unwrap_or_default();
        let finish = |(arguments, kernel)| Ok((arguments, back::compile(kernel, emission)?));
        match guarded(function, || kernels?.into_iter().map(finish).collect()) {
            Ok(instances) => launcher.compiled(instances),
            Err(error) => launcher.refused(error),
        }
    };
    lowered.into_iter().map(emit).collect()
}

/// Each instance of a kernel, with its generic arguments.
type Instances<T = crate::ir::Kernel> = Vec<(Vec<syn::GenericArgument>, T)>;

fn lower(program: &mut Program, function: &ItemFn) -> Result<Instances, Error> {
    let options = Options::of(function)?;
    let kernels = program.kernel(function, &options)?.into_iter();
    Ok(kernels.map(|(nth, kernel)| (options.instances[nth].clone(), kernel)).collect())
}

/// The compiler trusts rustc to reject invalid Rust, so a panic most likely means that it will.
fn guarded<T>(function: &ItemFn, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic_text(&*panic);
        let message = format!("Kernlet failed on this kernel, which is a bug in Kernlet: {text}");
        Err(Error::Mistake(function.sig.ident.span(), message))
    })
}

fn panic_text(panic: &(dyn std::any::Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

fn unreachable_import(Import { wanted, .. }: &Import) -> Error {
    let message = format!(
        "kernels in other modules cannot follow this path to `{wanted}`: \
         import it with a `use` line at the top of its `#[kernels]` module"
    );
    Error::Unsupported(wanted.span(), message)
}
