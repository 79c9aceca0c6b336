//! What a device is, and what it can do.

use alloc::string::String;
use kernlet_kernel::Simd;

/// The fixed facts about a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// A name for people, such as `CPU (AVX2, 8 threads)` or an adapter's own.
    pub name: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// How kernels reach it: `native`, or a graphics API such as `vulkan`.
    pub backend: &'static str,
    /// What tells this hardware, and its driver, from others with the same name. It is the same in
    /// every run, and empty if nothing is known.
    pub fingerprint: String,
    /// The bytes of memory that it has, or else the most in one buffer. It is the same in every run.
    pub capacity: u64,
    /// The most bytes in one buffer.
    pub max_buffer_bytes: u64,
    /// The most bytes in one slice argument. A larger buffer is passed a view at a time.
    pub max_binding_bytes: u64,
    /// Whether kernels may use `f64`.
    pub has_f64: bool,
    /// Whether kernels may use `i64` and `u64`.
    pub has_i64: bool,
    /// Whether kernels may use subgroup operations.
    pub has_subgroups: bool,
    /// Whether it has cooperative matrices. Without them a `GroupMatrix` uses plain arithmetic.
    pub has_matrices: bool,
    /// The most bytes of group memory that a kernel may have. On a CPU it is `u64::MAX`.
    pub max_group_bytes: u64,
    /// On a CPU, the widest instructions that kernels use.
    pub simd: Option<Simd>,
    /// On a CPU, the most threads that one launch runs on.
    pub threads: Option<usize>,
    pub(crate) shares_memory: bool,
}

impl Properties {
    /// A device with no optional features, for its driver to add to.
    pub fn new(
        name: impl Into<String>,
        kind: DeviceKind,
        backend: &'static str,
        max_buffer_bytes: u64,
    ) -> Self {
        Self {
            name: name.into(),
            kind,
            backend,
            fingerprint: String::new(),
            capacity: max_buffer_bytes,
            max_buffer_bytes,
            max_binding_bytes: max_buffer_bytes,
            has_f64: false,
            has_i64: false,
            has_subgroups: false,
            has_matrices: false,
            max_group_bytes: u64::MAX,
            simd: None,
            threads: None,
            shares_memory: false,
        }
    }

    /// Whether kernels work on slices, vectors and constants where they are, with no copy.
    pub fn shares_memory(&self) -> bool {
        self.shares_memory
    }
}

/// What sort of hardware a device is. Those that are likely to be faster sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the processor's memory.
    IntegratedGpu,
    /// A virtual GPU, or an accelerator of some other sort.
    Other,
    /// This processor, running native code.
    Cpu,
    /// A GPU imitated on this processor, such as lavapipe or WARP.
    SoftwareGpu,
    /// The checking device, which interprets kernels to find their bugs.
    Checker,
}
