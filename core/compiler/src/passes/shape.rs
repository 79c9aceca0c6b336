//! How each value differs from unit to unit, and where control flow parts the units.
//!
//! Across a group, this finds the barriers that not every unit reaches. Across a batch of
//! neighbouring units, it decides what stays scalar, what is one vector move, and what needs a mask.
//!
//! Units that take different paths run one path after the other, and those not on the current path
//! *wait* at the point where they will resume. An assignment must spare the waiting units only if
//! the variable is live at that point. Otherwise it can stay uniform, even in a divergent loop.

use super::liveness::{At, Live, Liveness};
use crate::ir::{
    Binary, Builtin, Expr, Kernel, Label, Space, Stmt, SubgroupOp, Type, Unary, Value, Var,
};
use crate::{HashMap, HashSet};
use proc_macro2::Span;

/// How a value differs between units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It is the same in all of them.
    Uniform,
    /// It is a 32-bit integer that grows by this much, not zero, from each to the next.
    Linear(i32),
    /// Nothing is known.
    Varying,
}

impl Shape {
    fn linear(stride: Option<i64>) -> Self {
        match stride {
            Some(0) => Self::Uniform,
            Some(stride) if stride.abs() <= 1 << 16 => Self::Linear(stride as i32),
            _ => Self::Varying,
        }
    }

    fn stride(self) -> Option<i64> {
        match self {
            Self::Uniform => Some(0),
            Self::Linear(stride) => Some(stride.into()),
            Self::Varying => None,
        }
    }
}

/// Proposes a better shape for a value that would be varying. The code must then test that.
pub type Guess<'a> = &'a dyn Fn(Value, Expr, &Shapes) -> Option<Shape>;

/// The result of the analysis.
#[derive(Debug, Default)]
pub struct Shapes {
    /// By the number of a value or variable. The rest are uniform.
    shapes: HashMap<u32, Shape>,
    /// Values whose shape is a guess.
    pub guessed: HashSet<Value>,
    /// Blocks and loops that units leave at different times.
    pub divergent: HashSet<Label>,
    /// Breaks that only some of their target's units take, and assignments that must spare others.
    pub partial: HashSet<At>,
    /// The first barrier that units can reach while others wait elsewhere.
    pub divergent_barrier: Option<Span>,
    /// The first matrix operation that units can reach apart, or with different operands.
    pub divergent_matrix: Option<Span>,
}

impl Shapes {
    /// Compares the units of a group. Nothing is linear.
    pub fn across_group(kernel: &Kernel, live: &Liveness) -> Self {
        Analysis::run(kernel, live, Across::Group, &|_, _, _| None)
    }

    /// Compares the units of a row along x, which need not run together.
    pub fn across_row(kernel: &Kernel, live: &Liveness) -> Self {
        Analysis::run(kernel, live, Across::Row, &|_, _, _| None)
    }

    /// Compares the units of a batch, which are neighbours along x.
    pub fn across_batch(kernel: &Kernel, live: &Liveness, guess: Guess<'_>) -> Self {
        Analysis::run(kernel, live, Across::Batch, guess)
    }

    /// The shape of a value.
    pub fn of(&self, value: Value) -> Shape {
        match value {
            Value::Id(id, _) => self.of_id(id),
            Value::Const(_) => Shape::Uniform,
        }
    }

    /// The shape of the value or variable with this number.
    pub fn of_id(&self, id: u32) -> Shape {
        self.shapes.get(&id).copied().unwrap_or(Shape::Uniform)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Across {
    Group,
    Row,
    Batch,
}

/// A statement that the walk is inside.
struct Frame<'a> {
    label: Option<Label>,
    repeats: bool,
    /// Whether units may be waiting to resume.
    waiting: bool,
    /// What is live where they resume.
    resume: &'a Live,
}

struct Analysis<'a> {
    kernel: &'a Kernel,
    live: &'a Liveness,
    across: Across,
    guess: Guess<'a>,
    found: Shapes,
    frames: Vec<Frame<'a>>,
    /// A loop, and a statement that some units leave from inside it, which may be the loop itself.
    escapes: HashSet<(Label, Label)>,
    changed: bool,
}

impl<'a> Analysis<'a> {
    fn run(kernel: &'a Kernel, live: &'a Liveness, across: Across, guess: Guess<'a>) -> Shapes {
        let (found, frames, escapes) = Default::default();
        let mut analysis =
            Self { kernel, live, across, guess, found, frames, escapes, changed: true };
        while std::mem::take(&mut analysis.changed) {
            analysis.found.guessed.clear();
            analysis.list(&kernel.body);
        }
        analysis.found
    }

    fn list(&mut self, list: &'a [Stmt]) {
        for stmt in list {
            match *stmt {
                Stmt::Let(value @ Value::Id(id, _), expr) => {
                    let mut shape = self.expr(value.ty(), expr);
                    if shape == Shape::Varying
                        && let Some(guess) = (self.guess)(value, expr, &self.found)
                    {
                        self.found.guessed.insert(value);
                        shape = guess;
                    }
                    self.found.shapes.insert(id, shape);
                }
                Stmt::Set(var, value) => self.assign(stmt, var, value),
                Stmt::If(test, ref then, ref otherwise) => self.branch(stmt, test, then, otherwise),
                Stmt::Block(label, ref body)
                | Stmt::Loop { label, ref body, .. }
                | Stmt::For { label, ref body, .. } => self.labelled(stmt, label, body),
                Stmt::Break(label) => self.leave(stmt, label),
                Stmt::Barrier(span) if self.frames.iter().any(|frame| frame.waiting) => {
                    self.found.divergent_barrier.get_or_insert(span);
                }
                Stmt::Matrix(ref op) => {
                    let differs = |&value: &Value| self.found.of(value) != Shape::Uniform;
                    if stmt.operands().iter().any(differs)
                        || self.frames.iter().any(|frame| frame.waiting)
                    {
                        self.found.divergent_matrix.get_or_insert(op.span);
                    }
                }
                _ => {}
            }
        }
    }

    fn inside(&mut self, frame: Frame<'a>, list: &'a [Stmt]) {
        self.frames.push(frame);
        self.list(list);
        self.frames.pop();
    }

    fn branch(&mut self, stmt: &Stmt, test: Value, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        let around = self.live.around(stmt);
        let waiting = self.found.of(test) != Shape::Uniform;
        let side = |resume| Frame { label: None, repeats: false, waiting, resume };
        let mut other: Vec<bool> = self.frames.iter().map(|frame| frame.waiting).collect();
        self.inside(side(&around.entering), then);
        // If all take the same side, no unit of the second has seen another leave from the first.
        if !waiting {
            for (frame, other) in self.frames.iter_mut().zip(&mut other) {
                std::mem::swap(&mut frame.waiting, other);
            }
        }
        self.inside(side(&around.after), otherwise);
        self.frames.iter_mut().zip(other).for_each(|(frame, other)| frame.waiting |= other);
    }

    fn assign(&mut self, stmt: &Stmt, var: Var, value: Value) {
        if self.frames.iter().any(|frame| frame.waiting && frame.resume.has(var)) {
            self.found.partial.insert(stmt);
        }
        let (old, new) = (self.found.shapes.get(&var.id).copied(), self.found.of(value));
        let agrees =
            old.is_none_or(|old| old == new) && !self.found.partial.contains(&(stmt as At));
        let joined = if agrees { new } else { Shape::Varying };
        self.changed |= old != Some(joined);
        self.found.shapes.insert(var.id, joined);
    }

    fn labelled(&mut self, stmt: &'a Stmt, label: Label, body: &'a [Stmt]) {
        if matches!(stmt, Stmt::For { count, .. } if self.found.of(*count) != Shape::Uniform) {
            self.found.divergent.insert(label);
            self.escapes.insert((label, label));
        }
        // Units that leave in one iteration are waiting from the start of the next.
        let escapes = |to: Label| self.escapes.contains(&(label, to));
        for frame in &mut self.frames {
            frame.waiting |= frame.label.is_some_and(escapes);
        }
        let (repeats, resume) = (!matches!(stmt, Stmt::Block(..)), &self.live.around(stmt).after);
        self.inside(Frame { label: Some(label), repeats, waiting: escapes(label), resume }, body);
    }

    fn leave(&mut self, stmt: &Stmt, label: Label) {
        let target = self.frames.iter().rposition(|frame| frame.label == Some(label));
        let frames = &mut self.frames[target.expect("a break is inside its target")..];
        if frames[1..].iter().any(|frame| frame.waiting) {
            self.found.partial.insert(stmt);
        }
        if self.found.partial.contains(&(stmt as At)) {
            frames[0].waiting = true;
            self.found.divergent.insert(label);
            for inner in frames.iter().filter(|frame| frame.repeats).filter_map(|frame| frame.label)
            {
                self.changed |= self.escapes.insert((inner, label));
            }
        }
    }

    fn expr(&self, ty: Type, expr: Expr) -> Shape {
        let of = |value: Value| self.found.of(value);
        let uniform_if = |yes: bool| if yes { Shape::Uniform } else { Shape::Varying };
        let batch = self.across == Across::Batch;
        let uniform = expr.operands().into_iter().all(|value| of(value) == Shape::Uniform);
        match expr {
            Expr::Builtin(builtin) => self.builtin(builtin),
            Expr::Get(var) => self.found.of_id(var.id),
            Expr::Load(memory, _) => {
                // A batch reads an element once, but other batches can read it before a write.
                let private = matches!(self.kernel.memory(memory).space, Space::Private(_));
                uniform_if(uniform && (batch && !private || self.kernel.is_read_only(memory)))
            }
            Expr::Atomic(..) => Shape::Varying,
            Expr::Subgroup(SubgroupOp::InclusiveSum | SubgroupOp::ExclusiveSum, _) => {
                Shape::Varying
            }
            Expr::Subgroup(SubgroupOp::Shuffle(_), _) => Shape::Varying,
            Expr::Subgroup(..) => uniform_if(batch),
            _ if uniform => Shape::Uniform,
            Expr::Binary(op, a, b) => Shape::linear(linear(op, a, of(a), b, of(b))),
            Expr::Unary(Unary::Not, a) => Shape::linear(of(a).stride().map(|stride| -stride)),
            Expr::Cast(a) if matches!(ty, Type::U32 | Type::I32) => of(a),
            Expr::Select(test, a, b) if of(test) == Shape::Uniform && of(a) == of(b) => of(a),
            _ => Shape::Varying,
        }
    }

    fn builtin(&self, builtin: Builtin) -> Shape {
        use Builtin::*;
        let along_x = self.across != Across::Group;
        match builtin {
            GroupId(_) | GroupCount(_) | SubgroupSize | SubgroupCount => Shape::Uniform,
            GlobalId(0) | LocalId(0) | LocalIndex | SubgroupLane if along_x => Shape::Linear(1),
            _ if along_x => Shape::Uniform,
            GlobalId(axis @ 1..) if self.kernel.group[axis] == 1 => Shape::Uniform,
            _ => Shape::Varying,
        }
    }
}

/// The stride of an operation on values that are each linear or uniform.
fn linear(op: Binary, a: Value, a_shape: Shape, b: Value, b_shape: Shape) -> Option<i64> {
    let (x, y) = (a_shape.stride()?, b_shape.stride()?);
    let constant = |value: Value| value.as_int().map(|n| i64::from(n as i32));
    match op {
        Binary::Add => Some(x + y),
        Binary::Sub => Some(x - y),
        Binary::Mul => constant(b).map(|n| x * n).or_else(|| constant(a).map(|n| y * n)),
        Binary::Shl => constant(b).map(|n| x << (n & 31)),
        _ => None,
    }
}
