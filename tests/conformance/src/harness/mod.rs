//! What cases are written with.
//!
//! A case is a private `fn(&Target) -> Outcome`. Each module lists its own with `cases!`, and one
//! that is left out is reported as dead code.

mod data;
mod outcome;
pub mod plain;
pub mod room;
mod target;
pub mod values;

pub use data::Data;
pub use outcome::{Failure, Outcome, ensure, same};
pub use plain::Extent;
pub use target::Target;

use alloc::string::{String, ToString};
use kernlet::Error;

/// Defines the module's `CASES` from the names of its functions. `name: large` marks a case.
macro_rules! cases {
    ($($case:ident $(: $mark:ident)?),* $(,)?) => {
        pub(crate) const CASES: &[$crate::Case] =
            &[$($crate::Case::new(concat!(module_path!(), "::", stringify!($case)), $case)$(.$mark())?),*];
    };
}

/// One test, which can run on any target.
#[derive(Clone, Copy)]
pub struct Case {
    path: &'static str,
    body: fn(&Target) -> Outcome,
    is_large: bool,
}

/// How a case ended.
pub enum Verdict {
    /// Every result was right.
    Passed,
    /// The target refused a kernel because it lacks this optional feature.
    Skipped(&'static str),
    /// What was wrong.
    Failed(String),
}

impl Case {
    /// A case whose function has this path.
    pub const fn new(path: &'static str, body: fn(&Target) -> Outcome) -> Self {
        Self { path, body, is_large: false }
    }

    /// Its module and function, such as `barriers::tree_sum`.
    pub fn name(&self) -> &'static str {
        self.path.split_once("::").map_or(self.path, |(_crate, name)| name)
    }

    /// Whether its data cannot be made to fit in 16 KiB.
    pub const fn is_large(&self) -> bool {
        self.is_large
    }

    /// Marks it as [large](Self::is_large).
    pub const fn large(self) -> Self {
        Self { is_large: true, ..self }
    }

    /// Runs it.
    pub fn run(&self, target: &Target) -> Verdict {
        let Err(failure) = (self.body)(target) else { return Verdict::Passed };
        match failure.error() {
            Some(Error::Unsupported { feature, .. }) if target.may_lack(feature) => {
                Verdict::Skipped(feature)
            }
            _ => Verdict::Failed(failure.to_string()),
        }
    }
}
