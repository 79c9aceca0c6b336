//! Runs four neighbouring units in one invocation, so that contiguous accesses move as vectors.
//!
//! A unit *owns* its element of a buffer that the kernel only ever indexes by `global_id().x`. The
//! invocation loads four such elements at once, runs the units in turn on private copies, and
//! stores the four at once if all were written, or else one by one.

use super::layout::Layout;
use super::text::{AXES, call, reinterpret};
use crate::HashSet;
use crate::back::lines::Lines;
use crate::ir::{Builtin, Expr, Kernel, MemoryId, Space, Stmt, Type, any, walk};
use crate::passes::taint::Tainted;
use std::collections::BTreeSet;

/// A kernel with more statements than this is not waiting for memory.
const LONGEST: usize = 300;

/// The memories whose elements are owned, or none if the kernel is better left as it is. Its units
/// must not cooperate.
pub fn owned_memories(kernel: &Kernel) -> Vec<MemoryId> {
    use Builtin::{GlobalId, GroupId, LocalId, LocalIndex};
    let (mut own_indices, mut accesses, mut length) = (HashSet::default(), Vec::new(), 0);
    let mut suits = matches!(kernel.group, [x, 1, 1] if x.is_multiple_of(4));
    walk(&kernel.body, &mut |stmt| {
        length += 1;
        match *stmt {
            Stmt::Let(value, Expr::Builtin(GlobalId(0))) => drop(own_indices.insert(value)),
            Stmt::Let(_, Expr::Builtin(GlobalId(1..) | GroupId(1..)))
            | Stmt::Loop { .. }
            | Stmt::For { .. } => suits = false,
            Stmt::Let(_, Expr::Load(memory, index) | Expr::Atomic(_, memory, index, _))
            | Stmt::Store(memory, index, _) => accesses.push((memory, index)),
            _ => {}
        }
    });
    if !suits || length > LONGEST {
        return Vec::new();
    }
    accesses.retain(|&(id, _)| matches!(kernel.memory(id).space, Space::Buffer(_)));

    let mut owned: BTreeSet<_> = accesses.iter().map(|access| access.0).collect();
    owned.retain(|&id| {
        let memory = kernel.memory(id);
        let Space::Buffer(buffer) = memory.space else { return false };
        let size = kernel.buffers[buffer as usize].element_size;
        size == memory.ty.size() && size <= 4 && !memory.atomic
    });
    for (id, _) in accesses.iter().filter(|(_, index)| !own_indices.contains(index)) {
        owned.remove(id);
    }

    // Any other access that follows the unit's position would be spread four times as thinly.
    let position = |expr| matches!(expr, Expr::Builtin(GlobalId(_) | LocalId(_) | LocalIndex));
    let moving =
        Tainted::through_memory(&kernel.body, position, |expr| matches!(expr, Expr::Load(..)));
    if accesses.iter().any(|(id, index)| !owned.contains(id) && moving.has(*index)) {
        return Vec::new();
    }
    owned.into_iter().collect()
}

/// The type of the four elements in the buffer.
pub fn quad_type(ty: Type) -> String {
    match ty.size() {
        1 => "u32".into(),
        2 => "vec2<u32>".into(),
        _ => format!("vec4<{}>", ty.name()),
    }
}

/// Writes the statements that run the four units of `quad`, by calling `unit`.
pub fn run_units(out: &mut Lines, kernel: &Kernel, layout: &Layout, owned: &[MemoryId]) {
    let those = |stores: bool| {
        let used = move |id: &&MemoryId| {
            any(&kernel.body, &|s| {
                s.memory() == Some(**id) && matches!(s, Stmt::Store(..)) == stores
            })
        };
        let describe = |&id: &MemoryId| (&layout.array(id).name, kernel.memory(id));
        owned.iter().filter(used).map(describe).collect::<Vec<_>>()
    };
    let (inputs, outputs) = (those(false), those(true));
    for (name, memory) in &inputs {
        let Space::Buffer(buffer) = memory.space else { unreachable!("only buffers are owned") };
        out.push(format!("var {name}_in: {};", quad_type(memory.ty)));
        out.push(format!("if quad * 4u < args.len{buffer} {{ {name}_in = {name}[quad]; }}"));
    }
    for (name, memory) in &outputs {
        out.push(format!("var {name}_out: vec4<{}>;", memory.ty.loaded().name()));
        out.push(format!("var {name}_stored: vec4<bool>;"));
    }
    for (nth, axis) in (0..).zip(AXES) {
        for (name, memory) in &inputs {
            out.push(format!("{name}_own = {};", unpack(&format!("{name}_in"), memory.ty, nth)));
        }
        outputs.iter().for_each(|(name, _)| out.push(format!("{name}_set = false;")));
        out.push(format!("unit(vec3(quad * 4u + {nth}u, tile.yz));"));
        for (name, _) in &outputs {
            out.push(format!("{name}_out.{axis} = {name}_own;"));
            out.push(format!("{name}_stored.{axis} = {name}_set;"));
        }
    }
    for (name, memory) in &outputs {
        let (ty, stored) = (memory.ty, format!("{name}_stored"));
        let packed = pack(&format!("{name}_out"), ty);
        out.push(format!("if all({stored}) {{"));
        out.push(format!("{name}[quad] = {packed};"));
        out.push(format!("}} else if any({stored}) {{"));
        if ty.size() == 4 {
            for c in AXES {
                out.push(format!("if {stored}.{c} {{ {name}[quad].{c} = {name}_out.{c}; }}"));
            }
        } else {
            out.push(format!("let ones = select(vec4(0u), vec4(~0u), {stored});"));
            out.push(format!("let mask = {};", pack("ones", ty.unsigned())));
            out.push(format!("{name}[quad] = ({name}[quad] & ~mask) | ({packed} & mask);"));
        }
        out.push("}");
    }
}

/// Element `nth` of `quad`, a [`quad_type`].
fn unpack(quad: &str, ty: Type, nth: u32) -> String {
    let word = match ty.size() {
        1 => quad.to_owned(),
        2 => format!("{quad}.{}", AXES[nth as usize / 2]),
        _ => return format!("{quad}.{}", AXES[nth as usize]),
    };
    let (word, bits) = (reinterpret(&word, Type::U32, ty.loaded()), ty.bits());
    format!("extractBits({word}, {}u, {bits}u)", nth * bits % 32)
}

/// A `vec4` of loaded values as a [`quad_type`].
pub fn pack(vector: &str, ty: Type) -> String {
    let unsigned = if ty.is_signed() { call("vec4<u32>", &[vector]) } else { vector.to_owned() };
    match ty.size() {
        1 => format!("pack4xU8({unsigned})"),
        2 => format!("(({unsigned}.xz & vec2(0xffffu)) | ({unsigned}.yw << vec2(16u)))"),
        _ => vector.to_owned(),
    }
}
