//! The WGSL front end: from the text of a shader to one [`Kernel`] for each compute entry point.
//!
//! 1. `source` has naga parse the text, which `dialect` mends, and words the errors. `validate`
//!    has naga check the types.
//! 2. `overrides` checks the values that the macro call gives.
//! 3. `usage` finds the variables that an entry point names, and `interface` decides how the host
//!    passes its bindings.
//! 4. [`lower::shader`](super::lower::shader) writes the IR.

mod dialect;
pub mod interface;
mod overrides;
mod source;
pub mod usage;
mod validate;

pub use overrides::{Key, Setting};
pub use source::{Refusal, Source};
pub use validate::validate;

use super::Program;
use super::lower::shader;
use crate::HashMap;
use crate::ir::{Const, Kernel, Type};
use naga::{EntryPoint, Handle, Module, Override, Scalar, ScalarKind};

/// A parsed shader, with only the entry points that are imported.
pub struct Shader {
    pub source: Source,
    pub module: Module,
    /// The overrides that have been set.
    pub settings: HashMap<Handle<Override>, Const>,
}

impl Shader {
    /// Lowers an entry point, whose `bindings` these are. The kernel has not been through the passes.
    pub fn kernel(
        &self,
        program: &mut Program,
        entry: &EntryPoint,
        bindings: &[interface::Binding],
    ) -> Result<Kernel, Refusal> {
        shader::kernel(program, self, entry, bindings)
    }

    /// The name and value of each constant and override that is a scalar, and known.
    pub fn scalars(&self, program: &mut Program) -> Vec<(&str, Const)> {
        let constants = self
            .module
            .constants
            .iter()
            .map(|(handle, it)| (&it.name, it.ty, naga::Expression::Constant(handle)));
        let overrides = self
            .module
            .overrides
            .iter()
            .map(|(handle, it)| (&it.name, it.ty, naga::Expression::Override(handle)));
        let is_scalar = |ty| matches!(self.module.types[ty].inner, naga::TypeInner::Scalar(_));
        let scalars = constants.chain(overrides).filter(|(_, ty, _)| is_scalar(*ty));
        scalars
            .filter_map(|(name, _, it)| {
                Some((name.as_deref()?, shader::constant(program, self, &it)?))
            })
            .collect()
    }
}

/// The IR's type for one of naga's.
pub fn scalar_type(scalar: Scalar) -> Type {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => Type::Bool,
        (ScalarKind::Uint, 2) => Type::U16,
        (ScalarKind::Uint, 4) => Type::U32,
        (ScalarKind::Uint, _) => Type::U64,
        (ScalarKind::Sint, 2) => Type::I16,
        (ScalarKind::Sint, 4) => Type::I32,
        (ScalarKind::Sint | ScalarKind::AbstractInt, _) => Type::I64,
        (ScalarKind::Float, 2) => Type::F16,
        (ScalarKind::Float, 4) => Type::F32,
        (ScalarKind::Float | ScalarKind::AbstractFloat, _) => Type::F64,
    }
}
