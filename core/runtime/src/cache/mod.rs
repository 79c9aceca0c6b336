//! What has been measured, kept for each kind of part. `docs/cache.md` gives the formats.
//!
//! A value is looked for in the process's table, then in the [`Store`], then in the embedded bundle.
//! The store is called under no lock, and nothing here waits. The hidden items are public for
//! tests and for Kernlet's own crates, and are no part of the API.

mod bundle;
mod contents;
#[cfg(feature = "flash")]
mod flash;
mod memory;
mod part;
mod pipelines;
mod place;
mod record;
mod settings;
mod store;
mod table;

pub use bundle::{MAX_BUNDLE_BYTES, use_bundle};
pub use contents::{Entry, clear, export, import, list};
#[cfg(feature = "flash")]
pub use flash::FlashStore;
pub use memory::MemoryStore;
pub use pipelines::{MAX_PIPELINE_BYTES, PipelineEntry, PipelineStore};
pub use settings::{environment, generation, set_enabled, set_environment, set_store};
pub use store::{Key, MAX_RECORD_BYTES, Store};

use crate::Device;

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Kind {
    /// A figure from a probe.
    Probe = 1,
    /// The winner of a tune.
    Tune = 2,
}

const MAX_NAME_BYTES: usize = 48;
const MAX_VALUE_BYTES: usize = 24;

/// The bytes of an entry.
#[doc(hidden)]
pub type Value = heapless::Vec<u8, MAX_VALUE_BYTES>;

/// Changes with the settings, and with the board's clock rate. What was measured under one epoch
/// must not be kept or used under another.
pub(crate) fn epoch() -> u32 {
    let clock_hz = crate::board::get().and_then(|board| board.clock_hz());
    generation() ^ clock_hz.unwrap_or(0).wrapping_mul(0x9e37_79b1)
}

/// The value kept under `name` for parts like `device`. Once it has been found, finding it again
/// takes no I/O and no allocation.
///
/// # Panics
/// If `name` is over 48 bytes long.
#[doc(hidden)]
pub fn get(device: &Device, kind: Kind, version: u16, name: &[u8]) -> Option<Value> {
    place::access(device, kind, version, name, None, false)
}

/// Keeps `value`, and gives the value that stands: the first writer's, unless `replace`. The first
/// value of a `version` drops the part's older ones of that `kind`.
///
/// # Panics
/// If `name` is over 48 bytes long, or `value` over 24.
#[doc(hidden)]
pub fn put(
    device: &Device,
    kind: Kind,
    version: u16,
    name: &[u8],
    value: &[u8],
    replace: bool,
) -> Value {
    let Ok(value) = Value::from_slice(value) else { panic!("a cached value is too long") };
    place::access(device, kind, version, name, Some(&value), replace).unwrap_or(value)
}
