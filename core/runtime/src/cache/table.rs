//! The values that this process has used, for every part.
//!
//! A key includes its part, so identical parts share their values. Each value follows the generation
//! of the settings that it was found under, and counts under no other.

use super::record::{Bytes, append};
use super::{Key, MAX_RECORD_BYTES, MemoryStore, Store, Value};
use crate::sync::has_reached;

static TABLE: MemoryStore = MemoryStore::new();

pub(super) fn get(generation: u32, key: &Key) -> Option<Value> {
    let mut bytes = [0; MAX_RECORD_BYTES];
    let len = TABLE.get(key, &mut bytes).ok()?;
    let (kept_in, value) = bytes.get(..len)?.split_first_chunk()?;
    (*kept_in == generation.to_le_bytes()).then(|| Value::from_slice(value).ok())?
}

/// Keeps `value`, unless there is one from a later generation, or from this one and not `replace`.
pub(super) fn put(generation: u32, key: &Key, value: &[u8], replace: bool) {
    let mut bytes = Bytes::new();
    append(&mut bytes, &generation.to_le_bytes());
    append(&mut bytes, value);
    let oldest = generation.wrapping_add(replace.into());
    _ = TABLE.put(key, &bytes, &mut |old| {
        old.first_chunk().is_some_and(|kept_in| has_reached(u32::from_le_bytes(*kept_in), oldest))
    });
}
