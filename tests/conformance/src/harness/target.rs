//! The ways to run a kernel.

use super::room::IS_SMALL;
use super::values::{blank, untouched};
use super::{Data, Extent};
use kernlet::{Call, Device, Error, Kernel, Pod, Simd};

/// Where a case's kernels run.
#[derive(Clone)]
pub enum Target {
    /// On slices, on this thread, with these instructions.
    Slices(Simd),
    /// On the runtime's CPU device.
    Cpu(Device),
    /// On a GPU.
    Gpu(Device),
}

impl Target {
    /// A copy of `values` that kernels on this target can use.
    #[inline(never)]
    pub fn upload<T: Pod>(&self, values: &[T]) -> Data<T> {
        match self {
            Self::Slices(_) => Data::guarded(values.iter().copied()),
            Self::Cpu(device) | Self::Gpu(device) => Data::on(device, device.upload(values)),
        }
    }

    /// An output whose elements are all [`untouched`].
    pub fn blank<T: Pod>(&self, len: usize) -> Data<T> {
        match self {
            Self::Slices(_) => Data::guarded(core::iter::repeat_n(untouched(), len)),
            // There is no room for a second copy.
            Self::Cpu(device) if IS_SMALL => Data::on(device, device.take_over(blank(len))),
            _ => self.upload(&blank(len)),
        }
    }

    /// Runs or launches a kernel. A device may not report a fault until an output is read.
    pub fn run<K: Kernel>(&self, call: Call<'_, K>, grid: impl Extent) -> Result<(), Error> {
        match self {
            Self::Slices(simd) => on_slices(call, *simd, grid.axes()),
            Self::Cpu(device) | Self::Gpu(device) => call.launch(device, grid.axes()),
        }
    }

    /// Whether floats follow a GPU's looser rules.
    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Gpu(_))
    }

    /// Whether the target is allowed to refuse a kernel that needs `feature`.
    pub(super) fn may_lack(&self, feature: &str) -> bool {
        let Self::Gpu(device) = self else { return false };
        let properties = device.properties();
        match feature {
            _ if feature.contains("f64") => !properties.has_f64,
            _ if feature.contains("64") => !properties.has_i64,
            _ => feature.contains("subgroup"),
        }
    }
}

/// Not inlined, so that a launch on a device does not take this one's scratch from the stack too.
#[inline(never)]
fn on_slices<K: Kernel>(call: Call<'_, K>, simd: Simd, grid: [usize; 3]) -> Result<(), Error> {
    call.run_with(simd, grid)
}
