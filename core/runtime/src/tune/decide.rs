//! Finding a winner for a call that has no memo: in the cache, or by a race.

use super::Call;
use super::memo::{Decision, Evidence, Key, Memo};
use super::survey::Field;
use crate::cache::{self, Kind};
use crate::observe::Settlement;
use crate::{Device, Event};

/// Of the cache's names and values, and of the way that winners are found.
const VERSION: u16 = 1;
/// How much of a tuner's name is shown in the cache. All of it counts in the number.
const SHOWN: usize = 31;

/// The tuner's name, `#`, and the tune's number in hexadecimal.
fn cache_name(tuner: &str, id: u64) -> heapless::Vec<u8, { SHOWN + 17 }> {
    let shown = &tuner.as_bytes()[..tuner.floor_char_boundary(SHOWN)];
    let digits = (0..16).rev().map(|place| b"0123456789abcdef"[(id >> (4 * place)) as usize & 15]);
    let mut name = heapless::Vec::new();
    shown.iter().copied().chain(*b"#").chain(digits).for_each(|byte| _ = name.push(byte));
    name
}

impl Call<'_> {
    /// Fills in `memo`. `device` must be a measuring handle that holds the device.
    pub(super) fn decide(&mut self, device: &Device, key: Key, memo: &mut Memo, data: Evidence) {
        let (field, id) = self.survey(device, false);
        (memo.id, memo.unfit) = (id, field.unfit);
        let registration =
            device.capture().collector.and_then(|it| it.register_tune_once(device, id));
        let found = self.find(device, key, memo, &field, data);
        memo.decision = found.map(|(decision, _)| decision);
        let settlement = found.map_or(Settlement::Failed, |(_, settlement)| settlement);
        registration.into_iter().for_each(|it| it.settle(settlement));
    }

    fn find(
        &mut self,
        device: &Device,
        key: Key,
        memo: &Memo,
        field: &Field,
        evidence: Evidence,
    ) -> Option<(Decision, Settlement)> {
        let reference = field.reference() as u8;
        if field.eligible == 0 {
            return None;
        } else if field.eligible.is_power_of_two() {
            let only = Decision { winner: reference, evidence: Evidence::Real };
            return Some((only, Settlement::Loaded));
        }
        #[cfg(feature = "checker")]
        if device.is_checker() {
            let winner = self.suspect(device, field, evidence)? as u8;
            return Some((Decision { winner, evidence }, Settlement::Made));
        }
        let name = cache_name(self.tuner.name, memo.id);
        let read = |value: &[u8]| Decision::from_bytes(value, field.eligible);
        let is_enough = |it: &Decision| it.evidence >= evidence || it.winner == reference;
        let cached = cache::get(device, Kind::Tune, VERSION, &name);
        let known = device.core().memos.recall(key, memo).or_else(|| read(cached.as_ref()?));

        let ((winner, is_fair), settlement) = match known {
            Some(known) if is_enough(&known) => {
                let evidence = known.evidence.max(evidence);
                return Some((Decision { evidence, ..known }, Settlement::Loaded));
            }
            Some(known) if self.confirm(device, field, known.winner.into())? => {
                ((known.winner.into(), true), Settlement::Loaded)
            }
            _ => (self.race(device, field, memo.epoch[1], evidence)?, Settlement::Made),
        };
        let own = Decision { winner: winner as u8, evidence };
        if memo.epoch[0] != cache::epoch() {
            return Some((own, settlement));
        }
        let mut decision = own;
        if is_fair {
            let (value, replaces) = (own.to_bytes(), cached.is_some());
            let standing = cache::put(device, Kind::Tune, VERSION, &name, &value, replaces);
            decision = read(&standing).filter(|it| it.evidence >= evidence).unwrap_or(own);
        }
        if settlement == Settlement::Made {
            let variant = self.tuner.variants[usize::from(decision.winner)];
            device.log(Event::Tuned { tuner: self.tuner.name, variant });
        }
        Some((decision, settlement))
    }
}
