//! Cooperative matrices. The checks come before the first barrier, where a fault stops the group.

pub struct GroupMatrix<const M: usize, const N: usize> {
    sums: &mut [f32],
}

/// Room for this unit's share of the sums, set to zero.
fn matrix_zero(size: (usize, usize)) -> &mut [f32] {
    builtin!(matrix)
}
fn matrix_load(sums: &mut [f32], size: (usize, usize), from: (&[f32], usize, bool)) {
    builtin!(matrix)
}
fn matrix_multiply_add(
    sums: &mut [f32],
    size: (usize, usize, usize),
    a: (&[f16], usize, bool),
    b: (&[f16], usize, bool),
) {
    builtin!(matrix)
}
fn matrix_store(
    sums: &[f32],
    size: (usize, usize, usize),
    to: (&mut [f32], usize, bool),
    first: usize,
) {
    builtin!(matrix)
}
/// How many elements of its argument or array come before a slice.
fn matrix_start<T>(elements: &[T]) -> usize {
    builtin!(matrix)
}

fn require_lines<T>(elements: &[T], lines: usize, len: usize, stride: usize) {
    let whole = 16 / size_of::<T>();
    assert!(
        matrix_start(elements) % whole == 0 && stride % whole == 0,
        "a matrix's start and stride must be multiples of 16 bytes"
    );
    let fits = stride <= (usize::MAX - len) / (lines - 1);
    let _last = &elements[if fits { (lines - 1) * stride + (len - 1) } else { usize::MAX }];
}

fn require_factor(elements: &[f16], rows: usize, columns: usize, strides: (usize, usize)) {
    if strides.1 == 1 {
        require_lines(elements, rows, columns, strides.0);
    } else {
        assert!(strides.0 == 1, "one of a matrix's strides must be 1");
        require_lines(elements, columns, rows, strides.1);
    }
}

impl<const M: usize, const N: usize> GroupMatrix<M, N> {
    pub fn zero() -> Self {
        Self { sums: matrix_zero((M, N)) }
    }

    pub fn load(from: &[f32], stride: usize) -> Self {
        let sums = matrix_zero((M, N));
        require_lines(from, M, N, stride);
        barrier();
        matrix_load(sums, (M, N), (from, stride, false));
        barrier();
        Self { sums }
    }

    pub fn multiply_add<const K: usize>(
        &mut self,
        a: &[f16],
        a_strides: (usize, usize),
        b: &[f16],
        b_strides: (usize, usize),
    ) {
        require_factor(a, M, K, a_strides);
        require_factor(b, K, N, b_strides);
        barrier();
        if a_strides.1 == 1 {
            self.add_product::<K>((a, a_strides.0, false), b, b_strides);
        } else {
            self.add_product::<K>((a, a_strides.1, true), b, b_strides);
        }
        barrier();
    }

    fn add_product<const K: usize>(
        &mut self,
        a: (&[f16], usize, bool),
        b: &[f16],
        b_strides: (usize, usize),
    ) {
        if b_strides.1 == 1 {
            matrix_multiply_add(self.sums, (M, N, K), a, (b, b_strides.0, false));
        } else {
            matrix_multiply_add(self.sums, (M, N, K), a, (b, b_strides.1, true));
        }
    }

    pub fn store(&self, to: &mut [f32], stride: usize) {
        self.store_rows::<M>(0, to, stride);
    }

    pub fn store_rows<const ROWS: usize>(&self, first: usize, to: &mut [f32], stride: usize) {
        assert!(
            ROWS <= M && first <= M - ROWS && first % 16 == 0,
            "the rows to store must be in the matrix, and start at a multiple of 16"
        );
        assert!(stride >= N, "the rows to store must not overlap");
        require_lines(to, ROWS, N, stride);
        barrier();
        matrix_store(self.sums, (M, N, ROWS), (to, stride, false), first);
        barrier();
    }
}
