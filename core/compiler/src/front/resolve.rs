//! From a path to the item that it names.
//!
//! A macro cannot ask what a path outside its module leads to. So a segment that starts in lower
//! case and has more after it is taken for a module, whose tokens are asked for once a name in it
//! is needed.

use super::Program;
use super::error::{Error, Import, Result, mistake, unsupported};
use super::items::{Def, Origin, Reach, ScopeId, Space, Use, name_of};
use super::types::Ty;
use crate::prelude::Part;
use proc_macro2::Ident;
use quote::format_ident;

/// What the last segment of a path should be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Value,
    Type,
    /// A module or a type, with more segments to come.
    Prefix,
}

impl Want {
    fn space(self) -> Space {
        if self == Self::Value { Space::Value } else { Space::Type }
    }
}

pub fn is_module_name(name: &str) -> bool {
    !name.starts_with(char::is_uppercase) && Ty::primitive(name).is_none()
}

pub fn path_text(path: &[Ident]) -> String {
    path.iter().map(Ident::to_string).collect::<Vec<_>>().join("::")
}

/// Whether `path` could lead to a kernel module. A kernel module cannot hold another.
pub fn may_be_kernels(path: &[Ident]) -> bool {
    let is_relative = |segment: &Ident| segment == "super" || segment == "crate";
    let is_standard = ["core", "std", "alloc"].iter().any(|name| path[0] == name);
    !is_standard && !path.iter().all(is_relative)
}

impl Program {
    pub(super) fn resolve(&mut self, scope: ScopeId, path: &[Ident], want: Want) -> Result<Def> {
        let want_at = |nth: usize| if nth + 1 == path.len() { want } else { Want::Prefix };
        let mut def = self.nested(path[0].span(), |it| it.head(scope, &path[0], want_at(0)))?;
        for (nth, name) in path.iter().enumerate().skip(1) {
            def = match self.step(def, name, want_at(nth), Reach::Module)? {
                Some(def) => def,
                None => return missing(name, &path_text(path)),
            };
        }
        Ok(def)
    }

    /// What the first segment of a path names.
    fn head(&mut self, scope: ScopeId, name: &Ident, want: Want) -> Result<Def> {
        let text = name_of(name);
        let mut chain = vec![scope];
        while let inner = &self.scopes[chain[chain.len() - 1]]
            && let (true, Some(parent)) = (inner.is_block, inner.parent)
        {
            chain.push(parent);
        }
        let module = chain[chain.len() - 1];
        match text.as_str() {
            "self" => return Ok(Def::Module(module)),
            "super" => return Ok(self.parent(module, name)),
            "core" | "std" if want == Want::Prefix => {
                return Ok(Def::Module(self.prelude(Part::Core)));
            }
            _ => {}
        }
        for &scope in &chain {
            if let Some(def) = self.lookup(scope, name, want, Reach::Module)? {
                return Ok(def);
            }
        }
        if let Some(ty) = Ty::primitive(&text).filter(|_| want != Want::Value) {
            return Ok(Def::Type(ty));
        }
        match self.scopes[module].origin {
            Origin::User(from) if want == Want::Prefix && is_module_name(&text) => {
                return Ok(Def::Outside(from, vec![name.clone()]));
            }
            Origin::User(_) => {}
            Origin::Prelude | Origin::Math => {
                if let Some(def) = self.lang(&text, want, Reach::Module) {
                    return Ok(def);
                }
            }
        }
        if let Some(def) = self.named(Part::Implicit, &text, want, Reach::World) {
            return Ok(def);
        }
        let has_glob = |scope: &ScopeId| {
            let mut uses = self.scopes[*scope].uses.iter();
            uses.any(|it| it.name.is_none() && !may_be_kernels(&it.path))
        };
        match advice(&text) {
            Some(advice) => unsupported(name.span(), advice),
            None if chain.iter().any(has_glob) => outside(name),
            None => mistake(name.span(), format!("cannot find `{text}` in this kernel module")),
        }
    }

    fn parent(&self, module: ScopeId, name: &Ident) -> Def {
        match (self.scopes[module].parent, self.scopes[module].origin) {
            (None, Origin::User(from)) => Def::Outside(from, vec![name.clone()]),
            (parent, _) => Def::Module(parent.unwrap_or(module)),
        }
    }

    /// Looks among the items and imports of one scope that reach at least as far as `least`.
    fn lookup(
        &mut self,
        scope: ScopeId,
        name: &Ident,
        want: Want,
        least: Reach,
    ) -> Result<Option<Def>> {
        let text = name_of(name);
        let found = self.scopes[scope].names.get(&(want.space(), text.clone()));
        match found.filter(|(_, reach)| *reach >= least) {
            Some((Def::Refused(why), _)) => return unsupported(name.span(), *why),
            Some((def, _)) => return Ok(Some(def.clone())),
            None => {}
        }
        let uses = self.scopes[scope].uses.clone();
        let visible = || uses.iter().filter(|it| it.reach >= least);
        // In `use noise::noise`, the first segment is not what the line itself imports.
        let is_own_head = |it: &Use| want == Want::Prefix && it.path[0] == text;
        let mut named = visible().filter(|it| it.name.as_ref() == Some(&text) && !is_own_head(it));
        if let Some(import) = named.next() {
            if named.next().is_some() {
                return unsupported(
                    name.span(),
                    "kernels cannot choose between imports by `#[cfg]`",
                );
            }
            return self.nested(name.span(), |it| it.resolve(scope, &import.path, want)).map(Some);
        }
        let is_primitive = want != Want::Value && Ty::primitive(&text).is_some();
        let key = (scope, text.clone());
        if is_primitive || self.searching.contains(&key) {
            return Ok(None);
        }
        self.searching.push(key);
        let globs = visible().filter(|it| it.name.is_none()).collect();
        let found = self.search_globs(scope, globs, name, want);
        self.searching.pop();
        found
    }

    /// rustc refuses a name that two globs give, so those already here can be tried first.
    fn search_globs(
        &mut self,
        scope: ScopeId,
        globs: Vec<&Use>,
        name: &Ident,
        want: Want,
    ) -> Result<Option<Def>> {
        let is_module = want == Want::Prefix && is_module_name(&name_of(name));
        let mut first_missing = None;
        for glob in globs.into_iter().filter(|glob| glob.path[0] != *name) {
            let source = match self.resolve(scope, &glob.path, Want::Prefix) {
                Ok(Def::Outside(_, path)) if is_module || !may_be_kernels(&path) => continue,
                Ok(source) => source,
                Err(_) => continue,
            };
            let least = match &source {
                Def::Outside(from, path) if !self.is_same_crate(*from, path) => Reach::World,
                Def::Module(_) if glob.path[0] == "super" => Reach::Module,
                _ => Reach::Crate,
            };
            match self.step(source, name, want, least) {
                Ok(None) => {}
                Err(missing @ Error::Missing(_)) => first_missing = first_missing.or(Some(missing)),
                found => return found,
            }
        }
        first_missing.map_or(Ok(None), Err)
    }

    /// What `name` is inside `def`.
    fn step(&mut self, def: Def, name: &Ident, want: Want, least: Reach) -> Result<Option<Def>> {
        let text = name_of(name);
        Ok(match def {
            Def::Module(module) if text == "super" => Some(self.parent(module, name)),
            Def::Module(module) => match Ty::primitive(&text) {
                Some(ty) => Some(Def::Type(ty)),
                None => self.lookup(module, name, want, least)?,
            },
            Def::Lang => self.lang(&text, want, Reach::World),
            Def::Outside(..) if text == "f16" => self.lang(&text, want, Reach::World),
            Def::Outside(_, path) if text == "lang" && is_crate_name(&path) => Some(Def::Lang),
            Def::Outside(from, mut path) if want == Want::Prefix && is_module_name(&text) => {
                path.push(name.clone());
                Some(Def::Outside(from, path))
            }
            Def::Outside(_, path) if !may_be_kernels(&path) => return outside(name),
            Def::Outside(from, path) => match self.links.get(&(from, path_text(&path))) {
                Some(&module) => self.lookup(self.modules[module].1, name, want, least)?,
                None => return Err(Error::Missing(Import { from, path, wanted: name.clone() })),
            },
            Def::Member(float, module) if module == "consts" => {
                let name = format_ident!("consts_{text}", span = name.span());
                Part::Float
                    .text()
                    .contains(&format!("const {name}:"))
                    .then(|| Def::Member(float, name))
            }
            Def::Function(_) | Def::Refused(_) => None,
            _ => Some(Def::Member(Box::new(def), name.clone())),
        })
    }

    fn is_same_crate(&self, from: usize, path: &[Ident]) -> bool {
        let home = |module: usize| self.modules[module].0.split(' ').next();
        self.links.get(&(from, path_text(path))).is_some_and(|&to| home(to) == home(from))
    }

    /// A name of `kernlet::lang`. The prelude also sees those that are not `pub`.
    fn lang(&mut self, name: &str, want: Want, least: Reach) -> Option<Def> {
        let builtins = [
            "Vec2",
            "Vec3",
            "Vec4",
            "Atomic",
            "Vector",
            "Columns",
            "Columns2",
            "Columns3",
            "Columns4",
            "Iter",
            "Exclusive",
            "Inclusive",
            "Endless",
        ];
        let visible = if least == Reach::World { &builtins[..4] } else { &builtins[..] };
        if want != Want::Value {
            if ["Number", "Integer", "Float"].contains(&name) {
                return Some(Def::Trait(self.prelude(Part::Lang), [].into()));
            }
            if name == "GroupMatrix" {
                return self.named(Part::Matrix, name, want, least);
            }
            if let Some((columns, rows)) = matrix_size(name) {
                return Some(Def::Matrix(columns, rows));
            }
            let builtin = visible.iter().find(|builtin| **builtin == name);
            return builtin.map(|name| Def::Builtin(name)).or(Ty::primitive(name).map(Def::Type));
        }
        let part = match name {
            "mat2" | "mat3" | "mat4" => Part::Mat,
            _ if name.contains("group_") => Part::Group,
            _ => Part::Lang,
        };
        self.named(part, name, want, least)
    }

    pub(super) fn named(
        &mut self,
        part: Part,
        name: &str,
        want: Want,
        least: Reach,
    ) -> Option<Def> {
        let scope = self.prelude(part);
        let (def, reach) = self.scopes[scope].names.get(&(want.space(), name.to_owned()))?;
        (*reach >= least).then(|| def.clone())
    }
}

/// The columns and rows of the type `MatCxR`, or of the square `MatN`.
fn matrix_size(name: &str) -> Option<(i128, i128)> {
    let size = name.strip_prefix("Mat")?;
    let (columns, rows) = size.split_once('x').unwrap_or((size, size));
    let count = |digit: &str| (2..=4).find(|count: &i128| count.to_string() == digit);
    count(columns).zip(count(rows))
}

pub fn is_crate_name(path: &[Ident]) -> bool {
    matches!(path, [name] if name != "super" && name != "crate" && name != "self")
}

fn outside<T>(name: &Ident) -> Result<T> {
    let message = format!(
        "a kernel cannot see `{name}`, which is outside every `#[kernels]` module: \
         define it in this module, or in another `#[kernels]` module and `use` it from there"
    );
    unsupported(name.span(), message)
}

fn missing<T>(name: &Ident, path: &str) -> Result<T> {
    match advice(&name_of(name)) {
        Some(advice) => unsupported(name.span(), advice),
        None if path.starts_with("core::") || path.starts_with("std::") => unsupported(
            name.span(),
            format!("kernels do not have `{path}`: write it out as a function in this module"),
        ),
        None => mistake(name.span(), format!("cannot find `{path}`")),
    }
}

/// What to write in place of a part of Rust that kernels lack.
fn advice(name: &str) -> Option<String> {
    let instead = match name {
        "Option" | "Some" | "None" | "Result" | "Ok" | "Err" => {
            "use a `bool` beside the value, as in `(bool, T)`"
        }
        "Vec" | "Box" => "use an array of a fixed size, or a slice argument",
        "String" | "str" | "char" => "use bytes, as in `b'a'` and `&[u8]`",
        "u128" | "i128" => "use 64-bit integers, with `mul_high` for the top of a product",
        "from_fn" => "fill the array in a `for` loop",
        "transmute" => "use `to_bits`, `from_bits` or `as`",
        _ => return None,
    };
    Some(format!("kernels do not have `{name}`: {instead}"))
}
