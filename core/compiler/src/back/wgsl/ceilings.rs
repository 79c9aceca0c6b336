//! The greatest value of each index. These rest on no check, so they hold after a fault too.

use crate::HashMap;
use crate::ir::{Binary, Builtin, Expr, Kernel, Stmt, Type, Value, walk};

pub struct Ceilings(HashMap<Value, u32>);

impl Ceilings {
    pub fn of(kernel: &Kernel) -> Self {
        let mut known = Self(HashMap::default());
        walk(&kernel.body, &mut |stmt| {
            let (value, ceiling) = match *stmt {
                Stmt::Let(value, expr) if value.ty() == Type::U32 => {
                    (value, known.of_expr(kernel, expr))
                }
                Stmt::For { index, count, .. } => (index, known.get(count).checked_sub(1)),
                _ => return,
            };
            known.0.extend(ceiling.map(|ceiling| (value, ceiling)));
        });
        known
    }

    /// The greatest that a `U32` can be.
    pub fn get(&self, value: Value) -> u32 {
        let constant = value.as_int().map(|constant| constant as u32);
        constant.or_else(|| self.0.get(&value).copied()).unwrap_or(u32::MAX)
    }

    fn of_expr(&self, kernel: &Kernel, expr: Expr) -> Option<u32> {
        let (op, a, b) = match expr {
            Expr::Builtin(Builtin::LocalId(axis)) => return Some(kernel.group[axis] - 1),
            Expr::Builtin(Builtin::LocalIndex) => return Some(kernel.units() - 1),
            Expr::Binary(op, a, b) => (op, a, b),
            _ => return None,
        };
        let (left, right, constant) = (self.get(a), self.get(b), b.constant().is_some());
        match op {
            Binary::Add | Binary::Or | Binary::Xor => left.checked_add(right),
            Binary::Mul => left.checked_mul(right),
            Binary::And | Binary::Min => Some(left.min(right)),
            Binary::Shl => left.checked_mul(1u32.checked_shl(right)?),
            Binary::Shr if constant => left.checked_shr(right),
            Binary::Div if constant => left.checked_div(right),
            Binary::Rem if constant => right.checked_sub(1),
            _ => None,
        }
    }
}
