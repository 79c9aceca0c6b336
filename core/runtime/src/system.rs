//! What an operating system offers the runtime. It is for `kernlet`, and no part of the API.
//!
//! Until one is [installed](install), the runtime acts as on bare metal. It masks interrupts around
//! its locks, runs all work on its caller, and gives [`Error::Busy`] where it would have to wait.

use crate::Event;
use crate::cache::Store;
use crate::driver::Sequence;
use crate::observe::Collector;
use crate::sync::{Arc, Hosted, Once, Weak};
use crate::tune::Policy;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::THREADED;

/// Threads that can sleep, each with storage of its own. No interrupt may call the runtime.
pub trait System: Sync {
    /// This thread's [`Local`]: the same one on every call. `None` while the thread is ending.
    fn local(&self) -> Option<Rc<Local>>;

    /// Sleeps for as long as `still` is true. It is tested again after each `unpark(key)`, and an
    /// `unpark` that follows a test is never missed.
    fn park(&self, key: usize, still: &dyn Fn() -> bool);

    /// Wakes every thread that is parked on `key`.
    fn unpark(&self, key: usize);

    /// Nanoseconds since some fixed moment.
    fn now(&self) -> u64;

    /// Lets another thread have this core.
    fn yield_now(&self);

    /// Starts a thread that runs kernels and never ends. `false` means that it could not.
    fn spawn(&self, name: &'static str, life: fn()) -> bool;

    /// Calls `work` once.
    ///
    /// # Errors
    /// [`Error::Panicked`], if it panics.
    fn catch(&self, work: &mut dyn FnMut()) -> Result<(), Error>;

    /// Passes on an event from the named device.
    fn log(&self, device: &str, event: &Event<'_>);

    /// Where the cache keeps its entries unless it is told otherwise. `None` means in memory.
    fn store(&self) -> Option<&'static dyn Store>;

    /// How much to tune, where the program does not say.
    ///
    /// # Errors
    /// The setting that it comes from cannot be obeyed.
    fn tuning(&self) -> Result<Policy, Error> {
        Ok(Policy::Full)
    }
}

static SYSTEM: Once<&'static dyn System> = Once::new();

/// Hands the runtime its system, before anything else in it is used. Later calls do nothing.
pub fn install(system: &'static dyn System) {
    SYSTEM.call_once(|| system);
}

/// The constant lets firmware drop every path that waits.
#[inline]
pub(crate) fn get() -> Option<&'static dyn System> {
    if THREADED { SYSTEM.get().copied() } else { None }
}

/// Calls `work`. With a system, a panic becomes an error.
#[inline]
pub(crate) fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Error> {
    let Some(system) = get() else { return Ok(work()) };
    let (mut work, mut result) = (Some(work), None);
    system.catch(&mut || result = work.take().map(|work| work()))?;
    Ok(result.expect("the system calls the work"))
}

/// What the runtime keeps for each thread.
#[derive(Default)]
pub struct Local {
    /// The addresses of what the thread is inside, innermost last.
    inside: RefCell<Vec<usize>>,
    /// Its default stream for each service, which is known by that service's common stream.
    streams: RefCell<Vec<(Weak<Sequence>, Arc<Sequence>)>>,
    /// The collector of the launch that it is inside.
    pub(crate) running: RefCell<Option<Collector>>,
}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").finish_non_exhaustive()
    }
}

/// Whoever is calling. With no system that cannot be known, and every caller looks the same.
#[derive(Clone)]
pub(crate) struct Caller(Hosted<Option<Rc<Local>>>);

impl Caller {
    #[inline]
    pub(crate) fn current() -> Self {
        Self(Hosted::new(|| get().and_then(System::local)))
    }

    #[inline]
    pub(crate) fn local(&self) -> Option<&Local> {
        self.0.get()?.as_deref()
    }

    /// Fails if the caller is inside `place`, and so would wait for itself.
    #[inline]
    pub(crate) fn check_outside(&self, place: usize) -> Result<(), Error> {
        let is_inside = self.local().is_some_and(|local| local.inside.borrow().contains(&place));
        if is_inside { Err(Error::Reentrant) } else { Ok(()) }
    }

    /// Notes that the caller is inside `place`, until the result is dropped.
    #[inline]
    pub(crate) fn enter(&self, place: usize) -> Inside<'_> {
        self.local().inspect(|local| local.inside.borrow_mut().push(place));
        Inside(self)
    }

    /// The caller's own stream, in place of the one that is `common` to callers who are not known.
    pub(crate) fn stream(&self, common: &Arc<Sequence>) -> Arc<Sequence> {
        let Some(local) = self.local() else { return common.clone() };
        let mut streams = local.streams.borrow_mut();
        if let Some((_, own)) = streams.iter().find(|(it, _)| it.as_ptr() == Arc::as_ptr(common)) {
            return own.clone();
        }
        let own = Arc::<Sequence>::default();
        streams.retain(|(common, _)| common.strong_count() > 0);
        streams.push((Arc::downgrade(common), own.clone()));
        own
    }
}

pub(crate) struct Inside<'a>(&'a Caller);

impl Drop for Inside<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.local().inspect(|local| _ = local.inside.borrow_mut().pop());
    }
}
