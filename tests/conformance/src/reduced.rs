//! The smallest form of each random kernel that has found a bug.

use crate::harness::values::{below, noise};
use crate::harness::{Outcome, Target};

cases![code_after_a_loop_that_never_ends_by_itself, counter_that_wraps, largest_constant_index];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    fn first_pass(x: &[u32], last: u32, other: u32) -> u32 {
        for k in (0..=last).rev() {
            if k % 4 < 4 {
                return x[k as usize];
            }
        }
        x[other as usize % x.len()]
    }

    #[kernel(group = 8)]
    pub fn unreached(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        y[i] = first_pass(x, x[i] % 5, y[i]);
    }

    #[kernel(group = 8)]
    pub fn wrapping(y: &mut [u32]) {
        let i = global_id().x;
        let (mut limit, mut k) = (y[i], u32::MAX - 3);
        while limit < k {
            k += 3;
            limit = 10;
            if k <= 11 {
                limit = 55;
                break;
            }
        }
        y[i] = limit;
    }

    #[kernel(group = 8)]
    pub fn largest(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        y[i] = if x[i] < 100 { x[i] } else { x[u32::MAX as usize] };
    }
}

/// What only that code needs is pruned, so the code must go too.
fn code_after_a_loop_that_never_ends_by_itself(t: &Target) -> Outcome {
    twin::unreached(t, 8, &noise(8, 1), &noise(8, 2))
}

/// Mesa takes the wrong exit, if it sees where the counter starts.
fn counter_that_wraps(t: &Target) -> Outcome {
    twin::wrapping(t, 8, &below(100, 8, 1))
}

/// naga refuses this index as a constant, even where no unit gets past its check.
fn largest_constant_index(t: &Target) -> Outcome {
    twin::largest(t, 8, &below(100, 8, 1), &noise(8, 2))
}
