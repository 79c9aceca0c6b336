//! How much tuning the process allows.

use crate::sync::AtomicU32;
use crate::sync::Ordering::Relaxed;
use crate::system;
use core::time::Duration;
use kernlet_kernel::Error;

/// How much tuning the process allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// Each tune goes on until its winner is clear.
    #[default]
    Full,
    /// Each tune starts no trial after this long, and keeps the best so far. With zero, nothing is
    /// measured: a cached winner is used, or else the default.
    Within(Duration),
    /// The default is always used, whatever is cached, so results repeat from run to run.
    Off,
}

/// A policy is kept as its budget in microseconds, or one of these.
pub(super) const FULL: u32 = u32::MAX - 2;
pub(super) const OFF: u32 = u32::MAX - 1;
const UNSET: u32 = u32::MAX;

static POLICY: AtomicU32 = AtomicU32::new(UNSET);

impl Policy {
    fn word(self) -> u32 {
        match self {
            Self::Full => FULL,
            Self::Off => OFF,
            Self::Within(budget) => {
                let whole = budget.as_secs().min(FULL.into()) * 1_000_000;
                (whole + u64::from(budget.subsec_nanos().div_ceil(1000))).min(FULL.into()) as u32
            }
        }
    }
}

/// Sets the policy for the whole process, in place of any that `KERNLET_TUNE` gives.
pub fn set_policy(policy: Policy) {
    POLICY.store(policy.word(), Relaxed);
}

#[inline]
pub(super) fn get() -> Result<u32, Error> {
    match (POLICY.load(Relaxed), system::get()) {
        (UNSET, None) => Ok(FULL),
        (UNSET, Some(system)) => {
            let word = system.tuning()?.word();
            Ok(POLICY.compare_exchange(UNSET, word, Relaxed, Relaxed).err().unwrap_or(word))
        }
        (word, _) => Ok(word),
    }
}
