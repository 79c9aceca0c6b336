//! Transforms on a GPU. A group takes neighbouring strands through a stage in its memory.

use super::Rows;
use crate::{Target, Tensor};
use kernlet_kernel::Error;

/// The points that a group holds.
const TILE: usize = 1024;

#[kernlet_kernel::kernels]
mod kernels {
    use super::super::butterflies::shared::*;
    use kernlet_kernel::lang::*;

    /// A unit's part: of which of the group's strands, and from which of its points.
    #[derive(Clone, Copy)]
    struct Share {
        strand: usize,
        first: usize,
    }

    /// A strand's row, which may be past the last, and its number in that row.
    fn locate(stage: Stage, strand: usize) -> (usize, usize) {
        let in_row = stage.points / stage.len;
        (strand / in_row, strand % in_row)
    }

    /// Where a strand of a later stage starts in its row.
    fn start(stage: Stage, number: usize) -> usize {
        number / stage.span * stage.span * stage.len + number % stage.span
    }

    /// One stage, with `1 << bits` strands to a group. Only the first reads `x`.
    ///
    /// # Safety
    /// The table must be the plan's, with at most 256 strands and 1,024 points to a group.
    #[kernel(lazy, sealed, only = gpu, group = 256)]
    pub unsafe fn tiles(
        x: &[[f32; 2]],
        table: &[u32],
        stage: Stage,
        bits: u32,
        y: &mut [[f32; 2]],
    ) {
        // An odd distance between strands spreads them over the banks.
        let mut tile = shared::<[f32; 2 * (1024 + 256)]>();
        let Stage { points, len, span, .. } = stage;
        let (unit, team, apart) = (local_index(), 256usize >> bits, len | 1);
        let strands = group_id().x << bits;
        // Neighbouring units take whichever points are neighbours in the buffer.
        let across = Share { strand: unit & ((1 << bits) - 1), first: unit >> bits };
        let along = Share { strand: unit >> (8 - bits), first: unit & (team - 1) };

        let Share { strand, first: mut nth } = if len == points { along } else { across };
        let (row, number) = locate(stage, strands + strand);
        let (columns, from) = (points / len, row * stage.pitch + start(stage, number));
        while row < stage.rows && nth < len {
            let ([re, im], place, scale) = if span == 1 {
                let place = table[2 * points + nth * columns] as usize;
                (x[row * points + nth * columns + number], place.min(len - 1), stage.scale)
            } else {
                (y[from + nth * span], nth, 1.0)
            };
            // SAFETY: the tile has room for the group's strands.
            unsafe { set_point(&mut tile, 2 * (strand * apart + place), vec2(re, im) * scale) };
            nth += team;
        }
        barrier();

        let k = locate(stage, strands + across.strand).1 % span;
        let (mut done, mut rest) = (1usize, len);
        while rest > 1 {
            let (joined, mut nth) = (radix(rest), across.first);
            rest /= joined;
            while nth < done * rest {
                let (block, part) = (nth / done, nth % done);
                let at = (2 * (across.strand * apart + block * done * joined + part), 2 * done);
                let twiddle = (done * span, k + part * span);
                // SAFETY: the points are within the strand, and the pass is one of the plan's.
                unsafe {
                    match joined {
                        4 => join_one::<4>(&mut tile, at, table, twiddle, stage),
                        2 => join_one::<2>(&mut tile, at, table, twiddle, stage),
                        3 => join_one::<3>(&mut tile, at, table, twiddle, stage),
                        _ => join_one::<5>(&mut tile, at, table, twiddle, stage),
                    }
                }
                nth += team;
            }
            done *= joined;
            barrier();
        }

        let Share { strand, first: mut nth } = if span == 1 { along } else { across };
        let (row, number) = locate(stage, strands + strand);
        let first =
            if span == 1 { table[2 * points + number] as usize } else { start(stage, number) };
        while row < stage.rows && nth < len {
            // SAFETY: the tile has room for the group's strands.
            let value = unsafe { point(&tile, 2 * (strand * apart + nth)) };
            y[row * stage.pitch + first + nth * span] = [value.x, value.y];
            nth += team;
        }
    }

    unsafe fn join_one<const R: usize>(
        tile: &mut [f32],
        at: (usize, usize),
        table: &[u32],
        (span, k): (usize, usize),
        stage: Stage,
    ) {
        // SAFETY: passed on.
        unsafe { butterfly::<R>(tile, at, twiddles::<R>(table, stage, span, k), stage.flip) };
    }
}

pub(super) fn transform(on: &impl Target, x: Tensor<'_, f32>, all: Rows<'_>) -> Result<(), Error> {
    let Rows { table, mut stage, y } = all;
    let (x, mut y) = (x.regrouped::<[f32; 2]>(), y.regrouped::<[f32; 2]>());
    // Where a strand's points are apart, four strands side by side make a whole memory transaction.
    let most = if stage.points <= TILE { TILE } else { TILE / 4 };
    loop {
        stage = stage.next(|_, longer| longer <= most);
        let bits = (TILE / stage.len).ilog2().min(8);
        let groups = (stage.rows * (stage.points / stage.len)).div_ceil(1 << bits);
        // SAFETY: `Rows` vouches for the table, and `bits` keeps the strands within a tile.
        let call = unsafe { kernels::tiles(x.data(), table.data(), stage, bits, y.data_mut()) };
        on.run(call.cost(stage.cost()), groups * 256)?;
        if stage.is_last() {
            return Ok(());
        }
    }
}
