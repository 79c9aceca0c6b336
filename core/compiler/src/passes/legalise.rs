//! Removes the types narrower than 32 bits, so that no back end needs them.
//!
//! A narrow integer becomes a 32-bit one, extended as its sign says, and is wrapped again after
//! each operation that could leave its range. An `f16` becomes its bits, and each operation goes
//! through `f32`, which has enough digits that rounding twice does no harm.

use crate::HashMap;
use crate::ir::{Binary, Builder, Expr, Kernel, Space, Stmt, Type, Unary, Value, Var};
use std::mem;

pub fn run(mut kernel: Kernel) -> Kernel {
    let body = mem::take(&mut kernel.body);
    for memory in &mut kernel.memories {
        memory.ty = match (memory.ty, &memory.space) {
            (Type::Bool, Space::Private(_)) => Type::U32,
            (Type::Bool, _) => Type::U8,
            (ty, Space::Private(_)) => ty.loaded(),
            (ty, _) => ty,
        };
    }
    let mut pass = Legalise { b: Builder::new(kernel), values: HashMap::default() };
    pass.b.kernel.body = pass.list(body);
    pass.b.kernel
}

struct Legalise {
    b: Builder,
    values: HashMap<Value, Value>,
}

impl Legalise {
    fn value(&self, value: Value) -> Value {
        match value {
            Value::Const(c) if c.ty.loaded() != c.ty => Value::int(c.ty.loaded(), c.as_int()),
            _ => self.values.get(&value).copied().unwrap_or(value),
        }
    }

    fn list(&mut self, list: Vec<Stmt>) -> Vec<Stmt> {
        self.b.open();
        for mut stmt in list {
            match stmt {
                Stmt::Let(value, expr) => {
                    let result = self.expr(value.ty(), expr);
                    self.values.insert(value, result);
                }
                Stmt::Set(var, value) => self.b.set(widen(var), self.value(value)),
                Stmt::Store(memory, index, value) => {
                    let stored = self.number(value);
                    self.b.push(Stmt::Store(memory, self.value(index), stored));
                }
                _ => {
                    stmt.map_operands(|value| self.value(value));
                    stmt.lists_mut().for_each(|list| *list = self.list(mem::take(list)));
                    self.b.push(stmt);
                }
            }
        }
        self.b.close()
    }

    fn expr(&mut self, ty: Type, expr: Expr) -> Value {
        let wide = expr.map(|value| self.value(value));
        match expr {
            Expr::Get(var) => self.b.get(widen(var)),
            Expr::Load(..) | Expr::GroupLoad(..) if ty == Type::Bool => {
                let stored = self.b.emit(Type::U32, wide);
                self.b.binary(Binary::Lt, Value::u32(0), stored)
            }
            Expr::Cast(a) => self.cast(a, ty),
            Expr::Bitcast(a) if ty.size() < 4 => self.wrap(self.value(a), ty),
            Expr::Unary(op, a) => self.unary(op, a),
            Expr::Binary(op, a, b) => self.binary(op, a, b),
            Expr::MulAdd(..) if ty == Type::F16 => {
                let single = expr.map(|value| self.operand(value));
                let result = self.b.emit(Type::F32, single);
                self.b.unary(Unary::ToHalf, result)
            }
            _ => self.b.emit(ty.loaded(), wide),
        }
    }

    /// The value, with a `Bool` as 0 or 1.
    fn number(&mut self, value: Value) -> Value {
        let wide = self.value(value);
        match value.ty() {
            Type::Bool => self.b.select(wide, Value::u32(1), Value::u32(0)),
            _ => wide,
        }
    }

    /// The value in a type that has arithmetic.
    fn operand(&mut self, value: Value) -> Value {
        let number = self.number(value);
        if value.ty() == Type::F16 { self.b.unary(Unary::FromHalf, number) } else { number }
    }

    /// The low bits of an integer, as the narrow type `ty` is kept.
    fn wrap(&mut self, value: Value, ty: Type) -> Value {
        let value = self.b.cast(value, ty.loaded());
        if ty.size() >= 4 {
            value
        } else if ty.is_signed() {
            let spare = Value::u32(32 - ty.bits());
            let high = self.b.binary(Binary::Shl, value, spare);
            self.b.binary(Binary::Shr, high, spare)
        } else {
            self.b.binary(Binary::And, value, Value::u32((1 << ty.bits()) - 1))
        }
    }

    fn unary(&mut self, op: Unary, a: Value) -> Value {
        let (ty, wide) = (a.ty(), self.value(a));
        match (op, ty) {
            _ if ty.loaded() == ty => self.b.unary(op, wide),
            (Unary::Neg, _) => self.b.binary(Binary::Xor, wide, Value::u32(0x8000)),
            (Unary::Abs, _) => self.b.binary(Binary::And, wide, Value::u32(0x7fff)),
            (_, Type::F16) => {
                let single = self.operand(a);
                let result = self.b.unary(op, single);
                self.b.unary(Unary::ToHalf, result)
            }
            (Unary::Not, _) => self.b.binary(Binary::Xor, wide, self.value(Value::int(ty, -1))),
            _ => {
                let bits = self.wrap(wide, ty.unsigned());
                let count = self.b.unary(op, bits);
                let spare = if op == Unary::LeadingZeros { 32 - ty.bits() } else { 0 };
                self.b.binary(Binary::Sub, count, Value::u32(spare))
            }
        }
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        if a.ty() == Type::Bool && !op.compares() {
            return self.b.binary(op, self.value(a), self.value(b));
        }
        let (x, y) = (self.operand(a), self.operand(b));
        let result = self.b.binary(op, x, y);
        match op {
            _ if op.compares() => result,
            _ if a.ty() == Type::F16 => self.b.unary(Unary::ToHalf, result),
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl => self.wrap(result, a.ty()),
            _ => result,
        }
    }

    fn cast(&mut self, a: Value, ty: Type) -> Value {
        let from = self.operand(a);
        if ty == Type::F16 {
            let single = match from.ty() {
                Type::F64 => self.round_to_odd(from),
                _ => self.b.cast(from, Type::F32),
            };
            self.b.unary(Unary::ToHalf, single)
        } else if ty.size() >= 4 {
            self.b.cast(from, ty)
        } else if from.ty().is_float() {
            let (least, greatest) = ty.range();
            let whole = self.b.cast(from, Type::I32);
            let raised = self.b.binary(Binary::Max, whole, Value::int(Type::I32, least));
            let clamped = self.b.binary(Binary::Min, raised, Value::int(Type::I32, greatest));
            self.b.cast(clamped, ty.loaded())
        } else {
            self.wrap(from, ty)
        }
    }

    /// Narrows an `F64` so that rounding the result again, to `f16`, is the same as rounding once.
    fn round_to_odd(&mut self, double: Value) -> Value {
        let b = &mut self.b;
        let near = b.cast(double, Type::F32);
        let back = b.cast(near, Type::F64);
        let (size, back_size) = (b.unary(Unary::Abs, double), b.unary(Unary::Abs, back));
        let (grew, shrank) =
            (b.binary(Binary::Lt, size, back_size), b.binary(Binary::Lt, back_size, size));
        let bits = b.bitcast(near, Type::U32);
        let smaller = b.binary(Binary::Sub, bits, Value::u32(1));
        let toward_zero = b.select(grew, smaller, bits);
        let odd = b.binary(Binary::Or, toward_zero, Value::u32(1));
        let inexact = b.binary(Binary::Or, grew, shrank);
        let result = b.select(inexact, odd, bits);
        b.bitcast(result, Type::F32)
    }
}

fn widen(var: Var) -> Var {
    Var { ty: var.ty.loaded(), ..var }
}
