//! The kernel compiler. It runs at build time, inside `#[kernlet::kernels]`.
//!
//! A front end lowers each kernel instance to the [`ir`], [`passes`] tidy and check it, and
//! [`back`] writes it out as Rust lanes and as WGSL.

pub mod back;
pub mod expand;
pub mod front;
pub mod ir;
pub mod passes;
mod prelude;
