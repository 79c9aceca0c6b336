//! A product as the kernels see it, and other ways to see the same one.

use crate::matmul::{Factor, Product};
use crate::{Activation, MAX_RANK, Tensor, TensorMut};
use kernlet_kernel::Cost;
use kernlet_kernel::lang::Number;
use places::{Steps, Work};

#[kernlet_kernel::kernels]
pub(super) mod places {
    /// The columns that one group works on, which are a *panel*.
    pub const PANEL: usize = 32;

    /// How many elements apart neighbours are, along each axis.
    #[derive(Clone, Copy)]
    pub struct Steps {
        pub outer: usize,
        pub inner: usize,
        pub row: usize,
        pub column: usize,
    }

    #[derive(Clone, Copy)]
    pub struct Work {
        /// The sizes of the two axes of batches.
        pub outer: usize,
        pub inner: usize,
        pub m: usize,
        pub n: usize,
        pub k: usize,
        pub a: Steps,
        pub b: Steps,
        pub c: Steps,
        pub bias: Steps,
    }

    impl Steps {
        /// Where a batch starts, if there are `inner` along the inner axis.
        pub fn of_batch(&self, batch: usize, inner: usize) -> usize {
            let outer = batch / inner;
            outer * self.outer + (batch - outer * inner) * self.inner
        }
    }

    /// `x[start + column * step]`, as one vector move wherever it can be.
    ///
    /// # Safety
    /// That is in bounds.
    pub unsafe fn fetch<T: Copy>(x: &[T], start: usize, column: usize, step: usize) -> T {
        // SAFETY: each is the caller's index.
        unsafe {
            if step == 1 {
                *x.get_unchecked(start + column)
            } else if step == 0 {
                *x.get_unchecked(start)
            } else {
                *x.get_unchecked(start + column * step)
            }
        }
    }

    /// `x[start + column * step] = value`, likewise.
    ///
    /// # Safety
    /// That is in bounds.
    pub unsafe fn put<T>(x: &mut [T], start: usize, column: usize, step: usize, value: T) {
        // SAFETY: each is the caller's index.
        unsafe {
            if step == 1 {
                *x.get_unchecked_mut(start + column) = value;
            } else {
                *x.get_unchecked_mut(start + column * step) = value;
            }
        }
    }
}

impl Steps {
    #[inline]
    fn new([outer, inner, row, column]: [usize; MAX_RANK]) -> Self {
        Self { outer, inner, row, column }
    }

    #[inline]
    pub(super) fn turned(self) -> Self {
        Self { row: self.column, column: self.row, ..self }
    }
}

/// Everything but the output. Within the sizes of `work`, its steps reach only elements of `a`,
/// `b`, the bias and the output that came with it. The kernels' unchecked indices rely on that.
#[derive(Clone, Copy)]
pub(super) struct Job<'a, T: Factor> {
    pub(super) a: Tensor<'a, T>,
    pub(super) b: Tensor<'a, T>,
    pub(super) bias: Option<Tensor<'a, T::Sum>>,
    pub(super) scale: T::Sum,
    pub(super) activation: Activation,
    pub(super) work: Work,
    pub(super) cost: Cost,
}

impl<'a, T: Factor> Job<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(product: Product<'a, T>) -> (Self, TensorMut<'a, T::Sum>) {
        let cost = product.cost();
        let Product { a, b, c, fused, batches: [outer, inner], m, n, k, .. } = product;
        let work = Work {
            outer,
            inner,
            m,
            n,
            k,
            a: Steps::new(product.a_strides),
            b: Steps::new(product.b_strides),
            c: Steps::new(product.c_strides),
            bias: Steps::new(product.bias_strides),
        };
        let (bias, scale, activation) = (fused.bias, fused.scale, fused.activation);
        (Self { a, b, bias, scale, activation, work, cost }, c)
    }

    #[inline]
    pub(super) fn batches(&self) -> usize {
        self.work.outer * self.work.inner
    }

    /// Whether the sums are stored as they are.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.bias.is_none() && self.scale == Number::ONE && self.activation == Activation::Identity
    }

    /// The transpose of the product, which is that of `b` times that of `a`.
    #[inline]
    pub(super) fn turned(&self) -> Self {
        let Work { m, n, a, b, c, bias, .. } = self.work;
        let (a, b, c, bias) = (b.turned(), a.turned(), c.turned(), bias.turned());
        Self {
            a: self.b,
            b: self.a,
            work: Work { m: n, n: m, a, b, c, bias, ..self.work },
            ..*self
        }
    }

    /// Batches that share `b`, and lie as further rows would, become further rows.
    #[inline]
    pub(super) fn take_batches_as_rows(&mut self) {
        while self.batches() > 1 {
            let work = &mut self.work;
            let (m, stacked) = (work.m, [&mut work.a, &mut work.c, &mut work.bias]);
            let follows = |it: &&mut Steps| m == 1 || it.row.checked_mul(m) == Some(it.inner);
            if work.inner > 1 && (work.b.inner != 0 || !stacked.iter().all(follows)) {
                break;
            }
            for steps in stacked {
                steps.row = if m == 1 { steps.inner } else { steps.row };
                (steps.inner, steps.outer) = (steps.outer, 0);
            }
            (work.b.inner, work.b.outer) = (work.b.outer, 0);
            (work.m, work.inner, work.outer) = (m * work.inner, work.outer, 1);
        }
    }
}
