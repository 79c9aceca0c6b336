//! Layer normalisation over the last axis.

use super::gpu;
use super::rows::{Pass, Table};
use crate::element::{concrete, is_same};
use crate::layout::mismatch;
use crate::target::is;
use crate::{Summand, Target, Tensor, TensorMut};
use kernlet_kernel::Error;
use kernlet_kernel::lang::{Float, f16};

/// `out = (x - mean) / sqrt(variance + epsilon) * gain + bias` in each row, which is the last axis.
/// The variance is the mean squared deviation. A row with a NaN or an infinity is all NaN.
///
/// # Errors
/// [`Error::Shape`] unless `out` has the shape of `x`, and `gain` and `bias` that of a row.
/// [`Error::Strides`] unless all are dense. [`Error::FloatArgument`] for an `epsilon` that is
/// negative or not finite.
#[inline]
pub fn layer_norm<'a, T: Summand + Float>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    gain: impl Into<Tensor<'a, T>>,
    bias: impl Into<Tensor<'a, T>>,
    epsilon: f32,
    out: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    normalise(on, Table::new(Some(x.into()), out.into())?, [gain.into(), bias.into()], epsilon)
}

/// As [`layer_norm`], with the results in place of the elements.
///
/// # Errors
/// As for [`layer_norm`].
#[inline]
pub fn layer_norm_in_place<'a, T: Summand + Float>(
    on: &impl Target,
    gain: impl Into<Tensor<'a, T>>,
    bias: impl Into<Tensor<'a, T>>,
    epsilon: f32,
    x: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    normalise(on, Table::new(None, x.into())?, [gain.into(), bias.into()], epsilon)
}

fn normalise<O: Target, T: Summand>(
    on: &O,
    mut table: Table<'_, T>,
    weights: [Tensor<'_, T>; 2],
    epsilon: f32,
) -> Result<(), Error> {
    for weight in weights {
        if weight.len() != table.len || weight.shape().last().is_some_and(|&it| it != table.len) {
            let rule = "a gain or a bias must have the shape of a row";
            return Err(mismatch(rule, weight.shape(), &[table.len]));
        }
        weight.require_dense("a gain or a bias must be in order and have no gaps")?;
    }
    if !(0.0..f32::INFINITY).contains(&epsilon) {
        Err(Error::FloatArgument { rule: "epsilon must be a finite number and at least 0" })
    } else if table.y.is_empty() {
        Ok(())
    } else if is!(on: O, Gpu) && gpu::holds(on, &table) {
        gpu::layer_norm(on, table, weights, epsilon)
    } else {
        table.share(on, kernels::SHORT, 4, |pass| launch(on, pass, weights, epsilon))
    }
}

fn launch<O: Target, T: Summand>(
    on: &O,
    pass: Pass<'_, T>,
    weights: [Tensor<'_, T>; 2],
    epsilon: f32,
) -> Result<(), Error> {
    let Pass { x, rows, has_teams, measures, y, grid, cost } = pass;
    if const { is_same::<T, f32>() } && is!(on: O, Simd) && !has_teams {
        let [x, gain, bias] = [x, weights[0], weights[1]].map(Tensor::retyped::<f32>);
        let (x, gain, bias, mut y) = (x.data(), gain.data(), bias.data(), y.retyped::<f32>());
        // SAFETY: a pass covers the rows of a checked table, and the weights are a row long.
        let call = unsafe { kernels::layer_norm_short(x, gain, bias, epsilon, rows, y.data_mut()) };
        return on.run(call.cost(cost), grid);
    }
    concrete!(T as U in [f16, f32, f64] => {
        type S = <U as Summand>::Sum;
        let [x, gain, bias] = [x, weights[0], weights[1]].map(Tensor::retyped::<U>);
        let (mut measures, mut y) = (measures.retyped::<S>(), y.retyped::<U>());
        let (x, gain, bias) = (x.data(), gain.data(), bias.data());
        let (measures, y) = (measures.data_mut(), y.data_mut());
        if is!(on: O, Simd | Gpu) && has_teams {
            // SAFETY: as above.
            let call = unsafe {
                kernels::layer_norm::<U, S, true>(x, gain, bias, epsilon, rows, measures, y)
            };
            on.run(call.cost(cost), grid)
        } else {
            // SAFETY: as above.
            let call = unsafe {
                kernels::layer_norm::<U, S, false>(x, gain, bias, epsilon, rows, measures, y)
            };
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

    /// The shortest row that a team is faster on.
    pub const SHORT: usize = 32;

    /// Those of elements that have been multiplied by `scale`, so that nothing overflows. The mean
    /// is `rough + fine`, because one float may not tell it from elements that are close together.
    #[derive(Clone, Copy)]
    pub struct Moments<S> {
        pub scale: S,
        pub rough: S,
        pub fine: S,
        pub variance: S,
    }

    impl<S: Real> Moments<S> {
        /// From the mean difference from `rough`, and the mean of its square.
        pub fn new(scale: S, rough: S, fine: S, square: S) -> Self {
            Self { scale, rough, fine, variance: square - fine * fine }
        }

        pub fn deviation(self, element: S) -> S {
            (element * self.scale - self.rough).as_rounded() - self.fine
        }

        /// What deviations are to be multiplied by.
        pub fn factor(self, epsilon: f32) -> S {
            let floor = (epsilon.cast::<S>() * self.scale * self.scale).max(S::MIN_POSITIVE);
            let factor = S::ONE / (self.variance.max(S::ZERO) + floor).sqrt();
            if self.variance.is_finite() { factor } else { S::NAN }
        }
    }

    /// The moments that a piece has left, at a scale that may be smaller.
    fn rescaled<S: Real>([own, rough, fine, variance]: [S; 4], scale: S) -> Moments<S> {
        let by = scale / own;
        Moments { scale, rough: rough * by, fine: fine * by, variance: variance * by * by }
    }

    /// The moments of a row, from those of its pieces, which are around that of the first.
    ///
    /// # Safety
    /// `measures` must have four for each group.
    unsafe fn merged<S: Real>(team: Team, measures: &[S], rows: Rows) -> Moments<S> {
        let (pieces, mut scale) = (pieces(team), S::ONE);
        for round in 0..pieces.rounds() + 1 {
            if pieces.has(round) {
                // SAFETY: the piece is in the grid.
                scale = scale.min(unsafe { measured::<S, 4>(measures, pieces.at(round)) }[0]);
            }
        }
        let scale = -team.max(-scale);
        // SAFETY: so is the first.
        let rough = rescaled(unsafe { measured::<S, 4>(measures, pieces.start) }, scale).rough;
        let (mut fine, mut variance) = (S::ZERO, S::ZERO);
        // The first time finds the mean, and the second the deviations from it.
        for _ in 0..2 {
            let (mut gaps, mut squares) = (S::ZERO, S::ZERO);
            for round in 0..pieces.rounds() + 1 {
                if pieces.has(round) {
                    // SAFETY: the piece is in the grid.
                    let piece =
                        rescaled(unsafe { measured::<S, 4>(measures, pieces.at(round)) }, scale);
                    let len: S = rows.piece.min(rows.len - pieces.step(round) * rows.piece).cast();
                    let gap = (piece.rough - rough).as_rounded() + (piece.fine - fine);
                    gaps += len * gap;
                    squares += len * (piece.variance + gap * gap);
                }
            }
            fine += team.sum(gaps).over(rows.len);
            variance = team.sum(squares).over(rows.len);
        }
        Moments { scale, rough, fine, variance }
    }

    /// `more` is the unit's element after the whole rounds, or zero.
    ///
    /// # Safety
    /// The share must be inside the input.
    unsafe fn measure<T: Float, S: Real>(x: &[T], y: &[T], share: Share, more: S) -> Moments<S> {
        // Half the mean is summed, which not even rounding can take past the greatest float.
        let (team, part) = (share.team, 0.5f32.cast::<S>().over(share.len));
        let (mut half, mut peak) = (Running::<S>::zero(), more.abs());
        half.recent = more * part;
        for round in 0..share.rounds() {
            // SAFETY: the element is in the share.
            let value: S = unsafe { share.input(x, y, round) };
            peak = value.abs().max(peak);
            half.recent += value * part;
            half.carry_in(round, 16);
        }
        let scale = team.max(peak).headroom();
        let rough = (team.sum(half.value()) * (scale + scale)).as_rounded();
        let (mut gaps, mut squares) = (Running::<S>::zero(), Running::<S>::zero());
        let gap = (more * scale - rough).as_rounded();
        gaps.recent = if share.has(share.rounds()) { gap } else { S::ZERO };
        squares.recent = gaps.recent * gaps.recent;
        for round in 0..share.rounds() {
            // SAFETY: the element is in the share.
            let gap = (unsafe { share.input::<T, S>(x, y, round) } * scale - rough).as_rounded();
            gaps.recent += gap;
            squares.recent += gap * gap;
            gaps.carry_in(round, 16);
            squares.carry_in(round, 16);
        }
        let fine = team.sum(gaps.value()).over(share.len);
        Moments::new(scale, rough, fine, team.sum(squares.value()) * (part + part))
    }

    /// # Safety
    /// The rows must be inside `y`, and inside `x` unless that is empty. `gain` and `bias` must be
    /// as long as one. Unless they are whole, `measures` must have four for each group.
    #[kernel(
        lazy,
        sealed,
        group = GROUP,
        instances(T = [f16, f32], S = f32, TEAMS = [false, true]),
        instances(T = f64, S = f64, TEAMS = [false, true])
    )]
    pub unsafe fn layer_norm<T: Float, S: Real, const TEAMS: bool>(
        x: &[T],
        gain: &[T],
        bias: &[T],
        epsilon: f32,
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
        // SAFETY: each element is in the share, and so each column in a row.
        unsafe {
            let more: S = if has_more { share.input(x, y, rounds) } else { S::ZERO };
            let row: Moments<S> = if TEAMS && rows.phase == FINISH {
                merged(team, measures, rows)
            } else {
                measure(x, y, share, more)
            };
            if TEAMS && rows.phase == MEASURE {
                leave(team, measures, [row.scale, row.rough, row.fine, row.variance]);
                return;
            }
            let (factor, offset) = (row.factor(epsilon), rows.offset(team));
            for round in 0..rounds {
                let normal = row.deviation(share.input(x, y, round)) * factor;
                set(y, share.at(round), weighted(normal, gain, bias, offset + share.step(round)));
            }
            if has_more {
                let normal = row.deviation(more) * factor;
                set(y, share.at(rounds), weighted(normal, gain, bias, offset + share.step(rounds)));
            }
        }
    }

    /// Lanes take a row each, so that loads are gathers. This makes one for each element, not three.
    ///
    /// # Safety
    /// As for [`layer_norm`].
    #[kernel(lazy, sealed, only = cpu, group = GROUP)]
    pub unsafe fn layer_norm_short(
        x: &[f32],
        gain: &[f32],
        bias: &[f32],
        epsilon: f32,
        rows: Rows,
        y: &mut [f32],
    ) {
        let team = Team { is_real: false };
        if team.is_idle(rows.count) {
            return;
        }
        assert!(rows.len <= SHORT);
        let (share, len, mut held) = (rows.elements(team), rows.len.min(SHORT), [0.0; SHORT]);
        // SAFETY: each element is in the share, and has a place in `held`.
        unsafe {
            for k in 0..len {
                held[k] = share.input::<f32, f32>(x, y, k);
            }
            let row = measure::<f32, f32>(&held, &held, Share { team, start: 0, len }, 0.0);
            let factor = row.factor(epsilon);
            for k in 0..len {
                set(y, share.at(k), weighted(row.deviation(held[k]) * factor, gain, bias, k));
            }
        }
    }

    /// # Safety
    /// The column must be in bounds.
    unsafe fn weighted<T: Float, S: Real>(normal: S, gain: &[T], bias: &[T], column: usize) -> S {
        // SAFETY: the caller's promise.
        unsafe { normal * get::<T, S>(gain, column) + get::<T, S>(bias, column) }
    }
}
