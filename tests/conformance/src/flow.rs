//! Control flow on which neighbouring units disagree.

use crate::harness::values::{below, blank, noise, table};
use crate::harness::{Outcome, Target};
use alloc::vec;
use alloc::vec::Vec;

cases![
    nested_branches,
    short_circuits,
    match_on_integers,
    variables_outlive_loops,
    uniform_variables_assigned_apart,
    values_carried_round_loops,
    break_and_continue,
    labelled_loops,
    returns_from_loops,
    ranges,
    ranges_at_the_ends_of_a_type,
    loops_over_slices,
    evaluation_order,
    local_arrays,
    long_loops_finish,
];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn branches(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let v = x[i];
        let (mut a, mut b) = (1, v);
        if v & 1 == 0 {
            a = 2;
            if p > 3 {
                b += 10;
                if v & 2 == 0 {
                    y[i] = b;
                    return;
                }
            } else if v & 4 == 0 {
                a += b;
            }
            b *= 3;
        } else if v > p {
            let a = a + 100;
            b = if v & 8 == 0 { a } else { b + a };
        } else {
            (a, b) = (b, a);
        }
        let v = v + a;
        y[i] = v * 1000 + b;
    }

    fn bump(counter: &mut u32, by: u32, result: bool) -> bool {
        *counter += by;
        result
    }

    #[kernel(group = 64)]
    pub fn circuits(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let (v, mut seen) = (x[i], 0);
        let both = v & 1 == 0 && bump(&mut seen, 1, v > p);
        let either = v & 2 == 0 || bump(&mut seen, 2, p > 3) && bump(&mut seen, 4, v > 9);
        let eager = (v & 4 == 0) & bump(&mut seen, 8, true);
        let mut flag = both ^ either;
        flag |= !eager && both != (v == p);
        y[i] = seen + 16 * both as u32 + 32 * either as u32 + 64 * eager as u32 + 128 * flag as u32;
    }

    const LUCKY: i32 = 7;

    #[kernel(group = 32)]
    pub fn matches(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let mut result = match x[i] as i32 - 8 {
            -8 => return,
            i32::MIN..=-5 => 1,
            -1 | 1 | 3 => 2,
            LUCKY => 3,
            v if v as u32 == p => 4,
            4..7 => 5,
            v @ 10.. => v * 10,
            _ => 6,
        };
        for k in 0..4 {
            match (p + k) % 5 {
                0 => continue,
                3 if x[i] > 10 => break,
                other => result = result * 7 + other as i32,
            }
        }
        y[i] = result as u32;
    }

    #[kernel(group = 64)]
    pub fn outlive(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let (mut v, mut steps, mut at, mut scale) = (x[i] + 1, 0, i, 1.0f32);
        while v != 1 && steps < 20 + p {
            v = if v & 1 == 0 { v / 2 } else { 3 * v + 1 };
            steps += 1;
            at += 1;
            scale *= -2.0;
        }
        let mut k = 0;
        let root = loop {
            if k * k >= x[i] {
                break k + p;
            }
            k += 1;
        };
        y[i] = v + 3 * steps + 5 * x[at % x.len()] + 7 * root + 11 * k + scale.to_bits();
    }

    #[kernel(group = 100)]
    pub fn uniform_apart(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let (mut chosen, mut bound, mut at, mut found) = (p, 2, 0, false);
        if x[i] > 7 {
            chosen = 5;
            bound = 4;
        }
        let mut sum = 0;
        for k in 0..bound {
            sum += chosen + k;
        }
        for k in 0..12 {
            if x[k] == x[i] {
                at = k;
                found = true;
                break;
            }
        }
        // Each of these is uniform until the one after it has stopped being so.
        let (mut a, mut b, mut c) = (0, 0, 0);
        for _ in 0..p {
            a += b;
            b += c;
            if found {
                c += 1;
            }
        }
        y[i] = sum + 100 * x[at + 1] + 10_000 * a + found as u32;
    }

    #[kernel(group = 64)]
    pub fn carried(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let (mut held, mut total, mut older, mut newer) = (9, 0, 0, 1);
        for k in 0..p {
            // `held` is never read after the loop, only in the next iteration.
            total = total * 3 + held;
            if (x[i] >> k) & 1 == 1 {
                held = k;
                (older, newer) = (newer, older + newer);
            }
        }
        // `inner` is never read after the inner loop, only the next time that it runs.
        let mut inner = 0;
        for _ in 0..3 {
            let mut left = x[i] % 4;
            while left > 0 {
                total += inner;
                inner += left;
                left -= 1;
            }
        }
        // The units that take the second arm still need the old value.
        let mut either = x[i];
        if x[i] & 2 == 0 {
            either = 1;
            total += either;
        } else {
            total *= either;
        }
        y[i] = total + 7 * older;
    }

    #[kernel(group = 64)]
    pub fn skips(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let (mut sum, mut tail) = (0, 0);
        for k in 0..16 {
            if (x[i] + k) % 3 == 1 {
                continue;
            }
            sum += k;
            if k == p + 6 {
                break;
            }
            if k > x[i] {
                if k & 1 == 0 {
                    sum += 1000;
                    break;
                }
                continue;
            }
            tail = k;
            y[i] += 1;
        }
        let mut k = 0;
        while k < x[i] {
            k += 1;
            if k & 3 == p & 3 {
                continue;
            }
            tail += 100;
        }
        y[i] += sum * 7 + tail * 10_000;
    }

    #[kernel(group = 16)]
    pub fn labelled(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let mut trace = 0u32;
        'rows: for row in 0..5 {
            let mut column = 0;
            loop {
                column += 1;
                trace = trace * 3 + column;
                if row * column == x[i] {
                    break 'rows;
                }
                if column + row == x[i] % 7 + p {
                    continue 'rows;
                }
                if column > row {
                    break;
                }
            }
            trace += 1000;
        }
        y[i] = trace;
    }

    fn position(values: &[u32], wanted: u32, within: usize) -> u32 {
        for (k, &value) in values[..within].iter().enumerate() {
            if value == wanted {
                return k as u32;
            }
        }
        99
    }

    #[kernel(group = 64)]
    pub fn returns(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        for round in 0..4 {
            y[i] = y[i] * 3 + position(x, x[i] + round, 10);
            for k in 0..x[i] % 5 {
                if k + round == p {
                    return;
                }
                y[i] += 1;
            }
        }
        y[i] += 1 << 20;
    }

    #[allow(clippy::mut_range_bound, reason = "the bound must be read only once")]
    #[kernel(group = 32)]
    pub fn ranges(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let (mut end, mut trace) = (x[i], 0u32);
        for k in p..end {
            end += 1;
            trace = trace * 3 + k;
        }
        for k in (p..=x[i]).rev() {
            trace = trace * 3 + k;
        }
        for k in (1..x[i]).step_by(p as usize + 1) {
            trace = trace * 3 + k;
        }
        for k in (0..x[i]).step_by(4).rev() {
            trace = trace * 3 + k;
        }
        for k in (-5..x[i] as i32 - 7).rev().step_by(3) {
            trace = trace * 3 + k as u32;
        }
        for mut k in (2..=10).step_by(4) {
            k *= p;
            trace = trace * 3 + k;
        }
        y[i] = trace + end;
    }

    #[kernel(group = 32)]
    pub fn range_ends(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let mut trace = 0u32;
        for k in 255 - x[i] as u8..=255 {
            trace = trace * 3 + k as u32;
        }
        for k in (i8::MIN..=i8::MAX).step_by(50 + p as usize) {
            trace = trace * 3 + k as u32;
        }
        for k in (u32::MAX - x[i]..=u32::MAX).step_by(3) {
            trace = trace * 3 + k;
        }
        for k in (i32::MIN..i32::MAX - x[i] as i32).step_by(1 << 30) {
            trace = trace * 3 + (k >> 8) as u32;
        }
        for k in (0..=u32::MAX).rev() {
            if !k == x[i] {
                break;
            }
            trace = trace * 3 + k;
        }
        y[i] = trace;
    }

    #[kernel(group = 64)]
    pub fn over_slices(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let mut trace = 0u32;
        for value in x {
            trace += *value ^ x[i];
        }
        let start = x[i] as usize;
        for &value in &x[start..start + p as usize] {
            trace = trace * 3 + value;
        }
        for (k, value) in x[..start].iter().enumerate() {
            trace += k as u32 * *value;
        }
        for value in x[x.len() - 3..].iter().rev() {
            trace = trace * 3 + *value;
        }
        for value in &mut y[i..=i] {
            *value += trace;
        }
    }

    fn next(counter: &mut u32) -> u32 {
        *counter = *counter * 3 + 1;
        *counter
    }

    fn subtract(a: u32, b: u32) -> u32 {
        a - 2 * b
    }

    #[kernel(group = 8)]
    pub fn order(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let mut n = x[i] + p;
        let sum = n + next(&mut n) * 5 + n;
        let called = subtract(n, next(&mut n));
        let mut slots = [n, next(&mut n), n, next(&mut n)];
        // The right side of an assignment comes before the index on its left.
        slots[next(&mut n) as usize % 4] = next(&mut n);
        slots[next(&mut n) as usize % 4] += next(&mut n);
        let copy = slots;
        slots[0] = 0;
        y[i] = sum + 3 * called + copy[0] + 5 * slots[1] + 7 * slots[2] + 11 * slots[3] + slots[0];
    }

    #[kernel(group = 64)]
    pub fn arrays(x: &[u32], p: u32, y: &mut [u32]) {
        let i = global_id().x;
        let mut sorted = [0u32; 7];
        for k in 0..7 {
            let value = x[(i + k * 11) % x.len()];
            let mut at = k;
            while at > 0 && sorted[at - 1] > value {
                sorted[at] = sorted[at - 1];
                at -= 1;
            }
            sorted[at] = value;
        }
        let mut trace = sorted[p as usize % 7];
        for value in sorted {
            let mut grid = [[1u8; 3]; 5];
            grid[value as usize % 5][i % 3] += 254 + (value & 1) as u8;
            trace = trace * 3 + value + grid[x[i] as usize % 5][p as usize % 3] as u32;
        }
        let mut seen = [false; 16];
        seen[x[i] as usize] = true;
        y[i] = trace + seen[sorted[3] as usize] as u32;
    }

    #[kernel(group = 4)]
    pub fn long_loop(rounds: u32, y: &mut [u32]) {
        let i = global_id().x;
        let (mut state, mut done) = (y[i], 0);
        while done != rounds + i as u32 {
            state = state * 1_664_525 + 1_013_904_223;
            done += 1;
        }
        y[i] = state;
    }
}

/// The twin of a kernel that takes a number below 16 for each unit, and one for them all.
type Twin = fn(&Target, usize, &[u32], u32, &[u32]) -> Outcome;

/// Runs it with all units agreeing, with all but one agreeing, in runs, and at random.
fn diverge(t: &Target, twin: Twin) -> Outcome {
    const UNITS: usize = 200;
    const LEN: usize = 256;
    let inputs: [fn() -> Vec<u32>; 6] = [
        || vec![0; LEN],
        || vec![15; LEN],
        || table(LEN, |i| if i % 67 == 63 { 13 } else { 2 }),
        || table(LEN, |i| if i % 64 == 0 { 0 } else { 9 }),
        || table(LEN, |i| (i / 16) as u32),
        || below(16, LEN, 1),
    ];
    for (number, x) in inputs.iter().map(|make| make()).enumerate() {
        for p in [0, 1, 2, 5, 8] {
            let outcome = twin(t, UNITS, &x, p, &blank(LEN));
            outcome.map_err(|failure| failure.within(format_args!("input {number}")))?;
        }
    }
    Ok(())
}

macro_rules! diverging {
    ($($case:ident: $kernel:ident),* $(,)?) => {$(
        fn $case(t: &Target) -> Outcome {
            diverge(t, twin::$kernel)
        }
    )*};
}

diverging! {
    nested_branches: branches,
    short_circuits: circuits,
    match_on_integers: matches,
    variables_outlive_loops: outlive,
    uniform_variables_assigned_apart: uniform_apart,
    values_carried_round_loops: carried,
    break_and_continue: skips,
    labelled_loops: labelled,
    returns_from_loops: returns,
    ranges: ranges,
    ranges_at_the_ends_of_a_type: range_ends,
    loops_over_slices: over_slices,
    evaluation_order: order,
    local_arrays: arrays,
}

/// Some drivers stop a loop quietly after 65,535 iterations.
fn long_loops_finish(t: &Target) -> Outcome {
    twin::long_loop(t, 4, 100_000, &noise(4, 1))
}
