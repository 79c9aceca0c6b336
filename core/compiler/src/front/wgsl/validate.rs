//! Having naga check a shader's types, but not its rules that WGSL or a kernel does not have.

use super::Refusal;
use super::usage::nested;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{
    AddressSpace, Block, Expression, Function, GatherMode, GlobalVariable, Literal, Module,
    ResourceBinding, Scalar, Span, Statement, Type, TypeInner,
};
use std::error::Error;
use std::iter;

/// Where values are uniform, and how strictly a uniform buffer is laid out, do not matter to a kernel.
pub fn validate(module: &mut Module) -> Result<(), Refusal> {
    for (_, function) in module.functions.iter_mut() {
        each_block(&mut function.body, &drop_unreached_return);
    }
    let mut checked = module.clone();
    hide_pointers(&mut checked);
    functions(&mut checked).for_each(|function| each_block(&mut function.body, &hide_lanes));
    let flags = ValidationFlags::all()
        - ValidationFlags::CONTROL_FLOW_UNIFORMITY
        - ValidationFlags::STRUCT_LAYOUTS;
    let Err(error) = Validator::new(flags, Capabilities::all()).validate(&checked) else {
        return Ok(());
    };
    let causes = iter::successors(Some(error.as_inner() as &dyn Error), |&it| it.source());
    let message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    let span = error.spans().last().map_or(Span::UNDEFINED, |(span, _)| *span);
    Err(Refusal::new(span, message))
}

fn functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entries)
}

fn each_block(block: &mut Block, change: &impl Fn(&mut Block)) {
    change(block);
    for statement in block.iter_mut() {
        let nested: Vec<&mut Block> = match statement {
            Statement::Block(block) => vec![block],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Switch { cases, .. } => cases.iter_mut().map(|it| &mut it.body).collect(),
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            _ => continue,
        };
        nested.into_iter().for_each(|block| each_block(block, change));
    }
}

/// naga refuses a parameter that points into a buffer or into group memory. So each is checked as
/// if it were a variable there, and lowering checks what is passed for it.
fn hide_pointers(module: &mut Module) {
    let word = Type { name: None, inner: TypeInner::Scalar(Scalar::U32) };
    let (word, mut hidden) = (module.types.insert(word, Span::UNDEFINED), Vec::new());
    for (handle, function) in module.functions.iter_mut() {
        for (nth, parameter) in function.arguments.iter_mut().enumerate() {
            let TypeInner::Pointer { base: ty, space } = module.types[parameter.ty].inner else {
                continue;
            };
            let binding = match space {
                AddressSpace::WorkGroup => None,
                AddressSpace::Uniform | AddressSpace::Storage { .. } => {
                    Some(ResourceBinding { group: u32::MAX, binding: hidden.len() as u32 })
                }
                _ => continue,
            };
            let (name, memory_decorations) = (parameter.name.clone(), Default::default());
            let global =
                GlobalVariable { name, space, binding, ty, init: None, memory_decorations };
            let global = module.global_variables.append(global, Span::UNDEFINED);
            for (_, expression) in function.expressions.iter_mut() {
                if *expression == Expression::FunctionArgument(nth as u32) {
                    *expression = Expression::GlobalVariable(global);
                }
            }
            parameter.ty = word;
            hidden.push((handle, nth));
        }
    }
    for caller in functions(module) {
        let zero = caller.expressions.append(Expression::Literal(Literal::U32(0)), Span::UNDEFINED);
        each_block(&mut caller.body, &|block| {
            for statement in block.iter_mut() {
                let Statement::Call { function, arguments, .. } = statement else { continue };
                for (nth, argument) in arguments.iter_mut().enumerate() {
                    if hidden.contains(&(*function, nth)) {
                        *argument = zero;
                    }
                }
            }
        });
    }
}

/// naga wants the lane of a shuffle to be a `u32`, so it refuses `subgroupShuffleXor(x, 1)`.
fn hide_lanes(block: &mut Block) {
    for statement in block.iter_mut() {
        if let Statement::SubgroupGather { mode, .. } = statement {
            *mode = GatherMode::BroadcastFirst;
        }
    }
}

/// naga puts a bare `return` after a function's last loop, and then refuses it for having no
/// value, even if that loop is only left by returning one.
fn drop_unreached_return(block: &mut Block) {
    if let [before @ .., Statement::Return { value: None }] = &block[..]
        && !finishes(before)
    {
        block.cull(block.len() - 1..);
    }
}

/// Whether what follows these statements can be reached.
fn finishes(block: &[Statement]) -> bool {
    block.iter().all(|statement| match statement {
        Statement::Break | Statement::Continue | Statement::Return { .. } => false,
        Statement::Block(block) => finishes(block),
        Statement::If { accept, reject, .. } => finishes(accept) || finishes(reject),
        Statement::Switch { cases, .. } => {
            cases.iter().any(|it| !it.fall_through && finishes(&it.body) || breaks(&it.body))
        }
        Statement::Loop { body, break_if, .. } => break_if.is_some() || breaks(body),
        _ => true,
    })
}

/// Whether a block holds a `break` for the loop or the `switch` that it is in.
fn breaks(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Break => true,
        Statement::Loop { .. } | Statement::Switch { .. } => false,
        _ => nested(statement).into_iter().any(breaks),
    })
}
