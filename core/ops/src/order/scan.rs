//! Prefix sums.
//!
//! A long row is cut into pieces. One launch finds their totals, those are summed in turn, and a
//! last launch starts each piece from the sum of those before it. So no group waits for another.

use super::require_run;
use crate::element::{concrete, is_same};
use crate::target::is;
use crate::{Element, Target, Tensor, TensorMut, Variants};
use kernlet_kernel::{Cost, Error};
use scans::{EXCLUSIVE, INCLUSIVE, LANES, PER_UNIT, TOTALS, UNITS};

/// The most elements in a piece on a GPU.
pub(super) const TILE: usize = UNITS * PER_UNIT;
/// The fewest elements that are worth handing to another thread.
const LEAST_PIECE: usize = 8 << 10;

/// A type that has prefix sums: `u32`, `i32` or `f32`.
pub trait PrefixSummand: Element {}

impl PrefixSummand for u32 {}
impl PrefixSummand for i32 {}
impl PrefixSummand for f32 {}

/// `out[i] = x[0] + .. + x[i]`, along the last axis. Integers wrap.
///
/// # Errors
/// The shapes differ, a tensor is not dense or has over 2³¹ elements, or a temporary has no room.
#[inline]
pub fn prefix_sum<'a, T: PrefixSummand>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    out: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    checked(on, x.into(), INCLUSIVE, out.into())
}

/// `out[i] = x[0] + .. + x[i - 1]`, along the last axis, so each row starts with zero.
///
/// # Errors
/// As for [`prefix_sum`].
#[inline]
pub fn exclusive_prefix_sum<'a, T: PrefixSummand>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    out: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    checked(on, x.into(), EXCLUSIVE, out.into())
}

fn checked<O: Target, T: PrefixSummand>(
    on: &O,
    x: Tensor<'_, T>,
    mode: u32,
    out: TensorMut<'_, T>,
) -> Result<(), Error> {
    let out = out.expect(x.shape(), "a prefix sum's output must have the shape of its input")?;
    require_run(&x, "a prefix sum's input must be dense")?;
    require_run(&out, "a prefix sum's output must be dense")?;
    let len = x.shape().last().copied().unwrap_or(1);
    if x.is_empty() {
        Ok(())
    } else if const { is_same::<T, f32>() } {
        rows::<O, f32>(on, x.retyped(), len, mode, out.retyped())
    } else {
        rows::<O, u32>(on, x.retyped(), len, mode, out.retyped())
    }
}

fn rows<O: Target, T: Element>(
    on: &O,
    x: Tensor<'_, T>,
    len: usize,
    mode: u32,
    mut out: TensorMut<'_, T>,
) -> Result<(), Error> {
    let (rows, threads) = (x.len() / len, on.hardware().threads);
    if is!(on: O, Simd) && threads > 1 && rows < 2 * threads && len >= 4 * LEAST_PIECE {
        // Pieces keep every core busy, but are read twice.
        let variants = const { Variants::new("prefix_sum", &["pieces", "rows"]).within::<T>(1e-5) };
        let piece = len.div_ceil(4 * threads).next_multiple_of(LEAST_PIECE);
        on.choose(&variants, &[rows, len], |variant, on| {
            in_pieces(on, x, len, [piece, len][variant], mode, out.reborrow())
        })
    } else if is!(on: O, Gpu) {
        in_pieces(on, x, len, TILE, mode, out)
    } else {
        launch(on, x, x, len, len, mode, out)
    }
}

fn in_pieces<O: Target, T: Element>(
    on: &O,
    x: Tensor<'_, T>,
    len: usize,
    piece: usize,
    mode: u32,
    out: TensorMut<'_, T>,
) -> Result<(), Error> {
    let pieces = len.div_ceil(piece);
    if pieces == 1 {
        return launch(on, x, x, len, len, mode, out);
    }
    let count = x.len() / len * pieces;
    let (mut totals, mut starts) = (on.temporary::<T>(count)?, on.temporary::<T>(count)?);
    launch(on, x, x, len, piece, TOTALS, (&mut totals).into())?;
    in_pieces(on, (&totals).into(), pieces, piece, EXCLUSIVE, (&mut starts).into())?;
    launch(on, x, (&starts).into(), len, piece, mode, out)
}

/// Inclusive sums along rows of `len`, which on a GPU is at most [`TILE`], in one launch.
pub(super) fn short_rows(
    on: &impl Target,
    x: Tensor<'_, u32>,
    len: usize,
    out: TensorMut<'_, u32>,
) -> Result<(), Error> {
    launch(on, x, x, len, len, INCLUSIVE, out)
}

/// `starts` is read only if a row has several pieces, and not for their totals.
fn launch<O: Target, T: Element>(
    on: &O,
    x: Tensor<'_, T>,
    starts: Tensor<'_, T>,
    len: usize,
    piece: usize,
    mode: u32,
    out: TensorMut<'_, T>,
) -> Result<(), Error> {
    let (rows, pieces) = (x.len() / len, len.div_ceil(piece));
    let cost = Cost::new(x.len() as u64, T::COUNTED_AS, 4 * (x.len() as u64 + out.len() as u64));
    concrete!(T as U in [u32, f32] => {
        let (x, starts, mut out) = (x.retyped::<U>(), starts.retyped::<U>(), out.retyped::<U>());
        let (x, starts, out) = (x.data(), starts.data(), out.data_mut());
        if is!(on: O, Gpu) {
            let levels = piece.div_ceil(PER_UNIT).next_power_of_two().ilog2();
            let call = scans::scan_tiles::<U>(x, starts, rows, len, levels, mode, out);
            on.run(call.cost(cost), [UNITS * pieces, rows.div_ceil(UNITS >> levels)])
        } else if is!(on: O, Simd) && len >= LANES {
            let call = scans::scan_pieces::<U>(x, starts, len, piece, mode, out);
            on.run(call.cost(cost), [LANES * pieces, rows])
        } else {
            on.run(scans::scan_rows::<U>(x, rows, len, mode, out).cost(cost), rows)
        }
    })
}

#[kernlet_kernel::kernels]
mod scans {
    use kernlet_kernel::lang::*;

    pub const INCLUSIVE: u32 = 0;
    pub const EXCLUSIVE: u32 = 1;
    /// Only the sum of each piece is written.
    pub const TOTALS: u32 = 2;

    /// The lanes in a CPU's widest register.
    pub const LANES: usize = 16;
    /// The registers that are summed before rounding is made up for.
    const STEPS: usize = 16;

    pub const UNITS: usize = 256;
    pub const PER_UNIT: usize = 8;

    fn start_of_piece<T: Number>(starts: &[T], mode: u32) -> T {
        if group_count().x > 1 && mode != TOTALS { starts[piece_index()] } else { T::ZERO }
    }

    fn piece_index() -> usize {
        group_id().y * group_count().x + group_id().x
    }

    /// The sum, and what rounding has dropped from it, as in Kahan's. An infinity drops nothing.
    fn add_exactly<T: Number>(far: T, near: T) -> (T, T) {
        let sum = far + near;
        (sum, if sum.abs() <= T::MAX { near - (sum - far) } else { T::ZERO })
    }

    /// Each unit goes along a whole row.
    #[kernel(lazy, sealed, only = cpu, instances(T = [u32, f32]))]
    pub fn scan_rows<T: Number>(x: &[T], rows: usize, len: usize, mode: u32, out: &mut [T]) {
        let row = global_id().x;
        if row < rows {
            let (mut sum, mut dropped) = (T::ZERO, T::ZERO);
            for column in 0..len {
                let (i, before) = (row * len + column, sum);
                (sum, dropped) = add_exactly(sum, x[i] + dropped);
                out[i] = if mode == EXCLUSIVE { before } else { sum };
            }
        }
    }

    /// A group's first subgroup goes along a piece, one register at a time.
    #[kernel(lazy, sealed, only = cpu, group = LANES, instances(T = [u32, f32]))]
    pub fn scan_pieces<T: Number>(
        x: &[T],
        starts: &[T],
        len: usize,
        piece: usize,
        mode: u32,
        out: &mut [T],
    ) {
        if subgroup_id() > 0 {
            return;
        }
        let (lanes, skipped) = (subgroup_size().min(LANES), group_id().x * piece);
        let mut at = group_id().y * len + skipped;
        let end = at + piece.min(len - skipped);
        let (mut far, mut near) = (start_of_piece(starts, mode), T::ZERO);
        while at < end {
            let stop = end.min(at + STEPS * lanes);
            while at < stop {
                let i = at + subgroup_lane();
                let value = if i < end { x[i] } else { T::ZERO };
                let before = subgroup_exclusive_sum(value);
                let through = before + value;
                if mode != TOTALS && i < end {
                    out[i] = far + (near + if mode == EXCLUSIVE { before } else { through });
                }
                near += subgroup_shuffle(through, lanes - 1);
                at += lanes;
            }
            (far, near) = add_exactly(far, near);
        }
        if mode == TOTALS && subgroup_lane() == 0 {
            out[piece_index()] = far + near;
        }
    }

    /// The row and the column of an element of a group's tile.
    fn place(at: usize, levels: u32) -> (usize, usize) {
        let reach = PER_UNIT << levels;
        let row = group_id().y * (UNITS >> levels) + ((at / PER_UNIT) >> levels);
        (row, group_id().x * reach + (at & (reach - 1)))
    }

    /// Each piece has `1 << levels` units, so short rows share a group. The tile is padded so that
    /// units that go along their own elements meet different banks.
    #[kernel(lazy, sealed, only = gpu, group = UNITS, instances(T = [u32, f32]))]
    pub fn scan_tiles<T: Number>(
        x: &[T],
        starts: &[T],
        rows: usize,
        len: usize,
        levels: u32,
        mode: u32,
        out: &mut [T],
    ) {
        let mut tile = shared::<[[T; PER_UNIT + 1]; UNITS]>();
        let mut sums = shared::<[T; UNITS]>();
        let (unit, last) = (local_index(), (1usize << levels) - 1);
        for round in 0..PER_UNIT {
            let at = round * UNITS + unit;
            let (row, column) = place(at, levels);
            if row < rows && column < len {
                tile[at / PER_UNIT][at % PER_UNIT] = x[row * len + column];
            }
        }
        barrier();
        let mut sum = T::ZERO;
        for nth in 0..PER_UNIT {
            let through = sum + tile[unit][nth];
            tile[unit][nth] = if mode == EXCLUSIVE { sum } else { through };
            sum = through;
        }
        for level in 0..levels {
            let distance = 1usize << level;
            sums[unit] = sum;
            barrier();
            if unit & last >= distance {
                sum += sums[(unit - distance) % UNITS];
            }
            barrier();
        }
        sums[(unit + 1) % UNITS] = if unit & last == last { T::ZERO } else { sum };
        barrier();
        if mode == TOTALS {
            if unit == last {
                out[piece_index()] = sum;
            }
            return;
        }
        let start = start_of_piece(starts, mode);
        for round in 0..PER_UNIT {
            let at = round * UNITS + unit;
            let (row, column) = place(at, levels);
            if row < rows && column < len {
                let within = sums[at / PER_UNIT] + tile[at / PER_UNIT][at % PER_UNIT];
                out[row * len + column] = start + within;
            }
        }
    }
}
