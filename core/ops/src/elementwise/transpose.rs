//! Copies in which the input and the output run along different axes.

use super::convert::copy_as;
use super::plan::rules;
use super::walk::walks::Walk;
use crate::element::carried;
use crate::layout::argument;
use crate::target::is;
use crate::{Element, Target, Tensor, TensorMut, Variants};
use kernlet_kernel::{Cost, Error};
use tiles::{LINES, SIDE, transpose_tiles};

#[kernlet_kernel::kernels]
mod tiles {
    use crate::elementwise::walk::walks::Walk;
    use kernlet_kernel::lang::*;

    pub const SIDE: usize = 32;
    /// The rows of a tile that a group moves at once.
    pub const LINES: usize = 8;

    /// `x` runs along the third axis, and `y` along the fourth. A tile's rows are one element longer
    /// than they need be, which spreads a column over all the banks of a GPU's group memory.
    #[kernel(lazy, sealed, streaming, group = [SIDE, LINES], instances(T = [u8, u16, u32, u64]))]
    pub fn transpose_tiles<T: Number>(walk: Walk, x: &[T], y: &mut [T]) {
        let mut tile = shared::<[[T; SIDE + 1]; SIDE]>();
        let (unit, group) = (local_id(), group_id());
        let (outer, inner) = (group.z / walk.sizes[1], group.z % walk.sizes[1]);
        let (top, left) = (group.y * SIDE, group.x * SIDE);
        for step in 0..SIDE / LINES {
            let line = step * LINES + unit.y;
            let (row, column) = (top + unit.x, left + line);
            if row < walk.sizes[2] && column < walk.sizes[3] {
                let start = outer * walk.a[0] + inner * walk.a[1];
                tile[line][unit.x] = x[start + column * walk.a[3] + row];
            }
        }
        barrier();
        for step in 0..SIDE / LINES {
            let line = step * LINES + unit.y;
            let (row, column) = (top + line, left + unit.x);
            if row < walk.sizes[2] && column < walk.sizes[3] {
                let start = outer * walk.y[0] + inner * walk.y[1];
                y[start + row * walk.y[2] + column] = tile[unit.x][line];
            }
        }
    }
}

/// Swaps the last two axes: `x` has the shape `[.., m, n]`, and `y` has `[.., n, m]`. For any other
/// order of axes, [`copy`](crate::copy) a [permuted](Tensor::permuted) tensor.
///
/// # Errors
/// [`Error::Argument`] if `x` has fewer than two axes, or [`Error::Shape`] if `y` does not fit.
#[inline]
pub fn transpose<'a, T: Element>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    let x = x.into().transposed();
    if x.rank() < 2 {
        return Err(argument("transpose: the number of axes of `x` must be at least 2", x.rank()));
    }
    let y = y.into().expect(x.shape(), "transpose: `y` must have the shape of `x` transposed")?;
    copy_as(on, rules!(transpose), x, y)
}

const TRANSPOSE: Variants = Variants::new("transpose", &["tiled", "direct"]);

/// Copies in tiles if that may pay, and otherwise by `direct`.
pub(super) fn tiled_or<O: Target, T: Element>(
    on: &O,
    mut walk: Walk,
    x: Tensor<'_, T>,
    mut y: TensorMut<'_, T>,
    direct: impl Fn(&O, Tensor<'_, T>, TensorMut<'_, T>) -> Result<(), Error>,
) -> Result<(), Error> {
    let is_crossed = walk.a[3] > 1 && walk.y[3] == 1 && walk.sizes[3] >= LINES && walk.len() > 0;
    let along = (0..3).find(|&axis| is_crossed && walk.a[axis] == 1 && walk.sizes[axis] >= LINES);
    if is!(on: O, Simd | Gpu)
        && let Some(axis) = along
    {
        walk.swap(axis, 2);
        let [outer, inner, rows, columns] = walk.sizes;
        let grid = [columns, rows.div_ceil(SIDE) * LINES, outer * inner];
        let cost = Cost::new(0, T::COUNTED_AS, 2 * walk.len() as u64 * size_of::<T>() as u64);
        on.choose(&TRANSPOSE, &[rows, columns, outer * inner], |variant, on| match variant {
            0 => carried!(T as U in [u8, u16, u32, u64] => {
                let (x, mut y) = (x.retyped(), y.reborrow().retyped());
                on.run(transpose_tiles::<U>(walk, x.data(), y.data_mut()).cost(cost), grid)
            }),
            _ => direct(on, x, y.reborrow()),
        })
    } else {
        direct(on, x, y)
    }
}
