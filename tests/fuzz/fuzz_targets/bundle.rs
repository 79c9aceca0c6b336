//! A bundle is refused whole, or else imported, exported and embedded.

#![no_main]

use kernlet::Error;
use kernlet::cache::{self, Key, MAX_RECORD_BYTES, Store};
use kernlet_fuzz::{pieces, read_everything, seal};
use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};

/// Unlike a `MemoryStore`, it frees what is removed, so that runs leave nothing behind.
struct Map(Mutex<BTreeMap<Key, Vec<u8>>>);

impl Store for Map {
    fn get(&self, key: &Key, record: &mut [u8; MAX_RECORD_BYTES]) -> Result<usize, Error> {
        let kept = self.0.lock().unwrap().get(key).cloned().unwrap_or_default();
        record[..kept.len()].copy_from_slice(&kept);
        Ok(kept.len())
    }

    fn put(
        &self,
        key: &Key,
        record: &[u8],
        stays: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        assert!((1..=MAX_RECORD_BYTES).contains(&record.len()));
        let mut map = self.0.lock().unwrap();
        if !map.get(key).is_some_and(|old| stays(old)) {
            map.insert(*key, record.into());
        }
        Ok(())
    }

    fn remove(&self, key: &Key) -> Result<(), Error> {
        self.0.lock().unwrap().remove(key);
        Ok(())
    }

    fn scan(&self, visit: &mut dyn FnMut(&Key, &[u8])) -> Result<(), Error> {
        self.0.lock().unwrap().iter().for_each(|(key, record)| visit(key, record));
        Ok(())
    }
}

static STORE: Map = Map(Mutex::new(BTreeMap::new()));
static EMPTY: LazyLock<Vec<u8>> = LazyLock::new(|| cache::export().unwrap());

fn check(bundle: &[u8]) {
    let (empty, imported) = (&*EMPTY, cache::import(bundle));
    assert_eq!(read_everything(), imported.clone().unwrap_or(0));
    let exported = cache::export().unwrap();
    assert!(imported.is_ok() || exported == *empty);
    cache::clear().unwrap();
    assert_eq!(cache::import(&exported).unwrap(), imported.clone().unwrap_or(0));
    assert_eq!(cache::export().unwrap(), exported);
    cache::clear().unwrap();

    // SAFETY: another bundle takes its place before this function returns.
    let embedded = cache::use_bundle(unsafe { &*std::ptr::from_ref(bundle) });
    assert_eq!(embedded, imported.map(drop));
    read_everything();
    cache::use_bundle(empty).unwrap();
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    cache::set_store(Some(&STORE));
    // The longest name leaves the least room in a record.
    cache::set_environment(&"e".repeat(32)).unwrap();
    check(input);
    let mut mended = input.to_vec();
    if let Some(rest) = mended.get_mut(8..) {
        let body = rest.len().saturating_sub(4);
        pieces(&mut rest[..body]).for_each(seal);
        seal(rest);
        check(&mended);
    }
});
