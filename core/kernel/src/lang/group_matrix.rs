//! Matrices that a group multiplies together.

use super::f16;

/// `M` rows and `N` columns of `f32` sums, which the units of a group hold between them. A GPU that
/// has cooperative matrices uses those, and any other device uses plain arithmetic.
///
/// Every size is a multiple of 16. Every unit of the group must make each call, with the same
/// arguments. Each slice is part of a slice argument or of group memory. Its place there and its
/// stride are multiples of 16 bytes, and it reaches to the matrix's last element, or the call faults.
/// A call that takes a slice is a barrier before it uses that, and again after.
#[derive(Debug)]
pub struct GroupMatrix<const M: usize, const N: usize>(());

#[allow(unused_variables)]
impl<const M: usize, const N: usize> GroupMatrix<M, N> {
    /// All zeros.
    #[track_caller]
    pub fn zero() -> Self {
        outside_a_kernel()
    }

    /// The rows that are `stride` apart in `from`. A stride of 0 repeats one row.
    #[track_caller]
    pub fn load(from: &[f32], stride: usize) -> Self {
        outside_a_kernel()
    }

    /// Adds the product of `a`, which is `M` by `K`, and `b`, which is `K` by `N`. Each pair of
    /// strides is from one row to the next, then from one column to the next. One of the two is 1.
    #[track_caller]
    pub fn multiply_add<const K: usize>(
        &mut self,
        a: &[f16],
        a_strides: (usize, usize),
        b: &[f16],
        b_strides: (usize, usize),
    ) {
        outside_a_kernel()
    }

    /// Writes its rows, `stride` apart. They must not overlap.
    #[track_caller]
    pub fn store(&self, to: &mut [f32], stride: usize) {
        outside_a_kernel()
    }

    /// Writes `ROWS` of its rows to the start of `to`, from `first` on, which is a multiple of 16.
    #[track_caller]
    pub fn store_rows<const ROWS: usize>(&self, first: usize, to: &mut [f32], stride: usize) {
        outside_a_kernel()
    }
}

#[track_caller]
fn outside_a_kernel() -> ! {
    panic!("a `GroupMatrix` can be used only in a kernel")
}
