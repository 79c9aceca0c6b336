//! Keeps a counter scalar inside a loop that units leave at different times.
//!
//! In `while n < limit && near(x) { n += 1 }`, every unit that is still in the loop has the same
//! `n`, and only the `n` that each leaves with differs. So the loop gets a variable of its own,
//! which is copied out where units leave.

use crate::ir::{
    Binary, Builder, Expr, Kernel, Label, Stmt, Value, Var, variables, walk, walk_mut,
};
use crate::passes::liveness::Liveness;
use crate::passes::shape::{Shape, Shapes};
use crate::passes::tidy;
use crate::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::mem;

pub fn run(kernel: Kernel) -> Kernel {
    let live = Liveness::of(&kernel.body);
    let shapes = Shapes::across_batch(&kernel, &live, &|_, _, _| None);
    let (mut candidates, mut both) = (HashSet::default(), HashMap::default());
    walk(&kernel.body, &mut |stmt| match *stmt {
        Stmt::Loop { label, ref body, .. } if shapes.divergent.contains(&label) => {
            let set = variables(body).into_iter().filter(|&(_, set)| set);
            let counters =
                set.filter(|&(var, _)| var.ty.is_int() && live.around(stmt).after.has(var));
            candidates.extend(counters.map(|(var, _)| (label, var)));
        }
        Stmt::Let(value, Expr::Binary(Binary::And, a, b)) => drop(both.insert(value, [a, b])),
        _ => {}
    });
    if candidates.is_empty() {
        return kernel;
    }

    // Try them all, and keep those that did stay scalar.
    let (trial, inner) = rewrite(kernel.clone(), &candidates, &both);
    let shapes = Shapes::across_batch(&trial, &Liveness::of(&trial.body), &|_, _, _| None);
    candidates.retain(|key| shapes.of_id(inner[key].id) != Shape::Varying);
    if candidates.is_empty() { kernel } else { tidy(rewrite(kernel, &candidates, &both).0) }
}

/// Gives each `chosen` counter of a loop a variable of its own, and says which.
fn rewrite(
    kernel: Kernel,
    chosen: &HashSet<(Label, Var)>,
    both: &HashMap<Value, [Value; 2]>,
) -> (Kernel, HashMap<(Label, Var), Var>) {
    let mut inner = HashMap::default();
    let kernel = kernel.rewrite(|b, stmt| {
        if let Stmt::Loop { label, body, .. } = stmt {
            Exits { b, chosen, both, inner: &mut inner }.separate(*label, body);
        }
    });
    (kernel, inner)
}

struct Exits<'a> {
    b: &'a mut Builder,
    chosen: &'a HashSet<(Label, Var)>,
    /// The operands of each `and`.
    both: &'a HashMap<Value, [Value; 2]>,
    inner: &'a mut HashMap<(Label, Var), Var>,
}

impl Exits<'_> {
    fn separate(&mut self, label: Label, body: &mut Vec<Stmt>) {
        let mut copies = BTreeMap::new();
        for var in variables(body).into_keys() {
            if self.chosen.contains(&(label, var)) {
                let (copy, start) = (self.b.var(var.ty), self.value_of(var));
                self.b.set(copy, start);
                copies.insert(var, copy);
                self.inner.insert((label, var), copy);
            }
        }
        if copies.is_empty() {
            return;
        }
        let mut within = HashSet::default();
        walk_mut(body, &mut |stmt| match stmt {
            Stmt::Set(var, _) | Stmt::Let(_, Expr::Get(var)) => {
                *var = *copies.get(var).unwrap_or(var)
            }
            _ => within.extend(stmt.label()),
        });
        *body = self.copy_out(mem::take(body), &copies, &within);
    }

    /// What `var` holds here. Reading it would give it the shape that it has after the loop.
    fn value_of(&mut self, var: Var) -> Value {
        let assigns = |stmt: &&Stmt| variables(std::slice::from_ref(stmt)).get(&var) == Some(&true);
        match self.b.kernel.body.iter().rfind(assigns) {
            Some(&Stmt::Set(_, value)) => value,
            _ => self.b.get(var),
        }
    }

    fn copy_out(
        &mut self,
        list: Vec<Stmt>,
        copies: &BTreeMap<Var, Var>,
        within: &HashSet<Label>,
    ) -> Vec<Stmt> {
        let leaves = |side: &[Stmt]| matches!(side, [Stmt::Break(to)] if !within.contains(to));
        self.b.open();
        for mut stmt in list {
            // A bare exit stays bare, so that it needs no branch. Copying early does no harm.
            let bare = match &stmt {
                Stmt::If(_, a, b) => leaves(a) && b.is_empty() || a.is_empty() && leaves(b),
                _ => false,
            };
            if bare || leaves(std::slice::from_ref(&stmt)) {
                for (&var, &copy) in copies {
                    let value = self.b.get(copy);
                    self.b.set(var, value);
                }
            } else {
                stmt.lists_mut()
                    .for_each(|nested| *nested = self.copy_out(mem::take(nested), copies, within));
            }
            match stmt {
                // The half of the test that is now scalar should not be made a vector again.
                Stmt::If(test, ref then, ref exit) if bare && then.is_empty() => {
                    for test in self.both.get(&test).map_or(vec![test], |both| both.to_vec()) {
                        self.b.push(Stmt::If(test, Vec::new(), exit.clone()));
                    }
                }
                _ => self.b.push(stmt),
            }
        }
        self.b.close()
    }
}
