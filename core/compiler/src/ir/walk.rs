//! Visiting statements and their operands.

use super::{AtomicOp, Expr, Label, MemoryId, Note, Stmt, SubgroupOp, Value};

/// Visits every statement, each before those nested in it.
pub fn walk<'a>(list: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in list {
        visit(stmt);
        stmt.lists().for_each(|list| walk(list, visit));
    }
}

/// Like [`walk`], and may change the statements.
pub fn walk_mut(list: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in list {
        visit(stmt);
        stmt.lists_mut().for_each(|list| walk_mut(list, visit));
    }
}

/// Whether any statement, however deeply nested, passes `test`.
pub fn any(list: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    let within = |stmt: &Stmt| stmt.lists().any(|list| any(list, test));
    list.iter().any(|stmt| test(stmt) || within(stmt))
}

impl Stmt {
    /// The lists nested directly in this statement.
    pub fn lists(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        let lists = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Block(_, body) | Self::Loop { body, .. } | Self::For { body, .. } => {
                [Some(body), None]
            }
            _ => [None, None],
        };
        lists.into_iter().flatten()
    }

    /// Like [`lists`](Self::lists), and may change them.
    pub fn lists_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let lists = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Block(_, body) | Self::Loop { body, .. } | Self::For { body, .. } => {
                [Some(body), None]
            }
            _ => [None, None],
        };
        lists.into_iter().flatten()
    }

    /// What a break names to leave this statement.
    pub fn label(&self) -> Option<Label> {
        match *self {
            Self::Block(label, _) | Self::Loop { label, .. } | Self::For { label, .. } => {
                Some(label)
            }
            _ => None,
        }
    }

    /// The values that this statement reads, leaving out its nested lists.
    pub fn operands(&self) -> Vec<Value> {
        match *self {
            Self::Let(_, expr) => expr.operands(),
            Self::Store(_, index, value) => vec![index, value],
            Self::Set(_, a) | Self::Check(a, _) | Self::If(a, ..) | Self::For { count: a, .. } => {
                vec![a]
            }
            Self::Matrix(ref op) => op.clone().values_mut().map(|value| *value).collect(),
            Self::Print(_, ref words) => words.clone(),
            _ => Vec::new(),
        }
    }

    /// Replaces each of the [`operands`](Self::operands), and the values in a note.
    pub fn map_operands(&mut self, mut f: impl FnMut(Value) -> Value) {
        match self {
            Self::Let(_, expr) => *expr = expr.map(f),
            Self::Store(_, index, value) => (*index, *value) = (f(*index), f(*value)),
            Self::Set(_, a) | Self::Check(a, _) | Self::If(a, ..) | Self::For { count: a, .. } => {
                *a = f(*a);
            }
            Self::Matrix(op) => op.values_mut().for_each(|value| *value = f(*value)),
            Self::Print(_, words) => words.iter_mut().for_each(|word| *word = f(*word)),
            Self::Note(note) => match &mut **note {
                Note::Bound(it) => (it.index, it.len) = (f(it.index), f(it.len)),
                Note::Result(value) => *value = f(*value),
                Note::Line(_) | Note::Lengths(..) => {}
            },
            _ => {}
        }
    }

    /// Every memory that this statement uses, those of a matrix operation included.
    pub fn memories(&self) -> Vec<MemoryId> {
        match self {
            Self::Matrix(op) => op.operands.iter().map(|it| it.memory).chain([op.sums]).collect(),
            _ => self.memory().into_iter().collect(),
        }
    }

    /// The memory of which this statement reads or writes one scalar.
    pub fn memory(&self) -> Option<MemoryId> {
        match *self {
            Self::Let(_, Expr::Load(id, _) | Expr::GroupLoad(id, _) | Expr::Atomic(_, id, ..))
            | Self::Store(id, ..) => Some(id),
            _ => None,
        }
    }
}

impl Expr {
    /// The same expression with each operand replaced.
    pub fn map(self, mut f: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Unary(op, a) => Self::Unary(op, f(a)),
            Self::Binary(op, a, b) => Self::Binary(op, f(a), f(b)),
            Self::MulAdd(a, b, c) => Self::MulAdd(f(a), f(b), f(c)),
            Self::Select(test, a, b) => Self::Select(f(test), f(a), f(b)),
            Self::Cast(a) => Self::Cast(f(a)),
            Self::Bitcast(a) => Self::Bitcast(f(a)),
            Self::Load(memory, index) => Self::Load(memory, f(index)),
            Self::Atomic(AtomicOp::CompareExchange(old), memory, index, a) => {
                Self::Atomic(AtomicOp::CompareExchange(f(old)), memory, f(index), f(a))
            }
            Self::Atomic(op, memory, index, a) => Self::Atomic(op, memory, f(index), f(a)),
            Self::Subgroup(SubgroupOp::Shuffle(lane), a) => {
                Self::Subgroup(SubgroupOp::Shuffle(f(lane)), f(a))
            }
            Self::Subgroup(op, a) => Self::Subgroup(op, f(a)),
            Self::Builtin(_) | Self::Word(_) | Self::Len(_) => self,
            Self::Get(_) | Self::GroupLoad(..) => self,
        }
    }

    /// The values that it reads.
    pub fn operands(self) -> Vec<Value> {
        let mut operands = Vec::new();
        self.map(|value| {
            operands.push(value);
            value
        });
        operands
    }

    /// Whether the result depends on the operands and the unit alone, so that it can be computed
    /// anywhere, any number of times.
    pub fn is_pure(self) -> bool {
        use Expr::*;
        !matches!(self, Get(_) | Load(..) | GroupLoad(..) | Atomic(..) | Subgroup(..))
    }
}
