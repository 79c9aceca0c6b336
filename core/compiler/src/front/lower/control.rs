//! Branches and loops, and merging the values that their paths give.

use super::node::Node;
use super::sequence::Count;
use super::storage::Storage;
use super::{Lowered, Lowerer, Stop};
use crate::front::items::Origin;
use crate::front::tree::{Expr, Pattern, Target};
use crate::front::types::{Shape, Ty};
use crate::ir::{Binary, Label, Stmt, Type, Unary, Value, Var};

/// The prelude's loops are unrolled if they have a constant count up to this.
const MAX_UNROLLED: i128 = 32;

/// The point where several paths meet, each with a value.
pub struct Merge {
    ty: Ty,
    /// Values numbered below this were defined before the paths parted.
    first_id: u32,
    /// Where each path leaves a value that has no references.
    place: Option<Node>,
    /// References cannot be stored, so each path's value is kept, and `selector` says which holds.
    options: Vec<Node>,
    selector: Option<Var>,
    /// The variables that carry the indices and lengths in `options` out of their paths.
    carried: Vec<(Value, Var)>,
}

/// A block or a loop that a break can leave.
pub struct Exit {
    label: Label,
    merge: Merge,
}

impl Merge {
    fn is_reached(&self) -> bool {
        self.place.is_some() || !self.options.is_empty()
    }
}

impl Lowerer<'_> {
    /// Does `work` in a list of its own. Its result is `None` if control never reaches the end.
    pub(super) fn nested(
        &mut self,
        work: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered<(Vec<Stmt>, Option<Node>)> {
        self.ir.open();
        let result = work(self);
        let list = self.ir.close();
        match result {
            Ok(node) => Ok((list, Some(node))),
            Err(Stop::Left) => Ok((list, None)),
            Err(error) => Err(error),
        }
    }

    fn merge(&self, ty: &Ty) -> Merge {
        let (ty, first_id) = (ty.clone(), self.ir.kernel.next_id);
        Merge {
            ty,
            first_id,
            place: None,
            options: Vec::new(),
            selector: None,
            carried: Vec::new(),
        }
    }

    /// Ends a path with `value`.
    fn arrive(&mut self, merge: &mut Merge, mut value: Node) -> Lowered {
        if !self.refers(&merge.ty)? {
            let place = match merge.place.take() {
                Some(place) => place,
                None => self.allocate(&merge.ty, Storage::Private, "")?,
            };
            return self.store(&merge.ty, merge.place.insert(place), &value);
        }
        if self.program.holds(&merge.ty, &[Shape::Iter])? {
            return self
                .unsupported("a kernel cannot choose between iterators: choose their bounds");
        }
        value.each_value(&mut |value| {
            if matches!(*value, Value::Id(id, _) if id >= merge.first_id) {
                let known = merge.carried.iter().find(|(known, _)| known == value).map(|it| it.1);
                let var = known.unwrap_or_else(|| self.ir.var(value.ty()));
                merge.carried.extend(known.is_none().then_some((*value, var)));
                self.ir.set(var, *value);
            }
        });
        let selector = *merge.selector.get_or_insert_with(|| self.ir.var(Type::U32));
        self.ir.set(selector, Value::u32(merge.options.len() as u32));
        merge.options.push(value);
        Ok(Node::UNIT)
    }

    /// Appends the statement that holds the paths, and gives the value that they merge to.
    fn finish(&mut self, merge: Merge, stmt: Stmt) -> Lowered {
        for var in merge.carried.iter().map(|(_, var)| *var).chain(merge.selector) {
            self.ir.set(var, Value::zero(var.ty));
        }
        self.ir.push(stmt);
        match (merge.place, merge.selector) {
            (Some(place), _) => self.load(&merge.ty, &place.with_cells(|cell| cell.frozen = true)),
            (None, None) => Err(Stop::Left),
            (None, Some(selector)) => {
                let mut options = Node::Parts(merge.options);
                options.each_value(&mut |value| {
                    if let Some((_, var)) = merge.carried.iter().find(|(known, _)| known == value) {
                        *value = self.ir.get(*var);
                    }
                });
                let is_single = matches!(&options, Node::Parts(options) if options.len() == 1);
                let selector = if is_single { Value::u32(0) } else { self.ir.get(selector) };
                self.load(&merge.ty, &options.element(selector))
            }
        }
    }

    /// Runs `side` with `true` if `test` holds, and otherwise with `false`.
    pub(super) fn branch(
        &mut self,
        test: Value,
        ty: &Ty,
        mut side: impl FnMut(&mut Self, bool) -> Lowered,
    ) -> Lowered {
        if let Some(known) = test.as_int() {
            return side(self, known == 1);
        }
        let (mut merge, span) = (self.merge(ty), self.span);
        let mut path = |it: &mut Self, taken| {
            let value = side(it, taken)?;
            it.span = span;
            it.arrive(&mut merge, value)
        };
        let (then, _) = self.nested(|it| path(it, true))?;
        let (otherwise, _) = self.nested(|it| path(it, false))?;
        self.finish(merge, Stmt::If(test, then, otherwise))
    }

    /// Does `work` in a list that a break to `target` leaves.
    fn leavable(
        &mut self,
        target: Target,
        ty: &Ty,
        work: impl FnOnce(&mut Self, Label) -> Lowered,
    ) -> Lowered<(Exit, Vec<Stmt>, Option<Node>)> {
        let (label, merge) = (self.ir.label(), self.merge(ty));
        self.frame.exits.insert(target, Exit { label, merge });
        let (list, value) = self.nested(|it| work(it, label))?;
        Ok((self.frame.exits.remove(&target).expect("it was inserted"), list, value))
    }

    pub(super) fn leave(&mut self, target: Target, value: Node) -> Lowered {
        let Some(mut exit) = self.frame.exits.remove(&target) else {
            return self.mistake("there is no such loop to leave");
        };
        self.arrive(&mut exit.merge, value)?;
        self.ir.push(Stmt::Break(exit.label));
        self.frame.exits.insert(target, exit);
        Err(Stop::Left)
    }

    pub(super) fn labelled(&mut self, target: Target, ty: &Ty, body: &Expr) -> Lowered {
        let (mut exit, list, value) = self.leavable(target, ty, |it, _| it.value(body))?;
        if !exit.merge.is_reached() {
            // With no block around them, its values stay visible and its constants stay constant.
            self.ir.kernel.body.extend(list);
            return value.ok_or(Stop::Left);
        }
        let (list, _) = self.nested(|it| {
            it.ir.kernel.body = list;
            it.arrive(&mut exit.merge, value.ok_or(Stop::Left)?)
        })?;
        self.finish(exit.merge, Stmt::Block(exit.label, list))
    }

    pub(super) fn endless(&mut self, target: Target, ty: &Ty, body: &Expr) -> Lowered {
        let source = self.ir.source.clone();
        let (Exit { label, merge }, body, _) = self.leavable(target, ty, |it, _| it.value(body))?;
        self.ir.source = source;
        self.finish(merge, Stmt::Loop { label, finite: false, body })
    }

    pub(super) fn each(
        &mut self,
        target: Target,
        pattern: &Pattern,
        items: &Expr,
        body: &Expr,
    ) -> Lowered {
        let sequence = self.value(items).and_then(|items| self.sequence_of(&items))?;
        let ty = self.ty(items).parts()[0].clone();
        let iteration = |it: &mut Self, index: Value| {
            let item = (sequence.item)(it, index)?;
            it.bind_value(pattern, &ty, item)?;
            it.value(body)
        };
        let unit = Ty::unit();
        match sequence.count {
            Count::Exact(count) => {
                let is_short = |count: &i128| *count <= MAX_UNROLLED;
                if let (Origin::Prelude, Some(count)) =
                    (self.frame.origin, count.as_int().filter(is_short))
                {
                    (0..count as u32)
                        .try_for_each(|nth| iteration(self, Value::u32(nth)).map(drop))?;
                    return Ok(Node::UNIT);
                }
                let index = self.ir.value(Type::U32);
                let (exit, body, _) = self.leavable(target, &unit, |it, _| iteration(it, index))?;
                self.ir.push(Stmt::For { label: exit.label, index, count, body });
            }
            Count::Through { any, last } => {
                let (next, one) = (self.ir.var(last.ty()), Value::int(last.ty(), 1));
                let more = self.ir.var(Type::Bool);
                self.ir.set(next, Value::zero(last.ty()));
                self.ir.set(more, any);
                let (exit, body, _) = self.leavable(target, &unit, |it, label| {
                    let (goes_on, index) = (it.ir.get(more), it.ir.get(next));
                    let stops = it.ir.unary(Unary::Not, goes_on);
                    it.ir.push(Stmt::If(stops, vec![Stmt::Break(label)], Vec::new()));
                    let before_last = it.ir.binary(Binary::Lt, index, last);
                    let after = it.ir.binary(Binary::Add, index, one);
                    it.ir.set(more, before_last);
                    it.ir.set(next, after);
                    iteration(it, index)
                })?;
                self.ir.push(Stmt::Loop { label: exit.label, finite: true, body });
            }
        }
        Ok(Node::UNIT)
    }
}
