//! Ids, in groups and grids of every shape.

use crate::harness::room::{IS_SMALL, size};
use crate::harness::values::{blank, lengths, noise};
use crate::harness::{Outcome, Target};
use alloc::vec;

cases![
    groups_of_one,
    ids_in_odd_groups,
    ids_in_three_dimensions,
    wrapped_stencil,
    clamped_stencil,
    narrow_groups_over_an_image,
    more_groups_than_one_dispatch: large,
];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn count(y: &mut [u32]) {
        let (g, size) = (global_id(), group_count());
        y[(g.z * size.y + g.y) * size.x + g.x] += 1 + local_id().x as u32;
    }

    fn pack(x: usize, y: usize, z: usize) -> u32 {
        (x + (y << 10) + (z << 20)) as u32
    }

    #[kernel(group = [10, 3])]
    pub fn ids_10_3(y: &mut [u32]) {
        let (g, l, group, count) = (global_id(), local_id(), group_id(), group_count());
        let at = 4 * ((g.z * count.y * 3 + g.y) * count.x * 10 + g.x);
        y[at] += pack(l.x, l.y, l.z);
        y[at + 1] += pack(group.x, group.y, group.z);
        y[at + 2] += pack(count.x, count.y, count.z);
        y[at + 3] += local_index() as u32;
    }

    #[kernel(group = [8, 8, 2])]
    pub fn ids_8_8_2(y: &mut [u32]) {
        let (g, l, size, count) = (global_id(), local_id(), group_size(), group_count());
        let at = (g.z * count.y * size.y + g.y) * count.x * size.x + g.x;
        y[at] += pack(l.x, l.y, l.z) + 3 * pack(g.x, g.y, g.z) + 5 * pack(size.x, size.y, size.z);
        if l.y == 3 || g.z == 1 {
            y[at] += (local_index() + group_id().z) as u32;
        }
    }

    #[kernel(group = [64, 2])]
    pub fn wrapped(x: &[u32], w: usize, h: usize, y: &mut [u32]) {
        let (column, row) = (global_id().x, global_id().y);
        if column >= w || row >= h {
            return;
        }
        let (left, right) = ((column + w - 1) % w, (column + 1) % w);
        let (up, down) = ((row + h - 1) % h, (row + 1) % h);
        let sideways = x[row * w + left] + 3 * x[row * w + right];
        y[row * w + column] += sideways + 5 * x[up * w + column] + 7 * x[down * w + right];
    }

    #[kernel(group = [16, 16])]
    pub fn clamped(x: &[u8], w: usize, h: usize, y: &mut [u32]) {
        let g = global_id();
        if g.x < w && g.y < h {
            let mut sum = 0;
            for dy in -1..=1 {
                for dx in -2..3 {
                    let row = (g.y as i32 + dy).clamp(0, h as i32 - 1) as usize;
                    let column = (g.x as i32 + dx).max(0).min(w as i32 - 1) as usize;
                    sum = sum * 3 + x[row * w + column] as u32;
                }
            }
            y[g.y * w + g.x] += sum;
        }
    }

    #[kernel(group = [4, 4])]
    pub fn transposed(x: &[u32], w: usize, h: usize, y: &mut [u32]) {
        let g = global_id();
        if g.x < w && g.y < h {
            y[g.x * h + g.y] += x[g.y * w + g.x] + x[g.y] + x[g.x];
        }
    }
}

fn groups_of_one(t: &Target) -> Outcome {
    lengths().try_for_each(|n| twin::count(t, n, &noise(n, 1)))
}

fn ids_in_odd_groups(t: &Target) -> Outcome {
    let grids = [
        [1, 1, 1],
        [10, 3, 1],
        [11, 4, 1],
        [size(35, 1), size(7, 4), 2],
        [1, size(20, 10), 1],
        [5, 0, 1],
    ];
    let y = blank(4 * size(40 * 9 * 2, 120));
    grids.into_iter().try_for_each(|grid| twin::ids_10_3(t, grid, &y))
}

fn ids_in_three_dimensions(t: &Target) -> Outcome {
    let grids = [
        [1, 1, 1],
        [8, 8, 2],
        [9, size(17, 1), size(5, 1)],
        [1, 9, 1],
        [size(24, 1), 1, 3],
        [3, 3, 0],
    ];
    let y = blank(size(16 * 24 * 6, 256));
    grids.into_iter().try_for_each(|grid| twin::ids_8_8_2(t, grid, &y))
}

/// Runs `check` on images of awkward widths and heights.
fn with_images(check: impl Fn(usize, usize) -> Outcome) -> Outcome {
    let sizes = [(1, 1), (1, 9), (2, 2), (7, 5), (16, 16), (17, 17), (64, 3), (67, 4)];
    let large = [(33, 17), (67, 19), (193, 4)].into_iter().filter(|_| !IS_SMALL);
    sizes.into_iter().chain(large).try_for_each(|(w, h)| check(w, h))
}

fn wrapped_stencil(t: &Target) -> Outcome {
    with_images(|w, h| twin::wrapped(t, [w, h], &noise(w * h, 1), w, h, &noise(w * h, 2)))
}

fn clamped_stencil(t: &Target) -> Outcome {
    with_images(|w, h| twin::clamped(t, [w, h], &noise(w * h, 1), w, h, &noise(w * h, 2)))
}

fn narrow_groups_over_an_image(t: &Target) -> Outcome {
    with_images(|w, h| twin::transposed(t, [w, h], &noise(w * h, 1), w, h, &noise(w * h, 2)))
}

/// One GPU dispatch holds 65,535 groups along an axis.
fn more_groups_than_one_dispatch(t: &Target) -> Outcome {
    let grids = [[70_000, 1, 1], [1, 70_000, 1], [1, 1, 70_000], [65_537, 2, 1]];
    grids.into_iter().try_for_each(|grid| twin::count(t, grid, &vec![0; grid.iter().product()]))
}
