//! Operations on a matrix of `F32` sums that a whole group holds.

use super::{MemoryId, Value};
use proc_macro2::Span;

/// One such operation. Every unit of the group reaches it with the same operands. One that uses
/// memory has a barrier on each side, and its checks before those.
#[derive(Clone, Debug)]
pub struct MatrixOp {
    /// Private memory for each unit's share of the sums. No other kind of statement uses it.
    pub sums: MemoryId,
    /// How many rows and columns the sums have. Both are multiples of [`Self::GRAIN`].
    pub size: [u32; 2],
    /// What is done.
    pub action: MatrixAction,
    /// The matrices in memory that the action names.
    pub operands: Vec<Strided>,
    /// Where to report operands that differ between units.
    pub span: Span,
}

/// What a [`MatrixOp`] does.
#[derive(Clone, Copy, Debug)]
pub enum MatrixAction {
    /// Sets the sums to zero.
    Zero,
    /// Sets them to an `F32` operand.
    Load,
    /// Adds the product of two `F16` operands, the first of which has this many columns.
    MultiplyAdd(u32),
    /// Writes to an `F32` operand, from the row that the `U32` names, this many rows.
    Store(Value, u32),
}

/// A matrix in a buffer or in group memory. Its start and its stride are multiples of 16 bytes.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    /// Where it is.
    pub memory: MemoryId,
    /// The index of its first element.
    pub start: Value,
    /// From one row to the next, or if it is transposed, from one column to the next.
    pub stride: Value,
    /// Whether the elements of a column are neighbours, and not those of a row.
    pub is_transposed: bool,
}

impl MatrixOp {
    /// Every size, and the first row of a store, is a multiple of this.
    pub const GRAIN: u32 = 16;
    /// Where each unit keeps its own sums, it keeps strips of this many rows of one column.
    pub const STRIP: u32 = 8;

    /// How many strips each of so many units keeps.
    pub fn turns([rows, columns]: [u32; 2], units: u32) -> u32 {
        (rows / Self::STRIP * columns).div_ceil(units)
    }

    /// The values that it reads.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let first = match &mut self.action {
            MatrixAction::Store(first, _) => Some(first),
            _ => None,
        };
        self.operands.iter_mut().flat_map(|it| [&mut it.start, &mut it.stride]).chain(first)
    }
}
