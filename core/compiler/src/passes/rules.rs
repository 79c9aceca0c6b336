//! The algebra that `simplify` knows: cheaper forms, and one form for things that are equal.

use super::simplify::Simplify;
use crate::ir::{Binary, Builtin, Const, Expr, Space, Type, Unary, Value};

impl Simplify {
    /// Computes something equal to `expr` and simpler, if a rule applies.
    pub(super) fn rewrite(&mut self, ty: Type, expr: Expr) -> Option<Value> {
        let kernel = &self.b.kernel;
        let simpler = match expr {
            Expr::Builtin(Builtin::LocalIndex) if kernel.units() == kernel.group[0] => {
                Expr::Builtin(Builtin::LocalId(0))
            }
            Expr::Load(memory, index) => {
                let memory = kernel.memory(memory);
                let Space::Table(table) = &memory.space else { return None };
                let bits = *table.get(index.as_int()? as usize)?;
                let stored = Const { ty: memory.ty, bits };
                let widened = || Value::int(ty, stored.as_int());
                return Some(if ty == stored.ty { Value::Const(stored) } else { widened() });
            }
            Expr::Unary(op, a) => match (op, self.definition(a)?) {
                (Unary::Not, Expr::Unary(Unary::Not, inner))
                | (Unary::Neg, Expr::Unary(Unary::Neg, inner)) => return Some(inner),
                _ => return None,
            },
            Expr::Select(test, a, b) => return self.select(test, a, b),
            Expr::Bitcast(a) if ty.is_int() && a.ty().is_int() => Expr::Cast(a),
            Expr::Bitcast(a) => match self.definition(a)? {
                Expr::Bitcast(inner) => Expr::Bitcast(inner),
                _ => return None,
            },
            Expr::Cast(a) if a.ty().is_int() => self.cast(a, ty)?,
            Expr::Binary(Binary::Div, a, Value::Const(b)) if ty.is_float() => {
                // Only a power of two has an exact reciprocal.
                let (size, reciprocal) = (b.as_float().abs(), 1.0 / b.as_float());
                let exact = (1e-30..1e30).contains(&size) && size.to_bits() << 12 == 0;
                exact.then(|| Expr::Binary(Binary::Mul, a, Value::float(ty, reciprocal)))?
            }
            Expr::Binary(op, a, b) if a.ty().is_int() => return self.integer(op, a, b),
            _ => return None,
        };
        Some(self.compute(ty, simpler))
    }

    fn not(&mut self, test: Value) -> Value {
        self.compute(Type::Bool, Expr::Unary(Unary::Not, test))
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.compute(if op.compares() { Type::Bool } else { a.ty() }, Expr::Binary(op, a, b))
    }

    fn select(&mut self, test: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(Expr::Unary(Unary::Not, opposite)) = self.definition(test) {
            return Some(self.compute(a.ty(), Expr::Select(opposite, b, a)));
        }
        if a.ty() != Type::Bool {
            return None;
        }
        let (op, test, other) = match (a.as_int(), b.as_int()) {
            (Some(1), _) => (Binary::Or, test, b),
            (_, Some(0)) => (Binary::And, test, a),
            (Some(_), _) => (Binary::And, self.not(test), b),
            (_, Some(_)) => (Binary::Or, self.not(test), a),
            _ => return None,
        };
        Some(self.binary(op, test, other))
    }

    fn cast(&mut self, a: Value, ty: Type) -> Option<Expr> {
        let (least, greatest) = self.range(a);
        if ty.is_float() {
            // Processors convert signed 32-bit integers fastest.
            let fits = least >= i32::MIN.into() && greatest <= i32::MAX.into();
            let detour = fits && a.ty() != Type::I32;
            return detour.then(|| Expr::Cast(self.compute(Type::I32, Expr::Cast(a))));
        }
        match self.definition(a)? {
            // The result takes no bits that the first cast changed.
            Expr::Cast(inner) if inner.ty().is_int() => {
                (ty.size() <= inner.ty().size().min(a.ty().size())).then_some(Expr::Cast(inner))
            }
            _ => None,
        }
    }

    fn integer(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let ty = a.ty();
        let (x, y) = (self.range(a), self.range(b));
        let power = b.as_int().filter(|&n| n > 0 && n & (n - 1) == 0);
        let inner = match self.definition(a) {
            Some(Expr::Binary(op, a, b)) => Some((op, a, b)),
            _ => None,
        };
        Some(match (op, b.as_int(), inner) {
            (Add | Mul | And | Or | Xor | Min | Max | Eq, None, _) if a.constant().is_some() => {
                self.binary(op, b, a)
            }
            (Le, ..) => {
                let greater = self.binary(Lt, b, a);
                self.not(greater)
            }
            (Lt, _, Some((Rem, _, divisor))) if divisor == b && y.0 > 0 => Value::bool(true),
            // A saturating difference, in a form that shows which way it usually goes.
            (Sub, None, Some((Max, x, y))) if b == x || b == y => {
                let other = if b == x { y } else { x };
                let (positive, difference) =
                    (self.binary(Lt, b, other), self.binary(Sub, other, b));
                self.compute(ty, Expr::Select(positive, difference, Value::zero(ty)))
            }
            (Lt, None, _) if a == Value::zero(ty) && !ty.is_signed() => {
                let Expr::Select(test, difference, zero) = self.definition(b)? else { return None };
                let Expr::Binary(Sub, x, y) = self.definition(difference)? else { return None };
                (zero == a && self.definition(test)? == Expr::Binary(Lt, y, x)).then_some(test)?
            }
            (Sub, Some(n), _) => self.binary(Add, a, Value::int(ty, -n)),
            (Add, Some(n), Some((Add, a, Value::Const(m)))) => {
                self.binary(Add, a, Value::int(ty, n + m.as_int()))
            }
            (Min, ..) if x.1 <= y.0 => a,
            (Min, ..) if y.1 <= x.0 => b,
            (Max, ..) if x.1 <= y.0 => b,
            (Max, ..) if y.1 <= x.0 => a,
            (Rem, ..) if x.0 >= 0 && x.1 < y.0 => a,
            (Rem, ..) if x.0 >= 0 => self.binary(And, a, Value::int(ty, power? - 1)),
            (Div, ..) if x.0 >= 0 => self.binary(Shr, a, Value::u32(power?.ilog2())),
            (And, Some(mask), _) if mask & (mask + 1) == 0 && x.0 >= 0 && x.1 <= mask => a,
            // A narrow signed integer that is in range already.
            (Shr, Some(n), Some((Shl, narrow, by))) if by == b => {
                let (range, whole) = (self.range(narrow), ty.range());
                (range.0 >= whole.0 >> n && range.1 <= whole.1 >> n).then_some(narrow)?
            }
            _ => return None,
        })
    }
}
