//! Operations on a device.

use crate::{Class, Hardware, Target, Variants};
use kernlet_kernel::{Call, Error, Grid, Kernel, Pod, Simd, shader};
use kernlet_runtime::{Buffer, Device};

// SAFETY: each method is the device's own, and its properties are fixed.
unsafe impl Target for Device {
    type Temporary<'a, T: Pod> = Buffer<T>;

    const CLASSES: &'static [Class] =
        if shader::IS_KEPT { &[Class::NATIVE, Class::Gpu] } else { &[Class::NATIVE] };

    #[inline]
    fn hardware(&self) -> Hardware {
        let it = self.properties();
        Hardware {
            class: if shader::IS_KEPT && it.simd.is_none() { Class::Gpu } else { Class::NATIVE },
            simd: it.simd.unwrap_or(Simd::Scalar),
            threads: it.threads.unwrap_or(1),
            has_subgroups: it.has_subgroups,
            has_f64: it.has_f64,
            has_i64: it.has_i64,
            has_matrices: it.has_matrices,
            max_group_bytes: it.max_group_bytes,
        }
    }

    #[inline]
    fn run<K: Kernel>(&self, call: Call<'_, K>, grid: impl Into<Grid>) -> Result<(), Error> {
        call.launch(self, grid)
    }

    #[inline]
    fn temporary<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Device::temporary(self, len)
    }

    #[inline]
    fn choose(
        &self,
        variants: &Variants,
        shape: &[usize],
        launch: impl FnMut(usize, &Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        variants.tuner.run(self, shape, launch).map(drop)
    }
}
