//! Every level that this processor has, against the scalar one.

extern crate std;

use super::*;
use core::fmt::Debug;
use std::format;
use std::vec::Vec;

/// A seeded source of numbers, half of them at an edge.
pub struct Samples(u64);

impl Samples {
    pub fn bits(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    pub fn int(&mut self) -> u64 {
        let near = (self.bits() % 5).wrapping_sub(2);
        match self.bits() % 6 {
            0 => self.bits() % 32,
            1 => near,
            2 => (1u64 << (self.bits() % 64)).wrapping_add(near),
            3 => (1u64 << 31).wrapping_add(near),
            4 => self.bits() >> (self.bits() % 64),
            _ => self.bits(),
        }
    }

    pub fn float(&mut self) -> f64 {
        let edges = [0.0, 0.5, 1.5, 2.5, 65504.0, 65520.0, 3e-8, 1e-40, f64::INFINITY, f64::NAN];
        let size = match self.bits() % 4 {
            0 => edges[self.bits() as usize % edges.len()],
            1 => self.int() as f64,
            2 => self.int() as u32 as f64 / 8.0,
            _ => f32::from_bits(self.bits() as u32) as f64 * 1.000_000_01,
        };
        if self.bits() & 1 == 0 { size } else { -size }
    }

    pub fn vector<T: bytemuck::Pod, V: Vector<T>>(&mut self, next: fn(&mut Self) -> T) -> V {
        let mut out = V::zero();
        out.lanes_mut().fill_with(|| next(self));
        out
    }
}

macro_rules! sample {
    ($s:ident, $from:ident, Bool) => {
        $s.mask($from.bits() as Bits)
    };
    ($s:ident, $from:ident, U32) => {
        $from.vector::<u32, S::U32>(|from| from.int() as u32)
    };
    ($s:ident, $from:ident, U64) => {
        $from.vector::<u64, S::U64>(|from| from.int())
    };
    ($s:ident, $from:ident, F32) => {
        $from.vector::<f32, S::F32>(|from| from.float() as f32)
    };
    ($s:ident, $from:ident, F64) => {
        $from.vector::<f64, S::F64>(|from| from.float())
    };
}
pub(super) use sample;

/// Compares as text, which tells zeros apart and makes NaNs alike.
pub fn same<T: Debug>(name: &str, operands: &[&dyn Debug], level: T, scalar: T) {
    let operand = |nth: usize| format!("{:?}", operands[nth]);
    let unspecified = match &name[..name.len() - 4] {
        "mul_add" => true,
        "shl" | "shr" => operand(1).parse::<u32>().unwrap() >= name[5..].parse().unwrap(),
        "div" | "rem" if !name.contains('f') => {
            operand(1) == "0" || name.ends_with("i32") && operand(1) == "4294967295"
        }
        "to_half" => operand(0) == "NaN",
        _ => false,
    };
    if !unspecified {
        assert_eq!(format!("{level:?}"), format!("{scalar:?}"), "{name}{operands:?}");
    }
}

fn check_division<S: Lanes>(s: S, samples: &mut Samples) {
    for _ in 0..5000 {
        let (n, d) = (sample!(s, samples, U32), (samples.int() as u32).max(1));
        let (unsigned, signed) = (Divisor::<false>::new(d), Divisor::<true>::new(d));
        for (lane, &x) in n.lanes().iter().enumerate() {
            assert_eq!(unsigned.quotient(s, n).lanes()[lane], x / d, "{x} / {d}");
            assert_eq!(unsigned.remainder(s, n).lanes()[lane], x % d, "{x} % {d}");
            if let Some(quotient) = (x as i32).checked_div(d as i32) {
                assert_eq!(signed.quotient(s, n).lanes()[lane] as i32, quotient);
                assert_eq!(signed.remainder(s, n).lanes()[lane] as i32, x as i32 % d as i32);
            }
        }
    }
}

/// Whatever a guess answers must hold for every lane that it claims room for.
fn check_speculation<S: Lanes, const STRIDE: i32, const SIGNED: bool>(s: S, samples: &mut Samples) {
    let order = |x: u32| if SIGNED { i64::from(x as i32) } else { i64::from(x) };
    let mut roomy = 0;
    for _ in 0..5000 {
        let linear = Linear::<S, STRIDE, SIGNED>(s, samples.int() as u32);
        let bound = samples.int() as u32;
        let at =
            |base: u32, lane: u32| order(base.wrapping_add((STRIDE as u32).wrapping_mul(lane)));
        let mut holds = |room: u32, test: &dyn Fn(i64, u32) -> bool| {
            roomy += usize::from(room as usize >= S::N);
            let lanes = (0..room.min(70)).chain(room.saturating_sub(70)..room);
            assert!(lanes.into_iter().all(|lane| test(at(linear.1, lane), lane)));
        };
        let (below, above, equals) =
            (linear.below(bound), linear.above(bound), linear.equals(bound));
        holds(below.1, &|x, _| below.0 == (x < order(bound)));
        holds(above.1, &|x, _| above.0 == (x > order(bound)));
        holds(equals.1, &|x, _| equals.0 == (x == order(bound)));
        holds(linear.min(bound).1, &|x, _| x <= order(bound));
        holds(linear.max(bound).1, &|x, _| x >= order(bound));
        let ((quotient, remainder), room) = linear.divide(bound);
        holds(room, &|x, lane| {
            (order(quotient), at(remainder, lane)) == (x / order(bound), x % order(bound))
        });

        let lanes = linear.lanes();
        let less = lanes.lanes().iter().rev().map(|&x| order(x) < order(bound));
        let bits = less.fold(0, |bits, less| bits << 1 | Bits::from(less));
        assert_eq!(linear.bits_below::<false>(bound, s.mask(bits)), bits);
    }
    assert!(roomy > 5000, "{roomy}");
}

fn check_memory<S: Lanes, T, const RACY: bool>(s: S, r: impl Lanes, samples: &mut Samples)
where
    T: view::Element<Lane: Into<u64>> + bytemuck::Pod + Into<u64>,
{
    let len = 2 * S::N + 3;
    for round in 0..600 {
        let mut data = std::vec![T::zeroed(); len];
        bytemuck::cast_slice_mut(&mut data).fill_with(|| samples.bits() as u8);
        let mut expected: Vec<u64> = data.iter().map(|&x| x.into()).collect();
        let base = (samples.bits() as u32 % (len as u32 + 2)).wrapping_sub(2);
        let index = match round % 3 {
            0 => Linear::<S, 1, false>(s, base).lanes(),
            1 => Divisor::<false>::new(len as u32 - 2)
                .remainder(s, Linear::<S, 1, false>(s, base).lanes()),
            _ if round % 7 < 3 => s.xor_u32(s.ramp(1 + round % 2), s.splat_u32(base)),
            _ => samples.vector(|from| from.bits() as u32 % 40),
        };
        let wanted = if round % 4 == 0 { S::ALL } else { samples.bits() as Bits };
        let bits = wanted & s.bits(s.lt_u32(index, s.splat_u32(len as u32)));
        if bits == 0 {
            continue;
        }
        let active = Mask::from_bits(s, bits);
        let mut values = T::Vector::<S>::zero();
        bytemuck::cast_slice_mut(values.lanes_mut()).fill_with(|| samples.bits() as u8);
        // SAFETY: only the lanes that are in bounds are active.
        let loaded = unsafe {
            let view = View::<T, RACY>::new(data.as_mut_ptr().cast(), len as u32, false);
            let clusters = view.clusters(s, r, index, active);
            let loaded = [view.runs(s, index, active), view.gather(s, index, active), clusters];
            match round % 5 {
                0 | 1 => view.set_runs(s, index, values, active),
                _ => view.set_clusters(s, r, index, values, active),
            }
            loaded
        };
        for (lane, loaded) in register::each(bits).flat_map(|lane| loaded.map(|v| (lane, v))) {
            assert_eq!(loaded.lanes()[lane].into(), expected[index.lanes()[lane] as usize]);
        }
        for lane in register::each(bits) {
            let stored = values.lanes()[lane].into() & u64::MAX >> (64 - 8 * size_of::<T>());
            expected[index.lanes()[lane] as usize] = stored;
        }
        assert_eq!(data.iter().map(|&x| x.into()).collect::<Vec<u64>>(), expected);
    }
}

fn check_pieces<S: Lanes, const K: usize>(s: S, samples: &mut Samples) {
    for round in 0..100 {
        let mut data: Vec<u32> = (0..40 + K).map(|_| samples.bits() as u32).collect();
        let mut expected = data.clone();
        let index: S::U32 = samples.vector(|from| from.bits() as u32 % 44);
        let wanted = if round % 4 == 0 { S::ALL } else { samples.bits() as Bits };
        let active = Mask::from_bits(s, wanted & s.bits(s.le_u32(index, s.splat_u32(40))));
        if active.bits == 0 {
            continue;
        }
        let fields: [S::U32; K] = core::array::from_fn(|_| sample!(s, samples, U32));
        // SAFETY: only the lanes whose words are in bounds are active.
        let loaded = unsafe {
            let view = View::<u32, true>::new(data.as_mut_ptr().cast(), data.len() as u32, false);
            let loaded = view.pieces::<S, K>(s, index, active);
            view.set_pieces(s, index, fields, active);
            loaded
        };
        let piece = |lane: usize| index.lanes()[lane] as usize..index.lanes()[lane] as usize + K;
        for lane in register::each(active.bits) {
            assert_eq!(loaded.map(|field| field.lanes()[lane]), expected[piece(lane)]);
        }
        for lane in register::each(active.bits) {
            expected[piece(lane)].copy_from_slice(&fields.map(|field| field.lanes()[lane]));
        }
        assert_eq!(data, expected);
    }
}

fn check_fields<S: Lanes, const K: usize>(s: S, samples: &mut Samples) {
    for round in 0..20 {
        let mut data: Vec<u32> = (0..K * S::N + 1).map(|_| samples.bits() as u32).collect();
        let mut expected = data.clone();
        let bits = if round % 4 == 0 { S::ALL } else { samples.bits() as Bits & S::ALL | 1 };
        let fields: [S::U32; K] = core::array::from_fn(|_| sample!(s, samples, U32));
        // SAFETY: every lane's words are in bounds.
        let loaded = unsafe {
            let view = View::<u32, true>::new(data.as_mut_ptr().cast(), data.len() as u32, false);
            let loaded = view.fields::<S, K, false>(s, 1, Mask::from_bits(s, bits));
            view.set_fields::<S, K, false>(s, 1, fields, Mask::from_bits(s, bits));
            loaded
        };
        for lane in register::each(bits) {
            let own = &mut expected[1 + K * lane..][..K];
            assert_eq!(loaded.map(|field| field.lanes()[lane]), *own);
            own.copy_from_slice(&fields.map(|field| field.lanes()[lane]));
        }
        assert_eq!(data, expected);
    }
}

fn check_window<S: Lanes>(s: S, samples: &mut Samples) {
    let mut data: Vec<u32> = (0..2 * S::N + 3).map(|_| samples.bits() as u32).collect();
    let (expected, mut kept) = (data.clone(), S::U32::zero());
    // SAFETY: the view is of `data`, which nothing else uses.
    let view =
        unsafe { View::<u32, false>::new(data.as_mut_ptr().cast(), data.len() as u32, true) };
    for (round, row) in (0..).zip(expected[1..].windows(S::N)) {
        // SAFETY: the row is in bounds.
        assert_eq!(unsafe { view.window(s, 1 + round, round, &mut kept) }.lanes(), row);
    }
}

fn check<S: Lanes>(s: S) {
    let samples = &mut Samples(0x9e37_79b9_7f4a_7c15);
    ops::compare_with_scalar(s, samples);
    check_division(s, samples);
    check_speculation::<S, 1, false>(s, samples);
    check_speculation::<S, 3, true>(s, samples);
    check_speculation::<S, -1, false>(s, samples);
    check_speculation::<S, -2, true>(s, samples);
    check_pieces::<S, 2>(s, samples);
    check_pieces::<S, 3>(s, samples);
    check_pieces::<S, 4>(s, samples);
    check_fields::<S, 3>(s, samples);
    check_fields::<S, 8>(s, samples);
    check_fields::<_, 8>(Pair(s), samples);
    check_window(s, samples);
    check_window(Pair(s), samples);
    macro_rules! each_element {
        ($($ty:ty),*) => {$(
            check_memory::<S, $ty, false>(s, s, samples);
            check_memory::<S, $ty, true>(s, s, samples);
        )*};
    }
    each_element!(u8, u16, u32, u64);
    check_memory::<_, u32, false>(Pair(s), s, samples);
}

/// Checks a level, or says past the test harness's capture that it could not.
#[cfg(target_arch = "x86_64")]
fn check_if_present<S: Lanes>(name: &str, level: Option<S>) {
    use std::io::Write;
    match level {
        Some(level) => check(level),
        None => writeln!(std::io::stderr(), "SKIPPED: this processor has no {name}").unwrap(),
    }
}

#[test]
fn several_scalars() {
    check(Pair(Pair(One)));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn avx2() {
    check_if_present("AVX2", avx2::Avx2::detect());
}

#[test]
#[cfg(target_arch = "x86_64")]
fn avx512() {
    check_if_present("AVX-512", avx512::Avx512::detect());
}

#[test]
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
fn neon() {
    check(neon::Neon);
}
