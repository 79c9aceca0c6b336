//! A command that waits in the queue.

use super::engine::Engine;
use super::turns::{self, Ticket};
use crate::driver::{Command, MAX_REGIONS, Op, Pending, Sequence};
use crate::sync::Arc;
use crate::sync::Ordering::{Relaxed, Release};
use crate::system;
use kernlet_kernel::Cost;
use kernlet_kernel::descriptor::Descriptor;

/// The most bytes of arguments, or of a pattern, that a job has room for.
const PAYLOAD: usize = 256;

/// An [`Op`] that borrows nothing, and needs no allocation.
pub(super) enum Order {
    Launch {
        kernel: &'static Descriptor,
        words: heapless::Vec<u32, { PAYLOAD / 4 }>,
        groups: Option<[u32; 3]>,
    },
    Fill(heapless::Vec<u8, PAYLOAD>),
    Copy,
    Read,
}

impl Order {
    /// `None` if the command must be finished before its caller goes on.
    pub(super) fn of(command: &Command<'_>) -> Option<Self> {
        if command.is_awaited() || command.0.regions.iter().any(|it| it.slice().is_some()) {
            return None;
        }
        Some(match command.0.op {
            Op::Launch { kernel, words, groups, .. } => {
                Self::Launch { kernel, words: words.try_into().ok()?, groups }
            }
            Op::Fill(pattern) => Self::Fill(pattern.try_into().ok()?),
            Op::Copy => Self::Copy,
            Op::Read => Self::Read,
            // Copying the bytes to keep them would cost as much as the write does.
            Op::Write(_) => return None,
        })
    }

    fn op(&self) -> Op<'_> {
        match *self {
            Self::Launch { kernel, ref words, groups } => {
                Op::Launch { kernel, words, scalars: &[], cost: Cost::default(), groups }
            }
            Self::Fill(ref pattern) => Op::Fill(pattern),
            Self::Copy => Op::Copy,
            Self::Read => Op::Read,
        }
    }
}

pub(super) struct Job {
    order: Order,
    ticket: Ticket,
    pending: Pending,
    engine: Outstanding,
}

/// Counts a job among its device's, for as long as it lives.
struct Outstanding(Arc<Engine>);

impl Drop for Outstanding {
    fn drop(&mut self) {
        self.0.jobs.fetch_sub(1, Release);
    }
}

impl Job {
    /// The queue must be locked, so that the job's place in its stream agrees with its ticket.
    pub(super) fn new(engine: &Arc<Engine>, order: Order, command: Command<'_>) -> Self {
        engine.jobs.fetch_add(1, Relaxed);
        let ticket = Ticket::take(command.0.regions.iter().copied());
        Self { order, ticket, pending: command.keep(), engine: Outstanding(engine.clone()) }
    }

    pub(super) fn stream(&self) -> &Arc<Sequence> {
        &self.pending.stream
    }

    /// Whether everything that must come before it is settled.
    pub(super) fn is_due(&self) -> bool {
        self.pending.is_next() && self.ticket.is_due(self.pending.regions())
    }

    /// It must be due.
    pub(super) fn run(mut self) {
        let Self { order, pending, engine, .. } = &mut self;
        let mut outcome = Ok(());
        if !pending.is_spoiled() {
            let regions: heapless::Vec<_, MAX_REGIONS> = pending.regions().collect();
            let deliver = |bytes: &[u8]| pending.deliver(0, bytes);
            // SAFETY: it is this job's turn at each of its blocks.
            let perform = || unsafe { engine.0.perform(order.op().with(&regions), &deliver) };
            let charged = || pending.running(|| pending.note.timing(perform))?;
            outcome = system::catch(charged).flatten();
        }
        // The marks are updated before the next command can see them.
        pending.record(outcome);
        turns::leave(pending.regions());
    }
}
