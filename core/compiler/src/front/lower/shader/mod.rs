//! From naga's form of a shader to the IR. Every call is inlined.
//!
//! Values, variables and memory are those of a Rust kernel: a struct is a tuple, and a matrix is a
//! vector of columns. The meaning is WGSL's, so nothing faults. Each access has a test of its own
//! around it, and the passes remove those that cannot fail.

mod arithmetic;
mod builtin;
mod control;
mod entry;
mod expr;
mod pointer;
mod variables;

pub use entry::{constant, kernel};

use super::node::Node;
use super::{Lowered, Lowerer, Stop};
use crate::front::error::Error;
use crate::front::types::{Shape, Ty};
use crate::front::wgsl::{Refusal, Shader};
use crate::ir::{Label, Value};
use crate::{HashMap, HashSet};
use naga::{Arena, Expression, Function, GlobalVariable, Handle, LocalVariable, Span};
use pointer::Pointer;
use std::rc::Rc;

/// What an expression gives.
#[derive(Clone)]
struct Term {
    /// The type of the value, or of what the pointer points to.
    ty: Ty,
    node: Node,
    pointer: Option<Pointer>,
    /// The pointer that the value was read through, if nothing can change what is there. An array
    /// in the value is indexed there, and needs no copy.
    origin: Option<Rc<Term>>,
}

impl Term {
    fn value(ty: Ty, node: Node) -> Self {
        Self { ty, node, pointer: None, origin: None }
    }

    /// A scalar, a vector or a matrix.
    fn numeric(node: Node) -> Self {
        let Node::Parts(parts) = &node else {
            let ty = node.values().first().map_or_else(Ty::unit, |value| Ty::Scalar(value.ty()));
            return Self::value(ty, node);
        };
        let part = parts.first().map_or_else(Ty::unit, |first| Self::numeric(first.clone()).ty);
        Self::value(vector(part, parts.len() as u32), node)
    }

    fn scalar(value: Value) -> Self {
        Self::numeric(Node::Value(value))
    }

    /// A texture, a sampler or the like. Only using it is an error.
    fn opaque() -> Self {
        Self::value(Ty::unit(), Node::UNIT)
    }

    fn is_opaque(&self) -> bool {
        self.ty == Ty::unit()
    }
}

fn vector(element: Ty, len: u32) -> Ty {
    Ty::new(Shape::Vector, [element, Ty::Const(len.into())])
}

struct Importer<'a> {
    rust: Lowerer<'a>,
    shader: &'a Shader,
    globals: HashMap<Handle<GlobalVariable>, Term>,
    frame: Frame<'a>,
    /// The text that is being lowered.
    span: Span,
}

/// The state of one inlined call, or of an expression that is in no function.
struct Frame<'a> {
    expressions: &'a Arena<Expression>,
    function: Option<&'a Function>,
    /// The expressions that have been computed, in order. `None` marks one that is out of reach.
    terms: HashMap<Handle<Expression>, Option<Term>>,
    computed: Vec<Handle<Expression>>,
    arguments: Vec<Term>,
    locals: HashMap<Handle<LocalVariable>, Term>,
    changed_locals: HashSet<Handle<LocalVariable>>,
    /// What gives their first values to the variables that have just been met.
    preamble: Vec<crate::ir::Stmt>,
    /// Where `break` and `continue` go, innermost last.
    breaks: Vec<Label>,
    continues: Vec<Label>,
    /// Where `return` goes, and where it leaves its value, once there has been one.
    exit: Option<(Label, Option<Term>)>,
}

impl<'a> Frame<'a> {
    fn new(expressions: &'a Arena<Expression>) -> Self {
        Self {
            expressions,
            function: None,
            terms: HashMap::default(),
            computed: Vec::new(),
            arguments: Vec::new(),
            locals: HashMap::default(),
            changed_locals: HashSet::default(),
            preamble: Vec::new(),
            breaks: Vec::new(),
            continues: Vec::new(),
            exit: None,
        }
    }
}

impl Importer<'_> {
    /// Notes that `span` is what errors and reports are about from now on.
    fn at(&mut self, span: Span) {
        if let Some(line) = self.shader.source.line(span) {
            self.span = span;
            self.rust.ir.at_line(&self.shader.source.path, line);
        }
    }

    fn refuse<T>(&self, message: impl Into<String>) -> Lowered<T> {
        self.rust.unsupported(message)
    }

    /// Refuses the call that is being lowered, which needs something that kernels lack.
    fn lacks<T>(&self, what: &str) -> Lowered<T> {
        let name = self.shader.source.word(self.span);
        self.refuse(format!("`{name}` cannot be imported: kernels have no {what}"))
    }

    fn require_same(&self, expected: &Ty, found: &Ty) -> Lowered<()> {
        match expected == found {
            true => Ok(()),
            false => self.refuse("the types here do not match"),
        }
    }

    fn refusal(&self, stop: Stop) -> Refusal {
        let Stop::Error(Error::Unsupported(_, message) | Error::Mistake(_, message)) = stop else {
            unreachable!("a shader imports nothing, and its builtins all return");
        };
        Refusal::new(self.span, message)
    }
}
