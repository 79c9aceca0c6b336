//! The prelude's functions whose body is `builtin!(family)`.

use super::node::Node;
use super::storage::Storage;
use super::{Lowered, Lowerer};
use crate::front::items::{Def, Reach};
use crate::front::members::Instance;
use crate::front::resolve::Want;
use crate::front::types::{Shape, Ty};
use crate::ir::{AtomicOp, Binary, Builtin, Expr, Stmt, SubgroupOp, Type, Unary, Value};
use crate::prelude::Part;
use proc_macro2::Ident;

impl Lowerer<'_> {
    /// `types` are those of `args`, and `output` is that of the result.
    pub(super) fn builtin(
        &mut self,
        family: &str,
        instance: &Instance,
        types: &[Ty],
        args: &[Node],
        output: &Ty,
    ) -> Lowered {
        let name = &*instance.function.name.to_string();
        let generic = instance.args.first().map(|ty| self.program.infer.concrete(ty));
        let generic = generic.unwrap_or_else(Ty::unit);
        match family {
            "unit" => Ok(self.position(name)),
            "primitive" => self.primitive(name, args, output).map(Node::Value),
            "math" => self.math(name, self.scalar_of(&args[0])?.ty(), args),
            "atomic" => self
                .access(&args[0].target(), output, &|it, cell| it.atomic(name, cell, &args[1..])),
            "subgroup" => self.subgroup(name, args),
            "matrix" => self.matrix(name, args),
            "iterate" => self.iterate(name, &types[0], args),
            "adapt" => self.adapt(name, args, output),
            "cast" => self.cast(&args[0], output),
            "convert" => self.convert(&types[0], &args[0], output),
            "clone" => self.derived(name, output, Some(&args[0].target())),
            "default" => self.derived(name, output, None),
            "len" => Ok(Node::Value(self.length(&args[0].target()))),
            "size" => self.size_of(&generic).map(|size| Node::Value(Value::u32(size))),
            "barrier" => {
                self.ir.push(Stmt::Barrier(self.span));
                Ok(Node::UNIT)
            }
            "exchange" => self.exchange(&generic, name == "exchanged"),
            _ => self.unsupported(
                "group memory needs a name of its own: write `let mut name = shared::<T>();`",
            ),
        }
    }

    /// What the function of `lang` with this name says of where the unit is.
    pub(super) fn position(&mut self, name: &str) -> Node {
        let group = self.ir.kernel.group;
        let mut read = |builtin| Node::Value(self.ir.emit(Type::U32, Expr::Builtin(builtin)));
        let along: fn(usize) -> Builtin = match name {
            "global_id" => Builtin::GlobalId,
            "local_id" => Builtin::LocalId,
            "group_id" => Builtin::GroupId,
            "group_count" => Builtin::GroupCount,
            "group_size" => return Node::Parts(group.map(|it| Node::Value(Value::u32(it))).into()),
            "local_index" => return read(Builtin::LocalIndex),
            "subgroup_size" => return read(Builtin::SubgroupSize),
            "subgroup_lane" => return read(Builtin::SubgroupLane),
            "subgroup_id" => return read(Builtin::SubgroupId),
            _ => return read(Builtin::SubgroupCount),
        };
        Node::Parts((0..3).map(|axis| read(along(axis))).collect())
    }

    /// An operation that the IR has.
    fn primitive(&mut self, name: &str, args: &[Node], output: &Ty) -> Lowered<Value> {
        let args = args.iter().map(|arg| self.scalar_of(arg)).collect::<Lowered<Vec<_>>>()?;
        let (a, ty) = (args[0], output.scalar().unwrap_or(args[0].ty()));
        let op = match name {
            "min" => return Ok(self.ir.binary(Binary::Min, a, args[1])),
            "max" => return Ok(self.ir.binary(Binary::Max, a, args[1])),
            "high_half" => return Ok(self.ir.binary(Binary::MulHigh, a, args[1])),
            "to_bits" | "from_bits" => return Ok(self.ir.bitcast(a, ty)),
            "mul_add" => {
                let wide = if ty == Type::F16 { Type::F32 } else { ty };
                let [a, b, c] = [a, args[1], args[2]].map(|arg| self.ir.cast(arg, wide));
                let result = self.ir.emit(wide, Expr::MulAdd(a, b, c));
                return Ok(self.ir.cast(result, ty));
            }
            "abs" => Unary::Abs,
            "sqrt" => Unary::Sqrt,
            "floor" => Unary::Floor,
            "ceil" => Unary::Ceil,
            "trunc" => Unary::Trunc,
            "round_ties_even" => Unary::RoundEven,
            "count_ones" => Unary::CountOnes,
            "leading_zeros" => Unary::LeadingZeros,
            _ => Unary::Fence,
        };
        Ok(self.ir.unary(op, a))
    }

    /// Calls the prelude's math function for floats of type `ty`. An `f16` goes through `f32`.
    pub(super) fn math(&mut self, name: &str, ty: Type, args: &[Node]) -> Lowered {
        let part = if ty == Type::F64 { Part::Double } else { Part::Single };
        let Some(Def::Function(function)) =
            self.program.named(part, name, Want::Value, Reach::World)
        else {
            return self.unsupported(format!("kernels do not have `{name}` for this type"));
        };
        let instance = Instance { function, args: Vec::new() };
        let (types, _) = self.program.signature(&instance)?;
        let recast = |it: &mut Self, mut node: Node, from: Type, to: Type| {
            node.each_value(&mut |value| {
                if ty == Type::F16 && value.ty() == from {
                    *value = it.ir.cast(*value, to);
                }
            });
            node
        };
        let args: Vec<Node> =
            args.iter().map(|arg| recast(self, arg.clone(), Type::F16, Type::F32)).collect();
        let result = self.call(&instance, &types, &args)?;
        Ok(recast(self, result, Type::F32, Type::F16))
    }

    fn atomic(&mut self, name: &str, place: &Node, args: &[Node]) -> Lowered {
        let Node::Cell(cell) = place else { return self.mistake("this is not an `Atomic`") };
        let Some(operand) = args.last() else { return Ok(Node::Value(self.load_cell(cell))) };
        if cell.frozen {
            return self.unsupported("this updates an `Atomic`: take its slice as `&mut`");
        }
        let operand = self.scalar_of(operand)?;
        let op = match name {
            "store" => return self.store_scalar(place, operand),
            "swap" => AtomicOp::Swap,
            "fetch_add" => AtomicOp::Add,
            "fetch_min" => AtomicOp::Min,
            "fetch_max" => AtomicOp::Max,
            "fetch_and" => AtomicOp::And,
            "fetch_or" => AtomicOp::Or,
            "fetch_xor" => AtomicOp::Xor,
            _ => AtomicOp::CompareExchange(self.scalar_of(&args[0])?),
        };
        let index = self.address(cell);
        Ok(Node::Value(self.ir.emit(operand.ty(), Expr::Atomic(op, cell.memory, index, operand))))
    }

    fn subgroup(&mut self, name: &str, args: &[Node]) -> Lowered {
        let value = self.scalar_of(&args[0])?;
        let ty = value.ty();
        let op = match name.trim_start_matches("subgroup_") {
            "any" => {
                return Ok(Node::Value(self.ir.emit(ty, Expr::Subgroup(SubgroupOp::Any, value))));
            }
            "ballot" => {
                let mut word =
                    |nth| self.ir.emit(Type::U32, Expr::Subgroup(SubgroupOp::Ballot(nth), value));
                return Ok(Node::Parts((0..4).map(|nth| Node::Value(word(nth))).collect()));
            }
            _ if ty.size() == 8 => {
                return self.unsupported(
                    "subgroup operations take at most 32 bits: split the value, or use a `group_*` one",
                );
            }
            "sum" => SubgroupOp::Sum,
            "min" => SubgroupOp::Min,
            "max" => SubgroupOp::Max,
            "inclusive_sum" => SubgroupOp::InclusiveSum,
            "exclusive_sum" => SubgroupOp::ExclusiveSum,
            "first" => SubgroupOp::First,
            _ => SubgroupOp::Shuffle(self.scalar_of(&args[1])?),
        };
        let wide = match ty {
            Type::F16 => Type::F32,
            Type::Bool => Type::U32,
            _ => ty.loaded(),
        };
        let value = self.ir.cast(value, wide);
        let result = self.ir.emit(wide, Expr::Subgroup(op, value));
        Ok(Node::Value(match ty {
            Type::Bool => self.ir.binary(Binary::Lt, Value::u32(0), result),
            _ => self.ir.cast(result, ty),
        }))
    }

    /// The group memory that has one `ty` for each unit, or with `reads`, its first element.
    fn exchange(&mut self, ty: &Ty, reads: bool) -> Lowered {
        let Some(scalar) = ty.scalar() else { return self.mistake("expected a number") };
        if !self.exchanges.contains_key(&scalar) {
            let array =
                Ty::new(Shape::Array, [ty.clone(), Ty::Const(self.ir.kernel.units().into())]);
            let place = self.allocate(&array, Storage::Group, "exchange")?;
            self.exchanges.insert(scalar, place);
        }
        let place = self.exchanges[&scalar].clone();
        Ok(match place.part(0) {
            Node::Cell(cell) if reads => {
                Node::Value(self.ir.emit(scalar, Expr::GroupLoad(cell.memory, 0)))
            }
            _ => place.reference(),
        })
    }

    /// `From` and `Into`.
    fn convert(&mut self, from: &Ty, value: &Node, to: &Ty) -> Lowered {
        let is_struct = |ty: &Ty| matches!(ty.shape(), Some(Shape::Struct(_)));
        match (from.scalar(), to.scalar()) {
            _ if from == to => Ok(value.clone()),
            (Some(_), Some(_)) => self.cast(value, to),
            (None, None) if !is_struct(from) && !is_struct(to) && !self.refers(from)? => {
                let fields = self.program.fields(from)?;
                self.each_part(to, |it, nth, to| {
                    let Some(from) = from.element().or(fields.get(nth).map(|field| &field.1))
                    else {
                        return it.mistake("there is no such conversion");
                    };
                    it.load(from, &value.part(nth)).and_then(|part| it.convert(from, &part, to))
                })
            }
            _ => self.implemented(
                to,
                "from",
                std::slice::from_ref(from),
                std::slice::from_ref(value),
            ),
        }
    }

    /// `Clone` of a place, or with none, `Default`.
    fn derived(&mut self, name: &str, ty: &Ty, place: Option<&Node>) -> Lowered {
        let is_struct = matches!(ty.shape(), Some(Shape::Struct(_)));
        match (ty.shape(), place) {
            (_, Some(place)) if is_struct && !self.derives(ty, "Clone") => {
                self.implemented(ty, name, &[ty.clone().reference()], &[place.clone().reference()])
            }
            (_, None) if is_struct && !self.derives(ty, "Default") => {
                self.implemented(ty, name, &[], &[])
            }
            (Some(Shape::Struct(_) | Shape::Tuple), _) | (Some(Shape::Array), None) => self
                .each_part(ty, |it, nth, ty| {
                    it.derived(name, ty, place.map(|it| it.part(nth)).as_ref())
                }),
            (_, Some(place)) => self.load(ty, place),
            (_, None) => self.zero(ty),
        }
    }

    /// Calls the user's own implementation of a standard trait for `ty`.
    pub(super) fn implemented(
        &mut self,
        ty: &Ty,
        name: &str,
        types: &[Ty],
        args: &[Node],
    ) -> Lowered {
        match self.program.member(ty, &Ident::new(name, self.span), types.last())? {
            Some(instance) if instance.is_of_trait() => self.call(&instance, types, args),
            _ => self.mistake(format!(
                "no `#[kernels]` module implements `{name}` for `{}`: move the `impl` to one",
                self.program.show(ty)
            )),
        }
    }
}
