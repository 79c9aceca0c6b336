//! Reading a factor four elements at a time, and copying one that cannot be read so.
//!
//! A factor is seen here as lines, which are the rows of `a` or the columns of `b`, of `k` steps.
//! Its strides are those of `a`, or of the transpose of `b`.

use super::Factor;
use super::job::jobs::Strides;
use crate::{Target, Tensor};
use kernlet_kernel::Error;

/// How a factor is copied, so that it can be read in fours.
#[derive(Clone, Copy)]
pub(super) struct Repack {
    /// The factor's strides and the copy's sizes, with the axis that the copy runs along last.
    from: Strides,
    sizes: [usize; 4],
    is_along_steps: bool,
}

impl Repack {
    /// `None` if the factor needs no copy.
    pub(super) fn of(of: Strides, batches: [usize; 2], lines: usize, k: usize) -> Option<Self> {
        let is_along_steps = of.column <= of.row;
        let (from, rows, len) =
            if is_along_steps { (of, lines, k) } else { (of.transposed(), k, lines) };
        let is_whole = [from.outer, from.inner, from.row, len].iter().all(|it| it % 4 == 0);
        let count = |axis: usize, stride| if stride == 0 { 1 } else { batches[axis] };
        let sizes = [count(0, from.outer), count(1, from.inner), rows, len];
        (from.column != 1 || !is_whole).then_some(Self { from, sizes, is_along_steps })
    }

    /// The elements in the copy, whose rows are padded with zeros.
    pub(super) fn len(&self) -> usize {
        let [outer, inner, rows, len] = self.sizes;
        (outer * inner * rows).saturating_mul(len.div_ceil(4)).saturating_mul(4)
    }

    /// The strides of the copy.
    pub(super) fn strides(&self) -> Strides {
        let ([outer, inner, rows, _], row) = (self.sizes, self.sizes[3].next_multiple_of(4));
        let stride = |count: usize, stride: usize| if count == 1 { 0 } else { stride };
        let (outer, inner) = (stride(outer, inner * rows * row), stride(inner, rows * row));
        let strides = Strides { outer, inner, row, column: 1 };
        if self.is_along_steps { strides } else { strides.transposed() }
    }

    /// Room for the copy. It is words, since a GPU stores anything narrower slowly.
    pub(super) fn room<'a, T, O: Target>(&self, on: &'a O) -> Result<O::Temporary<'a, u32>, Error> {
        on.temporary(self.len() / 4 * size_of::<T>())
    }

    pub(super) fn fill<T: Factor, O: Target>(
        &self,
        on: &O,
        factor: Tensor<'_, T>,
        copy: &mut O::Temporary<'_, u32>,
    ) -> Result<(), Error> {
        let ([_, inner, rows, len], words) = (self.sizes, self.len() / 4 * size_of::<T>());
        let sizes = (inner, rows, len);
        if const { size_of::<T>() == 2 } {
            on.run(readers::repack::<u16>(factor.retyped().data(), self.from, sizes, copy), words)
        } else {
            on.run(readers::repack::<u32>(factor.retyped().data(), self.from, sizes, copy), words)
        }
    }
}

#[kernlet_kernel::kernels]
pub(super) mod readers {
    use super::super::job::jobs::*;
    use kernlet_kernel::lang::*;

    /// `sizes` are the inner batches, the rows and their length.
    #[kernel(lazy, sealed, only = gpu, group = 256, instances(T = [u16, u32]))]
    pub fn repack<T: Integer>(
        from: &[T],
        of: Strides,
        sizes: (usize, usize, usize),
        to: &mut [u32],
    ) {
        let (word, per_word, (inner, rows, len)) = (global_id().x, 4 / size_of::<T>(), sizes);
        if word < to.len() {
            let pitch = len.next_multiple_of(4) / per_word;
            let (batch, row, first) =
                (word / pitch / rows, word / pitch % rows, word % pitch * per_word);
            let start = batch / inner * of.outer + batch % inner * of.inner + row * of.row;
            let mut bits = 0;
            for i in 0..per_word {
                if first + i < len {
                    bits |= from[start + (first + i) * of.column].cast::<u32>() << (16 * i);
                }
            }
            to[word] = bits;
        }
    }

    /// Finds the quads of a group's lines, a stage of some steps at a time. A stage is rows of
    /// quads, as they lie in memory.
    #[derive(Clone, Copy)]
    pub struct Reader {
        first: usize,
        pitch: usize,
        advance: usize,
        /// Whether a row is a line, and not a step.
        pub is_along_steps: bool,
    }

    impl Reader {
        /// For `a` from row `top` on, and `b` from column `left` on, in stages of `depth` steps.
        pub fn of(job: &Job, top: usize, left: usize, depth: usize) -> (Self, Self) {
            (
                Self::new(job.place(job.a, top, 0), job.a.row, job.a.column, depth),
                Self::new(job.place(job.b, 0, left), job.b.column, job.b.row, depth),
            )
        }

        fn new(start: usize, line: usize, step: usize, depth: usize) -> Self {
            let pitch = if step == 1 { line / 4 } else { step / 4 };
            let advance = if step == 1 { depth / 4 } else { depth * pitch };
            Self { first: start / 4, pitch, advance, is_along_steps: step == 1 }
        }

        /// A quad of a stage. One that is outside the factor has any values, which for a line past
        /// the last reach only results that are never stored.
        ///
        /// # Safety
        /// `from` must not be empty.
        pub unsafe fn quad<T: Float>(
            &self,
            from: &[Vec4<T>],
            stage: usize,
            (row, along): (usize, usize),
        ) -> Vec4<T> {
            let index = self.first + row * self.pitch + along + stage * self.advance;
            // SAFETY: the index is at most that of the last quad.
            unsafe { *from.get_unchecked(index.min(from.len() - 1)) }
        }

        /// The quad, or zeros if it is past the first `steps` of its stage.
        pub fn within<T: Float>(
            &self,
            quad: Vec4<T>,
            steps: usize,
            (row, along): (usize, usize),
        ) -> Vec4<T> {
            let step = if self.is_along_steps { 4 * along } else { row };
            if step < steps { quad } else { Vec4::ZERO }
        }
    }
}
