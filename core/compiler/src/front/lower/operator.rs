//! Operators, with the meaning that they have in a release build.

use super::node::Node;
use super::{Lowered, Lowerer};
use crate::front::items::lists;
use crate::front::tree::Operator;
use crate::front::types::{Shape, Ty};
use crate::ir::{Binary, FaultKind, Type, Unary, Value};

impl Lowerer<'_> {
    /// `!` if `inverts`, and otherwise `-`.
    pub(super) fn unary(&mut self, inverts: bool, operand: &Node) -> Lowered {
        if let Node::Parts(parts) = operand {
            let parts = parts.iter().map(|part| self.unary(inverts, part));
            return parts.collect::<Lowered<_>>().map(Node::Parts);
        }
        let value = self.scalar_of(operand)?;
        Ok(Node::Value(match (inverts, value.ty()) {
            (true, ty) if !ty.is_float() => self.ir.unary(Unary::Not, value),
            (false, ty) if ty.is_float() => self.ir.unary(Unary::Neg, value),
            (false, ty) if ty.is_int() => self.ir.binary(Binary::Sub, Value::zero(ty), value),
            _ => return self.mistake("this type does not have this operator"),
        }))
    }

    /// `ty` is the type of the left operand.
    pub(super) fn binary(&mut self, operator: Operator, ty: &Ty, a: &Node, b: &Node) -> Lowered {
        match operator {
            Operator::Swapped(op) => self.binary(Operator::Plain(op), ty, b, a),
            Operator::NotEqual => self.equal(ty, a, b).and_then(|equal| self.unary(true, &equal)),
            Operator::Product => self.product(ty, a, b),
            Operator::Plain(Binary::Eq) => self.equal(ty, a, b),
            Operator::Plain(op) if op.compares() && ty.scalar().is_none() => {
                self.unsupported("kernels order only numbers: compare the fields one by one")
            }
            Operator::Plain(op) => match (a, b) {
                (Node::Parts(parts), _) | (_, Node::Parts(parts)) => {
                    let spread = |node: &Node, nth| match node {
                        Node::Parts(_) => node.part(nth),
                        scalar => scalar.clone(),
                    };
                    let parts = (0..parts.len())
                        .map(|nth| self.binary(operator, ty, &spread(a, nth), &spread(b, nth)));
                    parts.collect::<Lowered<_>>().map(Node::Parts)
                }
                _ => self.arithmetic(op, self.scalar_of(a)?, self.scalar_of(b)?).map(Node::Value),
            },
        }
    }

    /// A matrix or a row, times a matrix or a column. Each sum is taken in order.
    fn product(&mut self, ty: &Ty, a: &Node, b: &Node) -> Lowered {
        let Node::Parts(parts) = b else { return self.mistake("expected a matrix or a vector") };
        if let [Node::Parts(_), ..] = parts[..] {
            let columns = parts.iter().map(|column| self.product(ty, a, column));
            return columns.collect::<Lowered<_>>().map(Node::Parts);
        }
        let (times, plus) = (Operator::Plain(Binary::Mul), Operator::Plain(Binary::Add));
        let mut sum = self.binary(times, ty, &a.part(0), &parts[0])?;
        for (nth, factor) in parts.iter().enumerate().skip(1) {
            let term = self.binary(times, ty, &a.part(nth), factor)?;
            sum = self.binary(plus, ty, &sum, &term)?;
        }
        Ok(sum)
    }

    fn arithmetic(&mut self, op: Binary, a: Value, b: Value) -> Lowered<Value> {
        use Binary::*;
        let ty = a.ty();
        let is_valid = match op {
            Shl | Shr => ty.is_int() && b.ty().is_int(),
            And | Or | Xor => !ty.is_float(),
            _ => ty != Type::Bool || op.compares(),
        };
        if !is_valid {
            return self.mistake("this type does not have this operator");
        }
        let (a, b) = match op {
            Rem if ty.is_float() => {
                let result = self.math("rem", ty, &[Node::Value(a), Node::Value(b)])?;
                return self.scalar_of(&result);
            }
            Div | Rem if ty.is_int() => {
                let is_zero = self.ir.binary(Eq, b, Value::zero(ty));
                self.refuse(is_zero, FaultKind::DivisionByZero);
                if ty.is_signed() && b.as_int().is_none_or(|divisor| divisor == -1) {
                    let is_least = self.ir.binary(Eq, a, Value::int(ty, ty.range().0));
                    let negates = self.ir.binary(Eq, b, Value::int(ty, -1));
                    let overflows = self.ir.binary(And, is_least, negates);
                    self.refuse(overflows, FaultKind::Overflow);
                }
                (a, b)
            }
            Shl | Shr => {
                let amount = self.ir.cast(b, Type::U32);
                (a, self.ir.binary(And, amount, Value::u32(ty.bits() - 1)))
            }
            Eq | Lt | Le if ty == Type::Bool => {
                (self.ir.cast(a, Type::U32), self.ir.cast(b, Type::U32))
            }
            _ => (a, b),
        };
        Ok(self.ir.binary(op, a, b))
    }

    fn refuse(&mut self, wrong: Value, kind: FaultKind) {
        let ok = self.ir.unary(Unary::Not, wrong);
        self.check(ok, kind, "");
    }

    /// Whether two places hold equal values.
    fn equal(&mut self, ty: &Ty, a: &Node, b: &Node) -> Lowered {
        match ty.shape() {
            None => {
                let (a, b) = (self.load(ty, a)?, self.load(ty, b)?);
                return self
                    .arithmetic(Binary::Eq, self.scalar_of(&a)?, self.scalar_of(&b)?)
                    .map(Node::Value);
            }
            Some(Shape::Ref) => return self.equal(&ty.parts()[0], &a.target(), &b.target()),
            Some(Shape::Atomic) => {
                return self.unsupported("kernels cannot compare an `Atomic`: call `load()`");
            }
            Some(Shape::Slice) => {
                return self
                    .unsupported("kernels cannot compare slices: compare them in a `for` loop");
            }
            Some(Shape::Struct(_)) if !self.derives(ty, "PartialEq") => {
                let (args, borrowed) =
                    ([a.clone().reference(), b.clone().reference()], ty.clone().reference());
                return self.implemented(ty, "eq", &[borrowed.clone(), borrowed], &args);
            }
            _ => {}
        }
        let mut all = Value::bool(true);
        self.each_part(ty, |it, nth, ty| {
            let equal = it.equal(ty, &a.part(nth), &b.part(nth))?;
            all = it.ir.binary(Binary::And, all, it.scalar_of(&equal)?);
            Ok(Node::UNIT)
        })?;
        Ok(Node::Value(all))
    }

    pub(super) fn derives(&self, ty: &Ty, name: &str) -> bool {
        let derives = |id: usize| lists(&self.program.structs[id].item.attrs, "derive", name);
        matches!(ty.shape(), Some(Shape::Struct(id)) if derives(id))
    }

    pub(super) fn cast(&mut self, operand: &Node, ty: &Ty) -> Lowered {
        let value = self.scalar_of(operand)?;
        match ty.scalar().filter(|to| *to != Type::Bool || value.ty() == Type::Bool) {
            Some(to) => Ok(Node::Value(self.ir.cast(value, to))),
            None => self.mistake(format!("cannot cast to `{}`", self.program.show(ty))),
        }
    }
}
