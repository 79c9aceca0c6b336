//! The IR as text, for snapshots and for the content hash.

use super::{Expr, Kernel, Stmt, Value};
use std::fmt::{Display, Formatter, Result};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match *self {
            Self::Id(id, _) => write!(f, "v{id}"),
            Self::Const(c) if c.ty.is_float() => write!(f, "{:?}{}", c.as_float(), c.ty.name()),
            Self::Const(c) => write!(f, "{}{}", c.as_int(), c.ty.name()),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let name = match *self {
            Self::Builtin(builtin) => return write!(f, "{builtin:?}"),
            Self::Word(_) | Self::Len(_) => return write!(f, "{self:?}"),
            Self::Get(var) => return write!(f, "x{}", var.id),
            Self::Load(memory, index) => return write!(f, "m{}[{index}]", memory.0),
            Self::GroupLoad(memory, index) => return write!(f, "group m{}[{index}]", memory.0),
            Self::Unary(op, _) => format!("{op:?}"),
            Self::Binary(op, ..) => format!("{op:?}"),
            Self::Atomic(op, memory, ..) => format!("m{}.{op:?}", memory.0),
            Self::Subgroup(op, _) => format!("Subgroup{op:?}"),
            Self::MulAdd(..) => "MulAdd".into(),
            Self::Select(..) => "Select".into(),
            Self::Cast(_) => "Cast".into(),
            Self::Bitcast(_) => "Bitcast".into(),
        };
        let operands: Vec<String> = self.operands().iter().map(Value::to_string).collect();
        write!(f, "{name}({})", operands.join(", "))
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let strict = if self.strict { " strict" } else { "" };
        writeln!(f, "kernel {} {:?}{strict}", self.name, self.group)?;
        for (id, memory) in self.memories.iter().enumerate() {
            let atomic = if memory.atomic { "atomic " } else { "" };
            let (ty, space, name) = (memory.ty.name(), &memory.space, &memory.name);
            writeln!(f, "m{id}: {atomic}{ty} in {space:?} ({name})")?;
        }
        list(f, &self.body, 0)
    }
}

fn list(f: &mut Formatter<'_>, stmts: &[Stmt], indent: usize) -> Result {
    for stmt in stmts {
        write!(f, "{:indent$}", "")?;
        match stmt {
            Stmt::Let(value, expr) => writeln!(f, "{value}: {} = {expr}", value.ty().name()),
            Stmt::Set(var, value) => writeln!(f, "x{} = {value}", var.id),
            Stmt::Store(memory, index, value) => writeln!(f, "m{}[{index}] = {value}", memory.0),
            Stmt::Check(ok, site) => writeln!(f, "check {ok}, site {}", site.0),
            Stmt::If(test, ..) => writeln!(f, "if {test}"),
            Stmt::Block(label, _) => writeln!(f, "block l{}", label.0),
            Stmt::Loop { label, .. } => writeln!(f, "loop l{}", label.0),
            Stmt::For { label, index, count, .. } => {
                writeln!(f, "for l{} {index} in 0..{count}", label.0)
            }
            Stmt::Break(label) => writeln!(f, "break l{}", label.0),
            Stmt::Barrier(_) => writeln!(f, "barrier"),
            Stmt::Print(printer, words) => writeln!(f, "print {printer} {words:?}"),
            Stmt::Note(note) => writeln!(f, "{note:?}"),
            Stmt::Matrix(op) => {
                writeln!(f, "matrix m{} {:?} {:?} {:?}", op.sums.0, op.size, op.action, op.operands)
            }
        }?;
        for (nth, nested) in stmt.lists().enumerate() {
            if nth == 1 && !nested.is_empty() {
                writeln!(f, "{:indent$}else", "")?;
            }
            list(f, nested, indent + 2)?;
        }
    }
    Ok(())
}
