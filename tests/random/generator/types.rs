//! The types that kernels compute in, and their edge values.

use crate::code::Code;
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Unsigned(u32),
    Signed(u32),
    Float(u32),
    /// `usize`, which the twin calls `u32`.
    Size,
}

use Type::*;

pub const U32: Type = Unsigned(32);
pub const I32: Type = Signed(32);

/// With the usual ones more than once.
pub const INTEGERS: [Type; 14] = [
    U32,
    U32,
    U32,
    U32,
    I32,
    I32,
    Size,
    Size,
    Unsigned(8),
    Signed(8),
    Unsigned(16),
    Signed(16),
    Unsigned(64),
    Signed(64),
];

impl Type {
    pub fn name(self) -> Code {
        match self {
            Bool => code!("bool"),
            Unsigned(bits) => code!("u{bits}"),
            Signed(bits) => code!("i{bits}"),
            Float(bits) => code!("f{bits}"),
            Size => code!("usize", "u32"),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Unsigned(bits) | Signed(bits) | Float(bits) => bits,
            Bool | Size => 32,
        }
    }

    /// The integer with these low bits.
    pub fn integer(self, bits: u64) -> Code {
        let (name, spare) = (self.name(), 64 - self.bits());
        let value = match self {
            Signed(_) => i128::from((bits << spare) as i64 >> spare),
            _ => i128::from(bits << spare >> spare),
        };
        code!("({value}{name})"; name)
    }

    /// Floats are small whole numbers, unless the kernel has `any_floats`.
    pub fn literal(self, rng: &mut Rng, any_floats: bool) -> Code {
        let (name, top) = (self.name(), 1u64 << (self.bits() - 1));
        match self {
            Bool => {
                let value = rng.bool();
                code!("{value}")
            }
            Float(_) if any_floats && rng.bool() => {
                let edges = ["NAN", "INFINITY", "NEG_INFINITY", "MAX", "MIN_POSITIVE", "EPSILON"];
                let numbers =
                    ["-0.0", "0.5", "-2.5", "0.1", "1e-40", "2147483648.0", "4294967296.0"];
                match (rng.choice(edges), rng.choice(numbers), rng.bool()) {
                    (Some(edge), _, true) => code!("{name}::{edge}"; name),
                    (_, number, _) => {
                        let number = number.expect("there are some");
                        code!("({number}{name})"; name)
                    }
                }
            }
            Float(_) => {
                let value = rng.i8(-9..10);
                code!("({value}.0{name})"; name)
            }
            _ => self.integer(match rng.u8(0..8) {
                0 => [top, top - 1, top + 1, u64::MAX, u64::MAX - 1][rng.usize(0..5)],
                1 => (1u64 << rng.u32(0..self.bits())) - rng.u64(0..2),
                2 => rng.u64(..),
                _ => rng.u64(0..20),
            }),
        }
    }
}
