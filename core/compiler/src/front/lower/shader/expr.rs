//! Expressions. Each is computed once, where naga says to.

use super::{Frame, Importer, Term};
use crate::front::lower::Lowered;
use crate::front::lower::node::Node;
use crate::front::types::Shape;
use crate::front::wgsl::scalar_type;
use crate::ir::{Const, Type, Value};
use naga::{Arena, Expression, Handle, Literal, Override};
use std::mem;

impl<'a> Importer<'a> {
    pub(super) fn term(&mut self, handle: Handle<Expression>) -> Lowered<Term> {
        match self.frame.terms.get(&handle) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => return self.refuse("a `continue` skips a declaration that this uses"),
            None => self.rust.spend()?,
        }
        let (expressions, outer) = (self.frame.expressions, self.span);
        let expression = &expressions[handle];
        // naga gives these no place of their own, so they are found afresh wherever they are used.
        if expression.needs_pre_emit() {
            return self.compute(expression);
        }
        self.at(expressions.get_span(handle));
        let term = self.compute(expression)?;
        self.at(outer);
        self.remember(handle, term.clone());
        Ok(term)
    }

    pub(super) fn remember(&mut self, handle: Handle<Expression>, term: Term) {
        self.frame.terms.insert(handle, Some(term));
        self.frame.computed.push(handle);
    }

    pub(super) fn scalar(&mut self, handle: Handle<Expression>) -> Lowered<Value> {
        self.node(handle).and_then(|node| self.rust.scalar_of(&node))
    }

    pub(super) fn node(&mut self, handle: Handle<Expression>) -> Lowered {
        Ok(self.term(handle)?.node)
    }

    /// Computes an expression of constants and overrides here, wherever else it has been computed.
    pub(super) fn detached(
        &mut self,
        expressions: &'a Arena<Expression>,
        handle: Handle<Expression>,
    ) -> Lowered<Term> {
        let frame = mem::replace(&mut self.frame, Frame::new(expressions));
        let term = self.term(handle);
        self.frame = frame;
        term
    }

    pub(super) fn global_expression(&mut self, handle: Handle<Expression>) -> Lowered<Term> {
        self.detached(&self.shader.module.global_expressions, handle)
    }

    pub(super) fn compute(&mut self, expression: &Expression) -> Lowered<Term> {
        match *expression {
            Expression::Literal(it) => Ok(Term::scalar(literal(it))),
            Expression::Constant(it) => {
                self.global_expression(self.shader.module.constants[it].init)
            }
            Expression::Override(it) => self.overridden(it),
            Expression::ZeroValue(ty) => {
                let ty = self.ty(ty)?;
                Ok(Term::value(ty.clone(), self.rust.zero(&ty)?))
            }
            Expression::Compose { ty, ref components } => {
                let ty = self.ty(ty)?;
                let mut parts =
                    components.iter().map(|&it| self.node(it)).collect::<Lowered<Vec<_>>>()?;
                if ty.inside(Shape::Vector).is_some_and(|part| part.scalar().is_some()) {
                    parts = parts.iter().flat_map(Node::values).map(Node::Value).collect();
                }
                Ok(Term::value(ty, Node::Parts(parts)))
            }
            Expression::Access { base, index } => {
                let (base, index) = (self.term(base)?, self.scalar(index)?);
                self.index(base, index)
            }
            Expression::AccessIndex { base, index } => {
                self.term(base).and_then(|base| self.index(base, Value::u32(index)))
            }
            Expression::FunctionArgument(nth) => Ok(self.frame.arguments[nth as usize].clone()),
            Expression::GlobalVariable(it) => Ok(self.globals[&it].clone()),
            Expression::LocalVariable(it) => self.local(it),
            Expression::Load { pointer } => match self.term(pointer)? {
                place if place.is_opaque() => Ok(Term::opaque()),
                place => self.load(&place),
            },
            Expression::ArrayLength(array) => {
                let array = self.node(array)?;
                Ok(Term::scalar(self.rust.length(&array)))
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                let arguments = arguments.map(|it| self.node(it)).collect::<Lowered<Vec<_>>>()?;
                self.math(fun, &arguments)
            }
            _ => self.operation(expression).map(Term::numeric),
        }
    }

    /// An expression that gives a scalar, a vector or a matrix.
    fn operation(&mut self, expression: &Expression) -> Lowered {
        match *expression {
            Expression::Splat { size, value } => {
                Ok(Node::Parts(vec![self.node(value)?; size as usize]))
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.node(vector)?;
                let picked = pattern[..size as usize].iter().map(|&it| vector.part(it as usize));
                Ok(Node::Parts(picked.collect()))
            }
            Expression::Unary { op, expr } => {
                let operand = self.node(expr)?;
                self.rust.unary(op != naga::UnaryOperator::Negate, &operand)
            }
            Expression::Binary { op, left, right } => {
                let (left, right) = (self.node(left)?, self.node(right)?);
                self.binary(op, &left, &right)
            }
            Expression::Select { condition, accept, reject } => {
                let operands = [self.node(condition)?, self.node(accept)?, self.node(reject)?];
                self.select(&operands)
            }
            Expression::Relational { fun, argument } => {
                self.node(argument).and_then(|it| self.relational(fun, it))
            }
            Expression::As { expr, target } => {
                self.node(expr).and_then(|it| self.convert(it, scalar_type(target)))
            }
            Expression::Bitcast { expr, ty } => {
                let (operand, ty) = (self.node(expr)?, self.ty(ty)?);
                self.reinterpret(&operand, &ty)
            }
            Expression::ImageSample { .. }
            | Expression::ImageLoad { .. }
            | Expression::ImageQuery { .. } => self.lacks("textures"),
            Expression::Derivative { .. } => self.lacks("derivatives"),
            Expression::CooperativeLoad { .. } | Expression::CooperativeMultiplyAdd { .. } => {
                self.lacks("cooperative matrices of WGSL's")
            }
            _ => self.lacks("ray queries"),
        }
    }

    fn overridden(&mut self, handle: Handle<Override>) -> Lowered<Term> {
        let overrides = &self.shader.module.overrides;
        match (self.shader.settings.get(&handle), overrides[handle].init) {
            (Some(&value), _) => Ok(Term::scalar(Value::Const(value))),
            (None, Some(default)) => self.global_expression(default),
            (None, None) => {
                self.at(overrides.get_span(handle));
                let name = overrides[handle].name.as_deref().unwrap_or_default();
                self.refuse(format!(
                    "the override `{name}` has no default: add `{name} = value` to the macro call"
                ))
            }
        }
    }
}

fn literal(literal: Literal) -> Value {
    let bits = |ty, bits| Value::Const(Const { ty, bits });
    match literal {
        Literal::F16(it) => bits(Type::F16, it.to_bits().into()),
        Literal::F32(it) => bits(Type::F32, it.to_bits().into()),
        Literal::F64(it) | Literal::AbstractFloat(it) => bits(Type::F64, it.to_bits()),
        Literal::U16(it) => Value::int(Type::U16, it.into()),
        Literal::I16(it) => Value::int(Type::I16, it.into()),
        Literal::U32(it) => Value::u32(it),
        Literal::I32(it) => Value::int(Type::I32, it.into()),
        Literal::U64(it) => bits(Type::U64, it),
        Literal::I64(it) | Literal::AbstractInt(it) => Value::int(Type::I64, it.into()),
        Literal::Bool(it) => Value::bool(it),
    }
}
