//! How a unit finds its elements.
//!
//! There is a unit for each element of the output. The grid's x runs along the innermost axis and
//! its y over all the others, so on a CPU only a row's first element takes any working out.
//!
//! Accesses are unchecked, because checks would double the code of every instance. That is sound
//! if the walk *covers* the slices: each is the data of the tensor whose strides the walk has.

#[kernlet_kernel::kernels]
pub(super) mod walks {
    use kernlet_kernel::lang::*;

    // The forms of a kernel.
    /// Takes any strides, and may read the output.
    pub const ROWS: u32 = 0;
    /// There is one axis, with no gaps, so a GPU moves vectors. The output is only written.
    pub const DENSE: u32 = 1;
    /// The same, but the output is read too.
    pub const UPDATE: u32 = 2;

    // The kinds of an input.
    pub const TENSOR: u32 = 0;
    pub const NUMBER: u32 = 1;
    pub const OUTPUT: u32 = 2;

    /// The shape of a group, in the form [`ROWS`].
    pub const WIDTH: usize = 32;
    pub const HEIGHT: usize = 8;
    /// How far along a row each step of the grid's z starts.
    pub const STRETCH: usize = 1024;

    /// Four axes, outermost first, and the strides of two inputs and an output along them.
    #[derive(Clone, Copy)]
    pub struct Walk {
        pub sizes: [usize; 4],
        pub a: [usize; 4],
        pub b: [usize; 4],
        pub y: [usize; 4],
        /// If it is not zero, each row is cut into [`HEIGHT`] pieces of this length.
        pub piece: usize,
    }

    /// Whether this unit has an element, and its index along each axis.
    pub fn place<const FORM: u32>(walk: Walk) -> (bool, [usize; 4]) {
        let (id, [a, b, c, d]) = (global_id(), walk.sizes);
        if FORM != ROWS {
            return (id.x < d, [0, 0, 0, id.x]);
        }
        let row = if walk.piece == 0 { id.y } else { id.y / HEIGHT };
        let column = id.z * STRETCH + id.y % HEIGHT * walk.piece + id.x;
        let (b, c) = (b.max(1), c.max(1));
        let plane = row / c;
        let block = plane / b;
        ((block < a) & (column < d), [block, plane - block * b, row - plane * c, column])
    }

    /// Where the row of a place starts.
    pub fn start(at: [usize; 4], strides: [usize; 4]) -> usize {
        at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2]
    }

    /// The strides that need no gather each have a branch, so that the compiler can see them.
    ///
    /// # Safety
    /// `at` must be an element's place, and `strides` those of `x`, in a walk that covers it.
    pub unsafe fn load<T: Number, const FORM: u32>(
        x: &[T],
        at: [usize; 4],
        strides: [usize; 4],
    ) -> T {
        let start = start(at, strides);
        // SAFETY: each of these is the element's index.
        unsafe {
            if FORM != ROWS || strides[3] == 1 {
                *x.get_unchecked(start + at[3])
            } else if strides[3] == 0 {
                *x.get_unchecked(start)
            } else {
                *x.get_unchecked(start + at[3] * strides[3])
            }
        }
    }

    /// # Safety
    /// As for [`load`].
    pub unsafe fn store<T: Number, const FORM: u32>(
        y: &mut [T],
        at: [usize; 4],
        strides: [usize; 4],
        value: T,
    ) {
        let start = start(at, strides);
        // SAFETY: each of these is the element's index.
        unsafe {
            if FORM != ROWS || strides[3] == 1 {
                *y.get_unchecked_mut(start + at[3]) = value;
            } else {
                *y.get_unchecked_mut(start + at[3] * strides[3]) = value;
            }
        }
    }

    /// The values of both inputs at a place.
    ///
    /// # Safety
    /// `at` must be an element's place, and the walk must cover `y` and each input that is a tensor.
    pub unsafe fn inputs<T: Number, const FORM: u32>(
        (walk, at, kinds): (Walk, [usize; 4], [u32; 2]),
        numbers: [T; 3],
        (a, b, y): (&[T], &[T], &[T]),
    ) -> (T, T) {
        let (mut p, mut q) = (numbers[0], numbers[1]);
        // SAFETY: passed on.
        unsafe {
            if FORM == UPDATE || FORM == ROWS && (kinds[0] == OUTPUT) | (kinds[1] == OUTPUT) {
                let old = load::<T, FORM>(y, at, walk.y);
                p = if kinds[0] == OUTPUT { old } else { p };
                q = if kinds[1] == OUTPUT { old } else { q };
            }
            if kinds[0] == TENSOR {
                p = load::<T, FORM>(a, at, walk.a);
            }
            if kinds[1] == TENSOR {
                q = load::<T, FORM>(b, at, walk.b);
            }
        }
        (p, q)
    }
}
