//! From checked functions to the IR. Every call is inlined, and every reference is resolved to the
//! place that it refers to.

mod builtin;
mod control;
pub mod entry;
mod expr;
mod layout;
mod matrix;
mod node;
mod operator;
mod print;
mod sequence;
#[cfg(feature = "wgsl")]
pub mod shader;
mod storage;
#[cfg(test)]
mod tests;

pub use node::Node;

use super::error::{Error, Result};
use super::items::Origin;
use super::members::Instance;
use super::tree::{Body, Expr, Target};
use super::types::Ty;
use super::{Key, Program};
use crate::HashMap;
use crate::ir::{Builder, FaultKind, Kernel, Site, Stmt, Type, Value};
use proc_macro2::Span;
use std::mem;
use std::rc::Rc;

/// The most values that a kernel may define, once every call is inlined.
const MAX_VALUES: u32 = 200_000;
/// The most steps that lowering may take, since a call that defines nothing takes time too.
const MAX_STEPS: u32 = 10_000_000;
/// The deepest that calls may nest.
const MAX_DEPTH: usize = 64;

type Lowered<T = Node> = std::result::Result<T, Stop>;

/// Why an expression gave no value.
pub enum Stop {
    /// Control has gone elsewhere.
    Left,
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub struct Lowerer<'a> {
    program: &'a mut Program,
    ir: Builder,
    frame: Frame,
    /// The user's tokens that are being lowered. In the prelude, they are the call that led there.
    span: Span,
    /// The functions being inlined, outermost first.
    calls: Vec<Key>,
    /// The constants that have been brought into this kernel.
    constants: HashMap<Key, Node>,
    /// The group memory that the group operations share, for each type.
    exchanges: HashMap<Type, Node>,
    /// Whether this is a constant, which may recurse since all its arguments are known.
    is_constant: bool,
    steps: u32,
}

/// The state of one inlined call.
struct Frame {
    origin: Origin,
    locals: Vec<(String, Node)>,
    exits: HashMap<Target, control::Exit>,
}

impl Frame {
    fn new(origin: Origin, locals: &[String]) -> Self {
        let locals = locals.iter().map(|name| (name.clone(), Node::UNIT)).collect();
        Self { origin, locals, exits: HashMap::default() }
    }
}

/// The outcome of lowering a whole kernel or constant, which may well never return.
fn settle(result: Lowered) -> Result<Node> {
    match result {
        Ok(node) => Ok(node),
        Err(Stop::Left) => Ok(Node::UNIT),
        Err(Stop::Error(error)) => Err(error),
    }
}

impl<'a> Lowerer<'a> {
    fn new(program: &'a mut Program, kernel: Kernel, span: Span) -> Self {
        Self {
            program,
            ir: Builder::new(kernel),
            frame: Frame::new(Origin::User(0), &[]),
            span,
            calls: Vec::new(),
            constants: HashMap::default(),
            exchanges: HashMap::default(),
            is_constant: false,
            steps: 0,
        }
    }

    /// The IR that computes a constant, and the values in it that are the result.
    pub(super) fn constant(program: &'a mut Program, body: &Body) -> Result<(Kernel, Node)> {
        let mut it = Self::new(program, Kernel::default(), body.value.span);
        (it.is_constant, it.frame) = (true, Frame::new(Origin::User(0), &body.locals));
        let ty = it.ty(&body.value);
        let value = settle(it.value(&body.value).and_then(|value| it.unpack(&ty, &value)))?;
        Ok((it.ir.kernel, value))
    }

    fn ty(&self, expr: &Expr) -> Ty {
        self.program.infer.concrete(&expr.ty)
    }

    /// Notes that `expr` is what errors and faults are about from now on.
    fn at(&mut self, expr: &Expr) {
        if let Origin::User(_) = self.frame.origin {
            self.span = expr.span;
            if !self.is_constant {
                self.ir.at(expr.span);
            }
        }
    }

    fn unsupported<T>(&self, message: impl Into<String>) -> Lowered<T> {
        Err(Error::Unsupported(self.span, message.into()).into())
    }

    fn mistake<T>(&self, message: impl Into<String>) -> Lowered<T> {
        Err(Error::Mistake(self.span, message.into()).into())
    }

    /// Counts a step against the limits on a kernel's size.
    fn spend(&mut self) -> Lowered<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS || (self.ir.kernel.next_id > MAX_VALUES && !self.is_constant) {
            return self.unsupported(format!(
                "with every call inlined, the kernel has over {MAX_VALUES} operations: \
                 make repeated calls from a loop, or split the kernel"
            ));
        }
        Ok(())
    }

    /// Faults unless `ok`.
    fn check(&mut self, ok: Value, kind: FaultKind, subject: &str) {
        if ok != Value::bool(true) {
            let (file, line) = (self.span.file(), self.span.start().line as u32);
            let site = self.ir.site(Site { kind, file, line, subject: subject.into() });
            self.ir.push(Stmt::Check(ok, site));
        }
    }

    /// Inlines a call. `types` are those of `args`.
    fn call(&mut self, instance: &Instance, types: &[Ty], args: &[Node]) -> Lowered {
        let (key, span) = (self.program.key(instance, types), self.span);
        if self.calls.len() == MAX_DEPTH || (self.calls.contains(&key) && !self.is_constant) {
            return self.unsupported(format!(
                "a kernel has no stack, so calls cannot recurse, or nest over {MAX_DEPTH} deep: \
                 write a loop"
            ));
        }
        let origin = self.program.scopes[instance.function.scope].origin;
        let is_users = matches!(origin, Origin::User(_));
        let body: Rc<Body> =
            self.program.body(instance, types).map_err(|error| match is_users {
                true => error,
                false => error.at(span),
            })?;
        let caller = mem::replace(&mut self.frame, Frame::new(origin, &body.locals));
        let source = self.ir.enter(!is_users);
        self.calls.push(key);
        let mut params = body.params.iter().zip(types).zip(args);
        let bound = params.try_for_each(|((pattern, ty), arg)| {
            self.bind_value(pattern, ty, arg.clone()).map(drop)
        });
        let result = bound.and_then(|()| self.value(&body.value));
        self.calls.pop();
        (self.frame, self.span) = (caller, span);
        self.ir.leave(source, || result.as_ref().map_or(Vec::new(), Node::values));
        result
    }
}
