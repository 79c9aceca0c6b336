//! The store as a whole: listing, clearing, exporting and importing.

use super::place::MAX_LABEL_BYTES;
use super::record::{LABEL, Record};
use super::settings::{MAX_ENVIRONMENT_BYTES, Settings, environment_name};
use super::{Key, Kind, MAX_NAME_BYTES, MAX_VALUE_BYTES, Store, bundle};
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use kernlet_kernel::Error;

/// One thing that has been measured.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Entry {
    /// The environment that it was measured in.
    pub environment: String,
    /// The start of the device's name, or nothing if that has been lost.
    pub part: String,
    /// The device's backend, or nothing if that has been lost.
    pub backend: String,
    /// What tells the part from others with the same name.
    pub part_id: [u8; 16],
    /// What made it.
    pub kind: Kind,
    /// The version of what made it.
    pub version: u16,
    /// What was measured, in the maker's own encoding.
    pub name: Vec<u8>,
    /// The result, in the maker's own encoding.
    pub value: Vec<u8>,
}

/// Every entry in the store, of every environment and version, in order. Records that are damaged,
/// or that this release does not know, are left out.
///
/// # Errors
/// The store cannot be read.
pub fn list() -> Result<Vec<Entry>, Error> {
    let all = read_all(Settings::current().store())?;
    let labels: BTreeMap<_, _> =
        known(&all).filter(|it| it.kind == LABEL).map(|it| (it.part, it)).collect();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let entry = |record: Record<'_>| {
        let label = labels.get(record.part);
        Some(Entry {
            environment: environment_name(record.environment),
            part: label.map(|it| text(it.value)).unwrap_or_default(),
            backend: label.map(|it| text(it.name)).unwrap_or_default(),
            part_id: *record.part,
            kind: kind_of(&record)?,
            version: record.version,
            name: record.name.into(),
            value: record.value.into(),
        })
    };
    let mut entries: Vec<_> = known(&all).filter_map(entry).collect();
    entries.sort_unstable();
    Ok(entries)
}

/// Empties the store, of every environment and of damaged records and pipelines too, and says how
/// many entries that was. An embedded bundle stays in use.
///
/// # Errors
/// The store cannot be changed. Some entries may have gone.
pub fn clear() -> Result<usize, Error> {
    let store = Settings::current().store();
    let outcome = read_all(store).and_then(|all| {
        all.keys().try_for_each(|key| store.remove(key))?;
        store.pipelines().map_or(Ok(()), |pipelines| pipelines.clear())?;
        Ok(known(&all).filter_map(|it| kind_of(&it)).count())
    });
    Settings::change(|_| ());
    outcome
}

/// The stored entries of the current environment, for every part, as a bundle. The same entries
/// always give the same bytes.
///
/// # Errors
/// The store cannot be read, or the bundle would be over 1 MiB.
pub fn export() -> Result<Vec<u8>, Error> {
    let settings = Settings::current();
    let all = read_all(settings.store())?;
    let mut records: Vec<_> =
        known(&all).filter(|it| it.environment == settings.environment()).collect();
    records.sort_unstable_by_key(|it| (it.part, it.kind, it.version, it.name));
    bundle::build(records.into_iter())
}

/// Copies a bundle's entries into the store, in the current environment, and says how many were
/// new. Those that are there already stay as they are.
///
/// # Errors
/// [`Error::Cache`] if it is not a bundle, is damaged or is from a later release, and then nothing
/// changes. Or the store cannot be written, and then some entries may have been added.
pub fn import(bundle: &[u8]) -> Result<usize, Error> {
    let settings = Settings::current();
    let mut records = bundle::records(bundle::open(bundle)?).filter(is_known);
    let outcome = records.try_fold(0, |added, record| {
        let record = Record { environment: settings.environment(), ..record };
        let (key, mut was_there) = (record.key(), false);
        settings.store().put(&key, &record.encode(), &mut |old| {
            was_there = Record::decode_at(&key, old).is_some_and(|old| is_known(&old));
            was_there
        })?;
        Ok(added + usize::from(!was_there && record.kind != LABEL))
    });
    Settings::change(|_| ());
    outcome
}

fn read_all(store: &dyn Store) -> Result<BTreeMap<Key, Vec<u8>>, Error> {
    let mut all = BTreeMap::new();
    store.scan(&mut |key, bytes| _ = all.insert(*key, bytes.into()))?;
    Ok(all)
}

fn known(all: &BTreeMap<Key, Vec<u8>>) -> impl Iterator<Item = Record<'_>> {
    all.iter().filter_map(|(key, bytes)| Record::decode_at(key, bytes)).filter(is_known)
}

/// Whether it is an entry or a label, with fields no longer than this release would write.
fn is_known(record: &Record<'_>) -> bool {
    let (value, name) = match kind_of(record) {
        Some(_) => (MAX_VALUE_BYTES, MAX_NAME_BYTES),
        None if record.kind == LABEL => MAX_LABEL_BYTES,
        None => return false,
    };
    record.environment.len() <= MAX_ENVIRONMENT_BYTES
        && record.name.len() <= name
        && record.value.len() <= value
}

fn kind_of(record: &Record<'_>) -> Option<Kind> {
    [Kind::Probe, Kind::Tune].into_iter().find(|&kind| kind as u8 == record.kind)
}
