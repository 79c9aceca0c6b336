//! The sum of each 256 of 1M elements, by halving in group memory. It has barriers, so ISPC cannot
//! express it.

use super::Devices;
use crate::contest::{Contest, Time, close};
use crate::data::floats;
use std::hint::black_box;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 256)]
    pub fn tree_sum(x: &[f32], sums: &mut [f32]) {
        let mut partial = shared::<[f32; 256]>();
        let (l, i) = (local_id().x, global_id().x);
        partial[l] = if i < x.len() { x[i] } else { 0.0 };
        barrier();
        let mut stride = 128;
        while stride > 0 {
            if l < stride {
                partial[l] += partial[l + stride];
            }
            barrier();
            stride /= 2;
        }
        if l == 0 {
            sums[group_id().x] = partial[0];
        }
    }
}

pub fn measure(devices: &Devices) -> Result<Vec<Time>, String> {
    let n = black_box(1 << 20);
    let x = &floats(n, 1)[..];
    let after = x.chunks(256).map(|group| group.iter().sum()).collect();

    let mut contest = Contest::new(vec![f32::NAN; n / 256], after, close);
    devices.enter(&mut contest, |device, sums| kernels::tree_sum(x, sums).launch(device, n));
    hand!(contest, "8 lanes", |sums| hand::tree_sum(x, sums));
    contest.run()
}

#[cfg(target_arch = "x86_64")]
mod hand {
    use crate::lanes::avx2::*;

    #[target_feature(enable = "avx2,fma")]
    pub fn tree_sum(x: &[f32], sums: &mut [f32]) {
        for (group, sum) in x.chunks_exact(256).zip(sums) {
            let mut partial = load::<32>(group, 0);
            for stride in [16, 8, 4, 2, 1] {
                for v in 0..stride {
                    partial[v] = _mm256_add_ps(partial[v], partial[v + stride]);
                }
            }
            let eight = partial[0];
            let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            *sum = _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
        }
    }
}
