//! Kernlet's GPU driver, on wgpu. Without the `wgpu` feature this crate is empty.
//!
//! Programs reach it through `kernlet::gpu()`, `kernlet::best()` and `kernlet::interop`, which also
//! give the runtime its threads. What `kernlet` does not re-export is no part of the API.
//!
//! `queue.rs` has the rules that the driver's locks keep to.

#![cfg(feature = "wgpu")]
#![warn(missing_debug_implementations)]

mod adapter;
mod batch;
mod bind_groups;
mod context;
mod driver;
mod flights;
mod interop;
mod launch;
mod matrices;
mod memory;
mod pipeline;
mod program;
mod queue;
mod resources;
mod saved;
mod timer;
mod transfer;

pub use adapter::{Adapter, adapters};
pub use driver::Gpu;
pub use interop::{BufferExt, DeviceExt, Encoding};
pub use wgpu;
