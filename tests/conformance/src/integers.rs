//! Every integer type with every operator and method, on edge values.

use crate::harness::values::{blank, edge_pairs};
use crate::harness::{Outcome, Target};

cases![
    on_u8,
    on_i8,
    on_u16,
    on_i16,
    on_u32,
    on_i32,
    on_u64,
    on_i64,
    usize_has_32_bits,
    fixed_point
];

/// Defines a case that applies each operation to `a` and `b`, which take edge values, and to `d`,
/// an argument that is neither 0 nor -1. It does so once with operands that differ between
/// neighbouring units, and once with operands that a whole group shares.
///
/// A wrong element `[n]` is operation number `n / left.len()`, counting from 0.
macro_rules! operations {
    ($case:ident, $module:ident, $t:ident, |$a:ident, $b:ident, $d:ident| $($operation:expr,)*) => {
        mod $module {
            #[kernlet_twin::twin]
            #[kernlet::kernels]
            mod kernels {
                use kernlet::lang::*;

                fn apply(i: usize, left: &[$t], right: &[$t], $d: $t, y: &mut [$t]) {
                    let ($a, $b, mut row) = (left[i], right[i], 0);
                    $(
                        row += left.len();
                        y[row - left.len() + i] = $operation as $t;
                    )*
                }

                #[kernel(group = 64)]
                pub fn varying(left: &[$t], right: &[$t], d: $t, y: &mut [$t]) {
                    if global_id().x < left.len() {
                        apply(global_id().x, left, right, d, y);
                    }
                }

                #[kernel(group = 1)]
                pub fn uniform(left: &[$t], right: &[$t], d: $t, y: &mut [$t]) {
                    apply(group_id().x, left, right, d, y);
                }
            }

            pub(super) use twin::{uniform, varying};
        }

        fn $case(t: &Target) -> Outcome {
            edge_pairs($t::BITS, 24 / size_of::<$t>(), |bits| bits as $t).try_for_each(|(a, b)| {
                let y = blank(a.len() * [$(stringify!($operation)),*].len());
                for d in [1, 7, 64, $t::MAX - 1, (!0 << ($t::BITS - 1)), !2] {
                    $module::varying(t, a.len(), &a, &b, d, &y)?;
                }
                $module::uniform(t, a.len(), &a, &b, 7, &y)
            })
        }
    };
}

/// Adds the operations that every integer type has.
macro_rules! any_integer {
    ($case:ident, $module:ident, $t:ident, |$a:ident, $b:ident, $d:ident| $($more:expr,)*) => {
        operations! { $case, $module, $t, |$a, $b, $d|
            ($a + $b),
            ($a - $b),
            ($a * $b),
            (($a + $b) / 2),
            (if $b != 0 && ($b != !0 || $a != $t::MIN) { $a / $b } else { 0 }),
            (if $b != 0 && ($b != !0 || $a != $t::MIN) { $a % $b } else { 0 }),
            ($a / $d),
            ($a % $d),
            ($a / 7 + $a / 8 * 3),
            ($a % 10 + $a % 16 * 3),
            // 10
            ($a / $t::MAX),
            ($a & $b | !$a ^ $d),
            ($a << $b),
            ($a >> $b),
            ($a << $d ^ $b >> $d),
            ($a << 3 >> 5),
            (($a < $b) as u8 + 2 * ($a <= $b) as u8 + 4 * ($a > $d) as u8 + 8 * ($a >= $d) as u8),
            (($a == $b) as u8 + 2 * ($a + 1 > $a) as u8 + 4 * ($a * $b != 0) as u8),
            $a.min($b),
            $a.max($b),
            // 20
            $a.clamp($b.min($d), $b.max($d)),
            $a.abs_diff($b),
            $a.wrapping_add($b).wrapping_mul($d).wrapping_sub($a.wrapping_neg()),
            $a.wrapping_shl($b as u32).wrapping_shr($d as u32),
            $a.saturating_add($b),
            $a.saturating_sub($b),
            $a.saturating_mul($b),
            $a.div_euclid($d),
            $a.rem_euclid($d),
            $a.pow($b as u32 & 15),
            // 30
            $a.count_ones(),
            $a.count_zeros(),
            $a.leading_zeros(),
            $a.trailing_zeros(),
            $a.rotate_left($b as u32),
            $a.rotate_right($b as u32),
            $a.swap_bytes(),
            $a.reverse_bits(),
            $a.max(1).ilog2(),
            $a.midpoint($b),
            // 40
            $a.overflowing_add($b).1,
            $a.overflowing_sub($b).1,
            $a.overflowing_mul($b).1,
            $a.max(0).isqrt(),
            $a.mul_high($b),
            $a.saturate_to::<i8>(),
            $a.saturate_to::<u16>(),
            ($a.saturate_to::<i32>() ^ $b.saturate_to::<u32>() as i32),
            $($more,)*
        }
    };
}

macro_rules! unsigned {
    ($($case:ident, $module:ident, $t:ident;)*) => {$(
        any_integer! { $case, $module, $t, |a, b, d|
            a.div_ceil(d),
            a.is_power_of_two(),
            (a / 2).next_power_of_two(),
        }
    )*};
}

macro_rules! signed {
    ($($case:ident, $module:ident, $t:ident;)*) => {$(
        any_integer! { $case, $module, $t, |a, b, d|
            (-a),
            a.abs(),
            a.unsigned_abs(),
            a.signum(),
            a.saturating_neg(),
            a.saturating_abs(),
            (a / -4 + a % -4 * 3 + a / -3 * 5),
            (a / $t::MIN),
        }
    )*};
}

unsigned! { on_u8, of_u8, u8; on_u16, of_u16, u16; on_u32, of_u32, u32; on_u64, of_u64, u64; }
signed! { on_i8, of_i8, i8; on_i16, of_i16, i16; on_i32, of_i32, i32; on_i64, of_i64, i64; }

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn sizes(left: &[u32], right: &[u32], y: &mut [[u32; 6]]) {
        let i = global_id().x;
        if i < y.len() {
            let (a, b) = (left[i] as usize, right[i] as usize);
            y[i][0] = ((a + b) / 2) as u32;
            y[i][1] = ((a - b) >> 4) as u32;
            y[i][2] = (a * b % 1000) as u32;
            y[i][3] = a.saturating_add(b) as u32;
            y[i][4] = a.leading_zeros() + (a << b >> 31) as u32;
            y[i][5] = (usize::MAX - (left[i] as i8 as usize) / 3) as u32;
        }
    }

    #[kernel(group = 64)]
    pub fn multiply_fixed(left: &[i32], right: &[i32], y: &mut [[i32; 3]]) {
        let i = global_id().x;
        if i < y.len() {
            let (a, b) = (left[i], right[i]);
            let q15 = ((a as i16).mul_wide(b as i16) + (1 << 14)) >> 15;
            let q15 = i32::from(q15.saturate_to::<i16>());
            y[i] = [q15, a.mul_high(b), (a as u32).mul_high(b as u32) as i32];
        }
    }
}

fn usize_has_32_bits(t: &Target) -> Outcome {
    edge_pairs(32, 70, |bits| bits as u32).try_for_each(|(left, right)| {
        let mut y = t.blank(left.len());
        t.run(kernels::sizes(&t.upload(&left), &t.upload(&right), &mut y), left.len())?;
        y.holds_each(left.len(), |i| {
            let (a, b) = (left[i], right[i]);
            let (zeros, cast) = (a.leading_zeros() + (a << b >> 31), u32::MAX - a as i8 as u32 / 3);
            [(a + b) / 2, (a - b) >> 4, a * b % 1000, a.saturating_add(b), zeros, cast]
        })
    })
}

/// These need no 64-bit integers, so they work on every GPU.
fn fixed_point(t: &Target) -> Outcome {
    edge_pairs(32, 70, |bits| bits as i32).try_for_each(|(left, right)| {
        let mut y = t.blank(left.len());
        t.run(kernels::multiply_fixed(&t.upload(&left), &t.upload(&right), &mut y), left.len())?;
        y.holds_each(left.len(), |i| {
            let (a, b) = (left[i], right[i]);
            let q15 = (i64::from(a as i16) * i64::from(b as i16) + (1 << 14)) >> 15;
            let signed = (i64::from(a) * i64::from(b)) >> 32;
            let unsigned = (u64::from(a as u32) * u64::from(b as u32)) >> 32;
            [q15.min(32767) as i32, signed as i32, unsigned as i32]
        })
    })
}
