//! The process's services: one for each device and type of service.
//!
//! A [`Device`](crate::Device) is such a service, and most programs need nothing here. It is for
//! drivers and libraries that keep state of their own for each device.

mod gate;
mod handle;

pub use handle::Handle;
pub(crate) use handle::WeakHandle;

use crate::sync::{Lock, Signal};
use crate::system::{self, Caller};
use alloc::boxed::Box;
use core::any::{Any, TypeId};
use core::ptr;
use kernlet_kernel::Error;

/// Which device a service belongs to, for as long as the process runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct DeviceId {
    /// The kind of driver, such as its crate's name. Those that start with `kernlet-` are taken.
    pub driver: &'static str,
    /// Which of that driver's devices it is.
    pub index: u32,
}

/// State that tasks change one at a time, through a [`Handle`].
pub trait Service: Send + 'static {
    /// What any handle can reach at any time, without entering the service.
    type Utilities: Send + Sync + 'static;
}

/// The service, if it has been started.
pub fn get<S: Service>(id: DeviceId) -> Option<Handle<S>> {
    Entry::find(ENTRIES.with(|newest| *newest), (id, TypeId::of::<S>()))?.slot().handle()
}

/// The service, which `start` makes if there is none. It lasts as long as the process.
///
/// `start` runs under no lock, and may open other services. Callers that race wait for the first.
/// If it fails, the next caller tries again.
///
/// # Errors
/// `start` fails or panics; [`Error::Reentrant`] if it asks for this same service; and with no
/// operating system, [`Error::Busy`] while another caller is starting it.
pub fn get_or_create<S: Service>(
    id: DeviceId,
    start: impl FnOnce() -> Result<(S, S::Utilities), Error>,
) -> Result<Handle<S>, Error> {
    let (entry, caller) = (Entry::of((id, TypeId::of::<S>())), Caller::current());
    caller.check_outside(ptr::from_ref(entry).addr())?;
    if let Some(handle) = entry.claim(Slot::Starting)?.handle() {
        return Ok(handle);
    }
    let (_inside, mut claim) =
        (caller.enter(ptr::from_ref(entry).addr()), Claim(entry, Slot::Empty));
    let (service, utilities) = system::catch(start)??;
    let handle = Handle::new(service, utilities);
    claim.1 = Slot::Ready(Box::leak(Box::new(handle.clone())));
    Ok(handle)
}

/// Adds a service that is ready-made. It lasts as long as the process.
///
/// # Errors
/// [`Error::Duplicate`] if there is one already, and otherwise as for [`get_or_create`].
pub fn insert<S: Service>(
    id: DeviceId,
    service: S,
    utilities: S::Utilities,
) -> Result<Handle<S>, Error> {
    let (entry, handle) = (Entry::of((id, TypeId::of::<S>())), Handle::new(service, utilities));
    Caller::current().check_outside(ptr::from_ref(entry).addr())?;
    // It goes from empty to ready in one step, so that an interrupt never finds it starting.
    let ready = Box::into_raw(Box::new(handle.clone()));
    // SAFETY: the box is freed only if the entry does not take this reference.
    let outcome = match entry.claim(Slot::Ready(unsafe { &*ready })) {
        Ok(Slot::Empty) => return Ok(handle),
        Ok(_) => Error::Duplicate { driver: id.driver, index: id.index },
        Err(error) => error,
    };
    // SAFETY: the entry kept what it had, so nothing refers to the box.
    drop(unsafe { Box::from_raw(ready) });
    Err(outcome)
}

/// The newest entry. Entries are never removed, so the lock is needed only to read or replace this
/// pointer, and the time that interrupts are masked does not grow with the list.
static ENTRIES: Lock<Option<&'static Entry>> = Lock::new(None);

type Key = (DeviceId, TypeId);

struct Entry {
    key: Key,
    slot: Lock<Slot>,
    settled: Signal,
    older: Option<&'static Entry>,
}

#[derive(Clone, Copy)]
enum Slot {
    Empty,
    Starting,
    Ready(&'static (dyn Any + Send + Sync)),
}

impl Slot {
    fn handle<S: Service>(self) -> Option<Handle<S>> {
        let Self::Ready(handle) = self else { return None };
        handle.downcast_ref().cloned()
    }
}

impl Entry {
    fn find(newest: Option<&'static Self>, key: Key) -> Option<&'static Self> {
        core::iter::successors(newest, |entry| entry.older).find(|entry| entry.key == key)
    }

    /// The entry for `key`, which is added if it is missing.
    fn of(key: Key) -> &'static Self {
        loop {
            let older = ENTRIES.with(|newest| *newest);
            if let Some(entry) = Self::find(older, key) {
                return entry;
            }
            let (slot, settled) = (Lock::new(Slot::Empty), Signal::new());
            let mut new = Some(Box::new(Self { key, slot, settled, older }));
            ENTRIES.with(|newest| {
                if newest.map(ptr::from_ref) == older.map(ptr::from_ref) {
                    *newest = new.take().map(|new| &*Box::leak(new));
                }
            });
        }
    }

    fn slot(&self) -> Slot {
        self.slot.with(|slot| *slot)
    }

    /// Waits until nobody is starting the service, and gives what is there. If that is nothing,
    /// `new` takes its place.
    fn claim(&self, new: Slot) -> Result<Slot, Error> {
        self.settled.wait_for(|| {
            self.slot.with(|slot| match *slot {
                Slot::Starting => None,
                Slot::Empty => Some(core::mem::replace(slot, new)),
                ready => Some(ready),
            })
        })
    }
}

/// An entry that is starting, and what it becomes however that ends.
struct Claim(&'static Entry, Slot);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.slot.with(|slot| *slot = self.1);
        self.0.settled.notify();
    }
}
