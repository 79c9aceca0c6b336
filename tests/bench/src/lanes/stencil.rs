//! The mean of each cell and its four neighbours, on a 1024 x 256 grid whose edges wrap round.

use super::{Devices, ispc};
use crate::contest::{Contest, Time, close};
use crate::data::floats;
use std::hint::black_box;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = [64, 4])]
    pub fn stencil(old: &[f32], width: usize, height: usize, next: &mut [f32]) {
        let (x, y) = (global_id().x, global_id().y);
        if x >= width || y >= height {
            return;
        }
        let (left, right) = ((x + width - 1) % width, (x + 1) % width);
        let (up, down) = ((y + height - 1) % height, (y + 1) % height);
        let across = old[y * width + x] + old[y * width + left] + old[y * width + right];
        next[y * width + x] = 0.2 * (across + old[up * width + x] + old[down * width + x]);
    }
}

pub fn measure(devices: &Devices) -> Result<Vec<Time>, String> {
    let (width, height) = black_box((1024, 256));
    let old = &floats(width * height, 1)[..];
    let steps = [(0, 0), (width - 1, 0), (1, 0), (0, height - 1), (0, 1)];
    let mean = |i: usize| {
        let cell = |(dx, dy)| old[(i / width + dy) % height * width + (i + dx) % width];
        0.2 * steps.map(cell).iter().sum::<f32>()
    };
    let after = (0..old.len()).map(mean).collect();

    let mut contest = Contest::new(vec![f32::NAN; old.len()], after, close);
    devices.enter(&mut contest, |device, next| {
        kernels::stencil(old, width, height, next).launch(device, [width, height])
    });
    hand!(contest, "16 lanes", |next| hand::stencil::<2>(old, width, height, next));
    hand!(contest, "32 lanes", |next| hand::stencil::<4>(old, width, height, next));
    for target in ispc::targets() {
        // SAFETY: both slices hold `width * height` elements.
        contest.peer("ispc", target.name, move |next| unsafe {
            (target.stencil)(old.as_ptr(), width as i32, height as i32, next.as_mut_ptr());
        });
    }
    contest.run()
}

#[cfg(target_arch = "x86_64")]
mod hand {
    use crate::lanes::avx2::*;
    use std::array::from_fn;

    #[target_feature(enable = "avx2,fma")]
    pub fn stencil<const N: usize>(old: &[f32], width: usize, height: usize, next: &mut [f32]) {
        let lanes = 8 * N;
        for (y, out) in next.chunks_exact_mut(width).enumerate() {
            let [up, row, down] =
                [y + height - 1, y, y + 1].map(|y| &old[y % height * width..][..width]);
            let mut batch = |x, left: [__m256; N], right: [__m256; N]| {
                let (centre, up, down) = (load::<N>(row, x), load::<N>(up, x), load::<N>(down, x));
                let means: [_; N] = from_fn(|v| {
                    let across = _mm256_add_ps(_mm256_add_ps(centre[v], left[v]), right[v]);
                    let sum = _mm256_add_ps(_mm256_add_ps(across, up[v]), down[v]);
                    _mm256_mul_ps(_mm256_set1_ps(0.2), sum)
                });
                store(out, x, means);
            };
            // The register at each end of the row is turned by one lane, and takes in the far end.
            let turned = |x, order| _mm256_permutevar8x32_ps(load::<1>(row, x)[0], order);
            let first = turned(0, _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6));
            let first = _mm256_blend_ps::<0x01>(first, _mm256_set1_ps(row[width - 1]));
            let last = turned(width - 8, _mm256_setr_epi32(1, 2, 3, 4, 5, 6, 7, 7));
            let last = _mm256_blend_ps::<0x80>(last, _mm256_set1_ps(row[0]));

            let left = from_fn(|v| if v == 0 { first } else { load::<1>(row, 8 * v - 1)[0] });
            batch(0, left, load(row, 1));
            let end = width - lanes;
            for x in (lanes..end).step_by(lanes) {
                batch(x, load(row, x - 1), load(row, x + 1));
            }
            let right =
                from_fn(|v| if v == N - 1 { last } else { load::<1>(row, end + 8 * v + 1)[0] });
            batch(end, load(row, end - 1), right);
        }
    }
}
