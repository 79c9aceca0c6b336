//! Picking elements by their indices.

use super::walk::walks::Walk;
use crate::element::carried;
use crate::layout::mismatch;
use crate::{Element, MAX_RANK, Target, Tensor, TensorMut};
use kernlet_kernel::{Cost, Error};

#[kernlet_kernel::kernels]
mod gathering {
    use crate::elementwise::walk::walks::*;
    use kernlet_kernel::lang::*;

    /// `size` and `stride` are those of the axis of `x` that the indices choose along.
    ///
    /// # Safety
    /// The walk must cover `indices` and `y`.
    #[kernel(lazy, sealed, streaming, group = [WIDTH, HEIGHT], instances(T = [u8, u16, u32, u64]))]
    pub unsafe fn gather<T: Number>(
        (walk, size, stride): (Walk, usize, usize),
        x: &[T],
        indices: &[u32],
        y: &mut [T],
    ) {
        let (is_inside, at) = place::<ROWS>(walk);
        if is_inside {
            let first = start(at, walk.a);
            let value = if (walk.a[3] == 1) & (walk.b[3] == 0) {
                x[first + checked(indices[start(at, walk.b)], size) * stride + at[3]]
            } else {
                // SAFETY: the caller's walk covers them.
                let index = unsafe { load::<u32, ROWS>(indices, at, walk.b) };
                x[first + checked(index, size) * stride + at[3] * walk.a[3]]
            };
            // SAFETY: it covers `y` too.
            unsafe { store::<T, ROWS>(y, at, walk.y, value) };
        }
    }

    fn checked(index: u32, size: usize) -> usize {
        assert!((index as usize) < size, "an index must be less than the size of the axis");
        index as usize
    }
}

/// Picks from `x` along `axis`, as NumPy's `take` does. `y` has the shape of `x`, with that of
/// `indices` in place of the axis. So axis 0 of a table `[words, width]` gives a row for each index.
///
/// # Errors
/// [`Error::Argument`] if `x` has no such axis, or [`Error::Shape`] if `y` does not fit or would
/// have over four axes. An index that is out of range is an [`Error::Fault`] of the launch.
#[inline]
pub fn gather<'a, T: Element>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    axis: usize,
    indices: impl Into<Tensor<'a, u32>>,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    let (x, indices) = (x.into(), indices.into());
    let (size, rank) = (x.size(axis)?, x.rank() + indices.rank() - 1);
    if rank > MAX_RANK {
        let rule = "gather: `x` and `indices` must give a result of at most four axes";
        return Err(mismatch(rule, x.shape(), indices.shape()));
    }
    let of_x = || x.shape().iter().zip(x.strides()).map(|(&size, &step)| (size, [step, 0, 0]));
    let chosen = indices.shape().iter().zip(indices.strides());
    let chosen = chosen.map(|(&size, &step)| (size, [0, step, 0]));
    let mut axes = [(1, [0; 3]); MAX_RANK];
    let all = of_x().take(axis).chain(chosen).chain(of_x().skip(axis + 1));
    axes.iter_mut().zip(all).for_each(|(slot, axis)| *slot = axis);

    let rule = "gather: `y` must have the shape of `x`, with that of `indices` for the axis";
    let y = y.into().expect(&axes.map(|(size, _)| size)[..rank], rule)?;
    axes.iter_mut().zip(y.strides()).for_each(|((_, strides), &step)| strides[2] = step);
    let (walk, grid) = Walk::over(axes).in_rows();
    let how = (walk, size, if size > 1 { x.strides()[axis] } else { 0 });
    let cost = Cost::new(0, T::COUNTED_AS, 2 * walk.len() as u64 * size_of::<T>() as u64);
    carried!(T as U in [u8, u16, u32, u64] => {
        let (x, mut y) = (x.retyped(), y.retyped());
        // SAFETY: the walk has the sizes and the strides of `indices` and `y`.
        let call = unsafe { gathering::gather::<U>(how, x.data(), indices.data(), y.data_mut()) };
        on.run(call.cost(cost), grid)
    })
}
