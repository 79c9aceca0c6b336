//! Finding the method or associated item that a type has under a name.
//!
//! Every function is checked once for each set of concrete arguments, so there is no need to
//! follow trait bounds: the `impl` that fits the type is the one that rustc picks.

use super::Program;
use super::annotation::Env;
use super::error::{Error, Result, unsupported};
use super::items::{Def, Function, Generic, Impl, ScopeId, name_of};
use super::resolve::Want;
use super::types::{Class, Shape, Ty};
use crate::prelude::{Part, generated};
use proc_macro2::Ident;
use std::rc::Rc;
use syn::TraitItem;

/// A function with a type for each of its generic parameters.
#[derive(Clone)]
pub struct Instance {
    pub function: Rc<Function>,
    pub args: Vec<Ty>,
}

impl Instance {
    pub fn is_of_trait(&self) -> bool {
        self.function.owner.as_ref().is_some_and(|owner| owner.of_trait.is_some())
    }
}

/// What every type has, unless the user gives it one of its own.
const UNIVERSAL: [&str; 4] = ["clone", "default", "from", "into"];

impl Program {
    pub(super) fn unknowns(&mut self, generics: &[Rc<Generic>]) -> Vec<Ty> {
        generics.iter().map(|_| self.infer.fresh(Class::Any)).collect()
    }

    pub(super) fn env(&mut self, Instance { function, args }: &Instance) -> Result<Env> {
        let mut env = Env::new(function.scope, &function.generics, args);
        if let Some(owner) = &function.owner {
            let outer = Env { scope: owner.scope, ..env.clone() };
            env.self_ty = Some(self.ty(&owner.self_ty, &outer)?);
            env.owner = Some(owner.clone());
        }
        Ok(env)
    }

    /// The types of the parameters and of the result.
    pub(super) fn signature(&mut self, instance: &Instance) -> Result<(Vec<Ty>, Ty)> {
        let (env, function) = (self.env(instance)?, &instance.function);
        let params = function.params.iter().map(|(_, ty)| self.ty(ty, &env));
        let params = params.collect::<Result<_>>()?;
        Ok(match &function.output {
            Some(syn::Type::ImplTrait(it)) => {
                let message = "kernels cannot return `impl Trait`: write the type out";
                return unsupported(it.impl_token.span, message);
            }
            Some(ty) => (params, self.ty(ty, &env)?),
            None => (params, Ty::unit()),
        })
    }

    /// The names inside `block`, if it is an `impl` for `ty`.
    pub(super) fn applied(&mut self, block: &Rc<Impl>, ty: &Ty) -> Result<Option<Env>> {
        let args = self.unknowns(&block.generics);
        let mut env = Env::new(block.scope, &block.generics, &args);
        let self_ty = match self.ty(&block.self_ty, &env) {
            Err(missing @ Error::Missing(_)) => return Err(missing),
            // It is for a type that only the host has.
            Err(_) => return Ok(None),
            Ok(self_ty) => self_ty,
        };
        let mark = self.infer.mark();
        let fits = self.infer.unify(&self_ty, ty)
            && env.generics.iter().all(|(generic, arg)| {
                let is_free = generic.const_ty.is_some() || self.infer.is_unknown(arg);
                is_free || generic.classes.contains(&self.infer.class(arg))
            });
        if !fits {
            self.infer.undo(mark);
        }
        (env.self_ty, env.owner) = (Some(self_ty), Some(block.clone()));
        Ok(fits.then_some(env))
    }

    fn instantiate(&mut self, function: &Rc<Function>, ty: &Ty) -> Result<Option<Instance>> {
        let owner = function.owner.as_ref().expect("a member is in an `impl`");
        Ok(self.applied(owner, ty)?.map(|env| {
            let mut args: Vec<Ty> = env.generics.into_iter().map(|(_, arg)| arg).collect();
            args.extend(self.unknowns(&function.generics[args.len()..]));
            Instance { function: function.clone(), args }
        }))
    }

    /// The member of `ty` called `name`. Where a trait is implemented more than once, as an
    /// operator or `From` may be, the type of the last argument chooses.
    pub(super) fn member(
        &mut self,
        ty: &Ty,
        name: &Ident,
        last: Option<&Ty>,
    ) -> Result<Option<Instance>> {
        let text = name_of(name);
        let is_universal = UNIVERSAL.contains(&text.as_str());
        let (class, shape) = (self.infer.class(ty), self.infer.shallow(ty).shape());
        let parts: &[Part] = match (class, shape) {
            (_, Some(Shape::Vector)) => &[Part::Vector, Part::Implicit],
            (_, Some(Shape::Matrix)) => &[Part::Mat, Part::Implicit],
            _ if is_universal => &[Part::Implicit],
            (Class::Integer, _) => &[Part::Number, Part::Integer],
            (Class::Float, _) => &[Part::Number, Part::Float],
            (_, Some(Shape::Atomic)) => &[Part::Lang],
            (_, Some(Shape::Struct(id))) if !self.is_user(self.structs[id].scope) => {
                &[Part::Matrix]
            }
            (_, Some(Shape::Array | Shape::Slice | Shape::Range(_) | Shape::Iter)) => {
                &[Part::Slice]
            }
            _ => &[],
        };
        let scopes: Vec<ScopeId> = parts.iter().map(|part| self.prelude(*part)).collect();
        if shape == Some(Shape::Vector) {
            self.generate(&text, scopes[0]);
        }
        let named = self.members.get(&text).cloned().unwrap_or_default();

        let (mut users, mut builtin) = (Vec::new(), Vec::new());
        for function in &named {
            let is_user = self.is_user(function.scope);
            if !is_user && (shape == Some(Shape::Ref) || !scopes.contains(&function.scope)) {
                continue;
            }
            let mark = self.infer.mark();
            if let Some(instance) = self.instantiate(function, ty)?
                && self.takes(&instance, last.filter(|_| is_user))?
            {
                if is_user { &mut users } else { &mut builtin }.push(function);
            }
            self.infer.undo(mark);
        }
        builtin.sort_by_key(|function| scopes.iter().position(|scope| *scope == function.scope));
        match (&users[..], builtin.first()) {
            ([], None) => Ok(None),
            ([], Some(function)) | ([function], None) => self.instantiate(function, ty),
            ([function], Some(_)) if is_universal => self.instantiate(function, ty),
            _ => unsupported(
                name.span(),
                format!(
                    "`{}` has more than one `{name}`, and a kernel cannot tell which this is: \
                     rename one, or give the argument a type",
                    self.show(ty)
                ),
            ),
        }
    }

    /// Adds the vectors' method `name` to their `scope`, if it is a generated one and is not there.
    pub(super) fn generate(&mut self, name: &str, scope: ScopeId) {
        if self.members.get(name).is_some_and(|named| named.iter().any(|it| it.scope == scope)) {
            return;
        }
        let file = syn::parse_file(&generated::vector_method(name)).expect("the prelude parses");
        file.items.into_iter().for_each(|item| self.declare(scope, item));
    }

    fn takes(&mut self, instance: &Instance, last: Option<&Ty>) -> Result<bool> {
        let of_trait = instance.function.owner.as_ref().and_then(|it| it.of_trait.as_ref());
        let name = of_trait.and_then(|path| path.segments.last()).map(|it| it.ident.to_string());
        let overloads = "From PartialEq Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr";
        let is_overload =
            |name: String| overloads.split(' ').any(|it| name.replace("Assign", "") == it);
        let Some(last) = last.filter(|_| name.is_some_and(is_overload)) else { return Ok(true) };
        match self.signature(instance) {
            Ok((params, _)) => Ok(params.last().is_some_and(|param| self.infer.unify(param, last))),
            Err(missing @ Error::Missing(_)) => Err(missing),
            Err(_) => Ok(false),
        }
    }

    /// Widens the search for a member that was not found, and says whether to try again. It may
    /// be a trait's default, or in an `impl` in a module that `scope` imports from.
    pub(super) fn discover(&mut self, name: &Ident, scope: ScopeId) -> Result<bool> {
        let (mut found, mut unseen) = (false, None);
        for block in self.impls.clone() {
            let Some(path) = &block.of_trait else { continue };
            let path: Vec<Ident> = path.segments.iter().map(|it| it.ident.clone()).collect();
            let (home, items) = match self.resolve(block.scope, &path, Want::Type) {
                Ok(Def::Trait(home, items)) => (home, items),
                Err(missing @ Error::Missing(_)) => {
                    unseen.get_or_insert(missing);
                    continue;
                }
                _ => continue,
            };
            let default = items.iter().find_map(|item| match item.clone() {
                TraitItem::Fn(it) if it.sig.ident == *name => {
                    Some(Function::new(home, Some(&block), it.sig, it.default?))
                }
                TraitItem::Const(it) if it.ident == *name => {
                    Some(Function::constant(home, Some(&block), (it.ident, it.ty, it.default?.1)))
                }
                _ => None,
            });
            let known = self.members.entry(name_of(name)).or_default();
            let owns =
                |it: &Rc<Function>| it.owner.as_ref().is_some_and(|it| Rc::ptr_eq(it, &block));
            if let Some(default) = default.filter(|_| !known.iter().any(owns)) {
                known.push(Rc::new(Function { builtin: None, ..default }));
                found = true;
            }
        }
        if found || unseen.is_some() {
            return unseen.filter(|_| !found).map_or(Ok(true), Err);
        }
        let mut scope = Some(scope);
        while let Some(current) = scope {
            for import in self.scopes[current].uses.clone().iter() {
                // A name that no module has makes a glob ask for its module.
                let mut path = import.path.clone();
                path.extend(import.name.is_none().then(|| Ident::new("Trait", name.span())));
                if path[path.len() - 1].to_string().starts_with(char::is_uppercase)
                    && let Err(missing @ Error::Missing(_)) =
                        self.resolve(current, &path, Want::Type)
                {
                    return Err(missing);
                }
            }
            scope = self.scopes[current].parent;
        }
        Ok(false)
    }
}
