//! Buffers and launches at their limits, and one after another.

use crate::harness::room::size;
use crate::harness::values::{blank, noise, table, whole};
use crate::harness::{Failure, Outcome, Target};
use kernlet::{Error, Limit};
use kernlet_imported::filters;

cases![
    fir_filter,
    empty_data,
    neighbouring_buffers_are_distinct,
    odd_sizes,
    one_buffer_read_twice,
    nine_buffers,
    scalar_arguments,
    refused_launch_loses_nothing,
    launches_take_effect_in_order,
    large_launch,
    requantise,
];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn add(a: &[u8], b: &[u8], y: &mut [u8]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = a[i] + b[i];
        }
    }

    #[kernel(group = 64)]
    pub fn step(x: &[u32], shift: usize, y: &mut [u32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] += 3 * x[(i + shift) % x.len()];
        }
    }

    #[allow(clippy::too_many_arguments)]
    #[kernel(group = 8)]
    pub fn nine(
        a: &[u8],
        b: &[i8],
        c: &[u16],
        d: &[i16],
        e: &[u32],
        _unused: &[f32],
        f: &mut [i32],
        g: &mut [u8],
        h: &mut [u32],
    ) {
        let i = global_id().x;
        f[i] += a[i] as i32 + b[i] as i32;
        g[i] += (c[i] >> 8) as u8;
        h[i] += d[i] as u32 + e[i];
    }

    #[allow(clippy::too_many_arguments)]
    #[kernel(group = 1)]
    pub fn scalars(a: i8, b: bool, c: u16, d: f32, e: usize, f: [i16; 3], y: &mut [i32]) {
        y[0] = a as i32;
        y[1] = if b { c as i32 } else { -1 };
        y[2] = d.to_bits() as i32;
        y[3] = (e >> 1) as i32;
        y[4] = f[e % 3] as i32;
    }
}

#[kernlet::kernels]
mod rounding {
    use kernlet::lang::*;

    /// Scales by `multiplier / 2^(31 + shift)`. Rounding twice is what TFLite Micro does.
    #[kernel(group = 4)]
    pub fn scale(x: &[i32], multiplier: i32, shift: u32, twice: bool, y: &mut [i32]) {
        let i = global_id().x;
        if i < y.len() {
            let (high, low) = (x[i].mul_high(multiplier), x[i].wrapping_mul(multiplier) as u32);
            let mut scaled = (high << 1) | (low >> 31) as i32;
            if twice {
                scaled += ((low >> 30) & 1) as i32;
            }
            y[i] = (scaled + (1 << (shift - 1))) >> shift;
        }
    }
}

fn fir_filter(t: &Target) -> Outcome {
    for (len, count) in [(1, 1), (63, 8), (64, 0), (size(1024, 128), 8), (size(1000, 200), 33)] {
        let (x, taps, mut y) = (whole(len + count.max(1) - 1, 1), whole(count, 2), t.blank(len));
        t.run(filters::fir(&t.upload(&x), &t.upload(&taps), 2.0, &mut y), len)?;
        y.holds(&table(len, |i| 2.0 * (0..count).map(|k| x[i + k] * taps[k]).sum::<f32>()))?;
    }
    Ok(())
}

fn empty_data(t: &Target) -> Outcome {
    twin::add(t, 0, &[], &[], &[])?;
    twin::add(t, 100, &[], &[], &[])?;
    twin::add(t, [5, 0], &[1], &[2], &[9])
}

fn neighbouring_buffers_are_distinct(t: &Target) -> Outcome {
    for _reuse in 0..3 {
        let (x, mut y) = (t.upload(&[1, 2]), t.blank(2));
        t.run(kernels::add(&x, &t.upload(&[1, 2]), &mut y), 2)?;
        y.holds(&[2, 4])?;
        x.holds(&[1, 2])?;
    }
    Ok(())
}

fn odd_sizes(t: &Target) -> Outcome {
    for len in 1..10 {
        let (left, mut y, right) = (t.upload(&[0xAA; 9]), t.blank(len), t.upload(&[0xAA; 9]));
        let x = table(len, |i| i as u8 + 0x57);
        t.run(kernels::add(&left, &t.upload(&x), &mut y), len)?;
        y.holds(&table(len, |i| i as u8 + 1))?;
        left.holds(&[0xAA; 9])?;
        right.holds(&[0xAAu8; 9])?;
    }
    Ok(())
}

fn one_buffer_read_twice(t: &Target) -> Outcome {
    let (x, mut y) = (t.upload(&[1, 2]), t.blank(2));
    t.run(kernels::add(&x, &x, &mut y), 2)?;
    y.holds(&[2, 4])
}

/// Some GPUs bind only eight, and must then say so.
fn nine_buffers(t: &Target) -> Outcome {
    let (a, b, c, d, e) = (noise(8, 1), noise(8, 2), noise(8, 3), noise(8, 4), noise(8, 5));
    let outcome = twin::nine(t, 8, &a, &b, &c, &d, &e, &[1.0], &blank(8), &blank(8), &blank(8));
    match outcome.as_ref().err().and_then(Failure::error) {
        Some(Error::Limit { maximum: ..=9, .. }) if t.is_gpu() => Ok(()),
        _ => outcome,
    }
}

fn scalar_arguments(t: &Target) -> Outcome {
    twin::scalars(t, 1, -128, true, 65_535, -0.0, u32::MAX as usize, [-1, 2, -3], &blank(5))?;
    twin::scalars(t, 1, 127, false, 0, f32::INFINITY, 2, [1, 2, i16::MIN], &blank(5))
}

#[track_caller]
fn refused(launch: Result<(), Error>, expected: Limit) -> Outcome {
    match launch {
        Err(Error::Limit { limit, .. }) if limit == expected => Ok(()),
        other => Err(Failure::new(format_args!("{expected} was too large, but gave {other:?}"))),
    }
}

fn refused_launch_loses_nothing(t: &Target) -> Outcome {
    let (x, mut y) = (t.upload(&[1, 2]), t.upload(&[0, 0]));
    t.run(kernels::step(&x, 0, &mut y), 2)?;
    refused(t.run(kernels::step(&x, 0, &mut y), usize::MAX), Limit::Units)?;
    refused(t.run(kernels::step(&x, 0, &mut y), [1 << 20, 1 << 20]), Limit::Groups)?;
    if let Ok(shift) = usize::try_from(1u64 << 32) {
        refused(t.run(kernels::step(&x, shift, &mut y), 2), Limit::Argument("shift"))?;
    }
    y.holds(&[3, 6])
}

fn launches_take_effect_in_order(t: &Target) -> Outcome {
    let n = size(333, 133);
    let (mut from, mut to) = (noise::<u32>(n, 1), noise::<u32>(n, 2));
    let (mut x, mut y) = (t.upload(&from), t.upload(&to));
    for shift in 0..300 {
        t.run(kernels::step(&x, shift, &mut y), n)?;
        to = table(n, |i| 3 * from[(i + shift) % n] + to[i]);
        (x, y, from, to) = (y, x, to, from);
    }
    x.holds(&from)
}

/// Large enough to be shared out over threads, with a ragged end.
fn large_launch(t: &Target) -> Outcome {
    let n = if cfg!(target_os = "none") { size(50_003, 259) } else { 1_000_003 };
    twin::step(t, n, &noise(n, 1), 12_345, &noise(n, 2))?;
    twin::add(t, n, &noise(n, 1), &noise(n, 2), &blank(n))
}

fn requantise(t: &Target) -> Outcome {
    for (twice, want) in [(false, [0, 1, 2]), (true, [1, 2, 3])] {
        let mut y = t.blank(3);
        t.run(rounding::scale(&t.upload(&[1, 5, 9]), 1 << 30, 1, twice, &mut y), 3)?;
        y.holds(&want)?;
    }
    Ok(())
}
