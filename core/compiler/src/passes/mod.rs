//! The passes that the back ends rely on, and the analyses that they share.

mod converge;
mod count;
mod legalise;
mod promote;
mod restructure;
mod rules;
mod scoped;
mod simplify;
mod spread;
mod unroll;

pub(crate) mod liveness;
pub(crate) mod pending;
pub(crate) mod prune;
pub(crate) mod range;
pub(crate) mod shape;
pub(crate) mod taint;

pub(crate) use spread::spread;

use crate::ir::Kernel;
use liveness::Liveness;
use shape::Shapes;

/// Optimises and checks a kernel from a front end. Afterwards values and variables have the types
/// `Bool`, `U32`, `I32`, `F32`, `U64`, `I64` and `F64` only, and a memory gives and takes its
/// [`loaded`](crate::ir::Type::loaded) type.
///
/// # Errors
/// A barrier that not every unit of a group reaches, or a matrix operation that they differ on.
pub fn run(mut kernel: Kernel) -> syn::Result<Kernel> {
    kernel.strip_notes();
    let mut kernel = legalise::run(kernel);
    // Each round opens chances for the next. Loops are unrolled once their true size is known.
    for unroll in [false, true, true, false] {
        kernel = simplify::run(kernel, unroll);
        kernel = promote::run(kernel);
        prune::run(&mut kernel);
        kernel = restructure::run(kernel);
        if kernel.imported {
            kernel = count::run(tidy(kernel));
        }
    }
    kernel = tidy(kernel);
    if kernel.imported {
        kernel = converge::run(kernel);
    }
    let live = Liveness::of(&kernel.body);
    let shapes = Shapes::across_group(&kernel, &live);
    if let Some(operation) = shapes.divergent_matrix {
        let message = "not every unit of the group makes this call with the same arguments\n\
            The whole group works on a `GroupMatrix`. Neither the call nor where its slices start, \
            its strides or its rows may depend on the unit, or on memory that the kernel can write.";
        return Err(syn::Error::new(operation, message));
    }
    if let Some(barrier) = shapes.divergent_barrier {
        let message = "not every unit of the group reaches this barrier\n\
            It is under a condition, in a loop, or after a `return`, `break` or `continue`, that \
            depends on the unit or on memory that the kernel can write. Keep the condition around \
            the work and move the barrier out of it, or make the condition the same for the whole \
            group with `group_any`, `group_max` or `group_broadcast`.";
        return Err(syn::Error::new(barrier, message));
    }
    Ok(kernel)
}

/// A kernel from a front end, with the types that [`run`] leaves and no matrix operations. It keeps
/// its notes, and every access.
#[cfg(feature = "checker")]
pub(crate) fn plainly(kernel: Kernel) -> Kernel {
    spread::rewrite(legalise::run(kernel))
}

/// Folds, merges and removes what a rewrite has left lying about.
pub(crate) fn tidy(kernel: Kernel) -> Kernel {
    let mut kernel = simplify::run(kernel, false);
    prune::run(&mut kernel);
    kernel
}
