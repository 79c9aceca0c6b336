//! Sums, means and dot products.

use super::stage::{Fold, Stage};
use super::{gpu, if_room};
use crate::element::{concrete, is_same};
use crate::layout::{argument, mismatch};
use crate::target::is;
use crate::{Element, Target, Tensor, TensorMut};
use kernlet_kernel::lang::{Float, f16};
use kernlet_kernel::{Cost, Error};

/// An element that can be summed: `f16`, `f32`, `f64`, `i32` or `u32`.
pub trait Summand: Element {
    /// What its sums are: `f32` for `f16`, and otherwise the same type.
    type Sum: Summand<Sum = Self::Sum>;
}

macro_rules! summands {
    ($($ty:ty => $sum:ty),*) => {$(
        impl Summand for $ty {
            type Sum = $sum;
        }
    )*};
}

summands!(f16 => f32, f32 => f32, f64 => f64, i32 => i32, u32 => u32);

/// `out[0]` is the sum of all the elements, or 0 if there are none. Integers wrap.
///
/// # Errors
/// [`Error::Shape`] unless `out` has one element, and [`Error::Strides`] unless `x` is dense.
#[inline]
pub fn sum<'a, T: Summand>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    out: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    let (x, out) = (x.into(), out.into());
    add_up(on, Fold::new(&x, None, &out)?, x, None, 1, out)
}

/// The sums along one axis. `out` has the shape of `x`, without that axis or with 1 for its size.
///
/// # Errors
/// [`Error::Argument`] if there is no such axis, [`Error::Shape`] if `out` has another shape, and
/// [`Error::Strides`] unless both are dense.
pub fn sum_along<'a, T: Summand>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    axis: usize,
    out: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    let (x, out) = (x.into(), out.into());
    add_up(on, Fold::new(&x, Some(axis), &out)?, x, None, 1, out)
}

/// `out[0]` is the sum of all the elements, divided by their number.
///
/// # Errors
/// As for [`sum`], and [`Error::Argument`] if there are no elements.
#[inline]
pub fn mean<'a, T: Summand + Float>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    out: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    average(on, x.into(), None, out.into())
}

/// The means along one axis.
///
/// # Errors
/// As for [`sum_along`], and [`Error::Argument`] if the axis is empty.
pub fn mean_along<'a, T: Summand + Float>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    axis: usize,
    out: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    average(on, x.into(), Some(axis), out.into())
}

/// `out[0]` is the sum of the products of the elements of `a` and `b`.
///
/// # Errors
/// As for [`sum`], and [`Error::Shape`] if `a` and `b` differ in shape.
#[inline]
pub fn dot<'a, T: Summand>(
    on: &impl Target,
    a: impl Into<Tensor<'a, T>>,
    b: impl Into<Tensor<'a, T>>,
    out: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    whole_dot(on, a.into(), b.into(), out.into())
}

#[inline(always)]
fn whole_dot<O: Target, T: Summand>(
    on: &O,
    a: Tensor<'_, T>,
    b: Tensor<'_, T>,
    out: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    let fold = paired(&a, &b, None, &out)?;
    if const { is_same::<T, f32>() } && is!(on: O, Scalar) {
        let (a, b, mut out) = (a.retyped::<f32>(), b.retyped::<f32>(), out.retyped::<f32>());
        return on.run(kernels::dot_alone(a.data(), b.data(), out.data_mut()), 1);
    }
    add_up(on, fold, a, Some(b), 1, out)
}

/// The dot products along one axis.
///
/// # Errors
/// As for [`sum_along`], and [`Error::Shape`] if `a` and `b` differ in shape.
pub fn dot_along<'a, T: Summand>(
    on: &impl Target,
    a: impl Into<Tensor<'a, T>>,
    b: impl Into<Tensor<'a, T>>,
    axis: usize,
    out: impl Into<TensorMut<'a, T::Sum>>,
) -> Result<(), Error> {
    let (a, b, out) = (a.into(), b.into(), out.into());
    add_up(on, paired(&a, &b, Some(axis), &out)?, a, Some(b), 1, out)
}

#[inline(always)]
fn paired<T: Summand>(
    a: &Tensor<'_, T>,
    b: &Tensor<'_, T>,
    axis: Option<usize>,
    out: &TensorMut<'_, T::Sum>,
) -> Result<Fold, Error> {
    if !a.shape().iter().eq(b.shape()) {
        let rule = "the factors of a dot product must have the same shape";
        return Err(mismatch(rule, a.shape(), b.shape()));
    }
    b.require_dense("the input of a reduction must be in order and have no gaps")?;
    Fold::new(a, axis, out)
}

#[inline]
fn average<T: Summand>(
    on: &impl Target,
    x: Tensor<'_, T>,
    axis: Option<usize>,
    out: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    match Fold::new(&x, axis, &out)? {
        Fold { len: 0, .. } => Err(argument("the number of terms in a mean must be at least 1", 0)),
        fold => add_up(on, fold, x, None, fold.len, out),
    }
}

/// Sums `a`, or its products with `b`, and divides by `divisor`.
#[inline]
fn add_up<O: Target, T: Summand>(
    on: &O,
    fold: Fold,
    a: Tensor<'_, T>,
    b: Option<Tensor<'_, T>>,
    divisor: usize,
    out: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    if fold.has_no_results() {
        return Ok(());
    }
    if is!(on: O, Simd | Gpu) {
        let first = plan::<O, T>(on, fold);
        if first.is_last() {
            return launch(on, first, a, b, divisor, out);
        }
        let mut stage = plan::<O, T::Sum>(on, first.to);
        let room = |stage: Stage| on.temporary::<T::Sum>(stage.partials());
        let made = room(first).and_then(|from| Ok((from, room(stage)?)));
        if let Some((mut from, mut to)) = if_room(on, made)? {
            launch(on, first, a, b, 1, (&mut from).into())?;
            while !stage.is_last() {
                launch::<O, T::Sum>(on, stage, (&from).into(), None, 1, (&mut to).into())?;
                (from, to, stage) = (to, from, plan::<O, T::Sum>(on, stage.to));
            }
            return launch::<O, T::Sum>(on, stage, (&from).into(), None, divisor, out);
        }
    }
    launch(on, Stage::only(fold), a, b, divisor, out)
}

fn plan<O: Target, T: Summand>(on: &O, fold: Fold) -> Stage {
    match gpu::sums::<O, T>(on, fold) {
        true => Stage::in_teams(fold, gpu::SUM_PIECE),
        false => Stage::shared(on.hardware(), fold),
    }
}

#[inline]
fn launch<O: Target, T: Summand>(
    on: &O,
    stage: Stage,
    a: Tensor<'_, T>,
    b: Option<Tensor<'_, T>>,
    divisor: usize,
    out: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    let (is_dot, b) = (b.is_some(), b.unwrap_or(a));
    let read = stage.from.size() as u64 * (1 + u64::from(is_dot));
    let cost = Cost::new(read, T::COUNTED_AS, read * size_of::<T>() as u64);
    if is!(on: O, Gpu) && gpu::sums::<O, T>(on, stage.from) {
        return gpu::sum(
            on,
            stage,
            [a.retyped(), b.retyped()],
            is_dot,
            divisor,
            cost,
            out.retyped(),
        );
    }
    concrete!(T as U in [f16, f32, f64, i32, u32] => {
        type Term = <U as Instance>::Term;
        type Sum = <Term as Summand>::Sum;
        let (a, b, mut out) = (a.retyped::<Term>(), b.retyped::<Term>(), out.retyped::<Sum>());
        let (a, b, walk, out) = (a.data(), b.data(), stage.walk, out.data_mut());
        if is!(on: O, Simd | Gpu) && stage.has_teams {
            // SAFETY: the stage is for a fold of the inputs, or of the first results in them.
            let call = unsafe { kernels::sum::<Term, Sum, true>(a, b, is_dot, walk, divisor, out) };
            on.run(call.cost(cost), stage.grid())
        } else {
            // SAFETY: as above.
            let call = unsafe { kernels::sum::<Term, Sum, false>(a, b, is_dot, walk, divisor, out) };
            on.run(call.cost(cost), stage.grid())
        }
    })
}

/// The type whose kernel sums this one: wrapping sums are the same with a sign as without.
trait Instance {
    type Term;
}

macro_rules! instances {
    ($($ty:ty => $term:ty),*) => {$(
        impl Instance for $ty {
            type Term = $term;
        }
    )*};
}

instances!(f16 => f16, f32 => f32, f64 => f64, i32 => u32, u32 => u32);

#[kernlet_kernel::kernels]
mod kernels {
    use crate::reduce::stage::walks::*;
    use crate::reduce::team::teams::*;
    use crate::reduce::total::totals::*;
    use kernlet_kernel::lang::*;

    /// Loads that are in flight together.
    const BLOCK: usize = 8;

    /// Where a block's `k`th term is in a chain. Blocks go through its four quarters side by side,
    /// since a CPU fetches ahead in each.
    fn spread(blocks: usize, block: usize, k: usize) -> usize {
        (k / 2 * blocks + block) * 2 + k % 2
    }

    /// # Safety
    /// The walk must be inside `a` and `b`.
    #[kernel(
        lazy,
        sealed,
        group = GROUP,
        instances(T = [f16, f32], S = f32, TEAMS = [false, true]),
        instances(T = f64, S = f64, TEAMS = [false, true]),
        instances(T = u32, S = u32, TEAMS = [false, true])
    )]
    pub unsafe fn sum<T: Number, S: Total, const TEAMS: bool>(
        a: &[T],
        b: &[T],
        is_dot: bool,
        walk: Walk,
        divisor: usize,
        out: &mut [S],
    ) {
        let team = Team { is_real: TEAMS };
        if team.is_idle(walk.units) {
            return;
        }
        let chain = walk.chain(team);
        // SAFETY: each element is in the chain.
        let own = unsafe {
            // A loop for each leaves the fewest instructions between one load and the next.
            let mut sum: Running<S> =
                if is_dot { in_blocks(a, b, true, chain) } else { in_blocks(a, b, false, chain) };
            for round in chain.rounds / BLOCK * BLOCK..chain.rounds {
                sum.recent += term::<T, S>(a, b, is_dot, chain.at(round));
            }
            if chain.has_more {
                sum.recent += term::<T, S>(a, b, is_dot, chain.at(chain.rounds));
            }
            sum.value()
        };
        let total = team.sum(own);
        if team.lane() == 0 {
            out[chain.result] = total.over(divisor);
        }
    }

    /// The sum of all the chain's whole blocks.
    ///
    /// # Safety
    /// The chain must be in bounds.
    unsafe fn in_blocks<T: Number, S: Total>(
        a: &[T],
        b: &[T],
        is_dot: bool,
        chain: Chain,
    ) -> Running<S> {
        let (blocks, mut sum) = (chain.rounds / BLOCK, Running::<S>::zero());
        for block in 0..blocks {
            let mut terms = [S::ZERO; BLOCK];
            for (k, slot) in terms.iter_mut().enumerate() {
                // SAFETY: the element is in the chain.
                *slot = unsafe { term(a, b, is_dot, chain.at(spread(blocks, block, k))) };
            }
            let [p, q, r, s, t, u, v, w] = terms;
            sum.recent += ((p + q) + (r + s)) + ((t + u) + (v + w));
            sum.carry_in(block, 4);
        }
        sum
    }

    /// # Safety
    /// The index must be in bounds.
    unsafe fn term<T: Number, S: Number>(a: &[T], b: &[T], is_dot: bool, index: usize) -> S {
        // SAFETY: the caller's promise.
        unsafe {
            if is_dot { get::<T, S>(a, index) * get::<T, S>(b, index) } else { get(a, index) }
        }
    }

    /// A microcontroller's dot product, whose neighbouring terms need no sums to find them.
    #[kernel(lazy, sealed, only = cpu, group = 1)]
    pub fn dot_alone(a: &[f32], b: &[f32], out: &mut [f32]) {
        let (blocks, mut sum) = (a.len() / 32, Running::<f32>::zero());
        for block in 0..blocks {
            for k in 0..32 {
                sum.recent += a[block * 32 + k] * b[block * 32 + k];
            }
            sum.carry();
        }
        for k in 0..a.len() % 32 {
            sum.recent += a[blocks * 32 + k] * b[blocks * 32 + k];
        }
        out[0] = sum.value();
    }
}
