//! A product of 512 x 512 matrices, through 16 x 16 tiles in group memory. It has barriers, so ISPC
//! cannot express it.

use super::Devices;
use crate::contest::{Contest, Time, close};
use crate::data::floats;
use std::hint::black_box;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = [16, 16])]
    pub fn matmul(a: &[f32], b: &[f32], n: usize, c: &mut [f32]) {
        let mut a_tile = shared::<[[f32; 16]; 16]>();
        let mut b_tile = shared::<[[f32; 16]; 16]>();
        let (l, g) = (local_id(), global_id());
        let mut sum = 0.0;
        for tile in 0..n / 16 {
            a_tile[l.y][l.x] = a[g.y * n + tile * 16 + l.x];
            b_tile[l.y][l.x] = b[(tile * 16 + l.y) * n + g.x];
            barrier();
            for k in 0..16 {
                sum += a_tile[l.y][k] * b_tile[k][l.x];
            }
            barrier();
        }
        c[g.y * n + g.x] = sum;
    }
}

pub fn measure(devices: &Devices) -> Result<Vec<Time>, String> {
    let n = black_box(512);
    let (a, b) = (&floats(n * n, 1)[..], &floats(n * n, 2)[..]);
    let mut after = vec![0.0; n * n];
    for (a_row, c_row) in a.chunks(n).zip(after.chunks_mut(n)) {
        for (a, b_row) in a_row.iter().zip(b.chunks(n)) {
            c_row.iter_mut().zip(b_row).for_each(|(c, b)| *c += a * b);
        }
    }

    let mut contest = Contest::new(vec![f32::NAN; n * n], after, close);
    devices.enter(&mut contest, |device, c| kernels::matmul(a, b, n, c).launch(device, [n, n]));
    hand!(contest, "16 lanes", |c| hand::matmul::<1>(a, b, n, c));
    hand!(contest, "32 lanes", |c| hand::matmul::<2>(a, b, n, c));
    hand!(contest, "64 lanes", |c| hand::matmul::<4>(a, b, n, c));
    contest.run()
}

#[cfg(target_arch = "x86_64")]
mod hand {
    use crate::lanes::avx2::*;

    /// A batch is `ROWS` rows of the group.
    #[target_feature(enable = "avx2,fma")]
    pub fn matmul<const ROWS: usize>(a: &[f32], b: &[f32], n: usize, c: &mut [f32]) {
        let zeros = [[_mm256_setzero_ps(); 2]; 16];
        let (mut a_tile, mut b_tile) = ([[0.0; 16]; 16], zeros);
        for top in (0..n).step_by(16) {
            for left in (0..n).step_by(16) {
                let mut sums = zeros;
                for along in (0..n).step_by(16) {
                    for y in 0..16 {
                        store(&mut a_tile[y], 0, load::<2>(a, (top + y) * n + along));
                        b_tile[y] = load(b, (along + y) * n + left);
                    }
                    let batches = sums.as_chunks_mut::<ROWS>().0.iter_mut();
                    for (sums, a_rows) in batches.zip(a_tile.as_chunks::<ROWS>().0) {
                        *sums = multiply(a_rows, &b_tile, *sums);
                    }
                }
                for (y, sums) in sums.into_iter().enumerate() {
                    store(c, (top + y) * n + left, sums);
                }
            }
        }
    }

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn multiply<const ROWS: usize>(
        a_rows: &[[f32; 16]; ROWS],
        b_tile: &[[__m256; 2]; 16],
        mut sums: [[__m256; 2]; ROWS],
    ) -> [[__m256; 2]; ROWS] {
        for (k, b) in b_tile.iter().enumerate() {
            for (sum, a_row) in sums.iter_mut().zip(a_rows) {
                let a = _mm256_set1_ps(a_row[k]);
                *sum = [_mm256_fmadd_ps(a, b[0], sum[0]), _mm256_fmadd_ps(a, b[1], sum[1])];
            }
        }
        sums
    }
}
