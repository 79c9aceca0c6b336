//! Sums of products of narrow integers, which a Cortex-M4 takes two at a time, and the guards and
//! checks that a processor without SIMD settles once for many units.

use crate::harness::values::{blank, noise, table, untouched};
use crate::harness::{Outcome, Target, same};
use alloc::vec;

cases![halves, wide_halves, bytes, offset_bytes, fault_in_a_sum, guards];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 8)]
    pub fn q15(x: &[i16], taps: &[i16], y: &mut [i32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let (mut forward, mut backward) = (0, 0);
        for k in 0..taps.len() {
            forward += x[i + k] as i32 * taps[k] as i32;
            backward += x[i + taps.len() - 1 - k] as i32 * taps[k] as i32;
        }
        y[i] = forward + 3 * backward;
    }

    #[kernel(group = 8)]
    pub fn q15_wide(x: &[i16], taps: &[i16], y: &mut [i64]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut sum = 0;
        for k in 0..taps.len() {
            sum += (x[i + k] as i32 * taps[k] as i32) as i64;
        }
        // Written out, with an odd one over. The last two products are not extended by their sign.
        for k in 0..3 {
            sum += x[i + 2 - k] as i64 * x[k] as i64;
        }
        y[i] = sum + x[i] as u32 as i64 * x[0] as i64 + x[i + 1] as u32 as i64 * x[1] as i64;
    }

    #[kernel(group = 8)]
    pub fn dense(weights: &[i8], signed: &[i8], pixels: &[u8], y: &mut [i32]) {
        let (i, n) = (global_id().x, signed.len());
        if i >= y.len() {
            return;
        }
        let (row, mut sum) = (&weights[i * n..(i + 1) * n], 0);
        for k in 0..n {
            sum += row[k] as i32 * signed[k] as i32 + pixels[k] as i32 * row[k] as i32;
        }
        y[i] = sum;
    }

    #[kernel(group = 8)]
    pub fn centred(weights: &[i8], pixels: &[u8], zero: i8, level: u8, far: i32, y: &mut [i32]) {
        let (i, n) = (global_id().x, pixels.len());
        if i >= y.len() {
            return;
        }
        let mut sum = 0;
        for k in 0..n {
            sum += (weights[i * n + k] as i32 - zero as i32) * (level as i32 + pixels[k] as i32);
        }
        for k in 0..n {
            sum += (pixels[k] as i32 - 128) * weights[k] as i32;
        }
        // This offset may not fit in a half.
        for k in 0..n {
            sum += (weights[k] as i32 + far) * pixels[k] as i32;
        }
        y[i] = sum;
    }

    #[kernel(group = 8)]
    pub fn edges(x: &[u32], shift: u32, bound: u32, y: &mut [u32]) {
        let i = global_id().x;
        let at = i as u32 + shift;
        if at < bound {
            y[i] = x[23 - i];
        } else if at as i32 > bound as i32 {
            y[i] = x[i] + 1;
        } else if at != bound + 2 {
            y[i] = if i > 0 { x[i - 1] } else { 2 };
        }
    }
}

/// Some for the unrolled loop, for what it leaves over, and for both.
const TAPS: [usize; 7] = [0, 1, 2, 4, 8, 11, 35];

fn halves(t: &Target) -> Outcome {
    for taps in TAPS {
        twin::q15(t, 11, &noise(10 + taps, 1), &noise(taps, 2), &blank(11))?;
    }
    // Two of these products overflow by themselves.
    twin::q15(t, 5, &[i16::MIN; 14], &[i16::MIN; 10], &blank(5))
}

fn wide_halves(t: &Target) -> Outcome {
    for taps in TAPS {
        twin::q15_wide(t, 7, &noise(9 + taps, 1), &noise(taps, 2), &blank(7))?;
    }
    twin::q15_wide(t, 5, &[i16::MIN; 14], &[i16::MIN; 10], &blank(5))
}

fn bytes(t: &Target) -> Outcome {
    for n in TAPS {
        twin::dense(t, 7, &noise(7 * n, 1), &noise(n, 2), &noise(n, 3), &blank(7))?;
    }
    twin::dense(t, 3, &[i8::MIN; 48], &[i8::MIN; 16], &[u8::MAX; 16], &blank(3))
}

fn offset_bytes(t: &Target) -> Outcome {
    for n in TAPS {
        twin::centred(t, 7, &noise(7 * n, 1), &noise(n, 2), -77, 200, 40_000, &blank(7))?;
    }
    twin::centred(t, 3, &[i8::MIN; 48], &[u8::MAX; 16], i8::MAX, u8::MAX, -1 << 20, &blank(3))
}

/// The units whose taps all fit give their sums, and the others store nothing.
fn fault_in_a_sum(t: &Target) -> Outcome {
    for len in [0, 7, 8, 13, 18] {
        let (x, taps, mut y) = (t.upload(&vec![-3i16; len]), t.upload(&[5i16; 8]), t.blank(12));
        let launch = t.run(kernels::q15(&x, &taps, &mut y), 12);
        let fault = y.fault(launch)?;
        same(&[fault.subject], &["x"])?;
        if matches!(t, Target::Slices(_)) {
            y.holds(&table(12, |i| if i + 8 <= len { -480 } else { untouched() }))?;
        }
    }
    Ok(())
}

fn guards(t: &Target) -> Outcome {
    let near = [0, 5, 1 << 31, (1 << 31) - 9, u32::MAX - 6, u32::MAX];
    for shift in near {
        for bound in near {
            twin::edges(t, 24, &noise(24, 1), shift, bound, &blank(24))?;
        }
    }
    Ok(())
}
