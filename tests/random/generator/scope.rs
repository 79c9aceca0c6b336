//! The generator's state: what has been chosen for the kernel, and what can be named at this point.

use crate::code::Code;
use crate::memory::{Output, TileUse};
use crate::types::{INTEGERS, Type};
use fastrand::Rng;

#[derive(Clone)]
pub struct Variable {
    pub name: Code,
    pub ty: Type,
    /// Whether a single unit may assign it.
    pub is_mutable: bool,
    /// Whether it is the same for a whole group.
    pub is_uniform: bool,
}

/// What the code that is being written may use. A nested list gets a copy.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// Private arrays of `u32`, with their lengths.
    pub arrays: Vec<(Code, usize)>,
    /// The labels of the loops that a single unit may leave.
    pub loops: Vec<String>,
    /// What the helper that this is in gives.
    pub helper: Option<Type>,
    /// Whether values must be the same for a whole group.
    pub is_uniform: bool,
    /// Whether the unit is known to have elements of the outputs.
    pub is_inside: bool,
    /// Whether no barrier follows.
    pub may_return: bool,
    pub tiles: [TileUse; 2],
}

/// A helper: `fn name(a: &[u32], first, second) -> result`.
#[derive(Clone)]
pub struct Helper {
    pub name: String,
    pub parameters: [Type; 2],
    pub result: Type,
}

pub struct Generator {
    pub rng: Rng,
    pub group: [usize; 2],
    /// The elements of `a`, `b` and `c`.
    pub inputs: [Type; 3],
    pub outputs: [Output; 2],
    /// The one update that `bins` gets, so that the order of units does not matter.
    pub update: &'static str,
    /// Whether floats may round, overflow or be NaN. A GPU is free to differ then.
    pub any_floats: bool,
    /// Whether some indices and divisors go untested.
    pub is_reckless: bool,
    /// Whether outputs are read too, so that a unit cannot be run twice.
    pub reads_outputs: bool,
    pub helpers: Vec<Helper>,
    pub scope: Scope,
    pub names: u32,
}

impl Generator {
    pub fn units(&self) -> usize {
        self.group[0] * self.group[1]
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(0..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn any_type(&mut self) -> Type {
        match self.rng.u8(0..16) {
            0 => Type::Bool,
            1 | 2 => Type::Float(32),
            3 if self.any_floats => Type::Float(64),
            _ => self.pick(&INTEGERS),
        }
    }

    /// One of the variables that pass `test` and can be read here.
    pub fn variable(&mut self, test: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let Scope { variables, is_uniform, .. } = &self.scope;
        let usable = variables.iter().filter(|it| test(it) && (it.is_uniform || !is_uniform));
        self.rng.choice(usable.cloned().collect::<Vec<_>>())
    }

    pub fn declare(&mut self, name: Code, ty: Type, is_mutable: bool) {
        self.scope.variables.push(Variable { name, ty, is_mutable, is_uniform: false });
    }

    pub fn declare_uniform(&mut self, name: Code, ty: Type) {
        self.scope.variables.push(Variable { name, ty, is_mutable: false, is_uniform: true });
    }

    /// Forgets afterwards whatever `write` does to the scope.
    pub fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    /// Whether the code is a single unit's, and in the kernel itself.
    pub fn knows_unit(&self) -> bool {
        self.scope.helper.is_none() && !self.scope.is_uniform
    }
}

/// A variable that lives across barriers, of which the twin has one for each unit.
pub fn per_unit(name: &str) -> Code {
    code!("{name}", "{name}[unit]")
}
