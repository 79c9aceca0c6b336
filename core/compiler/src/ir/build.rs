//! Appending statements to a kernel, with constants folded on the way.

use super::note::Source;
use super::{
    Binary, Expr, Kernel, Label, Line, Memory, MemoryId, Site, SiteId, Stmt, Type, Unary, Value,
    Var, ends_in_break, fold,
};
use std::mem;

/// Builds the body of a kernel.
#[derive(Debug)]
pub struct Builder {
    /// The kernel. Its `body` is the list that statements are going to now.
    pub kernel: Kernel,
    outer: Vec<Vec<Stmt>>,
    pub(crate) source: Source,
    /// The last line that the current list is known to name.
    pub(super) noted: Option<Line>,
}

impl Builder {
    /// Appends to `kernel`.
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, outer: Vec::new(), source: Source::default(), noted: None }
    }

    fn id(&mut self) -> u32 {
        self.kernel.next_id += 1;
        self.kernel.next_id - 1
    }

    /// A value that no statement defines yet.
    pub fn value(&mut self, ty: Type) -> Value {
        Value::Id(self.id(), ty)
    }

    /// A new variable.
    pub fn var(&mut self, ty: Type) -> Var {
        Var { id: self.id(), ty }
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        Label(self.id())
    }

    /// Adds a memory.
    pub fn memory(&mut self, memory: Memory) -> MemoryId {
        self.kernel.memories.push(memory);
        MemoryId(self.kernel.memories.len() as u32 - 1)
    }

    /// Adds a view of a buffer or a table, or finds its twin.
    pub(crate) fn view(&mut self, memory: Memory) -> MemoryId {
        let Memory { ty, ref space, atomic, .. } = memory;
        let is_twin = |it: &Memory| (it.ty, it.atomic, &it.space) == (ty, atomic, space);
        match self.kernel.memories.iter().position(is_twin) {
            Some(twin) => MemoryId(twin as u32),
            None => self.memory(memory),
        }
    }

    /// Adds a fault site, or finds its twin.
    pub fn site(&mut self, site: Site) -> SiteId {
        let sites = &mut self.kernel.sites;
        let index = sites.iter().position(|known| *known == site);
        SiteId(index.unwrap_or_else(|| {
            sites.push(site);
            sites.len() - 1
        }) as u32)
    }

    /// Whether the current list has ended in a break.
    pub fn has_left(&self) -> bool {
        ends_in_break(&self.kernel.body)
    }

    /// Appends a statement, unless it follows a break or is a check that cannot fail.
    pub fn push(&mut self, stmt: Stmt) {
        let idle = matches!(stmt, Stmt::Check(ok, _) if ok == Value::bool(true));
        if !idle && !self.has_left() {
            self.locate(&stmt);
            self.kernel.body.push(stmt);
        }
    }

    /// Starts a nested list.
    pub fn open(&mut self) {
        self.noted = None;
        self.outer.push(mem::take(&mut self.kernel.body));
    }

    /// Ends the list that the last [`open`](Self::open) started, and returns it.
    pub fn close(&mut self) -> Vec<Stmt> {
        self.noted = None;
        let outer = self.outer.pop().expect("a list is open");
        mem::replace(&mut self.kernel.body, outer)
    }

    /// Computes `expr`, whose result has type `ty`.
    pub fn emit(&mut self, ty: Type, expr: Expr) -> Value {
        fold(ty, expr).unwrap_or_else(|| {
            let value = self.value(ty);
            self.push(Stmt::Let(value, expr));
            value
        })
    }

    /// Computes an operation on one value.
    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        let ty = match op {
            Unary::CountOnes | Unary::LeadingZeros | Unary::ToHalf => Type::U32,
            Unary::FromHalf => Type::F32,
            _ => a.ty(),
        };
        self.emit(ty, Expr::Unary(op, a))
    }

    /// Computes an operation on two values.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let shift = matches!(op, Binary::Shl | Binary::Shr);
        assert_eq!(b.ty(), if shift { Type::U32 } else { a.ty() }, "{op:?}");
        let ty = if op.compares() { Type::Bool } else { a.ty() };
        self.emit(ty, Expr::Binary(op, a, b))
    }

    /// Computes `if test { a } else { b }`.
    pub fn select(&mut self, test: Value, a: Value, b: Value) -> Value {
        assert_eq!((test.ty(), a.ty()), (Type::Bool, b.ty()));
        self.emit(a.ty(), Expr::Select(test, a, b))
    }

    /// Computes `a as ty`.
    pub fn cast(&mut self, a: Value, ty: Type) -> Value {
        self.emit(ty, Expr::Cast(a))
    }

    /// Reads the bits of `a` as a `ty`.
    pub fn bitcast(&mut self, a: Value, ty: Type) -> Value {
        assert_eq!(a.ty().size(), ty.size());
        self.emit(ty, Expr::Bitcast(a))
    }

    /// Reads a variable.
    pub fn get(&mut self, var: Var) -> Value {
        self.emit(var.ty, Expr::Get(var))
    }

    /// Assigns a variable.
    pub fn set(&mut self, var: Var, value: Value) {
        assert_eq!(var.ty, value.ty());
        self.push(Stmt::Set(var, value));
    }
}

impl Kernel {
    /// Lets `change` alter each statement, after those nested in it. What it appends to the builder
    /// goes ahead of that statement.
    pub(crate) fn rewrite(mut self, mut change: impl FnMut(&mut Builder, &mut Stmt)) -> Self {
        fn visit(
            b: &mut Builder,
            list: &mut Vec<Stmt>,
            change: &mut impl FnMut(&mut Builder, &mut Stmt),
        ) {
            b.open();
            for mut stmt in mem::take(list) {
                stmt.lists_mut().for_each(|nested| visit(b, nested, change));
                change(b, &mut stmt);
                b.push(stmt);
            }
            *list = b.close();
        }
        let mut body = mem::take(&mut self.body);
        let mut b = Builder::new(self);
        visit(&mut b, &mut body, &mut change);
        Self { body, ..b.kernel }
    }
}
