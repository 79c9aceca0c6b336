//! The pages of the manual, whose snippets are doctests.

#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/cache.md")]
#[doc = include_str!("../../docs/devices.md")]
#[doc = include_str!("../../docs/firmware.md")]
#[doc = include_str!("../../docs/language.md")]
#[doc = include_str!("../../docs/probes.md")]
#[doc = include_str!("../../docs/profiling.md")]
#[doc = include_str!("../../docs/streams.md")]
#[doc = include_str!("../../docs/tuning.md")]
struct Anywhere;

#[cfg(feature = "gpu")]
#[doc = include_str!("../../docs/gpu.md")]
#[doc = include_str!("../../docs/wgpu.md")]
struct Gpu;

#[cfg(feature = "checker")]
#[doc = include_str!("../../docs/debugging.md")]
struct Checker;

#[cfg(feature = "ops")]
#[doc = include_str!("../../docs/ops.md")]
#[doc = include_str!("../../docs/ops/convolution.md")]
#[doc = include_str!("../../docs/ops/elementwise.md")]
#[doc = include_str!("../../docs/ops/fft.md")]
#[doc = include_str!("../../docs/ops/filters.md")]
#[doc = include_str!("../../docs/ops/int8.md")]
#[doc = include_str!("../../docs/ops/matmul.md")]
#[doc = include_str!("../../docs/ops/random.md")]
#[doc = include_str!("../../docs/ops/reductions.md")]
#[doc = include_str!("../../docs/ops/sorting.md")]
struct Ops;
