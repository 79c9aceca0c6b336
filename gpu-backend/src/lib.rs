//! The GPU driver, on wgpu.
