//! Forward Fourier transforms, with the bins in order. Both sides have their tables in flash.

use crate::{agree, cmsis, count, noise};
use core::hint::black_box;
use kernlet_ops::{FftPlan, Here, RealFftPlan, Twiddle, fft, rfft};

pub fn real() -> Option<[u64; 2]> {
    static PLAN: RealFftPlan<[Twiddle; 512]> = FftPlan::new();
    let (x, mut y, mut packed) = (noise(1, 1.0), [[9.0; 2]; 257], [0.0; 512]);
    let peer = cmsis::rfft(x, &mut packed);
    let mut wanted = [0.0; 514];
    wanted[..512].copy_from_slice(&packed);
    wanted.swap(1, 512);
    let (plan, x, out) = black_box((&PLAN, &x[..], &mut y[..]));
    let ours = count(|| rfft(&Here::new(), plan, x, &mut *out))?;
    agree(y.as_flattened(), &wanted, 1e-4).then_some([ours, peer])
}

pub fn complex() -> Option<[u64; 2]> {
    static PLAN: FftPlan<[Twiddle; 256]> = FftPlan::new();
    let (x, mut y) = (noise(1, 1.0), [[9.0; 2]; 256]);
    let mut wanted = x;
    let peer = cmsis::cfft(&mut wanted);
    let (plan, x, out) = black_box((&PLAN, x.as_chunks::<2>().0, &mut y[..]));
    let ours = count(|| fft(&Here::new(), plan, x, &mut *out))?;
    agree(y.as_flattened(), &wanted, 1e-4).then_some([ours, peer])
}
