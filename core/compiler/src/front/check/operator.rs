//! Operators, casts and assignments.

use super::{Checker, bare};
use crate::front::error::{Result, mistake, unsupported};
use crate::front::tree::{Expr, Kind, Operator, Pattern};
use crate::front::types::{Shape, Ty};
use crate::ir::Binary;
use proc_macro2::{Ident, Span};
use syn::{BinOp, UnOp};

/// The operation of an arithmetic operator, the method that overloads it, and whether it assigns.
fn arithmetic(op: &BinOp) -> Option<(Binary, &'static str, bool)> {
    macro_rules! table {
        ($($plain:ident $assign:ident $op:ident $method:literal,)*) => {
            match op {
                $(BinOp::$plain(_) => Some((Binary::$op, $method, false)),
                BinOp::$assign(_) => Some((Binary::$op, concat!($method, "_assign"), true)),)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign Add "add", Sub SubAssign Sub "sub", Mul MulAssign Mul "mul",
        Div DivAssign Div "div", Rem RemAssign Rem "rem", Shl ShlAssign Shl "shl",
        Shr ShrAssign Shr "shr", BitAnd BitAndAssign And "bitand", BitOr BitOrAssign Or "bitor",
        BitXor BitXorAssign Xor "bitxor",
    }
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary, span: Span) -> Result<Expr> {
        let operand = self.infer(&unary.expr)?;
        let (kind, method): (fn(_) -> Kind, _) = match unary.op {
            UnOp::Not(_) => (Kind::Not, "not"),
            UnOp::Neg(_) => (Kind::Negate, "neg"),
            _ => {
                return self.deref(operand).or_else(|operand| match self.is_struct(&operand.ty) {
                    true => unsupported(span, "kernels do not use `Deref`: name the field"),
                    false => mistake(span, "this is not a reference"),
                });
            }
        };
        if self.is_struct(&operand.ty) {
            return self.overloaded(method, vec![operand], span);
        }
        let operand = self.peel(operand);
        let ty = operand.ty.clone();
        Ok(Expr::new(kind(operand.into()), ty, span))
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary, span: Span) -> Result<Expr> {
        if let BinOp::And(_) | BinOp::Or(_) = binary.op {
            let left = self.expect(&binary.left, &Ty::BOOL)?;
            let right = self.expect(&binary.right, &Ty::BOOL)?;
            return Ok(match binary.op {
                BinOp::And(_) => Expr::choose(left, right, Expr::bool(false, span)),
                _ => Expr::choose(left, Expr::bool(true, span), right),
            });
        }
        let (left, right) = (self.infer(&binary.left)?, self.infer(&binary.right)?);
        let Some((op, method, assigns)) = arithmetic(&binary.op) else {
            let operator = match binary.op {
                BinOp::Eq(_) => Operator::Plain(Binary::Eq),
                BinOp::Lt(_) => Operator::Plain(Binary::Lt),
                BinOp::Le(_) => Operator::Plain(Binary::Le),
                BinOp::Gt(_) => Operator::Swapped(Binary::Lt),
                BinOp::Ge(_) => Operator::Swapped(Binary::Le),
                _ => Operator::NotEqual,
            };
            return self.compare(operator, left, right, span);
        };
        if self.is_struct(&left.ty) || self.is_struct(&right.ty) {
            return self.overloaded(method, vec![left, right], span);
        }
        let (left, right) = (self.peel(left), self.peel(right));
        let has_matrix = [&left, &right].iter().any(|side| side.ty.shape() == Some(Shape::Matrix));
        let (operator, ty) = match has_matrix {
            true => self.with_matrix(op, &left.ty, &right.ty, span)?,
            false => (Operator::Plain(op), self.componentwise(op, &left, &right)?),
        };
        let (left, right) = (left.into(), right.into());
        Ok(match assigns {
            true => {
                let kind = Kind::Assign { place: left, operator: Some(operator), value: right };
                Expr::new(kind, Ty::unit(), span)
            }
            false => Expr::new(Kind::Binary(operator, left, right), ty, span),
        })
    }

    /// The type of an operation on numbers or vectors.
    fn componentwise(&mut self, op: Binary, left: &Expr, right: &Expr) -> Result<Ty> {
        let (a, b) = (&left.ty, &right.ty);
        let (a_part, b_part) = (a.inside(Shape::Vector), b.inside(Shape::Vector));
        match (a_part, b_part) {
            _ if matches!(op, Binary::Shl | Binary::Shr) => {}
            (Some(part), None) => self.program.equate(b, part, right.span)?,
            (None, Some(part)) => self.program.equate(a, part, left.span)?,
            _ => self.program.equate(b, a, right.span)?,
        }
        Ok(if b_part.is_some() { b } else { a }.clone())
    }

    /// What an operator means with a matrix on either side, and the type that it gives.
    fn with_matrix(&mut self, op: Binary, a: &Ty, b: &Ty, span: Span) -> Result<(Operator, Ty)> {
        use Shape::{Matrix, Vector};
        let (found, expected, meaning) = match (a.shape(), b.shape()) {
            (Some(Matrix | Vector), Some(Matrix | Vector)) if op == Binary::Mul => {
                return Ok((Operator::Product, self.product(a, b, span)?));
            }
            (Some(Matrix), None) => (b, self.known(&a.parts()[0]).parts()[0].clone(), a),
            (None, _) => (a, self.known(&b.parts()[0]).parts()[0].clone(), b),
            _ => (b, a.clone(), a),
        };
        self.program.equate(found, &expected, span)?;
        Ok((Operator::Plain(op), meaning.clone()))
    }

    /// The type of a product of matrices, in which a vector is a row on the left and a column on
    /// the right.
    fn product(&mut self, a: &Ty, b: &Ty, span: Span) -> Result<Ty> {
        let (part, count) = (&a.parts()[0], &a.parts()[1]);
        let row = match a.shape() {
            Some(Shape::Matrix) => {
                Ty::new(Shape::Vector, [self.known(part).parts()[0].clone(), count.clone()])
            }
            _ => a.clone(),
        };
        self.program.equate(b.inside(Shape::Matrix).unwrap_or(b), &row, span)?;
        Ok(match (a.shape(), b.shape()) {
            (Some(shape), Some(Shape::Matrix)) => {
                Ty::new(shape, [part.clone(), b.parts()[1].clone()])
            }
            _ => part.clone(),
        })
    }

    pub(super) fn compare(&mut self, op: Operator, a: Expr, b: Expr, span: Span) -> Result<Expr> {
        let (a, b) = (self.peel(a), self.peel(b));
        if [&a, &b].iter().any(|side| side.ty.shape() == Some(Shape::Slice)) {
            return unsupported(
                span,
                "kernels cannot compare slices: compare them in a `for` loop",
            );
        }
        self.program.equate(&b.ty, &a.ty, b.span)?;
        Ok(Expr::new(Kind::Binary(op, a.into(), b.into()), Ty::BOOL, span))
    }

    /// Calls the user's implementation of an operator.
    fn overloaded(&mut self, method: &str, mut args: Vec<Expr>, span: Span) -> Result<Expr> {
        let (name, last) = (Ident::new(method, span), args.get(1).map(|arg| arg.ty.clone()));
        let found = self.program.member(&args[0].ty, &name, last.as_ref())?;
        let Some(instance) = found.filter(|instance| instance.is_of_trait()) else {
            self.program.discover(&name, self.env.scope)?;
            return mistake(
                span,
                "no `#[kernels]` module implements this operator: move it to one",
            );
        };
        if method.ends_with("_assign") {
            let place = args.remove(0);
            args.insert(0, place.borrow(true));
        }
        self.apply(instance, args, span)
    }

    pub(super) fn cast(&mut self, cast: &syn::ExprCast, span: Span) -> Result<Expr> {
        let (operand, ty) = (self.infer(&cast.expr)?, self.program.ty(&cast.ty, &self.env)?);
        if self.known(&ty).shape().is_some() {
            return self.coerce(operand, &ty);
        }
        // A literal takes the type that it is cast to, if it can.
        if is_literal(&operand) && self.known(&ty) != Ty::Scalar(crate::ir::Type::F16) {
            self.program.infer.unify(&operand.ty, &ty);
        }
        Ok(Expr::new(Kind::Cast(operand.into()), ty, span))
    }

    pub(super) fn assign(&mut self, assign: &syn::ExprAssign, span: Span) -> Result<Expr> {
        use syn::Expr::{Array, Call, Infer, Struct, Tuple};
        if !matches!(bare(&assign.left), Array(_) | Call(_) | Infer(_) | Struct(_) | Tuple(_)) {
            let place = self.infer(&assign.left)?;
            let value = self.expect(&assign.right, &place.ty)?;
            return Ok(store(place, value));
        }
        let value = self.infer(&assign.right)?;
        let mut stores = Vec::new();
        let pattern = self.destructure(&assign.left, &value.ty, &mut stores)?;
        stores.insert(0, value.matches(pattern));
        Ok(Expr::unit(span).after(stores))
    }

    /// A pattern that binds a hidden variable for each place in `target`, which `stores` assign.
    fn destructure(
        &mut self,
        target: &syn::Expr,
        ty: &Ty,
        stores: &mut Vec<Expr>,
    ) -> Result<Pattern> {
        let (span, ty) = (super::span_of(target), self.known(ty));
        let listed: Vec<&syn::Expr> = match bare(target) {
            syn::Expr::Infer(_) => return Ok(Pattern::Any),
            syn::Expr::Tuple(it) => it.elems.iter().collect(),
            syn::Expr::Array(it) => it.elems.iter().collect(),
            syn::Expr::Call(it) => it.args.iter().collect(),
            syn::Expr::Struct(it) => {
                let parts = it.fields.iter().map(|field| {
                    let (nth, ty) = self.find_field(&ty, &field.member)?;
                    Ok((nth, self.destructure(&field.expr, &ty, stores)?))
                });
                return parts.collect::<Result<_>>().map(Pattern::Parts);
            }
            place => {
                let (place, local) = (self.infer(place)?, self.declare(None, ty.clone()));
                let value = self.coerce(self.local(local, span), &place.ty)?;
                stores.push(store(place, value));
                return Ok(Pattern::Bind { local, mutable: false });
            }
        };
        let is_rest = |it: &syn::Expr| matches!(it, syn::Expr::Range(_));
        let parts = self.positions(listed, is_rest, &ty, span)?.into_iter();
        let parts = parts.map(|(nth, part, ty)| Ok((nth, self.destructure(part, &ty, stores)?)));
        parts.collect::<Result<_>>().map(Pattern::Parts)
    }
}

fn store(place: Expr, value: Expr) -> Expr {
    let span = place.span;
    let kind = Kind::Assign { place: place.into(), operator: None, value: value.into() };
    Expr::new(kind, Ty::unit(), span)
}

fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Integer(_) | Kind::Float(_) => true,
        Kind::Negate(inner) | Kind::Not(inner) | Kind::Block(_, Some(inner)) => is_literal(inner),
        _ => false,
    }
}
