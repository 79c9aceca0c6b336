//! The store that lasts as long as the process.

use super::{Key, MAX_RECORD_BYTES, Store};
use crate::sync::{Arc, Chain, Lock};
use core::fmt;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::THREADED;

/// Keys are spread over this many lists, because a bundle can hold over 30,000 entries, and each
/// that is added searches a list. A microcontroller has no room for so many.
const CHAINS: usize = if THREADED { 64 } else { 1 };

/// An empty record stands for none.
type Slot = Lock<Arc<[u8]>>;

/// A store on the heap. It never waits, so an interrupt can use it.
pub struct MemoryStore([Chain<(Key, Slot)>; CHAINS]);

impl MemoryStore {
    /// An empty store.
    pub const fn new() -> Self {
        Self([const { Chain::new() }; CHAINS])
    }

    fn chain(&self, key: &Key) -> &Chain<(Key, Slot)> {
        &self.0[usize::from(key[0]) % CHAINS]
    }
}

/// What the slot held. If that is `swap.0`, then `swap.1` has taken its place.
#[inline(never)]
fn exchange(slot: &Slot, swap: Option<(&[u8], &Arc<[u8]>)>) -> Arc<[u8]> {
    slot.with(|now| match swap {
        Some((old, new)) if now.as_ptr() == old.as_ptr() => core::mem::replace(now, new.clone()),
        _ => now.clone(),
    })
}

impl Store for MemoryStore {
    #[inline(never)]
    fn get(&self, key: &Key, record: &mut [u8; MAX_RECORD_BYTES]) -> Result<usize, Error> {
        let Some(entry) = self.chain(key).find(|it| it.0 == *key) else { return Ok(0) };
        let kept = exchange(&entry.1, None);
        Ok(record.iter_mut().zip(&*kept).map(|(to, from)| *to = *from).count())
    }

    #[inline(never)]
    fn put(
        &self,
        key: &Key,
        record: &[u8],
        stays: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        let new = Arc::<[u8]>::of(record.into());
        let (entry, is_done) =
            self.chain(key).find_or_add(|it| it.0 == *key, || (*key, Lock::new(new.clone())));
        if !is_done {
            loop {
                let old = exchange(&entry.1, None);
                if (!old.is_empty() && stays(&old))
                    || Arc::ptr_eq(&exchange(&entry.1, Some((&old, &new))), &old)
                {
                    break;
                }
            }
        }
        Ok(())
    }

    fn remove(&self, key: &Key) -> Result<(), Error> {
        self.put(key, &[], &mut |_| false)
    }

    fn scan(&self, visit: &mut dyn FnMut(&Key, &[u8])) -> Result<(), Error> {
        for chain in &self.0 {
            for entry in chain.links() {
                let record = exchange(&entry.1, None);
                if !record.is_empty() {
                    visit(&entry.0, &record);
                }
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
