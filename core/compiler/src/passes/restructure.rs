//! Makes control flow plainer: early exits become `if` and `else`, and small branches become
//! selects.

use crate::HashMap;
use crate::ir::{
    Binary, Builder, Expr, Kernel, Label, Stmt, Unary, Value, Var, breaks_to, ends_in_break,
};
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

/// How many exits from one block may become nested branches.
const MOST_EXITS: usize = 6;
/// How much work is worth doing on both sides to save a branch.
const SELECT_BUDGET: u32 = 14;

pub fn run(mut kernel: Kernel) -> Kernel {
    let body = mem::take(&mut kernel.body);
    let mut b = Builder::new(kernel);
    b.kernel.body = list(&mut b, body);
    b.kernel
}

fn list(b: &mut Builder, stmts: Vec<Stmt>) -> Vec<Stmt> {
    b.open();
    for stmt in stmts {
        statement(b, stmt);
    }
    b.close()
}

fn statement(b: &mut Builder, mut stmt: Stmt) {
    if let Stmt::Block(label, body) = &mut stmt
        && tail_exits(body, *label).is_some_and(|exits| exits <= MOST_EXITS)
    {
        drop_exits(body, *label);
        return mem::take(body).into_iter().for_each(|stmt| statement(b, stmt));
    }
    stmt.lists_mut().for_each(|nested| *nested = list(b, mem::take(nested)));
    match stmt {
        Stmt::If(test, then, otherwise)
            if then.iter().chain(&otherwise).map(cost).sum::<u32>() <= SELECT_BUDGET =>
        {
            select(b, test, then, otherwise);
        }
        _ => b.push(stmt),
    }
}

fn exits(stmt: &Stmt, label: Label) -> bool {
    breaks_to(std::slice::from_ref(stmt), label)
}

/// How many breaks to `label` there are, if moving code into branches can make each of them the
/// last thing that the block does.
fn tail_exits(list: &[Stmt], label: Label) -> Option<usize> {
    let mut count = 0;
    for (at, stmt) in list.iter().enumerate().filter(|(_, stmt)| exits(stmt, label)) {
        let last = at + 1 == list.len();
        count += match stmt {
            Stmt::Break(_) => 1,
            Stmt::If(_, a, b) if last => tail_exits(a, label)? + tail_exits(b, label)?,
            Stmt::If(_, side, other) | Stmt::If(_, other, side)
                if other.is_empty() && ends_in_break(side) =>
            {
                tail_exits(side, label)?
            }
            _ => return None,
        };
    }
    Some(count)
}

/// Removes the breaks that [`tail_exits`] counted.
fn drop_exits(list: &mut Vec<Stmt>, label: Label) {
    let Some(first) = list.iter().position(|stmt| exits(stmt, label)) else { return };
    let rest = list.split_off(first + 1);
    if let Stmt::If(_, then, otherwise) = &mut list[first] {
        if then.is_empty() { &mut *then } else { &mut *otherwise }.extend(rest);
        drop_exits(then, label);
        drop_exits(otherwise, label);
    } else {
        list.pop();
    }
}

/// What it costs to run a statement that might not be needed.
fn cost(stmt: &Stmt) -> u32 {
    match stmt {
        Stmt::Let(_, Expr::Get(_) | Expr::Builtin(_) | Expr::Word(_) | Expr::Len(_)) => 0,
        Stmt::Let(_, Expr::Bitcast(_)) | Stmt::Set(..) => 0,
        Stmt::Let(_, Expr::Binary(Binary::Div | Binary::Rem, ..) | Expr::Unary(Unary::Sqrt, _)) => {
            8
        }
        // The math functions rely on this to keep their rare cases behind a branch.
        Stmt::Let(_, Expr::Unary(Unary::Fence, _)) => SELECT_BUDGET + 1,
        Stmt::Let(_, expr) if expr.is_pure() => 1,
        _ => SELECT_BUDGET + 1,
    }
}

/// Runs both sides, and then gives each variable the value from the right one.
fn select(b: &mut Builder, test: Value, then: Vec<Stmt>, otherwise: Vec<Stmt>) {
    let (then, otherwise) = (run_aside(b, then), run_aside(b, otherwise));
    let vars: BTreeSet<Var> = then.keys().chain(otherwise.keys()).copied().collect();
    for var in vars {
        let mut side =
            |set: &BTreeMap<Var, Value>| set.get(&var).copied().unwrap_or_else(|| b.get(var));
        let (yes, no) = (side(&then), side(&otherwise));
        let chosen = b.select(test, yes, no);
        b.set(var, chosen);
    }
}

/// Computes the values of `list`, and returns its assignments instead of making them.
fn run_aside(b: &mut Builder, list: Vec<Stmt>) -> BTreeMap<Var, Value> {
    let (mut set, mut read) = (BTreeMap::new(), HashMap::default());
    for mut stmt in list {
        stmt.map_operands(|value| read.get(&value).copied().unwrap_or(value));
        match stmt {
            Stmt::Set(var, value) => drop(set.insert(var, value)),
            Stmt::Let(value, Expr::Get(var)) if set.contains_key(&var) => {
                read.insert(value, set[&var]);
            }
            _ => b.push(stmt),
        }
    }
    set
}
