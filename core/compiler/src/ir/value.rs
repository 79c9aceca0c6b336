//! Scalar types, and the handles that carry them.

/// A scalar type. The language's `usize` is `U32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the Rust type of the same name")]
pub enum Type {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Type {
    /// The type's name in Rust.
    pub fn name(self) -> &'static str {
        const NAMES: [&str; 12] =
            ["bool", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f16", "f32", "f64"];
        NAMES[self as usize]
    }

    /// Bytes in memory.
    pub fn size(self) -> u32 {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Bits in a value.
    pub fn bits(self) -> u32 {
        if self == Self::Bool { 1 } else { self.size() * 8 }
    }

    /// Whether it is `F16`, `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether it is an integer, signed or not.
    pub fn is_int(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The type of the values that a memory of this type holds once narrow types are gone:
    /// integers are extended to 32 bits, and an `F16` is its bits in a `U32`.
    pub fn loaded(self) -> Self {
        match self {
            Self::U8 | Self::U16 | Self::F16 => Self::U32,
            Self::I8 | Self::I16 => Self::I32,
            wide => wide,
        }
    }

    /// The least and greatest value of an integer or `Bool`.
    pub fn range(self) -> (i128, i128) {
        if self.is_signed() {
            (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1)
        } else {
            (0, (1 << self.bits()) - 1)
        }
    }
}

/// A constant scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Const {
    /// Its type.
    pub ty: Type,
    /// Its bits, with zeros above the type's width.
    pub bits: u64,
}

impl Const {
    /// An integer or `Bool`, wrapped to the type's width.
    pub fn int(ty: Type, value: i128) -> Self {
        let bits = value as u64 & (u64::MAX >> (64 - ty.bits()));
        Self { ty, bits }
    }

    /// A float, rounded once to the type's precision.
    pub fn float(ty: Type, value: f64) -> Self {
        let bits = match ty {
            Type::F16 => half::f16::from_f32(round_to_odd(value)).to_bits().into(),
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self { ty, bits }
    }

    /// The value of an integer or `Bool`.
    pub fn as_int(self) -> i128 {
        let unused = 64 - self.ty.bits();
        if self.ty.is_signed() {
            (((self.bits << unused) as i64) >> unused).into()
        } else {
            self.bits.into()
        }
    }

    /// The value of a float.
    pub fn as_float(self) -> f64 {
        match self.ty {
            Type::F16 => half::f16::from_bits(self.bits as u16).to_f64(),
            Type::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }
}

/// Narrows so that rounding the result again, to `f16`, is the same as rounding once.
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if f64::from(near) == value || value.is_nan() {
        return near;
    }
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// The result of the statement that defines this number.
    Id(u32, Type),
    /// A constant, which needs no statement.
    Const(Const),
}

impl Value {
    /// An integer or `Bool` constant, wrapped to the type's width.
    pub fn int(ty: Type, value: i128) -> Self {
        Self::Const(Const::int(ty, value))
    }

    /// A float constant.
    pub fn float(ty: Type, value: f64) -> Self {
        Self::Const(Const::float(ty, value))
    }

    /// A `U32` constant.
    pub fn u32(value: u32) -> Self {
        Self::int(Type::U32, value.into())
    }

    /// A `Bool` constant.
    pub fn bool(value: bool) -> Self {
        Self::int(Type::Bool, value.into())
    }

    /// The constant with all bits clear.
    pub fn zero(ty: Type) -> Self {
        Self::Const(Const { ty, bits: 0 })
    }

    /// Its type.
    pub fn ty(self) -> Type {
        match self {
            Self::Id(_, ty) | Self::Const(Const { ty, .. }) => ty,
        }
    }

    /// The constant, if it is one.
    pub fn constant(self) -> Option<Const> {
        match self {
            Self::Const(constant) => Some(constant),
            Self::Id(..) => None,
        }
    }

    /// The number, if it is an integer or `Bool` constant.
    pub fn as_int(self) -> Option<i128> {
        let constant = self.constant().filter(|constant| !constant.ty.is_float());
        constant.map(Const::as_int)
    }
}

/// A mutable scalar that belongs to one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var {
    /// Its number.
    pub id: u32,
    /// Its type.
    pub ty: Type,
}
