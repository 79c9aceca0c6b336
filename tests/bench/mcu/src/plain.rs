//! The peers: each kernel as a plain Rust loop, once with indices and once with iterators.

use core::iter::zip;

pub type Loop<A, Y> = fn(&[A], &[A], &mut [Y]);

pub const ADD: [Loop<f32, f32>; 2] = [
    |a, b, y| (0..y.len()).for_each(|i| y[i] = a[i] + b[i]),
    |a, b, y| zip(y, zip(a, b)).for_each(|(y, (a, b))| *y = a + b),
];

pub const SAXPY: [Loop<f32, f32>; 2] = [
    |a, x, y| (0..y.len()).for_each(|i| y[i] += a[0] * x[i]),
    |a, x, y| zip(y, x).for_each(|(y, x)| *y += a[0] * x),
];

pub const DOT: [Loop<f32, f32>; 2] = [
    |a, b, y| y[0] = (0..a.len()).map(|k| a[k] * b[k]).sum(),
    |a, b, y| y[0] = zip(a, b).map(|(a, b)| a * b).sum(),
];

macro_rules! fir {
    ($sum:ty, $finish:expr) => {
        [
            |x, taps, y| {
                for i in 0..y.len() {
                    let mut sum = <$sum>::default();
                    for k in 0..taps.len() {
                        sum += <$sum>::from(x[i + k]) * <$sum>::from(taps[k]);
                    }
                    y[i] = $finish(sum);
                }
            },
            |x, taps, y| {
                for (y, x) in zip(y, x.windows(taps.len())) {
                    let products = zip(x, taps).map(|(&x, &t)| <$sum>::from(x) * <$sum>::from(t));
                    *y = $finish(products.sum::<$sum>());
                }
            },
        ]
    };
}

pub const FIR: [Loop<f32, f32>; 2] = fir!(f32, |sum| sum);
pub const Q15_FIR: [Loop<i16, i16>; 2] =
    fir!(i32, |sum: i32| (sum >> 15).clamp(-32768, 32767) as i16);
pub const Q31_FIR: [Loop<i32, i32>; 2] = fir!(i64, |sum: i64| (sum >> 31) as i32);

/// The side of the square cases, hidden from the optimiser.
pub fn side() -> usize {
    core::hint::black_box(32)
}

pub const MATMUL: [Loop<f32, f32>; 2] = [
    |a, b, y| {
        let n = side();
        for row in 0..n {
            for column in 0..n {
                let mut sum = 0.0;
                for k in 0..n {
                    sum += a[row * n + k] * b[k * n + column];
                }
                y[row * n + column] = sum;
            }
        }
    },
    |a, b, y| {
        let n = side();
        for (y, a) in zip(y.chunks_exact_mut(n), a.chunks_exact(n)) {
            for (column, y) in y.iter_mut().enumerate() {
                *y = zip(a, b.chunks_exact(n)).map(|(a, b)| a * b[column]).sum();
            }
        }
    },
];

pub const STENCIL: [Loop<f32, f32>; 2] = [
    |x, _, y| {
        let n = side();
        for row in 1..n - 1 {
            for column in 1..n - 1 {
                let i = row * n + column;
                y[i] = x[i] + 0.25 * (x[i - n] + x[i - 1] + x[i + 1] + x[i + n]);
            }
        }
    },
    |x, _, y| {
        let n = side();
        for row in 1..n - 1 {
            let line = |row: usize| &x[row * n..][..n];
            let around = zip(line(row).windows(3), zip(&line(row - 1)[1..], &line(row + 1)[1..]));
            for (y, (x, (up, down))) in zip(&mut y[row * n + 1..], around) {
                *y = x[1] + 0.25 * (up + x[0] + x[2] + down);
            }
        }
    },
];

pub const INT8_DENSE: [Loop<i8, i32>; 2] = [
    |weights, x, y| {
        for i in 0..y.len() {
            y[i] = (0..x.len()).map(|k| weights[i * x.len() + k] as i32 * x[k] as i32).sum();
        }
    },
    |weights, x, y| {
        for (y, row) in zip(y, weights.chunks_exact(x.len())) {
            *y = zip(row, x).map(|(&w, &x)| w as i32 * x as i32).sum();
        }
    },
];

fn q31(a: i32, b: i32) -> i32 {
    ((a as i64 * b as i64 + (1 << 30)) >> 31) as i32
}

pub const Q31_PRODUCT: [Loop<i32, i32>; 2] = [
    |a, b, y| (0..y.len()).for_each(|i| y[i] = q31(a[i], b[i])),
    |a, b, y| zip(y, zip(a, b)).for_each(|(y, (&a, &b))| *y = q31(a, b)),
];
