//! A driver that fails on purpose.

use super::{Command, Dispatch, Driver, Fence, MAX_REGIONS, Memory, Op, Region, Role, Submission};
use crate::Properties;
use crate::memory::Block;
use crate::observe::Settlement;
use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicBool, Chain, Lock};
use alloc::boxed::Box;
use core::alloc::Layout;
use core::cell::Cell;
use core::fmt;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::Descriptor;

/// A kind of call that a [`Faulty`] driver counts, and can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// A request for memory. A buffer that the pool can supply makes none.
    Allocation,
    /// Any command: a launch, a write, a fill, a copy or a read.
    Submission,
    /// A command that runs a kernel.
    Launch,
    /// A command that reads a buffer back.
    Read,
    /// Building a kernel: for its first launch, or before that for a dry run or a collector. If that
    /// fails, the launch counts as no other kind of call, and the next one builds it again.
    Compilation,
}

/// How a [`Faulty`] driver fails a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Injection {
    /// The call gives this error, and changes nothing. After [`Error::OutOfMemory`], a pool that
    /// has idle memory frees it and asks again.
    Refusal(Error),
    /// The command is accepted, and fails with this error in its turn, as a kernel's fault does.
    /// An allocation or a compilation is refused, and so is an indirect launch with the most
    /// buffers possible.
    Late(Error),
    /// The device is [lost](Faulty::lose).
    Loss,
}

/// Wraps a driver, and fails the calls that it is told to, for testing how a program copes.
/// Once it is opened, [`Device::driver`](crate::Device::driver) reaches it.
pub struct Faulty<D> {
    inner: D,
    /// One for each [`Operation`].
    tallies: [Lock<Tally>; 5],
    /// The hash of each kernel that has been built.
    compiled: Chain<u64>,
    is_lost: AtomicBool,
}

#[derive(Default)]
struct Tally {
    calls: u64,
    /// How many calls come before the one that fails, and how it does.
    plan: Option<(u64, Injection)>,
}

impl<D> Faulty<D> {
    /// A driver that does as `inner` does, until it is told otherwise.
    pub fn new(inner: D) -> Self {
        let is_lost = AtomicBool::new(false);
        Self { inner, tallies: Default::default(), compiled: Chain::new(), is_lost }
    }

    /// The driver inside.
    pub fn inner(&self) -> &D {
        &self.inner
    }

    /// How many such calls there have been, failed ones included.
    pub fn count(&self, operation: Operation) -> u64 {
        self.tallies[operation as usize].with(|tally| tally.calls)
    }

    /// Lets `nth` more such calls through, and fails the one after, once. This replaces any earlier
    /// plan for the same operation.
    pub fn fail(&self, operation: Operation, nth: u64, injection: Injection) {
        let plan = |it: &mut Tally| it.plan.replace((it.calls.saturating_add(nth), injection));
        drop(self.tallies[operation as usize].with(plan));
    }

    /// From now on, every call gives [`Error::DeviceLost`].
    pub fn lose(&self) {
        self.is_lost.store(true, Relaxed);
    }

    /// Counts a call, and gives the injection that is planned for it.
    fn tally(&self, operation: Operation) -> Option<Injection> {
        let due = self.tallies[operation as usize].with(|Tally { calls, plan }| {
            *calls += 1;
            plan.take_if(|(before, _)| *before < *calls)
        });
        due.map(|(_, injection)| injection).inspect(|injection| {
            if *injection == Injection::Loss {
                self.lose();
            }
        })
    }

    /// Counts a call that can only fail at once.
    fn admit(&self, operation: Operation) -> Result<(), Error> {
        let injection = self.tally(operation);
        self.check_present()?;
        match injection {
            Some(Injection::Refusal(error) | Injection::Late(error)) => Err(error),
            _ => Ok(()),
        }
    }

    fn compile(&self, kernel: &Descriptor) -> Result<(), Error> {
        let is_same = |&hash: &u64| hash == kernel.hash;
        if self.compiled.find(is_same).is_none() {
            self.admit(Operation::Compilation)?;
            self.compiled.find_or_add(is_same, || kernel.hash);
        }
        Ok(())
    }

    fn check_present(&self) -> Result<(), Error> {
        if self.is_lost.load(Relaxed) { Err(Error::DeviceLost) } else { Ok(()) }
    }
}

impl<D: Driver> Faulty<D> {
    /// Passes the command on with one more input, which its work does not name and `error` has
    /// spoiled. Settling it here would put it ahead of the commands that the inner driver has kept.
    fn submit_spoiled(&self, Command(outer): Command<'_>, error: Error) -> Result<(), Error> {
        let spoiled = Block::new(Box::new(()), Layout::new::<()>(), false)?;
        spoiled.mark.set(&error);
        let mut regions: heapless::Vec<_, MAX_REGIONS> = outer.regions.iter().copied().collect();
        regions.push(Region::new(&spoiled, 0, 0, Role::Read)).map_err(|_| error)?;
        let inner = Submission { regions: &regions, is_accepted: Cell::new(false), ..*outer };
        let outcome = self.inner.submit(Command(&inner));
        outer.is_accepted.set(inner.is_accepted.get());
        outcome
    }
}

impl<D: Driver> Driver for Faulty<D> {
    fn properties(&self) -> Properties {
        self.inner.properties()
    }

    fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
        self.admit(Operation::Allocation).and_then(|()| self.inner.allocate(layout))
    }

    fn prepare(&self, kernel: &'static Descriptor) -> Result<Settlement, Error> {
        self.compile(kernel).and(self.check_present()).and_then(|()| self.inner.prepare(kernel))
    }

    fn prepare_for(&self, launch: Dispatch<'_>) -> Result<Settlement, Error> {
        self.compile(launch.kernel).and(self.check_present())?;
        self.inner.prepare_for(launch)
    }

    fn submit(&self, command: Command<'_>) -> Result<(), Error> {
        let particular = match command.0.op {
            Op::Launch { kernel, .. } => {
                self.compile(kernel)?;
                self.tally(Operation::Launch)
            }
            Op::Read => self.tally(Operation::Read),
            _ => None,
        };
        let injection = particular.or(self.tally(Operation::Submission));
        self.check_present()?;
        match injection {
            Some(Injection::Refusal(error)) => Err(error),
            Some(Injection::Late(error)) => self.submit_spoiled(command, error),
            _ => self.inner.submit(command),
        }
    }

    fn wait(&self, fence: &Fence<'_>) -> Result<(), Error> {
        self.inner.wait(fence).and_then(|()| self.check_present())
    }

    fn poll(&self) -> Result<(), Error> {
        self.inner.poll().and_then(|()| self.check_present())
    }

    fn trim(&self) {
        self.inner.trim();
    }
}

impl<D> fmt::Debug for Faulty<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Faulty").finish_non_exhaustive()
    }
}
