//! An entry point: its group, and the values that say where a unit is.

use super::{Frame, Importer, Term};
use crate::HashMap;
use crate::front::Program;
use crate::front::lower::node::Node;
use crate::front::lower::{Lowered, Lowerer};
use crate::front::wgsl::interface::Binding;
use crate::front::wgsl::{Refusal, Shader};
use crate::ir::{Const, Kernel, MAX_UNITS};
use naga::{BuiltIn, EntryPoint, Expression, Handle, TypeInner};

/// Lowers an entry point, whose `bindings` these are.
pub fn kernel(
    program: &mut Program,
    shader: &Shader,
    entry: &EntryPoint,
    bindings: &[Binding],
) -> Result<Kernel, Refusal> {
    let mut importer = Importer::new(program, shader);
    match importer.entry(entry, bindings) {
        Ok(()) => Ok(importer.rust.ir.kernel),
        Err(stop) => Err(importer.refusal(stop)),
    }
}

/// The value of a scalar constant or override, if it follows without running anything.
pub fn constant(program: &mut Program, shader: &Shader, expression: &Expression) -> Option<Const> {
    Importer::new(program, shader).compute(expression).ok()?.node.values().first()?.constant()
}

impl<'a> Importer<'a> {
    fn new(program: &'a mut Program, shader: &'a Shader) -> Self {
        let kernel = Kernel { imported: true, ..Kernel::default() };
        Self {
            rust: Lowerer::new(program, kernel, proc_macro2::Span::call_site()),
            shader,
            globals: HashMap::default(),
            frame: Frame::new(&shader.module.global_expressions),
            span: naga::Span::UNDEFINED,
        }
    }

    fn entry(&mut self, entry: &'a EntryPoint, bindings: &[Binding]) -> Lowered<()> {
        self.at(self.shader.source.entry(&entry.name));
        self.rust.ir.kernel.group = self.group(entry)?;
        self.declare_globals(&entry.function, bindings)?;
        let arguments = entry.function.arguments.iter();
        let arguments = arguments.map(|it| self.input(it.ty, it.binding.as_ref()));
        let arguments = arguments.collect::<Lowered<_>>()?;
        self.inline(&entry.function, arguments).map(drop)
    }

    fn group(&mut self, entry: &EntryPoint) -> Lowered<[u32; 3]> {
        let mut group = entry.workgroup_size;
        for (size, given) in
            group.iter_mut().zip(entry.workgroup_size_overrides.unwrap_or_default())
        {
            if let Some(expression) = given {
                let term = self.global_expression(expression)?;
                *size = self.size(&term)?;
            }
        }
        let units: u128 = group.iter().map(|&size| u128::from(size)).product();
        if !(1..=MAX_UNITS.into()).contains(&units) {
            let name = &entry.name;
            return self.refuse(format!(
                "the `@workgroup_size` of `{name}` is {group:?}, but a group has 1 to {MAX_UNITS} units"
            ));
        }
        Ok(group)
    }

    /// The size of a group or an array, which overrides give.
    pub(super) fn size(&self, term: &Term) -> Lowered<u32> {
        match self.rust.scalar_of(&term.node)?.as_int() {
            Some(size @ 1..=0xffff_ffff) => Ok(size as u32),
            Some(size) => self.refuse(format!("the overrides make this size {size}")),
            None => self.refuse("this size takes more than plain arithmetic: make it an override"),
        }
    }

    /// A parameter of the entry point: a built-in value, or a struct of them.
    fn input(&mut self, ty: Handle<naga::Type>, binding: Option<&naga::Binding>) -> Lowered<Term> {
        let node = match (binding, &self.shader.module.types[ty].inner) {
            (Some(naga::Binding::BuiltIn(builtin)), _) => self.built_in(*builtin)?,
            (None, TypeInner::Struct { members, .. }) => {
                let inputs =
                    members.iter().map(|it| Ok(self.input(it.ty, it.binding.as_ref())?.node));
                Node::Parts(inputs.collect::<Lowered<_>>()?)
            }
            _ => return self.refuse("a compute entry point takes only built-in values"),
        };
        Ok(Term::value(self.ty(ty)?, node))
    }

    fn built_in(&mut self, builtin: BuiltIn) -> Lowered {
        Ok(self.rust.position(match builtin {
            BuiltIn::GlobalInvocationId => "global_id",
            BuiltIn::LocalInvocationId => "local_id",
            BuiltIn::WorkGroupId => "group_id",
            BuiltIn::NumWorkGroups => "group_count",
            BuiltIn::WorkGroupSize => "group_size",
            BuiltIn::LocalInvocationIndex => "local_index",
            BuiltIn::SubgroupSize => "subgroup_size",
            BuiltIn::SubgroupInvocationId => "subgroup_lane",
            BuiltIn::SubgroupId => "subgroup_id",
            BuiltIn::NumSubgroups => "subgroup_count",
            _ => return self.refuse(format!("kernels do not have the built-in value {builtin:?}")),
        }))
    }
}
