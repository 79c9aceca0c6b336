//! Which variables a function names, and which it may change.

use crate::HashSet;
use naga::{Block, Expression, Function, GlobalVariable, Handle, LocalVariable, Module, Statement};
use std::collections::BTreeSet;

/// The blocks that are directly in a statement.
pub fn nested(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => Vec::new(),
    }
}

/// Visits every statement, each before those nested in it.
pub fn walk<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        nested(statement).into_iter().for_each(|block| walk(block, visit));
    }
}

/// The variables that `function` stores to, or lends to another, as the expressions that name them.
fn changed(function: &Function) -> Vec<&Expression> {
    let root = |mut pointer: Handle<Expression>| loop {
        match function.expressions[pointer] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                pointer = base
            }
            ref root => break root,
        }
    };
    let mut found = Vec::new();
    walk(&function.body, &mut |statement| match statement {
        Statement::Store { pointer, .. } => found.push(root(*pointer)),
        Statement::Call { arguments, .. } => found.extend(arguments.iter().copied().map(root)),
        _ => {}
    });
    found
}

/// The local variables that may not keep their first values.
pub fn changed_locals(function: &Function) -> HashSet<Handle<LocalVariable>> {
    let local = |root: &Expression| match *root {
        Expression::LocalVariable(local) => Some(local),
        _ => None,
    };
    changed(function).into_iter().filter_map(local).collect()
}

/// The variables at module scope, as a function and all that it calls use them.
#[derive(Default)]
pub struct Globals {
    pub named: BTreeSet<Handle<GlobalVariable>>,
    /// Those that may not keep their first values, atomics apart.
    pub changed: HashSet<Handle<GlobalVariable>>,
}

impl Globals {
    pub fn of(module: &Module, entry: &Function) -> Self {
        let global = |expression: &Expression| match *expression {
            Expression::GlobalVariable(global) => Some(global),
            _ => None,
        };
        let (mut found, mut seen, mut pending) = (Self::default(), HashSet::default(), vec![entry]);
        while let Some(function) = pending.pop() {
            found.named.extend(function.expressions.iter().filter_map(|(_, it)| global(it)));
            found.changed.extend(changed(function).into_iter().filter_map(global));
            walk(&function.body, &mut |statement| {
                if let Statement::Call { function, .. } = *statement
                    && seen.insert(function)
                {
                    pending.push(&module.functions[function]);
                }
            });
        }
        found
    }
}
