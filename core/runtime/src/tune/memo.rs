//! What a device remembers of its tunes, so that a warm call neither surveys nor asks the cache.

use super::Set;
use crate::Device;
use crate::observe::{Capture, Mode};
use crate::sync::{Chain, Link, Lock};
use kernlet_kernel::descriptor::THREADED;

const CHAINS: usize = if THREADED { 64 } else { 1 };

/// What a winner has been seen to agree with the reference on. A call that has better data than
/// that checks it again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// What a dry run had, or another tuner's trial.
    StandIn,
    /// The buffers as they were while a recording was made, before any of its work.
    Recorded,
    /// The input of a call that ran.
    Real,
}

impl Evidence {
    /// What a call through `device` has to offer.
    pub(super) fn of(device: &Device, capture: &Capture) -> Self {
        if capture.mode != Mode::Execute || capture.is_measuring {
            Self::StandIn
        } else if device.is_diverted() {
            Self::Recorded
        } else {
            Self::Real
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Decision {
    pub(super) winner: u8,
    pub(super) evidence: Evidence,
}

impl Decision {
    pub(super) fn to_bytes(self) -> [u8; 2] {
        [self.winner, self.evidence as u8]
    }

    /// What the cache holds, if it names one of the `eligible` variants.
    pub(super) fn from_bytes(bytes: &[u8], eligible: Set) -> Option<Self> {
        let &[winner, evidence] = bytes else { return None };
        let all = [Evidence::StandIn, Evidence::Recorded, Evidence::Real];
        let evidence = *all.get(usize::from(evidence))?;
        (eligible.checked_shr(winner.into())? & 1 == 1).then_some(Self { winner, evidence })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    /// Stands for the tuner and the bucket.
    pub(super) family: u32,
    /// Stands for those and the closure's type.
    pub(super) site: u64,
    pub(super) slot: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Memo {
    /// The cache's generation and the policy. It is void under any others.
    pub(super) epoch: [u32; 2],
    /// What the survey named the tune.
    pub(super) id: u64,
    /// The variants that took no part, because they did not fit.
    pub(super) unfit: Set,
    /// With none, tuning was not possible.
    pub(super) decision: Option<Decision>,
}

impl Memo {
    pub(super) fn undecided(epoch: [u32; 2]) -> Self {
        Self { epoch, id: 0, unfit: 0, decision: None }
    }
}

struct Entry {
    key: Key,
    /// The memo, and how many calls have found it undecided.
    state: Lock<(Memo, u32)>,
}

pub(crate) struct Memos([Chain<Entry>; CHAINS]);

impl Memos {
    pub(crate) const fn new() -> Self {
        Self([const { Chain::new() }; CHAINS])
    }

    pub(super) fn get(&self, key: Key) -> Option<Memo> {
        Some(self.entry(key)?.state.with(|state| state.0))
    }

    /// What any of the family's memos has decided for the same tune as `wanted`.
    pub(super) fn recall(&self, key: Key, wanted: &Memo) -> Option<Decision> {
        let memos = self.chain(key).links().map(|entry| entry.state.with(|state| state.0));
        let same = memos.filter(|it| it.id == wanted.id && it.epoch == wanted.epoch);
        same.filter_map(|it| it.decision).max_by_key(|it| it.evidence)
    }

    pub(super) fn put(&self, key: Key, memo: Memo) {
        let make = || Entry { key, state: Lock::new((memo, 0)) };
        let (entry, _) = self.chain(key).find_or_add(|it| it.key == key, make);
        entry.state.with(|(kept, calls)| {
            *calls = if memo.decision.is_none() && kept.epoch == memo.epoch { *calls } else { 0 };
            *kept = memo;
        });
    }

    /// Counts a call that found the memo undecided. The wait doubles with each attempt that fails,
    /// so that a device that can never tune spends next to nothing on trying.
    pub(super) fn is_time_to_retry(&self, key: Key) -> bool {
        self.entry(key).is_none_or(|entry| {
            entry.state.with(|(_, calls)| {
                *calls = calls.wrapping_add(1);
                calls.is_power_of_two()
            })
        })
    }

    fn entry(&self, key: Key) -> Option<Link<Entry>> {
        self.chain(key).find(|it| it.key == key)
    }

    fn chain(&self, key: Key) -> &Chain<Entry> {
        &self.0[key.family as usize % CHAINS]
    }
}
