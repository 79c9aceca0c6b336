//! A filter of 64 taps over 256K samples.

use super::{Devices, ispc};
use crate::contest::{Contest, Time, close};
use crate::data::floats;
use std::hint::black_box;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn fir(x: &[f32], taps: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut sum = 0.0;
        for k in 0..taps.len() {
            sum += x[i + k] * taps[k];
        }
        y[i] = sum;
    }
}

pub fn measure(devices: &Devices) -> Result<Vec<Time>, String> {
    let (n, tap_count) = black_box((256 << 10, 64));
    let (x, taps) = (&floats(n + tap_count - 1, 1)[..], &floats(tap_count, 2)[..]);
    let filter = |window: &[f32]| window.iter().zip(taps).map(|(x, tap)| x * tap).sum();
    let after = x.windows(tap_count).map(filter).collect();

    let mut contest = Contest::new(vec![f32::NAN; n], after, close);
    devices.enter(&mut contest, |device, y| kernels::fir(x, taps, y).launch(device, n));
    hand!(contest, "64 lanes", |y| hand::fir::<8>(x, taps, y));
    for target in ispc::targets() {
        // SAFETY: `y` holds `n` elements, and `x` holds a window for each.
        contest.peer("ispc", target.name, move |y| unsafe {
            (target.fir)(x.as_ptr(), taps.as_ptr(), tap_count as i32, y.as_mut_ptr(), n as i32);
        });
    }
    contest.run()
}

#[cfg(target_arch = "x86_64")]
mod hand {
    use crate::lanes::avx2::*;

    #[target_feature(enable = "avx2,fma")]
    pub fn fir<const N: usize>(x: &[f32], taps: &[f32], y: &mut [f32]) {
        for (batch, y) in y.chunks_exact_mut(8 * N).enumerate() {
            let mut sums = [_mm256_setzero_ps(); N];
            for (window, &tap) in x[batch * 8 * N..].windows(8 * N).zip(taps) {
                for (sum, x) in sums.iter_mut().zip(load::<N>(window, 0)) {
                    *sum = _mm256_fmadd_ps(x, _mm256_set1_ps(tap), *sum);
                }
            }
            store(y, 0, sums);
        }
    }
}
