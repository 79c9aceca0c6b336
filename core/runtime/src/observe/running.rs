//! The running recorder: the collector of the launch that the caller is inside.
//!
//! With an operating system each thread has its own. Without one there is a list for the whole
//! process. Each launch adds an entry and removes that same entry, by its ticket, so two cores may
//! leave in any order. An interrupt's entry is newer than that of the code that it preempted.

use super::Collector;
use crate::board;
use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicBool, Lock, move_to_end};
use crate::system::{self, Caller};
use kernlet_kernel::Error;

/// The most launches that can be under way at once, on all cores and at all interrupt levels.
const DEPTH: usize = 8;

struct Entry {
    core: usize,
    ticket: u32,
    /// An entry with none hides the collector of the launch that was preempted.
    collector: Option<Collector>,
}

struct List {
    entries: heapless::Vec<Entry, DEPTH>,
    tickets: u32,
}

static LIST: Lock<List> = Lock::new(List { entries: heapless::Vec::new(), tickets: 0 });
/// While the list is empty, a launch with no collector has nothing to hide.
static HAS_ENTRIES: AtomicBool = AtomicBool::new(false);

fn this_core() -> usize {
    board::get().map_or(0, |board| board.core())
}

impl Collector {
    /// The collector of the launch that the caller is inside, for a driver that has more to charge
    /// to it. This is the one that was open where the launch was issued, whatever is open now.
    pub fn running() -> Option<Self> {
        if system::get().is_some() {
            return Caller::current().local()?.running.borrow().clone();
        }
        let core = this_core();
        LIST.with(|list| list.entries.iter().rfind(|entry| entry.core == core)?.collector.clone())
    }
}

/// Calls `work` with `collector` as the running recorder, and restores the last however that ends.
///
/// # Errors
/// [`Error::Busy`] if there is no operating system, and too many launches are under way.
#[inline]
pub(crate) fn with_running<R>(
    collector: Option<&Collector>,
    work: impl FnOnce() -> R,
) -> Result<R, Error> {
    if system::get().is_some() {
        let caller = Caller::current();
        let last = caller.local().and_then(|local| local.running.replace(collector.cloned()));
        let _restore = Restore(caller, last);
        return Ok(work());
    }
    let is_needed = collector.is_some() || HAS_ENTRIES.load(Relaxed);
    let _ticket = is_needed.then(|| enlist(collector)).transpose()?;
    Ok(work())
}

fn enlist(collector: Option<&Collector>) -> Result<Ticket, Error> {
    let (core, collector) = (this_core(), collector.cloned());
    let added = LIST.with(|list| {
        list.tickets = list.tickets.wrapping_add(1);
        HAS_ENTRIES.store(true, Relaxed);
        let ticket = list.tickets;
        list.entries.push(Entry { core, ticket, collector }).map(|()| ticket)
    });
    added.map(Ticket).map_err(|_| Error::Busy)
}

/// Gives a thread its last recorder back.
struct Restore(Caller, Option<Collector>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        drop(self.0.local().map(|local| local.running.replace(self.1.take())));
    }
}

/// Takes an entry off the list.
struct Ticket(u32);

impl Drop for Ticket {
    fn drop(&mut self) {
        let _removed = LIST.with(|list| {
            let index = list.entries.iter().rposition(|entry| entry.ticket == self.0)?;
            HAS_ENTRIES.store(list.entries.len() > 1, Relaxed);
            move_to_end(&mut list.entries, index);
            list.entries.pop()
        });
    }
}
