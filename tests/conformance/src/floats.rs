//! Casts, comparisons and arithmetic on floats. The float methods have a module of their own.

use crate::harness::room::{pieces, size};
use crate::harness::values::{blank, edge_floats, edge_pairs, noise, table, whole};
use crate::harness::{Outcome, Target, ensure};
use alloc::vec::Vec;
use half::f16;

cases![
    casts_between_32_bit_types,
    casts_of_64_bit_integers,
    casts_of_f64,
    comparisons_with_nan,
    non_finite_constants,
    exact_arithmetic,
    strict_kernels_round_as_written,
    marked_steps_keep_their_rounding,
    f64_keeps_its_precision,
    f16_conversions,
    f16_arithmetic,
];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod twinned {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn casts(x: &[f32], n: &[u32], y: &mut [[u32; 9]], z: &mut [[f32; 7]]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let (v, n) = (x[i % x.len()], n[i]);
        y[i] = [
            v as u8 as u32,
            v as i8 as u32,
            v as u16 as u32,
            v as i16 as u32,
            v as u32,
            v as i32 as u32,
            (n as i8 as u16 as u32) << 16 | n as u8 as i16 as u32,
            (n as i16 as u8 as u32) << 16 ^ n as u16 as i8 as u32,
            u32::from(n > 5) + (n > 9) as i8 as u32 + i32::from(n as u16) as u32,
        ];
        let bits = f32::from_bits(n & 0x807f_ffff | 0x4000_0000);
        let narrow = (n as u8 as f32, n as i8 as f32, n as u16 as f32, f32::from(n as i16));
        z[i] = [narrow.0, narrow.1, narrow.2, narrow.3, n as f32, n as i32 as f32, bits];
    }

    #[kernel(group = 64)]
    pub fn wide_casts(x: &[f32], n: &[u64], y: &mut [[u64; 7]], z: &mut [[f32; 2]]) {
        let i = global_id().x;
        if i < y.len() {
            let (v, n) = (x[i % x.len()], n[i]);
            let signed = (n as i8 as u64, n as i16 as u64, n as i32 as i64 as u64);
            let unsigned = u64::from(n as u8) + u64::from(n as u16) + n as i32 as u32 as u64;
            let product = (n as i32 as i64 * (n >> 32) as i32 as i64) as u64;
            y[i] = [v as u64, v as i64 as u64, signed.0, signed.1, signed.2, unsigned, product];
            z[i] = [n as f32, n as i64 as f32];
        }
    }

    #[kernel(group = 64)]
    pub fn double_casts(x: &[f64], n: &[u64], y: &mut [[u64; 6]], z: &mut [[f64; 6]]) {
        let i = global_id().x;
        if i < y.len() {
            let (v, n) = (x[i % x.len()], n[i]);
            let narrow = (v as u8 as u64, v as i16 as u64, v as u32 as u64, v as i32 as u64);
            y[i] = [narrow.0, narrow.1, narrow.2, narrow.3, v as u64, v as i64 as u64];
            let narrow = (n as i8 as f64, n as u32 as f64, f64::from(n as i32));
            z[i] = [narrow.0, narrow.1, narrow.2, n as f64, n as i64 as f64, v as f32 as f64];
        }
    }

    #[kernel(group = 64)]
    pub fn compare(x: &[f32], y: &mut [u32], z: &mut [[f32; 2]]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let (a, b) = (x[i / x.len()], x[i % x.len()]);
        let mut bits = 0;
        for holds in [a < b, a <= b, a > b, a >= b, a == b, a != b, a == f32::INFINITY, a != 1.0] {
            bits = 2 * bits + holds as u32;
        }
        let less = a < b;
        y[i] = bits + if !less { 256 } else { 0 };
        z[i] = [a.min(b), a.max(b)];
    }

    #[kernel(group = 1)]
    pub fn extremes(x: &[f32], y: &mut [f32]) {
        let (mut most, mut least) = (f32::NEG_INFINITY, f32::INFINITY);
        for &value in x {
            most = most.max(value);
            least = if value < least { value } else { least };
        }
        y[0] = most;
        y[1] = least;
        y[2] = f32::NAN;
        y[3] = f32::MAX;
        y[4] = f32::MIN_POSITIVE;
        y[5] = (-0.0f32).to_bits() as f32;
    }

    #[kernel(group = 64)]
    pub fn arithmetic(x: &[f32], scale: f32, y: &mut [f32]) {
        let i = global_id().x;
        if i + 1 < x.len() {
            let mut value = -x[i] * x[i + 1] + scale - x[i] / 4.0;
            value *= scale;
            value -= (x[i] + 0.5) % 4.0;
            y[i] += value;
        }
    }

    #[kernel(group = 64, strict)]
    pub fn as_written(a: &[f32], b: &[f32], y: &mut [[f32; 4]]) {
        let i = global_id().x;
        if i < y.len() {
            let (a, b) = (a[i], b[i]);
            y[i] = [a * b - b * b, a + 1e4 + b - 1e4, a / b + a / 3.0, a * 1e-20 * 1e-20];
        }
    }

    #[kernel(group = 64)]
    pub fn rounding_errors(x: &[f32], big: f32, y: &mut [[f32; 3]]) {
        let i = global_id().x;
        if i < y.len() {
            let kept = ((big + x[i]).as_rounded() - big).as_rounded();
            let product = (big + x[i]).as_rounded() * 4097.0;
            let half = f16::from_f32(x[i]).as_rounded();
            y[i] = [x[i] - kept, product.as_rounded() - big * 4097.0, half.to_f32()];
        }
    }

    #[kernel(group = 32)]
    pub fn precise(x: &[f64], tiny: f64, y: &mut [f64]) {
        let i = global_id().x;
        if i < y.len() {
            let value = x[i] * 1e100 / 1e100;
            y[i] = if value > 0.5 { x[i] + tiny } else { -x[i] * (1.0 + 2.0 * tiny) };
        }
    }
}

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn convert(halves: &[f16], singles: &[f32], widened: &mut [f32], narrowed: &mut [f16]) {
        let i = global_id().x;
        if i < halves.len() {
            widened[i] = halves[i].to_f32();
        }
        if i < singles.len() {
            narrowed[i] = f16::from_f32(singles[i]);
        }
    }

    #[kernel(group = 64)]
    pub fn halves(a: &[f16], b: &[f16], c: f16, y: &mut [[f16; 5]]) {
        let i = global_id().x;
        if i < y.len() {
            let (a, b) = (a[i], b[i]);
            y[i] = [a + b, a - c, a * b, -a, if a < b { c } else { f16::ONE }];
        }
    }
}

/// Calls `check` with each piece of the edge integers of this width, and the place where it starts.
fn with_integers(width: u32, small: usize, check: &dyn Fn(usize, Vec<u64>) -> Outcome) -> Outcome {
    let mut pairs = edge_pairs(width, small, |bits| bits).enumerate();
    pairs.try_for_each(|(piece, (_, n))| check(piece * small, n))
}

fn casts_between_32_bit_types(t: &Target) -> Outcome {
    with_integers(32, 20, &|start, n| {
        let (len, edges) = (n.len(), edge_floats());
        let (x, n) =
            (table(len, |i| edges[(start + i) % edges.len()]), table(len, |i| n[i] as u32));
        twin::casts(t, len, &x, &n, &blank(len), &blank(len))
    })
}

fn casts_of_64_bit_integers(t: &Target) -> Outcome {
    with_integers(64, 20, &|start, mut n| {
        if start == 0 {
            // Rounding these to `f64` first would give the wrong `f32`.
            n[..2].copy_from_slice(&[(1 << 62) + (1 << 38) + 1, (1 << 63) + (1 << 39) + 1]);
        }
        let (len, edges) = (n.len(), edge_floats());
        let x = table(len, |i| edges[(start + i) % edges.len()]);
        twin::wide_casts(t, len, &x, &n, &blank(len), &blank(len))
    })
}

fn casts_of_f64(t: &Target) -> Outcome {
    // The neighbours of the smallest floats would be subnormal.
    let around = |value: f64| match value.abs() < 0.1 {
        true => [value; 3],
        false => [value.next_down(), value, value.next_up()],
    };
    with_integers(64, 12, &|start, n| {
        let (len, edges) = (n.len(), edge_floats());
        let value = |i: usize| around(edges[i / 3 % edges.len()].into())[i % 3];
        twin::double_casts(t, len, &table(len, |i| value(start + i)), &n, &blank(len), &blank(len))
    })
}

fn comparisons_with_nan(t: &Target) -> Outcome {
    let x = [0.0, -0.0, 1.0, -1.0, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN];
    twin::compare(t, 81, &x, &blank(81), &blank(81))
}

fn non_finite_constants(t: &Target) -> Outcome {
    twin::extremes(t, 1, &[-3.0, -1.0, -2.0], &blank(6))?;
    twin::extremes(t, 1, &[], &blank(6))
}

fn exact_arithmetic(t: &Target) -> Outcome {
    let n = size(300, 130);
    twin::arithmetic(t, n, &whole(n, 1), -1.5, &whole(n, 2))
}

/// Floats from 1 to 2 with every bit in use.
fn fractions(len: usize, seed: u32) -> Vec<f32> {
    noise::<u32>(len, seed).iter().map(|bits| f32::from_bits(0x3f80_0000 | bits >> 9)).collect()
}

/// Native targets match plain Rust to the bit, subnormals included. A GPU only comes close.
fn strict_kernels_round_as_written(t: &Target) -> Outcome {
    let n = size(300, 70);
    let (a, b) = (fractions(n, 1), fractions(n, 2));
    if !t.is_gpu() {
        return twin::as_written(t, n, &a, &b, &blank(n));
    }
    let mut y = t.blank(n);
    t.run(twinned::as_written(&t.upload(&a), &t.upload(&b), &mut y), n)?;
    for ((a, b), got) in a.into_iter().zip(b).zip(y.read()?) {
        let want = [a * b - b * b, a + b, a / b + a / 3.0, 0.0];
        let close = got.iter().zip(want).all(|(got, want)| (got - want).abs() < 2e-3);
        ensure(close, format_args!("{a} and {b} gave {got:?}, not {want:?}"))?;
    }
    Ok(())
}

fn marked_steps_keep_their_rounding(t: &Target) -> Outcome {
    let x: Vec<_> = (0..70).map(|i| i as f32 * 0.37).collect();
    twin::rounding_errors(t, 70, &x, 1_048_576.0, &blank(70))
}

fn f64_keeps_its_precision(t: &Target) -> Outcome {
    let x: Vec<_> = whole(100, 1).into_iter().map(f64::from).collect();
    twin::precise(t, 100, &x, 1.0 / (1u64 << 45) as f64, &blank(100))
}

/// Every `f16` widens exactly. Narrowing is tried on, between and beside neighbouring ones.
fn f16_conversions(t: &Target) -> Outcome {
    let convert = |halves: &[f16], singles: &[f32]| {
        let (mut widened, mut narrowed) = (t.blank(halves.len()), t.blank(singles.len()));
        let (inputs, units) =
            ((t.upload(halves), t.upload(singles)), halves.len().max(singles.len()));
        t.run(kernels::convert(&inputs.0, &inputs.1, &mut widened, &mut narrowed), units)?;
        widened.holds_each(halves.len(), |i| halves[i].to_f32())?;
        narrowed.holds_each(singles.len(), |i| f16::from_f32(singles[i]))
    };
    let half = |bits: usize| f16::from_bits(bits as u16);
    for piece in pieces(1 << 16, 7 * 28) {
        let singles = piece.clone().step_by(7).flat_map(|bits| {
            let tie = (half(bits).to_f32() + half(bits + 1).to_f32()) / 2.0;
            [half(bits).to_f32(), tie.next_down(), tie, tie.next_up()]
        });
        convert(&piece.map(half).collect::<Vec<_>>(), &singles.collect::<Vec<_>>())?;
    }
    convert(&[], &[&edge_floats()[..], &[65_519.996, 65_520.0]].concat())
}

fn f16_arithmetic(t: &Target) -> Outcome {
    let n = size(333, 133);
    let halves = |seed| -> Vec<_> {
        fractions(n, seed).into_iter().map(|x| f16::from_f32(200.0 * x - 290.0)).collect()
    };
    let (a, b, c, mut y) = (halves(1), halves(2), f16::from_f32(0.1), t.blank(n));
    t.run(kernels::halves(&t.upload(&a), &t.upload(&b), c, &mut y), n)?;
    y.holds_each(n, |i| {
        let (a, b) = (a[i], b[i]);
        [a + b, a - c, a * b, -a, if a < b { c } else { f16::ONE }]
    })
}
