//! Keeps each divergent break inside one region.
//!
//! After its last barrier, a block may be left by some units and not by others. The block is then
//! control flow of the whole group, but the break is not. So the break becomes a flag and a jump to
//! the end of its region, and whatever remains of the block tests the flag.

use crate::ir::{Builder, Kernel, Label, Stmt, Type, Value, Var, has_barrier, walk, walk_mut};
use crate::passes::liveness::{At, Liveness};
use crate::passes::shape::Shapes;
use crate::passes::tidy;
use std::collections::BTreeMap;
use std::slice;

pub fn run(kernel: Kernel) -> Kernel {
    if !has_barrier(&kernel.body) {
        return kernel;
    }
    let shapes = Shapes::across_group(&kernel, &Liveness::of(&kernel.body));
    let b = Builder::new(Kernel { body: Vec::new(), ..kernel.clone() });
    let mut pass = Confine { b, shapes, open: Vec::new(), flags: BTreeMap::new() };
    pass.list(&kernel.body);
    tidy(pass.b.kernel)
}

/// Labels that are broken to, each with whether only some of the group's units may do so.
type Left = BTreeMap<Label, bool>;

struct Confine {
    b: Builder,
    shapes: Shapes,
    /// The labels of the enclosing statements, outermost first. The whole group runs them.
    open: Vec<Label>,
    /// Whether the unit has broken out to each label.
    flags: BTreeMap<Label, Var>,
}

impl Confine {
    /// Appends `list`, and returns the flags that it may have set.
    fn list(&mut self, list: &[Stmt]) -> Left {
        for (at, stmt) in list.iter().enumerate() {
            let whole = slice::from_ref(stmt);
            let (leaves, waits) = (self.leaves(whole), has_barrier(whole));
            if !waits && leaves.values().any(|&partly| partly) {
                return self.tail(Left::new(), &list[at..]);
            } else if waits || !leaves.is_empty() {
                let left = self.compound(stmt);
                if !left.is_empty() {
                    return self.tail(left, &list[at + 1..]);
                }
            } else {
                self.b.push(stmt.clone());
            }
        }
        Left::new()
    }

    /// The open labels that `list` breaks to.
    fn leaves(&self, list: &[Stmt]) -> Left {
        let mut left = Left::new();
        walk(list, &mut |stmt| match *stmt {
            Stmt::Break(label) if self.open.contains(&label) => {
                *left.entry(label).or_default() |= self.shapes.partial.contains(&(stmt as At));
            }
            _ => {}
        });
        left
    }

    fn compound(&mut self, stmt: &Stmt) -> Left {
        let label = stmt.label();
        self.open.extend(label);
        let (mut copy, mut left) = (stmt.clone(), Left::new());
        for (new, old) in copy.lists_mut().zip(stmt.lists()) {
            self.b.open();
            merge(&mut left, self.list(old));
            *new = self.b.close();
        }
        if let Some(label) = label {
            self.open.pop();
            left.remove(&label);
            if let Some(&flag) = self.flags.get(&label) {
                self.b.set(flag, Value::bool(false));
            }
        }
        self.b.push(copy);
        left
    }

    /// Appends statements that hold no barrier, for the units that have set none of `left`.
    fn tail(&mut self, mut left: Left, rest: &[Stmt]) -> Left {
        let end = self.b.label();
        self.b.open();
        for label in left.keys() {
            let gone = self.b.get(self.flags[label]);
            self.b.push(Stmt::If(gone, vec![Stmt::Break(end)], Vec::new()));
        }
        merge(&mut left, self.leaves(rest));
        for &label in left.keys() {
            self.flags.entry(label).or_insert_with(|| self.b.var(Type::Bool));
        }
        let mut rest = rest.to_vec();
        walk_mut(&mut rest, &mut |stmt| match *stmt {
            Stmt::Break(label) if left.contains_key(&label) => {
                let flagged =
                    vec![Stmt::Set(self.flags[&label], Value::bool(true)), Stmt::Break(end)];
                *stmt = Stmt::If(Value::bool(true), flagged, Vec::new());
            }
            _ => {}
        });
        rest.into_iter().for_each(|stmt| self.b.push(stmt));
        let body = self.b.close();
        self.b.push(Stmt::Block(end, body));

        // A break to outside every block that only some units left was taken by the whole group.
        for label in &self.open {
            match left.get(label) {
                Some(true) => break,
                Some(false) => {
                    left.remove(label);
                    let gone = self.b.get(self.flags[label]);
                    self.b.push(Stmt::If(gone, vec![Stmt::Break(*label)], Vec::new()));
                }
                None => {}
            }
        }
        left
    }
}

fn merge(left: &mut Left, more: Left) {
    more.into_iter().for_each(|(label, partly)| *left.entry(label).or_default() |= partly);
}
