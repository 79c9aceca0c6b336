//! Finds the loops that count, and makes each a [`Stmt::For`].
//!
//! A shader's `for` is a loop with a test and a step. Once its count is known beforehand, it can be
//! unrolled, its index has a range, and the bounds checks that the test implies go away.

use crate::HashMap;
use crate::ir::{Binary, Builder, Expr, Kernel, Label, Stmt, Type, Value, Var, definitions, walk};
use crate::passes::taint::Tainted;
use std::mem;

/// Expects a simplified kernel, and leaves one that needs simplifying.
pub fn run(kernel: Kernel) -> Kernel {
    kernel.rewrite(|b, stmt| {
        if let Stmt::Loop { label, body, .. } = stmt
            && let Some(counter) = Counter::of(&b.kernel, *label, body)
        {
            *stmt = counter.rewrite(b, *label, mem::take(body));
        }
    })
}

/// A variable that a loop moves by a constant step, until it reaches or passes `end`.
struct Counter {
    var: Var,
    step: i128,
    end: Value,
    /// Where the test that leaves the loop is. Only values come before it.
    test: usize,
    /// The values that may differ from one iteration to the next.
    changing: Tainted,
}

impl Counter {
    fn of(kernel: &Kernel, label: Label, body: &[Stmt]) -> Option<Self> {
        let test = body.iter().position(|stmt| !matches!(stmt, Stmt::Let(..)))?;
        // What is ahead of the test runs once more than the rest, and in a `For` it would not.
        let is_felt = |it: &Stmt| matches!(it, Stmt::Let(_, Expr::Atomic(..) | Expr::Subgroup(..)));
        if body[..test].iter().any(is_felt) {
            return None;
        }
        let Stmt::If(condition, then, otherwise) = &body[test] else { return None };
        let goes_on_if = match (&then[..], &otherwise[..]) {
            ([], [Stmt::Break(to)]) if *to == label => true,
            ([Stmt::Break(to)], []) if *to == label => false,
            _ => return None,
        };
        let defined = definitions(body);
        let &Expr::Binary(Binary::Lt, left, right) = defined.get(condition)? else { return None };
        let mut writes = HashMap::<Var, u32>::default();
        walk(body, &mut |stmt| {
            if let Stmt::Set(var, _) = *stmt {
                *writes.entry(var).or_default() += 1;
            }
        });
        let changing = Tainted::from(&body[..test], [], |expr| match expr {
            Expr::Get(var) => writes.contains_key(&var),
            Expr::Load(memory, _) => !kernel.is_read_only(memory),
            _ => !expr.is_pure(),
        });
        let is_left = changing.has(left);
        let (current, bound) = if is_left { (left, right) } else { (right, left) };
        let &Expr::Get(var) = defined.get(&current)? else { return None };
        if changing.has(bound) || writes.get(&var) != Some(&1) {
            return None;
        }
        let step = step(var, body, &defined)?;
        let end = end(bound, step, goes_on_if).filter(|_| (step > 0) == (is_left == goes_on_if))?;
        Some(Self { var, step, end, test, changing })
    }

    fn rewrite(self, b: &mut Builder, label: Label, mut body: Vec<Stmt>) -> Stmt {
        let Self { var, step, end, .. } = self;
        let rest = body.split_off(self.test + 1);
        body.pop();
        let changes = |stmt: &Stmt| matches!(stmt, Stmt::Let(it, _) if self.changing.has(*it));
        let (header, invariant): (Vec<_>, Vec<_>) = body.into_iter().partition(changes);
        invariant.into_iter().for_each(|stmt| b.push(stmt));

        let start = b.get(var);
        let (high, low) = match step > 0 {
            true => (b.binary(Binary::Max, end, start), start),
            false => (start, b.binary(Binary::Min, end, start)),
        };
        let distance = b.binary(Binary::Sub, high, low);
        let (distance, size) = (b.cast(distance, Type::U32), step.unsigned_abs() as u32);
        let rounded = b.binary(Binary::Add, distance, Value::u32(size - 1));
        let count = b.binary(Binary::Div, rounded, Value::u32(size));

        let index = b.value(Type::U32);
        b.open();
        let steps = b.cast(index, var.ty);
        let moved = b.binary(Binary::Mul, steps, Value::int(var.ty, size.into()));
        let current = b.binary(if step > 0 { Binary::Add } else { Binary::Sub }, start, moved);
        b.set(var, current);
        header.into_iter().chain(rest).for_each(|stmt| b.push(stmt));
        Stmt::For { label, index, count, body: b.close() }
    }
}

/// What every iteration adds to `var`, which `body` assigns once.
fn step(var: Var, body: &[Stmt], defined: &HashMap<Value, Expr>) -> Option<i128> {
    let next = body.iter().find_map(|stmt| match *stmt {
        Stmt::Set(it, next) if it == var && matches!(var.ty, Type::U32 | Type::I32) => Some(next),
        _ => None,
    })?;
    let &Expr::Binary(Binary::Add, old, step) = defined.get(&next)? else { return None };
    (*defined.get(&old)? == Expr::Get(var)).then_some((step.as_int()? as i32).into())
}

/// The first value that the counter does not take, unless it might wrap on its way past that.
fn end(bound: Value, step: i128, is_excluded: bool) -> Option<Value> {
    if is_excluded && step.abs() == 1 {
        return Some(bound);
    }
    let last = bound.as_int()? - if is_excluded { step.signum() } else { 0 };
    let (least, greatest) = bound.ty().range();
    let fits = |value: i128| (least..=greatest).contains(&value);
    (step != 0 && fits(last + step)).then(|| Value::int(bound.ty(), last + step.signum()))
}
