//! What a single unit does between two barriers, and what a helper does.

use crate::code::{Code, binary, size};
use crate::scope::{Generator, per_unit};
use crate::types::{Type, Type::Size, U32};

impl Generator {
    /// A few statements, nested up to `depth` deep. What they declare ends with them.
    pub fn block(&mut self, depth: u32) -> Code {
        let count = self.rng.u8(1..=3);
        self.nested(|it| (0..count).map(|_| it.statement(depth)).collect())
    }

    pub fn statement(&mut self, depth: u32) -> Code {
        let chosen = match (self.rng.u8(0..24), depth.checked_sub(1)) {
            (0..5, Some(depth)) => Some(self.branch(depth)),
            (5..9, Some(depth)) => Some(self.repeat(depth)),
            (9, Some(depth)) => Some(self.choice(depth)),
            (10..13, _) => self.exit(),
            (13..17, _) => self.store(),
            (17, _) if self.knows_unit() => Some(self.update_bins()),
            (18, _) => {
                self.variable(|it| it.is_mutable).map(|it| self.load_record(&it.name, it.ty))
            }
            (19, _) => Some(self.declaration()),
            _ => None,
        };
        chosen.unwrap_or_else(|| self.assignment())
    }

    fn declaration(&mut self) -> Code {
        let (name, ty) = (self.fresh("v"), self.any_type());
        let value = if ty == Size { self.index() } else { self.value(ty, 2) };
        self.declare(code!("{name}"), ty, true);
        code!("let mut {name} = {value};\n"; value)
    }

    fn assignment(&mut self) -> Code {
        let Some(variable) = self.variable(|it| it.is_mutable) else { return self.declaration() };
        let (name, ty) = (variable.name, variable.ty);
        let value = match ty {
            Type::Bool | Type::Float(_) => self.value(ty, 2),
            // These two keep a variable stepping with the unit, or the same for all.
            Size if self.rng.bool() => binary(&name, "+", &self.uniform_size()),
            _ if self.chance(20) => ty.literal(&mut self.rng, false),
            _ => binary(&self.value(ty, 2), self.pick(&["+", "-", "^"]), &name),
        };
        code!("{name} = {value};\n"; name, value)
    }

    fn store(&mut self) -> Option<Code> {
        if self.knows_unit() && !self.scope.is_inside && self.rng.bool() {
            return Some(self.if_inside(|it| it.store().unwrap_or_default()));
        }
        if self.scope.is_inside && self.chance(15) {
            let (output, seed) = (self.pick(&self.outputs.clone()), self.value(U32, 0));
            return Some(self.store_record(output, &seed));
        }
        let (element, ty) = self.own_element(false)?;
        let mut value = self.value(ty, 2);
        if self.reads_outputs {
            value = binary(&value, "+", &element);
        }
        Some(code!("{element} = {value};\n"; element, value))
    }

    /// Puts what `write` gives under the test that the unit has elements of the outputs.
    pub fn if_inside(&mut self, write: impl FnOnce(&mut Self) -> Code) -> Code {
        let body = self.nested(|it| {
            it.scope.is_inside = true;
            write(it)
        });
        let inside = per_unit("inside");
        code!("if {inside} {{\n{body}}}\n"; inside, body)
    }

    fn branch(&mut self, depth: u32) -> Code {
        let (test, then) = (self.test(), self.block(depth));
        let otherwise = if self.chance(40) { self.block(depth) } else { Code::default() };
        code!("if {test} {{\n{then}}} else {{\n{otherwise}}}\n"; test, then, otherwise)
    }

    fn choice(&mut self, depth: u32) -> Code {
        let (value, [a, b, c]) = (self.value(U32, 1), [depth, 0, 0].map(|depth| self.block(depth)));
        code!("match {value} % 7u32 {{\n0 | 5 => {{\n{a}}}\n1..=2 => {{\n{b}}}\n_ => {{\n{c}}}\n}}\n"; value, a, b, c)
    }

    fn repeat(&mut self, depth: u32) -> Code {
        let (count, label, name) = (self.count(), self.fresh("'l"), self.fresh("i"));
        let body = self.nested(|it| {
            it.declare(code!("{name}"), Size, false);
            it.scope.loops.push(label.clone());
            let (first, rest) = (it.exit().filter(|_| it.chance(30)), it.block(depth));
            let last = it.exit().filter(|_| it.chance(30));
            [first, Some(rest), last].into_iter().flatten().collect::<Code>()
        });
        let (zero, one) = (size(0), size(1));
        let head = match self.rng.u8(0..7) {
            0 => code!("{label}: for {name} in ({zero}..={count}).rev() {{"; zero, count),
            1 => code!("{label}: for {name} in ({count}..7).step_by(2) {{"; count),
            2 => {
                code!("let mut {name} = {count};\n{label}: while {name} > 0 {{ {name} -= {one};"; count, one)
            }
            3 => {
                code!("let mut {name} = {count};\n{label}: loop {{ {name} += 1; if {name} > 4 {{ break; }}"; count)
            }
            // This counter ends its loop by wrapping.
            4 => {
                let (start, next) = (size(0xffff_fffc), binary(&code!("{name}"), "+", &size(3)));
                code!("let mut {name} = {start};\n{label}: while {name} > {count} + 9 {{ {name} = {next};"; start, count, next)
            }
            _ => code!("{label}: for {name} in {zero}..{count} {{"; zero, count),
        };
        code!("{head}\n{body}}}\n"; head, body)
    }

    /// A `break`, `continue` or `return` that some units take.
    fn exit(&mut self) -> Option<Code> {
        let label = self.rng.choice(self.scope.loops.clone()).filter(|_| self.chance(80));
        let (mut test, leave) = (self.test(), self.pick(&["break", "continue"]));
        let exit = match (label, self.scope.helper) {
            (Some(label), _) => code!("{leave} {label}"),
            (None, Some(result)) => {
                let value = self.value(result, 1);
                code!("return {value}"; value)
            }
            (None, None) if self.scope.may_return => {
                // Few should, since they skip the stores at the end.
                test = binary(&test, "&&", &self.test());
                code!("return", "continue 'unit")
            }
            (None, None) => return None,
        };
        let before = if self.chance(40) { self.nested(Self::assignment) } else { Code::default() };
        Some(code!("if {test} {{\n{before}{exit};\n}}\n"; test, before, exit))
    }
}
