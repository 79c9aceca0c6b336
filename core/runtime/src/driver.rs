//! What a new kind of device implements.

use crate::Properties;
use crate::mark::Marks;
use core::alloc::Layout;
use core::ptr::NonNull;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::Descriptor;

pub use crate::mark::Pending;

/// Memory and launches on one device. [`Device::new`](crate::Device::new) makes it usable.
///
/// A driver owes the runtime three things.
/// - **Order.** Writes, launches and reads take effect in the order of the calls, which may come
///   from several threads at once.
/// - **Lifetime.** A `Memory` may be dropped as soon as a call returns, so queued work keeps alive
///   what it needs.
/// - **Every fault.** A launch either runs before [`launch`](Self::launch) returns, and gives its
///   fault there, or is queued with its [`Pending`], to be settled later.
///
/// In return a driver never sees another device's memory, an empty grid, an empty copy, a copy of
/// the wrong size, or a request above [`Properties::max_buffer_bytes`].
pub trait Driver: Send + Sync + 'static {
    /// One buffer's memory, which is freed by dropping it.
    type Memory: Send + Sync + 'static;

    /// Whether a launch can still be running when [`launch`](Self::launch) returns.
    const QUEUES: bool = true;

    /// What the device is. This is asked once.
    fn properties(&self) -> Properties;

    /// Zeroed memory. The size may be zero, or any odd number of bytes.
    ///
    /// # Errors
    /// The device is full, or lost.
    fn allocate(&self, layout: Layout) -> Result<Self::Memory, Error>;

    /// Replaces all of `memory` with `bytes`.
    ///
    /// # Errors
    /// The device has failed.
    fn write(&self, memory: &mut Self::Memory, bytes: &[u8]) -> Result<(), Error>;

    /// Copies all of `memory` to `bytes`, once every earlier launch is finished and settled.
    ///
    /// # Errors
    /// The device has failed. A launch's fault goes to its [`Pending`], and not here.
    fn read(&self, memory: &Self::Memory, bytes: &mut [u8]) -> Result<(), Error>;

    /// Runs the launch, or queues it along with [`Dispatch::pending`].
    ///
    /// # Errors
    /// [`Error::Fault`] means that the launch ran and spoiled what it writes. Any other error means
    /// that it was refused and changed nothing.
    fn launch(&self, dispatch: &Dispatch<'_, Self::Memory>) -> Result<(), Error>;

    /// Returns once every earlier launch is finished and settled.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    fn sync(&self) -> Result<(), Error>;

    /// A slice as this device's memory, if kernels can work on it in place. Otherwise the runtime
    /// copies the slices of a launch to the device and back.
    ///
    /// # Safety
    /// The result must only be passed to [`launch`](Self::launch), for a parameter that the slice
    /// is valid for, and the slice must stay valid until that launch is finished.
    unsafe fn borrow(&self, _slice: NonNull<[u8]>) -> Option<Self::Memory> {
        None
    }
}

/// A launch as its driver sees it. Only the runtime makes one, so it matches its kernel.
pub struct Dispatch<'a, M> {
    pub(crate) kernel: &'static Descriptor,
    pub(crate) buffers: &'a [Argument<'a, M>],
    pub(crate) words: &'a [u32],
    pub(crate) groups: [u32; 3],
    pub(crate) marks: Marks<'a>,
}

impl<'a, M> Dispatch<'a, M> {
    /// The kernel.
    pub fn kernel(&self) -> &'static Descriptor {
        self.kernel
    }

    /// One for each of the kernel's slice parameters. Memory that is written appears only once.
    pub fn buffers(&self) -> &'a [Argument<'a, M>] {
        self.buffers
    }

    /// The other arguments.
    pub fn words(&self) -> &'a [u32] {
        self.words
    }

    /// Groups along x, y and z. None is zero, and their product fits in 32 bits.
    pub fn groups(&self) -> [u32; 3] {
        self.groups
    }

    /// What a driver that queues this launch keeps, to report how it ended. Call this once the
    /// launch can no longer be refused. It does not allocate.
    pub fn pending(&self) -> Pending {
        self.marks.pending()
    }
}

/// A slice argument of a [`Dispatch`].
#[non_exhaustive]
pub struct Argument<'a, M> {
    /// Where the elements are.
    pub memory: &'a M,
    /// How many there are, which may be none.
    pub len: u32,
}
