//! What travels with a command, from where it was issued to wherever it runs.

use super::Collector;
use super::collector::Account;
use crate::board;
use crate::sync::Link;
use kernlet_kernel::{Cost, Error};

/// A command's part in the process's mode and statistics.
#[derive(Clone, Default)]
pub(crate) enum Note {
    #[default]
    None,
    /// It is a launch that is charged to a collector.
    Charged { collector: Collector, account: Link<Account>, cost: Cost, issued: u64 },
    /// It stands in for a launch of this kernel that a dry run left out, and spoils what that would
    /// have written.
    Skipped(&'static str),
    /// It is a transfer in a dry run.
    Dry,
}

impl Note {
    pub(crate) fn charged(collector: &Collector, account: Link<Account>, cost: Cost) -> Self {
        let issued = collector.0.log.as_ref().and_then(|_| board::now()).unwrap_or(0);
        Self::Charged { collector: collector.clone(), account, cost, issued }
    }

    #[inline]
    pub(crate) fn collector(&self) -> Option<&Collector> {
        let Self::Charged { collector, .. } = self else { return None };
        Some(collector)
    }

    #[inline]
    pub(crate) fn is_timed(&self) -> bool {
        self.collector().is_some_and(|collector| collector.0.log.is_some())
    }

    pub(crate) fn is_dry(&self) -> bool {
        matches!(self, Self::Skipped(_) | Self::Dry)
    }

    /// The outcome to settle the command with, given its driver's.
    #[inline]
    pub(crate) fn outcome(&self, outcome: Result<(), Error>) -> Result<(), Error> {
        let Self::Skipped(kernel) = *self else { return outcome };
        outcome.and(Err(Error::Skipped { kernel }))
    }

    /// Counts a launch that its device has accepted.
    pub(crate) fn count(&self) {
        if let Self::Charged { collector, account, .. } = self {
            account.totals.with(|totals| totals.launches += 1);
            collector.count(|statistics| statistics.launches += 1);
        }
    }

    /// Charges the time that the launch took, from `start` on its device's clock.
    pub(crate) fn charge(&self, start: u64, nanoseconds: u64) {
        let Self::Charged { collector, account, cost, issued } = self else { return };
        let Some(log) = &collector.0.log else { return };
        account.totals.with(|totals| {
            totals.timed += 1;
            totals.nanoseconds = totals.nanoseconds.saturating_add(nanoseconds);
            if *cost != Cost::default() {
                totals.declared += 1;
                totals.declared_nanoseconds =
                    totals.declared_nanoseconds.saturating_add(nanoseconds);
                let operations = totals.cost.operations.saturating_add(cost.operations);
                let bytes = totals.cost.bytes.saturating_add(cost.bytes);
                totals.cost = Cost::new(operations, cost.element, bytes);
            }
        });
        log.push(account, *issued, start, nanoseconds);
    }

    /// Calls `work`, which is the launch running on this processor, and charges its time.
    #[inline]
    pub(crate) fn timing<R>(&self, work: impl FnOnce() -> R) -> R {
        let start = self.is_timed().then(board::now).flatten();
        let result = work();
        if let Some((start, end)) = start.and_then(|start| Some((start, board::now()?))) {
            self.charge(start, end.saturating_sub(start));
        }
        result
    }
}
