//! Loads that a loop moves along by one element or by even steps, and those that only look so.

use crate::harness::room::size;
use crate::harness::values::{blank, noise};
use crate::harness::{Outcome, Target};

cases![sliding, nearly_sliding, stepping];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn patch(x: &[u32], bytes: &[u8], pitch: usize, side: usize, y: &mut [u32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut hash = 0;
        for down in 0..side {
            for across in 1..side + 1 {
                let at = down * pitch + i + across - 1;
                hash = hash * 31 + x[at] + bytes[at] as u32;
            }
        }
        y[i] = hash;
    }

    #[kernel(group = 64)]
    pub fn other_steps(x: &[u32], count: usize, y: &mut [u32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let (mut hash, mut moved) = (0, 0);
        for k in 0..count {
            hash = hash * 31 + x[i + count - k] + 3 * x[i + k + k] + 5 * x[i + k + moved];
            hash += 7 * x[i + k / 2 + k] + 11 * x[i + k];
            moved = k % 3;
        }
        y[i] = hash;
    }

    #[kernel(group = 64)]
    #[allow(clippy::needless_range_loop)]
    pub fn tile(x: &[u32], start: u32, step: u32, count: u32, y: &mut [[u32; 4]]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut sums = [0; 4];
        for k in 0..count {
            // SAFETY: the case's `x` holds all of these.
            unsafe {
                let row = *x.get_unchecked((start + k * step) as usize + i);
                let other = *x.get_unchecked((k * k) as usize);
                for j in 0..4 {
                    sums[j] +=
                        (row + other) * *x.get_unchecked(((k + j as u32) * step + start) as usize);
                }
            }
        }
        y[i] = sums;
    }
}

fn sliding(t: &Target) -> Outcome {
    for (n, side) in [(64, 1), (64, 2), (200, 0), (size(200, 70), 3), (size(333, 9), 18)] {
        let len = (n + side - 1) * side;
        twin::patch(t, n, &noise(len, 1), &noise(len, 2), n + side - 1, side, &blank(n))?;
    }
    Ok(())
}

fn nearly_sliding(t: &Target) -> Outcome {
    let check = |count| twin::other_steps(t, 200, &noise(202 + 2 * count, 1), count, &blank(200));
    [0, 1, 2, 70].into_iter().try_for_each(check)
}

fn stepping(t: &Target) -> Outcome {
    for (start, step, count) in [(0, 5, 0), (7, 0, 3), (2, 5, 9), (40, 3u32.wrapping_neg(), 9)] {
        twin::tile(t, 70, &noise(130, 1), start, step, count, &blank(70))?;
    }
    Ok(())
}
