//! The checking device's back end: the IR as its front end made it, flattened into bytes.

use crate::HashMap;
use crate::ir::{AtomicOp, Binary, BoundKind, Builtin, Expr, FaultKind, Kernel, Label, Memory};
use crate::ir::{MemoryId, Note, Space, Stmt, SubgroupOp, Type, Unary, Value};
use crate::passes;
use kernlet_checker::code::{self, Code, NONE, Op, Program, Register};

/// The bytecode of a kernel that has not been through the passes.
pub fn write(kernel: &Kernel) -> Vec<u8> {
    let kernel = passes::plainly(kernel.clone());
    let tables: Vec<Vec<u8>> = kernel.memories.iter().map(table).collect();
    let program = Program {
        is_strict: kernel.strict,
        least_subgroup: if kernel.imported { 4 } else { 1 },
        registers: kernel.next_id + 1,
        names: vec!["?"],
        lines: vec![code::Line::default()],
        memories: kernel.memories.iter().zip(&tables).map(memory).collect(),
        ..Program::default()
    };
    let (constants, lines, comparisons, open) = Default::default();
    let mut w = Writer { kernel: &kernel, program, constants, lines, line: 0, comparisons, open };
    w.list(&kernel.body);
    w.program.compact();
    w.program.to_bytes()
}

fn table(memory: &Memory) -> Vec<u8> {
    let Space::Table(table) = &memory.space else { return Vec::new() };
    let mut bytes = Vec::new();
    for bits in table {
        bytes.extend_from_slice(&bits.to_le_bytes()[..memory.ty.size() as usize]);
    }
    bytes
}

fn memory<'a>((memory, table): (&'a Memory, &'a Vec<u8>)) -> code::Memory<'a> {
    let (space, lengths) = match memory.space {
        Space::Buffer(number) => (code::Space::Buffer(number), Vec::new()),
        Space::Group(len) => (code::Space::Group(len), vec![len]),
        Space::Private(len) => (code::Space::Private(len), Vec::new()),
        Space::Table(_) => (code::Space::Table(table), Vec::new()),
    };
    code::Memory { name: &memory.name, ty: ty(memory.ty), is_atomic: memory.atomic, space, lengths }
}

fn ty(ty: Type) -> code::Type {
    code::Type::ALL[ty as usize]
}

struct Writer<'a> {
    kernel: &'a Kernel,
    program: Program<'a>,
    constants: HashMap<u64, Register>,
    lines: HashMap<code::Line, u32>,
    line: u32,
    /// The index and the length that each test might be a bounds check of.
    comparisons: HashMap<Value, [Value; 2]>,
    /// The statements around the one in hand.
    open: Vec<Option<Label>>,
}

impl<'a> Writer<'a> {
    fn register(&mut self, value: Value) -> Register {
        let bits = match value {
            Value::Id(id, _) => return id + 1,
            Value::Const(constant) => constant.bits,
        };
        *self.constants.entry(bits).or_insert_with(|| {
            self.program.constants.push((self.program.registers, bits));
            self.program.registers += 1;
            self.program.registers - 1
        })
    }

    fn name(&mut self, name: &'a str) -> u32 {
        let names = &mut self.program.names;
        names.iter().position(|known| *known == name).unwrap_or_else(|| {
            names.push(name);
            names.len() - 1
        }) as u32
    }

    /// Appends an operation on the type of its first operand.
    fn put(&mut self, code: Code, out: Register, operands: &[Value], extra: u32) {
        let mut args = [NONE; 3];
        for (nth, &operand) in operands.iter().enumerate() {
            args[nth] = self.register(operand);
        }
        let ty = ty(operands.first().map_or(Type::U32, |it| it.ty()));
        self.program.ops.push(Op { code, ty, out, args, extra, line: self.line });
    }

    fn list(&mut self, list: &'a [Stmt]) {
        for stmt in list {
            match *stmt {
                Stmt::Let(value, expr) => self.define(value, expr),
                Stmt::Set(var, value) => self.put(Code::Set, var.id + 1, &[value], 0),
                Stmt::Store(id, index, value) => self.put(Code::Store, NONE, &[index, value], id.0),
                Stmt::Check(ok, site) => {
                    let is_bound =
                        self.kernel.sites[site.0 as usize].kind == FaultKind::OutOfBounds;
                    match self.comparisons.get(&ok).filter(|_| is_bound) {
                        Some(&[index, len]) => {
                            self.put(Code::Check, NONE, &[ok, index, len], site.0)
                        }
                        None => self.put(Code::Check, NONE, &[ok], site.0),
                    }
                }
                Stmt::If(test, ..) => self.put(Code::If, NONE, &[test], 0),
                Stmt::Block(..) => self.put(Code::Block, NONE, &[], 0),
                Stmt::Loop { finite, .. } => self.put(Code::Loop, NONE, &[], finite.into()),
                Stmt::For { index, count, .. } => {
                    let index = self.register(index);
                    self.put(Code::For, index, &[count], 0);
                }
                Stmt::Break(label) => {
                    let depth = self.open.iter().position(|open| *open == Some(label));
                    self.put(Code::Break, NONE, &[], depth.expect("it is open") as u32);
                }
                Stmt::Barrier(_) => self.put(Code::Barrier, NONE, &[], 0),
                Stmt::Print(printer, ref words) => {
                    words.iter().for_each(|&word| self.put(Code::Argument, NONE, &[word], 0));
                    self.put(Code::Print, NONE, &[], printer);
                }
                Stmt::Note(ref note) => self.note(note),
                Stmt::Matrix(_) => unreachable!("matrices have been spread over the units"),
            }
            if let Stmt::If(_, body, _)
            | Stmt::Block(_, body)
            | Stmt::Loop { body, .. }
            | Stmt::For { body, .. } = stmt
            {
                self.open.push(stmt.label());
                self.list(body);
                if let Stmt::If(_, _, otherwise) = stmt
                    && !otherwise.is_empty()
                {
                    self.put(Code::Else, NONE, &[], 0);
                    self.list(otherwise);
                }
                self.open.pop();
                self.put(Code::End, NONE, &[], 0);
            }
        }
    }

    fn note(&mut self, note: &'a Note) {
        match note {
            Note::Line(it) => {
                let file = self.name(&it.file);
                let line = code::Line { file, number: it.number, is_hidden: it.is_hidden };
                self.line = *self.lines.entry(line).or_insert_with(|| {
                    self.program.lines.push(line);
                    self.program.lines.len() as u32 - 1
                });
            }
            Note::Bound(bound) => {
                let code = match bound.kind {
                    BoundKind::Unchecked => Code::Unchecked,
                    BoundKind::UncheckedEnd => Code::UncheckedEnd,
                    BoundKind::Guarded => Code::Guarded,
                };
                let name = self.name(&bound.name);
                self.put(code, NONE, &[bound.index, bound.len], name);
            }
            Note::Result(value) => self.put(Code::Result, NONE, &[*value], 0),
            Note::Lengths(id, lengths) => {
                self.program.memories[id.0 as usize].lengths.clone_from(lengths);
            }
        }
    }

    fn define(&mut self, value: Value, expr: Expr) {
        let out = self.register(value);
        match expr {
            Expr::Builtin(id) => {
                let (code, axis) = builtin(id);
                self.put(code, out, &[], axis as u32);
            }
            Expr::Word(word) => self.put(Code::Word, out, &[], word),
            Expr::Len(buffer) => self.put(Code::Len, out, &[], buffer),
            Expr::Unary(op, a) => self.put(unary(op), out, &[a], 0),
            Expr::Binary(op, a, b) => {
                if let (Binary::Lt | Binary::Le, Type::U32) = (op, a.ty()) {
                    self.comparisons.insert(value, [a, b]);
                }
                self.put(binary(op), out, &[a, b], 0);
            }
            Expr::MulAdd(a, b, c) => self.put(Code::MulAdd, out, &[a, b, c], 0),
            Expr::Select(test, a, b) => self.put(Code::Select, out, &[test, a, b], 0),
            Expr::Cast(a) => self.put(Code::Cast, out, &[a], value.ty() as u32),
            Expr::Bitcast(a) => self.put(Code::Copy, out, &[a], 0),
            Expr::Get(var) => self.put(Code::Copy, out, &[Value::Id(var.id, var.ty)], 0),
            Expr::Load(id, index) => self.put(Code::Load, out, &[index], id.0),
            Expr::GroupLoad(id, index) => self.put(Code::Load, out, &[Value::u32(index)], id.0),
            Expr::Atomic(op, id, index, operand) => self.atomic(out, op, id, [index, operand]),
            Expr::Subgroup(op, a) => self.subgroup(out, op, a),
        }
    }

    fn atomic(&mut self, out: Register, op: AtomicOp, id: MemoryId, [index, operand]: [Value; 2]) {
        let code = match op {
            AtomicOp::Add => Code::AtomicAdd,
            AtomicOp::Min => Code::AtomicMin,
            AtomicOp::Max => Code::AtomicMax,
            AtomicOp::And => Code::AtomicAnd,
            AtomicOp::Or => Code::AtomicOr,
            AtomicOp::Xor => Code::AtomicXor,
            AtomicOp::Swap => Code::Swap,
            AtomicOp::CompareExchange(expected) => {
                return self.put(Code::CompareExchange, out, &[index, operand, expected], id.0);
            }
        };
        self.put(code, out, &[index, operand], id.0);
    }

    fn subgroup(&mut self, out: Register, op: SubgroupOp, a: Value) {
        let code = match op {
            SubgroupOp::Sum => Code::SubgroupSum,
            SubgroupOp::Min => Code::SubgroupMin,
            SubgroupOp::Max => Code::SubgroupMax,
            SubgroupOp::InclusiveSum => Code::InclusiveSum,
            SubgroupOp::ExclusiveSum => Code::ExclusiveSum,
            SubgroupOp::First => Code::First,
            SubgroupOp::Any => Code::Any,
            SubgroupOp::Shuffle(lane) => return self.put(Code::Shuffle, out, &[a, lane], 0),
            SubgroupOp::Ballot(nth) => return self.put(Code::Ballot, out, &[a], nth),
        };
        self.put(code, out, &[a], 0);
    }
}

fn builtin(id: Builtin) -> (Code, usize) {
    match id {
        Builtin::GlobalId(axis) => (Code::GlobalId, axis),
        Builtin::LocalId(axis) => (Code::LocalId, axis),
        Builtin::GroupId(axis) => (Code::GroupId, axis),
        Builtin::GroupCount(axis) => (Code::GroupCount, axis),
        Builtin::LocalIndex => (Code::LocalIndex, 0),
        Builtin::SubgroupSize => (Code::SubgroupSize, 0),
        Builtin::SubgroupLane => (Code::SubgroupLane, 0),
        Builtin::SubgroupId => (Code::SubgroupId, 0),
        Builtin::SubgroupCount => (Code::SubgroupCount, 0),
    }
}

/// Matches each of some operations to the code of the same name.
macro_rules! namesakes {
    ($op:expr, $Op:ident: $($name:ident)* $(, $other:pat => $code:expr)?) => {
        match $op {
            $($Op::$name => Code::$name,)*
            $($other => $code,)?
        }
    };
}

fn unary(op: Unary) -> Code {
    namesakes!(op, Unary: Not Neg Abs Sqrt Floor Ceil Trunc RoundEven CountOnes LeadingZeros
        FromHalf ToHalf, Unary::Fence => Code::Copy)
}

fn binary(op: Binary) -> Code {
    namesakes!(op, Binary: Add Sub Mul MulHigh Div Rem And Or Xor Shl Shr Min Max Eq Lt Le)
}
