//! Atomics in buffers and in group memory. The large cases are shared out over threads.

use crate::harness::room::size;
use crate::harness::values::{below, noise, table, whole};
use crate::harness::{Outcome, Target, same};
use alloc::vec;
use kernlet_imported::filters;

cases![
    histogram,
    every_update_under_contention,
    old_values,
    float_addition,
    tickets_are_unique,
    compare_exchange_loop,
    group_histogram,
];

/// Enough units to keep several threads busy, where there are threads.
const MANY: usize = if cfg!(target_os = "none") { size(5_001, 301) } else { 300_001 };

#[kernlet_twin::twin]
#[kernlet::kernels]
mod twinned {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn contend(x: &[u32], unsigned: &mut [Atomic<u32>], signed: &mut [Atomic<i32>]) {
        let i = global_id().x;
        if i >= x.len() || x[i].is_multiple_of(5) {
            return;
        }
        let (v, slot) = (x[i], 8 * (x[i] as usize % 3));
        unsigned[slot].fetch_add(v);
        unsigned[slot + 1].fetch_sub(v);
        unsigned[2].fetch_min(v);
        unsigned[3].fetch_max(v);
        unsigned[slot + 4].fetch_and(v | v << 7 | 0xf0f0);
        unsigned[slot + 5].fetch_or(v & 0x0ff0);
        unsigned[6].fetch_xor(v);
        unsigned[7].fetch_add(3);
        signed[0].fetch_min(v as i32);
        signed[1].fetch_max(v as i32);
        signed[2].fetch_add(-1);
    }

    #[kernel(group = 100)]
    pub fn own_slot(x: &[i32], slots: &mut [Atomic<i32>], y: &mut [i32]) {
        let i = global_id().x;
        if i < x.len() {
            let v = x[i];
            let mut trace = slots[i].fetch_add(v);
            trace = trace * 3 + slots[i].fetch_xor(v >> 3);
            if v > 0 {
                trace = trace * 3 + slots[i].fetch_min(v);
                trace = trace * 3 + slots[i].swap(trace);
            } else {
                trace = trace * 3 + slots[i].fetch_max(v);
                slots[i].store(slots[i].load() + 1);
            }
            y[i] = trace * 3 + slots[i].fetch_sub(7);
        }
    }

    #[kernel(group = 64)]
    pub fn add_floats(x: &[f32], sums: &mut [Atomic<f32>]) {
        let i = global_id().x;
        if i < x.len() {
            sums[0].fetch_add(x[i]);
            sums[1 + i % 5].fetch_add(0.5);
        }
    }
}

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn compact(x: &[u32], count: &mut [Atomic<u32>], kept: &mut [u32]) {
        let i = global_id().x;
        if i < x.len() && x[i] & 1 == 1 {
            kept[count[0].fetch_add(1) as usize] = x[i];
        }
    }

    #[kernel(group = 32)]
    pub fn multiply(x: &[u32], product: &mut [Atomic<u32>]) {
        let i = global_id().x;
        let mut seen = product[i % 3].load();
        loop {
            let old = product[i % 3].compare_exchange(seen, seen * (x[i] | 1));
            if old == seen {
                break;
            }
            seen = old;
        }
    }

    #[kernel(group = 100)]
    pub fn staged(x: &[u32], bins: &mut [Atomic<u32>], sums: &mut [f32]) {
        let counts = shared::<[Atomic<u32>; 16]>();
        let sum = shared::<Atomic<f32>>();
        let (i, l) = (global_id().x, local_id().x);
        if i < x.len() {
            counts[x[i] as usize].fetch_add(1);
            sum.fetch_add(x[i] as f32);
        }
        barrier();
        if l < 16 {
            bins[l].fetch_add(counts[l].load());
        } else if l == 99 {
            sums[group_id().x] = sum.load();
        }
    }
}

/// How many of the values leave each remainder.
fn counted(values: &[u32], bins: usize) -> vec::Vec<u32> {
    let mut counts = vec![0; bins];
    values.iter().for_each(|&value| counts[value as usize % bins] += 1);
    counts
}

fn histogram(t: &Target) -> Outcome {
    for (len, count) in
        [(0, 3), (1, 1), (300, 7), (MANY, 1), (MANY, 256), (MANY, size(70_001, 263))]
    {
        let (values, mut bins) = (noise(len, 1), t.upload(&vec![5; count]));
        t.run(filters::histogram(&t.upload(&values), &mut bins), len)?;
        let counts = counted(&values, count);
        bins.holds(&table(count, |bin| 5 + counts[bin]))?;
    }
    Ok(())
}

fn every_update_under_contention(t: &Target) -> Outcome {
    let unsigned = table(24, |slot| if slot % 8 == 2 || slot % 8 == 4 { !0 } else { 0 });
    let check = |len| twin::contend(t, len, &noise(len, 1), &unsigned, &[0; 3]);
    [1, 70, MANY].into_iter().try_for_each(check)
}

fn old_values(t: &Target) -> Outcome {
    let n = size(333, 133);
    twin::own_slot(t, n, &noise(n, 1), &noise(n, 2), &vec![0; n])
}

fn float_addition(t: &Target) -> Outcome {
    let check = |len| twin::add_floats(t, len, &whole(len, 1), &[1.0; 6]);
    [1, 70, MANY / 10].into_iter().try_for_each(check)
}

fn tickets_are_unique(t: &Target) -> Outcome {
    let x = noise::<u32>(MANY, 1);
    let mut want: vec::Vec<_> = x.iter().copied().filter(|value| value & 1 == 1).collect();
    let (mut count, mut kept) = (t.upload(&[0]), t.blank(want.len()));
    t.run(kernels::compact(&t.upload(&x), &mut count, &mut kept), MANY)?;
    count.holds(&[want.len() as u32])?;
    let mut got = kept.read()?;
    got.sort_unstable();
    want.sort_unstable();
    same(&got, &want)
}

fn compare_exchange_loop(t: &Target) -> Outcome {
    let (x, mut product) = (noise::<u32>(size(1920, 384), 1), t.upload(&[1; 3]));
    t.run(kernels::multiply(&t.upload(&x), &mut product), x.len())?;
    product.holds(&table(3, |slot| x[slot..].iter().step_by(3).fold(1, |all, x| all * (x | 1))))
}

fn group_histogram(t: &Target) -> Outcome {
    let (x, groups) = (below(16, MANY, 1), MANY.div_ceil(100));
    let (mut bins, mut sums) = (t.upload(&[0; 16]), t.blank(groups));
    t.run(kernels::staged(&t.upload(&x), &mut bins, &mut sums), MANY)?;
    bins.holds(&counted(&x, 16))?;
    sums.holds(&table(groups, |group| x[100 * group..].iter().take(100).sum::<u32>() as f32))
}
