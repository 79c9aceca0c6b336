//! Products on a CPU: which kernels suit which shapes.

mod blocks;
mod finish;
mod job;
mod pack;
mod skinny;
mod tiles;

use super::{Factor, Product};
use crate::target::is;
use crate::{Target, TensorMut, Variants};
use job::{Job, places::Work};
use kernlet_kernel::Error;

const NAMES: &[&str] = &["dots", "sweep", "direct", "packed", "unpacked", "turned"];

/// The result has at least one element.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn multiply<O: Target, T: Factor>(on: &O, product: Product<'_, T>) -> Result<(), Error> {
    let (mut job, mut c) = Job::new(product);
    if is!(on: O, Simd) {
        job.take_batches_as_rows();
        if is_small(&job) { tiles::at_once(on, &job, c) } else { on_lanes(on, job, c) }
    } else {
        blocks::multiply(on, &job, &mut c)
    }
}

fn on_lanes<T: Factor>(
    on: &impl Target,
    job: Job<'_, T>,
    mut c: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    if job.work.k == 0 {
        return blocks::multiply(on, &job, &mut c);
    }
    match choose(on, &job, &mut c) {
        Err(Error::OutOfMemory { .. }) => without_room(on, &job, c),
        outcome => outcome,
    }
}

/// Whether tiles can find `b` in the first-level cache. Then there is nothing to tune, and asking
/// the tuner would take much of the time.
#[inline]
fn is_small<T: Factor>(job: &Job<'_, T>) -> bool {
    let Work { m, n, k, b, c, .. } = job.work;
    let fits = k.saturating_mul(b.row.max(n)) <= (32 << 10) / size_of::<T>();
    fits && tiles::can_be_direct(job) && m > 1 && n > 1 && k > 0 && c.column == 1
}

fn choose<T: Factor>(
    on: &impl Target,
    job: &Job<'_, T>,
    c: &mut TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    let (work, turned) = (&job.work, &job.turned());
    let (tall, wide) = if work.m >= work.n { (job, turned) } else { (turned, job) };
    let efforts = [job, turned].map(tiles::effort);
    let (best, other) = if efforts[0] <= efforts[1] { (job, turned) } else { (turned, job) };
    let is_close = efforts[0].max(efforts[1]) < 2.0 * efforts[0].min(efforts[1]);
    let (is_direct, should_pack) = (tiles::can_be_direct(best), tiles::should_pack(best));

    let units = [work.a.column, work.b.column, work.c.column].map(|step| usize::from(step == 1));
    let kind = units[0] + 2 * units[1] + 4 * units[2] + 8 * job.activation as usize;
    let shape = [kind, work.m, work.n, work.k, job.batches()];
    let variants = const { &Variants::new("matmul_cpu", NAMES).within::<T::Sum>(1e-3).exact(1) };
    on.choose(variants, &shape, |variant, on| match variant {
        0 if skinny::suits_dots(&tall.work) => skinny::dots(on, tall, c),
        1 if skinny::suits_sweep::<T>(&wide.work) => skinny::sweep(on, wide, c),
        2 if !should_pack => tiles::multiply(on, best, false, c),
        3 => tiles::multiply(on, best, true, c),
        4 if is_direct && should_pack => tiles::multiply(on, best, false, c),
        5 if is_close => tiles::multiply(on, other, tiles::should_pack(other), c),
        _ => Err(Error::Unfit),
    })
}

/// These are no variants, because they can be so slow that trying them would hurt.
fn without_room<T: Factor>(
    on: &impl Target,
    job: &Job<'_, T>,
    mut c: TensorMut<'_, T::Sum>,
) -> Result<(), Error> {
    match [job, &job.turned()].into_iter().find(|it| tiles::can_be_direct(it)) {
        Some(job) => tiles::multiply(on, job, false, &mut c),
        None => blocks::multiply(on, job, &mut c),
    }
}
