//! Reading and writing one entry, through the table that identical parts share.

use super::record::{LABEL, Record, SWEPT};
use super::settings::Settings;
use super::{Key, Kind, MAX_NAME_BYTES, MAX_RECORD_BYTES, Value, bundle, part};
use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicBool, Chain, Link, Lock};
use crate::{Device, Event};
use alloc::vec::Vec;
use kernlet_kernel::Error;

/// The most bytes of a device's name, and of its backend's, that a label has room for.
pub(super) const MAX_LABEL_BYTES: (usize, usize) = (85, 16);

/// The entries of one part that this process has used under the current settings.
pub(super) struct Table {
    part: Key,
    values: Chain<(Key, Lock<Value>)>,
    has_warned: AtomicBool,
}

/// Where one entry is kept, whether or not it has a value.
pub(super) struct Place<'a> {
    device: &'a Device,
    settings: Settings,
    table: Link<Table>,
    kind: u8,
    version: u16,
    name: &'a [u8],
}

impl<'a> Place<'a> {
    /// `None` if caching is off.
    pub(super) fn find(
        device: &'a Device,
        kind: Kind,
        version: u16,
        name: &'a [u8],
    ) -> Option<Self> {
        assert!(name.len() <= MAX_NAME_BYTES, "a cached name is too long");
        let (settings, tables) = Settings::with_tables()?;
        let part = part::identify(device.properties());
        let empty = || Table { part, values: Chain::new(), has_warned: AtomicBool::new(false) };
        let (table, _) = tables.find_or_add(|table| table.part == part, empty);
        Some(Self { device, settings, table, kind: kind as u8, version, name })
    }

    pub(super) fn get(&self) -> Option<Value> {
        let wanted = self.record();
        let key = wanted.key();
        if let Some(known) = self.table.values.find(|known| known.0 == key) {
            return Some(known.1.with(|value| value.clone()));
        }
        let stored = self.load(&key);
        let has_answered = stored.is_ok();
        let stored = stored.unwrap_or_else(|error| {
            self.warn(&error);
            None
        });
        let value = stored.or_else(|| bundle::find(self.settings.bundle?, &wanted))?;
        // A store that was busy may have a value that should win over the bundle's next time.
        Some(if has_answered { self.remember(key, value, false) } else { value })
    }

    pub(super) fn put(&self, mut value: Value, replace: bool) -> Value {
        if let Some(first) = (!replace).then(|| self.get()).flatten() {
            return first;
        }
        let key = self.record().key();
        let bytes = Record { value: &value, ..self.record() }.encode();
        let mut first = None;
        let mut stays = |old: &[u8]| {
            first = value_of(&key, old).filter(|_| !replace);
            first.is_some()
        };
        // The sweep comes first because it may make the room.
        for outcome in [self.sweep(), self.settings.store().put(&key, &bytes, &mut stays)] {
            if let Err(error) = outcome {
                self.warn(&error);
            }
        }
        if let Some(first) = first {
            value = first;
        }
        self.remember(key, value, replace)
    }

    fn record(&self) -> Record<'_> {
        let Self { kind, version, name, .. } = *self;
        let (part, environment) = (&self.table.part, self.settings.environment());
        Record { kind, version, part, environment, name, value: &[] }
    }

    fn load(&self, key: &Key) -> Result<Option<Value>, Error> {
        let mut bytes = [0; MAX_RECORD_BYTES];
        let len = self.settings.store().get(key, &mut bytes)?;
        let value = bytes.get(..len).and_then(|bytes| value_of(key, bytes));
        if value.is_none() && len > 0 {
            self.warn(&Error::Cache { reason: "an entry is damaged" });
        }
        Ok(value)
    }

    fn remember(&self, key: Key, value: Value, replace: bool) -> Value {
        if self.settings.is_resident() {
            return value;
        }
        let new = || (key, Lock::new(value.clone()));
        let (known, _) = self.table.values.find_or_add(|known| known.0 == key, new);
        known.1.with(|kept| {
            if replace {
                *kept = value;
            }
            kept.clone()
        })
    }

    /// Drops older versions and labels the part, unless a mark in the store says that this has been
    /// done. So an older program that shares the store loses its entries once, and not on each run.
    fn sweep(&self) -> Result<(), Error> {
        let store = self.settings.store();
        let mark = Record { kind: self.kind | SWEPT, name: &[], ..self.record() };
        if self.load(&mark.key())?.is_some() {
            return Ok(());
        }
        let mut older = Vec::new();
        store.scan(&mut |key, bytes| {
            if let Some(it) = Record::decode(bytes)
                && (it.part, it.environment) == (mark.part, mark.environment)
                && it.kind | SWEPT == mark.kind
                && it.version < mark.version
            {
                older.push(*key);
            }
        })?;
        older.iter().try_for_each(|key| store.remove(key))?;

        let properties = self.device.properties();
        let value = start(&properties.name, MAX_LABEL_BYTES.0);
        let name = start(properties.backend, MAX_LABEL_BYTES.1);
        for record in [Record { kind: LABEL, version: 0, name, value, ..mark }, mark] {
            let bytes = record.encode();
            store.put(&record.key(), &bytes, &mut |old| *old == *bytes)?;
        }
        Ok(())
    }

    /// A store that fails goes on failing, so each table tells of it once.
    fn warn(&self, error: &Error) {
        if !matches!(error, Error::Busy) && !self.table.has_warned.swap(true, Relaxed) {
            self.device.logger().log(self.device.name(), Event::CacheFailed(error));
        }
    }
}

fn value_of(key: &Key, bytes: &[u8]) -> Option<Value> {
    Value::from_slice(Record::decode_at(key, bytes)?.value).ok()
}

fn start(text: &str, most: usize) -> &[u8] {
    &text.as_bytes()[..text.len().min(most)]
}
