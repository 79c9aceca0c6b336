//! Where the results of probes and tunes, and compiled GPU pipelines, are kept.
//!
//! With `std` they go to files in the user's cache folder, or in `KERNLET_CACHE_DIR`. Without it
//! they stay in memory, unless the application supplies a [`Store`]. See `docs/cache.md`.

#[cfg(feature = "std")]
mod files;
#[cfg(feature = "std")]
mod folder;

use crate::{Error, system};
use alloc::string::String;
use alloc::vec::Vec;
use kernlet_runtime::cache;

#[cfg(feature = "std")]
pub use files::{FileStore, import_file};
#[cfg(feature = "std")]
pub use folder::folder;
#[cfg(feature = "flash")]
pub use kernlet_runtime::cache::FlashStore;
pub use kernlet_runtime::cache::{
    Entry, Key, Kind, MAX_BUNDLE_BYTES, MAX_PIPELINE_BYTES, MAX_RECORD_BYTES, MemoryStore,
    PipelineStore, Store,
};

/// Keeps entries in `store` from now on, or with `None` in the usual place again.
pub fn set_store(store: Option<&'static dyn Store>) {
    system::install();
    cache::set_store(store);
}

/// Switches caching on or off. While it is off, nothing uses a store or a bundle.
pub fn set_enabled(is_on: bool) {
    system::install();
    cache::set_enabled(is_on);
}

/// Switches to a set of entries of its own, such as `battery`. A process starts in `default`.
///
/// # Errors
/// [`Error::Cache`] if the name is empty, or over 32 bytes long.
pub fn set_environment(name: &str) -> Result<(), Error> {
    system::install();
    cache::set_environment(name)
}

/// The name of the environment in use.
pub fn environment() -> String {
    system::install();
    cache::environment()
}

/// Every entry in the store that this release can read, of every environment, in order.
///
/// # Errors
/// The store cannot be read.
pub fn list() -> Result<Vec<Entry>, Error> {
    system::install();
    cache::list()
}

/// Empties the store, of every environment and of pipelines, and says how many entries it had.
///
/// # Errors
/// The store cannot be changed.
pub fn clear() -> Result<usize, Error> {
    system::install();
    cache::clear()
}

/// The stored entries of the current environment, as a bundle.
///
/// # Errors
/// The store cannot be read, or the bundle would be over [`MAX_BUNDLE_BYTES`].
pub fn export() -> Result<Vec<u8>, Error> {
    system::install();
    cache::export()
}

/// Adds a bundle's entries to the current environment, and says how many were new.
///
/// # Errors
/// The bundle is refused as by [`use_bundle`], or the store cannot be written.
pub fn import(bundle: &[u8]) -> Result<usize, Error> {
    system::install();
    cache::import(bundle)
}

/// Reads what the store lacks from `bundle`, where it lies, as with `include_bytes!`.
///
/// # Errors
/// [`Error::Cache`] if it is not a bundle, is damaged or is from a later release. Nothing changes.
pub fn use_bundle(bundle: &'static [u8]) -> Result<(), Error> {
    system::install();
    cache::use_bundle(bundle)
}
