//! A checked function: names are resolved, sugar is gone, and every expression has a type.

use super::members::Instance;
use super::types::Ty;
use crate::ir::Binary;
use proc_macro2::{Span, TokenStream};

pub struct Body {
    pub params: Vec<Pattern>,
    /// The name of each [`Local`].
    pub locals: Vec<String>,
    pub value: Expr,
}

/// The number of a variable in its function.
pub type Local = usize;

/// The number of a loop or block in its function.
pub type Target = usize;

pub struct Expr {
    pub kind: Kind,
    pub ty: Ty,
    pub span: Span,
}

pub enum Kind {
    /// An integer or a `bool`.
    Integer(i128),
    /// The digits of a float, which are rounded once its type is known.
    Float(String),
    Local(Local),
    Call(Instance, Vec<Expr>),
    /// A struct, tuple, array or range, with its fields in the order of evaluation, and where the
    /// rest come from.
    Build(Vec<(usize, Expr)>, Option<Box<Expr>>),
    Repeat(Box<Expr>),
    Field(Box<Expr>, usize),
    /// An element, or with a range, a slice.
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
        checked: bool,
    },
    Deref(Box<Expr>),
    Borrow {
        place: Box<Expr>,
        mutable: bool,
    },
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>),
    Assign {
        place: Box<Expr>,
        operator: Option<Operator>,
        value: Box<Expr>,
    },
    /// Binds a pattern's names, and is true if it matches.
    Let(Pattern, Box<Expr>),
    /// Any value of its type: what a variable holds before it is assigned.
    Unset,
    /// Statements, and then a value. With no value, it is `()` or it has panicked.
    Block(Vec<Expr>, Option<Box<Expr>>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// What a break can leave.
    Labelled(Target, Box<Expr>),
    Loop(Target, Box<Expr>),
    For {
        target: Target,
        pattern: Pattern,
        items: Box<Expr>,
        body: Box<Expr>,
    },
    Break(Target, Box<Expr>),
    Assert(Box<Expr>, String),
    Print(Print),
}

/// A call of `println!` or its like.
pub struct Print {
    pub path: TokenStream,
    /// For each argument, the tokens that stay as they are, and then any value of the kernel's.
    pub arguments: Vec<(TokenStream, Option<Expr>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Plain(Binary),
    /// `>` and `>=`.
    Swapped(Binary),
    NotEqual,
    /// `*` of a matrix and a matrix or a vector, either way round.
    Product,
}

pub enum Pattern {
    Any,
    /// A variable that holds a copy.
    Bind {
        local: Local,
        mutable: bool,
    },
    /// A variable that refers to the place.
    Borrow(Local),
    /// Another name for the place itself.
    Alias(Local),
    Deref(Box<Pattern>),
    /// Some of the fields or elements.
    Parts(Vec<(usize, Pattern)>),
    /// Matches if the place, on the left, compares so with a constant.
    Compare(Operator, Box<Expr>),
    All(Vec<Pattern>),
    Either(Vec<Pattern>),
}

impl Expr {
    pub fn new(kind: Kind, ty: Ty, span: Span) -> Self {
        Self { kind, ty, span }
    }

    pub fn unit(span: Span) -> Self {
        Self::new(Kind::Block(Vec::new(), None), Ty::unit(), span)
    }

    pub fn bool(value: bool, span: Span) -> Self {
        Self::new(Kind::Integer(value.into()), Ty::BOOL, span)
    }

    pub fn choose(test: Self, then: Self, otherwise: Self) -> Self {
        let (ty, span) = (then.ty.clone(), test.span);
        Self::new(Kind::If(test.into(), then.into(), otherwise.into()), ty, span)
    }

    pub fn matches(self, pattern: Pattern) -> Self {
        let span = self.span;
        Self::new(Kind::Let(pattern, self.into()), Ty::BOOL, span)
    }

    pub fn after(self, statements: Vec<Self>) -> Self {
        let (ty, span) = (self.ty.clone(), self.span);
        Self::new(Kind::Block(statements, Some(self.into())), ty, span)
    }

    pub fn borrow(self, mutable: bool) -> Self {
        let (ty, span) = (self.ty.clone().reference(), self.span);
        Self::new(Kind::Borrow { place: self.into(), mutable }, ty, span)
    }

    /// Whether it is a call of `shared`.
    pub fn is_shared(&self) -> bool {
        matches!(&self.kind, Kind::Call(it, _) if it.function.builtin.as_deref() == Some("shared"))
    }

    pub fn is_place(&self) -> bool {
        matches!(self.kind, Kind::Local(_) | Kind::Field(..) | Kind::Index { .. } | Kind::Deref(_))
    }
}
