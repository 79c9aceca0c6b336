//! The store that lasts through a reset: a log in NOR flash. `docs/cache.md` gives its format.
//!
//! The flash is two halves, and the one with the later header holds the log. When that is full, what
//! still counts is copied to the other, whose header is written last. So the half that is being
//! erased or filled is never the one that is read, whatever a loss of power leaves in it.

mod item;
mod log;

use super::{Key, MAX_RECORD_BYTES, Store};
use core::fmt;
use core::ops::Range;
use embedded_storage::nor_flash::NorFlash;
use kernlet_kernel::Error;
use log::Log;
use spin::mutex::{SpinMutex, SpinMutexGuard};

/// A store in NOR flash. If power is lost during a write, the entry has its old value or its new
/// one, and the others are untouched.
///
/// It masks no interrupts and uses no heap. A caller that finds it in use gets [`Error::Busy`].
pub struct FlashStore<F>(SpinMutex<Log<F>>);

impl<F: NorFlash> FlashStore<F> {
    /// A store in this range of `flash`, which nothing else may use. The range need not be erased.
    ///
    /// # Errors
    /// [`Error::Cache`] unless the range is inside the flash, and is two equal halves of whole
    /// sectors and at least 256 bytes each; or if the flash's word does not divide 32 bytes.
    pub fn new(flash: F, range: Range<u32>) -> Result<Self, Error> {
        Ok(Self(SpinMutex::new(Log::new(flash, range)?)))
    }

    fn log(&self) -> Result<SpinMutexGuard<'_, Log<F>>, Error> {
        self.0.try_lock().ok_or(Error::Busy)
    }
}

impl<F: NorFlash + Send> Store for FlashStore<F> {
    fn get(&self, key: &Key, record: &mut [u8; MAX_RECORD_BYTES]) -> Result<usize, Error> {
        let mut len = 0;
        self.scan(&mut |found, bytes| {
            if found == key {
                len = record.iter_mut().zip(bytes).map(|(to, from)| *to = *from).count();
            }
        })?;
        Ok(len)
    }

    fn put(
        &self,
        key: &Key,
        record: &[u8],
        stays: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        self.log()?.put(key, record, stays)
    }

    fn remove(&self, key: &Key) -> Result<(), Error> {
        self.put(key, &[], &mut |_| false)
    }

    fn scan(&self, visit: &mut dyn FnMut(&Key, &[u8])) -> Result<(), Error> {
        self.log()?.scan(visit)
    }
}

impl<F> fmt::Debug for FlashStore<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlashStore").finish_non_exhaustive()
    }
}
