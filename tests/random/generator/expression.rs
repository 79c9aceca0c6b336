//! Expressions. None has an effect, though one may panic.

use crate::code::{Code, binary};
use crate::scope::Generator;
use crate::types::{INTEGERS, Type, Type::*, U32};

impl Generator {
    /// A `ty`, with operations up to `depth` deep.
    pub fn value(&mut self, ty: Type, depth: u32) -> Code {
        let Some(depth) = depth.checked_sub(1).filter(|_| ty == Bool || self.chance(85)) else {
            return self.leaf(ty);
        };
        match (self.rng.u8(0..20), ty) {
            (0 | 1, _) => {
                let (test, a, b) = (self.test(), self.value(ty, depth), self.value(ty, depth));
                code!("(if {test} {{ {a} }} else {{ {b} }})"; test, a, b)
            }
            (2 | 3, _) if !self.helpers.is_empty() => self.call(ty, depth),
            (_, Bool) => self.logic(depth),
            (4..8, _) => {
                let (loaded, from) = self.load();
                self.cast(loaded, from, ty)
            }
            (8 | 9, _) => {
                let from = self.any_type();
                let value = self.value(from, depth);
                self.cast(value, from, ty)
            }
            (_, Float(_)) => self.float(ty, depth),
            _ => self.integer(ty, depth),
        }
    }

    fn leaf(&mut self, ty: Type) -> Code {
        let is_any = self.chance(35);
        let variable =
            self.variable(|it| it.ty == ty || is_any).or_else(|| self.variable(|_| true));
        match variable.filter(|_| self.chance(80)) {
            Some(variable) => self.cast(variable.name, variable.ty, ty),
            None => ty.literal(&mut self.rng, self.any_floats),
        }
    }

    pub fn cast(&mut self, value: Code, from: Type, to: Type) -> Code {
        let name = to.name();
        match (from, to) {
            _ if from == to => value,
            (_, Bool) => code!("({value} as u8 & 1u8 == 0u8)"; value),
            // Rust does not say which NaN an operation gives.
            (Float(_), Unsigned(32)) if self.any_floats && self.rng.bool() => {
                code!("({{ let f = {value} as f32; if f.is_nan() {{ 1u32 }} else {{ f.to_bits() }} }})"; value)
            }
            (_, Float(_)) if from == Bool || !self.any_floats => {
                code!("({value} as i8 as {name})"; value, name)
            }
            _ => code!("({value} as {name})"; value, name),
        }
    }

    fn call(&mut self, ty: Type, depth: u32) -> Code {
        let helper = self.pick(&self.helpers.clone());
        let ([first, second], name) =
            (helper.parameters.map(|ty| self.value(ty, depth)), helper.name);
        self.cast(code!("{name}(a, {first}, {second})"; first, second), helper.result, ty)
    }

    /// A condition that goes each way often.
    pub fn test(&mut self) -> Code {
        let order = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.rng.u8(0..8) {
            0..3 => {
                let (value, parts) = (self.value(U32, 1), self.rng.u32(3..7));
                code!("({value} % {parts}u32 {order} 1u32)"; value)
            }
            3..6 => {
                let (index, bound) = (self.index(), self.uniform_size());
                code!("({index} {order} {bound})"; index, bound)
            }
            _ => self.logic(1),
        }
    }

    fn logic(&mut self, depth: u32) -> Code {
        if depth > 0 && self.chance(40) {
            let (a, op, b) = (self.test(), self.pick(&["&&", "||", "&& !", "&", "^"]), self.test());
            return code!("({a} {op} {b})"; a, b);
        }
        let (ty, order) = (self.any_type(), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        let (a, b) = (self.value(ty, depth), self.leaf(ty));
        code!("({a} {order} {b})"; a, b)
    }

    fn integer(&mut self, ty: Type, depth: u32) -> Code {
        let (a, name) = (self.value(ty, depth), ty.name());
        match self.rng.u8(0..20) {
            0..9 => {
                binary(&a, self.pick(&["+", "+", "-", "*", "&", "|", "^"]), &self.value(ty, depth))
            }
            9..12 => binary(&a, self.pick(&["<<", ">>"]), &self.value(U32, 0)),
            12..15 => self.division(ty, &a, depth),
            15 | 16 => {
                let methods =
                    ["min", "max", "min", "max", "saturating_add", "saturating_sub", "abs_diff"];
                let (method, b) = (self.pick(&methods), self.value(ty, depth));
                code!("({a}.{method}({b}) as {name})"; a, b, name)
            }
            17 => {
                let methods =
                    ["count_ones()", "leading_zeros()", "trailing_zeros()", "rotate_left(5)"];
                let method = self.pick(&methods);
                code!("({a}.{method} as {name})"; a, name)
            }
            18 if matches!(ty, Signed(_)) => code!("(-{a})", "{a}.wrapping_neg()"; a),
            _ => code!("(!{a})"; a),
        }
    }

    fn division(&mut self, ty: Type, a: &Code, depth: u32) -> Code {
        let (op, method) = self.pick(&[("/", "div"), ("%", "rem")]);
        if self.rng.bool() {
            let divisors = [1, 2, 3, 4, 7, 8, 10, 16, 64, 100, -2, -5, -128];
            return binary(a, op, &ty.integer(self.pick(&divisors) as u64));
        }
        let (b, one) = (self.value(ty, depth), ty.integer(1));
        match self.is_reckless && self.chance(20) {
            true => binary(a, op, &b),
            false => code!("{a}.wrapping_{method}({b} | {one})"; a, b, one),
        }
    }

    fn float(&mut self, ty: Type, depth: u32) -> Code {
        let (a, b) = (self.value(ty, depth), self.value(ty, depth));
        match self.rng.u8(0..8) {
            // Either zero may be the lesser, and adding another hides which.
            0 | 1 => {
                let method = self.pick(&["min", "max"]);
                code!("({a}.{method}({b}) + 0.0)"; a, b)
            }
            2 => code!("(-{a}.abs())"; a),
            // Whole numbers this small are exact in any order, fused or not.
            _ if !self.any_floats => {
                let (c, op) = (self.leaf(ty), self.pick(&["+", "-"]));
                code!("({a} * {b} {op} {c}).clamp(-1000.0, 1000.0)"; a, b, c)
            }
            3 => {
                let method = self.pick(&["sqrt", "floor", "ceil", "trunc", "round_ties_even"]);
                code!("{a}.{method}()"; a)
            }
            _ => {
                let op = self.pick(&["+", "-", "*", "/"]);
                code!("({a} {op} {b})"; a, b)
            }
        }
    }

    /// A count of iterations, under 5.
    pub fn count(&mut self) -> Code {
        if self.chance(30) {
            return Size.integer(self.rng.u64(0..5));
        }
        let ty = self.pick(&INTEGERS);
        let value = self.value(ty, 1);
        binary(&self.cast(value, ty, Size), "%", &Size.integer(5))
    }
}
