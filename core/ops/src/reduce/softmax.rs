//! Softmax over the last axis.

use super::gpu;
use super::rows::{Pass, Table};
use crate::element::concrete;
use crate::target::is;
use crate::{Summand, Target, Tensor, TensorMut};
use kernlet_kernel::Error;
use kernlet_kernel::lang::{Float, f16};

/// `out = exp(x) / sum(exp(x))` in each row, which is the last axis. Negative infinity masks an
/// element, and gives 0. A row with nothing else, or with a NaN or a positive infinity, is all NaN.
///
/// # Errors
/// [`Error::Shape`] unless `out` has the shape of `x`, and [`Error::Strides`] unless both are dense.
#[inline]
pub fn softmax<'a, T: Summand + Float>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    out: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    normalise(on, Table::new(Some(x.into()), out.into())?)
}

/// As [`softmax`], with the results in place of the elements.
///
/// # Errors
/// [`Error::Strides`] unless `x` is dense.
#[inline]
pub fn softmax_in_place<'a, T: Summand + Float>(
    on: &impl Target,
    x: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    normalise(on, Table::new(None, x.into())?)
}

fn normalise<O: Target, T: Summand>(on: &O, mut table: Table<'_, T>) -> Result<(), Error> {
    if table.y.is_empty() {
        Ok(())
    } else if is!(on: O, Gpu) && gpu::holds(on, &table) {
        gpu::softmax(on, table)
    } else {
        table.share(on, 12, 2, |pass| launch(on, pass))
    }
}

fn launch<O: Target, T: Summand>(on: &O, pass: Pass<'_, T>) -> Result<(), Error> {
    let Pass { x, rows, has_teams, measures, y, grid, cost } = pass;
    concrete!(T as U in [f16, f32, f64] => {
        type S = <U as Summand>::Sum;
        let (x, mut measures, mut y) = (x.retyped::<U>(), measures.retyped::<S>(), y.retyped::<U>());
        let (x, measures, y) = (x.data(), measures.data_mut(), y.data_mut());
        if is!(on: O, Simd | Gpu) && has_teams {
            // SAFETY: a pass covers the rows of a checked table, and no more.
            let call = unsafe { kernels::softmax::<U, S, true>(x, rows, measures, y) };
            on.run(call.cost(cost), grid)
        } else {
            // SAFETY: as above.
            let call = unsafe { kernels::softmax::<U, S, false>(x, rows, measures, y) };
            on.run(call.cost(cost), grid)
        }
    })
}

#[kernlet_kernel::kernels]
pub(super) mod kernels {
    use crate::reduce::rows::shares::*;
    use crate::reduce::team::teams::*;
    use crate::reduce::total::totals::*;
    use kernlet_kernel::lang::*;

    /// `1 / sum`. A row's greatest element adds 1, so a smaller sum means that all are masked.
    pub fn inverse<S: Float>(sum: S) -> S {
        if sum.is_nan() || sum == S::ZERO { S::NAN } else { S::ONE / sum }
    }

    /// What a piece's powers are to be multiplied by, from the peak and the sum of each piece.
    ///
    /// # Safety
    /// `measures` must have two for each group.
    unsafe fn factor<S: Real>(team: Team, measures: &[S]) -> S {
        let (pieces, mut peak) = (pieces(team), S::MIN);
        for round in 0..pieces.rounds() + 1 {
            if pieces.has(round) {
                // SAFETY: the piece is in the grid.
                let [its_peak, _]: [S; 2] = unsafe { measured(measures, pieces.at(round)) };
                peak = peak.max(its_peak);
            }
        }
        let (peak, mut sum, mut own) = (team.max(peak), Running::<S>::zero(), S::ZERO);
        for round in 0..pieces.rounds() + 1 {
            if pieces.has(round) {
                // SAFETY: the piece is in the grid.
                let [its_peak, its_sum]: [S; 2] = unsafe { measured(measures, pieces.at(round)) };
                let weight = (its_peak - peak).exp();
                sum.recent += weight * its_sum;
                own = if pieces.at(round) == own_piece() { weight } else { own };
            }
            sum.carry();
        }
        team.sum(own) * inverse(team.sum(sum.value()))
    }

    /// # Safety
    /// The rows must be inside `y`, and inside `x` unless that is empty. Unless they are whole,
    /// `measures` must have two for each group.
    #[kernel(
        lazy,
        sealed,
        group = GROUP,
        instances(T = [f16, f32], S = f32, TEAMS = [false, true]),
        instances(T = f64, S = f64, TEAMS = [false, true])
    )]
    pub unsafe fn softmax<T: Float, S: Real, const TEAMS: bool>(
        x: &[T],
        rows: Rows,
        measures: &mut [S],
        y: &mut [T],
    ) {
        let team = Team { is_real: TEAMS };
        if team.is_idle(rows.count) {
            return;
        }
        let share = rows.elements(team);
        let (rounds, has_more) = (share.rounds(), share.has(share.rounds()));
        // SAFETY: each element is in the share.
        unsafe {
            let mut more: S = if has_more { share.input(x, y, rounds) } else { S::MIN };
            let scale = if TEAMS && rows.phase == FINISH {
                more = if has_more { get(y, share.at(rounds)) } else { more };
                factor(team, measures)
            } else {
                // The peak is finite even if all are masked, so that they still give zeros.
                let (mut peak, mut sum) = (more.max(S::MIN), Running::<S>::zero());
                for round in 0..rounds {
                    peak = share.input::<T, S>(x, y, round).max(peak);
                }
                let peak = team.max(peak);
                if has_more {
                    more = (more - peak).exp();
                    sum.recent = more;
                }
                for round in 0..rounds {
                    let power = (share.input::<T, S>(x, y, round) - peak).exp();
                    set(y, share.at(round), power);
                    sum.recent += power;
                    sum.carry_in(round, 16);
                }
                let sum = team.sum(sum.value());
                if TEAMS && rows.phase == MEASURE {
                    if has_more {
                        set(y, share.at(rounds), more);
                    }
                    leave(team, measures, [peak, sum]);
                    return;
                }
                inverse(sum)
            };
            for round in 0..rounds {
                let power: S = get(y, share.at(round));
                set(y, share.at(round), power * scale);
            }
            if has_more {
                set(y, share.at(rounds), more * scale);
            }
        }
    }
}
