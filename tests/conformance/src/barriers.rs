//! Group memory, barriers, and what must survive them.

use crate::harness::room::{IS_SMALL, size};
use crate::harness::values::{below, blank, noise, table, untouched, whole};
use crate::harness::{Outcome, Target};
use alloc::vec::Vec;
use kernlet_imported::filters;

cases![
    reverse_through_group_memory,
    tree_sum,
    transpose,
    tiled_matrix_product,
    group_memory_starts_zeroed,
    values_cross_barriers,
    barriers_in_nested_loops,
    barriers_in_helpers,
    barriers_under_group_conditions,
    returns_after_a_barrier,
    returns_in_both_branches,
    buffers_are_shared_at_a_barrier,
    narrow_group_memory,
    bitonic_sort,
    elements_of_four,
];

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    /// A GPU keeps `whole` as vectors. It must not do so for `parts`, which units share by the word.
    #[kernel(group = 16)]
    pub fn fours(x: &[u32], y: &mut [[u32; 4]]) {
        let mut whole = shared::<[[u32; 4]; 17]>();
        let mut parts = shared::<[[u32; 4]; 4]>();
        let i = local_index();
        whole[i] = [x[i], 1, x[i] + 2, i as u32];
        parts[i / 4][i % 4] = x[i];
        barrier();
        let (next, four) = (whole[i + 1], parts[i % 4]);
        y[i] = [next[0] + four[3], next[3] + four[0], whole[15 - i][i % 4], next[1]];
    }

    #[kernel(group = 4)]
    pub fn reverse(y: &mut [u32]) {
        let mut cells = shared::<[u32; 4]>();
        let (i, l) = (global_id().x, local_id().x);
        cells[l] = y[i];
        barrier();
        y[i] = cells[3 - l];
    }

    #[kernel(group = 256)]
    pub fn tree(x: &[u32], sums: &mut [u32]) {
        let mut cells = shared::<[u32; 256]>();
        let (i, l) = (global_id().x, local_id().x);
        cells[l] = if i < x.len() { x[i] } else { 0 };
        let mut half = 128;
        while half > 0 {
            barrier();
            if l < half {
                cells[l] += cells[l + half];
            }
            half /= 2;
        }
        if l == 0 {
            sums[group_id().x] = cells[0];
        }
    }

    #[kernel(group = [16, 16])]
    pub fn product(a: &[f32], b: &[f32], m: usize, k: usize, n: usize, c: &mut [f32]) {
        let mut left = shared::<[[f32; 16]; 16]>();
        let mut right = shared::<[[f32; 16]; 16]>();
        let (l, row, column) = (local_id(), global_id().y, global_id().x);
        let mut sum = 0.0;
        for start in (0..k).step_by(16) {
            let (across, down) = (start + l.x, start + l.y);
            left[l.y][l.x] = if row < m && across < k { a[row * k + across] } else { 0.0 };
            right[l.y][l.x] = if down < k && column < n { b[down * n + column] } else { 0.0 };
            barrier();
            for j in 0..16 {
                sum += left[l.y][j] * right[j][l.x];
            }
            barrier();
        }
        if row < m && column < n {
            c[row * n + column] = sum;
        }
    }

    #[kernel(group = 3)]
    pub fn leftovers(y: &mut [u32]) {
        let mut cells = shared::<[u32; 99]>();
        let count = shared::<Atomic<u32>>();
        let l = local_id().x;
        let mut seen = count.load();
        for k in 0..99 {
            seen |= cells[k];
        }
        barrier();
        for k in (l..99).step_by(3) {
            cells[k] = !0;
        }
        count.fetch_add(1);
        barrier();
        y[global_id().x] = seen + count.load() + (cells[98 - l] >> 28);
    }

    #[kernel(group = [10, 3])]
    pub fn cross(x: &[u32], p: u32, y: &mut [u32]) {
        let mut cells = shared::<[u32; 30]>();
        let l = local_index();
        let i = group_id().x * 30 + l;
        let v = x[i];
        let (odd, byte, real, uniform) = (v & 1 == 1, v as i8, (v >> 20) as f32, p * 7 + x[0]);
        let mut own = [0u32; 5];
        own[v as usize % 5] = v;
        let (mut steps, mut only_some) = (0, p);
        while steps < v % 6 {
            steps += 1;
            only_some = 1;
        }
        let old = y[i];
        y[i] = 0;
        cells[l] = v;
        let mine = cells[l];
        barrier();
        let other = cells[29 - l];
        own[other as usize % 5] += 1;
        barrier();
        cells[l] = 0;
        barrier();
        let kept = byte as u32 + real as u32 + uniform + steps + only_some + old + mine + other;
        y[i] = if odd { kept } else { !kept } + own[0] + 3 * own[4] + local_id().y as u32;
    }

    #[kernel(group = 100)]
    pub fn nested(rounds: u32, y: &mut [u32]) {
        let mut cells = shared::<[u32; 100]>();
        let (i, l) = (global_id().x, local_id().x);
        let (mut value, mut passes) = (y[i], 0);
        'rounds: for round in 0..rounds {
            if round == 2 {
                continue;
            }
            for step in 0..=round {
                cells[l] = value;
                passes += 1;
                barrier();
                if value & 1 == 0 {
                    value = value / 2 + cells[(l + passes) % 100];
                }
                barrier();
                if passes == 9 + group_id().x {
                    break 'rounds;
                }
                value += round * step;
            }
        }
        y[i] = value + passes as u32;
    }

    fn from_unit(value: u32, unit: usize) -> u32 {
        let mut cells = shared::<[u32; 96]>();
        cells[local_id().x] = value;
        barrier();
        let other = cells[unit % 96];
        barrier();
        other
    }

    fn add_neighbours(value: &mut u32, reach: usize) {
        for distance in 1..=reach {
            *value += from_unit(*value, local_id().x + distance);
        }
    }

    #[kernel(group = 96)]
    pub fn helped(y: &mut [u32]) {
        let i = global_id().x;
        let mut value = y[i] + from_unit(y[i], 0) * from_unit(3 * y[i], 95 - local_id().x);
        add_neighbours(&mut value, 2);
        y[i] = value;
    }

    #[kernel(group = 96)]
    pub fn conditional(modes: &[u32], y: &mut [u32]) {
        let (i, l, mode) = (global_id().x, local_id().x, modes[group_id().x]);
        if mode == 0 {
            return;
        }
        let mut value = y[i];
        if mode == 1 {
            value += from_unit(value, l + 1);
        } else if group_id().x & 1 == 0 {
            for _ in 0..mode {
                value = from_unit(value, l + 1);
            }
        } else {
            value = 5;
        }
        y[i] = from_unit(value, 95 - l);
    }

    #[kernel(group = 128)]
    pub fn leave(x: &[u32], y: &mut [u32]) {
        let mut cells = shared::<[u32; 130]>();
        let (i, l) = (global_id().x, local_id().x);
        for k in (l..130).step_by(128) {
            cells[k] = x[(i - l + k).min(x.len() - 1)];
        }
        barrier();
        if i >= y.len() || cells[l] % 5 == 0 {
            return;
        }
        y[i] = cells[l] + cells[l + 1] + cells[l + 2];
    }

    #[kernel(group = 24)]
    pub fn leave_either(x: &[u32], y: &mut [u32]) {
        let mut cells = shared::<[u32; 24]>();
        let (i, l) = (global_id().x, local_id().x);
        if group_id().x & 1 == 0 {
            cells[l] = x[i];
            barrier();
            if l < 5 {
                return;
            }
        } else {
            cells[23 - l] = x[i];
            barrier();
            if l > 17 {
                return;
            }
        }
        y[i] = cells[(l + 1) % 24];
    }

    #[kernel(group = [8, 8, 2])]
    pub fn through_buffer(y: &mut [u32]) {
        let (start, l) = (group_id().x * 128, local_index());
        y[start + l] += 1;
        barrier();
        let other = y[start + 127 - l] + y[start];
        barrier();
        y[start + l] = other;
    }

    #[kernel(group = 70)]
    pub fn narrow(x: &[u32], y: &mut [u32]) {
        let mut bytes = shared::<[u8; 70]>();
        let mut shorts = shared::<[i16; 70]>();
        let mut flags = shared::<[bool; 70]>();
        let (i, l) = (global_id().x, local_id().x);
        bytes[l] = x[i] as u8;
        shorts[69 - l] = x[i] as i16;
        if x[i] & 1 == 1 {
            flags[l] = true;
        }
        barrier();
        y[i] = bytes[(l + 1) % 70] as u32 + shorts[l] as u32 + flags[l ^ 1] as u32;
    }

    #[kernel(group = 128)]
    pub fn sort(y: &mut [u32]) {
        let mut keys = shared::<[u32; 128]>();
        let l = local_id().x;
        keys[l] = y[global_id().x];
        barrier();
        for stage in 1..8 {
            for step in (0..stage).rev() {
                let (partner, rising) = (l ^ (1 << step), l & (1 << stage) == 0);
                if partner > l && (keys[l] > keys[partner]) == rising {
                    (keys[l], keys[partner]) = (keys[partner], keys[l]);
                }
                barrier();
            }
        }
        y[global_id().x] = keys[l];
    }
}

/// Applies `f`, which also gets the group's number, to each group's share of `x`.
fn per_group(x: &[u32], size: usize, f: impl Fn(usize, &[u32]) -> Vec<u32>) -> Vec<u32> {
    let mut all = Vec::with_capacity(x.len());
    all.extend(x.chunks(size).enumerate().flat_map(|(group, x)| f(group, x)));
    all
}

fn reverse_through_group_memory(t: &Target) -> Outcome {
    let mut y = t.upload(&[1, 2, 3, 4, 5, 6, 7, 8]);
    t.run(kernels::reverse(&mut y), 8)?;
    y.holds(&[4, 3, 2, 1, 8, 7, 6, 5])
}

fn tree_sum(t: &Target) -> Outcome {
    let mut sum = t.blank(1);
    t.run(kernels::tree(&t.upload(&table(256, |i| i as u32)), &mut sum), 256)?;
    sum.holds(&[32640])?;

    let (x, mut sums) = (noise(size(50_001, 513), 1), t.blank(size(196, 3)));
    t.run(kernels::tree(&t.upload(&x), &mut sums), x.len())?;
    sums.holds(&per_group(&x, 256, |_, x| [x.iter().sum()].into()))
}

fn transpose(t: &Target) -> Outcome {
    let n = size(48, 16);
    let (x, mut y) = (table(n * n, |i| i as f32), t.blank(n * n));
    t.run(filters::transpose(&t.upload(&x), n, &mut y), [n, n])?;
    y.holds(&table(n * n, |i| x[i % n * n + i / n]))
}

fn tiled_matrix_product(t: &Target) -> Outcome {
    let small = [(1, 1, 1), (3, 0, 2), (17, 3, 5), (2, 33, 3), (3, 7, 18)];
    let large = [(16, 16, 16), (17, 33, 5), (20, 7, 50), (32, 48, 32)];
    for (m, k, n) in small.into_iter().chain(large.into_iter().filter(|_| !IS_SMALL)) {
        let (a, b, mut c) = (whole(m * k, 1), whole(k * n, 2), t.blank(m * n));
        t.run(kernels::product(&t.upload(&a), &t.upload(&b), m, k, n, &mut c), [n, m])?;
        c.holds(&table(m * n, |i| (0..k).map(|j| a[i / n * k + j] * b[j * n + i % n]).sum()))?;
    }
    Ok(())
}

fn group_memory_starts_zeroed(t: &Target) -> Outcome {
    let n = size(900, 300);
    for _launch in 0..2 {
        let mut y = t.blank(n);
        t.run(kernels::leftovers(&mut y), n)?;
        y.holds_each(n, |_| 3 + 15)?;
    }
    Ok(())
}

fn values_cross_barriers(t: &Target) -> Outcome {
    let (x, old) = (noise::<u32>(120, 1), noise::<u32>(120, 2));
    let mut y = t.upload(&old);
    t.run(kernels::cross(&t.upload(&x), 9, &mut y), [40, 3])?;
    y.holds(&table(120, |i| {
        let (l, v) = (i % 30, x[i]);
        let other = x[i - l + 29 - l];
        let mut own = [0; 5];
        own[v as usize % 5] = v;
        own[other as usize % 5] += 1;
        let looped = v % 6 + if v % 6 == 0 { 9 } else { 1 };
        let kept = v as i8 as u32 + (v >> 20) + 63 + x[0] + looped + old[i] + v + other;
        own[0] + 3 * own[4] + l as u32 / 10 + if v & 1 == 1 { kept } else { !kept }
    }))
}

fn barriers_in_nested_loops(t: &Target) -> Outcome {
    for rounds in [0, 1, 3, 4, 9] {
        let x = noise(300, 1);
        let mut y = t.upload(&x);
        t.run(kernels::nested(rounds, &mut y), 300)?;
        y.holds(&per_group(&x, 100, |group, x| {
            let (mut values, mut passes) = (x.to_vec(), 0);
            let steps = (0..rounds).filter(|&r| r != 2).flat_map(|r| (0..=r).map(move |s| r * s));
            for increase in steps.take(9 + group) {
                passes += 1;
                let increase = if passes == 9 + group { 0 } else { increase };
                values = table(100, |l| match values[l] {
                    even if even & 1 == 0 => even / 2 + values[(l + passes) % 100] + increase,
                    odd => odd + increase,
                });
            }
            table(100, |l| values[l] + passes as u32)
        }))?;
    }
    Ok(())
}

fn barriers_in_helpers(t: &Target) -> Outcome {
    let x = noise(192, 1);
    let mut y = t.upload(&x);
    t.run(kernels::helped(&mut y), 192)?;
    y.holds(&per_group(&x, 96, |_, x| {
        let first = table(96, |l| x[l] + x[0] * 3 * x[95 - l]);
        let second = table(96, |l| first[l] + first[(l + 1) % 96]);
        table(96, |l| second[l] + second[(l + 2) % 96])
    }))
}

fn barriers_under_group_conditions(t: &Target) -> Outcome {
    let (modes, x) = ([1, 0, 3, 3, 0, 1, 2], noise(size(7, 4) * 96, 1));
    let mut y = t.upload(&x);
    t.run(kernels::conditional(&t.upload(&modes), &mut y), x.len())?;
    y.holds_each(x.len(), |i| {
        let (group, l, x) = (i / 96, i % 96, &x[i / 96 * 96..]);
        match modes[group] {
            0 => x[l],
            1 => x[95 - l] + x[(96 - l) % 96],
            mode if group & 1 == 0 => x[(95 - l + mode as usize) % 96],
            _ => 5,
        }
    })
}

fn returns_after_a_barrier(t: &Target) -> Outcome {
    for n in [1, 127, 128, 129, 300] {
        let (x, mut y) = (below(1000, n, 1), t.blank(n));
        t.run(kernels::leave(&t.upload(&x), &mut y), n)?;
        let sum = |i: usize| (i..i + 3).map(|j| x[j.min(n - 1)]).sum();
        y.holds(&table(n, |i| if x[i].is_multiple_of(5) { untouched() } else { sum(i) }))?;
    }
    Ok(())
}

fn returns_in_both_branches(t: &Target) -> Outcome {
    let (x, mut y) = (noise(72, 1), t.blank(72));
    t.run(kernels::leave_either(&t.upload(&x), &mut y), 72)?;
    y.holds(&per_group(&x, 24, |group, x| {
        table(24, |l| match group & 1 {
            0 if l >= 5 => x[(l + 1) % 24],
            1 if l <= 17 => x[23 - (l + 1)],
            _ => untouched(),
        })
    }))
}

fn buffers_are_shared_at_a_barrier(t: &Target) -> Outcome {
    let x = noise(size(384, 256), 1);
    let mut y = t.upload(&x);
    t.run(kernels::through_buffer(&mut y), [x.len() / 16, 8, 2])?;
    y.holds(&per_group(&x, 128, |_, x| table(128, |l| x[127 - l] + x[0] + 2)))
}

fn narrow_group_memory(t: &Target) -> Outcome {
    let (x, mut y) = (noise(210, 1), t.upload(&blank(210)));
    t.run(kernels::narrow(&t.upload(&x), &mut y), 210)?;
    y.holds(&per_group(&x, 70, |_, x| {
        table(70, |l| (x[(l + 1) % 70] & 255) + x[69 - l] as i16 as u32 + (x[l ^ 1] & 1))
    }))
}

fn bitonic_sort(t: &Target) -> Outcome {
    let mut x = noise(384, 1);
    let mut y = t.upload(&x);
    t.run(kernels::sort(&mut y), 384)?;
    x.chunks_mut(128).for_each(<[u32]>::sort_unstable);
    y.holds(&x)
}

fn elements_of_four(t: &Target) -> Outcome {
    let (x, mut y) = (below(1000, 16, 40), t.blank(16));
    t.run(kernels::fours(&t.upload(&x), &mut y), 16)?;
    let whole = |i: usize| x.get(i).map_or([0; 4], |&x| [x, 1, x + 2, i as u32]);
    y.holds_each(16, |i| {
        let (next, four) = (whole(i + 1), &x[i % 4 * 4..]);
        [next[0] + four[3], next[3] + four[0], whole(15 - i)[i % 4], next[1]]
    })
}
