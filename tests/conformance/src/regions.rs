//! Control flow and values that cross from one stretch between barriers to the next.

use crate::harness::values::{below, table};
use crate::harness::{Outcome, Target, ensure};

cases![
    guard_on_the_local_id,
    uniform_break_beside_a_divergent_continue,
    uniform_return_from_a_loop_after_a_barrier,
    float_index_is_computed_once,
    fault_skips_no_later_check,
    loop_on_a_value_that_was_never_stored,
];

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn guarded(sizes: &[u32], y: &mut [u32]) {
        let l = local_id().x;
        if l < y.len() {
            y[l] = 1;
        }
        barrier();
        let size = sizes[0] as usize;
        barrier();
        if l < size {
            y[l] += 2;
        }
    }

    #[kernel(group = 40)]
    pub fn rounds(x: &[u32], stop: u32, y: &mut [u32]) {
        let l = local_id().x;
        for round in 0..x.len() as u32 {
            barrier();
            if round > 0 {
                if round == stop {
                    break;
                }
                if x[l] == 0 {
                    continue;
                }
                y[l] += 1;
            }
            y[l] += 100;
        }
        for &value in x {
            if value == l as u32 {
                return;
            }
            y[l] += 10_000;
        }
    }

    #[kernel(group = 40)]
    pub fn search(x: &[u32], stop: usize, y: &mut [u32]) {
        let l = local_id().x;
        barrier();
        for k in 0..x.len() {
            if k == stop {
                return;
            }
            if x[k] > l as u32 {
                if y[l] == 0 {
                    continue;
                }
                y[l] += 1;
            }
            y[l] += 100;
        }
        y[l] += 10_000;
    }

    #[kernel(group = 64)]
    pub fn binned(scale: f32, offset: f32, bins: &mut [Atomic<u32>], y: &mut [u32]) {
        let bin = (local_id().x as f32 * scale + offset) as usize % 1024;
        bins[bin].fetch_add(1);
        barrier();
        y[global_id().x] = bins[bin].load();
    }

    #[kernel(group = 32)]
    pub fn chosen_late(x: &[u32], rounds: u32, y: &mut [u32]) {
        let i = global_id().x;
        let value = x[i];
        let mut round = 0;
        let out = loop {
            barrier();
            round += 1;
            if round >= rounds {
                break &mut y[i];
            }
        };
        *out = value;
    }

    #[kernel(group = 32)]
    pub fn halvings(x: &[u32], y: &mut [u32]) {
        let mut start = shared::<u32>();
        if local_id().x == 0 {
            start = x[0];
        }
        barrier();
        let (mut n, mut steps) = (start, 0);
        while n != 1 {
            n /= 2;
            steps += 1;
        }
        y[global_id().x] = steps;
    }
}

fn guard_on_the_local_id(t: &Target) -> Outcome {
    for (len, size) in [(0, 0), (5, 3), (41, 41), (70, 60)] {
        let mut y = t.upload(&table(len, |_| 0));
        t.run(kernels::guarded(&t.upload(&[size as u32]), &mut y), 64)?;
        y.holds(&table(len, |l| u32::from(l < 64) + 2 * u32::from(l < size)))?;
    }
    Ok(())
}

fn uniform_break_beside_a_divergent_continue(t: &Target) -> Outcome {
    let (x, mut y) = (below(3, 40, 1), t.upload(&[0; 40]));
    t.run(kernels::rounds(&t.upload(&x), 5, &mut y), 40)?;
    let before = |l: usize| x.iter().take_while(|&&value| value != l as u32).count() as u32;
    y.holds(&table(40, |l| 100 + 4 * 101 * u32::from(x[l] != 0) + 10_000 * before(l)))
}

fn uniform_return_from_a_loop_after_a_barrier(t: &Target) -> Outcome {
    let x = below(40, 9, 2);
    for stop in [0, 4, 9] {
        let mut y = t.upload(&[0; 40]);
        t.run(kernels::search(&t.upload(&x), stop, &mut y), 40)?;
        let sum = |l: usize| {
            x[..stop].iter().fold(0, |sum, &value| match value > l as u32 {
                true if sum == 0 => 0,
                above => sum + 100 + u32::from(above),
            })
        };
        y.holds(&table(40, |l| sum(l) + 10_000 * u32::from(stop == 9)))?;
    }
    Ok(())
}

/// The last unit's bin depends on whether the multiply and the add fuse. Either way, it must read
/// the bin that it added to.
fn float_index_is_computed_once(t: &Target) -> Outcome {
    let scale = 1_048_576.0 * (1.0 + 29.0 * f32::EPSILON) * 16.0;
    let (mut bins, mut y) = (t.upload(&[0; 1024]), t.blank(64));
    t.run(kernels::binned(scale, -(63.0 * scale), &mut bins, &mut y), 64)?;
    let counts = y.read()?;
    ensure(!counts.contains(&0), format_args!("a unit read an empty bin: {counts:?}"))
}

/// Half the units fault at once. The others must still be checked before they store.
fn fault_skips_no_later_check(t: &Target) -> Outcome {
    for rounds in [3, 5000] {
        let mut y = t.upload(&[0]);
        let launch = t.run(kernels::chosen_late(&t.upload(&[7; 16]), rounds, &mut y), 32);
        y.fault(launch)?;
        // Only a slice can be read after a fault, and reading it checks its neighbours.
        if matches!(t, Target::Slices(_)) {
            y.read()?;
        }
    }
    Ok(())
}

/// The unit that should give the others their number faults, and zero never halves to one.
fn loop_on_a_value_that_was_never_stored(t: &Target) -> Outcome {
    let mut y = t.blank(32);
    t.run(kernels::halvings(&t.upload(&[40]), &mut y), 32)?;
    y.holds(&[5; 32])?;
    let launch = t.run(kernels::halvings(&t.upload(&[]), &mut y), 32);
    y.fault(launch).map(drop)
}
