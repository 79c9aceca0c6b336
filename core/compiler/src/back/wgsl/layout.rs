//! Gives each memory that the kernel uses a WGSL array.

use super::quads::Quads;
use super::text::identifier;
use super::{matrices, widen};
use crate::ir::{Const, Kernel, Memory, MemoryId, Space, Stmt, Type, walk};
use std::collections::{BTreeMap, BTreeSet};

/// `Shader::TABLES`.
const TABLES_BINDING: u32 = 2;
/// `Shader::FIRST_BUFFER`.
const FIRST_BUFFER_BINDING: u32 = 3;

/// How a memory's scalars lie in its array. A 64-bit scalar in 32-bit cells takes two.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A narrow scalar has a cell to itself. The first scalar is in the cell with this index.
    Spread(u32),
    /// As in host memory: narrow scalars share a cell.
    Packed,
    /// In `vec4`s of cells.
    Vectors,
    /// Each unit works on a private copy of its own element: see [`widen`].
    Owned,
}

/// Where a memory is. The memories of one buffer share an array, and so do all tables.
#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub cell: Type,
    pub atomic: bool,
    pub form: Form,
}

impl Array {
    pub fn element(&self) -> String {
        match self.cell.name() {
            cell if self.atomic => format!("atomic<{cell}>"),
            cell if self.form == Form::Vectors => format!("vec4<{cell}>"),
            cell => cell.into(),
        }
    }
}

#[derive(Default)]
pub struct Layout {
    pub arrays: BTreeMap<MemoryId, Array>,
    /// The declarations at module scope.
    pub globals: Vec<String>,
    /// The declarations in the unit's function.
    pub locals: Vec<String>,
    /// Which buffers are declared, a bit for each.
    pub buffers: u32,
    pub tables: Vec<u8>,
    pub group_bytes: u64,
}

impl Layout {
    /// With `float_atomics`, a buffer of atomic floats is declared as one.
    pub fn new(kernel: &Kernel, owned: &[MemoryId], quads: &Quads, float_atomics: bool) -> Self {
        let (mut used, mut stored) = (BTreeSet::new(), BTreeSet::new());
        walk(&kernel.body, &mut |stmt| {
            used.extend(stmt.memories());
            stored.extend(stmt.memory().filter(|_| matches!(stmt, Stmt::Store(..))));
        });
        // A device that has cooperative matrices has `f16` too, and needs their factors in it.
        let operations = matrices::operations(kernel);
        let is_cell = |ty: Type| ty.size() >= 4 || ty == Type::F16 && !operations.is_empty();
        let mut layout = Self::default();
        for (number, buffer) in (0..).zip(&kernel.buffers) {
            let views = used.iter().map(|&id| (id, kernel.memory(id)));
            let views: Vec<_> =
                views.filter(|view| view.1.space == Space::Buffer(number)).collect();
            let Some(&(first, &Memory { ty, .. })) = views.first() else { continue };
            let typed = views.iter().all(|view| view.1.ty == ty) && is_cell(ty);
            let form = if owned.contains(&first) {
                Form::Owned
            } else if is_cell(ty) && quads.merges_in(first) {
                Form::Vectors
            } else {
                Form::Packed
            };
            // A plain store of part of a word would undo its neighbours' stores.
            let is_part = |id, ty: Type| !typed && ty.size() < 4 && stored.contains(id);
            let atomic =
                form == Form::Packed && views.iter().any(|(id, m)| m.atomic || is_part(id, m.ty));
            let as_bits = !typed || atomic && ty.is_float() && !float_atomics;
            let cell = if as_bits { Type::U32 } else { ty };
            let name = identifier(&buffer.name, number as usize);
            let array = Array { name, cell, atomic, form };
            layout.declare_buffer(&array, number, ty, buffer.writable);
            layout.arrays.extend(views.iter().map(|view| (view.0, array.clone())));
        }
        for id in used {
            let memory = kernel.memory(id);
            let name = identifier(&memory.name, kernel.buffers.len() + id.0 as usize);
            let array = match memory.space {
                Space::Buffer(_) => continue,
                Space::Table(ref entries) => layout.add_table(memory.ty, entries),
                Space::Group(len) | Space::Private(len) => {
                    let form = if quads.merges_in(id) { Form::Vectors } else { Form::Spread(0) };
                    let cell = match memory.ty {
                        ty if ty == Type::Bool || memory.atomic && ty.is_float() => Type::U32,
                        ty if is_cell(ty) => ty,
                        ty => ty.loaded(),
                    };
                    let array = Array { name, cell, atomic: memory.atomic, form };
                    match operations.iter().find(|op| op.sums == id) {
                        Some(op) => layout.declare_sums(&array.name, op.size),
                        None => layout.declare_array(&array, memory, len.max(1)),
                    }
                    array
                }
            };
            layout.arrays.insert(id, array);
        }
        if !layout.tables.is_empty() {
            layout.bind(TABLES_BINDING, false, "tables", "u32");
        }
        layout
    }

    pub fn array(&self, id: MemoryId) -> &Array {
        &self.arrays[&id]
    }

    fn bind(&mut self, binding: u32, writable: bool, name: &str, element: &str) {
        let access = if writable { "read_write" } else { "read" };
        let variable = format!("var<storage, {access}> {name}: array<{element}>");
        self.globals.push(format!("@group(0) @binding({binding}) {variable};"));
    }

    fn declare_buffer(&mut self, array: &Array, number: u32, ty: Type, writable: bool) {
        let (name, owned) = (&array.name, array.form == Form::Owned);
        let element = if owned { widen::quad_type(ty) } else { array.element() };
        self.buffers |= 1 << number;
        self.bind(FIRST_BUFFER_BINDING + number, writable, name, &element);
        if owned {
            self.globals.push(format!("var<private> {name}_own: {};", ty.loaded().name()));
            self.globals.extend(writable.then(|| format!("var<private> {name}_set: bool;")));
        }
    }

    fn add_table(&mut self, ty: Type, entries: &[u64]) -> Array {
        let form = Form::Spread(self.tables.len() as u32 / 4);
        for &bits in if entries.is_empty() { &[0] } else { entries } {
            let extended = (Const { ty, bits }.as_int() as u64).to_le_bytes();
            self.tables.extend(&extended[..ty.size().max(4) as usize]);
        }
        Array { name: "tables".into(), cell: Type::U32, atomic: false, form }
    }

    fn declare_sums(&mut self, name: &str, size: [u32; 2]) {
        self.globals.extend(matrices::constants(name, size));
        self.locals.push(format!("var {name}: array<Sums, {name}_high * {name}_wide>;"));
    }

    fn declare_array(&mut self, array: &Array, memory: &Memory, len: u32) {
        let (cell, count) = (array.cell, if array.form == Form::Vectors { len / 4 } else { len });
        let declaration = format!("{}: array<{}, {count}>;", array.name, array.element());
        if matches!(memory.space, Space::Group(_)) {
            self.group_bytes += (u64::from(len) * u64::from(cell.size())).next_multiple_of(16);
            self.globals.push(format!("var<workgroup> {declaration}"));
        } else {
            self.locals.push(format!("var {declaration}"));
        }
    }
}
