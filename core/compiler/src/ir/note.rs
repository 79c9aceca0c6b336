//! What a front end tells the checking device. Only the feature `checker` makes any of it.

use super::{Builder, Expr, Kernel, MemoryId, Stmt, Value};
use proc_macro2::Span;
use std::rc::Rc;

/// A statement that does nothing. [`passes::run`](crate::passes::run) starts by removing them.
#[derive(Clone, Debug)]
pub enum Note {
    /// Where the statements after it in its list come from.
    Line(Line),
    /// An index that no [`Stmt::Check`] holds to its bound.
    Bound(Bound),
    /// A float that a function of the prelude has given to the user's code.
    Result(Value),
    /// The lengths of the nested arrays that a memory holds, outermost first.
    Lengths(MemoryId, Vec<u32>),
}

/// A line of the user's source.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// The file.
    pub file: Rc<str>,
    /// The line, from 1.
    pub number: u32,
    /// Whether the code is the prelude's, which that line calls.
    pub is_hidden: bool,
}

/// An index, and what it should be below.
#[derive(Clone, Debug)]
pub struct Bound {
    /// A `U32`.
    pub index: Value,
    /// A `U32`.
    pub len: Value,
    /// The argument or array.
    pub name: String,
    /// What sort of index it is.
    pub kind: BoundKind,
}

/// The sorts of [`Bound`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoundKind {
    /// An `unsafe` index.
    Unchecked,
    /// An end of an `unsafe` range, which may also equal the length.
    UncheckedEnd,
    /// An index in a shader, whose access does no harm if it is out of bounds.
    Guarded,
}

/// Where the statements that a [`Builder`] is given come from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    place: Option<Place>,
    is_hidden: bool,
}

#[derive(Clone, Debug)]
enum Place {
    /// Asking rustc for a span's line is slow, so that waits until a statement needs it.
    Span(Span),
    Line(Rc<str>, u32),
}

impl Kernel {
    /// Removes every [`Note`].
    pub(crate) fn strip_notes(&mut self) {
        if cfg!(feature = "checker") {
            self.remove(|stmt| matches!(stmt, Stmt::Note(_)));
        }
    }
}

impl Builder {
    /// Says that the statements from now on come from these tokens.
    pub(crate) fn at(&mut self, span: Span) {
        if cfg!(feature = "checker") {
            self.source.place = Some(Place::Span(span));
        }
    }

    /// Says that the statements from now on come from this line.
    #[cfg(feature = "wgsl")]
    pub(crate) fn at_line(&mut self, file: &Rc<str>, line: u32) {
        if cfg!(feature = "checker") {
            self.source.place = Some(Place::Line(file.clone(), line));
        }
    }

    /// Says that `index` should be within `len`, in the array with this name.
    pub(crate) fn bound(&mut self, kind: BoundKind, index: Value, len: Value, name: &str) {
        let is_settled = matches!((index.as_int(), len.as_int()), (Some(a), Some(b)) if a < b);
        if self.source.place.is_some() && !is_settled {
            self.note(Note::Bound(Bound { index, len, name: name.into(), kind }));
        }
    }

    /// Says that `memory` holds nested arrays, so that reports can give an index for each.
    pub(crate) fn lengths(&mut self, memory: MemoryId, lengths: &[u32]) {
        if self.source.place.is_some() && lengths.len() != 1 {
            self.note(Note::Lengths(memory, lengths.into()));
        }
    }

    /// Starts the code of a function, and gives what to [`leave`](Self::leave) it with.
    pub(crate) fn enter(&mut self, is_hidden: bool) -> Source {
        let callee = Source { place: self.source.place.clone(), is_hidden };
        std::mem::replace(&mut self.source, callee)
    }

    /// Ends the code of a function, which gave `results`.
    pub(crate) fn leave(&mut self, caller: Source, results: impl FnOnce() -> Vec<Value>) {
        let callee = std::mem::replace(&mut self.source, caller);
        if callee.is_hidden && !self.source.is_hidden && self.source.place.is_some() {
            let floats = results().into_iter().filter(|value| value.ty().is_float());
            floats.for_each(|value| self.note(Note::Result(value)));
        }
    }

    fn note(&mut self, note: Note) {
        self.push(Stmt::Note(note.into()));
    }

    /// Notes the line of `stmt`, which is about to be appended, if a report could be about it.
    pub(super) fn locate(&mut self, stmt: &Stmt) {
        let (Some(place), is_hidden) = (&mut self.source.place, self.source.is_hidden) else {
            return;
        };
        let matters = match stmt {
            Stmt::Let(_, Expr::Get(_) | Expr::Select(..) | Expr::Bitcast(_)) => false,
            Stmt::Let(value, expr) => value.ty().is_float() || !expr.is_pure(),
            Stmt::Set(..) | Stmt::Check(..) | Stmt::If(..) | Stmt::Block(..) => false,
            Stmt::For { .. } | Stmt::Break(_) => false,
            _ => true,
        };
        if !matters {
            return;
        }
        let (file, number) = match &*place {
            Place::Span(span) => (span.file().into(), span.start().line as u32),
            Place::Line(file, number) => (file.clone(), *number),
        };
        *place = Place::Line(Rc::clone(&file), number);
        let line = Line { file, number, is_hidden };
        if self.noted.as_ref() != Some(&line) {
            self.noted = Some(line.clone());
            self.kernel.body.push(Stmt::Note(Note::Line(line).into()));
        }
    }
}
