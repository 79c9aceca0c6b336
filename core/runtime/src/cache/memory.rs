//! The store that lasts as long as the process.

use super::{Key, MAX_RECORD_BYTES, Store};
use crate::sync::{Arc, Chain, Lock};
use core::fmt;
use kernlet_kernel::Error;

type Slot = Lock<Option<Arc<[u8]>>>;

/// A store on the heap. It never waits, so an interrupt can use it.
pub struct MemoryStore(Chain<(Key, Slot)>);

impl MemoryStore {
    /// An empty store.
    pub const fn new() -> Self {
        Self(Chain::new())
    }
}

fn read(slot: &Slot) -> Option<Arc<[u8]>> {
    slot.with(|record| record.clone())
}

impl Store for MemoryStore {
    fn get(&self, key: &Key, record: &mut [u8; MAX_RECORD_BYTES]) -> Result<usize, Error> {
        let Some(kept) = self.0.find(|it| it.0 == *key).and_then(|it| read(&it.1)) else {
            return Ok(0);
        };
        Ok(record.iter_mut().zip(&*kept).map(|(to, from)| *to = *from).count())
    }

    fn put(
        &self,
        key: &Key,
        record: &[u8],
        stays: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        let (entry, _) = self.0.find_or_add(|it| it.0 == *key, || (*key, Lock::new(None)));
        let address = |record: &Option<Arc<[u8]>>| record.as_ref().map(|it| it.as_ptr());
        let mut new = Some(Arc::from(record));
        loop {
            let old = read(&entry.1);
            let exchange = |now: &mut _| {
                (address(now) == address(&old)).then(|| core::mem::swap(now, &mut new)).is_some()
            };
            if old.as_deref().is_some_and(&mut *stays) || entry.1.with(exchange) {
                return Ok(());
            }
        }
    }

    fn remove(&self, key: &Key) -> Result<(), Error> {
        drop(self.0.find(|it| it.0 == *key).map(|it| it.1.with(Option::take)));
        Ok(())
    }

    fn scan(&self, visit: &mut dyn FnMut(&Key, &[u8])) -> Result<(), Error> {
        for entry in self.0.links() {
            if let Some(record) = read(&entry.1) {
                visit(&entry.0, &record);
            }
        }
        Ok(())
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}
