//! Checking variants against the reference, and timing them in turns.

use super::memo::Evidence;
use super::scratch::Scratch;
use super::survey::Field;
use super::{Call, Set, members, policy};
use crate::{Device, board, probe};
use alloc::boxed::Box;
use alloc::vec;
use kernlet_kernel::descriptor::THREADED;
use kernlet_kernel::{Cost, Element, Error};

/// After each round, a variant is dropped if it takes more than so many eighths of the best time.
const SLACK: [u64; 7] = [64, 16, 12, 10, 10, 9, 9];
/// Later trials repeat their variant until they take about this many nanoseconds, so that neither
/// the clock's step nor the wait for the device decides the race.
const LONG_ENOUGH: u64 = 500_000;
/// A trial repeats its variant at most two to the power of this times.
const MAX_DOUBLINGS: u32 = 6;
/// The least budget, in microseconds, that has room for the probes behind a roofline.
const ROOM_TO_PROBE: u32 = 1_000_000;
const UNTIMED: u64 = u64::MAX;

/// A handle whose writes go to scratch copies, on which the reference has run.
struct Track(Device);

impl Track {
    fn scratch(&self) -> Result<&Scratch, Error> {
        self.0.stage().ok_or(Error::Busy)
    }
}

/// Whether a failure says nothing about the variant that met it.
fn is_general(error: &Error) -> bool {
    matches!(error, Error::Busy | Error::DeviceLost)
}

/// The nanoseconds that this work must take. Firmware is spared the probes for other elements than
/// `f32`, by leaving their arithmetic out, which can only make the search longer.
fn roofline(device: &Device, cost: Cost) -> Option<u64> {
    let operations = if cost.element == Element::F32 { cost.operations } else { 0 };
    let cost = if THREADED { cost } else { Cost::new(operations, Element::F32, cost.bytes) };
    probe::least_nanoseconds(device, cost).ok()
}

impl Call<'_> {
    /// Whether `winner` agrees with the reference on this input, if that can be found out.
    pub(super) fn confirm(
        &mut self,
        device: &Device,
        field: &Field,
        winner: usize,
    ) -> Option<bool> {
        let track = self.prepare(device, field, None)?;
        match self.check(&track, winner).inspect_err(|error| self.reject(winner, error)) {
            Err(error) if is_general(&error) || matches!(error, Error::OutOfMemory { .. }) => None,
            outcome => Some(outcome.is_ok()),
        }
    }

    /// The fastest variant that agrees with the reference, within `budget` microseconds, and whether
    /// the race was fair. It was not if the driver failed, which may not happen again.
    pub(super) fn race(
        &mut self,
        device: &Device,
        field: &Field,
        budget: u32,
        evidence: Evidence,
    ) -> Option<(usize, bool)> {
        let start = board::now().filter(|_| budget > 0)?;
        let deadline = start.saturating_add(u64::from(budget) * 1000);
        let is_late = || budget != policy::FULL && board::now().is_none_or(|now| now >= deadline);
        let cost = field.cost.filter(|_| budget >= ROOM_TO_PROBE);
        let least = cost.and_then(|cost| roofline(device, cost)).unwrap_or(0);
        let good_enough = least.saturating_add(least / 8).min(UNTIMED - 1);
        let track = self.track(device, field, evidence)?;

        let (reference, mut running) = (field.reference(), field.eligible);
        let mut times = vec![UNTIMED; self.tuner.variants.len()];
        let least_of = |times: &[u64]| times.iter().copied().min().unwrap_or(UNTIMED);
        // Those that were too quick for the clock, or for which it gave nothing.
        let mut brief: Set = 0;
        let (mut doublings, mut most, mut is_fair) = (0, MAX_DOUBLINGS, true);
        'race: for (round, slack) in SLACK.into_iter().enumerate() {
            for variant in members(running) {
                let is_first = round == 0 && variant == reference;
                if !is_first && (least_of(&times) <= good_enough || is_late()) {
                    break 'race;
                }
                let repeats = if brief >> variant & 1 == 1 { most } else { doublings.min(most) };
                let checked =
                    if round > 0 || is_first { Ok(()) } else { self.check(&track, variant) };
                match checked.and_then(|()| self.time(&track, variant, repeats)) {
                    Ok(Some(time)) => times[variant] = times[variant].min(time),
                    Ok(None) => brief |= 1 << variant,
                    Err(error) if is_general(&error) => return None,
                    // The work cannot be done twice over, as when it appends to a list.
                    Err(_) if repeats > 0 && self.perform(&track, reference, repeats).is_err() => {
                        most = 0;
                    }
                    Err(error) => {
                        is_fair &= !(THREADED && matches!(error, Error::Driver(_)));
                        self.reject(variant, &error);
                        (times[variant], running) = (UNTIMED, running & !(1 << variant));
                    }
                }
            }
            let best = least_of(&times);
            for variant in members(running) {
                if times[variant] == UNTIMED && round > 0 && brief >> variant & 1 == 1 {
                    self.reject(variant, &Error::NoClock);
                } else if times[variant] == UNTIMED
                    || times[variant] <= best.saturating_mul(slack) / 8
                {
                    continue;
                }
                running &= !(1 << variant);
            }
            if running == 0 || (running.is_power_of_two() && best != UNTIMED) {
                break;
            }
            doublings = (0..most).find(|&it| best >= LONG_ENOUGH >> it).unwrap_or(most);
        }
        let best = least_of(&times);
        Some((times.iter().position(|&time| time == best && time != UNTIMED)?, is_fair))
    }

    /// On the checking device, where times mean nothing: the first variant that has a bug, so that
    /// the caller hears of it, or else the reference.
    #[cfg(feature = "checker")]
    pub(super) fn suspect(
        &mut self,
        device: &Device,
        field: &Field,
        evidence: Evidence,
    ) -> Option<usize> {
        let (track, reference) = (self.track(device, field, evidence)?, field.reference());
        let mut others = members(field.eligible).filter(|&variant| variant != reference);
        // An assertion may be how a variant declines a call. An index out of bounds is not.
        let has_bug = |&it: &usize| match self.perform(&track, it, 0) {
            Err(Error::Fault(fault)) => fault.kind == kernlet_kernel::FaultKind::OutOfBounds,
            outcome => matches!(outcome, Err(Error::Check(_))),
        };
        Some(others.find(has_bug).unwrap_or(reference))
    }

    fn track(&mut self, device: &Device, field: &Field, evidence: Evidence) -> Option<Track> {
        match evidence {
            // Zero is a safe index, but not a safe divisor.
            Evidence::StandIn => {
                [0, 1].into_iter().find_map(|it| self.prepare(device, field, Some(it)))
            }
            _ => self.prepare(device, field, None),
        }
    }

    /// Runs the reference on new scratch copies.
    fn prepare(&mut self, device: &Device, field: &Field, stand_in: Option<u8>) -> Option<Track> {
        let scratch = Scratch::new(device, self.tuner.tolerance, stand_in);
        let track = Track(device.rehearsing(Some(Box::new(scratch))));
        let ran = self.perform(&track, field.reference(), 0).and_then(|_| track.scratch()?.keep());
        ran.inspect_err(|error| self.reject(field.reference(), error)).ok().map(|()| track)
    }

    /// Runs the variant, which also warms it up, and fails unless it agrees with the reference.
    fn check(&mut self, track: &Track, variant: usize) -> Result<(), Error> {
        self.perform(track, variant, 0).and_then(|_| track.scratch()?.compare())
    }

    /// One trial. It gives the nanoseconds for one run, unless the clock showed none.
    fn time(
        &mut self,
        track: &Track,
        variant: usize,
        doublings: u32,
    ) -> Result<Option<u64>, Error> {
        let time = self.perform(track, variant, doublings)?;
        if let Some(collector) = track.0.capture().collector {
            collector.count(|statistics| statistics.trials += 1);
        }
        Ok(time.filter(|&time| time > 0).map(|time| (time >> doublings).max(1)))
    }

    /// Runs the variant two to the power of `doublings` times, and gives the time for them all.
    fn perform(
        &mut self,
        track: &Track,
        variant: usize,
        doublings: u32,
    ) -> Result<Option<u64>, Error> {
        let scratch = track.scratch()?;
        scratch.reset()?;
        let start = board::now();
        let submitted = (0..1 << doublings).try_for_each(|_| (self.launch)(variant, &track.0));
        // Whatever was submitted must finish, and its failure must not be left for the next.
        let finished = scratch.device.sync();
        let end = board::now();
        submitted
            .and(finished)
            .map(|()| end.zip(start).and_then(|(end, start)| end.checked_sub(start)))
    }
}
