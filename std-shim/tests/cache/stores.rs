//! A store that the application supplies.

use crate::support::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Records = Vec<(Key, Vec<u8>)>;

/// Only ever appended to, like flash, and busy when it is in use.
#[derive(Default)]
struct Log {
    records: Mutex<Records>,
    calls: AtomicUsize,
    failure: Mutex<Option<Error>>,
    /// Runs in the middle of the next call.
    interrupt: Mutex<Option<fn()>>,
}

impl Log {
    fn with<T>(&self, work: impl FnOnce(&mut Records) -> T) -> Result<T, Error> {
        self.calls.fetch_add(1, Relaxed);
        self.failure.lock().unwrap().clone().map_or(Ok(()), Err)?;
        let mut records = self.records.try_lock().map_err(|_| Error::Busy)?;
        let interrupt = self.interrupt.lock().unwrap().take();
        interrupt.inspect(|interrupt| interrupt());
        Ok(work(&mut records))
    }
}

fn last<'a>(records: &'a Records, key: &Key) -> &'a [u8] {
    records.iter().rfind(|it| it.0 == *key).map_or(&[], |it| &it.1)
}

impl Store for Log {
    fn get(&self, key: &Key, record: &mut [u8; MAX_RECORD_BYTES]) -> Result<usize, Error> {
        self.with(|records| {
            let found = last(records, key);
            record[..found.len()].copy_from_slice(found);
            found.len()
        })
    }

    fn put(
        &self,
        key: &Key,
        new: &[u8],
        stays: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        self.with(|records| {
            if !stays(last(records, key)) {
                records.push((*key, new.into()));
            }
        })
    }

    fn remove(&self, key: &Key) -> Result<(), Error> {
        self.with(|records| records.push((*key, Vec::new())))
    }

    fn scan(&self, visit: &mut dyn FnMut(&Key, &[u8])) -> Result<(), Error> {
        self.with(|records| records.iter().for_each(|(key, record)| visit(key, record)))
    }
}

#[test]
fn a_log_serves_as_a_store() {
    let (_alone, _) = fresh();
    use_store(Log::default());
    let device = part("a");
    runtime::put(&device, Kind::Probe, 0, b"old", b"0", false);
    put(&device, "copy", "1");
    replace(&device, "copy", "2");
    restart();
    assert_eq!(get(&device, "copy").unwrap(), "2");
    let [entry] = cache::list().unwrap().try_into().unwrap();
    assert_eq!(entry.value, b"2");
    assert_eq!(cache::clear(), Ok(1));
    assert_eq!(get(&device, "copy"), None);
}

#[test]
fn a_warm_get_calls_no_store_and_allocates_nothing() {
    let (_alone, _) = fresh();
    let log = use_store(Log::default());
    let (device, twin) = (part("a"), part("a"));
    let get = |device| assert_eq!(runtime::get(device, Kind::Tune, 1, b"n").unwrap(), b"v");
    runtime::put(&device, Kind::Tune, 1, b"n", b"v", false);
    restart();
    get(&device);
    let calls = log.calls.load(Relaxed);
    assert_eq!(allocated(|| get(&twin)), 0);
    assert_eq!(log.calls.load(Relaxed), calls);
}

#[test]
fn a_store_that_fails_costs_one_warning() {
    let (_alone, _) = fresh();
    let log = use_store(Log::default());
    *log.failure.lock().unwrap() = Some(Error::Cache { reason: "worn out" });
    let device = part("a");
    assert_eq!(put(&device, "copy", "1"), "1");
    assert_eq!(put(&device, "copy", "2"), "1");
    assert_eq!(put(&device, "read", "3"), "3");
    assert_eq!(warnings(), ["the cache: worn out; results may be measured or compiled again"]);
    assert_eq!(cache::list(), Err(Error::Cache { reason: "worn out" }));
}

#[test]
fn a_bundle_does_not_hide_the_value_of_a_store_that_was_busy() {
    let (_alone, _) = fresh();
    let device = part("a");
    put(&device, "copy", "bundled");
    cache::use_bundle(cache::export().unwrap().leak()).unwrap();
    let log = use_store(Log::default());
    replace(&device, "copy", "stored");
    restart();
    *log.failure.lock().unwrap() = Some(Error::Busy);
    assert_eq!(get(&device, "copy").unwrap(), "bundled");
    *log.failure.lock().unwrap() = None;
    assert_eq!(get(&device, "copy").unwrap(), "stored");
}

/// This would never end if a lock were held while the store is called.
#[test]
fn an_interrupt_in_the_middle_of_a_store_does_not_wait() {
    let (_alone, _) = fresh();
    let log = use_store(Log::default());
    put(&part("a"), "warm", "1");
    *log.interrupt.lock().unwrap() = Some(|| {
        assert_eq!(get(&part("a"), "warm").unwrap(), "1");
        assert_eq!(put(&part("a"), "cold", "2"), "2");
    });
    assert_eq!(put(&part("a"), "copy", "3"), "3");
    assert_eq!(get(&part("a"), "cold").unwrap(), "2");
    assert!(warnings().is_empty());
}

#[test]
fn a_value_stays_in_the_environment_that_it_was_put_in() {
    let (_alone, _) = fresh();
    let log = use_store(Log::default());
    *log.interrupt.lock().unwrap() = Some(|| cache::set_environment("other").unwrap());
    put(&part("a"), "copy", "1");
    assert_eq!(get(&part("a"), "copy"), None);
    assert_eq!(cache::list().unwrap()[0].environment, "default");
}

#[test]
fn no_damage_to_a_record_gives_a_wrong_value() {
    let (_alone, _) = fresh();
    let log = use_store(Log::default());
    let device = part("a");
    put(&device, "read", "2");
    put(&device, "copy", "1");
    let [.., (_, another), (key, whole)] = &*log.records.lock().unwrap().clone() else { panic!() };

    let cut = (1..whole.len()).map(|len| whole[..len].to_vec());
    let flipped = (0..8 * whole.len()).map(|bit| {
        let mut record = whole.clone();
        record[bit / 8] ^= 1 << (bit % 8);
        record
    });
    for record in cut.chain(flipped).chain([another.clone(), [whole, &[0][..]].concat()]) {
        log.records.lock().unwrap().push((*key, record));
        restart();
        assert_eq!(get(&device, "copy"), None);
        assert_eq!(put(&device, "copy", "1"), "1");
        assert_eq!(stored(log, key), *whole);
        assert_eq!(warnings().len(), 1);
    }
}
