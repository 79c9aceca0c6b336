//! Copying part of an operand into the order and the type that tiles read.

use super::job::places::{PANEL, Steps};
use crate::element::concrete;
use crate::matmul::Factor;
use crate::{Summand, Target, Tensor, TensorMut};
use kernlet_kernel::Error;
use kernlet_kernel::lang::f16;
pub(super) use packing::{LINE, Panels, Part};

#[kernlet_kernel::kernels]
pub(super) mod packing {
    use super::super::job::places::*;
    use kernlet_kernel::lang::*;

    /// The elements that a unit copies. The rows of a copy have room for a multiple of this.
    pub const LINE: usize = 16;

    /// Where matrices are, whose columns are cut into panels.
    #[derive(Clone, Copy)]
    pub struct Panels {
        pub start: usize,
        /// From one panel to the next.
        pub panel: usize,
        /// Within a panel.
        pub steps: Steps,
    }

    impl Panels {
        pub fn of_panel(&self, batch: usize, inner: usize, panel: usize) -> usize {
            self.start + self.steps.of_batch(batch, inner) + panel * self.panel
        }
    }

    /// Some of the rows or columns of an operand, in each of its distinct batches.
    #[derive(Clone, Copy)]
    pub struct Part {
        pub start: usize,
        pub steps: Steps,
        pub outer: usize,
        pub inner: usize,
        pub rows: usize,
        pub columns: usize,
    }

    /// Units run along the rows.
    ///
    /// # Safety
    /// `from` is within `x`, and the groups cover it.
    #[kernel(
        lazy,
        sealed,
        only = cpu,
        group = PANEL,
        instances(T = [f16, f32], S = f32),
        instances(T = f64, S = f64)
    )]
    pub unsafe fn matmul_pack<T: Float, S: Float>(from: Part, x: &[T], to: Panels, y: &mut [S]) {
        let (lane, left, top) = (local_id().x, group_id().x * PANEL, group_id().y * LINE);
        let source = from.start + from.steps.of_batch(group_id().z, from.inner);
        let target = to.of_panel(group_id().z, from.inner, group_id().x) + lane;
        if left + lane < from.columns {
            for row in top..top + LINE.min(from.rows - top) {
                let start = source + row * from.steps.row;
                // SAFETY: the element is one of `from`.
                let value = unsafe { fetch(x, start, left + lane, from.steps.column) };
                y[target + row * to.steps.row] = value.cast::<S>();
            }
        }
    }

    /// Units run down the columns, which are contiguous in `x`.
    ///
    /// # Safety
    /// `from` is within `x`, `to` is within `y` and has room for it, and the groups cover it.
    #[kernel(lazy, sealed, only = cpu, group = LINE, instances(T = [f16, f32]))]
    pub unsafe fn matmul_turn<T: Float>(from: Part, x: &[T], to: Panels, y: &mut [f32]) {
        let (row, left) = (global_id().x, global_id().y * LINE);
        let source = from.start + from.steps.of_batch(global_id().z, from.inner);
        let target = to.of_panel(global_id().z, from.inner, left / PANEL) + left % PANEL;
        if row < from.rows {
            let mut line = [0.0; LINE];
            for j in 0..LINE {
                let column = (left + j).min(from.columns - 1);
                // SAFETY: the element is one of `from`.
                line[j] = unsafe { *x.get_unchecked(source + column * from.steps.column + row) }
                    .cast::<f32>();
            }
            for j in 0..LINE {
                // SAFETY: the row has room for whole lines.
                unsafe { *y.get_unchecked_mut(target + row * to.steps.row + j) = line[j] };
            }
        }
    }
}

impl Part {
    pub(super) fn new(
        steps: Steps,
        [outer, inner]: [usize; 2],
        rows: usize,
        columns: usize,
    ) -> Self {
        let distinct = |size, step| if step == 0 { 1 } else { size };
        let (outer, inner) = (distinct(outer, steps.outer), distinct(inner, steps.inner));
        Self { start: 0, steps, outer, inner, rows, columns }
    }

    /// Where it is.
    pub(super) fn in_place(&self) -> Panels {
        Panels { start: self.start, panel: PANEL, steps: self.steps }
    }

    /// Where a copy has it, and how many elements that takes. Each panel is contiguous, or else
    /// each whole row.
    pub(super) fn copied(&self, is_by_panels: bool) -> (Panels, usize) {
        let padded = self.columns.div_ceil(LINE).saturating_mul(LINE);
        let row = if is_by_panels { padded.min(PANEL) } else { padded };
        let size = row.saturating_mul(self.rows);
        let (panel, one) = match is_by_panels {
            true => (size, size.saturating_mul(self.columns.div_ceil(PANEL))),
            false => (PANEL, size),
        };
        let several = one.saturating_mul(self.inner);
        let step = |size, step| if size == 1 { 0 } else { step };
        let steps = Steps {
            outer: step(self.outer, several),
            inner: step(self.inner, one),
            row,
            column: 1,
        };
        (Panels { start: 0, panel, steps }, several.saturating_mul(self.outer))
    }

    /// Whether its columns are contiguous and its rows are not, and a copy is quick even so.
    pub(super) fn turns<T>(steps: Steps) -> bool {
        steps.row == 1 && steps.column > 1 && size_of::<T>() <= 4
    }

    /// # Safety
    /// It is within `x`. `to` and `y` are from [`copied`](Self::copied), of a part that is no smaller.
    pub(super) unsafe fn copy<T: Factor>(
        self,
        on: &impl Target,
        x: Tensor<'_, T>,
        to: Panels,
        y: TensorMut<'_, T::Sum>,
    ) -> Result<(), Error> {
        let batches = self.outer * self.inner;
        macro_rules! run {
            ($T:ty, $kernel:expr, $along:expr, $across:expr) => {{
                let (x, mut y) = (x.retyped::<$T>(), y.retyped());
                // SAFETY: passed on.
                let call = unsafe { $kernel(self, x.data(), to, y.data_mut()) };
                on.run(call, [$along, $across.div_ceil(LINE), batches])
            }};
        }
        let turns = Self::turns::<T>(self.steps);
        if const { size_of::<T>() == 2 } && turns {
            run!(f16, packing::matmul_turn::<f16>, self.rows, self.columns)
        } else if const { size_of::<T>() == 4 } && turns {
            run!(f32, packing::matmul_turn::<f32>, self.rows, self.columns)
        } else {
            concrete!(T as U in [f16, f32, f64] => {
                run!(U, packing::matmul_pack::<U, <U as Summand>::Sum>, self.columns, self.rows)
            })
        }
    }
}
