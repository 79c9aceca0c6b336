//! Transforms on SIMD lanes, with a strand to each unit.

use super::Rows;
use super::butterflies::shared::Stage;
use crate::{Target, Tensor};
use kernlet_kernel::Error;

#[kernlet_kernel::kernels]
mod kernels {
    use super::super::butterflies::shared::*;
    use kernlet_kernel::lang::*;

    /// The most points in a strand of the first stage.
    pub const LONGEST: usize = 64;
    /// How many rows a unit of the first stage takes, having zeroed its array once.
    pub const RUN: usize = 4;

    /// The first stage. With each row of `x` seen as `stage.len` rows of `columns`, a unit transforms
    /// a column and stores it where the plan says. If that is the whole row, lanes go across rows.
    ///
    /// # Safety
    /// The slices must be as [`Rows`](super::Rows) says, `stage.len` at most [`LONGEST`], and
    /// `columns` times that the points.
    #[kernel(lazy, sealed, only = cpu, group = 16)]
    pub unsafe fn first(x: &[f32], table: &[u32], stage: Stage, columns: usize, y: &mut [f32]) {
        // A batch of a kernel that sees its groups is no wider than one, and so fits a short row.
        let unit = group_id().x * 16 + local_id().x;
        let Stage { points, rows, len, .. } = stage;
        if unit >= if columns == 1 { rows } else { columns } {
            return;
        }
        // The spare point keeps the compiler from unrolling the loop that zeroes it.
        let mut column = [0.0f32; 2 * LONGEST + 2];
        let top = group_id().y * RUN;
        for row in top..if columns == 1 { 1 } else { rows.min(top + RUN) } {
            // SAFETY: the unit's row and column exist, and the plan's places are clamped.
            unsafe {
                let (start, now) = if columns == 1 {
                    (unit * stage.pitch, take(x, (unit * points, 1), table, stage, &mut column, 0))
                } else {
                    let place =
                        (*table.get_unchecked(2 * points + unit) as usize).min(points - len);
                    let now = take(x, (row * points + unit, columns), table, stage, &mut column, 0);
                    (row * stage.pitch + place, now)
                };
                join(&mut column, (0, 0), table, Stage { span: 1, ..stage }, now);
                for eighth in 0..len / 8 {
                    let mut floats = [0.0; 16];
                    for nth in 0..16 {
                        floats[nth] = *column.get_unchecked(16 * eighth + nth);
                    }
                    let at = 2 * start + 16 * eighth;
                    for nth in 0..16 {
                        *y.get_unchecked_mut(at + nth) = floats[nth];
                    }
                }
                for nth in len / 8 * 16..2 * len {
                    *y.get_unchecked_mut(2 * start + nth) = *column.get_unchecked(nth);
                }
            }
        }
    }

    /// Any other stage, over a grid of the span, the transforms that it makes of a row, and the rows.
    ///
    /// # Safety
    /// The slices must be as [`Rows`](super::Rows) says, and the grid no larger.
    #[kernel(lazy, sealed, only = cpu, group = 16)]
    pub unsafe fn later(table: &[u32], stage: Stage, y: &mut [f32]) {
        let (k, group) = (group_id().x * 16 + local_id().x, group_id());
        if k < stage.span {
            let first = group.z * stage.pitch + group.y * stage.span * stage.len + k;
            // SAFETY: the strand is within the row.
            unsafe { join(y, (first, k), table, stage, Progress { done: 1, rest: stage.len }) };
        }
    }
}

pub(super) fn transform(
    on: &impl Target,
    x: Tensor<'_, f32>,
    mut all: Rows<'_>,
) -> Result<(), Error> {
    let Stage { points, rows, .. } = all.stage;
    // Both the columns and the points of each should come near to filling the lanes.
    let fills = |len, longer| points <= kernels::LONGEST || len < 8 || points / longer >= 12;
    let mut stage = all.stage.next(|len, longer| longer <= kernels::LONGEST && fills(len, longer));
    let (table, y, columns) = (all.table.data(), all.y.data_mut(), points / stage.len);
    let grid = if columns == 1 { [rows, 1] } else { [columns, rows.div_ceil(kernels::RUN)] };
    // SAFETY: `Rows` vouches for the slices.
    let call = unsafe { kernels::first(x.data(), table, stage, columns, y) };
    on.run(call.cost(stage.cost()), grid)?;
    while !stage.is_last() {
        // Points that are far apart compete for a few sets of the cache.
        let most = if stage.span == 1 { 256 } else { 25 };
        stage = stage.next(|_, longer| longer <= most);
        // SAFETY: as above, and the grid covers each row exactly.
        let call = unsafe { kernels::later(table, stage, y) };
        on.run(call.cost(stage.cost()), [stage.span, points / stage.span / stage.len, rows])?;
    }
    Ok(())
}
