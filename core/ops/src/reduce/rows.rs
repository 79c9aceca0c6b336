//! How the rows of a normalisation are shared among units, and among launches.

use super::if_room;
use super::team::teams::GROUP;
use crate::target::is;
use crate::{Summand, Target, Tensor, TensorMut};
use kernlet_kernel::{Cost, Error, Grid};
use shares::{FINISH, MEASURE, Rows, WHOLE};

/// The least piece that a long row is cut into, on a CPU and on a GPU. Up to two are left whole.
const LEAST_PIECES: [usize; 2] = [8 << 10, 1 << 10];
/// Each piece reads what all the others have measured.
const MOST_PIECES: usize = 512;

/// An input and an output that have been checked. With no input, the work is done in place.
pub(super) struct Table<'a, T> {
    pub(super) x: Option<Tensor<'a, T>>,
    pub(super) y: TensorMut<'a, T>,
    /// The length of a row.
    pub(super) len: usize,
}

/// The arguments of one launch.
pub(super) struct Pass<'a, T: Summand> {
    pub(super) x: Tensor<'a, T>,
    pub(super) rows: Rows,
    pub(super) has_teams: bool,
    pub(super) measures: TensorMut<'a, T::Sum>,
    pub(super) y: TensorMut<'a, T>,
    pub(super) grid: Grid,
    pub(super) cost: Cost,
}

impl<'a, T: Summand> Table<'a, T> {
    #[inline]
    pub(super) fn new(x: Option<Tensor<'a, T>>, mut y: TensorMut<'a, T>) -> Result<Self, Error> {
        if let Some(x) = x {
            x.require_dense("rows to normalise must be in order and have no gaps")?;
            y = y.expect(x.shape(), "the output of a normalisation must have its input's shape")?;
        }
        y.require_dense("rows to normalise must be in order and have no gaps")?;
        Ok(Self { x, len: y.shape().last().copied().unwrap_or(1), y })
    }

    /// The work in reading and writing each element once.
    pub(super) fn cost(&self) -> Cost {
        let elements = self.y.len() as u64;
        Cost::new(8 * elements, T::COUNTED_AS, 2 * elements * size_of::<T>() as u64)
    }

    /// Calls `launch` once or twice. Teams are faster than single units on rows of `team_len` or
    /// more, and each piece of a long row leaves so many `measures` for the second launch.
    #[inline]
    pub(super) fn share<O: Target>(
        &mut self,
        on: &O,
        team_len: usize,
        measures: usize,
        launch: impl Fn(Pass<'_, T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (len, count, cost) = (self.len, self.y.len() / self.len, self.cost());
        let has_teams = is!(on: O, Simd | Gpu) && len >= team_len && on.hardware().has_subgroups;
        let none;
        let x = match self.x {
            Some(x) => x,
            None => {
                none = on.temporary::<T>(0)?;
                (&none).into()
            }
        };
        let mut pass = |phase, piece, measures: &mut O::Temporary<'_, T::Sum>| {
            let grid = if has_teams { [len.div_ceil(piece) * GROUP, count] } else { [count, 1] };
            let (rows, grid) = (Rows { count, len, piece, phase }, grid.into());
            let (measures, y) = (measures.into(), self.y.reborrow());
            launch(Pass { x, rows, has_teams, measures, y, grid, cost })
        };
        let least = LEAST_PIECES[usize::from(is!(on: O, Gpu))];
        if has_teams && len > 2 * least {
            let piece = len.div_ceil(MOST_PIECES).next_multiple_of(least);
            let made = on.temporary(count * len.div_ceil(piece) * measures);
            if let Some(mut measures) = if_room(on, made)? {
                pass(MEASURE, piece, &mut measures)?;
                return pass(FINISH, piece, &mut measures);
            }
        }
        pass(WHOLE, len, &mut on.temporary(0)?)
    }
}

#[kernlet_kernel::kernels]
pub(super) mod shares {
    use crate::reduce::team::teams::*;
    use kernlet_kernel::lang::*;

    /// The only launch, or else the first and the second.
    pub const WHOLE: u32 = 0;
    pub const MEASURE: u32 = 1;
    pub const FINISH: u32 = 2;

    /// `count` rows of `len` elements, cut into pieces of which the last may be shorter.
    #[derive(Clone, Copy)]
    pub struct Rows {
        pub count: usize,
        pub len: usize,
        pub piece: usize,
        pub phase: u32,
    }

    /// A unit's share of `len` things from `start` on, which its team takes in turn.
    #[derive(Clone, Copy)]
    pub struct Share {
        pub team: Team,
        pub start: usize,
        pub len: usize,
    }

    impl Rows {
        /// Where the unit's piece starts in its row.
        pub fn offset(self, team: Team) -> usize {
            if team.is_real { group_id().x * self.piece } else { 0 }
        }

        pub fn elements(self, team: Team) -> Share {
            let (row, len) = if team.is_real {
                (group_id().y, self.piece.min(self.len - self.offset(team)))
            } else {
                (global_id().x, self.len)
            };
            Share { team, start: row * self.len + self.offset(team), len }
        }
    }

    /// The pieces of the team's row.
    pub fn pieces(team: Team) -> Share {
        Share { team, start: group_id().y * group_count().x, len: group_count().x }
    }

    /// The team's own among all the pieces.
    pub fn own_piece() -> usize {
        group_id().y * group_count().x + group_id().x
    }

    /// Leaves what the team has measured, for the second launch.
    ///
    /// # Safety
    /// `measures` must have `N` for each group.
    pub unsafe fn leave<S: Number, const N: usize>(team: Team, measures: &mut [S], own: [S; N]) {
        if team.lane() == 0 {
            for (k, measure) in own.iter().enumerate() {
                // SAFETY: the caller's promise.
                unsafe { set(measures, N * own_piece() + k, *measure) };
            }
        }
    }

    /// What was left for a piece.
    ///
    /// # Safety
    /// `measures` must have `N` for it, and for each before it.
    pub unsafe fn measured<S: Number, const N: usize>(measures: &[S], piece: usize) -> [S; N] {
        let mut left = [S::ZERO; N];
        for (k, measure) in left.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *measure = unsafe { get(measures, N * piece + k) };
        }
        left
    }

    impl Share {
        /// The rounds in which every unit has a thing. Some may have one in the next too.
        pub fn rounds(self) -> usize {
            self.len / self.team.size().max(1)
        }

        pub fn has(self, round: usize) -> bool {
            self.team.is_real && self.team.lane() < self.len - round * self.team.size()
        }

        /// How far the unit's thing is from the start.
        pub fn step(self, round: usize) -> usize {
            round * self.team.size() + self.team.lane()
        }

        pub fn at(self, round: usize) -> usize {
            self.start + self.step(round)
        }

        /// An element of the input, which is `y` itself if `x` is empty.
        ///
        /// # Safety
        /// The unit must have one in this round, and the share must be inside the input.
        pub unsafe fn input<T: Number, S: Number>(self, x: &[T], y: &[T], round: usize) -> S {
            // SAFETY: the caller's promise.
            unsafe { if x.is_empty() { get(y, self.at(round)) } else { get(x, self.at(round)) } }
        }
    }
}
