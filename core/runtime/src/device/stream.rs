//! Streams, and waiting for them.

use super::{Device, Route};
use crate::sync::Arc;
use crate::system::{self, Caller};
use core::ops::Deref;
use kernlet_kernel::Error;
use kernlet_kernel::launch::{Launch, Launcher};

/// A device, with a stream that is not a thread's own. It goes wherever a `&Device` does.
///
/// Clones share the stream, on whatever thread they are used.
#[derive(Clone, Debug)]
pub struct Stream(Device);

impl Deref for Stream {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.0
    }
}

impl Launcher for Stream {
    fn launch(&self, launch: Launch<'_>) -> Result<(), Error> {
        self.0.launch(launch)
    }
}

/// How far a stream has got, from [`Device::poll`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Progress {
    /// Everything submitted is finished.
    Idle,
    /// Some work is queued or running.
    Working,
}

impl Device {
    /// A new stream: a sequence of work that is waited for, and reports failures, by itself.
    /// Inside a recording there is only the one sequence, and this gives that.
    #[must_use]
    pub fn stream(&self) -> Stream {
        let route = match self.is_diverted() {
            true => self.route.clone(),
            false => Route::Stream(Arc::default()),
        };
        Stream(self.routed(route))
    }

    /// Waits for the work submitted to this stream so far. Other threads can go on submitting.
    ///
    /// # Errors
    /// The device has failed. The failure of a launch is left for [`poll`](Self::poll).
    pub fn flush(&self) -> Result<(), Error> {
        self.check_not_recording()?;
        self.enter(|stream| self.wait_for(stream))
    }

    /// [`flush`](Self::flush), and then the stream's failure, as [`poll`](Self::poll) gives it.
    ///
    /// # Errors
    /// As for those.
    pub fn sync(&self) -> Result<(), Error> {
        self.check_not_recording()?;
        self.enter(|stream| self.wait_for(stream).and_then(|()| stream.failure.take()))
    }

    /// Says whether this stream's work is finished, without waiting. It also starts any work that
    /// the driver is holding back, so polling again and again gets to [`Progress::Idle`].
    ///
    /// # Errors
    /// The first failure of work on this stream that no read, `sync` or `poll` has given yet. What
    /// that work wrote stays spoiled. Otherwise the device has failed. A stream keeps four different
    /// failures; if there were more, it gives at least one here, even if reads have given all four.
    pub fn poll(&self) -> Result<Progress, Error> {
        self.check_not_recording()?;
        let (stream, polled) = (self.sequence(&Caller::current()), || self.core().driver.poll());
        let device = system::catch(polled)?;
        // Counting first means that `Idle` never hides a failure.
        let progress = if stream.unsettled() == 0 { Progress::Idle } else { Progress::Working };
        stream.failure.take().and(device).map(|()| progress)
    }
}
