//! The passes that both back ends rely on, and the analyses that they share.

mod legalise;
mod promote;
mod restructure;
mod rules;
mod scoped;
mod simplify;
mod unroll;

pub mod liveness;
pub mod prune;
pub mod range;
pub mod shape;
pub mod taint;

use crate::ir::Kernel;
use liveness::Liveness;
use shape::Shapes;

/// Optimises and checks a kernel from a front end. Afterwards values and variables have the types
/// `Bool`, `U32`, `I32`, `F32`, `U64`, `I64` and `F64` only, and a memory gives and takes its
/// [`loaded`](crate::ir::Type::loaded) type.
///
/// # Errors
/// A barrier that not every unit of a group reaches.
pub fn run(kernel: Kernel) -> syn::Result<Kernel> {
    let mut kernel = legalise::run(kernel);
    // Each round opens chances for the next. Loops are unrolled once their true size is known.
    for unroll in [false, true, true, false] {
        kernel = simplify::run(kernel, unroll);
        kernel = promote::run(kernel);
        prune::run(&mut kernel);
        kernel = restructure::run(kernel);
    }
    kernel = tidy(kernel);
    let live = Liveness::of(&kernel.body);
    if let Some(barrier) = Shapes::across_group(&kernel, &live).divergent_barrier {
        let message = "not every unit of the group reaches this barrier\n\
            It is under a condition, in a loop, or after a `return`, `break` or `continue`, that \
            depends on the unit or on memory that the kernel can write. Keep the condition around \
            the work and move the barrier out of it, or make the condition the same for the whole \
            group with `group_any`, `group_max` or `group_broadcast`.";
        return Err(syn::Error::new(barrier, message));
    }
    Ok(kernel)
}

/// Folds, merges and removes what a rewrite has left lying about.
pub fn tidy(kernel: Kernel) -> Kernel {
    let mut kernel = simplify::run(kernel, false);
    prune::run(&mut kernel);
    kernel
}
