//! Kernlet's GPU driver, on wgpu. Without the `wgpu` feature this crate is empty.
//!
//! Most programs reach it through `kernlet::gpu()` or `kernlet::best()`. To choose an adapter, or
//! to open one with less than it offers, start from [`adapters`].

#![cfg(feature = "wgpu")]

mod adapter;
mod batch;
mod context;
mod driver;
mod memory;
mod pipeline;
mod queue;

pub use adapter::{Adapter, adapters};
pub use driver::Gpu;
pub use memory::Memory;
pub use wgpu;
