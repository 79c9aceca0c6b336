//! Writes loads, stores and atomic updates.

use super::helpers;
use super::layout::{Array, Form};
use super::text::{AXES, bare, call, reinterpret};
use super::widen;
use super::writer::Writer;
use crate::ir::{AtomicOp, MemoryId, Space, Stmt, Type, Value};

impl Array {
    /// The cell with this index.
    fn cell_at(&self, index: &str) -> String {
        let name = &self.name;
        match self.form {
            Form::Vectors => format!("{name}[{index} / 4u][{index} % 4u]"),
            Form::Spread(first @ 1..) => format!("{name}[{first}u + {index}]"),
            _ => format!("{name}[{}]", bare(index)),
        }
    }

    fn read(&self, index: &str) -> String {
        let cell = self.cell_at(index);
        if self.atomic { format!("atomicLoad(&{cell})") } else { cell }
    }

    /// The statement that writes a cell.
    pub fn write(&self, index: &str, value: &str) -> String {
        let (cell, value) = (self.cell_at(index), bare(value));
        if self.atomic {
            format!("atomicStore(&{cell}, {value});")
        } else {
            format!("{cell} = {value};")
        }
    }
}

/// The cells of the low and high halves of a 64-bit scalar.
fn halves(index: &str) -> [String; 2] {
    [format!("({index} * 2u)"), format!("({index} * 2u + 1u)")]
}

/// The cell that holds a packed scalar, and its first bit there.
fn field(index: &str, ty: Type) -> (String, String) {
    let per_cell = 4 / ty.size();
    (format!("({index} / {per_cell}u)"), format!("{index} % {per_cell}u * {}u", ty.bits()))
}

fn is_narrow(ty: Type) -> bool {
    ty != ty.loaded()
}

impl Writer<'_> {
    /// Whether the index is a constant outside an array of fixed size. No unit gets past the check
    /// before such an access, but WGSL refuses to compile it.
    fn is_outside(&self, memory: MemoryId, index: Value) -> bool {
        match self.kernel.memory(memory).space {
            Space::Group(len) | Space::Private(len) => {
                self.resolve(index).as_int().is_some_and(|index| index >= len.into())
            }
            _ => false,
        }
    }

    /// An index as an expression. naga refuses a constant that comes to the last cell of all.
    fn index(&self, index: Value) -> String {
        let is_huge = self.resolve(index).as_int().is_some_and(|index| index >= 1 << 30);
        let text = self.operand(index);
        if is_huge { format!("({text} ^ args.zero)") } else { text }
    }

    /// The expression that reads `value` from a memory.
    pub fn load(&mut self, value: Value, memory: MemoryId, index: Value) -> String {
        let (array, ty) = (self.layout.array(memory), self.kernel.memory(memory).ty);
        if self.is_outside(memory, index) {
            return format!("{}()", ty.loaded().name());
        }
        let index = self.index(index);
        let cell = if let Some(&(first, component)) = self.quads.loads.get(&value) {
            if first == value {
                self.out.push(format!("let {first}s = {}[{index} / 4u];", array.name));
            }
            format!("{first}s.{}", AXES[component])
        } else if array.form == Form::Owned {
            return format!("{}_own", array.name);
        } else if array.cell == Type::F16 {
            self.out.push(format!("let {value}h = {};", array.read(&index)));
            format!("{value}h")
        } else if array.form == Form::Packed && is_narrow(ty) {
            let (cell, shift) = field(&index, ty);
            let word = reinterpret(&array.read(&cell), Type::U32, ty.loaded());
            return format!("extractBits({word}, {shift}, {}u)", ty.bits());
        } else if ty.size() > array.cell.size() {
            let [low, high] = halves(&index).map(|cell| array.read(&cell));
            return reinterpret(&format!("(u64({low}) | (u64({high}) << 32u))"), Type::U64, ty);
        } else {
            array.read(&index)
        };
        if array.cell == Type::F16 {
            let bits = format!("bitcast<u32>(vec2({cell}, 0h))");
            self.halves.insert(value, cell);
            return bits;
        }
        reinterpret(&cell, array.cell, ty.loaded())
    }

    /// The `f16` with these bits. One that is only moved is never converted.
    fn half(&self, bits: Value) -> String {
        let (bits, text) = (self.resolve(bits), self.operand(bits));
        // WGSL refuses a constant expression that is not finite.
        let hidden = if bits.constant().is_some() { " ^ args.zero" } else { "" };
        let known = self.halves.get(&bits).cloned();
        known.unwrap_or_else(|| format!("bitcast<vec2<f16>>({text}{hidden}).x"))
    }

    pub fn store(&mut self, memory: MemoryId, index: Value, value: Value) {
        let (array, ty) = (self.layout.array(memory), self.kernel.memory(memory).ty);
        if self.is_outside(memory, index) {
            return;
        }
        if array.cell == Type::F16 {
            return self.out.push(array.write(&self.index(index), &self.half(value)));
        }
        let (index, mut value) = (self.index(index), self.operand(value));
        if array.form == Form::Packed && is_narrow(ty) {
            let (cell, shift) = field(&index, ty);
            let (cell, mask) = (array.cell_at(&cell), ty.unsigned().range().1);
            let value = reinterpret(&value, ty.loaded(), Type::U32);
            self.out.push(format!("atomicAnd(&{cell}, ~({mask:#x}u << ({shift})));"));
            self.out.push(format!("atomicOr(&{cell}, ({value} & {mask:#x}u) << ({shift}));"));
            return;
        }
        if is_narrow(ty) {
            value = call("extractBits", &[&value, "0u", &format!("{}u", ty.bits())]);
        }
        if array.form == Form::Owned {
            self.out.push(format!("{}_own = {};", array.name, bare(&value)));
            self.out.push(format!("{}_set = true;", array.name));
        } else if ty.size() > array.cell.size() {
            // The mask is for constants, which WGSL would not narrow by itself.
            let (bits, [low, high]) = (reinterpret(&value, ty, Type::U64), halves(&index));
            self.out.push(array.write(&low, &format!("u32({bits} & 0xfffffffflu)")));
            self.out.push(array.write(&high, &format!("u32({bits} >> 32u)")));
        } else {
            self.out.push(array.write(&index, &reinterpret(&value, ty.loaded(), array.cell)));
        }
    }

    /// Writes four stores that fill a quad as one.
    pub fn store_quad(&mut self, stores: &[Stmt]) {
        let Stmt::Store(memory, index, _) = stores[0] else { unreachable!("a quad is stores") };
        if self.is_outside(memory, index) {
            return;
        }
        let (array, index) = (self.layout.array(memory), self.index(index));
        let cells = [0, 1, 2, 3].map(|at| {
            let value = stores[at].operands()[1];
            match array.cell {
                Type::F16 => self.half(value),
                cell => reinterpret(&self.operand(value), value.ty(), cell),
            }
        });
        let vector = call("vec4", &cells.each_ref().map(String::as_str));
        self.out.push(match array.form {
            Form::Vectors => format!("{}[{index} / 4u] = {vector};", array.name),
            _ => array.write(&format!("({index} / 4u)"), &widen::pack(&vector, Type::U8)),
        });
    }

    /// The expression that updates a memory and gives the old value.
    pub fn atomic(&mut self, op: AtomicOp, memory: MemoryId, index: Value, value: Value) -> String {
        let (array, ty) = (self.layout.array(memory), value.ty());
        if self.is_outside(memory, index) {
            return format!("{}()", ty.name());
        }
        let (index, value) = (self.index(index), self.operand(value));
        let in_cell = |text: &str| reinterpret(text, ty, array.cell);
        let builtin = match op {
            AtomicOp::CompareExchange(expected) => {
                let expected = in_cell(&self.operand(expected));
                let function = self.helpers.add(helpers::compare_exchange(array));
                let old = call(&function, &[&index, &expected, &in_cell(&value)]);
                return reinterpret(&old, array.cell, ty);
            }
            // A wrapping sum has the same bits with either sign.
            AtomicOp::Add if ty.is_int() => "atomicAdd".into(),
            AtomicOp::Add | AtomicOp::Min | AtomicOp::Max if ty != array.cell => {
                let function = self.helpers.add(helpers::update(array, op, ty));
                return call(&function, &[&index, &value]);
            }
            AtomicOp::Swap => "atomicExchange".into(),
            _ => format!("atomic{op:?}"),
        };
        let old = call(&builtin, &[&format!("&{}", array.cell_at(&index)), &in_cell(&value)]);
        reinterpret(&old, array.cell, ty)
    }
}
