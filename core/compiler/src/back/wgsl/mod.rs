//! The WGSL back end.
//!
//! The text holds every check that the kernel needs, so a driver turns off wgpu's own. It is made
//! in these steps:
//!
//! 1. [`widen`] decides whether an invocation runs four units.
//! 2. [`quads`] finds accesses that can move as one `vec4`.
//! 3. [`watch`] and [`faults`] turn checks into plain control flow.
//! 4. [`unblock`] replaces blocks with `if` and `else` where it can.
//! 5. [`layout`] gives each memory an array, and [`barriers`] says which must order buffers too.
//! 6. [`entry`] writes the module around what the [`writer`] makes of the body.
//!
//! A kernel that multiplies matrices goes through them twice: as plain code, and with [`matrices`].

mod access;
mod barriers;
mod ceilings;
mod counters;
mod entry;
mod expr;
mod faults;
mod helpers;
mod layout;
mod matrices;
mod quads;
mod text;
mod unblock;
mod watch;
mod widen;
mod writer;

use crate::ir::{Kernel, Stmt, Type, can_fault, walk};
use crate::passes;
use layout::Layout;
use proc_macro2::{Literal, TokenStream};
use quads::Quads;
use quote::quote;

/// The most invocations that every device allows in a workgroup.
const PORTABLE_INVOCATIONS: u32 = 256;

/// A kernel as WGSL. Each field is the one of that name in `kernlet::shader::Shader`.
#[derive(Debug)]
#[expect(missing_docs, reason = "`Shader` documents them")]
pub struct Module {
    pub source: String,
    pub with_float_atomics: Option<String>,
    pub invocations: u32,
    pub tile: [u32; 3],
    pub group_bytes: u64,
    pub buffers: u32,
    pub faults: bool,
    pub tables: Vec<u8>,
    pub float64: bool,
    pub int64: bool,
    pub subgroups: bool,
    pub with_matrices: Option<Box<Module>>,
}

/// A constant expression of type `__k::Shader` for a kernel that has been through the passes.
pub(super) fn emit(kernel: &Kernel) -> TokenStream {
    constant(&write(kernel))
}

fn constant(module: &Module) -> TokenStream {
    let Module { source, invocations, tile, group_bytes, buffers, faults, .. } = module;
    let Module { float64, int64, subgroups, .. } = module;
    let with_matrices = match module.with_matrices.as_deref().map(constant) {
        Some(shader) => quote!(::core::option::Option::Some(&#shader)),
        None => quote!(::core::option::Option::None),
    };
    let tables = Literal::byte_string(&module.tables);
    let with_float_atomics = match &module.with_float_atomics {
        Some(source) => quote!(::core::option::Option::Some(#source)),
        None => quote!(::core::option::Option::None),
    };
    quote! {
        __k::Shader {
            source: #source,
            with_float_atomics: #with_float_atomics,
            invocations: #invocations,
            tile: [#(#tile),*],
            group_bytes: #group_bytes,
            buffers: #buffers,
            faults: #faults,
            tables: #tables,
            float64: #float64,
            int64: #int64,
            subgroups: #subgroups,
            with_matrices: #with_matrices,
        }
    }
}

/// Writes the WGSL of a kernel that has been through the passes.
pub fn write(kernel: &Kernel) -> Module {
    if kernel.prints() {
        let mut silent = kernel.clone();
        silent.remove(|stmt| matches!(stmt, Stmt::Print(..)));
        return write(&passes::tidy(silent));
    }
    let with_matrices = matrices::suit(kernel).then(|| module(kernel.clone()).into());
    Module { with_matrices, ..module(passes::spread(kernel).into_owned()) }
}

fn module(mut kernel: Kernel) -> Module {
    let matrices = !matrices::operations(&kernel).is_empty();
    let subgroups = matrices || kernel.uses_subgroups();
    let faults = can_fault(&kernel.body);
    let independent = !matrices && !kernel.cooperates();
    let owned = if independent { widen::owned_memories(&kernel) } else { Vec::new() };
    let (tile, invocations) = if owned.is_empty() {
        let tile = if independent { portable_tile(kernel.group) } else { kernel.group };
        (tile, tile.iter().product())
    } else {
        ([4 * PORTABLE_INVOCATIONS, 1, 1], PORTABLE_INVOCATIONS)
    };

    let quads = Quads::find(&mut kernel, matrices);
    let kernel = lower_control(kernel);
    let layout = Layout::new(&kernel, &owned, &quads, false);
    let mut types = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        let defined = if let Stmt::Let(value, _) = stmt { Some(*value) } else { None };
        let values = stmt.operands().into_iter().chain(defined);
        types.extend(values.map(|value| value.ty()).filter(|ty| ty.size() == 8));
    });
    let (float64, int64) = (types.contains(&Type::F64), !types.is_empty());
    let shape = entry::Shape { tile, invocations, subgroups, matrices, faults, float64, owned };
    let source = entry::module(&kernel, &layout, &quads, &shape);
    let native = Layout::new(&kernel, &shape.owned, &quads, true);
    let differs = native.globals != layout.globals;
    let with_float_atomics = differs.then(|| entry::module(&kernel, &native, &quads, &shape));
    Module {
        source,
        with_float_atomics,
        invocations,
        tile,
        group_bytes: layout.group_bytes,
        buffers: layout.buffers,
        faults,
        tables: layout.tables,
        float64,
        int64,
        subgroups,
        with_matrices: None,
    }
}

/// The kernel with the control flow that its WGSL has. A check in it only records its site.
pub fn lower_control(mut kernel: Kernel) -> Kernel {
    if can_fault(&kernel.body) {
        kernel = faults::lower(watch::insert(kernel));
    }
    unblock::run(&mut kernel.body);
    kernel
}

/// A part of `group` that divides it and fits every device.
fn portable_tile(group: [u32; 3]) -> [u32; 3] {
    let mut tile = group;
    for axis in (0..3).rev() {
        while tile[axis] > 1 && tile.iter().product::<u32>() > PORTABLE_INVOCATIONS {
            let side = tile[axis];
            tile[axis] /= (2..side).find(|&factor| side.is_multiple_of(factor)).unwrap_or(side);
        }
    }
    tile
}
