//! The less common corners of the language: patterns, iterators, slice methods and traits.

use crate::harness::room::size;
use crate::harness::values::{below, blank, edge_pairs, noise};
use crate::harness::{Outcome, Target};

cases![patterns, iterators, slice_methods, chosen_references, traits, rarer_integer_methods];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod kernels {
    use core::mem::{replace, swap, take};
    use core::ops::Add;
    use kernlet::lang::*;

    #[kernel(group = 16)]
    pub fn patterns(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let pair = (x[i] % 4, x[i] > 7);
        let (1.., flag) = pair else { return };
        let later;
        if let (2 | 3, true) = pair {
            y[i] = 0;
            later = 10;
        } else {
            later = 20;
        }
        let block = 'early: {
            if matches!(x[i], 5..=6 | 13) {
                break 'early 100;
            }
            y[i] += 1;
            200
        };
        let [first, .., last] = [x[i], 0, 0, b"kern"[i % 4] as u32];
        y[i] += later + block + first * last + flag as u32;
    }

    #[kernel(group = 16)]
    pub fn iterators(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let (part, mut trace) = (&x[i..i + x[i] as usize], 0u32);
        for (a, b) in part.iter().zip(&x[..9]).skip(1) {
            trace = trace * 3 + *a * *b;
        }
        for chunk in part.chunks(4) {
            trace = trace * 3 + chunk.iter().sum::<u32>() + chunk.len() as u32;
        }
        for (k, pair) in part.windows(2).enumerate().rev().take(3) {
            trace = trace * 3 + pair[0] - pair[1] + k as u32;
        }
        let mut own = [1u32; 7];
        for (chunk, value) in own.chunks_exact_mut(2).zip(part.iter().copied().step_by(3)) {
            chunk[1] = value + 1;
        }
        y[i] = trace + own.iter().product::<u32>();
    }

    #[kernel(group = 16)]
    pub fn slice_methods(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let (own, cut) = (&mut y[8 * i..8 * i + 8], x[i] as usize % 9);
        let (head, tail) = own.split_at_mut(cut);
        head.copy_from_slice(&x[i..i + cut]);
        head.reverse();
        if !tail.is_empty() && head.contains(&3) {
            tail.fill(7);
        }
        own.swap(0, x[i + 1] as usize % 8);
        // SAFETY: `own` has eight elements, and `x[i]` has been read.
        unsafe { *own.get_unchecked_mut(cut % 8) += *x.get_unchecked(i) };
    }

    fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
        if *a > *b { a } else { b }
    }

    #[kernel(group = 16)]
    pub fn references(x: &[u32], other: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let source = if x[i] & 1 == 0 { x } else { &other[1..] };
        let (mut a, mut b) = (source[i], x[i + 1]);
        *larger(&mut a, &mut b) += 100;
        if a < b {
            swap(&mut a, &mut y[i]);
        }
        y[i] += replace(&mut a, 5) + 3 * take(&mut b) + a + b + source.len() as u32;
    }

    #[derive(Clone, Copy, Default, PartialEq)]
    struct Complex<T>(T, T);

    impl<T: Number> Add for Complex<T> {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 + other.0, self.1 + other.1)
        }
    }

    impl From<u32> for Complex<i32> {
        fn from(value: u32) -> Self {
            Self(value as i32 & 3, -(value as i32 >> 2))
        }
    }

    trait Size {
        fn size(&self) -> u32;

        fn twice(&self) -> u32 {
            2 * self.size()
        }
    }

    impl Size for Complex<i32> {
        fn size(&self) -> u32 {
            self.0.unsigned_abs() + self.1.unsigned_abs()
        }
    }

    const fn squares() -> [u32; 16] {
        let (mut table, mut n) = ([0; 16], 0);
        while n < 16 {
            table[n] = (n * n) as u32;
            n += 1;
        }
        table
    }

    static SQUARES: [u32; 16] = squares();

    #[kernel(group = 16)]
    pub fn traits(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let z = Complex::<i32>::from(x[i]) + Complex(-1, 1);
        y[i] = if z == Complex::default() { 1000 } else { z.twice() + SQUARES[x[i] as usize] };
    }

    #[kernel(group = 64)]
    pub fn rarer(left: &[i32], right: &[i32], y: &mut [[u32; 12]]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let (a, b, u, v) = (left[i], right[i], left[i] as u32, right[i].cast_unsigned());
        let divisor = if b == 0 { -1 } else { b };
        let (power, overflowed) = a.overflowing_pow(v & 7);
        y[i] = [
            a.wrapping_div(divisor) as u32 ^ a.wrapping_rem(divisor) as u32,
            a.saturating_div(divisor) as u32,
            a.saturating_pow(v & 7) as u32,
            power as u32 + overflowed as u32,
            u.saturating_add_signed(b) ^ u.wrapping_add_signed(b),
            u.unbounded_shl(v) ^ a.unbounded_shr(v) as u32,
            u.max(1).ilog10() + 16 * u.leading_ones() + 1024 * u.trailing_ones(),
            (u / 2).next_multiple_of(v / 2 + 1),
            u.is_multiple_of(v) as u32 + 2 * a.is_positive() as u32 + 4 * a.is_negative() as u32,
            u32::from_be_bytes(a.to_le_bytes()) + u.to_be_bytes()[1] as u32,
            a.overflowing_neg().1 as u32 + 2 * a.overflowing_shl(v).1 as u32,
            (a as i16 as isize * 3 / 2) as u32,
        ];
    }
}

fn patterns(t: &Target) -> Outcome {
    twin::patterns(t, 96, &below(16, 96, 1), &blank(96))
}

fn iterators(t: &Target) -> Outcome {
    twin::iterators(t, 96, &below(16, 112, 1), &blank(96))
}

fn slice_methods(t: &Target) -> Outcome {
    let n = size(96, 48);
    twin::slice_methods(t, n, &below(16, 112, 1), &noise(8 * n, 2))
}

fn chosen_references(t: &Target) -> Outcome {
    twin::references(t, 96, &below(16, 97, 1), &below(16, 200, 2), &noise(96, 3))
}

fn traits(t: &Target) -> Outcome {
    twin::traits(t, 96, &below(16, 96, 1), &blank(96))
}

fn rarer_integer_methods(t: &Target) -> Outcome {
    let mut pairs = edge_pairs(32, 32, |bits| bits as i32);
    pairs
        .try_for_each(|(left, right)| twin::rarer(t, left.len(), &left, &right, &blank(left.len())))
}
