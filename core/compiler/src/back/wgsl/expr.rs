//! Writes expressions, with the meaning that [`fold`](crate::ir::fold) gives them.

use super::helpers;
use super::text::{AXES, call, reinterpret};
use super::watch::FAULT_WORD;
use super::writer::Writer;
use crate::ir::{Binary, Builtin, Const, Expr, SubgroupOp, Type, Unary, Value};

/// A constant as an expression.
pub fn literal(constant: Const) -> String {
    let Const { ty, bits } = constant;
    let (int, float) = (constant.as_int(), constant.as_float());
    let text = match ty {
        Type::Bool => (bits == 1).to_string(),
        // WGSL refuses a constant expression that is not finite.
        Type::F32 if !float.is_finite() => format!("bitcast<f32>({bits:#x}u ^ args.zero)"),
        Type::F64 if !float.is_finite() => format!("bitcast<f64>({bits:#x}lu ^ u64(args.zero))"),
        Type::F32 => format!("{:?}f", float as f32),
        Type::F64 => format!("{float:?}lf"),
        // The minus is an operator, and what follows it would be too large.
        Type::I32 | Type::I64 if int == ty.range().0 => format!("{}({} - 1)", ty.name(), int + 1),
        Type::U32 if int > 0xffff => format!("{int:#x}u"),
        Type::U32 => format!("{int}u"),
        Type::I32 => format!("{int}i"),
        Type::U64 => format!("{int}lu"),
        Type::I64 => format!("{int}li"),
        _ => unreachable!("the passes leave no {ty:?} values"),
    };
    if text.starts_with('-') { format!("({text})") } else { text }
}

impl Writer<'_> {
    /// The expression that computes `value`.
    pub fn expr(&mut self, value: Value, expr: Expr) -> String {
        let ty = value.ty();
        match expr {
            Expr::Builtin(builtin) => self.builtin(builtin),
            FAULT_WORD => "atomicLoad(&faults[args.slot])".into(),
            Expr::Word(number) => format!("args.word{number}"),
            Expr::Len(buffer) => format!("args.len{buffer}"),
            Expr::Unary(op, a) => self.unary(op, a),
            Expr::Binary(op, a, b) if ty.is_float() || op.compares() && a.ty().is_float() => {
                self.float_binary(op, a, b)
            }
            Expr::Binary(op, a, b) => self.int_binary(op, a, b),
            Expr::MulAdd(a, b, c) => {
                let mut first = self.operand(a);
                // WGSL refuses a constant expression that overflows.
                if a.constant().and(b.constant()).is_some() {
                    first = self.fence(&first, ty);
                }
                let sum = call("fma", &[&first, &self.operand(b), &self.operand(c)]);
                self.rounded(sum, ty)
            }
            Expr::Select(test, a, b) => self.call("select", &[b, a, test]),
            Expr::Cast(a) => self.cast(a, ty),
            Expr::Bitcast(a) => reinterpret(&self.operand(a), a.ty(), ty),
            Expr::Get(var) => format!("x{}", var.id),
            Expr::Load(memory, index) => self.load(value, memory, index),
            Expr::GroupLoad(memory, index) => self.load(value, memory, Value::u32(index)),
            Expr::Atomic(op, memory, index, a) => self.atomic(op, memory, index, a),
            Expr::Subgroup(op, a) => self.subgroup(op, a),
        }
    }

    fn call(&self, function: &str, values: &[Value]) -> String {
        let texts: Vec<String> = values.iter().map(|&value| self.operand(value)).collect();
        call(function, &texts.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn call_helper(&mut self, helper: impl Into<String>, values: &[Value]) -> String {
        let function = self.helpers.add(helper);
        self.call(&function, values)
    }

    fn infix(&self, a: Value, operator: &str, b: Value) -> String {
        format!("({} {operator} {})", self.operand(a), self.operand(b))
    }

    fn fence(&mut self, text: &str, ty: Type) -> String {
        call(&self.helpers.add(helpers::fence(ty)), &[text])
    }

    /// The result of float arithmetic, which a strict kernel may not merge with what uses it.
    fn rounded(&mut self, text: String, ty: Type) -> String {
        if self.kernel.strict { self.fence(&text, ty) } else { text }
    }

    fn builtin(&self, builtin: Builtin) -> String {
        let [width, height, depth] = self.kernel.group;
        match builtin {
            Builtin::GlobalId(axis) => format!("global.{}", AXES[axis]),
            Builtin::LocalId(axis) => format!("local.{}", AXES[axis]),
            Builtin::LocalIndex if height * depth == 1 => "local.x".into(),
            Builtin::LocalIndex => {
                format!("((local.z * {height}u + local.y) * {width}u + local.x)")
            }
            Builtin::GroupId(axis) => format!("group.{}", AXES[axis]),
            Builtin::GroupCount(axis) => format!("args.groups_{}", AXES[axis]),
            Builtin::SubgroupSize => "subgroup_size".into(),
            Builtin::SubgroupLane => "subgroup_invocation_id".into(),
            Builtin::SubgroupId => "subgroup_id".into(),
            Builtin::SubgroupCount => "num_subgroups".into(),
        }
    }

    fn unary(&mut self, op: Unary, a: Value) -> String {
        let (ty, text) = (a.ty(), self.operand(a));
        let function = match op {
            Unary::Not if ty == Type::Bool => return format!("(!{text})"),
            Unary::Not => return format!("(~{text})"),
            Unary::Neg => return format!("(-{text})"),
            Unary::Fence => return self.fence(&text, ty),
            Unary::FromHalf => return self.call_helper(helpers::FROM_HALF, &[a]),
            Unary::ToHalf => return self.call_helper(helpers::TO_HALF, &[a]),
            Unary::CountOnes | Unary::LeadingZeros => {
                let (builtin, helper) = match op {
                    Unary::CountOnes => ("countOneBits", helpers::COUNT_ONES_64),
                    _ => ("countLeadingZeros", helpers::LEADING_ZEROS_64),
                };
                let function = if ty.size() == 8 { &self.helpers.add(helper) } else { builtin };
                return call(function, &[&reinterpret(&text, ty, ty.unsigned())]);
            }
            Unary::Trunc | Unary::Floor | Unary::Ceil | Unary::RoundEven if ty == Type::F64 => {
                self.helpers.add(helpers::TRUNC_F64);
                let helper = match op {
                    Unary::Trunc => helpers::TRUNC_F64,
                    Unary::Floor => helpers::FLOOR_F64,
                    Unary::Ceil => helpers::CEIL_F64,
                    _ => helpers::ROUND_F64,
                };
                return self.call_helper(helper, &[a]);
            }
            Unary::Abs => "abs",
            Unary::Sqrt => "sqrt",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Trunc => "trunc",
            Unary::RoundEven => "round",
        };
        call(function, &[&text])
    }

    fn float_binary(&mut self, op: Binary, a: Value, b: Value) -> String {
        let ty = a.ty();
        let is_number = |value: Value| value.constant().is_some_and(|c| !c.as_float().is_nan());
        match op {
            Binary::Eq | Binary::Le if a == b => {
                format!("(!{})", self.call_helper(helpers::is_nan(ty), &[a]))
            }
            Binary::Eq | Binary::Lt | Binary::Le => self.infix(a, operator(op), b),
            Binary::Min | Binary::Max if is_number(b) => {
                let keep = self.infix(a, if op == Binary::Min { "<=" } else { ">=" }, b);
                call("select", &[&self.operand(b), &self.operand(a), &keep])
            }
            Binary::Min | Binary::Max => {
                self.helpers.add(helpers::is_nan(ty));
                let which = if op == Binary::Min { "min" } else { "max" };
                self.call_helper(helpers::extreme(which, ty), &[a, b])
            }
            _ => {
                let mut right = self.operand(b);
                // A driver turns division by a constant into multiplication, which rounds twice.
                if op == Binary::Div && b.constant().is_some() {
                    right = self.rounded(right, ty);
                }
                self.rounded(format!("({} {} {right})", self.operand(a), operator(op)), ty)
            }
        }
    }

    fn int_binary(&mut self, op: Binary, a: Value, b: Value) -> String {
        let ty = a.ty();
        match (op, b.as_int()) {
            (Binary::Xor, _) if ty == Type::Bool => self.infix(a, "!=", b),
            (Binary::Min, _) if ty == Type::Bool => self.infix(a, "&", b),
            (Binary::Max, _) if ty == Type::Bool => self.infix(a, "|", b),
            (Binary::Lt | Binary::Le, _) if ty == Type::Bool => {
                format!("({} {} {})", self.call("u32", &[a]), operator(op), self.call("u32", &[b]))
            }
            (Binary::Min, _) => self.call("min", &[a, b]),
            (Binary::Max, _) => self.call("max", &[a, b]),
            (Binary::MulHigh, _) => {
                self.helpers.add(helpers::MUL_HIGH_U32);
                let signed = ty.is_signed();
                let helper = if signed { helpers::MUL_HIGH_I32 } else { helpers::MUL_HIGH_U32 };
                self.call_helper(helper, &[a, b])
            }
            // WGSL refuses these, even where no unit can reach them.
            (Binary::Div | Binary::Rem, Some(0)) => self.operand(a),
            (Binary::Shl | Binary::Shr, Some(by)) if by >= ty.bits().into() => self.operand(a),
            // Vulkan leaves the remainder of a negative number open.
            (Binary::Rem, _) if ty.is_signed() => {
                let quotient = self.infix(a, "/", b);
                format!("({} - {quotient} * {})", self.operand(a), self.operand(b))
            }
            _ => self.infix(a, operator(op), b),
        }
    }

    fn cast(&mut self, a: Value, to: Type) -> String {
        let from = a.ty();
        if from == Type::Bool {
            let one = if to.is_float() { Value::float(to, 1.0) } else { Value::int(to, 1) };
            self.call("select", &[Value::zero(to), one, a])
        } else if from.is_float() {
            // A driver would merge this with a cast before it, and so skip that one's rounding.
            let text = self.fence(&self.operand(a), from);
            if to.is_float() {
                return call(to.name(), &[&text]);
            }
            let greatest = to.range().1;
            let beyond = literal(Const::float(from, (greatest + 1) as f64));
            let greatest = literal(Const::int(to, greatest));
            self.helpers.add(helpers::is_nan(from));
            call(&self.helpers.add(helpers::saturate(from, to, &beyond, &greatest)), &[&text])
        } else if to.is_int() && from.size() != to.size() {
            // The source's sign decides how it extends.
            let signed = if to.size() == 8 { Type::I64 } else { Type::I32 };
            let resized = if from.is_signed() { signed } else { to.unsigned() };
            reinterpret(&self.call(resized.name(), &[a]), resized, to)
        } else {
            self.call(to.name(), &[a])
        }
    }

    fn subgroup(&mut self, op: SubgroupOp, a: Value) -> String {
        let function = match op {
            SubgroupOp::Min | SubgroupOp::Max if a.ty().is_float() => {
                self.helpers.add(helpers::is_nan(Type::F32));
                return self.call_helper(helpers::subgroup_extreme(&format!("{op:?}")), &[a]);
            }
            SubgroupOp::Shuffle(lane) => return self.call("subgroupShuffle", &[a, lane]),
            SubgroupOp::Ballot(4..) => return "0u".into(),
            SubgroupOp::Ballot(word) => {
                return format!("{}.{}", self.call("subgroupBallot", &[a]), AXES[word as usize]);
            }
            SubgroupOp::Sum => "subgroupAdd",
            SubgroupOp::Min => "subgroupMin",
            SubgroupOp::Max => "subgroupMax",
            SubgroupOp::InclusiveSum => "subgroupInclusiveAdd",
            SubgroupOp::ExclusiveSum => "subgroupExclusiveAdd",
            SubgroupOp::First => "subgroupBroadcastFirst",
            SubgroupOp::Any => "subgroupAny",
        };
        self.call(function, &[a])
    }
}

fn operator(op: Binary) -> &'static str {
    match op {
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Div => "/",
        Binary::Rem => "%",
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::Shl => "<<",
        Binary::Shr => ">>",
        Binary::Eq => "==",
        Binary::Lt => "<",
        Binary::Le => "<=",
        Binary::MulHigh | Binary::Min | Binary::Max => unreachable!("{op:?} is a call"),
    }
}
