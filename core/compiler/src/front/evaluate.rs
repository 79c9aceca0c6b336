//! Computing constants at build time, by lowering them and running the IR.

use super::annotation::Env;
use super::error::{Result, mistake, unsupported};
use super::lower::{Lowerer, Node};
use super::members::Instance;
use super::tree::Body;
use super::types::Ty;
use super::{Program, check};
use crate::ir::{Expr, Kernel, Label, Space, Stmt, Type, Unary, Value, fold};
use proc_macro2::Span;

/// The most statements that one constant may run.
const MAX_STEPS: u32 = 20_000_000;

impl Program {
    /// The value of a `const` or `static`, as constants with no memory behind them.
    pub(super) fn constant(&mut self, instance: &Instance, span: Span) -> Result<Node> {
        let key = self.key(instance, &[]);
        if !self.constants.contains_key(&key) {
            let value = self.nested(span, |it| {
                let body = it.body(instance, &[])?;
                it.evaluate(&body, span)
            })?;
            self.constants.insert(key.clone(), value);
        }
        Ok(self.constants[&key].clone())
    }

    /// The integers in a constant expression of type `ty`.
    pub(super) fn integers(&mut self, expr: &syn::Expr, ty: &Ty, env: &Env) -> Result<Vec<i128>> {
        let span = check::span_of(expr);
        let mut value = self.nested(span, |it| {
            let body = check::function(it, env.clone(), &[], expr, ty, false)?;
            it.evaluate(&body, span)
        })?;
        let mut integers = Vec::new();
        value.each_value(&mut |value| integers.extend(value.as_int()));
        Ok(integers)
    }

    fn evaluate(&mut self, body: &Body, span: Span) -> Result<Node> {
        let (kernel, mut result) = Lowerer::constant(self, body)?;
        let memories = kernel.memories.iter().map(|memory| match &memory.space {
            Space::Table(bits) => bits.clone(),
            Space::Private(len) | Space::Group(len) => vec![0; *len as usize],
            Space::Buffer(_) => Vec::new(),
        });
        let mut machine = Machine {
            kernel: &kernel,
            registers: vec![0; kernel.next_id as usize],
            memories: memories.collect(),
            steps: 0,
            span,
        };
        machine.run(&kernel.body)?;
        result.each_value(&mut |value| *value = machine.read(*value));
        Ok(result)
    }
}

struct Machine<'a> {
    kernel: &'a Kernel,
    /// The bits of each value and variable.
    registers: Vec<u64>,
    memories: Vec<Vec<u64>>,
    steps: u32,
    span: Span,
}

fn constant(ty: Type, bits: u64) -> Value {
    Value::Const(crate::ir::Const { ty, bits })
}

impl Machine<'_> {
    fn bits(&self, value: Value) -> u64 {
        match value {
            Value::Id(id, _) => self.registers[id as usize],
            Value::Const(known) => known.bits,
        }
    }

    fn read(&self, value: Value) -> Value {
        constant(value.ty(), self.bits(value))
    }

    fn write(&mut self, value: Value, bits: u64) {
        if let Value::Id(id, _) = value {
            self.registers[id as usize] = bits;
        }
    }

    /// Runs a list, and gives the label that a break out of it names.
    fn run(&mut self, list: &[Stmt]) -> Result<Option<Label>> {
        self.steps += 1 + list.len() as u32;
        if self.steps > MAX_STEPS {
            let message = "this constant takes too long to compute: pass it in as a slice argument";
            return unsupported(self.span, message);
        }
        for stmt in list {
            if let Some(label) = self.step(stmt)? {
                return Ok(Some(label));
            }
        }
        Ok(None)
    }

    fn step(&mut self, stmt: &Stmt) -> Result<Option<Label>> {
        let beyond = |left: Option<Label>, label: &Label| Ok(left.filter(|left| left != label));
        match stmt {
            Stmt::Let(value, expr) => self.write(*value, self.compute(value.ty(), *expr)?),
            Stmt::Set(var, value) => self.registers[var.id as usize] = self.bits(*value),
            Stmt::Store(memory, index, value) => {
                let (index, bits) = (self.bits(*index), self.bits(*value));
                if let Some(cell) = self.memories[memory.0 as usize].get_mut(index as usize) {
                    *cell = bits;
                }
            }
            Stmt::Check(ok, _) if self.bits(*ok) == 1 => {}
            Stmt::Check(_, site) => {
                let site = &self.kernel.sites[site.0 as usize];
                let (line, subject) = (site.line, &site.subject);
                return mistake(
                    self.span,
                    format!("this constant panics at line {line}: {subject}"),
                );
            }
            Stmt::If(test, then, otherwise) => {
                return self.run(if self.bits(*test) == 1 { then } else { otherwise });
            }
            Stmt::Block(label, body) => return beyond(self.run(body)?, label),
            Stmt::Loop { label, body, .. } => loop {
                if let left @ Some(_) = self.run(body)? {
                    return beyond(left, label);
                }
            },
            Stmt::For { label, index, count, body } => {
                for nth in 0..self.bits(*count) {
                    self.write(*index, nth);
                    if let left @ Some(_) = self.run(body)? {
                        return beyond(left, label);
                    }
                }
            }
            Stmt::Break(label) => return Ok(Some(*label)),
            Stmt::Barrier(span) => return mistake(*span, "a constant cannot wait at a barrier"),
            Stmt::Note(_) | Stmt::Print(..) => {}
            Stmt::Matrix(op) => return mistake(op.span, "a constant cannot use a `GroupMatrix`"),
        }
        Ok(None)
    }

    fn compute(&self, ty: Type, expr: Expr) -> Result<u64> {
        match expr.map(|operand| self.read(operand)) {
            Expr::Get(var) => Ok(self.registers[var.id as usize]),
            Expr::Load(memory, index) => {
                let cell = self.memories[memory.0 as usize].get(self.bits(index) as usize);
                Ok(cell.copied().unwrap_or(0))
            }
            Expr::Unary(Unary::Fence, value) => Ok(self.bits(value)),
            Expr::MulAdd(Value::Const(a), Value::Const(b), Value::Const(c)) => {
                let [a, b, c] = [a, b, c].map(|it| it.as_float());
                let single = (a as f32).mul_add(b as f32, c as f32).into();
                Ok(self
                    .bits(Value::float(ty, if ty == Type::F64 { a.mul_add(b, c) } else { single })))
            }
            expr => match fold(ty, expr) {
                Some(value) => Ok(self.bits(value)),
                None => mistake(self.span, "this is not a constant"),
            },
        }
    }
}
