//! Finds the accesses to four neighbouring scalars of a buffer or of group memory that can move as one.

use crate::ir::{Binary, Expr, Kernel, MemoryId, Space, Stmt, Type, Value, walk};
use crate::{HashMap, HashSet};
use std::mem;

/// Four aligned scalars.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Quad {
    /// The number of a buffer. Group memories are numbered on from those.
    array: u32,
    /// A multiple of four.
    base: Value,
    /// How many quads it is past `base`.
    offset: u32,
}

#[derive(Default)]
pub struct Quads {
    /// Each index that is known to be a multiple of four plus a constant.
    sums: HashMap<Value, (Value, u32)>,
    /// The array behind each memory whose accesses may merge.
    candidates: HashMap<MemoryId, u32>,
    /// For each loaded value that shares a quad: the value loaded first, and its own component.
    pub loads: HashMap<Value, (Value, usize)>,
    /// The arrays in which something merges.
    arrays: HashSet<u32>,
}

impl Quads {
    /// Finds them, and moves the stores that merge next to each other. With `halves`, the device
    /// has vectors of `f16`.
    pub fn find(kernel: &mut Kernel, halves: bool) -> Self {
        let mut quads = Self::default();
        for (id, memory) in (0..).map(MemoryId).zip(&kernel.memories) {
            let is_cell = memory.ty.size() == 4 || halves && memory.ty == Type::F16;
            if is_cell
                && !memory.atomic
                && matches!(memory.space, Space::Group(len) if len % 4 == 0)
            {
                quads.candidates.insert(id, kernel.buffers.len() as u32 + id.0);
            }
        }
        for (number, buffer) in (0..).zip(&kernel.buffers) {
            let views = (0..).map(MemoryId).zip(&kernel.memories);
            let views: Vec<_> =
                views.filter(|view| view.1.space == Space::Buffer(number)).collect();
            let all = |size| {
                let fits = views.iter().all(|(_, view)| view.ty.size() == size && !view.atomic);
                fits && buffer.element_size.is_multiple_of(4 * size)
            };
            let has_halves = halves && views.iter().all(|(_, view)| view.ty == Type::F16);
            if all(4) || all(1) || has_halves && all(2) {
                quads.candidates.extend(views.iter().map(|&(id, _)| (id, number)));
            }
        }
        if !quads.candidates.is_empty() {
            walk(&kernel.body, &mut |stmt| quads.note_sum(stmt));
            let mut body = mem::take(&mut kernel.body);
            quads.gather(&mut body);
            quads.drop_partly_stored(kernel, &body);
            quads.merge_loads(kernel, &body);
            kernel.body = body;
        }
        quads
    }

    /// Whether any accesses to the memory's array merge.
    pub fn merges_in(&self, memory: MemoryId) -> bool {
        self.candidates.get(&memory).is_some_and(|array| self.arrays.contains(array))
    }

    /// Whether `list` starts with four stores that fill a quad, in order.
    pub fn starts_with_stores(&self, list: &[Stmt]) -> bool {
        let place = |at: usize| match *list.get(at)? {
            Stmt::Store(memory, index, _) => self.place(memory, index),
            _ => None,
        };
        let Some((quad, _)) = place(0) else { return false };
        self.arrays.contains(&quad.array) && (0..4).all(|at| place(at) == Some((quad, at)))
    }

    fn sum(&self, value: Value) -> Option<(Value, u32)> {
        match value.as_int() {
            Some(constant) => Some((Value::u32(0), constant as u32)),
            None => self.sums.get(&value).copied(),
        }
    }

    fn note_sum(&mut self, stmt: &Stmt) {
        let Stmt::Let(value, Expr::Binary(op, a, b)) = *stmt else { return };
        let swap = a.constant().is_some() && op != Binary::Shl;
        let (a, b) = if swap { (b, a) } else { (a, b) };
        let aligned = |value| self.sum(value).is_some_and(|(_, offset)| offset % 4 == 0);
        let plus = |n: i128| self.sum(a).map(|(base, at)| (base, at.wrapping_add(n as u32)));
        let sum = match (op, b.as_int()) {
            (Binary::Add, Some(n)) => plus(n),
            (Binary::Or, Some(n @ 0..4)) if aligned(a) => plus(n),
            (Binary::Add, None) if aligned(a) && aligned(b) => Some((value, 0)),
            (Binary::Mul, _) if aligned(a) || aligned(b) => Some((value, 0)),
            (Binary::Shl, Some(2..)) => Some((value, 0)),
            _ => None,
        };
        self.sums.extend(sum.map(|sum| (value, sum)));
    }

    /// The quad and the component that an access reaches.
    fn place(&self, memory: MemoryId, index: Value) -> Option<(Quad, usize)> {
        let (array, (base, offset)) = (*self.candidates.get(&memory)?, self.sum(index)?);
        Some((Quad { array, base, offset: offset / 4 }, offset as usize % 4))
    }

    fn gather(&mut self, list: &mut [Stmt]) {
        for at in 0..list.len() {
            self.gather_stores(&mut list[at..]);
        }
        list.iter_mut().flat_map(Stmt::lists_mut).for_each(|list| self.gather(list));
    }

    /// Storing one component of a vector may rewrite the others, which other units may be storing.
    /// So group memory is vectors only if every store fills one.
    fn drop_partly_stored(&mut self, kernel: &Kernel, mut list: &[Stmt]) {
        while let [stmt, rest @ ..] = list {
            if self.starts_with_stores(list) {
                list = &list[4..];
                continue;
            }
            if let Stmt::Store(memory, ..) = *stmt
                && matches!(kernel.memory(memory).space, Space::Group(_))
            {
                self.candidates.remove(&memory);
            }
            stmt.lists().for_each(|list| self.drop_partly_stored(kernel, list));
            list = rest;
        }
    }

    fn merge_loads(&mut self, kernel: &Kernel, list: &[Stmt]) {
        let is_fixed =
            |array: u32| kernel.buffers.get(array as usize).is_some_and(|it| !it.writable);
        let mut loaded = HashMap::<Quad, (Value, usize)>::default();
        for stmt in list {
            match *stmt {
                Stmt::Let(value, Expr::Load(memory, index)) => {
                    let wide = kernel.memory(memory).ty.size() > 1;
                    let Some((quad, component)) = self.place(memory, index).filter(|_| wide) else {
                        continue;
                    };
                    let first = *loaded.entry(quad).or_insert((value, component));
                    if first.0 != value {
                        self.loads.extend([(first.0, first), (value, (first.0, component))]);
                        self.arrays.insert(quad.array);
                    }
                }
                Stmt::Let(..) | Stmt::Set(..) | Stmt::Check(..) => {}
                _ => loaded.retain(|quad, _| is_fixed(quad.array)),
            }
            stmt.lists().for_each(|list| self.merge_loads(kernel, list));
        }
    }

    /// If `list` starts with a store and soon fills its quad, delays the four to the last one.
    fn gather_stores(&mut self, list: &mut [Stmt]) {
        let Stmt::Store(memory, index, _) = list[0] else { return };
        let Some((quad, _)) = self.place(memory, index) else { return };
        let mut stored = [false; 4];
        for at in 0..list.len() {
            let unstored = |memory, index| {
                self.place(memory, index).filter(|&(q, c)| q == quad && !stored[c]).map(|p| p.1)
            };
            match list[at] {
                Stmt::Store(memory, index, _) => match unstored(memory, index) {
                    Some(component) => stored[component] = true,
                    None => return,
                },
                Stmt::Let(_, Expr::Load(memory, index))
                    if self.candidates.get(&memory) == Some(&quad.array)
                        && unstored(memory, index).is_none() =>
                {
                    return;
                }
                Stmt::Let(_, Expr::Atomic(..)) => return,
                Stmt::Let(..) | Stmt::Set(..) => {}
                _ => return,
            }
            if stored == [true; 4] {
                list[..=at].sort_by_key(|stmt| match *stmt {
                    Stmt::Store(memory, index, _) => self.place(memory, index).map(|place| place.1),
                    _ => None,
                });
                self.arrays.insert(quad.array);
                return;
            }
        }
    }
}
