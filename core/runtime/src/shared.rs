//! A device that a whole program shares.

use crate::Device;
use alloc::boxed::Box;
use core::ptr;
use portable_atomic::AtomicPtr;
use portable_atomic::Ordering::{AcqRel, Acquire};

/// A place for a `static` device that is made on first use, and never dropped.
///
/// Nobody waits for it, so it is safe to use from an interrupt. Callers that race each make a
/// device, and all but one are dropped: it suits devices that are cheap to make.
#[derive(Debug, Default)]
pub struct SharedDevice(AtomicPtr<Device>);

impl SharedDevice {
    /// An empty place.
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// The device, which `make` supplies if there is none yet.
    pub fn get_or_init(&self, make: impl FnOnce() -> Device) -> &Device {
        let mut device = self.0.load(Acquire);
        if device.is_null() {
            device = Box::into_raw(Box::new(make()));
            if let Err(first) = self.0.compare_exchange(ptr::null_mut(), device, AcqRel, Acquire) {
                // SAFETY: this box was never shared.
                drop(unsafe { Box::from_raw(device) });
                device = first;
            }
        }
        // SAFETY: the box that was stored is never freed.
        unsafe { &*device }
    }
}
