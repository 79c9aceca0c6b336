//! Every variant of every operation, on every target that this machine has, beside plain references.

mod conv;
mod elementwise;
mod fft;
mod filter;
mod matmul;
mod matmul_gpu;
mod order;
mod quantised;
mod random;
mod reduce;
mod support;
mod targets;
mod tensors;
