//! Type inference for one instance of a function: from `syn` to the [`tree`](super::tree).

mod call;
mod control;
mod data;
mod macros;
mod operator;
mod pattern;
mod print;

use super::Program;
use super::annotation::Env;
use super::error::{Result, unsupported};
use super::items::{Function, name_of};
use super::members::Instance;
use super::tree::{Body, Expr, Kind, Local, Target};
use super::types::{Class, Shape, Ty};
use proc_macro2::{Ident, Span};
use std::rc::Rc;
use syn::spanned::Spanned;

struct Checker<'a> {
    program: &'a mut Program,
    env: Env,
    /// The name and type of each variable, and where it is declared.
    locals: Vec<(String, Ty, Span)>,
    /// The variables in scope, innermost last.
    visible: Vec<Local>,
    /// The function, and then the loops and labelled blocks that enclose this point.
    exits: Vec<Exit>,
    targets: Target,
    /// Whether this point is in `unsafe` code or in the prelude. rustc's own check is not enough:
    /// it sees traits and macros that are hidden here, and may take a name for something safe.
    is_unsafe: bool,
}

/// Somewhere that `return`, `break` or `continue` can go.
struct Exit {
    label: Option<String>,
    target: Target,
    ty: Ty,
    /// Where `continue` goes, in a loop.
    again: Option<Target>,
}

impl Program {
    /// The checked body of a function whose arguments have these types.
    pub(super) fn body(&mut self, instance: &Instance, params: &[Ty]) -> Result<Rc<Body>> {
        let key = self.key(instance, params);
        if let Some(body) = self.bodies.get(&key) {
            return Ok(body.clone());
        }
        let (args, params) = key.1.split_at(instance.args.len());
        let instance = Instance { function: instance.function.clone(), args: args.to_vec() };
        let (env, (_, output)) = (self.env(&instance)?, self.signature(&instance)?);
        let patterns = instance.function.params.iter().map(|(pattern, _)| pattern);
        let params: Vec<_> = patterns.zip(params).collect();
        let Function { ref body, scope, is_unsafe, .. } = *instance.function;
        let is_unsafe = is_unsafe || !self.is_user(scope);
        let body = Rc::new(function(self, env, &params, body, &output, is_unsafe)?);
        self.bodies.insert(key, body.clone());
        Ok(body)
    }
}

pub fn function(
    program: &mut Program,
    env: Env,
    params: &[(&syn::Pat, &Ty)],
    body: &syn::Expr,
    output: &Ty,
    is_unsafe: bool,
) -> Result<Body> {
    let exits = vec![Exit { label: None, target: 0, ty: output.clone(), again: None }];
    let mut checker =
        Checker { program, env, locals: vec![], visible: vec![], exits, targets: 1, is_unsafe };
    let params = params.iter().map(|(pattern, ty)| checker.pattern(pattern, ty));
    let params = params.collect::<Result<_>>()?;
    let value = checker.expect(body, output)?;
    let span = value.span;
    let value = Expr::new(Kind::Labelled(0, value.into()), output.clone(), span);
    Ok(Body { params, locals: checker.locals.into_iter().map(|(name, ..)| name).collect(), value })
}

/// The token that stands for an expression, in an error or a fault.
pub fn span_of(expr: &syn::Expr) -> Span {
    use syn::Expr::*;
    match expr {
        Array(it) => it.bracket_token.span.join(),
        Assign(it) => it.eq_token.span,
        Binary(it) => it.op.span(),
        Block(it) => it.block.brace_token.span.open(),
        Call(it) => span_of(&it.func),
        Cast(it) => it.as_token.span,
        Field(it) => it.member.span(),
        ForLoop(it) => it.for_token.span,
        Group(it) => span_of(&it.expr),
        If(it) => it.if_token.span,
        Index(it) => it.bracket_token.span.join(),
        Lit(it) => it.lit.span(),
        Loop(it) => it.loop_token.span,
        Match(it) => it.match_token.span,
        MethodCall(it) => it.method.span(),
        Paren(it) => span_of(&it.expr),
        Path(it) => it.path.segments.last().map_or_else(Span::call_site, |it| it.ident.span()),
        Reference(it) => it.and_token.span,
        Tuple(it) => it.paren_token.span.join(),
        Unary(it) => it.op.span(),
        While(it) => it.while_token.span,
        _ => expr.span(),
    }
}

/// `expr` without the parentheses around it.
fn bare(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Paren(it) => bare(&it.expr),
        syn::Expr::Group(it) => bare(&it.expr),
        _ => expr,
    }
}

impl Checker<'_> {
    fn fresh(&mut self) -> Ty {
        self.program.infer.fresh(Class::Any)
    }

    fn known(&self, ty: &Ty) -> Ty {
        self.program.infer.shallow(ty)
    }

    fn declare(&mut self, name: Option<&Ident>, ty: Ty) -> Local {
        self.locals.push((
            name.map(name_of).unwrap_or_default(),
            ty,
            name.map_or_else(Span::call_site, Ident::span),
        ));
        self.visible.push(self.locals.len() - 1);
        self.locals.len() - 1
    }

    /// The variable that a name refers to, if any.
    fn variable(&self, ident: &Ident) -> Result<Option<Local>> {
        let name = name_of(ident);
        let mut named = self.visible.iter().copied().rev().filter(|it| self.locals[*it].0 == name);
        let Some(nearest) = named.next() else { return Ok(None) };
        // A `macro_rules!` keeps its variables apart from its caller's. Stable Rust shows that only in
        // how a span prints, which is enough to refuse on, though not to choose by.
        let context =
            |span: Span| format!("{span:?}").split_once(" bytes").map(|it| it.0.to_owned());
        let is_akin = |local: Local| context(self.locals[local].2) == context(ident.span());
        if named.any(is_akin) && !is_akin(nearest) {
            let message =
                format!("a macro and its caller each have a variable `{name}`: rename one");
            return unsupported(ident.span(), message);
        }
        Ok(Some(nearest))
    }

    fn local(&self, local: Local, span: Span) -> Expr {
        Expr::new(Kind::Local(local), self.locals[local].1.clone(), span)
    }

    /// Does `work`, and then forgets the names that it declared.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (visible, scope) = (self.visible.len(), self.env.scope);
        let result = work(self);
        self.visible.truncate(visible);
        self.env.scope = scope;
        result
    }

    fn infer(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let ty = self.fresh();
        self.expect(expr, &ty)
    }

    /// Checks an expression that is coerced to `ty`.
    fn expect(&mut self, expr: &syn::Expr, ty: &Ty) -> Result<Expr> {
        use syn::Expr as E;
        let span = span_of(expr);
        let refuse = |message: &str| unsupported(span, message);
        let checked = match bare(expr) {
            E::Block(it) => self.labelled_block(it, ty),
            E::Unsafe(it) => {
                let outer = std::mem::replace(&mut self.is_unsafe, true);
                let checked = self.block(&it.block, ty);
                self.is_unsafe = outer;
                checked
            }
            E::Const(it) => self.block(&it.block, ty),
            E::If(it) => self.conditional(it, ty),
            E::Match(it) => self.cases(it, ty),
            E::Loop(it) => self.repeat(it.label.as_ref(), None, &it.body, ty),
            E::While(it) => self.repeat(it.label.as_ref(), Some(&it.cond), &it.body, &Ty::unit()),
            E::ForLoop(it) => self.each(it),
            E::Break(it) => self.jump(it.label.as_ref(), it.expr.as_deref(), false, span),
            E::Continue(it) => self.jump(it.label.as_ref(), None, true, span),
            E::Return(it) => self.leave(0, it.expr.as_deref(), span),
            E::Macro(it) => self.macro_call(&it.mac),
            E::Lit(it) => self.literal(&it.lit),
            E::Path(it) => self.name(it, span),
            E::Call(it) => self.call(it, span),
            E::MethodCall(it) => self.method_call(it),
            E::Tuple(it) => self.tuple(it, ty, span),
            E::Array(it) => self.array(it, ty, span),
            E::Repeat(it) => self.repeated(it, span),
            E::Struct(it) => self.structure(it, span),
            E::Range(it) => self.range(it, span),
            E::Field(it) => self.infer(&it.base).and_then(|base| self.field(base, &it.member)),
            E::Index(it) => {
                self.infer(&it.expr).and_then(|base| self.index(base, &it.index, true, span))
            }
            E::Reference(it) => {
                self.infer(&it.expr).map(|place| place.borrow(it.mutability.is_some()))
            }
            E::Unary(it) => self.unary(it, span),
            E::Binary(it) => self.binary(it, span),
            E::Cast(it) => self.cast(it, span),
            E::Assign(it) => self.assign(it, span),
            E::Closure(_) => refuse("kernels have no closures: write a `fn`, or a `for` loop"),
            E::Let(_) => refuse("in a kernel, `let` can only start a condition: nest another `if`"),
            E::Try(_) => refuse("kernels have no `?`: use `if` and `return`"),
            E::RawAddr(_) => refuse("kernels have no raw pointers: use `&` or `&mut`"),
            _ => refuse("kernels do not have this kind of expression: write it with plain values"),
        };
        self.coerce(checked?, ty)
    }

    /// Applies Rust's coercions of references. A reference to an array already is one to a slice.
    fn coerce(&mut self, mut expr: Expr, ty: &Ty) -> Result<Expr> {
        if let Some(target) = self.known(ty).inside(Shape::Ref).map(|it| self.known(it)) {
            while let Some(source) =
                self.known(&expr.ty).inside(Shape::Ref).map(|it| self.known(it))
            {
                if let (Some(from), Some(to)) =
                    (source.inside(Shape::Array), target.inside(Shape::Slice))
                {
                    self.program.equate(from, to, expr.span)?;
                    return Ok(Expr { ty: ty.clone(), ..expr });
                }
                let stays = target.shape() == Some(Shape::Ref) || matches!(target, Ty::Var(_));
                if source.shape() != Some(Shape::Ref) || stays {
                    break;
                }
                expr = self.deref(expr).unwrap_or_else(|same| *same);
            }
        }
        self.program.equate(&expr.ty, ty, expr.span)?;
        Ok(expr)
    }

    /// What a reference refers to, or else the expression back.
    fn deref(&self, expr: Expr) -> std::result::Result<Expr, Box<Expr>> {
        let (ty, span) = (self.known(&expr.ty), expr.span);
        match ty.inside(Shape::Ref) {
            Some(target) => Ok(Expr::new(Kind::Deref(expr.into()), self.known(target), span)),
            None => Err(Expr { ty, ..expr }.into()),
        }
    }

    /// Follows every reference. The result's type is [known](Self::known).
    fn peel(&self, expr: Expr) -> Expr {
        self.deref(expr).map_or_else(|same| *same, |inner| self.peel(inner))
    }
}
