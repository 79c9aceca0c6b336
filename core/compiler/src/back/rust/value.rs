//! Writes values.
//!
//! A uniform value is a scalar, a linear one is the scalar in its first lane, and a varying one is
//! a vector. Signed integers are kept as unsigned ones.

use super::writer::{Version, Writer, put};
use crate::ir::{Binary, Builtin, Const, Expr, SubgroupOp, Type, Unary, Value, Var};
use crate::passes::shape::Shape;

/// The name of the type that holds a `ty`.
pub fn kind(ty: Type) -> &'static str {
    if ty.is_int() { ty.unsigned().name() } else { ty.name() }
}

pub fn zero(ty: Type) -> String {
    literal(Const { ty, bits: 0 })
}

pub fn literal(c: Const) -> String {
    let kind = kind(c.ty);
    match c.ty {
        Type::Bool => (c.bits == 1).to_string(),
        Type::F32 if c.as_float().is_finite() => format!("({:?}f32)", c.as_float() as f32),
        Type::F64 if c.as_float().is_finite() => format!("({:?}f64)", c.as_float()),
        Type::F32 | Type::F64 => format!("{kind}::from_bits({:#x})", c.bits),
        _ => format!("{}{kind}", c.bits),
    }
}

/// `CountOnes` as `count_ones`.
pub fn snake_case(name: impl std::fmt::Debug) -> String {
    let mut out = String::new();
    for letter in format!("{name:?}").chars() {
        if letter.is_uppercase() && !out.is_empty() {
            out.push('_');
        }
        out.push(letter.to_ascii_lowercase());
    }
    out
}

/// The name of the way to combine two values of a type, in `kernlet_kernel::lanes`.
pub fn combiner(op: &str, ty: Type) -> String {
    let signs_matter = matches!(op, "Min" | "Max");
    format!("__k::{op}{}", if signs_matter { ty.name() } else { kind(ty) }.to_uppercase())
}

/// The method of `Lanes` that computes `expr`, unless it changes no bits, and its operands.
pub fn operation(ty: Type, expr: Expr, strict: bool) -> (Option<String>, Vec<Value>) {
    let mut operands = expr.operands();
    let from = operands[0].ty();
    let name = match expr {
        Expr::Unary(Unary::Fence, _) => None,
        Expr::Unary(op, _) => Some(format!("{}_{}", snake_case(op), kind(from))),
        // With a constant on one side there is one NaN less to look out for.
        Expr::Binary(op @ (Binary::Min | Binary::Max), a, b) if is_number(a) || is_number(b) => {
            operands = if is_number(a) { vec![a, b] } else { vec![b, a] };
            Some(format!("{}_{}", if op == Binary::Min { "lesser" } else { "greater" }, ty.name()))
        }
        Expr::Binary(op, ..) => {
            use Binary::*;
            let signs_matter = matches!(op, MulHigh | Div | Rem | Shr | Min | Max | Lt | Le);
            Some(format!(
                "{}_{}",
                snake_case(op),
                if signs_matter { from.name() } else { kind(from) }
            ))
        }
        Expr::MulAdd(..) if strict => Some(format!("fma_{}", ty.name())),
        Expr::MulAdd(..) => Some(format!("mul_add_{}", ty.name())),
        Expr::Select(..) => Some(format!("select_{}", kind(ty))),
        _ if kind(from) == kind(ty) => None,
        Expr::Bitcast(_) if ty.is_float() => Some(format!("from_bits_{}", ty.name())),
        Expr::Bitcast(_) => Some(format!("to_bits_{}", from.name())),
        _ if from.is_float() || ty.is_float() => Some(format!("{}_to_{}", from.name(), ty.name())),
        _ if ty.size() == 8 => Some(format!("{}_to_u64", from.name())),
        _ => Some("u64_to_u32".into()),
    };
    (name, operands)
}

impl Writer<'_> {
    /// A value in whatever form its shape gives it.
    pub fn name(&self, value: Value) -> String {
        match value {
            Value::Const(constant) => literal(constant),
            _ if self.row > 0
                && self.plan.steady.local.contains(&value)
                && !self.common.contains(&value) =>
            {
                format!("{value}_{}", self.row)
            }
            _ => value.to_string(),
        }
    }

    pub fn var(&self, var: Var) -> String {
        if self.row > 0 { format!("x{}_{}", var.id, self.row) } else { format!("x{}", var.id) }
    }

    /// A uniform value, or the base of a linear one.
    pub fn scalar(&self, value: Value) -> String {
        assert_ne!(self.shapes().of(value), Shape::Varying, "{value} is no scalar");
        self.name(value)
    }

    /// Any value, as a vector.
    pub fn vector(&self, value: Value) -> String {
        match self.shapes().of(value) {
            Shape::Uniform => format!("s.splat_{}({})", kind(value.ty()), self.name(value)),
            Shape::Linear(_) => format!("{}.lanes()", self.linear(value)),
            Shape::Varying => self.name(value),
        }
    }

    /// A 32-bit value's bits, as a vector.
    pub fn words(&self, value: Value) -> String {
        let vector = self.vector(value);
        if value.ty() == Type::F32 { format!("s.to_bits_f32({vector})") } else { vector }
    }

    /// A uniform integer, made ready to divide vectors by.
    pub fn divisor(&self, value: Value) -> String {
        format!("__k::Divisor::<{}>::new({})", value.ty().is_signed(), self.name(value))
    }

    pub fn linear(&self, value: Value) -> String {
        let Shape::Linear(stride) = self.shapes().of(value) else { unreachable!() };
        format!("Linear::<_, {stride}, {}>(s, {})", value.ty().is_signed(), self.name(value))
    }

    pub fn define(&mut self, value: Value, expr: Expr) {
        if self.row_is_ready && self.plan.steady.of_row.contains(&value) {
            return;
        }
        if self.shapes().guessed.contains(&value) {
            let (pattern, guess) = self.guess(value, expr);
            put!(self, "let ({pattern}, holds) = {guess};");
            return put!(self, "if holds < s.count() {{ break 'fast; }}");
        }
        let text = match expr {
            Expr::Builtin(builtin) => self.builtin(builtin),
            Expr::Word(word) => format!("w{word}"),
            Expr::Len(buffer) => format!("b{buffer}.len"),
            Expr::Get(var) => self.var(var),
            Expr::Load(memory, index) => self.load_in_loop(value, memory, index),
            Expr::GroupLoad(memory, index) => self.load(value, memory, Value::u32(index)),
            Expr::Atomic(op, memory, index, operand) => {
                self.atomic(value, op, memory, index, operand)
            }
            Expr::Subgroup(op, operand) => self.subgroup(op, operand),
            _ => self.arithmetic(value, expr),
        };
        put!(self, "let {} = {text};", self.name(value));
    }

    fn builtin(&self, builtin: Builtin) -> String {
        let axes = ["x", "y", "z"];
        match builtin {
            Builtin::LocalId(1) if self.row > 0 => format!("ly + {}", self.row),
            Builtin::LocalIndex if self.row > 0 => {
                format!("unit + {}", self.row * self.plan.kernel.group[0])
            }
            Builtin::GlobalId(axis) | Builtin::LocalId(axis) => format!("l{}", axes[axis]),
            Builtin::LocalIndex => "unit".into(),
            Builtin::GroupId(axis) => format!("g{}", axes[axis]),
            Builtin::GroupCount(axis) => format!("groups[{axis}]"),
            Builtin::SubgroupLane => "0u32".into(),
            Builtin::SubgroupSize if self.version == Version::Group => "r.count()".into(),
            Builtin::SubgroupSize => "s.count()".into(),
            Builtin::SubgroupId => "unit / s.count()".into(),
            Builtin::SubgroupCount => {
                format!("{}u32.div_ceil(r.count())", self.plan.kernel.units())
            }
        }
    }

    fn arithmetic(&self, value: Value, expr: Expr) -> String {
        let ty = value.ty();
        let (name, operands) = operation(ty, expr, self.plan.kernel.strict);
        let varying = self.shapes().of(value) == Shape::Varying;
        let from = operands[0].ty();
        if let Expr::Binary(op @ (Binary::Div | Binary::Rem), a, b) = expr
            && varying
            && ty.is_int()
            && ty.size() == 4
            && self.shapes().of(b) == Shape::Uniform
        {
            let name = if op == Binary::Div { "quotient" } else { "remainder" };
            let ready = if self.plan.is_of_group(b) { format!("by_{b}") } else { self.divisor(b) };
            return format!("{ready}.{name}(s, {})", self.vector(a));
        }
        let list = |text: &dyn Fn(Value) -> String| {
            operands.iter().map(|&operand| text(operand)).collect::<Vec<_>>().join(", ")
        };
        // These have no scalar form without `std`, but every SIMD level has the instruction.
        let scalar_is_slow = matches!(expr, Expr::MulAdd(..))
            || matches!(expr, Expr::Unary(op, _) if !matches!(op, Unary::Not | Unary::Neg | Unary::Abs));
        match (name, varying) {
            (None, true) => self.vector(operands[0]),
            (None, false) => self.name(operands[0]),
            (Some(name), true) => format!("s.{name}({})", list(&|operand| self.vector(operand))),
            (Some(name), false) if scalar_is_slow && (from.is_float() || ty.is_float()) => {
                let splat =
                    |operand: Value| format!("r.splat_{}({})", kind(from), self.name(operand));
                format!("r.{name}({}).lanes()[0]", list(&splat))
            }
            (Some(name), false) => format!("One.{name}({})", list(&|operand| self.name(operand))),
        }
    }

    fn subgroup(&self, op: SubgroupOp, operand: Value) -> String {
        let (ty, active) = (operand.ty(), self.active());
        let reduce = |op: &str| {
            let (how, words) = (combiner(op, ty), self.words(operand));
            (format!("__k::reduce::<{how}, _>(s, {words}, {active})"), "One")
        };
        let scan = |inclusive: bool| {
            let (add, words) = (combiner("Add", ty), self.words(operand));
            (format!("__k::scan::<{add}, _, {inclusive}>(s, {words}, {active})"), "s")
        };
        let voters = || format!("{active}.and(s, {}).bits", self.mask(operand));
        let (bits, level) = match op {
            SubgroupOp::Sum => reduce("Add"),
            SubgroupOp::Min => reduce("Min"),
            SubgroupOp::Max => reduce("Max"),
            SubgroupOp::InclusiveSum => scan(true),
            SubgroupOp::ExclusiveSum => scan(false),
            SubgroupOp::First => {
                (format!("__k::first_active({}, {active})", self.words(operand)), "One")
            }
            SubgroupOp::Shuffle(from) => {
                (format!("s.shuffle({}, {})", self.words(operand), self.vector(from)), "s")
            }
            SubgroupOp::Any => return format!("{} != 0", voters()),
            SubgroupOp::Ballot(0) => return format!("{} as u32", voters()),
            SubgroupOp::Ballot(_) => return "0u32".into(),
        };
        if ty == Type::F32 { format!("{level}.from_bits_f32({bits})") } else { bits }
    }
}

/// Whether it is a float constant other than NaN.
fn is_number(value: Value) -> bool {
    value.constant().is_some_and(|c| c.ty.is_float() && !c.as_float().is_nan())
}
