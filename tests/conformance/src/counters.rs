//! Structs that have atomic fields beside plain ones, in buffers and in group memory.

use crate::harness::room::size;
use crate::harness::values::{below, table};
use crate::harness::{Outcome, Target};
use kernels::{Counters, Widths};
use kernlet::lang::{Atomic, f16};

cases![in_buffers_and_group_memory, read_and_accumulated, beside_other_widths];

/// Enough units to keep several threads busy, where there are threads.
const MANY: usize = if cfg!(target_os = "none") { size(2_001, 301) } else { 100_001 };

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[repr(C)]
    pub struct Counters {
        pub hits: Atomic<u32>,
        pub total: f32,
        pub bins: [Atomic<u32>; 4],
        pub last: u32,
    }

    impl Counters {
        fn count(&self, bin: usize, times: u32) {
            self.hits.fetch_add(times);
            self.bins[bin].fetch_add(times);
        }
    }

    /// The first group writes the plain fields, while the others update their neighbours.
    #[kernel(group = 64)]
    pub fn tally(x: &[u32], out: &mut [Counters]) {
        let mut own = shared::<Counters>();
        let (i, l) = (global_id().x, local_id().x);
        if i < x.len() {
            own.count(x[i] as usize, 1);
        }
        if l == 63 {
            (own.total, own.last) = (0.5, 9);
        }
        barrier();
        if l < 4 {
            out[l % 2].count(l, own.bins[l].load());
        }
        if i < 2 {
            out[i].total += own.total * own.hits.load() as f32;
            out[i].last = own.last;
        }
    }

    /// Only adds to `to`, so that each thread may work on a copy of it.
    #[kernel(group = 64)]
    pub fn merge(from: &[Counters], to: &mut [Counters]) {
        let counters = &from[global_id().x % 2];
        to[1].count(counters.last as usize, counters.hits.load());
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[repr(C)]
    pub struct Widths {
        pub wide: u64,
        pub least: Atomic<i32>,
        pub sum: Atomic<f32>,
        pub balance: Atomic<i32>,
        pub half: f16,
        pub bytes: [i8; 2],
    }

    /// Four units share an element. All update its atomics, and each has a plain field to itself.
    #[kernel(group = 64)]
    pub fn widths(y: &mut [Widths]) {
        let i = global_id().x;
        let count = y.len();
        if i < 4 * count {
            let (it, turn) = (&mut y[i % count], i / count);
            it.least.fetch_min(1 - turn as i32);
            it.sum.fetch_add(0.25);
            it.balance.fetch_sub(3);
            match turn {
                0 => it.wide += 1 << 31,
                1 => it.half += f16::ONE,
                _ => it.bytes[turn - 2] -= turn as i8,
            }
        }
    }
}

fn counters(hits: u32, total: f32, bins: [u32; 4], last: u32) -> Counters {
    Counters { hits: Atomic::new(hits), total, bins: bins.map(Atomic::new), last }
}

fn in_buffers_and_group_memory(t: &Target) -> Outcome {
    let (x, mut out) = (below(4, MANY, 1), t.upload(&[counters(5, 1.0, [0; 4], 0); 2]));
    t.run(kernels::tally(&t.upload(&x), &mut out), MANY)?;
    let [a, b, c, d] = [0, 1, 2, 3].map(|bin| x.iter().filter(|it| **it == bin).count() as u32);
    out.holds(&[
        counters(5 + a + c, 33.0, [a, 0, c, 0], 9),
        counters(5 + b + d, 33.0, [0, b, 0, d], 9),
    ])
}

fn read_and_accumulated(t: &Target) -> Outcome {
    let from = [counters(2, -0.5, [1; 4], 3), counters(3, f32::MAX, [1; 4], 0)];
    let (mut to, pairs) = (t.upload(&from), MANY.div_ceil(64) as u32 * 32);
    t.run(kernels::merge(&t.upload(&from), &mut to), MANY)?;
    to.holds(&[from[0], counters(3 + 5 * pairs, f32::MAX, [1 + 3 * pairs, 1, 1, 1 + 2 * pairs], 0)])
}

fn beside_other_widths(t: &Target) -> Outcome {
    let count = size(301, 21);
    let start = |i: usize| Widths { wide: (i as u64) << 31, bytes: [1, 100], ..Widths::default() };
    let mut y = t.upload(&table(count, start));
    t.run(kernels::widths(&mut y), 4 * count)?;
    y.holds_each(count, |i| Widths {
        wide: (i as u64 + 1) << 31,
        least: Atomic::new(-2),
        sum: Atomic::new(1.0),
        balance: Atomic::new(-12),
        half: f16::ONE,
        bytes: [-1, 97],
    })
}
