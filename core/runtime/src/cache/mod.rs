//! What has been measured, kept for each kind of part.

// Until the probes and the tuner call it.
#![allow(dead_code)]

use crate::Device;
use crate::sync::{Chain, Lock};
use alloc::string::String;

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A figure from a probe.
    Probe,
    /// The winner of a tune.
    Tune,
}

/// The bytes of an entry.
pub type Value = heapless::Vec<u8, 24>;

type Key = (String, Kind, u16, heapless::Vec<u8, 48>);

static ENTRIES: Chain<(Key, Lock<Value>)> = Chain::new();

fn is(key: &Key, device: &Device, kind: Kind, version: u16, name: &[u8]) -> bool {
    key.0 == device.name() && key.1 == kind && key.2 == version && key.3 == name
}

/// The value kept under `name`, which is at most 48 bytes long.
pub(crate) fn get(device: &Device, kind: Kind, version: u16, name: &[u8]) -> Option<Value> {
    let entry = ENTRIES.find(|it| is(&it.0, device, kind, version, name))?;
    Some(entry.1.with(|value| value.clone()))
}

/// Keeps `value`, and gives the value that stands: the first writer's, unless `replace`.
pub(crate) fn put(
    device: &Device,
    kind: Kind,
    version: u16,
    name: &[u8],
    value: &[u8],
    replace: bool,
) -> Value {
    let value = Value::from_slice(value).expect("a value is at most 24 bytes");
    let short = heapless::Vec::from_slice(name).expect("a name is at most 48 bytes");
    let make = || ((device.name().into(), kind, version, short.clone()), Lock::new(value.clone()));
    let (entry, _) = ENTRIES.find_or_add(|it| is(&it.0, device, kind, version, name), make);
    entry.1.with(|kept| {
        if replace {
            *kept = value;
        }
        kept.clone()
    })
}

/// Changes whenever the environment, the store or its contents are switched, cleared or imported.
pub(crate) fn generation() -> u32 {
    0
}
