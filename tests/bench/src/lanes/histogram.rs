//! Counting 1M values into 256 bins. The kernel uses atomics, and its peers do not.

use super::{Devices, ispc};
use crate::contest::{Contest, Time};
use crate::data::words;
use std::hint::black_box;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 256)]
    pub fn histogram(values: &[u32], bins: &mut [Atomic<u32>]) {
        let i = global_id().x;
        if i < values.len() {
            bins[values[i] as usize % 256].fetch_add(1);
        }
    }
}

pub fn measure(devices: &Devices) -> Result<Vec<Time>, String> {
    let n = black_box(1 << 20);
    let values = &words(n, 1)[..];
    let mut after = vec![0; 256];
    values.iter().for_each(|&value| after[value as usize % 256] += 1);

    let mut contest = Contest::new(vec![0; 256], after, |got, wanted| got == wanted);
    devices.enter(&mut contest, |device, bins| kernels::histogram(values, bins).launch(device, n));
    hand!(contest, "8 lanes", |bins| hand::histogram(values, bins));
    for target in ispc::targets() {
        // SAFETY: there are `n` values and 256 bins.
        contest.peer("ispc", target.name, move |bins| unsafe {
            (target.histogram)(values.as_ptr(), n as i32, bins.as_mut_ptr());
        });
    }
    contest.run()
}

#[cfg(target_arch = "x86_64")]
mod hand {
    /// AVX2 cannot scatter, so each lane makes its own plain add.
    #[target_feature(enable = "avx2,fma")]
    pub fn histogram(values: &[u32], bins: &mut [u32]) {
        let bins = &mut bins[..256];
        for batch in values.as_chunks::<8>().0 {
            for &value in batch {
                let bin = &mut bins[value as usize % 256];
                *bin = bin.wrapping_add(1);
            }
        }
    }
}
