//! Literals, and building and taking apart tuples, structs, arrays and ranges.

use super::{Checker, bare};
use crate::front::annotation::refuse_cfg;
use crate::front::error::{Result, mistake, unsupported};
use crate::front::items::name_of;
use crate::front::resolve::Want;
use crate::front::tree::{Expr, Kind};
use crate::front::types::{Class, End, Shape, Ty};
use crate::ir::Type;
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Lit, Member};

pub fn build(parts: Vec<Expr>, ty: Ty, span: Span) -> Expr {
    Expr::new(Kind::Build(parts.into_iter().enumerate().collect(), None), ty, span)
}

impl Checker<'_> {
    pub(super) fn literal(&mut self, literal: &Lit) -> Result<Expr> {
        let span = literal.span();
        let byte = |byte: u8| Expr::new(Kind::Integer(byte.into()), Ty::Scalar(Type::U8), span);
        let (kind, class) = match literal {
            Lit::Bool(it) => return Ok(Expr::bool(it.value, span)),
            Lit::Byte(it) => return Ok(byte(it.value())),
            Lit::ByteStr(it) => {
                let bytes: Vec<Expr> = it.value().into_iter().map(byte).collect();
                let parts = [Ty::Scalar(Type::U8), Ty::Const(bytes.len() as i128)];
                return Ok(build(bytes, Ty::new(Shape::Array, parts), span).borrow(false));
            }
            Lit::Float(it) => (Kind::Float(it.base10_digits().into()), Class::Float),
            Lit::Int(it) if it.suffix().starts_with('f') => {
                (Kind::Float(it.base10_digits().into()), Class::Float)
            }
            Lit::Int(it) => (Kind::Integer(it.base10_parse()?), Class::Integer),
            _ => {
                return unsupported(
                    span,
                    "kernels have no text: use bytes, as in `b'a'` or `b\"abc\"`",
                );
            }
        };
        let ty = match literal.suffix() {
            "" => self.program.infer.fresh(class),
            suffix => match Ty::primitive(suffix) {
                Some(ty) => ty,
                None => {
                    return unsupported(
                        span,
                        format!("kernels do not have `{suffix}`: use 64 bits"),
                    );
                }
            },
        };
        Ok(Expr::new(kind, ty, span))
    }

    pub(super) fn tuple(&mut self, tuple: &syn::ExprTuple, hint: &Ty, span: Span) -> Result<Expr> {
        let types: Vec<Ty> = tuple.elems.iter().map(|_| self.fresh()).collect();
        let ty = Ty::new(Shape::Tuple, types);
        self.program.equate(&ty, hint, span)?;
        let parts = tuple.elems.iter().zip(ty.parts()).map(|(part, ty)| self.operand(part, ty));
        Ok(build(parts.collect::<Result<_>>()?, ty, span))
    }

    pub(super) fn array(&mut self, array: &syn::ExprArray, hint: &Ty, span: Span) -> Result<Expr> {
        let element = self.known(hint).element().cloned().unwrap_or_else(|| self.fresh());
        let parts = array.elems.iter().map(|part| self.operand(part, &element));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let ty = Ty::new(Shape::Array, [element, Ty::Const(parts.len() as i128)]);
        Ok(build(parts, ty, span))
    }

    pub(super) fn repeated(&mut self, repeat: &syn::ExprRepeat, span: Span) -> Result<Expr> {
        let element = self.infer(&repeat.expr)?;
        let len = self.program.const_argument(&repeat.len, &Ty::USIZE, &self.env)?;
        let ty = Ty::new(Shape::Array, [element.ty.clone(), len]);
        Ok(Expr::new(Kind::Repeat(element.into()), ty, span))
    }

    /// The struct that a literal or a pattern names.
    pub(super) fn named_type(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
    ) -> Result<Ty> {
        let def = self.program.path(qself, path, Want::Type, &self.env)?;
        let ty = self.program.type_of(&def, path, 0, &self.env)?;
        Ok(self.known(&ty))
    }

    pub(super) fn structure(&mut self, literal: &syn::ExprStruct, span: Span) -> Result<Expr> {
        let ty = self.named_type(literal.qself.as_ref(), &literal.path)?;
        let mut fields = Vec::new();
        for field in &literal.fields {
            refuse_cfg(&field.attrs)?;
            let (nth, ty) = self.find_field(&ty, &field.member)?;
            fields.push((nth, self.expect(&field.expr, &ty)?));
        }
        let rest = literal.rest.as_ref().map(|rest| self.expect(rest, &ty)).transpose()?;
        Ok(Expr::new(Kind::Build(fields, rest.map(Box::new)), ty, span))
    }

    pub(super) fn range(&mut self, range: &syn::ExprRange, span: Span) -> Result<Expr> {
        let ty = self.fresh();
        let mut bounds = Vec::new();
        for bound in [&range.start, &range.end] {
            bounds.push(match bound {
                Some(bound) => self.expect(bound, &ty)?,
                None => Expr::new(Kind::Unset, ty.clone(), span),
            });
        }
        let end = match (&range.end, range.limits) {
            (None, _) => End::Open,
            (_, syn::RangeLimits::HalfOpen(_)) => End::Excluded,
            (_, syn::RangeLimits::Closed(_)) => End::Included,
        };
        if range.start.is_none() {
            // It starts at zero, which is right only where it selects part of a slice.
            self.program.equate(&ty, &Ty::USIZE, span)?;
        }
        Ok(build(bounds, Ty::new(Shape::Range(end), [ty]), span))
    }

    pub(super) fn find_field(&mut self, ty: &Ty, member: &Member) -> Result<(usize, Ty)> {
        let name = match member {
            Member::Named(name) => name_of(name),
            Member::Unnamed(index) => index.index.to_string(),
        };
        let fields = self.program.fields(ty)?;
        match fields.iter().position(|(known, _)| *known == name) {
            Some(nth) => Ok((nth, fields[nth].1.clone())),
            None => {
                mistake(member.span(), format!("no field `{name}` on `{}`", self.program.show(ty)))
            }
        }
    }

    pub(super) fn field(&mut self, base: Expr, member: &Member) -> Result<Expr> {
        let base = self.peel(base);
        let (nth, ty) = self.find_field(&base.ty, member)?;
        Ok(Expr::new(Kind::Field(base.into(), nth), ty, member.span()))
    }

    pub(super) fn index(
        &mut self,
        base: Expr,
        index: &syn::Expr,
        checked: bool,
        span: Span,
    ) -> Result<Expr> {
        let (base, index) = (self.peel(base), self.infer(bare(index))?);
        let Some(element) = base.ty.element().cloned() else {
            return match base.ty.shape() {
                Some(Shape::Struct(_)) => {
                    unsupported(span, "kernels do not use `Index`: index a field, or call a method")
                }
                _ => mistake(span, format!("cannot index `{}`", self.program.show(&base.ty))),
            };
        };
        let (position, ty) = match self.known(&index.ty) {
            Ty::Built(Shape::Range(_), bound) => {
                (bound[0].clone(), Ty::new(Shape::Slice, [element]))
            }
            position => (position, element),
        };
        self.program.equate(&position, &Ty::USIZE, index.span)?;
        Ok(Expr::new(Kind::Index { base: base.into(), index: index.into(), checked }, ty, span))
    }
}
