//! What a whole group does together. The twin has a loop over the units for each phase between two
//! barriers, and plain control flow around those.

use crate::code::{Code, size};
use crate::memory::TileUse;
use crate::scope::{Generator, per_unit};
use crate::types::{Type, Type::Size, U32};

/// Statements for every unit.
pub fn each_unit(body: &Code) -> Code {
    code!("{{\n{body}}}\n", "'unit: for unit in 0..UNITS {{\n{body}}}\n"; body)
}

/// Declares a variable that lives across barriers.
pub fn keep(name: &str, value: &Code) -> Code {
    code!("let mut {name} = {value};\n", "let mut {name}: [_; UNITS] = from_fn(|unit| {value});\n"; value)
}

impl Generator {
    /// Declares a variable that lives across barriers, with any value.
    pub fn kept_variable(&mut self, ty: Type) -> Code {
        let (name, is_uniform) = (self.fresh("v"), self.chance(30));
        let value = match ty {
            _ if is_uniform => self.uniformly(|it| it.value(ty, 1)),
            Size => self.index(),
            _ => self.value(ty, 2),
        };
        self.declare(per_unit(&name), ty, true);
        keep(&name, &value)
    }

    fn uniformly(&mut self, write: impl FnOnce(&mut Self) -> Code) -> Code {
        self.nested(|it| {
            it.scope.is_uniform = true;
            write(it)
        })
    }

    /// Steps that all units take together. Each that uses group memory ends in a barrier.
    pub fn steps(&mut self, depth: u32, in_loop: bool) -> Code {
        let count = self.rng.u8(2..=3);
        self.nested(|it| (0..count).map(|_| it.step(depth, in_loop)).collect())
    }

    fn step(&mut self, depth: u32, in_loop: bool) -> Code {
        match (self.rng.u8(0..12), depth.checked_sub(1)) {
            (0..4, Some(depth)) => {
                let (count, name, zero) = (self.uniformly(Self::count), self.fresh("i"), size(0));
                let body = self.nested(|it| {
                    it.declare_uniform(code!("{name}"), Size);
                    it.steps(depth, true)
                });
                code!("for {name} in {zero}..={count} {{\n{body}}}\n"; zero, count, body)
            }
            (4, Some(depth)) => {
                let (test, body) = (self.uniformly(Self::test), self.steps(depth, in_loop));
                code!("if {test} {{\n{body}}}\n"; test, body)
            }
            (5 | 6, _) if in_loop => {
                let (test, leave) = (self.uniformly(Self::test), self.pick(&["break", "continue"]));
                code!("if {test} {{ {leave}; }}\n"; test)
            }
            (7, _) => self.collective(),
            (8, _) => each_unit(&self.block(1)),
            _ => self.phase(),
        }
    }

    fn collective(&mut self) -> Code {
        let (name, value) = (self.fresh("u"), self.value(U32, 1));
        let (function, fold) =
            self.pick(&[("sum", "wrapping_add"), ("min", "min"), ("max", "max")]);
        self.declare_uniform(code!("{name}"), U32);
        code!(
            "let {name} = group_{function}({value});\n",
            "let {name} = (0..UNITS).map(|unit| {value}).reduce(u32::{fold}).unwrap();\n";
            value
        )
    }

    /// Each unit reads one piece of group memory anywhere, and writes its own element of the other.
    fn phase(&mut self) -> Code {
        let (written, order) = (self.rng.usize(0..2), self.order());
        let body = self.nested(|it| {
            it.scope.tiles = [TileUse::ReadAny; 2];
            it.scope.tiles[written] = TileUse::UseOwn(order);
            let (own, (loaded, ty)) = (it.own_in_tile(written, order), it.load());
            let (value, loaded) = (it.value(U32, 1), it.cast(loaded, ty, U32));
            let test = if it.chance(30) { it.test() } else { code!("true") };
            let rest = if it.chance(60) { it.block(1) } else { Code::default() };
            code!("if {test} {{ {own} = {value} ^ {loaded}; }}\n{rest}"; test, own, value, loaded, rest)
        });
        let body = each_unit(&body);
        code!("{body}barrier();\n", "{body}"; body)
    }
}
