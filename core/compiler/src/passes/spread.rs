//! Turns the operations on cooperative matrices into plain code, for devices that have none.
//!
//! The sums are cut into strips, each a few rows of one column, and units take them in turn. So
//! neighbouring units read the same elements of the left factor, and neighbours in the right one.

use crate::ir::{Binary, Builder, Builtin, Expr, Kernel, MatrixAction, MatrixOp, Stmt, Strided};
use crate::ir::{Type, Unary, Value, any, walk_mut};
use std::borrow::Cow;
use std::{array, mem};

const STRIP: usize = MatrixOp::STRIP as usize;

/// The kernel, which has been through the passes, with no [`Stmt::Matrix`].
pub fn spread(kernel: &Kernel) -> Cow<'_, Kernel> {
    if !any(&kernel.body, &|stmt| matches!(stmt, Stmt::Matrix(_))) {
        return Cow::Borrowed(kernel);
    }
    Cow::Owned(super::tidy(rewrite(kernel.clone())))
}

/// The same for a kernel with no narrow types, with nothing tidied.
pub(super) fn rewrite(mut kernel: Kernel) -> Kernel {
    let mut body = mem::take(&mut kernel.body);
    let mut b = Builder::new(kernel);
    walk_mut(&mut body, &mut |stmt| {
        if let Stmt::Matrix(op) = stmt {
            *stmt = each_strip(&mut b, op);
        }
    });
    Kernel { body, ..b.kernel }
}

fn repeat(b: &mut Builder, count: u32, build: impl FnOnce(&mut Builder, Value)) -> Stmt {
    let (label, index) = (b.label(), b.value(Type::U32));
    b.open();
    build(b, index);
    Stmt::For { label, index, count: Value::u32(count), body: b.close() }
}

/// Builds what is done if `value` is below `limit`.
fn below(b: &mut Builder, value: Value, limit: u32, build: impl FnOnce(&mut Builder)) {
    let test = b.binary(Binary::Lt, value, Value::u32(limit));
    b.open();
    build(b);
    let then = b.close();
    b.push(Stmt::If(test, then, Vec::new()));
}

fn plus_times(b: &mut Builder, base: Value, count: Value, step: Value) -> Value {
    let product = b.binary(Binary::Mul, count, step);
    b.binary(Binary::Add, base, product)
}

fn run_from(b: &mut Builder, first: Value) -> [Value; STRIP] {
    array::from_fn(|nth| b.binary(Binary::Add, first, Value::u32(nth as u32)))
}

fn index(b: &mut Builder, of: &Strided, row: Value, column: Value) -> Value {
    let (line, along) = if of.is_transposed { (column, row) } else { (row, column) };
    let start = plus_times(b, of.start, line, of.stride);
    b.binary(Binary::Add, start, along)
}

fn element(b: &mut Builder, of: &Strided, row: Value, column: Value) -> Value {
    let (index, ty) = (index(b, of, row, column), b.kernel.memory(of.memory).ty);
    let stored = b.emit(ty.loaded(), Expr::Load(of.memory, index));
    if ty == Type::F16 { b.unary(Unary::FromHalf, stored) } else { stored }
}

fn each_strip(b: &mut Builder, op: &MatrixOp) -> Stmt {
    let ([rows, columns], units) = (op.size, b.kernel.units());
    repeat(b, MatrixOp::turns(op.size, units), |b, turn| {
        let unit = b.emit(Type::U32, Expr::Builtin(Builtin::LocalIndex));
        let number = plus_times(b, unit, turn, Value::u32(units));
        let [band, column] =
            [Binary::Div, Binary::Rem].map(|op| b.binary(op, number, Value::u32(columns)));
        let [top, slot] =
            [band, turn].map(|it| b.binary(Binary::Mul, it, Value::u32(MatrixOp::STRIP)));
        below(b, top, rows, |b| strip(b, op, top, column, slot));
    })
}

/// Works on the strip that starts at `top` in `column`, whose sums are kept from `slot` on.
fn strip(b: &mut Builder, op: &MatrixOp, top: Value, column: Value, slot: Value) {
    let (rows, slots) = (run_from(b, top), run_from(b, slot));
    let kept = |b: &mut Builder| slots.map(|slot| b.emit(Type::F32, Expr::Load(op.sums, slot)));
    let sums = match op.action {
        MatrixAction::Zero => [Value::zero(Type::F32); STRIP],
        MatrixAction::Load => rows.map(|row| element(b, &op.operands[0], row, column)),
        MatrixAction::MultiplyAdd(depth) => {
            let sums = kept(b).map(|value| {
                let sum = b.var(Type::F32);
                b.set(sum, value);
                sum
            });
            let steps = repeat(b, depth, |b, step| {
                let right = element(b, &op.operands[1], step, column);
                for (sum, row) in sums.into_iter().zip(rows) {
                    let (left, old) = (element(b, &op.operands[0], row, step), b.get(sum));
                    let product = b.binary(Binary::Mul, left, right);
                    let new = b.binary(Binary::Add, old, product);
                    b.set(sum, new);
                }
            });
            b.push(steps);
            sums.map(|sum| b.get(sum))
        }
        MatrixAction::Store(first, count) => {
            // A strip above the first row wraps round to a large number.
            let top = b.binary(Binary::Sub, top, first);
            return below(b, top, count, |b| {
                for (value, row) in kept(b).into_iter().zip(run_from(b, top)) {
                    let index = index(b, &op.operands[0], row, column);
                    b.push(Stmt::Store(op.operands[0].memory, index, value));
                }
            });
        }
    };
    slots.into_iter().zip(sums).for_each(|(slot, sum)| b.push(Stmt::Store(op.sums, slot, sum)));
}
