//! Prefix sums, histograms and sorting.

mod histogram;
mod radix;
mod scan;
mod sort;

pub use histogram::{BinIndex, Outliers, histogram, histogram_over};
pub use scan::{PrefixSummand, exclusive_prefix_sum, prefix_sum};
pub use sort::{SortKey, SortOrder, sort, sort_with_values};

use crate::Layout;
use crate::layout::argument;
use kernlet_kernel::Error;

/// Fails with `rule` unless the layout is dense. The limit on its length keeps indices from
/// wrapping in a last tile that is not full.
#[inline]
pub(crate) fn require_run(layout: &Layout, rule: &'static str) -> Result<(), Error> {
    if layout.len() > 1 << 31 {
        return Err(argument("the number of elements must be at most 2^31", layout.len()));
    }
    layout.require_dense(rule)
}
