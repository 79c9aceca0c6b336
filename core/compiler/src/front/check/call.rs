//! Names, and calls of functions and methods.

use super::data::build;
use super::{Checker, bare};
use crate::front::error::{Result, mistake, unsupported};
use crate::front::items::{Def, name_of};
use crate::front::members::Instance;
use crate::front::resolve::Want;
use crate::front::tree::{Expr, Kind};
use crate::front::types::{Shape, Ty};
use proc_macro2::{Ident, Span};
use syn::PathArguments;

/// What a path in an expression names, if not a variable.
enum Callee {
    Function(Instance),
    /// The constructor of a tuple struct or a unit struct.
    Struct(Ty),
}

impl Checker<'_> {
    pub(super) fn name(&mut self, path: &syn::ExprPath, span: Span) -> Result<Expr> {
        if let Some(ident) = path.path.get_ident().filter(|_| path.qself.is_none()) {
            if let Some(local) = self.variable(ident)? {
                return Ok(self.local(local, span));
            }
            if let Some((generic, value)) = self.env.generic(ident)
                && let (Some(ty), Ty::Const(value)) = (&generic.const_ty, self.known(value))
            {
                return Ok(Expr::new(Kind::Integer(value), self.program.ty(ty, &self.env)?, span));
            }
        }
        match self.callee(path, None, span)? {
            Callee::Function(instance) if instance.function.is_constant => {
                self.apply(instance, Vec::new(), span)
            }
            Callee::Struct(ty) if self.program.fields(&ty)?.is_empty() => {
                Ok(build(vec![], ty, span))
            }
            _ => unsupported(span, "in a kernel, a function is not a value: call it by its name"),
        }
    }

    fn callee(
        &mut self,
        path: &syn::ExprPath,
        args: Option<&[Expr]>,
        span: Span,
    ) -> Result<Callee> {
        let def = self.program.path(path.qself.as_ref(), &path.path, Want::Value, &self.env)?;
        let mut instance = match &def {
            Def::Function(function) => Instance {
                args: self.program.unknowns(&function.generics),
                function: function.clone(),
            },
            Def::Member(owner, name) => {
                let ty = match (&**owner, args) {
                    (Def::Trait(..), Some([this, ..])) => {
                        let ty = self.known(&this.ty);
                        ty.inside(Shape::Ref).cloned().unwrap_or(ty)
                    }
                    (Def::Trait(..), _) => {
                        return unsupported(
                            span,
                            format!("in a kernel, name the type: `T::{name}`"),
                        );
                    }
                    _ => self.program.type_of(owner, &path.path, 1, &self.env)?,
                };
                let last = args.and_then(<[Expr]>::last).map(|arg| &arg.ty);
                loop {
                    match self.program.member(&ty, name, last)? {
                        Some(instance) => break instance,
                        None => self.not_found(&ty, name)?,
                    }
                }
            }
            _ => {
                let ty = self.program.type_of(&def, &path.path, 0, &self.env)?;
                return Ok(Callee::Struct(self.known(&ty)));
            }
        };
        let written = path.path.segments.last().map(|segment| &segment.arguments);
        self.turbofish(&mut instance, written.unwrap_or(&PathArguments::None))?;
        Ok(Callee::Function(instance))
    }

    fn turbofish(&mut self, instance: &mut Instance, written: &PathArguments) -> Result<()> {
        let inherited = instance.function.owner.as_ref().map_or(0, |owner| owner.generics.len());
        let own = &instance.function.generics[inherited..];
        instance.args.truncate(inherited);
        instance.args.extend(self.program.arguments(own, written, &self.env)?);
        Ok(())
    }

    /// Checks one of a list of expressions, any of which may have attributes.
    pub(super) fn operand(&mut self, expr: &syn::Expr, ty: &Ty) -> Result<Expr> {
        super::control::refuse_cfg_on(expr)?;
        self.expect(expr, ty)
    }

    fn operands<'e>(&mut self, args: impl IntoIterator<Item = &'e syn::Expr>) -> Result<Vec<Expr>> {
        let check = |arg| {
            let ty = self.fresh();
            self.operand(arg, &ty)
        };
        args.into_iter().map(check).collect()
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall, span: Span) -> Result<Expr> {
        let syn::Expr::Path(path) = bare(&call.func) else {
            return unsupported(span, "kernels have no closures: call a `fn` by its name");
        };
        let args = self.operands(&call.args)?;
        match self.callee(path, Some(&args), span)? {
            Callee::Function(instance) => self.apply(instance, args, span),
            Callee::Struct(ty) => {
                let fields: Vec<Ty> =
                    self.program.fields(&ty)?.iter().map(|it| it.1.clone()).collect();
                Ok(build(self.pass(args, &fields, span)?, ty, span))
            }
        }
    }

    fn pass(&mut self, args: Vec<Expr>, params: &[Ty], span: Span) -> Result<Vec<Expr>> {
        if args.len() != params.len() {
            return mistake(span, format!("expected {} arguments", params.len()));
        }
        let pass = |(arg, param): (Expr, &Ty)| match self.known(param).shape() {
            Some(Shape::Iter) => self.items(arg).and_then(|items| self.coerce(items, param)),
            _ => self.coerce(arg, param),
        };
        args.into_iter().zip(params).map(pass).collect()
    }

    pub(super) fn apply(
        &mut self,
        instance: Instance,
        args: Vec<Expr>,
        span: Span,
    ) -> Result<Expr> {
        if instance.function.is_unsafe && !self.is_unsafe {
            let name = &instance.function.name;
            return mistake(
                span,
                format!("to a kernel, this is the `unsafe fn {name}`: rename one"),
            );
        }
        let (params, output) = self.program.signature(&instance)?;
        Ok(Expr::new(Kind::Call(instance, self.pass(args, &params, span)?), output, span))
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Result<Expr> {
        let (mut receiver, name) = (self.infer(&call.receiver)?, &call.method);
        // The prelude's unchecked indices rely on its own `len`, and not on a trait's for `&[T]`.
        if !self.program.is_user(self.env.scope) {
            receiver = self.peel(receiver);
        }
        if (name == "get_unchecked" || name == "get_unchecked_mut")
            && self.is_unsafe
            && let Some(index) = call.args.first()
            && !self.is_struct(&receiver.ty)
        {
            return Ok(self
                .index(receiver, index, false, name.span())?
                .borrow(name != "get_unchecked"));
        }
        let args = self.operands(&call.args)?;
        let written =
            call.turbofish.clone().map_or(PathArguments::None, PathArguments::AngleBracketed);
        self.method(receiver, name, &written, args)
    }

    pub(super) fn method(
        &mut self,
        mut receiver: Expr,
        name: &Ident,
        written: &PathArguments,
        mut args: Vec<Expr>,
    ) -> Result<Expr> {
        let span = name.span();
        if self.program.infer.is_unknown(&receiver.ty) {
            return mistake(span, "the type of this value must be known here: write it out");
        }
        let last = args.last().map(|arg| arg.ty.clone());
        let mut instance = loop {
            let ty = self.known(&receiver.ty);
            let found = self.program.member(&ty, name, last.as_ref())?;
            if let Some(instance) = found.filter(|it| it.function.has_self) {
                break instance;
            }
            receiver = match self.deref(receiver) {
                Ok(inner) => inner,
                Err(array) if ty.shape() == Some(Shape::Array) => {
                    let slice = Ty::new(Shape::Slice, [ty.parts()[0].clone()]);
                    match self.program.member(&slice, name, last.as_ref())? {
                        Some(instance) => {
                            receiver = *array;
                            break instance;
                        }
                        None => self.not_found(&ty, name).map(|()| *array)?,
                    }
                }
                Err(range) if matches!(ty.shape(), Some(Shape::Range(_))) => self.items(*range)?,
                Err(same) => self.not_found(&ty, name).map(|()| *same)?,
            };
        };
        self.turbofish(&mut instance, written)?;
        if let Some((_, syn::Type::Reference(this))) = instance.function.params.first() {
            receiver = receiver.borrow(this.mutability.is_some());
        }
        // Rust picks the type of a sum through a trait, and it can only be that of the items.
        if let ([item, total], "sum" | "product") = (&instance.args[..], name_of(name).as_str())
            && !self.program.is_user(instance.function.scope)
        {
            self.program.equate(total, item, span)?;
        }
        args.insert(0, receiver);
        self.apply(instance, args, span)
    }

    /// Fails, unless there is now more to search.
    fn not_found(&mut self, ty: &Ty, name: &Ident) -> Result<()> {
        let (text, shown) = (name_of(name), self.program.show(ty));
        let is_struct = self.is_struct(ty);
        let instead = match text.as_str() {
            _ if is_struct => None,
            _ if text.starts_with("checked_") => Some("use `overflowing_*` or `saturating_*`"),
            "get" | "get_mut" | "first" | "last" => {
                Some("compare the index with `len()`, then index")
            }
            "new" if self.known(ty).shape() == Some(Shape::Atomic) => Some("call `store(..)`"),
            "try_into" | "try_from" => Some("use `as`, or `saturate_to`"),
            "cmp" | "partial_cmp" | "total_cmp" => Some("compare with `<` and `==`"),
            "to_vec" | "collect" => Some("fill an array in a `for` loop"),
            "next" | "min" | "max" | "nth" | "chain" | "sort" | "sort_unstable" => {
                Some("write a `for` loop")
            }
            _ => None,
        };
        if let Some(instead) = instead {
            return unsupported(
                name.span(),
                format!("kernels do not have `{text}` on `{shown}`: {instead}"),
            );
        }
        if self.program.discover(name, self.env.scope)? {
            return Ok(());
        }
        let instead = "write it as a function in a `#[kernels]` module";
        mistake(name.span(), format!("kernels do not have `{text}` on `{shown}`: {instead}"))
    }

    /// Whether `ty` is one of the user's structs, or a reference to one.
    pub(super) fn is_struct(&self, ty: &Ty) -> bool {
        match self.known(ty) {
            Ty::Built(Shape::Ref, target) => self.is_struct(&target[0]),
            ty => matches!(ty.shape(), Some(Shape::Struct(_))),
        }
    }

    /// What `IntoIterator` makes of `expr`.
    pub(super) fn items(&mut self, expr: Expr) -> Result<Expr> {
        let name = match self.known(&expr.ty).shape() {
            Some(Shape::Iter) => return Ok(expr),
            _ if self.is_struct(&expr.ty) => {
                let message =
                    "kernels loop over ranges, arrays and slices: use one of those, or `while`";
                return unsupported(expr.span, message);
            }
            Some(Shape::Ref) => "iter",
            Some(Shape::Array | Shape::Range(_)) => "into_iter",
            _ => return mistake(expr.span, "this is not an iterator"),
        };
        let name = Ident::new(name, expr.span);
        self.method(expr, &name, &PathArguments::None, Vec::new())
    }
}
