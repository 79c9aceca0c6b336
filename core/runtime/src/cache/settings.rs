//! Which store, environment and bundle the process uses.

use super::{MemoryStore, Store};
use crate::sync::Ordering::{Acquire, Release};
use crate::sync::{AtomicU32, Lock};
use crate::system;
use alloc::string::String;
use kernlet_kernel::Error;

pub(super) const MAX_ENVIRONMENT_BYTES: usize = 32;

/// The environment that a process starts in is stored as an empty name.
const DEFAULT: &str = "default";

/// Every field starts as zero, so that the static takes no flash.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    store: Option<&'static dyn Store>,
    environment: [u8; MAX_ENVIRONMENT_BYTES],
    environment_len: u8,
    /// The records of the embedded bundle.
    pub(super) bundle: Option<&'static [u8]>,
    pub(super) is_off: bool,
    /// How many changes led to these settings.
    pub(super) generation: u32,
}

static CURRENT: Lock<Settings> = Lock::new(Settings {
    store: None,
    environment: [0; _],
    environment_len: 0,
    bundle: None,
    is_off: false,
    generation: 0,
});
static GENERATION: AtomicU32 = AtomicU32::new(0);
static MEMORY: MemoryStore = MemoryStore::new();

impl Settings {
    pub(super) fn current() -> Self {
        CURRENT.with(|current| *current)
    }

    /// Makes a change, after which the table loads again.
    pub(super) fn change(change: impl FnOnce(&mut Self)) {
        CURRENT.with(|settings| {
            change(settings);
            settings.generation = settings.generation.wrapping_add(1);
            GENERATION.store(settings.generation, Release);
        });
    }

    pub(super) fn store(&self) -> &'static dyn Store {
        self.store.or_else(|| system::get()?.store()).unwrap_or(&MEMORY)
    }

    /// Whether the store is the runtime's own memory, which the table would only double.
    pub(super) fn is_resident(&self) -> bool {
        core::ptr::addr_eq(self.store(), &raw const MEMORY)
    }

    pub(super) fn environment(&self) -> &[u8] {
        self.environment.get(..self.environment_len.into()).unwrap_or_default()
    }
}

/// Keeps entries in `store` from now on, or with `None` in the usual place again: files with `std`,
/// and memory without.
pub fn set_store(store: Option<&'static dyn Store>) {
    Settings::change(|settings| settings.store = store);
}

/// Switches caching on or off. While it is off, probes and tunes neither read nor write any store
/// or bundle.
pub fn set_enabled(is_on: bool) {
    Settings::change(|settings| settings.is_off = !is_on);
}

/// Switches to a set of entries of its own, such as one for `battery` and one for `mains`. A
/// process starts in `default`.
///
/// # Errors
/// [`Error::Cache`] if the name is empty, or over 32 bytes long.
pub fn set_environment(name: &str) -> Result<(), Error> {
    if name.is_empty() || name.len() > MAX_ENVIRONMENT_BYTES {
        return Err(Error::Cache { reason: "an environment's name must be 1 to 32 bytes long" });
    }
    let name = if name == DEFAULT { &[] } else { name.as_bytes() };
    let mut padded = [0; _];
    padded[..name.len()].copy_from_slice(name);
    Settings::change(|it| (it.environment, it.environment_len) = (padded, name.len() as u8));
    Ok(())
}

/// The name of the environment in use.
pub fn environment() -> String {
    environment_name(Settings::current().environment())
}

pub(super) fn environment_name(stored: &[u8]) -> String {
    if stored.is_empty() { DEFAULT.into() } else { String::from_utf8_lossy(stored).into() }
}

/// Changes whenever the environment, the store or its contents are switched, cleared or imported.
/// Whoever keeps copies of entries drops them then.
#[doc(hidden)]
pub fn generation() -> u32 {
    GENERATION.load(Acquire)
}
