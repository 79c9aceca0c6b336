//! WGSL's built-in functions. Most are a method of the language, or are in `prelude/shader.rs`.

use super::arithmetic::parts;
use super::{Importer, Term};
use crate::front::items::{Def, Reach};
use crate::front::lower::Lowered;
use crate::front::lower::node::Node;
use crate::front::members::Instance;
use crate::front::resolve::Want;
use crate::front::types::{Shape, Ty};
use crate::ir::{Binary, Type, Value};
use crate::prelude::Part;
use naga::{
    CollectiveOperation, Expression, GatherMode, Handle, MathFunction, RelationalFunction,
    SubgroupOperation,
};

/// The prelude's name for one of naga's functions.
fn name(function: impl std::fmt::Debug) -> String {
    format!("{function:?}").to_lowercase()
}

/// A matrix's rows, or from a vector of pairs, a pair of vectors.
fn transposed(node: &Node) -> Node {
    let row = |nth| Node::Parts(parts(node).iter().map(|column| column.part(nth)).collect());
    Node::Parts((0..parts(&node.part(0)).len()).map(row).collect())
}

/// A method of constants that the IR would not fold. Overrides may give sizes through one.
fn evaluated(method: &str, arguments: &[Value]) -> Option<Value> {
    let ty = arguments[0].ty();
    let number = |nth: usize| {
        let known = arguments.get(nth)?.constant()?;
        (known.ty == ty && matches!(ty, Type::F16 | Type::F32)).then(|| known.as_float())
    };
    let x = number(0)?;
    let result = match method {
        "exp" => x.exp(),
        "exp2" => x.exp2(),
        "ln" => x.ln(),
        "log2" => x.log2(),
        "powf" => x.powf(number(1)?),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "tan" => x.tan(),
        "asin" => x.asin(),
        "acos" => x.acos(),
        "atan" => x.atan(),
        "atan2" => x.atan2(number(1)?),
        "sinh" => x.sinh(),
        "cosh" => x.cosh(),
        "tanh" => x.tanh(),
        "asinh" => x.asinh(),
        "acosh" => x.acosh(),
        "atanh" => x.atanh(),
        _ => return None,
    };
    Some(Value::float(ty, result))
}

impl Importer<'_> {
    pub(super) fn math(&mut self, function: MathFunction, arguments: &[Node]) -> Lowered<Term> {
        use MathFunction::*;
        let name = name(function);
        let method = match function {
            Abs | Min | Max | Sqrt | Ceil | Floor | Trunc | Exp | Exp2 | Log2 | Sin | Cos | Tan
            | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => &name,
            Log => "ln",
            Pow => "powf",
            Round => "round_ties_even",
            Radians => "to_radians",
            Degrees => "to_degrees",
            Fma => "mul_add",
            ReverseBits => "reverse_bits",
            _ => return self.function(function, &name, arguments),
        };
        self.method(method, arguments).map(Term::numeric)
    }

    /// A function that the language does not have as a method of its numbers.
    fn function(&mut self, function: MathFunction, name: &str, args: &[Node]) -> Lowered<Term> {
        use MathFunction::*;
        let is_scalar = parts(&args[0]).is_empty();
        Ok(Term::numeric(match function {
            Transpose => transposed(&args[0]),
            Determinant => self.determinant(parts(&args[0]))?,
            Modf | Frexp => {
                let pairs = self.for_each(name, args)?;
                let pair = if is_scalar { pairs } else { transposed(&pairs) };
                let types = parts(&pair).iter().map(|it| Term::numeric(it.clone()).ty);
                return Ok(Term::value(Ty::new(Shape::Tuple, types.collect::<Vec<_>>()), pair));
            }
            Length | Distance if is_scalar => {
                let vectors: Vec<_> = args.iter().map(|it| Node::Parts(vec![it.clone()])).collect();
                self.library(name, &vectors)?
            }
            Dot | Cross | Length | Distance | Normalize | FaceForward | Reflect | Refract => {
                self.library(name, args)?
            }
            _ if name.contains("pack") => self.library(name, args)?,
            _ => self.for_each(name, args)?,
        }))
    }

    pub(super) fn relational(&mut self, function: RelationalFunction, operand: Node) -> Lowered {
        let op = match function {
            RelationalFunction::All => Binary::And,
            RelationalFunction::Any => Binary::Or,
            RelationalFunction::IsNan => return self.method("is_nan", &[operand]),
            RelationalFunction::IsInf => return self.method("is_infinite", &[operand]),
        };
        let combine = |all, next| self.rust.ir.binary(op, all, next);
        Ok(Node::Value(operand.values().into_iter().fold(Value::bool(op == Binary::And), combine)))
    }

    pub(super) fn ballot(&mut self, test: Option<Handle<Expression>>) -> Lowered<Term> {
        let test = test.map_or(Ok(Node::Value(Value::bool(true))), |it| self.node(it))?;
        self.library("ballot", &[test]).map(Term::numeric)
    }

    pub(super) fn collective(
        &mut self,
        extent: CollectiveOperation,
        operation: SubgroupOperation,
        value: Handle<Expression>,
    ) -> Lowered<Term> {
        let value = self.node(value)?;
        self.for_each(&(name(extent) + &name(operation)), &[value]).map(Term::numeric)
    }

    pub(super) fn gather(&mut self, mode: GatherMode, value: Handle<Expression>) -> Lowered<Term> {
        let value = self.node(value)?;
        let (name, lane) = match mode {
            GatherMode::BroadcastFirst => ("broadcastfirst", None),
            GatherMode::Broadcast(it) | GatherMode::Shuffle(it) => {
                ("shuffle", Some(self.node(it)?))
            }
            GatherMode::ShuffleDown(it) => ("shuffledown", Some(self.node(it)?)),
            GatherMode::ShuffleUp(it) => ("shuffleup", Some(self.node(it)?)),
            GatherMode::ShuffleXor(it) => ("shufflexor", Some(self.node(it)?)),
            GatherMode::QuadBroadcast(it) => ("quadbroadcast", Some(self.node(it)?)),
            GatherMode::QuadSwap(across) => {
                ("shufflexor", Some(Node::Value(Value::u32(across as u32 + 1))))
            }
        };
        let is_word = |it: &Node| matches!(it, Node::Value(it) if it.ty().is_int());
        if !lane.iter().all(is_word) {
            return self.refuse("a lane of a subgroup is given by one integer");
        }
        let arguments: Vec<Node> = [value].into_iter().chain(lane).collect();
        self.for_each(name, &arguments).map(Term::numeric)
    }

    /// Calls a function of the prelude for each component.
    fn for_each(&mut self, name: &str, arguments: &[Node]) -> Lowered {
        self.each(arguments, &|it, scalars| {
            it.library(name, &scalars.iter().copied().map(Node::Value).collect::<Vec<_>>())
        })
    }

    fn library(&mut self, name: &str, arguments: &[Node]) -> Lowered {
        let program = &mut self.rust.program;
        let Some(Def::Function(function)) =
            program.named(Part::Shader, name, Want::Value, Reach::Module)
        else {
            return self.lacks("such function");
        };
        let args = program.unknowns(&function.generics);
        self.apply(&Instance { function, args }, arguments)
    }

    /// Calls a method of the language for each component.
    fn method(&mut self, name: &str, arguments: &[Node]) -> Lowered {
        self.each(arguments, &|it, scalars| {
            if let Some(known) = evaluated(name, scalars) {
                return Ok(Node::Value(known));
            }
            let (ty, name) =
                (Ty::Scalar(scalars[0].ty()), proc_macro2::Ident::new(name, it.rust.span));
            let Some(instance) = it.rust.program.member(&ty, &name, None)? else {
                return it.refuse("the types here do not match");
            };
            it.apply(&instance, &scalars.iter().copied().map(Node::Value).collect::<Vec<_>>())
        })
    }

    /// Inlines a function of the prelude, with the generic arguments that its arguments imply.
    fn apply(&mut self, instance: &Instance, arguments: &[Node]) -> Lowered {
        let types: Vec<Ty> = arguments.iter().map(|it| Term::numeric(it.clone()).ty).collect();
        let program = &mut self.rust.program;
        let (parameters, output) = program.signature(instance)?;
        let fits = |(parameter, ty)| program.infer.unify(parameter, ty);
        if parameters.len() != types.len() || !parameters.iter().zip(&types).all(fits) {
            return self.refuse("the types here do not match");
        }
        let output = program.infer.concrete(&output);
        match &instance.function.builtin {
            Some(family) => self.rust.builtin(family, instance, &types, arguments, &output),
            None => self.rust.call(instance, &types, arguments),
        }
    }
}
