//! Units that each load or store several neighbouring words.

use crate::harness::room::size;
use crate::harness::values::{blank, noise};
use crate::harness::{Outcome, Target};

cases![from_both_ends, records_anywhere];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn mirror(x: &[[u32; 3]], skipped: u32, up: &mut [[u32; 2]], down: &mut [[u32; 2]]) {
        let i = global_id().x;
        if i >= x.len() {
            return;
        }
        let (near, far) = (x[i], x[x.len() - 1 - i]);
        down[x.len() - 1 - i] = [near[0] + 3 * far[1], near[2] ^ far[0]];
        if near[1] & skipped == 0 {
            up[i] = [far[2], near[1]];
            down[x.len() - 1 - i] = [far[1], near[0] - far[0]];
        }
    }

    #[kernel(group = 16)]
    pub fn records(x: &[u32], skipped: u32, y: &mut [[u32; 17]]) {
        let i = global_id().x;
        if i < x.len() && x[i] & skipped == 0 {
            let mut record = [x[i]; 17];
            for nth in 1..17 {
                record[nth] = record[nth - 1] * 31 + 7;
            }
            y[i * 7 % x.len()] = record;
        }
    }
}

fn from_both_ends(t: &Target) -> Outcome {
    for (n, skipped) in [(1, 0), (13, 1), (64, 0), (size(211, 70), 0), (size(211, 70), 3)] {
        twin::mirror(t, n, &noise(n, 1), skipped, &blank(n), &blank(n))?;
    }
    Ok(())
}

fn records_anywhere(t: &Target) -> Outcome {
    for (n, skipped) in [(1, 0), (16, 0), (size(150, 19), 0), (size(150, 19), 1)] {
        twin::records(t, n, &noise(n, 2), skipped, &blank(n))?;
    }
    Ok(())
}
