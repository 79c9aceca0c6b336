//! The interval that an integer or `Bool` lies in, which is what removes most bounds checks.

use crate::HashMap;
use crate::ir::{Binary, Builtin, Expr, Kernel, Type, Unary, Value};

/// The least and the greatest value.
pub type Range = (i128, i128);

/// The range of `expr`, whose result has type `ty`, given the range `of` each operand.
pub fn of_expr(kernel: &Kernel, ty: Type, expr: Expr, of: impl Fn(Value) -> Range) -> Range {
    let whole = ty.range();
    let range = match expr {
        Expr::Builtin(Builtin::LocalId(axis)) => (0, i128::from(kernel.group[axis]) - 1),
        Expr::Builtin(Builtin::LocalIndex | Builtin::SubgroupId) => {
            (0, i128::from(kernel.units()) - 1)
        }
        Expr::Builtin(Builtin::SubgroupSize | Builtin::SubgroupCount) => (1, 1024),
        Expr::Builtin(Builtin::GroupCount(_)) => (1, whole.1),
        // A grid is refused unless its size in units fits in 32 bits.
        Expr::Builtin(Builtin::GlobalId(_) | Builtin::GroupId(_)) => (0, whole.1 - 1),
        Expr::Load(memory, _) => match kernel.memory(memory).ty {
            Type::F16 => Type::U16.range(),
            stored => stored.range(),
        },
        Expr::Unary(Unary::CountOnes | Unary::LeadingZeros, a) => (0, a.ty().bits().into()),
        Expr::Unary(Unary::ToHalf, _) => Type::U16.range(),
        Expr::Unary(Unary::Not, a) if ty == Type::Bool => (1 - of(a).1, 1 - of(a).0),
        Expr::Select(_, a, b) => (of(a).0.min(of(b).0), of(a).1.max(of(b).1)),
        Expr::Cast(a) if a.ty().is_int() => of(a),
        Expr::Binary(op, a, b) if !a.ty().is_float() => binary(op, of(a), of(b)).unwrap_or(whole),
        _ => whole,
    };
    // A result outside the type wraps, and could then be anything.
    if whole.0 <= range.0 && range.1 <= whole.1 { range } else { whole }
}

/// The range of an integer, from the last `depth` steps that computed it.
pub fn of_value(
    kernel: &Kernel,
    definitions: &HashMap<Value, Expr>,
    value: Value,
    depth: u32,
) -> Range {
    match (value.as_int(), definitions.get(&value)) {
        (Some(n), _) => (n, n),
        (_, Some(&expr)) if depth > 0 && !value.ty().is_float() => {
            of_expr(kernel, value.ty(), expr, |a| of_value(kernel, definitions, a, depth - 1))
        }
        _ => value.ty().range(),
    }
}

fn binary(op: Binary, a: Range, b: Range) -> Option<Range> {
    let corners = |f: fn(i128, i128) -> Option<i128>| {
        let all = [f(a.0, b.0)?, f(a.0, b.1)?, f(a.1, b.0)?, f(a.1, b.1)?];
        Some((*all.iter().min()?, *all.iter().max()?))
    };
    let natural = a.0 >= 0 && b.0 >= 0;
    match op {
        Binary::Add => corners(i128::checked_add),
        Binary::Sub => corners(i128::checked_sub),
        Binary::Mul => corners(i128::checked_mul),
        Binary::Min => Some((a.0.min(b.0), a.1.min(b.1))),
        Binary::Max => Some((a.0.max(b.0), a.1.max(b.1))),
        Binary::Shl if b.1 < 64 => corners(|x, n| x.checked_mul(1 << n)),
        Binary::Shr if b.1 < 64 => corners(|x, n| Some(x >> n)),
        Binary::Div if b.0 > 0 => corners(i128::checked_div),
        Binary::Rem if a.0 >= 0 && b.0 > 0 => Some((0, a.1.min(b.1 - 1))),
        Binary::And if natural => Some((0, a.1.min(b.1))),
        Binary::And if b.0 >= 0 => Some((0, b.1)),
        Binary::Or | Binary::Xor if natural => {
            Some((0, ((a.1 | b.1) as u128 + 1).next_power_of_two() as i128 - 1))
        }
        Binary::Lt if a.1 < b.0 => Some((1, 1)),
        Binary::Lt if a.0 >= b.1 => Some((0, 0)),
        Binary::Eq if a.1 < b.0 || b.1 < a.0 => Some((0, 0)),
        _ => None,
    }
}
