//! Indices that are contiguous across neighbouring units only some of the time.

use crate::harness::room::size;
use crate::harness::values::{SOME_LENGTHS, below, blank, lengths, noise, table};
use crate::harness::{Outcome, Target};

cases![
    every_length,
    guards_of_every_form,
    wrapped,
    clamped,
    reversed,
    strided,
    rows_and_columns,
    negative_offsets,
    selected,
    narrow_indices_wrap,
    ids_near_overflow,
    gather_and_scatter,
    updates_apply_once,
    own_stores_are_seen,
    grid_stride_loop,
    narrow_stores_keep_their_neighbours,
    streaming_changes_no_result,
];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn accumulate(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        y[i] += x[i];
    }

    #[kernel(group = 64, streaming)]
    pub fn streamed(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] += x[i];
            if x[i].is_multiple_of(3) {
                y[i] *= 5;
            }
        }
    }

    #[kernel(group = 100)]
    pub fn guards(from: usize, to: usize, y: &mut [u32]) {
        let i = global_id().x;
        if y.len() <= i {
            return;
        }
        if i >= from && i < to {
            y[i] += 1;
        } else {
            y[i] += 2;
        }
        if i == from {
            y[i] += 4;
        }
        if i != to && 2 * i + 1 > from {
            y[i] += 8;
        }
        if (y.len() - i <= from) | (i + 3 > to) {
            y[i] += 16;
        }
    }

    #[kernel(group = 64)]
    pub fn wrapped(x: &[u32], shift: usize, y: &mut [u32]) {
        let (i, n) = (global_id().x, x.len());
        if i < y.len() {
            let around = x[(i + shift) % n] + 3 * x[(i + n - 1) % n];
            y[i] = around + 5 * x[((i + shift) & 127) % n] + 7 * x[(i & shift) % n];
        }
    }

    #[kernel(group = 128)]
    pub fn clamped(x: &[u32], reach: usize, y: &mut [u32]) {
        let (i, last) = (global_id().x, x.len() - 1);
        if i < y.len() {
            let signed = (i as i32 - reach as i32).clamp(0, last as i32);
            let sum = x[(i + reach).min(last)] + 3 * x[i.saturating_sub(reach)];
            y[i] = sum + 5 * x[signed as usize] + 7 * x[i.max(reach).min(last)];
        }
    }

    #[kernel(group = 32)]
    pub fn reversed(x: &[u32], y: &mut [u32], z: &mut [u32]) {
        let (i, n) = (global_id().x, x.len());
        if i < n {
            y[i] = x[n - 1 - i];
            z[n - 1 - i] += x[i] + x[i.abs_diff(n / 2)];
        }
    }

    #[kernel(group = 64)]
    pub fn strided(x: &[u32], stride: usize, y: &mut [u32]) {
        let i = global_id().x;
        if 2 * i + 1 < y.len() {
            y[2 * i] = x[3 * i] + 3 * x[i * stride] + 5 * x[(i << 1) + 1] + 7 * x[i + i - i];
            y[2 * i + 1] = x[i / 2] + 3 * x[i >> 6] + 5 * x[i ^ 1] + 7 * x[i | 64] + x[i & !3];
        }
    }

    #[kernel(group = 256)]
    pub fn rows(x: &[u32], width: usize, y: &mut [u32]) {
        let i = global_id().x;
        if i < y.len() {
            let (row, column) = (i / width, i % width);
            let pitched = x[row * (width + 3) + column] + 3 * x[row] + 5 * x[column];
            y[i] = pitched + 7 * x[i / 100 * 101 + i % 100] + 11 * x[i / 64 + i % 64] + x[i % 7];
        }
    }

    #[kernel(group = 64)]
    pub fn offset(x: &[u32], offset: i32, y: &mut [u32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let (j, n) = (i as i32 + offset, x.len() as i32);
        y[i] = x[j.rem_euclid(n) as usize] + 3 * x[((j % n + n) % n) as usize];
        if j >= 0 && j < n {
            y[i] += 5 * x[j as usize];
        }
        let before = i.wrapping_sub(9);
        if before < x.len() {
            y[i] += 7 * x[before];
        }
    }

    #[kernel(group = 64)]
    pub fn selected(x: &[u32], split: usize, y: &mut [u32]) {
        let (i, n) = (global_id().x, x.len());
        if i < n {
            let left = if i == 0 { n - 1 } else { i - 1 };
            let right = if i + 1 == n { 0 } else { i + 1 };
            let mirrored = if i + split < n { i + split } else { 2 * n - 1 - i - split };
            let by_data = if x[i] & 63 == 0 { split / 2 } else { i };
            y[i] = x[left] + 3 * x[right] + 5 * x[mirrored] + 7 * x[by_data];
        }
    }

    #[kernel(group = 64)]
    pub fn narrow_index(x: &[u32], start: u32, y: &mut [u32]) {
        let i = global_id().x;
        let byte = (i as u8).wrapping_add(start as u8);
        let signed = (i as u32 + start) as i8 as i32 + 128;
        let short = (i as u32 + start) as u16;
        y[i] = x[byte as usize] + 3 * x[signed as usize] + u32::from(short);
    }

    #[kernel(group = 64)]
    pub fn near_overflow(start: u32, limit: u32, y: &mut [u32]) {
        let (i, n) = (global_id().x, y.len() / 5);
        let unsigned = start.wrapping_add(i as u32);
        let signed = unsigned as i32;
        if unsigned < limit {
            y[i] += 1;
        }
        if signed >= limit as i32 {
            y[i] += 2;
        }
        if (i as u32).wrapping_mul(0x0800_0000) > limit {
            y[i] += 4;
        }
        y[n + i] = unsigned / 1000 + 3 * (unsigned % 1000) + 5 * (unsigned >> 8);
        y[2 * n + i] = (signed / 1000 + 3 * (signed % 1000) + 5 * (signed >> 8)) as u32;
        y[3 * n + i] = unsigned.min(limit) + 3 * unsigned.max(limit) + 5 * (unsigned & 0xfff);
        y[4 * n + i] = (signed.min(limit as i32) + 3 * signed.max(limit as i32)) as u32;
    }

    #[kernel(group = 3)]
    pub fn permute(x: &[u32], order: &[u32], gathered: &mut [u32], scattered: &mut [u32]) {
        let i = global_id().x;
        if i < order.len() {
            gathered[i] = x[order[i] as usize];
            scattered[order[i] as usize] += x[i];
        }
    }

    #[kernel(group = 64)]
    pub fn updates(x: &[u32], shift: usize, y: &mut [u32], counts: &mut [Atomic<u32>]) {
        let (i, n) = (global_id().x, x.len());
        y[i] += 1;
        counts[0].fetch_add(1);
        let wrapped = x[(i + shift) % n];
        y[i] = y[i] * 3 + wrapped;
        counts[1].fetch_add(wrapped);
        if i >= n {
            return;
        }
        y[i] *= 5;
        counts[2 + i % 3].fetch_add(1);
        for k in 0..3 {
            y[i] = y[i] * 7 + x[(i + k * shift).min(n - 1)];
            counts[5].fetch_add(1);
        }
    }

    #[kernel(group = 16)]
    pub fn own_stores(picks: &[u32], y: &mut [u32]) {
        let (i, n) = (global_id().x, picks.len());
        if i < n {
            let picked = picks[i] as usize * n + i;
            let first = y[i];
            y[picked] = first + 1;
            let second = y[i];
            y[n + i] = 7;
            y[picked] += 10;
            y[2 * n + i] = first + 3 * second + 5 * y[n + i];
        }
    }

    #[kernel(group = 64)]
    pub fn grid_stride(x: &[u32], units: usize, y: &mut [u32]) {
        let mut i = global_id().x;
        while i < y.len() {
            y[i] += x[i];
            i += units;
        }
        for j in (global_id().x..y.len()).step_by(units) {
            y[j] *= 3;
        }
    }

    #[kernel(group = 64)]
    pub fn narrow_stores(keep: &[u8], bytes: &mut [u8], shorts: &mut [i16], pixels: &mut [u8]) {
        let i = global_id().x;
        if i >= keep.len() {
            return;
        }
        bytes[i] += 1;
        if keep[i] & 1 == 0 {
            bytes[i] = keep[i];
            shorts[i] -= keep[i] as i16;
        }
        pixels[3 * i] = i as u8;
        pixels[3 * i + 2] ^= keep[keep.len() - 1 - i];
    }
}

/// Runs `check` on inputs of several lengths, with amounts from zero to the whole length.
fn with_amounts(check: impl Fn(&[u32], usize) -> Outcome) -> Outcome {
    for n in SOME_LENGTHS {
        for amount in [0, 1, 5, 63, 64, n / 2, n - 1, n] {
            check(&noise(n, 1), amount.min(n))?;
        }
    }
    Ok(())
}

fn every_length(t: &Target) -> Outcome {
    lengths().try_for_each(|n| twin::accumulate(t, n, &noise(n, 1), &noise(n, 2)))?;
    // The grid may be far larger than the data, or smaller.
    twin::accumulate(t, 1000, &noise(10, 1), &noise(10, 2))?;
    twin::accumulate(t, 65, &noise(size(300, 150), 1), &noise(size(300, 150), 2))
}

/// These slices are too small to bypass the cache. The tests of the kernel library have large ones.
fn streaming_changes_no_result(t: &Target) -> Outcome {
    lengths().try_for_each(|n| twin::streamed(t, n, &noise(n, 1), &noise(n, 2)))
}

fn guards_of_every_form(t: &Target) -> Outcome {
    let edges = [0, 1, 31, 32, 64, 99, 100, 101, 229, 400];
    for (from, to) in edges.into_iter().flat_map(|from| edges.map(|to| (from, to))) {
        twin::guards(t, 230, from, to, &noise(230, 1))?;
    }
    Ok(())
}

fn wrapped(t: &Target) -> Outcome {
    with_amounts(|x, shift| twin::wrapped(t, 300, x, shift, &blank(300)))
}

fn clamped(t: &Target) -> Outcome {
    with_amounts(|x, reach| twin::clamped(t, x.len(), x, reach, &blank(x.len())))
}

fn reversed(t: &Target) -> Outcome {
    lengths().try_for_each(|n| twin::reversed(t, n, &noise(n, 1), &blank(n), &noise(n, 2)))
}

fn strided(t: &Target) -> Outcome {
    for n in SOME_LENGTHS {
        for stride in [0, 1, 2, size(7, 3)] {
            twin::strided(t, n, &noise(size(7, 3) * n + 128, 1), stride, &blank(2 * n))?;
        }
    }
    Ok(())
}

fn rows_and_columns(t: &Target) -> Outcome {
    let n = size(997, 131);
    let x = noise(4 * n + 12, 1);
    let widths = [1, 2, 7, 8, 31, 63, 64, 65, 97, 128, 331, 2000];
    widths.into_iter().try_for_each(|width| twin::rows(t, n, &x, width, &blank(n)))
}

fn negative_offsets(t: &Target) -> Outcome {
    with_amounts(|x, amount| {
        twin::offset(t, 200, x, -(amount as i32), &blank(200))?;
        twin::offset(t, 200, x, amount as i32 - 150, &blank(200))
    })
}

fn selected(t: &Target) -> Outcome {
    with_amounts(|x, split| twin::selected(t, x.len(), x, split, &blank(x.len())))
}

fn narrow_indices_wrap(t: &Target) -> Outcome {
    let starts = [0, 1, 100, 127, 250, 65_500, u32::MAX - 70];
    let x = noise(256, 1);
    starts.into_iter().try_for_each(|start| twin::narrow_index(t, 320, &x, start, &blank(320)))
}

fn ids_near_overflow(t: &Target) -> Outcome {
    let n = size(128, 64);
    let edges = [0, 5, 970, 0x7fff_ffd0, 0x8000_0000, 0x8000_0005, 0xffff_fc00, 0xffff_ffdb, !0];
    for (start, limit) in edges.into_iter().flat_map(|start| edges.map(|limit| (start, limit))) {
        twin::near_overflow(t, n, start, limit, &blank(5 * n))?;
    }
    Ok(())
}

fn gather_and_scatter(t: &Target) -> Outcome {
    for n in SOME_LENGTHS {
        let (mut order, keys) = (table(n, |i| i as u32), noise::<u32>(n, 3));
        order.sort_unstable_by_key(|&i| keys[i as usize]);
        twin::permute(t, n, &noise(n, 1), &order, &blank(n), &noise(n, 2))?;
    }
    Ok(())
}

fn updates_apply_once(t: &Target) -> Outcome {
    with_amounts(|x, shift| {
        let y = noise(x.len().next_multiple_of(64), 2);
        twin::updates(t, x.len(), x, shift, &y, &[0; 6])
    })
}

fn own_stores_are_seen(t: &Target) -> Outcome {
    let check = |n| twin::own_stores(t, n, &below(2, n, 1), &noise(3 * n, 2));
    SOME_LENGTHS.into_iter().try_for_each(check)
}

fn grid_stride_loop(t: &Target) -> Outcome {
    lengths().try_for_each(|n| twin::grid_stride(t, 128, &noise(n, 1), 128, &noise(n, 2)))
}

fn narrow_stores_keep_their_neighbours(t: &Target) -> Outcome {
    lengths().chain([size(20_001, 203)]).try_for_each(|n| {
        twin::narrow_stores(t, n, &noise(n, 1), &noise(n, 2), &noise(n, 3), &noise(3 * n, 4))
    })
}
