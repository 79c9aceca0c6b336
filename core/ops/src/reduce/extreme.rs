//! The least and the greatest elements, and where they are.

use super::if_room;
use super::stage::{Fold, Stage};
use crate::layout::argument;
use crate::target::is;
use crate::{Element, Target, Tensor, TensorMut};
use kernels::Order;
use kernlet_kernel::{Cost, Error};

macro_rules! extremes {
    ($whole:ident, $along:ident, $Out:ty, $wanted:ident, $is_least:literal, $what:literal) => {
        #[doc = concat!("`out[0]` is ", $what, ". A NaN beats any number, and of equals the first")]
        /// wins. Elements are counted in row-major order.
        ///
        /// # Errors
        /// [`Error::Argument`] if there are no elements, [`Error::Shape`] unless `out` has one,
        /// and [`Error::Strides`] unless `x` is dense.
        #[inline]
        pub fn $whole<'a, T: Element>(
            on: &impl Target,
            x: impl Into<Tensor<'a, T>>,
            out: impl Into<TensorMut<'a, $Out>>,
        ) -> Result<(), Error> {
            $wanted(on, x.into(), None, $is_least, out.into())
        }

        #[doc = concat!("As [`", stringify!($whole), "`], along one axis. `out` has the shape of")]
        /// `x`, without that axis or with 1 for its size.
        ///
        /// # Errors
        /// [`Error::Argument`] if the axis is missing or empty, [`Error::Shape`] if `out` has
        /// another shape, and [`Error::Strides`] unless both are dense.
        pub fn $along<'a, T: Element>(
            on: &impl Target,
            x: impl Into<Tensor<'a, T>>,
            axis: usize,
            out: impl Into<TensorMut<'a, $Out>>,
        ) -> Result<(), Error> {
            $wanted(on, x.into(), Some(axis), $is_least, out.into())
        }
    };
}

extremes!(min, min_along, T, values, true, "the least element");
extremes!(max, max_along, T, values, false, "the greatest element");
extremes!(argmin, argmin_along, u32, places, true, "the index of the least element");
extremes!(argmax, argmax_along, u32, places, false, "the index of the greatest element");

/// Elements, and their indices along the axis. Either is empty if it is not wanted.
type Found<'a, T> = (TensorMut<'a, T>, TensorMut<'a, u32>);

#[inline]
fn values<T: Element>(
    on: &impl Target,
    x: Tensor<'_, T>,
    axis: Option<usize>,
    is_least: bool,
    mut out: TensorMut<'_, T>,
) -> Result<(), Error> {
    let fold = Fold::new(&x, axis, &out)?;
    seek(on, fold, x, is_least, (out.reborrow(), (&mut on.temporary::<u32>(0)?).into()))
}

#[inline]
fn places<T: Element>(
    on: &impl Target,
    x: Tensor<'_, T>,
    axis: Option<usize>,
    is_least: bool,
    mut out: TensorMut<'_, u32>,
) -> Result<(), Error> {
    let fold = Fold::new(&x, axis, &out)?;
    seek(on, fold, x, is_least, ((&mut on.temporary::<T>(0)?).into(), out.reborrow()))
}

#[inline]
fn seek<O: Target, T: Element>(
    on: &O,
    fold: Fold,
    x: Tensor<'_, T>,
    is_least: bool,
    out: Found<'_, T>,
) -> Result<(), Error> {
    if fold.len == 0 {
        return Err(argument("the number of elements to compare must be at least 1", 0));
    } else if fold.has_no_results() {
        return Ok(());
    }
    let fraction = match T::COUNTED_AS {
        kernlet_kernel::Element::F16 => 10,
        kernlet_kernel::Element::F32 => 23,
        kernlet_kernel::Element::F64 => 52,
        _ => 0,
    };
    let order = Order { fraction, is_unsigned: T::MIN == T::ZERO, is_least };
    let none = on.temporary::<u32>(0)?;
    let x = (x, Tensor::from(&none));
    if is!(on: O, Simd | Gpu) {
        let hardware = on.hardware();
        let first = Stage::shared(hardware, fold);
        if first.is_last() {
            return launch(on, first, order, x, out);
        }
        let mut stage = Stage::shared(hardware, first.to);
        let room = |it: Stage| -> Result<_, Error> {
            Ok((on.temporary::<T>(it.partials())?, on.temporary::<u32>(it.partials())?))
        };
        let made = room(first).and_then(|from| Ok((from, room(stage)?)));
        if let Some((mut from, mut to)) = if_room(on, made)? {
            launch(on, first, order, x, ((&mut from.0).into(), (&mut from.1).into()))?;
            loop {
                let partials = ((&from.0).into(), (&from.1).into());
                if stage.is_last() {
                    return launch(on, stage, order, partials, out);
                }
                launch(on, stage, order, partials, ((&mut to.0).into(), (&mut to.1).into()))?;
                (from, to, stage) = (to, from, Stage::shared(hardware, stage.to));
            }
        }
    }
    launch(on, Stage::only(fold), order, x, out)
}

/// Elements of one size share a kernel, which compares their bits.
#[inline]
fn launch<O: Target, T: Element>(
    on: &O,
    stage: Stage,
    order: Order,
    (x, origins): (Tensor<'_, T>, Tensor<'_, u32>),
    (values, mut places): Found<'_, T>,
) -> Result<(), Error> {
    let (read, walk, inner) = (stage.from.size() as u64, stage.walk, stage.from.inner);
    let cost = Cost::new(read, T::COUNTED_AS, read * size_of::<T>() as u64);
    let (origins, places) = (origins.data(), places.data_mut());
    macro_rules! with {
        ($Bits:ty, $Key:ty) => {
            if is!(on: O, Simd | Gpu) && stage.has_teams {
                with!($Bits, $Key, true)
            } else {
                with!($Bits, $Key, false)
            }
        };
        ($Bits:ty, $Key:ty, $teams:literal) => {{
            let (x, mut values) = (x.retyped::<$Bits>(), values.retyped::<$Bits>());
            let (x, values) = (x.data(), values.data_mut());
            // SAFETY: the stage is for a fold that is not empty, and that all the slices suit.
            let call = unsafe {
                kernels::extreme::<$Bits, $Key, $teams>(x, origins, order, walk, inner, values, places)
            };
            on.run(call.cost(cost), stage.grid())
        }};
    }
    if const { size_of::<T>() == 1 } {
        with!(i8, i32)
    } else if const { size_of::<T>() == 2 } {
        with!(i16, i32)
    } else if const { size_of::<T>() == 4 } {
        with!(i32, i32)
    } else {
        with!(i64, i64)
    }
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::reduce::stage::walks::*;
    use crate::reduce::team::teams::*;
    use kernlet_kernel::lang::*;

    /// A unit reads this many parts of its chain side by side, which keeps more loads in flight.
    const PARTS: usize = 4;

    /// What the bits of an element mean, and which end is wanted.
    #[derive(Clone, Copy)]
    pub struct Order {
        /// The bits after a float's binary point, or 0 for an integer.
        pub fraction: u32,
        pub is_unsigned: bool,
        pub is_least: bool,
    }

    /// An integer that is greater for a better element, and the same for both zeros.
    fn key<T: Integer, K: Integer>(order: Order, element: T) -> K {
        let (bits, magnitudes) = (element.cast::<K>(), T::MAX.cast::<K>());
        let mirrored_below = if order.fraction > 0 { K::ZERO } else { K::MIN };
        let number = if bits < mirrored_below { T::MIN.cast::<K>() - bits } else { bits };
        let sign = if order.is_unsigned { K::MIN } else { K::ZERO };
        let flip = if order.is_least { !sign } else { sign };
        let infinity = magnitudes >> order.fraction << order.fraction;
        if bits & magnitudes > infinity { K::MAX } else { number ^ flip }
    }

    /// `origins` is empty unless `x` is what an earlier stage has found, in any order.
    ///
    /// # Safety
    /// The walk must be inside `x`, and `origins` unless that is empty. No piece may be empty, nor
    /// the chain of a unit on its own.
    #[kernel(
        lazy,
        sealed,
        group = GROUP,
        instances(T = [i8, i16, i32], K = i32, TEAMS = [false, true]),
        instances(T = i64, K = i64, TEAMS = [false, true])
    )]
    pub unsafe fn extreme<T: Integer, K: Integer + Shuffled, const TEAMS: bool>(
        x: &[T],
        origins: &[u32],
        order: Order,
        walk: Walk,
        inner: usize,
        values: &mut [T],
        places: &mut [u32],
    ) {
        let team = Team { is_real: TEAMS };
        if team.is_idle(walk.units) {
            return;
        }
        let (chain, is_first) = (walk.chain(team), origins.is_empty());
        // Some of a team may have no element. They stand for that of its first unit.
        let start = if chain.rounds > 0 || chain.has_more {
            chain.first
        } else {
            chain.first - team.lane()
        };
        let (mut best, mut at) = (K::MIN, start);
        let part = if is_first { chain.rounds / PARTS } else { 0 };
        // SAFETY: each element is in the piece.
        unsafe {
            let (mut bests, mut rounds) = ([K::MIN; PARTS], [0; PARTS]);
            for round in 0..part {
                for k in 0..PARTS {
                    let rival: K = key::<T, K>(order, get(x, chain.at(k * part + round)));
                    rounds[k] = if rival > bests[k] { round } else { rounds[k] };
                    bests[k] = rival.max(bests[k]);
                }
            }
            for k in 0..PARTS {
                at = if bests[k] > best { chain.at(k * part + rounds[k]) } else { at };
                best = bests[k].max(best);
            }
            for round in PARTS * part..chain.rounds {
                (best, at) = better(x, origins, order, (best, at), chain.at(round));
            }
            if chain.has_more {
                (best, at) = better(x, origins, order, (best, at), chain.at(chain.rounds));
            }
        }
        let steps = if TEAMS { at - chain.run } else { (at - chain.run) / inner.max(1) };
        // SAFETY: so is this one.
        let place = if is_first { steps as u32 } else { unsafe { get(origins, at) } };
        let is_tied = team.max(best) == best;
        if !TEAMS || !team.max(if is_tied { !place } else { 0 }) == place {
            if !values.is_empty() {
                values[chain.result] = x[at];
            }
            if !places.is_empty() {
                places[chain.result] = place;
            }
        }
    }

    /// The key and the index of the better of a known element and a later one.
    ///
    /// # Safety
    /// Both must be in bounds.
    unsafe fn better<T: Integer, K: Integer>(
        x: &[T],
        origins: &[u32],
        order: Order,
        (best, at): (K, usize),
        later: usize,
    ) -> (K, usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let rival: K = key::<T, K>(order, get(x, later));
            let mut wins = rival > best;
            if !origins.is_empty() {
                wins |=
                    rival == best && get::<u32, u32>(origins, later) < get::<u32, u32>(origins, at);
            }
            (rival.max(best), if wins { later } else { at })
        }
    }
}
