//! Histograms.
//!
//! The kernel is chosen by sizes and never tuned: the winner on even data may be many times slower
//! on skewed data of the same shape.

use super::require_run;
use crate::element::{Sealed, concrete, is_same};
use crate::layout::argument;
use crate::target::is;
use crate::{Element, Target, Tensor, TensorMut};
use core::ops::RangeInclusive;
use counting::{Binning, CELLS, EXTRA, ROWS, WIDTH};
use kernlet_kernel::{Cost, Error};

/// The most bins that a CPU device copies for each thread.
const MOST_PRIVATE: usize = 1 << 20;

/// An integer that can name a bin: `u8`, `u16`, `u32` or `i32`.
pub trait BinIndex: Element {}

impl BinIndex for u8 {}
impl BinIndex for u16 {}
impl BinIndex for u32 {}
impl BinIndex for i32 {}

/// What becomes of a value that belongs in none of a histogram's bins, such as NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outliers {
    /// It is an [`Error::Fault`].
    #[default]
    Fail,
    /// It is left out.
    Skip,
    /// The output's last three elements are not bins. They count the values that are below the
    /// first bin, those above the last, and the NaNs.
    Count,
}

/// Sets `bins[i]` to the number of `values` that equal `i`.
///
/// # Errors
/// There is no bin, or a tensor is not dense or has over 2³¹ elements. An outlier that fails is a
/// fault, which a device gives when `bins` is read.
#[inline]
pub fn histogram<'a, T: BinIndex>(
    on: &impl Target,
    values: impl Into<Tensor<'a, T>>,
    outliers: Outliers,
    bins: impl Into<TensorMut<'a, u32>>,
) -> Result<(), Error> {
    let (values, bins) = (values.into(), bins.into());
    let binning = Binning { is_signed: is_same::<T, i32>(), ..binning(outliers, &bins)? };
    if const { size_of::<T>() == 1 } {
        count(on, values.retyped::<u8>(), binning, bins)
    } else if const { size_of::<T>() == 2 } {
        count(on, values.retyped::<u16>(), binning, bins)
    } else {
        count(on, values.retyped::<u32>(), binning, bins)
    }
}

/// Cuts `range` into bins of equal width, and sets each to the number of `values` in it. A bin has
/// its lower edge, and the last has its upper edge too.
///
/// # Errors
/// As for [`histogram`], or the range's width is not from 1e-28 to 1e30.
#[inline]
pub fn histogram_over<'a>(
    on: &impl Target,
    values: impl Into<Tensor<'a, f32>>,
    range: RangeInclusive<f32>,
    outliers: Outliers,
    bins: impl Into<TensorMut<'a, u32>>,
) -> Result<(), Error> {
    let (bins, (low, high)) = (bins.into(), range.into_inner());
    let (binning, width) = (binning(outliers, &bins)?, high - low);
    // Within these, no number of bins makes the scale overflow or lose digits.
    if !(1e-28..=1e30).contains(&width) {
        let rule = "the width of a histogram's range must be from 1e-28 to 1e30";
        return Err(Error::FloatArgument { rule });
    }
    // Rounded up, so that a value on an edge is never put in the bin below it.
    let exact = f64::from(binning.bins) / f64::from(width);
    let scale =
        if f64::from(exact as f32) < exact { (exact as f32).next_up() } else { exact as f32 };
    let binning = Binning { is_float: true, low, high, scale, ..binning };
    count(on, values.into().retyped::<u32>(), binning, bins)
}

fn binning(outliers: Outliers, bins: &TensorMut<'_, u32>) -> Result<Binning, Error> {
    require_run(bins, "a histogram's bins must be dense")?;
    let (extra, rule) = match outliers {
        Outliers::Count => (EXTRA, "the length of a histogram that counts outliers must be over 3"),
        _ => (0, "the length of a histogram must be over 0"),
    };
    if bins.len() <= extra {
        return Err(argument(rule, bins.len()));
    }
    let allowed = if outliers == Outliers::Skip { u32::MAX } else { bins.len() as u32 };
    Ok(Binning { bins: (bins.len() - extra) as u32, allowed, ..Binning::default() })
}

fn count<O: Target, T: Element>(
    on: &O,
    values: Tensor<'_, T>,
    binning: Binning,
    bins: TensorMut<'_, u32>,
) -> Result<(), Error> {
    require_run(&values, "a histogram's values must be dense")?;
    let (len, size, slots) = (values.len(), bins.len(), binning.bins as usize + EXTRA);
    let (threads, mut bins) = (on.hardware().threads, bins.reshaped([size])?);
    let cost = Cost::new(len as u64, u32::COUNTED_AS, (len * size_of::<T>()) as u64);
    // A group must count enough to pay for clearing and adding up its memory.
    let most_groups = if is!(on: O, Gpu) { 2048 } else { 8 * threads };
    let rounds = len.div_ceil(most_groups * WIDTH * ROWS).max(32);
    let grid = [len.div_ceil(rounds * WIDTH * ROWS) * WIDTH, ROWS];
    // A CPU gives each thread its own bins if the values are enough to pay for that. Reading them
    // again for each window of bins is quicker than sharing those, up to a point.
    let windows = if threads > 1 { size.div_ceil(MOST_PRIVATE) } else { 1 };
    let window = size.div_ceil(windows);
    let is_shared = is!(on: O, Gpu) || threads > 1 && (windows > 16 || len / threads < window / 4);
    let least_copies = if is_shared { 1 } else { 2 };
    on.run(counting::clear_bins(bins.data_mut()), size)?;
    concrete!(T as U in [u8, u16, u32] => {
        let values = values.retyped::<U>();
        let values = values.data();
        if is!(on: O, Simd | Gpu) && len >= CELLS && CELLS / slots >= least_copies {
            let (shift, bins) = ((CELLS / slots).ilog2().min(5), bins.data_mut());
            let call = counting::count_in_copies::<U>(values, binning, rounds, shift, bins);
            on.run(call.cost(cost), grid)
        } else if is!(on: O, Simd | Gpu) && len >= CELLS && is_shared {
            let call = counting::count_in_cache::<U>(values, binning, rounds, bins.data_mut());
            on.run(call.cost(cost), grid)
        } else {
            (0..size).step_by(window).try_for_each(|first| {
                let mut bins = bins.reborrow().narrowed(0, first..size.min(first + window))?;
                let binning = Binning { first: first as u32, ..binning };
                on.run(counting::count_directly::<U>(values, binning, bins.data_mut()).cost(cost), len)
            })
        }
    })
}

#[kernlet_kernel::kernels]
mod counting {
    use kernlet_kernel::lang::*;

    /// The slots after the bins: for values below them, for those above, and for NaN.
    pub const EXTRA: usize = 3;
    /// The words of group memory, which leave room for faults in a GPU's 16 KiB.
    pub const CELLS: usize = 4080;
    /// A prime, so that bins a power of two apart have different lines.
    const LINES: usize = 2039;
    pub const WIDTH: usize = 64;
    pub const ROWS: usize = 4;

    #[derive(Clone, Copy, Default)]
    pub struct Binning {
        pub bins: u32,
        /// The slot that the launch's output starts with, and the first that is a fault.
        pub first: u32,
        pub allowed: u32,
        pub is_signed: bool,
        pub is_float: bool,
        pub low: f32,
        pub high: f32,
        pub scale: f32,
    }

    impl Binning {
        fn slot<T: Integer>(self, value: T) -> usize {
            let (bits, below, above) = (value.cast::<u32>(), self.bins, self.bins + 1);
            let slot = if T::BITS == 32 && self.is_float {
                let x = f32::from_bits(bits);
                let bin = (((x - self.low) * self.scale) as u32).min(self.bins - 1);
                let bin = if x < self.low { below } else { bin };
                let bin = if x > self.high { above } else { bin };
                if x.is_nan() { self.bins + 2 } else { bin }
            } else {
                let is_negative = T::BITS == 32 && self.is_signed & ((bits as i32) < 0);
                let outside = if is_negative { below } else { above };
                if bits < self.bins { bits } else { outside }
            };
            slot as usize
        }

        fn add(self, bins: &[Atomic<u32>], slot: usize, count: u32) {
            assert!(
                (slot as u32) < self.allowed,
                "a value belongs in none of the histogram's bins"
            );
            let at = slot.wrapping_sub(self.first as usize);
            if at < bins.len() {
                bins[at].fetch_add(count);
            }
        }
    }

    /// Each row of a group reads a stretch of its own, from here.
    fn first_index(rounds: usize) -> usize {
        (group_id().x * ROWS + local_id().y) * rounds * WIDTH + local_id().x
    }

    #[kernel(lazy, sealed)]
    pub fn clear_bins(bins: &mut [u32]) {
        let i = global_id().x;
        if i < bins.len() {
            bins[i] = 0;
        }
    }

    #[kernel(lazy, sealed, strict, instances(T = [u8, u16, u32]))]
    pub fn count_directly<T: Integer>(values: &[T], binning: Binning, bins: &mut [Atomic<u32>]) {
        let i = global_id().x;
        if i < values.len() {
            binning.add(bins, binning.slot(values[i]), 1);
        }
    }

    /// A group has `1 << shift` copies of each slot, so equal neighbours do not wait for each other.
    #[kernel(lazy, sealed, strict, group = [WIDTH, ROWS], instances(T = [u8, u16, u32]))]
    pub fn count_in_copies<T: Integer>(
        values: &[T],
        binning: Binning,
        rounds: usize,
        shift: u32,
        bins: &mut [Atomic<u32>],
    ) {
        let cells = shared::<[Atomic<u32>; CELLS]>();
        let (first, copies) = (first_index(rounds), 1usize << shift);
        let copy = local_id().x & (copies - 1);
        for round in 0..rounds {
            let i = first + round * WIDTH;
            if i < values.len() {
                cells[((binning.slot(values[i]) << shift) + copy).min(CELLS - 1)].fetch_add(1);
            }
        }
        barrier();
        for slot in (local_index()..binning.bins as usize + EXTRA).step_by(WIDTH * ROWS) {
            let mut count = 0;
            for nth in 0..copies {
                count += cells[(slot << shift) + (copy ^ nth)].load();
            }
            if count > 0 {
                binning.add(bins, slot, count);
            }
        }
    }

    /// A line of group memory counts for the first slot that asks for it, which is likely to be a
    /// common one. The others go straight to their bins.
    #[kernel(lazy, sealed, strict, group = [WIDTH, ROWS], instances(T = [u8, u16, u32]))]
    pub fn count_in_cache<T: Integer>(
        values: &[T],
        binning: Binning,
        rounds: usize,
        bins: &mut [Atomic<u32>],
    ) {
        let owners = shared::<[Atomic<u32>; LINES]>();
        let counts = shared::<[Atomic<u32>; LINES]>();
        let first = first_index(rounds);
        for round in 0..rounds {
            let i = first + round * WIDTH;
            if i < values.len() {
                let slot = binning.slot(values[i]);
                let (line, name) = (slot % LINES, slot as u32 + 1);
                let owner = owners[line].compare_exchange(0, name);
                if owner == 0 || owner == name {
                    counts[line].fetch_add(1);
                } else {
                    binning.add(bins, slot, 1);
                }
            }
        }
        barrier();
        for line in (local_index()..LINES).step_by(WIDTH * ROWS) {
            let owner = owners[line].load();
            if owner > 0 {
                binning.add(bins, owner as usize - 1, counts[line].load());
            }
        }
    }
}
