//! How a reduction is shared among units, and among launches.
//!
//! Any dense tensor is `[outer, len, inner]` around its axis. A *stage* is one launch, which leaves
//! a shorter axis of partial results for the next, until one element is left.

use super::team::teams::GROUP;
use crate::layout::mismatch;
use crate::{Class, Hardware, Layout, TensorMut};
use kernlet_kernel::{Error, Grid, Pod};
use walks::Walk;

/// The shortest row that a team reduces faster than a single unit does.
const TEAM_ROW: usize = 24;
/// Terms for each unit that goes down a column. A CPU reads that many streams side by side.
const COLUMN_DEPTH: usize = 32;
/// The elements of a row that one team takes, on a CPU and on a GPU.
const TEAM_PIECES: [usize; 2] = [16 << 10, 2 << 10];
/// The most lanes in a CPU's batch.
const BATCH: usize = 64;

/// A dense tensor, around the axis that is reduced.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    pub(super) outer: usize,
    pub(super) len: usize,
    pub(super) inner: usize,
}

impl Fold {
    /// Checks an input and an output. With no axis, all the elements are reduced.
    #[inline(always)]
    pub(super) fn new<T: Pod>(
        x: &Layout,
        axis: Option<usize>,
        out: &TensorMut<'_, T>,
    ) -> Result<Self, Error> {
        x.require_dense("the input of a reduction must be in order and have no gaps")?;
        out.require_dense("the output of a reduction must be in order and have no gaps")?;
        match axis {
            Some(axis) => Self::along(x, axis, out),
            None if out.len() == 1 => Ok(Self { outer: 1, len: x.len(), inner: 1 }),
            None => {
                let rule = "the output of a whole reduction must have one element";
                Err(mismatch(rule, out.shape(), &[1]))
            }
        }
    }

    fn along(x: &Layout, axis: usize, out: &Layout) -> Result<Self, Error> {
        let len = x.size(axis)?;
        let (before, after) = (&x.shape()[..axis], &x.shape()[axis + 1..]);
        let (outer, inner) = (before.iter().product(), after.iter().product());
        let fits = |kept: &[usize]| out.shape().iter().eq(before.iter().chain(kept).chain(after));
        if fits(&[]) || fits(&[1]) || out.shape() == [outer * inner] {
            return Ok(Self { outer, len, inner });
        }
        let rule = "the output of a reduction must have its input's shape without the axis";
        Err(mismatch(rule, out.shape(), x.without(axis).shape()))
    }

    /// The number of elements.
    #[inline(always)]
    pub(super) fn size(self) -> usize {
        self.outer * self.len * self.inner
    }

    #[inline(always)]
    pub(super) fn has_no_results(self) -> bool {
        self.outer == 0 || self.inner == 0
    }
}

/// One launch of a reduction.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub(super) walk: Walk,
    pub(super) has_teams: bool,
    /// What it reads, and what it writes.
    pub(super) from: Fold,
    pub(super) to: Fold,
}

impl Stage {
    /// The stage that uses the most lanes and cores.
    pub(super) fn shared(hardware: Hardware, from: Fold) -> Self {
        let Fold { len, inner, .. } = from;
        if inner == 1 && len >= TEAM_ROW && hardware.has_subgroups {
            return Self::in_teams(from, TEAM_PIECES[usize::from(hardware.class == Class::Gpu)]);
        }
        // Few columns would leave lanes idle, so neighbouring rows are taken as one wide one.
        let joined = BATCH >> inner.trailing_zeros().min(BATCH.ilog2());
        let joined = if inner < 2 * BATCH && len >= 4 * joined { joined } else { 1 };
        Self::in_columns(from, joined, (len / (joined * COLUMN_DEPTH)).max(1))
    }

    /// The stage that does it all, and so needs no temporaries.
    #[inline(always)]
    pub(super) fn only(from: Fold) -> Self {
        Self::in_columns(from, 1, 1)
    }

    /// Each team takes a piece of a row.
    pub(super) fn in_teams(from: Fold, piece: usize) -> Self {
        let pieces = (from.len / piece).max(1);
        let walk = Walk { span: from.len, width: 0, piece, pieces, units: 0 };
        Self { walk, has_teams: true, from, to: Fold { len: pieces, ..from } }
    }

    #[inline(always)]
    fn in_columns(from: Fold, joined: usize, pieces: usize) -> Self {
        let (span, width) = (from.len * from.inner, joined * from.inner);
        let piece = if pieces > 1 { COLUMN_DEPTH * width } else { 0 };
        let walk = Walk { span, width, piece, pieces, units: from.outer * width };
        Self { walk, has_teams: false, from, to: Fold { len: pieces * joined, ..from } }
    }

    #[inline(always)]
    pub(super) fn is_last(&self) -> bool {
        self.to.len == 1
    }

    /// How many results it leaves in a temporary.
    pub(super) fn partials(&self) -> usize {
        if self.is_last() { 0 } else { self.to.size() }
    }

    #[inline(always)]
    pub(super) fn grid(&self) -> Grid {
        match self.has_teams {
            true => [self.walk.pieces * GROUP, self.from.outer].into(),
            false => [self.walk.units, self.walk.pieces].into(),
        }
    }
}

#[kernlet_kernel::kernels]
pub(super) mod walks {
    use crate::reduce::team::teams::*;
    use kernlet_kernel::lang::*;

    /// The input is runs of `span` elements. Each is cut into pieces, of which the last takes what
    /// is left over, and in each piece a team, or else `width` units, take the elements in turn.
    #[derive(Clone, Copy)]
    pub struct Walk {
        pub span: usize,
        pub width: usize,
        pub piece: usize,
        pub pieces: usize,
        /// How many units along x have work, if they are not in teams.
        pub units: usize,
    }

    /// The elements that one unit reduces.
    #[derive(Clone, Copy)]
    pub struct Chain {
        /// Where its run starts, and its own first element.
        pub run: usize,
        pub first: usize,
        pub step: usize,
        /// How many elements each of the piece's units has, and whether this has one more.
        pub rounds: usize,
        pub has_more: bool,
        /// Where the result goes.
        pub result: usize,
    }

    impl Walk {
        pub fn chain(self, team: Team) -> Chain {
            let (unit, width) = (global_id(), self.width.max(1));
            let (outer, piece, lane, step) = if team.is_real {
                (group_id().y, group_id().x, team.lane(), team.size())
            } else {
                (unit.x / width, unit.y, unit.x % width, width)
            };
            let (run, start) = (outer * self.span, piece * self.piece);
            let len = if piece + 1 < self.pieces { self.piece } else { self.span - start };
            let nth = outer * self.pieces + piece;
            let result = if team.is_real { nth } else { nth * step + lane };
            let (rounds, rest) = (len / step.max(1), len % step.max(1));
            Chain { run, first: run + start + lane, step, rounds, has_more: lane < rest, result }
        }
    }

    impl Chain {
        pub fn at(self, round: usize) -> usize {
            self.first + round * self.step
        }
    }
}
