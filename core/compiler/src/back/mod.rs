//! The back ends, and the descriptor that holds their output.
//!
//! Emitted code names the kernel crate's `__private` module as `__k`, which must be in scope.

#[cfg(feature = "checker")]
mod bytecode;
mod lines;
pub mod rust;
pub mod wgsl;

use crate::HashSet;
use crate::ir::{AtomicOp, Expr, Kernel, Space, Stmt, Value, walk};
use crate::passes;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// Which code is made for a kernel, and in which crate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Emission {
    /// Whether machine code is left to the crates that use the kernel.
    pub is_lazy: bool,
    /// The one side that gets code, if not both.
    pub only: Option<Side>,
}

/// A sort of device.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    /// Native code.
    Cpu,
    /// WGSL.
    Gpu,
}

/// The associated items of `impl Kernel` for a kernel as its front end made it.
///
/// # Errors
/// Those of [`passes::run`].
pub(crate) fn compile(kernel: Kernel, emission: Emission) -> syn::Result<TokenStream> {
    let bytecode = bytecode(&kernel);
    Ok(kernel_items(&passes::run(kernel)?, &bytecode, emission))
}

#[cfg(feature = "checker")]
fn bytecode(kernel: &Kernel) -> TokenStream {
    let bytes = proc_macro2::Literal::byte_string(&bytecode::write(kernel));
    let printers = if kernel.printers.is_empty() { quote!(&[]) } else { quote!(PRINTERS) };
    quote!(__k::if_checker!(#bytes, #printers, __k::ASKED))
}

#[cfg(not(feature = "checker"))]
fn bytecode(_: &Kernel) -> TokenStream {
    quote!(__k::Bytecode::NONE)
}

/// What [`compile`] gives, for a kernel that has been through the passes.
fn kernel_items(kernel: &Kernel, bytecode: &TokenStream, emission: Emission) -> TokenStream {
    let Kernel { name, group, .. } = kernel;
    let (buffer_count, words) = (kernel.buffers.len(), kernel.words as usize);
    let hash = content_hash(kernel);
    let buffers = (0..kernel.buffers.len()).map(|number| parameter(kernel, number));
    let alignments = (0..kernel.buffers.len()).map(|number| alignment(kernel, number));
    let sites = kernel.sites.iter().map(|site| {
        let kind = format_ident!("{}", format!("{:?}", site.kind));
        let (file, line, subject) = (&site.file, site.line, &site.subject);
        quote!(__k::Site::new(__k::FaultKind::#kind, #file, #line, #subject))
    });
    let (code, scratch, native) = match emission.only {
        Some(Side::Gpu) => (quote!(), quote!(0), quote!(::core::option::Option::None)),
        _ => {
            let (code, scratch) = native(&passes::spread(kernel));
            (code, scratch, quote!(::core::option::Option::Some(__k::entry::<Native>)))
        }
    };
    let shader = match emission.only {
        Some(Side::Cpu) => quote!(::core::option::Option::None),
        _ => {
            let shader = wgsl::emit(kernel);
            quote!(__k::if_wgsl!(#shader))
        }
    };
    let printers = &kernel.printers;
    let printers =
        (!printers.is_empty()).then(|| quote!(const PRINTERS: &[fn(&[u32])] = &[#(#printers),*];));
    let descriptor = quote! {
        __k::Descriptor {
            name: #name,
            hash: #hash,
            group: [#(#group),*],
            buffers: &[#(#buffers),*],
            words: #words,
            sites: &[#(#sites),*],
            scratch: #scratch,
            native: #native,
            shader: SHADER.as_ref(),
            bytecode: #bytecode,
        }
    };
    // A static makes rustc compile its entry in this crate. A constant does so where it is used.
    let descriptor = match emission.is_lazy {
        true => quote!(&#descriptor),
        false => quote!(static DESCRIPTOR: __k::Descriptor = #descriptor; &DESCRIPTOR),
    };
    quote! {
        type Bindings = [__k::Binding; #buffer_count];
        type Words = [u32; #words];
        type Scratch = __k::Scratch<{ #scratch }>;
        const ALIGNMENTS: &'static [usize] = &[#(#alignments),*];
        const DESCRIPTOR: &'static __k::Descriptor = {
            #printers
            #code
            static SHADER: ::core::option::Option<__k::Shader> = #shader;
            #descriptor
        };
    }
}

/// The native code, and its bytes of scratch memory.
fn native(kernel: &Kernel) -> (TokenStream, TokenStream) {
    let rust::Native { mut code, serial, scratch } = rust::emit(kernel);
    if let Some(serial) = serial {
        code = format!("__k::if_simd! {{ {{ {code} }} else {{ {serial} }} }}");
    }
    (lex(&code), lex(&scratch))
}

/// Inside a macro, `proc_macro2` would first lex the text itself, unoptimised.
fn lex(text: &str) -> TokenStream {
    let tokens = match proc_macro::is_available() {
        true => text.parse::<proc_macro::TokenStream>().map(Into::into).ok(),
        false => text.parse().ok(),
    };
    tokens.expect("emitted Rust lexes")
}

fn parameter(kernel: &Kernel, number: usize) -> TokenStream {
    let buffer = &kernel.buffers[number];
    let (name, element_size, min_len) = (&buffer.name, buffer.element_size, buffer.min_len);
    let space = Space::Buffer(number as u32);
    let views = kernel.memories.iter().filter(|view| view.space == space);
    // An index counts scalars and has 32 bits, so the smallest scalar limits the length.
    let scalars = views.map(|view| element_size / view.ty.size()).max();
    let max_len = u32::MAX / scalars.unwrap_or(1).max(1);
    let access = match buffer.writable {
        false => quote!(Read),
        true if only_accumulates(kernel, &space) => quote!(Accumulate),
        true => quote!(Write),
    };
    quote! {
        __k::Parameter {
            name: #name,
            element_size: #element_size,
            min_len: #min_len,
            max_len: #max_len,
            access: __k::Access::#access,
        }
    }
}

/// What a buffer's address must be a multiple of. A 64-bit number moves as two words.
fn alignment(kernel: &Kernel, number: usize) -> usize {
    let views = kernel.memories.iter().filter(|view| view.space == Space::Buffer(number as u32));
    views.map(|view| view.ty.size().min(4) as usize).max().unwrap_or(1)
}

/// Whether every access to `space` is an integer atomic add whose result goes unused.
fn only_accumulates(kernel: &Kernel, space: &Space) -> bool {
    let mut used = HashSet::<Value>::default();
    let mut accesses = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        used.extend(stmt.operands());
        if stmt.memory().is_some_and(|id| kernel.memory(id).space == *space) {
            accesses.push(stmt);
        }
    });
    let accumulates = |stmt: &&Stmt| {
        matches!(stmt, Stmt::Let(old, Expr::Atomic(AtomicOp::Add, ..))
            if old.ty().is_int() && !used.contains(old))
    };
    !accesses.is_empty() && accesses.iter().all(accumulates)
}

/// FNV-1a over the kernel's IR and argument layout.
fn content_hash(kernel: &Kernel) -> u64 {
    let text = format!("{kernel}{:?}{}", kernel.buffers, kernel.words);
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}
