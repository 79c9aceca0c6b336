//! The builtins under `GroupMatrix`.

use super::node::{Cell, Node};
use super::storage::Storage;
use super::{Lowered, Lowerer};
use crate::front::types::{Shape, Ty};
use crate::ir::{MatrixAction, MatrixOp, Space, Stmt, Strided, Type};

/// The most rows or columns.
const LONGEST: i128 = 1024;

impl Lowerer<'_> {
    pub(super) fn matrix(&mut self, name: &str, args: &[Node]) -> Lowered {
        if name == "matrix_start" {
            let first = self.first_cell(&args[0])?;
            return Ok(Node::Value(self.address(&first)));
        }
        let is_new = name == "matrix_zero";
        let sizes = &args[usize::from(!is_new)];
        let size = [self.side(&sizes.part(0))?, self.side(&sizes.part(1))?];
        let (action, operands) = match name {
            "matrix_zero" => (MatrixAction::Zero, &args[..0]),
            "matrix_load" => (MatrixAction::Load, &args[2..]),
            "matrix_store" => {
                let (first, rows) = (self.scalar_of(&args[3])?, self.side(&sizes.part(2))?);
                (MatrixAction::Store(first, rows), &args[2..3])
            }
            _ => (MatrixAction::MultiplyAdd(self.side(&sizes.part(2))?), &args[2..]),
        };
        let operands = operands.iter().map(|it| self.strided(it)).collect::<Lowered<_>>()?;
        let place = if is_new { self.share(size)? } else { args[0].clone() };
        let (sums, span) = (self.first_cell(&place)?.memory, self.span);
        self.ir.push(Stmt::Matrix(MatrixOp { sums, size, action, operands, span }.into()));
        Ok(if is_new { place } else { Node::UNIT })
    }

    fn side(&self, node: &Node) -> Lowered<u32> {
        match self.scalar_of(node)?.as_int() {
            Some(side @ 1..=LONGEST) if side % i128::from(MatrixOp::GRAIN) == 0 => Ok(side as u32),
            _ => self.unsupported(format!(
                "each size of a `GroupMatrix` is a multiple of 16, up to {LONGEST}: pad it with zeros"
            )),
        }
    }

    /// Room for one unit's share of the sums.
    fn share(&mut self, size: [u32; 2]) -> Lowered {
        let len = MatrixOp::turns(size, self.ir.kernel.units().max(1)) * MatrixOp::STRIP;
        let array = Ty::new(Shape::Array, [Ty::Scalar(Type::F32), Ty::Const(len.into())]);
        self.allocate(&array, Storage::Private, "sums").map(Node::reference)
    }

    /// From a slice, its stride, and whether it is transposed.
    fn strided(&mut self, parts: &Node) -> Lowered<Strided> {
        let first = self.first_cell(&parts.part(0))?;
        if !matches!(self.ir.kernel.memory(first.memory).space, Space::Buffer(_) | Space::Group(_))
        {
            return self.unsupported(
                "a `GroupMatrix` reads and writes slice arguments and group memory: \
                 copy this to a `shared()` array",
            );
        }
        let (start, stride) = (self.address(&first), self.scalar_of(&parts.part(1))?);
        let is_transposed = self.scalar_of(&parts.part(2))?.as_int() == Some(1);
        Ok(Strided { memory: first.memory, start, stride, is_transposed })
    }

    fn first_cell(&self, slice: &Node) -> Lowered<Cell> {
        match slice.target().part(0) {
            Node::Cell(cell) => Ok(cell),
            _ => self.unsupported(
                "a `GroupMatrix` must know its sums and its memory when it is compiled: \
                 put the whole call in each branch, and pass slice arguments or group memory",
            ),
        }
    }
}
