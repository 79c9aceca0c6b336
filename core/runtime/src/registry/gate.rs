//! Who may use a service, and when.
//!
//! A gate gives out three things. A [`Turn`] runs a task, and there is one at a time. A [`Pass`]
//! uses the utilities, and there may be any number. A [`Hold`] shuts out every turn and pass that
//! is not asked for with its token.

use crate::sync::{Hosted, Lock, Signal, bound, has_reached};
use crate::system::{self, Caller, Inside};
use alloc::boxed::Box;
use alloc::collections::VecDeque;
use core::ptr;
use kernlet_kernel::Error;

/// The most tasks that wait to be run. A faster producer waits itself.
const BACKLOG: usize = bound(32);

/// Stands for one hold. It opens nothing once that hold has ended.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Token(u64);

/// A task that its caller may leave behind. It is told whether that has happened.
pub(super) type Task = Box<dyn FnOnce(bool) -> Result<(), Error> + Send>;

pub(super) struct Gate {
    state: Lock<State>,
    changed: Signal,
}

#[derive(Default)]
struct State {
    has_turn: bool,
    passes: u32,
    /// How many holds are open. They are nested, and share the newest token.
    holds: u32,
    newest: Token,
    /// Never has tasks unless there is a turn or a hold, whose end runs them.
    backlog: Hosted<VecDeque<Task>>,
    /// How many tasks have joined the backlog, and how many of those have finished.
    deferred: u32,
    finished: u32,
}

impl State {
    fn is_held_by(&self, token: Token) -> bool {
        self.holds > 0 && self.newest == token
    }

    fn admits(&self, token: Token) -> bool {
        self.holds == 0 || self.newest == token
    }

    fn take_turn(&mut self, token: Token) -> bool {
        let is_free = !self.has_turn && self.admits(token);
        self.has_turn |= is_free;
        is_free
    }
}

impl Gate {
    pub(super) fn new() -> Self {
        let backlog = Hosted::new(|| VecDeque::with_capacity(system::get().map_or(0, |_| BACKLOG)));
        Self { state: Lock::new(State { backlog, ..State::default() }), changed: Signal::new() }
    }

    /// Where a caller with a turn or a pass is.
    fn inside(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    /// Where a caller with a hold is.
    fn holding(&self) -> usize {
        self.inside() + 1
    }

    /// Waits until `take` gives something, unless that would be waiting for the caller itself.
    #[inline]
    fn admit<T>(
        &self,
        caller: &Caller,
        token: Token,
        mut take: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T, Error> {
        caller.check_outside(self.inside())?;
        let holder = caller.check_outside(self.holding());
        self.changed.wait_for(|| {
            self.state.with(|state| match holder.is_err() && !state.is_held_by(token) {
                true => Some(Err(Error::Reentrant)),
                false => take(state).map(Ok),
            })
        })?
    }

    #[cfg_attr(target_has_atomic = "64", inline)]
    #[cfg_attr(not(target_has_atomic = "64"), inline(never))]
    pub(super) fn pass<'a>(&'a self, caller: &'a Caller, token: Token) -> Result<Pass<'a>, Error> {
        self.admit(caller, token, |state| state.admits(token).then(|| state.passes += 1))?;
        Ok(Pass { gate: self, _inside: caller.enter(self.inside()) })
    }

    pub(super) fn turn<'a>(&'a self, caller: &'a Caller, token: Token) -> Result<Turn<'a>, Error> {
        self.admit(caller, token, |state| state.take_turn(token).then_some(()))?;
        Ok(Turn { gate: self, _inside: caller.enter(self.inside()) })
    }

    /// Gives a turn if there is one to be had. Otherwise it takes `task`, to be run later.
    pub(super) fn turn_or_defer<'a>(
        &'a self,
        caller: &'a Caller,
        token: Token,
        task: &mut Option<Task>,
    ) -> Result<Option<Turn<'a>>, Error> {
        let has_turn = self.admit(caller, token, |state| {
            if state.take_turn(token) {
                return Some(true);
            }
            // The backlog stands still during a hold, so the holder's own tasks must not join it.
            let is_holder = state.is_held_by(token);
            let backlog = state.backlog.get_mut()?;
            (backlog.len() < backlog.capacity() && !is_holder).then(|| {
                backlog.extend(task.take());
                state.deferred = state.deferred.wrapping_add(1);
                false
            })
        })?;
        Ok(has_turn.then(|| Turn { gate: self, _inside: caller.enter(self.inside()) }))
    }

    /// Waits for the tasks deferred so far. A holder has none, and the others' wait for it.
    pub(super) fn flush(&self, caller: &Caller, token: Token) -> Result<(), Error> {
        let point = self.state.with(|state| state.deferred);
        self.admit(caller, token, |state| {
            (state.is_held_by(token) || has_reached(state.finished, point)).then_some(())
        })
    }

    pub(super) fn hold<'a>(&'a self, caller: &'a Caller, token: Token) -> Result<Hold<'a>, Error> {
        let (token, is_first) = self.admit(caller, token, |state| {
            let is_first = state.holds == 0 && !state.has_turn;
            state.newest.0 += u64::from(is_first);
            (is_first || state.is_held_by(token)).then(|| {
                state.holds += 1;
                (state.newest, is_first)
            })
        })?;
        let hold = Hold { gate: self, caller, token, inside: Some(caller.enter(self.holding())) };
        if is_first {
            self.changed.wait_until(|| self.state.with(|state| state.passes == 0))?;
        }
        Ok(hold)
    }
}

pub(crate) struct Pass<'a> {
    gate: &'a Gate,
    _inside: Inside<'a>,
}

impl Drop for Pass<'_> {
    #[cfg_attr(target_has_atomic = "64", inline)]
    fn drop(&mut self) {
        let is_awaited = self.gate.state.with(|state| {
            state.passes -= 1;
            state.holds > 0
        });
        if is_awaited {
            self.gate.changed.notify();
        }
    }
}

pub(super) struct Turn<'a> {
    gate: &'a Gate,
    _inside: Inside<'a>,
}

impl Drop for Turn<'_> {
    /// Runs the backlog, and then gives the turn up.
    fn drop(&mut self) {
        let mut finished = 0;
        loop {
            let next = self.gate.state.with(|state| {
                state.finished = state.finished.wrapping_add(finished);
                let next = state
                    .backlog
                    .get_mut()
                    .filter(|_| state.holds == 0)
                    .and_then(VecDeque::pop_front);
                state.has_turn = next.is_some();
                next
            });
            self.gate.changed.notify();
            let Some(task) = next else { return };
            _ = task(true);
            finished = 1;
        }
    }
}

pub(super) struct Hold<'a> {
    gate: &'a Gate,
    caller: &'a Caller,
    pub(super) token: Token,
    inside: Option<Inside<'a>>,
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.inside = None;
        let has_turn = self.gate.state.with(|state| {
            state.holds -= 1;
            state.backlog.get().is_some_and(|it| !it.is_empty())
                && state.take_turn(Token::default())
        });
        self.gate.changed.notify();
        if has_turn {
            drop(Turn { gate: self.gate, _inside: self.caller.enter(self.gate.inside()) });
        }
    }
}
