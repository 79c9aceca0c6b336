//! From types as they are written to [`Ty`], and back to text.

use super::Program;
use super::error::{Result, mistake, unsupported};
use super::items::{Def, Generic, Impl, ScopeId, conditions, name_of};
use super::resolve::Want;
use super::types::{Class, End, Shape, Ty};
use crate::ir::Type;
use proc_macro2::{Ident, Span};
use std::rc::Rc;
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments};

/// What the names in a piece of source stand for.
#[derive(Clone)]
pub struct Env {
    pub scope: ScopeId,
    pub generics: Vec<(Rc<Generic>, Ty)>,
    pub self_ty: Option<Ty>,
    pub owner: Option<Rc<Impl>>,
}

impl Env {
    pub fn new(scope: ScopeId, generics: &[Rc<Generic>], args: &[Ty]) -> Self {
        let generics = generics.iter().cloned().zip(args.iter().cloned()).collect();
        Self { scope, generics, self_ty: None, owner: None }
    }

    pub fn generic(&self, name: &Ident) -> Option<&(Rc<Generic>, Ty)> {
        let name = name_of(name);
        self.generics.iter().find(|(generic, _)| generic.name == name)
    }
}

impl Program {
    pub(super) fn ty(&mut self, ty: &syn::Type, env: &Env) -> Result<Ty> {
        Ok(match ty {
            syn::Type::Paren(it) => self.ty(&it.elem, env)?,
            syn::Type::Group(it) => self.ty(&it.elem, env)?,
            syn::Type::Infer(_) | syn::Type::ImplTrait(_) => self.infer.fresh(Class::Any),
            syn::Type::Reference(it) => self.ty(&it.elem, env)?.reference(),
            syn::Type::Slice(it) => Ty::new(Shape::Slice, [self.ty(&it.elem, env)?]),
            syn::Type::Array(it) => {
                let len = self.const_argument(&it.len, &Ty::USIZE, env)?;
                Ty::new(Shape::Array, [self.ty(&it.elem, env)?, len])
            }
            syn::Type::Tuple(it) => {
                let parts = it.elems.iter().map(|ty| self.ty(ty, env));
                Ty::new(Shape::Tuple, parts.collect::<Result<Vec<_>>>()?)
            }
            syn::Type::Path(it) => {
                let def = self.path(it.qself.as_ref(), &it.path, Want::Type, env)?;
                self.type_of(&def, &it.path, 0, env)?
            }
            syn::Type::Ptr(_) => {
                return unsupported(ty.span(), "kernels have no raw pointers: use a slice");
            }
            syn::Type::BareFn(_) | syn::Type::TraitObject(_) => {
                let message = "kernels have no function pointers or `dyn`: use a generic function";
                return unsupported(ty.span(), message);
            }
            _ => return unsupported(ty.span(), "kernels do not have this type: write a plain one"),
        })
    }

    /// Resolves a path that may start with `Self`, a type parameter or `<T>`.
    pub(super) fn path(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        want: Want,
        env: &Env,
    ) -> Result<Def> {
        let names: Vec<Ident> = path.segments.iter().map(|it| it.ident.clone()).collect();
        let (ty, rest) = match (qself, env.generic(&names[0]), &env.self_ty) {
            (Some(qself), ..) => (self.ty(&qself.ty, env)?, &names[qself.position..]),
            (_, Some((_, ty)), _) => (ty.clone(), &names[1..]),
            (.., Some(ty)) if names[0] == "Self" => (ty.clone(), &names[1..]),
            _ => return self.resolve(env.scope, &names, want),
        };
        Ok(rest.iter().fold(Def::Type(ty), |def, name| Def::Member(Box::new(def), name.clone())))
    }

    /// The type that `def` is, with the arguments that `path` has `back` segments from its end.
    pub(super) fn type_of(
        &mut self,
        def: &Def,
        path: &syn::Path,
        back: usize,
        env: &Env,
    ) -> Result<Ty> {
        let segment = &path.segments[path.segments.len().saturating_sub(back + 1)];
        let span = segment.ident.span();
        Ok(match def {
            Def::Type(ty) => ty.clone(),
            Def::Struct(id) => {
                let generics = self.structs[*id].generics.clone();
                Ty::new(Shape::Struct(*id), self.arguments(&generics, &segment.arguments, env)?)
            }
            Def::Alias(scope, alias) => {
                let generics = super::items::generics(&alias.generics);
                let args = self.arguments(&generics, &segment.arguments, env)?;
                self.nested(span, |it| it.ty(&alias.ty, &Env::new(*scope, &generics, &args)))?
            }
            Def::Builtin(name) => {
                let count = if matches!(*name, "Vector" | "Columns") { 2 } else { 1 };
                let mut args = self.unbounded(count, &segment.arguments, env)?;
                let len = name.chars().last().and_then(|last| last.to_digit(10));
                args.extend(len.map(|len| Ty::Const(len.into())));
                let shape = match *name {
                    "Atomic" => Shape::Atomic,
                    "Iter" => Shape::Iter,
                    "Exclusive" => Shape::Range(End::Excluded),
                    "Inclusive" => Shape::Range(End::Included),
                    "Endless" => Shape::Range(End::Open),
                    _ if name.starts_with("Columns") => Shape::Matrix,
                    _ => Shape::Vector,
                };
                Ty::new(shape, args)
            }
            &Def::Matrix(columns, rows) => {
                let element = self.unbounded(1, &segment.arguments, env)?.remove(0);
                let column = Ty::new(Shape::Vector, [element, Ty::Const(rows)]);
                Ty::new(Shape::Matrix, [column, Ty::Const(columns)])
            }
            Def::Member(owner, name) => {
                let owner = self.type_of(owner, path, back + 1, env)?;
                self.nested(span, |it| it.associated_type(&owner, name, env))?
            }
            _ => return mistake(span, "expected a type"),
        })
    }

    /// The arguments of one of the language's own types, which has `count` parameters.
    fn unbounded(&mut self, count: usize, written: &PathArguments, env: &Env) -> Result<Vec<Ty>> {
        let param = Rc::new(Generic { name: String::new(), const_ty: None, classes: &[] });
        self.arguments(&vec![param; count], written, env)
    }

    /// One type for each of `generics`: as written, or else to be inferred.
    pub(super) fn arguments(
        &mut self,
        generics: &[Rc<Generic>],
        written: &PathArguments,
        env: &Env,
    ) -> Result<Vec<Ty>> {
        let written = match written {
            PathArguments::AngleBracketed(list) => list.args.iter().collect(),
            _ => Vec::new(),
        };
        let mut written =
            written.into_iter().filter(|it| !matches!(it, GenericArgument::Lifetime(_)));
        let convert = |generic: &Rc<Generic>| match written.next() {
            Some(argument) => self.argument(generic, argument, env),
            None => Ok(self.infer.fresh(Class::Any)),
        };
        generics.iter().map(convert).collect()
    }

    pub(super) fn argument(
        &mut self,
        generic: &Generic,
        argument: &GenericArgument,
        env: &Env,
    ) -> Result<Ty> {
        let const_ty = generic.const_ty.as_ref().map(|ty| self.ty(ty, env)).transpose()?;
        match (argument, const_ty) {
            (GenericArgument::Type(syn::Type::Path(name)), Some(ty)) => {
                let name = syn::ExprPath { attrs: vec![], qself: None, path: name.path.clone() };
                self.const_argument(&name.into(), &ty, env)
            }
            (GenericArgument::Type(ty), _) => self.ty(ty, env),
            (GenericArgument::Const(value), Some(ty)) => self.const_argument(value, &ty, env),
            _ => mistake(argument.span(), "expected a type"),
        }
    }

    /// The value of a const argument or an array length.
    pub(super) fn const_argument(&mut self, expr: &syn::Expr, ty: &Ty, env: &Env) -> Result<Ty> {
        match expr {
            syn::Expr::Infer(_) => return Ok(self.infer.fresh(Class::Any)),
            syn::Expr::Path(path) => {
                if let Some((_, value)) = path.path.get_ident().and_then(|it| env.generic(it)) {
                    return Ok(value.clone());
                }
            }
            _ => {}
        }
        match self.integers(expr, ty, env)?[..] {
            [value] => Ok(Ty::Const(value)),
            _ => mistake(expr.span(), "expected an integer"),
        }
    }

    fn associated_type(&mut self, owner: &Ty, name: &Ident, env: &Env) -> Result<Ty> {
        let is_own = |block: &&Rc<Impl>| block.types.iter().any(|(known, _)| known == name);
        // `Self::Output` is the one in this `impl`, though other operators have one too.
        let own = env.owner.iter().filter(|_| env.self_ty.as_ref() == Some(owner)).find(is_own);
        let blocks: Vec<Rc<Impl>> = match own {
            Some(block) => vec![block.clone()],
            None => self.impls.iter().filter(is_own).cloned().collect(),
        };
        let mut found = Vec::new();
        for block in &blocks {
            let env = if own.is_some() { Some(env.clone()) } else { self.applied(block, owner)? };
            if let (Some(env), Some((_, ty))) = (env, block.types.iter().find(|it| it.0 == *name)) {
                found.push(self.ty(ty, &env)?);
            }
        }
        let integer = self.infer.concrete(owner);
        match (&found[..], related_integer(&integer, &name_of(name))) {
            ([first, rest @ ..], _) if rest.iter().all(|ty| ty == first) => Ok(first.clone()),
            ([], Some(related)) => {
                self.infer.unify(owner, &integer);
                Ok(related)
            }
            _ => unsupported(name.span(), "a kernel cannot tell which type this is: write it out"),
        }
    }

    /// The names and types of the fields of a struct, a tuple, a vector, a matrix or a range.
    pub(super) fn fields(&mut self, ty: &Ty) -> Result<Rc<[(String, Ty)]>> {
        let alike = |names: &[&str]| {
            names.iter().map(|name| (name.to_string(), ty.parts()[0].clone())).collect()
        };
        let leading = |names: [&str; 4]| match self.infer.shallow(&ty.parts()[1]) {
            Ty::Const(len) => alike(&names[..len as usize]),
            _ => alike(&[]),
        };
        Ok(match ty.shape() {
            Some(Shape::Struct(id)) => return self.struct_fields(id, ty),
            Some(Shape::Tuple) => {
                (0..).map(|n: u32| n.to_string()).zip(ty.parts().to_vec()).collect()
            }
            Some(Shape::Range(_)) => alike(&["start", "end"]),
            Some(Shape::Vector) => leading(["x", "y", "z", "w"]),
            Some(Shape::Matrix) => leading(["x_axis", "y_axis", "z_axis", "w_axis"]),
            _ => Rc::new([]),
        })
    }

    fn struct_fields(&mut self, id: usize, ty: &Ty) -> Result<Rc<[(String, Ty)]>> {
        if let Some(fields) = self.fields.get(ty) {
            return Ok(fields.clone());
        }
        let def = self.structs[id].clone();
        let name = &def.item.ident;
        if self
            .member(ty, &Ident::new("drop", name.span()), None)?
            .is_some_and(|it| it.is_of_trait())
        {
            return unsupported(name.span(), "kernels do not run `Drop`: call a method instead");
        }
        let mut env = Env::new(def.scope, &def.generics, ty.parts());
        env.self_ty = Some(ty.clone());
        let mut fields = Vec::new();
        for (nth, field) in def.item.fields.iter().enumerate() {
            refuse_cfg(&field.attrs)?;
            let ty = self.ty(&field.ty, &env)?;
            // This finds a struct that holds itself, so nothing later has to.
            self.nested(name.span(), |it| it.holds(&ty, &[]))?;
            fields.push((field.ident.as_ref().map_or(nth.to_string(), name_of), ty));
        }
        Ok(self.fields.entry(ty.clone()).or_insert(fields.into()).clone())
    }

    /// Whether `ty`, or any type within it, has one of these shapes.
    pub(super) fn holds(&mut self, ty: &Ty, shapes: &[Shape]) -> Result<bool> {
        let inner = match ty.shape() {
            None => return Ok(false),
            Some(shape) if shapes.contains(&shape) => return Ok(true),
            Some(Shape::Struct(_)) => self.fields(ty)?.iter().map(|it| it.1.clone()).collect(),
            Some(_) => ty.parts().to_vec(),
        };
        inner.iter().try_fold(false, |found, ty| Ok(found || self.holds(ty, shapes)?))
    }

    /// `ty` as Rust would write it.
    pub(super) fn show(&self, ty: &Ty) -> String {
        let ty = self.infer.shallow(ty);
        let parts: Vec<String> = ty.parts().iter().map(|part| self.show(part)).collect();
        let list = parts.join(", ");
        match ty {
            Ty::Scalar(ty) => ty.name().into(),
            Ty::Size(ty) => if ty.is_signed() { "isize" } else { "usize" }.into(),
            Ty::Const(value) => value.to_string(),
            Ty::Var(_) => "_".into(),
            Ty::Built(shape, _) => match shape {
                Shape::Tuple => format!("({list})"),
                Shape::Array => format!("[{}]", parts.join("; ")),
                Shape::Vector => format!("Vec{}<{}>", parts[1], parts[0]),
                Shape::Matrix => parts[0].replacen("Vec", &format!("Mat{}x", parts[1]), 1),
                Shape::Slice => format!("[{list}]"),
                Shape::Ref => format!("&{list}"),
                Shape::Atomic => format!("Atomic<{list}>"),
                Shape::Range(_) => format!("Range<{list}>"),
                Shape::Iter => format!("impl Iterator<Item = {list}>"),
                Shape::Struct(id) if list.is_empty() => self.structs[id].item.ident.to_string(),
                Shape::Struct(id) => format!("{}<{list}>", self.structs[id].item.ident),
            },
        }
    }

    pub(super) fn equate(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        if self.infer.unify(found, expected) {
            return Ok(());
        }
        mistake(span, format!("expected `{}`, found `{}`", self.show(expected), self.show(found)))
    }
}

pub fn refuse_cfg(attrs: &[syn::Attribute]) -> Result<()> {
    let message =
        "a kernel cannot tell whether a `#[cfg]` holds: put it on whole kernels or modules";
    conditions(attrs).next().map_or(Ok(()), |it| unsupported(it.bracket_token.span.join(), message))
}

/// The associated types of `lang::Integer`, and the bits of a float.
fn related_integer(ty: &Ty, name: &str) -> Option<Ty> {
    let scalar = ty.scalar()?;
    let (signed, bits) = match name {
        "Unsigned" | "Bits" => (false, scalar.bits()),
        "Signed" => (true, scalar.bits()),
        "Wide" => (scalar.is_signed(), (scalar.bits() * 2).min(64)),
        _ => return None,
    };
    match ty {
        Ty::Size(_) if bits == 32 => Some(Ty::Size(if signed { Type::I32 } else { Type::U32 })),
        _ => Ty::primitive(&format!("{}{bits}", if signed { 'i' } else { 'u' })),
    }
}
