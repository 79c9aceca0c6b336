//! Handles whose commands go to a tuner, which decides what becomes of them.

use super::{Device, Route};
use crate::driver::{Op, Region};
use crate::memory::Block;
use crate::sync::Arc;
use alloc::boxed::Box;
use core::any::Any;
use kernlet_kernel::Error;

pub(super) const ONLY_SUBMITS: Error =
    Error::Variant { reason: "it waits, reads, or copies to a slice or between devices" };

/// What takes a recording or rehearsing handle's commands. A rehearsal's include no read.
pub(crate) trait Stage: Any + Send + Sync {
    fn take(&self, op: Op<'_>, regions: &[Region<'_>]) -> Result<(), Error>;

    /// Hears of a buffer that was made through the handle.
    fn note_temporary(&self, _block: &Arc<Block>) {}
}

impl Device {
    /// A handle whose commands go to `stage`. With none, it refuses them and makes no buffers.
    pub(crate) fn rehearsing(&self, stage: Option<Box<dyn Stage>>) -> Self {
        self.routed(Route::Rehearsal(stage.map(Arc::new)))
    }

    /// Its stage, if that is an `S`.
    pub(crate) fn stage<S: Stage>(&self) -> Option<&S> {
        (self.staged()?.ok()? as &dyn Any).downcast_ref()
    }

    /// Whether it is a rehearsing handle with no stage.
    pub(crate) fn is_refusing(&self) -> bool {
        matches!(self.route, Route::Rehearsal(None))
    }

    /// If it is rehearsing, its stage or its refusal.
    #[inline]
    pub(super) fn staged(&self) -> Option<Result<&dyn Stage, Error>> {
        let Route::Rehearsal(stage) = &self.route else { return None };
        Some(stage.as_ref().map(|stage| &***stage).ok_or(Error::Busy))
    }
}
