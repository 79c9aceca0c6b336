//! A driver with its type erased, and the path from a launch to it.

use crate::Device;
use crate::buffer::Record;
use crate::driver::{Argument, Dispatch, Driver};
use crate::mark::{MAX_MARKS, Mark, Marks};
use alloc::boxed::Box;
use core::alloc::Layout;
use core::any::Any;
use core::ptr::NonNull;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::{Access, Parameter};
use kernlet_kernel::launch::{Binding, Launch, MAX_BUFFERS, Place};

/// Some driver's `Memory`.
pub(crate) type AnyMemory = dyn Any + Send + Sync;

/// [`Driver`], in a form that can be boxed. Memory must be the driver's own.
pub(crate) trait AnyDriver: Any + Send + Sync {
    fn allocate(&self, layout: Layout) -> Result<Box<AnyMemory>, Error>;
    fn write(&self, memory: &mut AnyMemory, bytes: &[u8]) -> Result<(), Error>;
    fn read(&self, memory: &AnyMemory, bytes: &mut [u8]) -> Result<(), Error>;
    fn launch(&self, device: &Device, launch: &Launch<'_>) -> Result<(), Error>;
    fn sync(&self) -> Result<(), Error>;
}

const OWN_MEMORY: &str = "a device's buffers hold its driver's memory";

impl<D: Driver> AnyDriver for D {
    fn allocate(&self, layout: Layout) -> Result<Box<AnyMemory>, Error> {
        Ok(Box::new(Driver::allocate(self, layout)?))
    }

    fn write(&self, memory: &mut AnyMemory, bytes: &[u8]) -> Result<(), Error> {
        match bytes {
            [] => Ok(()),
            _ => Driver::write(self, memory.downcast_mut().expect(OWN_MEMORY), bytes),
        }
    }

    fn read(&self, memory: &AnyMemory, bytes: &mut [u8]) -> Result<(), Error> {
        match bytes {
            // An empty buffer can still be spoiled, by a launch that tried to write to it.
            [] => Driver::sync(self),
            _ => Driver::read(self, memory.downcast_ref().expect(OWN_MEMORY), bytes),
        }
    }

    fn launch(&self, device: &Device, launch: &Launch<'_>) -> Result<(), Error> {
        let mut spoiled = Ok(());
        for slot in slots(launch) {
            if let Some(record) = slot.record(device)? {
                spoiled = spoiled.and_then(|()| record.mark.check());
            }
        }
        if launch.groups().contains(&0) {
            return Ok(());
        }
        let cause = match spoiled {
            Err(cause) => cause,
            Ok(()) => match start(self, device, launch) {
                Err(fault @ Error::Fault(_)) => fault,
                done_or_refused => return done_or_refused,
            },
        };
        slots(launch).for_each(|slot| slot.spoil(&cause));
        Err(cause)
    }

    fn sync(&self) -> Result<(), Error> {
        Driver::sync(self)
    }
}

/// Hands a launch to its driver, and waits for it if no buffer would report its fault later.
fn start<D: Driver>(driver: &D, device: &Device, launch: &Launch<'_>) -> Result<(), Error> {
    let mut staged = heapless::Vec::<Staged<D::Memory>, MAX_BUFFERS>::new();
    for slot in slots(launch) {
        if let Some(slice) = slot.slice() {
            staged.extend([Staged::new(driver, device, slice, slot.written())?]);
        }
    }

    let mut outcome = None;
    let mut buffers = heapless::Vec::<_, MAX_BUFFERS>::new();
    let mut marks = heapless::Vec::<_, MAX_MARKS>::new();
    let mut slices = staged.iter();
    for slot in slots(launch) {
        let memory = match slot.record(device)? {
            Some(record) => {
                marks.extend([(&record.mark, slot.written())]);
                record.memory.downcast_ref().expect(OWN_MEMORY)
            }
            None => &slices.next().expect("every slice is staged").memory,
        };
        buffers.extend([Argument { memory, len: slot.binding.len as u32 }]);
    }
    if D::QUEUES && (!staged.is_empty() || marks.iter().all(|&(_, written)| !written)) {
        outcome = Some(Mark::default());
        marks.extend(outcome.iter().map(|mark| (mark, true)));
    }

    let (kernel, words, groups) = (launch.kernel(), launch.words(), launch.groups());
    driver.launch(&Dispatch { kernel, buffers: &buffers, words, groups, marks: Marks(&marks) })?;
    if let Some(outcome) = &outcome {
        driver.sync()?;
        outcome.check()?;
    }
    staged.iter().try_for_each(|staged| staged.copy_back(driver))
}

/// A binding of a live [`Launch`], with its parameter.
#[derive(Clone, Copy)]
struct Slot<'a> {
    binding: &'a Binding,
    parameter: &'static Parameter,
}

fn slots<'a>(launch: &'a Launch<'_>) -> impl Iterator<Item = Slot<'a>> {
    let pairs = launch.bindings().iter().zip(launch.kernel().buffers);
    pairs.map(|(binding, parameter)| Slot { binding, parameter })
}

impl<'a> Slot<'a> {
    fn written(self) -> bool {
        self.parameter.access != Access::Read
    }

    /// The buffer, unless this is a slice. It is an error for it not to be on `device`.
    fn record(self, device: &Device) -> Result<Option<&'a Record>, Error> {
        let Place::Device(record) = self.binding.place else { return Ok(None) };
        // SAFETY: the launch borrows the buffer.
        match unsafe { record.as_ref() }.downcast_ref::<Record>() {
            Some(record) if record.device == *device => Ok(Some(record)),
            _ => Err(Error::WrongDevice { argument: self.parameter.name }),
        }
    }

    /// The slice's bytes, unless this is a buffer.
    fn slice(self) -> Option<NonNull<[u8]>> {
        let Place::Host(data) = self.binding.place else { return None };
        let bytes = self.binding.len * self.parameter.element_size as usize;
        Some(NonNull::slice_from_raw_parts(NonNull::new(data)?, bytes))
    }

    /// Marks the buffer, if this is one that the launch writes.
    fn spoil(self, cause: &Error) {
        if let (Place::Device(mut record), true) = (self.binding.place, self.written())
            // SAFETY: a written binding comes from `Output`, so the launch borrows it exclusively.
            && let Some(record) = unsafe { record.as_mut() }.downcast_mut::<Record>()
        {
            record.mark.reset(Some(cause.clone()));
        }
    }
}

/// A slice argument as device memory, for the length of one launch.
struct Staged<M> {
    memory: M,
    /// The slice, if `memory` is a copy of it that the launch may change.
    home: Option<NonNull<[u8]>>,
}

impl<M> Staged<M> {
    /// `slice` must be that of a [`Slot`] which outlives the result.
    fn new<D: Driver<Memory = M>>(
        driver: &D,
        device: &Device,
        slice: NonNull<[u8]>,
        written: bool,
    ) -> Result<Self, Error> {
        // SAFETY: the launch borrows the slice, and `start` does not return until it has finished.
        if let Some(memory) = unsafe { driver.borrow(slice) } {
            return Ok(Self { memory, home: None });
        }
        // The element's alignment is not known here, but the slice's address is a multiple of it.
        let align = 1 << (slice.addr().get() | slice.len() | 4096).trailing_zeros();
        let element = Layout::from_size_align(1, align).expect("a small power of two");
        let mut memory = driver.allocate(device.layout(slice.len(), element)?)?;
        if !slice.is_empty() {
            // SAFETY: the launch borrows the slice, whose elements are `Pod`.
            driver.write(&mut memory, unsafe { slice.as_ref() })?;
        }
        Ok(Self { memory, home: (written && !slice.is_empty()).then_some(slice) })
    }

    fn copy_back<D: Driver<Memory = M>>(&self, driver: &D) -> Result<(), Error> {
        let Some(mut home) = self.home else { return Ok(()) };
        // SAFETY: the launch borrows a written slice exclusively, and any bytes are valid `Pod`.
        driver.read(&self.memory, unsafe { home.as_mut() })
    }
}
