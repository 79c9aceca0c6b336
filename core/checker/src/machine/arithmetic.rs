//! The operations whose results depend on their operands alone.

use super::Machine;
use crate::code::{Code, Op, Type};
use core::mem;
use core::ops::{Add, Div, Mul, Neg, Sub};
use half::f16;
use libm::Libm;

/// How many units in the last place a nudged sum is raised by.
const NUDGE: usize = 4;

trait Float:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const SIGN: u64;

    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
    fn is_nan(self) -> bool;
    /// A little more, unless it is infinite.
    fn nudged(self) -> Self;
    fn fused(self, b: Self, c: Self) -> Self;
    /// The function for a square root, or for a way to round.
    fn function(code: Code) -> fn(Self) -> Self;

    #[inline(always)]
    fn sum(self, b: Self, is_nudged: bool) -> Self {
        let sum = self + b;
        if is_nudged && (sum - self != b || sum - b != self) { sum.nudged() } else { sum }
    }

    #[inline(always)]
    fn lesser(self, b: Self) -> Self {
        if b < self || self.is_nan() { b } else { self }
    }

    #[inline(always)]
    fn greater(self, b: Self) -> Self {
        if self < b || self.is_nan() { b } else { self }
    }
}

macro_rules! floats {
    ($($F:ident: $Bits:ident),*) => {$(
        impl Float for $F {
            const SIGN: u64 = 1 << ($Bits::BITS - 1);

            #[inline(always)]
            fn of(bits: u64) -> Self {
                Self::from_bits(bits as $Bits)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                $F::is_nan(self)
            }

            fn nudged(self) -> Self {
                if self.is_finite() { (0..NUDGE).fold(self, |it, _| it.next_up()) } else { self }
            }

            fn fused(self, b: Self, c: Self) -> Self {
                Libm::<$F>::fma(self, b, c)
            }

            fn function(code: Code) -> fn(Self) -> Self {
                match code {
                    Code::Sqrt => Libm::<$F>::sqrt,
                    Code::Floor => Libm::<$F>::floor,
                    Code::Ceil => Libm::<$F>::ceil,
                    Code::Trunc => Libm::<$F>::trunc,
                    _ => Libm::<$F>::rint,
                }
            }
        }
    )*};
}

floats!(f32: u32, f64: u64);

/// The value of a signed integer, or of an unsigned one with fewer than 64 bits.
#[inline(always)]
fn signed(ty: Type, bits: u64) -> i64 {
    let spare = if ty.is_signed() { 64 - 8 * ty.size() } else { 0 };
    ((bits << spare) as i64) >> spare
}

/// The nearest `f64` to a scalar.
pub(crate) fn number(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::of(bits).into(),
        Type::F64 => f64::of(bits),
        Type::U64 => bits as f64,
        _ => signed(ty, bits) as f64,
    }
}

/// What an atomic or a subgroup operation makes of two values of 32 bits.
pub(super) fn combine(code: Code, ty: Type, is_nudged: bool, a: u64, b: u64) -> u64 {
    use Code::*;
    let (x, y, is_float) = (f32::of(a), f32::of(b), ty.is_float());
    match code {
        Swap | CompareExchange => b,
        AtomicAnd => a & b,
        AtomicOr => a | b,
        AtomicXor => a ^ b,
        AtomicMin | SubgroupMin if is_float => x.lesser(y).bits(),
        AtomicMax | SubgroupMax if is_float => x.greater(y).bits(),
        AtomicMin | SubgroupMin => core::cmp::min_by_key(a, b, |&it| signed(ty, it)),
        AtomicMax | SubgroupMax => core::cmp::max_by_key(a, b, |&it| signed(ty, it)),
        _ if is_float => x.sum(y, is_nudged).bits(),
        _ => (a as u32).wrapping_add(b as u32).into(),
    }
}

/// Sums of `f16` are made in `f32`, so this is where they round.
#[inline(always)]
fn to_half(value: f32, is_nudged: bool) -> f16 {
    let half = f16::from_f32(value);
    match is_nudged && half.is_finite() && half.to_f32() != value {
        // The next one up has the next bits, or below zero the previous ones.
        true if value > 0.0 && half < f16::MAX => f16::from_bits(half.to_bits() + 1),
        true if half < f16::ZERO => f16::from_bits(half.to_bits() - 1),
        _ => half,
    }
}

fn cast(from: Type, to: Type, a: u64) -> u64 {
    match (from, to) {
        // Going through `f64` would round a 64-bit integer twice.
        (Type::U64, Type::F32) => (a as f32).bits(),
        (Type::I64, Type::F32) => (a as i64 as f32).bits(),
        (_, Type::F32) => (number(from, a) as f32).bits(),
        (_, Type::F64) => number(from, a).bits(),
        (Type::F32 | Type::F64, Type::U32) => (number(from, a) as u32).into(),
        (Type::F32 | Type::F64, Type::I32) => (number(from, a) as i32 as u32).into(),
        (Type::F32 | Type::F64, Type::U64) => number(from, a) as u64,
        (Type::F32 | Type::F64, _) => number(from, a) as i64 as u64,
        (_, Type::U32 | Type::I32) => (a as u32).into(),
        _ => signed(from, a) as u64,
    }
}

impl Machine<'_> {
    /// Gives each running unit what `f` makes of its first `N` operands.
    #[inline(never)]
    fn map<const N: usize>(&mut self, op: &Op, f: impl Fn([u64; N]) -> u64) {
        let mut out = mem::take(&mut self.rows[op.out as usize]);
        let rows: [_; N] = core::array::from_fn(|nth| self.row(op.args[nth]));
        if rows.iter().all(|row| row.spread == 0) {
            out.fill(f(rows.map(|row| row.at(0))));
        } else {
            let (lanes, rows) = (out.vary(self.units), rows.map(|it| (&it.lanes[..], it.spread)));
            for &unit in &self.active {
                let unit = usize::from(unit);
                lanes[unit] = f(rows.map(|(lanes, spread)| lanes[unit & spread]));
            }
        }
        self.rows[op.out as usize] = out;
    }

    pub(super) fn arithmetic(&mut self, op: &Op) {
        match (op.code, op.ty) {
            (Code::Copy, _) => self.map(op, |[a]| a),
            (Code::Select, _) => self.map(op, |[test, a, b]| if test != 0 { a } else { b }),
            (Code::Cast, from) => self.map(op, |[a]| cast(from, Type::ALL[op.extra as usize], a)),
            (Code::FromHalf, _) => self.map(op, |[a]| f16::from_bits(a as u16).to_f32().bits()),
            (Code::ToHalf, _) => {
                let is_nudged = self.mode.is_nudged;
                self.map(op, |[a]| to_half(f32::of(a), is_nudged).to_bits().into());
            }
            (_, Type::F32) => self.float::<f32>(op),
            (_, Type::F64) => self.float::<f64>(op),
            _ => self.integer(op),
        }
    }

    fn float<F: Float>(&mut self, op: &Op) {
        // The math functions count on how their sums round.
        let nudge = self.mode.is_nudged && !self.program.lines[op.line as usize].is_hidden;
        let x = F::of;
        match op.code {
            Code::Neg => self.map(op, |[a]| a ^ F::SIGN),
            Code::Abs => self.map(op, |[a]| a & !F::SIGN),
            Code::Add => self.map(op, |[a, b]| x(a).sum(x(b), nudge).bits()),
            Code::Sub if nudge => self.map(op, |[a, b]| x(a).sum(-x(b), true).bits()),
            Code::Sub => self.map(op, |[a, b]| (x(a) - x(b)).bits()),
            Code::Mul => self.map(op, |[a, b]| (x(a) * x(b)).bits()),
            Code::Div => self.map(op, |[a, b]| (x(a) / x(b)).bits()),
            Code::Min => self.map(op, |[a, b]| x(a).lesser(x(b)).bits()),
            Code::Max => self.map(op, |[a, b]| x(a).greater(x(b)).bits()),
            Code::Eq => self.map(op, |[a, b]| (x(a) == x(b)).into()),
            Code::Lt => self.map(op, |[a, b]| (x(a) < x(b)).into()),
            Code::Le => self.map(op, |[a, b]| (x(a) <= x(b)).into()),
            Code::MulAdd if self.program.is_strict => {
                self.map(op, |[a, b, c]| x(a).fused(x(b), x(c)).bits());
            }
            Code::MulAdd => self.map(op, |[a, b, c]| (x(a) * x(b)).sum(x(c), nudge).bits()),
            code => self.map(op, |[a]| F::function(code)(x(a)).bits()),
        }
    }

    fn integer(&mut self, op: &Op) {
        let ty = op.ty;
        let width = if ty == Type::Bool { 1 } else { 8 * ty.size() as u32 };
        let ones = u64::MAX >> (64 - width);
        // Flipping the sign bit orders signed integers as unsigned ones.
        let flip = u64::from(ty.is_signed()) << (width - 1);
        let x = |bits| signed(ty, bits);
        match op.code {
            Code::Not => self.map(op, |[a]| a ^ ones),
            Code::CountOnes => self.map(op, |[a]| a.count_ones().into()),
            Code::LeadingZeros => self.map(op, |[a]| (a.leading_zeros() + width - 64).into()),
            Code::Add => self.map(op, |[a, b]| a.wrapping_add(b) & ones),
            Code::Sub => self.map(op, |[a, b]| a.wrapping_sub(b) & ones),
            Code::Mul => self.map(op, |[a, b]| a.wrapping_mul(b) & ones),
            Code::MulHigh => self.map(op, |[a, b]| x(a).wrapping_mul(x(b)) as u64 >> 32),
            Code::Div if flip == 0 => self.map(op, |[a, b]| a.checked_div(b).unwrap_or(0)),
            Code::Rem if flip == 0 => self.map(op, |[a, b]| a.checked_rem(b).unwrap_or(0)),
            Code::Div => self.map(op, |[a, b]| x(a).checked_div(x(b)).unwrap_or(0) as u64 & ones),
            Code::Rem => self.map(op, |[a, b]| x(a).checked_rem(x(b)).unwrap_or(0) as u64 & ones),
            Code::And => self.map(op, |[a, b]| a & b),
            Code::Or => self.map(op, |[a, b]| a | b),
            Code::Xor => self.map(op, |[a, b]| a ^ b),
            Code::Shl => self.map(op, |[a, b]| a.wrapping_shl(b as u32) & ones),
            Code::Shr if flip == 0 => self.map(op, |[a, b]| a.wrapping_shr(b as u32)),
            Code::Shr => self.map(op, |[a, b]| x(a).wrapping_shr(b as u32) as u64 & ones),
            Code::Min => self.map(op, |[a, b]| (a ^ flip).min(b ^ flip) ^ flip),
            Code::Max => self.map(op, |[a, b]| (a ^ flip).max(b ^ flip) ^ flip),
            Code::Eq => self.map(op, |[a, b]| (a == b).into()),
            Code::Lt => self.map(op, |[a, b]| (a ^ flip < b ^ flip).into()),
            Code::Le => self.map(op, |[a, b]| (a ^ flip <= b ^ flip).into()),
            code => unreachable!("{code:?} takes no integers"),
        }
    }
}
