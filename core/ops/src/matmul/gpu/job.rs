//! What every kernel of a product on a GPU is told, and how each stores a result.

use super::{Factor, Product};
use crate::Activation;
use jobs::{Job, Strides};

impl Job {
    pub(super) fn of<T: Factor>(it: &Product<'_, T>) -> Self {
        let strides =
            |[outer, inner, row, column]: [usize; 4]| Strides { outer, inner, row, column };
        Self {
            m: it.m,
            n: it.n,
            k: it.k,
            inner_batches: it.batches[1],
            a: strides(it.a_strides),
            b: strides(it.b_strides),
            c: strides(it.c_strides),
            bias: strides(it.bias_strides),
            has_bias: it.fused.bias.is_some(),
            is_activated: it.fused.activation != Activation::Identity,
            activation: it.fused.activation as u32,
        }
    }

    /// The job that gives the same result as the transpose of `b` times the transpose of `a`.
    pub(super) fn transposed(self) -> Self {
        let [a, b, c, bias] = [self.b, self.a, self.c, self.bias].map(Strides::transposed);
        Self { m: self.n, n: self.m, a, b, c, bias, ..self }
    }

    /// How many square tiles cover the result, across and down.
    pub(super) fn tiles(&self, side: usize) -> [usize; 2] {
        [self.n.div_ceil(side), self.m.div_ceil(side)]
    }
}

impl Strides {
    pub(super) fn transposed(self) -> Self {
        Self { row: self.column, column: self.row, ..self }
    }
}

#[kernlet_kernel::kernels]
pub(super) mod jobs {
    use crate::activation::activations::activate;
    use kernlet_kernel::lang::*;

    #[derive(Clone, Copy)]
    pub struct Strides {
        pub outer: usize,
        pub inner: usize,
        pub row: usize,
        pub column: usize,
    }

    /// A group's batch is its place along z.
    #[derive(Clone, Copy)]
    pub struct Job {
        pub m: usize,
        pub n: usize,
        pub k: usize,
        pub inner_batches: usize,
        pub a: Strides,
        pub b: Strides,
        pub c: Strides,
        pub bias: Strides,
        pub has_bias: bool,
        pub is_activated: bool,
        pub activation: u32,
    }

    impl Job {
        /// Where an element of this group's batch is.
        pub fn place(&self, of: Strides, row: usize, column: usize) -> usize {
            let (batch, inner) = (group_id().z, self.inner_batches.max(1));
            batch / inner * of.outer + batch % inner * of.inner + row * of.row + column * of.column
        }

        /// Whether the sums are the result as they are.
        pub fn is_plain(&self, scale: f32) -> bool {
            scale.to_bits() == 1f32.to_bits() && !self.has_bias && !self.is_activated
        }

        /// Scales a sum, adds its bias, activates it and stores it, if the result has such a place.
        pub fn finish<S: Float>(
            &self,
            sum: S,
            (row, column): (usize, usize),
            scale: S,
            bias: &[S],
            c: &mut [S],
        ) {
            if row < self.m && column < self.n {
                let mut value = scale * sum;
                if self.has_bias {
                    value += bias[self.place(self.bias, row, column)];
                }
                c[self.place(self.c, row, column)] = activate(value, self.activation);
            }
        }
    }
}
