//! From the layouts of an operation's arguments to the walk over them.

use super::walk::walks::{HEIGHT, STRETCH, WIDTH, Walk};
use crate::layout::mismatch;
use crate::{Layout, MAX_RANK};
use kernlet_kernel::Error;

/// What an operation says if its inputs do not broadcast together, and if not to its output.
pub(super) type Rules = &'static [&'static str; 2];

macro_rules! rules {
    ($name:ident) => {
        &[
            concat!(stringify!($name), ": `a` and `b` must broadcast together"),
            concat!(stringify!($name), ": each input must broadcast to the shape of `y`"),
        ]
    };
}
pub(super) use rules;

/// An axis's size, and the strides of `a`, `b` and `y` along it.
pub(super) type Axis = (usize, [usize; 3]);

impl Walk {
    /// Over the inputs that are tensors, broadcast to `y`. Also says whether they are all dense.
    #[inline(always)]
    pub(super) fn new(
        rules: Rules,
        [a, b]: [Option<&Layout>; 2],
        y: &Layout,
    ) -> Result<(Self, bool), Error> {
        let is_like_y = |it: &Layout| it.rank() == 1 && it.len() == y.len() && it.is_dense();
        if is_like_y(y) && a.is_none_or(is_like_y) && b.is_none_or(is_like_y) {
            let (sizes, along) = ([1, 1, 1, y.len()], [0, 0, 0, 1]);
            return Ok((Self { sizes, a: along, b: along, y: along, piece: 0 }, true));
        }
        let walk = Self::broadcast(rules, a, b, *y)?;
        let steps = [a.map_or(1, |_| walk.a[3]), b.map_or(1, |_| walk.b[3]), walk.y[3]];
        Ok((walk, walk.sizes[3] == walk.len() && matches!(steps, [1, 1, 1])))
    }

    fn broadcast(
        rules: Rules,
        a: Option<&Layout>,
        b: Option<&Layout>,
        mut y: Layout,
    ) -> Result<Self, Error> {
        let single = Layout::dense(&[])?;
        let (a, b) = (a.unwrap_or(&single), b.unwrap_or(&single));
        let mut sizes = a.four_axes().0;
        for (size, other) in sizes.iter_mut().zip(b.four_axes().0) {
            if *size == 1 {
                *size = other;
            } else if other != 1 && other != *size {
                return Err(mismatch(rules[0], a.shape(), b.shape()));
            }
        }
        let both = Layout::dense(&sizes[MAX_RANK - a.rank().max(b.rank()).min(MAX_RANK)..])?;
        if y.rank() == 1 && y.is_dense() && y.len() == both.len() {
            y = both;
        }
        let strides = |it: &Layout| it.broadcast(y.shape(), rules[1]).map(|it| it.four_axes().1);
        let (a, b, (sizes, y)) = (strides(a)?, strides(b)?, y.four_axes());
        Ok(Self::over(core::array::from_fn(|axis| (sizes[axis], [a[axis], b[axis], y[axis]]))))
    }

    /// Goes through `y` in the order of its memory, in rows that are as long as they can be.
    pub(super) fn over(mut axes: [Axis; MAX_RANK]) -> Self {
        for (i, j) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
            if axes[i].1[2] > axes[j].1[2] {
                axes.swap(i, j);
            }
        }
        // Innermost first. The first axis to come takes the place of the one that is there.
        let (mut merged, mut last) = ([(1, [0usize; 3]); MAX_RANK], 0);
        merged[0].1 = [1; 3];
        for (size, strides) in axes.into_iter().filter(|&(size, _)| size != 1) {
            let (len, steps) = merged[last];
            if (0..3).all(|nth| steps[nth].checked_mul(len) == Some(strides[nth])) {
                merged[last].0 *= size;
            } else {
                last = (last + usize::from(len != 1)) % MAX_RANK;
                merged[last] = (size, strides);
            }
        }
        merged.reverse();
        let [a, b, y] = [0, 1, 2].map(|nth| merged.map(|(_, strides)| strides[nth]));
        Self { sizes: merged.map(|(size, _)| size), a, b, y, piece: 0 }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        let [a, b, c, d] = self.sizes;
        a * b * c * d
    }

    #[inline]
    pub(super) fn swap(&mut self, one: usize, other: usize) {
        for numbers in [&mut self.sizes, &mut self.a, &mut self.b, &mut self.y] {
            numbers.swap(one, other);
        }
    }

    /// The walk and the grid for a kernel in the form `ROWS`, arranged so that groups are full.
    pub(super) fn in_rows(mut self) -> (Self, [usize; 3]) {
        let [a, b, c, d] = self.sizes;
        let rows = a * b * c;
        if d <= 12 && c >= WIDTH {
            // Rows this short are crossed instead, a stretch at a time so that they stay in cache.
            self.swap(2, 3);
            (self, [c.min(STRETCH), a * b * d, c.div_ceil(STRETCH)])
        } else if rows < 8 * HEIGHT && (8 * WIDTH..1 << 31).contains(&d) {
            // A piece is a whole number of a CPU's batches.
            self.piece = d.div_ceil(HEIGHT).next_multiple_of(2 * WIDTH);
            (self, [self.piece, rows * HEIGHT, 1])
        } else {
            (self, [d, rows, 1])
        }
    }
}
