//! The scale, the bias and the activation, as a pass over sums that have been stored.

use super::job::Job;
use crate::element::{concrete, same};
use crate::matmul::Factor;
use crate::{Target, TensorMut};
use kernlet_kernel::Error;

#[kernlet_kernel::kernels]
pub(super) mod finishing {
    use super::super::job::places::*;
    use crate::activation::activations::activate;
    use kernlet_kernel::lang::*;

    /// What is done to a sum before it is stored.
    #[derive(Clone, Copy)]
    pub struct Ending<T> {
        pub scale: T,
        pub has_bias: bool,
        pub activation: u32,
    }

    impl<T: Float> Ending<T> {
        /// An element of the bias, or else the number that changes no other.
        ///
        /// # Safety
        /// If there is a bias, `start + column * step` is in it.
        pub unsafe fn added(&self, bias: &[T], start: usize, column: usize, step: usize) -> T {
            // SAFETY: passed on.
            if self.has_bias { unsafe { fetch(bias, start, column, step) } } else { -T::ZERO }
        }

        pub fn of(&self, sum: T, added: T) -> T {
            activate(sum * self.scale + added, self.activation)
        }
    }

    /// # Safety
    /// `work` is a job's, and the grid is `[n, m, batches]`.
    #[kernel(lazy, sealed, only = cpu, instances(T = [f32, f64]))]
    pub unsafe fn matmul_finish<T: Float>(work: Work, ending: Ending<T>, bias: &[T], c: &mut [T]) {
        let (column, row, batch) = (global_id().x, global_id().y, global_id().z);
        if column < work.n {
            let in_bias = work.bias.of_batch(batch, work.inner) + row * work.bias.row;
            let start = work.c.of_batch(batch, work.inner) + row * work.c.row;
            // SAFETY: the element is within the job's sizes.
            unsafe {
                let sum = fetch(c, start, column, work.c.column);
                let value = ending.of(sum, ending.added(bias, in_bias, column, work.bias.column));
                put(c, start, column, work.c.column, value);
            }
        }
    }
}

impl<T: Factor> Job<'_, T> {
    /// `U` is the type of the sums.
    #[inline]
    pub(super) fn ending<U: crate::Element>(&self) -> finishing::Ending<U> {
        let (has_bias, activation) = (self.bias.is_some(), self.activation as u32);
        finishing::Ending { scale: same(self.scale), has_bias, activation }
    }
}

/// Lets `sum` store the plain product, and then does the rest.
#[inline]
pub(super) fn after<'c, T: Factor>(
    on: &impl Target,
    job: &Job<'_, T>,
    c: &mut TensorMut<'c, T::Sum>,
    sum: impl FnOnce(&mut TensorMut<'c, T::Sum>) -> Result<(), Error>,
) -> Result<(), Error> {
    if job.is_plain() {
        return sum(c);
    }
    let no_bias = on.temporary::<T::Sum>(0)?;
    let bias = job.bias.unwrap_or((&no_bias).into());
    sum(c)?;
    finish(on, job, bias, c.reborrow())
}

fn finish<T: Factor<Sum = S>, S: crate::Element>(
    on: &impl Target,
    job: &Job<'_, T>,
    bias: crate::Tensor<'_, S>,
    c: TensorMut<'_, S>,
) -> Result<(), Error> {
    let work = if job.work.n == 1 || job.work.c.row == 1 { job.turned().work } else { job.work };
    concrete!(S as U in [f32, f64] => {
        let (bias, mut c) = (bias.retyped::<U>(), c.retyped::<U>());
        // SAFETY: the work and the grid are the job's.
        let call = unsafe { finishing::matmul_finish::<U>(work, job.ending(), bias.data(), c.data_mut()) };
        on.run(call, [work.n, work.m, job.batches()])
    })
}
