//! A kernel as the interpreter takes it. The compiler's IR says what each operation means.

mod bytes;
mod compact;

use alloc::vec::Vec;

/// The number of a register, which holds a scalar for each unit, with zeros above its width.
pub type Register = u32;

/// The register that stands where an operation has no such operand, or no result.
pub const NONE: Register = 0;

/// One kernel instance. Its values have at least 32 bits, or are `Bool`.
#[derive(Debug, Default)]
pub struct Program<'a> {
    /// Whether [`Code::MulAdd`] rounds once.
    pub is_strict: bool,
    /// The fewest lanes that any device gives a subgroup of this kernel.
    pub least_subgroup: u32,
    /// How many registers there are.
    pub registers: u32,
    /// The registers that no operation writes, with their bits.
    pub constants: Vec<(Register, u64)>,
    /// The names of files and arrays.
    pub names: Vec<&'a str>,
    /// The places in the source.
    pub lines: Vec<Line>,
    /// What loads and stores name.
    pub memories: Vec<Memory<'a>>,
    /// What each unit runs.
    pub ops: Vec<Op>,
}

/// A line of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line {
    /// One of [`Program::names`].
    pub file: u32,
    /// The line, from 1.
    pub number: u32,
    /// Whether the code is inside a function of the language's own, which that line calls.
    pub is_hidden: bool,
}

/// A flat array of one scalar type.
#[derive(Debug)]
pub struct Memory<'a> {
    /// Its name in the source.
    pub name: &'a str,
    /// What it stores.
    pub ty: Type,
    /// Whether loads and stores are atomic too.
    pub is_atomic: bool,
    /// Where it lives.
    pub space: Space<'a>,
    /// In group memory, the lengths of the nested arrays that it stands for, outermost first.
    pub lengths: Vec<u32>,
}

/// Where a [`Memory`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space<'a> {
    /// All the bytes of the slice argument with this number.
    Buffer(u32),
    /// This many scalars for each group.
    Group(u32),
    /// This many scalars for each unit.
    Private(u32),
    /// Constants, with their low bytes first.
    Table(&'a [u8]),
}

/// One step.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    /// What it does.
    pub code: Code,
    /// The type that it works on.
    pub ty: Type,
    /// Where its result goes.
    pub out: Register,
    /// Its operands, and then [`NONE`].
    pub args: [Register; 3],
    /// A number whose meaning depends on the code.
    pub extra: u32,
    /// One of [`Program::lines`].
    pub line: u32,
}

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[allow(missing_docs, reason = "each is named as in the compiler's IR")]
        pub enum $name {
            $($(#[$note])* $variant,)*
        }

        impl $name {
            /// Each of them, at its own number.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

numbered! {
    /// A scalar type.
    Type { Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64, }
}

numbered! {
    /// What an [`Op`] does. Those before `Set` do nothing but give a result.
    Code {
        // `extra` is the axis, the word or the slice argument.
        GlobalId, LocalId, LocalIndex, GroupId, GroupCount, Word, Len,
        SubgroupSize, SubgroupLane, SubgroupId, SubgroupCount,
        SubgroupSum, SubgroupMin, SubgroupMax, InclusiveSum, ExclusiveSum, First, Shuffle, Any,
        /// `extra` is which 32 lanes.
        Ballot,
        Copy, Select, Not, Neg, Abs, Sqrt, Floor, Ceil, Trunc, RoundEven, CountOnes, LeadingZeros,
        FromHalf, ToHalf,
        /// `extra` is the number of the result's type.
        Cast,
        Add, Sub, Mul, MulHigh, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, Eq, Lt, Le, MulAdd,
        /// In this, `Store` and the atomics, `extra` is the memory and the first operand the index.
        Load,
        /// Copies to a register that keeps its value in the units that are not running.
        Set,
        Store, AtomicAdd, AtomicMin, AtomicMax, AtomicAnd, AtomicOr, AtomicXor, Swap,
        /// Its third operand is the value that it expects.
        CompareExchange,
        /// Faults at the site `extra`. Any further operands are an index and a length.
        Check,
        /// In these three an index should be within a length, of the array that `extra` names.
        Unchecked, UncheckedEnd, Guarded,
        /// Its operand is a float that hidden code has given.
        Result,
        /// Adds a word to those of the next `Print`.
        Argument,
        /// `extra` is which printer.
        Print,
        Barrier,
        /// Each of these four has an `End`. A `Loop` has an `extra` of 1 if it is finite.
        If, Block, Loop, For,
        Else, End,
        /// Leaves the statement that has `extra` others around it.
        Break,
    }
}

impl Type {
    /// Bytes in memory.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether it is `F16`, `F32` or `F64`.
    pub fn is_float(self) -> bool {
        self >= Self::F16
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl Code {
    /// Whether it starts a statement that an `End` ends.
    pub fn opens(self) -> bool {
        (Self::If..=Self::For).contains(&self)
    }

    /// Whether its result may depend on the size of a subgroup.
    pub fn sees_subgroups(self) -> bool {
        (Self::SubgroupSize..=Self::Ballot).contains(&self)
    }
}
