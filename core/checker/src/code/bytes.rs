//! A program as bytes. Numbers take seven bits to a byte, and lists follow their lengths.

use super::{Code, Line, Memory, NONE, Op, Program, Space, Type};
use alloc::vec::Vec;

/// An operation's second byte holds its type, then how many operands it has, and then these.
const HAS_EXTRA: u8 = 1 << 6;
const HAS_NEW_LINE: u8 = 1 << 7;

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: impl Into<u64>) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.0.push(rest as u8);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.extend(bytes);
    }

    fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    fn memory(&mut self, memory: &Memory<'_>) {
        self.bytes(memory.name.as_bytes());
        self.0.extend([memory.ty as u8, memory.is_atomic.into()]);
        match memory.space {
            Space::Buffer(number) => [0, number].into_iter().for_each(|it| self.number(it)),
            Space::Group(len) => [1, len].into_iter().for_each(|it| self.number(it)),
            Space::Private(len) => [2, len].into_iter().for_each(|it| self.number(it)),
            Space::Table(bytes) => {
                self.number(3u8);
                self.bytes(bytes);
            }
        }
        self.list(&memory.lengths, |w, &len| w.number(len));
    }

    fn op(&mut self, op: &Op, line: u32) {
        let count = op.args.iter().rposition(|&arg| arg != NONE).map_or(0, |last| last + 1);
        let extra = Some(op.extra).filter(|&extra| extra != 0);
        let line = Some(op.line).filter(|&new| new != line);
        let flags = extra.map_or(0, |_| HAS_EXTRA) | line.map_or(0, |_| HAS_NEW_LINE);
        self.0.extend([op.code as u8, op.ty as u8 | (count as u8) << 4 | flags]);
        let numbers = [op.out].into_iter().chain(op.args[..count].iter().copied());
        numbers.chain(extra).chain(line).for_each(|number| self.number(number));
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn wide(&mut self) -> Option<u64> {
        let digits = self.0.split_off(..=self.0.iter().position(|&byte| byte < 0x80)?)?;
        Some(digits.iter().rfold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f)))
    }

    fn number(&mut self) -> Option<u32> {
        self.wide()?.try_into().ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.number()? as usize;
        self.0.split_off(..len)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| read(self)).collect()
    }

    fn memory(&mut self) -> Option<Memory<'a>> {
        Some(Memory {
            name: self.text()?,
            ty: *Type::ALL.get(usize::from(self.byte()?))?,
            is_atomic: self.byte()? == 1,
            space: match self.byte()? {
                0 => Space::Buffer(self.number()?),
                1 => Space::Group(self.number()?),
                2 => Space::Private(self.number()?),
                _ => Space::Table(self.bytes()?),
            },
            lengths: self.list(Self::number)?,
        })
    }

    fn op(&mut self, line: u32) -> Option<Op> {
        let (code, form) = (*Code::ALL.get(usize::from(self.byte()?))?, self.byte()?);
        let (ty, out) = (*Type::ALL.get(usize::from(form & 15))?, self.number()?);
        let mut args = [NONE; 3];
        for arg in &mut args[..usize::from(form >> 4 & 3)] {
            *arg = self.number()?;
        }
        let extra = if form & HAS_EXTRA == 0 { 0 } else { self.number()? };
        let line = if form & HAS_NEW_LINE == 0 { line } else { self.number()? };
        Some(Op { code, ty, out, args, extra, line })
    }
}

impl<'a> Program<'a> {
    /// What a kernel's descriptor holds.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut w, mut line) = (Writer(Vec::new()), 0);
        [self.is_strict.into(), self.least_subgroup, self.registers]
            .into_iter()
            .for_each(|number: u32| w.number(number));
        w.list(&self.constants, |w, &(register, bits)| {
            w.number(register);
            w.number(bits);
        });
        w.list(&self.names, |w, name| w.bytes(name.as_bytes()));
        w.list(&self.lines, |w, it| {
            [it.file, it.number, it.is_hidden.into()].into_iter().for_each(|it| w.number(it));
        });
        w.list(&self.memories, Writer::memory);
        w.list(&self.ops, |w, op| w.op(op, core::mem::replace(&mut line, op.line)));
        w.0
    }

    /// Undoes [`to_bytes`](Self::to_bytes). There is no program in no bytes.
    pub fn from_bytes(bytes: &'a [u8]) -> Option<Self> {
        let (mut r, mut line) = (Reader(bytes), 0);
        Some(Self {
            is_strict: r.number()? == 1,
            least_subgroup: r.number()?,
            registers: r.number()?,
            constants: r.list(|r| Some((r.number()?, r.wide()?)))?,
            names: r.list(Reader::text)?,
            lines: r.list(|r| {
                Some(Line { file: r.number()?, number: r.number()?, is_hidden: r.number()? == 1 })
            })?,
            memories: r.list(Reader::memory)?,
            ops: r.list(|r| r.op(line).inspect(|op| line = op.line))?,
        })
    }
}
