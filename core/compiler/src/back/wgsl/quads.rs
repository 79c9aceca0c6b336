//! Finds the accesses to four neighbouring scalars of a buffer that can move as one.

use crate::ir::{Binary, Expr, Kernel, MemoryId, Space, Stmt, Value, walk};
use std::collections::{HashMap, HashSet};
use std::mem;

/// Four aligned scalars of a buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Quad {
    buffer: u32,
    /// A multiple of four.
    base: Value,
    /// How many quads it is past `base`.
    offset: u32,
}

#[derive(Default)]
pub struct Quads {
    /// Each index that is known to be a multiple of four plus a constant.
    sums: HashMap<Value, (Value, u32)>,
    /// The buffer behind each memory whose accesses may merge.
    candidates: HashMap<MemoryId, u32>,
    /// For each loaded value that shares a quad: the value loaded first, and its own component.
    pub loads: HashMap<Value, (Value, usize)>,
    /// The buffers in which something merges.
    pub buffers: HashSet<u32>,
}

impl Quads {
    /// Finds them, and moves the stores that merge next to each other.
    pub fn find(kernel: &mut Kernel) -> Self {
        let mut quads = Self::default();
        for (number, buffer) in (0..).zip(&kernel.buffers) {
            let views = (0..).map(MemoryId).zip(&kernel.memories);
            let views: Vec<_> =
                views.filter(|view| view.1.space == Space::Buffer(number)).collect();
            let all = |size| {
                let fits = views.iter().all(|(_, view)| view.ty.size() == size && !view.atomic);
                fits && buffer.element_size.is_multiple_of(4 * size)
            };
            if all(4) || all(1) {
                quads.candidates.extend(views.iter().map(|&(id, _)| (id, number)));
            }
        }
        if !quads.candidates.is_empty() {
            walk(&kernel.body, &mut |stmt| quads.note_sum(stmt));
            let mut body = mem::take(&mut kernel.body);
            quads.visit(kernel, &mut body);
            kernel.body = body;
        }
        quads
    }

    /// Whether `list` starts with four stores that fill a quad, in order.
    pub fn starts_with_stores(&self, list: &[Stmt]) -> bool {
        let place = |at: usize| match *list.get(at)? {
            Stmt::Store(memory, index, _) => self.place(memory, index),
            _ => None,
        };
        let Some((quad, _)) = place(0) else { return false };
        self.buffers.contains(&quad.buffer) && (0..4).all(|at| place(at) == Some((quad, at)))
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
        let (buffer, (base, offset)) = (*self.candidates.get(&memory)?, self.sum(index)?);
        Some((Quad { buffer, base, offset: offset / 4 }, offset as usize % 4))
    }

    fn visit(&mut self, kernel: &Kernel, list: &mut [Stmt]) {
        for at in 0..list.len() {
            self.gather_stores(&mut list[at..]);
        }
        let mut loaded = HashMap::<Quad, (Value, usize)>::new();
        for stmt in list {
            match *stmt {
                Stmt::Let(value, Expr::Load(memory, index)) => {
                    let wide = kernel.memory(memory).ty.size() == 4;
                    let Some((quad, component)) = self.place(memory, index).filter(|_| wide) else {
                        continue;
                    };
                    let first = *loaded.entry(quad).or_insert((value, component));
                    if first.0 != value {
                        self.loads.extend([(first.0, first), (value, (first.0, component))]);
                        self.buffers.insert(quad.buffer);
                    }
                }
                Stmt::Let(..) | Stmt::Set(..) | Stmt::Check(..) => {}
                _ => loaded.retain(|quad, _| !kernel.buffers[quad.buffer as usize].writable),
            }
            stmt.lists_mut().for_each(|list| self.visit(kernel, list));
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
                    if self.candidates.get(&memory) == Some(&quad.buffer)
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
                self.buffers.insert(quad.buffer);
                return;
            }
        }
    }
}
