//! Transforms of real numbers. An even length is taken as half as many complex points, with the
//! even samples as their real parts. An odd one is widened to complex points.

use super::{Rows, scalar};
use crate::target::is;
use crate::{Target, Tensor, TensorMut};
use kernlet_kernel::Error;

#[kernlet_kernel::kernels]
mod kernels {
    use super::super::butterflies::shared::*;
    use kernlet_kernel::lang::*;

    /// `near + far` and `-i * w * (near - far)`, with `far` conjugated, and the twiddle of bin `k`.
    fn parts(
        near: [f32; 2],
        far: [f32; 2],
        table: &[u32],
        half: usize,
        k: usize,
    ) -> [Vec2<f32>; 2] {
        let w = vec2(f32::from_bits(table[3 * half + k]), f32::from_bits(table[4 * half + k]));
        let (near, far) = (vec2(near[0], near[1]), vec2(far[0], -far[1]));
        [near + far, times(near - far, vec2(w.y, -w.x))]
    }

    /// Makes the `half + 1` bins of each row from the transform of its `half` points, in place.
    #[kernel(lazy, sealed, group = 64)]
    pub fn untangle(table: &[u32], half: usize, y: &mut [[f32; 2]]) {
        let (k, start) = (global_id().x, global_id().y * (half + 1));
        if k < half / 2 + 1 {
            let (near, far) = (y[start + k], y[start + half - k]);
            let [even, odd] = parts(near, if k == 0 { near } else { far }, table, half, k);
            y[start + k] = [0.5 * (even.x + odd.x), 0.5 * (even.y + odd.y)];
            y[start + half - k] = [0.5 * (even.x - odd.x), 0.5 * (odd.y - even.y)];
        }
    }

    /// Makes the points whose forward transform is the inverse of each row of bins.
    #[kernel(lazy, sealed, group = 64)]
    pub fn tangle(
        x: &[[f32; 2]],
        table: &[u32],
        stage: Stage,
        to_places: bool,
        y: &mut [[f32; 2]],
    ) {
        let (k, row, half) = (global_id().x, global_id().y, stage.points);
        if k < half {
            let (mut near, mut far) = (x[row * (half + 1) + half - k], x[row * (half + 1) + k]);
            if k == 0 {
                (near[1], far[1]) = (0.0, 0.0);
            }
            let [even, odd] = parts(near, far, table, half, k);
            let value = ((even + odd) * stage.scale).to_array();
            if to_places {
                y[row * half + table[2 * half + k] as usize] = value;
            } else {
                y[row * half + k] = value;
            }
        }
    }

    /// Makes complex points of real samples, or with `from_bins` a whole spectrum of its first half.
    #[kernel(lazy, sealed, group = 64)]
    pub fn widen(x: &[f32], len: usize, from_bins: bool, y: &mut [[f32; 2]]) {
        let (k, row) = (global_id().x, global_id().y);
        if k < len {
            let bin = row * (len + 1) + 2 * k.min(len - k);
            let mut value = [x[if from_bins { bin } else { row * len + k }], 0.0];
            if from_bins && k > 0 {
                value[1] = if k < len - k { x[bin + 1] } else { -x[bin + 1] };
            }
            y[row * len + k] = value;
        }
    }

    /// Keeps `count` floats of each row of `len` points, `step` apart.
    #[kernel(lazy, sealed, group = 64)]
    pub fn narrow(x: &[f32], len: usize, count: usize, step: usize, y: &mut [f32]) {
        let (k, row) = (global_id().x, global_id().y);
        if k < count {
            y[row * count + k] = x[2 * row * len + k * step];
        }
    }
}

#[inline]
pub(super) fn forward(
    on: &impl Target,
    x: Tensor<'_, f32>,
    mut all: Rows<'_>,
) -> Result<(), Error> {
    let (table, half, rows) = (all.table, all.stage.points, all.stage.rows);
    Rows { y: all.y.reborrow(), ..all }.transform(on, x)?;
    let mut y = all.y.regrouped::<[f32; 2]>();
    on.run(kernels::untangle(table.data(), half, y.data_mut()), [half / 2 + 1, rows])
}

#[inline]
pub(super) fn inverse<O: Target>(
    on: &O,
    x: Tensor<'_, f32>,
    mut all: Rows<'_>,
) -> Result<(), Error> {
    let (x, table, stage) = (x.regrouped::<[f32; 2]>(), all.table, all.stage);
    let tangle = |to_places, y: TensorMut<'_, f32>| {
        let mut y = y.regrouped::<[f32; 2]>();
        let call = kernels::tangle(x.data(), table.data(), stage, to_places, y.data_mut());
        on.run(call, [stage.points, stage.rows])
    };
    (all.stage.flip, all.stage.scale) = (1.0, 1.0);
    if is!(on: O, Simd | Gpu) {
        let mut points = on.temporary::<f32>(all.y.len())?;
        tangle(false, (&mut points).into())?;
        all.transform(on, (&points).into())
    } else {
        tangle(true, all.y.reborrow())?;
        scalar::transform(on, None, all)
    }
}

/// Either way, for an odd length. `all.y` is the output, and not the transform's.
pub(super) fn odd(on: &impl Target, x: Tensor<'_, f32>, all: Rows<'_>) -> Result<(), Error> {
    let Rows { table, stage, mut y } = all;
    let (len, rows, is_inverse) = (stage.points, stage.rows, stage.flip < 0.0);
    let mut before = on.temporary::<[f32; 2]>(rows * len)?;
    let mut after = on.temporary::<f32>(2 * rows * len)?;
    on.run(kernels::widen(x.data(), len, is_inverse, &mut before), [len, rows])?;
    Rows { table, stage, y: (&mut after).into() }
        .transform(on, Tensor::from(&before).regrouped())?;
    let (count, step) = if is_inverse { (len, 2) } else { (len + 1, 1) };
    on.run(kernels::narrow(&after, len, count, step, y.data_mut()), [count, rows])
}
