//! `y = a * x + y` over 32K elements, which fit in the cache.

use super::{Devices, ispc};
use crate::contest::{Contest, Time, close};
use crate::data::floats;
use std::hint::black_box;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = a * x[i] + y[i];
        }
    }
}

pub fn measure(devices: &Devices) -> Result<Vec<Time>, String> {
    let (n, a) = black_box((32 << 10, 0.01));
    let (x, before) = (&floats(n, 1)[..], floats(n, 2).to_vec());
    let after = x.iter().zip(&before).map(|(x, y)| a * x + y).collect();

    let mut contest = Contest::new(before, after, close);
    devices.enter(&mut contest, |device, y| kernels::saxpy(a, x, y).launch(device, n));
    hand!(contest, "32 lanes", |y| hand::saxpy::<4>(a, x, y));
    hand!(contest, "64 lanes", |y| hand::saxpy::<8>(a, x, y));
    for target in ispc::targets() {
        // SAFETY: both slices hold `n` elements.
        contest.peer("ispc", target.name, move |y| unsafe {
            (target.saxpy)(a, x.as_ptr(), y.as_mut_ptr(), n as i32);
        });
    }
    contest.run()
}

#[cfg(target_arch = "x86_64")]
mod hand {
    use crate::lanes::avx2::*;

    #[target_feature(enable = "avx2,fma")]
    pub fn saxpy<const N: usize>(a: f32, x: &[f32], y: &mut [f32]) {
        let a = _mm256_set1_ps(a);
        for (x, y) in x.chunks_exact(8 * N).zip(y.chunks_exact_mut(8 * N)) {
            let mut sums = load::<N>(y, 0);
            for (sum, x) in sums.iter_mut().zip(load::<N>(x, 0)) {
                *sum = _mm256_fmadd_ps(a, x, *sum);
            }
            store(y, 0, sums);
        }
    }
}
