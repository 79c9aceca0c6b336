//! The primitive operations. Everything else is written with these, in the prelude.

use super::Value;

/// Where a unit is. An axis is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The unit's place in the grid.
    GlobalId(usize),
    /// The unit's place in its group.
    LocalId(usize),
    /// The unit's place in its group, with x running fastest and z slowest.
    LocalIndex,
    /// The group's place in the grid.
    GroupId(usize),
    /// How many groups the grid has.
    GroupCount(usize),
    /// Units in a full subgroup.
    SubgroupSize,
    /// The unit's place in its subgroup.
    SubgroupLane,
    /// The subgroup's place in its group.
    SubgroupId,
    /// How many subgroups the group has.
    SubgroupCount,
}

/// An operation on one value. The result has the operand's type unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Flips every bit of an integer or `Bool`.
    Not,
    /// Flips a float's sign. Integers subtract from zero instead.
    Neg,
    /// Clears a float's sign.
    Abs,
    /// The square root.
    Sqrt,
    /// Rounds down.
    Floor,
    /// Rounds up.
    Ceil,
    /// Rounds toward zero.
    Trunc,
    /// Rounds to the nearest whole number, and ties to the even one.
    RoundEven,
    /// Counts an integer's set bits, as a `U32`.
    CountOnes,
    /// Counts an integer's leading zeros, as a `U32`.
    LeadingZeros,
    /// The same float, but nothing may fuse or reassociate across it.
    Fence,
    /// The `F32` equal to the `f16` in the low half of a `U32`. Only `legalise` makes it.
    FromHalf,
    /// The `U32` bits of the `f16` nearest an `F32`, ties to even. Only `legalise` makes it.
    ToHalf,
}

/// An operation on two values of one type, shifts apart. Integer arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The product.
    Mul,
    /// The high half of the 64-bit product of two `U32`s or two `I32`s.
    MulHigh,
    /// The quotient. Where Rust would panic it gives any value, and never traps.
    Div,
    /// The remainder of two integers. Where Rust would panic it gives any value, and never traps.
    Rem,
    /// Bitwise and, on integers or `Bool`s.
    And,
    /// Bitwise or, on integers or `Bool`s.
    Or,
    /// Bitwise exclusive or, on integers or `Bool`s.
    Xor,
    /// Shifts left, by a `U32` that is less than the type's width.
    Shl,
    /// Shifts right, by a `U32` that is less than the type's width. Signed types keep their sign.
    Shr,
    /// `b` if `b < a` or `a` is NaN, and otherwise `a`.
    Min,
    /// `b` if `a < b` or `a` is NaN, and otherwise `a`.
    Max,
    /// Equality of numbers; false for NaN. `a != b` is its [`Unary::Not`].
    Eq,
    /// Less than, on numbers; false for NaN.
    Lt,
    /// Less than or equal, on numbers; false for NaN.
    Le,
}

impl Binary {
    /// Whether the result is a `Bool`.
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Lt | Self::Le)
    }
}

/// A relaxed update of a `U32` or `I32`. `Add` and `Swap` also take an `F32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Adds. Subtraction adds the negation.
    Add,
    /// Keeps the lesser.
    Min,
    /// Keeps the greater.
    Max,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Replaces.
    Swap,
    /// Replaces if the old value equals this one. It never fails spuriously.
    CompareExchange(Value),
}

/// An operation across a subgroup, on a `U32`, `I32` or `F32` unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubgroupOp {
    /// The sum.
    Sum,
    /// The least, ignoring NaN.
    Min,
    /// The greatest, ignoring NaN.
    Max,
    /// The sum over this lane and those before it.
    InclusiveSum,
    /// The sum over the lanes before this one.
    ExclusiveSum,
    /// The value in the first lane that takes part.
    First,
    /// The value in the lane that this `U32` names; any value if that lane takes no part.
    Shuffle(Value),
    /// Whether a `Bool` is true in any lane.
    Any,
    /// A `U32` with the `Bool` of each of 32 lanes, starting at 32 times this number.
    Ballot(u32),
}
