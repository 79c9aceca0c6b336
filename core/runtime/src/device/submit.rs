//! The path from a device's methods to its driver.

use super::rehearsal::ONLY_SUBMITS;
use super::{Device, Route};
use crate::Event;
use crate::driver::{Command, Fence, Op, Region, Role, Sequence, Submission, Waiter};
use crate::memory::Span;
use crate::observe::{Note, with_running};
use crate::sync::Arc;
use crate::system::{self, Caller};
use core::cell::Cell;
use kernlet_kernel::Error;
use kernlet_kernel::launch::{Binding, Place};

/// What takes a command: the driver, unless a driver has asked for it to go elsewhere.
pub(super) type Taker<'a> = &'a mut dyn FnMut(Command<'_>) -> Result<(), Error>;

impl Device {
    /// Calls `work` with this handle's stream, once no other handle has the device to itself.
    #[inline]
    pub(super) fn enter<R>(
        &self,
        work: impl FnOnce(&Arc<Sequence>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let caller = Caller::current();
        let outcome = self.handle.pass(&caller).and_then(|_pass| {
            let stream = self.sequence(&caller);
            system::catch(|| work(&stream))?
        });
        outcome.inspect_err(|error| self.log(Event::Failed(error)))
    }

    #[cfg_attr(not(target_has_atomic = "64"), inline(never))]
    pub(super) fn sequence(&self, caller: &Caller) -> Arc<Sequence> {
        match &self.route {
            Route::Stream(stream) => stream.clone(),
            _ => self.handle.stream(caller),
        }
    }

    pub(crate) fn log(&self, event: Event<'_>) {
        self.logger().log(self.name(), event);
    }

    /// Submits or records a command. With a waiter, it is finished when this returns, and its
    /// failure is the result.
    pub(crate) fn submit(
        &self,
        op: Op<'_>,
        regions: &[Region<'_>],
        waiter: Option<&Waiter>,
    ) -> Result<(), Error> {
        if let Route::Recording(recorder) = &self.route {
            return recorder.take(op, regions);
        }
        if let Some(stage) = self.staged() {
            return if let Op::Read = op { Err(ONLY_SUBMITS) } else { stage?.take(op, regions) };
        }
        if let Op::Launch { kernel, .. } = op {
            self.log(Event::Launched { kernel: kernel.name });
        }
        let driver = &self.core().driver;
        self.enter(|stream| {
            let Some(note) = self.note(op, regions, stream)? else { return Ok(()) };
            hand_over(op, regions, stream, waiter, &note, &mut |command| driver.submit(command))?;
            let Some(waiter) = waiter else { return Ok(()) };
            let outcome = match waiter.kept.get() {
                Some(own) => self.wait_for(own).and_then(|()| own.failure.take()),
                None => waiter.failure.take().map_or(Ok(()), Err),
            };
            // The caller now knows of it, so `sync` and `poll` need not say it again.
            outcome.inspect_err(|error| stream.failure.forget(error))
        })
    }

    /// Waits for the stream's commands so far.
    pub(super) fn wait_for(&self, stream: &Arc<Sequence>) -> Result<(), Error> {
        let fence = Fence::after(stream);
        if !fence.is_reached() {
            self.core().driver.wait(&fence)?;
        }
        let rule = "`wait` must settle every earlier command";
        fence.is_reached().then_some(()).ok_or(Error::BrokenDriver { rule })
    }

    /// The bytes of a slice or a buffer, which must be this device's. An `Overwrite` of less than
    /// the whole buffer is an `Update`.
    ///
    /// # Safety
    /// The binding must be live, have elements of `size` bytes, and be writable unless `role` is
    /// `Read`.
    #[cfg_attr(target_has_atomic = "64", inline)]
    pub(super) unsafe fn region<'a>(
        &self,
        binding: &'a Binding,
        size: usize,
        role: Role,
        argument: &'static str,
    ) -> Result<Region<'a>, Error> {
        let bytes = binding.len * size;
        let skipped = match binding.place {
            // SAFETY: the caller vouches for the binding.
            Place::Host(data) => return Ok(unsafe { Region::of_slice(data, bytes, role) }),
            Place::Device { skipped, .. } => skipped,
        };
        // SAFETY: as above.
        let span = unsafe { span(binding) }.filter(|span| span.owner.device == *self);
        let Span { owner, offset, .. } = span.ok_or(Error::WrongDevice { argument })?;
        let is_partial = role == Role::Overwrite && bytes < owner.block.bytes();
        let role = if is_partial { Role::Update } else { role };
        Ok(Region::new(&owner.block, offset + skipped, bytes, role))
    }
}

/// The buffer or view that a binding stands for, unless it is a slice.
///
/// # Safety
/// The binding must be live.
#[inline]
pub(super) unsafe fn span(binding: &Binding) -> Option<&Span> {
    let Place::Device { record: span, .. } = binding.place else { return None };
    // SAFETY: the caller vouches for the binding.
    unsafe { span.as_ref() }.downcast_ref()
}

/// Makes a command for `take`, and sees that it gets an outcome.
#[cfg_attr(target_has_atomic = "64", inline)]
pub(super) fn hand_over(
    op: Op<'_>,
    regions: &[Region<'_>],
    stream: &Arc<Sequence>,
    waiter: Option<&Waiter>,
    note: &Note,
    take: Taker<'_>,
) -> Result<(), Error> {
    let submission =
        Submission { op, regions, stream, waiter, note, is_accepted: Cell::new(false) };
    let taken = system::catch(|| with_running(note.collector(), || take(Command(&submission)))?);
    if submission.is_accepted.get() {
        note.count();
    }
    let error = match taken {
        Ok(Ok(())) if !submission.is_accepted.get() => {
            Error::BrokenDriver { rule: "a command must be settled, kept or refused" }
        }
        Ok(accepted_or_refused) => return accepted_or_refused,
        Err(panic) => panic,
    };
    // Nobody knows how much of it was done.
    if !submission.is_accepted.get() {
        Command(&submission).settle(Err(error.clone()));
        stream.failure.forget(&error);
    }
    Err(error)
}
