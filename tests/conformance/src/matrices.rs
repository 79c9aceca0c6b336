//! Matrices that a group multiplies together. The numbers are small and whole, so sums are exact.

use crate::harness::values::whole;
use crate::harness::{Outcome, Target, ensure};
use alloc::vec::Vec;
use kernlet::FaultKind::{Assertion, OutOfBounds};
use kernlet::lang::f16;

cases![product_of_arguments: large, product_through_group_memory: large, bad_operands: large];

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    /// Each group adds the product of 16 rows of `a`, from `skip` on, and `b` to its rows of `c`.
    #[kernel(group = 32)]
    pub fn direct(
        a: &[f16],
        skip: usize,
        a_strides: (usize, usize),
        b: &[f16],
        b_strides: (usize, usize),
        c: &mut [f32],
    ) {
        let top = group_id().x * 16;
        let mut sums = GroupMatrix::<16, 16>::load(&c[top * 20..], 20);
        sums.multiply_add::<32>(&a[skip + top * a_strides.0..], a_strides, b, b_strides);
        sums.store(&mut c[top * 20..], 20);
    }

    fn add_square(sums: &mut GroupMatrix<48, 48>, tile: &[f16]) {
        sums.multiply_add::<16>(tile, (16, 1), tile, (1, 16));
    }

    /// Gives 16 rows of the sum of each matrix in `x`, which is 48 by 16, times its transpose. The
    /// last row of each is doubled, and the first is replaced by ones.
    #[kernel(group = [32, 2])]
    pub fn staged(x: &[Vec4<f16>], first: usize, y: &mut [f32]) {
        let mut tile = shared::<[f16; 48 * 16]>();
        let mut rows = shared::<[f32; 16 * 48]>();
        let mut sums = GroupMatrix::zero();
        for matrix in x.chunks_exact(192) {
            for turn in 0..3 {
                let at = turn * 64 + local_index();
                let quad = matrix[at];
                for i in 0..4 {
                    tile[4 * at + i] = match at {
                        ..4 => f16::ONE,
                        188.. => quad[i] + quad[i],
                        _ => quad[i],
                    };
                }
            }
            add_square(&mut sums, &tile);
        }
        sums.store_rows::<16>(first, &mut rows, 48);
        for turn in 0..12 {
            y[turn * 64 + local_index()] = rows[turn * 64 + local_index()];
        }
    }
}

fn halves(values: &[f32]) -> Vec<f16> {
    values.iter().map(|&value| f16::from_f32(value)).collect()
}

fn product_of_arguments(t: &Target) -> Outcome {
    let (a, b, c) = (whole(8 + 31 * 40 + 32, 1), whole(31 * 32 + 16, 2), whole(31 * 20 + 16, 3));
    let (left, right) = (t.upload(&halves(&a)), t.upload(&halves(&b)));
    for (a_strides, b_strides) in
        [((40, 1), (32, 1)), ((40, 1), (1, 40)), ((1, 32), (0, 1)), ((1, 40), (1, 32))]
    {
        let mut sums = t.upload(&c);
        t.run(kernels::direct(&left, 8, a_strides, &right, b_strides, &mut sums), 64)?;
        sums.holds_each(c.len(), |i| {
            let (row, column) = (i / 20, i % 20);
            let term = |p: usize| {
                a[8 + row * a_strides.0 + p * a_strides.1]
                    * b[p * b_strides.0 + column * b_strides.1]
            };
            if column < 16 { c[i] + (0..32).map(term).sum::<f32>() } else { c[i] }
        })?;
    }
    Ok(())
}

fn product_through_group_memory(t: &Target) -> Outcome {
    let x = whole(2 * 768, 4);
    let quads = t.upload(bytemuck::cast_slice(&halves(&x)));
    let element = |row: usize, p: usize| match (row, x[p / 16 * 768 + row * 16 + p % 16]) {
        (0, _) => 1.0,
        (47, value) => 2.0 * value,
        (_, value) => value,
    };
    for first in [0, 32] {
        let mut y = t.blank(768);
        t.run(kernels::staged(&quads, first, &mut y), [32, 2])?;
        let sum = |i| (0..32).map(|p| element(first + i / 48, p) * element(i % 48, p)).sum();
        y.holds_each(768, sum)?;
    }
    for first in [8, 48] {
        let mut y = t.blank(768);
        let launch = t.run(kernels::staged(&quads, first, &mut y), [32, 2]);
        let fault = y.fault(launch)?;
        ensure(fault.subject.contains("rows to store"), format_args!("row {first}: {fault}"))?;
    }
    Ok(())
}

fn bad_operands(t: &Target) -> Outcome {
    let (a, b) = (t.upload(&halves(&whole(519, 5))), t.upload(&halves(&whole(512, 6))));
    let cases = [
        (4, (32, 1), 316, Assertion, "16 bytes"),
        (0, (12, 1), 316, Assertion, "16 bytes"),
        (0, (16, 2), 316, Assertion, "must be 1"),
        (8, (32, 1), 316, OutOfBounds, "a"),
        (0, (1, 1 << 31), 316, OutOfBounds, "a"),
        (0, (32, 1), 315, OutOfBounds, "c"),
    ];
    for (skip, strides, len, kind, subject) in cases {
        let mut c = t.blank(len);
        let launch = t.run(kernels::direct(&a, skip, strides, &b, (16, 1), &mut c), 32);
        let fault = c.fault(launch)?;
        let is_right = fault.kind == kind && fault.subject.ends_with(subject);
        ensure(is_right, format_args!("{skip}, {strides:?}, {len}: {fault}"))?;
    }
    Ok(())
}
