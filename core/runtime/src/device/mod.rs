//! The handle that programs hold.

mod allocate;
mod launch;
mod observed;
mod reading;
mod recording;
mod rehearsal;
mod stream;
mod submit;
mod transfer;

pub use allocate::adopt;
pub use launch::launch_with;
pub use reading::Reading;
pub use recording::Recording;
pub(crate) use rehearsal::Stage;
pub use stream::{Progress, Stream};

use crate::cpu::Cpu;
use crate::driver::{Driver, Fence, Sequence};
use crate::memory::Pool;
use crate::observe::Capture;
use crate::probe::Holds;
use crate::registry::{self, DeviceId, Handle, Service, WeakHandle};
use crate::sync::Arc;
use crate::tune::Memos;
use crate::{DeviceKind, Logger, Properties, system};
use alloc::boxed::Box;
use core::fmt;
use kernlet_kernel::Error;
use launch::Copier;

/// How many dropped buffers a pool keeps at first, where there is an operating system. Firmware's
/// heap is small and is the application's too, so there it keeps none.
const IDLE_BLOCKS: usize = 256;

/// Somewhere that kernels run: a CPU or a GPU, as from `kernlet::best`. It makes
/// [`Buffer`](crate::Buffer)s, moves their elements, and takes launches.
///
/// Clones are cheap, compare equal, and share buffers. Any number of threads may use a device at
/// once. Each has a [stream](Self::stream) of its own, and work that shares a buffer takes effect
/// in the order that it was submitted, whatever its streams.
///
/// A launch may still be queued when it returns. If it fails then, the error comes from
/// [reading](Self::read) what it wrote, or from [`sync`](Self::sync).
#[derive(Clone)]
pub struct Device {
    handle: Handle<DeviceService>,
    route: Route,
    /// The mode and collector of its launches, unless they are those of the open guard.
    pinned: Option<Capture>,
}

/// Knows a device, and does not keep it open.
#[derive(Clone, PartialEq)]
pub(crate) struct WeakDevice(WeakHandle<DeviceService>);

impl WeakDevice {
    pub(crate) fn upgrade(&self) -> Option<Device> {
        self.0.upgrade().map(Device::of)
    }

    pub(crate) fn is(&self, device: &Device) -> bool {
        self.0.is(&device.handle)
    }
}

/// Where a handle's commands go.
#[derive(Clone)]
enum Route {
    /// To the calling thread's stream.
    Default,
    Stream(Arc<Sequence>),
    Recording(Arc<Box<dyn Stage>>),
    /// To a stage. With none, they are refused.
    Rehearsal(Option<Arc<Box<dyn Stage>>>),
}

/// A device in the registry. Drivers take calls from many threads at once, so commands need only
/// the utilities, and a pass through the service's gate.
struct DeviceService;

impl Service for DeviceService {
    type Utilities = Core;
}

/// What every handle of one device shares.
pub(crate) struct Core {
    properties: Properties,
    logger: Logger,
    pub(crate) memos: Memos,
    // Declared ahead of the driver, so that memory is freed while its driver still exists.
    pub(crate) pool: Pool,
    pub(crate) holds: Holds,
    driver: Box<dyn Driver>,
    /// Present unless it shares memory. A pointer, so that firmware with only a CPU does not link it.
    copier: Option<Copier>,
}

impl Core {
    fn new(driver: Box<dyn Driver>) -> Self {
        let core = Self::sharing_memory(driver);
        let copier: Copier = Device::launch_on_copies;
        Self { copier: Some(copier).filter(|_| !core.properties.shares_memory()), ..core }
    }

    fn sharing_memory(driver: Box<dyn Driver>) -> Self {
        let properties = driver.properties();
        let pool = Pool::new(properties.max_buffer_bytes, system::get().map_or(0, |_| IDLE_BLOCKS));
        let (logger, holds, memos) = (Logger::new(), Holds::default(), Memos::new());
        Self { properties, logger, memos, pool, holds, driver, copier: None }
    }
}

/// A new device, which `driver` runs. It closes when its last handle and buffer are dropped.
pub fn open(driver: impl Driver) -> Device {
    Device::of(Handle::new(DeviceService, Core::new(Box::new(driver))))
}

/// The device that the whole process knows as `id`. If there is none yet, `start` makes its driver.
///
/// # Errors
/// As for [`registry::get_or_create`].
pub fn open_shared<D: Driver>(
    id: DeviceId,
    start: impl FnOnce() -> Result<D, Error>,
) -> Result<Device, Error> {
    let start = || Ok((DeviceService, Core::new(Box::new(start()?))));
    registry::get_or_create(id, start).map(Device::of)
}

impl Device {
    fn of(handle: Handle<DeviceService>) -> Self {
        Self { handle, route: Route::Default, pinned: None }
    }

    /// Like [`open_shared`], but it never waits, so an interrupt can call it. Callers that race
    /// each make a driver, and all but one are dropped. Nothing else may open `id`.
    pub(crate) fn open_racing(id: DeviceId, make: impl Fn() -> Cpu) -> Self {
        loop {
            let core = || Core::sharing_memory(Box::new(make()));
            let insert = || registry::insert(id, DeviceService, core()).ok();
            if let Some(handle) = registry::get(id).or_else(insert) {
                return Self::of(handle);
            }
        }
    }

    /// A name for people.
    pub fn name(&self) -> &str {
        &self.properties().name
    }

    /// What the device is, and what it can do.
    pub fn properties(&self) -> &Properties {
        &self.core().properties
    }

    /// Where it reports what it does.
    pub fn logger(&self) -> &Logger {
        &self.core().logger
    }

    /// The driver, if it is a `D`.
    pub fn driver<D: Driver>(&self) -> Option<&D> {
        (&*self.core().driver as &dyn core::any::Any).downcast_ref()
    }

    /// Waits until the device is idle, and calls `work` with it alone, as for a measurement.
    ///
    /// The argument is the holder's token. Work that is submitted through it, or through its clones
    /// and streams, runs as usual, and `exclusive` can be entered again. Every other handle waits:
    /// it gets [`Error::Reentrant`] on this thread, and [`Error::Busy`] with no operating system.
    ///
    /// # Errors
    /// The device cannot be had, or has failed, or `work` panics.
    pub fn exclusive<R>(&self, work: impl FnOnce(&Device) -> R) -> Result<R, Error> {
        self.handle.exclusive(|token| {
            let holder = Self { handle: token.clone(), ..self.clone() };
            holder.enter(|stream| self.core().driver.wait(&Fence::everything(stream)))?;
            Ok(work(&holder))
        })?
    }

    #[inline]
    pub(crate) fn core(&self) -> &Core {
        self.handle.utilities()
    }

    /// The constant keeps whatever depends on this out of other builds.
    #[inline]
    pub(crate) fn is_checker(&self) -> bool {
        cfg!(feature = "checker") && self.properties().kind == DeviceKind::Checker
    }

    pub(crate) fn downgrade(&self) -> WeakDevice {
        WeakDevice(self.handle.downgrade())
    }

    /// This handle, with its commands going elsewhere.
    #[inline(never)]
    fn routed(&self, route: Route) -> Self {
        Self { handle: self.handle.clone(), route, pinned: self.pinned.clone() }
    }

    /// The same device, with no token, stream or recording.
    pub(crate) fn plain(&self) -> Self {
        Self::of(self.handle.without_token())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
