//! Constant folding, which is also the definition of each primitive operation.

use super::{Binary, Const, Expr, Type, Unary, Value};

/// The result of `expr`, of type `ty`, if it needs no statement: a constant or an operand.
pub fn fold(ty: Type, expr: Expr) -> Option<Value> {
    use Value::Const as Known;
    match expr {
        Expr::Unary(op, Known(a)) => unary(op, a).map(Known),
        Expr::Binary(op, Known(a), Known(b)) => Some(Known(binary(op, a, b))),
        Expr::Binary(op, a, b) if !a.ty().is_float() => identity(op, a, b),
        Expr::Select(Known(test), a, b) => Some(if test.bits == 1 { a } else { b }),
        Expr::Select(_, a, b) if a == b => Some(a),
        Expr::Cast(a) | Expr::Bitcast(a) if a.ty() == ty => Some(a),
        Expr::Cast(Known(a)) => Some(Known(cast(a, ty))),
        Expr::Bitcast(Known(a)) => Some(Known(Const { ty, bits: a.bits })),
        _ => None,
    }
}

fn unary(op: Unary, a: Const) -> Option<Const> {
    let sign = 1 << (a.ty.bits() - 1);
    let float = |f: fn(f64) -> f64| Const::float(a.ty, f(a.as_float()));
    let word = |n: u32| Const::int(Type::U32, n.into());
    Some(match op {
        Unary::Not => Const::int(a.ty, !a.as_int()),
        Unary::Neg => Const::int(a.ty, (a.bits ^ sign).into()),
        Unary::Abs => Const::int(a.ty, (a.bits & !sign).into()),
        Unary::Sqrt => float(f64::sqrt),
        Unary::Floor => float(f64::floor),
        Unary::Ceil => float(f64::ceil),
        Unary::Trunc => float(f64::trunc),
        Unary::RoundEven => float(f64::round_ties_even),
        Unary::CountOnes => word(a.bits.count_ones()),
        Unary::LeadingZeros => word(a.bits.leading_zeros() - (64 - a.ty.bits())),
        // Even a constant must stay hidden, or a GPU would merge it with its neighbours.
        Unary::Fence => return None,
        Unary::FromHalf => cast(Const::int(Type::F16, a.as_int()), Type::F32),
        Unary::ToHalf => word(cast(a, Type::F16).bits as u32),
    })
}

fn binary(op: Binary, a: Const, b: Const) -> Const {
    let truth = |yes: bool| Const::int(Type::Bool, yes.into());
    if a.ty.is_float() {
        // `f64` has over twice the digits of `f32`, so rounding twice changes none of these.
        let (x, y) = (a.as_float(), b.as_float());
        return match op {
            Binary::Add => Const::float(a.ty, x + y),
            Binary::Sub => Const::float(a.ty, x - y),
            Binary::Mul => Const::float(a.ty, x * y),
            Binary::Div => Const::float(a.ty, x / y),
            Binary::Min if y < x || x.is_nan() => b,
            Binary::Max if x < y || x.is_nan() => b,
            Binary::Min | Binary::Max => a,
            Binary::Eq => truth(x == y),
            Binary::Lt => truth(x < y),
            Binary::Le => truth(x <= y),
            _ => unreachable!("{op:?} takes no floats"),
        };
    }
    let (x, y) = (a.as_int(), b.as_int());
    let result = match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x.wrapping_mul(y),
        Binary::MulHigh => (x * y) >> 32,
        Binary::Div => x.checked_div(y).unwrap_or(0),
        Binary::Rem => x.checked_rem(y).unwrap_or(0),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << (y & 63),
        Binary::Shr => x >> (y & 63),
        Binary::Min => x.min(y),
        Binary::Max => x.max(y),
        Binary::Eq => return truth(x == y),
        Binary::Lt => return truth(x < y),
        Binary::Le => return truth(x <= y),
    };
    Const::int(a.ty, result)
}

/// Rules such as `x + 0`, which hold for integers and `Bool`s.
fn identity(op: Binary, a: Value, b: Value) -> Option<Value> {
    use Binary::*;
    let ty = a.ty();
    let ones = Value::int(ty, -1);
    Some(match (op, a.as_int(), b.as_int()) {
        (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => a,
        (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) => b,
        (Mul | And, _, Some(0)) | (Mul | And, Some(0), _) | (Rem, _, Some(1)) => Value::zero(ty),
        (And, ..) if b == ones => a,
        (And, ..) if a == ones => b,
        (Or, ..) if a == ones || b == ones => ones,
        (And | Or | Min | Max, ..) if a == b => a,
        (Sub | Xor, ..) if a == b => Value::zero(ty),
        (Eq | Lt | Le, ..) if a == b => Value::bool(op != Lt),
        _ => return None,
    })
}

fn cast(a: Const, ty: Type) -> Const {
    match (a.ty.is_float(), ty.is_float()) {
        (true, true) => Const::float(ty, a.as_float()),
        (true, false) => {
            let (least, greatest) = ty.range();
            Const::int(ty, (a.as_float() as i128).clamp(least, greatest))
        }
        // Going through `f64` would round a 64-bit integer twice.
        (false, true) if ty == Type::F32 => Const::float(ty, (a.as_int() as f32).into()),
        (false, true) => Const::float(ty, a.as_int() as f64),
        (false, false) => Const::int(ty, a.as_int()),
    }
}
