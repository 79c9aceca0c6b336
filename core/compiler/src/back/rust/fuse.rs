//! Fuses a multiplication into the addition or subtraction that is its only use.

use crate::ir::{Binary, Builder, Expr, Kernel, Stmt, Unary, Value, walk};
use crate::passes::tidy;
use std::collections::HashMap;
use std::mem;

pub fn run(kernel: &mut Kernel) {
    if kernel.strict {
        return;
    }
    let body = mem::take(&mut kernel.body);
    let mut uses = HashMap::<Value, u32>::new();
    walk(&body, &mut |stmt| {
        stmt.operands().into_iter().for_each(|value| *uses.entry(value).or_default() += 1);
    });
    let mut b = Builder::new(mem::take(kernel));
    b.kernel.body = list(&mut b, &uses, body);
    *kernel = tidy(b.kernel);
}

fn list(b: &mut Builder, uses: &HashMap<Value, u32>, stmts: Vec<Stmt>) -> Vec<Stmt> {
    b.open();
    let mut products = HashMap::new();
    for mut stmt in stmts {
        if let Stmt::Let(value, expr) = &mut stmt
            && let Expr::Binary(op, left, right) = *expr
            && value.ty().is_float()
        {
            let mut neg = |a: Value| b.unary(Unary::Neg, a);
            match (op, products.get(&left), products.get(&right)) {
                (Binary::Mul, ..) if uses.get(value) == Some(&1) => {
                    products.insert(*value, (left, right));
                }
                (Binary::Add, _, Some(&(x, y))) => *expr = Expr::MulAdd(x, y, left),
                (Binary::Add, Some(&(x, y)), _) => *expr = Expr::MulAdd(x, y, right),
                (Binary::Sub, _, Some(&(x, y))) => *expr = Expr::MulAdd(neg(x), y, left),
                (Binary::Sub, Some(&(x, y)), _) => *expr = Expr::MulAdd(x, y, neg(right)),
                _ => {}
            }
        }
        stmt.lists_mut().for_each(|nested| *nested = list(b, uses, mem::take(nested)));
        b.push(stmt);
    }
    b.close()
}
