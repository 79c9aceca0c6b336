//! Lays out scratch memory: group memory, and each unit's private arrays.
//!
//! Private arrays are interleaved, so that the same element of neighbouring units is one vector.
//! One that a single region uses needs room for a batch. The others need room for the whole group.

use super::Plan;
use super::split::{Regions, bodies};
use super::width::Width;
use crate::ir::{
    Binary, Builder, Builtin, Expr, Kernel, MemoryId, Space, Stmt, Type, Value, any, walk,
};
use crate::passes::shape::{Shape, Shapes};
use std::collections::{BTreeMap, BTreeSet};
use std::slice;

/// Lanes in the widest register of any target.
const REGISTER_LANES: u32 = 16;

/// Where an array is. Offsets are in bytes and lengths in elements.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// At this offset, with this length.
    Fixed(u64, u64),
    /// After the fixed arrays, with an offset and a length that are so much for each lane.
    PerLane(u64, u64),
}

#[derive(Debug, Default)]
pub struct Layout {
    pub places: BTreeMap<MemoryId, Place>,
    pub fixed: u64,
    pub per_lane: u64,
}

impl Layout {
    /// A constant expression for the size in bytes.
    pub fn size(&self, width: Width) -> String {
        // rustc would cut a literal down to 32 bits in silence, since it comes from a macro.
        if self.fixed + self.per_lane * u64::from(REGISTER_LANES * width.roomy) >= 1 << 31 {
            let message = "a kernel's arrays take under 2 GiB for a group: use a slice argument";
            return format!("::core::compile_error!({message:?})");
        }
        format!("{} + {} * {}", self.fixed, self.per_lane, width.widest())
    }
}

pub fn run(kernel: Kernel, regions: &Regions) -> (Kernel, Layout) {
    let mut users = BTreeMap::<MemoryId, BTreeSet<_>>::new();
    walk(&kernel.body, &mut |stmt| users.extend(stmt.memory().map(|id| (id, BTreeSet::new()))));
    for (label, body) in bodies(&kernel.body, regions) {
        walk(body, &mut |stmt| {
            if let Some(id) = stmt.memory() {
                users.entry(id).or_default().insert(label);
            }
        });
    }
    let mut layout = Layout::default();
    for (id, users) in users {
        let memory = kernel.memory(id);
        let size = u64::from(memory.ty.size());
        let len = match memory.space {
            Space::Private(len) if users.len() == 1 => {
                layout.places.insert(id, Place::PerLane(layout.per_lane, len.into()));
                layout.per_lane += (u64::from(len) * size).next_multiple_of(8);
                continue;
            }
            Space::Private(len) => u64::from(len) * u64::from(kernel.units()),
            Space::Group(len) => len.into(),
            Space::Buffer(_) | Space::Table(_) => continue,
        };
        layout.places.insert(id, Place::Fixed(layout.fixed, len));
        layout.fixed += (len * size).next_multiple_of(64);
    }
    (kernel.rewrite(|b, stmt| interleave(b, &layout, stmt)), layout)
}

/// The group memory that need not be zeroed, because the first thing that each unit does with it
/// is to write its own element, and no unit can fault in the fast version before it has.
pub fn filled(plan: &Plan<'_>) -> BTreeSet<MemoryId> {
    let Plan { kernel, regions, fast, .. } = plan;
    let first = kernel.body.iter().find(|stmt| stmt.lists().next().is_some());
    let Some(Stmt::Block(label, body)) = first else { return BTreeSet::new() };
    let mut own = Vec::new();
    let mut accesses = Vec::new();
    let mut eligible = regions.get(label) == Some(&None) && kernel.units().is_multiple_of(16);
    walk(body, &mut |stmt| match *stmt {
        Stmt::Let(value, Expr::Builtin(Builtin::LocalId(0))) => own.push(value),
        Stmt::Check(..) => eligible &= !plan.faults(stmt),
        _ => accesses.extend(stmt.memory().map(|id| (id, stmt))),
    });
    let is_filled = |&id: &MemoryId| {
        let own_store =
            |stmt: &Stmt| matches!(stmt, Stmt::Store(_, index, _) if own.contains(index));
        eligible
            && kernel.group[0] == kernel.units()
            && kernel.memory(id).space == Space::Group(kernel.units())
            && accesses.iter().all(|&(other, stmt)| other != id || own_store(stmt))
            && always_stores(body, id, fast)
    };
    accesses.iter().map(|&(id, _)| id).filter(is_filled).collect()
}

/// Whether the first access to `id` in `list` is a store by the whole batch.
fn always_stores(list: &[Stmt], id: MemoryId, shapes: &Shapes) -> bool {
    let touches = |stmt: &&Stmt| any(slice::from_ref(stmt), &|stmt| stmt.memory() == Some(id));
    match list.iter().find(touches) {
        Some(Stmt::Store(..)) => true,
        Some(Stmt::If(test, then, otherwise)) => {
            let sides = always_stores(then, id, shapes) && always_stores(otherwise, id, shapes);
            sides && shapes.of(*test) == Shape::Uniform
        }
        _ => false,
    }
}

/// Makes an index into a private array reach the unit's own element.
fn interleave(b: &mut Builder, layout: &Layout, stmt: &mut Stmt) {
    if let Stmt::Let(_, Expr::Load(id, index)) | Stmt::Store(id, index, _) = stmt
        && matches!(b.kernel.memory(*id).space, Space::Private(_))
    {
        let mut builtin = |id: Builtin| b.emit(Type::U32, Expr::Builtin(id));
        let (unit, pitch) = match layout.places[id] {
            Place::Fixed(..) => (builtin(Builtin::LocalIndex), Value::u32(b.kernel.units())),
            Place::PerLane(..) => (builtin(Builtin::SubgroupLane), builtin(Builtin::SubgroupSize)),
        };
        let row = b.binary(Binary::Mul, *index, pitch);
        *index = b.binary(Binary::Add, row, unit);
    }
}
