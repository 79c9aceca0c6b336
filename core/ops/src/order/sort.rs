//! Stable sorting, a byte of the key at a time from the lowest.
//!
//! Each pass cuts the keys into parts, counts the digits in each, sums those counts, and moves each
//! part's keys to their places. The fourth pass leaves them in the caller's memory.

use super::radix::passes::{self, DIGITS, FEW_ON_CPU, FEW_ON_GPU, Pass, Ranking};
use super::{require_run, scan};
use crate::element::is_same;
use crate::layout::{argument, mismatch};
use crate::target::is;
use crate::{Element, Target, Tensor, TensorMut};
use core::mem::swap;
use kernlet_kernel::{Error, Pod};

/// A type that can be sorted: `u32`, `i32`, or `f32` in the order of [`f32::total_cmp`].
pub trait SortKey: Element {}

impl SortKey for u32 {}
impl SortKey for i32 {}
impl SortKey for f32 {}

/// Which keys go first. Equal ones keep their order either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SortOrder {
    /// The least.
    #[default]
    Ascending,
    /// The greatest.
    Descending,
}

/// Sorts `keys` in place.
///
/// # Errors
/// `keys` is not one dense axis of at most 2³¹ elements, or a temporary has no room.
#[inline]
pub fn sort<'a, K: SortKey>(
    on: &impl Target,
    order: SortOrder,
    keys: impl Into<TensorMut<'a, K>>,
) -> Result<(), Error> {
    let keys = checked(keys.into())?;
    let mut no_values = on.temporary::<u32>(0)?;
    sort_words(on, ranking::<K>(order), keys, (&mut no_values).into())
}

/// Sorts `keys` in place, and moves each of `values` with its key. Equal keys keep their order. A
/// value may be of any type with the size and the alignment of a `u32`; another does not build.
///
/// # Errors
/// As for [`sort`], or `values` has another shape or is not dense.
#[inline]
pub fn sort_with_values<'a, K: SortKey, V: Pod>(
    on: &impl Target,
    order: SortOrder,
    keys: impl Into<TensorMut<'a, K>>,
    values: impl Into<TensorMut<'a, V>>,
) -> Result<(), Error> {
    const {
        let is_word = size_of::<V>() == 4 && align_of::<V>() == align_of::<u32>();
        assert!(is_word, "a sort's values must have the size and the alignment of a `u32`");
    }
    let (keys, values) = (checked(keys.into())?, values.into());
    if values.shape() != keys.shape() {
        return Err(mismatch(
            "a sort must have a value for each key",
            values.shape(),
            keys.shape(),
        ));
    }
    values.require_dense("a sort's values must be dense")?;
    sort_words(on, ranking::<K>(order), keys, values.retyped())
}

fn checked<K: SortKey>(keys: TensorMut<'_, K>) -> Result<TensorMut<'_, u32>, Error> {
    if keys.rank() != 1 {
        return Err(argument("the number of axes of a sort's keys must be 1", keys.rank()));
    }
    require_run(&keys, "a sort's keys must be dense")?;
    Ok(keys.retyped())
}

fn ranking<K: SortKey>(order: SortOrder) -> Ranking {
    let sign = if is_same::<K, u32>() { 0 } else { 1 << 31 };
    Ranking {
        always: if order == SortOrder::Descending { !sign } else { sign },
        if_negative: if is_same::<K, f32>() { !0 >> 1 } else { 0 },
    }
}

/// `values` is empty if there are none.
fn sort_words<O: Target>(
    on: &O,
    ranking: Ranking,
    mut keys: TensorMut<'_, u32>,
    mut values: TensorMut<'_, u32>,
) -> Result<(), Error> {
    let len = keys.len();
    let part = if len < 2 {
        return Ok(());
    } else if is!(on: O, Gpu) {
        if len <= FEW_ON_GPU {
            return on.run(passes::sort_by_rank(ranking, keys.data_mut(), values.data_mut()), 1);
        }
        len.div_ceil(scan::TILE).next_multiple_of(passes::TILE)
    } else if len <= FEW_ON_CPU {
        return on.run(passes::sort_by_insertion(ranking, keys.data_mut(), values.data_mut()), 1);
    } else if is!(on: O, Simd) {
        // Equal parts, so that threads finish together.
        len.div_ceil(len.div_ceil(passes::STAGED))
    } else {
        len
    };
    let parts = len.div_ceil(part);
    let mut spare_keys = on.temporary::<u32>(len)?;
    let mut spare_values = on.temporary::<u32>(values.len())?;
    let mut counts = on.temporary::<u32>(if parts > 1 { DIGITS * parts } else { 0 })?;
    let mut sums = on.temporary::<u32>(DIGITS * parts)?;
    let mut from = [keys.reborrow(), values.reborrow()];
    let mut to = [TensorMut::from(&mut spare_keys), TensorMut::from(&mut spare_values)];
    for shift in [0, 8, 16, 24] {
        let (pass, inputs) =
            (Pass { ranking, shift, part }, from.each_ref().map(|it| it.as_tensor()));
        let (keys, grid) = (inputs[0].data(), [passes::WIDTH * parts, DIGITS / passes::WIDTH]);
        // With one part, the counts are their own sums.
        if is!(on: O, Simd | Gpu) && parts > 1 {
            on.run(passes::count_together(keys, pass, &mut counts), grid)?;
            scan::short_rows(on, (&counts).into(), parts, (&mut sums).into())?;
        } else if is!(on: O, Gpu) {
            on.run(passes::count_together(keys, pass, &mut sums), grid)?;
        } else {
            on.run(passes::count_alone(keys, pass, &mut sums), 1)?;
        }
        move_all(on, pass, inputs, (&sums).into(), &mut to)?;
        swap(&mut from, &mut to);
    }
    Ok(())
}

fn move_all<O: Target>(
    on: &O,
    pass: Pass,
    [keys, values]: [Tensor<'_, u32>; 2],
    sums: Tensor<'_, u32>,
    [keys_out, values_out]: &mut [TensorMut<'_, u32>; 2],
) -> Result<(), Error> {
    let (parts, sums) = (sums.len() / DIGITS, sums.data());
    if is!(on: O, Gpu) {
        let (keys_out, values_out) = (keys_out.data_mut(), values_out.data_mut());
        let call = passes::move_tiles(keys.data(), values.data(), sums, pass, keys_out, values_out);
        return on.run(call, DIGITS * parts);
    }
    for (items, out) in [(keys, keys_out), (values, values_out)] {
        if items.is_empty() {
            continue;
        }
        let (keys, items, out) = (keys.data(), items.data(), out.data_mut());
        if is!(on: O, Simd) && parts > 1 {
            on.run(passes::move_staged(keys, items, sums, pass, out), passes::LANES * parts)?;
        } else {
            on.run(passes::move_alone(keys, items, sums, pass, out), 1)?;
        }
    }
    Ok(())
}
