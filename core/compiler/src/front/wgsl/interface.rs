//! How the host passes each binding of an entry point.

use super::usage::Globals;
use super::{Refusal, scalar_type};
use crate::ir::Type;
use naga::{
    AddressSpace, ArraySize, EntryPoint, GlobalVariable, Handle, Module, StorageAccess,
    StructMember, TypeInner,
};

/// The largest uniform that is passed by value, in bytes.
const MOST_BY_VALUE: u32 = 256;

/// An argument of the generated function.
pub struct Binding {
    pub global: Handle<GlobalVariable>,
    pub name: String,
    pub ty: Handle<naga::Type>,
    /// It is passed by value unless it has this.
    pub slice: Option<Slice>,
}

/// A binding that is passed as a slice or a buffer.
#[derive(Clone, Copy)]
pub struct Slice {
    pub element: Element,
    /// Bytes in an element.
    pub size: u32,
    pub min_len: u32,
    pub writable: bool,
}

/// What the elements of a [`Slice`] are.
#[derive(Clone, Copy)]
pub enum Element {
    /// The binding's own type.
    Whole,
    /// Those of an array, which is all that the binding holds.
    Of(Handle<naga::Type>),
    /// Words that hold a header and then a run-time-sized array.
    Word(Type),
}

/// The bindings that `entry` uses, in the order of the arguments.
pub fn bindings(module: &Module, entry: &EntryPoint) -> Result<Vec<Binding>, Refusal> {
    let mut globals = Vec::from_iter(Globals::of(module, &entry.function).named);
    globals.sort_by_key(|&global| {
        let place = module.global_variables[global].binding;
        (place.is_none(), place.map(|it| (it.group, it.binding)))
    });
    globals.into_iter().filter_map(|global| binding(module, global).transpose()).collect()
}

fn binding(module: &Module, global: Handle<GlobalVariable>) -> Result<Option<Binding>, Refusal> {
    let GlobalVariable { ref name, space, ty, .. } = module.global_variables[global];
    let writable = match space {
        AddressSpace::Storage { access } => access.contains(StorageAccess::STORE),
        AddressSpace::Uniform | AddressSpace::Immediate => false,
        _ => return Ok(None),
    };
    let (name, mut has_array, mut foreign) = (name.clone().unwrap_or_default(), false, None);
    each_type(module, ty, &mut |_, inner| match inner {
        TypeInner::Array { size: ArraySize::Pending(_), .. } => {
            foreign = Some("an array whose length is an override");
        }
        TypeInner::Array { .. } => has_array = true,
        TypeInner::BindingArray { .. } => foreign = Some("a `binding_array`"),
        TypeInner::Struct { .. } => {}
        _ if inner.scalar() == Some(naga::Scalar::BOOL) => foreign = Some("a `bool`"),
        _ => {}
    });
    if let Some(foreign) = foreign {
        let message = format!("`{name}` holds {foreign}, which a kernel's argument cannot");
        return Err(Refusal::new(module.global_variables.get_span(global), message));
    }
    let is_value = match space {
        AddressSpace::Uniform => !has_array && size(module, ty) <= MOST_BY_VALUE,
        _ => space == AddressSpace::Immediate,
    };
    let slice = (!is_value).then(|| slice(module, ty, writable));
    Ok(Some(Binding { global, name, ty, slice }))
}

fn slice(module: &Module, ty: Handle<naga::Type>, writable: bool) -> Slice {
    let (element, size, min_len) = if let Some((base, stride, len)) = only_array(module, ty) {
        (Element::Of(base), stride, len)
    } else if let Some(tail) = tail(module, ty) {
        let word = word(module, ty);
        (Element::Word(word), word.size(), tail.offset.div_ceil(word.size()))
    } else {
        (Element::Whole, size(module, ty), 1)
    };
    Slice { element, size, min_len, writable }
}

/// The element, the stride and the least length of an array, or of a struct that has nothing else.
pub fn only_array(
    module: &Module,
    ty: Handle<naga::Type>,
) -> Option<(Handle<naga::Type>, u32, u32)> {
    let array = match &module.types[ty].inner {
        TypeInner::Struct { members, .. } if members.len() == 1 => members[0].ty,
        _ => ty,
    };
    match module.types[array].inner {
        TypeInner::Array { base, stride, size: ArraySize::Constant(len) } => {
            (stride * len.get() == size(module, ty)).then_some((base, stride, len.get()))
        }
        TypeInner::Array { base, stride, .. } => Some((base, stride, 0)),
        _ => None,
    }
}

/// The run-time-sized array that a struct ends in.
pub fn tail(module: &Module, ty: Handle<naga::Type>) -> Option<&StructMember> {
    let TypeInner::Struct { members, .. } = &module.types[ty].inner else { return None };
    members.last().filter(|last| module.types[last.ty].inner.is_dynamically_sized(&module.types))
}

/// The integer whose slices are aligned well enough to hold a `ty`.
pub fn word(module: &Module, ty: Handle<naga::Type>) -> Type {
    if widest_scalar(module, ty) == 8 { Type::U64 } else { Type::U32 }
}

/// The bytes in the widest scalar of a type, which is its alignment in Rust.
pub fn widest_scalar(module: &Module, ty: Handle<naga::Type>) -> u32 {
    let mut widest = 1;
    each_type(module, ty, &mut |_, inner| {
        widest = widest.max(scalar_of(inner).map_or(1, Type::size));
    });
    widest
}

/// The scalar of a scalar, an atomic, a vector or a matrix.
pub fn scalar_of(inner: &TypeInner) -> Option<Type> {
    match *inner {
        TypeInner::Atomic(scalar) => Some(scalar),
        _ => inner.scalar(),
    }
    .map(scalar_type)
}

/// The bytes in a type, as WGSL lays it out.
pub fn size(module: &Module, ty: Handle<naga::Type>) -> u32 {
    module.types[ty].inner.size(module.to_ctx())
}

/// The room that a vector takes as a matrix's column or an array's element, in scalars.
pub fn padded(size: naga::VectorSize) -> u32 {
    u32::from(size).next_power_of_two()
}

/// Visits a type and each type inside it, once.
pub fn each_type(
    module: &Module,
    ty: Handle<naga::Type>,
    visit: &mut impl FnMut(Handle<naga::Type>, &TypeInner),
) {
    let (mut seen, mut pending) = (crate::HashSet::default(), vec![ty]);
    while let Some(ty) = pending.pop() {
        let inner = &module.types[ty].inner;
        if !seen.insert(ty) {
            continue;
        }
        visit(ty, inner);
        match inner {
            TypeInner::Array { base, .. } => pending.push(*base),
            TypeInner::Struct { members, .. } => pending.extend(members.iter().map(|it| it.ty)),
            _ => {}
        }
    }
}
