//! Operators and conversions, with the meaning that WGSL gives them.

use super::Importer;
use crate::front::lower::Lowered;
use crate::front::lower::node::Node;
use crate::front::types::Ty;
use crate::ir::{Binary, Type, Unary, Value};
use naga::BinaryOperator;

/// The components of a vector, or the columns of a matrix.
pub fn parts(node: &Node) -> &[Node] {
    match node {
        Node::Parts(parts) => parts,
        _ => &[],
    }
}

/// 0 for a scalar, 1 for a vector and 2 for a matrix.
fn rank(node: &Node) -> u32 {
    parts(node).first().map_or(0, |first| 1 + rank(first))
}

impl Importer<'_> {
    /// Applies `operation` to each component. A scalar operand goes with all of them.
    pub(super) fn each(
        &mut self,
        operands: &[Node],
        operation: &dyn Fn(&mut Self, &[Value]) -> Lowered,
    ) -> Lowered {
        let lengths = || operands.iter().map(|it| parts(it).len()).filter(|&len| len > 0);
        let Some(len) = lengths().next() else {
            let scalars = operands.iter().map(|it| self.rust.scalar_of(it));
            let scalars = scalars.collect::<Lowered<Vec<_>>>()?;
            return operation(self, &scalars);
        };
        if lengths().any(|other| other != len) {
            return self.refuse("the sizes here do not match");
        }
        let component = |nth| {
            let pick = |it: &Node| parts(it).get(nth).unwrap_or(it).clone();
            self.each(&operands.iter().map(pick).collect::<Vec<_>>(), operation)
        };
        (0..len).map(component).collect::<Lowered<_>>().map(Node::Parts)
    }

    pub(super) fn binary(&mut self, op: BinaryOperator, a: &Node, b: &Node) -> Lowered {
        match (op, rank(a), rank(b)) {
            (BinaryOperator::Multiply, 2, 1) => self.weighted_sum(a, b),
            (BinaryOperator::Multiply, 1 | 2, 2) => {
                let columns = parts(b).iter().map(|column| self.weighted_sum(a, column));
                columns.collect::<Lowered<_>>().map(Node::Parts)
            }
            _ => self.each(&[a.clone(), b.clone()], &|it, operands| {
                it.arithmetic(op, operands[0], operands[1]).map(Node::Value)
            }),
        }
    }

    /// The sum of the parts of `terms`, each times its weight.
    fn weighted_sum(&mut self, terms: &Node, weights: &Node) -> Lowered {
        if parts(terms).len() != parts(weights).len() {
            return self.refuse("the sizes here do not match");
        }
        let mut sum = self.binary(BinaryOperator::Multiply, &terms.part(0), &weights.part(0))?;
        for (term, weight) in parts(terms).iter().zip(parts(weights)).skip(1) {
            let product = self.binary(BinaryOperator::Multiply, term, weight)?;
            sum = self.binary(BinaryOperator::Add, &sum, &product)?;
        }
        Ok(sum)
    }

    /// Expands along the first column.
    pub(super) fn determinant(&mut self, columns: &[Node]) -> Lowered {
        let [first, rest @ ..] = columns else { return self.refuse("this is not a matrix") };
        if rest.is_empty() {
            return Ok(first.part(0));
        }
        let cofactor = |row: usize| {
            let without = |column: &Node| {
                Node::Parts([&parts(column)[..row], &parts(column)[row + 1..]].concat())
            };
            let minor = self.determinant(&rest.iter().map(without).collect::<Vec<_>>())?;
            if row.is_multiple_of(2) { Ok(minor) } else { self.rust.unary(false, &minor) }
        };
        let cofactors = (0..columns.len()).map(cofactor).collect::<Lowered<_>>()?;
        self.weighted_sum(first, &Node::Parts(cofactors))
    }

    fn arithmetic(&mut self, op: BinaryOperator, a: Value, b: Value) -> Lowered<Value> {
        use BinaryOperator::*;
        let ty = a.ty();
        let is_valid = match op {
            ShiftLeft | ShiftRight => ty.is_int() && b.ty() == Type::U32,
            _ if b.ty() != ty => false,
            And | InclusiveOr | ExclusiveOr | LogicalAnd | LogicalOr => !ty.is_float(),
            _ => ty != Type::Bool || matches!(op, Equal | NotEqual),
        };
        if !is_valid {
            let (a, b) = (ty.name(), b.ty().name());
            return self.refuse(format!("this operator does not take `{a}` and `{b}`"));
        }
        let ir = &mut self.rust.ir;
        let (op, a, b) = match op {
            NotEqual if ty == Type::Bool => (Binary::Xor, a, b),
            Equal if ty == Type::Bool => (Binary::Xor, a, ir.unary(Unary::Not, b)),
            NotEqual => {
                let is_equal = ir.binary(Binary::Eq, a, b);
                return Ok(ir.unary(Unary::Not, is_equal));
            }
            Equal => (Binary::Eq, a, b),
            Less => (Binary::Lt, a, b),
            LessEqual => (Binary::Le, a, b),
            Greater => (Binary::Lt, b, a),
            GreaterEqual => (Binary::Le, b, a),
            Add => (Binary::Add, a, b),
            Subtract => (Binary::Sub, a, b),
            Multiply => (Binary::Mul, a, b),
            Divide if ty.is_float() => (Binary::Div, a, b),
            Modulo if ty.is_float() => {
                let quotient = ir.binary(Binary::Div, a, b);
                let whole = ir.unary(Unary::Trunc, quotient);
                (Binary::Sub, a, ir.binary(Binary::Mul, b, whole))
            }
            Divide => (Binary::Div, a, self.divisor(a, b)),
            Modulo => (Binary::Rem, a, self.divisor(a, b)),
            And | LogicalAnd => (Binary::And, a, b),
            InclusiveOr | LogicalOr => (Binary::Or, a, b),
            ExclusiveOr => (Binary::Xor, a, b),
            ShiftLeft => (Binary::Shl, a, ir.binary(Binary::And, b, Value::u32(ty.bits() - 1))),
            ShiftRight => (Binary::Shr, a, ir.binary(Binary::And, b, Value::u32(ty.bits() - 1))),
        };
        Ok(self.rust.ir.binary(op, a, b))
    }

    /// Where Rust would panic, WGSL divides by one.
    fn divisor(&mut self, a: Value, b: Value) -> Value {
        let (ir, ty) = (&mut self.rust.ir, a.ty());
        let one = Value::int(ty, 1);
        if !ty.is_signed() {
            return ir.binary(Binary::Max, b, one);
        }
        let is_least = ir.binary(Binary::Eq, a, Value::int(ty, ty.range().0));
        let negates = ir.binary(Binary::Eq, b, Value::int(ty, -1));
        let overflows = ir.binary(Binary::And, is_least, negates);
        let is_zero = ir.binary(Binary::Eq, b, Value::zero(ty));
        let is_wrong = ir.binary(Binary::Or, overflows, is_zero);
        ir.select(is_wrong, one, b)
    }

    /// The test, then what it picks if it is true, then if it is false.
    pub(super) fn select(&mut self, operands: &[Node; 3]) -> Lowered {
        self.each(operands, &|it, operands| match *operands {
            [test, a, b] if test.ty() == Type::Bool && a.ty() == b.ty() => {
                Ok(Node::Value(it.rust.ir.select(test, a, b)))
            }
            _ => it.refuse("the types here do not match"),
        })
    }

    pub(super) fn convert(&mut self, operand: Node, to: Type) -> Lowered {
        self.each(&[operand], &|it, operands| {
            let (a, from) = (operands[0], operands[0].ty());
            if to == Type::Bool {
                return it
                    .arithmetic(BinaryOperator::NotEqual, a, Value::zero(from))
                    .map(Node::Value);
            }
            let mut result = it.rust.ir.cast(a, to);
            if from.is_float() && to.is_int() {
                let (least, greatest) = representable(from, to);
                result = it.rust.ir.binary(Binary::Min, result, Value::int(to, greatest));
                result = it.rust.ir.binary(Binary::Max, result, Value::int(to, least));
            }
            Ok(Node::Value(result))
        })
    }

    /// `bitcast`. The first component has the lowest bits.
    pub(super) fn reinterpret(&mut self, operand: &Node, ty: &Ty) -> Lowered {
        let (ir, values) = (&mut self.rust.ir, operand.values());
        let (Some(to), Some(from)) = (ty.element().unwrap_or(ty).scalar(), values.first()) else {
            return self.refuse("`bitcast` takes scalars and vectors");
        };
        let (from, len) = (from.ty(), ty.length().unwrap_or(1));
        if from.bits() * values.len() as u32 != to.bits() * len {
            return self.refuse("the sizes here do not match");
        }
        let mut component = |nth: u32| {
            let (start, mut bits) = (nth * to.bits(), Value::zero(to.unsigned()));
            if from.size() == to.size() {
                return Node::Value(ir.bitcast(values[nth as usize], to));
            }
            for bit in (start..start + to.bits()).step_by(from.bits() as usize) {
                let piece = ir.bitcast(values[(bit / from.bits()) as usize], from.unsigned());
                let piece = ir.binary(Binary::Shr, piece, Value::u32(bit % from.bits()));
                let piece = ir.cast(piece, to.unsigned());
                let piece = ir.binary(Binary::Shl, piece, Value::u32(bit - start));
                bits = ir.binary(Binary::Or, bits, piece);
            }
            Node::Value(ir.bitcast(bits, to))
        };
        Ok(if len == 1 { component(0) } else { Node::Parts((0..len).map(component).collect()) })
    }
}

/// The least and the greatest integer that a float can hold too. A conversion stops there.
fn representable(float: Type, integer: Type) -> (i128, i128) {
    let (least, greatest) = integer.range();
    let (digits, most) = match float {
        Type::F16 => (11, 65504),
        Type::F32 => (24, i128::MAX),
        _ => (53, i128::MAX),
    };
    let spare = (greatest.ilog2() + 1).saturating_sub(digits);
    (least.max(-most), (greatest >> spare << spare).min(most))
}
