//! Where entries outlast the table.

use kernlet_kernel::Error;

/// What a record is kept under. Its bytes are a digest, and mean nothing to a store.
pub type Key = [u8; 16];

/// No record is longer than this, and none is empty. Most take 50 to 80 bytes.
pub const MAX_RECORD_BYTES: usize = 160;

/// A map from keys to short records, such as a folder or a log in flash.
///
/// Records carry their own checksum, so a store need not notice damage. It owes one thing: a write
/// that fails or is cut short leaves every record, the one being replaced included, as it was.
///
/// No lock is held during a call, and any thread may make one. So may an interrupt that probes or
/// tunes: a store that is in use then gives [`Error::Busy`], and never waits. No error stops a
/// probe or a tune. It costs a warning, and the value is kept only in memory.
pub trait Store: Sync {
    /// Copies the record under `key` to the start of `record`, and gives its length: 0 if there is
    /// none.
    ///
    /// # Errors
    /// It cannot be read.
    fn get(&self, key: &Key, record: &mut [u8; MAX_RECORD_BYTES]) -> Result<usize, Error>;

    /// Keeps `record` under `key`, unless there is one already and `stays` is true of it. No other
    /// write to the key may come between that test and this one.
    ///
    /// # Errors
    /// It cannot be written.
    fn put(
        &self,
        key: &Key,
        record: &[u8],
        stays: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Error>;

    /// Forgets the record under `key`, if there is one. A log may append an empty record instead.
    ///
    /// # Errors
    /// It cannot be removed.
    fn remove(&self, key: &Key) -> Result<(), Error>;

    /// Shows every record to `visit`, which does not call the store. A log may show a key many
    /// times, oldest first: the last counts, and an empty record stands for none.
    ///
    /// # Errors
    /// The records cannot be listed.
    fn scan(&self, visit: &mut dyn FnMut(&Key, &[u8])) -> Result<(), Error>;

    /// Where compiled GPU pipelines go. By default they are not kept.
    fn pipelines(&self) -> Option<&dyn super::PipelineStore> {
        None
    }
}
