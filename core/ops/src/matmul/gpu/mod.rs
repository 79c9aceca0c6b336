//! Products on a GPU.

mod job;
mod large;
mod quads;
mod skinny;
mod small;

use super::{Factor, Product};
use crate::{Target, Tensor, Variants};
use job::jobs::Job;
use kernlet_kernel::{Cost, Error};

/// With this many large tiles or more, a large card has too little left idle for small ones to win.
const ENOUGH_TILES: usize = 48;

/// All that a variant needs, but the result.
#[derive(Clone, Copy)]
struct Work<'a, T: Factor> {
    a: Tensor<'a, T>,
    b: Tensor<'a, T>,
    bias: Tensor<'a, T::Sum>,
    scale: T::Sum,
    job: Job,
    batches: usize,
    cost: Cost,
}

/// `launch!(on, work: T, c, grid, kernel, extra..)` runs a kernel whose arguments are
/// the two factors, the bias, the scale, the job, any extra ones, and the result.
macro_rules! launch {
    ($on:ident, $work:ident: $T:ident, $c:ident, $grid:expr, $($kernel:ident)::+ $(, $extra:expr)*) => {
        $crate::element::concrete!($T as U in [kernlet_kernel::lang::f16, f32, f64] => {
            type S = <U as $crate::Summand>::Sum;
            let (a, b) = ($work.a.retyped::<U>(), $work.b.retyped::<U>());
            let (bias, mut c) = ($work.bias.retyped::<S>(), $c.retyped::<S>());
            let scale = $crate::element::same($work.scale);
            let call = $($kernel)::+::<U, S>(
                a.data(), b.data(), bias.data(), scale, $work.job, $($extra,)* c.data_mut(),
            );
            $on.run(call.cost($work.cost), $grid)
        })
    };
}
use launch;

/// The result has at least one element.
pub(super) fn multiply<O: Target, T: Factor>(on: &O, mut it: Product<'_, T>) -> Result<(), Error> {
    let variants = &const {
        Variants::new("gpu_matmul", &["gpu skinny", "gpu small", "gpu large", "gpu matrices"])
            .within::<T::Sum>(if size_of::<T>() == 8 { 1e-10 } else { 1e-3 })
            .exact(1)
    };
    // A recording takes no slices, so a buffer stands in for a bias that is never read.
    let stand_in;
    let bias = match it.fused.bias {
        Some(bias) => bias,
        None => {
            stand_in = on.temporary::<T::Sum>(1)?;
            Tensor::from(&stand_in)
        }
    };
    let (job, batches) = (Job::of(&it), it.batches[0] * it.batches[1]);
    let work =
        Work { a: it.a, b: it.b, bias, scale: it.fused.scale, job, batches, cost: it.cost() };
    let hardware = on.hardware();
    let is_large = large::fits(&work, &hardware);
    let has_enough =
        work.job.tiles(large::SIDE).iter().product::<usize>() * batches >= ENOUGH_TILES;
    let orders = usize::from(job.a.column == 1) + 2 * usize::from(job.b.column == 1);
    on.choose(variants, &[orders, job.m, job.n, job.k, batches], |variant, on| {
        let c = it.c.reborrow();
        match variant {
            0 if skinny::fits(&job) => skinny::multiply(on, work, c),
            1 if !(is_large && has_enough) => small::multiply(on, work, c),
            2 if const { size_of::<T>() <= 4 } && is_large => large::multiply(on, work, false, c),
            // Drivers differ most here, so this is never the reference that others must agree with.
            3 if const { size_of::<T>() == 2 } && is_large && hardware.has_matrices => {
                large::multiply(on, work, true, c)
            }
            _ => Err(Error::Unfit),
        }
    })
}
