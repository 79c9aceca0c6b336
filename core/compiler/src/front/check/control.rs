//! Blocks, branches, loops and the ways out of them.

use super::{Checker, Exit, bare, span_of};
use crate::front::annotation::refuse_cfg;
use crate::front::error::{Result, mistake};
use crate::front::tree::{Expr, Kind, Pattern, Target};
use crate::front::types::{Shape, Ty};
use proc_macro2::Span;
use syn::Stmt;

/// A `match` with more arms than this leaves a block by breaks, so as not to nest deeply.
const MAX_NESTED_ARMS: usize = 16;

pub fn refuse_cfg_on(expr: &syn::Expr) -> Result<()> {
    macro_rules! attrs {
        ($($kind:ident)*) => {
            match expr {
                $(syn::Expr::$kind(it) => refuse_cfg(&it.attrs)?,)*
                _ => {}
            }
        };
    }
    attrs!(Array Assign Binary Block Break Call Cast Const Continue Field ForLoop If Index Lit Loop
        Macro Match MethodCall Paren Path Reference Repeat Return Struct Tuple Unary Unsafe While);
    match expr {
        syn::Expr::Assign(it) => refuse_cfg_on(&it.left),
        syn::Expr::Binary(it) => refuse_cfg_on(&it.left),
        syn::Expr::Cast(it) => refuse_cfg_on(&it.expr),
        _ => Ok(()),
    }
}

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &syn::Block, ty: &Ty) -> Result<Expr> {
        self.scoped(|it| {
            let items = block.stmts.iter().filter_map(|stmt| match stmt {
                Stmt::Item(item) => Some(item.clone()),
                _ => None,
            });
            let (items, outer): (Vec<_>, _) = (items.collect(), it.env.scope);
            if !items.is_empty() {
                let origin = it.program.scopes[outer].origin;
                it.env.scope = it.program.collect(items, origin, Some(outer), true);
            }
            let (mut statements, mut value) = (Vec::new(), None);
            for (nth, stmt) in block.stmts.iter().enumerate() {
                let is_last = nth + 1 == block.stmts.len();
                match stmt {
                    Stmt::Item(_) => {}
                    Stmt::Local(local) => statements.push(it.binding(local)?),
                    Stmt::Expr(expr, None) if is_last => value = Some(it.operand(expr, ty)?.into()),
                    Stmt::Expr(expr, _) => {
                        refuse_cfg_on(expr)?;
                        statements.push(it.infer(expr)?);
                    }
                    Stmt::Macro(call) => {
                        refuse_cfg(&call.attrs)?;
                        let checked = it.macro_call(&call.mac)?;
                        match call.semi_token {
                            None if is_last => value = Some(it.coerce(checked, ty)?.into()),
                            _ => statements.push(checked),
                        }
                    }
                }
            }
            // With no value it is `()` or it diverges, so any type that rustc accepts is right.
            Ok(Expr::new(Kind::Block(statements, value), ty.clone(), block.brace_token.span.open()))
        })
    }

    fn binding(&mut self, local: &syn::Local) -> Result<Expr> {
        refuse_cfg(&local.attrs)?;
        let span = local.let_token.span;
        let (pattern, ty) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, self.program.ty(&typed.ty, &self.env)?),
            pattern => (pattern, self.fresh()),
        };
        let Some(init) = &local.init else {
            let mut pattern = self.pattern(pattern, &ty)?;
            make_mutable(&mut pattern);
            return Ok(Expr::new(Kind::Unset, ty, span).matches(pattern));
        };
        let value = self.expect(&init.expr, &ty)?;
        let otherwise = init.diverge.as_ref().map(|(_, block)| self.expect(block, &Ty::unit()));
        let test = value.matches(self.pattern(pattern, &ty)?);
        Ok(match otherwise {
            Some(otherwise) => Expr::choose(test, Expr::unit(span), otherwise?),
            None => test,
        })
    }

    /// A condition, which may start with `let`.
    fn condition(&mut self, test: &syn::Expr) -> Result<Expr> {
        match bare(test) {
            syn::Expr::Let(it) => {
                let value = self.infer(&it.expr)?;
                let pattern = self.pattern(&it.pat, &value.ty)?;
                Ok(value.matches(pattern))
            }
            syn::Expr::Binary(it) if matches!(it.op, syn::BinOp::And(_)) => {
                let (left, right) = (self.condition(&it.left)?, self.expect(&it.right, &Ty::BOOL)?);
                Ok(Expr::choose(left, right, Expr::bool(false, span_of(test))))
            }
            _ => self.expect(test, &Ty::BOOL),
        }
    }

    pub(super) fn conditional(&mut self, branch: &syn::ExprIf, ty: &Ty) -> Result<Expr> {
        let (test, then) = self
            .scoped(|it| Ok((it.condition(&branch.cond)?, it.block(&branch.then_branch, ty)?)))?;
        let otherwise = match &branch.else_branch {
            Some((_, otherwise)) => self.expect(otherwise, ty)?,
            None => self.coerce(Expr::unit(branch.if_token.span), ty)?,
        };
        Ok(Expr::choose(test, then, otherwise))
    }

    pub(super) fn cases(&mut self, cases: &syn::ExprMatch, ty: &Ty) -> Result<Expr> {
        let span = cases.match_token.span;
        let subject = self.infer(&cases.expr)?;
        let local = self.declare(None, subject.ty.clone());
        let mut arms = Vec::new();
        for arm in &cases.arms {
            refuse_cfg(&arm.attrs)?;
            arms.push(self.scoped(|it| {
                let mut test = it.local(local, span).matches(it.pattern(&arm.pat, &subject.ty)?);
                if let Some((_, guard)) = &arm.guard {
                    test =
                        Expr::choose(test, it.expect(guard, &Ty::BOOL)?, Expr::bool(false, span));
                }
                Ok((test, it.expect(&arm.body, ty)?))
            })?);
        }
        // The arms are exhaustive, so the last one matches whatever reaches it.
        let Some((test, last)) = arms.pop() else {
            return mistake(span, "this `match` has no arms");
        };
        let (mut value, arms) = (last.after(vec![test]), arms.into_iter());
        if arms.len() < MAX_NESTED_ARMS {
            value = arms.rfold(value, |rest, (test, body)| Expr::choose(test, body, rest));
        } else {
            let target = self.target();
            let leave = |body: Expr| Expr::new(Kind::Break(target, body.into()), Ty::unit(), span);
            let arms = arms.map(|(test, body)| Expr::choose(test, leave(body), Expr::unit(span)));
            value = Expr::new(
                Kind::Labelled(target, value.after(arms.collect()).into()),
                ty.clone(),
                span,
            );
        }
        Ok(value.after(vec![subject.matches(Pattern::Alias(local))]))
    }

    fn target(&mut self) -> Target {
        self.targets += 1;
        self.targets - 1
    }

    /// Does `work` inside a new loop or labelled block, and gives its target too.
    fn within<T>(
        &mut self,
        label: Option<&syn::Label>,
        ty: &Ty,
        again: Option<Target>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Target, T)> {
        let (label, target) = (label.map(|label| label.name.to_string()), self.target());
        self.exits.push(Exit { label, target, ty: ty.clone(), again });
        let result = self.scoped(work)?;
        self.exits.pop();
        Ok((target, result))
    }

    pub(super) fn labelled_block(&mut self, block: &syn::ExprBlock, ty: &Ty) -> Result<Expr> {
        let Some(label) = &block.label else { return self.block(&block.block, ty) };
        let (target, body) = self.within(Some(label), ty, None, |it| it.block(&block.block, ty))?;
        Ok(Expr::new(Kind::Labelled(target, body.into()), ty.clone(), label.name.span()))
    }

    /// The body of a loop, which `continue` leaves.
    fn iteration(&mut self, body: &syn::Block, again: Target) -> Result<Expr> {
        let body = self.block(body, &Ty::unit())?;
        let span = body.span;
        Ok(Expr::new(Kind::Labelled(again, body.into()), Ty::unit(), span))
    }

    /// `while` and `loop`.
    pub(super) fn repeat(
        &mut self,
        label: Option<&syn::Label>,
        test: Option<&syn::Expr>,
        body: &syn::Block,
        ty: &Ty,
    ) -> Result<Expr> {
        let (again, span) = (self.target(), body.brace_token.span.open());
        let (target, (test, body)) = self.within(label, ty, Some(again), |it| {
            Ok((test.map(|test| it.condition(test)).transpose()?, it.iteration(body, again)?))
        })?;
        let stop = Expr::new(Kind::Break(target, Expr::unit(span).into()), Ty::unit(), span);
        let test = test.map(|test| Expr::choose(test, Expr::unit(span), stop));
        let body = body.after(test.into_iter().collect());
        Ok(Expr::new(Kind::Loop(target, body.into()), ty.clone(), span))
    }

    pub(super) fn each(&mut self, each: &syn::ExprForLoop) -> Result<Expr> {
        let items = self.infer(&each.expr).and_then(|items| self.items(items))?;
        let (item, again) = (self.fresh(), self.target());
        self.program.equate(&items.ty, &Ty::new(Shape::Iter, [item.clone()]), items.span)?;
        let (target, (pattern, body)) =
            self.within(each.label.as_ref(), &Ty::unit(), Some(again), |it| {
                Ok((it.pattern(&each.pat, &item)?, it.iteration(&each.body, again)?))
            })?;
        let kind = Kind::For { target, pattern, items: items.into(), body: body.into() };
        Ok(Expr::new(kind, Ty::unit(), each.for_token.span))
    }

    /// `break` and `continue`.
    pub(super) fn jump(
        &mut self,
        label: Option<&syn::Lifetime>,
        value: Option<&syn::Expr>,
        continues: bool,
        span: Span,
    ) -> Result<Expr> {
        let label = label.map(ToString::to_string);
        let is_named =
            |exit: &Exit| if label.is_some() { exit.label == label } else { exit.again.is_some() };
        match self.exits.iter().rposition(is_named).map(|nth| (nth, self.exits[nth].again)) {
            Some((nth, _)) if !continues => self.leave(nth, value, span),
            Some((_, Some(again))) => {
                Ok(Expr::new(Kind::Break(again, Expr::unit(span).into()), self.fresh(), span))
            }
            _ => mistake(span, "there is no such loop to leave"),
        }
    }

    /// Leaves one of [`Checker::exits`] with a value.
    pub(super) fn leave(
        &mut self,
        nth: usize,
        value: Option<&syn::Expr>,
        span: Span,
    ) -> Result<Expr> {
        let (target, ty) = (self.exits[nth].target, self.exits[nth].ty.clone());
        let value = match value {
            Some(value) => self.expect(value, &ty)?,
            None => self.coerce(Expr::unit(span), &ty)?,
        };
        Ok(Expr::new(Kind::Break(target, value.into()), self.fresh(), span))
    }
}

/// Variables that are assigned after they are declared need storage, `mut` or not.
fn make_mutable(pattern: &mut Pattern) {
    match pattern {
        Pattern::Bind { mutable, .. } => *mutable = true,
        Pattern::Parts(parts) => parts.iter_mut().for_each(|(_, part)| make_mutable(part)),
        _ => {}
    }
}
