//! Parts that only have properties, and a cache that starts empty.

pub use kernlet::cache::{self, Key, Kind, MAX_RECORD_BYTES, MemoryStore, Store};
pub use kernlet::{Device, Error, Properties};
pub use kernlet_runtime::cache as runtime;

use kernlet::driver::{self, Command, Driver, Memory};
use kernlet::{DeviceKind, Event};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

const VERSION: u16 = 5;

struct Part(Properties);

impl Driver for Part {
    fn properties(&self) -> Properties {
        self.0.clone()
    }

    fn allocate(&self, _: Layout) -> Result<Memory, Error> {
        Err(Error::DeviceLost)
    }

    fn submit(&self, _: Command<'_>) -> Result<(), Error> {
        Err(Error::DeviceLost)
    }
}

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn part(name: &str) -> Device {
    part_with(name, |_| ())
}

pub fn part_with(name: &str, change: impl FnOnce(&mut Properties)) -> Device {
    let mut properties = Properties::new(name, DeviceKind::Other, "test", 1 << 20);
    change(&mut properties);
    let device = driver::open(Part(properties));
    device.logger().redirect(Some(&|event| {
        if let Event::CacheFailed(_) = event {
            WARNINGS.lock().unwrap().push(event.to_string());
        }
    }));
    device
}

/// Those given since the last call.
pub fn warnings() -> Vec<String> {
    std::mem::take(&mut WARNINGS.lock().unwrap())
}

pub type Alone = MutexGuard<'static, ()>;

/// This test's turn, with an empty store and no other setting.
pub fn fresh() -> (Alone, &'static MemoryStore) {
    static TURN: Mutex<()> = Mutex::new(());
    let alone = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let store = use_store(MemoryStore::new());
    cache::use_bundle(cache::export().unwrap().leak()).unwrap();
    cache::set_environment("default").unwrap();
    cache::set_enabled(true);
    kernlet::set_board(None);
    warnings();
    (alone, store)
}

#[cfg(feature = "std")]
pub fn fresh_folder() -> (Alone, tempfile::TempDir) {
    let (alone, folder) = (fresh().0, tempfile::tempdir().unwrap());
    use_store(cache::FileStore::new(folder.path()));
    (alone, folder)
}

pub fn use_store<S: Store>(store: S) -> &'static S {
    let store = Box::leak(Box::new(store));
    cache::set_store(Some(store));
    store
}

/// Drops the table, as if the process had started again.
pub fn restart() {
    cache::set_environment(&cache::environment()).unwrap();
}

pub fn stored(store: &dyn Store, key: &Key) -> Vec<u8> {
    let mut record = [0; MAX_RECORD_BYTES];
    let len = store.get(key, &mut record).unwrap();
    record[..len].to_vec()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.into()).unwrap()
}

pub fn get(device: &Device, name: &str) -> Option<String> {
    runtime::get(device, Kind::Probe, VERSION, name.as_bytes()).map(|value| text(&value))
}

pub fn put(device: &Device, name: &str, value: &str) -> String {
    text(&runtime::put(device, Kind::Probe, VERSION, name.as_bytes(), value.as_bytes(), false))
}

pub fn replace(device: &Device, name: &str, value: &str) -> String {
    text(&runtime::put(device, Kind::Probe, VERSION, name.as_bytes(), value.as_bytes(), true))
}

/// The names of the entries in the store.
pub fn names() -> Vec<String> {
    cache::list().unwrap().iter().map(|entry| text(&entry.name)).collect()
}

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's obligations are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's obligations are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `work` allocates on this thread, freed or not.
pub fn allocated(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}
