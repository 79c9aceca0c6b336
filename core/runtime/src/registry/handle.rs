//! Reaching a service.

use super::Service;
use super::gate::{Gate, Pass, Task, Token};
use crate::driver::Sequence;
use crate::sync::{Arc, Weak};
use crate::system::{self, Caller};
use alloc::boxed::Box;
use core::fmt;
use kernlet_kernel::Error;
use spin::mutex::SpinMutex;

/// A way to give a service tasks. Clones are cheap, and compare equal.
///
/// Tasks run one at a time, and those from one thread run in order. A service has no thread of its
/// own: a task runs on its caller, or on the caller that it found in the way.
///
/// Every method that can fail gives [`Error::Reentrant`] where the caller would wait for itself:
/// inside one of the service's tasks, or inside [`exclusive`](Self::exclusive) without the token.
/// With no operating system nothing waits or is left for later, and each gives [`Error::Busy`].
pub struct Handle<S: Service> {
    shared: Arc<Shared<S>>,
    token: Token,
}

struct Shared<S: Service> {
    gate: Gate,
    /// Only the caller with the turn locks this.
    service: SpinMutex<S>,
    utilities: S::Utilities,
    /// The default stream of callers that cannot be told apart.
    common: Arc<Sequence>,
}

impl<S: Service> Handle<S> {
    pub(crate) fn new(service: S, utilities: S::Utilities) -> Self {
        let (gate, service, common) = (Gate::new(), SpinMutex::new(service), Arc::default());
        Self {
            shared: Arc::new(Shared { gate, service, utilities, common }),
            token: Token::default(),
        }
    }

    /// The utilities, whatever the service is doing.
    pub fn utilities(&self) -> &S::Utilities {
        &self.shared.utilities
    }

    /// Runs `task` now if the service is free, and otherwise leaves it to be run in turn. If many
    /// are waiting already, this waits for room.
    ///
    /// # Errors
    /// [`Error::Panicked`] if the task ran now and panicked. If it panics later, this thread's next
    /// [`flush`](Self::flush) says so.
    pub fn submit(&self, task: impl FnOnce(&mut S) + Send + 'static) -> Result<(), Error> {
        if system::get().is_none() {
            return self.submit_and_wait(task);
        }
        let caller = Caller::current();
        let (handle, outcome) = (self.clone(), self.stream(&caller));
        let mut task: Option<Task> = Some(Box::new(move |is_left_behind| {
            handle.run(task).inspect_err(|error| {
                if is_left_behind {
                    outcome.failure.set(error);
                }
            })
        }));
        let turn = self.shared.gate.turn_or_defer(&caller, self.token, &mut task)?;
        turn.as_ref().and(task).map_or(Ok(()), |task| task(false))
    }

    /// Runs `task`, which may borrow, once the service is free.
    ///
    /// # Errors
    /// [`Error::Panicked`] if it panics. The service stays as the task left it.
    pub fn submit_and_wait<R>(&self, task: impl FnOnce(&mut S) -> R) -> Result<R, Error> {
        let caller = Caller::current();
        let _turn = self.shared.gate.turn(&caller, self.token)?;
        self.run(task)
    }

    /// Waits for the tasks submitted so far. Other callers can go on submitting.
    ///
    /// # Errors
    /// [`Error::Panicked`] if a task that this thread left behind has panicked.
    pub fn flush(&self) -> Result<(), Error> {
        let caller = Caller::current();
        self.shared.gate.flush(&caller, self.token)?;
        self.stream(&caller).failure.take()
    }

    /// Calls `work` with the service to itself. Its argument is the token: that handle and its
    /// clones work as usual, `exclusive` included, while every other handle's tasks wait. Once
    /// `work` returns, the token is an ordinary handle.
    ///
    /// # Errors
    /// [`Error::Panicked`] if `work` panics.
    pub fn exclusive<R>(&self, work: impl FnOnce(&Self) -> R) -> Result<R, Error> {
        let caller = Caller::current();
        let hold = self.shared.gate.hold(&caller, self.token)?;
        system::catch(|| work(&Self { shared: self.shared.clone(), token: hold.token }))
    }

    /// Leave to use the utilities in a way that [`exclusive`](Self::exclusive) must shut out.
    #[inline]
    pub(crate) fn pass<'a>(&'a self, caller: &'a Caller) -> Result<Pass<'a>, Error> {
        self.shared.gate.pass(caller, self.token)
    }

    /// The caller's default stream.
    pub(crate) fn stream(&self, caller: &Caller) -> Arc<Sequence> {
        caller.stream(&self.shared.common)
    }

    pub(crate) fn without_token(&self) -> Self {
        Self { shared: self.shared.clone(), token: Token::default() }
    }

    pub(crate) fn downgrade(&self) -> WeakHandle<S> {
        WeakHandle(Arc::downgrade(&self.shared))
    }

    /// The caller must have the turn.
    fn run<R>(&self, task: impl FnOnce(&mut S) -> R) -> Result<R, Error> {
        system::catch(|| task(&mut self.shared.service.lock()))
    }
}

/// Knows a service, and does not keep it alive.
pub(crate) struct WeakHandle<S: Service>(Weak<Shared<S>>);

impl<S: Service> WeakHandle<S> {
    pub(crate) fn upgrade(&self) -> Option<Handle<S>> {
        Some(Handle { shared: Arc::of(self.0.upgrade()?), token: Token::default() })
    }

    pub(crate) fn is(&self, handle: &Handle<S>) -> bool {
        self.0.as_ptr() == Arc::as_ptr(&handle.shared)
    }
}

impl<S: Service> Clone for WeakHandle<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: Service> PartialEq for WeakHandle<S> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ptr() == other.0.as_ptr()
    }
}

impl<S: Service> Clone for Handle<S> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), token: self.token }
    }
}

impl<S: Service> PartialEq for Handle<S> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

impl<S: Service> Eq for Handle<S> {}

impl<S: Service> fmt::Debug for Handle<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle<{}>", core::any::type_name::<S>())
    }
}
