//! Reading and writing one entry. All of this is in firmware's flash, so `get` and `put` share it.

use super::record::{LABEL, Record, SWEPT};
use super::settings::Settings;
use super::{Key, Kind, MAX_NAME_BYTES, MAX_RECORD_BYTES, Value, bundle, part, table};
use crate::sync::AtomicU32;
use crate::sync::Ordering::Relaxed;
use crate::{Device, Event};
use alloc::vec::Vec;
use kernlet_kernel::Error;

/// The most bytes of a device's name, and of its backend's, that a label has room for.
pub(super) const MAX_LABEL_BYTES: (usize, usize) = (85, 16);

/// The value that stands once `new`, if there is one, has been offered. `None` if caching is off.
pub(super) fn access(
    device: &Device,
    kind: Kind,
    version: u16,
    name: &[u8],
    new: Option<&[u8]>,
    replace: bool,
) -> Option<Value> {
    assert!(name.len() <= MAX_NAME_BYTES, "a cached name is too long");
    let settings = &Settings::current();
    if settings.is_off {
        return None;
    }
    let (part, environment) = (&part::identify(device.properties()), settings.environment());
    let value = new.unwrap_or_default();
    let record = &Record { kind: kind as u8, version, part, environment, name, value };
    let (place, key) = (Place { device, settings }, &record.key());

    let mut found = None;
    if !replace {
        if let known @ Some(_) = table::get(settings.generation, key) {
            return known;
        }
        let was_busy = place.load(key, &mut found);
        found = found.or_else(|| bundle::find(settings.bundle?, record));
        // A store that was busy may have a value that should win over the bundle's next time.
        if was_busy && found.is_some() {
            return found;
        }
    }
    if found.is_none() {
        new?;
        // The sweep comes first because it may make the room.
        place.sweep(record);
        place.save(record, replace, &mut found);
    }
    if settings.is_resident() {
        return found.or_else(|| Value::from_slice(value).ok());
    }
    table::put(settings.generation, key, found.as_deref().unwrap_or(value), replace);
    table::get(settings.generation, key).or(found)
}

/// The store, and the device that is told of its troubles.
struct Place<'a> {
    device: &'a Device,
    settings: &'a Settings,
}

impl Place<'_> {
    /// Gives whether the store was busy.
    fn load(&self, key: &Key, found: &mut Option<Value>) -> bool {
        let (mut bytes, mut len) = ([0; MAX_RECORD_BYTES], 0);
        let outcome = self.settings.store().get(key, &mut bytes).map(|given| len = given);
        if len > 0 && !decode(key, bytes.get(..len).unwrap_or_default(), found) {
            self.check(Err(Error::Cache { reason: "an entry is damaged" }));
        }
        let was_busy = matches!(outcome, Err(Error::Busy));
        self.check(outcome);
        was_busy
    }

    /// Sets `first` to an earlier writer's value, if that stays.
    fn save(&self, record: &Record<'_>, replace: bool, first: &mut Option<Value>) {
        let key = &record.key();
        let mut stays = |old: &[u8]| !replace && decode(key, old, first);
        self.check(self.settings.store().put(key, &record.encode(), &mut stays));
    }

    /// Drops older versions and labels the part, unless a mark in the store says that this has been
    /// done. So an older program that shares the store loses its entries once, and not on each run.
    fn sweep(&self, entry: &Record<'_>) {
        let mark = Record { kind: entry.kind | SWEPT, name: &[], value: &[], ..*entry };
        let mut found = None;
        if self.load(&mark.key(), &mut found) || found.is_some() {
            return;
        }
        let (store, mut older) = (self.settings.store(), Vec::new());
        let scanned = store.scan(&mut |key, bytes| note_if_older(&mark, key, bytes, &mut older));
        if self.check(scanned) && older.iter().all(|key| self.check(store.remove(key))) {
            let properties = self.device.properties();
            let value = start(&properties.name, MAX_LABEL_BYTES.0);
            let name = start(properties.backend, MAX_LABEL_BYTES.1);
            self.save(&Record { kind: LABEL, version: 0, name, value, ..mark }, true, &mut found);
            self.save(&mark, true, &mut found);
        }
    }

    /// Gives whether all went well. A store that fails goes on failing, so there is one warning for
    /// each generation.
    #[inline(never)]
    fn check(&self, outcome: Result<(), Error>) -> bool {
        static WARNED: AtomicU32 = AtomicU32::new(0);
        let Err(error) = outcome else { return true };
        let now = !self.settings.generation;
        if !matches!(error, Error::Busy) && WARNED.swap(now, Relaxed) != now {
            self.device.logger().log(self.device.name(), Event::CacheFailed(&error));
        }
        false
    }
}

#[inline(never)]
fn note_if_older(mark: &Record<'_>, key: &Key, bytes: &[u8], older: &mut Vec<Key>) {
    if let Some(it) = Record::decode(bytes)
        && (it.part, it.environment) == (mark.part, mark.environment)
        && it.kind | SWEPT == mark.kind
        && it.version < mark.version
    {
        older.push(*key);
    }
}

/// Gives whether the record is sound.
#[inline(never)]
fn decode(key: &Key, bytes: &[u8], value: &mut Option<Value>) -> bool {
    *value = Record::decode_at(key, bytes).and_then(|it| Value::from_slice(it.value).ok());
    value.is_some()
}

fn start(text: &str, most: usize) -> &[u8] {
    &text.as_bytes()[..text.len().min(most)]
}
