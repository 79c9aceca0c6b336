//! Fuses a multiplication into the additions and subtractions that are its only uses.

use crate::ir::{Binary, Builder, Expr, Kernel, Stmt, Unary, Value, walk};
use crate::passes::tidy;
use crate::{HashMap, HashSet};
use std::mem;

pub fn run(kernel: &mut Kernel) {
    if kernel.strict {
        return;
    }
    let body = mem::take(&mut kernel.body);
    let mut needed = HashSet::default();
    walk(&body, &mut |stmt| {
        if !matches!(stmt, Stmt::Let(_, Expr::Binary(Binary::Add | Binary::Sub, ..))) {
            needed.extend(stmt.operands());
        }
    });
    let mut b = Builder::new(mem::take(kernel));
    b.kernel.body = list(&mut b, &needed, body);
    *kernel = tidy(b.kernel);
}

/// `needed` holds the values that something other than a sum or a difference uses.
fn list(b: &mut Builder, needed: &HashSet<Value>, stmts: Vec<Stmt>) -> Vec<Stmt> {
    b.open();
    let mut products = HashMap::default();
    for mut stmt in stmts {
        if let Stmt::Let(value, expr) = &mut stmt
            && let Expr::Binary(op, left, right) = *expr
            && value.ty().is_float()
        {
            let mut neg = |a: Value| b.unary(Unary::Neg, a);
            match (op, products.get(&left), products.get(&right)) {
                // Fusing one side would leave its rounding error where Rust gives zero.
                (Binary::Sub, ..) if left == right => {}
                (Binary::Mul, ..) if !needed.contains(value) => {
                    products.insert(*value, (left, right));
                }
                (Binary::Add, Some(&(x, y)), _) => *expr = Expr::MulAdd(x, y, right),
                (Binary::Sub, Some(&(x, y)), _) => *expr = Expr::MulAdd(x, y, neg(right)),
                (Binary::Add, _, Some(&(x, y))) => *expr = Expr::MulAdd(x, y, left),
                (Binary::Sub, _, Some(&(x, y))) => *expr = Expr::MulAdd(neg(x), y, left),
                _ => {}
            }
        }
        stmt.lists_mut().for_each(|nested| *nested = list(b, needed, mem::take(nested)));
        b.push(stmt);
    }
    b.close()
}
