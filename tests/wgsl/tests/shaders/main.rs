//! Each shader runs untouched under wgpu, and imported on Kernlet's GPU device and at every SIMD
//! level. The results must agree, and be what plain Rust says.

mod features;
mod programs;
mod references;
