//! Iterators. Each is a count and a way to make the item at an index, so every `for` is counted.

use super::node::Node;
use super::{Lowered, Lowerer};
use crate::front::types::{End, Shape, Ty};
use crate::ir::{Binary, Type, Value};
use std::rc::Rc;

type Item = dyn Fn(&mut Lowerer<'_>, Value) -> Lowered;

#[derive(Clone)]
pub struct Sequence {
    pub count: Count,
    /// Makes the item at a `U32` or `U64` index.
    pub item: Rc<Item>,
}

#[derive(Clone, Copy)]
pub enum Count {
    /// A `U32`.
    Exact(Value),
    /// Where that could overflow: whether there are any items, and if so the index of the last.
    Through { any: Value, last: Value },
}

fn sequence(count: Count, item: impl Fn(&mut Lowerer<'_>, Value) -> Lowered + 'static) -> Lowered {
    Ok(Node::Iter(Sequence { count, item: Rc::new(item) }))
}

impl Lowerer<'_> {
    pub(super) fn sequence_of(&self, node: &Node) -> Lowered<Sequence> {
        match node {
            Node::Iter(sequence) => Ok(sequence.clone()),
            _ => self.unsupported("a kernel cannot choose between iterators: choose their bounds"),
        }
    }

    /// `a op b`, with `b` brought to the type of `a`.
    fn mixed(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let b = self.ir.cast(b, a.ty());
        self.ir.binary(op, a, b)
    }

    fn bounds(&mut self, count: Count) -> (Value, Value) {
        match count {
            Count::Through { any, last } => (any, last),
            Count::Exact(count) => (
                self.ir.binary(Binary::Lt, Value::u32(0), count),
                self.ir.binary(Binary::Sub, count, Value::u32(1)),
            ),
        }
    }

    /// The count of `0..=last` if `any`, where that is known to fit in 32 bits.
    fn exact(&mut self, any: Value, last: Value) -> Count {
        let count = self.mixed(Binary::Add, Value::u32(1), last);
        Count::Exact(self.ir.select(any, count, Value::u32(0)))
    }

    fn shorter(&mut self, a: Count, b: Count) -> Count {
        if let (Count::Exact(a), Count::Exact(b)) = (a, b) {
            return Count::Exact(self.ir.binary(Binary::Min, a, b));
        }
        let ((a_any, a_last), (b_any, b_last)) = (self.bounds(a), self.bounds(b));
        let a_last = self.ir.cast(a_last, a_last.ty().max(b_last.ty()));
        let (any, last) =
            (self.ir.binary(Binary::And, a_any, b_any), self.mixed(Binary::Min, a_last, b_last));
        match (a, b) {
            (Count::Through { .. }, Count::Through { .. }) => Count::Through { any, last },
            _ => self.exact(any, last),
        }
    }

    fn range(&mut self, end: End, range: &Node) -> Lowered {
        let (start, stop) = (self.scalar_of(&range.part(0))?, self.scalar_of(&range.part(1))?);
        let ty = start.ty();
        if !ty.is_int() {
            return self.mistake("only a range of integers can be looped over");
        }
        let stop = if end == End::Open { Value::int(ty, ty.range().1) } else { stop };
        let (start, stop) = (self.ir.cast(start, ty.loaded()), self.ir.cast(stop, ty.loaded()));
        let unsigned = ty.loaded().unsigned();
        let count = if end == End::Excluded && ty.size() <= 4 {
            let stop = if start == Value::u32(0) {
                stop
            } else {
                self.ir.binary(Binary::Max, stop, start)
            };
            let count = self.ir.binary(Binary::Sub, stop, start);
            Count::Exact(self.ir.cast(count, unsigned))
        } else {
            let any = self.ir.binary(
                if end == End::Excluded { Binary::Lt } else { Binary::Le },
                start,
                stop,
            );
            let distance = self.ir.binary(Binary::Sub, stop, start);
            let distance = self.ir.cast(distance, unsigned);
            let last = self.mixed(Binary::Sub, distance, Value::bool(end == End::Excluded));
            let (least, greatest) = ty.range();
            let widest = stop.as_int().unwrap_or(greatest) - start.as_int().unwrap_or(least);
            match last.as_int().unwrap_or(widest) < u32::MAX.into() {
                true => self.exact(any, last),
                false => Count::Through { any, last },
            }
        };
        sequence(count, move |it, index| {
            let item = it.mixed(Binary::Add, start, index);
            Ok(Node::Value(it.ir.cast(item, ty)))
        })
    }

    /// The ways to start an iterator from a range, an array or a slice.
    pub(super) fn iterate(&mut self, name: &str, ty: &Ty, args: &[Node]) -> Lowered {
        let place = match ty.shape() {
            Some(Shape::Range(end)) => return self.range(end, &args[0]),
            Some(Shape::Array) => self.hold(ty, args[0].clone(), false, "")?,
            _ => args[0].target(),
        };
        let len = self.length(&place);
        let Some(size) = args.get(1).map(|size| self.scalar_of(size)).transpose()? else {
            let by_value = ty.inside(Shape::Array).cloned();
            return sequence(Count::Exact(len), move |it, index| {
                let element = place.element(it.ir.cast(index, Type::U32));
                match &by_value {
                    Some(ty) => it.load(ty, &element),
                    None => Ok(element.reference()),
                }
            });
        };
        self.require_positive(size, "the size of a chunk or window must not be zero");
        let is_ragged = !name.contains("exact") && name != "windows";
        let (count, step) = match name {
            "windows" => {
                let (any, last) =
                    (self.ir.binary(Binary::Le, size, len), self.ir.binary(Binary::Sub, len, size));
                (self.exact(any, last), Value::u32(1))
            }
            _ if is_ragged => (self.stepped(Count::Exact(len), size), size),
            _ => (Count::Exact(self.ir.binary(Binary::Div, len, size)), size),
        };
        sequence(count, move |it, index| {
            let start = it.mixed(Binary::Mul, step, index);
            let rest = it.ir.binary(Binary::Sub, len, start);
            let len = if is_ragged { it.ir.binary(Binary::Min, size, rest) } else { size };
            Ok(it.slice(&place, start, len)?.reference())
        })
    }

    fn require_positive(&mut self, value: Value, message: &str) {
        let ok = self.ir.binary(Binary::Lt, Value::u32(0), value);
        self.check(ok, crate::ir::FaultKind::Assertion, message);
    }

    fn stepped(&mut self, count: Count, step: Value) -> Count {
        let (any, last) = self.bounds(count);
        let last = self.mixed(Binary::Div, last, step);
        let is_halved = last.ty() == Type::U32 && step.as_int().is_some_and(|step| step > 1);
        match count {
            Count::Through { .. } if !is_halved => Count::Through { any, last },
            _ => self.exact(any, last),
        }
    }

    /// The methods that make one iterator from another. `output` is the type of the result.
    pub(super) fn adapt(&mut self, name: &str, args: &[Node], output: &Ty) -> Lowered {
        let Sequence { count, item } = self.sequence_of(&args[0])?;
        match name {
            "rev" => {
                let (_, last) = self.bounds(count);
                sequence(count, move |it, index| {
                    let index = it.mixed(Binary::Sub, last, index);
                    item(it, index)
                })
            }
            "step_by" => {
                let step = self.scalar_of(&args[1])?;
                self.require_positive(step, "the step of `step_by` must not be zero");
                let (_, last) = self.bounds(count);
                sequence(self.stepped(count, step), move |it, index| {
                    let index = it.ir.cast(index, last.ty());
                    let index = it.mixed(Binary::Mul, index, step);
                    item(it, index)
                })
            }
            "take" => sequence(
                self.shorter(count, Count::Exact(self.scalar_of(&args[1])?)),
                move |it, index| item(it, index),
            ),
            "skip" => {
                let (skipped, (any, last)) = (self.scalar_of(&args[1])?, self.bounds(count));
                let skipped = self.ir.cast(skipped, last.ty());
                let within = self.ir.binary(Binary::Le, skipped, last);
                let (any, last) = (
                    self.ir.binary(Binary::And, any, within),
                    self.ir.binary(Binary::Sub, last, skipped),
                );
                let count = match count {
                    Count::Exact(_) => self.exact(any, last),
                    Count::Through { .. } => Count::Through { any, last },
                };
                sequence(count, move |it, index| {
                    let index = it.mixed(Binary::Add, skipped, index);
                    item(it, index)
                })
            }
            "enumerate" => sequence(count, move |it, index| {
                Ok(Node::Parts(vec![Node::Value(it.ir.cast(index, Type::U32)), item(it, index)?]))
            }),
            "zip" => {
                let other = self.sequence_of(&args[1])?;
                sequence(self.shorter(count, other.count), move |it, index| {
                    Ok(Node::Parts(vec![item(it, index)?, (other.item)(it, index)?]))
                })
            }
            _ => {
                let ty = output.parts()[0].clone();
                sequence(count, move |it, index| {
                    item(it, index).and_then(|item| it.load(&ty, &item.target()))
                })
            }
        }
    }
}
