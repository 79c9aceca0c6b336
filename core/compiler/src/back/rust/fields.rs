//! Writes the accesses of neighbouring elements by each lane, as for the fields of a struct, together.

use super::writer::{Version, Writer, put};
use crate::ir::{Binary, Expr, Memory, MemoryId, Space, Stmt, Type, Value};
use crate::passes::shape::Shape;

/// How many words a lane must store side by side for a transposition to pay, wherever they go.
const RECORD: usize = 16;

/// The most words that a lane moves at once.
const PIECE: usize = 4;

#[derive(Clone, Copy)]
enum Manner {
    /// The lanes' words leave no gaps, so whole rows are moved and shuffled.
    Woven,
    /// Each lane stores [`RECORD`] words.
    Records,
    /// Each lane moves a few words.
    Pieces,
}

/// An access's memory and index, the value that it moves, and whether it stores.
fn access(stmt: &Stmt) -> Option<(MemoryId, Value, Value, bool)> {
    match *stmt {
        Stmt::Let(value, Expr::Load(memory, index)) => Some((memory, index, value, false)),
        Stmt::Store(memory, index, value) => Some((memory, index, value, true)),
        _ => None,
    }
}

impl Writer<'_> {
    /// If `list` starts with such loads or stores, writes them as vector moves. Gives how many
    /// statements that took.
    pub fn fields(&mut self, list: &[Stmt]) -> Option<usize> {
        let (memory, base, _, stores) = access(list.first()?)?;
        let size = self.plan.kernel.memory(memory).ty.size();
        let shape = self.shapes().of(base);
        if self.version == Version::Group || size > 4 || shape == Shape::Uniform {
            return None;
        }
        let run = self.run_of(list)?;
        let is_scattered = |shape| match shape {
            Shape::Linear(stride) => {
                stride.abs() > 4 || stores && stride.unsigned_abs() as usize > run.len()
            }
            _ => shape == Shape::Varying,
        };
        let (manner, count) = match shape {
            Shape::Linear(stride @ (-4..=-2 | 2..=4 | 8))
                if run.len() >= stride.unsigned_abs() as _ =>
            {
                let is_narrow_row = (2..=4).contains(&stride) && stores && self.is_full();
                (size == 4 || is_narrow_row)
                    .then_some((Manner::Woven, stride.unsigned_abs() as _))?
            }
            _ if size < 4 || run.len() < 2 => return None,
            _ if stores && run.len() == RECORD => (Manner::Records, RECORD),
            _ if is_scattered(shape) && is_scattered(self.plan.likely.of(base)) => {
                (Manner::Pieces, run.len().min(PIECE))
            }
            _ => return None,
        };
        let (fields, taken) = (run[..count].iter().map(|&(field, _)| field), run[count - 1].1 + 1);
        let (array, active, at) = (format!("a{}", memory.0), self.active(), self.name(base));
        let backward = matches!(shape, Shape::Linear(..0));
        if !stores {
            let names: Vec<String> = fields.clone().map(|field| self.name(field)).collect();
            let call = match manner {
                Manner::Woven => format!("fields::<_, _, {backward}>(s, {at}, {active})"),
                _ => format!("pieces(s, {}, {active})", self.vector(base)),
            };
            put!(self, "let [{}] = {array}.{call};", names.join(", "));
            for (name, _) in names.iter().zip(fields.clone()).filter(|it| it.1.ty() == Type::F32) {
                put!(self, "let {name} = s.from_bits_f32({name});");
            }
        }
        list[..taken].iter().filter(|stmt| access(stmt).is_none()).for_each(|stmt| self.stmt(stmt));
        if stores {
            let words = fields.map(|field| self.words(field)).collect::<Vec<_>>().join(", ");
            let anywhere =
                |method| format!("{method}(s, {}, [{words}], {active})", self.vector(base));
            let call = match manner {
                Manner::Records => anywhere("set_records"),
                Manner::Pieces => anywhere("set_pieces"),
                Manner::Woven if size < 4 => format!("set_woven(s, {at}, [{words}])"),
                Manner::Woven => {
                    format!("set_fields::<_, _, {backward}>(s, {at}, [{words}], {active})")
                }
            };
            put!(self, "{array}.{call};");
        }
        Some(taken)
    }

    /// The accesses like the first, each one element on from the last and with only arithmetic and
    /// variables between them: the value that each moves, and its place in `list`.
    fn run_of(&self, list: &[Stmt]) -> Option<Vec<(Value, usize)>> {
        let (memory, base, _, stores) = access(&list[0])?;
        let ((start, offset), mut run) = (self.offset(base), Vec::new());
        let is_between = |stmt: &Stmt| match *stmt {
            Stmt::Let(value, expr) if expr.is_pure() => !self.shapes().guessed.contains(&value),
            _ => matches!(stmt, Stmt::Let(_, Expr::Get(_)) | Stmt::Set(..)),
        };
        for (at, stmt) in list.iter().enumerate().filter(|(_, it)| !is_between(it)).take(RECORD) {
            let wanted = ((start, offset + run.len() as i128), stores);
            match access(stmt) {
                Some((other, index, value, also))
                    if self.are_same_words(memory, other)
                        && (self.offset(index), also) == wanted =>
                {
                    run.push((value, at));
                }
                _ => break,
            }
        }
        Some(run)
    }

    /// Whether two memories are one array to the lanes, as a struct's `f32`s and `u32`s are.
    fn are_same_words(&self, a: MemoryId, b: MemoryId) -> bool {
        let words = |id| match *self.plan.kernel.memory(id) {
            Memory { space: Space::Buffer(buffer), ty, atomic: false, .. } if ty.size() == 4 => {
                Some(buffer)
            }
            _ => None,
        };
        a == b || words(a).is_some() && words(a) == words(b)
    }

    /// An index as another value plus a constant.
    fn offset(&self, index: Value) -> (Value, i128) {
        match self.definitions.get(&index) {
            Some(&Expr::Binary(Binary::Add, start, Value::Const(offset))) => {
                (start, offset.as_int())
            }
            _ => (index, 0),
        }
    }
}
