//! Who has used each scalar of shared memory, and when.
//!
//! Time moves on at each barrier and at the start of each group. Two accesses are ordered only if
//! one unit makes both, or if they are of one group and at different times. A unit of a shader that
//! goes past a barrier is not ordered by it, nor by any later one.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

const UNIT_BITS: u32 = 10;
const OP_BITS: u32 = 21;
/// Cells are made a page at a time, when first used.
const PAGE: usize = 256;

/// An access: its time, its operation and its unit. No access has the time zero.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp(u64);

impl Stamp {
    fn time(self) -> u64 {
        self.0 >> (OP_BITS + UNIT_BITS)
    }

    pub fn op(self) -> usize {
        (self.0 >> UNIT_BITS) as usize & ((1 << OP_BITS) - 1)
    }

    pub fn unit(self) -> u16 {
        self.0 as u16 & ((1 << UNIT_BITS) - 1)
    }
}

#[derive(Default)]
pub(crate) struct Clock {
    now: u64,
    /// When this group started.
    start: u64,
    /// When each group started.
    starts: Vec<u64>,
}

impl Clock {
    pub fn now(&self) -> u64 {
        self.now
    }

    pub fn tick(&mut self) {
        self.now += 1;
    }

    pub fn start_group(&mut self) {
        self.tick();
        self.start = self.now;
        self.starts.push(self.now);
    }

    #[inline]
    pub fn stamp(&self, op: usize, unit: u16) -> Stamp {
        Stamp((self.now << OP_BITS | op as u64) << UNIT_BITS | u64::from(unit))
    }

    /// The number of the group that made an access.
    pub fn group(&self, stamp: Stamp) -> u32 {
        self.starts.partition_point(|&start| start <= stamp.time()) as u32 - 1
    }

    /// The times at which groups before this one can have used a slice argument, or group memory.
    pub fn horizon(&self, is_of_group: bool) -> Horizon {
        Horizon { since: self.now, earlier: if is_of_group { 0 } else { self.start - 1 } }
    }
}

/// What an access to some memory, made now, is not ordered with.
#[derive(Clone, Copy)]
pub(crate) struct Horizon {
    /// The time of the last barrier that the unit waited at.
    since: u64,
    /// The times from 1 to this are those of other groups.
    earlier: u64,
}

impl Horizon {
    /// The same for a unit that has waited at no barrier after this time.
    #[inline]
    pub fn left_at(self, time: u64) -> Self {
        Self { since: self.since.min(time), ..self }
    }

    #[inline]
    fn is_foreign(self, old: Stamp) -> bool {
        old.time().wrapping_sub(1) < self.earlier
    }
}

/// The reads of a scalar, or its writes. If any of them races with a new access, so does one of the
/// two that are kept.
#[derive(Clone, Copy, Default)]
pub(crate) struct History([Stamp; 2]);

impl History {
    #[inline]
    pub fn rival(&self, horizon: Horizon, unit: u16) -> Option<Stamp> {
        let races = |old: &Stamp| {
            horizon.is_foreign(*old) || old.time() >= horizon.since && old.unit() != unit
        };
        self.0.into_iter().find(races)
    }

    #[inline]
    pub fn add(&mut self, horizon: Horizon, new: Stamp) {
        let [first, _] = self.0;
        let is_rival = first.time() >= horizon.since && first.unit() != new.unit();
        self.0[usize::from(is_rival || horizon.is_foreign(first))] = new;
    }

    fn latest(&self) -> Option<Stamp> {
        self.0.into_iter().max_by_key(|it| it.time()).filter(|it| it.time() > 0)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    pub reads: History,
    pub writes: History,
}

/// A cell for each scalar of some bytes, at the place of its first byte.
pub(crate) struct Shadow {
    /// The smallest scalar has two to the power of this many bytes.
    shift: u32,
    pages: Vec<Option<Box<[Cell]>>>,
}

impl Shadow {
    pub fn new(bytes: usize, smallest: usize) -> Self {
        Self { shift: smallest.ilog2(), pages: vec![None; (bytes / smallest).div_ceil(PAGE)] }
    }

    #[inline]
    pub fn cell(&mut self, offset: usize) -> &mut Cell {
        let index = offset >> self.shift;
        let page = &mut self.pages[index / PAGE];
        &mut page.get_or_insert_with(|| vec![Cell::default(); PAGE].into())[index % PAGE]
    }

    /// The offset of each scalar that has been written, with a write.
    pub fn stores(&self) -> impl Iterator<Item = (usize, Stamp)> {
        self.pages.iter().enumerate().flat_map(move |(number, page)| {
            let cells = (number * PAGE..).zip(page.as_deref().unwrap_or_default());
            cells.filter_map(move |(index, it)| Some((index << self.shift, it.writes.latest()?)))
        })
    }
}
