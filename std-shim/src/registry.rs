//! State that a driver or a library keeps for each device, once in the whole process.

use crate::{Error, system};
use kernlet_runtime::registry;

pub use registry::{DeviceId, Handle, Service, get};

/// The service, which `start` makes if there is none. It lasts as long as the process.
///
/// `start` runs under no lock, and may open other services. Callers that race wait for the first.
/// If it fails, the next caller tries again.
///
/// # Errors
/// `start` fails or panics; [`Error::Reentrant`] if it asks for this same service; and without
/// `std`, [`Error::Busy`] while another caller is starting it.
pub fn get_or_create<S: Service>(
    id: DeviceId,
    start: impl FnOnce() -> Result<(S, S::Utilities), Error>,
) -> Result<Handle<S>, Error> {
    system::install();
    registry::get_or_create(id, start)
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
    system::install();
    registry::insert(id, service, utilities)
}
