//! The back ends, and the descriptor that holds their output.
//!
//! Emitted code names the kernel crate's `__private` module as `__k`, which must be in scope.

pub mod rust;
pub mod wgsl;

use crate::ir::{AtomicOp, Value};
use crate::ir::{Expr, Kernel, Space, Stmt, walk};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::collections::HashSet;

/// The associated items of `impl Kernel` for a kernel that has been through the passes.
pub fn kernel_items(kernel: &Kernel) -> TokenStream {
    let Kernel { name, group, .. } = kernel;
    let (buffer_count, words) = (kernel.buffers.len(), kernel.words as usize);
    let hash = content_hash(kernel);
    let buffers = (0..kernel.buffers.len()).map(|number| parameter(kernel, number));
    let sites = kernel.sites.iter().map(|site| {
        let kind = format_ident!("{}", format!("{:?}", site.kind));
        let (file, line, subject) = (&site.file, site.line, &site.subject);
        quote!(__k::Site::new(__k::FaultKind::#kind, #file, #line, #subject))
    });
    let rust::Native { mut code, serial, scratch } = rust::emit(kernel);
    if let Some(serial) = serial {
        code = format!("__k::if_simd! {{ {{ {code} }} else {{ {serial} }} }}");
    }
    let parse = |text: &str| text.parse::<TokenStream>().expect("emitted Rust lexes");
    let (code, scratch) = (parse(&code), parse(&scratch));
    let shader = wgsl::emit(kernel);
    quote! {
        type Bindings = [__k::Binding; #buffer_count];
        type Words = [u32; #words];
        type Scratch = __k::Scratch<{ #scratch }>;
        const DESCRIPTOR: &'static __k::Descriptor = {
            #code
            static DESCRIPTOR: __k::Descriptor = __k::Descriptor {
                name: #name,
                hash: #hash,
                group: [#(#group),*],
                buffers: &[#(#buffers),*],
                words: #words,
                sites: &[#(#sites),*],
                scratch: #scratch,
                native: __k::entry::<Native>,
                shader: __k::if_wgsl!(#shader),
            };
            &DESCRIPTOR
        };
    }
}

fn parameter(kernel: &Kernel, number: usize) -> TokenStream {
    let buffer = &kernel.buffers[number];
    let (name, element_size) = (&buffer.name, buffer.element_size);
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
            max_len: #max_len,
            access: __k::Access::#access,
        }
    }
}

/// Whether every access to `space` is an integer atomic add whose result goes unused.
fn only_accumulates(kernel: &Kernel, space: &Space) -> bool {
    let mut used = HashSet::<Value>::new();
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
