//! What each kernel has cost.

use super::Collector;
use super::collector::{Account, Totals};
use crate::Device;
use crate::device::WeakDevice;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt;
use core::time::Duration;
use kernlet_kernel::Cost;

/// A row for each kernel on each device, costliest first. It displays as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The rows.
    pub kernels: Vec<KernelProfile>,
}

/// What one kernel has cost on one device.
#[derive(Clone)]
#[non_exhaustive]
pub struct KernelProfile {
    /// The kernel's name.
    pub kernel: &'static str,
    /// The device's name.
    pub device: String,
    /// How many launches the device accepted.
    pub launches: u64,
    /// How many of them have been timed. One is not until it has finished, nor if it was skipped,
    /// the collector does not [time](Collector::timing), or the device has no clock.
    pub timed: u64,
    /// The time that those took on the device.
    pub time: Duration,
    /// How near the roofline they came, if they declared their [`Cost`] and the profile was made
    /// [with rooflines](Profile::with_rooflines).
    pub percent_of_roofline: Option<f32>,
    /// The mean cost, and the mean nanoseconds, of the timed launches that declared one.
    declared: Option<(Cost, u64)>,
    home: WeakDevice,
}

impl Collector {
    /// The launches so far, by kernel. Wait for the device first, so that all are timed.
    pub fn profile(&self) -> Profile {
        let rows = self.0.accounts.links().map(|account| KernelProfile::of(&account));
        let mut kernels: Vec<_> = rows.filter(|row| row.launches > 0).collect();
        kernels.sort_unstable_by_key(|row| (Reverse((row.time, row.launches)), row.kernel));
        Profile { kernels }
    }
}

impl KernelProfile {
    fn of(account: &Account) -> Self {
        let Totals { launches, timed, nanoseconds, declared, declared_nanoseconds, cost } =
            account.totals.with(|totals| *totals);
        let declared = (declared > 0).then(|| {
            let mean = Cost::new(cost.operations / declared, cost.element, cost.bytes / declared);
            (mean, declared_nanoseconds / declared)
        });
        Self {
            kernel: account.kernel.name,
            device: account.device_name.clone(),
            launches,
            timed,
            time: Duration::from_nanos(nanoseconds),
            percent_of_roofline: None,
            declared,
            home: account.device.clone(),
        }
    }

    /// The device, with the mean cost and nanoseconds of a launch, unless either is gone.
    pub(crate) fn declared(&self) -> Option<(Device, Cost, u64)> {
        let (cost, nanoseconds) = self.declared.filter(|&(_, nanoseconds)| nanoseconds > 0)?;
        Some((self.home.upgrade()?, cost, nanoseconds))
    }
}

impl fmt::Debug for KernelProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, device, launches, time, .. } = self;
        write!(f, "`{kernel}` on {device:?}: {launches} launches in {time:?}")
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for KernelProfile {
    fn format(&self, f: defmt::Formatter<'_>) {
        let Self { kernel, device, launches, timed, time, percent_of_roofline, .. } = self;
        defmt::write!(f, "`{=str}` on {=str}: {} launches, ", kernel, device.as_str(), launches);
        let nanoseconds = time.as_nanos() as u64;
        defmt::write!(f, "{} timed in {} ns", timed, nanoseconds);
        if let Some(percent) = percent_of_roofline {
            defmt::write!(f, ", {}% of roofline", percent);
        }
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Profile {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{=[?]}", self.kernels.as_slice());
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.kernels.iter().map(|row| row.kernel.chars().count()).fold(6, usize::max);
        writeln!(f, "{:width$}  launches    total ms     mean us  roofline  device", "kernel")?;
        for row in &self.kernels {
            write!(f, "{:width$}  {:8}", row.kernel, row.launches)?;
            let seconds = row.time.as_secs_f64();
            match row.timed {
                0 => write!(f, "  {:>10}  {:>10}", "-", "-"),
                n => write!(f, "  {:10.3}  {:10.2}", seconds * 1e3, seconds * 1e6 / n as f64),
            }?;
            match row.percent_of_roofline {
                Some(percent) => write!(f, "  {percent:7.0}%"),
                None => write!(f, "  {:>8}", "-"),
            }?;
            writeln!(f, "  {}", row.device.escape_debug())?;
        }
        Ok(())
    }
}
