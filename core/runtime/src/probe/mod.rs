//! Measuring how fast a device moves bytes, does arithmetic and takes launches.
//!
//! `docs/probes.md` says what each figure means, and how it is taken.

mod bench;
mod hold;
mod kernels;
mod roofline;
mod sample;
mod stored;
mod sweep;

pub use roofline::least_time;
pub use stored::Stored;
pub use sweep::{Sweep, sweep};

pub(crate) use hold::Holds;
pub(crate) use roofline::least_nanoseconds;

use crate::Device;
use crate::cache::{self, Kind};
use crate::observe::Mode;
use bench::Recipe;
use hold::Hold;
use kernlet_kernel::{Element, Error};
use stored::{VERSION, rate};

/// The bytes in the smallest working set. Every working set is a multiple of it.
pub const SMALLEST: u32 = 2 << 10;
/// The bytes in the largest working set that a sweep or a roofline uses, which is taken to stand
/// for main memory.
pub const LARGEST: u32 = 256 << 20;

/// Something to measure. A working set is in bytes, and is rounded down to a multiple of
/// [`SMALLEST`], or else up to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Probe {
    /// Bytes read, going over this working set again and again.
    Read(u32),
    /// Bytes written, likewise.
    Write(u32),
    /// Bytes read plus bytes written, copying one half of the working set to the other.
    Copy(u32),
    /// Operations on values in registers. A multiply and an add are two.
    Arithmetic(Element),
    /// Operations on cooperative matrices of `f16` with `f32` sums. A device that has none gives
    /// [`Error::Unsupported`].
    Matrix,
    /// Launches of a kernel that does next to nothing, one after another on one stream.
    Launch,
}

/// What a probe found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Figure {
    /// The bytes, operations or launches in a second. It is finite and positive.
    pub per_second: f32,
    /// Whether it came from the cache, with nothing measured.
    pub is_cached: bool,
}

/// The cached figure for this kind of device, or else a new one, which is then cached. To measure,
/// it [has the device to itself](Device::exclusive), and it stays out of recordings and profiles.
///
/// # Errors
/// [`Error::Unsupported`], [`Error::NoClock`], [`Error::OutOfMemory`] if the working set does not
/// fit, or [`Error::Skipped`] in [`Mode::CompileOnly`]. Otherwise the device cannot be had, has
/// failed, or gave a wrong result. No error is cached.
#[inline]
pub fn measure(device: &Device, probe: Probe) -> Result<Figure, Error> {
    figure(device, Recipe::of(probe)?, false)
}

/// Like [`measure`], but the figure is always new, and replaces the cached one.
///
/// # Errors
/// As for [`measure`]. The cached figure then stays.
#[inline]
pub fn remeasure(device: &Device, probe: Probe) -> Result<Figure, Error> {
    figure(device, Recipe::of(probe)?, true)
}

fn figure(device: &Device, recipe: Recipe, is_forced: bool) -> Result<Figure, Error> {
    recipe.require(device)?;
    let name = stored::name(recipe, cfg!(debug_assertions));
    let cached = || {
        let value = (!is_forced).then(|| cache::get(device, Kind::Probe, VERSION, &name))??;
        Some(Figure { per_second: rate(&value)?, is_cached: true })
    };
    if let Some(figure) = cached() {
        return Ok(figure);
    }
    let capture = device.capture();
    if capture.mode == Mode::CompileOnly {
        return Err(recipe.skip(device));
    }
    device.measuring().exclusive(|holder| {
        // Whoever had the device before may have been measuring the same.
        if let Some(figure) = cached() {
            return Ok(figure);
        }
        let epoch = cache::epoch();
        let measured = recipe.measure(holder, &Hold::new(holder))?;
        if let Some(collector) = &capture.collector {
            collector.count(|statistics| statistics.probes += 1);
        }
        if cache::epoch() != epoch {
            return Ok(Figure { per_second: measured, is_cached: false });
        }
        let bytes = measured.to_le_bytes();
        let put = |replace| rate(&cache::put(device, Kind::Probe, VERSION, &name, &bytes, replace));
        // An entry that is no figure gives way.
        let per_second = put(is_forced).or_else(|| put(true)).unwrap_or(measured);
        Ok(Figure { per_second, is_cached: false })
    })?
}
