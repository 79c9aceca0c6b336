//! Indices, loads and stores.

use crate::code::{Code, binary, size};
use crate::scope::{Generator, per_unit};
use crate::types::{Type, Type::Size, U32};

/// How the units that are inside, which `id` numbers from 0 to `n`, are matched with places.
#[derive(Clone, Copy)]
pub enum Order {
    Forward,
    Backward,
    Rotated(usize),
    /// Units whose numbers differ by these bits change places.
    Swapped(usize),
}

/// An output, of which each unit that is inside owns so many `slots`.
#[derive(Clone, Copy)]
pub struct Output {
    pub name: &'static str,
    pub ty: Type,
    pub slots: usize,
    pub order: Order,
    /// Whether a unit's slots are side by side, and not `n` apart.
    pub is_woven: bool,
}

/// What units may do with a piece of group memory, until the next barrier.
#[derive(Clone, Copy, Default)]
pub enum TileUse {
    #[default]
    None,
    ReadAny,
    UseOwn(Order),
}

pub const INPUTS: [&str; 3] = ["a", "b", "c"];

fn element(array: &Code, index: &Code) -> Code {
    code!("{array}[{index}]", "{array}[{index} as usize]"; array, index)
}

fn length(array: &str) -> Code {
    code!("{array}.len()", "({array}.len() as u32)")
}

impl Order {
    /// Maps the numbers below `count` onto themselves.
    fn place(self, id: &Code, count: &Code) -> Code {
        match self {
            Self::Forward => id.clone(),
            Self::Backward => binary(&binary(count, "-", &size(1)), "-", id),
            Self::Rotated(by) => binary(&binary(id, "+", &size(by)), "%", count),
            Self::Swapped(bits) => {
                let other = binary(id, "^", &size(bits));
                code!("(if {other} < {count} {{ {other} }} else {{ {id} }})"; other, count, id)
            }
        }
    }
}

impl Output {
    pub fn slot(&self, slot: &Code) -> Code {
        let (name, n) = (self.name, code!("n"));
        let place = self.order.place(&per_unit("id"), &n);
        let index = match self.is_woven {
            true => binary(&binary(&place, "*", &size(self.slots)), "+", slot),
            false => binary(&binary(slot, "*", &n), "+", &place),
        };
        element(&code!("{name}"), &index)
    }
}

impl Generator {
    pub fn order(&mut self) -> Order {
        match self.rng.u8(0..8) {
            0 => Order::Backward,
            1 => Order::Rotated(self.rng.usize(1..40)),
            2 => Order::Swapped(self.pick(&[1, 2, 5, 8, 16, 32])),
            _ => Order::Forward,
        }
    }

    /// A `usize` that is the same for a whole group, and near the range of ids.
    pub fn uniform_size(&mut self) -> Code {
        match self.variable(|it| it.ty == Size && it.is_uniform).filter(|_| self.chance(60)) {
            Some(variable) => variable.name,
            None => size(self.rng.usize(0..70)),
        }
    }

    /// A `usize` such as kernels index with: mostly one that steps with the unit.
    pub fn index(&mut self) -> Code {
        let start = match self.variable(|it| it.ty == Size) {
            _ if self.knows_unit() && self.chance(60) => per_unit("id"),
            Some(variable) => variable.name,
            None => return self.uniform_size(),
        };
        (0..self.rng.u8(0..3)).fold(start, |index, _| match self.rng.u8(0..12) {
            0..3 => binary(&index, "+", &self.uniform_size()),
            3 => binary(&index, "-", &size(self.rng.usize(1..20))),
            4 => binary(&self.uniform_size(), "-", &index),
            5 | 6 => binary(&index, "*", &size(self.pick(&[2, 3, 4, 5, 8]))),
            7 => binary(&index, self.pick(&["/", "%"]), &size(self.pick(&[2, 7, 8, 64, 128]))),
            8 => binary(&index, self.pick(&["^", "&", "|"]), &size(self.pick(&[1, 4, 15, 63]))),
            9 => {
                let (method, bound) = (self.pick(&["min", "max"]), self.uniform_size());
                code!("{index}.{method}({bound})"; index, bound)
            }
            _ => binary(&index, "+", &self.value(Size, 0)),
        })
    }

    /// Reads any memory that can be read here.
    pub fn load(&mut self) -> (Code, Type) {
        let own = self.own_element(true).filter(|_| self.chance(35));
        let tile = self.rng.usize(0..2);
        match (own, self.scope.tiles[tile]) {
            (Some(own), _) => own,
            (_, TileUse::ReadAny) if self.chance(70) => {
                let (start, step) = (per_unit("local"), self.uniform_size());
                let index = if self.rng.bool() { binary(&start, "+", &step) } else { self.index() };
                (element(&code!("tile{tile}"), &binary(&index, "%", &size(self.units()))), U32)
            }
            _ => self.load_input(),
        }
    }

    /// A helper is given only the first.
    fn input(&mut self) -> (&'static str, Type) {
        let nth = if self.scope.helper.is_some() { 0 } else { self.rng.usize(0..3) };
        (INPUTS[nth], self.inputs[nth])
    }

    fn load_input(&mut self) -> (Code, Type) {
        let ((name, ty), index) = (self.input(), self.index());
        let (array, len) = (code!("{name}"), length(name));
        let last = binary(&len, "-", &size(1));
        let index = match self.rng.u8(0..10) {
            0..3 if self.is_reckless => index,
            3 | 4 => binary(&index, "%", &len),
            5 => code!("{index}.min({last})"; index, last),
            6 => {
                let size = Size.name();
                code!("(({index} as i32).max(0).min({last} as i32) as {size})"; index, last, size)
            }
            _ => {
                let (loaded, other) = (element(&array, &index), ty.literal(&mut self.rng, false));
                return (
                    code!("(if {index} < {len} {{ {loaded} }} else {{ {other} }})"; index, len, loaded, other),
                    ty,
                );
            }
        };
        (element(&array, &index), ty)
    }

    /// A statement that reads neighbouring elements, as a struct's fields are read, into `target`.
    pub fn load_record(&mut self, target: &Code, to: Type) -> Code {
        let ((name, _), stride) = (self.input(), self.pick(&[2, 3, 4, 4, 6, 8]));
        let count = if self.chance(70) { stride } else { self.rng.usize(2..=stride) };
        let (start, len) = (binary(&self.index(), "*", &size(stride)), length(name));
        let (mut fields, mut sum) = (Code::default(), code!("0u32"));
        for nth in 0..count {
            let loaded = element(&code!("{name}"), &binary(&code!("start"), "+", &size(nth)));
            fields += code!("let field{nth} = {loaded};\n"; loaded);
            sum = binary(&binary(&sum, "*", &code!("3u32")), "+", &code!("(field{nth} as u32)"));
        }
        let (sum, end) = (self.cast(sum, U32, to), binary(&code!("start"), "+", &size(count)));
        code!(
            "{{ let start = {start};\nif start < {len} && {end} <= {len} {{\n{fields}{target} = {sum};\n}} }}\n";
            start, len, end, fields, target, sum
        )
    }

    /// An element that no other unit uses until the next barrier.
    pub fn own_element(&mut self, is_read: bool) -> Option<(Code, Type)> {
        let (tile, output) = (self.rng.usize(0..2), self.pick(&self.outputs.clone()));
        match (self.rng.choice(self.scope.arrays.clone()), self.scope.tiles[tile]) {
            _ if !self.knows_unit() => None,
            (Some((array, len)), _) if self.chance(40) => {
                Some((element(&array, &self.below(len)), U32))
            }
            (_, TileUse::UseOwn(order)) if self.chance(70) => {
                Some((self.own_in_tile(tile, order), U32))
            }
            _ if !self.scope.is_inside || is_read && !self.reads_outputs => None,
            _ => Some((output.slot(&self.below(output.slots)), output.ty)),
        }
    }

    pub fn own_in_tile(&self, tile: usize, order: Order) -> Code {
        element(&code!("tile{tile}"), &order.place(&per_unit("local"), &size(self.units())))
    }

    fn below(&mut self, len: usize) -> Code {
        match self.chance(65) {
            true => size(self.rng.usize(..len)),
            false => binary(&self.value(Size, 0), "%", &size(len)),
        }
    }

    /// Statements that write all of the unit's slots in an output, one straight after another.
    pub fn store_record(&mut self, output: Output, seed: &Code) -> Code {
        let (mut values, mut stores) = (Code::default(), Code::default());
        for nth in 0..output.slots {
            let (slot, mut value) =
                (output.slot(&size(nth)), binary(seed, "+", &self.value(U32, 0)));
            if self.reads_outputs {
                value = binary(&value, "+", &code!("({slot} as u32)"; slot));
            }
            let value = self.cast(value, U32, output.ty);
            values += code!("let field{nth} = {value};\n"; value);
            stores += code!("{slot} = field{nth};\n"; slot);
        }
        code!("{{\n{values}{stores}}}\n"; values, stores)
    }

    pub fn update_bins(&mut self) -> Code {
        let (index, value) = (binary(&self.index(), "%", &length("bins")), self.value(U32, 1));
        let (bin, method) = (element(&code!("bins"), &index), self.update);
        let new = match method {
            "add" => binary(&bin, "+", &value),
            "xor" => binary(&bin, "^", &value),
            _ => code!("{bin}.{method}({value})"; bin, value),
        };
        code!("{bin}.fetch_{method}({value});\n", "{bin} = {new};\n"; bin, value, new)
    }
}
