//! The checking device: the CPU's memory and order of commands, with launches interpreted.

use super::{Cpu, Engine, Platform};
use crate::Device;
use crate::driver::{Dispatch, Region};
use crate::registry::DeviceId;
use crate::sync::Arc;
use alloc::boxed::Box;
use alloc::vec::Vec;
use kernlet_kernel::check::Checks;
use kernlet_kernel::descriptor::RawBuffer;
use kernlet_kernel::{Error, Simd};

/// The device with these checks that the whole process shares. It runs everything on its caller.
#[doc(hidden)]
pub fn checker<P: Platform>(checks: Checks, platform: impl Fn() -> P) -> Device {
    Device::open_racing(DeviceId { driver: "kernlet-checker", index: checks.number() }, || {
        let mut engine = Engine::new(Box::new(platform()), Simd::Scalar, 1);
        engine.checks = Some(checks);
        Cpu(Arc::new(engine))
    })
}

/// # Safety
/// It must be the launch's turn at each of its blocks.
pub(super) unsafe fn launch(
    dispatch: &Dispatch<'_>,
    groups: [u32; 3],
    checks: Checks,
) -> Result<(), Error> {
    let raw =
        |(region, len): (&Region<'_>, u32)| region.host().map(|data| RawBuffer::new(data, len));
    let buffers = dispatch.buffers.iter().zip(dispatch.lengths()).map(raw);
    let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    // SAFETY: a launch matches its kernel, and the turn keeps every other command away.
    unsafe { dispatch.kernel.check(&buffers, dispatch.words, groups, checks) }
}
