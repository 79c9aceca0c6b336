//! Compact shaders that between them use each part of compute WGSL.

mod builtins;
mod flow;
mod groups;
mod memory;
