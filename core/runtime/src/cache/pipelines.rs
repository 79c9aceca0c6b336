//! Compiled pipelines, which are too large to be records.

use super::record::Digest;
use super::settings::Settings;
use super::{Key, generation};
use crate::sync::AtomicU32;
use crate::sync::Ordering::Relaxed;
use crate::{Event, system};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use kernlet_kernel::Error;

/// The most bytes that a [`PipelineStore`] is given for one key.
pub const MAX_PIPELINE_BYTES: usize = 8 << 20;

/// It ends with the format.
const MAGIC: &[u8] = b"KERNPIPE\x01";

/// The part of a [`Store`](super::Store) that keeps what GPU drivers have compiled. It may drop any
/// of that at any time.
///
/// # Safety
/// A GPU's driver trusts these bytes. Damage is found by a checksum, but `get` must give nothing
/// that was made to pass for what `put` was given.
pub unsafe trait PipelineStore: Sync {
    /// The bytes under `key`.
    ///
    /// # Errors
    /// The store cannot be read.
    fn get(&self, key: &Key) -> Result<Option<Vec<u8>>, Error>;

    /// Replaces the bytes under `key`.
    ///
    /// # Errors
    /// The store cannot be written.
    fn put(&self, key: &Key, bytes: &[u8]) -> Result<(), Error>;

    /// Drops them all.
    ///
    /// # Errors
    /// The store cannot be changed.
    fn clear(&self) -> Result<(), Error>;
}

/// Where a driver keeps one pipeline. Trouble with it is a warning, and never an error.
/// It is for `kernlet-gpu`, and no part of the API.
#[doc(hidden)]
pub struct PipelineEntry {
    store: &'static dyn PipelineStore,
    device: String,
    key: Key,
}

impl PipelineEntry {
    /// The entry for what the device of this name builds from `recipe`. `None` if caching is off, or
    /// the store keeps no pipelines.
    pub fn new(device: &str, recipe: &[&[u8]]) -> Option<Self> {
        let settings = Settings::current();
        let store = settings.store().pipelines().filter(|_| !settings.is_off)?;
        let mut digest = Digest::new();
        [MAGIC, device.as_bytes()].iter().chain(recipe).for_each(|field| digest.add_field(field));
        Some(Self { store, device: device.into(), key: digest.finish() })
    }

    /// What was last [put](Self::put) here, if it is intact.
    pub fn get(&self) -> Option<Vec<u8>> {
        let bytes = self.store.get(&self.key).inspect_err(|error| self.warn(error)).ok()??;
        let parts = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
        let intact = parts.filter(|&(seal, body)| *seal == self.seal(body));
        if intact.is_none() {
            self.warn(&Error::Cache { reason: "a stored pipeline is damaged" });
        }
        intact.map(|(_, body)| body.into())
    }

    /// Keeps `body` for later runs.
    ///
    /// # Safety
    /// Any driver that asks for this entry trusts `body`, which must be what it would have stored.
    pub unsafe fn put(&self, body: &[u8]) {
        let bytes = [MAGIC, &self.seal(body), body].concat();
        let outcome = match bytes.len() {
            ..=MAX_PIPELINE_BYTES => self.store.put(&self.key, &bytes),
            _ => Err(Error::Cache { reason: "a pipeline is too large to keep" }),
        };
        outcome.unwrap_or_else(|error| self.warn(&error));
    }

    /// Logs trouble, once until the cache's settings change.
    pub fn warn(&self, error: &Error) {
        /// One more than the generation that last had a warning.
        static WARNED: AtomicU32 = AtomicU32::new(0);
        let now = generation().wrapping_add(1);
        if let Some(system) = system::get().filter(|_| WARNED.swap(now, Relaxed) != now) {
            system.log(&self.device, &Event::CacheFailed(error));
        }
    }

    /// It covers the key, so that bytes which turn up under another count as damaged.
    fn seal(&self, body: &[u8]) -> Key {
        let mut digest = Digest::new();
        [&self.key[..], body].iter().for_each(|field| digest.add_field(field));
        digest.finish()
    }
}

impl fmt::Debug for PipelineEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PipelineEntry").finish_non_exhaustive()
    }
}
