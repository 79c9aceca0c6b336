//! Figures as the cache holds them.

use super::Probe;
use super::bench::Recipe;
use super::sweep::{MEMORY, OTHERS};
use crate::cache::{Entry, Kind};

/// Goes up whenever a change makes new figures differ from those in caches.
pub(super) const VERSION: u16 = 1;

/// What a cache [`Entry`] says, if a probe made it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Stored {
    /// What was measured.
    pub probe: Probe,
    /// The bytes, operations or launches in a second.
    pub per_second: f32,
    /// Whether a debug build measured it. Its kernels are far slower, so it has figures of its own.
    pub is_debug: bool,
}

impl Stored {
    /// `None` if the entry is not a figure, or is from another version of the probes.
    pub fn from_entry(entry: &Entry) -> Option<Self> {
        let (Kind::Probe, VERSION, &[_, build, a, b, c, d]) =
            (entry.kind, entry.version, &entry.name[..])
        else {
            return None;
        };
        let (is_debug, bytes) = (build != 0, u32::from_le_bytes([a, b, c, d]));
        let is_named =
            |&it: &Probe| Recipe::of(it).is_ok_and(|it| entry.name == name(it, is_debug));
        let probe = MEMORY.map(|probe| probe(bytes)).into_iter().chain(OTHERS).find(is_named)?;
        Some(Self { probe, per_second: rate(&entry.value)?, is_debug })
    }
}

pub(super) fn name(recipe: Recipe, is_debug: bool) -> [u8; 6] {
    let [a, b, c, d] = recipe.bytes.to_le_bytes();
    [recipe.letter, is_debug.into(), a, b, c, d]
}

/// The rate in a value, unless no probe could have given it.
pub(super) fn rate(value: &[u8]) -> Option<f32> {
    let rate = f32::from_le_bytes(value.try_into().ok()?);
    (rate.is_normal() && rate.is_sign_positive()).then_some(rate)
}
