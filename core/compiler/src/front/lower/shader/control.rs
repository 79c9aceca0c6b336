//! Statements, and the functions that they make up.

use super::{Frame, Importer, Term};
use crate::front::lower::Lowered;
use crate::front::lower::storage::Storage;
use crate::front::wgsl::usage;
use crate::ir::{Binary, Label, Stmt, Value};
use naga::{Block, Expression, Function, Handle, Span, Statement, SwitchCase, SwitchValue};
use std::mem;

impl<'a> Importer<'a> {
    /// Inlines a call, and gives its result.
    pub(super) fn inline(
        &mut self,
        function: &'a Function,
        arguments: Vec<Term>,
    ) -> Lowered<Option<Term>> {
        for (parameter, argument) in function.arguments.iter().zip(&arguments) {
            let expected = self.ty(parameter.ty)?;
            self.require_same(&expected, &argument.ty)?;
        }
        let changed_locals = usage::changed_locals(function);
        let callee = Frame {
            function: Some(function),
            arguments,
            changed_locals,
            ..Frame::new(&function.expressions)
        };
        let (caller, span) = (mem::replace(&mut self.frame, callee), self.span);
        self.rust.ir.open();
        let result = self.outermost(&function.body)?;
        let body = self.rust.ir.close();
        let callee = mem::replace(&mut self.frame, caller);
        self.at(span);
        let Some((label, place)) = callee.exit else {
            self.rust.ir.kernel.body.extend(body);
            return Ok(result);
        };
        self.rust.ir.push(Stmt::Block(label, body));
        let read = |place: Term| {
            let frozen = place.node.with_cells(|cell| cell.frozen = true);
            Ok(Term { node: self.rust.load(&place.ty, &frozen)?, ..place })
        };
        place.map(read).transpose()
    }

    /// The statements of a function that are in no branch or loop. Each is preceded by the first
    /// values of the variables that it is the first to name. A `return` here needs no block around
    /// the function if it is the only one, and then this gives its value.
    fn outermost(&mut self, block: &'a Block) -> Lowered<Option<Term>> {
        for (statement, &span) in block.span_iter() {
            let mut result = None;
            let list = self.nested(|it| match *statement {
                Statement::Return { value } if it.frame.exit.is_none() => {
                    result = Some(value.map(|value| it.term(value)).transpose()?);
                    Ok(())
                }
                _ => it.statement(statement, span),
            })?;
            self.rust.ir.kernel.body.append(&mut self.frame.preamble);
            self.rust.ir.kernel.body.extend(list);
            if result.is_some() || self.rust.ir.has_left() {
                return Ok(result.flatten());
            }
        }
        Ok(None)
    }

    fn nested(&mut self, build: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Vec<Stmt>> {
        self.rust.ir.open();
        build(self)?;
        Ok(self.rust.ir.close())
    }

    fn block(&mut self, block: &'a Block) -> Lowered<()> {
        self.statements(block.span_iter())
    }

    fn statements(
        &mut self,
        statements: impl Iterator<Item = (&'a Statement, &'a Span)>,
    ) -> Lowered<()> {
        for (statement, &span) in statements {
            if self.rust.ir.has_left() {
                break;
            }
            self.statement(statement, span)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement, span: Span) -> Lowered<()> {
        self.at(span);
        self.rust.spend()?;
        let (result, term) = match *statement {
            Statement::Call { function, ref arguments, result } => {
                let arguments =
                    arguments.iter().map(|&it| self.term(it)).collect::<Lowered<_>>()?;
                (result, self.inline(&self.shader.module.functions[function], arguments)?)
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let (place, operand) = (self.term(pointer)?, self.scalar(value)?);
                (result, Some(self.atomic(&place, fun, operand)?))
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let place = self.term(pointer)?;
                (Some(result), Some(self.uniform_load(&place)?))
            }
            Statement::SubgroupBallot { result, predicate } => {
                (Some(result), Some(self.ballot(predicate)?))
            }
            Statement::SubgroupGather { mode, argument, result } => {
                (Some(result), Some(self.gather(mode, argument)?))
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                (Some(result), Some(self.collective(collective_op, op, argument)?))
            }
            _ => return self.step(statement),
        };
        if let Some(result) = result {
            // A function that never returns gives nothing, and what follows is never run.
            let term = term.map_or_else(|| self.unreached(result), Ok)?;
            self.remember(result, term);
        }
        Ok(())
    }

    fn unreached(&mut self, call: Handle<Expression>) -> Lowered<Term> {
        let Expression::CallResult(function) = self.frame.expressions[call] else {
            unreachable!("only a call can give nothing");
        };
        match &self.shader.module.functions[function].result {
            Some(result) => self.compute(&Expression::ZeroValue(result.ty)),
            None => self.refuse("this function gives no value"),
        }
    }

    /// A statement that gives no value.
    fn step(&mut self, statement: &'a Statement) -> Lowered<()> {
        match *statement {
            Statement::Emit(ref range) => range.clone().try_for_each(|it| self.term(it).map(drop)),
            Statement::Block(ref block) => self.block(block),
            Statement::Store { pointer, value } => {
                let (place, value) = (self.term(pointer)?, self.term(value)?);
                self.store(&place, &value)
            }
            Statement::If { condition, ref accept, ref reject } => {
                let test = self.scalar(condition)?;
                let (then, otherwise) = match test.as_int() {
                    Some(truth) => return self.block(if truth == 1 { accept } else { reject }),
                    None => {
                        (self.nested(|it| it.block(accept))?, self.nested(|it| it.block(reject))?)
                    }
                };
                self.rust.ir.push(Stmt::If(test, then, otherwise));
                Ok(())
            }
            Statement::Switch { selector, ref cases } => self.switch(selector, cases),
            Statement::Loop { ref body, ref continuing, break_if } => {
                let (label, span) = (self.rust.ir.label(), self.span);
                self.frame.breaks.push(label);
                let body = self.nested(|it| it.iteration(label, body, continuing, break_if))?;
                self.frame.breaks.pop();
                self.at(span);
                self.rust.ir.push(Stmt::Loop { label, finite: false, body });
                Ok(())
            }
            Statement::Break => self.jump(self.frame.breaks.last().copied()),
            Statement::Continue => self.jump(self.frame.continues.last().copied()),
            Statement::Return { value } => self.give_back(value),
            // The IR has one barrier. It is the strongest, and `converge` allows it anywhere.
            Statement::ControlBarrier(_) | Statement::MemoryBarrier(_) => {
                self.barrier();
                Ok(())
            }
            Statement::ImageStore { .. } | Statement::ImageAtomic { .. } => self.lacks("textures"),
            Statement::CooperativeStore { .. } => self.lacks("cooperative matrices of WGSL's"),
            Statement::RayQuery { .. } => self.lacks("ray queries"),
            _ => self.lacks("such statement"),
        }
    }

    fn jump(&mut self, label: Option<Label>) -> Lowered<()> {
        let Some(label) = label else { return self.refuse("this is in no loop") };
        self.rust.ir.push(Stmt::Break(label));
        Ok(())
    }

    fn give_back(&mut self, value: Option<Handle<Expression>>) -> Lowered<()> {
        let value = value.map(|value| self.term(value)).transpose()?;
        let (label, place) = match self.frame.exit.take() {
            Some(known) => known,
            None => {
                let allocate = |Term { ty, .. }: &Term| {
                    Ok(Term::value(ty.clone(), self.rust.allocate(ty, Storage::Private, "")?))
                };
                let place: Lowered<_> = value.as_ref().map(allocate).transpose();
                (self.rust.ir.label(), place?)
            }
        };
        if let (Some(place), Some(value)) = (&place, &value) {
            self.require_same(&place.ty, &value.ty)?;
            self.rust.store(&place.ty, &place.node, &value.node)?;
        }
        self.frame.exit = Some((label, place));
        self.jump(Some(label))
    }

    /// `continuing` sees what the body declares before its first `continue`, so only the rest goes
    /// in the block that `continue` leaves.
    fn iteration(
        &mut self,
        label: Label,
        body: &'a Block,
        continuing: &'a Block,
        break_if: Option<Handle<Expression>>,
    ) -> Lowered<()> {
        let first = body.iter().position(continues).unwrap_or(body.len());
        self.statements(body.span_iter().take(first))?;
        if first < body.len() && !self.rust.ir.has_left() {
            let (again, before) = (self.rust.ir.label(), self.frame.computed.len());
            self.frame.continues.push(again);
            let rest = self.nested(|it| it.statements(body.span_iter().skip(first)))?;
            self.frame.continues.pop();
            self.rust.ir.push(Stmt::Block(again, rest));
            for skipped in self.frame.computed.split_off(before) {
                self.frame.terms.insert(skipped, None);
            }
        }
        self.block(continuing)?;
        if let Some(test) = break_if.filter(|_| !self.rust.ir.has_left()) {
            let test = self.scalar(test)?;
            self.rust.ir.push(Stmt::If(test, vec![Stmt::Break(label)], Vec::new()));
        }
        Ok(())
    }

    /// One test after another, each of which leaves. Only a case with no body falls through.
    fn switch(&mut self, selector: Handle<Expression>, cases: &'a [SwitchCase]) -> Lowered<()> {
        let (selector, label) = (self.scalar(selector)?, self.rust.ir.label());
        let is_default = |case: &SwitchCase| case.value == SwitchValue::Default;
        let mut clauses: Vec<_> = cases.split_inclusive(|case| !case.fall_through).collect();
        clauses.sort_by_key(|clause| clause.iter().any(is_default));
        self.frame.breaks.push(label);
        let body = self.nested(|it| {
            for clause in clauses {
                let test = it.matches(selector, clause);
                if test == Value::bool(false) {
                    continue;
                }
                let then = it.nested(|it| {
                    clause.iter().try_for_each(|case| it.block(&case.body))?;
                    it.jump(Some(label))
                })?;
                it.rust.ir.push(Stmt::If(test, then, Vec::new()));
            }
            Ok(())
        })?;
        self.frame.breaks.pop();
        self.rust.ir.push(Stmt::Block(label, body));
        Ok(())
    }

    fn matches(&mut self, selector: Value, clause: &[SwitchCase]) -> Value {
        let ir = &mut self.rust.ir;
        clause.iter().fold(Value::bool(false), |any, case| {
            let value = match case.value {
                SwitchValue::I32(value) => value.into(),
                SwitchValue::U32(value) => value.into(),
                SwitchValue::Default => return Value::bool(true),
            };
            let is_equal = ir.binary(Binary::Eq, selector, Value::int(selector.ty(), value));
            ir.binary(Binary::Or, any, is_equal)
        })
    }
}

/// Whether a statement holds a `continue` for the loop that it is in.
fn continues(statement: &Statement) -> bool {
    let within = |block: &Block| block.iter().any(continues);
    match statement {
        Statement::Continue => true,
        Statement::Block(block) => within(block),
        Statement::If { accept, reject, .. } => within(accept) || within(reject),
        Statement::Switch { cases, .. } => cases.iter().any(|case| within(&case.body)),
        _ => false,
    }
}
