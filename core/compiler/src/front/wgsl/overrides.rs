//! The values that a macro call gives to a shader's overrides.

use super::{Shader, scalar_type};
use crate::ir::{Const, Type};
use naga::{Handle, Override};

/// How a call names an override.
pub enum Key {
    Name(String),
    /// The number in its `@id`.
    Id(u16),
}

/// A literal, which has yet to take the override's type.
#[derive(Clone, Copy)]
pub enum Setting {
    Bool(bool),
    Int(i128),
    Float(f64),
}

impl Shader {
    /// Sets an override, or says why not.
    pub fn set(&mut self, key: &Key, setting: Setting) -> Result<(), String> {
        let (handle, found) = self.find(key)?;
        let name = found.name.clone().unwrap_or_default();
        let ty = self.module.types[found.ty].inner.scalar().map_or(Type::Bool, scalar_type);
        let Some(value) = setting.of_type(ty) else {
            return Err(format!("`{name}` has the type `{}`, which cannot hold this", ty.name()));
        };
        match self.settings.insert(handle, value) {
            Some(_) => Err(format!("`{name}` is set twice")),
            None => Ok(()),
        }
    }

    fn find(&self, key: &Key) -> Result<(Handle<Override>, &Override), String> {
        let is_meant = |it: &Override| match key {
            Key::Name(name) => it.name.as_ref() == Some(name),
            Key::Id(id) => it.id == Some(*id),
        };
        let all = || self.module.overrides.iter();
        all().find(|(_, it)| is_meant(it)).ok_or_else(|| {
            let names = all().filter_map(|(_, it)| Some(format!("`{}`", it.name.as_ref()?)));
            match names.collect::<Vec<_>>().join(", ") {
                names if names.is_empty() => format!("{} has no overrides", self.source.path),
                names => format!("{} has no such override, but has {names}", self.source.path),
            }
        })
    }
}

impl Setting {
    fn of_type(self, ty: Type) -> Option<Const> {
        match self {
            Self::Bool(truth) => (ty == Type::Bool).then(|| Const::int(ty, truth.into())),
            Self::Int(value) if ty.is_float() => Self::Float(value as f64).of_type(ty),
            Self::Int(value) => {
                (ty.range().0..=ty.range().1).contains(&value).then(|| Const::int(ty, value))
            }
            Self::Float(value) => ty
                .is_float()
                .then(|| Const::float(ty, value))
                .filter(|it| it.as_float().is_finite()),
        }
    }
}
