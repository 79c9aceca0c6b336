//! Branches, loops, barriers and faults: whatever changes which units run.

use super::{Machine, Mask, Outcome, Row};
use crate::code::{Code, NONE, Op, Program};
use crate::{Bug, Witness};
use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::mem;

/// How many times loops go round after a fault, before their group is given up.
const PATIENCE: u32 = 4096;
/// From this round on, a loop is now and then looked at to see if it is getting anywhere.
const SUSPICIOUS: u64 = 1024;
/// The most rounds that it may take to come back to where it was, and be seen to.
const LONGEST_CYCLE: u64 = 256;

/// A statement that the group is inside.
struct Frame {
    start: usize,
    /// Its `Else` or its `End`, whichever comes next.
    closer: usize,
    /// The units that go on after it.
    waiting: Mask,
    /// The units that take its `Else`.
    others: Mask,
    round: u64,
    /// How things stood when `round` was last a power of two.
    before: Option<Box<(Mask, u64, Vec<Row>)>>,
}

pub(super) struct Flow {
    closers: Vec<usize>,
    frames: Vec<Frame>,
    all: Mask,
    pub running: Mask,
    /// The units that the machine's `active` lists.
    listed: Mask,
    /// The units that have missed a barrier, and for each unit, the first that it missed.
    absent: Mask,
    missed: Vec<usize>,
    /// For each of those units the time until that barrier, and for the others the end of time.
    pub left: Vec<u64>,
    /// If a unit of the group has faulted, how many times loops have gone round since.
    since_fault: Option<u32>,
}

impl Flow {
    pub fn new(program: &Program<'_>, units: usize) -> Self {
        Self {
            closers: program.closers(),
            frames: Vec::new(),
            all: (0..units as u16).collect(),
            running: Mask::NONE,
            listed: Mask::NONE,
            absent: Mask::NONE,
            missed: vec![0; units],
            left: vec![u64::MAX; units],
            since_fault: None,
        }
    }

    /// Whether every unit has waited at every barrier.
    pub fn is_whole(&self) -> bool {
        self.absent.is_empty()
    }

    fn innermost(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a statement is open")
    }

    fn give_up(&mut self) {
        self.frames.clear();
        self.running = Mask::NONE;
    }
}

impl Machine<'_> {
    pub(super) fn run_group(&mut self) -> Outcome {
        let flow = &mut self.flow;
        flow.absent.units().for_each(|unit| flow.left[usize::from(unit)] = u64::MAX);
        (flow.running, flow.absent, flow.since_fault, self.at) = (flow.all, Mask::NONE, None, 0);
        self.list();
        while let Some(op) = self.program.ops.get(self.at) {
            let may_branch = op.code >= Code::Barrier || op.code == Code::Check;
            if may_branch { self.control(op) } else { self.perform(op) }?;
            self.at += 1;
            if may_branch && self.flow.running.is_empty() {
                let Some(frame) = self.flow.frames.last() else { break };
                self.at = frame.closer;
            } else if may_branch {
                self.list();
            }
        }
        Ok(())
    }

    fn list(&mut self) {
        if self.flow.listed != self.flow.running {
            self.flow.listed = self.flow.running;
            self.active.clear();
            self.flow.running.units().for_each(|unit| self.active.push(unit));
        }
    }

    /// Only an `Else` or an `End` is reached with no unit running.
    fn control(&mut self, op: &Op) -> Outcome {
        match op.code {
            Code::Check => self.check(op),
            Code::Barrier => return self.barrier(),
            Code::Break => {
                let gone = mem::replace(&mut self.flow.running, Mask::NONE);
                self.flow.frames[op.extra as usize].waiting |= gone;
            }
            Code::Else => {
                let (done, closer) = (self.flow.running, self.flow.closers[self.at]);
                let frame = self.flow.innermost();
                frame.waiting |= done;
                frame.closer = closer;
                self.flow.running = mem::replace(&mut frame.others, Mask::NONE);
            }
            Code::End => return self.end(),
            _ => self.open(op),
        }
        Ok(())
    }

    fn open(&mut self, op: &Op) {
        let taken = if op.code == Code::If { self.those(op.args[0]) } else { self.flow.running };
        let (start, closer) = (self.at, self.flow.closers[self.at]);
        let (waiting, others) = (Mask::NONE, self.flow.running - taken);
        self.flow.frames.push(Frame { start, closer, waiting, others, round: 0, before: None });
        self.flow.running = taken;
        if op.code == Code::For {
            self.count(op, 0);
        }
    }

    /// Starts a round of a `For`, without the units that have done all theirs.
    fn count(&mut self, op: &Op, round: u64) {
        let (count, running) = (self.row(op.args[0]), self.flow.running);
        let done = match count.uniform() {
            Some(count) if round < count => Mask::NONE,
            Some(_) => running,
            None => running.units().filter(|&unit| count.at(unit) <= round).collect(),
        };
        self.flow.running = running - done;
        self.flow.innermost().waiting |= done;
        self.rows[op.out as usize].fill(round);
    }

    fn end(&mut self) -> Outcome {
        let is_running = !self.flow.running.is_empty();
        let frame = self.flow.innermost();
        let opener = &self.program.ops[frame.start];
        if !is_running || matches!(opener.code, Code::If | Code::Block) {
            let (waiting, others) = (frame.waiting, frame.others);
            self.flow.frames.pop();
            self.flow.running |= waiting;
            self.flow.running |= others;
            return Ok(());
        }
        frame.round += 1;
        let round = frame.round;
        self.at = frame.start;
        match (opener.code, &mut self.flow.since_fault) {
            (Code::For, _) => self.count(opener, round),
            _ if opener.extra == 1 => {}
            // The others may be waiting for a store that the faulted unit will never make.
            (_, Some(PATIENCE)) => self.flow.give_up(),
            (_, Some(rounds)) => *rounds += 1,
            _ if round >= SUSPICIOUS => return self.look_for_progress(round),
            _ => {}
        }
        Ok(())
    }

    fn look_for_progress(&mut self, round: u64) -> Outcome {
        let (running, frame) = (self.flow.running, self.flow.innermost());
        if round.is_power_of_two() {
            frame.before = Some((running, self.changes, self.rows.clone()).into());
        } else if round - (1 << round.ilog2()) <= LONGEST_CYCLE
            && let Some((ran, changes, rows)) = frame.before.as_deref()
            && (*ran, *changes, rows) == (running, self.changes, &self.rows)
        {
            return Err(Bug::EndlessLoop { at: self.step(self.active[0]) }.into());
        }
        Ok(())
    }

    fn check(&mut self, op: &Op) {
        let [ok, index, len] = op.args;
        let Some(unit) = self.find([ok, NONE], |ok, _| ok == 0) else { return };
        if self.fault.is_none() {
            let read = |register| self.row(register).at(unit) as u32;
            let index = (index != NONE).then(|| (read(index), read(len)));
            let (unit, subgroup_size) = (self.step(unit).unit, self.subgroup_size());
            self.fault = Some((op.extra, Witness { unit, index, subgroup_size }));
        }
        self.flow.since_fault.get_or_insert(0);
        self.flow.running = self.those(ok);
    }

    /// A unit that has returned is no longer waited for.
    fn barrier(&mut self) -> Outcome {
        let flow = &mut self.flow;
        if flow.since_fault.is_some() {
            flow.give_up();
            return Ok(());
        }
        let present = flow.all - flow.absent;
        if flow.running != present {
            if let Some(unit) = (flow.running - present).units().next() {
                self.at = flow.missed[usize::from(unit)];
                return Err(Bug::SkippedBarrier { at: self.step(unit) }.into());
            }
            for unit in (present - flow.running).units().map(usize::from) {
                (flow.missed[unit], flow.left[unit]) = (self.at, self.clock.now());
            }
            flow.absent = flow.all - flow.running;
        }
        self.clock.tick();
        Ok(())
    }
}
