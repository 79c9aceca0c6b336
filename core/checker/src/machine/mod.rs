//! Runs a launch once: a group at a time, with all its units in step.

mod access;
mod arithmetic;
mod bank;
mod control;
mod mask;
mod naming;
mod shadow;
mod subgroup;

pub(crate) use arithmetic::number;
pub(crate) use bank::{Bank, Bytes};
pub(crate) use shadow::{Clock, Stamp};

use crate::code::{Code, NONE, Op, Program, Register, Space, Type};
use crate::compare::Outputs;
use crate::{Bug, Launch, Report, Step, Stop, Witness};
use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use control::Flow;
use core::mem;
use mask::Mask;

/// How one run of a launch differs from the others.
#[derive(Clone, Copy)]
pub(crate) struct Mode {
    /// Lanes in a subgroup.
    pub size: u32,
    pub prints: bool,
    /// Whether inexact sums of floats come out a little too large.
    pub is_nudged: bool,
}

/// A register. While every unit has the same value, it is kept and computed only once.
#[derive(Clone, Default, PartialEq)]
struct Row {
    lanes: Vec<u64>,
    /// Zero if the first lane stands for all, and otherwise all ones.
    spread: usize,
}

impl Row {
    #[inline(always)]
    fn at(&self, unit: u16) -> u64 {
        self.lanes[usize::from(unit) & self.spread]
    }

    fn uniform(&self) -> Option<u64> {
        (self.spread == 0).then(|| self.lanes[0])
    }

    fn fill(&mut self, bits: u64) {
        (self.lanes[0], self.spread) = (bits, 0);
    }

    /// A lane for each of so many units, with any values.
    fn vary(&mut self, units: usize) -> &mut [u64] {
        self.spread = usize::MAX;
        self.lanes.resize(units, 0);
        &mut self.lanes
    }
}

type Outcome = Result<(), Box<Bug>>;

pub(crate) struct Machine<'a> {
    launch: &'a Launch<'a>,
    program: &'a Program<'static>,
    mode: Mode,
    /// Units in a group.
    units: usize,
    rows: Vec<Row>,
    /// The slice arguments, and then a bank for each memory, which is empty if it is one of those.
    banks: Vec<Bank<'a>>,
    clock: Clock,
    group: [u32; 3],
    /// The operation in hand.
    at: usize,
    /// The units that run it, in order.
    active: Vec<u16>,
    flow: Flow,
    /// How many stores have changed a memory.
    changes: u64,
    /// The words of the print in hand.
    words: Vec<Row>,
    fault: Option<(u32, Witness)>,
}

impl<'a> Machine<'a> {
    pub fn new(launch: &'a Launch<'a>, buffers: Vec<Bytes<'a>>, mode: Mode) -> Result<Self, Stop> {
        let (program, units) = (&launch.program, launch.group.iter().product::<u32>() as usize);
        let mut rows = vec![Row { lanes: vec![0], spread: 0 }; program.registers as usize];
        program.constants.iter().for_each(|&(register, bits)| rows[register as usize].fill(bits));
        Ok(Self {
            launch,
            program,
            mode,
            units,
            rows,
            banks: Bank::all(program, buffers, units)?,
            clock: Clock::default(),
            group: [0; 3],
            at: 0,
            active: Vec::new(),
            flow: Flow::new(program, units),
            changes: 0,
            words: Vec::new(),
            fault: None,
        })
    }

    /// As on any device, a fault leaves the other groups to finish.
    pub fn run(mut self) -> Result<Outputs<'a>, Stop> {
        let (launch, buffers) = (self.launch, self.launch.element_sizes.len());
        let outcome = (0..launch.groups.iter().product()).try_for_each(|number| {
            self.group = naming::split(number, launch.groups);
            self.clock.start_group();
            for (memory, bank) in self.program.memories.iter().zip(&mut self.banks[buffers..]) {
                if let Space::Group(_) = memory.space {
                    bank.bytes.get_mut().fill(0);
                }
            }
            self.run_group()
        });
        if let Some((site, witness)) = self.fault {
            return Err(Stop::Fault(site, witness));
        }
        if let Err(bug) = outcome {
            let (kernel, subgroup_size) = (launch.kernel, self.subgroup_size());
            return Err(Stop::Bug(Report { kernel, bug: *bug, subgroup_size }.into()));
        }
        self.banks.truncate(buffers);
        Ok(Outputs { launch, size: self.mode.size, banks: self.banks, clock: self.clock })
    }

    fn subgroup_size(&self) -> Option<u32> {
        self.launch.sees_subgroups().then_some(self.mode.size)
    }

    /// Does an operation that leaves the same units running.
    fn perform(&mut self, op: &Op) -> Outcome {
        use Code::*;
        match op.code {
            Set => self.set(op),
            Load => return self.load(op),
            Store => return self.store(op),
            Unchecked | UncheckedEnd | Guarded => return self.bound(op),
            Result => return self.look_for_nan(op.ty, op.args[0]),
            Argument => self.words.push(self.row(op.args[0]).clone()),
            Print => self.print(op),
            code if code > Store => return self.atomic(op),
            code if code <= SubgroupCount => self.position(op),
            code if code <= Ballot => self.subgroup(op),
            _ => self.arithmetic(op),
        }
        if !self.launch.checks.nan || self.program.lines[op.line as usize].is_hidden {
            return Ok(());
        }
        match op.code {
            Add | Sub | Mul | Div | MulAdd | Sqrt | SubgroupSum | InclusiveSum | ExclusiveSum => {
                self.look_for_nan(op.ty, op.out)
            }
            _ => Ok(()),
        }
    }

    fn row(&self, register: Register) -> &Row {
        &self.rows[register as usize]
    }

    /// The operation in hand, as this unit does it.
    fn step(&self, unit: u16) -> Step {
        self.launch.step(&self.clock, self.clock.stamp(self.at, unit))
    }

    /// The first running unit that passes `test`, which depends on these registers alone.
    fn find(&self, [a, b]: [Register; 2], test: impl Fn(u64, u64) -> bool) -> Option<u16> {
        let (a, b) = (self.row(a), self.row(b));
        let count = if a.spread | b.spread == 0 { 1 } else { self.active.len() };
        self.active[..count].iter().copied().find(|&unit| test(a.at(unit), b.at(unit)))
    }

    /// Gives each running unit its own result.
    fn each(&mut self, op: &Op, result: impl Fn(u32) -> u32) {
        let out = self.rows[op.out as usize].vary(self.units);
        self.active.iter().for_each(|&unit| out[usize::from(unit)] = result(unit.into()).into());
    }

    fn position(&mut self, op: &Op) {
        let (&Launch { group, groups, .. }, size) = (self.launch, self.mode.size);
        let nth = op.extra as usize;
        let same = match op.code {
            Code::GlobalId | Code::LocalId => {
                let first = if op.code == Code::LocalId { 0 } else { self.group[nth] * group[nth] };
                let step: u32 = group[..nth].iter().product();
                if group[nth] > 1 {
                    return self.each(op, |unit| first + unit / step % group[nth]);
                }
                first
            }
            Code::LocalIndex => return self.each(op, |unit| unit),
            Code::SubgroupLane => return self.each(op, |unit| unit & (size - 1)),
            Code::SubgroupId => return self.each(op, |unit| unit / size),
            Code::GroupId => self.group[nth],
            Code::GroupCount => groups[nth],
            Code::Word => self.launch.words[nth],
            Code::Len => {
                (self.banks[nth].bytes.get().len() / self.launch.element_sizes[nth] as usize) as u32
            }
            Code::SubgroupSize => size,
            _ => (self.units as u32).div_ceil(size),
        };
        self.rows[op.out as usize].fill(same.into());
    }

    fn set(&mut self, op: &Op) {
        let mut out = mem::take(&mut self.rows[op.out as usize]);
        let value = self.row(op.args[0]);
        match (value.uniform(), out.uniform()) {
            (Some(new), _) if self.active.len() == self.units => out.fill(new),
            (Some(new), Some(old)) if new == old => {}
            (_, old) => {
                let lanes = out.vary(self.units);
                old.into_iter().for_each(|old| lanes.fill(old));
                self.active.iter().for_each(|&unit| lanes[usize::from(unit)] = value.at(unit));
            }
        }
        self.rows[op.out as usize] = out;
    }

    fn bound(&self, op: &Op) -> Outcome {
        let is_defined = op.code == Code::Guarded;
        if is_defined && self.launch.checks.allows_shader_bounds {
            return Ok(());
        }
        let ([index, len, _], spare) = (op.args, u64::from(op.code == Code::UncheckedEnd));
        let Some(unit) = self.find([index, len], |index, len| index >= len + spare) else {
            return Ok(());
        };
        let [index, len] = [index, len].map(|it| self.row(it).at(unit) as u32);
        let array = self.program.names[op.extra as usize];
        Err(Bug::OutOfBounds { array, index, len, at: self.step(unit), is_defined }.into())
    }

    /// The first running unit that has a NaN in this register, if NaNs are looked for.
    fn has_nan(&self, ty: Type, register: Register) -> Option<u16> {
        let is_wanted = self.launch.checks.nan && ty.is_float();
        is_wanted.then(|| self.find([register, NONE], |bits, _| number(ty, bits).is_nan()))?
    }

    fn look_for_nan(&self, ty: Type, register: Register) -> Outcome {
        let Some(unit) = self.has_nan(ty, register) else { return Ok(()) };
        Err(Bug::Nan { at: self.step(unit), element: None }.into())
    }

    fn print(&mut self, op: &Op) {
        let rows = mem::take(&mut self.words);
        for &unit in self.active.iter().filter(|_| self.mode.prints) {
            let words: Vec<u32> = rows.iter().map(|row| row.at(unit) as u32).collect();
            self.launch.printers[op.extra as usize](&words);
        }
    }

    /// The running units for which a `Bool` is true.
    fn those(&self, test: Register) -> Mask {
        let test = self.row(test);
        match test.uniform() {
            Some(0) => Mask::NONE,
            Some(_) => self.flow.running,
            None => self.active.iter().copied().filter(|&unit| test.at(unit) != 0).collect(),
        }
    }
}
