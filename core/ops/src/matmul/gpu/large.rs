//! Tiles of 128 by 128, for `f32` and `f16`: in each unit's registers, or in cooperative matrices.
//!
//! Both kernels load the next stage of their factors into registers before they multiply the one in
//! group memory. They take the last stage first, as it alone may be short, so the loop tests nothing.

use super::quads::Repack;
use super::{Factor, Job, Work};
use crate::element::same;
use crate::{Hardware, Target, Tensor, TensorMut};
use kernlet_kernel::Error;
use kernlet_kernel::lang::{Vec4, f16};
pub(super) use large_tiles::SIDE;
use large_tiles::{MATRIX_UNITS, UNITS, matmul_large, matmul_matrices};

/// More group memory than either kernel has.
const GROUP_BYTES: u64 = 32 << 10;

fn repacks<T: Factor>(work: &Work<'_, T>) -> [Option<Repack>; 2] {
    let Job { m, n, k, a, b, inner_batches, .. } = work.job;
    let batches = [work.batches / inner_batches, inner_batches];
    [Repack::of(a, batches, m, k), Repack::of(b.transposed(), batches, n, k)]
}

pub(super) fn fits<T: Factor>(work: &Work<'_, T>, hardware: &Hardware) -> bool {
    let Job { m, n, k, .. } = work.job;
    // The copy of a factor that is broadcast could be far larger than it is.
    let is_modest = |(repack, factor): (Option<Repack>, Tensor<'_, T>)| {
        repack.is_none_or(|it| it.len() / 2 <= factor.span())
    };
    size_of::<T>() <= 4
        && hardware.max_group_bytes >= GROUP_BYTES
        && m.min(n) >= SIDE / 2
        && k >= 16
        && repacks(work).into_iter().zip([work.a, work.b]).all(is_modest)
}

pub(super) fn multiply<T: Factor, O: Target>(
    on: &O,
    work: Work<'_, T>,
    on_matrices: bool,
    c: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    let (mut job, repacks) = (work.job, repacks(&work));
    let room = |nth: usize| repacks[nth].map(|it| it.room::<T, O>(on)).transpose();
    let (mut copies, mut factors) = ([room(0)?, room(1)?], [work.a, work.b]);
    for ((repack, copy), factor) in repacks.iter().zip(&mut copies).zip(&mut factors) {
        if let (Some(repack), Some(copy)) = (repack, copy) {
            repack.fill(on, *factor, copy)?;
            *factor = Tensor::<u32>::from(&*copy).regrouped();
        }
    }
    job.a = repacks[0].map_or(job.a, |it| it.strides());
    job.b = repacks[1].map_or(job.b, |it| it.strides().transposed());

    let (bias, scale, mut c) = (work.bias.retyped::<f32>(), same(work.scale), c.retyped::<f32>());
    let (bias, c, [across, down]) = (bias.data(), c.data_mut(), job.tiles(SIDE));
    macro_rules! launch {
        ($kernel:expr, $T:ty, $units:expr) => {{
            let [a, b] = factors.map(Tensor::regrouped::<Vec4<$T>>);
            // SAFETY: each factor has at least 16 steps, so neither is empty.
            let call = unsafe { $kernel(a.data(), b.data(), bias, scale, job, c) };
            on.run(call.cost(work.cost), [across * $units, down, work.batches])
        }};
    }
    if const { size_of::<T>() != 2 } {
        launch!(matmul_large::<f32>, f32, UNITS)
    } else if on_matrices {
        launch!(matmul_matrices, f16, MATRIX_UNITS)
    } else {
        launch!(matmul_large::<f16>, f16, UNITS)
    }
}

#[kernlet_kernel::kernels]
mod large_tiles {
    use super::super::job::jobs::*;
    use super::super::quads::readers::Reader;
    use kernlet_kernel::lang::*;

    pub const SIDE: usize = 128;
    const QUADS: usize = SIDE / 4;

    pub const UNITS: usize = 256;
    /// The steps in a stage.
    const DEPTH: usize = 16;
    /// The quads in four steps of a factor. The padding spreads a transposed store over the banks.
    const BAND: usize = 4 * QUADS + 2;
    const HALF: usize = DEPTH / 4 * BAND;

    /// Each unit has 8 by 8 results, in four squares half a tile apart. For each stage it also moves
    /// a square of 4 by 4: half of the units from `a`, and half from `b`.
    ///
    /// # Safety
    /// Neither `a` nor `b` may be empty.
    #[kernel(lazy, sealed, only = gpu, group = UNITS, instances(T = [f16, f32]))]
    pub unsafe fn matmul_large<T: Float>(
        a: &[Vec4<T>],
        b: &[Vec4<T>],
        bias: &[f32],
        scale: f32,
        job: Job,
        c: &mut [f32],
    ) {
        let mut tiles = shared::<[[f32; 4]; 2 * HALF]>();
        let (unit, top, left) = (local_index(), group_id().y * SIDE, group_id().x * SIDE);
        let (side, nth) = (unit / (UNITS / 2), unit % (UNITS / 2));
        let (from_a, from_b) = Reader::of(&job, top, left, DEPTH);
        let reader = if side == 0 { from_a } else { from_b };
        let (band, quad) =
            if reader.is_along_steps { (nth % 4, nth / 4) } else { (nth / QUADS, nth % QUADS) };
        let corner = if reader.is_along_steps { (4 * quad, band) } else { (4 * band, quad) };

        let last = (job.k - 1) / DEPTH;
        // SAFETY: the caller vouches for the factors.
        let mut next = unsafe {
            if side == 0 {
                square(&reader, a, last, corner)
            } else {
                square(&reader, b, last, corner)
            }
        };
        for i in 0..4 {
            next[i] = reader.within(next[i], job.k - last * DEPTH, (corner.0 + i, corner.1));
        }
        let (y, x) = (unit / 16, unit % 16);
        let mut sums = [[Vec4::<f32>::ZERO; 2]; 8];
        for stage in 0..last + 1 {
            for i in 0..4 {
                let across = vec4(next[0][i], next[1][i], next[2][i], next[3][i]);
                let step = if reader.is_along_steps { across } else { next[i] };
                tiles[side * HALF + band * BAND + i * QUADS + quad] = step.cast().to_array();
            }
            barrier();
            // SAFETY: as above.
            next = unsafe {
                if side == 0 {
                    square(&reader, a, stage, corner)
                } else {
                    square(&reader, b, stage, corner)
                }
            };
            for step in 0..DEPTH {
                let at = step / 4 * BAND + step % 4 * QUADS;
                let lefts = [tiles[at + y], tiles[at + y + 16]];
                let rights = [tiles[HALF + at + x], tiles[HALF + at + x + 16]];
                for i in 0..8 {
                    for j in 0..2 {
                        sums[i][j] = Vec4::from_array(rights[j])
                            .mul_add(Vec4::splat(lefts[i / 4][i % 4]), sums[i][j]);
                    }
                }
            }
            barrier();
        }

        // Through group memory, the stores are whole rows and the activations are compiled once.
        for round in 0..4 {
            for i in 0..8 {
                if i % 4 == round {
                    for j in 0..2 {
                        tiles[(i / 4 * 16 + y) * QUADS + 16 * j + x] = sums[i][j].to_array();
                    }
                }
            }
            barrier();
            for turn in 0..SIDE * SIDE / 4 / UNITS {
                let i = turn * UNITS + unit;
                let place = (top + i / SIDE * 4 + round, left + i % SIDE);
                job.finish(tiles[i / 4][i % 4], place, scale, bias, c);
            }
            barrier();
        }
    }

    /// # Safety
    /// `from` must not be empty.
    unsafe fn square<T: Float>(
        reader: &Reader,
        from: &[Vec4<T>],
        stage: usize,
        (row, along): (usize, usize),
    ) -> [Vec4<T>; 4] {
        let mut quads = [Vec4::ZERO; 4];
        for (i, quad) in quads.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the factor.
            *quad = unsafe { reader.quad(from, stage, (row + i, along)) };
        }
        quads
    }

    pub const MATRIX_UNITS: usize = 128;
    const MATRIX_DEPTH: usize = 32;
    /// The quads of each factor that a unit moves for a stage.
    const TURNS: usize = MATRIX_DEPTH * QUADS / MATRIX_UNITS;
    /// From one row of a stage to the next, if it is a line and if it is a step. The padding keeps
    /// a tile's rows in different banks.
    const LINE: usize = MATRIX_DEPTH + 8;
    const STEP: usize = SIDE + 8;
    /// The rows of results that go through group memory at a time.
    const ROWS: usize = 16;

    /// Which quad of a stage this unit moves.
    fn spot(reader: &Reader, turn: usize) -> (usize, usize) {
        // The turns are evenly spaced, so that their addresses need not each keep a register.
        let bits = if reader.is_along_steps { (MATRIX_DEPTH / 4).ilog2() } else { QUADS.ilog2() };
        let (row, along) = (local_index() >> bits, local_index() & ((1 << bits) - 1));
        (row + turn * (MATRIX_UNITS >> bits), along)
    }

    /// Puts a quad in a stage, which lies as the factor does.
    fn put(tile: &mut [f16; SIDE * LINE], reader: &Reader, turn: usize, quad: Vec4<f16>) {
        let (row, along) = spot(reader, turn);
        let pitch = if reader.is_along_steps { LINE / 4 } else { STEP / 4 };
        let at = 4 * (row * pitch + along);
        for i in 0..4 {
            // SAFETY: a stage is `SIDE` lines, or else `MATRIX_DEPTH` steps, which take less room.
            unsafe { *tile.get_unchecked_mut(at + i) = quad[i] };
        }
    }

    /// # Safety
    /// Neither `a` nor `b` may be empty.
    #[kernel(lazy, sealed, only = gpu, group = MATRIX_UNITS)]
    pub unsafe fn matmul_matrices(
        a: &[Vec4<f16>],
        b: &[Vec4<f16>],
        bias: &[f32],
        scale: f32,
        job: Job,
        c: &mut [f32],
    ) {
        let mut lefts = shared::<[f16; SIDE * LINE]>();
        let mut rights = shared::<[f16; SIDE * LINE]>();
        let mut results = shared::<[f32; ROWS * SIDE]>();
        let (top, left) = (group_id().y * SIDE, group_id().x * SIDE);
        let (from_a, from_b) = Reader::of(&job, top, left, MATRIX_DEPTH);

        let last = (job.k - 1) / MATRIX_DEPTH;
        for turn in 0..TURNS {
            let (steps, in_a, in_b) =
                (job.k - last * MATRIX_DEPTH, spot(&from_a, turn), spot(&from_b, turn));
            // SAFETY: the caller vouches for the factors.
            let next = unsafe { (from_a.quad(a, last, in_a), from_b.quad(b, last, in_b)) };
            put(&mut lefts, &from_a, turn, from_a.within(next.0, steps, in_a));
            put(&mut rights, &from_b, turn, from_b.within(next.1, steps, in_b));
        }
        let mut sums = GroupMatrix::<SIDE, SIDE>::zero();
        for stage in 0..last + 1 {
            let mut next = [(Vec4::<f16>::ZERO, Vec4::<f16>::ZERO); TURNS];
            for turn in 0..TURNS {
                let (in_a, in_b) = (spot(&from_a, turn), spot(&from_b, turn));
                // SAFETY: as above.
                next[turn] = unsafe { (from_a.quad(a, stage, in_a), from_b.quad(b, stage, in_b)) };
            }
            // Constant strides leave nothing to check.
            match (from_a.is_along_steps, from_b.is_along_steps) {
                (true, true) => {
                    sums.multiply_add::<MATRIX_DEPTH>(&lefts, (LINE, 1), &rights, (1, LINE))
                }
                (true, false) => {
                    sums.multiply_add::<MATRIX_DEPTH>(&lefts, (LINE, 1), &rights, (STEP, 1))
                }
                (false, true) => {
                    sums.multiply_add::<MATRIX_DEPTH>(&lefts, (1, STEP), &rights, (1, LINE))
                }
                (false, false) => {
                    sums.multiply_add::<MATRIX_DEPTH>(&lefts, (1, STEP), &rights, (STEP, 1))
                }
            }
            for turn in 0..TURNS {
                put(&mut lefts, &from_a, turn, next[turn].0);
                put(&mut rights, &from_b, turn, next[turn].1);
            }
        }

        let start = job.place(job.c, top, left);
        let is_whole = job.m - top >= SIDE && job.n - left >= SIDE;
        let is_aligned = job.c.column == 1 && job.c.row % 4 == 0 && start % 4 == 0;
        if is_whole && is_aligned && job.is_plain(scale) {
            sums.store(&mut c[start..], job.c.row);
            return;
        }
        for round in 0..SIDE / ROWS {
            sums.store_rows::<ROWS>(round * ROWS, &mut results, SIDE);
            for row in 0..ROWS {
                let place = (top + round * ROWS + row, left + local_index());
                job.finish(results[row * SIDE + local_index()], place, scale, bias, c);
            }
        }
    }
}
