//! Expressions, places and patterns.

use super::node::Node;
use super::storage::Storage;
use super::{Lowered, Lowerer};
use crate::front::items::name_of;
use crate::front::members::Instance;
use crate::front::tree::{Expr, Kind, Operator, Pattern};
use crate::front::types::{End, Shape, Ty};
use crate::ir::{Binary, BoundKind, FaultKind, Type, Value};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Lowered {
        self.at(expr);
        self.spend()?;
        let ty = self.ty(expr);
        match &expr.kind {
            Kind::Integer(value) => self.integer(*value, &ty),
            Kind::Float(digits) => Ok(Node::Value(float(digits, ty.scalar().unwrap_or(Type::F64)))),
            Kind::Local(_) | Kind::Field(..) | Kind::Index { .. } | Kind::Deref(_) => {
                self.place(expr).and_then(|place| self.load(&ty, &place))
            }
            Kind::Call(instance, args) => self.apply(expr, instance, args),
            Kind::Build(parts, rest) => self.build(&ty, parts, rest.as_deref()),
            Kind::Repeat(element) => self.value(element).and_then(|it| self.repeat(&ty, it)),
            Kind::Borrow { place, mutable } => self.borrowed(place, *mutable).map(Node::reference),
            Kind::Not(operand) => self.value(operand).and_then(|it| self.unary(true, &it)),
            Kind::Negate(operand) => self.value(operand).and_then(|it| self.unary(false, &it)),
            Kind::Binary(operator, left, right) => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                self.at(expr);
                self.binary(*operator, &self.ty(left), &a, &b)
            }
            Kind::Cast(operand) => self.value(operand).and_then(|it| self.cast(&it, &ty)),
            Kind::Assign { place, operator, value } => self.assign(expr, place, *operator, value),
            Kind::Let(pattern, value) => self.bind(pattern, value).map(Node::Value),
            Kind::Unset => self.zero(&ty),
            Kind::Block(statements, value) => {
                statements.iter().try_for_each(|it| self.value(it).map(drop))?;
                match value {
                    Some(value) => self.value(value),
                    None => self.zero(&ty),
                }
            }
            Kind::If(test, then, otherwise) => {
                let test = self.scalar(test)?;
                self.at(expr);
                self.branch(test, &ty, |it, taken| it.value(if taken { then } else { otherwise }))
            }
            Kind::Labelled(target, body) => self.labelled(*target, &ty, body),
            Kind::Loop(target, body) => self.endless(*target, &ty, body),
            Kind::For { target, pattern, items, body } => self.each(*target, pattern, items, body),
            Kind::Break(target, value) => self.value(value).and_then(|it| self.leave(*target, it)),
            // A unit that panics goes on, so that it reaches every barrier.
            Kind::Assert(test, message) => {
                let ok = self.scalar(test)?;
                self.at(expr);
                self.check(ok, FaultKind::Assertion, message);
                self.zero(&ty)
            }
            Kind::Print(print) => self.print(print),
        }
    }

    fn scalar(&mut self, expr: &Expr) -> Lowered<Value> {
        self.value(expr).and_then(|node| self.scalar_of(&node))
    }

    fn integer(&mut self, value: i128, ty: &Ty) -> Lowered {
        match ty {
            Ty::Size(size) if value > size.range().1 + i128::from(size.is_signed()) => self
                .unsupported("in a kernel, `usize` and `isize` have 32 bits: use `u64` or `i64`"),
            _ => Ok(Node::Value(Value::int(ty.scalar().unwrap_or(Type::I32), value))),
        }
    }

    fn apply(&mut self, call: &Expr, instance: &Instance, args: &[Expr]) -> Lowered {
        let (function, output) = (&instance.function, self.ty(call));
        if function.is_constant {
            let key = self.program.key(instance, &[]);
            if !self.constants.contains_key(&key) {
                let value = self.program.constant(instance, self.span)?;
                let value = self.embed(&output, value, &name_of(&function.name))?;
                self.constants.insert(key.clone(), value);
            }
            return Ok(self.constants[&key].clone());
        }
        let types: Vec<Ty> = args.iter().map(|arg| self.ty(arg)).collect();
        let values = args.iter().map(|arg| self.value(arg)).collect::<Lowered<Vec<_>>>()?;
        self.at(call);
        match &function.builtin {
            Some(family) => self.builtin(family, instance, &types, &values, &output),
            None => self.call(instance, &types, &values),
        }
    }

    fn build(&mut self, ty: &Ty, parts: &[(usize, Expr)], rest: Option<&Expr>) -> Lowered {
        let given = parts.iter().map(|(nth, part)| Ok((*nth, self.value(part)?)));
        let mut given = given.collect::<Lowered<crate::HashMap<_, _>>>()?;
        let rest = rest.map(|rest| self.place(rest)).transpose()?;
        self.each_part(ty, |it, nth, ty| match (given.remove(&nth), &rest) {
            (Some(value), _) => Ok(value),
            (None, Some(rest)) => it.load(ty, &rest.part(nth)),
            (None, None) => it.mistake("a field is missing"),
        })
    }

    fn assign(
        &mut self,
        whole: &Expr,
        place: &Expr,
        operator: Option<Operator>,
        value: &Expr,
    ) -> Lowered {
        let (ty, mut value) = (self.ty(place), self.value(value)?);
        let place = self.place(place)?;
        self.at(whole);
        if let Some(operator) = operator {
            let old = self.load(&ty, &place)?;
            value = self.binary(operator, &ty, &old, &value)?;
        }
        self.store(&ty, &place, &value)
    }

    fn place(&mut self, expr: &Expr) -> Lowered {
        self.place_for(expr, false)
    }

    fn borrowed(&mut self, expr: &Expr, mutable: bool) -> Lowered {
        match expr.is_shared() {
            true => self.allocate(&self.ty(expr), Storage::Group, "shared"),
            false => self.place_for(expr, mutable),
        }
    }

    /// The place that `expr` names, or else a temporary that holds its value.
    fn place_for(&mut self, expr: &Expr, mutable: bool) -> Lowered {
        match &expr.kind {
            Kind::Local(local) => Ok(self.frame.locals[*local].1.clone()),
            Kind::Field(base, nth) => Ok(self.place_for(base, mutable)?.part(*nth)),
            Kind::Deref(reference) => Ok(self.value(reference)?.target()),
            Kind::Index { base, index, checked } => {
                let (place, position) = (self.place_for(base, mutable)?, self.value(index)?);
                self.at(expr);
                let subject = place.name().unwrap_or_else(|| self.describe(base));
                self.index(&place, &self.ty(index), &position, &subject, *checked)
            }
            _ => self.value(expr).and_then(|value| self.hold(&self.ty(expr), value, mutable, "")),
        }
    }

    /// The variable that a place is part of.
    fn describe(&self, place: &Expr) -> String {
        match &place.kind {
            Kind::Local(local) => self.frame.locals[*local].0.clone(),
            Kind::Field(base, _) | Kind::Deref(base) | Kind::Index { base, .. } => {
                self.describe(base)
            }
            _ => "array".into(),
        }
    }

    /// Part of `place`, which faults and reports call `subject`.
    fn index(
        &mut self,
        place: &Node,
        ty: &Ty,
        position: &Node,
        subject: &str,
        checked: bool,
    ) -> Lowered {
        let len = self.length(place);
        let require = |it: &mut Self, op, a, b| match (checked, op) {
            (true, _) => {
                let ok = it.ir.binary(op, a, b);
                it.check(ok, FaultKind::OutOfBounds, subject);
            }
            (false, Binary::Lt) => it.ir.bound(BoundKind::Unchecked, a, b, subject),
            (false, _) => it.ir.bound(BoundKind::UncheckedEnd, a, b, subject),
        };
        let Some(Shape::Range(kind)) = ty.shape() else {
            let index = self.scalar_of(position)?;
            require(self, Binary::Lt, index, len);
            return Ok(place.element(index));
        };
        let (start, mut end) =
            (self.scalar_of(&position.part(0))?, self.scalar_of(&position.part(1))?);
        match kind {
            End::Open => end = len,
            End::Excluded => require(self, Binary::Le, end, len),
            End::Included => {
                require(self, Binary::Lt, end, len);
                end = self.ir.binary(Binary::Add, end, Value::u32(1));
            }
        }
        if start != Value::u32(0) {
            require(self, Binary::Le, start, end);
        }
        let len = self.ir.binary(Binary::Sub, end, start);
        self.slice(place, start, len)
    }

    pub(super) fn slice(&self, place: &Node, start: Value, len: Value) -> Lowered {
        let message = "a kernel cannot slice a vector, or an array of references: index it instead";
        place.slice(start, len).map_or_else(|| self.unsupported(message), Ok)
    }

    /// Binds the names in `pattern`, and gives whether it matches.
    fn bind(&mut self, pattern: &Pattern, expr: &Expr) -> Lowered<Value> {
        let ty = self.ty(expr);
        match (pattern, &expr.kind) {
            (Pattern::Bind { local, .. }, _) if expr.is_shared() => {
                self.at(expr);
                let name = self.frame.locals[*local].0.clone();
                self.frame.locals[*local].1 = self.allocate(&ty, Storage::Group, &name)?;
                Ok(Value::bool(true))
            }
            (Pattern::Parts(patterns), Kind::Build(parts, None))
                if patterns.len() == parts.len() && parts.iter().all(|(_, it)| it.is_shared()) =>
            {
                let mut pairs = patterns.iter().zip(parts);
                pairs.try_fold(Value::bool(true), |_, ((_, pattern), (_, part))| {
                    self.bind(pattern, part)
                })
            }
            _ if expr.is_place() => {
                self.place(expr).and_then(|it| self.bind_place(pattern, &ty, it))
            }
            _ => self.value(expr).and_then(|value| self.bind_value(pattern, &ty, value)),
        }
    }

    pub(super) fn bind_value(&mut self, pattern: &Pattern, ty: &Ty, value: Node) -> Lowered<Value> {
        match pattern {
            Pattern::Bind { .. } | Pattern::Any => self.bind_place(pattern, ty, value),
            _ => self.hold(ty, value, false, "").and_then(|it| self.bind_place(pattern, ty, it)),
        }
    }

    fn bind_place(&mut self, pattern: &Pattern, ty: &Ty, place: Node) -> Lowered<Value> {
        let mut matches = Value::bool(!matches!(pattern, Pattern::Either(_)));
        match pattern {
            Pattern::Any => {}
            Pattern::Alias(local) => self.frame.locals[*local].1 = place,
            Pattern::Borrow(local) => self.frame.locals[*local].1 = place.reference(),
            Pattern::Bind { local, mutable } => {
                let name = self.frame.locals[*local].0.clone();
                // A mutable variable is a copy already.
                let is_copied = *mutable && !self.refers(ty)?;
                let value = if is_copied { place } else { self.load(ty, &place)? };
                self.frame.locals[*local].1 = self.hold(ty, value, *mutable, &name)?;
            }
            Pattern::Deref(inner) => {
                matches = self.bind_place(inner, &ty.parts()[0], place.target())?
            }
            Pattern::Parts(parts) => {
                let fields = self.program.fields(ty)?;
                for (nth, part) in parts {
                    let ty = ty.element().unwrap_or_else(|| &fields[*nth].1);
                    let also = self.bind_place(part, ty, place.part(*nth))?;
                    matches = self.ir.binary(Binary::And, matches, also);
                }
            }
            Pattern::Compare(operator, bound) => {
                let (value, bound) = (self.load(ty, &place)?, self.value(bound)?);
                matches = self
                    .binary(*operator, ty, &value, &bound)
                    .and_then(|it| self.scalar_of(&it))?;
            }
            Pattern::All(patterns) | Pattern::Either(patterns) => {
                let op = if matches!(pattern, Pattern::All(_)) { Binary::And } else { Binary::Or };
                for pattern in patterns {
                    let also = self.bind_place(pattern, ty, place.clone())?;
                    matches = self.ir.binary(op, matches, also);
                }
            }
        }
        Ok(matches)
    }
}

fn float(digits: &str, ty: Type) -> Value {
    let value = match ty {
        Type::F32 => digits.parse::<f32>().map(f64::from),
        _ => digits.parse::<f64>(),
    };
    Value::float(ty, value.expect("a float literal parses"))
}
