//! What a new kind of device implements.

mod command;
mod failures;
mod faulty;
mod pending;
mod region;
mod sequence;

pub use command::{Command, Dispatch, Groups, Work};
pub use faulty::{Faulty, Injection, Operation};
pub use pending::Pending;
pub use region::Region;
pub use sequence::Fence;

pub use crate::device::{adopt, launch_with, open, open_shared};
pub use crate::memory::share;
pub(crate) use command::{Op, Submission, Waiter};
pub(crate) use region::{Held, MAX_REGIONS, Role};
pub(crate) use sequence::{Destination, Sequence};

use crate::Properties;
use crate::observe::Settlement;
use alloc::boxed::Box;
use core::alloc::Layout;
use core::any::Any;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::Descriptor;

/// One buffer's memory, of whatever type its driver likes. It is freed by dropping it, which
/// happens only once no [`Pending`] command needs it.
pub type Memory = Box<dyn Any + Send + Sync>;

/// Memory and commands on one device. `driver::open` makes it usable.
///
/// A driver owes the runtime two things.
/// - **Order.** Two commands that share memory, and do not both only read it, take effect and are
///   settled in the order of the calls. So are the commands of one stream. Calls may come from
///   several threads at once. One queue for everything meets all of this.
/// - **An outcome for each command.** It [settles](Command::settle) the command before `submit`
///   returns, or [keeps](Command::keep) it to settle later, or refuses it with an error.
///
/// In return it never sees another device's memory, a region that is outside its memory, a write
/// that overlaps another region of the same command, or a request above
/// [`Properties::max_buffer_bytes`]. With `std`, a panic in a driver becomes its caller's error.
///
/// Any method that is added will have a default. A driver that wraps another passes on all of them.
pub trait Driver: Any + Send + Sync {
    /// What the device is. This is asked once.
    fn properties(&self) -> Properties;

    /// Zeroed memory. The size may be zero, or any odd number of bytes.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`], or the device has failed.
    fn allocate(&self, layout: Layout) -> Result<Memory, Error>;

    /// Builds whatever launching the kernel needs, and says whether that was
    /// [made](Settlement::Made) or [loaded](Settlement::Loaded). It is called for dry runs and for
    /// statistics; `submit` must work without it.
    ///
    /// # Errors
    /// A launch of the kernel would be refused.
    fn prepare(&self, _kernel: &'static Descriptor) -> Result<Settlement, Error> {
        Ok(Settlement::Loaded)
    }

    /// Is called instead of [`prepare`](Self::prepare) when the launch is known, for a driver that
    /// builds a kernel in more than one way.
    ///
    /// # Errors
    /// The launch would be refused.
    fn prepare_for(&self, launch: Dispatch<'_>) -> Result<Settlement, Error> {
        self.prepare(launch.kernel)
    }

    /// Does the command, or queues it. A queue must be bounded: when it is full, wait.
    ///
    /// # Errors
    /// The command is refused, and has changed nothing.
    fn submit(&self, command: Command<'_>) -> Result<(), Error>;

    /// Settles commands until the fence is reached, or until all that came before this call are
    /// settled. It does not keep other threads from submitting.
    ///
    /// # Errors
    /// The device has failed. A command's own failure goes to its [`Pending`], and not here.
    fn wait(&self, _fence: &Fence<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Starts whatever is held back, and settles whatever has finished, without waiting.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait).
    fn poll(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Frees memory that the driver keeps for itself and is not using.
    fn trim(&self) {}
}
