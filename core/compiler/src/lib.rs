//! The kernel compiler. It runs at build time, inside `#[kernlet::kernels]` and `include_wgsl!`.
//!
//! **This crate is internal to Kernlet: depend on `kernlet` instead.** Nothing in it is part of the
//! API, and any release may change any of it. What is public is so for the macros and the tests.
//!
//! `expand` takes a macro's tokens. `front` lowers each kernel instance in them to the `ir`,
//! `passes` optimise and check it, and `back` writes it out as Rust, as WGSL and as bytecode.

#![allow(rustdoc::private_intra_doc_links, reason = "it is read with `--document-private-items`")]

extern crate proc_macro;

#[doc(hidden)]
pub mod back;
#[doc(hidden)]
pub mod expand;
#[doc(hidden)]
pub mod front;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod passes;
mod prelude;

#[doc(hidden)]
pub use prelude::generated::swizzles;

// Cargo builds a macro unoptimised, where the standard hasher would take an eighth of its time.
use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
