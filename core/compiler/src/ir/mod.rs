//! The typed, structured IR between the front ends and the back ends.
//!
//! A [`Kernel`] describes what one unit does. It holds scalars only: the front end inlines every
//! call, splits vectors, tuples and structs into their leaves, and flattens arrays into
//! [`Memory`].
//!
//! A [`Value`] is defined once, and is visible in the rest of the statement list that defines it,
//! nested lists included. Whatever must leave a list goes through a [`Var`].
//!
//! No operation faults by itself. Where Rust would panic, the front end puts a [`Stmt::Check`]
//! first, and an access is in bounds for every unit that passed the checks before it.

mod build;
mod fold;
mod matrix;
mod note;
mod op;
mod print;
mod query;
mod value;
mod walk;

pub use build::Builder;
pub use fold::fold;
pub use matrix::{MatrixAction, MatrixOp, Strided};
pub use note::{Bound, BoundKind, Line, Note};
pub use op::{AtomicOp, Binary, Builtin, SubgroupOp, Unary};
pub(crate) use query::{breaks_to, can_fault, definitions, ends_in_break, has_barrier, variables};
pub use value::{Const, Type, Value, Var};
pub use walk::{any, walk, walk_mut};

use proc_macro2::{Span, TokenStream};

/// The most units in a group.
pub(crate) const MAX_UNITS: u32 = 1024;
/// `kernlet::launch::MAX_BUFFERS`.
pub(crate) const MAX_BUFFERS: usize = 32;

/// One instance of a kernel: nothing in it is generic.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The name that errors give, such as `fir` or `add<f32, 4>`.
    pub name: String,
    /// Units in a group, along x, y and z.
    pub group: [u32; 3],
    /// Floats round exactly as written: nothing fuses, and [`Expr::MulAdd`] always does.
    pub strict: bool,
    /// Whether stores to a large buffer may bypass the cache.
    pub streaming: bool,
    /// Whether it comes from a shader. Its barriers may then be anywhere, and its subgroups have at
    /// least four lanes.
    pub imported: bool,
    /// The buffer arguments, in order.
    pub buffers: Vec<Buffer>,
    /// How many 32-bit words the other arguments take.
    pub words: u32,
    /// Indexed by [`MemoryId`].
    pub memories: Vec<Memory>,
    /// Indexed by [`SiteId`].
    pub sites: Vec<Site>,
    /// For each [`Stmt::Print`], a Rust closure that takes its words as a `&[u32]`.
    pub printers: Vec<TokenStream>,
    /// The next unused number for a value, variable or label.
    pub next_id: u32,
    /// What each unit runs.
    pub body: Vec<Stmt>,
}

impl Kernel {
    /// How many units a group has.
    pub fn units(&self) -> u32 {
        self.group.iter().product()
    }

    /// The memory behind a handle.
    pub fn memory(&self, id: MemoryId) -> &Memory {
        &self.memories[id.0 as usize]
    }

    /// Removes the statements that pass `test`, however deeply they are nested.
    pub(crate) fn remove(&mut self, test: fn(&Stmt) -> bool) {
        let strip = |list: &mut Vec<Stmt>| list.retain(|stmt| !test(stmt));
        strip(&mut self.body);
        walk_mut(&mut self.body, &mut |stmt| stmt.lists_mut().for_each(strip));
    }

    /// Whether nothing can write `id` during a launch.
    pub(crate) fn is_read_only(&self, id: MemoryId) -> bool {
        match self.memory(id).space {
            Space::Buffer(buffer) => !self.buffers[buffer as usize].writable,
            Space::Table(_) => true,
            Space::Group(_) | Space::Private(_) => false,
        }
    }
}

/// A slice argument.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// The argument's name.
    pub name: String,
    /// Bytes in one element.
    pub element_size: u32,
    /// The fewest elements that it may have.
    pub min_len: u32,
    /// Whether the argument is `&mut`.
    pub writable: bool,
}

/// A flat array of one scalar type. An index counts scalars of that type.
#[derive(Clone, Debug)]
pub struct Memory {
    /// The name in the source, to make emitted code readable.
    pub name: String,
    /// What it stores. `Bool` is for private arrays, group memory and tables only.
    pub ty: Type,
    /// Where it lives.
    pub space: Space,
    /// Whether the source declares it `Atomic`, which makes loads and stores atomic too.
    pub atomic: bool,
}

/// Where a [`Memory`] lives.
#[derive(Clone, Debug, PartialEq)]
pub enum Space {
    /// All the bytes of the buffer argument with this number. A buffer of structs has one memory
    /// for each scalar type in the struct: they overlay each other, and each is used only at its
    /// own fields.
    Buffer(u32),
    /// This many scalars for each group, zero when the group starts.
    Group(u32),
    /// This many scalars for each unit, written before they are read.
    Private(u32),
    /// Constants, as [`Const::bits`].
    Table(Vec<u64>),
}

/// A handle to one of [`Kernel::memories`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryId(pub u32);

/// A handle to one of [`Kernel::sites`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(pub u32);

/// The name of a [`Stmt::Block`], [`Stmt::Loop`] or [`Stmt::For`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

/// A place in the source where a unit can fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// What went wrong.
    pub kind: FaultKind,
    /// The source file.
    pub file: String,
    /// The source line.
    pub line: u32,
    /// For an index, the argument or array. For an assertion, its message.
    pub subject: String,
}

/// Why a unit faults. The names match `kernlet::FaultKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// An index or range outside its slice or array.
    OutOfBounds,
    /// An integer division or remainder by zero.
    DivisionByZero,
    /// A signed `MIN / -1` or `MIN % -1`.
    Overflow,
    /// An `assert!`, a `panic!`, or an argument that Rust's own method refuses.
    Assertion,
}

/// One step of a unit.
#[derive(Clone, Debug)]
pub enum Stmt {
    /// Defines a value.
    Let(Value, Expr),
    /// Assigns a variable. Variables need no declaration, and are set before they are read.
    Set(Var, Value),
    /// Writes the third operand to a memory, at a `U32` index.
    Store(MemoryId, Value, Value),
    /// Faults unless the `Bool` is true. From then on the unit reads zero and stores nothing, but
    /// it reaches every barrier and its loops end.
    Check(Value, SiteId),
    /// Runs the first list if the `Bool` is true, and otherwise the second.
    If(Value, Vec<Stmt>, Vec<Stmt>),
    /// Runs once. `return` and `continue` are breaks out of blocks.
    Block(Label, Vec<Stmt>),
    /// Repeats until a break.
    Loop {
        /// What a break names to leave the loop.
        label: Label,
        /// Whether it is sure to end soon whatever its unit reads, so that no fault need stop it.
        finite: bool,
        /// One iteration.
        body: Vec<Stmt>,
    },
    /// Repeats with `index` in `0..count`, both `U32`.
    For {
        /// What a break names to leave the loop.
        label: Label,
        /// Defined by the loop, for its body.
        index: Value,
        /// How many iterations there are.
        count: Value,
        /// One iteration.
        body: Vec<Stmt>,
    },
    /// Goes on after the enclosing statement with this label. Nothing follows it in its list.
    Break(Label),
    /// Waits for the whole group, and makes its writes to group memory and buffers visible to it.
    /// The span is where to report a barrier that not every unit reaches.
    Barrier(Span),
    /// Works on a matrix that the whole group holds. Only the WGSL back end takes these as they
    /// are: [`spread`](crate::passes::spread) makes plain code of them.
    Matrix(Box<MatrixOp>),
    /// Calls the printer with this number on some `U32`s. A GPU leaves it out.
    Print(u32, Vec<Value>),
    /// Tells the checking device something. No other back end meets one.
    Note(Box<Note>),
}

/// What a [`Stmt::Let`] computes. The result's type is the type of the value it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// A `U32` that says where the unit is.
    Builtin(Builtin),
    /// A `U32` from the scalar arguments. Each leaf takes a word, in order: integers are extended,
    /// floats are their bits, `bool` is 0 or 1, and a 64-bit leaf is its low word, then its high.
    Word(u32),
    /// The `U32` count of elements in the buffer argument with this number.
    Len(u32),
    /// An operation on one value.
    Unary(Unary, Value),
    /// An operation on two values.
    Binary(Binary, Value, Value),
    /// `a * b + c` on floats. It rounds once in a strict kernel; otherwise once or twice.
    MulAdd(Value, Value, Value),
    /// The second operand if the first is true, and otherwise the third.
    Select(Value, Value, Value),
    /// Rust's `as`, from any type to any but `Bool`. Floats saturate, and NaN becomes 0.
    Cast(Value),
    /// The same bits as another type of the same size.
    Bitcast(Value),
    /// Reads a variable.
    Get(Var),
    /// Reads a memory at a `U32` index.
    Load(MemoryId, Value),
    /// Reads group memory at a constant index, between two barriers with no write between them,
    /// so that every unit is known to get the same value.
    GroupLoad(MemoryId, u32),
    /// Updates an atomic memory at an index with an operand, and gives the old value.
    Atomic(AtomicOp, MemoryId, Value, Value),
    /// Combines a value across the units of the subgroup that reach this statement together.
    Subgroup(SubgroupOp, Value),
}
