//! Transforms on a processor without SIMD, which need no memory but their output.

use super::Rows;
use crate::{Target, Tensor};
use kernlet_kernel::Error;

#[kernlet_kernel::kernels]
mod kernels {
    use super::super::butterflies::shared::*;
    use kernlet_kernel::lang::*;

    /// Transforms a row. If its points are `in_places` in `y` already, `x` is not read.
    ///
    /// # Safety
    /// The slices must be as [`Rows`](super::Rows) says, and the grid no taller than the rows.
    #[kernel(lazy, sealed, only = cpu, group = 1)]
    pub unsafe fn whole(x: &[f32], table: &[u32], stage: Stage, in_places: bool, y: &mut [f32]) {
        let (row, stage) = (global_id().y, Stage { span: 1, len: stage.points, ..stage });
        let mut now = Progress { done: 1, rest: stage.len };
        // SAFETY: the strand is the row.
        unsafe {
            if !in_places {
                now = take(x, (row * stage.points, 1), table, stage, y, row * stage.pitch);
            }
            join(y, (row * stage.pitch, 0), table, stage, now);
        }
    }
}

/// With no `x`, the points are in their places in the output already.
pub(super) fn transform(
    on: &impl Target,
    x: Option<Tensor<'_, f32>>,
    Rows { table, stage, mut y }: Rows<'_>,
) -> Result<(), Error> {
    let (in_places, x) = (x.is_none(), x.unwrap_or(y.nothing()));
    // SAFETY: `Rows` vouches for the slices.
    let call = unsafe { kernels::whole(x.data(), table.data(), stage, in_places, y.data_mut()) };
    on.run(call, [1, stage.rows])
}
