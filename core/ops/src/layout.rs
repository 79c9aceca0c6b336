//! Where the elements of a tensor are.

use core::ops::Range;
use kernlet_kernel::{Error, Shape};

/// The most axes that a tensor has.
pub(crate) const MAX_RANK: usize = 4;

/// The sizes of a tensor's axes, and how many elements apart the neighbours along each are.
///
/// There are up to four axes. The number of elements, and the distance from the first to the last,
/// fit in a `usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    rank: usize,
    /// Both are 1 past the rank.
    sizes: [usize; MAX_RANK],
    strides: [usize; MAX_RANK],
}

impl Layout {
    #[inline(always)]
    pub(crate) const fn flat(len: usize) -> Self {
        Self { rank: 1, sizes: [len, 1, 1, 1], strides: [1; MAX_RANK] }
    }

    /// Row-major order, with no gaps.
    #[inline]
    pub(crate) fn dense(shape: &[usize]) -> Result<Self, Error> {
        let rank = shape.len();
        if rank > MAX_RANK {
            return Err(argument("the number of axes must be at most 4", rank));
        }
        let mut layout = Self { rank, ..Self::flat(1) };
        let mut stride: usize = 1;
        for (axis, &size) in shape.iter().enumerate().rev() {
            (layout.sizes[axis], layout.strides[axis]) = (size, stride);
            let rule = "an axis must leave the number of elements within a `usize`";
            stride = stride.checked_mul(size.max(1)).ok_or(argument(rule, size))?;
        }
        Ok(layout)
    }

    /// Any strides, within `available` elements.
    pub(crate) fn strided(
        shape: &[usize],
        strides: &[usize],
        available: usize,
    ) -> Result<Self, Error> {
        let mut layout = Self::dense(shape)?;
        if strides.len() != shape.len() {
            return Err(mismatch("there must be a stride for each axis", shape, strides));
        }
        layout.strides[..strides.len()].copy_from_slice(strides);
        match layout.span() {
            end if end > available => Err(Error::Range { start: 0, end, len: available }),
            _ => Ok(layout),
        }
    }

    /// The size of each axis, outermost first.
    #[inline(always)]
    pub fn shape(&self) -> &[usize] {
        &self.sizes[..self.rank.min(MAX_RANK)]
    }

    /// How many elements apart the neighbours along each axis are.
    #[inline(always)]
    pub fn strides(&self) -> &[usize] {
        &self.strides[..self.rank.min(MAX_RANK)]
    }

    /// The number of axes.
    #[inline(always)]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        let [a, b, c, d] = self.sizes;
        a * b * c * d
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements are in row-major order, with no gaps.
    #[inline(always)]
    pub fn is_dense(&self) -> bool {
        let ([_, b, c, d], [p, q, r, s]) = (self.sizes, self.strides);
        let fits = |axis: usize, stride, wanted| self.sizes[axis] == 1 || stride == wanted;
        self.is_empty()
            || fits(0, p, b * c * d) && fits(1, q, c * d) && fits(2, r, d) && fits(3, s, 1)
    }

    /// The number of elements from the first to the last, gaps included.
    #[inline]
    pub(crate) fn span(&self) -> usize {
        let reach = |axis: usize| (self.sizes[axis] - 1).saturating_mul(self.strides[axis]);
        if self.is_empty() { 0 } else { (0..MAX_RANK).map(reach).fold(1, usize::saturating_add) }
    }

    /// The sizes and the strides, with axes of size 1 put in front. Any such axis has the stride 0.
    #[inline]
    pub(crate) fn four_axes(&self) -> ([usize; MAX_RANK], [usize; MAX_RANK]) {
        // With no index that varies, all of this stays in registers.
        let last = |[a, b, c, d]: [usize; MAX_RANK]| match self.rank {
            0 | 1 => [1, 1, 1, a],
            2 => [1, 1, a, b],
            3 => [1, a, b, c],
            _ => [a, b, c, d],
        };
        let (sizes, strides) = (last(self.sizes), last(self.strides));
        let stride = |axis: usize| if sizes[axis] == 1 { 0 } else { strides[axis] };
        (sizes, [stride(0), stride(1), stride(2), stride(3)])
    }

    /// Fails with `rule` unless it [is dense](Self::is_dense).
    #[inline(always)]
    pub(crate) fn require_dense(&self, rule: &'static str) -> Result<(), Error> {
        if self.is_dense() { Ok(()) } else { Err(self.bad_strides(rule)) }
    }

    #[cold]
    pub(crate) fn bad_strides(self, rule: &'static str) -> Error {
        let (shape, strides) = (Shape::new(self.shape()), Shape::new(self.strides()));
        Error::Strides { rule, shape, strides }
    }

    /// Fails unless each stride steps over all the axes with smaller ones.
    pub(crate) fn require_distinct(self) -> Result<Self, Error> {
        let long = || (0..self.rank).filter(|&axis| self.sizes[axis] > 1);
        let clears = |axis: usize| {
            let inner = long().filter(|&it| it != axis && self.strides[it] <= self.strides[axis]);
            inner.map(|it| (self.sizes[it] - 1) * self.strides[it]).sum::<usize>()
                < self.strides[axis]
        };
        match self.is_empty() || long().all(clears) {
            true => Ok(self),
            false => Err(self.bad_strides("the elements of an output must not overlap")),
        }
    }

    #[inline]
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Result<Self, Error> {
        let layout = Self::dense(shape)?;
        if layout.len() != self.len() {
            let rule = "a new shape must have as many elements as the old";
            return Err(mismatch(rule, shape, self.shape()));
        }
        self.require_dense("only elements in order and with no gaps can take a new shape")?;
        Ok(layout)
    }

    /// With the last two axes swapped. Fewer than two stay as they are.
    #[inline]
    pub(crate) fn transposed(mut self) -> Self {
        if let 2..=MAX_RANK = self.rank {
            self.sizes.swap(self.rank - 2, self.rank - 1);
            self.strides.swap(self.rank - 2, self.rank - 1);
        }
        self
    }

    pub(crate) fn permuted(&self, axes: &[usize]) -> Result<Self, Error> {
        if axes.len() != self.rank || !(0..self.rank).all(|axis| axes.contains(&axis)) {
            let rule = "an order of axes must name each of the tensor's once";
            return Err(mismatch(rule, axes, self.shape()));
        }
        let mut layout = *self;
        for (to, &from) in axes.iter().enumerate() {
            (layout.sizes[to], layout.strides[to]) = (self.sizes[from], self.strides[from]);
        }
        Ok(layout)
    }

    /// Part of one axis, and how many elements further on it starts.
    pub(crate) fn narrowed(
        mut self,
        axis: usize,
        Range { start, end }: Range<usize>,
    ) -> Result<(Self, usize), Error> {
        let len = self.size(axis)?;
        if start > end || end > len {
            return Err(Error::Range { start, end, len });
        }
        self.sizes[axis] = end - start;
        Ok((self, if self.is_empty() { 0 } else { start * self.strides[axis] }))
    }

    /// Without an axis, which must have the size 1.
    pub(crate) fn without(mut self, axis: usize) -> Self {
        for numbers in [&mut self.sizes, &mut self.strides] {
            numbers.copy_within(axis + 1.., axis);
            numbers[MAX_RANK - 1] = 1;
        }
        Self { rank: self.rank - 1, ..self }
    }

    /// The size of an axis that the caller has named.
    #[inline]
    pub(crate) fn size(&self, axis: usize) -> Result<usize, Error> {
        let rule = "an axis must be less than the number of axes";
        self.shape().get(axis).copied().ok_or(argument(rule, axis))
    }

    /// Repeated to fill `shape`, by NumPy's rule.
    pub(crate) fn broadcast(&self, shape: &[usize], rule: &'static str) -> Result<Self, Error> {
        let mut layout = Self::dense(shape)?;
        let refusal = || mismatch(rule, self.shape(), shape);
        let added = shape.len().checked_sub(self.rank).ok_or_else(refusal)?;
        for (axis, &size) in shape.iter().enumerate() {
            layout.strides[axis] = match axis.checked_sub(added) {
                Some(own) if self.sizes[own] == size => self.strides[own],
                Some(own) if self.sizes[own] != 1 => return Err(refusal()),
                _ => 0,
            };
        }
        Ok(layout)
    }
}

/// An [`Error::Shape`], which prints as "`rule`, but the shapes are `left` and `right`".
#[cold]
pub(crate) fn mismatch(rule: &'static str, left: &[usize], right: &[usize]) -> Error {
    Error::Shape { rule, left: Shape::new(left), right: Shape::new(right) }
}

/// An [`Error::Argument`], which prints as "`rule`, but it is `value`".
#[inline]
pub(crate) fn argument(rule: &'static str, value: impl TryInto<i64>) -> Error {
    Error::Argument { rule, value: value.try_into().unwrap_or(i64::MAX) }
}
