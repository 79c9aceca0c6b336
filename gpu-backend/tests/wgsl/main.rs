//! The WGSL back end, given IR and run through wgpu alone, as `docs/gpu.md` says anyone may.

#[path = "../common/mod.rs"]
mod common;
mod flow;
mod interpret;
mod ops;
mod run;
