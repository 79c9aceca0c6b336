//! Loads, stores and atomics, and the races between them.

use super::arithmetic::combine;
use super::shadow::{Horizon, Stamp};
use super::{Machine, Outcome, number};
use crate::code::{Code, NONE, Op, Register, Space, Type};
use crate::{Access, Bug};
use alloc::boxed::Box;
use core::mem;

/// How to reach the scalars of one memory.
#[derive(Clone, Copy)]
struct View {
    bank: usize,
    ty: Type,
    /// The bytes from one index to the next, and from one unit to the next.
    strides: [usize; 2],
    horizon: Horizon,
    /// Whether accesses can race.
    is_plain: bool,
}

impl View {
    #[inline(always)]
    fn offset(self, index: u64, unit: u16) -> usize {
        index as usize * self.strides[0] + usize::from(unit) * self.strides[1]
    }
}

impl Machine<'_> {
    /// The memory of `op`, once every running unit's index is known to be inside it.
    fn view(&self, op: &Op) -> Result<View, Box<Bug>> {
        let memory = &self.program.memories[op.extra as usize];
        let (ty, size) = (memory.ty, memory.ty.size());
        let own = self.launch.element_sizes.len() + op.extra as usize;
        let (bank, strides) = match memory.space {
            Space::Buffer(number) => (number as usize, [size, 0]),
            Space::Private(_) => (own, [size * self.units, size]),
            Space::Group(_) | Space::Table(_) => (own, [size, 0]),
        };
        let len = (self.banks[bank].bytes.get().len() / strides[0]) as u64;
        if let Some(unit) = self.find([op.args[0], NONE], |index, _| index >= len) {
            let (index, len) = (self.row(op.args[0]).at(unit) as u32, len as u32);
            let (array, at) = (memory.name, self.step(unit));
            return Err(Bug::OutOfBounds { array, index, len, at, is_defined: false }.into());
        }
        let horizon = self.clock.horizon(bank == own);
        Ok(View { bank, ty, strides, horizon, is_plain: !memory.is_atomic })
    }

    pub(super) fn load(&mut self, op: &Op) -> Outcome {
        let view = self.view(op)?;
        let (index, bank) = (&self.rows[op.args[0] as usize], &mut self.banks[view.bank]);
        let is_uniform = index.spread == 0 && view.strides[1] == 0;
        // If they all read one scalar, two can stand for the rest.
        let most = if is_uniform && self.flow.is_whole() { 2 } else { usize::MAX };
        let readers = &self.active[..self.active.len().min(most)];
        if let Some(shadow) = bank.shadow.as_mut().filter(|_| view.is_plain) {
            for &unit in readers {
                let cell = shadow.cell(view.offset(index.at(unit), unit));
                let horizon = view.horizon.left_at(self.flow.left[usize::from(unit)]);
                if let Some(write) = cell.writes.rival(horizon, unit) {
                    return Err(self.race(op, view, write, unit));
                }
                cell.reads.add(horizon, self.clock.stamp(self.at, unit));
            }
        }

        let mut out = mem::take(&mut self.rows[op.out as usize]);
        let (index, bank) = (self.row(op.args[0]), &self.banks[view.bank]);
        let read = |unit| {
            let bits = bank.read(view.offset(index.at(unit), unit), view.ty);
            match view.ty {
                Type::I8 => (bits as i8 as u32).into(),
                Type::I16 => (bits as i16 as u32).into(),
                _ => bits,
            }
        };
        if is_uniform {
            out.fill(read(0));
        } else {
            let lanes = out.vary(self.units);
            self.active.iter().for_each(|&unit| lanes[usize::from(unit)] = read(unit));
        }
        self.rows[op.out as usize] = out;
        self.look_for_stored_nan(op, view, op.out)
    }

    pub(super) fn store(&mut self, op: &Op) -> Outcome {
        let view = self.view(op)?;
        self.look_for_stored_nan(op, view, op.args[1])?;
        let [index, value] = [0, 1].map(|nth| &self.rows[op.args[nth] as usize]);
        let (bank, is_strict) = (&mut self.banks[view.bank], self.launch.checks.equal_stores);
        for &unit in &self.active {
            let offset = view.offset(index.at(unit), unit);
            let changes = bank.write(offset, view.ty, value.at(unit));
            self.changes += u64::from(changes);
            let Some(cell) = bank.shadow.as_mut().map(|it| it.cell(offset)) else { continue };
            let horizon = view.horizon.left_at(self.flow.left[usize::from(unit)]);
            let write = cell.writes.rival(horizon, unit).filter(|_| changes || is_strict);
            let rival = write.or(cell.reads.rival(horizon, unit));
            if let Some(rival) = rival.filter(|_| view.is_plain) {
                return Err(self.race(op, view, rival, unit));
            }
            cell.writes.add(horizon, self.clock.stamp(self.at, unit));
        }
        Ok(())
    }

    /// Units take their turns in order.
    pub(super) fn atomic(&mut self, op: &Op) -> Outcome {
        let view = self.view(op)?;
        self.rows[op.out as usize].vary(self.units);
        for &unit in &self.active {
            let [index, operand, expected] = op.args.map(|arg| self.rows[arg as usize].at(unit));
            let (bank, offset) = (&mut self.banks[view.bank], view.offset(index, unit));
            let old = bank.read(offset, view.ty);
            let new = match op.code {
                Code::CompareExchange if old != expected => old,
                code => combine(code, view.ty, self.mode.is_nudged, old, operand),
            };
            self.changes += u64::from(bank.write(offset, view.ty, new));
            if let Some(shadow) = &mut bank.shadow {
                shadow.cell(offset).writes.add(view.horizon, self.clock.stamp(self.at, unit));
            }
            self.rows[op.out as usize].lanes[usize::from(unit)] = old;
            if self.launch.checks.nan && number(view.ty, new).is_nan() {
                return Err(self.stored_nan(op, view, unit));
            }
        }
        Ok(())
    }

    /// `unit`, which is doing `op`, races with an earlier access.
    #[cold]
    fn race(&self, op: &Op, view: View, earlier: Stamp, unit: u16) -> Box<Bug> {
        let access = |stamp: Stamp| Access {
            at: self.launch.step(&self.clock, stamp),
            is_write: self.program.ops[stamp.op()].code != Code::Load,
        };
        let (first, second) = (access(earlier), access(self.clock.stamp(self.at, unit)));
        let index = self.row(op.args[0]);
        let element = self.launch.element(op.extra as usize, view.offset(index.at(unit), unit));
        // As in `y[0] += 1`, where the reader is about to write too.
        let is_update = second.is_write
            && self.active.contains(&earlier.unit())
            && index.at(earlier.unit()) == index.at(unit);
        let is_near = first.at.unit.group == second.at.unit.group;
        Box::new(match is_near && first.is_write != second.is_write && !is_update {
            true => Bug::MissingBarrier { element, first, second },
            false => Bug::Race { element, first, second },
        })
    }

    /// Looks at what goes to or from a slice argument.
    fn look_for_stored_nan(&self, op: &Op, view: View, value: Register) -> Outcome {
        let is_argument = view.bank < self.launch.element_sizes.len();
        let unit = is_argument.then(|| self.has_nan(view.ty, value)).flatten();
        unit.map_or(Ok(()), |unit| Err(self.stored_nan(op, view, unit)))
    }

    fn stored_nan(&self, op: &Op, view: View, unit: u16) -> Box<Bug> {
        let offset = view.offset(self.row(op.args[0]).at(unit), unit);
        let element = Some(self.launch.element(op.extra as usize, offset));
        Bug::Nan { at: self.step(unit), element }.into()
    }
}
