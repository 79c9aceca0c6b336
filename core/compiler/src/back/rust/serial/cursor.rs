//! Pointers that a loop moves along its arrays, so that each access is one instruction.
//!
//! Left to itself, the optimiser gives an unrolled loop several pointers into each array.

use super::poly::Poly;
use super::run::X;
use super::unit::Serial;
use crate::back::rust::writer::put;
use crate::ir::{Expr, MemoryId, Stmt, Value, walk};
use std::ops::Range;

/// How many elements an access may be from its cursor, to fit in an instruction.
const REACH: u32 = 200;

/// The emitted variable `p0` is the first of these, and so on.
pub struct Cursor {
    memory: MemoryId,
    index: Poly,
    counter: Value,
    stride: i32,
}

impl Serial<'_> {
    /// Makes cursors for the accesses in `body` that `counter` moves by a constant, and that no
    /// loop inside it moves.
    pub fn open_cursors(&mut self, counter: Value, body: &[Stmt], lanes: Range<u32>) {
        let (mut inner, mut accesses) = (Vec::new(), Vec::new());
        walk(body, &mut |stmt| match *stmt {
            Stmt::For { index, .. } => inner.push(index),
            Stmt::Let(_, Expr::Load(memory, index)) | Stmt::Store(memory, index, _) => {
                accesses.extend(self.run.poly(index).map(|index| (memory, index)));
            }
            _ => {}
        });
        accesses.retain(|(_, index)| inner.iter().all(|&it| index.stride(it).known() == Some(0)));
        for (memory, index) in accesses {
            let Some(stride) = index.stride(counter).known().filter(|&n| n != 0) else { continue };
            for index in lanes.clone().map(|lane| index.after(X, lane)) {
                if self.cursor(memory, &index).is_none() {
                    let (n, start) = (self.cursors.len(), self.sum(&index));
                    put!(self, "let mut p{n} = __k::Cursor::new(a{}, {start});", memory.0);
                    self.cursors.push(Cursor { memory, index, counter, stride });
                }
            }
        }
    }

    pub fn close_cursors(&mut self, counter: Value) {
        self.cursors.retain(|cursor| cursor.counter != counter);
    }

    /// Moves a loop's cursors on by so many iterations.
    pub fn advance(&mut self, counter: Value, steps: u32) {
        for n in 0..self.cursors.len() {
            let Cursor { counter: own, stride, .. } = self.cursors[n];
            if own == counter {
                put!(self, "p{n}.advance({});", steps.wrapping_mul(stride as u32));
            }
        }
    }

    fn cursor(&self, memory: MemoryId, index: &Poly) -> Option<(usize, i32)> {
        let mut own = self.cursors.iter().enumerate().filter(|(_, it)| it.memory == memory);
        own.find_map(|(n, cursor)| {
            let gap = index.minus(&cursor.index).known()?;
            (gap.unsigned_abs() <= REACH).then_some((n, gap))
        })
    }

    /// A view, and the index in it of this element of `memory`.
    pub fn element(&self, memory: MemoryId, index: &Poly) -> (String, String) {
        match self.cursor(memory, index) {
            Some((n, gap)) => (format!("p{n}.view({})", gap as u32), "0".into()),
            None => (format!("a{}", memory.0), self.sum(index)),
        }
    }

    /// The same, for any index.
    pub fn place(&self, memory: MemoryId, index: Value) -> (String, String) {
        match self.here(index) {
            Some(index) => self.element(memory, &index),
            None => (format!("a{}", memory.0), self.name(index)),
        }
    }
}
