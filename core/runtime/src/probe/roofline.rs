//! The least time that the figures allow for a launch.

use super::bench::Recipe;
use super::hold::Hold;
use super::{LARGEST, Probe, SMALLEST, figure};
use crate::Device;
use crate::observe::Profile;
use core::time::Duration;
use kernlet_kernel::{Cost, Error};

/// The time that a launch of this cost must take: the longest of its operations at the
/// device's peak, its bytes at the bandwidth of that working set, and one empty launch.
///
/// The bandwidth is the better of reading and copying, at the next power of two down that fits in
/// memory. Figures that are not cached are [measured](super::measure).
///
/// # Errors
/// As for [`measure`](super::measure).
#[inline(always)]
pub fn least_time(device: &Device, cost: Cost) -> Result<Duration, Error> {
    least_nanoseconds(device, cost).map(Duration::from_nanos)
}

/// Where the element is a constant, inlining leaves the other elements' kernels out of the program.
#[inline(always)]
pub(crate) fn least_nanoseconds(device: &Device, cost: Cost) -> Result<u64, Error> {
    let arithmetic = Recipe::of(Probe::Arithmetic(cost.element))?;
    roofline(device, cost, arithmetic, true).map(|nanoseconds| nanoseconds as u64)
}

/// Every probe is tried before any error is given, so that a dry run builds all their kernels.
fn roofline(
    device: &Device,
    cost: Cost,
    arithmetic: Recipe,
    with_launch: bool,
) -> Result<f32, Error> {
    let _hold = Hold::new(device);
    let time = |recipe, amount: u64| match amount {
        0 => Ok(0.0),
        _ => figure(device, recipe, false).map(|it| amount as f32 * 1e9 / it.per_second),
    };
    let mut bytes = 1 << (cost.bytes.clamp(SMALLEST.into(), LARGEST.into()) as u32).ilog2();
    let (reading, copying) = loop {
        let reading = time(Recipe::of(Probe::Read(bytes))?, cost.bytes);
        match (reading, time(Recipe::of(Probe::Copy(bytes))?, cost.bytes)) {
            (Err(error), _) | (_, Err(error)) if is_too_large(&error, bytes) => bytes /= 2,
            both => break both,
        }
    };
    let computing = time(arithmetic, cost.operations);
    let launching = time(Recipe::of(Probe::Launch)?, with_launch.into());
    Ok(reading?.min(copying?).max(computing?).max(launching?))
}

/// Whether a smaller working set may succeed where this one has failed.
pub(super) fn is_too_large(error: &Error, bytes: u32) -> bool {
    bytes > SMALLEST && matches!(error, Error::OutOfMemory { .. } | Error::Limit { .. })
}

impl Profile {
    /// Fills in the percent of roofline for each kernel whose launches declared their [`Cost`]:
    /// the [least time](least_time) for the mean cost, over the mean time. A profile's times leave
    /// out launch overhead, and so does this. Figures that are not cached are measured.
    ///
    /// # Errors
    /// As for [`measure`](super::measure).
    pub fn with_rooflines(mut self) -> Result<Self, Error> {
        for row in &mut self.kernels {
            let Some((device, cost, nanoseconds)) = row.declared() else { continue };
            let least =
                roofline(&device, cost, Recipe::of(Probe::Arithmetic(cost.element))?, false);
            row.percent_of_roofline = Some(100.0 * least? / nanoseconds as f32);
        }
        Ok(self)
    }
}
