//! rustc never sees the prelude, so this lowers all of it, for every type that it applies to.

use super::storage::Storage;
use super::{Lowered, Lowerer, Node, settle};
use crate::front::Program;
use crate::front::items::{Def, Function, Reach};
use crate::front::members::Instance;
use crate::front::types::{Shape, Ty};
use crate::ir::{Kernel, Stmt, any};
use crate::passes;
use crate::prelude::Part;
use proc_macro2::Span;
use std::rc::Rc;

const INTEGERS: &str = "u8 i8 u16 i16 u32 i32 u64 i64 usize isize";
const FLOATS: &str = "f16 f32 f64";
/// Some of each kind of the vectors' methods that are generated when they are first needed.
const GENERATED: &str = "abs min clamp cmple round_ties_even copysign mul_add tanh yx with_zx";

/// A value of type `ty` about which nothing is known at build time.
fn sample(it: &mut Lowerer, ty: &Ty) -> Lowered {
    let inner = ty.parts().first();
    match (ty.shape(), inner) {
        (Some(Shape::Ref), Some(target)) => {
            let array = |element: &Ty| Ty::new(Shape::Array, [element.clone(), Ty::Const(40)]);
            let target = target.inside(Shape::Slice).map_or(target.clone(), array);
            it.allocate(&target, Storage::Group, "sample").map(Node::reference)
        }
        (Some(Shape::Iter), Some(item)) => {
            let ty = match item.inside(Shape::Ref) {
                Some(element) => Ty::new(Shape::Slice, [element.clone()]).reference(),
                None => Ty::new(Shape::Array, [item.clone(), Ty::Const(3)]),
            };
            sample(it, &ty).and_then(|items| it.iterate("iter", &ty, &[items]))
        }
        _ => it.words(ty),
    }
}

fn lower(program: &mut Program, instance: &Instance) -> crate::front::error::Result<Kernel> {
    let (types, output) = program.signature(instance)?;
    let concrete = |ty: &Ty| program.infer.concrete(ty);
    let (types, output): (Vec<Ty>, Ty) = (types.iter().map(concrete).collect(), concrete(&output));
    let kernel = Kernel { group: [5, 3, 1], ..Kernel::default() };
    let mut it = Lowerer::new(program, kernel, Span::call_site());
    let args = types.iter().map(|ty| sample(&mut it, ty)).collect::<Lowered<Vec<_>>>();
    settle(args.and_then(|args| match &instance.function.builtin {
        Some(family) => it.builtin(family, instance, &types, &args, &output),
        None if instance.function.is_constant => Ok(it.program.constant(instance, it.span)?),
        None => it.call(instance, &types, &args),
    }))?;
    Ok(it.ir.kernel)
}

/// The functions of a part that a kernel can call.
fn functions(program: &mut Program, part: Part) -> Vec<Rc<Function>> {
    let scope = program.prelude(part);
    if part == Part::Vector {
        GENERATED.split(' ').for_each(|name| program.generate(name, scope));
    }
    let modules = program.scopes.iter().filter(|it| it.parent == Some(scope));
    let names = modules.chain([&program.scopes[scope]]).flat_map(|it| it.names.values());
    let free = names.filter_map(|(def, reach)| match def {
        Def::Function(function) if *reach == Reach::World => Some(function),
        _ => None,
    });
    let members = program.members.values().flatten().filter(|it| it.scope == scope);
    free.chain(members).cloned().collect()
}

fn every_function_lowers(part: Part, types: &[&str]) {
    let mut program = Program::default();
    let functions = functions(&mut program, part);
    assert!(!functions.is_empty());
    for function in functions {
        let name = function.name.to_string();
        let mut lowered = 0;
        for ty in types.iter().flat_map(|list| list.split(' ')).filter_map(Ty::primitive) {
            let (class, is_wide) = (program.infer.class(&ty), ty.scalar().unwrap().size() == 8);
            let is_float = ty.scalar().unwrap().is_float();
            let mut generics = function.generics.iter().filter(|it| it.const_ty.is_none());
            if !generics.all(|it| it.classes.contains(&class))
                || (name == "inverse" && !is_float)
                || (name.starts_with("subgroup") && is_wide)
                || (is_float && (name == "into_iter" || name == "len"))
                || name == "shared"
            {
                continue;
            }
            let pick = |is_const: bool| if is_const { Ty::Const(3) } else { ty.clone() };
            let args = function.generics.iter().map(|it| pick(it.const_ty.is_some())).collect();
            let instance = Instance { function: function.clone(), args };
            let about = format!("`{name}` for `{}`", program.show(&ty));
            let kernel =
                lower(&mut program, &instance).unwrap_or_else(|it| panic!("{about}: {it:?}"));
            let widens =
                |stmt: &Stmt| matches!(stmt, Stmt::Let(value, _) if value.ty().size() == 8);
            let may_widen =
                is_wide || name == "mul_wide" || name.contains("f64") || part == Part::Double;
            assert!(may_widen || !any(&kernel.body, &widens), "{about} uses 64 bits");
            passes::run(kernel).unwrap_or_else(|error| panic!("{about}: {error}"));
            lowered += 1;
        }
        assert!(lowered > 0 || name == "shared", "`{name}` was never lowered");
    }
}

#[test]
fn numbers_lower() {
    every_function_lowers(Part::Number, &[INTEGERS, FLOATS]);
    every_function_lowers(Part::Integer, &[INTEGERS]);
    every_function_lowers(Part::Float, &[FLOATS]);
}

#[test]
fn math_lowers() {
    every_function_lowers(Part::Single, &["f32"]);
    every_function_lowers(Part::Double, &["f64"]);
}

#[test]
fn vectors_matrices_and_slices_lower() {
    every_function_lowers(Part::Mat, &["u8 i32", FLOATS]);
    every_function_lowers(Part::Vector, &[INTEGERS, FLOATS]);
    every_function_lowers(Part::Slice, &[INTEGERS, FLOATS]);
}

#[test]
fn the_rest_lowers() {
    every_function_lowers(Part::Group, &[INTEGERS, FLOATS]);
    for part in [Part::Lang, Part::Core, Part::Implicit] {
        every_function_lowers(part, &["u32 i32 f32"]);
    }
}
